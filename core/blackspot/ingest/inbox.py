"""Sorting a folder that exports are dropped into: what is new to a dataset, whole, and ready to append."""

import hashlib
import time
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

import pandas as pd

from blackspot.errors import DecisionNeededError, FileError, WorkspaceError
from blackspot.ingest.excluded_rows import ORPHAN
from blackspot.ingest.importer import profile_of
from blackspot.ingest.mapping.profile import Profile
from blackspot.ingest.reading.archives import File, from_disk, is_litter
from blackspot.ingest.reading.files import read_files
from blackspot.ingest.reading.heading import are_numbered
from blackspot.phrasing.quantities import some
from blackspot.quality.compare import compare
from blackspot.records.fields import UNITS, Level
from blackspot.records.version import NO_REFERENCE, Version
from blackspot.store.engine import cursor
from blackspot.store.persistence.datasets import PRUNED_SOURCE, PRUNED_STATE
from blackspot.store.sql import literal, parquet
from blackspot.store.workspace import Workspace

# A file that changed less than this long ago is watched for that long, to see whether it is still growing.
SETTLE_S = 2.0
_VERSIONS_RECALLED = 25
_UNFINISHED = (".part", ".partial", ".filepart", ".crdownload", ".download", ".tmp", ".lock", ".lck", "~")
_BY_HAND = "Once it is complete, run this again. If it is complete, add it with “blackspot import --append”."


@dataclass(eq=False)
class Arrival:
    """A file, or a shapefile's parts. `tables` has the crash references of each kind of record in it."""

    path: Path
    files: list[File]
    digest: str = ""
    sheets: set[str] = field(default_factory=set)
    tables: dict[Level, set[str]] | None = None

    def content_digest(self) -> str:
        digest = hashlib.sha256()
        for piece in (piece for file in self.files for piece in file.pieces()):
            digest.update(piece)
        return digest.hexdigest()


@dataclass(frozen=True)
class Inbox:
    """The `new` files, the known ones that they need as `companions`, and why each other file is `passed_over`."""

    new: list[Arrival]
    companions: list[Arrival]
    passed_over: list[str]

    def require_unchanged(self) -> None:
        for own in (*self.new, *self.companions):
            if own.content_digest() != own.digest:
                raise FileError(f"{own.path.name} changed while it was read, so nothing was added. Run this again.")


def has_no_header(profile: Profile) -> bool:
    return any(are_numbered(table.layout) for table in profile.tables)


def sorted_inbox(version: Version, folder: Path, dealt_with: Collection[str], own_file: Path) -> Inbox:
    """Sort a folder's files. `dealt_with` are digests of files that need no second look, as is `own_file`."""
    workspace, profile = Workspace.of(version), profile_of(version)
    held = {source.sha256 for source in version.manifest.ledger.sources}
    ever = {source.sha256 for own in workspace.history(version.dataset) for source in own.manifest.ledger.sources}
    ever.update(workspace.attachments(version.dataset, PRUNED_SOURCE))
    new, known, passed_over = [], [], list[str]()
    for own in _arrivals(folder, own_file, passed_over):
        own.digest = own.content_digest()
        if own.digest not in ever and own.digest not in dealt_with:
            if why := _read(own, profile, workspace):
                passed_over.append(why)
                continue
            if not own.sheets <= ever:
                new.append(own)
                continue
        known.append(own)
        if (own.sheets or {own.digest}) <= ever - held:
            passed_over.append(f"{own.path.name} was rolled back or replaced, so it is not added again.")
    levels = {source.rows_are for source in version.manifest.ledger.sources}
    companions: list[Arrival] = []
    for own in list(new):
        lacking = {level for level in levels if not any(_go_together(own, other, level) for other in new)}
        found = []
        for other in sorted(known, key=lambda other: other.path.stat().st_mtime, reverse=True):
            if lacking and other.tables is None:
                _read(other, profile, workspace)
            if brought := {level for level in lacking if _go_together(own, other, level)}:
                found.append(other)
                lacking -= brought
        # A source may have changed its layout over the years, so only tables that this file's profile has are needed.
        if lacking := lacking & {table.rows for table in profile.tables} - _flattened(own):
            new.remove(own)
            units = " and ".join(UNITS[level] for level in sorted(lacking))
            passed_over.append(f"{own.path.name} is waiting for the table of {units} that goes with it.")
        else:
            companions += [other for other in found if other not in companions]
    return Inbox(new, companions, passed_over)


def _arrivals(folder: Path, own_file: Path, passed_over: list[str]) -> Iterator[Arrival]:
    if not folder.is_dir():
        raise FileError(f"{folder} is not a folder. Give the folder that the exports are saved in.")
    paths = [path for path in sorted(folder.iterdir()) if path.resolve() != own_file.resolve()]
    stamps = {path: _stamp(path) for path in paths}
    if any(stamp and abs(time.time() - stamp[0]) < SETTLE_S for stamp in stamps.values()):
        time.sleep(SETTLE_S)
    shapefiles = {path: from_disk([path]) for path in paths if path.suffix.lower() == ".shp"}
    parts = {file.content for files in shapefiles.values() for file in files} - shapefiles.keys()
    for path in (path for path in paths if path not in parts):
        if is_litter(path.name) or path.name.lower().endswith(_UNFINISHED):
            passed_over.append(f"{path.name} is a lock file, or a temporary one.")
        elif path.is_dir():
            passed_over.append(f"{path.name} is a folder, and its files are not read.")
        elif not stamps[path] or _stamp(path) != stamps[path]:
            passed_over.append(f"{path.name} is still being written.")
        else:
            yield Arrival(path, shapefiles.get(path) or [File(path.name, path)])


def _stamp(path: Path) -> tuple[float, int] | None:
    return (path.stat().st_mtime, path.stat().st_size) if path.is_file() else None


def _read(arrival: Arrival, profile: Profile, workspace: Workspace) -> str:
    """Fill in the file's tables, and return why it cannot be appended, if it cannot."""
    arrival.tables, name = {}, arrival.path.name
    try:
        sheets = read_files(
            arrival.files, encoding=profile.encoding, no_header=has_no_header(profile), workspace=workspace
        ).sheets
    except FileError as error:
        return f"{name} cannot be read, and may be half-written: {error}"
    for sheet in sheets:
        if (position := profile.table_for(list(sheet.columns), strict=True)) is not None:
            table = profile.tables[position]
            references = arrival.tables.setdefault(table.rows, set())
            for headers in table.resolve(sheet.columns).get("crash_id", [])[:1]:
                references.update(sheet.columns[headers[-1]].dictionary.to_pylist())
            arrival.sheets.add(sheet.sha256)
    return "" if arrival.tables else f"{name} does not have the columns of this dataset's files."


def _flattened(arrival: Arrival) -> set[Level]:
    """With no references, a file cannot be joined to any other, so it needs none."""
    return set() if any((arrival.tables or {}).values()) else set(UNITS)


def _go_together(own: Arrival, other: Arrival, level: Level) -> bool:
    """Whether `other` has the table of this level for a good part of the crashes of `own`, or the reverse."""
    ours, theirs = set().union(*(own.tables or {}).values()), (other.tables or {}).get(level)
    return theirs is not None and (other is own or 2 * len(ours & theirs) > min(len(ours), len(theirs)))


def require_whole(earlier: Version, draft: Version) -> None:
    """Refuse tables that do not fit each other as the dataset's always have, since one was probably cut short."""
    before, after = _loose_ends(earlier), _loose_ends(draft)
    for words, count in after.items():
        if count and before.get(words) == 0:
            raise FileError(
                f"Nothing was added, since the new files have {words} ({count:,}), so one may be half-written. "
                + _BY_HAND
            )


def require_no_reversal(earlier: Version, draft: Version) -> None:
    """Ask before a revision is undone, as it would be by an old export that someone has opened and saved again."""
    workspace, revised = Workspace.of(earlier), _revised(earlier, draft)
    if revised.empty:
        return
    for older in workspace.history(earlier.dataset, most=_VERSIONS_RECALLED)[1:]:
        since = compare(older, draft).rows
        _ask(
            revised[~revised["crash"].isin(since.loc[since["is_notable"], "crash"])], "would", f"version {older.number}"
        )
    _ask(
        revised[revised["state"].isin(list(workspace.attachments(earlier.dataset, PRUNED_STATE)))],
        "may",
        "a pruned version",
    )


def _ask(undone: pd.DataFrame, verb: str, version: str) -> None:
    if len(undone):
        question = (
            f"Nothing was added. The new files {verb} put {some(len(undone), 'revised crash')} back as in {version} "
            f"({', '.join(undone['reference'][:3])}), so one may be an old export, saved again."
        )
        raise DecisionNeededError(question, "on_clash", {"replace": "Undo the revisions", "skip": "Keep them"})


def superseded_states(history: Sequence[Version], pruned: Collection[int]) -> set[str]:
    """What `require_no_reversal` needs of versions that are to be pruned: how they had the crashes revised since."""
    found: set[str] = set()
    for older in (own for own in history[:_VERSIONS_RECALLED] if own.number in pruned):
        with suppress(WorkspaceError):  # a damaged version can be pruned too
            found.update(_revised(history[0], older)["state"])
    return found


def _revised(one: Version, other: Version) -> pd.DataFrame:
    """The crashes that differ notably. `state` is a hash of how `other` has each but for its place."""
    rows = compare(one, other).rows
    rows = rows[(rows["change"] == "revised") & rows["is_notable"]]
    facts = zip(rows["reference"], rows["date"].fillna(""), rows["severity"], map(int, rows["killed"]), strict=True)
    return rows.assign(state=[_state(*own) for own in facts])


def _state(reference: str, *facts: object) -> str:
    digest = hashlib.sha256(repr((reference, *facts)).encode()).hexdigest()[:16]
    return NO_REFERENCE * reference.startswith(NO_REFERENCE) + digest


def _loose_ends(version: Version) -> dict[str, int]:
    crashes = parquet(version.table("crash"))
    sources = {
        f"crashes with no {UNITS[level]}": f"{crashes} ANTI JOIN {parquet(version.table(level))} USING (_crash)"
        for level in version.manifest.columns
        if level != "crash"
    } | {"people or vehicles with no crash": f"{parquet(version.table('set_aside'))} WHERE reason = {literal(ORPHAN)}"}
    with cursor(version) as own:
        return {words: own.sql(f"SELECT count(*) FROM {source}").fetchall()[0][0] for words, source in sources.items()}
