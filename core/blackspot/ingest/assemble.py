"""From typed rows of any number of sheets to tables of crashes, vehicles and people."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import reduce
from itertools import pairwise

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from blackspot.ingest import columns, identity, severity
from blackspot.ingest.casualty_counts import with_crash_totals
from blackspot.ingest.excluded_rows import REPEATS, reasons_to_set_aside
from blackspot.ingest.exports import Piece, split_into_exports
from blackspot.ingest.identity import MatchKeys, first_rows
from blackspot.ingest.parts import ON_FOOT, Mask, Part, stacked, whole
from blackspot.ingest.sites import SITE
from blackspot.ingest.spill import Spill
from blackspot.records.fields import FIELDS, SEVERITIES, Level
from blackspot.records.meanings import Check
from blackspot.records.spelling import folded

# Fields of a crash that a source may give for each of its vehicles or people instead.
_AT_ANY_LEVEL = ("adjusted_serious", "injury_based", "speed", "direction", "cause")


@dataclass(frozen=True)
class ExportSpan:
    """The files of one export, and the numbers of its crashes. `is_later` is as in `exports.Export`."""

    names: list[str]
    crashes: range
    is_later: bool


@dataclass(frozen=True)
class Assembly:
    """The tables of crashes, vehicles and people, with what became of each source row.

    `kept` lists each kept row's part, line and crash. `aside` is reason -> the rows' parts and positions. Where there
    are several `exports`, a crash may still be in more than one of them.
    """

    tables: dict[Level, pa.Table]
    kept: pa.Table
    aside: dict[str, tuple[NDArray[np.int32], NDArray[np.intp]]]
    checks: list[Check]
    exports: list[ExportSpan]


def assemble(parts: Sequence[Part], levels: dict[str, Level], spill: Spill, *, stable_key: bool = False) -> Assembly:
    """Join sheets' rows into a table for each level. `levels` keeps the source's own columns where they were before."""
    parts = [replace(part, fields=fields) for part, fields in zip(parts, _spelt_alike(parts, levels), strict=True)]
    pieces, defining, crash, exports = _numbered_by_export(parts, spill, stable_key)
    origin = np.array([i for i, _ in pieces], dtype=np.int32)
    parts = [parts[i] if chosen is None else parts[i].rows(chosen) for i, chosen in pieces]
    own = [pa.table(part.fields).select([name for name in part.fields if name != SITE]) for part in parts]
    starts = np.cumsum([0, *(len(part.lines) for part in parts)])
    of_crashes, count = _are(parts, "crash"), int(crash.max()) + 1
    reasons = reasons_to_set_aside(parts, own, crash)
    kept = ~reduce(np.logical_or, reasons.values())

    def rows(sheets: Mask, chosen: Mask) -> pa.Table:
        spans = {i: slice(starts[i], starts[i + 1]) for i in np.flatnonzero(sheets)}
        found = [own[i].append_column("_crash", pa.array(crash[span])) for i, span in spans.items()]
        return stacked(found, np.concatenate([chosen[span] for span in spans.values()]), spill)

    tables: dict[Level, pa.Table] = {}
    checks: list[Check] = []
    injuries: list[pa.Table] = []
    describing = [rows(of_crashes, kept)] if of_crashes.any() else []
    for level in ("vehicle", "person"):
        if (sheets := _are(parts, level)).any():
            table = rows(sheets, kept)
            shared = _about_the_crash(table, levels, count, is_flat=bool((sheets & defining).any()))
            counted, doubts = with_crash_totals(table, count)
            describing.append(counted.select([name for name in (*shared, "_crash") if name in counted.column_names]))
            if doubts:  # how many were hurt is unknown, but not how badly
                injuries.append(table.select([n for n in (*severity.COUNTS, "_crash") if n in counted.column_names]))
            checks += doubts
            if "person_severity" in table.column_names:
                injuries.append(table.select(["person_severity", "_crash"]))
            if ON_FOOT in table.column_names:  # a pedestrian tells of the crash, but is no vehicle
                table = table.filter(~table[ON_FOOT].fill_null(False).to_numpy()).drop_columns(ON_FOOT)
            tables[level] = _numbered(table.drop_columns(shared), spill)
    # A row that repeats a crash adds nothing to it, but may be the one that says how bad it was.
    evidence = [*describing, *injuries]
    if reasons[REPEATS].any():
        evidence.append(rows(of_crashes, reasons[REPEATS]))
    crashes = _first_values(describing, count, spill)
    worst, compared = severity.worst_ranks(evidence, count, crashes.get("crash_id"))
    tables["crash"] = pa.table(crashes | {"severity": spill.column(columns.Text.from_arrays(worst, SEVERITIES))})
    checks += compared

    lines = pa.chunked_array([part.lines for part in parts], pa.int64())
    source = spill.numbers(np.repeat(origin, np.diff(starts)))

    def in_their_parts(chosen: Mask) -> tuple[NDArray[np.int32], NDArray[np.intp]]:
        found = [np.flatnonzero(chosen[start:stop]) for start, stop in pairwise(starts)]
        found = [at if of is None else np.flatnonzero(of)[at] for at, (_, of) in zip(found, pieces, strict=True)]
        return source[chosen], np.concatenate(found)

    return Assembly(
        tables,
        kept=stacked([pa.table({"source": source, "line": lines, "_crash": crash})], kept, spill),
        aside={reason: in_their_parts(chosen) for reason, chosen in reasons.items()},
        checks=checks,
        exports=exports,
    )


def _numbered_by_export(
    parts: Sequence[Part], spill: Spill, stable_key: bool
) -> tuple[list[Piece], Mask, NDArray[np.int32], list[ExportSpan]]:
    """The pieces of each export in turn, which of them bring crashes into being, and each row's crash."""
    keys = MatchKeys.of([pa.table(part.fields) for part in parts], [part.continues for part in parts], spill.another())
    by_part = [keys[start:stop] for start, stop in pairwise(np.cumsum([0, *(len(part.lines) for part in parts)]))]
    defining, of_crashes = _defining(parts, by_part), _are(parts, "crash")
    exports = split_into_exports(parts, by_part, defining, stable_key)
    pieces: list[Piece] = []
    numbers, spans, first = [], [], 0
    for export in exports:
        own = [(i, rows) for i, rows in export.pieces if rows is None or rows.any()]
        of_pieces = [by_part[i] if rows is None else by_part[i][rows] for i, rows in own]
        sheets, sizes = [i for i, _ in own], [len(piece.reference) for piece in of_pieces]
        crash = identity.number_crashes(
            keys if len(exports) == 1 else MatchKeys.joined(of_pieces),
            np.repeat(defining[sheets], sizes),
            np.repeat(of_crashes[sheets], sizes),
        )
        names = sorted({parts[i].name for i, rows in own if rows is None})
        spans.append(ExportSpan(names, range(first, first + int(crash.max()) + 1), export.is_later))
        numbers.append(np.where(crash >= 0, crash + np.int32(first), crash))
        pieces, first = pieces + own, spans[-1].crashes.stop
    return pieces, defining[[i for i, _ in pieces]], spill.numbers(np.concatenate(numbers)), spans


def _numbered(table: pa.Table, spill: Spill) -> pa.Table:
    """Vehicles or people as they are stored."""
    table = table.rename_columns(["severity" if name == "person_severity" else name for name in table.column_names])
    return table.append_column("_row", spill.column(pa.array(np.arange(table.num_rows, dtype=np.int32))))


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


def _defining(parts: Sequence[Part], keys: Sequence[MatchKeys]) -> Mask:
    """The sheets whose rows bring crashes into being; the others only add to crashes that exist."""
    dated = np.array(["year" in part.fields for part in parts])
    placed = dated | np.array(["longitude" in part.fields for part in parts])
    keyed = np.array(["crash_id" in part.fields for part in parts])
    defining = placed if placed.any() else np.ones(len(parts), dtype=bool)
    crashes = _are(parts, "crash")
    # People and vehicles hang on their crashes, and so do places that are kept in a table of their own.
    for parents, children in ((defining & crashes, ~crashes), (dated & crashes, crashes & ~dated)):
        if parents.any() and (children := defining & keyed & children).any():
            references = np.concatenate([keys[i].reference for i in np.flatnonzero(parents).tolist()])
            for i in np.flatnonzero(children).tolist():
                defining[i] = np.isin(keys[i].reference, references[references >= 0]).mean() <= 0.5
    return defining | ~keyed


def _varies_within_a_crash(column: pa.ChunkedArray, crash: NDArray[np.integer], count: int) -> bool:
    array = whole(column)
    values = columns.codes(array) if pa.types.is_dictionary(array.type) else array.fill_null(-1).to_numpy()
    present = values >= 0
    return bool((values[first_rows(crash, count, present)[crash[present]]] != values[present]).any())


def _about_the_crash(table: pa.Table, levels: dict[str, Level], count: int, *, is_flat: bool) -> list[str]:
    """The columns of a table of people or vehicles that describe the crash as a whole."""
    crash = table["_crash"].to_numpy()

    def is_shared(name: str) -> bool:
        if name in FIELDS and name not in _AT_ANY_LEVEL:
            return FIELDS[name].level == "crash"
        if name.startswith("_") or name == "person_severity" or not is_flat:
            return False
        if name in levels:
            return levels[name] == "crash"
        return not _varies_within_a_crash(table[name], crash, count)

    return [name for name in table.column_names if is_shared(name)]


def _first_values(describing: list[pa.Table], count: int, spill: Spill) -> dict[str, pa.Array]:
    """Each field takes the first value that any of the crash's rows has."""
    found: dict[str, pa.Array] = {"_crash": pa.array(np.arange(count, dtype=np.int32))}
    for table in describing:
        crash = table["_crash"].to_numpy()
        usual = first_rows(crash, count)
        is_in_order = len(crash) == count and bool((usual == np.arange(count)).all())
        for name in table.column_names:
            if name in found and not found[name].null_count:
                continue
            column = whole(table[name])
            if not is_in_order:
                first = first_rows(crash, count, columns.filled(column)) if column.null_count else usual
                column = column.take(pa.array(first, mask=first == len(crash)))
            if name in found:
                either = np.arange(count) + count * ~columns.filled(found[name])
                column = pa.concat_arrays([found[name], column]).take(either)
            found[name] = spill.column(column)
    found.pop("person_severity", None)
    return found
