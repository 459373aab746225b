"""Fetching a publisher's yearly files and importing them. data/publishers says where they are."""

import hashlib
import os
from dataclasses import replace
from datetime import date
from functools import partial

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from blackspot.errors import ChoiceError, FileError
from blackspot.ingest import columns
from blackspot.ingest.fetching import Progress, StatusError, fetch
from blackspot.ingest.importer import Options, carry_out
from blackspot.ingest.mapping.profile import Profile
from blackspot.ingest.mapping.readers.reader import FieldReader
from blackspot.ingest.mapping.recognise import Plan, plan_with
from blackspot.ingest.reading.archives import File
from blackspot.ingest.reading.files import Reading, read_files
from blackspot.ingest.reading.sheet import Sheet
from blackspot.records.documents import Document
from blackspot.records.spelling import folded, not_on_offer
from blackspot.records.version import Version
from blackspot.store.persistence import documents
from blackspot.store.workspace import Workspace, check_name

MOST_YEARS = 10


class Publisher(Document):
    """A source of yearly files. `files` are templates with {year}; `area_fields` hold an area's name or code."""

    name: str
    title: str
    profile: str
    address: str
    files: tuple[str, ...]
    area_fields: tuple[str, ...]
    missing_year: str
    earliest_month: int = 10

    def latest_year(self, today: date) -> int:
        """The latest year that may be on offer. A year's files appear in the next, from `earliest_month` on."""
        return today.year - (1 if today.month >= self.earliest_month else 2)


def areas_of(workspace: Workspace, publisher: Publisher) -> list[str]:
    profile = documents.named(workspace, Profile, publisher.profile)
    return sorted({name for own in _area_names(profile, publisher) for name in own.values() if name})


def _area_names(profile: Profile, publisher: Publisher) -> list[dict[str, str]]:
    """For each field that names an area, the name of each code."""
    return [profile.values.get(field, {}) for field in publisher.area_fields]


def download(
    workspace: Workspace,
    publisher: Publisher,
    years: tuple[int, int],
    name: str,
    *,
    area: str | None = None,
    append: bool = False,
    mirror: str | None = None,
    progress: Progress = lambda share, doing: None,
) -> Version:
    """Download and import a publisher's years. If any file is missing or broken, the workspace stays as it was."""
    check_name(name)
    if years[1] - years[0] >= MOST_YEARS:
        raise ChoiceError(f"At most {MOST_YEARS} years can be downloaded at once. Download some, then append the rest.")
    profile = documents.named(workspace, Profile, publisher.profile)
    address = mirror or os.environ.get(f"BLACKSPOT_{publisher.name.upper()}_URL") or publisher.address
    tables: dict[Sheet, int] = {}
    steps, done = (years[1] - years[0] + 1) * len(publisher.files) + 1, 0
    for year in range(years[0], years[1] + 1):
        files = []
        for template in publisher.files:
            file_name = template.format(year=year)
            try:
                data = fetch(f"{address.rstrip('/')}/{file_name}", partial(_report, progress, done, steps, file_name))
            except StatusError as error:
                if error.status != 404:
                    raise
                raise FileError(
                    f"The publisher has no file for {year} ({file_name}), so nothing was imported. "
                    f"{publisher.missing_year}"
                ) from None
            files.append(File(file_name, data))
            done += 1
        plan = _whole_plan(profile, read_files(files, workspace=workspace), files)
        tables |= _within(plan, publisher, area) if area else plan.tables
    progress(done / steps, "Importing")
    return carry_out(workspace, Plan(profile, tables, ()), name, Options(append=append))


def _report(progress: Progress, done: int, steps: int, file_name: str, received: int, size: int | None) -> None:
    progress((done + (received / size if size else 0)) / steps, file_name)


def _whole_plan(profile: Profile, reading: Reading, files: list[File]) -> Plan:
    """A file that an import would pass over, such as a notice in place of the records, is a fault here."""
    plan = plan_with(profile, reading)
    if len(plan.tables) < len(files):
        raise FileError(
            f"Nothing was imported, because a downloaded file is not as expected. {' '.join(plan.passed_over)}"
        )
    return plan


def _within(plan: Plan, publisher: Publisher, area: str) -> dict[Sheet, int]:
    """The area's crashes, and the rows of the other tables that belong to them."""
    readers = {
        sheet: FieldReader(sheet, plan.profile.tables[table], plan.profile) for sheet, table in plan.tables.items()
    }
    references = {sheet: column for sheet, reader in readers.items() if (column := reader.raw("crash_id")) is not None}
    # An authority may have had several codes, so one code stands for all those of its name.
    name = next((own[area.upper()] for own in _area_names(plan.profile, publisher) if area.upper() in own), area)
    wanted = []
    names: set[str] = set()
    for sheet, reader in readers.items():
        for column in (
            c for field in publisher.area_fields for c in (reader.category(field), reader.raw(field)) if c is not None
        ):
            values = column.dictionary.to_pylist()
            names.update(value for value in values if not any(map(str.isdigit, value)))
            here = columns.spread(column, [folded(value) in (folded(area), folded(name)) for value in values], False)
            wanted.append(references[sheet].filter(here).dictionary_decode())
    chosen = pa.concat_arrays(wanted) if wanted else []
    if not len(chosen):
        raise not_on_offer("area", area, sorted(names))
    parts = {}
    for sheet, column in references.items():
        rows: NDArray[np.bool_] = columns.spread(
            column, pc.is_in(column.dictionary, chosen).to_numpy(zero_copy_only=False), False
        )
        # Another area of the same file is another source, or appending it would be taken for a repeat.
        sha256 = hashlib.sha256(f"{sheet.sha256} {folded(area)}".encode()).hexdigest()
        parts[replace(sheet.rows(rows), name=f"{sheet.name} ({area})", sha256=sha256)] = plan.tables[sheet]
    return parts
