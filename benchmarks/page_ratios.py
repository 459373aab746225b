"""The Black spots, Rules and Briefing pages beside a release's, and the start beside an empty app's.

BLACKSPOT_RELEASED is the path of the release's `blackspot`. Each side imports the same files into its own workspace.
They then take turns: a new server opens the Overview, and after it the page, which is timed over the WebSocket by the
wall clock. A ratio is the median of the pairs' ratios.
"""

import os
import shutil
import statistics
import subprocess
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from benchmarks.product.dashboard import Dashboard, Screen, Session
from benchmarks.product.figures import against
from benchmarks.product.starting import start_rows
from benchmarks.timing import print_table
from blackspot.workflows.demo.files import write_demo

PAIRS, CRASHES, TARGET = 5, 1_000_000, 0.5
HEADER = ["Page", "Until", "This version", "The release", "Ratio (target)", "Range of the pairs"]
# For each page, what a reader sees first, and the kinds of element that must all have arrived.
FIRST_RESULTS = {
    "black_spots": ("the map and the list", ("deck_gl_json_chart", "dataframe")),
    "rules": ("the table of rules", ("dataframe",)),
    "briefing": ("the first findings", ("metric",)),
}
LAYERS = ("roads.geojson", "areas.geojson", "flows.csv")  # those that version 0.1.0 can read


class Side(NamedTuple):
    command: Sequence[str]
    workspace: Path

    def do(self, *arguments: object) -> None:
        environment = os.environ | {"BLACKSPOT_WORKSPACE": str(self.workspace), "BLACKSPOT_TILES": "off"}
        subprocess.run([*self.command, *map(str, arguments)], env=environment, capture_output=True, check=True)

    def opened(self, dataset: str, page: str) -> Screen:
        with Dashboard(self.workspace, command=self.command) as dashboard, Session(dashboard) as session:
            session.open("", {"dataset": dataset})
            screen = session.open(page, {"dataset": dataset})
        if screen.fault:
            raise RuntimeError(f"{page} {screen.fault} under {self.command[0]}")
        return screen


def run(data: Path | None) -> None:
    with TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        if released := os.environ.get("BLACKSPOT_RELEASED"):
            ours = Side([sys.executable, "-m", "blackspot"], Path(folder, "ours"))
            print_table(HEADER, _rows((ours, Side([released], Path(folder, "released"))), Path(folder, "files"), data))
        else:
            print("Skipped the pages: BLACKSPOT_RELEASED is not set.")
    print()
    with TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        print_table(["Starting", "Time (target)"], start_rows(Path(folder)))


def _rows(sides: Sequence[Side], files: Path, data: Path | None) -> Iterator[list[str]]:
    if data:
        for side in sides:
            side.do("import", data / "leeds", "--name", "leeds")
        yield from compared("Briefing, on Leeds", sides, "leeds", "briefing")
        for side in sides:
            shutil.rmtree(side.workspace)  # a server counts its first dataset as it starts
    tables = write_demo(files, crashes=CRASHES).tables
    for side in sides:
        side.do("import", *tables, "--name", "town", "--axes", "as-given")
    yield from compared("Black spots, a million with no streets", sides, "town", "black_spots")
    for side in sides:
        side.do("layers", "town", "add", *(files / name for name in LAYERS))
    yield from compared("Black spots, a million with streets", sides, "town", "black_spots")
    yield from compared("Rules, a million with streets", sides, "town", "rules")


def compared(title: str, sides: Sequence[Side], dataset: str, page: str, pairs: int = PAIRS) -> Iterator[list[str]]:
    """A row for the first result and one for the whole page. A page that shows nothing early has one time for both."""
    screens = [[side.opened(dataset, page) for side in sides] for _ in range(pairs)]
    words, kinds = FIRST_RESULTS[page]
    first = [[max(own.arrived_s.get(kind, own.seconds) for kind in kinds) for own in pair] for pair in screens]
    for until, times in ((words, first), ("the whole page", [[own.seconds for own in pair] for pair in screens])):
        ratios = sorted(ours / theirs for ours, theirs in times)
        medians = (f"{statistics.median(own):.2f} s" for own in zip(*times, strict=True))
        ratio = against(statistics.median(ratios), TARGET, "times")
        yield [title, until, *medians, ratio, f"{ratios[0]:.2f} to {ratios[-1]:.2f}"]
