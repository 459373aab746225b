"""Crashes binned for a map, so that what is sent to the browser stays small however many there are."""

import math
from dataclasses import dataclass, replace

import pyarrow as pa

from blackspot.geo.distance import METRES_A_DEGREE
from blackspot.records.selection import Selection
from blackspot.store import sql
from blackspot.store.arrays import LOCATED, require_places
from blackspot.store.engine import query

SIZES_M = (10, 25, 50, 100, 250, 500, 1000, 2000, 4000, 8000, 20_000, 100_000)
Bounds = tuple[float, float, float, float]  # west, south, east, north


@dataclass(frozen=True, eq=False)
class Cells:
    """`table` has each occupied square's `crashes` and `ksi`, at the mean `longitude` and `latitude` of its crashes."""

    table: pa.Table
    size_m: int

    @property
    def crashes(self) -> int:
        return int(self.table["crashes"].to_numpy().sum())


def cells(selection: Selection, most: int = 16_000) -> Cells:
    """The smallest squares of which about `most` or fewer are occupied."""
    require_places(selection)
    crashes = selection.at("crash")
    source = sql.records(crashes, LOCATED)
    [found] = query(crashes, f"SELECT count(*) AS located, avg(latitude) AS middle {source}").to_pylist()

    def square(size_m: int) -> str:
        scale = METRES_A_DEGREE / size_m
        across = scale * math.cos(math.radians(found["middle"] or 0))
        return f"floor(longitude * {across})::BIGINT * 10000000 + floor(latitude * {scale})::BIGINT"

    size_m = SIZES_M[0]
    if found["located"] > most:
        estimates = ", ".join(f"approx_count_distinct({square(size)}) AS c{size}" for size in SIZES_M)
        [occupied] = query(crashes, f"SELECT {estimates} {source}").to_pylist()
        size_m = next((size for size in SIZES_M if occupied[f"c{size}"] <= most), SIZES_M[-1])
    statement = f"""
        SELECT round(avg(longitude), 5) AS longitude, round(avg(latitude), 5) AS latitude, count(*) AS crashes,
               count(*) FILTER (severity IN ('fatal', 'serious')) AS ksi
        {source} GROUP BY {square(size_m)} ORDER BY 3, 1, 2"""
    return Cells(query(crashes, statement), size_m)


def surroundings(selection: Selection) -> Selection:
    """All crashes of the places chosen. A map that is framed on these stays put when another filter changes."""
    places = tuple(condition for condition in selection.filter.conditions if condition.variable.field.role == "place")
    whole = selection.unfiltered().at("crash")
    return replace(whole, filter=replace(whole.filter, conditions=places))


def bounds(selection: Selection) -> Bounds | None:
    """The box around nearly all of the crashes."""
    require_places(selection)
    crashes = selection.at("crash")
    spans = "quantile_disc(longitude, [0.002, 0.998]) AS x, quantile_disc(latitude, [0.002, 0.998]) AS y"
    [row] = query(crashes, f"SELECT {spans} {sql.records(crashes, LOCATED)}").to_pylist()
    return (row["x"][0], row["y"][0], row["x"][1], row["y"][1]) if row["x"] else None


def box_around(longitude: float, latitude: float, distance_m: float) -> Bounds:
    north = distance_m / METRES_A_DEGREE
    east = north / math.cos(math.radians(latitude))
    return (longitude - east, latitude - north, longitude + east, latitude + north)


def inside(selection: Selection, box: Bounds) -> Selection:
    crashes, (west, south, east, north) = selection.at("crash"), box
    test = f"longitude BETWEEN {west} AND {east} AND latitude BETWEEN {south} AND {north}"
    return crashes.among(query(crashes, f"SELECT _crash {sql.records(crashes, test)} ORDER BY 1")[0].to_numpy())
