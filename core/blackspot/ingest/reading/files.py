"""Choosing a reader for each file. The content decides, so a mislabelled file is read for what it is."""

import hashlib
import re
from collections.abc import Iterable
from dataclasses import dataclass, replace

from blackspot.errors import FileError
from blackspot.ingest.reading import features, typed_files
from blackspot.ingest.reading.archives import File, unpacked
from blackspot.ingest.reading.delimited import read_delimited
from blackspot.ingest.reading.sheet import NotATableError, Sheet
from blackspot.ingest.reading.workbooks import read_workbook

# What comes with published data but never holds it.
_DOCUMENTS = {".pdf", ".doc", ".docx", ".odt", ".rtf", ".md", ".htm", ".html", ".xml", ".png", ".jpg", ".jpeg", ".toml"}
_DOCUMENTS |= {".qpj", ".qix", ".qmd", ".sbn", ".sbx"}
_BINARY_TABLES = {".xlsx", ".xlsm", ".xls", ".ods", ".parquet", ".gpkg", ".shp", ".zip"}


@dataclass(frozen=True)
class Reading:
    """`passed_over` says why each of the other files holds no table; `broken` are those of them that have a header."""

    sheets: tuple[Sheet, ...]
    passed_over: tuple[str, ...]
    broken: tuple[NotATableError, ...] = ()


def read_files(files: Iterable[File], *, encoding: str | None = None, skip_ragged: bool = False) -> Reading:
    members = unpacked(files)
    shapefiles = {file.stem.lower() for file in members if file.suffix == ".shp"}
    sheets: list[Sheet] = []
    passed_over: list[str] = []
    broken: list[NotATableError] = []
    seen: dict[str, str] = {}
    for file in members:
        if file.suffix in features.SHAPEFILE_PARTS and file.stem.lower() in shapefiles:
            continue
        parts = (
            {f.suffix: f.data for f in members if f.stem.lower() == file.stem.lower()} if file.suffix == ".shp" else {}
        )
        sha256 = hashlib.sha256(file.data + parts[".dbf"] if ".dbf" in parts else file.data).hexdigest()
        if sha256 in seen:
            passed_over.append(f"{file.name} is a copy of {seen[sha256]}.")
            continue
        seen[sha256] = file.name
        try:
            sheets += [replace(sheet, sha256=sha256) for sheet in _read(file, parts, encoding, skip_ragged)]
        except NotATableError as error:
            if file.suffix in _BINARY_TABLES | {".csv", ".tsv"} and error.is_suspect:
                raise
            passed_over.append(str(error))
            broken += [error] if error.header else []
    return Reading(tuple(sheets), tuple(passed_over), tuple(broken))


def _read(file: File, parts: dict[str, bytes], encoding: str | None, skip_ragged: bool) -> list[Sheet]:
    name, data = file.name, file.data
    if file.suffix in _DOCUMENTS and not features.is_kml(data):
        raise NotATableError(f"{name} is a document or picture, not a table of records.")
    if not data or data.isspace():
        raise NotATableError(f"{name} is empty. Export it again.", is_suspect=True)
    if file.suffix in features.SHAPEFILE_PARTS:
        raise FileError(f"{name} is one part of a shapefile. Give its .shp, .shx, .dbf and .prj together.")
    if data.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
        if not (sheets := read_workbook(name, data)):
            raise NotATableError(f"{name} has no sheet with a header row that names its columns.")
        return sheets
    if data.startswith(b"PAR1"):
        return [features.read_geoparquet(name, typed_files.read_parquet(name, data))]
    if data.startswith(b"\0\0\x27\x0a") and parts:
        return features.read_shapefile(
            name, {s: d for s, d in parts.items() if s in (".shp", *features.SHAPEFILE_PARTS)}
        )
    if data.startswith(b"SQLite format 3\0") or features.is_kml(data):
        return features.read_layers(name, data)
    if re.match(rb'(?:\xef\xbb\xbf)?\s*(?:\{\s*"|\[\s*\{)', data[:1000]):
        return [features.read_json(name, data)]
    if data.startswith(b"%PDF"):
        raise NotATableError(f"{name} is a PDF, not a table. Ask for the records as CSV or xlsx.", is_suspect=True)
    return [read_delimited(name, data, encoding=encoding, skip_ragged=skip_ragged)]
