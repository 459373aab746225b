"""What can be done to a dataset as a whole: roll it back, rename it, purge columns, or delete it for good."""

import json
import sqlite3
from collections.abc import Collection, Mapping, Sequence
from pathlib import Path

from blackspot.errors import ChoiceError, WorkspaceError
from blackspot.records.fields import FIELDS
from blackspot.records.grouping import Grouping
from blackspot.records.version import Version
from blackspot.store import audit
from blackspot.store.persistence import files, integrity
from blackspot.store.persistence.catalogue import DATASET_TABLES
from blackspot.store.workspace import DEMO, Workspace, check_name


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


def rewrite(
    workspace: Workspace,
    history: Sequence[Version],
    drafts: Mapping[Path, Version],
    columns: Collection[str],
    profiles: Mapping[str, str],
) -> None:
    """Replace a dataset's versions with drafts that lack some columns, if its `history` has not changed since.

    One transaction does it, and whichever folders the catalogue does not name afterwards go, even after a kill.
    """
    dataset, versions = history[0].dataset, workspace.root / "versions"
    for draft in drafts.values():
        for path in list(draft.folder.glob("*.parquet")):
            integrity.write_checksum(path)
        files.flush_names(draft.folder)
    in_doubt = [folder.name for old, draft in drafts.items() for folder in (old, draft.folder)]
    with workspace.settling(in_doubt), workspace.transaction(write=True) as connection:
        now = connection.execute("SELECT number, folder FROM versions WHERE dataset = ?", (dataset,)).fetchall()
        if set(now) != {(version.number, version.folder.name) for version in history}:
            raise WorkspaceError(f"Someone else changed “{dataset}” meanwhile, so nothing was purged. Try again.")
        for old, draft in drafts.items():
            files.move(draft.folder, versions / draft.folder.name)
            row = (draft.folder.name, draft.manifest.model_dump_json(), dataset, old.name)
            connection.execute("UPDATE versions SET folder = ?, manifest = ? WHERE dataset = ? AND folder = ?", row)
        files.flush_names(versions)
        dependants = _dependants(connection, dataset, columns)
        for _, statement, parameters in dependants:
            connection.execute(statement, parameters)
        for name, content in profiles.items():
            connection.execute("UPDATE documents SET content = ? WHERE kind = 'profile' AND name = ?", (content, name))
        detail = f"Purged from all versions, with {len(dependants)} saved items: {', '.join(columns)}"
        audit.record_in(connection, "deletion", dataset, detail)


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
    others = connection.execute("SELECT manifest FROM versions WHERE dataset != ?", (dataset,)).fetchall()
    elsewhere = {name for (text,) in others for own in json.loads(text)["columns"].values() for name in own}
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
