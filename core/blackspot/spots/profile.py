"""Plain descriptions of black spots, with no test against chance: their crashes, fixed features and names."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from blackspot.records.fields import UNKNOWN
from blackspot.records.selection import Selection
from blackspot.spots.find import Spot
from blackspot.spots.patterns import default_variables, pattern_table, rows_of
from blackspot.stats.coded_table import CodedTable
from blackspot.stats.itemsets import items_of
from blackspot.store.queries.arrays import coded_table

_MOST_VALUES = 3


@dataclass(frozen=True)
class ProfileRow:
    """A condition's share here and elsewhere, of all located crashes.

    `share_elsewhere` is None where no other crash has a value.
    """

    label: str
    crashes: int
    share_here: float
    share_elsewhere: float | None


@dataclass(frozen=True)
class SiteFeature:
    """A fixed feature's known values, commonest first, each with the share of the spot's crashes that have it."""

    label: str
    shares: tuple[tuple[str, float], ...]

    @property
    def values(self) -> str:
        """The values in words. Where roads meet, the commonest alone could contradict the spot's name."""
        if len(self.shares) == 1:
            return self.shares[0][0]
        (first, *others) = self.shares[:_MOST_VALUES]
        told = [first, *(own for own in others if round(own[1], 2))]
        return ", ".join(f"{value} ({share:.0%})" for value, share in told)

    @property
    def words(self) -> str:
        return f"{self.label}: {self.values}"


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
    rows = []
    for column, state in items_of(table, yes_only=True):
        if not (crashes := int(inside[column][state])):
            continue
        field, states = table.fields[column], table.states[column]
        known = len(states) - (states[-1] == UNKNOWN)
        codes = table.codes[:, column]
        comparable = np.count_nonzero(codes < known) > inside[column][:known].sum()
        elsewhere = int(np.count_nonzero(codes == state)) - crashes
        rows.append(
            ProfileRow(
                label=field.label if field.kind == "flag" else f"{field.label}: {field.word(states[state])}",
                crashes=crashes,
                share_here=crashes / len(here),
                share_elsewhere=elsewhere / (len(table) - len(here)) if comparable else None,
            )
        )
    return SpotProfile(len(here), tuple(rows), site_features(selection.among(table.crashes[here])))


def site_features(at_spot: Selection) -> tuple[SiteFeature, ...]:
    """The fixed features of a place, as its crashes record them."""
    table = coded_table(
        at_spot, [name for name, variable in at_spot.variables.items() if variable.field.role == "site"]
    )
    found = (_feature(table, column) for column in range(len(table.fields)))
    return tuple(feature for feature in found if feature)


def _counts(table: CodedTable, column: int, rows: NDArray[np.intp] | slice) -> NDArray[np.intp]:
    return np.bincount(table.codes[rows, column], minlength=len(table.states[column]))


def _feature(table: CodedTable, column: int) -> SiteFeature | None:
    field, states = table.fields[column], table.states[column]
    counts = _counts(table, column, slice(None))[: len(states) - (UNKNOWN in states[-1:])]
    found = np.argsort(-counts, kind="stable")[: np.count_nonzero(counts)]
    shares = tuple((field.word(states[state]), int(counts[state]) / len(table)) for state in found)
    return SiteFeature(field.label, shares) if shares else None
