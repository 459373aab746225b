"""Workbooks and Parquet. Their cells have types, which are written out as text so that one set of readers serves."""

import io
from collections.abc import Iterable, Sequence
from datetime import timedelta

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
import python_calamine as calamine

from blackspot.errors import FileError
from blackspot.ingest import columns
from blackspot.ingest.reading.sheet import HEADER_WITHIN_ROWS, Sheet, check_width, find_header, make_sheet

MOST_CELLS = 500_000_000


def read_workbook(name: str, data: bytes) -> list[Sheet]:
    """One sheet for each worksheet that has a header."""
    try:
        workbook = calamine.CalamineWorkbook.from_filelike(io.BytesIO(data))
        titles = [sheet.name for sheet in workbook.sheets_metadata if sheet.typ == calamine.SheetTypeEnum.WorkSheet]
        found = [
            _worksheet(
                name if len(titles) == 1 else f"{name} [{title}]",
                workbook.get_sheet_by_name(title, load_merged_cells=True),
            )
            for title in titles
        ]
    except calamine.PasswordError:
        raise FileError(f"{name} is protected by a password. Save a copy without one.") from None
    except calamine.CalamineError as error:
        raise FileError(f"{name} is a damaged or incomplete workbook ({error}). Save or download it again.") from error
    return [sheet for sheet in found if sheet]


def _worksheet(name: str, worksheet: calamine.CalamineSheet) -> Sheet | None:
    if worksheet.start is None:
        return None
    check_width(name, worksheet.width)
    rows = worksheet.to_python()
    top, left = worksheet.start
    position = find_header([[cell_text(cell) for cell in row] for row in rows[:HEADER_WITHIN_ROWS]])
    if position is None:
        return None
    # A crash's cells are often merged down over the rows of its casualties.
    for (first, column), (last, _) in worksheet.merged_cell_ranges or ():
        if first - top > position and 0 <= column - left < len(rows[0]):
            for row in rows[first - top + 1 : last - top + 1]:
                row[column - left] = rows[first - top][column - left]
    header, body = [cell_text(cell) for cell in rows[position]], rows[position + 1 :]
    cells = [python_column(row[i] for row in body) for i in range(len(header))]
    return make_sheet(name, header, cells, top + position + 2 + np.arange(len(body)))


def python_column(cells: Iterable[object]) -> columns.Text:
    return columns.text_column([cell if type(cell) is str else cell_text(cell) for cell in cells])


def cell_text(cell: object) -> str:
    if isinstance(cell, float) and cell.is_integer() and abs(cell) < 1e18:
        return str(int(cell))
    if isinstance(cell, timedelta):
        return str(timedelta(seconds=round(cell.total_seconds())))
    return "" if cell is None else str(cell)


def read_parquet(name: str, data: bytes) -> pa.Table:
    try:
        file = pq.ParquetFile(pa.BufferReader(data))
        if file.metadata.num_rows * file.metadata.num_columns > MOST_CELLS:
            raise FileError(f"{name} holds more than the limit of {MOST_CELLS:,} cells. Import it in parts.")
        return file.read()
    except (pa.ArrowException, OSError) as error:
        raise FileError(f"{name} is a damaged or incomplete Parquet file. Export or download it again.") from error


def sheet_from_arrow(name: str, table: pa.Table, header: Sequence[str] | None = None) -> Sheet:
    """A record's line is its position, counted from 1."""
    cells = columns.in_parallel(_arrow_column, table.columns)
    return make_sheet(name, header or table.column_names, cells, 1 + np.arange(table.num_rows))


def _arrow_column(column: pa.ChunkedArray) -> columns.Text:
    if pa.types.is_timestamp(column.type) and column.type.tz:
        column = pc.local_timestamp(column)
    if pa.types.is_nested(column.type) or pa.types.is_duration(column.type):
        return python_column(column.to_pylist())
    if pa.types.is_binary(column.type) or pa.types.is_large_binary(column.type):
        return columns.text_column([None] * len(column))
    return columns.text_column(column.cast(pa.string()))
