"""Every page that the server's menu lists, and every tab on it, in one server whose cache fills as it would in use."""

import statistics
from collections.abc import Collection, Iterator
from dataclasses import replace
from pathlib import Path

from benchmarks.memory import peak_memory_mb, restart_peak
from benchmarks.product.commands import facts_of
from benchmarks.product.dashboard import Dashboard, Screen, Session
from benchmarks.product.figures import Figure

DAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
FILTERED = ("", "heat_map")
# This page works on for a minute after its first result, so it comes last. benchmarks/comparison.py times the rest.
FIRST_RESULT = {"compare": "So far, with 2 of"}
# Views and filters that the address chooses, and that are not tabs.
VIEWS = {
    "": ("count=casualties", "near={centre}"),
    "black_spots": ("method=sections", "method=coverage", "view=risk", "view=network", "view=places", "view=backtest"),
    "progress": ("view=rates",),
}


def time_pages(workspace: Path, dataset: str, only: Collection[str], *, tabs: bool) -> Iterator[tuple[str, Figure]]:
    facts = facts_of(workspace, dataset)
    with Dashboard(workspace) as dashboard, Session(dashboard) as session:

        def visit(page: str, tab: tuple[str, str] | None = None, **query: object) -> tuple[Figure, Screen]:
            restart_peak(dashboard.pid)
            until = "" if tab else FIRST_RESULT.get(page, "")
            screen = session.open(page, {"dataset": dataset, **query}, tab=tab, until=until)
            return Figure(screen.seconds, peak_memory_mb(dashboard.pid), screen.fault), screen

        titles = session.open("import", {}).pages
        pages = sorted(
            (page for page in titles if not only or (page or "overview") in only), key=FIRST_RESULT.__contains__
        )
        for page in pages:
            figure, screen = visit(page)
            yield titles[page], figure
            if page in FILTERED:
                # Each change leaves out another day, so six sevenths of the crashes are counted afresh.
                changes = [visit(page, where=[f"weekday={d}" for d in DAYS if d != out])[0] for out in DAYS[:3]]
                worst = max(changes, key=lambda change: (change.fault, change.memory_mb))
                median_s = statistics.median(change.seconds for change in changes)
                yield f"{titles[page]}, after a filter change", replace(worst, seconds=median_s)
            if page not in FIRST_RESULT:
                session.open("import", {})
                yield f"{titles[page]}, coming back", visit(page)[0]
            for tab in screen.tabs.items() if tabs else ():
                yield f"{titles[page]}: {tab[0]}", visit(page, tab)[0]
            for view in VIEWS.get(page, ()) if tabs else ():
                key, value = view.split("=")
                label = key if "{" in value else value
                yield f"{titles[page]}: {label}", visit(page, **{key: value.format(**facts)})[0]
