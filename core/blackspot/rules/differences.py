"""What is different about one group of crashes: each condition's share in the group, against the other crashes."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from blackspot.errors import MissingDataError
from blackspot.phrasing.quantities import capitalised, fine_percent
from blackspot.quality.caveats import known_from_casualties_alone
from blackspot.records.fields import FIELDS, UNKNOWN
from blackspot.records.selection import Condition, Selection
from blackspot.rules.obvious import follow_from_each_other
from blackspot.rules.variables import MOST_VALUES, usual_variables, with_ranges
from blackspot.rules.wording import briefly, said_of
from blackspot.stats.coded_table import CodedTable
from blackspot.stats.itemsets import items_of
from blackspot.stats.significance import excess, q_values
from blackspot.stats.two_by_two import TwoByTwo, has_large_odds_ratio
from blackspot.store.queries.arrays import coded_table, membership

FALSE_DISCOVERY_RATE = 0.05
_ALSO_COMPARED = ("month", "area")
_ALL_BUT_ALWAYS = 0.99


@dataclass(frozen=True)
class Difference:
    """A condition whose share differs: `here` of the group meet it, of the `here_recorded` whose field is known."""

    condition: Condition
    here: int
    here_recorded: int
    elsewhere: int
    elsewhere_recorded: int
    q_value: float

    @property
    def shares(self) -> tuple[float, float]:
        return self.here / self.here_recorded, self.elsewhere / self.elsewhere_recorded

    @property
    def commoner(self) -> bool:
        return self.shares[0] > self.shares[1]


@dataclass(frozen=True)
class Differences:
    """What sets a group apart. `found` is surest first, but a source's own columns, often bare codes, come last.

    The records do not tell whether the `left_out` crashes belong to the group.
    """

    crashes: int
    others: int
    left_out: int
    tested: int
    found: tuple[Difference, ...]

    @property
    def finding(self) -> str:
        if not self.found:
            return f"Nothing sets these {self.crashes:,} crashes apart from the other {self.others:,} beyond chance."
        first = next((each for each in self.found if each.commoner), self.found[0])
        here, elsewhere = map(fine_percent, first.shares)
        known = "" if first.here_recorded == self.crashes else f" ({first.here_recorded:,} with this recorded)"
        what = said_of("crash", [first.condition])
        return f"Of these {self.crashes:,} crashes{known}, {here} {what}; of the others, {elsewhere}."

    def table(self) -> pd.DataFrame:
        rows = [
            (capitalised(briefly([d.condition])), d.commoner, d.here, d.here_recorded, *d.shares, d.q_value)
            for d in self.found
        ]
        columns = ["What", "Commoner", "Crashes", "Recorded in", "This group", "The others", "q-value"]
        return pd.DataFrame(rows, columns=columns).astype({"Commoner": bool})


def find_differences(selection: Selection, group: Sequence[Condition]) -> Differences:
    """Compare the crashes that meet all of `group` with the rest. Conditions on people must hold for one person."""
    crashes = selection.at("crash")
    inside, outside = membership(crashes, group)
    if not inside.any():
        raise MissingDataError("No selected crash is in this group. Choose another group, or widen the filter.")
    if not outside.any():
        raise MissingDataError(
            "No selected crash is known to be outside this group, so there is nothing to compare it with. "
            "If the filter on the left picks the same crashes, clear it."
        )
    names = _compared(crashes, group)
    crashes = with_ranges(crashes, names)
    counted = dict(_counted(crashes, coded_table(crashes, names), group, inside, outside))
    sizes = int(inside.sum()), int(outside.sum())
    return Differences(*sizes, len(inside) - sum(sizes), len(counted), _beyond_chance(counted))


def _compared(crashes: Selection, group: Sequence[Condition]) -> list[str]:
    """Where only casualties' vehicles are listed, a group picked by its vehicle would seem never to meet another."""
    names = dict.fromkeys([*usual_variables(crashes), *(name for name in _ALSO_COMPARED if name in crashes.variables)])
    partial = known_from_casualties_alone(crashes.version)
    by_vehicle = any(condition.variable.column in {*partial, "road_user"} for condition in group)
    return [name for name in names if not (by_vehicle and name in partial)]


def _counted(
    crashes: Selection, table: CodedTable, group: Sequence[Condition], inside: NDArray, outside: NDArray
) -> Iterator[tuple[Condition, TwoByTwo]]:
    """Every condition that can differ, but for those that only restate the group."""
    tallies = [
        [np.bincount(table.codes[:, column][rows], minlength=len(states)) for rows in (inside, outside)]
        for column, states in enumerate(table.states)
    ]
    for column, state in items_of(table, yes_only=True, most_values=MOST_VALUES):
        field, states = table.fields[column], table.states[column]
        known = np.array(states) != UNKNOWN
        (here, here_recorded), (other, other_recorded) = ((int(n[state]), int(n[known].sum())) for n in tallies[column])
        if not (here_recorded and other_recorded and 0 < here + other < here_recorded + other_recorded):
            continue
        implied = here >= _ALL_BUT_ALWAYS * min(here_recorded, here + other)
        if not any(follow_from_each_other(field, own.variable.field, implied) for own in group):
            condition = Condition(crashes.variable(field.name), (states[state],))
            yield condition, (here, here_recorded, other, other_recorded)


def _beyond_chance(counted: dict[Condition, TwoByTwo]) -> tuple[Difference, ...]:
    if not counted:
        return ()
    more = np.array(list(counted.values()), dtype=np.int64).T
    less = more[[2, 3, 0, 1]]  # the group and the others change places
    (p_more, z_more), (p_less, z_less) = excess(*more), excess(*less)
    q = q_values(np.minimum(2 * np.minimum(p_more, p_less), 1), len(counted))
    large = has_large_odds_ratio(*more) | has_large_odds_ratio(*less)
    every = [Difference(c, *counts, float(own)) for (c, counts), own in zip(counted.items(), q, strict=True)]
    order = np.lexsort((-np.maximum(z_more, z_less), [c.variable.column not in FIELDS for c in counted]))
    return tuple(every[i] for i in order if large[i] and q[i] <= FALSE_DISCOVERY_RATE)
