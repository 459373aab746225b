"""One bounded cache for all sessions. A Selection names immutable files, so a result can never go stale."""

from collections.abc import Callable, Hashable
from functools import lru_cache
from typing import Any, ParamSpec, TypeVar

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")


def cached(function: Callable[Arguments, Result], *args: Arguments.args, **kwargs: Arguments.kwargs) -> Result:
    """The result is shared, so the caller must not change it."""
    return _call(function, args, tuple(kwargs.items()))


@lru_cache(maxsize=192)
def _call(function: Callable[..., Any], args: tuple[Hashable, ...], kwargs: tuple[tuple[str, Hashable], ...]) -> Any:
    return function(*args, **dict(kwargs))


forget_all = _call.cache_clear
