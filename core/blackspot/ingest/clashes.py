"""Finding conflicts between two sets of records: the crashes that both have, but with different details."""

from collections.abc import Collection
from dataclasses import dataclass

import pandas as pd

from blackspot.geo.distance import distance_sql
from blackspot.ingest.derive import as_key
from blackspot.ingest.identity import NEAR_M, NEAR_MINUTES
from blackspot.ingest.mapping.proposal.keys import is_row_number
from blackspot.ingest.staging import Staging, as_text
from blackspot.records.fields import FIELDS, Level, field_named
from blackspot.store.sql import listed, literal, quoted

REFERENCE = as_key("crash_id")
_MOST_SHOWN = 500
WORKING_TABLES = ("new_crashes", "near", "old_crashes", "same", "new_only", "old_only", "clashes", "stale")


@dataclass(frozen=True)
class Sides:
    """The names of files that were given together. `is_in_order` if their records show which is the later."""

    old: str
    new: str
    is_in_order: bool


def find_clashes(
    old: Staging, new: Staging, compared: dict[Level, list[str]], stable_key: bool, read_before: Collection[int]
) -> None:
    """Make the working tables that sort crashes into identical ones, conflicting ones and the rest."""
    run = old.connection.execute
    run(f"CREATE TABLE new_crashes AS {_signatures(new, compared)}")
    near = _within_reach(old, compared["crash"])
    is_any_near = old.rows("FROM near LIMIT 1")
    run(f"CREATE TABLE old_crashes AS {_signatures(near, compared) if is_any_near else 'FROM new_crashes LIMIT 0'}")
    run("""CREATE TABLE same AS SELECT n._crash AS new, o._crash AS old
           FROM new_crashes n JOIN old_crashes o USING (signature, occurrence)""")
    run("CREATE TABLE new_only AS FROM new_crashes WHERE _crash NOT IN (SELECT new FROM same)")
    run("CREATE TABLE old_only AS FROM old_crashes WHERE _crash NOT IN (SELECT old FROM same)")
    # An old file that is given again beside a new one must not undo the revisions since.
    run(f"CREATE TABLE stale AS {stale_crashes(new, read_before)}")
    run(f"CREATE TABLE clashes AS FROM ({_clashes(stable_key)}) WHERE new NOT IN (FROM stale)")


def stale_crashes(staging: Staging, read_before: Collection[int]) -> str:
    """SQL for the crashes that come only from the sources `read_before`."""
    return f"SELECT _crash FROM {staging.tables['kept']} GROUP BY 1 HAVING bool_and(source IN {listed(read_before)})"


def _within_reach(old: Staging, compared: list[str]) -> Staging:
    """Only the crashes that one of `new_crashes` could be, so that a month is not compared with all the years."""
    tests = [f"{REFERENCE} IN (SELECT reference FROM new_crashes)", "date IN (SELECT date FROM new_crashes)"]
    # Two crashes are the same only if all that is compared agrees.
    tests.append("crash_id IS NULL" if "crash_id" in compared else "date IS NULL" if "date" in compared else "true")
    old.connection.execute(f"CREATE TABLE near AS SELECT _crash FROM {old.tables['crash']} WHERE {' OR '.join(tests)}")
    near = {str(n): f"(SELECT t.* FROM {old.tables[n]} t SEMI JOIN near USING (_crash))" for n in old.levels}
    return Staging(old.connection, near)


def _clashes(stable_key: bool) -> str:
    """Pairs that seem to be one crash though their details differ. `keyed` if a reference says so.

    A reference on another day and in another place is another crash. In another year it is one anyway, as numbering
    often starts again, unless the very place and time suggest that only the year was mended.
    """
    minutes = "abs(date_diff('minute', n.date + n.time::TIME, o.date + o.time::TIME))"
    other_day = f"""coalesce(n.date <> o.date, n.year <> o.year OR n.month <> o.month, false)
                    AND NOT coalesce({minutes} <= {NEAR_MINUTES}, false)"""
    metres = distance_sql("n.longitude", "n.latitude", "o.longitude", "o.latitude")
    elsewhere = f"""if(n.year <> o.year, NOT coalesce(n.place = o.place AND n.time IS NOT DISTINCT FROM o.time, false),
                       coalesce({metres} > {NEAR_M}, false))"""
    related = "true" if stable_key else f"NOT ({other_day} AND {elsewhere})"
    pair = "n._crash AS new, o._crash AS old, n.deaths - o.deaths AS more_deaths, n.reference"
    unkeyed = [
        f"""SELECT {pair}, false FROM new_only n JOIN old_only o USING (date, {agreeing})
            WHERE (n.reference IS NULL OR o.reference IS NULL) AND coalesce(n.{other} = o.{other}, true)"""
        for agreeing, other in (("time", "place"), ("place", "time"))
    ]
    return f"""SELECT {pair}, true AS keyed
               FROM new_only n JOIN old_only o USING (reference) WHERE {related} UNION {" UNION ".join(unkeyed)}"""


def compared_columns(old: Staging, new: Staging) -> dict[Level, list[str]]:
    """The columns on which the two imports can be compared.

    Under a reference, a known field that only one of them fills is a revision. With none, it would make every crash
    look new, so it is passed over, and so is a column that merely numbers an export's rows.
    """
    keyed = all(
        own.rows(f"SELECT 1 FROM {own.tables['crash']} WHERE {as_text('crash_id')} NOT NULL LIMIT 1")
        for own in (old, new)
    )
    found = {}
    for level in new.levels:
        names, shared = new.source_columns(level), old.source_columns(level) if level in old.tables else []
        names = [name for name in names if name != "location_precision_m"]  # it depends on the file's other rows
        if keyed:
            found[level] = [name for name in names if name in shared or name in FIELDS]
        else:
            names = [name for name in names if name in shared and not is_row_number(name)]
            found[level] = filled_columns(old, level, filled_columns(new, level, names))
    return {level: names for level, names in found.items() if names or level == "crash"}


def filled_columns(staging: Staging, level: Level, names: list[str]) -> list[str]:
    if not names:
        return []
    texts = {name for name, kind in staging.types(level).items() if kind.startswith(("VARCHAR", "ENUM"))}
    counts = ", ".join(f"count({as_text(name) if name in texts else quoted(name)})" for name in names)
    [row] = staging.connection.execute(f"SELECT {counts} FROM {staging.tables[level]}").fetchall()
    return [name for name, count in zip(names, row, strict=True) if count]


def _signatures(staging: Staging, compared: dict[Level, list[str]]) -> str:
    """A hash of each crash with all its people and vehicles."""
    hashes, source = [], staging.tables["crash"]
    for level, names in compared.items():
        own = staging.types(level) if level in staging.tables else {}
        values = [_comparable(name) if name in own else "NULL::TEXT" for name in names] or ["NULL::TEXT"]
        content = f"hash(concat_ws('|', {', '.join(f'coalesce({value}, {literal(chr(30))})' for value in values)}))"
        if level == "crash":
            hashes.append(content)
        elif level in staging.tables:
            sums = f"SELECT _crash, sum({content}) AS _{level} FROM {staging.tables[level]} GROUP BY 1"
            source += f" LEFT JOIN ({sums}) USING (_crash)"
            hashes.append(f"_{level}")
    deaths = ["(severity = 'fatal')::INT", *(["killed"] if "killed" in staging.types("crash") else [])]
    if "person" in staging.tables:
        dead = f"SELECT _crash, count(*) AS _dead FROM {staging.tables['person']} WHERE severity = 'fatal' GROUP BY 1"
        source += f" LEFT JOIN ({dead}) USING (_crash)"
        deaths.append("_dead")
    return f"""
        SELECT *, row_number() OVER (PARTITION BY signature ORDER BY _crash) AS occurrence FROM (
            SELECT _crash, {REFERENCE} AS reference, year, month, date, time::TEXT AS time, longitude, latitude,
                   greatest(0, {", ".join(deaths)}) AS deaths,
                   round(longitude, 5) || ' ' || round(latitude, 5) AS place,
                   md5_number(concat_ws('|', {", ".join(hashes)})) AS signature FROM {source})"""


def _comparable(name: str) -> str:
    if name in ("longitude", "latitude"):
        return f"round({name}, 5)::TEXT"
    if name == "crash_id":
        return REFERENCE
    return f"lower({as_key(as_text(name)) if name in ('vehicle_ref', 'person_ref') else as_text(name)})"


def side_by_side(old: Staging, new: Staging, compared: list[str], sides: Sides | None) -> pd.DataFrame:
    names = {"old": sides.old, "new": sides.new} if sides else {"old": "In the dataset", "new": "New"}

    def shown(staging: Staging, side: str) -> str:
        own = staging.types("crash")
        people = (
            f"(SELECT count(*) FROM {staging.tables['person']} AS p WHERE p._crash = c._crash)"
            if "person" in staging.tables
            else "NULL"
        )
        values = ", ".join(_comparable(name) if name in own else "NULL" for name in compared)
        return f"""SELECT _crash AS {side}, [{values}]::TEXT[] AS {side}_values, crash_id AS "Reference",
                          {literal(names[side])} AS "Record", date::TEXT AS "Date", time::TEXT AS "Time",
                          longitude AS "Longitude", latitude AS "Latitude", severity::TEXT AS "Severity",
                          {people} AS "People"
                   FROM {staging.tables["crash"]} AS c WHERE _crash IN (SELECT {side} FROM pairs)"""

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
        ORDER BY 1, 3, 4, 9 NULLS FIRST""").df()
