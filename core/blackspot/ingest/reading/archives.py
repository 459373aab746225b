"""Files as the user gave them, with archives opened within stated limits."""

import bz2
import gzip
import io
import lzma
import re
import zipfile
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import IO

import pyarrow as pa

from blackspot.errors import FileError
from blackspot.ingest.spill import Spill

MOST_BYTES = 8 * 10**9
# Text is read in pieces. Other formats are read whole, and take several times their size in memory.
PIECE_BYTES = 16 * 2**20
MOST_BYTES_AT_ONCE = 750 * 10**6
MOST_FILES = 2000
DEEPEST_NESTING = 3
# Crash records shrink about tenfold. Something that shrank far more is refused before it can fill the disk.
MOST_EXPANSION = 200
_ALWAYS_ALLOWED_BYTES = 50 * 10**6
_SHAPEFILE = (".shp", ".shx", ".dbf", ".prj", ".cpg")
_HEAD_BYTES = 4096
_UNPACKED_PIECE_BYTES = 16 * 2**20


@dataclass(frozen=True)
class File:
    """An input file. `content` is its bytes, its path on the disk, or the pieces that it was unpacked in."""

    name: str
    content: bytes | Path | tuple[pa.Buffer, ...]

    @property
    def size(self) -> int:
        if not isinstance(self.content, Path):
            return len(self.content) if isinstance(self.content, bytes) else sum(map(len, self.content))
        with _opening():
            return self.content.stat().st_size

    @property
    def data(self) -> bytes:
        self.check_size(MOST_BYTES_AT_ONCE)
        return self.content if isinstance(self.content, bytes) else b"".join(self.pieces())

    def seekable(self) -> Path | io.BytesIO:
        if isinstance(self.content, Path):
            return self.content
        return io.BytesIO(self.content if isinstance(self.content, bytes) else self.data)

    def copy_to(self, path: Path) -> Path:
        """Write it out, for a library that reads only from the disk."""
        with _opening(), path.open("wb") as stream:
            stream.writelines(self.pieces())
        return path

    @property
    def head(self) -> bytes:
        """The first bytes, enough to tell the format."""
        return next(self.pieces(_HEAD_BYTES), b"")

    def pieces(self, size: int = 0) -> Iterator[bytes]:
        size = size or PIECE_BYTES
        if isinstance(self.content, Path):
            with _opening(), self.content.open("rb") as stream:
                yield from iter(lambda: stream.read(size), b"")
        else:
            for part in [self.content] if isinstance(self.content, bytes) else self.content:
                yield from (bytes(part[at : at + size]) for at in range(0, len(part), size))

    def check_size(self, most: int) -> None:
        if self.size > most:
            raise too_large(self.name, self.size, most)

    @property
    def suffix(self) -> str:
        return PurePosixPath(self.name).suffix.lower()

    @property
    def stem(self) -> str:
        return self.name[: len(self.name) - len(self.suffix)]


def too_large(name: str, size: int, most: int) -> FileError:
    return FileError(
        f"{name} holds {size // 10**6:,} MB, and the limit for a file of its kind is {most // 10**6:,} MB. "
        "Split it, or save its records as CSV, which may be far larger."
    )


@contextmanager
def _opening() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        name = error.filename or "A file"
        raise FileError(f"{name} cannot be opened: {error.strerror}. Check its name and folder.") from error


def from_disk(paths: Iterable[Path]) -> list[File]:
    """The files at these paths. A folder gives its files, a shapefile its other parts, and * is expanded for cmd."""
    found: dict[Path, None] = {}
    with _opening():
        for path in paths:
            if path.is_dir():
                members = [
                    member for member in sorted(path.iterdir()) if member.is_file() and not is_litter(member.name)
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
        # A pipe can be read only once.
        contents = {path: path if path.is_file() else path.read_bytes() for path in found}
        return [File(f"{path.parent.name}/{path.name}" if clash else path.name, contents[path]) for path in found]


def as_files(given: Iterable[str | Path | File]) -> list[File]:
    """The files at the paths among these, and then those that are files already."""
    given = list(given)
    return from_disk(Path(f) for f in given if not isinstance(f, File)) + [f for f in given if isinstance(f, File)]


def unpacked(files: Iterable[File], spill: Spill | None = None) -> list[File]:
    found, room = [], MOST_BYTES
    for file in files:
        allowance = _Allowance(file.name, min(room, max(_ALWAYS_ALLOWED_BYTES, MOST_EXPANSION * file.size)))
        members = list(_members(file, allowance, spill or Spill(), depth=0))
        room -= sum(member.size for member in members)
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


def _members(file: File, allowance: _Allowance, spill: Spill, depth: int) -> Iterator[File]:
    inside = _opened(file, allowance, spill)
    if inside is None:
        yield file
        return
    if depth == DEEPEST_NESTING:
        raise FileError(f"{allowance.name} has archives nested more than {DEEPEST_NESTING} deep. Unpack it yourself.")
    for member in inside:
        yield from _members(member, allowance, spill, depth + 1)


def _opened(file: File, allowance: _Allowance, spill: Spill) -> list[File] | None:
    """What is inside, or None if this is no archive. The content decides, not the name."""
    head = file.head
    is_zip = head.startswith((b"PK\x03\x04", b"PK\x05\x06"))
    if not is_zip and not re.match(rb"\x1f\x8b|BZh\d1AY", head):
        return None

    def spilled(stream: IO[bytes] | io.BufferedIOBase) -> tuple[pa.Buffer, ...]:
        pieces = []
        while piece := stream.read(_UNPACKED_PIECE_BYTES):
            allowance.spend(0 if is_zip else len(piece), 0)  # a zip's member ends at the size that it states
            pieces.append(spill.buffer(pa.py_buffer(piece)))
        return tuple(pieces)

    try:
        if not is_zip:
            with (gzip.open if head[0] == 0x1F else bz2.open)(file.seekable()) as stream:
                return [File(file.stem if file.suffix in (".gz", ".bz2") else file.name, spilled(stream))]
        with zipfile.ZipFile(file.seekable()) as archive:
            entries = [entry for entry in archive.infolist() if not entry.is_dir() and not is_litter(entry.filename)]
            size = sum(entry.file_size for entry in entries)
            allowance.spend(size, len(entries))
            if not {"[Content_Types].xml", "mimetype"} & set(archive.namelist()):
                return [File(f"{file.name}/{entry.filename}", spilled(archive.open(entry))) for entry in entries]
    except RuntimeError as error:  # what zipfile raises for a password, or a method it lacks
        raise FileError(f"{file.name} is encrypted, or packed in an unusual way. Unpack it yourself.") from error
    except (zipfile.BadZipFile, zlib.error, lzma.LZMAError, EOFError, OSError, ValueError) as error:
        raise FileError(f"{file.name} is damaged or cut short, and cannot be unpacked. Get it again.") from error
    if size > MOST_BYTES_AT_ONCE:  # an office document
        raise too_large(f"{file.name}, unpacked,", size, MOST_BYTES_AT_ONCE)
    return None


def is_litter(name: str) -> bool:
    """What operating systems and spreadsheets leave beside a user's files."""
    return bool(re.search(r"(?:^|/)(?:__MACOSX/|\.[^./]|~\$|Thumbs\.db$|desktop\.ini$)", name))
