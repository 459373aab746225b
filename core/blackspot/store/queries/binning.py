"""The sums behind heat maps: by pixel, hexagon or area, and hour by hour. Only the sums leave DuckDB."""

from typing import NamedTuple

import pandas as pd

from blackspot.geo.grids import Hexagons, Pixels
from blackspot.records.selection import Selection, Variable
from blackspot.records.weights import SeverityWeights
from blackspot.store import casualties, sql
from blackspot.store.engine import cursor_for, query
from blackspot.store.queries.arrays import LOCATED, is_coarse
from blackspot.store.queries.cells import cell_key
from blackspot.store.queries.coarse import samples


class Tally(NamedTuple):
    """A map's totals: of the `crashes`, so many are `mapped`, with this `weight`; `coarse` ones only to a square."""

    crashes: int
    mapped: int
    coarse: int
    weight: float


def weight_of(crashes: Selection, weights: SeverityWeights) -> str:
    """SQL for what one crash counts for: its own weight or, where casualties are counted, the sum of theirs."""
    if not crashes.counts_casualties:
        return _by_severity("crash", weights)
    each = f"""SELECT crash._crash AS number, sum({casualties.WEIGHT} * {_by_severity("person", weights)}) AS hurt
               {casualties.records(crashes)} GROUP BY 1"""
    return f"coalesce((SELECT hurt FROM ({each}) WHERE number = crash._crash), 0)"


def _by_severity(table: str, weights: SeverityWeights) -> str:
    if weights.fatal == weights.serious == weights.slight:
        return f"{weights.slight}::DOUBLE"
    cases = f"WHEN 'fatal' THEN {weights.fatal} WHEN 'serious' THEN {weights.serious} ELSE {weights.slight}"
    return f"(CASE {table}.severity {cases} END)::DOUBLE"


def in_areas(names: tuple[str, ...]) -> str:
    return f"crash.area::VARCHAR IN {sql.listed(names)}"


def tally(crashes: Selection, weights: SeverityWeights, drawn: str = LOCATED) -> Tally:
    """Total the crashes for a map. `drawn` is SQL for whether the map has a place for a crash."""
    weight = weight_of(crashes, weights)
    statement = f"""SELECT count(*), count(*) FILTER ({drawn}),
                           count(*) FILTER ({drawn} AND {is_coarse(crashes.version)}),
                           coalesce(sum({weight}) FILTER ({drawn}), 0) {sql.records(crashes)}"""
    return Tally(*(column[0].as_py() for column in query(crashes, statement).columns))


def _hour(hourly: bool) -> tuple[str, str]:
    """The hour of a crash and the test for having one; or 0 for all, where hours are not told apart."""
    return ("crash.hour", "crash.hour IS NOT NULL") if hourly else ("0", "true")


def on_grid(
    crashes: Selection, grid: Pixels | Hexagons, weights: SeverityWeights, *, hourly: bool = False
) -> pd.DataFrame:
    """The `weight` in each occupied `across`, `up` and `hour`. A coarse crash is shared out evenly over its square."""
    weight, coarse, (hour, timed) = weight_of(crashes, weights), is_coarse(crashes.version), _hour(hourly)
    counted = (LOCATED, timed)
    places = f"""SELECT longitude AS x, latitude AS y, {hour} AS hour, {weight} AS weight
                 {sql.records(crashes, *counted, f"NOT {coarse}")}"""
    parts = [f"SELECT across, up, hour, weight FROM (SELECT hour, weight, {grid.numbers()} FROM ({places}))"]
    with cursor_for(crashes) as cursor:
        if crashes.version.has("location_precision_m"):
            cursor.register("samples", samples(crashes.version))
            squares = f"""SELECT longitude, latitude, {hour} AS hour, sum({weight}) AS weight
                          {sql.records(crashes, *counted, coarse)} GROUP BY 1, 2, 3"""
            shares = f"""SELECT longitude, latitude, across, up, sum(share) AS share
                         FROM (SELECT longitude, latitude, share, {grid.numbers()} FROM samples) GROUP BY ALL"""
            parts.append(f"""SELECT across, up, hour, weight * share
                             FROM ({squares}) JOIN ({shares}) USING (longitude, latitude)""")
        statement = f"SELECT across, up, hour, sum(weight) AS weight FROM ({' UNION ALL '.join(parts)}) GROUP BY ALL"
        return cursor.sql(statement).to_arrow_table().to_pandas()


def by_area(crashes: Selection, weights: SeverityWeights, *, hourly: bool = False) -> pd.DataFrame:
    """The `weight` in each `area` and `hour`."""
    hour, timed = _hour(hourly)
    statement = f"""SELECT crash.area::VARCHAR AS area, {hour} AS hour, sum({weight_of(crashes, weights)}) AS weight
                    {sql.records(crashes, timed, "crash.area IS NOT NULL")} GROUP BY 1, 2"""
    return query(crashes, statement).to_pandas()


def heaviest_cell_in_an_hour(crashes: Selection, weights: SeverityWeights, size_m: int, middle: float) -> float:
    precise = sql.records(crashes, LOCATED, "crash.hour IS NOT NULL", f"NOT {is_coarse(crashes.version)}")
    sums = (
        f"SELECT sum({weight_of(crashes, weights)}) AS weight {precise} GROUP BY crash.hour, {cell_key(size_m, middle)}"
    )
    return query(crashes, f"SELECT coalesce(max(weight), 0) FROM ({sums})")[0][0].as_py()


def state_for(selection: Selection, variable: Variable, stored: str | int) -> str:
    """The value that a variable of crashes, grouped or not, has when its stored column holds `stored`."""
    row = f"(SELECT {sql.literal(stored)} AS {sql.quoted(variable.column)}) AS crash"
    return query(selection, f"SELECT {sql.state(variable)} FROM {row}")[0][0].as_py()
