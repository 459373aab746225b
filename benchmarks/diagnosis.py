"""Do a diagnosis's findings hold in later years, and is the lift then what was expected?"""

from pathlib import Path

import numpy as np

import blackspot
from benchmarks.timing import empty_workspace, print_table
from blackspot.ingest.importer import import_files
from blackspot.ingest.reading.archives import File
from blackspot.layers.adding import add_layers
from blackspot.records.selection import Selection
from blackspot.sites.countermeasures import Countermeasure, countermeasures
from blackspot.sites.diagnosis import diagnose
from blackspot.spots.find import find_spots
from blackspot.spots.members import crashes_in
from blackspot.store.queries.arrays import flags
from blackspot.store.workspace import Workspace
from blackspot.workflows.demo.dataset import open_dataset

Span = tuple[int, int]
HEADINGS = ["Trial", "Findings", "Sites", "Hold later", "Lift expected", "Lift later"]


def trial(
    crashes: Selection, measures: tuple[Countermeasure, ...], train: Span, test: Span, method: str = "coverage"
) -> list[object]:
    """A finding holds if its share of all the site's later crashes is above that of all later crashes."""
    earlier, later = crashes.during(*train), crashes.during(*test)
    spots = find_spots(earlier, method=method).spots
    found, lifts = diagnose(earlier, spots, measures), []
    for diagnosis, members in zip(found, crashes_in(later, spots), strict=True):
        for finding in diagnosis.findings if len(members) else ():
            conditions = [later.having(*term).filter.conditions[-1] for term in finding.conditions.items()]
            after = flags(later, conditions)
            meeting = after.meeting[0]
            lifts.append((finding.expected_lift, meeting[np.isin(after.crashes, members)].mean() / meeting.mean()))
    expected, seen = np.reshape(lifts, (-1, 2)).T
    name = "{} {}-{} to {}-{}, {}".format(crashes.version.dataset, *train, *test, method)
    counts = sum(len(own.findings) for own in found), sum(bool(own.findings) for own in found)
    return [name, *counts, f"{np.mean(seen > 1):.0%}", f"{expected.mean():.2f}", f"{seen.mean():.2f}"]


def shuffled_findings(workspace: Workspace, name: str, years: Span, seed: int) -> int:
    """How many findings the top 100 have once the crashes' positions are dealt out afresh."""
    measures, axes = countermeasures(workspace), ["longitude", "latitude"]
    table = blackspot.load(name, workspace=workspace.root).select(years=years).to_frame()
    table[axes] = np.random.default_rng(seed).permutation(table[axes].to_numpy())
    file = File("shuffled.csv", table.to_csv(index=False).encode())
    crashes = Selection(import_files(workspace, [file], f"{name} shuffled {seed}"))
    return sum(len(own.findings) for own in diagnose(crashes, find_spots(crashes).spots, measures))


def run(data: Path | None) -> None:
    if data is None:
        print("Skipped: it needs the folder that holds leeds/, berlin/, rennes/ and streets/.")
        return
    splits = {
        "leeds": [((2009, 2014), (2015, 2019)), ((2009, 2011), (2012, 2014)), ((2014, 2016), (2017, 2019))],
        "berlin": [((2018, 2018), (2019, 2019))],
        "rennes": [((2012, 2016), (2017, 2021))],
    }
    with empty_workspace() as workspace:
        rows = []
        for name, own in splits.items():
            import_files(workspace, [data / name], name)
            crashes = Selection(workspace.version(name))
            rows += [trial(crashes, countermeasures(workspace), *split) for split in own]
        shuffled = {
            name: [shuffled_findings(workspace, name, own[0][0], seed) for seed in range(3)]
            for name, own in splits.items()
        }
        mapped = Selection(add_layers(workspace, "leeds", [data / "streets" / "leeds_inner_2022.gpkg"]))
        name, *figures = trial(mapped, countermeasures(workspace), *splits["leeds"][0])
        rows.append([f"{name}, with streets", *figures])
        demo = Selection(open_dataset(workspace, "demo"))
        rows.append(trial(demo, countermeasures(workspace), (2016, 2020), (2021, 2025)))
        print_table(HEADINGS, rows)
        print("Findings with positions shuffled:", shuffled)
