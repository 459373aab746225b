"""Record linkage between two versions of a dataset: which crash of one is which crash of the other.

Identical crashes pair first. The rest pair one to one on ever less evidence, so that a reference that is used again
each year, or a source with none, still gives the right pairs.
"""

import json
from collections.abc import Iterator
from contextlib import contextmanager

from blackspot.records.fields import UNITS, Level, field_named
from blackspot.records.version import NO_REFERENCE, Version
from blackspot.store.engine import Connection, cursor
from blackspot.store.sql import literal, parquet, quoted

_DAY, _PLACE, _CLOCK = "year, month, date, weekday", "longitude, latitude", "time, hour"
# What two records must share, and which records may be paired by it.
_BY_REFERENCE = (
    (f"reference, {_DAY}, {_CLOCK}, {_PLACE}", "true"),
    (f"reference, {_DAY}", "true"),
    (f"reference, {_CLOCK}, {_PLACE}", "longitude IS NOT NULL"),
    ("reference, year", "true"),
)
# Without a reference, only a match that has no rival counts.
_BY_CIRCUMSTANCE = (
    (f"{_DAY}, {_CLOCK}, {_PLACE}", "year IS NOT NULL AND (longitude IS NOT NULL OR time IS NOT NULL)"),
    (f"date, {_PLACE}", "date IS NOT NULL AND longitude IS NOT NULL"),
    ("date, time", "date IS NOT NULL AND time IS NOT NULL"),
    (f"time, {_PLACE}", "time IS NOT NULL AND longitude IS NOT NULL"),
)
_FACTS = {
    **dict.fromkeys(("year", "month", "hour", "killed", "seriously_injured"), "INTEGER"),
    **dict.fromkeys(("weekday", "time", "severity"), "TEXT"),
    **dict.fromkeys(("longitude", "latitude"), "DOUBLE"),
    "date": "DATE",
}


@contextmanager
def paired(earlier: Version, later: Version) -> Iterator[Connection]:
    """A cursor with the tables `a` and `b`, of each version's crashes that the other lacks in that very form.

    The table `pairs` (was, crash, differs) has the numbers of those that are one crash, and says what differs.
    """
    columns = {
        level: [
            name
            for name in dict.fromkeys(n for v in (earlier, later) for n in v.manifest.columns.get(level, ()))
            if name != "crash_id" and not field_named(name).derived
        ]
        for level in (*earlier.manifest.columns, *later.manifest.columns)
    }
    names = columns.pop("crash")
    with cursor(later) as own:
        for side, version in (("a", earlier), ("b", later)):
            limit = " LIMIT 0" if earlier.folder == later.folder else ""
            own.execute(f"CREATE TEMP TABLE all_{side} AS {_signatures(version, names, columns)}{limit}")
        for side, other, version in (("a", "b", earlier), ("b", "a", later)):
            facts = ", ".join(f"{n if version.has(n) else 'NULL'}::{kind} AS {n}" for n, kind in _FACTS.items())
            own.execute(f"""
                CREATE TEMP TABLE {side} AS SELECT s.*, crash_id AS reference, {facts}
                FROM (FROM all_{side} ANTI JOIN all_{other} USING (signature, occurrence)) s
                JOIN {parquet(version.table("crash"))} USING (_crash)""")
        own.execute("CREATE TEMP TABLE links (was INTEGER, crash INTEGER)")
        if own.sql("SELECT 1 FROM a LIMIT 1").fetchall():
            is_stable = json.loads(later.manifest.profile).get("stable_key")
            for shared, eligible in (*_BY_REFERENCE, *([("reference", "true")] if is_stable else [])):
                own.execute(_linking(shared, eligible, "true"))
            for shared, eligible in _BY_CIRCUMSTANCE:
                own.execute(_linking(shared, eligible, "x.rivals = 1 AND y.rivals = 1 AND (x.made_up OR y.made_up)"))
        own.execute(f"CREATE TEMP TABLE pairs AS {_differences(earlier, later, names, list(columns))}")
        yield own


def _text(version: Version, name: str, level: Level = "crash") -> str:
    return f"nullif({quoted(name)}::TEXT, 'unknown')" if version.has(name, level) else "NULL::TEXT"


def _hashable(version: Version, name: str, level: Level = "crash") -> str:
    """As `_text`, but numbers stay numbers, since writing them out takes far longer than hashing them."""
    is_number = field_named(name).kind == "number" and version.has(name, level)
    return f"{quoted(name)}::DOUBLE" if is_number else _text(version, name, level)


def _signatures(version: Version, names: list[str], parts: dict[Level, list[str]]) -> str:
    """A hash of each crash with its vehicles and people, and how many of those are killed and seriously hurt."""
    source, hashes = parquet(version.table("crash")), []
    for level, own in parts.items():
        if level in version.manifest.columns:
            content = ", ".join(["1", *(_hashable(version, name, level) for name in own)])
            hurt = _text(version, "severity", level)
            counts = f", count_if({hurt} = 'fatal') AS _dead, count_if({hurt} = 'serious') AS _serious"
            source += f""" LEFT JOIN (SELECT _crash, sum(hash({content})) AS _{level}{counts * (level == "person")}
                                      FROM {parquet(version.table(level))} GROUP BY 1) USING (_crash)"""
        hashes.append(f"hash({f'_{level}' if level in version.manifest.columns else 'NULL'}) AS {level}_hash")
    counts = "_dead, _serious" if "person" in version.manifest.columns else "NULL::INT AS _dead, NULL::INT AS _serious"
    made_up = f"starts_with(crash_id, {literal(NO_REFERENCE)})"
    fields = [f"if({made_up}, NULL, crash_id)", *(_hashable(version, name) for name in names)]
    content = ", ".join([*fields, *(f"{level}_hash" for level in parts)])
    return f"""SELECT *, row_number() OVER (PARTITION BY signature ORDER BY _crash) AS occurrence FROM (
                   SELECT {", ".join(["_crash", counts, *hashes])}, {made_up} AS made_up,
                          hash({content}) AS signature FROM {source})"""


def _linking(shared: str, eligible: str, test: str) -> str:
    x, y = (
        f"""SELECT _crash, made_up, row({shared}) AS shared, count(*) OVER (PARTITION BY {shared}) AS rivals,
                   row_number() OVER (PARTITION BY {shared} ORDER BY date, time, longitude, _crash) AS turn
            FROM {side} ANTI JOIN links ON _crash = links.{number} WHERE {eligible}"""
        for side, number in (("a", "was"), ("b", "crash"))
    )
    return f"""INSERT INTO links SELECT x._crash, y._crash FROM ({x}) x JOIN ({y}) y
               ON x.shared IS NOT DISTINCT FROM y.shared AND x.turn = y.turn WHERE {test}"""


def _differences(earlier: Version, later: Version, names: list[str], parts: list[Level]) -> str:
    x, y = (
        f"""SELECT {", ".join(["_crash", *(f"{_text(version, name)} AS c{i}" for i, name in enumerate(names))])}
            FROM {parquet(version.table("crash"))} WHERE _crash IN (SELECT {number} FROM links)"""
        for version, number in ((earlier, "was"), (later, "crash"))
    )
    wordings = [
        f"""if(x.c{i} IS DISTINCT FROM y.c{i},
               {literal(field_named(name).label)} || ': ' || coalesce(x.c{i}, '?') || ' → ' || coalesce(y.c{i}, '?'),
               NULL)"""
        for i, name in enumerate(names)
    ] + [f"if(a.{level}_hash <> b.{level}_hash, {literal(UNITS[level].capitalize())}, NULL)" for level in parts]
    return f"""SELECT was, crash, concat_ws('; ', NULL, {", ".join(wordings)}) AS differs
               FROM links JOIN ({x}) x ON x._crash = was JOIN ({y}) y ON y._crash = crash
               JOIN a ON a._crash = was JOIN b ON b._crash = crash"""
