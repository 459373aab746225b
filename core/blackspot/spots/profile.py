"""Plain descriptions of black spots, with no test against chance: their crashes, fixed features and names."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from blackspot.counting.coded import CodedTable
from blackspot.counting.itemsets import items_of
from blackspot.records.fields import UNKNOWN
from blackspot.records.selection import Selection
from blackspot.spots.find import Spot
from blackspot.spots.patterns import default_variables, pattern_table, rows_of
from blackspot.store.arrays import coded_table


@dataclass(frozen=True)
class ProfileRow:
    """Shares are of all located crashes, and `unknown` of the spot's crashes have no value for this field.

    `share_elsewhere` is None where no other crash has a value.
    """

    label: str
    crashes: int
    share_here: float
    share_elsewhere: float | None
    unknown: int


@dataclass(frozen=True)
class SiteFeature:
    """The commonest known value of a fixed feature, in the reader's words, and the spot's crashes that have it."""

    label: str
    value: str
    crashes: int


@dataclass(frozen=True)
class SpotProfile:
    crashes: int
    rows: tuple[ProfileRow, ...]
    features: tuple[SiteFeature, ...]


def spot_profile(selection: Selection, spot: Spot) -> SpotProfile:
    """Every condition that a selected crash at the spot meets, in the order of the fields, and the site's features."""
    selection = selection.at("crash")
    table = pattern_table(selection, tuple(default_variables(selection)), spot.is_located)
    here = rows_of(table, spot)
    inside = [_counts(table, column, here) for column in range(len(table.fields))]
    outside = [_counts(table, column, slice(None)) - counts for column, counts in enumerate(inside)]
    rows = []
    for column, state in items_of(table, yes_only=True):
        if not (crashes := int(inside[column][state])):
            continue
        field, states = table.fields[column], table.states[column]
        known = len(states) - (states[-1] == UNKNOWN)
        comparable = outside[column][:known].any()
        rows.append(
            ProfileRow(
                label=field.label if field.kind == "flag" else f"{field.label}: {field.word(states[state])}",
                crashes=crashes,
                share_here=crashes / len(here),
                share_elsewhere=int(outside[column][state]) / (len(table) - len(here)) if comparable else None,
                unknown=int(inside[column][known:].sum()),
            )
        )
    return SpotProfile(len(here), tuple(rows), _features(selection.among(table.crashes[here])))


def _features(at_spot: Selection) -> tuple[SiteFeature, ...]:
    table = coded_table(
        at_spot, [name for name, variable in at_spot.variables.items() if variable.field.role == "site"]
    )
    found = (_commonest(table, column, slice(None)) for column in range(len(table.fields)))
    return tuple(feature for feature in found if feature)


def _counts(table: CodedTable, column: int, rows: NDArray[np.intp] | slice) -> NDArray[np.intp]:
    return np.bincount(table.codes[rows, column], minlength=len(table.states[column]))


def _commonest(table: CodedTable, column: int, rows: NDArray[np.intp] | slice) -> SiteFeature | None:
    field, states = table.fields[column], table.states[column]
    counts = _counts(table, column, rows)[: len(states) - (UNKNOWN in states[-1:])]
    return SiteFeature(field.label, field.word(states[counts.argmax()]), int(counts.max())) if counts.any() else None
