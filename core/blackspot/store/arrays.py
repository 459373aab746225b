"""A Selection as compact arrays, for the analyses. All are in the order of the crashes' numbers."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from blackspot.counting.coded import CodedTable
from blackspot.errors import MissingDataError
from blackspot.records.selection import Selection, in_display_order
from blackspot.store import sql
from blackspot.store.engine import query

LOCATED = "crash.longitude IS NOT NULL"


@dataclass(frozen=True, eq=False)
class Points:
    """Located crashes. `year` is 0 where it is not known; `ksi` is true for a fatal or serious crash."""

    crashes: NDArray[np.int32]
    longitude: NDArray[np.float64]
    latitude: NDArray[np.float64]
    year: NDArray[np.int16]
    ksi: NDArray[np.bool_]

    def __len__(self) -> int:
        return len(self.crashes)


def require_places(selection: Selection) -> None:
    if not selection.version.has("longitude"):
        raise MissingDataError(
            f"No crash in “{selection.version.dataset}” has a location, so nothing can be mapped. If its files have "
            "coordinates, import them again and name their coordinate system."
        )


def points(selection: Selection) -> Points:
    require_places(selection)
    crashes = selection.at("crash")
    table = query(
        crashes,
        f"""SELECT _crash, longitude, latitude, coalesce(year, 0)::SMALLINT, severity IN ('fatal', 'serious')
            {sql.records(crashes, LOCATED)} {sql.record_order(crashes)}""",
    )
    return Points(*(column.to_numpy() for column in table.columns))


def coded_table(selection: Selection, names: Sequence[str], *, located_only: bool = False) -> CodedTable:
    """The named variables of every selected record. With `located_only`, crash rows line up with `points`."""
    variables = [selection.variable(name) for name in names]
    states = "".join(f", {sql.state(variable)} AS v{i}" for i, variable in enumerate(variables))
    source = sql.records(selection, *([LOCATED] if located_only else []))
    table = query(selection, f"SELECT crash._crash {states} {source} {sql.record_order(selection)}")
    encoded = [column.dictionary_encode().combine_chunks() for column in table.columns[1:]]
    widest = max((len(column.dictionary) for column in encoded), default=1)
    codes = np.empty((table.num_rows, len(variables)), dtype=np.min_scalar_type(widest), order="F")
    all_states = []
    for j, (variable, column) in enumerate(zip(variables, encoded, strict=True)):
        found = column.dictionary.to_pylist()
        position = {value: i for i, value in enumerate(in_display_order(variable.field, found))}
        codes[:, j] = np.array([position[value] for value in found], dtype=codes.dtype)[column.indices.to_numpy()]
        all_states.append(tuple(position))
    return CodedTable(codes, tuple(v.field for v in variables), tuple(all_states), table[0].to_numpy())
