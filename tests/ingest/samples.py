"""Small invented files, and ways to look at what an import made of them."""

import io
import zipfile

import pyarrow.parquet

from blackspot.ingest.importer import Options, import_files
from blackspot.ingest.mapping.profile import Profile
from blackspot.ingest.reading.archives import File
from blackspot.store.persistence.segments import to_read

# Three tables under Blackspot's own field names. A file may have any of its table's columns.
OWN_NAMES = Profile.from_toml(
    b"""
    name = "own"
    uninjured_drivers = true
    [[tables]]
    rows = "crash"
    needs = ["date"]
    [tables.columns]
    crash_id = "id"
    date = "date"
    time = "time"
    hour = "hour"
    longitude = "longitude"
    latitude = "latitude"
    severity = "severity"
    killed = "killed"
    injured = "injured"
    weather = "weather"
    road_name = "road"
    involves_cyclist = "cyclist"
    [[tables]]
    rows = "vehicle"
    needs = ["vehicle_type"]
    [tables.columns]
    crash_id = "id"
    vehicle_ref = "vehicle"
    vehicle_type = "type"
    driver_age = "driver_age"
    driver_sex = "driver_sex"
    [[tables]]
    rows = "person"
    needs = ["person_severity"]
    [tables.columns]
    crash_id = "id"
    vehicle_ref = "vehicle"
    casualty_class = "class"
    person_severity = "hurt"
    age = "age"
    sex = "sex"
    """,
    "own",
)


def text_files(**texts):
    return [File(f"{name}.csv", text.encode()) for name, text in texts.items()]


def load(workspace, *, profile=OWN_NAMES, skip_ragged=False, **texts):
    """Imports each keyword as a CSV file of that name."""
    return import_files(workspace, text_files(**texts), "test", Options(profile=profile, skip_ragged=skip_ragged))


def zipped(name, files):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        for file in files:
            archive.writestr(file.name, file.data)
    return File(name, buffer.getvalue())


def stored(version, table):
    """A stored table's rows in the order of the source, read without DuckDB."""
    rows = [
        row
        for segment in to_read(version.table(table))
        for row in pyarrow.parquet.read_table(segment.file).to_pylist()
        if row.get(segment.key) not in segment.masked
    ]
    return sorted(rows, key=lambda row: [row.get(key, 0) for key in ("source", "line", "_row", "_crash")])


def column(version, name, table="crash"):
    return [row[name] for row in stored(version, table)]


def set_aside(version):
    sources = version.manifest.ledger.sources
    return [(sources[row["source"]].name, row["line"], row["reason"]) for row in stored(version, "set_aside")]
