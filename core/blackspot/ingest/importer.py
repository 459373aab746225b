"""The import, from files to a committed version. Until the commit, nothing in the workspace changes."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

from blackspot.errors import ChoiceError
from blackspot.geo.systems import system_named
from blackspot.ingest import bench
from blackspot.ingest.append import OnClash, append
from blackspot.ingest.cleaning.settings import Cleaning
from blackspot.ingest.ledger import combined, read_records
from blackspot.ingest.mapping.profile import Profile
from blackspot.ingest.mapping.recognise import Plan, plan_with, recognise
from blackspot.ingest.publish import publish
from blackspot.ingest.reading.archives import File, from_disk
from blackspot.ingest.reading.files import Reading, read_files
from blackspot.ingest.values.dates import DateOrder
from blackspot.ingest.values.places import Axes
from blackspot.records.fields import UNITS, Level
from blackspot.records.version import Ledger, Version
from blackspot.store import documents, engine
from blackspot.store.workspace import DEMO, Workspace, check_name


@dataclass(frozen=True, kw_only=True)
class Options:
    """With no `profile`, one is recognised or proposed. The next four overrule what the profile says."""

    profile: Profile | None = None
    crs: str | None = None
    axes: Axes | None = None
    date_order: DateOrder | None = None
    encoding: str | None = None
    skip_ragged: bool = False
    append: bool = False
    on_clash: OnClash | None = None


@dataclass(frozen=True)
class Draft:
    """`version` is None when an append brings nothing new. `after` is the version that it would follow."""

    version: Version | None
    after: Version | None
    profile: Profile
    needs_crs: bool


def import_files(
    workspace: Workspace, files: Iterable[str | Path | File], name: str, options: Options | None = None
) -> Version:
    """Import files as the dataset `name`. If it exists, they become its next version, or with `append` add to it."""
    check_name(name)
    options, given = options or Options(), list(files)
    on_disk = from_disk(Path(file) for file in given if not isinstance(file, File))
    _, plan = understand(workspace, on_disk + [file for file in given if isinstance(file, File)], name, options)
    return carry_out(workspace, plan, name, options)


def understand(workspace: Workspace, files: Sequence[File], name: str, options: Options) -> tuple[Reading, Plan]:
    """Read the files, and settle on the profile. A dataset's own profile is tried first."""
    encoding = options.encoding or (options.profile.encoding if options.profile else None)
    reading = read_files(files, encoding=encoding, skip_ragged=options.skip_ragged)
    if options.profile:
        return reading, plan_with(options.profile, reading)
    known = list(documents.available(workspace, Profile).values())
    if (latest := workspace.latest(name)) and (own := profile_of(latest)).name not in [p.name for p in known]:
        known.insert(0 if options.append else len(known), own)
    plan = recognise(reading, known)
    named = None if encoding else plan.profile.encoding
    if named and any(sheet.encoding not in ("", named) for sheet in plan.tables):
        return understand(workspace, files, name, replace(options, profile=plan.profile))
    return reading, plan


def carry_out(workspace: Workspace, plan: Plan, name: str, options: Options) -> Version:
    with drafted(workspace, plan, name, options) as draft:
        if draft.version is None:
            return workspace.version(name)
        names = [sheet.name for sheet in plan.tables]
        files = ", ".join(names) if len(names) <= 3 else f"{len(names)} files"
        note = f"{'Appended' if options.append and draft.after else 'Imported'} {files}"
        return workspace.commit(name, draft.version, note, after=draft.after)


@contextmanager
def drafted(workspace: Workspace, plan: Plan, name: str, options: Options) -> Iterator[Draft]:
    """The version that an import would make, to be previewed or committed; it is gone when the block ends."""
    if options.crs:
        system_named(options.crs)
    chosen = {key: getattr(options, key) for key in ("crs", "axes", "date_order", "encoding") if getattr(options, key)}
    profile = plan.profile.model_copy(update=chosen)
    if name == DEMO and not profile.synthetic:
        raise ChoiceError(f"“{DEMO}” is the name of the synthetic town. Choose another name for real records.")
    after = workspace.latest(name)
    base = after if options.append else None
    seen = {source.sha256 for source in base.manifest.ledger.sources} if base else set()
    if not options.on_clash and all(sheet.sha256 in seen for sheet in plan.tables):
        yield Draft(None, after, profile, needs_crs=False)  # an old file must not undo the revisions since
        return
    records = read_records(replace(plan, profile=profile), column_levels(base) if base else {})
    cleaning = cleaning_of(after) if after else Cleaning()
    with workspace.scratch() as scratch, engine.workbench(workspace.root, scratch) as connection:
        read = bench.from_arrow(connection, records.tables)
        with workspace.writing():
            if base is None:
                version: Version | None = publish(read, scratch, name, profile, cleaning, records.ledger)
            else:
                version = _appended(base, read, records.ledger, profile, options.on_clash, scratch)
        yield Draft(version, after, profile, any(found.needs_crs for found in records.findings))


def _appended(
    base: Version, new: bench.Bench, ledger: Ledger, profile: Profile, on_clash: OnClash | None, scratch: Path
) -> Version | None:
    """What a profile promises about a source holds for a dataset only if it holds for all its sources."""
    earlier, old = profile_of(base), bench.from_version(new.connection, base)
    promises = {key: getattr(profile, key) and getattr(earlier, key) for key in ("stable_key", "uninjured_drivers")}
    credits = dict.fromkeys(filter(None, [*earlier.credit.split("; "), *profile.credit.split("; ")]))
    profile = profile.changed(**promises, synthetic=profile.synthetic or earlier.synthetic, credit="; ".join(credits))
    sources = len(base.manifest.ledger.sources)
    if (together := append(old, new, sources_before=sources, stable_key=profile.stable_key, on_clash=on_clash)) is None:
        return None
    if uneven := set(old.levels) ^ set(new.levels):
        units = " and ".join(UNITS[level] for level in sorted(uneven))
        note = f"Only some of the files have records of {units}, so their counts are incomplete."
        ledger = ledger.changed(notes=(*ledger.notes, note))
    return publish(together, scratch, base.dataset, profile, cleaning_of(base), combined(base.manifest.ledger, ledger))


def column_levels(version: Version) -> dict[str, Level]:
    return {column: level for level, names in reversed(version.manifest.columns.items()) for column in names}


def profile_of(version: Version) -> Profile:
    return Profile.model_validate_json(version.manifest.profile)


def cleaning_of(version: Version) -> Cleaning:
    return Cleaning.model_validate_json(version.manifest.cleaning)
