"""Adding an import to a dataset, so that no crash is counted twice and none is silently replaced."""

from typing import Literal

import pandas as pd

from blackspot.errors import DecisionNeededError, FileError
from blackspot.ingest.bench import LEDGER_TABLES, Bench, as_text
from blackspot.records.fields import FIELDS, UNITS
from blackspot.store.sql import literal

OnClash = Literal["replace", "skip", "keep-both"]
# Spreadsheets drop the zeros in front of a reference, or add .0 to it.
REFERENCE = r"regexp_replace(crash_id, '^0*(\d+)(?:\.0)?$', '\1')"


class ClashError(DecisionNeededError):
    """Some references are in the dataset already, with other details. `clashes` shows the two side by side."""

    def __init__(self, count: int, clashes: pd.DataFrame) -> None:
        examples = ", ".join(clashes["Reference"].unique()[:3])
        super().__init__(
            f"{count:,} of these crashes have a reference that the dataset already holds with other details "
            f"({examples}).",
            "on_clash",
            {
                "replace": "They are revisions: replace the earlier records",
                "skip": "Keep the earlier records, and set these aside",
                "keep-both": "They are different crashes: keep both",
            },
        )
        self.clashes = clashes


def append(old: Bench, new: Bench, *, sources_before: int, stable_key: bool, on_clash: OnClash | None) -> Bench | None:
    """Both sets of records together, or None if `new` brings nothing."""
    run = old.connection.execute
    for name, bench in (("old", old), ("new", new)):
        run(f"CREATE TABLE {name}_crashes AS {_signatures(bench, old, new)}")
    run("""CREATE TABLE same AS SELECT n._crash AS new, o._crash AS old
           FROM new_crashes n JOIN old_crashes o USING (signature, occurrence)""")
    # Where references start again each year, one in another year and at another place is simply another crash.
    related = "true" if stable_key else "NOT coalesce(n.year <> o.year AND n.place IS DISTINCT FROM o.place, false)"
    run(f"""CREATE TABLE clashes AS SELECT n._crash AS new, o._crash AS old
            FROM new_crashes n JOIN old_crashes o USING (reference)
            WHERE n._crash NOT IN (SELECT new FROM same) AND o._crash NOT IN (SELECT old FROM same) AND {related}""")
    [(clashing, pairs, older)] = run(
        "SELECT count(DISTINCT new), count(*), count(DISTINCT old) FROM clashes"
    ).fetchall()
    if stable_key and clashing == pairs == older:
        on_clash = on_clash or "replace"
    if clashing and on_clash is None:
        raise ClashError(clashing, _side_by_side(old, new))
    run(f"""CREATE TABLE dropped AS
            SELECT 'new' AS side, new AS _crash, 'The dataset already has this crash' AS reason FROM same
            UNION SELECT 'new', new, 'The dataset has this crash with other details'
                  FROM clashes WHERE {on_clash == "skip"}
            UNION SELECT 'old', old, 'A later file revised this crash' FROM clashes WHERE {on_clash == "replace"}""")
    if not old.rows("FROM new_crashes WHERE _crash NOT IN (SELECT _crash FROM dropped WHERE side = 'new') LIMIT 1"):
        return None

    lacking = [UNITS[level] for level in old.levels if level not in new.levels]
    if lacking and clashing and on_clash == "replace":
        raise FileError(
            f"These files revise {clashing:,} crashes, but have no table of {' or '.join(lacking)}, which the earlier "
            "records would lose. Append all the tables together."
        )
    return stacked(_without_dropped(old, "old"), _without_dropped(new, "new"), first_source=sources_before)


def _without_dropped(bench: Bench, side: str) -> Bench:
    """The rows of a crash that is dropped move from the ledger's kept rows to those set aside."""
    dropped = f"(FROM dropped WHERE side = '{side}')"
    tables = {
        name: f"(SELECT t.* FROM {bench.tables[name]} t ANTI JOIN {dropped} USING (_crash))"
        for name in (*bench.levels, "kept")
    }
    rows = f"SELECT source, line, reason FROM {bench.tables['kept']} JOIN {dropped} USING (_crash)"
    return Bench(
        bench.connection,
        bench.tables | tables | {"set_aside": f"(FROM {bench.tables['set_aside']} UNION ALL BY NAME {rows})"},
    )


def stacked(old: Bench, new: Bench, *, first_source: int, first_crash: int | None = None) -> Bench:
    """`new` below `old`, its records and sources numbered on from there unless told where they start."""
    together = Bench(old.connection, dict(old.tables))
    crash = _next_number(old, "crash", "_crash") if first_crash is None else first_crash
    for table, relation in new.tables.items():
        shifts = {"_crash": crash, "_row": _next_number(old, table, "_row")}
        shifts |= {"source": first_source} if table in LEDGER_TABLES else {}
        moved = ", ".join(f"{name} + {shift} AS {name}" for name, shift in shifts.items() if name in new.types(table))
        above = f"FROM {old.tables[table]} UNION ALL BY NAME" if table in old.tables else ""
        together.tables[table] = f"({above} SELECT * REPLACE ({moved}) FROM {relation})"
    return together


def _next_number(bench: Bench, table: str, column: str) -> int:
    if table not in bench.tables or column not in bench.types(table):
        return 0
    statement = f"SELECT coalesce(max({column}) + 1, 0) FROM {bench.tables[table]}"
    return bench.connection.execute(statement).fetchall()[0][0]


def _signatures(bench: Bench, old: Bench, new: Bench) -> str:
    """A hash of each crash with all its people and vehicles, over the columns that both imports can speak for."""
    hashes, source = [], bench.tables["crash"]
    for level in new.levels:
        shared = set(old.source_columns(level)) if level in old.tables else set()
        own = bench.types(level) if level in bench.tables else {}
        compared = [name for name in new.source_columns(level) if name in shared or name in FIELDS]
        values = [_comparable(name) if name in own else "NULL::TEXT" for name in compared]
        content = f"hash(concat_ws('|', {', '.join(f'coalesce({value}, {literal(chr(30))})' for value in values)}))"
        if level == "crash":
            hashes.append(content)
        elif level in bench.tables:
            sums = f"SELECT _crash, sum({content}) AS _{level} FROM {bench.tables[level]} GROUP BY 1"
            source += f" LEFT JOIN ({sums}) USING (_crash)"
            hashes.append(f"_{level}")
    return f"""
        SELECT *, row_number() OVER (PARTITION BY signature ORDER BY _crash) AS occurrence FROM (
            SELECT _crash, {REFERENCE} AS reference, year, round(longitude, 5) || ' ' || round(latitude, 5) AS place,
                   md5_number(concat_ws('|', {", ".join(hashes)})) AS signature FROM {source})"""


def _comparable(name: str) -> str:
    if name in ("longitude", "latitude"):
        return f"round({name}, 5)::TEXT"
    return REFERENCE if name == "crash_id" else f"lower({as_text(name)})"


def _side_by_side(old: Bench, new: Bench) -> pd.DataFrame:
    def shown(bench: Bench, side: str, title: str) -> str:
        people = (
            f"(SELECT count(*) FROM {bench.tables['person']} AS p WHERE p._crash = c._crash)"
            if "person" in bench.tables
            else "NULL"
        )
        return f"""SELECT crash_id AS "Reference", '{title}' AS "Record", date::TEXT AS "Date", time AS "Time",
                          longitude AS "Longitude", latitude AS "Latitude", severity::TEXT AS "Severity",
                          {people} AS "People"
                   FROM {bench.tables["crash"]} AS c
                   WHERE _crash IN (SELECT {side} FROM (FROM clashes ORDER BY ALL LIMIT 500))"""

    return old.connection.execute(
        f"{shown(old, 'old', 'In the dataset')} UNION ALL {shown(new, 'new', 'New')} ORDER BY 1, 2"
    ).df()
