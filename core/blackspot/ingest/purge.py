"""Removing personal columns from every version of a dataset, with all that quotes them."""

import json
import re
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc

from blackspot.errors import ChoiceError
from blackspot.ingest import staging
from blackspot.ingest.importer import cleaning_of, profile_of
from blackspot.ingest.mapping.privacy import personal
from blackspot.ingest.mapping.profile import Profile
from blackspot.ingest.mapping.readers.unmapped import header_key, header_of, headers_in
from blackspot.ingest.reading.sheet import SPARE_CELL
from blackspot.ingest.redaction import WITHHELD, copy_of
from blackspot.records.fields import FIELDS, field_named
from blackspot.records.version import NO_REFERENCE, Manifest, Version
from blackspot.store import engine
from blackspot.store.persistence import datasets, documents, segments
from blackspot.store.persistence.writing import write_table
from blackspot.store.queries.labels import crashes_by_label
from blackspot.store.sql import listed, parquet, quoted
from blackspot.store.workspace import Workspace

_WAS_RAGGED = "It has % cells, and the header has %"


@dataclass(frozen=True)
class Suspect:
    """A stored column that an import would now leave out, and why."""

    name: str
    reason: str
    examples: tuple[str, ...]


def suspects(history: Iterable[Version]) -> list[Suspect]:
    """The columns that are unsafe in any of a dataset's versions, since an old one can be rolled back to."""
    found: dict[str, Suspect] = {}
    for version in {version.folder: version for version in history}.values():
        for level, names in version.manifest.columns.items():
            for name in names:
                if name in found or not field_named(name).has_free_labels or field_named(name).derived:
                    continue
                labels, crashes = crashes_by_label(version, level, name)
                if name in FIELDS:
                    header, are_places = min(_headers(version, [name]), default=name), FIELDS[name].role == "place"
                    reason = personal.objection_to_labels(header, labels, crashes.view, are_places=are_places)
                else:
                    reason = personal.objection(header_of(name), labels, crashes.view)
                if reason:
                    rarest = labels.take(crashes.argsort(kind="stable")[:2]).to_pylist()
                    found[name] = Suspect(name, reason, tuple(text[:60] for text in rarest))
    return list(found.values())


def purge(workspace: Workspace, dataset: str, names: Collection[str]) -> None:
    """Remove these columns from all of a dataset's versions, or from none. Their numbers and other values stay."""
    history = workspace.history(workspace.version(dataset).dataset)
    stored = {name for version in history for own in version.manifest.columns.values() for name in own}
    for name in names or [""]:
        if name not in stored or not field_named(name).has_free_labels or field_named(name).derived:
            raise ChoiceError(f"“{dataset}” has no column of text called “{name}”. Choose the columns again.")
    with workspace.scratch() as scratch, workspace.writing():
        drafts = datasets.copies(workspace, history, scratch, partial(_without, names))
        datasets.rewrite(workspace, history, drafts, names, _saved_profiles(workspace, history, names))


def _headers(version: Version, names: Iterable[str]) -> list[str]:
    """The source's headers for stored columns."""
    tables, found = profile_of(version).tables, []
    for name in names:
        options = [option for table in tables for option in table.columns.get(name, ())]
        own = [header for option in options for header in ((option,) if isinstance(option, str) else option)]
        found += own or [header_of(name)]
    return list(dict.fromkeys(found))


def _fields_read_from(profile: Profile, headers: Collection[str]) -> set[str]:
    """Their unreadable values quote the column too."""
    keys = {*map(header_key, headers)}
    mapped = (pair for table in profile.tables for pair in table.columns.items())
    return {field for field, options in mapped if keys & headers_in({field: options})}


def _without(names: Collection[str], connection: engine.Connection, version: Version, folder: Path) -> Version:
    """A copy of a version, made table by table and not cleaned again, so that no other value can change."""
    headers = _headers(version, names)
    quoting = _fields_read_from(profile_of(version), headers)
    references = _new_references(connection, version, names)
    for path in segments.tables_in(version.folder):  # those of layers and saved fields are made again when needed
        table, source = path.stem, parquet(path)
        if table.removeprefix("removed_") in version.manifest.columns:
            own = [row[0] for row in connection.execute(f"DESCRIBE FROM {source}").fetchall() if row[0] not in names]
            renamed = "coalesce((SELECT new FROM new_references WHERE old = crash_id), crash_id) AS crash_id"
            fields = (renamed if name == "crash_id" and references else quoted(name) for name in own)
            statement = f"SELECT {', '.join(fields)} FROM {source}"
        elif table == "edits":
            statement = f"FROM {source} WHERE field NOT IN {listed(names)}"
        elif table == "unreadable" and quoting:
            statement = f"SELECT * REPLACE (if(field IN {listed(quoting)}, '{WITHHELD}', value) AS value) FROM {source}"
        elif table == "set_aside":
            statement = _rows_without(connection, source, headers)
        else:
            statement = f"FROM {source}"
        write_table(connection, statement, folder / path.name)
    return Version(version.dataset, version.number, folder, _manifest(version, names, headers, quoting, references))


def _new_references(connection: engine.Connection, version: Version, names: Collection[str]) -> dict[str, str]:
    """A crash that has no reference is known by a digest of its columns. Returns those that corrections name."""
    crashes = parquet(version.table("crash"))
    made = f"starts_with(crash_id, '{NO_REFERENCE}')"
    if not connection.execute(f"SELECT 1 FROM {crashes} WHERE {made} LIMIT 1").fetchall():
        return {}
    if segments.is_stored(version.table("removed_crash")):
        crashes = f"(FROM {crashes} UNION ALL BY NAME FROM {parquet(version.table('removed_crash'))})"
    read = staging.from_version(connection, version)
    left = ", ".join(quoted(name) for name in read.types("crash") if name not in names)
    read.tables["crash"] = f"(SELECT {left} FROM {read.tables['crash']})"
    connection.execute(f"""
        CREATE TABLE new_references AS SELECT old, crash_id AS new
        FROM (SELECT _crash, crash_id AS old FROM {crashes} WHERE {made})
        JOIN {staging.with_references(read).tables["crash"]} USING (_crash)""")
    corrected = listed(correction.crash_id for correction in cleaning_of(version).corrections)
    wanted = f"FROM new_references WHERE old IN {corrected} UNION (FROM new_references LIMIT 1)"
    return dict(connection.execute(wanted).fetchall())


def _rows_without(connection: engine.Connection, source: str, headers: Collection[str]) -> str:
    """A ragged row loses all its cells, as a name may have slipped into any column."""
    keys = {*map(header_key, headers)}
    copied = connection.execute(f"SELECT DISTINCT cells FROM {source} WHERE cells IS NOT NULL").fetchall()
    old = [text for (text,) in copied]
    new = [None if SPARE_CELL in text else copy_of(json.loads(text), keys, ()) for text in old]
    connection.register("copies", pa.table({"cells": pa.array(old, pa.string()), "rest": pa.array(new, pa.string())}))
    rest = f"if(reason LIKE '{_WAS_RAGGED}', NULL, rest)"
    return f"SELECT * EXCLUDE (rest) REPLACE ({rest} AS cells) FROM {source} LEFT JOIN copies USING (cells)"


def _manifest(
    version: Version, names: Collection[str], headers: list[str], quoting: set[str], references: dict[str, str]
) -> Manifest:
    manifest, ledger, cleaning = version.manifest, version.manifest.ledger, cleaning_of(version)
    staying = [(i, correction) for i, correction in enumerate(cleaning.corrections) if correction.field not in names]
    corrections = [c.changed(crash_id=references.get(c.crash_id, c.crash_id)) for _, c in staying]
    merges = {field: pairs for field, pairs in cleaning.merges.items() if field not in names}
    lapsed = manifest.lapsed_corrections
    keys = {*map(header_key, headers)}
    return manifest.changed(
        columns={level: tuple(n for n in own if n not in names) for level, own in manifest.columns.items()},
        ledger=ledger.changed(
            notes=_notes_without(version, names),
            left_out=tuple(dict.fromkeys([*ledger.left_out, *headers])),
            unreadable=[e.changed(examples=(WITHHELD,)) if e.field in quoting else e for e in ledger.unreadable],
            meanings={
                name: meaning if keys.isdisjoint(map(header_key, meaning.columns)) else meaning.changed(samples=())
                for name, meaning in ledger.meanings.items()
            },
        ),
        profile=_not_keeping(profile_of(version), names, headers).model_dump_json(exclude_defaults=True),
        cleaning=cleaning.changed(corrections=corrections, merges=merges).model_dump_json(),
        lapsed_corrections={now: lapsed[was] for now, (was, _) in enumerate(staying) if was in lapsed},
    )


def _notes_without(version: Version, names: Collection[str]) -> list[str]:
    """A note may quote a column's values, as the one about the encoding does."""
    columns = [(level, name) for level, own in version.manifest.columns.items() for name in own if name in names]
    labels = pa.chunked_array([crashes_by_label(version, *column)[0] for column in columns], pa.string())
    quotes = {note: pa.array(re.findall("“(.*?)”", note), pa.string()) for note in version.manifest.ledger.notes}
    return [note for note, own in quotes.items() if not pc.any(pc.is_in(labels, own)).as_py()]


def _not_keeping(profile: Profile, names: Collection[str], headers: Collection[str]) -> Profile:
    keys = {*map(header_key, (*names, *headers))}
    return profile.changed(
        keep=tuple(header for header in profile.keep if header_key(header) not in keys),
        values={field: meanings for field, meanings in profile.values.items() if field not in names or field in FIELDS},
    )


def _saved_profiles(workspace: Workspace, history: list[Version], names: Collection[str]) -> dict[str, str]:
    """The user's own profiles that the dataset was read with, changed so that they do not bring the columns back."""
    used, found = {profile_of(version).name for version in history}, {}
    headers = [header for version in history for header in _headers(version, names)]
    for name in used & workspace.documents("profile").keys():
        saved = documents.named(workspace, Profile, name)
        if (changed := _not_keeping(saved, names, headers)) != saved:
            found[name] = changed.to_toml()
    return found
