"""The register as a workbook, and the form that an outside expert fills in. Neither holds a crash record."""

import io
from collections.abc import Callable, Sequence
from typing import get_args

import pandas as pd

from blackspot.errors import ChoiceError, FileError
from blackspot.ingest.reading.archives import File
from blackspot.ingest.reading.files import read_files
from blackspot.records.selection import Selection
from blackspot.records.spelling import folded
from blackspot.records.version import Version
from blackspot.review import tables
from blackspot.review.queue import Decision, Entry, Verdict, entries, record
from blackspot.review.register import Standing
from blackspot.store.export import about
from blackspot.store.spreadsheets import add_sheet, new_workbook, rows_of_frame
from blackspot.store.workspace import Workspace

NAME, VERDICT, COMMENT, WORDING, KEY = "Your name", "Verdict", "Comment", "Wording for drivers", "Key (leave as it is)"
_WIDE = {
    "Claim": 50,
    "Evidence": 55,
    "Evidence now": 55,
    "Evidence seen": 55,
    "By year": 22,
    "Verdicts": 35,
    COMMENT: 35,
    WORDING: 35,
}
_HOW = "Give your name once. For each row, choose accept, reject or unsure. Rows left empty are skipped."


def register_workbook(standings: Sequence[Standing], version: Version, viewer: str | None) -> bytes:
    sink = io.BytesIO()
    with new_workbook(sink, about(Selection(version))) as workbook:
        for title, table in (
            ("Register", tables.register_table),
            ("History", tables.history_table),
            ("Disagreements", tables.disagreement_table),
            ("Agreement", tables.agreement_table),
        ):
            add_sheet(workbook, title, rows_of_frame(table(standings, viewer)), _WIDE)
    return sink.getvalue()


def expert_workbook(standings: Sequence[Standing], version: Version) -> bytes:
    """Every claim with today's evidence, and none of the other reviewers' verdicts."""
    if not standings:
        raise ChoiceError("Nothing has been sent for review yet, so the workbook would be empty.")
    rows = [
        {
            "No.": number,
            "Claim": standing.entry.claim.title,
            "Evidence": " ".join(
                [evidence.sentence, *([] if standing.entry.claim.kind == "spot" else [standing.now.finding])]
            ),
            "By year": "\n".join(
                f"{year}: {counts[0]:,} of {counts[1]:,}" for year, counts in evidence.by_year.items()
            ),
            **dict.fromkeys((VERDICT, COMMENT, WORDING, NAME)),
            KEY: f"{standing.entry.id} {version.number}",
        }
        for number, standing in enumerate(standings, start=1)
        for evidence in [standing.now.evidence]
    ]
    sink, frame = io.BytesIO(), pd.DataFrame(rows)
    with new_workbook(sink, {"how to fill it in": _HOW, **about(Selection(version))}) as workbook:
        sheet, column = add_sheet(workbook, "Review", rows_of_frame(frame), _WIDE), frame.columns.get_loc(VERDICT)
        sheet.data_validation(
            1, column, len(rows), column, {"validate": "list", "source": [*get_args(Decision)], "input_message": _HOW}
        )
    return sink.getvalue()


def import_verdicts(
    workspace: Workspace, dataset: str, file: File, version_numbered: Callable[[int], Version], reviewer: str = ""
) -> int:
    """Record a filled-in workbook's verdicts, all or none, and return how many were new.

    The evidence that the expert saw is worked out again from the version that the workbook was made from.
    """
    sheet = next((sheet for sheet in read_files([file]).sheets if {KEY, VERDICT} <= sheet.columns.keys()), None)
    if sheet is None:
        raise FileError(f"{file.name} is not a review workbook: no sheet has the columns “{VERDICT}” and “{KEY}”.")
    rows = {int(line): sheet.cells(row) for row, line in enumerate(sheet.lines)}
    names = {
        folded(name): name for name in (reviewer, *(cells.get(NAME, "") for cells in rows.values())) if folded(name)
    }
    if len(names) != 1:
        found = f"it names {' and '.join(names.values())}" if names else "it names nobody"
        raise FileError(f"A workbook holds one reviewer's verdicts, but {found}. Put one name under “{NAME}”.")
    known, verdicts = {entry.id: entry for entry in entries(workspace, dataset)}, []
    for line, cells in rows.items():
        key, _, number = cells[KEY].partition(" ")
        decision, where = folded(cells[VERDICT]), f"{file.name}, row {line},"
        if not (decision or cells.get(COMMENT) or cells.get(WORDING)):
            continue
        if decision not in get_args(Decision):
            raise FileError(f"{where} has the verdict “{cells[VERDICT]}”. Make it accept, reject or unsure.")
        if (
            key not in known
            or not number.isdecimal()
            or cells.get("Claim", "").split() != known[key].claim.title.split()
        ):
            raise FileError(f"{where} is not an entry of the register of “{dataset}”, or its claim or key was changed.")
        verdict = Verdict.checked(
            reviewer=next(iter(names.values())),
            decision=decision,
            comment=cells.get(COMMENT, ""),
            wording=cells.get(WORDING, ""),
            through="workbook",
            seen=Standing(known[key], version_numbered(int(number)), 1).now,
        )
        if not _has(known[key], verdict):
            verdicts.append((key, verdict))
    record(workspace, verdicts)
    return len(verdicts)


def _has(entry: Entry, verdict: Verdict) -> bool:
    """Importing an old workbook again must not undo a later change of mind."""
    return any(earlier.model_copy(update={"at": ""}) == verdict for earlier in entry.history)
