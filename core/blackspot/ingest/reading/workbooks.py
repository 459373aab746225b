"""Workbooks: xlsx, xls and ods."""

import io
import re
import zipfile
import zlib
from collections import Counter
from dataclasses import replace
from typing import Any

import numpy as np
import python_calamine as calamine

from blackspot.errors import FileError
from blackspot.ingest.reading.heading import HEADER_WITHIN_ROWS, find_heading, numbered_headers
from blackspot.ingest.reading.sheet import Sheet, check_width, make_sheet
from blackspot.ingest.reading.typed_files import cell_text, python_column
from blackspot.ingest.vocabulary import fields_for_header, has_word

# The reader lays a worksheet out as one rectangle, at 32 bytes a cell whether the cell is filled or not.
MOST_EMPTY_CELLS = 12_000_000
_FILLED_CELL = re.compile(rb'<(?:\w+:)?c r="([A-Z]+)(\d+)"[^>]*(?<!/)>(?!</)')
_MERGED_DOWN = re.compile(rb'mergeCell\s(?!ref="[A-Z]+(\d+):[A-Z]+\1")')
_WORKSHEET = re.compile(r"xl/worksheets/[^/]+\.xml")
_TRIM = "Delete the rows and columns beyond the table, or save it as CSV."
Rows = dict[int, list[Any]]  # by position in the worksheet's rectangle, without the blank ones
Place = tuple[int, int]
Span = tuple[int, int, int, int]  # first row and column, last row and column


def read_workbook(name: str, data: bytes, *, no_header: bool = False) -> list[Sheet]:
    """One sheet for each worksheet that has a table."""
    try:
        _check_extent(name, data)
        workbook = calamine.CalamineWorkbook.from_filelike(io.BytesIO(data))
        titles = [sheet.name for sheet in workbook.sheets_metadata if sheet.typ == calamine.SheetTypeEnum.WorkSheet]
        merged = _may_merge_rows(data)
        found = []
        for title in titles:
            worksheet = workbook.get_sheet_by_name(title, load_merged_cells=merged)
            ranges = worksheet.merged_cell_ranges if merged else []
            found.append(_worksheet(name if len(titles) == 1 else f"{name} [{title}]", worksheet, ranges, no_header))
    except calamine.PasswordError:
        raise FileError(f"{name} is protected by a password. Save a copy without one.") from None
    except (calamine.CalamineError, zipfile.BadZipFile, zlib.error, OSError) as error:
        raise FileError(f"{name} is a damaged or incomplete workbook ({error}). Save or download it again.") from error
    return [sheet for sheet in found if sheet is not None]


def _may_merge_rows(data: bytes) -> bool:
    """Merged cells matter only if some span rows, and the reader parses a worksheet a second time to find them."""
    if not data.startswith(b"PK"):
        return True
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        if "content.xml" in archive.namelist():  # the reader cannot tell which of an ods file's cells are merged
            return False
        members = list(filter(_WORKSHEET.fullmatch, archive.namelist()))
        return not members or any(_MERGED_DOWN.search(archive.read(member)) for member in members)


def _check_extent(name: str, data: bytes) -> None:
    """A lone value far from the table would take gigabytes, and end the process before any message."""
    if not data.startswith(b"PK"):
        return
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        for member in archive.namelist():
            if member == "content.xml" and _has_a_value_after_a_gap(archive.read(member)):
                raise FileError(f"{name} has a stray value far from its table. {_TRIM}")
            if not _WORKSHEET.fullmatch(member):
                continue
            with archive.open(member) as stream:
                stated = re.search(rb'dimension ref="(?:\w+:)?([A-Z]+)(\d+)"', stream.read(4096))
            if stated and 1 < _column_number(stated[1]) * int(stated[2]) <= MOST_EMPTY_CELLS:
                continue
            filled, right, bottom = 0, b"A", 1
            for cell in _FILLED_CELL.finditer(archive.read(member)):
                filled, bottom = filled + 1, max(bottom, int(cell[2]))
                right = cell[1] if (len(cell[1]), cell[1]) > (len(right), right) else right
            if _column_number(right) * bottom > max(MOST_EMPTY_CELLS, 10 * filled):
                raise FileError(
                    f"{name} has a stray value far from its table: a worksheet reaches column {right.decode()} and "
                    f"row {bottom:,}. {_TRIM}"
                )


def _has_a_value_after_a_gap(content: bytes) -> bool:
    """An ods file writes a run of empty rows or cells as one element, with a count."""
    gaps = ((rb'rows-repeated="\d{6,}"', b"</table:table>"), (rb'columns-repeated="\d{4,}"', b"</table:table-row>"))
    return any(
        content.find(b"office:value-type", gap.end(), content.find(end, gap.end())) >= 0
        for pattern, end in gaps
        for gap in re.finditer(pattern, content)
    )


def _column_number(letters: bytes) -> int:
    return sum((letter - ord("A") + 1) * 26**power for power, letter in enumerate(reversed(letters)))


def _worksheet(
    name: str, worksheet: calamine.CalamineSheet, merged: list[tuple[Place, Place]], no_header: bool
) -> Sheet | None:
    if worksheet.start is None:
        return None
    top, left = worksheet.start
    rows: Rows = {i: row for i, row in enumerate(worksheet.to_python()) if row.count("") < len(row)}
    spans = [(a - top, b - left, c - top, d - left) for (a, b), (c, d) in merged]
    spans = [span for span in spans if span[0] in rows and 0 <= span[1] < worksheet.width]
    # A crash's cells are often merged down over the rows of its casualties, and a header's over two rows.
    for first, column, last, _ in spans:
        for i in range(first + 1, min(last + 1, worksheet.height)):
            if i in rows:
                rows[i][column] = rows[first][column]
    opening = list(rows)[:HEADER_WITHIN_ROWS]
    heading = find_heading([[cell_text(cell) for cell in rows[i]] for i in opening], no_header=no_header)
    if heading is None:
        return None
    first = opening[heading.row]
    header, last = (numbered_headers(worksheet.width), first - 1) if heading.is_record else _header(rows, first, spans)
    body = {i: row for i, row in rows.items() if i > last}
    down = list(zip(*body.values(), strict=True)) or [()] * len(header)
    used = [i for i, title in enumerate(header) if title or down[i].count("") < len(body)]
    check_width(name, len(used))
    cells = [python_column(down[i]) for i in used]
    sheet = make_sheet(name, [header[i] for i in used], cells, top + 1 + np.array(list(body), dtype=np.int64))
    return replace(sheet, title=" ".join(cell_text(cell) for i in opening[: heading.row] for cell in rows[i] if cell))


def _header(rows: Rows, position: int, spans: list[Span]) -> tuple[list[str], int]:
    """The columns' names, and the last row that they take. “Injured” may stand over “Serious” and “Slight”."""
    tall = [span for span in spans if span[0] <= position <= span[2] == span[0] + 1 and span[2] in rows]
    if not tall:
        return [cell_text(cell) for cell in rows[position]], position
    first, last = tall[0][0], tall[0][2]
    upper, lower = ([cell_text(cell).strip() for cell in rows[i]] for i in (first, last))
    for row, start, _, end in spans:
        if row == first:
            upper[start : end + 1] = [upper[start]] * len(upper[start : end + 1])
    uses = Counter(lower)
    return [
        own if own == group or (uses[own] == 1 and _stands_alone(own, group)) else f"{group} {own}".strip()
        for group, own in zip(upper, lower, strict=True)
    ], last


def _stands_alone(own: str, group: str) -> bool:
    """“Latitude” under “Position” does. “Killed” under “Pedestrians” and “Age” under “Driver” do not."""
    narrows = has_word(group, "group") or has_word(group, "person") or has_word(group, "other_event")
    of_road_users = any(field.startswith("involves_") for text in (own, group) for field in fields_for_header(text))
    return bool(fields_for_header(own)) and not narrows and not of_road_users
