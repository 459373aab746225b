"""The sheets of kept sites: the first, and twenty more, as for a briefing."""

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


def run(data: Path | None) -> None:
    rows = []
    with empty_workspace() as workspace:
        real = [import_files(workspace, [data / name], name) for name in ("leeds", "gb_2015")] if data else []
        for version in (open_dataset(workspace, "demo"), *real):
            listed = find_spots(Selection(version))
            names = [keep_site(workspace, version.dataset, str(s.rank), [Part.of(s)]).name for s in listed.spots[:21]]
            row = [version.dataset]
            for wanted in (names[:1], names[1:]):
                start = time.process_time()  # once only, since a second run would find everything cached
                site_sheets(workspace, listed, wanted)
                row.append(f"{time.process_time() - start:.2f}")
            rows.append(row)
    print_table(["Dataset", "First sheet, CPU s", "Twenty more, CPU s"], rows)
