"""Deleting the tables that can be made again, or read in another form, once they are no longer in use."""

import os
import re
import time
from collections import defaultdict
from contextlib import suppress
from pathlib import Path

from blackspot.records.version import Version
from blackspot.store.persistence import integrity, segments

# Someone may still be looking at a page that was drawn before the change.
KEPT_UNUSED_S = 24 * 3600
_MARKED_EVERY_S = 3600
_NAME = re.compile(r"_(?:crash|link_flows|streets|layer|field)_([0-9a-f]{16})\.(?:json|parquet)(?:\.crc32)?")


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


def clear_copies(folder: Path) -> None:
    """Delete an old version's derived tables of crashes, and the whole copies of tables that its segments hold."""
    copies = [table for table in segments.tables_in(folder) if table.exists() and segments.are_sound(table)]
    for path in (*copies, *folder.glob("_crash_*.parquet"), *folder.glob("_field_*.parquet")):
        with suppress(OSError):  # another process has it open, or was first
            path.unlink()
            integrity.checksum_path(path).unlink()
