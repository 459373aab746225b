"""The section on the trend: crashes by year, or by month if there are few years."""

import pandas as pd

from blackspot.charts.style import BLUE, KSI
from blackspot.disclosure import may_be_told, protected
from blackspot.errors import MissingDataError
from blackspot.report.document import Beside, Block, Section, heading, note
from blackspot.report.figures import Columns, Series
from blackspot.report.scope import Scope
from blackspot.report.sections.registry import SECTIONS
from blackspot.store.casualties import their_crashes
from blackspot.store.counts import total
from blackspot.store.results import always_cached
from blackspot.trends.period import period
from blackspot.trends.trend import trend, worst_counted

_FEWEST_YEARS = 3  # with fewer, months say more


@always_cached
def trend_section(scope: Scope) -> Section:
    found, behind = trend(scope.selection), their_crashes(scope.selection)
    unit, name = found.unit, found.unit.capitalize()
    monthly = len(found.years) < _FEWEST_YEARS and found.months is not None and not scope.is_sensitive
    periods = found.months if monthly and found.months is not None else found.years
    finding, notes = found.finding, list(found.notes)
    series = {name: Series(name, BLUE, values_of(periods[unit]))}
    if scope.is_sensitive:
        crashes = trend(behind).years["crashes"].reindex(periods.index) if unit != "crashes" else periods[unit]
        told = _protected(values_of(crashes), total(behind))
        shown = tuple(None if own is None else count for count, own in zip(series[name].values, told, strict=True))
        series[name] = Series(name, BLUE, shown)
        if not any(shown):
            raise MissingDataError("Every year is withheld.")
        # What follows its first sentence is about severity within years, and the notes count the undated crashes.
        finding, notes = _first_sentence(finding), []
        if shown.count(None) > periods[unit].isna().sum():
            finding, notes = "", ["A dash is a year that is withheld, so no rise or fall is claimed."]
    elif (worst := worst_counted(scope.selection)) and 0 < periods["ksi"].sum() < periods[unit].sum():
        series[f"{worst} crashes" if unit == "crashes" else worst] = Series(worst, KSI, values_of(periods["ksi"]))
        notes = [text for text in notes if not text.startswith("Adjusted")]  # no adjusted figure is drawn
    else:
        finding = _first_sentence(finding)
    if found.years["complete"].sum() < 2:  # that there is nothing to compare is no finding
        finding, notes = "", [*filter(None, [finding]), *notes]
    by_season = any(own.variable.field.family == "season" for own in scope.selection.filter.conditions)
    if monthly and len(periods) > 1 and periods["complete"].all() and not by_season:
        worst_months = periods[unit][periods[unit] == periods[unit].max()]
        if len(worst_months) == 1 and may_be_told(most := int(worst_months.iloc[0])):
            month = worst_months.index[0].strftime("%B %Y")
            finding = f"{finding} The worst month was {month}, with {most:,} {unit}.".strip()

    labels = tuple(
        label.strftime("%b" if len(found.years) == 1 else "%b %y") if monthly else str(label) for label in periods.index
    )
    pale = tuple(i for i, complete in enumerate(periods["complete"]) if not complete)
    step, size_mm = "month" if monthly else "year", (84 if len(series) > 1 else 174, 58)
    charts: Block = Beside(
        tuple(
            (heading(f"{title} a {step}"), Columns(f"{title} by {step}", labels, (own,), None, pale, size_mm))
            for title, own in series.items()
        )
    )
    notes += [f"A paler {step} is not wholly covered by the records, and is no sign of a fall."] * bool(pale)
    blocks = (charts, *([note(*notes)] if notes else []))
    return Section("trend", SECTIONS["trend"].title, period(scope.selection), finding, blocks, (blocks,))


def _first_sentence(finding: str) -> str:
    return finding.partition(". ")[0].rstrip(".") + "."


def values_of(counts: pd.Series) -> tuple[int | None, ...]:
    return tuple(None if pd.isna(count) else int(count) for count in counts)


def _protected(years: tuple[float | None, ...], crashes: int) -> tuple[int | None, ...]:
    """Suppress small yearly counts, allowing for undated crashes. The earliest years are suppressed first."""
    counts = [int(count) for count in reversed(years) if count is not None]
    undated = crashes - sum(counts)
    shown = protected([*counts, undated] if undated else counts)[: len(counts)]
    return tuple(None if count is None else shown.pop() for count in years)
