"""The one cache of results, shared by all threads and bounded by the memory that they hold.

A Version names files that never change, so a result that depends on its arguments alone can never go stale. Whatever
can change, such as sites and verdicts, must be read from the catalogue each time and passed in as an argument.
"""

import gc
import sys
import threading
import time
from collections import OrderedDict
from collections.abc import Callable, Hashable, Sequence
from contextvars import ContextVar
from dataclasses import is_dataclass
from functools import partial, update_wrapper
from operator import itemgetter
from typing import Any, ParamSpec, TypeVar

from blackspot.store.results.memory import MemorySize, memory_size

MOST_BYTES = 600_000_000
MOST_RESULTS = 4096
_LEAST_COST_S = 0.05  # the times of quicker work are mostly noise
_WAKE_EVERY_S = 0.1
_COLLECT_AFTER_S = 2
# Called now and then while this thread waits for another to finish the same work. It may raise, to give up.
while_waiting: ContextVar[Callable[[], None] | None] = ContextVar("while_waiting", default=None)
Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")
Shared = TypeVar("Shared")
Item = TypeVar("Item")


class Results:
    """A cache with a limit on its memory. A key's arguments count towards its size.

    What saves the least time for its size makes room first, or one table of ten million rows would push out every
    answer made from such tables. This is Cao and Irani's GreedyDual-Size: a result's worth is its seconds a byte plus
    the worth of the last to be dropped before its latest use, so even a dear one goes if it is left unused.
    """

    def __init__(self, most_bytes: int, most_results: int) -> None:
        self.most_bytes, self.most_results = most_bytes, most_results
        self.bytes = 0
        self._lock = threading.Lock()
        self._results: OrderedDict[Hashable, tuple[Any, object]] = OrderedDict()
        self._weights: dict[object, MemorySize] = {}
        self._uses: dict[object, tuple[float, float]] = {}  # its cost in seconds, and the floor at its latest use
        self._floor = 0.0
        self._lazy: dict[object, tuple[Hashable, Any]] = {}
        self._large: dict[int, tuple[int, int]] = {}  # a part's id -> its bytes, and how many results hold it
        self._weighed: dict[int, MemorySize] = {}  # by a kept result's id, for later results that hold it
        self._under_way: dict[Hashable, threading.Event] = {}

    def get(self, key: Hashable, work: Callable[[], Result]) -> Result:
        """The cached result, or else that of `work`. Threads share one run; if it fails, the next of them tries."""
        while True:
            with self._lock:
                if key in self._results:
                    self._results.move_to_end(key)
                    result, ticket = self._results[key]
                    self._uses[ticket] = self._uses[ticket][0], self._floor
                    return result
                if (done := self._under_way.get(key)) is None:
                    done = self._under_way[key] = threading.Event()
                    break
            while not done.wait(_WAKE_EVERY_S):
                if waiting := while_waiting.get():
                    waiting()
        start = time.monotonic()
        try:
            result = work()
            self._keep(key, result, time.monotonic() - start, memory_size((key, result), self._weighed))
            return result
        finally:
            with self._lock:
                del self._under_way[key]
            done.set()
            if time.monotonic() - start > _COLLECT_AFTER_S:
                free_memory()

    def __contains__(self, key: Hashable) -> bool:
        with self._lock:
            return key in self._results

    def clear(self) -> None:
        with self._lock:
            for key in list(self._results):
                self._drop(key)

    def _keep(self, key: Hashable, result: object, cost_s: float, memory: MemorySize) -> None:
        with self._lock:
            for ticket in [ticket for ticket in self._lazy if self._weights[ticket].has_grown]:
                self._count_out(ticket)
                self._count_in(ticket, grown := memory_size(self._lazy[ticket], self._weighed))
                if grown.total > self.most_bytes:  # it goes first, and does not take all the others with it
                    self._drop(self._lazy[ticket][0])
            if memory.total > self.most_bytes:
                self._make_room()
                return
            ticket = object()  # quicker to look up than a key, which is hashed by its content
            self._count_in(ticket, memory)
            self._make_room()
            self._results[key], self._uses[ticket] = (result, ticket), (max(cost_s, _LEAST_COST_S), self._floor)
            if is_dataclass(result) and not memory.lazy:
                self._weighed[id(result)] = memory
            if memory.lazy:
                self._lazy[ticket] = key, result
            if len(self._results) > self.most_results:
                self._drop(next(iter(self._results)))

    def _make_room(self) -> None:
        if self.bytes <= self.most_bytes:
            return
        worths = [(self._worth(ticket), key) for key, (_, ticket) in self._results.items()]
        for worth, key in sorted(worths, key=itemgetter(0)):
            self._floor = max(self._floor, worth)
            self._drop(key)
            if self.bytes <= self.most_bytes:
                return

    def _worth(self, ticket: object) -> float:
        cost_s, floor = self._uses[ticket]
        return floor + cost_s / max(self._weights[ticket].total, 1)

    def _drop(self, key: Hashable) -> None:
        result, ticket = self._results.pop(key)
        self._weighed.pop(id(result), None)
        self._lazy.pop(ticket, None)
        del self._uses[ticket]
        self._count_out(ticket)

    def _count_in(self, ticket: object, memory: MemorySize) -> None:
        self._weights[ticket] = memory
        self.bytes += memory.small
        for part, size in memory.large.items():
            before, holders = self._large.get(part, (0, 0))
            self._large[part] = size, holders + 1
            self.bytes += size - before

    def _count_out(self, ticket: object) -> None:
        memory = self._weights.pop(ticket)
        self.bytes -= memory.small
        for part in memory.large:
            size, holders = self._large.pop(part)
            if holders > 1:
                self._large[part] = size, holders - 1
            else:
                self.bytes -= size


def free_memory() -> None:
    """Python collects by the number of objects, not their size, and allocators keep what was used, so both pile up."""
    import ctypes

    import pyarrow as pa

    gc.collect()
    pa.default_memory_pool().release_unused()
    if sys.platform == "linux" and (trim := getattr(ctypes.CDLL(None), "malloc_trim", None)):
        trim(0)  # glibc has a heap for each thread, and each run of a page is a new thread


RESULTS = Results(MOST_BYTES, MOST_RESULTS)


def cached(function: Callable[Arguments, Result], *args: Arguments.args, **kwargs: Arguments.kwargs) -> Result:
    """Call a function through the cache. The result is shared, so the caller must not change it."""
    return RESULTS.get((function, args, tuple(kwargs.items())), partial(function, *args, **kwargs))


def cached_each(
    function: Callable[[Shared, list[Item]], Sequence[Result]], shared: Shared, items: Sequence[Item]
) -> list[Result]:
    """Call a function that gives a result for each item. Each is cached apart, and those missing share one call."""
    missing = [item for item in dict.fromkeys(items) if (function, shared, item) not in RESULTS]
    made = dict(zip(missing, function(shared, missing), strict=True)) if missing else {}

    def work(item: Item) -> Result:
        return made[item] if item in made else function(shared, [item])[0]  # it was dropped meanwhile

    return [RESULTS.get((function, shared, item), partial(work, item)) for item in items]


def is_cached(function: Callable[Arguments, object], *args: Arguments.args, **kwargs: Arguments.kwargs) -> bool:
    """Whether `cached` would answer this call at once."""
    return (function, args, tuple(kwargs.items())) in RESULTS


def always_cached(function: Callable[Arguments, Result]) -> Callable[Arguments, Result]:
    """Decorate a function so that its every call goes through the cache."""
    return update_wrapper(partial(cached, function), function)
