"""Cells that have types, as in Parquet and workbooks, written out as text so that one set of readers serves."""

from collections.abc import Iterable
from datetime import date, time, timedelta
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from blackspot.errors import FileError
from blackspot.ingest import columns
from blackspot.ingest.reading.sheet import Sheet, check_length, make_sheet
from blackspot.ingest.spill import Spill

MOST_CELLS = 500_000_000


def python_column(values: Iterable[Any]) -> columns.Text:
    """Writing out a number or a date is slow, so each distinct one is written once."""
    cells = list(values)
    kinds = set(map(type, cells))
    if kinds <= {str}:
        return columns.text_column(cells)
    if not kinds <= {str, float, date, time}:  # True is equal to 1.0, and a list cannot be a key
        return columns.text_column([*map(cell_text, cells)])
    texts = {cell: cell_text(cell) for cell in set(cells)}
    return columns.text_column([*map(texts.__getitem__, cells)])


def cell_text(cell: object) -> str:
    if isinstance(cell, float) and cell.is_integer() and abs(cell) < 1e18:
        return str(int(cell))
    if isinstance(cell, timedelta):
        return str(timedelta(seconds=round(cell.total_seconds())))
    return "" if cell is None else str(cell)


def read_parquet(name: str, data: bytes, spill: Spill) -> pa.Table:
    import pyarrow.parquet as pq  # it is slow to load, and few imports need it

    def spilled(column: pa.ChunkedArray) -> pa.ChunkedArray:
        is_flat = pa.types.is_primitive(column.type) or column.type in (pa.string(), pa.large_string())
        return pa.chunked_array(map(spill.column, column.chunks), column.type) if is_flat else column

    try:
        file = pq.ParquetFile(pa.BufferReader(data))
        if file.metadata.num_rows * file.metadata.num_columns > MOST_CELLS:
            raise FileError(f"{name} holds more than the limit of {MOST_CELLS:,} cells. Import it in parts.")
        check_length(file.metadata.num_rows)
        found = [spilled(file.reader.read_column(i)) for i in range(len(file.schema_arrow))]
        return pa.table(found, schema=file.schema_arrow)
    except MemoryError:  # Arrow's is one of its exceptions too
        raise
    except (pa.ArrowException, OSError) as error:
        raise FileError(f"{name} is a damaged or incomplete Parquet file. Export or download it again.") from error


def sheet_from_arrow(name: str, table: pa.Table, spill: Spill) -> Sheet:
    """Turn an Arrow table into a sheet. A record's line is its position, counted from 1."""
    cells = columns.in_parallel(lambda column: spill.column(_arrow_column(column)), table.columns)
    return make_sheet(name, table.column_names, cells, 1 + np.arange(table.num_rows), spill=spill)


def _arrow_column(column: pa.ChunkedArray) -> columns.Text:
    if pa.types.is_timestamp(column.type) and column.type.tz:
        column = pc.local_timestamp(column)
    if pa.types.is_float64(column.type):
        numbers = pc.if_else(pc.is_nan(column), None, column)
        # Arrow writes the reference 202100000001.0 as 2.02100000001e+11, which would join to nothing.
        whole = pc.and_(pc.equal(pc.floor(numbers), numbers), pc.less(pc.abs(numbers), 1e18))
        integers = pc.if_else(whole, numbers, None).cast(pa.int64()).cast(pa.string())
        return columns.text_column(pc.coalesce(integers, numbers.cast(pa.string())))
    if pa.types.is_nested(column.type) or pa.types.is_duration(column.type):
        return python_column(column.to_pylist())
    if pa.types.is_binary(column.type) or pa.types.is_large_binary(column.type):
        return columns.text_column([None] * len(column))
    return columns.text_column(column.cast(pa.string()))
