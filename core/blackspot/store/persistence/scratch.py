"""Folders for work in progress. Each has a lock beside it, which the system releases if its process is killed."""

import shutil
import sqlite3
import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from uuid import uuid4

# For what has no lock, such as the files of a query that ran out of memory. No job runs for so long.
ABANDONED_AFTER_S = 24 * 3600
_LOCK = ".lock"


@contextmanager
def held(parent: Path) -> Iterator[Path]:
    """Make a temporary folder. Its lock is taken first, so a folder whose lock is free has no owner."""
    folder = parent / uuid4().hex
    folder.with_suffix(_LOCK).touch()
    try:
        with _locked(folder, wait_s=30):
            folder.mkdir()
            try:
                yield folder
            finally:
                shutil.rmtree(folder, ignore_errors=True)
    finally:
        _drop_lock(folder)


@contextmanager
def in_turn(parent: Path, job: str) -> Iterator[None]:
    """Wait until no other process or thread is doing this job."""
    (parent / job).with_suffix(_LOCK).touch()
    with _locked(parent / job, wait_s=ABANDONED_AFTER_S):
        yield


def clear_abandoned(parent: Path, settle: Callable[[Path], None]) -> None:
    """Delete the scratch folders that no process owns. `settle` sees each folder before it goes."""
    for path in list(parent.iterdir()):
        with suppress(OSError, sqlite3.OperationalError):  # it is in use, has just gone, or is read-only
            if path.suffix == _LOCK:
                if idle_s(path) > ABANDONED_AFTER_S:
                    _drop_lock(path.with_suffix(""))
            elif path.with_suffix(_LOCK).exists():
                with _locked(path, wait_s=0):
                    settle(path)
                    shutil.rmtree(path)
                _drop_lock(path)
            # A server that has run for days may yet write to its folder again, and cannot make it twice.
            elif idle_s(path) > ABANDONED_AFTER_S and (not path.name.startswith("spill") or any(path.iterdir())):
                shutil.rmtree(path)


def idle_s(path: Path) -> float:
    return time.time() - path.stat().st_mtime


@contextmanager
def _locked(folder: Path, wait_s: float) -> Iterator[None]:
    """SQLite's locks hold between threads as well as processes, and on every system."""
    with closing(sqlite3.connect(folder.with_suffix(_LOCK), timeout=wait_s, isolation_level=None)) as lock:
        lock.execute("PRAGMA journal_mode = OFF")
        lock.execute("BEGIN EXCLUSIVE")
        yield


def _drop_lock(folder: Path) -> None:
    with suppress(OSError):
        if not folder.exists():
            folder.with_suffix(_LOCK).unlink()
