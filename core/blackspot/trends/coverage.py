"""Which months the records cover in full. A stretch with no records is a gap, not a time with no crashes."""

import numpy as np
import pandas as pd

from blackspot.phrasing.years import years_on_record
from blackspot.records.selection import Selection
from blackspot.store.queries.cells import by_place_only
from blackspot.store.queries.localities import with_surroundings
from blackspot.store.queries.periods import daily_counts
from blackspot.store.results import always_cached

# Silence is a gap once this many crashes were expected in it. By chance, that happens at one end of the records in a
# thousand. In between there is a pause after every crash, so the bar is higher.
EXPECTED_AT_AN_END, EXPECTED_IN_A_GAP = 7, 14
# A town's roads can be quiet for a few days, as at Christmas. A country's cannot.
_QUIET_DAYS, _MOST_EXPECTED_IN_THEM = 3, 100
_DAYS_A_MONTH = 30.4


def covered_months(selection: Selection, *, by_own_years: bool = False) -> pd.Series:
    """The share of each month that is covered, from 0 to 1, for every month of the selected years.

    It is judged on all crashes and on those of the chosen places, so a rare kind of crash never looks like a gap.
    A forecast judges it `by_own_years`, so that no year outside the selection bears on the result.
    """
    known, chosen = selection.version.manifest.years, selection.filter
    if by_own_years:
        known = tuple(years_on_record(selection)) or known
    days = _days(known)
    covered = np.ones(len(days), dtype=bool)
    for crashes in {selection.at("crash").unfiltered(), by_place_only(with_surroundings(selection))}:
        covered &= _covered_by(crashes, known, by_own_years, bool(chosen.dates))
    if chosen.dates:
        covered &= (days >= pd.Period(chosen.dates[0], "D")) & (days <= pd.Period(chosen.dates[1], "D"))
    first, last = chosen.years or (known[0], known[-1])
    months, starts = np.unique(days.asfreq("M").asi8, return_index=True)
    shares = np.add.reduceat(covered, starts, dtype=int) / np.diff(starts, append=len(days))
    index = pd.PeriodIndex.from_ordinals(months, freq="M")
    wanted = (index.year >= first) & (index.year <= last)
    for condition in chosen.conditions:
        if condition.variable.column == "year" and not condition.variable.grouped:
            wanted &= index.year.astype(str).isin(condition.values)
    return pd.Series(shares, index)[wanted]


def _days(years: tuple[int, ...]) -> pd.PeriodIndex:
    return pd.period_range(f"{years[0]}-01-01", f"{years[-1]}-12-31", freq="D")


@always_cached
def _covered_by(crashes: Selection, years: tuple[int, ...], by_own_years: bool, needs_days: bool) -> np.ndarray:
    counts = daily_counts(crashes)
    counts = counts[counts["year"].isin(years)] if by_own_years else counts
    return _covered_days(counts[counts["day"] > 0] if needs_days else counts, _days(years))


def _covered_days(counts: pd.DataFrame, days: pd.PeriodIndex) -> np.ndarray:
    crashes = _crashes_a_day(counts, days)
    monthly = crashes.groupby(days.asfreq("M")).sum()
    if not monthly.any():
        return np.zeros(len(days), dtype=bool)
    usual = _usual(monthly)
    usual_in_year = monthly.groupby(monthly.index.year).agg(_usual)
    # A month with a small fraction of its year's usual count holds only outliers, or the first few late reports.
    level = usual_in_year[monthly.index.year].to_numpy()
    sparse = monthly.index[(level > 50) & (monthly < level / 10)]
    covered = ~days.asfreq("M").isin(sparse)

    edges = np.flatnonzero(np.diff((crashes == 0).to_numpy(), prepend=False, append=False))
    start, stop = edges[::2], edges[1::2]
    length, in_year = stop - start, usual_in_year[days.year].to_numpy()
    # Years may cover areas of different sizes, so a pause is held against its own year. Over a month is held against
    # the whole dataset, or a year with one mistyped date would pass for a quiet one.
    expected = length / _DAYS_A_MONTH * np.where(length > 31, usual, np.minimum(in_year[start], in_year[stop - 1]))
    bar = np.where((start == 0) | (stop == len(days)), EXPECTED_AT_AN_END, EXPECTED_IN_A_GAP)
    is_gap = expected >= np.where(length > _QUIET_DAYS, bar, _MOST_EXPECTED_IN_THEM)
    for begin, end in zip(start[is_gap], stop[is_gap], strict=True):
        covered[begin:end] = False
    return covered


def _crashes_a_day(counts: pd.DataFrame, days: pd.PeriodIndex) -> pd.Series:
    """Each year is taken at the precision that most of its records have: a crash in May is spread over May."""
    parts = counts.assign(known=(counts["month"] > 0).astype(int) + (counts["day"] > 0))
    by_precision = parts.groupby(["year", "known"])["crashes"].sum().sort_values(kind="stable")
    precision = dict(by_precision.index.tolist())  # the commonest comes last, and so stays
    parts = parts[parts["known"] == parts["year"].map(precision)]
    crashes = np.zeros(len(days))
    calendar = (days.year * 10_000, days.month * 100, days.day)
    for known, rows in parts.groupby("known"):
        keys = sum(calendar[: known + 1])
        totals = pd.Series(rows["crashes"].to_numpy(), rows["year"] * 10_000 + rows["month"] * 100 + rows["day"])
        _, period, lengths = np.unique(keys, return_inverse=True, return_counts=True)
        crashes += totals.reindex(keys, fill_value=0).to_numpy() / lengths[period]
    return pd.Series(crashes, days)


def _usual(monthly: pd.Series) -> float:
    """The other crashes in the average crash's month: the mean of a Poisson count, which empty months cannot lower."""
    counts = monthly.to_numpy()
    return max(float(counts @ counts / counts.sum() - 1), 0) if counts.any() else 0.0
