"""Checksums of a version's files. DuckDB checks none, and would read a changed byte as another value."""

import zlib
from functools import lru_cache
from pathlib import Path

from blackspot.errors import WorkspaceError
from blackspot.store.persistence.files import flush

SEAL = ".crc32"


def checksum_path(path: Path) -> Path:
    return path.with_name(path.name + SEAL)


def write_checksum(path: Path) -> None:
    """Record a finished file's checksum, and wait until both are on the disk."""
    checksum_path(path).write_bytes(_checksum(path))
    flush(path)
    flush(checksum_path(path))


def is_intact(path: Path) -> bool:
    """Whether a file matches its checksum, or just exists if that is lost. It is read again only if it changes."""
    try:
        return _matches(path, file_state(path))
    except FileNotFoundError:
        return False


def file_state(path: Path) -> tuple[int, ...]:
    """A fingerprint that changes when the file does."""
    found = path.stat()
    return found.st_ino, found.st_size, found.st_mtime_ns, found.st_ctime_ns


def checked(path: Path) -> Path:
    if is_intact(path):
        return path
    if not path.parent.exists():
        advice = (
            "If its dataset has just been pruned or purged, open it again, and if deleted, choose another. "
            "If not, restore a backup."
        )
    elif path.name.startswith("_"):
        advice = "Try again, and it will be made anew."
    else:
        advice = "Roll back to another version, restore a backup, or import the files again."
    raise WorkspaceError(f"The table {path} is missing or damaged, so nothing was counted from it. {advice}")


@lru_cache(maxsize=4096)
def _matches(path: Path, _state: tuple[int, ...]) -> bool:
    return not checksum_path(path).exists() or checksum_path(path).read_bytes() == _checksum(path)


def _checksum(path: Path) -> bytes:
    checksum = 0
    with path.open("rb") as file:
        while block := file.read(1 << 20):
            checksum = zlib.crc32(block, checksum)
    return b"%08x" % checksum
