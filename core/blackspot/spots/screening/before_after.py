"""Whether a scheme worked: before and after, with a comparison group (Hauer 1997)."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import date, timedelta

import numpy as np
import pandas as pd

from blackspot.errors import ChoiceError, MissingDataError
from blackspot.geo.distance import distance_m
from blackspot.phrasing.years import span_words
from blackspot.records.selection import Selection
from blackspot.spots.extents import BetweenPosts, MapSquare, StreetPlace
from blackspot.spots.find import RADIUS_LIMITS_M, Spot
from blackspot.spots.members import crashes_in
from blackspot.spots.screening.regression_to_mean import is_among_the_worst, recurring_share
from blackspot.spots.screening.safety_performance import expected_crashes
from blackspot.store.queries.arrays import flags, points
from blackspot.store.queries.cells import precise
from blackspot.trends.coverage import covered_months

MOST_YEARS = 10
LEAST_MONTHS = 6
# The comparison group is the area around the site that held this many crashes before: a city, in a national file.
NEIGHBOURS = 8000
# Var ω: the site's trend may differ from the group's by about 3%, even with no scheme.
TREND_VARIANCE = 0.001
Period = tuple[date, date]


@dataclass(frozen=True)
class Ratio:
    """θ, crashes after over those `expected_without` the scheme (π), with its sd and 95% interval."""

    expected_without: float
    ratio: float
    sd: float
    low: float
    high: float


def hauer_ratio(
    before: int, after: int, group_before: float, group_after: int, *, recurring: float = 1, var_omega: float = 0
) -> Ratio:
    """Estimate θ from Hauer's K, L, M and N. Only the `recurring` share of K is projected, as uncertain as K."""
    growth, trend_variance = _trend(group_before, group_after, var_omega)
    return _ratio(after, recurring * before * growth, 1 / before + trend_variance)


def _trend(group_before: float, group_after: int, var_omega: float) -> tuple[float, float]:
    """The comparison ratio, and its relative variance."""
    return group_after / (group_before + 1), 1 / group_before + 1 / group_after + var_omega


def _ratio(after: int, without: float, relative_variance: float) -> Ratio:
    """Estimate θ from L, π and π's relative variance.

    The interval is exact for a Poisson L and a gamma π, since θ ± 2 sd has no width at all when L is 0.
    """
    from scipy.special import fdtri

    ratio = after / without / (1 + relative_variance)
    sd = ratio * math.sqrt(1 / after + relative_variance) / (1 + relative_variance) if after else 0.0
    low = after / without * fdtri(2 * after, 2 / relative_variance, 0.025) if after else 0.0
    high = (after + 1) / without * fdtri(2 * after + 2, 2 / relative_variance, 0.975)
    return Ratio(without, ratio, sd, float(low), float(high))


@dataclass(frozen=True)
class SchemeEffect(Ratio):
    """A scheme's effect. `expected_before` allows for regression to the mean; `naive_ratio` allows for nothing.

    The relative variance of `expected_without` has two parts: `site_variance` and the comparison's `trend_variance`.
    """

    before: int
    after: int
    comparison_before: int
    comparison_after: int
    expected_before: float
    naive_ratio: float | None
    before_period: Period
    after_period: Period
    site_variance: float
    trend_variance: float

    @property
    def sentence(self) -> str:
        # The period may end long before the records do, so these are not all the crashes since the scheme.
        after = "Crashes after the scheme, from {} to {}: {:,}".format(*self.after_period, self.after)
        if self.expected_without < 1:
            return (
                f"{after}, against fewer than one expected without it. "
                "The site had too few crashes before to measure a change by."
            )
        counts = f"{after}, against {self.expected_without:,.1f} expected without it."
        span = f"95% interval: {change_words(self.low)} to {change_words(self.high)}"
        if self.low <= 1 <= self.high:
            return f"{counts} Chance could explain the difference ({span})."
        return f"{counts} That is {change_words(self.ratio)} ({span})."


def pooled_ratio(effects: Sequence[SchemeEffect]) -> Ratio:
    """Hauer's composite estimate for several schemes, from ΣL and Σπ.

    The sites' errors are independent. Their comparison groups are much the same crashes, so those errors add in full.
    """
    without = sum(own.expected_without for own in effects)
    variance = sum(own.expected_without**2 * own.site_variance for own in effects)
    variance += sum(own.expected_without * math.sqrt(own.trend_variance) for own in effects) ** 2
    return _ratio(sum(own.after for own in effects), without, variance / without**2)


def change_words(ratio: float) -> str:
    if ratio >= 2:
        return f"{ratio:,.{0 if ratio >= 10 else 1}f} times as many"
    return f"{abs(ratio - 1):.0%} {'fewer' if ratio < 1 else 'more'}"


def evaluate_scheme(
    selection: Selection, spots: Sequence[Spot], opened: date, *, years: int = 3, others: Sequence[Spot] = ()
) -> SchemeEffect:
    """Compare up to `years` on each side of the day that a scheme `opened`, ignoring the Selection's own period.

    Its place is ignored too, since the comparison group lies elsewhere.

    `spots` are the parts of the site. `others` are other sites with schemes, which are no part of the comparison.
    """
    if not 1 <= years <= MOST_YEARS:
        raise ChoiceError(f"A scheme cannot be judged on {years} years. Choose from 1 to {MOST_YEARS}.")
    whole = selection.at("crash").refiltered(years=None, dates=None, place=None)
    if not whole.version.manifest.years:
        raise MissingDataError(f"“{whole.version.dataset}” has no dates, so before cannot be told from after.")
    earlier, later = (_side(whole, opened, step) for step in (-years, years))
    before, after = _around(spots[0], earlier.crashes, later.crashes)
    (own, others_before, rest), (own_after, _, rest_after) = (_counts(side, spots, others) for side in (before, after))
    on_streets = _on_streets(earlier.crashes, spots)
    if not own and not on_streets:
        raise MissingDataError("The site had no crashes before the scheme, so there is nothing to compare with.")
    if not rest or not rest_after:
        raise MissingDataError("No other crashes were recorded before, or after, to compare with. Widen the filter.")

    radius_m = float(np.clip(round(math.hypot(*(spot.radius_m for spot in spots))), *RADIUS_LIMITS_M))
    expected, site_variance = on_streets or (own * recurring_share(before, radius_m, own), 1 / own)
    # Treated sites were chosen after bad years (regression to the mean). Their excess crashes go to the comparison
    # group, which would otherwise seem to worsen later.
    excess = own - expected
    for other, count in zip(others, others_before, strict=True):
        if count:
            fixed = _on_streets(earlier.crashes, [other])
            excess += count - (fixed[0] if fixed else count * recurring_share(before, radius_m, count))
    growth, trend_variance = _trend(max(rest + excess, 1), rest_after, TREND_VARIANCE)
    ratio = _ratio(own_after, expected * growth, site_variance + trend_variance)
    if not on_streets and not is_among_the_worst(before, radius_m, own):
        # It may have been chosen for another reason, such as a school.
        ratio = replace(ratio, low=min(ratio.low, hauer_ratio(own, own_after, rest, rest_after).low))
    return SchemeEffect(
        **vars(ratio),
        before=own,
        after=own_after,
        comparison_before=rest,
        comparison_after=rest_after,
        expected_before=expected,
        naive_ratio=(own_after / later.months) / (own / earlier.months) if own else None,
        before_period=earlier.period,
        after_period=later.period,
        site_variance=site_variance,
        trend_variance=trend_variance,
    )


def _on_streets(before: Selection, spots: Sequence[Spot]) -> tuple[float, float] | None:
    """The empirical Bayes estimate for junctions and sections, and its relative variance. None for other ground.

    Their bounds were not drawn around their crashes, so they need no measured share as fitted discs do.
    """
    expected = variance = 0.0
    for spot in spots:
        if not isinstance(place := spot.extent, StreetPlace) or not place.is_in(before.version):
            return None
        found = expected_crashes(before, place.kind)
        row = found.places.rows[place.place_id]
        expected, variance = expected + float(found.expected[row]), variance + float(found.sd[row]) ** 2
    return (expected, variance / expected**2) if expected > 0 else None


@dataclass(frozen=True)
class _Side:
    crashes: Selection
    period: Period
    months: float


def _side(whole: Selection, opened: date, years: int) -> _Side:
    """The time before the scheme if `years` is negative, else after. Without days, its own year is left out."""
    manifest, word = whole.version.manifest, "before" if years < 0 else "after"
    day = min(max(opened, date(manifest.years[0], 1, 1)), date(manifest.years[-1] + 1, 1, 1))
    if manifest.first_date and manifest.last_date:
        start, stop = sorted([day, (pd.Timestamp(day) + pd.DateOffset(years=years)).date()])
        period = (max(start, manifest.first_date), min(stop - timedelta(days=1), manifest.last_date))
        whole = whole.refiltered(dates=period)
    else:
        first = day.year + (years if years < 0 else day > date(day.year, 1, 1))
        span = (max(first, manifest.years[0]), min(first + abs(years) - 1, manifest.years[-1]))
        whole, period = whole.during(*span), (date(span[0], 1, 1), date(span[1], 12, 31))
    months = float(covered_months(whole).sum()) if period[0] <= period[1] else 0
    if months < LEAST_MONTHS:
        covered = span_words((manifest.years[0], manifest.years[-1]))
        raise MissingDataError(
            f"A scheme is judged on at least {LEAST_MONTHS} months of records on each side of its date. “"
            f"{whole.version.dataset}” covers {covered}, with too few {word} {opened}."
        )
    return _Side(whole, period, months)


def _around(spot: Spot, before: Selection, after: Selection) -> tuple[Selection, Selection]:
    if not isinstance(spot.extent, MapSquare | BetweenPosts):
        # The site cannot hold a crash that is known only to a square, so neither may the places it is compared with.
        before, after = precise(before), precise(after)
    if not spot.is_located or len(early := points(before)) <= NEIGHBOURS:
        return before, after
    late = points(after)
    far, later_far = (distance_m(spot.longitude, spot.latitude, p.longitude, p.latitude) for p in (early, late))
    reach_m = max(np.partition(far, NEIGHBOURS)[NEIGHBOURS], 10 * spot.radius_m, spot.length_m)
    return before.among(early.crashes[far <= reach_m]), after.among(late.crashes[later_far <= reach_m])


def _counts(crashes: Selection, spots: Sequence[Spot], others: Sequence[Spot]) -> tuple[int, list[int], int]:
    """Count the crashes at the site, at each of the others, and elsewhere."""
    held = [len(members) for members in crashes_in(crashes, [*spots, *others])]
    return sum(held[: len(spots)]), held[len(spots) :], len(flags(crashes).crashes) - sum(held)
