"""Counts of a Selection. Only their results leave DuckDB."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from blackspot.records.fields import FIELDS, SEVERITIES, UNKNOWN
from blackspot.records.selection import Filter, Selection, Variable, in_display_order
from blackspot.records.version import Version
from blackspot.store import sql
from blackspot.store.engine import few_rows, one_value, query
from blackspot.store.parties import is_about_people
from blackspot.store.results import always_cached, cached

# DuckDB reserves megabytes for each count of distinct values in a query, however few the records.
_DISTINCT_AT_ONCE = 16


@always_cached
def total(selection: Selection) -> int:
    return int(one_value(selection, f"SELECT count(*) {sql.own_records(selection)}"))


def count_by(selection: Selection, *names: str) -> pd.Series:
    """Count the records for each combination of values that occurs, indexed by the values in display order."""
    variables = [selection.variable(name) for name in names]
    is_own = all(variable.level == selection.level for variable in variables)
    return tally(selection, variables, (sql.own_records if is_own else sql.records)(selection), "count(*)")


def tally(selection: Selection, variables: Sequence[Variable], records: str, amount: str) -> pd.Series:
    """`count_by`, of any `records` that have the variables. `amount` is the SQL that counts a group of them."""
    # Counted as stored, and only then turned into text, which is many times quicker for numbers.
    stored = ", ".join(f"{sql.stored(variable)} AS _s{i}" for i, variable in enumerate(variables))
    states = ", ".join(f"{sql.state(variable, f'_s{i}')} AS v{i}" for i, variable in enumerate(variables))
    counted = f"SELECT {stored}, {amount} AS _n {records} GROUP BY ALL"
    rows = few_rows(selection, f"SELECT {states}, sum(_n)::BIGINT FROM ({counted}) GROUP BY ALL")
    for i, variable in reversed(list(enumerate(variables))):
        ranks = {state: rank for rank, state in enumerate(in_display_order(variable.field, {row[i] for row in rows}))}
        rows.sort(key=lambda row: ranks[row[i]])
    levels = [pd.Index([row[i] for row in rows], str, name=own.name) for i, own in enumerate(variables)]
    index = pd.MultiIndex.from_arrays(levels) if len(levels) > 1 else levels[0]
    return pd.Series([row[-1] for row in rows], index, np.int64, name=selection.unit)


def cross_table(selection: Selection, rows: str, columns: str, *, most: int = 40) -> pd.DataFrame:
    """Counts of two variables, in the reader's words. Past the `most` commonest values, the rest are pooled."""
    return in_words(count_by(selection, rows, columns), [selection.variable(rows), selection.variable(columns)], most)


def in_words(counts: pd.Series, variables: Sequence[Variable], most: int) -> pd.DataFrame:
    """Lay out counts by two variables as a `cross_table`."""
    keys, orders = [], []
    for position, field in enumerate(variable.field for variable in variables):
        values = counts.index.get_level_values(position)
        totals = counts.groupby(values).sum()
        limit = len(totals) if field.kind == "integer" and len(totals) <= 3 * most else most
        kept = {*totals.drop(UNKNOWN, errors="ignore").nlargest(limit).index, UNKNOWN} & {*totals.index}
        pooled = f"All {len(totals) - len(kept):,} other values"
        shown = {value: field.word(value) for value in in_display_order(field, kept)}
        keys.append(pd.Index([shown.get(value, pooled) for value in values], dtype=str))
        orders.append([*dict.fromkeys(shown.values()), *([pooled] if len(kept) < len(totals) else [])])
    table = counts.groupby(keys).sum().unstack(fill_value=0) if len(counts) else pd.DataFrame()
    table = table.reindex(index=orders[0], columns=orders[1], fill_value=0)
    return table.rename_axis(index=variables[0].label, columns=variables[1].label)


def years_with_crashes(selection: Selection) -> list[int]:
    """The years that have selected crashes, ascending, and as stored whatever the grouping."""
    crashes = replace(selection, grouping=None).at("crash")
    counted = count_by(crashes, "year") if "year" in crashes.variables else {}
    return sorted(int(year) for year, count in counted.items() if count and year != UNKNOWN)


def values_of(selection: Selection, name: str) -> list[str]:
    """Every value that a filterable variable has anywhere in the dataset, in display order."""
    variable = selection.filter_variable(name)
    return in_display_order(variable.field, states_of(selection.version, variable).to_pylist())


@always_cached
def states_of(version: Version, variable: Variable) -> pa.ChunkedArray:
    """Every state that the variable has anywhere in the dataset, in no order."""
    stored = f"SELECT DISTINCT {sql.stored(variable)} AS value FROM {sql.table(version, variable.level)}"
    return query(Selection(version), f"SELECT DISTINCT {sql.state(variable, 'value')} FROM ({stored})")[0]


def distinct_counts(selection: Selection, names: Sequence[str]) -> dict[str, int]:
    """How many known values each variable has anywhere in the dataset."""
    whole = selection.unfiltered()
    found: list[int] = []
    for start in range(0, len(names), _DISTINCT_AT_ONCE):
        stored = (sql.stored(whole.variable(name)) for name in names[start : start + _DISTINCT_AT_ONCE])
        counts = ", ".join(f"count(DISTINCT {column}) AS v{i}" for i, column in enumerate(stored))
        found += [column[0].as_py() for column in query(whole, f"SELECT {counts} {sql.records(whole)}").columns]
    return dict(zip(names, found, strict=True))


def tells_of_injury(selection: Selection) -> set[str]:
    """The variables that give the severity away: where no-injury crashes are recorded, having a casualty does."""
    if "damage_only" not in _whole(selection.version).severity:
        return set()
    of_crashes = (variable for variable in selection.variables.values() if variable.level == "crash")
    return {v.name for v in of_crashes if v.column in FIELDS and v.column.startswith(("casualty_", "injured_driver_"))}


@dataclass(frozen=True)
class Headline:
    """The figures of a Selection that are quick to count. `killed` is None where no count of the dead can be had."""

    crashes: int
    located: int
    killed: int | None
    severity: dict[str, int]
    first_date: str | None
    last_date: str | None

    @property
    def ksi(self) -> int:
        return self.severity.get("fatal", 0) + self.severity.get("serious", 0)

    @property
    def tells_serious(self) -> bool:
        """False for a source that records injuries, but never how bad they are."""
        return bool(self.severity.keys() & {"serious", "slight"})


@dataclass(frozen=True)
class Totals(Headline):
    """A Headline with the slower figures, which take a median or a join with every person and vehicle."""

    people: int
    vehicles: int
    person_severity: dict[str, int]
    centre: tuple[float, float] | None


def headline(selection: Selection) -> Headline:
    crashes = selection.at("crash")
    rows = query(
        crashes,
        f"""SELECT crash.severity AS value, count(*) AS n, count(longitude) AS located,
                   min(date)::VARCHAR AS first, max(date)::VARCHAR AS last {sql.records(crashes)} GROUP BY ALL""",
    ).to_pylist()
    severity = _by_severity(rows)
    return Headline(
        crashes=sum(severity.values()),
        located=sum(row["located"] for row in rows),
        killed=_killed(crashes, severity.get("fatal", 0), people_ksi(selection).get("fatal", 0)),
        severity=severity,
        first_date=min((row["first"] for row in rows if row["first"]), default=None),
        last_date=max((row["last"] for row in rows if row["last"]), default=None),
    )


@always_cached
def people_ksi(selection: Selection) -> dict[str, int]:
    """The people who were killed, and those who were seriously injured."""
    return _people(selection, "person.severity IN ('fatal', 'serious')")


@always_cached
def totals(selection: Selection) -> Totals:
    crashes, figures, people = selection.at("crash"), headline(selection), _people(selection)
    [row] = query(crashes, f"SELECT median(longitude) AS x, median(latitude) AS y {sql.records(crashes)}").to_pylist()
    return Totals(
        **vars(figures),
        people=sum(people.values()),
        vehicles=total(selection.at("vehicle")) if "vehicle" in selection.version.manifest.columns else 0,
        person_severity=people,
        centre=(round(row["x"], 6), round(row["y"], 6)) if figures.located else None,
    )


def _killed(crashes: Selection, fatal_crashes: int, listed: int) -> int | None:
    """`listed` are the dead among the people. A source that lists only drivers omits others who died."""
    version = crashes.version
    has_people, has_count = version.has("severity", "person"), version.has("killed")
    if not (has_people or has_count):
        return None
    if not fatal_crashes:
        return 0
    if any(map(is_about_people, crashes.filter.conditions)) and has_people:
        return listed  # a crash's count of the dead does not say who they were
    if not has_count and crashes.filter != Filter() and _whole(version).killed:
        return listed  # every fatal crash of the dataset lists its dead, which spares a second join
    dead = "SELECT NULL::INTEGER AS _crash, 0 AS n"
    if has_people:
        people = sql.parquet(version.table("person"))
        dead = f"SELECT _crash, count(*) AS n FROM {people} WHERE severity = 'fatal' GROUP BY 1"
    stated = "crash.killed" if has_count else "0"
    [row] = query(
        crashes,
        f"""SELECT min(greatest(stated, n, 0)) AS fewest, sum(greatest(stated, n, 0))::BIGINT AS killed,
                   coalesce(sum(n), 0)::BIGINT AS listed
            FROM (SELECT crash._crash, crash.severity, {stated} AS stated {sql.records(crashes)})
            LEFT JOIN ({dead}) USING (_crash) WHERE severity = 'fatal'""",
    ).to_pylist()
    if not row["fewest"]:
        return None
    return listed if row["listed"] == row["killed"] else row["killed"]


def worst_crashes(selection: Selection) -> str | None:
    """What a Selection's count of fatal and serious crashes is to be called; None if it can have no such crash.

    Some sources tell only the fatal ones apart, and a filter on severity may leave one kind or neither.
    """
    kinds = [value for value in ("fatal", "serious") if may_be(selection, value)]
    return " or ".join(kinds).capitalize() or None


def may_be(selection: Selection, severity: str) -> bool:
    """Whether the source and the filter allow for crashes that are "fatal", or "serious". There may still be none."""
    chosen = [own for own in selection.filter.conditions if own.variable.field.family == "severity"]
    figures = cached(headline, Selection(selection.version).meeting(*chosen))
    return severity in figures.severity or (figures.tells_serious and not chosen)


def tells_serious(version: Version) -> bool:
    """Whether the source tells serious injuries from slight ones."""
    return _whole(version).tells_serious


def _whole(version: Version) -> Headline:
    return cached(headline, Selection(version))


def _people(selection: Selection, *conditions: str) -> dict[str, int]:
    if "person" not in selection.version.manifest.columns:
        return {}
    people = selection.at("person")
    statement = f"SELECT person.severity AS value, count(*) AS n {sql.own_records(people, *conditions)} GROUP BY ALL"
    return _by_severity(query(people, statement).to_pylist())


def _by_severity(rows: list[dict[str, Any]]) -> dict[str, int]:
    found = {row["value"]: row["n"] for row in rows}
    return {value: found[value] for value in SEVERITIES if value in found}


def matching_people(selection: Selection) -> dict[str, int]:
    """Count by severity the people whom an export with the same conditions lists: each name is read as theirs."""
    if "person" not in selection.version.manifest.columns:
        return {}
    people = selection.at("person")
    own = (replace(c, variable=people.variables.get(c.variable.name, c.variable)) for c in people.filter.conditions)
    asked = people.refiltered(conditions=tuple(own))
    return totals(selection).person_severity if asked == people else _people(asked)


def summary(selection: Selection) -> dict[str, object]:
    """The totals with the ledger's balance. It depends on the data alone."""
    figures, ledger = totals(selection), selection.version.manifest.ledger
    from blackspot.store.queries.localities import untold  # which builds on this module

    place = selection.filter.place
    return asdict(figures) | {
        **({"place": {"words": place.words, "untold": untold(selection)}} if place else {}),
        "matching_people": matching_people(selection),
        "rows_read": ledger.rows_read,
        "rows_rejected": ledger.rows_set_aside,
    }
