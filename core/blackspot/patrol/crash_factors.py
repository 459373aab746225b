"""What a patrol should look for: the commonest cause, type of crash and road users in its slot."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np
from numpy.typing import NDArray

from blackspot.phrasing.conditions import phrase
from blackspot.phrasing.quantities import capitalised, uncapitalised
from blackspot.records.fields import OTHER, UNKNOWN
from blackspot.records.selection import Selection
from blackspot.stats.coded_table import CodedTable
from blackspot.store.parties import is_about_people
from blackspot.store.queries.arrays import coded_table

FACTORS = ("cause", "collision_type", "involves_pedestrian", "involves_cyclist", "involves_motorcycle", "slippery")
_ROAD_USERS = {
    "involves_pedestrian": "pedestrian",
    "involves_cyclist": "cyclist",
    "involves_motorcycle": "motorcyclist",
}
_MOST_FACTORS = 3
_LEAST_SHARE = 0.25  # of the crashes whose value is known
_NOTABLY_UNKNOWN = 0.2


def look_for(crashes: Selection, slots: Sequence[NDArray], *, of_total: bool = False) -> tuple[str, ...]:
    """The commonest factors of each slot's crashes, given by their numbers, in words and with counts.

    Under a condition on people, a road user counts only if that is what a matching person was. What the filter asks
    of every crash is left out.
    """
    fixed = {(own.variable.name, own.values[0]) for own in crashes.filter.conditions if len(own.values) == 1}
    fixed |= {(flag, "yes") for flag, user in _ROAD_USERS.items() if ("road_user", user) in fixed}
    crashes = crashes.among(np.unique(np.concatenate(slots)))
    table = coded_table(crashes.for_outsiders(), [name for name in (*FACTORS, "conflict") if name in crashes.variables])
    users = _matching_road_users(crashes) if any(map(is_about_people, crashes.filter.conditions)) else None
    found = []
    for members in slots:
        matching = None if users is None else {user: int(np.isin(members, own).sum()) for user, own in users.items()}
        found.append(_in_words(table, table.crashes.searchsorted(members), matching, fixed, of_total=of_total))
    return tuple(found)


def _in_words(
    table: CodedTable, rows: NDArray, matching: dict[str, int] | None, fixed: set[tuple[str, str]], *, of_total: bool
) -> str:
    factors = []
    for column, (field, states) in enumerate(zip(table.fields, table.states, strict=True)):
        if field.name not in FACTORS:
            continue
        counts = dict(zip(states, np.bincount(table.codes[rows, column], minlength=len(states)).tolist(), strict=True))
        unknown = counts.pop(UNKNOWN, 0)
        if matching is not None and field.name in _ROAD_USERS:
            counts, unknown = {"yes": matching.get(_ROAD_USERS[field.name], 0)}, matching.get(UNKNOWN, 0)
        specific = [own for own in counts if (own == "yes" if field.kind == "flag" else own.lower() != OTHER)]
        specific = [own for own in specific if (field.name, own) not in fixed]
        if field.name == "collision_type":
            repeats = partial(_repeats_a_road_user, table, rows, column, of_people=matching is not None)
            specific = [own for own in specific if counts[own] and not repeats(own)]
        state = max(specific, key=counts.__getitem__, default=None)
        if state and counts[state] >= max(2, _LEAST_SHARE * (len(rows) - unknown)):
            words = phrase(field, state) if field.kind == "flag" else uncapitalised(field.word(state))
            missing = f"; {unknown} unknown" if unknown >= _NOTABLY_UNKNOWN * len(rows) else ""
            factors.append(f"{words.removeprefix('with ')} ({counts[state]}{f' of {len(rows)}' * of_total}{missing})")
    return capitalised(", ".join(factors[:_MOST_FACTORS]) or "no common factor")


def _repeats_a_road_user(table: CodedTable, rows: NDArray, column: int, state: str, *, of_people: bool) -> bool:
    """Whether a type of crash, in any language, names a road user who is counted beside it in most of its crashes.

    Under a condition `of_people`, naming one is enough, since that may not be one of the matching people.
    """
    of_type = rows[table.codes[rows, column] == table.states[column].index(state)]
    values = {
        field.name: np.array(states)[codes[of_type]]
        for field, states, codes in zip(table.fields, table.states, table.codes.T, strict=True)
    }
    named = {table.fields[column].word(state).lower()}
    named |= {"pedestrian"} if set(values.get("conflict", ())) == {"pedestrian"} else set()
    flags = (values[flag] for flag, user in _ROAD_USERS.items() if user in named and flag in values)
    return any(of_people or 2 * np.count_nonzero(own == "yes") > len(own) for own in flags)


def _matching_road_users(crashes: Selection) -> dict[str, NDArray]:
    """For each kind of road user, the crashes in which a matching person was one. It is empty if none is recorded."""
    if "road_user" not in crashes.version.manifest.columns.get("person", ()):
        return {}
    people = coded_table(replace(crashes, grouping=None).at("person"), ["road_user"])
    return {user: people.crashes[people.codes[:, 0] == code] for code, user in enumerate(people.states[0])}
