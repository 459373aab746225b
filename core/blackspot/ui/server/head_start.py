"""Getting the first page ready while the browser is still loading Streamlit, which takes it about a second."""

import ast
import sys
import threading
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from importlib import import_module
from pathlib import Path

import streamlit as st
from starlette.datastructures import MutableHeaders
from starlette.types import ASGIApp, Message, Receive, Scope, Send
from streamlit import delta_generator

from blackspot.errors import BlackspotError
from blackspot.shipped import APP_FOLDER
from blackspot.store.workspace import DEMO, Workspace

_FIRST_PAGE = APP_FOLDER / "pages" / "overview.py"
_SHORT_TURN_S = 0.0002
_importing = threading.Lock()


@asynccontextmanager
async def working_ahead(_: object) -> AsyncIterator[None]:
    """A lifespan in which the server answers at once, and gets the first page ready meanwhile."""
    # To see whether it runs in a REPL, Streamlit would look up the real path of every module that is loaded.
    delta_generator._use_warning_has_been_displayed = True
    _importing.acquire()
    threading.Thread(target=_work_ahead, name="head start", daemon=True).start()
    yield


def wait_for_imports() -> None:
    """Call it before importing the library: a second thread could be handed a module that is only half imported."""
    with _importing:
        pass


def _work_ahead() -> None:
    _import_first_page()
    with suppress(BlackspotError, OSError):  # the page will say what is wrong
        _count_first_dataset(Workspace.open())


def _import_first_page() -> None:
    usual_turn_s = sys.getswitchinterval()
    sys.setswitchinterval(_SHORT_TURN_S)  # or the server would wait for a whole turn at each piece of each file
    try:
        for statement in ast.parse(_FIRST_PAGE.read_bytes()).body:
            if isinstance(statement, ast.ImportFrom) and statement.module:
                import_module(statement.module)
        import_module("PIL.Image")  # for the page's icon
    finally:
        sys.setswitchinterval(usual_turn_s)
        _importing.release()


def _count_first_dataset(workspace: Workspace) -> None:
    """Leaves the Overview's slowest results in the cache."""
    from blackspot.records.selection import Selection
    from blackspot.store.counts import headline
    from blackspot.store.results import cached
    from blackspot.trends.trend import trend
    from blackspot.trends.week import week_grid
    from blackspot.workflows.demo.dataset import open_dataset

    for name in sorted(workspace.datasets(), key=lambda name: name == DEMO)[:1]:
        selection = Selection(open_dataset(workspace, name))
        cached(headline, selection)
        cached(trend, selection)
        cached(week_grid, selection)


class PreloadPlotly:
    """Has the browser fetch and compile Plotly with the page, and not only once the first chart has arrived."""

    def __init__(self, app: ASGIApp) -> None:
        self.app = app
        scripts = (Path(st.__file__).parent / "static" / "static" / "js").glob("PlotlyChart.*.js")
        self._links = [f"<./static/js/{script.name}>; rel=modulepreload; fetchpriority=low" for script in scripts]

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def sent(message: Message) -> None:
            if message["type"] == "http.response.start" and "/" not in scope["path"][1:]:
                headers = MutableHeaders(scope=message)
                if headers.get("content-type", "").startswith("text/html"):
                    for link in self._links:
                        headers.append("link", link)
            await send(message)

        await self.app(scope, receive, sent)
