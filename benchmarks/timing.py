"""Timing and reporting, shared by the benchmarks."""

import statistics
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from tempfile import TemporaryDirectory

from blackspot.store.results import RESULTS
from blackspot.store.workspace import Workspace


@dataclass(frozen=True)
class Timing:
    """Wall-clock seconds of each run."""

    runs_s: tuple[float, ...]

    @property
    def median_s(self) -> float:
        return statistics.median(self.runs_s)

    def __str__(self) -> str:
        return f"{self.median_s:.2f} s ({min(self.runs_s):.2f}-{max(self.runs_s):.2f})"


def seconds(job: Callable[[], object]) -> float:
    start = time.perf_counter()
    job()
    return time.perf_counter() - start


def timed(job: Callable[[], object], *, runs: int = 5, afresh: bool = True) -> Timing:
    """With `afresh`, no run finds anything that an earlier one left in the cache."""
    runs_s = []
    for _ in range(runs):
        if afresh:
            RESULTS.clear()
        runs_s.append(seconds(job))
    return Timing(tuple(runs_s))


@contextmanager
def empty_workspace() -> Iterator[Workspace]:
    with TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        yield Workspace.open(folder)


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """As Markdown, ready for docs/performance.md."""
    print(f"| {' | '.join(header)} |\n|{'---|' * len(header)}")
    for row in rows:
        print(f"| {' | '.join(map(str, row))} |", flush=True)
