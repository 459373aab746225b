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
from blackspot.records.fields import Level
from blackspot.records.version import Version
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
    records = read_records(replace(plan, profile=profile), _column_levels(base) if base else {})
    if len(orders := {found.date_order for found in records.findings} - {None}) == 1 and plan.is_proposed:
        profile = profile.model_copy(update={"date_order": orders.pop()})  # next month's dates may not prove it
    with workspace.scratch() as scratch, engine.workbench(workspace.root, scratch) as connection:
        laid_out: bench.Bench | None = bench.from_arrow(connection, records.tables)
        ledger, stored = records.ledger, profile
        if base and laid_out:
            earlier = profile_of(base)
            both = {key: getattr(profile, key) and getattr(earlier, key) for key in ("stable_key", "uninjured_drivers")}
            stored = profile.model_copy(update=both | {"synthetic": profile.synthetic or earlier.synthetic})
            ledger = combined(base.manifest.ledger, ledger)
            laid_out = append(
                bench.from_version(connection, base),
                laid_out,
                sources_before=len(base.manifest.ledger.sources),
                stable_key=stored.stable_key,
                on_clash=options.on_clash,
            )
        cleaning = cleaning_of(after) if after else Cleaning()
        with workspace.writing():
            version = publish(laid_out, scratch, name, stored, cleaning, ledger) if laid_out else None
        yield Draft(version, after, profile, any(found.needs_crs for found in records.findings))


def _column_levels(version: Version) -> dict[str, Level]:
    return {column: level for level, names in reversed(version.manifest.columns.items()) for column in names}


def profile_of(version: Version) -> Profile:
    return Profile.model_validate_json(version.manifest.profile)


def cleaning_of(version: Version) -> Cleaning:
    return Cleaning.model_validate_json(version.manifest.cleaning)
