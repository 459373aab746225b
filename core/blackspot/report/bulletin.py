"""The monthly bulletin, for the force's own use. It lists crashes, so it is never for viewers."""

from dataclasses import dataclass, replace
from datetime import date

import pandas as pd

from blackspot.charts.style import BLUE, KSI
from blackspot.errors import ChoiceError, MissingDataError
from blackspot.phrasing.years import SPOT_YEARS
from blackspot.records.selection import Selection
from blackspot.report.document import Beside, Block, Points, Report, Section, Table, Text, heading, note
from blackspot.report.figures import Columns, Series
from blackspot.report.issued import mark_issued, starting_version
from blackspot.report.scope import Scope, place_name
from blackspot.report.sections.news import News, crashes_section, cut, news_of, sites_section
from blackspot.report.sections.trend import values_of
from blackspot.sites.kept import kept_sites
from blackspot.spots.screening.ranking import Listing, screen
from blackspot.store import casualties
from blackspot.store.counts import total, worst_crashes
from blackspot.store.results import always_cached, cached
from blackspot.store.workspace import Workspace
from blackspot.targets.progress import saved_progress
from blackspot.trends.monthly import Change, MonthlyFigures, monthly_figures
from blackspot.trends.period import period

MARKING = "For the force's own use only: it lists crashes"
_MONTHS_DRAWN, _FIRST_LISTED = 13, 10
_VERDICTS = {
    "rise": "▲ beyond chance",
    "fall": "▼ beyond chance",
    "provisional fall": "lower so far",
    "within chance": "within chance",
    "not comparable": "recording changed",
    "no earlier records": "",
}


@dataclass(frozen=True)
class Bulletin:
    """A bulletin's document. One that `is_current` is of the latest whole month, and carries the news."""

    report: Report
    crashes: Selection
    is_current: bool

    def issue(self) -> None:
        """Record that it has gone out, so that the next one starts here. One for an earlier month moves nothing."""
        if self.is_current:
            mark_issued(self.crashes)


def bulletin(selection: Selection, month: str | None = None, title: str = "", since: int | None = None) -> Bulletin:
    """Write the bulletin, with all that changed since the last one issued or since the version `since`."""
    version, workspace = selection.version, Workspace.of(selection.version)
    figures, is_current = _figures(selection.for_outsiders(), month)
    crashes = figures.crashes.counting("crashes")
    if since is not None and not is_current:
        raise ChoiceError("Only the latest month's bulletin tells what changed. Leave out the month, or the version.")
    start, is_known = starting_version(crashes, figures.month, since) if is_current else (None, False)
    news, listed, changes, emerging = _from_the_records(selection.for_outsiders(), month, start, is_known)
    sites = sites_section(news, kept_sites(workspace, version.dataset))
    targets = _targets(workspace, crashes) if is_current else []
    scope = Scope(figures.crashes, frozenset())
    report = Report(
        title=title.strip() or f"Monthly bulletin: {place_name(selection)}",
        subtitle=scope.subtitle(_named(figures.month), f"{version.dataset}, version {version.number}"),
        marking=scope.marking(MARKING),
        sections=(changes, *_in_order(listed, [*sites, *targets, *emerging])),
        made_from=scope.made_from(month=str(figures.month), since_version=start if news.changes else None),
        compact=True,
    )
    return Bulletin(report, crashes, is_current)


@always_cached
def _figures(selection: Selection, month: str | None) -> tuple[MonthlyFigures, bool]:
    """The month's figures, and whether it is the latest whole month of all the records."""
    figures = monthly_figures(selection, month)
    if month is None and selection.filter == figures.crashes.filter:
        return figures, True
    return figures, figures.month >= monthly_figures(figures.crashes).month


@always_cached
def _from_the_records(
    selection: Selection, month: str | None, start: int | None, is_known: bool
) -> tuple[News, list[Section], Section, list[Section]]:
    """The parts that depend on nothing but versions, which never change."""
    figures, _ = _figures(selection, month)
    news = news_of(figures.crashes, figures.month, start, is_known=is_known)
    return news, crashes_section(news), _changes(figures), _emerging(figures)


def _in_order(listed: list[Section], others: list[Section]) -> list[Section]:
    """A list of crashes that would bury the other sections goes last, and leaves its finding and its top in front."""
    table = next((block for own in listed for block in own.blocks if isinstance(block, Table)), None)
    if table is None or len(table.rows) <= 2 * _FIRST_LISTED or not others:
        return [*listed, *others]
    [whole] = listed
    said = note(f"These are the first {_FIRST_LISTED}, with deaths on top. The whole list is at the end.")
    top = (replace(table, rows=table.rows[:_FIRST_LISTED]), said)
    return [Section("news", "What changed", whole.scope, whole.finding, top), *others, replace(whole, finding="")]


def _targets(workspace: Workspace, crashes: Selection) -> list[Section]:
    lines = tuple(f"{own.title}. {own.sentence}" for own in saved_progress(workspace, crashes))
    return [Section("targets", "Targets", "", "", (Points(lines),))] if lines else []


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
        *(casualties.gaps(figures.crashes) if figures.crashes.counts_casualties else ()),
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
    one, several = ("casualty", "casualties") if figures.crashes.counts_casualties else ("crash", "crashes")
    text = f"{_named(figures.month)} had {month.now:,} {one if month.now == 1 else several}"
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
    if figures.crashes.counts_casualties:
        drawn = zip(figures.by_month.items(), (BLUE, KSI), strict=False)
        series = [
            Series(name, colour, values_of(counts.reindex(months.index, fill_value=0).where(months["crashes"].notna())))
            for (name, counts), colour in drawn
        ]
    elif (worst := worst_crashes(figures.crashes)) and months["ksi"].sum() < months["crashes"].sum():
        series.append(Series(f"{worst} crashes", KSI, values_of(months["ksi"])))
    since, size_mm = _named(months.index[0]), (84 if len(series) > 1 else 174, 30)
    return Beside(
        tuple(
            (heading(f"{own.name} since {since}"), Columns(f"{own.name} by month", labels, (own,), None, pale, size_mm))
            for own in series
        )
    )


def _emerging(figures: MonthlyFigures) -> list[Section]:
    """The spots that the Black spots page marks as new or rising, in the years up to this month."""
    crashes, month = figures.crashes.counting("crashes"), figures.month
    recent = crashes.during(month.year - SPOT_YEARS + 1, month.year)
    if month.month < 12 and (last_day := crashes.version.manifest.last_date) and last_day > month.end_time.date():
        dates = (date(month.year - SPOT_YEARS + 1, 1, 1), month.end_time.date())
        recent = recent.refiltered(dates=dates)
    try:
        screening = cached(screen, recent, Listing())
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
            (spot.rank, cut(spot.name, 90), trend, *(total(recent.among(spot.members).during(*own)) for own in halves))
            for spot, trend in emerging
        )
        earlier = period(recent.during(*halves[0])) if screening.last_break else f"Before {split}"
        table = Table.of({"Rank": 0, "Place": 1, "Trend": 0, earlier: 0, "Since": 0}, rows)
        said = note(
            f"Of the {len(screening.figures):,} worst spots, {len(emerging):,} rose beyond the trend in all crashes.",
            "The test allows for the number of spots. The figures are crashes.",
        )
        blocks = (table, said) if emerging else (Text("No black spot has risen beyond chance."),)
    return [Section("spots", "Emerging spots", period(recent), "", blocks)]
