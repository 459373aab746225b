"""A Selection as compact arrays, for the analyses. All are in the order of the crashes' numbers."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import reduce
from operator import and_
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from blackspot.arrays import Columns
from blackspot.errors import MissingDataError
from blackspot.records.fields import UNKNOWN, Level
from blackspot.records.selection import Condition, Filter, Selection
from blackspot.records.version import Version
from blackspot.stats.coded_table import CodedTable
from blackspot.store import sql
from blackspot.store.engine import few_rows, one_value, query
from blackspot.store.queries.coding import coded, is_small, state_columns
from blackspot.store.results import always_cached, cached, cached_each

LOCATED = "crash.longitude IS NOT NULL"
_FEW_VALUES = 255
_YEAR = "coalesce(crash.year, 0)::SMALLINT"
_SEVERE = "crash.severity IN ('fatal', 'serious')"


@dataclass(frozen=True, eq=False)
class Points(Columns):
    """Located crashes. `year` is 0 where it is not known; `ksi` is true for a fatal or serious crash."""

    crashes: NDArray[np.int32]
    longitude: NDArray[np.float64]
    latitude: NDArray[np.float64]
    year: NDArray[np.int16]
    ksi: NDArray[np.bool_]


def require_places(selection: Selection) -> None:
    if not selection.version.has("longitude"):
        raise MissingDataError(
            f"No crash in “{selection.version.dataset}” has a location, so nothing can be mapped. If its files have "
            "coordinates, import them again and name their coordinate system."
        )


def points(selection: Selection) -> Points:
    return _points(selection, LOCATED)


def precise_points(selection: Selection) -> Points:
    """`points` without the crashes that are known only to a map square, whose midpoint is not where they happened."""
    return _points(selection, LOCATED, f"NOT {is_coarse(selection.version)}")


def precisions(selection: Selection) -> NDArray[np.float64]:
    """How many metres each of `points` may be from where the crash happened; 0 for an exact place."""
    metres = "crash.location_precision_m" if selection.version.has("location_precision_m") else "0"
    (_, found), order = _columns(selection.at("crash"), [f"coalesce({metres}::DOUBLE, 0)"], LOCATED)
    return found.to_numpy()[order]


def _points(selection: Selection, *conditions: str) -> Points:
    require_places(selection)
    columns, order = _columns(selection.at("crash"), ["longitude", "latitude", _YEAR, _SEVERE], *conditions)
    return Points(*(column.to_numpy()[order] for column in columns))


def is_coarse(version: Version) -> str:
    """SQL for whether a crash is known only to a map square."""
    return "(crash.location_precision_m IS NOT NULL)" if version.has("location_precision_m") else "false"


class Placing(NamedTuple):
    """Counts of all `crashes`, the fatal or serious (`ksi`), the `located`, and those placed by a square (`coarse`)."""

    crashes: int
    ksi: int
    located: int
    coarse: int


@always_cached
def placing(selection: Selection) -> Placing:
    crashes = selection.at("crash")
    tests = ("true", _SEVERE, LOCATED, f"{LOCATED} AND {is_coarse(crashes.version)}")
    counts = ", ".join(f"count(*) FILTER ({test}) AS c{i}" for i, test in enumerate(tests))
    return Placing(*few_rows(crashes, f"SELECT {counts} {sql.records(crashes)}")[0])


@dataclass(frozen=True, eq=False)
class Marks:
    """Crashes placed by a name: crash `crashes[i]` is at `along[i]` on the road, link or square `names[on[i]]`."""

    crashes: NDArray[np.int32]
    names: tuple[str, ...]
    on: NDArray[np.int32]
    along: NDArray[np.float64]
    ksi: NDArray[np.bool_]


def marks(selection: Selection, name: str, along: str | None = None, *, precise: bool = False) -> Marks:
    """The crashes that have a value in the stored column `name`, and in `along` if that is given."""
    crashes = Selection(selection.version, filter=selection.filter)
    asked = (crashes, name, along, precise)
    return cached(_marks, *asked) if is_small(crashes.version) else _marks(*asked)


def _marks(crashes: Selection, name: str, along: str | None, precise: bool) -> Marks:
    text, number, known = _marking(crashes.version, name, along, precise)
    (numbers, texts, *others), order = _columns(crashes, [text, number, _SEVERE], *known)
    texts = texts.cast(pa.string())
    names = texts.unique().sort()
    on = pc.index_in(texts, names).to_numpy()[order]
    return Marks(numbers.to_numpy()[order], tuple(names.to_pylist()), on, *(c.to_numpy()[order] for c in others))


@always_cached
def count_marks(selection: Selection, name: str, *, precise: bool = False) -> int:
    """How many crashes `marks` would give."""
    if is_small(selection.version):
        return len(marks(selection, name, precise=precise).crashes)
    crashes = selection.at("crash")
    *_, known = _marking(crashes.version, name, None, precise)
    return int(one_value(crashes, f"SELECT count(*) {sql.records(crashes, *known)}"))


def _marking(version: Version, name: str, along: str | None, precise: bool) -> tuple[str, str, list[str]]:
    """SQL for a mark's name and distance, and the conditions under which a crash has one."""
    text, number = (f"crash.{sql.quoted(column)}" if version.has(column) else "NULL" for column in (name, along or ""))
    text, number = f"{text}::VARCHAR", f"try_cast({number} AS DOUBLE)" if along else "0::DOUBLE"
    known = [f"{text} <> '{UNKNOWN}'", f"isfinite({number})", *([f"NOT {is_coarse(version)}"] if precise else [])]
    return text, number, known


def severe_crashes(selection: Selection) -> NDArray[np.int32]:
    """The numbers of the fatal and serious crashes."""
    (crashes,), order = _columns(selection.at("crash"), [], _SEVERE)
    return crashes.to_numpy()[order]


def coordinates(selection: Selection) -> NDArray[np.float64]:
    """The longitude and latitude of each row of a coded table; NaN where its crash has no location."""
    (_, *axes), order = _columns(selection, ["crash.longitude", "crash.latitude"])
    return np.column_stack([axis.to_numpy()[order] for axis in axes])


def coded_places(selection: Selection, name: str, only: str) -> tuple[NDArray, tuple[str, ...], NDArray[np.float64]]:
    """One variable's codes and states, and the `coordinates`, of the records for which the SQL `only` holds."""
    variable = selection.variable(name)
    (_, values, *axes), order = _columns(selection, [sql.state(variable), "crash.longitude", "crash.latitude"], only)
    codes, states = coded(selection.version, variable, values)
    return codes[order], states, np.column_stack([axis.to_numpy()[order] for axis in axes])


def are_severe(selection: Selection) -> NDArray[np.bool_]:
    """Whether each row of a coded table is of a fatal or serious crash."""
    (_, severe), order = _columns(selection, [_SEVERE])
    return severe.to_numpy()[order]


def years_of(selection: Selection) -> NDArray[np.int16]:
    """The year of each row of a coded table; 0 where it is not known."""
    (_, years), order = _columns(selection, [_YEAR])
    return years.to_numpy()[order]


@dataclass(frozen=True, eq=False)
class Flags:
    """For each record: whether it is `meeting` each list of conditions, and whether all their fields are `recorded`."""

    crashes: NDArray[np.int32]
    years: NDArray[np.int16]
    recorded: NDArray[np.bool_]
    meeting: tuple[NDArray[np.bool_], ...]


def flags(selection: Selection, *lists: Sequence[Condition], only: str = "true") -> Flags:
    known = [f"{sql.state(c.variable)} <> '{UNKNOWN}'" for conditions in lists for c in conditions]
    tests = [" AND ".join(["true", *terms]) for terms in (known, *(map(sql.holds, conditions) for conditions in lists))]
    columns, order = _columns(selection, [_YEAR, *(f"({test})" for test in tests)], only)
    crashes, years, recorded, *meeting = (column.to_numpy()[order] for column in columns)
    return Flags(crashes, years, recorded, tuple(meeting))


def membership(selection: Selection, conditions: Sequence[Condition]) -> tuple[NDArray[np.bool_], NDArray[np.bool_]]:
    """Test each selected crash against conditions.

    Which crashes are known to meet all the conditions, and which are known not to. Others are neither. A crash with no
    person listed, or with one who might meet them, cannot be told from its people.
    """
    fails, cannot_tell, meets = range(3)
    by_level: dict[Level, list[str]] = {}
    for c in conditions:
        unknown = f"{sql.state(c.variable)} = '{UNKNOWN}'"
        verdict = f"CASE WHEN {sql.holds(c)} THEN {meets} WHEN {unknown} THEN {cannot_tell} ELSE {fails} END"
        by_level.setdefault(c.variable.level, []).append(verdict)
    verdicts = by_level.pop("crash", [])
    for level, own in by_level.items():
        records = f"FROM {sql.table(selection.version, level)} WHERE {level}._crash = crash._crash"
        verdicts.append(f"coalesce((SELECT max(least({', '.join(own)})) {records}), {cannot_tell})")
    (_, column), order = _columns(selection.at("crash"), [f"least({', '.join([str(meets), *verdicts])})::TINYINT"])
    found = column.to_numpy()[order]
    return found == meets, found == fails


def coded_table(selection: Selection, names: Sequence[str], *, located_only: bool = False) -> CodedTable:
    """The named variables of every selected record. With `located_only`, crash rows line up with `points`."""
    variables = [selection.variable(name) for name in names]
    conditions = [LOCATED] if located_only else []
    for on_trust in (True, False):
        wanted = state_columns(selection, variables, on_trust=on_trust)
        (crashes, *columns), order = _columns(selection, wanted, *conditions)
        if not any(column.null_count for column in columns):
            break
    # Each column is popped, so that its memory is let go as soon as it has been copied.
    found = [coded(selection.version, variable, columns.pop(0)) for variable in variables]
    states = tuple(own for _, own in found)
    kind = np.min_scalar_type(max(map(len, states), default=1))
    codes = np.empty((len(crashes), len(variables)), dtype=kind, order="F")
    for j in range(len(variables)):
        codes[:, j] = found.pop(0)[0].take(order)
    return CodedTable(codes, tuple(v.field for v in variables), states, crashes.to_numpy()[order])


def _columns(
    selection: Selection, expressions: list[str], *conditions: str
) -> tuple[list[pa.ChunkedArray], NDArray[np.intp]]:
    """The crash number and the expressions, with the order to put them in.

    In a small dataset a query costs more to plan than to run, and a page asks dozens. So each expression is read once
    for all the records, and a filter costs a query for each new test.
    """
    if not is_small(selection.version):
        return _queried(selection, expressions, *conditions)
    whole = Selection(selection.version, selection.level)
    columns = cached_each(_whole_columns, whole, ["crash._crash", *expressions, *map(_is_true, conditions)])
    chosen = reduce(and_, (_selected(whole, part) for part in _parts_of(selection.filter)))
    if selection.filter.among is not None:
        chosen = chosen & np.isin(columns[0].to_numpy(), np.frombuffer(selection.filter.among, np.int32))
    for _ in conditions:
        chosen = chosen & columns.pop().to_numpy().view(bool)
    rows = np.flatnonzero(chosen)
    return [column if len(rows) == len(chosen) else column.take(rows) for column in columns], np.arange(len(rows))


def _is_true(condition: str) -> str:
    return f"coalesce({condition}, false)::UTINYINT"


def _whole_columns(whole: Selection, expressions: list[str]) -> list[pa.ChunkedArray]:
    (_, *columns), order = _queried(whole, expressions)
    return [_compact(column.take(order)) for column in columns]


def _compact(column: pa.ChunkedArray) -> pa.ChunkedArray:
    """Text with few values is kept as numbers, which are quicker to slice and to code."""
    if pa.types.is_string(column.type) and len(column.unique()) <= _FEW_VALUES:
        return column.dictionary_encode()
    return column


def _parts_of(chosen: Filter) -> list[Filter]:
    """Tests that a record passes one by one, without the listed crashes. Those of a page's filters mostly recur."""
    apart = [own for own in chosen.conditions if own.variable.level == "crash" and not own.of_one_party]
    together = tuple(own for own in chosen.conditions if own not in apart)
    rest = replace(chosen, years=None, dates=None, conditions=together, among=None)
    return [Filter(chosen.years, chosen.dates), *(Filter(conditions=(own,)) for own in apart), rest]


@always_cached
def _selected(whole: Selection, chosen: Filter) -> NDArray[np.bool_]:
    """Which of all the records the filter lets through."""
    key = sql.record_order(whole)
    [every] = cached_each(_whole_columns, whole, [key])
    if chosen == Filter():
        return np.ones(len(every), bool)
    selection, selected = replace(whole, filter=chosen), np.zeros(len(every), bool)
    found = query(selection, f"SELECT {key} {sql.records(selection)}")[0]
    selected[every.to_numpy().searchsorted(found.to_numpy())] = True
    return selected


def _queried(
    selection: Selection, expressions: list[str], *conditions: str
) -> tuple[list[pa.ChunkedArray], NDArray[np.intp]]:
    """As `_columns`, by one query. Sorting one key here is cheaper than having DuckDB sort the rows."""
    wanted = ", ".join(
        f"{e} AS c{i}" for i, e in enumerate([sql.record_order(selection), "crash._crash", *expressions])
    )
    key, *columns = query(selection, f"SELECT {wanted} {sql.records(selection, *conditions)}").columns
    return columns, np.argsort(key.to_numpy(), kind="stable")
