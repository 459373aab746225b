"""How long a programme takes to choose, and how it compares in later years with working down the list of counts."""

import time
from pathlib import Path

from benchmarks.timing import empty_workspace, print_table
from blackspot.appraisal.decisions import Decision
from blackspot.appraisal.values import values_named
from blackspot.ingest.importer import import_files
from blackspot.layers.adding import add_layers
from blackspot.programme.backtest import backtest_programme
from blackspot.programme.choosing import choose_programme
from blackspot.records.selection import Selection
from blackspot.store.workspace import Workspace
from blackspot.workflows.demo.dataset import open_dataset

HEADINGS = ["Records", "Budget", "CPU s, first", "CPU s, a change", "Over the list", "Over the thrifty", "Forecast"]


def trial(crashes: Selection, budget: int) -> list[object]:
    """Times include the two further choices for firmness. Only a dataset's first budget pays for its appraisal."""
    values, start = values_named(Workspace.of(crashes.version), "gb"), time.process_time()
    programme = choose_programme(crashes, budget, values)
    assert programme.firmness
    first, excluded = time.process_time(), Decision(site=programme.schemes[0].site).excluding()
    assert choose_programme(crashes, budget, values, decisions=[excluded]).firmness
    times = f"{first - start:.2f}", f"{time.process_time() - first:.2f}"
    tried = backtest_programme(programme)
    ratios = [
        "{:.2f} ({:.2f} to {:.2f})".format(own.ratio, *own.interval) if own.interval else "" for own in tried.lists
    ]
    forecast = ", ".join(f"{tried.programme.forecast / own.forecast:.2f}" for own in tried.lists)
    return [crashes.version.dataset, f"£{budget:,}", *times, *ratios, forecast]


def run(data: Path | None) -> None:
    with empty_workspace() as workspace:
        versions = []
        if data:
            import_files(workspace, [data / "leeds"], "leeds")
            versions.append(add_layers(workspace, "leeds", [data / "streets" / "leeds_inner_2022.gpkg"]))
            versions += [
                import_files(workspace, [data / name], name)
                for name in ("berlin", "rennes", "toronto", "peru", "cycle_shapefile")
            ]
        versions.append(open_dataset(workspace, "demo"))
        print_table(HEADINGS, (trial(Selection(own), budget) for own in versions for budget in (500_000, 2_000_000)))
