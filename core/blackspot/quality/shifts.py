"""Abrupt shifts of a category between years, which are more often a change in recording than on the roads."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from blackspot.phrasing.years import years_in_words
from blackspot.records.fields import UNITS, UNKNOWN, Field, Level
from blackspot.records.selection import Selection, Variable
from blackspot.records.version import Version
from blackspot.store.counts import states_of
from blackspot.store.queries.periods import yearly_counts
from blackspot.store.results import always_cached

# A shift at least doubles or halves the odds, moves the share by four points, and is far beyond chance.
LEAST_ODDS_RATIO, LEAST_POINTS, LEAST_Z = 2.0, 0.04, 5.0
MOST_VALUES = 40
# These follow from the calendar, so a part of a year would look like a shift.
_CALENDAR = ("year", "month")


@dataclass(frozen=True)
class Shift:
    """An abrupt shift: in `years`, `share` of the records have this value, against `usual` in the other years."""

    level: Level
    field: Field
    value: str
    years: tuple[int, ...]
    share: float
    usual: float

    @property
    def sentence(self) -> str:
        what = "is not known" if self.value == UNKNOWN else f"is “{self.field.word(self.value)}”"
        return (
            f"{self.field.label} {what} for {self.share:.0%} of {UNITS[self.level]} in {years_in_words(self.years)}, "
            f"against {self.usual:.0%} in other years."
        )


def shifts(version: Version, family: str | None = None) -> tuple[Shift, ...]:
    """Find the shifts in every category, or in those of one family of fields. The largest is first."""
    found = []
    for level in version.manifest.columns if len(version.manifest.years) > 1 else ():
        selection = Selection(version, level)
        variables = [
            v
            for v in selection.variables.values()
            if v.level == level
            and not v.field.saved
            and v.countable
            and v.field.role != "place"
            and v.name not in _CALENDAR
            and v.field.kind != "number"
            and family in (None, v.field.family)
        ]
        found += [shift for variable in variables for shift in _shifts_in(version, variable)]
    return tuple(sorted(found, key=lambda shift: -abs(shift.share - shift.usual)))


@always_cached
def _shifts_in(version: Version, variable: Variable) -> list[Shift]:
    """A field with a vocabulary has few values and seldom a shift, so they are only counted once it has one."""
    if not (variable.field.values or _has_few_values(version, variable)):
        return []
    found = _shifts_of(variable.level, variable.field, yearly_counts(version, variable))
    return found if found and _has_few_values(version, variable) else []


def _has_few_values(version: Version, variable: Variable) -> bool:
    states = states_of(version, variable)
    known = len(states) - (UNKNOWN in states[: MOST_VALUES + 1].to_pylist() and variable.column != "severity")
    return 1 < known <= MOST_VALUES  # an unknown severity is stored, and counts as a value


def _shifts_of(level: Level, field: Field, counts: pd.DataFrame) -> list[Shift]:
    """Years are cut into runs at each abrupt step. The longest run is the usual one, the earliest if they tie."""
    totals, found = counts.to_numpy().sum(axis=1), []
    for value in counts.columns:
        hits = counts[value].to_numpy()
        runs = np.r_[0, np.cumsum(_differ(hits[:-1], totals[:-1], hits[1:], totals[1:]))]
        if not runs[-1]:
            continue
        run_hits, run_totals = np.bincount(runs, hits), np.bincount(runs, totals)
        usual = int(np.bincount(runs).argmax())
        odd = _differ(run_hits, run_totals, run_hits[usual], run_totals[usual])[runs]
        higher = hits / totals > run_hits[usual] / run_totals[usual]
        for rows in (odd & higher, odd & ~higher):
            if rows.any():
                shares = (float(hits[chosen].sum() / totals[chosen].sum()) for chosen in (rows, ~odd))
                found.append(Shift(level, field, value, tuple(counts.index[rows].tolist()), *shares))
    return found


def _differ(a: NDArray, a_total: NDArray, b: NDArray, b_total: NDArray) -> NDArray[np.bool_]:
    gap, pooled = np.abs(a / a_total - b / b_total), (a + b) / (a_total + b_total)
    log_odds = np.log((a + 0.5) / (a_total - a + 0.5)) - np.log((b + 0.5) / (b_total - b + 0.5))
    beyond_chance = gap > LEAST_Z * np.sqrt(pooled * (1 - pooled) * (1 / a_total + 1 / b_total))
    return beyond_chance & (gap >= LEAST_POINTS) & (np.abs(log_odds) >= np.log(LEAST_ODDS_RATIO))
