"""Writing tables as CSV, XLSX, Parquet and GeoJSON. Text stays text when a spreadsheet opens them."""

import json
from collections.abc import Callable, Mapping
from datetime import date
from pathlib import Path
from typing import Any, BinaryIO
from uuid import uuid4

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv
import pyarrow.parquet

from blackspot.errors import ChoiceError, FileError
from blackspot.records.selection import Selection
from blackspot.store.arrays import require_places
from blackspot.store.counts import total
from blackspot.store.listing import all_records

About = Mapping[str, object]
MOST_XLSX_ROWS = 1_048_575
_FORMULA = r"^[=+\-@\t\r]"
_NUMBER = r"^[-+]?\d+(?:\.\d+)?$"


def export(selection: Selection, path: Path) -> int:
    """Write the selected records in the format that the suffix names, and return how many there are."""
    kind, rows = path.suffix.lower().lstrip("."), total(selection)
    if kind not in WRITERS:
        raise ChoiceError(f"{path.name} is not a format that can be written. End it in .{', .'.join(WRITERS)}.")
    if kind == "geojson":
        require_places(selection)
    if kind == "xlsx" and rows > MOST_XLSX_ROWS:
        raise ChoiceError(f"A worksheet holds {MOST_XLSX_ROWS:,} rows, and these are {rows:,}. Export them as .csv.")
    unfinished = path.with_name(f".{uuid4().hex}.part")  # an earlier file survives a failure
    try:
        with unfinished.open("wb") as sink, all_records(selection) as records:
            WRITERS[kind](records, sink, about(selection))
        unfinished.replace(path)
    except OSError as error:
        raise FileError(
            f"{path} cannot be written: {error.strerror}. Check its folder, and that it is not open."
        ) from error
    finally:
        if unfinished.exists():
            unfinished.unlink()
    return rows


def about(selection: Selection, **settings: object) -> dict[str, object]:
    """What a download says about itself, so that it can be made again."""
    manifest = selection.version.manifest
    return {**selection.recipe(), **settings, "source": manifest.credit, "synthetic": manifest.synthetic}


def _defused(texts: pa.Array) -> pa.Array:
    """An apostrophe in front keeps a spreadsheet from running =1+1 as a formula."""
    risky = pc.match_substring_regex(texts, _FORMULA)
    if not pc.any(risky).as_py():
        return texts
    risky = pc.and_not(risky, pc.match_substring_regex(texts, _NUMBER))
    return pc.if_else(risky, pc.utf8_replace_slice(texts, 0, 0, "'"), texts)


def _write_csv(records: pa.RecordBatchReader, sink: BinaryIO, _: About) -> None:
    names = _defused(pa.array(records.schema.names, pa.string())).to_pylist()
    schema = pa.schema(zip(names, records.schema.types, strict=True))
    with pyarrow.csv.CSVWriter(sink, schema) as writer:
        for batch in records:
            safe = [
                _defused(c) if pa.types.is_string(c.type) or pa.types.is_large_string(c.type) else c
                for c in batch.columns
            ]
            writer.write(pa.record_batch(safe, schema=schema))


def _write_xlsx(records: pa.RecordBatchReader, sink: BinaryIO, details: About) -> None:
    import xlsxwriter

    with xlsxwriter.Workbook(sink, {"constant_memory": True, "default_date_format": "yyyy-mm-dd"}) as workbook:
        sheet, bold = workbook.add_worksheet("Data"), workbook.add_format({"bold": True})
        sheet.freeze_panes(1, 0)
        for column, name in enumerate(records.schema.names):
            sheet.set_column(column, column, min(40, max(12, len(name) + 2)))
            _write_text(sheet, 0, column, name, bold)
        rows = (row for batch in records for row in zip(*(c.to_pylist() for c in batch.columns), strict=True))
        for number, row in enumerate(rows, start=1):
            for column, value in enumerate(row):
                if isinstance(value, str):
                    _write_text(sheet, number, column, value)
                elif value is not None:
                    sheet.write(number, column, value)
        notes = workbook.add_worksheet("About")
        notes.set_column(0, 1, 30)
        for number, (name, value) in enumerate(details.items()):
            notes.write_string(number, 0, name, bold)
            _write_text(notes, number, 1, value if isinstance(value, str) else json.dumps(value, ensure_ascii=False))


def _write_text(sheet: Any, row: int, column: int, text: str, *style: object) -> None:
    """XlsxWriter's write() takes =1+1 for a formula, and even its write_string() takes <r>…</r> for ready-made XML."""
    if text.startswith("<r>") and text.endswith("</r>"):
        sheet.write_rich_string(row, column, text[0], text[1], text[2:], *style)
    else:
        sheet.write_string(row, column, text, *style)


def _write_parquet(records: pa.RecordBatchReader, sink: BinaryIO, details: About) -> None:
    with pyarrow.parquet.ParquetWriter(
        sink, records.schema.with_metadata({"blackspot": json.dumps(details)})
    ) as writer:
        for batch in records:
            writer.write(batch)


def _write_geojson(records: pa.RecordBatchReader, sink: BinaryIO, details: About) -> None:
    """A record with no position is a feature with no geometry, so that the count stays right."""
    sink.write(f'{{"type": "FeatureCollection", "blackspot": {json.dumps(details)}, "features": ['.encode())
    separator = "\n"
    for batch in records:
        for row in batch.to_pylist():
            position = [row[name] for name in ("longitude", "latitude")]
            geometry = None if None in position else {"type": "Point", "coordinates": position}
            feature = {"type": "Feature", "geometry": geometry, "properties": row}
            sink.write((separator + json.dumps(feature, default=date.isoformat)).encode())
            separator = ",\n"
    sink.write(b"\n]}\n")


WRITERS: dict[str, Callable[[pa.RecordBatchReader, BinaryIO, About], None]] = {
    "csv": _write_csv,
    "xlsx": _write_xlsx,
    "parquet": _write_parquet,
    "geojson": _write_geojson,
}
