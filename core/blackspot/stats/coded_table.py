"""The coded table: records as integer category codes, which every mining method takes as its input."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from numpy.typing import NDArray

from blackspot.arrays import Columns
from blackspot.records.fields import Field


@dataclass(frozen=True, eq=False)
class CodedTable(Columns):
    """Records as small integers: `states[j][codes[i, j]]` is record i's value of `fields[j]`.

    `codes` is column-major, so one variable is one contiguous run. A variable's states are the values that occur,
    in display order; missing values are the state `UNKNOWN`, which comes last. `crashes[i]` is the number of the
    crash that record i belongs to, ascending.
    """

    codes: NDArray[np.unsignedinteger]
    fields: tuple[Field, ...]
    states: tuple[tuple[str, ...], ...]
    crashes: NDArray[np.int32]

    def columns(self, positions: Sequence[int]) -> Self:
        fields, states = tuple(self.fields[i] for i in positions), tuple(self.states[i] for i in positions)
        return replace(self, codes=np.asfortranarray(self.codes[:, positions]), fields=fields, states=states)

    def take(self, rows: NDArray[np.integer] | NDArray[np.bool_]) -> Self:
        """Some of the records, with the same states."""
        rows = np.flatnonzero(rows) if rows.dtype == np.bool_ else rows
        return replace(self, codes=self.codes.T.take(rows, axis=1).T, crashes=self.crashes[rows])


def one_a_crash(crashes: NDArray[np.int32], seed: int) -> NDArray[np.intp]:
    """A random row of each crash, from ascending crash numbers."""
    starts = np.flatnonzero(np.diff(crashes, prepend=-1))
    return starts + np.random.default_rng(seed).integers(np.diff(starts, append=len(crashes)))
