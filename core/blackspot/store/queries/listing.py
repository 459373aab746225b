"""A Selection's records, row by row, with the columns of an export."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from itertools import pairwise
from typing import Any

import numpy as np
import pyarrow as pa

from blackspot.records.fields import FIELDS, Level
from blackspot.records.selection import Selection, Variable
from blackspot.store import engine, sql
from blackspot.store.counts import total

# Scripts can count on these, whether or not the source records them.
_IN_EVERY_EXPORT = ("crash_id", "date", "time", "year", "month", "weekday", "hour", "longitude", "latitude")
_BATCH_ROWS, _SORTED_AT_ONCE = 50_000, 250_000


def exported(selection: Selection) -> dict[str, Variable]:
    """The columns of an export. Only analysts get records, so rare labels and missing values stay as they are."""
    found = {name: Variable(FIELDS[name], "crash", name) for name in _IN_EVERY_EXPORT}
    if selection.level != "vehicle":
        found["severity"] = Variable(FIELDS["severity"], selection.level, "severity")
    return found | {name: replace(own, pooled_in=None, never_denied=False) for name, own in selection.variables.items()}


def exported_columns(selection: Selection, names: Sequence[str] | None = None) -> str:
    """The SELECT list of an export, or of those of its columns that are named."""
    variables = exported(selection)
    return ", ".join(f"{sql.stored(variables[name])} AS {sql.quoted(name)}" for name in names or variables)


def _statement(selection: Selection, names: Sequence[str] | None, *conditions: str) -> str:
    fields = exported_columns(selection, names)
    return f"SELECT {fields} {sql.records(selection, *conditions)} ORDER BY {sql.record_order(selection)}"


def first_records(selection: Selection, most: int, names: Sequence[str] | None = None) -> pa.Table:
    return engine.query(selection, f"{_statement(selection, names)} LIMIT {most:d}")


def records_of_crashes(selection: Selection, level: Level, names: Sequence[str]) -> dict[int, list[dict[str, Any]]]:
    """The records at a level, by crash number, for a few crashes. A field that the dataset lacks is None."""
    if level not in selection.version.manifest.columns:
        return {}
    selection, found = selection.at(level), defaultdict(list)
    own = [name for name in names if name in exported(selection)]
    fields = f"crash._crash AS _crash, {exported_columns(selection, own) if own else 'NULL AS _nothing'}"
    statement = f"SELECT {fields} {sql.records(selection)} ORDER BY {sql.record_order(selection)}"
    for record in engine.query(selection, statement).to_pylist():
        found[record["_crash"]].append({name: record.get(name) for name in names})
    return dict(found)


@contextmanager
def all_records(selection: Selection) -> Iterator[pa.RecordBatchReader]:
    """Stream the selected records in batches, so that an export of any size fits in memory."""
    ends = f"SELECT min(_crash) AS low, max(_crash) AS high {sql.own_records(selection)}"
    [span] = engine.query(selection, ends).to_pylist()
    # Sorting takes two kilobytes a record, so it is done for one run of crash numbers at a time.
    runs = -(-total(selection) // _SORTED_AT_ONCE)
    edges = np.linspace(span["low"], span["high"] + 1, runs + 1).astype(int).tolist() if runs else []
    with engine.cursor_for(selection) as cursor:

        def sorted_where(test: str) -> pa.RecordBatchReader:
            return cursor.sql(_statement(selection, None, test)).to_arrow_reader(_BATCH_ROWS)

        tests = (f"crash._crash >= {first} AND crash._crash < {beyond}" for first, beyond in pairwise(edges))
        batches = (batch for test in tests for batch in sorted_where(test))
        yield pa.RecordBatchReader.from_batches(sorted_where("false").schema, batches)
