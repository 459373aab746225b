"""Writing tables as CSV, XLSX, Parquet and GeoJSON. Text stays text when a spreadsheet opens them."""

import codecs
import json
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from datetime import date
from functools import partial
from pathlib import Path
from typing import Any, BinaryIO

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv
import pyarrow.parquet

from blackspot.errors import ChoiceError
from blackspot.records.selection import Selection
from blackspot.records.version import Version
from blackspot.store import audit
from blackspot.store.counts import total
from blackspot.store.export.spreadsheets import add_sheet, new_workbook, with_lists_joined
from blackspot.store.persistence.files import replacing
from blackspot.store.queries.arrays import require_places
from blackspot.store.queries.listing import all_records
from blackspot.store.workspace import Workspace

About = Mapping[str, object]
Writer = Callable[[pa.RecordBatchReader, BinaryIO, About], None]
MOST_XLSX_ROWS = 1_048_575
_FORMULA = r"^[=+\-@\t\r]"
_NUMBER = r"^[-+]?\d+(?:\.\d+)?$"


def export(selection: Selection, path: Path) -> int:
    """Write the selected records in the format that the suffix names, and return how many there are."""
    kind, rows = path.suffix.lower().lstrip("."), total(selection)
    if kind not in (formats := writers(Workspace.of(selection.version))):
        raise ChoiceError(f"{path.name} is not a format that can be written. End it in .{', .'.join(formats)}.")
    if kind == "geojson":
        require_places(selection)
    if kind == "xlsx" and rows > MOST_XLSX_ROWS:
        raise ChoiceError(f"A worksheet holds {MOST_XLSX_ROWS:,} rows, and these are {rows:,}. Export them as .csv.")
    what = f"{rows:,} {selection.unit}, as records"
    with exporting(selection.version, path, what) as sink, all_records(selection) as records:
        formats[kind](records, sink, about(selection))
    return rows


@contextmanager
def exporting(version: Version, path: Path, what: str) -> Iterator[BinaryIO]:
    """Open a file to export a dataset's data to. It appears only once the audit log has the export."""
    with replacing(path) as sink:
        yield sink
        workspace = Workspace.of(version)
        audit.record(workspace, "export", version.dataset, f"{path.name}: {what}, from version {version.number}")


def about(selection: Selection, **settings: object) -> dict[str, object]:
    """What a download says about itself, so that it can be made again."""
    manifest = selection.version.manifest
    layers = {"layer_credit": credit} if (credit := selection.version.layer_credit) else {}
    return {**selection.recipe(), **settings, "source": manifest.credit, **layers, "synthetic": manifest.synthetic}


def _defused(texts: pa.Array) -> pa.Array:
    """An apostrophe in front keeps a spreadsheet from running =1+1 as a formula."""
    risky = pc.match_substring_regex(texts, _FORMULA)
    if not pc.any(risky).as_py():
        return texts
    risky = pc.and_not(risky, pc.match_substring_regex(texts, _NUMBER))
    return pc.if_else(risky, pc.utf8_replace_slice(texts, 0, 0, "'"), texts)


def _write_csv(records: pa.RecordBatchReader, sink: BinaryIO, _: About) -> None:
    records = with_lists_joined(records)
    names = _defused(pa.array(records.schema.names, pa.string())).to_pylist()
    schema = pa.schema(zip(names, records.schema.types, strict=True))
    sink.write(codecs.BOM_UTF8)  # without it, Excel garbles accents
    with pyarrow.csv.CSVWriter(sink, schema) as writer:
        for batch in records:
            safe = [
                _defused(c) if pa.types.is_string(c.type) or pa.types.is_large_string(c.type) else c
                for c in batch.columns
            ]
            writer.write(pa.record_batch(safe, schema=schema))


def _write_xlsx(workspace: Workspace, records: pa.RecordBatchReader, sink: BinaryIO, details: About) -> None:
    with new_workbook(workspace, sink, details) as workbook:
        add_sheet(workbook, "Data", with_lists_joined(records))


def _write_parquet(records: pa.RecordBatchReader, sink: BinaryIO, details: About) -> None:
    with pyarrow.parquet.ParquetWriter(
        sink, records.schema.with_metadata({"blackspot": json.dumps(details)})
    ) as writer:
        for batch in records:
            writer.write(batch)


def write_geojson(records: pa.RecordBatchReader, sink: BinaryIO, details: About, shapes: str | None = None) -> None:
    """Write records as GeoJSON.

    A record with no position is a feature with no geometry, so that the count stays right. `shapes` names a column of
    WKT, which takes the place of the position where it is filled.
    """
    sink.write(f'{{"type": "FeatureCollection", "blackspot": {json.dumps(details)}, "features": ['.encode())
    separator = "\n"
    for batch in records:
        for row in batch.to_pylist():
            sink.write((separator + json.dumps(feature(row, shapes), default=date.isoformat)).encode())
            separator = ",\n"
    sink.write(b"\n]}\n")


def feature(row: dict[str, Any], shapes: str | None = None) -> dict[str, object]:
    """A row as a GeoJSON feature. The row becomes its properties, less the column `shapes`."""
    position = [row[name] for name in ("longitude", "latitude")]
    geometry: object = None if None in position else {"type": "Point", "coordinates": position}
    if shapes and (wkt := row.pop(shapes, None)):
        geometry = _geometry(wkt)
    return {"type": "Feature", "geometry": geometry, "properties": row}


def _geometry(wkt: str) -> dict[str, object]:
    import shapely

    return shapely.orient_polygons(shapely.from_wkt(wkt)).__geo_interface__


def writers(workspace: Workspace) -> dict[str, Writer]:
    """The function that writes each format. A workbook needs the workspace for its unfinished parts."""
    return {
        "csv": _write_csv,
        "xlsx": partial(_write_xlsx, workspace),
        "parquet": _write_parquet,
        "geojson": write_geojson,
    }
