"""Files as the user gave them, with archives opened within stated limits."""

import bz2
import gzip
import io
import lzma
import re
import zipfile
import zlib
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

from blackspot.errors import FileError

MOST_BYTES = 4 * 10**9
MOST_FILES = 2000
DEEPEST_NESTING = 3
# Crash records shrink about tenfold. Something that shrank far more is refused before it can fill the memory.
MOST_EXPANSION = 200
_ALWAYS_ALLOWED_BYTES = 50 * 10**6
_SHAPEFILE = (".shp", ".shx", ".dbf", ".prj", ".cpg")


@dataclass(frozen=True)
class File:
    name: str
    data: bytes

    @property
    def suffix(self) -> str:
        return PurePosixPath(self.name).suffix.lower()

    @property
    def stem(self) -> str:
        return self.name[: len(self.name) - len(self.suffix)]


def from_disk(paths: Iterable[Path]) -> list[File]:
    """A folder stands for the files in it, a shapefile brings its other parts, and * is expanded (cmd does not)."""
    found: dict[Path, None] = {}
    try:
        for path in paths:
            if path.is_dir():
                members = [
                    member for member in sorted(path.iterdir()) if member.is_file() and not _is_litter(member.name)
                ]
            elif path.suffix.lower() == ".shp" and path.exists():
                members = [
                    p for p in sorted(path.parent.iterdir()) if p.stem == path.stem and p.suffix.lower() in _SHAPEFILE
                ]
            else:
                members = (sorted(path.parent.glob(path.name)) if "*" in path.name else []) or [path]
            found.update(dict.fromkeys(members))
        if sum(path.stat().st_size for path in found) > MOST_BYTES:
            raise FileError(
                f"One import takes at most {MOST_BYTES // 10**9} GB. Import some files, then append the rest."
            )
        clash = len({path.name for path in found}) < len(found)
        return [File(f"{path.parent.name}/{path.name}" if clash else path.name, path.read_bytes()) for path in found]
    except OSError as error:
        raise FileError(f"{error.filename} cannot be opened: {error.strerror}. Check its name and folder.") from error


def unpacked(files: Iterable[File]) -> list[File]:
    found, room = [], MOST_BYTES
    for file in files:
        allowance = _Allowance(file.name, min(room, max(_ALWAYS_ALLOWED_BYTES, MOST_EXPANSION * len(file.data))))
        members = list(_members(file, allowance, depth=0))
        room -= sum(len(member.data) for member in members)
        found += members
    return found


class _Allowance:
    """What one of the user's files may still unpack to, at all depths together."""

    def __init__(self, name: str, size: int) -> None:
        self.name, self.limit, self.bytes_left, self.files_left = name, size, size, MOST_FILES

    def spend(self, size: int, files: int) -> None:
        self.bytes_left -= size
        self.files_left -= files
        if self.bytes_left < 0 or self.files_left < 0:
            raise FileError(
                f"{self.name} unpacks past the limit of {self.limit // 10**6:,} MB or {MOST_FILES:,} files (at most "
                f"{MOST_EXPANSION} times its own size, and {MOST_BYTES // 10**9} GB in all). "
                "If you trust it, unpack it yourself and import the files."
            )


def _members(file: File, allowance: _Allowance, depth: int) -> Iterator[File]:
    try:
        inside = _opened(file, allowance)
    except RuntimeError as error:  # what zipfile raises for a password, or a method it lacks
        raise FileError(f"{file.name} is encrypted, or packed in an unusual way. Unpack it yourself.") from error
    except (zipfile.BadZipFile, zlib.error, lzma.LZMAError, EOFError, OSError, ValueError) as error:
        raise FileError(f"{file.name} is damaged or cut short, and cannot be unpacked. Get it again.") from error
    if inside is None:
        yield file
        return
    if depth == DEEPEST_NESTING:
        raise FileError(f"{allowance.name} has archives nested more than {DEEPEST_NESTING} deep. Unpack it yourself.")
    for member in inside:
        yield from _members(member, allowance, depth + 1)


def _opened(file: File, allowance: _Allowance) -> list[File] | None:
    """What is inside, or None if this is no archive. The content decides, not the name."""
    if file.data.startswith((b"PK\x03\x04", b"PK\x05\x06")):
        with zipfile.ZipFile(io.BytesIO(file.data)) as archive:
            entries = [entry for entry in archive.infolist() if not entry.is_dir() and not _is_litter(entry.filename)]
            allowance.spend(sum(entry.file_size for entry in entries), len(entries))
            if {"[Content_Types].xml", "mimetype"} & set(archive.namelist()):  # an office document
                return None
            # Reading by size stops a member that understates its own from unpacking any further.
            return [File(f"{file.name}/{e.filename}", archive.open(e).read(e.file_size + 1)) for e in entries]
    if not re.match(rb"\x1f\x8b|BZh\d1AY", file.data):
        return None
    chunks = []
    with (gzip.open if file.data[0] == 0x1F else bz2.open)(io.BytesIO(file.data)) as stream:
        while chunk := stream.read(1 << 24):
            allowance.spend(len(chunk), 0)
            chunks.append(chunk)
    return [File(file.stem if file.suffix in (".gz", ".bz2") else file.name, b"".join(chunks))]


def _is_litter(name: str) -> bool:
    """What operating systems and spreadsheets leave beside a user's files."""
    return bool(re.search(r"(?:^|/)(?:__MACOSX/|\.[^./]|~\$|Thumbs\.db$|desktop\.ini$)", name))
