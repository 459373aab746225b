"""Deleting the tables that can be made again, or read in another form, once they are no longer in use."""

import os
import re
import time
from collections import defaultdict
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from blackspot.errors import WorkspaceError
from blackspot.records.version import Version
from blackspot.store.persistence import integrity, segments

# Someone may still be looking at a page that was drawn before the change.
KEPT_UNUSED_S = 24 * 3600
_MARKED_EVERY_S = 3600
_OF_CRASHES = (f"_crash_*{segments.LISTED}", "_crash_*.parquet", "_field_*.parquet")
_NAME = re.compile(
    r"_(?:crash|link_flows|streets|layer|field)_([0-9a-f]{16})(?:-\w+)?\.(?:json|parquet|segments)(?:\.crc32)?"
)


def clear_unused(version: Version) -> None:
    """Delete derived tables that are long unused, by their mtime. `version` must have its layers and saved fields."""
    used = {field.digest for field in version.saved_fields}
    if version.overlay:
        used |= {version.overlay.digest, *(layer.digest for layer in version.overlay.layers)}
    groups = defaultdict(list)
    folders = {version.folder, version.layers_folder}
    for path in sorted(path for folder in folders for path in folder.glob("_*")):  # a table goes before its checksum
        if named := _NAME.fullmatch(path.name):
            groups[named[1]].append(path)
    for digest, paths in groups.items():
        with suppress(OSError):  # the workspace is read-only, or another process has the file or was first
            idle_s = time.time() - max(path.stat().st_mtime for path in paths)
            if digest in used and idle_s > _MARKED_EVERY_S:
                os.utime(paths[0])
            elif digest not in used and idle_s > KEPT_UNUSED_S:
                for path in paths:
                    path.unlink()


def clear_copies(old: Iterable[Path], recent: Iterable[Path] = ()) -> None:
    """In the folders of old versions, delete the whole copies of tables that segments hold, and the derived tables.

    Derived files stay while the `recent` folders share them.
    """
    shared = set()
    for path in (path for folder in recent for path in folder.glob(f"_*{segments.LISTED}")):
        with suppress(OSError, WorkspaceError):
            shared |= {segment.file for segment in segments.listed(path)}
    for folder in old:
        listed = (path.with_suffix(".parquet") for path in folder.glob(f"[!_]*{segments.LISTED}"))
        copies = [table for table in listed if table.exists() and segments.are_sound(table)]
        derived = (path for pattern in _OF_CRASHES for path in folder.glob(pattern) if path not in shared)
        for path in (*copies, *derived):
            with suppress(OSError):  # another process has it open, or was first
                path.unlink()
                integrity.checksum_path(path).unlink()
