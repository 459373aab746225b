"""The sheets of kept sites: the first, and twenty more, as for a briefing. Then the top twenty's report, as a PDF."""

import os
import subprocess
import sys
import time
from pathlib import Path

from benchmarks.timing import empty_workspace, print_table
from blackspot.ingest.importer import import_files
from blackspot.records.selection import Selection
from blackspot.sites.kept import keep_site
from blackspot.sites.sheet import site_sheets
from blackspot.sites.site import Part
from blackspot.spots.find import find_spots
from blackspot.workflows.demo.dataset import open_dataset

_REAL = ("leeds", "west_yorkshire_2024", "berlin", "gb_2015")


def _printing(root: Path, dataset: str) -> float:
    """The CPU seconds of the whole command, with nothing cached."""
    command = ["--workspace", str(root), "report", dataset, "--internal", "--out", str(root / "top.pdf")]
    before = sum(os.times()[2:4])
    subprocess.run([sys.executable, "-m", "blackspot", *command], check=True, capture_output=True)
    return sum(os.times()[2:4]) - before


def run(data: Path | None) -> None:
    rows = []
    with empty_workspace() as workspace:
        real = [import_files(workspace, [data / name], name) for name in _REAL] if data else []
        for version in (open_dataset(workspace, "demo"), *real):
            listed = find_spots(Selection(version))
            names = [keep_site(workspace, version.dataset, str(s.rank), [Part.of(s)]).name for s in listed.spots[:21]]
            row = [version.dataset]
            for wanted in (names[:1], names[1:]):
                start = time.process_time()  # once only, since a second run would find everything cached
                site_sheets(workspace, listed, wanted)
                row.append(f"{time.process_time() - start:.2f}")
            rows.append([*row, f"{_printing(workspace.root, version.dataset):.1f}"])
    print_table(["Dataset", "First sheet, CPU s", "Twenty more, CPU s", "Top twenty printed, CPU s"], rows)
