"""Breaks in a series: changes in the area covered, or in reporting, that make years' counts incomparable."""

from collections.abc import Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from blackspot.quality.shifts import shifts
from blackspot.records.selection import Selection
from blackspot.stats.significance import poisson_change
from blackspot.store.queries.cells import by_place_only
from blackspot.store.queries.localities import with_surroundings
from blackspot.store.queries.periods import counts_by_place, in_larger_squares, monthly_counts, unknown_shares
from blackspot.store.queries.places import is_place
from blackspot.store.results import always_cached
from blackspot.trends.coverage import EXPECTED_IN_A_GAP, covered_months
from blackspot.trends.population import depends_on_severity

# The share of crashes that are recorded in some way may move this much before years stop being comparable.
RECORDING_TOLERANCE = 0.05
# The share of a year's crashes that may lie in places which the other year lacks.
AREA_TOLERANCE = 0.02
# A place has barely reported if it has under this share of the crashes that the whole dataset's trend would give it.
BARELY_REPORTED = 0.5
_AMONG_MANY_PLACES = 1e-5  # the level of a test that is made for every place
_REGIONS = (5, 20)  # in map squares across: about 25 km and 100 km


@dataclass(frozen=True)
class Break:
    """A break in the series: from `month` on, all counts, or those by severity, do not compare with earlier ones."""

    month: pd.Period
    what: str
    severity_only: bool = False

    def lies_within(self, first_year: int, last_year: int) -> bool:
        return bool((first_year, 1) < (self.month.year, self.month.month) <= (last_year, 12))


def breaks_in(selection: Selection, covered: pd.Series, *, of_severity: bool = True) -> tuple[Break, ...]:
    """Find the breaks in a Selection's series. `covered` is the share of each year that the records cover.

    Unless `of_severity`, those that bear only on counts by severity are left out.
    """
    covered = covered[covered > 0]
    # A filter on severity would itself shift the shares that show how severity was recorded.
    others = tuple(c for c in selection.filter.conditions if c.variable.field.family != "severity")
    # One street's few crashes would shift them by chance, so they are judged on its surroundings.
    counts = monthly_counts(with_surroundings(selection).refiltered(conditions=others))
    counts = counts[counts["year"].isin(covered.index)]
    found = _breaks_of_severity(selection, counts, covered.index) if of_severity else []
    if len(covered) > 1:
        region = by_place_only(with_surroundings(selection))
        moved = set(_area_changes(region, covered))
        found += [Break(_january(year), "The area that the files cover") for year in moved]
        found += [
            Break(_january(year), "The completeness of reporting")
            for year in _reporting_changes(region, covered)
            if year not in moved
        ]
        by_severity = len(others) < len(selection.filter.conditions)
        found += [
            Break(_january(year), "Whether crashes with no injury are recorded")
            for year in ([] if by_severity else _damage_only_changes(counts))
        ]
        for variable in (c.variable for c in others if c.variable.column != "year"):
            # A filter finds fewer crashes in a year that more often leaves its field empty.
            whole = region.unfiltered() if is_place(selection.version, variable) else region
            shares = unknown_shares(whole, variable).reindex(covered.index).fillna(1)
            found += [Break(_january(year), f"How often “{variable.label}” is recorded") for year in _shifts(shares)]
    return tuple(sorted(dict.fromkeys(found), key=lambda found: found.month))


@always_cached
def breaks_in_counts(selection: Selection) -> tuple[Break, ...]:
    """The breaks that affect the number of the selected crashes, and not only its split by severity."""
    months = covered_months(selection)
    return breaks_in(selection, months.groupby(months.index.year).mean(), of_severity=depends_on_severity(selection))


def _breaks_of_severity(selection: Selection, counts: pd.DataFrame, years: Sequence[int]) -> list[Break]:
    found = [Break(month, "The way that severity is recorded", True) for month in _severity_changes(counts)]
    # A source that does not say when its grading changed shows it by an abrupt shift.
    edges = _shift_edges(selection, years, found)
    return found + [Break(_january(year), "The way that severity is recorded", True) for year in edges]


def _january(year: int) -> pd.Period:
    return pd.Period(year=year, month=1, freq="M")


def _shift_edges(selection: Selection, years: Sequence[int], known: list[Break]) -> set[int]:
    explained = {found.month.year + later for found in known for later in (0, 1)}
    graded = [shift for shift in shifts(selection.version, "severity") if shift.field.name == "ksi"]
    return {b for shift in graded for a, b in pairwise(years) if (a in shift.years) != (b in shift.years)} - explained


def _shifts(shares: pd.Series) -> Iterator[int]:
    """Forces change over one by one, so a slow drift counts as well as a step."""
    level = shares.iloc[0] if len(shares) else 0
    for year, share in shares.items():
        if abs(share - level) > RECORDING_TOLERANCE:
            level = share
            yield year


def _severity_changes(counts: pd.DataFrame) -> set[pd.Period]:
    """A force that changes over at once shows the month. Any other change is put at the start of its year."""
    years, months = counts.groupby("year").sum(), counts[counts["month"] > 0]
    jumps = months[(months["injury_based"] / months["crashes"]).diff().abs() > 0.5]
    found = {pd.Period(year=row.year, month=row.month, freq="M") for row in jumps.itertuples()}
    # A change in the middle of one year also moves the next year's share.
    explained = {month.year for month in found} | {month.year + 1 for month in found if month.month > 1}
    shifted = {*_shifts(years["injury_based"] / years["crashes"])} - explained
    graded = years["crashes"] - years["damage_only"]
    shifted |= {*_shifts((years["ungraded"] / graded).dropna())}
    return found | {_january(year) for year in shifted}


def _damage_only_changes(counts: pd.DataFrame) -> Iterator[int]:
    for before, after in pairwise(counts.groupby("year").sum().itertuples()):
        for has, lacks in ((before, after), (after, before)):
            if not lacks.damage_only and has.damage_only / has.crashes * lacks.crashes >= EXPECTED_IN_A_GAP:
                yield after.Index


def _area_changes(region: Selection, covered: pd.Series) -> Iterator[int]:
    tables = [dict(zip(own.columns, own.to_numpy().T, strict=True)) for own in counts_by_place(region).values()]
    shares: dict[int, float] = dict(zip(covered.index.tolist(), covered.tolist(), strict=True))
    since, *later = shares
    for year in later:
        if _lacks_places(tables, shares, since, year) or _lacks_places(tables, shares, year, since):
            since = year
            yield year
        elif shares[year] > shares[since]:  # a few weeks of records say little about the area
            since = year


def _lacks_places(
    tables: Sequence[Mapping[Hashable, NDArray]], covered: Mapping[int, float], year: int, other: int
) -> bool:
    """Whether `year` has no crash at all in places where `other` has too many for that to be chance."""
    for table in tables:
        if year in table and other in table:
            expected = table[other] * min(1, covered[year] / covered[other])
            lost = expected[(table[year] == 0) & (expected >= EXPECTED_IN_A_GAP)]
            if lost.sum() > AREA_TOLERANCE * expected.sum():
                return True
    return False


def _reporting_changes(region: Selection, covered: pd.Series) -> Iterator[int]:
    """The years in which some places all but stop reporting, or start, as when a last year is still provisional.

    That is judged on the whole dataset, since one road's crashes really can halve. It then casts doubt on any chosen
    place whose own count moved the same way, beyond chance.
    """
    crashes = monthly_counts(region).groupby("year")["crashes"].sum().reindex(covered.index, fill_value=0)
    for pair in pairwise(covered.index):
        for thin, full in (pair, pair[::-1]):
            cover = float(covered[thin] / covered[full])
            is_lower = not region.filter.picks_crashes or poisson_change(crashes[full], crashes[thin], cover) < 0
            if is_lower and _is_under_reported(region.unfiltered(), thin, full):
                yield pair[1]


@always_cached
def _places_and_regions(whole: Selection) -> list[pd.DataFrame]:
    by_place = counts_by_place(whole)
    regions = [in_larger_squares(by_place["square"], times) for times in _REGIONS if "square" in by_place]
    return [*by_place.values(), *regions]


@always_cached
def _is_under_reported(whole: Selection, year: int, other: int) -> bool:
    """Whether enough of the crashes that `other` leads one to expect in `year` are missing from a few places."""
    for table in _places_and_regions(whole):
        if year not in table or other not in table:
            continue
        both = np.array([table[year], table[other]], int)
        # A place with no crash in one of the years is a change of area, which does not bear on those that stayed.
        stayed = both[:, both.all(axis=0)]
        if (2 * stayed.sum(axis=1) <= both.sum(axis=1)).any():
            continue
        now, then = stayed
        ratio = min(now.sum() / then.sum(), 1)
        low = np.flatnonzero(now < BARELY_REPORTED * ratio * then)
        thin = [place for place in low if poisson_change(then[place], now[place], ratio, _AMONG_MANY_PLACES) < 0]
        if (ratio * then - now)[thin].sum() > AREA_TOLERANCE * now.sum():
            return True
    return False
