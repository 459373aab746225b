"""The cache as pages use it, with a progress bar for long work. `store.results` has its rules."""

import threading
import time
from collections.abc import Callable, Hashable
from contextlib import suppress
from contextvars import ContextVar
from typing import TypeVar

import streamlit as st

from blackspot.records.selection import Selection
from blackspot.store.counts import total
from blackspot.store.results import RESULTS, cached, while_waiting

__all__ = ["cached", "cached_with_progress", "forget_all", "meanwhile"]

_QUIET_S = 0.3
# With fewer crashes a second thread gains nothing, and with more, two analyses at once would take too much memory.
_SIDE_BY_SIDE = range(100_000, 3_000_000)
# Streamlit cannot stop these threads when a user moves on, so each change of filter would add more.
_spare_threads = threading.BoundedSemaphore(2)
_bar: ContextVar[Callable[[float], None]] = ContextVar("bar")
Result = TypeVar("Result")


def cached_with_progress(doing: str, function: Callable[..., Result], *args: Hashable, **kwargs: Hashable) -> Result:
    """Call a function with a `progress` argument through the cache, with a bar if it takes a noticeable time."""
    place, due = st.empty(), time.monotonic() + _QUIET_S

    def show(share: float) -> None:
        nonlocal due
        if time.monotonic() > due:
            due = time.monotonic() + _QUIET_S / 3
            place.progress(min(share, 1.0), doing)  # also where Streamlit stops the work, if the user has moved on

    _bar.set(show)
    before = while_waiting.set(lambda: show(0))
    try:
        return cached(function, *args, **kwargs, progress=_report)
    finally:
        while_waiting.reset(before)
        place.empty()


def meanwhile(selection: Selection, *jobs: Callable[[], object]) -> None:
    """Begin cached work that the page will ask for further down, on another core. The page then shares that run.

    If the spare threads are busy, nothing is begun, and the page does the work when it comes to it.
    """

    def work() -> None:
        if not _spare_threads.acquire(blocking=False):
            return
        try:
            for job in jobs:
                with suppress(Exception):  # a failure is not cached, so the page's own call will meet it and report it
                    job()
        finally:
            _spare_threads.release()

    if total(selection.at("crash")) in _SIDE_BY_SIDE:
        threading.Thread(target=work, name="meanwhile", daemon=True).start()


def _report(share: float) -> None:
    """Always the same function, so that it is no obstacle to finding the call in the cache."""
    _bar.get()(share)


forget_all = RESULTS.clear
