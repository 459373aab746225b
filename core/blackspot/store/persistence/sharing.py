"""Storing a draft's tables as the segments of an earlier version's, and one more for the rows that differ."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from blackspot.errors import WorkspaceError
from blackspot.store import sql
from blackspot.store.engine import Connection
from blackspot.store.persistence import integrity, segments
from blackspot.store.persistence.segments import Segment
from blackspot.store.persistence.writing import write_table

# So many segments of about one size are merged into one. A row is then rewritten once for each eightfold growth.
MERGED_AT = 8
# Every query has to skip a segment's masked rows, so it is rewritten once they are this share of it, or this many.
_MOST_MASKED_SHARE, _MOST_MASKED = 1 / 16, 20_000
# If more of the crashes than this have changed, it is as quick to work out all of them.
MOST_CHANGED_SHARE = 0.25
_WORTH_SHARING_BYTES = 2000
_KEYS = ("_crash", "source")


def share_folder(connection: Connection, draft: Path, earlier: Path) -> None:
    """Give each whole table in the folder `draft` a list of segments, wherever `earlier` has most of its rows."""
    for table in segments.tables_in(draft):
        if not segments.list_path(table).exists() and table.stat().st_size > _WORTH_SHARING_BYTES:
            _share(connection, table, earlier / table.name)


def _share(connection: Connection, table: Path, earlier: Path) -> None:
    new = sql.parquet(table)
    if not (old := shareable(connection, earlier, types := types_of(connection, new))):
        return
    # DuckDB's own hash of text is too weak to stake a correction on.
    values = (f"md5_number_lower({sql.quoted(n)})" if kind == "VARCHAR" else sql.quoted(n) for n, kind in types.items())
    row = f"{old[0].key} AS key, hash(hash({', '.join(values)}))::HUGEINT AS content"
    connection.execute(f"""
        CREATE OR REPLACE TEMP TABLE differing AS SELECT key
        FROM (SELECT {row}, 1 AS side FROM {new} UNION ALL SELECT {row}, -1 FROM {sql.segments_of(old)})
        GROUP BY 1 HAVING sum(side * content) <> 0 OR sum(side) <> 0 OR key IS NULL""")
    if not connection.execute("FROM differing WHERE key IS NULL").fetchall():
        file, rows = segments.own_file(table), f"(FROM {new} WHERE {old[0].key} IN (FROM differing))"
        if (found := write_changes(connection, file, old, rows, "differing"))[0].file == file:
            file.unlink()  # nothing is shared, so the whole table is all that is needed
        else:
            segments.write_list(table, found)


def types_of(connection: Connection, relation: str) -> dict[str, str]:
    """The types that a relation's columns have once they are stored."""
    described = connection.execute(f"DESCRIBE FROM {relation}").fetchall()
    return {name: "VARCHAR" if kind.startswith("ENUM") else kind for name, kind, *_ in described}


def count_rows(connection: Connection, table: Path) -> int:
    """A stored table's rows. Its files know their lengths, so only the row groups that have masked rows are read."""
    counts = []
    for segment in segments.to_read(table):
        whole = sql.segments_of([replace(segment, masked=())])
        counts.append(f"(SELECT count(*) FROM {whole})")
        if segment.masked:
            masked = f"SELECT unnest({list(segment.masked)}::INTEGER[])"
            span = f"{segment.key} BETWEEN {segment.masked[0]} AND {segment.masked[-1]}"
            counts.append(f"-(SELECT count(*) FROM {whole} WHERE {span} AND {segment.key} IN ({masked}))")
    return int(connection.execute(f"SELECT {' + '.join(counts)}").fetchall()[0][0])


def among(connection: Connection, crashes: str) -> str:
    """SQL for whether a row is of a crash in the table `crashes`. Its ranges let DuckDB skip most of a file."""
    spans = f"SELECT min(_crash), max(_crash) FROM {crashes} t(_crash) GROUP BY _crash // 100000 ORDER BY 1"
    ranges = " OR ".join(f"_crash BETWEEN {low} AND {high}" for low, high in connection.execute(spans).fetchall())
    return f"({ranges or 'false'}) AND _crash IN (FROM {crashes})"


def differences(one: Path, other: Path) -> str:
    """SQL for the crashes whose rows may differ between two tables, to judge by the segments that they share."""
    forms = (segments.listed(t) if segments.are_sound(t) else segments.to_read(t) for t in (one, other))
    sides = [{own.file: own for own in form} for form in forms]
    shared = sides[0].keys() & sides[1].keys()
    masked = sorted({key for file in shared for key in {*sides[0][file].masked} ^ {*sides[1][file].masked}})
    unshared = [own for side in sides for file, own in side.items() if file not in shared]
    found = [f"SELECT _crash FROM {sql.segments_of([own])}" for own in unshared]
    return " UNION ".join([f"SELECT unnest({masked}::INTEGER[]) AS _crash", *found])


def shareable(connection: Connection, table: Path, types: dict[str, str]) -> tuple[Segment, ...]:
    """A table's segments, if it has just these columns. Nothing new is built on a damaged file."""
    key = next((name for name in _KEYS if name in types), None)
    try:
        if key is None or not segments.is_stored(table):
            return ()
        if not (found := segments.listed(table)):
            [(rows,)] = connection.execute(f"SELECT count(*) FROM {sql.parquet(table)}").fetchall()
            found = (Segment(table, rows, key),)
        for segment in found:
            integrity.checked(segment.file)
    except WorkspaceError:
        return ()
    return found if types_of(connection, sql.segments_of(found)) == types else ()


def write_changes(connection: Connection, file: Path, old: Sequence[Segment], rows: str, keys: str) -> list[Segment]:
    """The segments of a table that is `old`, with `rows` in place of all the rows that have one of `keys`.

    `rows` and `keys` are SQL relations. The last segment is `file`, if there is anything to write.
    """
    run, key = connection.execute, old[0].key
    masked = []
    for segment in old:
        live = sql.segments_of([segment])
        found = run(f"SELECT DISTINCT {key} FROM {live} WHERE {key} IN (FROM {keys}) LIMIT {_MOST_MASKED + 1}")
        masked.append(replace(segment, masked=tuple(sorted([*segment.masked, *(own for (own,) in found.fetchall())]))))
    [(count,)] = run(f"SELECT count(*) FROM {rows}").fetchall()
    kept = _to_keep(masked, count)
    merged = [segment for segment in old if segment.file not in {own.file for own in kept}]
    if count or merged:
        if merged:
            rest = f"FROM {sql.segments_of(merged)} WHERE {key} NOT IN (FROM {keys})"
            rows = f"(FROM {rows} UNION ALL BY NAME {rest})"
        kept.append(Segment(file, write_table(connection, f"FROM {rows}", file), key))
    return kept


def _to_keep(old: Sequence[Segment], new_rows: int) -> list[Segment]:
    """The segments that stay as they are. The others' rows are written again, with the new ones."""
    kept = [own for own in old if own.rows and len(own.masked) <= min(_MOST_MASKED, own.rows * _MOST_MASKED_SHARE)]
    new_rows += sum(own.rows for own in old) - sum(own.rows for own in kept)
    while new_rows:
        alike = [own for own in kept if own.rows <= 2 * new_rows]
        if len(alike) < MERGED_AT - 1:
            break
        kept, new_rows = [own for own in kept if own not in alike], new_rows + sum(own.rows for own in alike)
    return kept
