"""A Selection's records, row by row, with the columns of an export."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

import pyarrow as pa

from blackspot.records.fields import FIELDS
from blackspot.records.selection import Selection, Variable
from blackspot.store import engine, sql

# Scripts can count on these, whether or not the source records them.
_IN_EVERY_EXPORT = ("crash_id", "date", "time", "year", "month", "weekday", "hour", "longitude", "latitude")
_BATCH_ROWS = 50_000


def exported(selection: Selection) -> dict[str, Variable]:
    found = {name: Variable(FIELDS[name], "crash", name) for name in _IN_EVERY_EXPORT}
    if selection.level != "vehicle":
        found["severity"] = Variable(FIELDS["severity"], selection.level, "severity")
    return found | selection.variables


def _statement(selection: Selection, names: Sequence[str] | None) -> str:
    variables = exported(selection)
    fields = ", ".join(f"{sql.stored(variables[name])} AS {sql.quoted(name)}" for name in names or variables)
    return f"SELECT {fields} {sql.records(selection)} ORDER BY {sql.record_order(selection)}"


def first_records(selection: Selection, most: int, names: Sequence[str] | None = None) -> pa.Table:
    return engine.query(selection, f"{_statement(selection, names)} LIMIT {most:d}")


@contextmanager
def all_records(selection: Selection) -> Iterator[pa.RecordBatchReader]:
    """In batches, so that an export of any size fits in memory."""
    with engine.cursor_for(selection) as cursor:
        yield cursor.sql(_statement(selection, None)).to_arrow_reader(_BATCH_ROWS)


def with_reference(selection: Selection, reference: str) -> Selection:
    """The crashes that have a reference, whatever the filter, ignoring case and leading zeros."""
    whole = selection.unfiltered().at("crash")
    test = f"upper(ltrim(crash_id, '0')) = upper(ltrim({sql.literal(reference.strip())}, '0'))"
    return whole.among(engine.query(whole, f"SELECT _crash {sql.records(whole, test)}")[0].to_numpy())
