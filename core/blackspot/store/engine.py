"""The only place where DuckDB is opened. It can reach the workspace's folder and nothing else."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import lru_cache
from pathlib import Path
from typing import Any
from uuid import uuid4

import duckdb
import numpy as np
import pyarrow as pa

from blackspot.errors import WorkspaceError
from blackspot.records.selection import Selection
from blackspot.records.version import Version
from blackspot.store import sql
from blackspot.store.persistence import segments

Connection = duckdb.DuckDBPyConnection

# Larger jobs spill to the workspace's scratch folder.
MEMORY_LIMIT = "2GB"
_NO_ROOM_FOR_A_THREAD = ("can't start new thread", "Failed to launch worker thread")


def _connect(spill_folder: Path, *, root: Path | None = None, files: Iterable[Path] = ()) -> Connection:
    """A new in-memory database that can reach only the folder `root` and these `files`."""
    connection = duckdb.connect(
        config={
            "autoinstall_known_extensions": False,
            "autoload_known_extensions": False,
            "python_enable_replacements": False,
            "preserve_insertion_order": False,
            "async_threads": 0,  # a file has just been read for its checksum, so there is no disk to wait for
            "memory_limit": MEMORY_LIMIT,
            "temp_directory": str(spill_folder),
        }
    )
    # An extension's setting reaches the connection's cursors only if it is set as GLOBAL.
    connection.execute(f"""
        SET allowed_directories = [{sql.literal(root) if root else ""}];
        SET allowed_paths = [{", ".join(map(sql.literal, files))}];
        SET GLOBAL parquet_metadata_cache = true;
        SET enable_progress_bar = false;
        SET enable_external_access = false;
        SET lock_configuration = true""")
    return connection


@contextmanager
def enough_memory() -> Iterator[None]:
    """Turn a shortage of memory into a clear error, around work on records that are not committed yet."""
    try:
        yield
    except (MemoryError, duckdb.OutOfMemoryException, RuntimeError, pa.ArrowException) as error:
        is_shortage = isinstance(error, MemoryError | duckdb.OutOfMemoryException)
        if not (is_shortage or any(words in str(error) for words in _NO_ROOM_FOR_A_THREAD)):
            raise
        raise WorkspaceError(
            "There was not enough memory, or disk to stand in for it, so nothing was changed. Close other programs "
            "and check that the workspace's disk has room, or import some years and then append the rest."
        ) from error


@contextmanager
def staging_db(root: Path, scratch: Path) -> Iterator[Connection]:
    """Open a private DuckDB connection, for building a version in `scratch`."""
    try:
        with enough_memory(), _connect(scratch / "spill", root=root) as connection:
            yield connection
    except duckdb.IOException as error:
        raise WorkspaceError(
            f"The records could not be read from or written to the workspace {root}, so nothing was changed. "
            "Check that its disk has room and its folder is writable."
        ) from error


@lru_cache(maxsize=4)
def _shared(root: Path) -> Connection:
    return _connect(root / "scratch" / f"spill-{uuid4().hex}", root=root)


@contextmanager
def cursor(version: Version) -> Iterator[Connection]:
    """Open a private cursor on a version. Threads that share one can be handed each other's results."""
    root = next(folder.parent for folder in version.folder.parents if folder.name in ("versions", "scratch"))
    with _shared(root).cursor() as own:
        try:
            yield own
        except duckdb.OutOfMemoryException as error:
            raise MemoryError from error
        except (duckdb.IOException, duckdb.InvalidInputException) as error:
            if str(root / "scratch" / "spill") in str(error):
                raise WorkspaceError(
                    f"The job is too large for memory, and the workspace {root} has no room for the rest, or is "
                    "read-only. Free some space, or choose fewer years."
                ) from error
            raise WorkspaceError(
                f"Version {version.number} of “{version.dataset}” cannot be read from {version.folder}: its files are "
                "missing or damaged. Roll back to another version, or import the files again."
            ) from error


@contextmanager
def cursor_for(selection: Selection) -> Iterator[Connection]:
    """A cursor on which statements that were built on `sql.records(selection)` can run."""
    with cursor(selection.version) as own:
        yield _with_listed_crashes(own, selection)


@contextmanager
def isolated(selection: Selection) -> Iterator[Connection]:
    """A database for a user's own SQL. It can reach the records of the Selection's version, and no other file."""
    version = selection.version
    names = [*version.manifest.columns, *(field.column for field in version.saved_fields)]
    spill = version.folder.parent.parent / "scratch" / f"spill-{uuid4().hex}"
    files = [segment.file for name in names for segment in segments.to_read(version.table(name))]
    with _connect(spill, files=files) as own:
        yield _with_listed_crashes(own, selection)


def _with_listed_crashes(connection: Connection, selection: Selection) -> Connection:
    if selection.filter.among is not None:
        connection.register(sql.AMONG, pa.table({"_crash": np.frombuffer(selection.filter.among, dtype=np.int32)}))
    return connection


def query(selection: Selection, statement: str) -> pa.Table:
    with cursor_for(selection) as own:
        return own.sql(statement).to_arrow_table()


def few_rows(selection: Selection, statement: str) -> list[tuple[Any, ...]]:
    """`query` for a short answer. DuckDB binds this statement once, and one that gives a table twice."""
    with cursor_for(selection) as own:
        return own.execute(statement).fetchall()


def one_value(selection: Selection, statement: str) -> Any:
    return few_rows(selection, statement)[0][0]
