"""Turning a Selection into SQL. Users' text reaches a statement only through `quoted` and `literal`."""

from collections.abc import Iterable, Sequence
from pathlib import Path

from blackspot.records.fields import LEVELS, UNKNOWN, UNMENTIONED, WEEKDAYS, Level, field_named
from blackspot.records.grouping import Group
from blackspot.records.ranges import ends_of
from blackspot.records.selection import AGE_RANGES, Condition, Filter, Selection, Variable
from blackspot.records.spelling import not_on_offer
from blackspot.records.version import Version
from blackspot.records.week import DAY_OF, NIGHT_ENDS, NIGHT_OF, NIGHT_STARTS, NOT_AT_NIGHT
from blackspot.store.parties import casualty_tests, driver_test
from blackspot.store.persistence.segments import Segment, to_read

# The table that `engine.cursor_for` registers for a filter that lists its crashes.
AMONG = "listed_crashes"
_FEW_MASKED = 4

_DAY = f"list_position({list(WEEKDAYS)}, crash.weekday)"  # Monday is 1
_DAY_OF = f"{list(WEEKDAYS)}[({_DAY} + 6 - (crash.hour < {NIGHT_ENDS})::INTEGER) % 7 + 1]"
_COMPUTED = {
    DAY_OF: _DAY_OF,
    NIGHT_OF: f"if(crash.hour >= {NIGHT_ENDS} AND crash.hour < {NIGHT_STARTS}, '{NOT_AT_NIGHT}', {_DAY_OF})",
}


def quoted(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


def literal(value: object) -> str:
    return "'" + str(value).replace("\0", "").replace("'", "''") + "'"


def listed(values: Iterable[object]) -> str:
    return "(" + (", ".join(literal(value) for value in values) or "NULL") + ")"


def parquet(path: Path) -> str:
    """SQL that reads a stored table, after its checksums are verified. Every query reads its tables through this."""
    return segments_of(to_read(path))


def segments_of(segments: Sequence[Segment]) -> str:
    """SQL for the rows of some segments that have not been superseded.

    Given a list of files, DuckDB takes each to be as long as the first, and a join can take thrice as long. But a scan
    costs a millisecond to plan and start. So the longest file has its own, and so has any with masked rows.
    """
    longest = max(segments, key=lambda own: own.rows)
    apart = [own for own in segments if own.masked or own is longest]
    reads = [_scan([own]) + (f" WHERE {_unmasked(own)}" if own.masked else "") for own in apart]
    if rest := [own for own in segments if not own.masked and own is not longest]:
        reads.append(_scan(rest))
    if len(segments) == 1 and not longest.masked:
        return reads[0]
    return f"({' UNION ALL BY NAME '.join(f'FROM {read}' for read in reads)})"


def _scan(segments: Sequence[Segment]) -> str:
    return f"read_parquet([{', '.join(literal(own.file) for own in segments)}], hive_partitioning = false)"


def _unmasked(segment: Segment) -> str:
    key, masked = quoted(segment.key), ",".join(map(str, segment.masked))
    if len(segment.masked) <= _FEW_MASKED:
        return " AND ".join(f"{key} <> {number:d}" for number in segment.masked)
    return f"{key} NOT IN (SELECT unnest(string_split('{masked}', ',')::INTEGER[]))"  # a long list is slow to plan


def stored(variable: Variable) -> str:
    """SQL for a variable's value in its stored type, NULL where it is missing."""
    column = _COMPUTED[variable.column] if variable.computed else f"{variable.level}.{quoted(variable.column)}"
    if variable.never_denied:
        column = f"if({column} = 'yes', 'yes', '{UNMENTIONED}')"
    label = column
    if variable.pooled_in:
        from blackspot.store.queries.labels import pooled_column  # it counts with this module's statements

        label = pooled_column(variable.pooled_in, variable.level, variable.column)
    if (grouped := variable.grouped) is None:
        return label
    cases = " ".join(f"WHEN {_in_group(column, group)} THEN {literal(group.name)}" for group in grouped.groups)
    has_ranges = any(not group.values for group in grouped.groups)
    rest = literal(grouped.rest) if grouped.rest else "NULL" if has_ranges else f"{label}::VARCHAR"
    return f"CASE {cases} WHEN {column}::VARCHAR <> '{UNKNOWN}' THEN {rest} END"


def text(variable: Variable, value: str = "") -> str:
    """SQL for a variable's value as text, NULL where it is missing. `value` names a column that holds `stored`."""
    cast = f"({value or stored(variable)})::VARCHAR"
    is_number = variable.grouped is None and field_named(variable.column).kind == "number"
    return f"regexp_replace({cast}, '\\.0$', '')" if is_number else cast


def state(variable: Variable, value: str = "") -> str:
    """SQL as for `text`, but with one state for all that is missing."""
    return f"coalesce({text(variable, value)}, '{UNKNOWN}')"


def table(version: Version, level: Level) -> str:
    """SQL for one level's records under its name. Crashes come with their saved fields."""
    source = parquet(version.table(level))
    for column in {field.column for field in version.saved_fields} if level == "crash" else ():
        source = f"(FROM {source} LEFT JOIN (FROM {parquet(version.table(column))}) USING (_crash))"
    return f"{source} AS {level}"


def records(selection: Selection, *extra_conditions: str, own_table: str = "") -> str:
    """The FROM and WHERE clauses of a Selection. Tables are named `crash`, `vehicle` and `person`.

    `own_table` stands in for the stored table of vehicles or people.
    """
    version, level, chosen = selection.version, selection.level, selection.filter
    for condition in chosen.conditions:
        if condition.unverified:
            _verify(version, condition)
    terms = list(extra_conditions)
    if chosen.years:
        terms.append(f"crash.year BETWEEN {chosen.years[0]:d} AND {chosen.years[1]:d}")
    if chosen.dates:
        terms.append(f"crash.date BETWEEN {literal(chosen.dates[0])} AND {literal(chosen.dates[1])}")
    if chosen.among is not None:
        terms.append(f"crash._crash IN (SELECT _crash FROM {AMONG})")
    if driver := driver_test(version, chosen.conditions):
        terms.append(f"crash._crash IN (SELECT _crash FROM {table(version, driver[0])} WHERE {driver[1]})")
    if chosen.place:
        from blackspot.store.queries.localities import in_place  # it finds them with this module's statements

        terms.append(in_place(version, chosen.place))
    for other in LEVELS:
        tests = [holds(own, or_null=True) for own in chosen.conditions if own.variable.level == other]
        flags = casualty_tests(version, chosen.conditions) if other == "person" else []
        if other == level or len(tests + flags) > 1:  # one flag alone is already true of its crash
            tests += flags
        if other in ("crash", level):
            terms += tests
        elif tests:
            matching = f"SELECT {other}._crash FROM {table(version, other)} WHERE {' AND '.join(tests)}"
            terms.append(f"crash._crash IN ({matching})")
    crashes = table(version, "crash")
    tables = crashes if level == "crash" else f"{own_table or table(version, level)} JOIN {crashes} USING (_crash)"
    return f"FROM {tables} WHERE {' AND '.join(terms) or 'true'}"


def _verify(version: Version, condition: Condition) -> None:
    from blackspot.store.counts import states_of  # it counts with this module's statements

    variable = condition.variable
    known = dict.fromkeys([*variable.field.values, *states_of(version, variable).to_pylist()])
    for value in condition.unverified:
        if value not in known:
            raise not_on_offer(f"value of {variable.name}", value, known)


def own_records(selection: Selection, *extra_conditions: str) -> str:
    """`records`, for a statement that names only the Selection's own level. With no filter, that needs no join."""
    if selection.filter != Filter():
        return records(selection, *extra_conditions)
    return f"FROM {table(selection.version, selection.level)} WHERE {' AND '.join(extra_conditions) or 'true'}"


def record_order(selection: Selection) -> str:
    """SQL that sorts records by crash, and within a crash as in the source. Files are stored in no set order."""
    return "crash._crash" if selection.level == "crash" else f"(crash._crash::BIGINT << 32) + {selection.level}._row"


def holds(condition: Condition, *, or_null: bool = False) -> str:
    """SQL for whether a record meets a condition. `or_null` allows NULL for false, which a scan tests sooner."""
    variable = condition.variable
    may_be_number = not (variable.grouped or variable.pooled_in or variable.field.kind in ("text", "flag"))
    ranges = [ends for value in condition.values if may_be_number and (ends := ends_of(value))]
    tests = [_in_range(variable, *ends) for ends in ranges]
    if variable.field.kind not in ("integer", "number") or len(ranges) < len(condition.values) or not ranges:
        value = text(variable) if or_null and UNKNOWN not in condition.values else state(variable)
        tests.append(f"{value} IN {listed(condition.values)}")
    return f"({' OR '.join(tests)})"


def _in_range(variable: Variable, low: float, high: float) -> str:
    """An unknown number is in no range. An age that is known only as a band is in one that holds the whole band."""
    least = most = f"try_cast({stored(variable)} AS DOUBLE)"
    if variable.partly_banded:
        band = f"{variable.level}.{AGE_RANGES[variable.column]}"
        least = f"coalesce({least}, try_cast(split_part({band}, ' ', 1) AS DOUBLE))"
        most = f"coalesce({most}, try_cast(replace(split_part({band}, ' ', 3), 'over', 'inf') AS DOUBLE))"
    return f"coalesce({least} >= {literal(low)}::DOUBLE AND {most} <= {literal(high)}::DOUBLE, false)"


def _in_group(column: str, group: Group) -> str:
    if group.values:
        return f"lower({column}::VARCHAR) IN {listed([str(value).lower() for value in group.values])}"
    low, high = (f"{literal(limit)}::DOUBLE" for limit in group.span)
    return f"try_cast({column} AS DOUBLE) >= {low} AND try_cast({column} AS DOUBLE) < {high}"
