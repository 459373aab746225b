"""A whole workspace as one ZIP file: a snapshot of the catalogue, and the versions that it names."""

import os
import re
import shutil
import sqlite3
import zlib
from contextlib import closing, suppress
from datetime import UTC, datetime
from pathlib import Path
from zipfile import ZIP_DEFLATED, BadZipFile, ZipFile

from pydantic import BaseModel

from blackspot.errors import FileError, WorkspaceError
from blackspot.store import audit
from blackspot.store.persistence import catalogue, integrity, segments
from blackspot.store.persistence.files import flush, flush_names, move, replacing
from blackspot.store.workspace import Workspace

_CONTENTS, _CATALOGUE = "blackspot-backup.json", "catalogue.sqlite"
_MEMBER = re.compile(r"catalogue\.sqlite|versions/[\w-]+/[\w-]+\.(parquet|segments)(\.crc32)?", re.ASCII)
_UNREADABLE = (BadZipFile, zlib.error, EOFError, KeyError, ValueError, NotImplementedError, RuntimeError, OSError)


class Contents(BaseModel):
    """What a backup holds.

    `files` gives each member's size. `damaged` are those that were already unreadable in the workspace. `earlier` names
    the file to which the backup before was moved, if that may hold their only good copies.
    """

    format: int
    made_at: str
    datasets: list[str]
    files: dict[str, int]
    damaged: list[str]
    earlier: str = ""


def back_up(workspace: Workspace, path: Path) -> Contents:
    """Write the whole workspace to a ZIP file.

    Others may go on working. It replaces an earlier backup at `path`, and no other file. It needs no room on the
    workspace's disk, as a backup is most wanted when that is full or failing.
    """
    if (before := _contents_of(path)) is None and path.exists():
        raise FileError(f"{path} exists and is not a backup, so it was left as it is. Choose another name.")
    with replacing(path) as sink:
        Path(sink.name).chmod(0o600)
        with ZipFile(sink, "w", strict_timestamps=False) as archive:
            folders, datasets = _add_catalogue(archive, workspace)
            damaged = [name for folder in folders for name in _add_version(archive, workspace.root, folder)]
            earlier = ""
            if before and set(damaged) & before.files.keys() - set(before.damaged):
                earlier = f"{path.stem}.before-damage-{re.sub(r'[^0-9]', '', before.made_at)[:14]}{path.suffix}"
            contents = Contents(
                format=catalogue.FORMAT,
                made_at=datetime.now(UTC).isoformat(timespec="seconds"),
                datasets=datasets,
                files={member.filename: member.file_size for member in archive.infolist()},
                damaged=damaged,
                earlier=earlier,
            )
            archive.writestr(_CONTENTS, contents.model_dump_json(indent=1))
        # Files go only after their rows have, so if every row is still there, no file was missed.
        with workspace.transaction() as live:
            if not set(folders) <= set(_folders(live)):
                raise WorkspaceError("Records were deleted during the backup, so none was written. Try again.")
        if earlier:
            move(path, path.with_name(earlier))
    try:
        audit.record(workspace, "backup", detail=path.name)
    except WorkspaceError as error:
        raise WorkspaceError(f"The backup {path} was written, but is not in the audit log. {error}") from error
    return contents


def _add_catalogue(archive: ZipFile, workspace: Workspace) -> tuple[list[str], list[str]]:
    """The folders and the datasets that it names."""
    catalogue.require_whole(workspace.root / _CATALOGUE)  # or a damaged one would replace a good backup
    with closing(sqlite3.connect(":memory:")) as snapshot:
        with workspace.transaction() as live:
            if _is_empty(live):
                raise WorkspaceError(f"The workspace {workspace.root} is empty. Name the right one with --workspace.")
            live.backup(snapshot)
        archive.writestr(_CATALOGUE, snapshot.serialize(), ZIP_DEFLATED, compresslevel=1)
        return _folders(snapshot), _column(snapshot, "SELECT DISTINCT dataset FROM versions ORDER BY 1")


def _add_version(archive: ZipFile, root: Path, folder: str) -> list[str]:
    """A damaged file is no reason to go without a backup of the rest. Those found are returned."""
    import pyarrow as pa
    import pyarrow.parquet as pq

    damaged = []
    # Tables whose names start with _ are made again from the catalogue. A checksum shows what ought to be there.
    names = {file.name.removesuffix(integrity.SEAL) for file in (root / "versions" / folder).glob("[!_]*")}
    for file in (root / "versions" / folder / name for name in sorted({*names, "crash.parquet"})):
        if not _MEMBER.fullmatch(name := file.relative_to(root).as_posix()):
            continue
        try:
            integrity.checked(file)
            if file.suffix != segments.LISTED:
                pq.read_metadata(file)
        except (OSError, pa.ArrowInvalid, WorkspaceError):
            if file.suffix != segments.LISTED and not file.exists() and segments.list_path(file).exists():
                continue  # only a recent version has a whole copy beside its segments
            damaged.append(name)
        for part in (file, integrity.checksum_path(file)):
            with suppress(FileNotFoundError):
                archive.write(part, part.relative_to(root).as_posix())
    return damaged


def restore(path: Path, folder: str | Path | None = None) -> tuple[Workspace, Contents]:
    """Restore a backup into a new or empty workspace. The file is checked in full before anything is written."""
    contents = _checked(path)
    workspace = Workspace.open(folder)
    with workspace.transaction() as live:
        _require_empty(live, workspace)
    if (needed := sum(contents.files.values())) > shutil.disk_usage(workspace.root).free:
        raise WorkspaceError(
            f"The backup needs {needed / 1e6:,.0f} MB, and the disk of {workspace.root} has less free."
        )
    with workspace.scratch() as scratch, workspace.writing(), ZipFile(path) as archive:
        archive.extractall(scratch, contents.files)
        catalogue.migrate(scratch / _CATALOGUE)
        versions = list(scratch.glob("versions/*"))
        with (
            workspace.settling(version.name for version in versions),
            catalogue.transaction(scratch / _CATALOGUE) as saved,
            workspace.transaction(write=True) as live,
        ):
            _require_empty(live, workspace)
            if not all(_MEMBER.fullmatch(f"versions/{name}/crash.parquet") for name in _folders(saved)):
                raise _damaged(path)
            for version in versions:
                for file in version.iterdir():
                    flush(file)
                flush_names(version)
                shutil.rmtree(workspace.root / "versions" / version.name, ignore_errors=True)  # of a killed restore
                move(version, workspace.root / "versions" / version.name)
            flush_names(workspace.root / "versions")
            for table in _tables(live):
                rows = saved.execute(f"SELECT * FROM {table} ORDER BY rowid")
                live.executemany(f"INSERT INTO {table} VALUES ({', '.join('?' * len(rows.description))})", rows)
            audit.record_in(live, "restore", detail=f"{path.name}, made at {contents.made_at}")
    return workspace, contents


def _checked(path: Path) -> Contents:
    if not os.access(path, os.R_OK) or not path.is_file():
        raise FileError(f"{path} cannot be read. Check its name, and that you may open it.")
    try:
        with ZipFile(path) as archive:
            contents = Contents.model_validate_json(archive.read(_CONTENTS))
            catalogue.require_supported(contents.format, str(path))
            sizes = {member.filename: member.file_size for member in archive.infolist() if member.filename != _CONTENTS}
            is_intact = sizes == contents.files and _CATALOGUE in sizes and all(map(_MEMBER.fullmatch, sizes))
            if not is_intact or archive.testzip():
                raise _damaged(path)
    except _UNREADABLE as error:
        raise _damaged(path) from error
    return contents


def _damaged(path: Path) -> FileError:
    return FileError(f"{path} is damaged, or is not a Blackspot backup, so nothing was restored. Use another copy.")


def _contents_of(path: Path) -> Contents | None:
    try:
        with ZipFile(path) as archive:
            return Contents.model_validate_json(archive.read(_CONTENTS))
    except _UNREADABLE:
        return None


def _require_empty(connection: sqlite3.Connection, workspace: Workspace) -> None:
    if not _is_empty(connection):
        raise WorkspaceError(
            f"The workspace {workspace.root} is in use, and is never overwritten. Name a new folder with --workspace."
        )


def _is_empty(connection: sqlite3.Connection) -> bool:
    return not any(_column(connection, f"SELECT 1 FROM {table} LIMIT 1") for table in _tables(connection))


def _tables(connection: sqlite3.Connection) -> list[str]:
    return _column(connection, "SELECT name FROM sqlite_master WHERE type = 'table' AND name NOT LIKE 'sqlite%'")


def _folders(connection: sqlite3.Connection) -> list[str]:
    return _column(connection, "SELECT DISTINCT folder FROM versions")


def _column(connection: sqlite3.Connection, statement: str) -> list[str]:
    return [value for (value,) in connection.execute(statement)]
