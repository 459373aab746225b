"""Crashes that are known only to a map square. They are stored at its midpoint, which is not where they happened."""

import math
from collections import defaultdict
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
import pyarrow as pa

from blackspot.geo.boxes import box_around
from blackspot.records.selection import Selection
from blackspot.records.version import Version
from blackspot.store import layers, sql
from blackspot.store.arrays import LOCATED, is_coarse
from blackspot.store.engine import query
from blackspot.store.results import always_cached

if TYPE_CHECKING:
    import shapely  # only datasets with such crashes pay for importing it

_SAMPLES, _FEWEST_A_SQUARE, _MOST_A_SQUARE = 120_000, 16, 4096
# Multiples of these, modulo 1, cover a square evenly however many are taken (Roberts's R2 sequence).
_STEPS = np.array([0.7548776662466927, 0.5698402909980532])


@dataclass(frozen=True)
class Square:
    """`weight` is what its `crashes` count for on a map."""

    name: str
    shape: "shapely.Geometry"
    crashes: int
    weight: float


def squares_of(selection: Selection, weight: str = "1") -> tuple[Square, ...]:
    """The squares that hold the Selection's coarse crashes. `weight` is SQL for what one crash counts for."""
    crashes, known = selection.at("crash"), _footprints(selection.version)
    if not known:
        return ()
    statement = f"""SELECT longitude, latitude, count(*) AS crashes, sum({weight})::DOUBLE AS weight
                    {sql.records(crashes, LOCATED, is_coarse(crashes.version))} GROUP BY ALL ORDER BY ALL"""
    rows = query(crashes, statement).to_pylist()
    return tuple(Square(*known[row["longitude"], row["latitude"]], row["crashes"], row["weight"]) for row in rows)


def gathered(squares: tuple[Square, ...], most: int) -> tuple[Square, ...]:
    """Where there are too many to draw, neighbours are joined into the box around them."""
    if len(squares) <= most:
        return squares
    import shapely

    boxes = shapely.bounds([square.shape for square in squares])
    middles, side = (boxes[:, :2] + boxes[:, 2:]) / 2, 1e-4
    while len(np.unique((middles // side) @ [1, 1j])) > most:
        side *= 1.5
    blocks = defaultdict(list)
    for position, block in enumerate((middles // side) @ [1, 1j]):
        blocks[block].append(position)
    return tuple(
        Square(
            squares[own[0]].name + (f" and {len(own) - 1:,} more" if len(own) > 1 else ""),
            shapely.box(*boxes[own, :2].min(axis=0), *boxes[own, 2:].max(axis=0)),
            sum(squares[position].crashes for position in own),
            sum(squares[position].weight for position in own),
        )
        for own in blocks.values()
    )


@always_cached
def samples(version: Version) -> pa.Table:
    """Places `x`, `y` spread evenly over the square with the midpoint `longitude`, `latitude`, and their `share`."""
    import shapely

    known = _footprints(version)
    each = min(max(_SAMPLES // len(known), _FEWEST_A_SQUARE), _MOST_A_SQUARE)
    pattern = (0.5 + np.arange(each)[:, None] * _STEPS) % 1
    parts = []
    for midpoint, (_, shape) in known.items():
        low, high = np.reshape(shape.bounds, (2, 2))
        places = low + pattern * (high - low)
        within = shapely.intersects_xy(shape, places)
        places = places[within] if within.any() else places
        parts.append(np.column_stack([np.tile([*midpoint, 1 / len(places)], (len(places), 1)), places]))
    return pa.table(list(np.concatenate(parts).T.copy()), names=["longitude", "latitude", "share", "x", "y"])


@always_cached
def _footprints(version: Version) -> dict[tuple[float, float], tuple[str, "shapely.Geometry"]]:
    """Each midpoint's name and outline. Where no layer gives the outline, the precision is half its diagonal."""
    if not version.has("location_precision_m"):
        return {}
    import shapely

    whole, layer = Selection(version), layers.squares(version)
    outlines = dict(zip(layer.names, layer.shapes, strict=True)) if layer else {}
    name = "min(map_square)" if version.has("map_square") else "NULL"
    statement = f"""SELECT longitude, latitude, {name} AS name, max(location_precision_m::DOUBLE) AS precision_m
                    {sql.records(whole, LOCATED, is_coarse(version))} GROUP BY 1, 2 ORDER BY 1, 2"""
    return {
        (x, y): (name or "", outlines.get(name) or shapely.box(*box_around(x, y, precision_m / math.sqrt(2))))
        for x, y, name, precision_m in (row.values() for row in query(whole, statement).to_pylist())
    }
