"""Map files as sheets: their attributes, with each feature's position in two more columns."""

import codecs
import io
import json
import re
import warnings
import zipfile
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from blackspot.errors import FileError
from blackspot.ingest import columns
from blackspot.ingest.reading.archives import File
from blackspot.ingest.reading.decoding import as_utf8
from blackspot.ingest.reading.sheet import NotATableError, Sheet, make_sheet
from blackspot.ingest.reading.typed_files import python_column, sheet_from_arrow
from blackspot.ingest.spill import Spill

MOST_JSON_BYTES = 300 * 10**6
GEOMETRY = ("geometry x", "geometry y")
SHAPEFILE_PARTS = (".shx", ".dbf", ".prj", ".cpg")
_KML_STYLING = {"altitudeMode", "tessellate", "extrude", "visibility", "drawOrder", "icon"}


def read_json(name: str, data: bytes) -> Sheet:
    """GeoJSON, or a list of records. It is not handed to GDAL, which would fetch a linked coordinate system."""
    try:
        document = json.loads(data, parse_float=str, parse_int=str)
    except (ValueError, RecursionError) as error:
        raise FileError(f"{name} is damaged or incomplete JSON ({error}). Export or download it again.") from error
    try:
        features = document["features"] if isinstance(document, dict) else [{"properties": row} for row in document]
        records = [feature.get("properties") or {} for feature in features]
        header = list(dict.fromkeys(key for record in records for key in record))
        cells = [python_column(record.get(key) for record in records) for key in header]
        points = [_point(feature.get("geometry") or {}) for feature in features]
        crs = (document.get("crs") or {}).get("properties", {}).get("name") if isinstance(document, dict) else None
    except (KeyError, TypeError, AttributeError, IndexError):
        raise NotATableError(f"{name} is JSON, but neither GeoJSON features nor a list of records.") from None
    if any(point[0] for point in points):
        header += GEOMETRY
        cells += [python_column(axis) for axis in zip(*points, strict=True)]
    return replace(make_sheet(name, header, cells, 1 + np.arange(len(records))), crs=crs)


def _point(geometry: dict[str, Any]) -> tuple[str | None, str | None]:
    position = geometry.get("coordinates") or []
    if geometry.get("type") == "MultiPoint" and len(position) == 1:
        return position[0][0], position[0][1]
    return (position[0], position[1]) if geometry.get("type") == "Point" and position else (None, None)


def check_shapefile(name: str, parts: Mapping[str, File]) -> None:
    """Refuse a shapefile that is not whole. `parts` are by suffix."""
    if lacking := [suffix for suffix in (".shx", ".dbf") if suffix not in parts]:
        raise FileError(
            f"The shapefile {name} lacks its {' and '.join(lacking)}. Give all its parts, or a zip of them."
        )
    # Each part states its own size. GDAL reads a short one as far as it goes, and says nothing.
    table = parts[".dbf"].head
    records, start, width = (int.from_bytes(table[a:b], "little") for a, b in ((4, 8), (8, 10), (10, 12)))
    sizes = {suffix: max(100, 2 * int.from_bytes(parts[suffix].head[24:28])) for suffix in (".shp", ".shx")}
    if any(parts[suffix].size < size for suffix, size in (sizes | {".dbf": max(32, start + records * width)}).items()):
        raise FileError(f"The shapefile {name} is cut short. Export or download it again.")


def shapefile_bundle(name: str, parts: Mapping[str, bytes]) -> bytes:
    """A zip that GDAL can read, from `parts` by suffix."""
    check_shapefile(name, {suffix: File(name, data) for suffix, data in parts.items()})
    bundle = io.BytesIO()
    with zipfile.ZipFile(bundle, "w") as archive:
        for suffix, data in _with_code_page(name, parts).items():
            archive.writestr(f"layer{suffix}", data)
    return bundle.getvalue()


def _with_code_page(name: str, parts: Mapping[str, bytes]) -> Mapping[str, bytes]:
    """Older shapefiles name their encoding neither in a .cpg file nor in the header of their table."""
    table = parts.get(".dbf", b"")
    rows = table[int.from_bytes(table[8:10], "little") :].replace(b"\0", b" ").rstrip(b"\x1a")
    if ".cpg" in parts or table[29:30] != b"\0" or rows.isascii():
        return parts
    return {**parts, ".cpg": codecs.lookup(as_utf8(File(name, rows), None)[1]).name.upper().encode()}


def is_kml(data: bytes) -> bool:
    return bool(re.match(rb"(?:\xef\xbb\xbf)?\s*(?:<\?xml[^>]*>\s*)?(?:<!--[^<>]*-->\s*)*<kml[\s>]", data[:2000]))


def read_layers(name: str, data: bytes, spill: Spill) -> list[Sheet]:
    return [with_geometry(*layer, spill) for layer in layer_tables(name, data)]


def layer_tables(name: str, data: bytes) -> list[tuple[str, pa.Table, str, str | None]]:
    """Every layer of a GeoPackage or zipped shapefile, and every folder of a KML file.

    Each is its title, its table, the name of its geometry's column, and its coordinate system.
    """
    import pyogrio  # takes a quarter of a second, which other formats need not pay

    pyogrio.set_gdal_config_options({"LIBKML_LAUNDER_FIELD_NAMES": "NO"})  # or every accented letter becomes __
    try:
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", ".*non conformant file extension")  # bytes in memory have none
            layers = [layer for layer, _ in pyogrio.list_layers(data)]
            found = [pyogrio.read_arrow(data, layer=layer, datetime_as_string=True) for layer in layers]
    except (pyogrio.errors.DataSourceError, pyogrio.errors.DataLayerError, pa.ArrowException, OSError) as error:
        raise FileError(f"{name} is a damaged or incomplete map file. Export or download it again.") from error
    if is_kml(data) and len(layers) > 1:
        # Folders only sort the placemarks, often by severity, so they are one table with the folder as a column.
        tables = [t.append_column("folder", pa.repeat(n, len(t))) for n, (_, t) in zip(layers, found, strict=True)]
        layers, found = layers[:1], [(found[0][0], pa.concat_tables(tables, promote_options="permissive"))]
    titled = []
    for layer, (about, table) in zip(layers, found, strict=True):
        try:
            table.validate(full=True)
        except pa.ArrowInvalid as error:
            raise FileError(f"The text of {name} is not in the encoding that it names. Export it in UTF-8.") from error
        table = table.drop_columns([column for column in table.column_names if column in _KML_STYLING])
        title = name if len(layers) == 1 else f"{name} [{layer}]"
        titled.append((title, table, about["geometry_name"] or "wkb_geometry", about["crs"]))
    return titled


def read_geoparquet(name: str, table: pa.Table, spill: Spill) -> Sheet:
    """Parquet, with the geometry that its GeoParquet metadata names, if it has any."""
    about = json.loads((table.schema.metadata or {}).get(b"geo", "{}"))
    column = about.get("primary_column", "")
    crs = about.get("columns", {}).get(column, {}).get("crs", "OGC:CRS84")
    return with_geometry(name, table, column, json.dumps(crs) if isinstance(crs, dict) else crs, spill)


def with_geometry(name: str, table: pa.Table, column: str, crs: str | None, spill: Spill) -> Sheet:
    if column not in table.column_names or pa.types.is_nested(table[column].type):
        return sheet_from_arrow(name, table, spill)
    positions = _positions(table[column].to_numpy())
    table = table.drop_columns([column])
    for title, axis in zip(GEOMETRY, positions, strict=True):
        table = table.append_column(title, pa.array(axis, from_pandas=True))
    sheet = sheet_from_arrow(name, table, spill)
    if not columns.filled(sheet.columns[GEOMETRY[0]]).any():
        sheet = replace(
            sheet, columns={title: cells for title, cells in sheet.columns.items() if title not in GEOMETRY}
        )
    return replace(sheet, crs=crs)


def _positions(wkb: NDArray[np.object_]) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """Lines and polygons give none: their middle need not be where anything happened."""
    import shapely  # only map files pay for importing it

    shapes = shapely.from_wkb(wkb, on_invalid="ignore")
    single = shapely.get_num_coordinates(shapes) == 1
    bounds = shapely.bounds(shapes)
    return np.where(single, bounds[:, 0], np.nan), np.where(single, bounds[:, 1], np.nan)
