"""Writing XLSX workbooks, in which users' text stays text."""

import io
import json
import traceback
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from typing import Any, BinaryIO

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from blackspot.store.workspace import Workspace

# Without the last two, a sheet of over 2 GB or an infinite number is an error.
_OPTIONS = {"constant_memory": True, "default_date_format": "yyyy-mm-dd", "use_zip64": True, "nan_inf_to_errors": True}


def rows_of_frame(frame: pd.DataFrame) -> pa.RecordBatchReader:
    """A DataFrame as Arrow batches. A named index becomes the first column."""
    table = frame.reset_index(allow_duplicates=True) if frame.index.name else frame
    columns = [pa.array(column, from_pandas=True) for _, column in table.items()]
    return pa.table(columns, names=[str(name) for name in table.columns]).to_reader()


def with_lists_joined(records: pa.RecordBatchReader) -> pa.RecordBatchReader:
    """A cell cannot hold a list, so its items are written one after another."""
    if not any(map(pa.types.is_list, records.schema.types)):
        return records
    table = records.read_all()
    columns = [
        pc.binary_join(own.cast(pa.list_(pa.string())), "; ") if pa.types.is_list(own.type) else own
        for own in table.columns
    ]
    return pa.table(columns, names=table.column_names).to_reader()


@contextmanager
def new_workbook(workspace: Workspace, sink: BinaryIO, about: Mapping[str, object]) -> Iterator[Any]:
    """An XlsxWriter workbook, which ends with a sheet that says what it was made from.

    Its rows wait in files until it is packed. They hold records, so they are kept in the workspace's scratch folder.
    """
    import xlsxwriter

    packed = io.BytesIO()
    with workspace.scratch() as folder, workspace.writing():
        workbook = xlsxwriter.Workbook(packed, _OPTIONS | {"tmpdir": folder})
        try:
            yield workbook
            _add_about(workbook, about)
            workbook.close()
        except xlsxwriter.exceptions.FileCreateError as error:
            [cause] = error.args
            # XlsxWriter leaves its ZipFile open, which prints a traceback if it is collected after `packed`.
            traceback.clear_frames(cause.__traceback__)
            raise cause from None
        finally:
            for sheet in workbook.worksheets():  # Windows cannot delete a file that is open
                for file in (sheet.fh, sheet.row_data_fh):
                    with suppress(OSError):
                        file.close()
    sink.write(packed.getbuffer())


def _add_about(workbook: Any, about: Mapping[str, object]) -> None:
    notes, bold = workbook.add_worksheet("About"), workbook.add_format({"bold": True})
    notes.set_column(0, 1, 30)
    for number, (name, value) in enumerate(about.items()):
        notes.write_string(number, 0, name, bold)
        _write_text(notes, number, 1, value if isinstance(value, str) else json.dumps(value, ensure_ascii=False))


def add_sheet(workbook: Any, title: str, records: pa.RecordBatchReader, wide: Mapping[str, int] | None = None) -> Any:
    """Add a worksheet. `wide` gives the widths of prose columns, which wrap, and stay text when =1+1 is typed in."""
    sheet, bold = workbook.add_worksheet(title), workbook.add_format({"bold": True})
    sheet.freeze_panes(1, 0)
    prose = workbook.add_format({"text_wrap": True, "valign": "top", "num_format": "@"})
    beside_prose = workbook.add_format({"valign": "top"}) if wide else None
    for column, name in enumerate(records.schema.names):
        if wide and name in wide:
            sheet.set_column(column, column, wide[name], prose)
        else:
            sheet.set_column(column, column, min(40, max(12, len(name) + 2)), beside_prose)
        _write_text(sheet, 0, column, name, bold)
    rows = (row for batch in records for row in zip(*(c.to_pylist() for c in batch.columns), strict=True))
    for number, row in enumerate(rows, start=1):
        for column, value in enumerate(row):
            if isinstance(value, str):
                _write_text(sheet, number, column, value)
            elif value is not None:
                sheet.write(number, column, value)
    return sheet


def _write_text(sheet: Any, row: int, column: int, text: str, *style: object) -> None:
    """XlsxWriter's write() takes =1+1 for a formula, and even its write_string() takes <r>…</r> for ready-made XML."""
    if text.startswith("<r>") and text.endswith("</r>"):
        sheet.write_rich_string(row, column, text[0], text[1], text[2:], *style)
    else:
        sheet.write_string(row, column, text, *style)
