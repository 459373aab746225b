"""Ranks patrol slots (a site, weekdays or weekend, and a shift) by the crashes to expect in an hour of patrol."""

from dataclasses import dataclass, replace
from itertools import product
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from blackspot.patrol.hours import Period, during, periods_of
from blackspot.records.fields import UNKNOWN, WEEKDAYS
from blackspot.records.selection import Condition, Selection
from blackspot.review.claims import Place
from blackspot.review.evidence import spot_at
from blackspot.spots.find import Spot, find_spots
from blackspot.spots.names import coordinates_of, made_distinct
from blackspot.spots.street_names import street_names
from blackspot.stats.coded_table import CodedTable
from blackspot.store.queries.arrays import coded_table

Sites = Literal["areas", "spots"]
BEAT_RADIUS_M, BEATS = 500, 40
LEAST_CRASHES = 3  # fewer are no reason to send a patrol
# A slot's count is drawn towards what its site and its time of week would give, as if that were this many crashes.
_SHRINKAGE = 5


@dataclass(frozen=True)
class PatrolSite:
    """Where a patrol goes: a beat around `place`, or else the area of that name."""

    name: str
    place: Place | None = None

    def of(self, crashes: Selection) -> Selection:
        if self.place:
            return crashes.among(spot_at(crashes, self.place).members)
        return crashes.meeting(Condition(crashes.variable("area"), (self.name,)))


@dataclass(frozen=True)
class Slot:
    site: PatrolSite
    period: Period
    crashes: int

    @property
    def days(self) -> str:
        return self.period.day_words

    @property
    def shift(self) -> str:
        return self.period.shift

    @property
    def hours(self) -> str:
        return self.period.clock_times

    @property
    def hours_a_week(self) -> int:
        return len(self.period.hours_of_week)

    def of(self, crashes: Selection) -> Selection:
        return self.site.of(during(crashes, self.period.hours_of_week))


def best_slots(crashes: Selection, slots: int, sites: Sites) -> list[Slot]:
    """The best slots by expected crashes per hour of patrol, so that a weekend or a short shift competes fairly."""
    table, periods = coded_table(replace(crashes, grouping=None), ["weekday", "hour"]), periods_of(crashes)
    site_of, found = _areas(crashes) if sites == "areas" else _beats(crashes, table)
    hours_a_week = np.array([len(period.hours_of_week) for period in periods])

    counts = np.zeros((len(found) + 1, len(periods) + 1))  # the last of each is "none or unknown"
    np.add.at(counts, (site_of, _period_of(table, periods)), 1)
    everywhere, counts = counts[:, :-1].sum(axis=0), counts[:-1, :-1]
    expected = counts.sum(axis=1, keepdims=True) * everywhere / max(everywhere.sum(), 1)
    rate = expected * (counts + _SHRINKAGE) / (expected + _SHRINKAGE) / hours_a_week * (counts >= LEAST_CRASHES)

    if not (best := np.argsort(-rate, axis=None, kind="stable")[: min(slots, np.count_nonzero(rate))]).size:
        return []
    places = zip(*np.unravel_index(best, rate.shape), strict=True)
    return [Slot(found[site], periods[period], int(counts[site, period])) for site, period in places]


def _period_of(table: CodedTable, periods: list[Period]) -> NDArray[np.intp]:
    """Each crash's period, by its day and hour, or one past the last if it has none."""
    number_at = {
        (WEEKDAYS[hour // 24], str(hour % 24)): number
        for number, period in enumerate(periods)
        for hour in period.hours_of_week
    }
    days, hours = table.states
    numbers = np.array([number_at.get(time, len(periods)) for time in product(days, hours)], dtype=np.intp)
    return numbers.reshape(len(days), len(hours))[table.codes[:, 0], table.codes[:, 1]]


def _areas(crashes: Selection) -> tuple[NDArray[np.intp], list[PatrolSite]]:
    """Each crash's site, or one past the last if it has none, and the sites."""
    table = coded_table(crashes, ["area"])
    areas = [state for state in table.states[0] if state != UNKNOWN]  # which is the last state
    return table.codes[:, 0].astype(np.intp), [PatrolSite(area) for area in areas]


def _beats(crashes: Selection, table: CodedTable) -> tuple[NDArray[np.intp], list[PatrolSite]]:
    """As `_areas`. A beat takes in many roads, and is named after its busiest junction near the middle.

    Where crashes are known only to a map square or a kilometre post, the beats are squares or stretches of road.
    """
    found = find_spots(crashes, top=BEATS, radius_m=BEAT_RADIUS_M)
    numbers, beats = np.full(len(table), len(found.spots)), []
    for spot in found.spots:
        numbers[np.searchsorted(table.crashes, spot.members)] = spot.rank - 1
        name = f"{BEAT_RADIUS_M} m around {_middle(crashes, spot)}" if spot.is_disc else spot.name
        beats.append(PatrolSite(name, Place.of(spot, spot.name)))
    names = made_distinct([beat.name for beat in beats], [(spot.longitude, spot.latitude) for spot in found.spots])
    return numbers, [replace(beat, name=name) for beat, name in zip(beats, names, strict=True)]


def _middle(crashes: Selection, spot: Spot) -> str:
    """A beat's centre: a junction or section of the streets, or else the best name that there is, with coordinates."""
    streets, centre = street_names(crashes.version), coordinates_of(spot.longitude, spot.latitude)
    if centre in spot.name:
        return centre if spot.name.endswith(centre) else spot.name
    is_on_streets = streets and streets.at(spot.longitude, spot.latitude, spot.radius_m)
    return spot.name if is_on_streets else f"{spot.name} ({centre})"
