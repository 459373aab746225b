"""The staging area: records as their sources give them, in DuckDB, to be appended to, cleaned and published."""

from collections import defaultdict
from collections.abc import Mapping, Sequence, Set
from dataclasses import dataclass, field, replace

import pyarrow as pa

from blackspot.ingest.derive import ALWAYS
from blackspot.records.fields import DISPLACED, FIELDS, Level
from blackspot.records.version import NO_REFERENCE, Version
from blackspot.store.engine import Connection
from blackspot.store.persistence import sharing, writing
from blackspot.store.persistence.segments import is_stored
from blackspot.store.sql import listed, literal, parquet, quoted

# In front of a gathered column's name, for what the source itself said; without it a correction could not be undone.
STATED = "_stated_"
# Tables that account for the sources' rows, and are stored beside the records.
LEDGER_TABLES = ("kept", "set_aside", "unreadable")


@dataclass
class Staging:
    """Records that are staged in DuckDB. `tables` maps each level, and each of LEDGER_TABLES, to a SQL relation.

    `labels` has, for some fields of text, every value that they have at any level.
    """

    connection: Connection
    tables: dict[str, str] = field(default_factory=dict)
    labels: Mapping[str, Set[str]] = field(default_factory=dict)
    _described: dict[str, dict[str, str]] = field(default_factory=dict, repr=False)

    @property
    def levels(self) -> list[Level]:
        return [level for level in ALWAYS if level in self.tables]

    def types(self, table: str) -> dict[str, str]:
        if (relation := self.tables[table]) not in self._described:
            described = self.connection.execute(f"DESCRIBE FROM {relation}").fetchall()
            self._described[relation] = {name: kind for name, kind, *_ in described}
        return self._described[relation]

    def rows(self, statement: str) -> list[dict[str, object]]:
        result = self.connection.execute(statement)
        names = [name for name, *_ in result.description]
        return [dict(zip(names, row, strict=True)) for row in result.fetchall()]

    def gathered(self, level: Level) -> list[str]:
        """The columns that take their values from another level too, once they are published."""
        names = set()
        if level == "crash" and len(self.levels) > 1:
            names = {name for name in FIELDS if name.startswith("involves_") or name == "visitor"}
        elif level == "person" and "vehicle" in self.tables and "vehicle_type" in self.types("vehicle"):
            names = {"vehicle_type"}
        return sorted(names & self.types(level).keys())

    def source_columns(self, level: Level) -> list[str]:
        """The columns that a level's own records decide."""
        gathered = self.gathered(level)
        return sorted(name for name in self.types(level) if not name.startswith("_") and name not in gathered)


def as_text(name: str) -> str:
    return f"nullif({quoted(name)}::VARCHAR, 'unknown')"


def from_arrow(connection: Connection, tables: Mapping[str, pa.Table]) -> Staging:
    staging = Staging(connection, labels=_labels([tables[level] for level in ALWAYS if level in tables]))
    for name, table in tables.items():
        connection.register(f"read_{name}", table)
        always = next((types for level, types in ALWAYS.items() if level == name), {})
        lacking = "".join(f", NULL::{kind} AS {c}" for c, kind in always.items() if c not in table.column_names)
        staging.tables[name] = f"(SELECT *{lacking} FROM read_{name})"
    return staging


def _labels(tables: Sequence[pa.Table]) -> dict[str, set[str]]:
    """The values of the columns that have few."""
    found: dict[str, set[str]] = {}
    for name in {name for table in tables for name in table.column_names}:
        chunks = [chunk for table in tables if name in table.column_names for chunk in table[name].chunks]
        if all(pa.types.is_dictionary(own.type) and len(own.dictionary) <= writing.MOST_LABELS for own in chunks):
            found[name] = {value for own in chunks for value in own.dictionary.to_pylist() if value is not None}
    return found


def from_version(connection: Connection, version: Version) -> Staging:
    """Stage a version without its cleaning: removed crashes come back, edited values revert, and derived fields go."""
    version = version.as_imported()
    staging = Staging(connection, {name: parquet(version.table(name)) for name in LEDGER_TABLES})
    for level in version.manifest.columns:
        staging.tables[level] = parquet(version.table(level))
        if is_stored(version.table(f"removed_{level}")):
            staging.tables[level] = (
                f"(FROM {staging.tables[level]} UNION ALL BY NAME FROM {parquet(version.table(f'removed_{level}'))})"
            )
    for level in staging.levels:
        dropped = {*staging.gathered(level), *(name for name, known in FIELDS.items() if known.derived)}
        moved = {} if version.manifest.derives_conflicts else DISPLACED
        dropped -= moved.keys()
        names = [f"{quoted(n)} AS {quoted(n.removeprefix(STATED))}" for n in staging.types(level) if n not in dropped]
        staging.tables[level] = f"(SELECT {', '.join(names)} FROM {staging.tables[level]})"
        staging.tables[level] = edited(staging, level, parquet(version.table("edits")), "was")
        if renamed := [f"{old} AS {quoted(new)}" for old, new in moved.items() if old in staging.types(level)]:
            staging.tables[level] = f"(SELECT * RENAME ({', '.join(renamed)}) FROM {staging.tables[level]})"
    is_made = f"starts_with(crash_id, '{NO_REFERENCE}')"
    if staging.rows(f"SELECT 1 FROM {staging.tables['crash']} WHERE {is_made} LIMIT 1"):  # the files' statistics tell
        own = f"if({is_made}, NULL, crash_id) AS crash_id"
        staging.tables["crash"] = f"(SELECT * REPLACE ({own}) FROM {staging.tables['crash']})"
    return staging


def with_labels(staging: Staging, version: Version) -> Staging:
    """Give a staged version the `labels` of its free fields. Its files tell them faster than the staged tables."""
    found: dict[str, set[str]] = defaultdict(set)
    for level in staging.levels:
        names = [name for name, kind in staging.types(level).items() if has_free_labels(name) and kind == "VARCHAR"]
        for table in filter(is_stored, (version.as_imported().table(own) for own in (level, f"removed_{level}"))):
            stored = sharing.types_of(staging.connection, parquet(table))  # a displaced column has its old name there
            for name, own in writing.labels_in(staging.connection, parquet(table), stored.keys() & names).items():
                found[name].update(own)
    edited = f"SELECT DISTINCT field, was FROM {parquet(version.table('edits'))} WHERE field IN {listed(found)}"
    for name, was in staging.connection.execute(f"{edited} AND was NOT NULL").fetchall():
        found[name].add(was)
    return replace(staging, labels={name: own for name, own in found.items() if len(own) <= writing.MOST_LABELS})


def has_free_labels(name: str) -> bool:
    """Whether a column is a known field whose values are the source's own words, such as the names of roads."""
    return name in FIELDS and FIELDS[name].has_free_labels


def with_references(staging: Staging) -> Staging:
    """Give each crash that lacks a reference one that depends on its content and on nothing else."""
    crashes = staging.tables["crash"]
    if not staging.rows(f"SELECT 1 FROM {crashes} WHERE crash_id IS NULL LIMIT 1"):
        return staging
    content = ", ".join(f"{literal(name)} || {as_text(name)}" for name in staging.source_columns("crash"))
    digests = f"SELECT _crash, left(md5(concat_ws('|', {content})), 10) AS _digest FROM {crashes}"
    # Duplicates say how many they are, so that the removal of one lapses once the source itself has dropped one.
    occurrence = """row_number() OVER (PARTITION BY _digest ORDER BY _crash)
                    || coalesce('of' || nullif(count(*) OVER (PARTITION BY _digest), 1), '')"""
    staging.connection.execute(f"""
        CREATE OR REPLACE TABLE made_references AS
        SELECT _crash, '{NO_REFERENCE}' || _digest || '-' || {occurrence} AS _made
        FROM ({digests} WHERE crash_id IS NULL)""")
    replaced = "* EXCLUDE (_made) REPLACE (coalesce(crash_id, _made) AS crash_id)"
    named = f"(SELECT {replaced} FROM {crashes} LEFT JOIN made_references USING (_crash))"
    labels = {name: own for name, own in staging.labels.items() if name != "crash_id"}
    return replace(staging, tables=staging.tables | {"crash": named}, labels=labels)


def row_number(level: Level) -> str:
    """The column that numbers a level's records."""
    return "_crash" if level == "crash" else "_row"


def edited(staging: Staging, level: Level, edits: str, side: str) -> str:
    """SQL for a level's records with each edited value replaced by its `was` or its `now`."""
    own = f"{edits} WHERE level = '{level}'"
    names = [str(row["field"]) for row in staging.rows(f"SELECT DISTINCT field FROM {own} ORDER BY 1")]
    if not names:
        return staging.tables[level]
    types = staging.types(level)
    # DuckDB drops the join from a statement that reads no edited field, but only if its right side has no WHERE.
    tests = [f"level = '{level}' AND field = {literal(name)}" for name in names]
    spread = ", ".join(f"bool_or({t}) AS _is_{i}, max(if({t}, {side}, NULL)) AS _to_{i}" for i, t in enumerate(tests))
    changed = {
        name: f"CASE WHEN _is_{i} THEN _to_{i}::{types[name]} ELSE {quoted(name)} END" for i, name in enumerate(names)
    }
    fields = ", ".join(f"{changed.get(name, quoted(name))} AS {quoted(name)}" for name in types)
    by_record = f"SELECT record AS _edited, {spread} FROM {edits} GROUP BY 1"
    return f"(SELECT {fields} FROM {staging.tables[level]} LEFT JOIN ({by_record}) ON _edited = {row_number(level)})"
