"""Crashes binned for a map, so that what is sent to the browser stays small however many there are."""

from collections.abc import Sequence
from dataclasses import dataclass

import pyarrow as pa

from blackspot.disclosure import may_be_told
from blackspot.geo.boxes import Bounds
from blackspot.geo.distance import degree_lengths_m
from blackspot.records.fields import FIELDS, UNKNOWN
from blackspot.records.selection import Condition, Selection, Variable
from blackspot.store import sql
from blackspot.store.engine import few_rows, query
from blackspot.store.queries.arrays import LOCATED, is_coarse, require_places
from blackspot.store.queries.coarse import Square, gathered, squares_of
from blackspot.store.queries.localities import place_box
from blackspot.store.queries.places import is_place

MOST_SQUARES = 1500
_FEW_TIMES = 5
SIZES_M = (10, 25, 50, 100, 250, 500, 1000, 2000, 4000, 8000, 20_000, 100_000)
_SMALLEST_M, _MOST_CELLS, _SHARE_SHOWN = 50, 4000, 0.8


@dataclass(frozen=True, eq=False)
class Cells:
    """Crashes binned into square cells.

    `table` has each occupied cell's `crashes` and their `weight`, at their mean `longitude` and `latitude`. Crashes
    that are known only to a map square are in `squares` instead.
    """

    table: pa.Table
    size_m: int
    squares: tuple[Square, ...]

    @property
    def crashes(self) -> int:
        return int(self.table["crashes"].to_numpy().sum()) + sum(square.crashes for square in self.squares)


def cells(selection: Selection, most: int = 16_000) -> Cells:
    """Bin the crashes into the smallest cells of which about `most` or fewer are occupied."""
    return cells_of_size(selection, *cell_size(selection, most))


def cell_size(selection: Selection, most: int) -> tuple[int, float]:
    """The side of the cells in metres, and the latitude at which they are square."""
    require_places(selection)
    crashes = selection.at("crash")
    source = sql.records(crashes, LOCATED)
    [(located, middle)] = few_rows(crashes, f"SELECT count(*), avg(latitude) {source}")
    middle = round(middle or 0, 6)
    if located <= most:
        return SIZES_M[0], middle

    def fitting(sizes: Sequence[int], records: str) -> list[int]:
        estimates = ", ".join(f"approx_count_distinct({cell_key(size, middle)})" for size in sizes)
        [occupied] = few_rows(crashes, f"SELECT {estimates} {records}")
        return [size for size, count in zip(sizes, occupied, strict=True) if count <= most]

    if located <= _FEW_TIMES * most:
        return min(fitting(SIZES_M, source), default=SIZES_M[-1]), middle
    # An estimate can only grow with more crashes, so any few of them rule out most of the sizes that are too small.
    possible = fitting(SIZES_M, f"FROM (SELECT longitude, latitude {source} LIMIT {_FEW_TIMES * most})")
    return next((size for size in possible if fitting([size], source)), SIZES_M[-1]), middle


def cell_key(size_m: int, middle: float) -> str:
    across, up = (metres / size_m for metres in degree_lengths_m(middle))
    return f"floor(longitude * {across})::BIGINT * 10000000 + floor(latitude * {up})::BIGINT"


def cells_of_size(selection: Selection, size_m: int, middle: float, weight: str = "1") -> Cells:
    """Bin the crashes into cells of a given size. `weight` is SQL for what one crash counts for."""
    crashes = selection.at("crash")
    statement = f"""
        SELECT round(avg(longitude), 5) AS longitude, round(avg(latitude), 5) AS latitude, count(*) AS crashes,
               sum({weight})::DOUBLE AS weight
        {sql.records(crashes, LOCATED, f"NOT {is_coarse(crashes.version)}")}
        GROUP BY {cell_key(size_m, middle)} ORDER BY 4, 1, 2"""
    return Cells(query(crashes, statement), size_m, gathered(squares_of(crashes, weight), MOST_SQUARES))


def by_place_only(selection: Selection) -> Selection:
    """All crashes of the chosen places, with no other filter. A map framed on them stays put as filters change."""
    places = tuple(own for own in selection.filter.conditions if is_place(selection.version, own.variable))
    whole = selection.unfiltered().at("crash")
    return whole.refiltered(conditions=places, place=selection.filter.place)


def bounds(selection: Selection, trim: float = 0.002) -> Bounds | None:
    """The box around the crashes, but for the share `trim` that lie furthest out on each side.

    Under a filter on a place it is the box around that place, so that maps open on the whole of it.
    """
    require_places(selection)
    if selection.filter.place and (box := place_box(selection.filter.place)):
        return box
    crashes = selection.at("crash")
    spans = f"quantile_disc(longitude, {[trim, 1 - trim]}) AS x, quantile_disc(latitude, {[trim, 1 - trim]}) AS y"
    [(x, y)] = few_rows(crashes, f"SELECT {spans} {sql.records(crashes, LOCATED)}")
    return (x[0], y[0], x[1], y[1]) if x else None


def middle_crash(selection: Selection) -> tuple[float, float]:
    """The place of the crash nearest to the median position, which may itself lie at sea or abroad."""
    located = f"SELECT longitude, latitude {sql.records(selection.at('crash'), LOCATED)}"
    statement = f"""FROM ({located}), (SELECT median(longitude) AS x, median(latitude) AS y FROM ({located}))
                    ORDER BY (longitude - x) ** 2 + (latitude - y) ** 2, longitude, latitude LIMIT 1"""
    [row] = query(selection, statement).to_pylist()
    return row["longitude"], row["latitude"]


def squares_meeting(selection: Selection, box: Bounds) -> tuple[Square, ...]:
    """The map squares that reach into a box, wherever their midpoints are."""

    def meets(west: float, south: float, east: float, north: float) -> bool:
        return west <= box[2] and east >= box[0] and south <= box[3] and north >= box[1]

    return gathered(tuple(square for square in squares_of(selection) if meets(*square.shape.bounds)), MOST_SQUARES)


def precise(selection: Selection) -> Selection:
    """The Selection without the crashes that are known only to a map square."""
    if not selection.version.has("location_precision_m"):
        return selection
    return selection.meeting(
        Condition(Variable(FIELDS["location_precision_m"], "crash", "location_precision_m"), (UNKNOWN,))
    )


def within(box: Bounds) -> str:
    west, south, east, north = box
    return f"crash.longitude BETWEEN {west} AND {east} AND crash.latitude BETWEEN {south} AND {north}"


def inside(selection: Selection, box: Bounds) -> Selection:
    crashes = selection.at("crash")
    return crashes.among(query(crashes, f"SELECT _crash {sql.records(crashes, within(box))} ORDER BY 1")[0].to_numpy())


def disclosable_cells(selection: Selection) -> Cells:
    """For users who may not see records: the smallest cells that show most crashes, with small counts suppressed."""
    smallest_m, middle = cell_size(selection, _MOST_CELLS)
    for size_m in (size for size in SIZES_M if size >= max(smallest_m, _SMALLEST_M)):
        whole = cells_of_size(selection, size_m, middle)
        kept = [row for row, count in enumerate(whole.table["crashes"].to_pylist()) if may_be_told(count)]
        table = whole.table.take(kept) if kept else whole.table.slice(0, 0)
        if table["crashes"].to_numpy().sum() >= _SHARE_SHOWN * whole.table["crashes"].to_numpy().sum():
            break
    return Cells(table, size_m, tuple(square for square in whole.squares if may_be_told(square.crashes)))
