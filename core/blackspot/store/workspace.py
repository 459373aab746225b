"""The workspace: one folder of immutable dataset versions, and the catalogue that names them."""

import itertools
import os
import shutil
import sqlite3
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from pathlib import Path

from blackspot.errors import ChoiceError, WorkspaceError
from blackspot.records.layers import ATTACHED_AS, KINDS
from blackspot.records.spelling import not_on_offer
from blackspot.records.version import Manifest, Version
from blackspot.store import audit
from blackspot.store.persistence import attachments, catalogue, derived, files, integrity, manifests, scratch
from blackspot.store.persistence.default_folder import default_folder
from blackspot.store.persistence.manifests import RECENT

DEMO = "demo"  # the name that is kept for the synthetic town
LONGEST_NAME = 80
_FULL_BELOW_BYTES = 10**6
_IN_DOUBT = "versions-in-doubt"


@dataclass(frozen=True)
class Workspace(catalogue.Catalogued):
    @classmethod
    def open(cls, folder: str | Path | None = None) -> "Workspace":
        """Open `folder`, else BLACKSPOT_WORKSPACE, else the default folder, creating it if need be."""
        workspace = cls(location(folder))
        with workspace.writing():
            workspace.root.mkdir(mode=0o700, parents=True, exist_ok=True)
            workspace._require_catalogue()
            catalogue.migrate(workspace.root / "catalogue.sqlite")  # first, as one from a newer release stays untouched
            catalogue.require_whole(workspace.root / "catalogue.sqlite")
            for name in ("versions", "scratch"):
                (workspace.root / name).mkdir(mode=0o700, exist_ok=True)
        workspace._clear_abandoned()
        return workspace

    @classmethod
    def of(cls, version: Version) -> "Workspace":
        """The workspace that holds this version."""
        return cls(version.folder.parent.parent)

    def _require_catalogue(self) -> None:
        """A new one in place of one that was lost would show an empty workspace, whose files nothing then protects."""
        path, has_versions = self.root / "catalogue.sqlite", any(self.root.glob("versions/*/crash.*"))
        if has_versions and not (path.exists() and path.stat().st_size):
            raise WorkspaceError(
                f"The catalogue {path} is missing or empty, though the workspace holds records. Put it back, or "
                "restore a backup into a new folder."
            )

    def obstacle(self) -> str | None:
        """Why nothing can be written, if that is plain beforehand."""
        if not all(os.access(path, os.W_OK) for path in (self.root, self.root / "catalogue.sqlite")):
            return "is read-only"
        return "is on a full disk" if shutil.disk_usage(self.root).free < _FULL_BELOW_BYTES else None

    @contextmanager
    def writing(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise WorkspaceError(
                f"The workspace {self.root} cannot be written to ({error.strerror or error}). "
                "Check its space and permissions, or choose another folder with --workspace."
            ) from error

    @contextmanager
    def scratch(self) -> Iterator[Path]:
        """A new folder for work in progress, removed afterwards."""
        with ExitStack() as stack:
            with self.writing():
                self._clear_abandoned()
                folder = stack.enter_context(scratch.held(self.root / "scratch"))
            yield folder

    @contextmanager
    def settling(self, folders: Iterable[str]) -> Iterator[None]:
        """Afterwards, even after a kill, these folders of `versions` stay only if the catalogue names them."""
        with self.scratch() as job, self.writing():
            (job / _IN_DOUBT).mkdir()
            for name in folders:
                (job / _IN_DOUBT / name).touch()
            try:
                yield
            finally:
                self._settle(job)

    def _settle(self, job: Path) -> None:
        if doubted := {mark.name for mark in job.glob(f"{_IN_DOUBT}/*")}:
            # A commit moves its folder in while it holds this same lock, so none can be caught half way.
            with self.transaction(write=True) as connection:
                for name in doubted - {folder for (folder,) in connection.execute("SELECT folder FROM versions")}:
                    if (self.root / "versions" / name).is_dir():
                        shutil.rmtree(self.root / "versions" / name)

    def _clear_abandoned(self) -> None:
        """What killed processes left may hold personal data, or fill the disk."""
        with suppress(OSError, WorkspaceError):
            scratch.clear_abandoned(self.root / "scratch", self._settle)

    def datasets(self) -> list[str]:
        """The datasets' names, the most recently changed first."""
        with self.transaction() as connection:
            rows = connection.execute("SELECT dataset FROM versions GROUP BY dataset ORDER BY max(rowid) DESC")
            return [name for (name,) in rows]

    def history(self, dataset: str, *, most: int = -1) -> list[Version]:
        """A dataset's versions, newest first; none if there is no such dataset."""
        with self.transaction() as connection:
            rows = connection.execute(
                "SELECT number, folder, manifest, made_at, note FROM versions WHERE dataset = ? "
                "ORDER BY number DESC LIMIT ?",
                (dataset, most),
            ).fetchall()
        texts = manifests.expanded(row[2] for row in rows)
        return [
            Version(dataset, number, self.root / "versions" / folder, Manifest.model_validate_json(text), *rest)
            for (number, folder, _, *rest), text in zip(rows, texts, strict=True)
        ]

    def latest(self, dataset: str) -> Version | None:
        return next(iter(self.history(dataset, most=1)), None)

    def version(self, dataset: str, number: int | None = None) -> Version:
        """The current version, or the one numbered, as it is stored. To analyse it, use `open_dataset`.

        This one lacks its map layers and saved fields, so `select` refuses it if the dataset has layers.
        """
        if (latest := self.latest(dataset)) is None:
            raise not_on_offer("dataset", dataset, self.datasets())
        versions = {latest.number: latest} if number is None else {own.number: own for own in self.history(dataset)}
        if (found := versions.get(latest.number if number is None else number)) is None:
            raise not_on_offer("version", str(number), map(str, versions))
        return replace(found, needs_overlay=not self.attachments(dataset, ATTACHED_AS).keys().isdisjoint(KINDS))

    def commit(
        self,
        dataset: str,
        draft: Version,
        note: str,
        *,
        after: Version | None,
        action: str = "change",
        detail: str = "",
    ) -> Version:
        """Make `draft` the dataset's next version, provided that its latest is still `after`.

        `note` may name a record. `action` and `detail` are for the audit log, which outlasts it, and so must not.
        """
        check_name(dataset)
        folder = self.root / "versions" / draft.folder.name
        is_new = draft.folder != folder
        if is_new:
            with self.writing():
                for path in list(draft.folder.glob("*.parquet")):
                    integrity.write_checksum(path)
                files.flush_names(draft.folder)
        with self.settling([folder.name] if is_new else []), self.transaction(write=True) as connection:
            newest = connection.execute(
                "SELECT number, folder FROM versions WHERE dataset = ? ORDER BY number DESC", (dataset,)
            ).fetchone()
            is_there = is_new or folder.name in _folders_of(connection, dataset)  # it may have just been pruned
            if newest != (after and (after.number, after.folder.name)) or not is_there:
                raise WorkspaceError(f"Someone else changed “{dataset}” meanwhile, so nothing was saved. Try again.")
            if is_new:
                files.move(draft.folder, folder)
                files.flush_names(folder.parent)
            number, made_at = after.number + 1 if after else 1, datetime.now(UTC).isoformat(timespec="seconds")
            connection.execute(
                "INSERT INTO versions VALUES (?, ?, ?, ?, ?, ?)",
                (dataset, number, folder.name, made_at, note, draft.manifest.model_dump_json()),
            )
            manifests.write(connection, dataset, manifests.read(connection, dataset, RECENT + 1))
            audit.record_in(connection, action, dataset, f"Version {number}: {detail}".removesuffix(": "))
            folders = [folder.with_name(name) for name in _folders_of(connection, dataset)]
        derived.clear_copies(set(folders) - set(folders[:RECENT]), folders[:RECENT])
        return Version(dataset, number, folder, draft.manifest, made_at, note)

    def attach(self, dataset: str, kind: str, name: str, content: str, *, needs: Version | None = None) -> None:
        """Store an item with a dataset, if it still has the version that the item `needs`.

        With no content it is only a marker, and is not logged.
        """
        with self.transaction(write=True) as connection:
            if needs:
                _require_version(connection, needs)
            attachments.put(connection, dataset, kind, name, content)
            if content:
                require_dataset(connection, dataset)
                audit.record_in(connection, "save", dataset, f"{kind} “{name}”")

    def detach(self, dataset: str, kind: str, name: str) -> None:
        with self.transaction(write=True) as connection:
            if attachments.remove(connection, dataset, kind, name):
                audit.record_in(connection, "deletion", dataset, f"{kind} “{name}”")

    def attachments(self, dataset: str, kind: str) -> dict[str, str]:
        with self.transaction() as connection:
            return attachments.texts(connection, dataset, kind)

    def save_document(self, kind: str, name: str, content: str) -> None:
        check_name(name)
        with self.transaction(write=True) as connection:
            connection.execute("REPLACE INTO documents VALUES (?, ?, ?)", (kind, name, content))
            audit.record_in(connection, "save", detail=f"{kind} “{name}”")

    def delete_document(self, kind: str, name: str) -> None:
        with self.transaction(write=True) as connection:
            if connection.execute("DELETE FROM documents WHERE kind = ? AND name = ?", (kind, name)).rowcount:
                audit.record_in(connection, "deletion", detail=f"{kind} “{name}”")

    def documents(self, kind: str) -> dict[str, str]:
        """The saved documents of one kind, by name, the most recently saved first."""
        with self.transaction() as connection:
            statement = "SELECT name, content FROM documents WHERE kind = ? ORDER BY rowid DESC"
            return dict(connection.execute(statement, (kind,)))


def _folders_of(connection: sqlite3.Connection, dataset: str) -> list[str]:
    """Newest first."""
    rows = connection.execute("SELECT folder FROM versions WHERE dataset = ? ORDER BY number DESC", (dataset,))
    return [folder for (folder,) in rows]


def location(folder: str | Path | None = None) -> Path:
    chosen = folder or os.environ.get("BLACKSPOT_WORKSPACE") or default_folder()
    return Path(chosen).expanduser().resolve()


def require_dataset(connection: sqlite3.Connection, dataset: str) -> None:
    """Refuse a change to a dataset that no longer exists, as when it comes from a page that was drawn a while ago."""
    if not connection.execute("SELECT 1 FROM versions WHERE dataset = ?", (dataset,)).fetchone():
        raise ChoiceError(f"“{dataset}” has been renamed or deleted. Choose the dataset again.")


def _require_version(connection: sqlite3.Connection, version: Version) -> None:
    """Pruning moves the versions that stay, and a new dataset may take a name, so it is known by number and time."""
    require_dataset(connection, version.dataset)
    statement = "SELECT 1 FROM versions WHERE dataset = ? AND number = ? AND made_at = ?"
    if not connection.execute(statement, (version.dataset, version.number, version.made_at)).fetchone():
        raise ChoiceError(
            f"Version {version.number} of “{version.dataset}” has been pruned or deleted, so nothing was saved. "
            "Open the dataset again, and work from its current version."
        )


def check_name(name: str) -> None:
    """Refuse an unusable name. Names are only ever catalogue values, never paths, so any printable text will do."""
    if not name or name != name.strip() or len(name) > LONGEST_NAME or not name.isprintable():
        raise ChoiceError(f"A name has 1 to {LONGEST_NAME} printable characters, with no space at either end.")


def free_name(wanted: str, taken: Collection[str], key: Callable[[str], str] = str) -> str:
    """A name whose `key` is not taken: `wanted`, with a number after it if need be."""
    stem = "".join(filter(str.isprintable, wanted))[: LONGEST_NAME - 6].strip() or "crashes"
    names = (stem if number == 1 else f"{stem} {number}" for number in itertools.count(1))
    return next(name for name in names if key(name) not in taken and name != DEMO)
