import re
import subprocess
import sys
import threading
from http.client import HTTPConnection

from blackspot.shipped import APP_FOLDER
from blackspot.ui.server import head_start
from tests.browser.driving import Server


def test_the_server_can_listen_before_the_slow_libraries_are_imported():
    slow = {"pandas", "duckdb", "pyarrow", "scipy", "pydeck"}
    code = f"import runpy, sys; runpy.run_path({str(APP_FOLDER / 'streamlit_app.py')!r}); print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout.split()
    assert "blackspot.ui.server.guard" in loaded
    assert not slow & set(loaded)


def test_a_page_names_a_plotly_script_that_the_server_has(workspace):
    with Server(workspace.root) as server:
        connection = HTTPConnection("127.0.0.1", server.port)
        connection.request("GET", "/black_spots")
        (page := connection.getresponse()).read()
        [script] = re.findall(r"<\.(/static/js/PlotlyChart\S+)>; rel=modulepreload", page.headers["link"])
        connection.request("GET", script)
        assert b"plotly.js" in connection.getresponse().read()
        connection.close()


def test_modules_are_loaded_ahead_only_while_no_page_runs(monkeypatch):
    monkeypatch.setattr(head_start, "_PAUSE_S", 0.01)
    began = threading.Event()

    def load():
        with head_start._in_a_pause():
            began.set()

    with head_start.page_run():
        with head_start.page_run():  # another user's page, which ends first
            threading.Thread(target=load, daemon=True).start()
        assert not began.wait(0.2)
    assert began.wait(60)
