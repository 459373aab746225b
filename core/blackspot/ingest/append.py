"""Adding an import to a dataset, so that no crash is counted twice and none is silently replaced."""

from collections.abc import Collection
from typing import Literal

import pandas as pd

from blackspot.errors import DecisionNeededError, FileError
from blackspot.ingest.bench import LEDGER_TABLES, Bench, as_text
from blackspot.ingest.derive import as_key
from blackspot.ingest.mapping.keys import is_row_number
from blackspot.records.fields import FIELDS, UNITS, Level, field_named
from blackspot.store.sql import listed, literal

OnClash = Literal["replace", "skip", "keep-both"]
REFERENCE = as_key("crash_id")
_SIDES = {"old": "In the dataset", "new": "New"}
_MOST_SHOWN = 500


class ClashError(DecisionNeededError):
    """Some crashes are in the dataset already, with other details. `clashes` shows the two side by side."""

    def __init__(self, count: int, clashes: pd.DataFrame) -> None:
        examples = ", ".join(clashes["Reference"].fillna(clashes["Date"]).unique()[:3])
        known_by = "date and time or place" if clashes["Reference"].isna().any() else "reference"
        super().__init__(
            f"The dataset has other details under the same {known_by} for {count:,} of these crashes ({examples}).",
            "on_clash",
            {
                "replace": "They are revisions: replace the earlier records",
                "skip": "Keep the earlier records, and set these aside",
                "keep-both": "They are different crashes: keep both",
            },
        )
        self.clashes = clashes


def append(
    old: Bench,
    new: Bench,
    *,
    sources_before: int,
    read_before: Collection[int],
    stable_key: bool,
    on_clash: OnClash | None,
) -> tuple[Bench, list[str]] | None:
    """Both sets of records together, with what the user should check; or None if `new` brings nothing.

    `read_before` are those of the new sources that the dataset has had already.
    """
    run = old.connection.execute
    compared = _compared(old, new)
    run(f"CREATE TABLE new_crashes AS {_signatures(new, compared)}")
    run(f"CREATE TABLE old_crashes AS {_signatures(_within_reach(old, compared['crash']), compared)}")
    run("""CREATE TABLE same AS SELECT n._crash AS new, o._crash AS old
           FROM new_crashes n JOIN old_crashes o USING (signature, occurrence)""")
    run("CREATE TABLE new_only AS FROM new_crashes WHERE _crash NOT IN (SELECT new FROM same)")
    run("CREATE TABLE old_only AS FROM old_crashes WHERE _crash NOT IN (SELECT old FROM same)")
    run(f"CREATE TABLE clashes AS {_clashes(stable_key)}")
    # An old file that is given again beside a new one must not undo the revisions since.
    stale = f"SELECT _crash FROM {new.tables['kept']} GROUP BY 1 HAVING bool_and(source IN {listed(read_before)})"
    run(f"CREATE TABLE stale AS {stale}")
    run("DELETE FROM clashes WHERE new IN (FROM stale)")
    [(clashing, pairs, older, keyed)] = run(
        "SELECT count(DISTINCT new), count(*), count(DISTINCT old), count(*) FILTER (keyed) FROM clashes"
    ).fetchall()
    if stable_key and clashing == pairs == older == keyed:
        on_clash = on_clash or "replace"
    if clashing and on_clash is None:
        raise ClashError(clashing, _side_by_side(old, new, compared["crash"]))
    run(f"""CREATE TABLE dropped AS
            SELECT 'new' AS side, new AS _crash, 'The dataset already has this crash' AS reason FROM same
            UNION SELECT 'new', _crash, 'The dataset has had this file before'
                  FROM stale SEMI JOIN new_only USING (_crash)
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
    together = stacked(_without_dropped(old, "old"), _without_dropped(new, "new"), first_source=sources_before)
    return together, _doubts(old)


def _within_reach(old: Bench, compared: list[str]) -> Bench:
    """Only the crashes that one of `new_crashes` could be, so that a month is not compared with all the years."""
    tests = [f"{REFERENCE} IN (SELECT reference FROM new_crashes)", "date IN (SELECT date FROM new_crashes)"]
    # Two crashes are the same only if all that is compared agrees.
    tests.append("crash_id IS NULL" if "crash_id" in compared else "date IS NULL" if "date" in compared else "true")
    old.connection.execute(f"CREATE TABLE near AS SELECT _crash FROM {old.tables['crash']} WHERE {' OR '.join(tests)}")
    near = {str(n): f"(SELECT t.* FROM {old.tables[n]} t SEMI JOIN near USING (_crash))" for n in old.levels}
    return Bench(old.connection, near)


def _clashes(stable_key: bool) -> str:
    """Pairs that seem to be one crash though their details differ. `keyed` if a reference says so."""
    # Where references start again each year, one in another year and at another place is simply another crash.
    related = "true" if stable_key else "NOT coalesce(n.year <> o.year AND n.place IS DISTINCT FROM o.place, false)"
    unkeyed = [
        f"""SELECT n._crash, o._crash, false FROM new_only n JOIN old_only o USING (date, {agreeing})
            WHERE (n.reference IS NULL OR o.reference IS NULL) AND coalesce(n.{other} = o.{other}, true)"""
        for agreeing, other in (("time", "place"), ("place", "time"))
    ]
    return f"""SELECT n._crash AS new, o._crash AS old, true AS keyed
               FROM new_only n JOIN old_only o USING (reference) WHERE {related} UNION {" UNION ".join(unkeyed)}"""


def _doubts(bench: Bench) -> list[str]:
    """With no reference, time or place, a revised crash cannot be told from a new one."""
    [(added,)] = bench.connection.execute("""
        SELECT count(*) FROM new_only
        WHERE reference IS NULL AND time IS NULL AND place IS NULL AND _crash NOT IN (FROM stale)
          AND (date IS NULL OR date IN (SELECT date FROM old_only))""").fetchall()
    note = (
        f"Crashes that were added with no reference, time or place to tell them from earlier ones: {added:,}. "
        "Any that revise an earlier record now count twice."
    )
    return [note] if added else []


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


def _compared(old: Bench, new: Bench) -> dict[Level, list[str]]:
    """The columns that both imports can speak for.

    Under a reference, a known field that only one of them fills is a revision. With none, it would make every crash
    look new, so it is passed over, and so is a column that merely numbers an export's rows.
    """
    keyed = all("crash_id" in _filled(bench, "crash", ["crash_id"]) for bench in (old, new))
    found = {}
    for level in new.levels:
        names, shared = new.source_columns(level), old.source_columns(level) if level in old.tables else []
        if keyed:
            found[level] = [name for name in names if name in shared or name in FIELDS]
        else:
            names = [name for name in names if name in shared and not is_row_number(name)]
            found[level] = _filled(old, level, _filled(new, level, names))
    return {level: names for level, names in found.items() if names or level == "crash"}


def _filled(bench: Bench, level: Level, names: list[str]) -> list[str]:
    if not names:
        return []
    counts = ", ".join(f"count({as_text(name)})" for name in names)
    [row] = bench.connection.execute(f"SELECT {counts} FROM {bench.tables[level]}").fetchall()
    return [name for name, count in zip(names, row, strict=True) if count]


def _signatures(bench: Bench, compared: dict[Level, list[str]]) -> str:
    """A hash of each crash with all its people and vehicles."""
    hashes, source = [], bench.tables["crash"]
    for level, names in compared.items():
        own = bench.types(level) if level in bench.tables else {}
        values = [_comparable(name) if name in own else "NULL::TEXT" for name in names] or ["NULL::TEXT"]
        content = f"hash(concat_ws('|', {', '.join(f'coalesce({value}, {literal(chr(30))})' for value in values)}))"
        if level == "crash":
            hashes.append(content)
        elif level in bench.tables:
            sums = f"SELECT _crash, sum({content}) AS _{level} FROM {bench.tables[level]} GROUP BY 1"
            source += f" LEFT JOIN ({sums}) USING (_crash)"
            hashes.append(f"_{level}")
    return f"""
        SELECT *, row_number() OVER (PARTITION BY signature ORDER BY _crash) AS occurrence FROM (
            SELECT _crash, {REFERENCE} AS reference, year, date, time::TEXT AS time,
                   round(longitude, 5) || ' ' || round(latitude, 5) AS place,
                   md5_number(concat_ws('|', {", ".join(hashes)})) AS signature FROM {source})"""


def _comparable(name: str) -> str:
    if name in ("longitude", "latitude"):
        return f"round({name}, 5)::TEXT"
    return REFERENCE if name == "crash_id" else f"lower({as_text(name)})"


def _side_by_side(old: Bench, new: Bench, compared: list[str]) -> pd.DataFrame:
    def shown(bench: Bench, side: str) -> str:
        own = bench.types("crash")
        people = (
            f"(SELECT count(*) FROM {bench.tables['person']} AS p WHERE p._crash = c._crash)"
            if "person" in bench.tables
            else "NULL"
        )
        values = ", ".join(_comparable(name) if name in own else "NULL" for name in compared)
        return f"""SELECT _crash AS {side}, [{values}]::TEXT[] AS {side}_values, crash_id AS "Reference",
                          {literal(_SIDES[side])} AS "Record", date::TEXT AS "Date", time::TEXT AS "Time",
                          longitude AS "Longitude", latitude AS "Latitude", severity::TEXT AS "Severity",
                          {people} AS "People"
                   FROM {bench.tables["crash"]} AS c WHERE _crash IN (SELECT {side} FROM pairs)"""

    differing = "".join(
        f", if(old_values[{i}] IS DISTINCT FROM new_values[{i}], {literal(field_named(name).label)}, NULL)"
        for i, name in enumerate(compared, start=1)
    )
    return old.connection.execute(f"""
        WITH pairs AS (FROM clashes ORDER BY ALL LIMIT {_MOST_SHOWN}),
             earlier AS ({shown(old, "old")}), later AS ({shown(new, "new")}),
             differences AS (
                 SELECT new, min(coalesce(nullif(concat_ws(', ', NULL{differing}), ''), 'People or vehicles'))
                        AS "Differs in"
                 FROM pairs JOIN earlier USING (old) JOIN later USING (new) GROUP BY 1)
        SELECT * EXCLUDE (old, old_values), NULL AS "Differs in" FROM earlier
        UNION ALL SELECT * EXCLUDE (new, new_values) FROM later JOIN differences USING (new)
        ORDER BY 1, 3, 4, 2""").df()
