"""Crashes by year and by month, and the one claim about their course that the records support."""

import math
from dataclasses import dataclass

import pandas as pd

from blackspot.errors import MissingDataError
from blackspot.records.selection import Selection
from blackspot.store.periods import monthly_counts
from blackspot.trends.coverage import covered_months

_SUMS = ["crashes", "ksi", "injury_based", "adjustable", "adjusted_ksi"]
# The share of crashes under injury-based reporting may move this much before years stop being comparable.
RECORDING_TOLERANCE = 0.05
_Z_95 = 1.96


@dataclass(frozen=True, eq=False)
class Trend:
    """`years` and `months` are indexed by period, with `crashes`, `ksi`, `adjusted_ksi` and `complete`.

    Counts are NaN for a period that the records do not cover. `breaks` are the first months, or years where months
    are not known, in which severity was recorded in another way than before.
    """

    years: pd.DataFrame
    months: pd.DataFrame | None
    breaks: tuple[pd.Period, ...]
    finding: str


def trend(selection: Selection) -> Trend:
    if not selection.version.manifest.years:
        raise MissingDataError(f"“{selection.version.dataset}” has no dates, so there is no trend to show.")
    counts, covered = monthly_counts(selection), covered_months(selection)
    dated = counts[counts["month"] > 0]
    by_month = dated.set_index(pd.PeriodIndex.from_fields(year=dated["year"], month=dated["month"], freq="M"))[_SUMS]
    months = _periods(by_month, covered) if selection.version.has("month") else None
    years = _periods(counts.groupby("year")[_SUMS].sum(), covered.groupby(covered.index.year).mean())
    breaks = _breaks(years, months)
    return Trend(years, months, breaks, _finding(selection, years, breaks))


def _periods(counts: pd.DataFrame, covered: pd.Series) -> pd.DataFrame:
    table = counts.reindex(covered.index, fill_value=0).astype(float)
    table = table.where((covered > 0) | (table["crashes"] > 0), axis=0)
    table["adjusted_ksi"] = table["adjusted_ksi"].where(table["adjustable"] >= 0.95 * table["crashes"])
    if not (table["adjustable"] > table["ksi"]).any():
        table["adjusted_ksi"] = math.nan
    table["injury_based"] /= table["crashes"]
    return table.drop(columns="adjustable").assign(complete=covered >= 1 - 1e-9)


def _breaks(years: pd.DataFrame, months: pd.DataFrame | None) -> tuple[pd.Period, ...]:
    """Forces change over one by one, so a slow drift counts as well as a step."""
    shares = years["injury_based"].dropna()
    steps = pd.Series() if months is None else months["injury_based"].dropna().diff().abs()
    found = {period.year: period for period in reversed(steps.index[steps > 0.5])}
    level = shares.iloc[0] if len(shares) else 0
    for year, share in shares.items():
        if abs(share - level) > RECORDING_TOLERANCE:
            if year - 1 not in found or level in (0, 1):
                found.setdefault(year, pd.Period(f"{year}-01", "M"))
            level = share
    return tuple(sorted(found.values()))


def _finding(selection: Selection, years: pd.DataFrame, breaks: tuple[pd.Period, ...]) -> str:
    whole = years[years["complete"]]
    if len(whole) < 2:
        return "The selection has fewer than two complete years, so no rise or fall can be told."
    first, last = whole.index[0], whole.index[-1]
    crossed = [
        period.year for period in breaks if first <= period.year <= last and period > pd.Period(f"{first}-01", "M")
    ]
    caution = f"The way that severity is recorded changed in {crossed[0]}, so " if crossed else ""
    if any(condition.variable.field.family == "severity" for condition in selection.filter.conditions):
        return f"{caution}no rise or fall is claimed." if crossed else _change("These crashes", whole["crashes"])
    sentences = [_change("Crashes", whole["crashes"])]
    if crossed:
        sentences.append(f"{caution}no rise or fall is claimed for fatal and serious crashes.")
    elif whole["ksi"].any():
        sentences.append(_change("Fatal and serious crashes", whole["ksi"]))
    return " ".join(sentences)


def _change(subject: str, counts: pd.Series) -> str:
    """Two Poisson counts differ beyond chance when the difference is over 1.96 times the root of their sum."""
    before, after = int(counts.iloc[0]), int(counts.iloc[-1])
    span = f"from {before:,} in {counts.index[0]} to {after:,} in {counts.index[-1]}"
    if abs(after - before) - 1 <= _Z_95 * math.sqrt(before + after):
        return f"{subject} went {span}, which is within chance."
    if not before or not 1 / 3 <= after / before <= 3:
        return f"{subject} went {span}; check that both years' files cover the same roads."
    return f"{subject} {'rose' if after > before else 'fell'} by {abs(after / before - 1):.0%}, {span}."
