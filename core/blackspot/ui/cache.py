"""One bounded cache for all sessions. A Selection names immutable files, so a result can never go stale."""

import time
from collections.abc import Callable, Hashable
from contextvars import ContextVar
from functools import lru_cache
from typing import Any, ParamSpec, TypeVar

import streamlit as st

_QUIET_S = 0.3
_bar: ContextVar[Callable[[float], None]] = ContextVar("bar")
Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")


def cached(function: Callable[Arguments, Result], *args: Arguments.args, **kwargs: Arguments.kwargs) -> Result:
    """The result is shared, so the caller must not change it."""
    return _call(function, args, tuple(kwargs.items()))


@lru_cache(maxsize=192)
def _call(function: Callable[..., Any], args: tuple[Hashable, ...], kwargs: tuple[tuple[str, Hashable], ...]) -> Any:
    return function(*args, **dict(kwargs))


def cached_with_progress(doing: str, function: Callable[..., Result], *args: Hashable, **kwargs: Hashable) -> Result:
    """For a function with a `progress` argument. The bar appears only if the work takes a noticeable time."""
    place, due = st.empty(), time.monotonic() + _QUIET_S

    def show(share: float) -> None:
        nonlocal due
        if time.monotonic() > due:
            due = time.monotonic() + _QUIET_S / 3
            place.progress(min(share, 1.0), doing)  # also where Streamlit stops the work, if the user has moved on

    _bar.set(show)
    try:
        return cached(function, *args, **kwargs, progress=_report)
    finally:
        place.empty()


def _report(share: float) -> None:
    """Always the same function, so that it is no obstacle to finding the call in the cache."""
    _bar.get()(share)


forget_all = _call.cache_clear
