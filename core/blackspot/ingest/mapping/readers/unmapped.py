"""Reading the columns that map to no field. `privacy.stored_columns` has decided which of them are left out."""

from collections.abc import Iterable, Mapping

import pyarrow as pa

from blackspot.ingest.columns import Text
from blackspot.ingest.mapping.profile import MAPPABLE, Headers
from blackspot.ingest.mapping.readers.reader import FieldReader
from blackspot.ingest.reading.features import GEOMETRY
from blackspot.ingest.values.categories import without_missing
from blackspot.records.fields import DISPLACED, FIELDS, UNKNOWN
from blackspot.records.spelling import folded

_COPY = " (source)"


def read_unmapped(reader: FieldReader) -> dict[str, pa.Array]:
    used = {header for alternatives in reader.alternatives.values() for headers in alternatives for header in headers}
    keep, leave_out, ignore = (
        {*map(header_key, names)} for names in (reader.profile.keep, reader.profile.leave_out, reader.profile.ignore)
    )
    found = {}
    for header, column in reader.sheet.columns.items():
        key = header_key(header)
        is_read = header in used and column.null_count < len(column)
        if header in GEOMETRY or (key not in keep and (is_read or key in ignore)):
            continue
        if key in leave_out:
            reader.findings.left_out.append(header)
        elif not _is_derived_anyway(header, column):
            name = stored_name(header, reader.alternatives)
            found[name] = reader.keep(without_missing(column, reader.meanings(header)))
    return found


def _is_derived_anyway(header: str, column: Text) -> bool:
    """Our own exports hold what we derive. A source's “conflict” or “movement” with other values is its own."""
    if header in DISPLACED:
        return set(column.dictionary.to_pylist()) <= {*FIELDS[header].values, UNKNOWN}
    return header in FIELDS and FIELDS[header].derived


def header_key(header: str) -> str:
    """A key that is equal for all spellings of one header. One that is all punctuation, such as “#”, is only itself."""
    return folded(header) or header


def headers_in(mapping: Mapping[str, tuple[Headers, ...]]) -> set[str]:
    """The keys of all the headers that a table's fields may be read from."""
    options = (option for own in mapping.values() for option in own)
    return {header_key(header) for own in options for header in ((own,) if isinstance(own, str) else own)}


def stored_name(header: str, mapped: Iterable[str] = ()) -> str:
    """The name that a source's own column is stored under: its header, unless a field has that name."""
    taken = {name.casefold() for name in (*MAPPABLE, *FIELDS, *mapped)}
    return f"{header.lstrip('_')}{_COPY}" if header.casefold() in taken or header[0] == "_" else header


def header_of(name: str) -> str:
    """The header that a source's own column was stored from."""
    return name.removesuffix(_COPY)
