"""Reading one sheet into typed fields, as a profile's table directs."""

import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor

import pyarrow as pa

from blackspot.ingest import columns
from blackspot.ingest.identity import without_decimal
from blackspot.ingest.mapping.profile import DATE_FIELDS, MAPPABLE, PLACE_FIELDS, Profile, Table
from blackspot.ingest.mapping.readers.counts import HARM_FIELDS, read_severity
from blackspot.ingest.mapping.readers.date_and_time import read_date_and_time
from blackspot.ingest.mapping.readers.mapping_warnings import mapping_warnings
from blackspot.ingest.mapping.readers.position import read_position
from blackspot.ingest.mapping.readers.reader import FieldReader, Findings
from blackspot.ingest.mapping.readers.road_users import ROAD_USER_FIELDS, read_road_users
from blackspot.ingest.mapping.readers.unmapped import read_unmapped
from blackspot.ingest.reading.sheet import Sheet
from blackspot.ingest.sites import SITE, shared_sites
from blackspot.ingest.values.ages import RANGE_FIELDS, ranges_in

_MOST_ROWS_IN_PARALLEL = 4_000_000  # each reader may take 150 bytes a row while it works


def read_fields(sheet: Sheet, table: Table, profile: Profile) -> tuple[dict[str, pa.Array], Findings]:
    """Read a sheet: the known fields under their names, then its other columns as text."""
    reader = FieldReader(sheet, table, profile)

    def kept(read: Callable[..., dict[str, pa.Array]], *more: object) -> dict[str, pa.Array]:
        return {name: reader.keep(column) for name, column in read(reader, *more).items()}

    with ThreadPoolExecutor(os.cpu_count() if len(sheet) <= _MOST_ROWS_IN_PARALLEL else 1) as pool:
        # Times may wait for places and light, so those are started first.
        where, plain = pool.submit(kept, read_position), pool.submit(kept, _plain_fields)
        when = pool.submit(kept, read_date_and_time, lambda: where.result() | plain.result())
        others = (read_severity, read_road_users, _read_ages, read_unmapped)
        parts = (where, when, plain, *(pool.submit(kept, read) for read in others))
    found = {name: column for part in parts for name, column in part.result().items()}
    if table.rows != "crash" and (sites := shared_sites(sheet, table.first_headers(sheet.columns))):
        found[SITE] = reader.keep(pa.array(sites.numbers))
        alike = "".join(f", “{header}”" for header in sites.headers)
        reader.tell("road_users", f"With no reference, rows are one crash if they agree in these: the date{alike}.")
        if sites.untold:
            sentence = f"Rows that do not say when or where, and so are each counted as a crash: {sites.untold:,}."
            reader.tell("road_users", sentence, is_doubt=True)
    reader.findings.notes.sort()  # the readers finish in any order
    reader.findings.checks += mapping_warnings(sheet, table, profile, reader.findings.unreadable.keys())
    return {name: column for name, column in found.items() if column.null_count < len(column)}, reader.findings


def _plain_fields(reader: FieldReader) -> dict[str, pa.Array]:
    found = {}
    for name in reader.alternatives:
        if name in (*DATE_FIELDS, *PLACE_FIELDS, *HARM_FIELDS, *ROAD_USER_FIELDS, "weekday", "time", "hour", "minute"):
            continue
        if name in (*RANGE_FIELDS, *RANGE_FIELDS.values()):
            continue
        kind = MAPPABLE[name].kind if name in MAPPABLE else "category"
        if kind in ("integer", "number"):
            if (numbers := reader.numbers(name)) is not None:
                array = pa.array(numbers, from_pandas=True)
                found[name] = reader.keep(array.cast(pa.int32()) if kind == "integer" else array)
        elif (column := reader.cells(name) if kind == "text" else reader.category(name)) is not None:
            found[name] = reader.keep(without_decimal(column) if kind == "text" else column)
    return found


def _read_ages(reader: FieldReader) -> dict[str, pa.Array]:
    """Read ages, exact or as ranges. In a column of ranges a bare number is a code, and is not read."""
    found = {}
    for exact, ranged in RANGE_FIELDS.items():
        if (column := reader.cells(exact)) is not None:
            found[ranged] = columns.recoded(column, ranges := ranges_in(column))
            others = columns.without(column, pa.array([own is not None for own in ranges], pa.bool_()))
            years = reader.numbers_in(others, exact, 0, 1e9)
            found[exact] = pa.array(years, from_pandas=True).cast(pa.int32())
        if (column := reader.cells(ranged)) is not None:
            found[ranged] = columns.recoded(column, ranges_in(column))
            reader.report(ranged, column, columns.filled(column) & ~columns.filled(found[ranged]))
    return found
