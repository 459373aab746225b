"""Counts of a Selection's casualties: the people who were hurt or killed, and who meet its conditions on people.

They come from the source's list of people, from its counts on each crash, or from both where the list is incomplete.
"""

from dataclasses import replace

import pandas as pd
import pyarrow as pa

from blackspot.errors import MissingDataError
from blackspot.records.fields import FIELDS, SEVERITIES
from blackspot.records.selection import Selection, Variable
from blackspot.records.version import Version
from blackspot.store import counts, sql
from blackspot.store.engine import query
from blackspot.store.parties import is_about_people
from blackspot.store.results import always_cached

HURT = ("fatal", "serious", "slight", "injury")
# SQL for how many casualties a row of `records` stands for.
WEIGHT = "person._n"
_COUNTS = ("killed", "seriously_injured", "slightly_injured", "injured")
_KSI = "CASE WHEN severity IN ('fatal', 'serious') THEN 'yes' WHEN severity = 'slight' THEN 'no' END"


def records_casualties(version: Version) -> bool:
    """Whether the source says how many people were hurt, by listing them or by counting them."""
    return lists_casualties(version) or any(map(version.has, (*_COUNTS, "casualty_count")))


def can_count(selection: Selection) -> bool:
    """Whether the Selection's casualties are known. A crash's counts do not say who the casualties were."""
    of_people = any(map(is_about_people, selection.filter.conditions))
    return lists_casualties(selection.version) if of_people else records_casualties(selection.version)


def require_casualties(version: Version) -> None:
    if not records_casualties(version):
        raise MissingDataError(
            f"“{version.dataset}” does not record casualties: it neither lists nor counts the people who were hurt. "
            "Count crashes instead."
        )


def variables(selection: Selection) -> dict[str, Variable]:
    """What casualties can be counted by: their own fields, then those of their crash."""
    if lists_casualties(selection.version):
        return selection.at("person").variables
    found = dict(selection.at("crash").variables)
    for name in ("severity", "ksi"):
        own = found.get(name, Variable(FIELDS[name], "crash", name))
        found[name] = replace(own, level="person")
    return found


def records(selection: Selection, *extra_conditions: str) -> str:
    """The FROM and WHERE clauses of the casualties, as `person` joined to `crash`. Sum `WEIGHT` to count them.

    A plain `severity` in the filter is each casualty's own, as at the person level.
    """
    require_casualties(selection.version)
    if not can_count(selection):
        raise MissingDataError(
            f"“{selection.version.dataset}” counts each crash's casualties, but does not say who they were. "
            "Count crashes, or remove the conditions on people."
        )
    own = {name: variable for name, variable in variables(selection).items() if variable.level == "person"}
    conditions = tuple(
        replace(
            c,
            variable=own.get(c.variable.name, c.variable) if c.variable.level == "crash" else c.variable,
            of_one_party=c.of_one_party or is_about_people(c),
        )
        for c in selection.filter.conditions
    )
    people = replace(selection, level="person").refiltered(conditions=conditions)
    return sql.records(people, *extra_conditions, own_table=f"({_table(selection.version)}) AS person")


def casualties_by(selection: Selection, *names: str) -> pd.Series:
    """Count the casualties for each combination of values, as `counts.count_by` counts records."""
    own = variables(selection)
    chosen = [own.get(name) or selection.variable_among(name, own) for name in names]
    return counts.tally(selection, chosen, records(selection), f"sum({WEIGHT})").rename("casualties")


@always_cached
def by_severity(selection: Selection) -> dict[str, int]:
    """The casualties by their own severity as stored, worst first. Only severities that occur are listed."""
    statement = f"SELECT person.severity AS value, sum({WEIGHT})::BIGINT AS n {records(selection)} GROUP BY ALL"
    found = {row["value"]: row["n"] for row in query(selection, statement).to_pylist()}
    return {value: found[value] for value in SEVERITIES if value in found}


def severities(version: Version) -> list[str]:
    """The severities that the dataset's casualties have. Without "serious", it does not grade injuries."""
    return list(by_severity(Selection(version)))


def per_crash(selection: Selection) -> pd.DataFrame:
    """Each crash's matching casualties, by crash number: a column for each of `HURT`, and all as `casualties`.

    A crash with none is not listed.
    """
    sums = (f"coalesce(sum({WEIGHT}) FILTER (person.severity = '{own}'), 0)::INTEGER AS {own}" for own in HURT)
    statement = f"""SELECT crash._crash, {", ".join(sums)}, sum({WEIGHT})::INTEGER AS casualties
                    {records(selection)} GROUP BY 1 ORDER BY 1"""
    return query(selection, statement).to_pandas().set_index("_crash")


def each_casualty(selection: Selection, *names: str) -> pa.Table:
    """The casualties' `crash` and those of these fields that are known. A row stands for a `number` of people."""
    own = variables(selection)
    columns = "".join(f", {sql.stored(own[name])} AS {sql.quoted(name)}" for name in names if name in own)
    statement = f"SELECT crash._crash AS crash, {WEIGHT} AS number{columns} {records(selection)} ORDER BY ALL"
    return query(selection, statement)


def their_crashes(selection: Selection) -> Selection:
    """The crashes behind whatever is counted, counted as crashes. The disclosure rule is applied to these."""
    crashes = selection.at("crash").counting("crashes")
    return crashes.among(per_crash(selection).index) if selection.counts_casualties else crashes


def crashes_behind(selection: Selection, *names: str) -> pd.Series:
    """How many crashes each count of `casualties_by` comes from."""
    own = variables(selection)
    return counts.tally(selection, [own[name] for name in names], records(selection), "count(DISTINCT crash._crash)")


def counted_by(selection: Selection, *names: str) -> pd.Series:
    """Count whatever the Selection says is counted."""
    return (casualties_by if selection.counts_casualties else counts.count_by)(selection, *names)


def cross_table(selection: Selection, rows: str, columns: str, *, most: int = 40) -> pd.DataFrame:
    """`counts.cross_table`, of whatever the Selection says is counted."""
    if not selection.counts_casualties:
        return counts.cross_table(selection, rows, columns, most=most)
    found, own = casualties_by(selection, rows, columns), variables(selection)
    return counts.in_words(found, [own[name] for name in found.index.names], most)


def summary(selection: Selection) -> dict[str, object]:
    """`counts.summary`, with the casualties by severity. Those are None where the source does not record them."""
    hurt = by_severity(selection) if can_count(selection) else None
    return counts.summary(selection) | {
        "casualties": None if hurt is None else sum(hurt.values()),
        "casualty_severity": hurt,
    }


@always_cached
def gaps(selection: Selection) -> list[str]:
    """Sentences on the casualties that the source does not give, and that a count of them therefore lacks."""
    version, crashes = selection.version, selection.at("crash")
    if not lists_casualties(version) and not any(map(version.has, (*_COUNTS[1:], "casualty_count"))):
        return ["This source counts only the people who were killed, not the injured."]
    silent = f"crash.severity <> 'damage_only' AND crash._crash NOT IN (SELECT _crash FROM ({_table(version)}))"
    if crashes != Selection(version) and not gaps(Selection(version)):
        return []
    if not (number := query(crashes, f"SELECT count(*) {sql.records(crashes, silent)}")[0][0].as_py()):
        return []
    return [f"The casualties of {number:,} of these crashes are not recorded, so the true number may be higher."]


@always_cached
def lists_casualties(version: Version) -> bool:
    """Whether people are listed with their injuries."""
    severity = Variable(FIELDS["severity"], "person", "severity")
    return version.has("severity", "person") and not {*HURT}.isdisjoint(counts.states_of(version, severity).to_pylist())


def _table(version: Version) -> str:
    """SQL for a row for each listed casualty, and one for each severity of those that a crash only counts."""
    if not lists_casualties(version):
        return _only_counted(version, "SELECT NULL::INTEGER AS _crash, 0 AS dead, 0 AS hurt")
    people = f"FROM {sql.parquet(version.table('person'))} WHERE severity IN {sql.listed(HURT)}"
    listed = f"SELECT *, 1 AS _n {people}"
    if not any(map(version.has, _COUNTS)):
        return listed
    each = f"SELECT _crash, count_if(severity = 'fatal') AS dead, count(*) - dead AS hurt {people} GROUP BY 1"
    return f"{listed} UNION ALL BY NAME {_only_counted(version, each)}"


def _only_counted(version: Version, listed: str) -> str:
    """The casualties that a crash counts beyond those `listed`. The counts are read as in `ingest.severity`."""
    killed, serious, slight, injured, everyone = (
        f"crash.{name}" if version.has(name) else "NULL::INTEGER" for name in (*_COUNTS, "casualty_count")
    )
    graded = f"coalesce({serious}, 0) + coalesce({slight}, 0)"
    # Some sources' victims include the unhurt, so those count only where nothing else counts the injured.
    victims = f"if({slight} IS NULL AND crash.severity <> 'damage_only', {everyone} - coalesce({killed}, 0), 0)"
    rest = f"greatest(coalesce({injured}, {victims}, 0) - ({graded}), 0)"
    degree = f"""CASE WHEN {killed} IS NULL AND {injured} IS NULL AND crash.severity IN ('fatal', 'unknown')
                      THEN if({rest} = 1, crash.severity::VARCHAR, 'unknown')
                      WHEN crash.severity = 'slight' OR ({serious} IS NOT NULL AND {slight} IS NULL) THEN 'slight'
                      WHEN crash.severity = 'serious' AND {graded} + {rest} = 1 THEN 'serious' ELSE 'injury' END"""
    return f"""SELECT _crash, severity, {_KSI} AS ksi, _n FROM (
        SELECT _crash, unnest(['fatal', 'serious', 'slight', {degree}, 'injury']) AS severity,
               unnest([{killed} - coalesce(dead, 0), if(hurt > 0, 0, {serious}), if(hurt > 0, 0, {slight}),
                       if(hurt > 0, 0, {rest}), if(hurt > 0, {graded} + {rest} - hurt, 0)])::INTEGER AS _n
        FROM {sql.parquet(version.table("crash"))} AS crash LEFT JOIN ({listed}) USING (_crash)) WHERE _n > 0"""
