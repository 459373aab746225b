"""What is unusual in each black spot, against the other located crashes of the same Selection.

A stretch between kilometre posts has no coordinates, and is held against all other crashes.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from blackspot.errors import ChoiceError
from blackspot.phrasing.conditions import conditions_of, sentence
from blackspot.records.fields import field_named
from blackspot.records.selection import Selection, Variable
from blackspot.spots.find import Spot, SpotList
from blackspot.stats.coded_table import CodedTable
from blackspot.stats.contrasts import find_contrasts
from blackspot.stats.itemsets import Item, items_of
from blackspot.store.queries.arrays import coded_table
from blackspot.store.results import always_cached

# Every further value makes the test stricter for all the others, and the rare ones seldom reach three crashes.
MOST_VALUES = 20
# Conditions that another field says as well, and that are not tested beside it.
_SAID_BY = {("conflict", "pedestrian"): "involves_pedestrian", ("conflict", "single_vehicle"): "vehicle_band"}


@dataclass(frozen=True)
class Pattern:
    """Over-represented `conditions`: met by `crashes` of the `spot_crashes` at rank `spot`, and `elsewhere` of others.

    `lift` is the ratio of the two shares, with none elsewhere counted as one. `q_value` is at most 0.10.
    An `echo` is true as well, but stronger patterns already tell of most of its crashes, so it can be folded away.
    """

    spot: int
    conditions: Mapping[str, str] = field(hash=False)
    crashes: int
    spot_crashes: int
    elsewhere: int
    elsewhere_total: int
    lift: float
    q_value: float
    sentence: str
    echo: bool = False


def find_patterns(spot_list: SpotList, *, variables: Sequence[str] | None = None) -> tuple[Pattern, ...]:
    """The patterns that pass the test against chance, by spot and then strongest first.

    The test allows for the number of spots searched, so a spot may show more patterns in a shorter list.
    """
    selection, spots = spot_list.selection, spot_list.spots
    names = default_variables(selection) if variables is None else _checked(selection, variables)
    if not spots or not names:
        return ()
    table = pattern_table(selection, tuple(names), spots[0].is_located)
    return patterns_in(table, [rows_of(table, spot) for spot in spots])


@always_cached
def pattern_table(selection: Selection, names: tuple[str, ...], located_only: bool) -> CodedTable:
    """The coded crashes that patterns are tested on, read once for them and for every spot's profile."""
    return coded_table(selection, names, located_only=located_only)


def patterns_in(table: CodedTable, groups: Sequence[NDArray[np.intp]]) -> tuple[Pattern, ...]:
    """The patterns of any groups of a table's rows; `spot` numbers the groups from 1."""
    return tuple(
        Pattern(
            spot=contrast.group + 1,
            conditions={field.name: value for field, value in conditions_of(table, contrast.items)},
            crashes=contrast.here,
            spot_crashes=contrast.here_total,
            elsewhere=contrast.elsewhere,
            elsewhere_total=contrast.elsewhere_total,
            lift=contrast.lift,
            q_value=contrast.q_value,
            sentence=sentence(table, contrast),
            echo=contrast.echo,
        )
        for contrast in find_contrasts(table, pattern_items(table), groups)
    )


def default_variables(selection: Selection) -> list[str]:
    variables = selection.at("crash").variables.values()
    names = [variable.name for variable in variables if variable.field.role == "pattern" and testable(variable)]
    return [name for name in names if name != "conflict" or selection.version.needs_conflict]


def testable(variable: Variable) -> bool:
    """Whether a pattern may use a variable. All crashes at a site share its place and features, however grouped."""
    return variable.countable and not {variable.field.role, field_named(variable.column).role} & {"place", "site"}


def pattern_items(table: CodedTable) -> list[Item]:
    """The conditions to test. A field with one known value, as under a filter on it, cannot set crashes apart."""
    varied = np.bincount([item.column for item in items_of(table)], minlength=len(table.fields)) > 1
    names = [field.name for field in table.fields]
    items = items_of(table, yes_only=True, most_values=MOST_VALUES)
    said_by = (_SAID_BY.get((names[column], table.states[column][state])) for column, state in items)
    return [item for item, other in zip(items, said_by, strict=True) if varied[item.column] and other not in names]


def rows_of(table: CodedTable, spot: Spot) -> NDArray[np.intp]:
    """Where the spot's crashes are in a table of crashes. Any that it lacks are left out."""
    members = np.array(spot.members, dtype=table.crashes.dtype)
    rows = table.crashes.searchsorted(members)
    return rows[rows < table.crashes.searchsorted(members, "right")]


def _checked(selection: Selection, asked: Sequence[str]) -> list[str]:
    names = selection.countable_names(asked, "part of a pattern")
    for variable in map(selection.variable, names):
        if not testable(variable):
            raise ChoiceError(
                f"“{variable.label}” describes the place, so all crashes at a spot share it and it cannot be a "
                "pattern. Leave it out of the variables."
            )
    return names
