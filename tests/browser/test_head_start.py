import re
import subprocess
import sys
from http.client import HTTPConnection

from blackspot.shipped import APP_FOLDER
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
