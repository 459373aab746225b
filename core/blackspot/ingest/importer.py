"""The import, from files to a committed version. Until the commit, nothing in the workspace changes."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal

from blackspot.errors import ChoiceError
from blackspot.geo.systems import system_named
from blackspot.ingest import staging
from blackspot.ingest.append import OnClash, append
from blackspot.ingest.cleaning.settings import Cleaning
from blackspot.ingest.incremental import Change
from blackspot.ingest.ledger import combined, read_records
from blackspot.ingest.mapping.manual.chosen import chosen_columns, with_columns
from blackspot.ingest.mapping.privacy.stored_columns import keeping, with_earlier_choices
from blackspot.ingest.mapping.profile import Profile
from blackspot.ingest.mapping.proposal.axes import with_axes_settled
from blackspot.ingest.mapping.readers.date_and_time import proved_orders
from blackspot.ingest.mapping.recognise import Plan, plan_with, recognise
from blackspot.ingest.mapping.short_headers import with_full_headers
from blackspot.ingest.overlaps import settle_overlaps
from blackspot.ingest.publish import commit, publish
from blackspot.ingest.reading.archives import File, as_files
from blackspot.ingest.reading.files import Reading, read_files
from blackspot.ingest.reading.heading import are_numbered
from blackspot.ingest.values.dates import DateOrder
from blackspot.ingest.values.places import Axes, Hemisphere
from blackspot.records.fields import Level
from blackspot.records.meanings import CoreMeaning, Meaning
from blackspot.records.version import Ledger, Version
from blackspot.store import engine
from blackspot.store.persistence import documents
from blackspot.store.workspace import DEMO, Workspace, check_name


@dataclass(frozen=True, kw_only=True)
class Options:
    """The user's choices for an import.

    With no `profile`, one is recognised or proposed. The next six overrule what the profile says. `columns` are pairs
    of a field and the header to read it from, and overrule any mapping. With `no_header`, the first row is a record,
    and the columns are called “column 1” and so on. `crash_counts` answers for a table that seems to be a summary: each
    row is one crash, whatever it counts. `keep` are headers of columns to store though they may be personal. `propose`
    makes a proposal even where a profile would match.
    """

    profile: Profile | None = None
    crs: str | None = None
    axes: Axes | None = None
    hemisphere: Hemisphere | None = None
    date_order: DateOrder | None = None
    time_zone: str | None = None
    encoding: str | None = None
    columns: tuple[tuple[str, str], ...] = ()
    keep: tuple[str, ...] = ()
    no_header: bool = False
    crash_counts: Literal["ignore"] | None = None
    propose: bool = False
    skip_ragged: bool = False
    append: bool = False
    on_clash: OnClash | None = None


@dataclass(frozen=True)
class Draft:
    """An import that has been worked out but not committed.

    `version` is None when an append brings nothing new. `after` is the version that it would follow. `meanings` is the
    checklist of the new files alone.
    """

    version: Version | None
    after: Version | None
    profile: Profile
    meanings: Mapping[CoreMeaning, Meaning]


def import_files(
    workspace: Workspace, files: Iterable[str | Path | File], name: str, options: Options | None = None
) -> Version:
    """Import files as the dataset `name`. If it exists, they become its next version, or with `append` add to it."""
    options = options or Options()
    return carry_out(workspace, plan_for(workspace, files, name, options), name, options)


def plan_for(workspace: Workspace, files: Iterable[str | Path | File], name: str, options: Options) -> Plan:
    check_name(name)
    return understand(workspace, as_files(files), name, options)[1]


@engine.enough_memory()
def understand(workspace: Workspace, files: Sequence[File], name: str, options: Options) -> tuple[Reading, Plan]:
    """Read the files, and settle on the profile. A dataset's own profile is tried first."""
    encoding = options.encoding or (options.profile.encoding if options.profile else None)
    reading = read_files(
        files, encoding=encoding, skip_ragged=options.skip_ragged, no_header=options.no_header, workspace=workspace
    )
    known = [] if options.propose or options.profile else _profiles_to_try(workspace, name, options.append)
    named_headers = [*options.keep, *(header for _, header in options.columns)]
    reading = with_full_headers(reading, [options.profile] if options.profile else known, named_headers)
    chosen = chosen_columns(options.columns, reading)
    if options.profile:
        return reading, with_columns(plan_with(options.profile, reading), chosen)
    plan = with_columns(recognise(reading, known, chosen, ignore_crash_counts=bool(options.crash_counts)), chosen)
    named = None if encoding else plan.profile.encoding
    if named and any(sheet.encoding not in ("", named) for sheet in plan.tables):
        return understand(workspace, files, name, replace(options, profile=plan.profile))
    return reading, plan


def _profiles_to_try(workspace: Workspace, name: str, appending: bool) -> list[Profile]:
    """Two sources may have the same headers and other codes, so the dataset's own comes first.

    One that was never saved comes last when the records are replaced, since a better one may have been saved since.
    """
    known = list(documents.available(workspace, Profile).values())
    own = profile_of(latest) if (latest := workspace.latest(name)) else None
    # Any two tables with no header and as many columns look alike.
    known = [p for p in known if (own and p.name == own.name) or not any(are_numbered(t.layout) for t in p.tables)]
    if own is None:
        return known
    if any(profile.name == own.name for profile in known):
        return sorted(known, key=lambda profile: profile.name != own.name)
    return [own, *known] if appending else [*known, own]


def carry_out(workspace: Workspace, plan: Plan, name: str, options: Options) -> Version:
    with drafted(workspace, plan, name, options) as draft:
        return commit_draft(workspace, draft, plan, name, options)


def commit_draft(workspace: Workspace, draft: Draft, plan: Plan, name: str, options: Options) -> Version:
    if draft.version is None:
        return workspace.version(name)
    names = [sheet.name for sheet in plan.tables]
    files = ", ".join(names) if len(names) <= 3 else f"{len(names)} files"
    if options.append and draft.after:
        note = f"Appended {files}"
        return commit(workspace, draft.version, draft.after, note, action="import", detail=note)
    note = f"Imported {files}"
    return workspace.commit(name, draft.version, note, after=draft.after, action="import", detail=note)


@contextmanager
def drafted(workspace: Workspace, plan: Plan, name: str, options: Options) -> Iterator[Draft]:
    """The version that an import would make, to be previewed or committed; it is gone when the block ends."""
    if options.crs:
        system_named(options.crs)
    plan = keeping(plan, options.keep)
    chosen = {
        key: getattr(options, key)
        for key in ("crs", "axes", "hemisphere", "date_order", "time_zone", "encoding")
        if getattr(options, key)
    }
    profile = with_axes_settled(plan, plan.profile.changed(**chosen))
    if name == DEMO and not profile.synthetic:
        raise ChoiceError(f"“{DEMO}” is the name of the synthetic town. Choose another name for real records.")
    after = workspace.latest(name)
    base = after if options.append else None
    seen = {source.sha256 for source in base.manifest.ledger.sources} if base and not options.on_clash else set()
    if all(sheet.sha256 in seen for sheet in plan.tables):
        yield Draft(None, after, profile, meanings={})  # an old file must not undo the revisions since
        return
    if base and not profile.date_order and _is_made_for(earlier := profile_of(base), plan):
        profile = profile.changed(date_order=earlier.date_order)
    plan = replace(plan, profile=with_earlier_choices(profile, profile_of(base)) if base else profile)
    with engine.enough_memory():
        records = read_records(plan, column_levels(base) if base else {}, base)
    proved = proved_orders(records.findings)
    if proved and not options.date_order and _is_made_for(profile, plan):
        # A source that has written its dates both ways is asked about each time that a file does not show it.
        order = proved.pop() if len(proved) == 1 and profile.date_order in (None, *proved) else None
        profile = profile.changed(date_order=order)
        plan = replace(plan, profile=plan.profile.changed(date_order=order))
    cleaning = cleaning_of(after) if after else Cleaning()
    with workspace.scratch() as scratch, engine.staging_db(workspace.root, scratch) as connection:
        read_before = [i for i, source in enumerate(records.ledger.sources) if source.sha256 in seen]
        read, ledger = settle_overlaps(
            staging.from_arrow(connection, records.tables),
            records.exports,
            records.ledger,
            read_before=read_before,
            stable_key=profile.stable_key,
            on_clash=options.on_clash,
        )
        with workspace.writing():
            if base is None:
                version: Version | None = publish(read, scratch, name, profile, cleaning, ledger)
            else:
                version = _appended(base, read, ledger, plan, read_before, options.on_clash, scratch)
        yield Draft(version, after, profile, records.ledger.meanings)


def _is_made_for(profile: Profile, plan: Plan) -> bool:
    """Whether a profile was made from files like these. One that was written by hand says what its author meant."""
    positions = [profile.table_for(list(sheet.columns), strict=True) for sheet in plan.tables]
    return all(position is not None and profile.tables[position].layout for position in positions)


def _appended(
    base: Version,
    new: staging.Staging,
    ledger: Ledger,
    plan: Plan,
    read_before: list[int],
    on_clash: OnClash | None,
    scratch: Path,
) -> Version | None:
    """What a profile promises about a source holds for a dataset only if it holds for all its sources."""
    profile, earlier, old = plan.profile, profile_of(base), staging.from_version(new.connection, base)
    promises = {key: getattr(profile, key) and getattr(earlier, key) for key in ("stable_key", "uninjured_drivers")}
    credits = dict.fromkeys(filter(None, [*earlier.credit.split("; "), *profile.credit.split("; ")]))
    zones = {profile.time_zone, earlier.time_zone} - {None}
    profile = profile.changed(
        **promises,
        synthetic=profile.synthetic or earlier.synthetic,
        credit="; ".join(credits),
        time_zone=zones.pop() if len(zones) == 1 else None,
        visitor_definition=profile.visitor_definition or earlier.visitor_definition,
    )
    appended = append(
        staging.with_labels(old, base),
        new,
        sources_before=len(base.manifest.ledger.sources),
        read_before=read_before,
        stable_key=profile.stable_key,
        on_clash=on_clash,
    )
    if not appended.brings_anything:
        return None
    together, notes = appended.records, appended.notes
    if all(earlier.table_for(list(sheet.columns), strict=True) is None for sheet in plan.tables):
        names = ", ".join(sheet.name for sheet in plan.tables)
        notes.append(
            f"The columns of {names} are unlike those of the earlier files. Check that the source is the same."
        )
    if not base.manifest.ledger.meanings:
        notes.append(
            "The earlier records were imported with 0.1.0, which read areas' codes, times in UTC and road users "
            "differently. Import all the files again, so that they are read alike. Unless a shipped profile reads "
            "them, have their columns worked out afresh (--profile none)."
        )
    ledger = ledger.changed(notes=(*ledger.notes, *notes))
    return publish(
        together,
        scratch,
        base.dataset,
        profile,
        cleaning_of(base),
        combined(base.manifest.ledger, ledger, profile.keep),
        Change(base, appended.touched),
    )


def column_levels(version: Version) -> dict[str, Level]:
    columns = version.as_imported().manifest.columns
    return {column: level for level, names in reversed(columns.items()) for column in names}


def profile_of(version: Version) -> Profile:
    return Profile.model_validate_json(version.manifest.profile)


def cleaning_of(version: Version) -> Cleaning:
    return Cleaning.model_validate_json(version.manifest.cleaning)
