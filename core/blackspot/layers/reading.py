"""Reading a layer's file as features: columns of text, and shapes where it has them. No row is taken for a title."""

import json
import re
from collections.abc import Callable, Iterable
from typing import Any

import numpy as np
import pyarrow as pa
import shapely
from numpy.typing import NDArray

from blackspot.errors import FileError
from blackspot.ingest import columns
from blackspot.ingest.columns import Text
from blackspot.ingest.reading import features
from blackspot.ingest.reading.archives import File, unpacked
from blackspot.ingest.reading.files import read_files
from blackspot.ingest.reading.typed_files import python_column
from blackspot.ingest.spill import Spill
from blackspot.layers.area import Area
from blackspot.layers.features import Features
from blackspot.layers.osm import extracts, geofabrik, tags

MOST_FEATURES = 2_500_000
_WKT = r"(?i)^(multi)?(point|linestring|polygon)\s*z?m?\s*\("


def read_features(
    files: Iterable[File], area: Callable[[], Area | None] = lambda: None, spill: Spill | None = None
) -> list[Features]:
    """Read map files and tables. `area` is asked for only if there is an extract of OpenStreetMap to cut to it."""
    members, tables = unpacked(files, spill), []
    published = geofabrik.members(members)
    found = geofabrik.read_set(published, area()) if published else []
    members = [file for file in members if not any(file is other for other in published)]
    shapefiles = {file.stem.lower() for file in members if file.suffix == ".shp"}
    for file in members:
        if extracts.is_extract(file):
            found += extracts.read_extract(file, area())
        elif file.suffix == ".shp":
            parts = {f.suffix: f.data for f in members if f.stem.lower() == file.stem.lower()}
            parts = {suffix: data for suffix, data in parts.items() if suffix in (".shp", *features.SHAPEFILE_PARTS)}
            found += _from_gdal(file.name, features.shapefile_bundle(file.name, parts))
        elif file.data.startswith(b"SQLite format 3\0") or features.is_kml(file.data):
            found += _from_gdal(file.name, file.data)
        elif re.match(rb'(?:\xef\xbb\xbf)?\s*\{\s*"', file.data[:1000]):
            found.append(_from_geojson(file))
        elif not (file.suffix in features.SHAPEFILE_PARTS and file.stem.lower() in shapefiles):
            tables.append(file)
    reading = read_files(tables)
    for sheet in reading.sheets:
        lines = ", ".join(str(row.line) for row in sheet.aside[:5]) + (", …" if len(sheet.aside) > 5 else "")
        notes = (f"Rows that are titles, notes or totals were left out: line {lines}.",) if sheet.aside else ()
        found.append(Features(sheet.name, sheet.columns, _from_wkt(sheet.columns, len(sheet)), sheet.crs, notes))
    if too_many := [each.name for each in found if len(each) > MOST_FEATURES]:
        raise FileError(f"{too_many[0]} has over {MOST_FEATURES:,} rows. Cut it down to the area of the crashes.")
    if not (found := [each for each in found if len(each)]):
        raise FileError(" ".join(reading.passed_over) or "The files hold no features and no rows. Export them again.")
    return found


def _from_gdal(name: str, data: bytes) -> list[Features]:
    found = []
    for title, table, geometry, crs in features.layer_tables(name, data):
        if title.endswith("[layer_styles]"):  # where QGIS keeps a GeoPackage's colours
            continue
        shapes = np.full(len(table), None)
        if geometry in table.column_names:
            shapes = shapely.from_wkb(table[geometry].to_numpy(), on_invalid="ignore")
        cells = {n: python_column(table[n].to_pylist()) for n in table.column_names if n != geometry}
        found.append(Features(title, _filled(cells), shapes, crs))
    return found


def _from_geojson(file: File) -> Features:
    """It is not handed to GDAL, which would fetch a linked coordinate system."""
    try:
        document = json.loads(file.data)
    except (ValueError, RecursionError) as error:
        raise FileError(f"{file.name} is damaged or incomplete JSON ({error}). Export it again, in UTF-8.") from error
    try:
        listed = [document] if document.get("type") == "Feature" else document["features"]
        records: list[dict[str, Any]] = [{"id": each.get("id")} | (each.get("properties") or {}) for each in listed]
        texts = np.array([json.dumps(each.get("geometry")) for each in listed], dtype=object)
        crs = (document.get("crs") or {}).get("properties", {}).get("name")
    except (KeyError, TypeError, AttributeError):
        raise FileError(f"{file.name} is JSON, but not GeoJSON features. Export it as GeoJSON.") from None
    header = dict.fromkeys(key for record in records for key in record)
    cells = {key: python_column(record.get(key) for record in records) for key in header}
    return Features(file.name, _filled(cells), shapely.from_geojson(texts, on_invalid="ignore"), crs)


def _from_wkt(cells: dict[str, Text], rows: int) -> NDArray[np.object_]:
    for column in cells.values():
        if columns.matching(column[:100], _WKT).any():
            return shapely.from_wkt(column.cast(pa.string()).to_numpy(zero_copy_only=False), on_invalid="ignore")
    return np.full(rows, None)


def _filled(cells: dict[str, Text]) -> dict[str, Text]:
    return tags.with_other_tags({header: column for header, column in cells.items() if len(column.dictionary)})
