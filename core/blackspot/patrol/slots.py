"""Chooses patrol slots (a site, days and hours) by the crashes to expect in an hour of patrol, for the site's size."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from blackspot.patrol.hours import Period, crash_hours
from blackspot.patrol.sites import Basis, PatrolSite, sites_of
from blackspot.records.selection import Selection
from blackspot.records.week import HOURS_A_WEEK

LEAST_CRASHES = 3  # fewer are no reason to send a patrol
# A slot's count is drawn towards what its site and its time of week would give, as if that were this many crashes.
_SHRINKAGE, _SHRINKAGE_OF_SHORT = 5, 20
_PATTERN_PRIOR = 100  # crashes' worth of the weekly pattern of all the evidence, in that of the worst
_RETURNS = 0.5  # what a site's next slot is worth, against its last
_SHORT_HOURS, _USUAL_DAYS, _CREW_HOURS = (2, 4), 3.5, 40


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

    def members(self, crashes: Selection) -> NDArray:
        """The numbers of those of the crashes that are in this slot."""
        there = self.site.members(crashes)
        return there[np.isin(crash_hours(crashes).of(there), self.period.hours_of_week)]


@dataclass(frozen=True)
class Staffing:
    """What the force has: up to `slots` slots within these `periods`, and up to `hours` a week if that is given."""

    slots: int
    hours: int | None
    periods: tuple[Period, ...]

    @property
    def open_hours(self) -> list[int]:
        return [hour for period in self.periods for hour in period.hours_of_week]

    def short_periods(self) -> tuple[list[Period], int]:
        """The periods cut short enough to staff, and how many patrols may be out at once."""
        hours = self.hours or round(self.slots * _USUAL_DAYS * _SHORT_HOURS[0])
        length = min(hours, int(np.clip(math.ceil(hours / self.slots / _USUAL_DAYS), *_SHORT_HOURS)))
        at_once = math.ceil(hours / min(_CREW_HOURS, len(self.open_hours)))
        return [part for period in self.periods for part in period.cut(length)], at_once


def best_slots(basis: Basis, staffing: Staffing) -> list[Slot]:
    """Take slots one at a time, each the best that is left, until the slots or the hours are used up."""
    is_short = basis.sites == "routes" or staffing.hours is not None
    periods, at_once = staffing.short_periods() if is_short else (list(staffing.periods), staffing.slots)
    crashes, hour = crash_hours(basis.evidence)
    site_of, sites = sites_of(basis, crashes)
    is_worst = np.isin(crashes, crash_hours(basis.worst).crashes) if basis.evidence != basis.worst else True
    seen, worst = np.zeros((2, len(sites) + 1, HOURS_A_WEEK + 1))  # the last of each is "none or unknown"
    np.add.at(seen, (site_of, hour), 1)
    np.add.at(worst, (site_of, hour), is_worst)
    within = np.array([np.isin(np.arange(HOURS_A_WEEK), period.hours_of_week) for period in periods]).T
    rates = _rates(sites, seen[:, :-1], worst[:, :-1], within, is_short=is_short)

    chosen: list[Slot] = []
    on_patrol, left = np.zeros(HOURS_A_WEEK), staffing.hours or HOURS_A_WEEK * staffing.slots
    while len(chosen) < staffing.slots:
        rates[:, within[on_patrol >= at_once].any(axis=0)] = 0
        rates[:, [len(period.hours) > left for period in periods]] = 0
        if not rates.any():
            break
        site, number = np.unravel_index(rates.argmax(), rates.shape)
        period = periods[number].busiest_days(left // len(periods[number].hours), worst.sum(axis=0))
        chosen.append(Slot(sites[site], period, int(worst[site, period.hours_of_week].sum())))
        on_patrol[period.hours_of_week] += 1
        left -= len(period.hours_of_week)
        rates[site] *= _RETURNS
        rates[site, number] = 0
    return chosen


def _rates(sites: list[PatrolSite], seen: NDArray, worst: NDArray, within: NDArray, *, is_short: bool) -> NDArray:
    """The worst crashes to expect at each site in each period, for an hour of patrol and a unit of the site's size."""
    pattern = seen.sum(axis=0) @ within / max(seen.sum(), 1)
    worst_pattern = (worst.sum(axis=0) @ within + _PATTERN_PRIOR * pattern) / (worst.sum() + _PATTERN_PRIOR)
    counts, totals = seen[:-1] @ within, seen[:-1].sum(axis=1, keepdims=True)
    prior = _SHRINKAGE_OF_SHORT if is_short else _SHRINKAGE
    density = [(own.route.expected if own.route else n) / own.size for own, n in zip(sites, totals[:, 0], strict=True)]
    expected = np.outer(density, worst_pattern) * (counts + prior) / (totals * pattern + prior)
    return expected / within.sum(axis=0) * ((totals if is_short else counts) >= LEAST_CRASHES)
