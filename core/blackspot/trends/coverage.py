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
    crashes, month = _crashes_a_day(counts, days), days.asfreq("M").asi8
    monthly = np.bincount(month := month - month[0], crashes)
    if not monthly.any():
        return np.zeros(len(days), dtype=bool)
    usual = _usual(monthly)
    level = np.repeat([*map(_usual, monthly.reshape(-1, 12))], 12)  # each month's year's usual count
    # A month with a small fraction of that holds only outliers, or the first few late reports.
    covered = ~((level > 50) & (monthly < level / 10))[month]

    edges = np.flatnonzero(np.diff(crashes == 0, prepend=False, append=False))
    start, stop = edges[::2], edges[1::2]
    length, in_year = stop - start, level[month]
    # Years may cover areas of different sizes, so a pause is held against its own year. Over a month is held against
    # the whole dataset, or a year with one mistyped date would pass for a quiet one.
    expected = length / _DAYS_A_MONTH * np.where(length > 31, usual, np.minimum(in_year[start], in_year[stop - 1]))
    bar = np.where((start == 0) | (stop == len(days)), EXPECTED_AT_AN_END, EXPECTED_IN_A_GAP)
    is_gap = expected >= np.where(length > _QUIET_DAYS, bar, _MOST_EXPECTED_IN_THEM)
    for begin, end in zip(start[is_gap], stop[is_gap], strict=True):
        covered[begin:end] = False
    return covered


def _crashes_a_day(counts: pd.DataFrame, days: pd.PeriodIndex) -> np.ndarray:
    """Each year is taken at the precision that most of its records have: a crash in May is spread over May."""
    year, month, day, number = (counts[name].to_numpy() for name in ("year", "month", "day", "crashes"))
    known, (years, nth) = (month > 0).astype(int) + (day > 0), np.unique(year, return_inverse=True)
    by_precision = np.bincount(3 * nth + known, number, 3 * len(years)).reshape(-1, 3)
    is_taken = known == (2 - by_precision[:, ::-1].argmax(axis=1))[nth]  # of equals, the most precise
    crashes, asked = np.zeros(len(days)), year * 10_000 + month * 100 + day
    calendar = (days.year.to_numpy() * 10_000, days.month.to_numpy() * 100, days.day.to_numpy())
    for precision in np.unique(known[is_taken]).tolist():
        keys, period, lengths = np.unique(sum(calendar[: precision + 1]), return_inverse=True, return_counts=True)
        rows = is_taken & (known == precision) & np.isin(asked, keys)
        crashes += (np.bincount(keys.searchsorted(asked[rows]), number[rows], len(keys)) / lengths)[period]
    return crashes


def _usual(counts: np.ndarray) -> float:
    """The other crashes in the average crash's month: the mean of a Poisson count, which empty months cannot lower."""
    return max(float(counts @ counts / counts.sum() - 1), 0) if counts.any() else 0.0
