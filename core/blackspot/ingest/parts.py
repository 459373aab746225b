"""A sheet's rows once they are typed, and before they are sorted into crashes, vehicles and people."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from blackspot.records.fields import Level

Mask = NDArray[np.bool_]


@dataclass(frozen=True)
class Part:
    """Sheets with the same `kind` were read by the same table of the profile."""

    name: str
    rows_are: Level
    kind: int
    fields: dict[str, pa.Array]
    lines: NDArray[np.int64]


def stacked(tables: Sequence[pa.Table]) -> pa.Table:
    """One table under another, with empty cells where one lacks a column."""
    return pa.concat_tables(tables, promote_options="default").combine_chunks()
