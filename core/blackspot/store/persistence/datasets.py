"""What can be done to a dataset as a whole: roll it back, rename it, purge columns, prune it, or delete it."""

import json
import sqlite3
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from uuid import uuid4

from blackspot.errors import ChoiceError, WorkspaceError
from blackspot.records.fields import FIELDS
from blackspot.records.grouping import Grouping
from blackspot.records.version import NO_REFERENCE, Version
from blackspot.store import audit, engine
from blackspot.store.persistence import attachments, derived, files, integrity, manifests, segments, sharing
from blackspot.store.persistence.catalogue import DATASET_TABLES
from blackspot.store.persistence.writing import write_table
from blackspot.store.sql import parquet
from blackspot.store.workspace import DEMO, Workspace, check_name

# The kind of attachment that marks, by its hash, a file that only pruned versions held.
PRUNED_SOURCE = "pruned source"
# The kind that marks, by a hash, how a pruned version had a crash that has been revised since. If the crash's reference
# was made from its columns, the mark begins as that does.
PRUNED_STATE = "pruned state"


def roll_back(workspace: Workspace, dataset: str, number: int) -> Version:
    """Make an earlier version the newest, so that the roll-back can itself be undone."""
    current, earlier = workspace.version(dataset), workspace.version(dataset, number)
    note = f"Rolled back to version {number}"
    return workspace.commit(dataset, earlier, note, after=current, action="roll-back", detail=note)


def rename(workspace: Workspace, dataset: str, name: str) -> None:
    check_name(name)
    workspace.version(dataset)
    with workspace.transaction(write=True) as connection:
        if name == DEMO or connection.execute("SELECT 1 FROM versions WHERE dataset = ?", (name,)).fetchone():
            raise ChoiceError(f"The name “{name}” is taken. Choose another.")
        for table in DATASET_TABLES:
            connection.execute(f"UPDATE {table} SET dataset = ? WHERE dataset = ?", (name, dataset))
        audit.record_in(connection, "rename", dataset, f"To “{name}”")
        audit.record_in(connection, "rename", name, f"From “{dataset}”")


def delete(workspace: Workspace, dataset: str) -> None:
    """Delete a dataset with all its versions, ledgers, corrections and models."""
    workspace.version(dataset)
    with workspace.writing():
        folders = [folder.name for folder in (workspace.root / "versions").iterdir()]
    with workspace.settling(folders), workspace.transaction(write=True) as connection:
        for table in DATASET_TABLES:
            connection.execute(f"DELETE FROM {table} WHERE dataset = ?", (dataset,))
        audit.record_in(connection, "deletion", dataset, "The whole dataset")


def dependants_of(workspace: Workspace, dataset: str, columns: Collection[str]) -> list[str]:
    """Describe the saved items that depend on one of these columns, and so would be deleted with them."""
    with workspace.transaction() as connection:
        return [words for words, _, _ in _dependants(connection, dataset, columns)]


def copies(
    workspace: Workspace,
    history: Sequence[Version],
    scratch: Path,
    copy: Callable[[engine.Connection, Version, Path], Version],
) -> dict[Path, Version]:
    """A draft for each folder of `history`, sharing rows only with the others. `copy` writes one's tables whole."""
    drafts: dict[Path, Version] = {}
    homes: dict[Path, str] = {}
    recent = {version.folder for version in history[: manifests.RECENT]}
    for version in reversed(history):
        if version.folder in drafts:  # a roll-back has the earlier version's folder
            continue
        (folder := scratch / uuid4().hex).mkdir()
        with engine.staging_db(workspace.root, scratch) as connection:
            draft = copy(connection, version, folder)
            # Layers are kept for a line of appends and corrections. An import that replaces the records starts another.
            if earlier := [
                own for own in drafts.values() if own.manifest.layers_in == homes.get(version.layers_folder)
            ]:
                sharing.share_folder(connection, folder, earlier[-1].folder)
        home = homes.setdefault(version.layers_folder, folder.name)
        drafts[version.folder] = replace(draft, manifest=draft.manifest.changed(layers_in=home))
        if version.folder not in recent:
            derived.clear_copies([folder])
    return drafts


def prune(
    workspace: Workspace,
    history: Sequence[Version],
    numbers: Collection[int],
    alongside: Callable[[sqlite3.Connection], None],
) -> None:
    """Delete the numbered versions for good, with every row that only they held, if `history` has not changed.

    `alongside` runs first in the same transaction, and stops it by raising an error.
    """
    dataset, kept = history[0].dataset, [version for version in history if version.number not in numbers]
    if history[0].number in numbers:
        raise ChoiceError("The current version cannot be pruned. Delete the dataset instead.")
    going = {version.folder for version in history} - {version.folder for version in kept}
    with workspace.scratch() as scratch, workspace.writing():
        used = {version.layers_folder for version in kept} | {
            segment.file.parent
            for version in kept
            for table in segments.tables_in(version.folder)
            for segment in segments.listed(table)
        }
        drafts = copies(workspace, kept, scratch, _copy) if used & going else {}
        with _replacing(workspace, history, drafts, "pruned") as connection:
            alongside(connection)
            rows = [(dataset, number) for number in numbers]
            connection.executemany("DELETE FROM versions WHERE dataset = ? AND number = ?", rows)
            for digest in _sources(history) - _sources(kept):  # or an update would bring back what was rolled back
                attachments.put(connection, dataset, PRUNED_SOURCE, digest, "")
            detail = f"Pruned {len(numbers)} of {len(history)} versions: {', '.join(map(str, sorted(numbers)))}"
            audit.record_in(connection, "deletion", dataset, detail)


def _sources(versions: Sequence[Version]) -> set[str]:
    return {source.sha256 for version in versions for source in version.manifest.ledger.sources}


def _copy(connection: engine.Connection, version: Version, folder: Path) -> Version:
    for table in segments.tables_in(version.folder):
        write_table(connection, f"FROM {parquet(table)}", folder / table.name)
    return replace(version, folder=folder)


def rewrite(
    workspace: Workspace,
    history: Sequence[Version],
    drafts: Mapping[Path, Version],
    columns: Collection[str],
    profiles: Mapping[str, str],
) -> None:
    """Replace a dataset's versions with drafts that lack some columns, if its `history` has not changed since."""
    dataset = history[0].dataset
    with _replacing(workspace, history, drafts, "purged") as connection:
        dependants = _dependants(connection, dataset, columns)
        for _, statement, parameters in dependants:
            connection.execute(statement, parameters)
        made = "DELETE FROM attachments WHERE dataset = ? AND kind = ? AND name LIKE ?"
        connection.execute(made, (dataset, PRUNED_STATE, f"{NO_REFERENCE}%"))  # they would confirm a guess at a value
        for name, content in profiles.items():
            connection.execute("UPDATE documents SET content = ? WHERE kind = 'profile' AND name = ?", (content, name))
        detail = f"Purged from all versions, with {len(dependants)} saved items: {', '.join(columns)}"
        audit.record_in(connection, "deletion", dataset, detail)


@contextmanager
def _replacing(
    workspace: Workspace, history: Sequence[Version], drafts: Mapping[Path, Version], done: str
) -> Iterator[sqlite3.Connection]:
    """The one transaction in which drafts take the place of folders.

    Whichever folders the catalogue does not name afterwards go, even after a kill.
    """
    dataset, versions = history[0].dataset, workspace.root / "versions"
    for draft in drafts.values():
        for path in list(draft.folder.glob("*.parquet")):
            integrity.write_checksum(path)
        files.flush_names(draft.folder)
    in_doubt = {version.folder.name for version in (*history, *drafts.values())}
    with workspace.settling(in_doubt), workspace.transaction(write=True) as connection:
        now = connection.execute("SELECT number, folder FROM versions WHERE dataset = ?", (dataset,)).fetchall()
        if set(now) != {(version.number, version.folder.name) for version in history}:
            raise WorkspaceError(f"Someone else changed “{dataset}” meanwhile, so nothing was {done}. Try again.")
        texts = manifests.read(connection, dataset)
        for old, draft in drafts.items():
            files.move(draft.folder, versions / draft.folder.name)
            row = (draft.folder.name, dataset, old.name)
            connection.execute("UPDATE versions SET folder = ? WHERE dataset = ? AND folder = ?", row)
            texts |= {own.number: draft.manifest.model_dump_json() for own in history if own.folder == old}
        files.flush_names(versions)
        yield connection
        left = connection.execute("SELECT number FROM versions WHERE dataset = ?", (dataset,)).fetchall()
        manifests.write(connection, dataset, {number: texts[number] for (number,) in left})


def _dependants(
    connection: sqlite3.Connection, dataset: str, columns: Collection[str]
) -> list[tuple[str, str, tuple[object, ...]]]:
    """Models, claims and groupings hold labels of the columns that they use. Each comes with SQL to remove it."""
    spellings = [json.dumps(name, ensure_ascii=False)[:-1] for own in columns for name in (own, f"crash_{own}")]
    marks = [f"{spelling}{end}" for spelling in spellings for end in '"=']

    def names_one(text: str) -> bool:
        return any(mark in text for mark in marks)

    found: list[tuple[str, str, tuple[object, ...]]] = []
    saved = "SELECT rowid, kind, name, content FROM attachments WHERE dataset = ? AND kind NOT LIKE 'map layer%'"
    for row, kind, name, content in connection.execute(saved, (dataset,)).fetchall():
        if kind != "site notes" and names_one(content):  # notes are users' own words, and use no column
            found.append((f"The {kind} “{name}”", "DELETE FROM attachments WHERE rowid = ?", (row,)))
    for key, claim in connection.execute("SELECT id, claim FROM claims WHERE dataset = ?", (dataset,)).fetchall():
        if names_one(claim):
            words = f"The claim “{json.loads(claim)['title']}”, with its verdicts"
            found.append((words, "DELETE FROM claims WHERE id = ?", (key,)))
    names = connection.execute("SELECT DISTINCT dataset FROM versions WHERE dataset != ?", (dataset,)).fetchall()
    others = (text for (name,) in names for text in manifests.read(connection, name).values())
    elsewhere = {name for text in others for own in json.loads(text)["columns"].values() for name in own}
    gone = {*columns} - elsewhere - FIELDS.keys()
    for row, name, text in connection.execute("SELECT rowid, name, content FROM documents WHERE kind = 'grouping'"):
        grouping = Grouping.from_toml(text.encode(), name)
        if (left := {n: own for n, own in grouping.fields.items() if own.source not in gone}) != grouping.fields:
            change = (
                "UPDATE documents SET content = ? WHERE rowid = ?",
                (grouping.changed(fields=left).to_toml(), row),
            )
            found.append((f"These columns' groups in the grouping “{name}”", *change))
    return found
