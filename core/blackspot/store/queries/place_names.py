"""What a search looks up in the records: their own names of roads and areas, and their references."""

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from blackspot.records.selection import Selection
from blackspot.records.version import Version
from blackspot.store import sql
from blackspot.store.engine import query
from blackspot.store.results import always_cached

_ONE_JUNCTION_DEGREES = 0.001  # about 100 m


def named_boxes(version: Version, column: str) -> pa.Table:
    """Each `name` in a column, the commonest first, with the `west`, `south`, `east` and `north` of its crashes."""
    whole = Selection(version)
    x, y = ("longitude", "latitude") if version.has("longitude") else ("NULL::DOUBLE",) * 2
    name = sql.text(whole.variables[column])
    statement = f"""SELECT {name} AS name, min({x}) AS west, min({y}) AS south, max({x}) AS east, max({y}) AS north
                    {sql.records(whole, f"{name} IS NOT NULL")} GROUP BY 1 ORDER BY count(*) DESC, 1"""
    return query(whole, statement).combine_chunks()


def named_junctions(version: Version) -> pa.Table:
    """The `name` of each pair of a road and a cross street, with its `crashes` and their median `x` and `y`.

    A pair whose crashes are scattered, as when two towns have it, is no one place and is left out.
    """
    whole = Selection(version)
    one, other = (sql.text(whole.variables[column]) for column in ("road_name", "cross_street"))
    statement = f"""SELECT least({one}, {other}) || ' / ' || greatest({one}, {other}) AS name, count(*) AS crashes,
                           median(longitude) AS x, median(latitude) AS y
                    {sql.records(whole, f"{one} <> {other}", "longitude IS NOT NULL")}
                    GROUP BY 1 HAVING greatest(mad(longitude), mad(latitude)) < {_ONE_JUNCTION_DEGREES} ORDER BY 1"""
    return query(whole, statement).combine_chunks()


def _comparable(text: str) -> str:
    """SQL for a reference as it is compared: without case or leading zeros."""
    return f"upper(ltrim({text}, '0'))"


def with_reference(selection: Selection, reference: str) -> Selection:
    """The crashes that have a reference, whatever the filter, ignoring case and leading zeros."""
    whole, key = selection.unfiltered().at("crash"), _comparable(sql.literal(reference.strip()))
    hashes, crashes = _hashed_references(selection.version)
    likely = crashes[hashes == query(whole, f"SELECT {_short_hash(key)}")[0][0].as_py()]
    if not len(likely):  # as for most of what is typed in a search box
        return whole.among(likely)
    tests = f"crash._crash IN ({', '.join(map(str, likely.tolist()))})", f"{_comparable('crash_id')} = {key}"
    return whole.among(query(whole, f"SELECT _crash {sql.records(whole, *tests)} ORDER BY 1")[0].to_numpy())


def _short_hash(text: str) -> str:
    return f"(hash({text}) >> 33)::INTEGER"


@always_cached
def _hashed_references(version: Version) -> tuple[NDArray[np.int32], NDArray[np.int32]]:
    whole = Selection(version)
    table = query(whole, f"SELECT {_short_hash(_comparable('crash_id'))}, _crash {sql.records(whole)}")
    return table[0].to_numpy(), table[1].to_numpy()
