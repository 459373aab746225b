"""A month, its year to date and its rolling year, each against the same period a year before."""

import re
from dataclasses import dataclass, replace
from typing import Literal

import pandas as pd

from blackspot.errors import ChoiceError, MissingDataError
from blackspot.records.selection import Selection
from blackspot.stats.significance import poisson_change
from blackspot.store.counts import may_be, total, worst_crashes
from blackspot.store.queries.periods import monthly_counts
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

    `changes` has, for each kind of crash, those of the month, the year to date and the last twelve months.
    """

    crashes: Selection
    month: pd.Period
    passed_over: pd.Period | None
    whole: pd.PeriodIndex
    series: Trend
    changes: dict[str, tuple[Change, ...]]


def monthly_figures(selection: Selection, month: str | None = None) -> MonthlyFigures:
    """The figures for `month`, like 2019-12. The selected period only sets the default: its latest whole month."""
    chosen = selection.filter
    kept = tuple(condition for condition in chosen.conditions if condition.variable.column not in ("year", "month"))
    crashes = selection.at("crash").refiltered(years=None, dates=None, conditions=kept)
    crashes = replace(crashes, grouping=None, count="crashes")
    if not selection.version.has("month") or (series := trend(crashes)).months is None:
        raise MissingDataError(f"“{selection.version.dataset}” does not say in which month its crashes happened.")
    whole = series.months.index[series.months["complete"]]
    latest = _named(month, whole) if month else _latest(selection, whole)
    recorded = series.months.index[series.months["crashes"] > 0][-1]
    periods = tuple(pd.period_range(end=latest, periods=length, freq="M") for length in (1, latest.month, 12))
    changes = {}
    for name, (kind, by_severity) in _kinds(crashes).items():
        counts = _by_month(kind).reindex(whole, fill_value=0)
        breaks = [found.month for found in series.breaks if by_severity or not found.severity_only]
        changes[name] = tuple(_change(counts, period, breaks, is_last=latest >= whole[-1]) for period in periods)
    passed_over = recorded if not month and recorded > latest and recorded in covered_months(selection).index else None
    passed_over = None if chosen.dates and chosen.dates[1] < recorded.start_time.date() else passed_over
    return MonthlyFigures(crashes, latest, passed_over, whole, series, changes)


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


def _by_month(crashes: Selection) -> pd.Series:
    counts = monthly_counts(crashes).query("month > 0")
    return counts["crashes"].set_axis(pd.PeriodIndex.from_fields(year=counts["year"], month=counts["month"], freq="M"))


def _change(counts: pd.Series, period: pd.PeriodIndex, breaks: list[pd.Period], *, is_last: bool) -> Change:
    earlier = period - 12
    now, before = (int(counts[own].sum()) if own.isin(counts.index).all() else None for own in (period, earlier))
    if now is None or before is None:
        return Change(now, before, "no earlier records")
    if any(earlier[0] < month <= period[-1] for month in breaks):
        return Change(now, before, "not comparable")
    direction = poisson_change(before, now, sum(period.days_in_month) / sum(earlier.days_in_month))
    if direction > 0:
        return Change(now, before, "rise")
    if direction < 0:
        # The last month's late reports are still to come, so a fall must stand without it.
        if is_last and (len(period) == 1 or _change(counts, period[:-1], breaks, is_last=False).verdict != "fall"):
            return Change(now, before, "provisional fall")
        return Change(now, before, "fall")
    return Change(now, before, "within chance")
