"""Reading planned sheets into records, with an account of every row and of every value that could not be read."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from blackspot.errors import FileError
from blackspot.ingest import columns
from blackspot.ingest.assemble import Assembly, ExportSpan, assemble
from blackspot.ingest.checklist import checklist
from blackspot.ingest.continuation import continuation_rows
from blackspot.ingest.mapping.privacy.stored_columns import check_privacy
from blackspot.ingest.mapping.readers.fields import read_fields
from blackspot.ingest.mapping.readers.reader import Findings
from blackspot.ingest.mapping.readers.unmapped import header_key
from blackspot.ingest.mapping.recognise import Plan
from blackspot.ingest.mapping.unread import ignored_crash_counts, unread_columns, unread_road_users
from blackspot.ingest.parts import Part
from blackspot.ingest.reading.encoding_notes import encoding_notes
from blackspot.ingest.reading.sheet import AsideRow, Sheet
from blackspot.ingest.redaction import WITHHELD, copy_of, redact_samples, values_to_redact
from blackspot.records.fields import Level
from blackspot.records.meanings import merged
from blackspot.records.version import Ledger, Source, Unreadable, Version

_SET_ASIDE = pa.schema({"source": pa.int32(), "line": pa.int64(), "reason": pa.string(), "cells": pa.string()})
_UNREADABLE = pa.schema({"source": pa.int32(), "line": pa.int64(), "field": pa.string(), "value": pa.string()})
# Past this many, a row that is set aside keeps its file, line and reason, but not a copy of its cells.
MOST_ROWS_COPIED = 20_000
_BATCH_ROWS = 10_000


@dataclass(frozen=True)
class Records:
    """The records that an import read. `tables` holds a table for each level, and the ledger's tables."""

    tables: dict[str, pa.Table]
    ledger: Ledger
    findings: tuple[Findings, ...]
    exports: list[ExportSpan]


def read_records(plan: Plan, levels: dict[str, Level], before: Version | None = None) -> Records:
    """Read a plan's sheets into records and their ledger. `before` is the version that they will be appended to."""
    privacy = check_privacy(plan, before)
    plan = privacy.plan
    sheets, parts, findings = list(plan.tables), [], []
    for sheet, position in plan.tables.items():
        table = plan.profile.tables[position]
        fields, found = read_fields(sheet, table, plan.profile)
        if not fields:
            raise FileError(f"No value in {sheet.name} could be read. Check that it is mapped to the right fields.")
        continues = continuation_rows(sheet, table.first_headers(sheet.columns))
        parts.append(Part(sheet.name, table.rows, position, fields, sheet.lines, sheet.sha256, continues))
        findings.append(found)
    assembly = assemble(parts, levels, sheets[0].spill, stable_key=plan.profile.stable_key)

    unreadable, redacted = [], set[str]()
    for i, found in enumerate(findings):
        for name, (rows, cells) in sorted(found.unreadable.items()):
            own = values_to_redact(cells, is_beside_personal=bool(found.left_out))
            unreadable.append((i, name, rows, columns.pooled(cells, own, WITHHELD)))
            redacted.update(own.to_pylist())
    listed = [
        pa.table(
            [np.full(len(rows), i), sheets[i].lines[rows], pa.repeat(name, len(rows)), cells.dictionary_decode()],
            schema=_UNREADABLE,
        )
        for i, name, rows, cells in unreadable
    ]
    checks = [*assembly.checks, *unread_columns(plan), *unread_road_users(plan, parts)]
    ledger = Ledger(
        sources=tuple(
            Source(
                name=sheet.name, sha256=sheet.sha256, rows_are=part.rows_are, rows_read=len(sheet) + len(sheet.aside)
            )
            for sheet, part in zip(sheets, parts, strict=True)
        ),
        unreadable=tuple(
            Unreadable(
                source=i, field=name, count=len(rows), examples=tuple(text[:80] for text in columns.commonest(cells, 5))
            )
            for i, name, rows, cells in unreadable
        ),
        left_out=tuple(dict.fromkeys(header for found in findings for header in found.left_out)),
        notes=(
            *_notes([sheet.name for sheet in sheets], findings),
            *ignored_crash_counts(plan),
            *privacy.notes,
            *encoding_notes(plan, findings, assembly.tables.values()),
            *plan.passed_over,
        ),
        meanings=redact_samples(checklist(plan, parts, findings, checks), redacted),
    )
    tables = {str(level): table for level, table in assembly.tables.items()} | {
        "kept": assembly.kept,
        "set_aside": _set_aside(sheets, assembly, findings, redacted),
        "unreadable": pa.concat_tables([_UNREADABLE.empty_table(), *listed]),
    }
    return Records(tables, ledger, tuple(findings), assembly.exports)


def _set_aside(sheets: list[Sheet], assembly: Assembly, findings: list[Findings], redacted: set[str]) -> pa.Table:
    copied = [(source, row) for source, sheet in enumerate(sheets) for row in sheet.aside]
    others = []
    for reason, (sources, rows) in assembly.aside.items():
        room = max(0, MOST_ROWS_COPIED - len(copied))
        for source, row in zip(sources[:room].tolist(), rows[:room].tolist(), strict=True):
            copied.append((source, AsideRow(int(sheets[source].lines[row]), reason, sheets[source].cells(row))))
        for source in np.unique(sources[room:]):
            lines = sheets[source].lines[rows[room:][sources[room:] == source]]
            # Every batch shares one copy of the reason: there may be millions of such rows.
            same = pa.table({"source": [source], "reason": [reason]}).take(np.zeros(_BATCH_ROWS, np.intp))
            for at in range(0, len(lines), _BATCH_ROWS):
                own = lines[at : at + _BATCH_ROWS]
                others.append(same[: len(own)].append_column("line", pa.array(own)))
    left_out = [{*map(header_key, found.left_out)} for found in findings]
    listed = [
        {"source": source, "line": row.line, "reason": row.reason, "cells": _copy(row, left_out[source], redacted)}
        for source, row in copied
    ]
    return pa.concat_tables([pa.Table.from_pylist(listed, _SET_ASIDE), *others], promote_options="default")


def _copy(row: AsideRow, left_out: set[str], redacted: set[str]) -> str | None:
    """In a ragged row, a name may have slipped into any column."""
    return None if row.is_ragged and left_out else copy_of(row.cells, left_out, redacted)


def _notes(names: list[str], findings: list[Findings]) -> list[str]:
    """Each note once, naming its files unless it holds for them all."""
    files = defaultdict(list)
    for name, found in zip(names, findings, strict=True):
        for note in dict.fromkeys(found.notes):
            files[note].append(name)
    return [note if len(where) == len(names) else f"{', '.join(where)}: {note}" for note, where in files.items()]


def combined(earlier: Ledger, later: Ledger, kept: Iterable[str] = ()) -> Ledger:
    """Join the ledgers of a dataset and its append. `kept` are the columns that are now kept by choice."""
    chosen = {*map(header_key, kept)}
    moved = [entry.model_copy(update={"source": entry.source + len(earlier.sources)}) for entry in later.unreadable]
    return Ledger(
        sources=(*earlier.sources, *later.sources),
        unreadable=(*earlier.unreadable, *moved),
        left_out=tuple(dict.fromkeys([*(h for h in earlier.left_out if header_key(h) not in chosen), *later.left_out])),
        notes=tuple(dict.fromkeys([*earlier.notes, *later.notes])),
        meanings=merged([earlier.meanings, later.meanings]),
    )
