"""The monthly bulletin: one page for the force's own use. It lists crashes, so it is never for viewers."""

from collections import Counter
from datetime import date
from typing import Any

import pandas as pd

from blackspot.charts.style import BLUE, KSI
from blackspot.errors import MissingDataError
from blackspot.phrasing.quantities import some
from blackspot.phrasing.years import SPOT_YEARS
from blackspot.records.fields import FIELDS, INVOLVEMENT_FLAGS, SEVERITIES
from blackspot.records.selection import Selection
from blackspot.report.document import Beside, Block, Report, Section, Table, Text, heading, note
from blackspot.report.figures import Columns, Series
from blackspot.report.scope import Scope, place_name
from blackspot.report.sections.places import screened
from blackspot.report.sections.trend import values_of
from blackspot.spots.names import NAMING_FIELDS, PART_FIELDS, coordinates_of
from blackspot.spots.screening.ranking import Listing
from blackspot.spots.street_names import StreetNames, street_names
from blackspot.store.counts import total, worst_crashes
from blackspot.store.queries.listing import first_records
from blackspot.trends.monthly import Change, MonthlyFigures, monthly_figures
from blackspot.trends.period import period

MARKING = "For the force's own use only: it lists crashes"
_MOST_CRASHES, _MOST_SPOTS, _MONTHS_DRAWN = 30, 5, 13  # what fits on the page
_VERDICTS = {
    "rise": "▲ beyond chance",
    "fall": "▼ beyond chance",
    "provisional fall": "lower so far",
    "within chance": "within chance",
    "not comparable": "recording changed",
    "no earlier records": "",
}


def bulletin(selection: Selection, month: str | None = None, title: str = "") -> Report:
    figures = monthly_figures(selection.for_outsiders(), month)
    scope, version = Scope(figures.crashes, frozenset()), selection.version
    return Report(
        title=title.strip() or f"Monthly bulletin: {place_name(selection)}",
        subtitle=scope.subtitle(_named(figures.month), f"{version.dataset}, version {version.number}"),
        marking=scope.marking(MARKING),
        sections=(_changes(figures), *_new_crashes(figures), *_emerging(figures)),
        made_from=scope.made_from(month=str(figures.month)),
        compact=True,
    )


def _named(month: pd.Period) -> str:
    return str(month.strftime("%B %Y"))


def _changes(figures: MonthlyFigures) -> Section:
    titles = (_named(figures.month), "Year to date", "Last 12 months")
    rows = [(kind, *map(_cell, changes)) for kind, changes in figures.changes.items()]
    table = Table.of({"Against a year before": 0} | dict.fromkeys(titles, 1), rows)
    verdicts = [change.verdict for changes in figures.changes.values() for change in changes]
    said = (
        f"{_named(figures.passed_over)} is left out, as its records may not be complete."
        if figures.passed_over
        else "",
        "“Lower so far” is a fall that late reports for the last month could undo." * ("provisional fall" in verdicts),
        "In December the year to date is the last 12 months." * (figures.month.month == 12),
        "Where nothing has changed, chance still marks about one comparison in twenty.",
    )
    return Section("changes", "", "", _finding(figures), (table, note(*said), _charts(figures)))


def _cell(change: Change) -> str:
    if change.now is None:
        return "not wholly recorded"
    if change.before is None:
        return f"{change.now:,}; no earlier records"
    return f"{change.now:,} v {change.before:,}, {_VERDICTS[change.verdict]}"


def _finding(figures: MonthlyFigures) -> str:
    month = next(iter(figures.changes.values()))[0]
    assert month.now is not None  # a bulletin is of a wholly recorded month
    text = f"{_named(figures.month)} had {some(month.now, 'crash')}"
    if month.before is None:
        return f"{text}. There are no records of a year before to compare it with."
    moved = [
        f"{kind.lower()}, {'up' if change.verdict == 'rise' else 'down'} {when}"
        for kind, changes in figures.changes.items()
        for change, when in zip(changes, ("in the month", "this year", "over 12 months"), strict=True)
        if change.verdict in ("rise", "fall") and not (when == "this year" and figures.month.month in (1, 12))
    ]
    beyond = f"Beyond chance: {'; '.join(moved)}." if moved else "No rise or fall can be claimed."
    return f"{text}, against {month.before:,} a year before. {beyond}"


def _charts(figures: MonthlyFigures) -> Block:
    assert figures.series.months is not None
    months = figures.series.months.loc[figures.month - _MONTHS_DRAWN + 1 : figures.month]
    labels = tuple(month.strftime("%b") for month in months.index)
    pale = tuple(i for i, complete in enumerate(months["complete"]) if not complete)
    series = [Series("Crashes", BLUE, values_of(months["crashes"]))]
    if (worst := worst_crashes(figures.crashes)) and months["ksi"].sum() < months["crashes"].sum():
        series.append(Series(f"{worst} crashes", KSI, values_of(months["ksi"])))
    since, size_mm = _named(months.index[0]), (84 if len(series) > 1 else 174, 30)
    return Beside(
        tuple(
            (heading(f"{own.name} since {since}"), Columns(f"{own.name} by month", labels, (own,), None, pale, size_mm))
            for own in series
        )
    )


def _new_crashes(figures: MonthlyFigures) -> list[Section]:
    if not (worst := worst_crashes(figures.crashes)):
        return []
    month, version = figures.month, figures.crashes.version
    crashes = figures.crashes.during(month.year, month.year).having("month", str(month.month))
    crashes = crashes.having("severity", "fatal", "serious")
    names = ["crash_id", "date", "time", "severity", "longitude", "latitude"]
    names += filter(version.has, (*NAMING_FIELDS, *PART_FIELDS, "location_precision_m", *INVOLVEMENT_FLAGS))
    records = first_records(crashes, count := total(crashes), names).to_pylist()
    records.sort(key=lambda crash: (str(crash["date"] or ""), str(crash["time"] or "")), reverse=True)
    records.sort(key=lambda crash: SEVERITIES.index(crash["severity"]))
    columns = {"Reference": 0, "When": 0, "Severity": 0, "Where": 1, "Involved": 0}
    rows = (_row(crash, street_names(version)) for crash in records[:_MOST_CRASHES])
    blocks: list[Block] = [Table.of(columns, rows) if count else Text("There were none.")]
    if count > _MOST_CRASHES:
        blocks.append(note(f"The first {_MOST_CRASHES} of {count:,}: the fatal ones, and then the latest."))
    return [Section("crashes", f"New {worst.lower()} crashes: {count:,}", _named(month), "", tuple(blocks))]


def _where(crash: dict[str, Any], streets: StreetNames | None) -> str:
    at = crash["longitude"], crash["latitude"]
    is_exact = at[0] is not None and not crash.get("location_precision_m")
    held = Counter(crash[name] for name in PART_FIELDS if crash.get(name))
    if streets and is_exact and (found := streets.at(*at, 0, held)):
        return _cut(found.name, 50)
    roads = " / ".join(dict.fromkeys(crash[name] for name in ("road_name", "cross_street") if crash.get(name)))
    place = ", ".join(filter(None, (roads, crash.get("neighbourhood") or crash.get("area"))))
    position = "" if at[0] is None else coordinates_of(*at)
    return "; ".join(filter(None, (_cut(place, 30 if position else 48), position)))


def _row(crash: dict[str, object], streets: StreetNames | None) -> tuple[str, ...]:
    involved = [
        FIELDS[name].involved["yes"].removeprefix("a ") for name in INVOLVEMENT_FLAGS if crash.get(name) == "yes"
    ]
    return (
        _cut(str(crash["crash_id"] or ""), 20),
        f"{crash['date'] or ''} {str(crash['time'] or '')[:5]}".strip(),
        FIELDS["severity"].word(str(crash["severity"])),
        _where(crash, streets),
        ", ".join(involved[:2]),
    )


def _cut(text: str, letters: int) -> str:
    text = " ".join(text.split())
    return text if len(text) <= letters else f"{text[: letters - 1]}…"


def _emerging(figures: MonthlyFigures) -> list[Section]:
    """The spots that the Black spots page marks as new or rising, in the years up to this month."""
    crashes, month = figures.crashes, figures.month
    recent = crashes.during(month.year - SPOT_YEARS + 1, month.year)
    if month.month < 12 and (last_day := crashes.version.manifest.last_date) and last_day > month.end_time.date():
        dates = (date(month.year - SPOT_YEARS + 1, 1, 1), month.end_time.date())
        recent = recent.refiltered(dates=dates)
    try:
        screening = screened(recent, Listing())
    except MissingDataError:
        return []
    pairs = zip(screening.spot_list.spots, screening.figures, strict=True)
    emerging = [(spot, own["course"]) for spot, own in pairs if own["course"] in ("new", "rising")]
    blocks: tuple[Block, ...] = (Text("It takes black spots with two years of comparable records to tell."),)
    if split := screening.split_year:
        # Years before a break in comparability took no part in the test, so they are not counted either.
        first = (screening.last_break.month - 1).year + 1 if screening.last_break else month.year - SPOT_YEARS + 1
        halves = ((first, split - 1), (split, month.year))
        rows = (
            (spot.rank, _cut(spot.name, 70), trend, *(total(recent.among(spot.members).during(*own)) for own in halves))
            for spot, trend in emerging[:_MOST_SPOTS]
        )
        earlier = period(recent.during(*halves[0])) if screening.last_break else f"Before {split}"
        table = Table.of({"Rank": 0, "Place": 1, "Trend": 0, earlier: 0, "Since": 0}, rows)
        said = note(
            f"Of the {len(screening.figures):,} worst spots, {len(emerging):,} rose beyond the trend in all crashes.",
            "The test allows for the number of spots.",
        )
        blocks = (table, said) if emerging else (Text("No black spot has risen beyond chance."),)
    return [Section("spots", "Emerging spots", period(recent), "", blocks)]
