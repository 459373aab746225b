"""Which months a dataset's records cover in full. A month with no records is a gap, not a month with no crashes."""

import pandas as pd

from blackspot.records.selection import Selection
from blackspot.store.periods import monthly_counts

# A stretch with no crash where this many were expected happens by chance about once in a thousand.
EXPECTED_IN_A_GAP = 7


def covered_months(selection: Selection) -> pd.Series:
    """The share of each month that is covered, from 0 to 1, for every month of the selected years."""
    counts = monthly_counts(selection.unfiltered())
    years = selection.version.manifest.years
    months = pd.period_range(f"{years[0]}-01", f"{years[-1]}-12", freq="M")
    dated = counts[counts["month"] > 0]
    if dated.empty:
        covered = pd.Series(months.year.isin(years), months, dtype=float)
    else:
        covered = _covered(
            dated.set_index(pd.PeriodIndex.from_fields(year=dated["year"], month=dated["month"], freq="M")), months
        )
    if dates := selection.filter.dates:
        first, last = (pd.Period(day, "D").ordinal for day in dates)
        starts, ends = (months.asfreq("D", how).asi8 for how in ("start", "end"))
        covered *= (ends.clip(max=last) - starts.clip(min=first) + 1).clip(min=0) / months.days_in_month
        covered = covered[(months.year >= dates[0].year) & (months.year <= dates[1].year)]
    first_year, last_year = selection.filter.years or (years[0], years[-1])
    return covered[(covered.index.year >= first_year) & (covered.index.year <= last_year)]


def _covered(dated: pd.DataFrame, months: pd.PeriodIndex) -> pd.Series:
    """Records are missing where a run of days has none, although the usual rate would have given several."""
    days = pd.Series(dated.index.days_in_month, dated.index)
    first, last = dated["first_day"].fillna(1), dated["last_day"].fillna(days)
    # Weighted by crashes, so that a few records with mistyped years do not make the rate look low.
    a_day = (dated["crashes"] ** 2 - dated["crashes"]).sum() / dated["crashes"].sum() / 30.4
    a_day = (
        max(a_day, dated["crashes"].sum() / (last - first + 1).sum())
        if len(dated) <= 2 and len(dated) < dated["crashes"].sum() / 5
        else a_day
    )
    starts = dated.index.asfreq("D", "start").asi8
    month_starts, month_ends = (months.asfreq("D", how).asi8 for how in ("start", "end"))
    silent_from = [month_starts[0], *(starts + last.to_numpy())]
    silent_to = [*(starts + first.to_numpy() - 2), month_ends[-1]]
    missing = pd.Series(0.0, months)
    for begin, end in zip(silent_from, silent_to, strict=True):
        # A few quiet days, as at Christmas, are no gap however busy the roads usually are.
        if (end - begin + 1) * a_day >= EXPECTED_IN_A_GAP and end - begin + 1 > (3 if a_day < 30 else 0):
            missing += (month_ends.clip(max=end) - month_starts.clip(min=begin) + 1).clip(min=0)
    covered = 1 - missing / months.days_in_month
    # A month with a small fraction of the usual count holds only strays, or the first few late reports.
    usual = a_day * 30.4
    sparse = dated["crashes"][(dated["crashes"] < usual / 10) & (usual > 50)]
    covered[sparse.index] = covered[sparse.index].clip(upper=0.1)
    return covered
