import re
import subprocess
import sys
import threading
from types import SimpleNamespace
from unittest.mock import Mock

import pytest
from playwright.sync_api import expect

from blackspot.shipped import APP_FOLDER
from blackspot.ui.server import head_start, starting
from tests.browser.driving import Server, Visitor


def test_the_server_can_listen_before_the_slow_libraries_are_imported():
    slow = {"pandas", "duckdb", "pyarrow", "scipy", "pydeck"}
    code = f"import runpy, sys; runpy.run_path({str(APP_FOLDER / 'streamlit_app.py')!r}); print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout.split()
    assert "blackspot.ui.server.guard" in loaded
    assert not slow & set(loaded)


def test_a_browser_is_opened_on_a_port_that_listens_before_streamlit_is_imported(workspace):
    code = """
import os, socket, sys, threading, webbrowser
from blackspot.cli import main
from blackspot.ui.server import starting

def opened(url):
    socket.create_connection(("127.0.0.1", int(url.rpartition(":")[2]))).close()
    print(url.rpartition(":")[0], "streamlit" in sys.modules)

webbrowser.open, sys.stdout.isatty, os.environ["DISPLAY"] = opened, lambda: True, "a desktop"
starting.serve = lambda *_, quiet: [each.join() for each in threading.enumerate() if each.name == "browser"]
main()
"""

    def printed(*options):
        command = [sys.executable, "-c", code, "serve", "--workspace", workspace.root, *options]
        return subprocess.run(command, capture_output=True, text=True, check=True).stdout

    assert printed() == "http://127.0.0.1 False\n"
    assert printed("--no-browser") == ""
    assert "http" not in printed("--json")


@pytest.mark.parametrize(("terminal", "display"), [(False, "a desktop"), (True, "")])
def test_no_browser_is_opened_for_a_script_or_with_no_desktop(monkeypatch, terminal, display):
    monkeypatch.setattr(starting, "sys", SimpleNamespace(platform="linux", stdout=Mock(isatty=lambda: terminal)))
    monkeypatch.setattr(starting, "threading", threads := Mock())
    monkeypatch.setenv("DISPLAY", display)
    monkeypatch.delenv("WAYLAND_DISPLAY", raising=False)
    starting.open_browser("127.0.0.1", 8501)
    assert not threads.Thread.called


def test_the_shell_names_just_the_scripts_that_the_overview_needs_and_styles_it_from_the_start(workspace, browser):
    with Server(workspace.root) as server, Visitor(browser, server.url) as visitor:
        shell = visitor.page.goto(server.url).text()
        visitor.page.wait_for_selector(".js-plotly-plot .main-svg")
        visitor.settle()
        expect(visitor.page.get_by_test_id("stSkeleton")).to_have_count(0)
        expect(visitor.page.get_by_test_id("stMainBlockContainer")).to_have_css("padding-left", "30px")
        fetched = {url.removeprefix(server.url) for url in visitor.requests if url.endswith(".js")}
        fetched = {path for path in fetched if "/Spinner." not in path}  # it shows only while the demo is built
        assert fetched == set(re.findall(r'"\.(/static/js/[^"]+)"', shell))
        assert visitor.page.goto(f"{server.url}/black_spots").text() == shell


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


def test_modules_are_loaded_ahead_in_a_server_that_nobody_has_opened_but_not_while_a_browser_loads(monkeypatch):
    began = threading.Event()

    def load():
        with head_start._in_a_pause():
            began.set()

    monkeypatch.setattr(head_start, "_PAUSE_S", 1)
    head_start.put_off()
    threading.Thread(target=load, daemon=True).start()
    assert not began.wait(0.1)
    assert began.wait(60)
