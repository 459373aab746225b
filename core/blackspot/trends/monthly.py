"""A month, its year to date and its rolling year, each against the same period a year before."""

import re
from dataclasses import dataclass, replace
from typing import Literal

import pandas as pd

from blackspot.errors import ChoiceError, MissingDataError
from blackspot.records.selection import Condition, Selection
from blackspot.stats.significance import poisson_change
from blackspot.store import casualties
from blackspot.store.counts import may_be, total, worst_crashes
from blackspot.store.queries.periods import monthly_casualties, monthly_counts
from blackspot.trends.coverage import covered_months
from blackspot.trends.trend import Trend, trend

Verdict = Literal["rise", "fall", "provisional fall", "within chance", "not comparable", "no earlier records"]
_INVOLVING = {"involves_pedestrian": "With a pedestrian", "involves_cyclist": "With a cyclist"}


@dataclass(frozen=True)
class Change:
    """A period's count against that of a year before. A count is None if the records do not cover all its period."""

    now: int | None
    before: int | None
    verdict: Verdict


@dataclass(frozen=True, eq=False)
class MonthlyFigures:
    """One month's figures against those of a year before.

    `crashes` are those selected, of any date, and the records cover the months `whole`. `passed_over` is a later month
    that has crashes but is not known to be whole.

    `changes` has, for each kind of crash or casualty, those of the month, the year to date and the last twelve months.
    They come from the counts `by_month`. The `series` always counts crashes.
    """

    crashes: Selection
    month: pd.Period
    passed_over: pd.Period | None
    whole: pd.PeriodIndex
    series: Trend
    changes: dict[str, tuple[Change, ...]]
    by_month: dict[str, pd.Series]


def monthly_figures(selection: Selection, month: str | None = None) -> MonthlyFigures:
    """The figures for `month`, like 2019-12. The selected period only sets the default: its latest whole month."""
    chosen = selection.filter
    kept = tuple(condition for condition in chosen.conditions if condition.variable.column not in ("year", "month"))
    crashes = selection.at("crash").refiltered(years=None, dates=None, conditions=kept)
    crashes = replace(crashes, grouping=None)
    if not selection.version.has("month") or (series := trend(crashes.counting("crashes"))).months is None:
        raise MissingDataError(f"“{selection.version.dataset}” does not say in which month its crashes happened.")
    whole = series.months.index[series.months["complete"]]
    latest = _named(month, whole) if month else _latest(selection, whole)
    recorded = series.months.index[series.months["crashes"] > 0][-1]
    periods = tuple(pd.period_range(end=latest, periods=length, freq="M") for length in (1, latest.month, 12))
    changes, by_month = {}, {}
    for name, (kind, by_severity) in (_casualty_kinds if crashes.counts_casualties else _kinds)(crashes).items():
        by_month[name], clustering = _by_month(kind)
        counts = by_month[name].reindex(whole, fill_value=0)
        breaks = [found.month for found in series.breaks if by_severity or not found.severity_only]
        changes[name] = tuple(_change(counts, own, breaks, clustering, is_last=latest >= whole[-1]) for own in periods)
    passed_over = recorded if not month and recorded > latest and recorded in covered_months(selection).index else None
    passed_over = None if chosen.dates and chosen.dates[1] < recorded.start_time.date() else passed_over
    return MonthlyFigures(crashes, latest, passed_over, whole, series, changes, by_month)


def _named(text: str, whole: pd.PeriodIndex) -> pd.Period:
    if not re.fullmatch(r"[12]\d{3}-(0[1-9]|1[0-2])", text.strip()):
        raise ChoiceError(f"“{text}” is not a month. Write it as in 2019-12.")
    if (month := pd.Period(text.strip(), "M")) not in whole:
        advice = f" Choose a whole one from {whole[0]} to {whole[-1]}." if len(whole) else ""
        raise ChoiceError(f"The records do not cover the whole of {month.strftime('%B %Y')}.{advice}")
    return month


def _latest(selection: Selection, whole: pd.PeriodIndex) -> pd.Period:
    """A few quiet days at the end of the records may be a quiet spell, or the day of the export. Neither is trusted."""
    covered, last_day = covered_months(selection), selection.version.manifest.last_date
    months = [m for m in whole if covered.get(m) == 1 and (not last_day or m.end_time.date() <= last_day)]
    if not months:
        raise MissingDataError("A bulletin needs a whole month of records, and the selected period has none.")
    return months[-1]


def _kinds(crashes: Selection) -> dict[str, tuple[Selection, bool]]:
    """Each with whether a change in the recording of severity affects it. The first is all of `crashes`.

    A kind that the filter rules out, or that is all it lets through, would say nothing.
    """
    chosen = {condition.variable.column for condition in crashes.filter.conditions}
    kinds, worst = (
        {"Selected crashes" if crashes.filter.picks_crashes else "All crashes": (crashes, False)},
        worst_crashes(crashes),
    )
    graded = {str(worst): (["fatal", "serious"], True)} if may_be(crashes, "serious") else {}
    graded |= {"Fatal": (["fatal"], False)} if may_be(crashes, "fatal") else {}
    for name, (severities, by_severity) in graded.items():
        if total(kind := crashes.having("severity", *severities)) < total(crashes):
            kinds[name] = (kind, by_severity)
    flags = [name for name in _INVOLVING if crashes.version.has(name) and name not in chosen]
    return kinds | {_INVOLVING[name]: (crashes.having(name, "yes"), False) for name in flags}


def _casualty_kinds(selection: Selection) -> dict[str, tuple[Selection, bool]]:
    """As `_kinds`, by each casualty's own injury."""
    hurt, name = casualties.by_severity(selection), "Selected" if selection.filter.picks_crashes else "All"
    kinds, severity = {f"{name} casualties": (selection, False)}, casualties.variables(selection)["severity"]
    graded = {"Killed or seriously injured": ("fatal", "serious")} if "serious" in hurt else {}
    for name, severities in (graded | ({"Killed": ("fatal",)} if "fatal" in hurt else {})).items():
        if hurt.keys() - severities:
            kinds[name] = (selection.meeting(Condition(severity, severities)), "serious" in severities)
    return kinds


def _by_month(kind: Selection) -> tuple[pd.Series, float]:
    """The count in each month, and its ratio of variance to mean, since casualties come several to a crash."""
    counts, unit = (
        (monthly_casualties if kind.counts_casualties else monthly_counts)(kind).query("month > 0"),
        kind.count,
    )
    squares = counts["casualties_squared" if kind.counts_casualties else unit].sum()
    months = pd.PeriodIndex.from_fields(year=counts["year"], month=counts["month"], freq="M")
    return counts[unit].set_axis(months), max(1, squares / max(1, counts[unit].sum()))


def _change(
    counts: pd.Series, period: pd.PeriodIndex, breaks: list[pd.Period], clustering: float, *, is_last: bool
) -> Change:
    earlier = period - 12
    now, before = (int(counts[own].sum()) if own.isin(counts.index).all() else None for own in (period, earlier))
    if now is None or before is None:
        return Change(now, before, "no earlier records")
    if any(earlier[0] < month <= period[-1] for month in breaks):
        return Change(now, before, "not comparable")
    lengths = sum(period.days_in_month) / sum(earlier.days_in_month)
    direction = poisson_change(round(before / clustering), round(now / clustering), lengths)
    if direction > 0:
        return Change(now, before, "rise")
    if direction < 0:
        # The last month's late reports are still to come, so a fall must stand without it.
        if is_last and (
            len(period) == 1 or _change(counts, period[:-1], breaks, clustering, is_last=False).verdict != "fall"
        ):
            return Change(now, before, "provisional fall")
        return Change(now, before, "fall")
    return Change(now, before, "within chance")
