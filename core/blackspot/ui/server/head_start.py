"""Getting the first page ready while the browser is still loading Streamlit, and the others when the server is idle."""

import ast
import sys
import threading
import time
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, contextmanager, suppress
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING

from streamlit import delta_generator

from blackspot.errors import BlackspotError
from blackspot.shipped import APP_FOLDER
from blackspot.store.workspace import DEMO, Workspace

if TYPE_CHECKING:
    from blackspot.records.version import Version

_PAGES = APP_FOLDER / "pages"
# The library imports these only where it uses them, which spares the commands.
_LATE_IMPORTS = ("shapely", "scipy.special", "scipy.sparse.csgraph", "scipy.spatial", "scipy.optimize")
_SHORT_TURN_S, _PAUSE_S = 0.0002, 3.0
_importing = threading.Lock()
_runs: set[object] = set()
_last_busy = [0.0]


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


def put_off() -> None:
    """Hold back the other pages' modules for a while, since a browser is about to need the processor."""
    _last_busy[0] = time.monotonic()


@contextmanager
def page_run() -> Iterator[None]:
    """Around a run of any page. It waits for the import under way, if any, and no other begins until it has ended."""
    with _importing:
        _runs.add(ticket := object())
    try:
        yield
    finally:
        put_off()
        _runs.remove(ticket)


@contextmanager
def _in_a_pause() -> Iterator[None]:
    """Wait until no page has been asked for or run for a while, and then keep pages waiting."""
    while True:
        with _importing:
            if not _runs and time.monotonic() - _last_busy[0] >= _PAUSE_S:
                yield
                return
        time.sleep(_PAUSE_S / 10)


def _work_ahead() -> None:
    _import_first_page()
    version = None
    with suppress(BlackspotError, OSError):  # the page will say what is wrong
        version = _count_first_dataset(Workspace.open())
    put_off()
    for module in (*_LATE_IMPORTS, *(name for page in sorted(_PAGES.glob("*.py")) for name in _imports_of(page))):
        with _in_a_pause():
            import_module(module)
        time.sleep(_SHORT_TURN_S)  # a lock is not fair, so a page that waits for it must be given the chance
    if version:
        with _in_a_pause():
            from blackspot.spots.street_names import street_names
        with suppress(BlackspotError, OSError):
            street_names(version)  # which leaves the streets in the cache


def _imports_of(page: Path) -> list[str]:
    return [own.module for own in ast.parse(page.read_bytes()).body if isinstance(own, ast.ImportFrom) and own.module]


def _import_first_page() -> None:
    usual_turn_s = sys.getswitchinterval()
    sys.setswitchinterval(_SHORT_TURN_S)  # or the server would wait for a whole turn at each piece of each file
    try:
        for module in (*_imports_of(_PAGES / "overview.py"), "PIL.Image"):  # the last is for the page's icon
            import_module(module)
    finally:
        sys.setswitchinterval(usual_turn_s)
        _importing.release()


def _count_first_dataset(workspace: Workspace) -> "Version | None":
    """Leaves the Overview's slowest results in the cache."""
    from blackspot.records.selection import Selection
    from blackspot.store.counts import headline
    from blackspot.store.results import cached
    from blackspot.trends.trend import trend
    from blackspot.trends.week import week_grid
    from blackspot.workflows.demo.dataset import open_dataset

    if not (names := workspace.datasets()):
        return None
    selection = Selection(open_dataset(workspace, min(names, key=lambda name: name == DEMO)))
    cached(headline, selection)
    cached(trend, selection)
    cached(week_grid, selection)
    return selection.version
