"""Every page that the server's menu lists, and every tab on it, in one server whose cache fills as it would in use."""

import statistics
from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import replace
from itertools import cycle, product
from pathlib import Path

from benchmarks.memory import peak_memory_mb, restart_peak
from benchmarks.product.commands import facts_of
from benchmarks.product.dashboard import Dashboard, Screen, Session
from benchmarks.product.figures import Figure

DAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
FILTERED = ("", "heat_map", "site", "programme", "patrol", "progress")
NARROW = ("involves_cyclist=yes", "involves_pedestrian=yes", "dark=yes")
# Views that are as good as pages of their own, so each is timed at first and after a change of filter.
FILTERED_VIEWS = {
    "black_spots": ("network", "places"),
    "site": ("diagram", "crashes", "measures", "visit"),
    "progress": ("rates",),
}
# This page works on for a minute after its first result, so it comes last. benchmarks/comparison.py times the rest.
FIRST_RESULT = {"compare": "So far, with 2 of"}
# Views and filters that the address chooses, and that are not tabs.
VIEWS = {
    "": ("count=casualties", "near={centre}"),
    "black_spots": ("method=sections", "method=coverage", "view=risk", "view=backtest"),
    "programme": ("view=more", "view=shares", "view=backtest", "view=adopt", "view=outcomes"),
    "driver_warnings": ("view=route", "view=rules", "view=later", "view=publish"),
    "briefing": ("view=slides", "view=bulletin"),
}


def time_pages(workspace: Path, dataset: str, only: Collection[str], *, tabs: bool) -> Iterator[tuple[str, Figure]]:
    facts, filters = facts_of(workspace, dataset), _new_filters()
    spans = cycle(f"{first}-{first + more}" for more in (3, 2, 5) for first in facts["years"][:-more] or facts["years"])
    with Dashboard(workspace) as dashboard, Session(dashboard) as session:

        def visit(page: str, tab: tuple[str, str] | None = None, **query: object) -> tuple[Figure, Screen]:
            restart_peak(dashboard.pid)
            until = "" if tab else FIRST_RESULT.get(page, "")
            screen = session.open(page, {"dataset": dataset, **query}, tab=tab, until=until)
            return Figure(screen.seconds, peak_memory_mb(dashboard.pid), screen.fault), screen

        def refiltered(page: str, queries: Iterable[Mapping[str, object]] = (), **query: object) -> Figure:
            changes = [
                visit(page, **own, **query)[0] for own in queries or [{"where": next(filters)} for _ in range(3)]
            ]
            worst = max(changes, key=lambda change: (change.fault, change.memory_mb))
            return replace(worst, seconds=statistics.median(change.seconds for change in changes))

        titles = session.open("import", {}).pages
        pages = sorted(
            (page for page in titles if not only or (page or "overview") in only), key=FIRST_RESULT.__contains__
        )
        for page in pages:
            figure, screen = visit(page)
            yield titles[page], figure
            if page in FILTERED:
                yield f"{titles[page]}, after a filter change", refiltered(page)
            if page in FILTERED and not tabs:
                yield f"{titles[page]}, on other years", refiltered(page, [{"years": next(spans)} for _ in range(3)])
                yield f"{titles[page]}, on one kind of crash", refiltered(page, [{"where": own} for own in NARROW])
            if page not in FIRST_RESULT:
                session.open("import", {})
                yield f"{titles[page]}, coming back", visit(page)[0]
            for view in FILTERED_VIEWS.get(page, ()):
                yield f"{titles[page]}: {view}", visit(page, view=view)[0]
                yield f"{titles[page]}: {view}, after a filter change", refiltered(page, view=view)
            for tab in screen.tabs.items() if tabs else ():
                yield f"{titles[page]}: {tab[0]}", visit(page, tab)[0]
            for view in VIEWS.get(page, ()) if tabs else ():
                key, value = view.split("=")
                label = key if "{" in value else value
                yield f"{titles[page]}: {label}", visit(page, **{key: value.format(**facts)})[0]


def _new_filters() -> Iterator[list[str]]:
    """Filters that leave out a day, and from the eighth an hour too. None repeats, since pages share cached results."""
    for hour, day in product((None, *range(24)), DAYS):
        hours = [] if hour is None else [f"hour={own}" for own in range(24) if own != hour]
        yield [f"weekday={own}" for own in DAYS if own != day] + hours
