"""A sheet's rows once they are typed, and before they are sorted into crashes, vehicles and people."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from blackspot.ingest.spill import Spill
from blackspot.records.fields import Level

Mask = NDArray[np.bool_]
# The field that marks a pedestrian's row in a table of parties.
ON_FOOT = "_on_foot"


@dataclass(frozen=True)
class Part:
    """One sheet's rows as typed fields.

    Sheets with the same `kind` were read by the same table of the profile. `continues` marks the rows that belong to
    the crash above them, if there are any.
    """

    name: str
    rows_are: Level
    kind: int
    fields: dict[str, pa.Array]
    lines: NDArray[np.int64]
    sha256: str = ""
    continues: Mask | None = None

    def rows(self, chosen: Mask) -> "Part":
        fields = {name: column.filter(chosen) for name, column in self.fields.items()}
        continues = None if self.continues is None else self.continues[chosen]
        return replace(self, fields=fields, lines=self.lines[chosen], continues=continues)


def whole(column: pa.ChunkedArray) -> pa.Array:
    """A column as one array. Arrow's own `combine_chunks` would copy one that is in one piece already."""
    return column.chunk(0) if column.num_chunks == 1 else column.combine_chunks()


def stacked(tables: Sequence[pa.Table], chosen: Mask, spill: Spill) -> pa.Table:
    """The chosen rows of one table under another, with empty cells where one lacks a column."""
    table, is_all = pa.concat_tables(tables, promote_options="default"), chosen.all()
    found = (spill.column(whole(column) if is_all else whole(column).filter(chosen)) for column in table.columns)
    return pa.table(list(found), names=table.column_names)
