"""Crashes or casualties by year and by month, and the one claim about their trend that the records support."""

import math
import re
from dataclasses import dataclass, replace

import pandas as pd

from blackspot.errors import MissingDataError
from blackspot.records.selection import Selection
from blackspot.records.version import Version
from blackspot.stats.significance import Z_TWO_SIDED_95, poisson_change
from blackspot.store import casualties
from blackspot.store.counts import total, worst_crashes
from blackspot.store.queries.periods import monthly_casualties, monthly_counts
from blackspot.trends.comparability import Break, breaks_in
from blackspot.trends.coverage import covered_months
from blackspot.trends.population import depends_on_severity, population

_PLAIN = re.compile("(These )?(crashes|casualties)", re.IGNORECASE)


@dataclass(frozen=True, eq=False)
class Trend:
    """Counts of crashes or casualties over time, with their trend.

    `years` and `months` are indexed by period, with the `unit` (`crashes` or `casualties`), `ksi`, `adjusted_ksi` and
    `complete`. Counts are missing, not 0, for a period that the records do not cover.
    """

    years: pd.DataFrame
    months: pd.DataFrame | None
    breaks: tuple[Break, ...]
    finding: str
    notes: tuple[str, ...]
    unit: str = "crashes"


def trend(selection: Selection) -> Trend:
    if not selection.version.manifest.years:
        raise MissingDataError(f"“{selection.version.dataset}” has no dates, so there is no trend to show.")
    unit: str = selection.count
    counts, covered = _monthly(selection), covered_months(selection)
    if counts.empty:
        raise MissingDataError(f"None of the selected {unit} has a date, so there is no trend to show.")
    by_severity = depends_on_severity(selection)
    if by_severity or selection.counts_casualties:
        # An adjusted count is of crashes, and needs the slight ones as well as the serious ones.
        counts = counts.assign(adjustable=0, adjusted_ksi=math.nan)
    years_covered = covered.groupby(covered.index.year).mean()
    years = _periods(counts.groupby("year").sum(), years_covered, unit)
    breaks = breaks_in(selection.counting("crashes"), years_covered)
    if by_severity:
        breaks = tuple(replace(found, severity_only=False) for found in breaks)
    subjects = {unit: _subject(selection)}
    if not by_severity and 0 < counts["ksi"].sum() < counts[unit].sum():
        subjects["ksi"] = _worst(selection, counts)
    # Casualties come several to a crash, so their counts vary more than Poisson counts do, by this factor.
    dispersion = {
        name: counts[f"{name}_squared"].sum() / counts[name].sum() if selection.counts_casualties else 1.0
        for name in subjects
    }
    whole = (
        sum(casualties.by_severity(selection).values()) if selection.counts_casualties else total(selection.at("crash"))
    )
    notes = _notes(years, breaks, undated=whole - int(counts[unit].sum()))
    return Trend(
        years, _months(counts, covered, unit), breaks, _finding(years, breaks, subjects, dispersion), notes, unit
    )


def _monthly(selection: Selection) -> pd.DataFrame:
    return monthly_casualties(selection) if selection.counts_casualties else monthly_counts(selection)


def _subject(selection: Selection) -> str:
    """What is counted. Files that hold only some kind of crash must not pass for all crashes."""
    if selection.filter.picks_crashes:
        return f"These {selection.count}"
    crashes = population(selection.version)
    if not selection.counts_casualties:
        return crashes.capitalize()
    return "Casualties" if crashes == "crashes" else f"Casualties in {crashes}"


def _worst(selection: Selection, counts: pd.DataFrame) -> str:
    if selection.counts_casualties:
        return worst_casualties(selection.version)
    graded = counts["ungraded"].sum() < (counts["crashes"] - counts["damage_only"]).sum() / 2
    return "Fatal or serious crashes" if graded else "Fatal crashes"


def worst_casualties(version: Version) -> str:
    """What the `ksi` of a trend of casualties is to be called."""
    return "People killed or seriously injured" if "serious" in casualties.severities(version) else "People killed"


def worst_counted(selection: Selection) -> str | None:
    """What the fatal or serious part of whatever is counted is called, or None if the records cannot tell it."""
    worst = worst_crashes(selection)
    return worst_casualties(selection.version) if worst and selection.counts_casualties else worst


def _notes(years: pd.DataFrame, breaks: tuple[Break, ...], undated: int) -> tuple[str, ...]:
    notes = [
        f"{what} changed: {', '.join(dict.fromkeys(str(b.month.year) for b in breaks if b.what == what))}."
        for what in dict.fromkeys(found.what for found in breaks)
    ]
    if years["adjusted_ksi"].notna().any():
        notes.append("Adjusted figures are the source's estimate of what injury-based reporting would have given.")
    if undated:
        notes.append(f"Not shown, for want of a date: {undated:,}.")
    return tuple(notes)


def _months(counts: pd.DataFrame, covered: pd.Series, unit: str) -> pd.DataFrame | None:
    dated, vague = counts[counts["month"] > 0], counts[counts["month"] == 0].set_index("year")[unit]
    if dated.empty:
        return None
    vague_years = vague.index[vague > 0.1 * counts.groupby("year")[unit].sum()[vague.index]]
    index = pd.PeriodIndex.from_fields(year=dated["year"], month=dated["month"], freq="M")
    return _periods(dated.set_index(index), covered.where(~covered.index.year.isin(vague_years), 0), unit)


def _periods(counts: pd.DataFrame, covered: pd.Series, unit: str) -> pd.DataFrame:
    table = counts.reindex(covered.index, fill_value=0)
    adjusted = (table["adjustable"] >= 0.95 * table[unit]) & (table["adjustable"] > table["ksi"]).any()
    table = table[[unit, "ksi"]].astype(float).assign(adjusted_ksi=table["adjusted_ksi"].where(adjusted).round(1))
    recorded = (covered > 0) | (table[unit] > 0)
    within = recorded.cummax() & recorded[::-1].cummax()
    return table.where(recorded, axis=0).assign(complete=covered == 1)[within]


def _finding(
    years: pd.DataFrame, breaks: tuple[Break, ...], subjects: dict[str, str], dispersion: dict[str, float]
) -> str:
    whole = years[years["complete"]]
    if len(whole) < 2:
        return "No rise or fall can be told, as the selection has fewer than two complete years."
    first, last = whole.index[0], whole.index[-1]
    crossed = [found for found in breaks if found.lies_within(first, last)]
    sentences: list[str] = []
    for column, subject in subjects.items():
        if obstacle := next((found for found in crossed if column == "ksi" or not found.severity_only), None):
            year = obstacle.month.year
            # After missing years, all that is known is that the change had been made by then.
            when = "in" if year == first or pd.notna(years[column].get(year - 1)) else "by"
            scope = f" for {subject.lower()}" if sentences or not _PLAIN.fullmatch(subject) else ""
            sentences.append(f"{obstacle.what} changed {when} {year}, so no rise or fall is claimed{scope}.")
            break
        sentences.append(_change(subject, whole[column], dispersion[column]))
    return " ".join(sentences)


def _change(subject: str, counts: pd.Series, dispersion: float) -> str:
    before, after = int(counts.iloc[0]), int(counts.iloc[-1])
    span = f"from {before:,} in {counts.index[0]} to {after:,} in {counts.index[-1]}"
    if not (direction := poisson_change(round(before / dispersion), round(after / dispersion))):
        return f"{subject} went {span}, which is within chance."
    if _slope_z(counts / dispersion) * direction <= Z_TWO_SIDED_95:
        return f"{subject} went {span}, but the years between show no steady {'rise' if after > before else 'fall'}."
    if not before or not 1 / 3 <= after / before <= 3:
        return f"{subject} went {span}; check that both years were recorded alike."
    return f"{subject} {'rose' if after > before else 'fell'} by {abs(after / before - 1):.0%}, {span}."


def _slope_z(counts: pd.Series) -> float:
    """The score test for a trend in Poisson counts. It keeps one odd year from passing for a trend."""
    offsets = counts.index.to_numpy() - counts.index.to_numpy().mean()
    return float(offsets @ counts.to_numpy() / math.sqrt(counts.mean() * (offsets @ offsets)))
