"""Tables that are stored as segments, so that versions share the rows that did not change.

`NAME.segments` lists the Parquet files that hold a table's rows, each with the keys whose rows no longer count. The
files are in this version's folder or an earlier one's. If `NAME.parquet` is there too, it is a whole copy of the same
rows, which is quicker to read. A table with no such list is just `NAME.parquet`.
"""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

from blackspot.errors import WorkspaceError
from blackspot.store.persistence import integrity

LISTED = ".segments"


@dataclass(frozen=True)
class Segment:
    """A file that holds some of a table's rows. Those whose column `key` has a `masked` value have been superseded."""

    file: Path
    rows: int
    key: str
    masked: tuple[int, ...] = ()


def list_path(table: Path) -> Path:
    return table.with_suffix(LISTED)


def own_file(table: Path) -> Path:
    """Where a version keeps the rows of a table that it does not share."""
    return table.with_name(f"{table.stem}-changes.parquet")


def is_stored(table: Path) -> bool:
    """Whether a version has this table. A checksum shows that it ought to, even if the table is lost."""
    return any(path.exists() or integrity.checksum_path(path).exists() for path in (table, list_path(table)))


def tables_in(folder: Path) -> list[Path]:
    """A version's own tables, however they are stored, without those that are derived from layers or saved fields."""
    # A checksum shows what ought to be there, so that a lost table is an error and is never just left out of a copy.
    names = {path.name.partition(".")[0] for path in folder.glob("[!_]*") if {".parquet", LISTED} & {*path.suffixes}}
    return [folder / f"{name}.parquet" for name in sorted(names) if "-" not in name]


def write_list(table: Path, segments: Sequence[Segment]) -> None:
    rows = [[own.file.parent.name, own.file.name, own.rows, own.key, own.masked] for own in segments]
    list_path(table).write_text(json.dumps(rows, separators=(",", ":")), encoding="utf-8")
    integrity.write_checksum(list_path(table))


def listed(table: Path) -> tuple[Segment, ...]:
    """A table's segments, whether or not their files are sound; none if it is stored only whole."""
    path = list_path(table)
    return _parsed(path, integrity.file_state(integrity.checked(path))) if path.exists() else ()


def to_read(table: Path) -> tuple[Segment, ...]:
    """The files to read for a table, with their checksums verified. Either of its two forms will do."""
    if integrity.is_intact(table) or not (segments := listed(table)):
        return (Segment(integrity.checked(table), 0, ""),)
    for segment in segments:
        integrity.checked(segment.file)
    return segments


def is_readable(table: Path) -> bool:
    return integrity.is_intact(table) or are_sound(table)


def are_sound(table: Path) -> bool:
    """Whether a table has segments, and can be read from them alone."""
    try:
        return bool(segments := listed(table)) and all(integrity.is_intact(own.file) for own in segments)
    except WorkspaceError:
        return False


@lru_cache(maxsize=256)
def _parsed(path: Path, _state: tuple[int, ...]) -> tuple[Segment, ...]:
    try:
        return tuple(
            Segment(_folder(path.parent, folder) / Path(name).name, rows, key, tuple(map(int, masked)))
            for folder, name, rows, key, masked in json.loads(path.read_bytes())
        )
    except (ValueError, TypeError) as error:
        raise WorkspaceError(f"The list {path} is damaged, so nothing was counted. Restore a backup.") from error


def _folder(own: Path, name: str) -> Path:
    """A draft in `scratch` shares with the drafts beside it, and with the workspace's versions."""
    beside = own.with_name(name)
    if own.parent.name == "versions" or beside.exists():
        return beside
    return next(folder for folder in own.parents if folder.name == "scratch").with_name("versions") / name
