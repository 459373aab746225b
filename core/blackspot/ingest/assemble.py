"""From typed rows of any number of sheets to tables of crashes, vehicles and people."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
import pyarrow as pa
from numpy.typing import NDArray

from blackspot.errors import FileError
from blackspot.ingest import columns, identity
from blackspot.ingest.identity import Clues, Numbers
from blackspot.records.fields import FIELDS, SEVERITIES, Level
from blackspot.records.spelling import folded

Mask = NDArray[np.bool_]
_COUNTS = ("killed", "seriously_injured", "slightly_injured", "injured")
REPEATS = "It repeats a crash that another row gives"
_RANK = {severity: rank for rank, severity in enumerate(SEVERITIES)}


@dataclass(frozen=True)
class Part:
    """One sheet's typed rows. Sheets with the same `kind` were read by the same table of the profile."""

    name: str
    rows_are: Level
    kind: int
    fields: dict[str, pa.Array]
    lines: NDArray[np.int64]


@dataclass(frozen=True)
class Assembly:
    """`kept` lists each kept row's part, line and crash. `aside` is reason -> rows, as (part, position in it)."""

    tables: dict[Level, pa.Table]
    kept: pa.Table
    aside: dict[str, list[tuple[int, int]]]


def assemble(parts: Sequence[Part], levels: dict[str, Level]) -> Assembly:
    """`levels` says where an earlier import put the source's own columns, so that an append puts them there too."""
    own = [pa.table(fields) for fields in _spelt_alike(parts, levels)]
    sizes = [len(part.lines) for part in parts]
    source = np.repeat(np.arange(len(parts), dtype=np.int32), sizes)
    clues = Clues.of(own)
    defining = _defining(parts, clues, source)
    is_crash_row = np.array([part.rows_are == "crash" for part in parts])[source]
    crash = identity.number_crashes(clues, defining[source], is_crash_row)
    reasons = _reasons_to_set_aside(parts, own, crash, source, defining)
    kept = ~np.logical_or.reduce(list(reasons.values()))
    starts = np.cumsum([0, *sizes])
    own = [
        table.append_column("_crash", pa.array(crash[a:b].astype(np.int32)))
        for table, a, b in zip(own, starts, starts[1:], strict=False)
    ]

    def rows(wanted: Mask, chosen: Mask) -> pa.Table:
        found = [(own[i], chosen[starts[i] : starts[i + 1]]) for i in np.flatnonzero(wanted)]
        return _stacked([table if mask.all() else table.filter(mask) for table, mask in found])

    count = int(crash.max()) + 1
    tables: dict[Level, pa.Table] = {}
    describing = [rows(is_crashes, kept)] if (is_crashes := _are(parts, "crash")).any() else []
    for level in ("vehicle", "person"):
        if (wanted := _are(parts, level)).any():
            table = rows(wanted, kept)
            shared = _about_the_crash(table, levels, count, is_flat=bool((wanted & defining).any()))
            describing.append(_with_totals(table.select([*shared, "_crash"]), count))
            table = table.drop_columns(shared).append_column(
                "_row", pa.array(np.arange(table.num_rows, dtype=np.int32))
            )
            tables[level] = table.rename_columns(
                {"person_severity": "severity"} if "person_severity" in table.column_names else {}
            )
    repeats = [rows(is_crashes, reasons[REPEATS])] if reasons[REPEATS].any() else []
    tables["crash"] = _crashes(describing, repeats, tables.get("person"), count)
    aside = {
        why: [(int(source[r]), int(r - starts[source[r]])) for r in np.flatnonzero(m)] for why, m in reasons.items()
    }
    lines = np.concatenate([part.lines for part in parts])
    return Assembly(
        tables, pa.table({"source": source[kept], "line": lines[kept], "_crash": crash[kept].astype(np.int32)}), aside
    )


def _are(parts: Sequence[Part], level: str) -> Mask:
    return np.array([part.rows_are == level for part in parts])


def _spelt_alike(parts: Sequence[Part], levels: dict[str, Level]) -> list[dict[str, pa.Array]]:
    """A column that is “Road_Type” one year and “road type” the next is one column."""
    spelling = {folded(name) or name: name for name in levels if name not in FIELDS}
    renamed = []
    for part in parts:
        fields: dict[str, pa.Array] = {}
        for name, column in part.fields.items():
            usual = name if name in FIELDS else spelling.setdefault(folded(name) or name, name)
            fields[name if usual != name and (usual in fields or usual in part.fields) else usual] = column
        renamed.append(fields)
    return renamed


def _stacked(tables: Sequence[pa.Table]) -> pa.Table:
    return pa.concat_tables(tables, promote_options="default").combine_chunks()


def _defining(parts: Sequence[Part], clues: Clues, source: NDArray[np.int32]) -> Mask:
    """The sheets whose rows bring crashes into being; the others only add to crashes that exist."""
    placed = np.array([bool(part.fields.keys() & {"year", "longitude"}) for part in parts])
    keyed = np.array(["crash_id" in part.fields for part in parts])
    defining = placed if placed.any() else np.ones(len(parts), dtype=bool)
    for level in ("crash", "vehicle"):
        parents = defining & _are(parts, level)
        children = np.flatnonzero(defining & keyed & ~parents & ~_are(parts, "crash"))
        if parents.any() and len(children):
            references = clues.reference[parents[source] & (clues.reference >= 0)]
            for i in children:
                defining[i] = level == "vehicle" or np.isin(clues.reference[source == i], references).mean() <= 0.5
    return defining | ~keyed


def _reasons_to_set_aside(
    parts: Sequence[Part], own: Sequence[pa.Table], crash: Numbers, source: NDArray[np.int32], defining: Mask
) -> dict[str, Mask]:
    for part, matched in zip(parts, np.bincount(source, crash >= 0), strict=True):
        if not matched:
            raise FileError(
                f"No row of {part.name} matches a crash in the other files. Check that they cover the same period."
            )
    repeats, overlap = np.zeros(len(crash), dtype=bool), np.zeros(len(crash), dtype=bool)
    groups: dict[object, list[int]] = {}
    for i, part in enumerate(parts):
        groups.setdefault((part.rows_are, "defining" if defining[i] else part.kind), []).append(i)
    for members in groups.values():
        rows = np.flatnonzero(np.isin(source, members) & (crash >= 0))
        if len(members) > 1 and (defining[members[0]] or parts[members[0]].rows_are == "crash"):
            # Where files overlap, the last one given has the crash, with all its people.
            last = np.zeros(crash.max() + 1, dtype=np.int32)
            np.maximum.at(last, crash[rows], source[rows])
            overlap[rows] = source[rows] != last[crash[rows]]
        elif len(members) > 1:
            overlap[rows] = _given_again([own[i] for i in members], crash, source, members)
        if parts[members[0]].rows_are == "crash":
            rows = rows[~overlap[rows]]
            repeats[rows] = _first_rows(crash[rows], int(crash.max()) + 1)[crash[rows]] != np.arange(len(rows))
    return {
        "No crash has its reference": crash == identity.NO_CRASH,
        "Its reference is shared by several crashes, and it does not say which is its own": crash
        == identity.SEVERAL_CRASHES,
        "Another file gives the same record": overlap,
        REPEATS: repeats,
    }


def _given_again(tables: list[pa.Table], crash: Numbers, source: NDArray[np.int32], members: list[int]) -> Mask:
    """Identical rows in one file are different people; in two files they are the same people twice."""
    everyone = np.flatnonzero(np.isin(source, members))
    frame = pd.DataFrame({"_crash": crash[everyone], "_source": source[everyone]})
    frame = frame[frame["_crash"] >= 0]
    shared = frame[frame.groupby("_crash")["_source"].transform("nunique") > 1]
    again = pd.Series(False, frame.index)
    if len(shared):
        content = _stacked(tables).drop_columns(["crash_id"]).take(shared.index.to_numpy()).to_pandas()
        shared = shared.assign(content=pd.util.hash_pandas_object(content, index=False).to_numpy())
        shared = shared.assign(occurrence=shared.groupby(["_crash", "_source", "content"]).cumcount())
        again[shared.index] = shared.duplicated(["_crash", "content", "occurrence"], keep="last")
    return again.to_numpy()


def _first_rows(crash: NDArray[np.integer], count: int, among: Mask | None = None) -> Numbers:
    """The first row of each crash, or the number of rows if it has none."""
    rows = np.arange(len(crash)) if among is None else np.flatnonzero(among)
    first = np.full(count, len(crash))
    np.minimum.at(first, crash[rows], rows)
    return first


def _varies_within_a_crash(column: pa.ChunkedArray, crash: NDArray[np.integer], count: int) -> bool:
    array = column.combine_chunks()
    values = columns.codes(array) if pa.types.is_dictionary(array.type) else array.fill_null(-1).to_numpy()
    present = values >= 0
    return bool((values[_first_rows(crash, count, present)[crash[present]]] != values[present]).any())


def _about_the_crash(table: pa.Table, levels: dict[str, Level], count: int, *, is_flat: bool) -> list[str]:
    """The columns of a table of people or vehicles that describe the crash as a whole."""
    crash = table["_crash"].to_numpy()

    def is_shared(name: str) -> bool:
        if name in FIELDS and name not in ("adjusted_serious", "injury_based", "speed", "direction", "cause"):
            return FIELDS[name].level == "crash"
        if name.startswith("_") or name == "person_severity" or not is_flat:
            return False
        if name in levels:
            return levels[name] == "crash"
        return not _varies_within_a_crash(table[name], crash, count)

    return [name for name in table.column_names if is_shared(name)]


def _with_totals(table: pa.Table, count: int) -> pa.Table:
    """Where “killed” differs between the rows of a crash, it counts that row's own people, and is summed."""
    crash = table["_crash"].to_numpy()
    names = [name for name in _COUNTS if name in table.column_names]
    if any(_varies_within_a_crash(table[name], crash, count) for name in names):
        for name in names:
            sums = np.bincount(crash, table[name].fill_null(0).to_numpy(), count).astype(np.int32)
            table = table.set_column(table.column_names.index(name), name, pa.array(sums[crash]))
    return table


def _crashes(describing: list[pa.Table], repeats: list[pa.Table], people: pa.Table | None, count: int) -> pa.Table:
    """Each field takes the first value that any of the crash's rows has; severity takes the worst."""
    ranks = np.full(count, _RANK["unknown"], dtype=np.int32)
    for table in (*describing, *repeats, *([people] if people is not None else [])):
        np.minimum.at(ranks, table["_crash"].to_numpy(), _severity_ranks(table))
    found: dict[str, pa.Array] = {"_crash": pa.array(np.arange(count, dtype=np.int32))}
    for table in describing:
        crash = table["_crash"].to_numpy()
        usual = _first_rows(crash, count)
        is_in_order = len(crash) == count and bool((usual == np.arange(count)).all())
        for name in table.column_names:
            if name in found and not found[name].null_count:
                continue
            column = table[name].combine_chunks()
            if not is_in_order:
                first = _first_rows(crash, count, columns.filled(column)) if column.null_count else usual
                column = column.take(pa.array(first, mask=first == len(crash)))
            if name in found:
                either = np.arange(count) + count * ~columns.filled(found[name])
                column = pa.concat_arrays([found[name], column]).take(either)
            found[name] = column
    found.pop("person_severity", None)
    return pa.table(found | {"severity": columns.Text.from_arrays(ranks, SEVERITIES)})


def _severity_ranks(table: pa.Table) -> NDArray[np.int32]:
    """The worst of what a row's label and its counts of the dead and injured say."""
    ranks = np.full(table.num_rows, _RANK["unknown"], dtype=np.int32)
    for name in {"severity", "person_severity"} & set(table.column_names):
        labels = table[name].combine_chunks()
        ranks = np.minimum(
            ranks, columns.spread(labels, [_RANK[v] for v in labels.dictionary.to_pylist()], _RANK["unknown"])
        )
    if not set(table.column_names) & set(_COUNTS):
        return ranks
    killed, serious, slight, injured, casualties = (
        table[name].fill_null(-1).to_numpy() if name in table.column_names else np.full(table.num_rows, -1)
        for name in (*_COUNTS, "casualty_count")
    )
    hurt = (injured > 0) | ((casualties > 0) & (killed == 0) & (injured < 0) & (slight < 0))
    nobody = (injured == 0) | (casualties == 0) | ((serious == 0) & (slight == 0))
    counted = np.select(
        [
            killed > 0,
            serious > 0,
            (slight > 0) | (hurt & (serious == 0)),
            hurt,
            nobody & ("killed" in table.column_names),
        ],
        [_RANK[name] for name in ("fatal", "serious", "slight", "injury", "damage_only")],
        _RANK["unknown"],
    )
    return np.minimum(ranks, counted)
