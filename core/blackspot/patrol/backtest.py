"""The back-test of a patrol plan: how many crashes of held-out years fall in its slots, and would without it."""

from dataclasses import dataclass

import numpy as np
from scipy.special import gammaincinv

from blackspot.geo.distance import earth_centred
from blackspot.patrol.hours import crash_hours
from blackspot.patrol.sites import BEAT_RADIUS_M, BEATS, Basis, Sites, area_sizes
from blackspot.patrol.slots import Staffing, best_slots
from blackspot.phrasing.years import first_held_back
from blackspot.records.fields import UNKNOWN
from blackspot.records.selection import Selection
from blackspot.records.week import HOURS_A_WEEK
from blackspot.store.counts import count_by, total, years_with_crashes
from blackspot.store.queries.arrays import points
from blackspot.trends.period import period, years_covered

_WITHOUT: dict[Sites, str] = {
    "routes": "as much main road chosen at random",
    "areas": "as much ground around earlier crashes chosen at random",
    "spots": "beats around earlier crashes chosen at random",
}
_MOST_CENTRES = 5000


@dataclass(frozen=True)
class PatrolBacktest:
    """A back-test's result: a plan made without `years` had `covered` of their `crashes` in its slots.

    `interval` is the 95% Poisson interval of that count. `without_plan` is what the same times would cover on as much
    road or ground that the plan did not choose. `at_any_hours` is what the same sites would cover, if the hours of
    patrol were spread evenly over those that can be staffed. Short slots hold few crashes, so `sites_ratio` judges the
    sites alone: their crashes at all hours over those on as much road or ground, with the ends of its 95% interval.
    """

    years: tuple[int, int]
    covered: int
    crashes: int
    at_any_hours: float
    period: str
    without_plan: float
    interval: tuple[float, float]
    sites_ratio: tuple[float, float, float] | None

    @property
    def shows_gain(self) -> bool:
        return self.interval[0] > self.without_plan

    def words(self, subject: str, sites: Sites) -> str:
        low, high = map(_figure, self.interval)
        ratio = " Counting all hours, its sites had {:.1f} times as many as those places ({:.1f} to {:.1f})."
        return (
            f"A plan made the same way without {self.period} would have covered {self.covered:,} of the "
            f"{self.crashes:,} {subject} of that time (95% interval {low} to {high}). That compares with "
            f"{_figure(self.at_any_hours)} for its sites at random times, and {_figure(self.without_plan)} for its "
            f"times on {_WITHOUT[sites]}.{ratio.format(*self.sites_ratio) if self.sites_ratio else ''} "
            "To cover a crash is not to prevent it."
        )


def _figure(count: float) -> str:
    return f"{count:,.0f}" if count >= 10 or not count else f"{count:.1f}" if count >= 0.1 else f"{count:.1g}"


def backtest_of(basis: Basis, staffing: Staffing) -> PatrolBacktest | None:
    """Back-test the plan on the latest third of the years, which are held out from the choice of sites too."""
    years = sorted({*years_with_crashes(basis.worst)} & {*years_covered(basis.worst)})
    if (first := first_held_back(years)) is None:
        return None
    earlier, later = basis.during(years[0], first - 1), basis.worst.during(first, years[-1])
    if not (planned := best_slots(earlier, staffing)):
        return None
    timed, hours = crash_hours(later), staffing.open_hours
    everywhere, crashes = np.bincount(timed.hours, minlength=HOURS_A_WEEK), len(timed.crashes)
    there = {
        site: np.bincount(timed.of(site.members(later)), minlength=HOURS_A_WEEK)
        for site in dict.fromkeys(slot.site for slot in planned)
    }
    by_chance = sum(int(there[slot.site][hours].sum()) * slot.hours_a_week / len(hours) for slot in planned)
    covered = sum(int(there[slot.site][slot.period.hours_of_week].sum()) for slot in planned)
    share = {slot.period: int(everywhere[slot.period.hours_of_week].sum()) / crashes for slot in planned}
    usual = _at_large(earlier, later)
    without = usual * sum(slot.site.size * share[slot.period] for slot in planned)
    found, elsewhere = int(sum(map(np.sum, there.values()))), usual * sum(site.size for site in there)
    low, high = _interval(found)
    ratio = (found / elsewhere, low / elsewhere, high / elsewhere) if elsewhere else None
    tried = (first, years[-1])
    return PatrolBacktest(tried, covered, crashes, by_chance, period(later), without, _interval(covered), ratio)


def _interval(count: int) -> tuple[float, float]:
    """Garwood's exact 95% interval for the mean of a Poisson count."""
    return float(gammaincinv(count, 0.025)) if count else 0.0, float(gammaincinv(count + 1, 0.975))


def _at_large(earlier: Basis, later: Selection) -> float:
    """The later crashes on a unit of a site's size, where a patrol with no plan would go. Empty land is no rival."""
    if earlier.sites == "routes":
        from blackspot.patrol.routes import on_main_roads

        return on_main_roads(earlier.every, later)
    if earlier.sites == "areas":
        before, after = (count_by(own, "area").drop(UNKNOWN, errors="ignore") for own in (earlier.worst, later))
        sizes = area_sizes(earlier.every)
        return float(np.average([after.get(area, 0) / sizes.get(area, 1) for area in before.index], weights=before))
    from scipy.spatial import cKDTree

    if not later.version.has("longitude") or not len(points(earlier.worst).longitude):
        return total(later) / BEATS  # with no positions, as if the beats shared every crash
    centres, crashes = (earth_centred(own.longitude, own.latitude) for own in map(points, (earlier.worst, later)))
    centres = centres[:: len(centres) // _MOST_CENTRES + 1]
    return float(cKDTree(crashes).query_ball_point(centres, BEAT_RADIUS_M, return_length=True).mean())
