"""The times of the week that a patrol can be given: a shift on some days, within the hours that the filter allows."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import groupby, product
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from blackspot.errors import ChoiceError
from blackspot.ingest.derive import TIME_BANDS
from blackspot.phrasing.quantities import in_series
from blackspot.records.fields import UNKNOWN, WEEKDAYS
from blackspot.records.selection import Selection
from blackspot.records.spelling import folded, not_on_offer
from blackspot.records.week import HOURS_A_WEEK
from blackspot.store import sql
from blackspot.store.engine import query
from blackspot.store.queries.arrays import coded_table
from blackspot.store.results import always_cached

_SATURDAY = WEEKDAYS.index("saturday")


@dataclass(frozen=True)
class Period:
    """A shift on the `days` on which it starts, Monday being 0. Its `hours` count on from 24 after midnight."""

    shift: str
    days: tuple[int, ...]
    hours: tuple[int, ...]

    @property
    def hours_of_week(self) -> list[int]:
        return [(day * 24 + hour) % HOURS_A_WEEK for day in self.days for hour in self.hours]

    @property
    def day_words(self) -> str:
        """The days in words, such as "Monday to Friday" or "Friday and Saturday nights"."""
        names = [WEEKDAYS[day].capitalize() for day in self.days]
        in_a_row = len(names) > 2 and self.days[-1] - self.days[0] == len(names) - 1
        words = f"{names[0]} to {names[-1]}" if in_a_row else in_series(names)
        return words if self.hours[-1] < 24 else f"{words} night{'s' * (len(names) > 1)}"

    @property
    def clock_times(self) -> str:
        """The hours in words, such as "22:00-06:00" or "07:00-09:00 and 16:00-18:00"."""
        starts = [hour for hour in self.hours if hour - 1 not in self.hours]
        lasts = [hour for hour in self.hours if hour + 1 not in self.hours]
        spans = zip(starts, lasts, strict=True)
        return " and ".join(f"{start % 24:02}:00-{last % 24 + 1:02}:00" for start, last in spans)

    def cut(self, length: int) -> Iterator["Period"]:
        """Its parts of up to `length` unbroken hours. One that starts after midnight goes by that day."""
        for _, pairs in groupby(enumerate(self.hours), key=lambda pair: pair[1] - pair[0]):
            run = [hour for _, hour in pairs]
            for start in range(0, len(run), length):
                late, part = run[start] // 24, run[start : start + length]
                yield Period(self.shift, tuple(day + late for day in self.days), tuple(h - 24 * late for h in part))

    def busiest_days(self, most: int, crashes_by_hour: NDArray) -> "Period":
        """The same hours on at most so many of its days."""
        days = sorted(self.days, key=lambda day: -crashes_by_hour[replace(self, days=(day,)).hours_of_week].sum())
        return replace(self, days=tuple(sorted(days[:most])))


def periods_of(crashes: Selection) -> list[Period]:
    """List each shift for working days and for the weekend. One that crosses midnight goes by the day it ends on."""
    shift_at, allowed = _week(crashes)
    overnight = shift_at[0] if shift_at[0] == shift_at[23] else None
    morning = next((hour for hour in range(24) if shift_at[hour] != overnight), 0)
    worked: dict[tuple[str, int], list[int]] = defaultdict(list)
    for day in range(7):
        for hour in range(morning, morning + 24):
            if allowed[(day * 24 + hour) % HOURS_A_WEEK] and (shift := shift_at[hour % 24]) != UNKNOWN:
                worked[shift, day].append(hour)
    alike: dict[tuple[bool, str, tuple[int, ...]], list[int]] = defaultdict(list)
    for (shift, day), hours in worked.items():
        ends_on = (day + 1) % 7 if morning and shift == overnight else day
        if hours[0] >= 24:  # the filter leaves only the hours after midnight
            day, hours = ends_on, [hour - 24 for hour in hours]
        elif ends_on < day:  # Sunday night opens the week
            day -= 7
        alike[ends_on >= _SATURDAY, shift, tuple(hours)].append(day)
    return [Period(shift, tuple(sorted(days)), hours) for (_, shift, hours), days in alike.items()]


def staffed_periods(crashes: Selection, shifts: Sequence[str], days: Sequence[str]) -> tuple[Period, ...]:
    """The periods of these shifts that start on these days. To name none is to allow all."""
    periods = periods_of(crashes)
    on_shift = _chosen("shift", shifts, [period.shift for period in periods])
    on_day = _chosen("day", days, WEEKDAYS)
    kept = (replace(own, days=tuple(day for day in own.days if WEEKDAYS[day] in on_day)) for own in periods)
    if not (found := tuple(period for period in kept if period.days and period.shift in on_shift)):
        raise ChoiceError("The filter leaves no hours in those shifts and days. Choose others, or clear the filter.")
    return found


def _chosen(noun: str, names: Sequence[str], on_offer: Sequence[str]) -> set[str]:
    spellings = {folded(name): name for name in on_offer}
    for name in names:
        if folded(name) not in spellings:
            raise not_on_offer(noun, name, list(spellings.values()))
    return {spellings[folded(name)] for name in names} or set(on_offer)


class CrashHours(NamedTuple):
    """Crashes' numbers, ascending, and the hour of the week of each, or one past the last if it is unknown."""

    crashes: NDArray[np.int32]
    hours: NDArray[np.uint8]

    def of(self, some: NDArray) -> NDArray[np.uint8]:
        return self.hours[self.crashes.searchsorted(some)]


@always_cached
def crash_hours(crashes: Selection) -> CrashHours:
    table = coded_table(replace(crashes, grouping=None), ["weekday", "hour"])
    days, hours = table.states
    numbers = [
        HOURS_A_WEEK if UNKNOWN in (day, hour) else WEEKDAYS.index(day) * 24 + int(hour)
        for day, hour in product(days, hours)
    ]
    by_state = np.array(numbers, np.uint8).reshape(len(days), len(hours))
    return CrashHours(table.crashes, by_state[table.codes[:, 0], table.codes[:, 1]])


def _week(crashes: Selection) -> tuple[list[str], list[bool]]:
    """The shift at each hour of the week, and whether the filter allows it: both asked of a crash at that hour."""
    bands = " ".join(f"WHEN n % 24 < {end} THEN '{band}'" for end, band in TIME_BANDS.items())
    week = f"""SELECT n, {list(WEEKDAYS)}[n // 24 + 1] AS weekday, n % 24 AS hour, CASE {bands} END AS time_band,
                      if(n // 24 >= {_SATURDAY}, 'yes', 'no') AS weekend FROM range({HOURS_A_WEEK}) AS hours(n)"""
    tests = [
        sql.holds(condition)
        for condition in crashes.filter.conditions
        if condition.variable.computed or condition.variable.column in ("weekday", "weekend", "hour", "time_band")
    ]
    asked = f"{sql.state(crashes.variable('shift'))} AS shift, {' AND '.join(tests) or 'true'} AS allowed"
    shifts, allowed = query(crashes.unfiltered(), f"SELECT {asked} FROM ({week}) AS crash ORDER BY n").columns
    return shifts.to_pylist(), allowed.to_pylist()
