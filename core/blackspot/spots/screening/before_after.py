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
from blackspot.spots.extents import BetweenPosts, MapSquare
from blackspot.spots.find import RADIUS_LIMITS_M, Spot
from blackspot.spots.members import crashes_in
from blackspot.spots.screening.regression_to_mean import is_among_the_worst, recurring_share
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
    """Estimate θ from Hauer's K, L, M and N. Only the `recurring` share of K is projected, with K's relative variance.

    The interval is exact for a Poisson L and a gamma π, since θ ± 2 sd has no width at all when L is 0.
    """
    from scipy.special import fdtri

    without = recurring * before * (group_after / group_before) / (1 + 1 / group_before)
    relative_variance = 1 / before + 1 / group_before + 1 / group_after + var_omega
    ratio = after / without / (1 + relative_variance)
    sd = ratio * math.sqrt(1 / after + relative_variance) / (1 + relative_variance) if after else 0.0
    low = after / without * fdtri(2 * after, 2 / relative_variance, 0.025) if after else 0.0
    high = (after + 1) / without * fdtri(2 * after + 2, 2 / relative_variance, 0.975)
    return Ratio(without, ratio, sd, float(low), float(high))


@dataclass(frozen=True)
class SchemeEffect(Ratio):
    """A scheme's effect. `expected_before` allows for regression to the mean; `naive_ratio` allows for nothing."""

    before: int
    after: int
    comparison_before: int
    comparison_after: int
    expected_before: float
    naive_ratio: float
    before_period: Period
    after_period: Period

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
        span = f"95% interval: {_change(self.low)} to {_change(self.high)}"
        if self.low <= 1 <= self.high:
            return f"{counts} Chance could explain the difference ({span})."
        return f"{counts} That is {_change(self.ratio)} ({span})."


def _change(ratio: float) -> str:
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
    if not own:
        raise MissingDataError("The site had no crashes before the scheme, so there is nothing to compare with.")
    if not rest or not rest_after:
        raise MissingDataError("No other crashes were recorded before, or after, to compare with. Widen the filter.")

    radius_m = float(np.clip(round(math.hypot(*(spot.radius_m for spot in spots))), *RADIUS_LIMITS_M))
    recurring = recurring_share(before, radius_m, own)
    # Treated sites were chosen after bad years (regression to the mean). Their excess crashes go to the comparison
    # group, which would otherwise seem to worsen later.
    excess = sum(count * (1 - recurring_share(before, radius_m, count)) for count in (own, *others_before) if count)
    ratio = hauer_ratio(own, own_after, rest + excess, rest_after, recurring=recurring, var_omega=TREND_VARIANCE)
    if not is_among_the_worst(before, radius_m, own):  # it may have been chosen for another reason, such as a school
        ratio = replace(ratio, low=min(ratio.low, hauer_ratio(own, own_after, rest, rest_after).low))
    return SchemeEffect(
        **vars(ratio),
        before=own,
        after=own_after,
        comparison_before=rest,
        comparison_after=rest_after,
        expected_before=recurring * own,
        naive_ratio=(own_after / later.months) / (own / earlier.months),
        before_period=earlier.period,
        after_period=later.period,
    )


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
