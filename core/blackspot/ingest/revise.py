"""Changing a dataset after its import. Each change makes a version, and never touches what the source said."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from datetime import UTC, datetime

from blackspot.errors import ChoiceError, WorkspaceError
from blackspot.ingest import staging
from blackspot.ingest.cleaning.corrections import BREAKS_A_RULE
from blackspot.ingest.cleaning.finding import Record, find_records, name_among, records_of
from blackspot.ingest.cleaning.regrading import worst
from blackspot.ingest.cleaning.settings import Cleaning, Correction
from blackspot.ingest.importer import cleaning_of, profile_of
from blackspot.ingest.incremental import Change
from blackspot.ingest.publish import commit, publish
from blackspot.ingest.severity import severity_of_counts
from blackspot.ingest.user_input import stored_form
from blackspot.records.fields import FIELDS, UNKNOWN, Level, field_named
from blackspot.records.spelling import not_on_offer
from blackspot.records.version import Version
from blackspot.store import audit, engine
from blackspot.store.sql import parquet
from blackspot.store.workspace import Workspace

MOST_CORRECTIONS = 5000
RESTORED = "Restored"
_PLACE = {"longitude", "latitude"}


@dataclass(frozen=True)
class Correctable:
    """A record, and what each field that can be corrected holds now, with earlier corrections and rules applied.

    `worst_hurt` is the severity of the crash's worst-hurt person, if any is listed.
    """

    record: Record
    current: dict[str, str | None]
    removed: bool
    worst_hurt: str | None = None


def clean(workspace: Workspace, version: Version, cleaning: Cleaning, note: str, logged: str = "") -> Version:
    """Apply other cleaning to the records as they were read. `logged` stands in for a note that names a record."""
    if cleaning == cleaning_of(version):
        return version
    if len(cleaning.corrections) > MOST_CORRECTIONS:
        raise ChoiceError(f"A dataset holds at most {MOST_CORRECTIONS:,} corrections. Change the rule or the source.")
    return republish(workspace, version, cleaning, note, logged)


def republish(workspace: Workspace, version: Version, cleaning: Cleaning, note: str, logged: str = "") -> Version:
    """Make the next version from the records as they were read, even if the cleaning is the same."""
    with workspace.scratch() as scratch, engine.staging_db(workspace.root, scratch) as connection, workspace.writing():
        records = staging.from_version(connection, version)
        profile, ledger = profile_of(version), version.manifest.ledger
        draft = publish(records, scratch, version.dataset, profile, cleaning, ledger, Change(version))
        _require_sound(draft, version)
        return commit(workspace, draft, version, note, detail=logged or note)


def _require_sound(draft: Version, version: Version) -> None:
    """A new correction that breaks a rule is refused. An older one only lapses, as when a limit is lowered."""
    corrections, older = cleaning_of(draft).corrections, set(cleaning_of(version).corrections)
    refused = {corrections[i]: why for i, why in draft.manifest.lapsed_corrections.items()}
    if refused := {c: why for c, why in refused.items() if c not in older and why.startswith(BREAKS_A_RULE)}:
        values = " and ".join(
            f"{field_named(c.field).label.lower()} {field_named(c.field).word(c.now or '')}" for c in refused
        )
        rules = "; ".join(dict.fromkeys(why.removeprefix(BREAKS_A_RULE).lower() for why in refused.values()))
        swap = " Are the longitude and latitude the wrong way round?" * any(c.field in _PLACE for c in refused)
        raise ChoiceError(
            f"Nothing was saved, since an import would set aside {values} ({rules}).{swap} "
            "If the value is right, first change the rule under Outliers."
        )


def merge(workspace: Workspace, version: Version, merges: Iterable[tuple[str, str, str | None]]) -> Version:
    """Merge spellings. Each of `merges` is (field, spelling, its replacement); None for the last undoes a merge."""
    cleaning = cleaning_of(version)
    merged = {field: dict(pairs) for field, pairs in cleaning.merges.items()}
    for field, spelling, usual in merges:
        pairs = merged.setdefault(field, {})
        pairs.pop(spelling, None)
        if usual is not None and (usual := pairs.get(usual, usual)) != spelling:
            merged[field] = {a: usual if b == spelling else b for a, b in pairs.items()} | {spelling: usual}
    return clean(
        workspace,
        version,
        cleaning.changed(merges={f: p for f, p in merged.items() if p}),
        "Changed the merged spellings",
    )


def correctable(workspace: Workspace, version: Version, crash_ids: Iterable[str]) -> list[Correctable]:
    """The crashes with these references, each followed by its vehicles and people."""
    with workspace.scratch() as scratch, engine.staging_db(workspace.root, scratch) as connection:
        source = staging.with_references(staging.from_version(connection, version))
        records = records_of(source, crash_ids)
        numbers = ", ".join(str(record.crash) for record in records) or "NULL"
        edits = connection.sql(
            f"SELECT level, record, field, now FROM {parquet(version.table('edits'))} WHERE _crash IN ({numbers})"
        )
        edited = {(level, number, field): now for level, number, field, now in edits.fetchall()}
        present = connection.sql(
            f"SELECT _crash FROM {parquet(version.table('crash'))} WHERE _crash IN ({numbers})"
        ).fetchall()
        own = {level: source.source_columns(level) for level in source.levels}
    people = [record for record in records if record.name.level == "person"]
    found = []
    for record in records:
        level = record.name.level
        were_hurt = {r.number: r.values["severity"] for r in people if r.crash == record.crash}
        follows_people = any(were_hurt.values()) and record.values.get("severity") in (None, *were_hurt.values())
        fixed = {"crash_id", *(["severity"] if level == "crash" and follows_people else [])}
        fixed |= {"year", "month", "weekday"} if version.has("date") else set()
        fixed |= {"hour"} if version.has("time") else set()
        names = sorted(set(own[level]) - fixed, key=lambda name: ([*FIELDS, name].index(name), name))
        current = {name: edited.get((level, record.number, name), record.values[name]) for name in names}
        found.append(
            Correctable(
                replace(record, name=name_among(record, records)) if level != "crash" else record,
                {name: None if value == UNKNOWN else value for name, value in current.items()},
                (record.crash,) not in present,
                worst(*(edited.get(("person", number, "severity"), hurt) for number, hurt in were_hurt.items())),
            )
        )
    return found


def correct(
    workspace: Workspace,
    version: Version,
    target: Correctable,
    values: Mapping[str, str | None],
    reason: str,
    who: str = "",
) -> Version:
    """Give some fields of one record other values; None or "" makes one unknown.

    `version` and `target` are what the user saw. If the dataset has changed since, the correction is made on its
    latest version, provided that the record is still there and these fields still hold what was seen.
    """
    if unknown := values.keys() - target.current.keys():
        raise not_on_offer("field that can be corrected called", min(unknown), target.current)
    changes = {name: stored_form(name, text) for name, text in values.items()}
    if target.current | changes == target.current:
        raise ChoiceError("These are the values that the record has already, so there is nothing to save.")
    version, target = _on_the_latest(workspace, version, target, changes)
    after = target.current | changes
    if (after.get("longitude") is None) != (after.get("latitude") is None):
        raise ChoiceError("A place needs both its longitude and its latitude. Give both, or empty both.")
    changed = {name for name, value in changes.items() if value != target.current[name]}
    if changed & _PLACE:  # or a rule could set one coordinate aside for the sake of the other's old value
        changed |= _PLACE
    outdated = _outdated_by_counts(target, after) if target.record.name.level == "crash" else []
    made = [_correction(target.record, name, after[name], reason, who) for name in sorted(changed)]
    return _with_corrections(workspace, version, made, f"Corrected {target.record.name.crash_id}", outdated)


def _outdated_by_counts(crash: Correctable, after: Mapping[str, str | None]) -> list[Correction]:
    """An earlier correction of the severity, if that now follows new counts. Counts that contradict it are refused."""
    was, counted = severity_of_counts(crash.current), severity_of_counts(after)
    if was and was == crash.worst_hurt != counted and worst(was, counted) == was:
        raise ChoiceError(
            f"One of this crash's people is recorded as “{FIELDS['severity'].word(was)}”. Correct that person's "
            "severity, and the crash's will follow."
        )
    if (severity := after.get("severity")) == crash.current.get("severity"):
        return [crash.record.name.changed(field="severity")] if was != counted and was == severity else []
    if worst(severity, counted) != severity or (severity == "fatal" and after.get("killed") == "0"):
        raise ChoiceError(
            "That severity contradicts the crash's numbers of killed and injured. Correct those numbers, and the "
            "severity will follow."
        )
    return []


def _on_the_latest(
    workspace: Workspace, version: Version, seen: Correctable, changes: Mapping[str, str | None]
) -> tuple[Version, Correctable]:
    """The dataset's latest version, and the record as it is there."""
    if (latest := workspace.version(version.dataset)).number == version.number and latest.folder == version.folder:
        return version, seen
    with workspace.scratch() as scratch, engine.staging_db(workspace.root, scratch) as connection:
        source = staging.with_references(staging.from_version(connection, latest))
        [(record, _)] = find_records(source, [seen.record.name], stable_key=profile_of(latest).stable_key)
    found = correctable(workspace, latest, [record.name.crash_id]) if record else []
    now = next(
        (c for c in found if record and (c.record.name.level, c.record.number) == (record.name.level, record.number)),
        None,
    )
    meanwhile = f"Nothing was saved, since someone changed “{version.dataset}” meanwhile"
    if now is None or now.removed:
        raise WorkspaceError(f"{meanwhile}, and this record is no longer in it.")
    for name in sorted(changes.keys() | (_PLACE if changes.keys() & _PLACE else set())):
        if (value := now.current.get(name, "")) not in (seen.current[name], changes.get(name, seen.current[name])):
            field = field_named(name)
            raise WorkspaceError(f"{meanwhile}: {field.label} is now “{field.word(value or UNKNOWN)}”.")
    return latest, now


def remove_crash(workspace: Workspace, version: Version, crash: Record, reason: str, who: str = "") -> Version:
    """Stop counting a crash, with its people and vehicles, as when it was entered twice."""
    return _with_corrections(
        workspace, version, [_correction(crash, "", None, reason, who)], f"Removed {crash.name.crash_id}"
    )


def restore_values(
    workspace: Workspace, version: Version, values: Iterable[tuple[str, Level, int, str]], who: str = ""
) -> Version:
    """Exempt values from the rules. Each is (crash reference, level, record number, field), as `quality` lists them."""
    wanted = list(values)
    records = {
        (c.record.name.level, c.record.number): c.record
        for c in correctable(workspace, version, {v[0] for v in wanted})
    }
    made = [
        _correction(records[level, number], field, records[level, number].values[field], RESTORED, who)
        for _, level, number, field in wanted
    ]
    return _with_corrections(workspace, version, made, "Restored values that were set aside")


def withdraw(workspace: Workspace, version: Version, corrections: Iterable[Correction]) -> Version:
    """Undo corrections. A place's two coordinates are withdrawn together."""
    cleaning = cleaning_of(version)
    gone = {(*c.subject[:-1], field) for c in corrections for field in (_PLACE if c.field in _PLACE else [c.field])}
    kept = [correction for correction in cleaning.corrections if correction.subject not in gone]
    return clean(workspace, version, cleaning.changed(corrections=kept), "Withdrew corrections")


def correction_log(workspace: Workspace, version: Version) -> list[tuple[Correction, str]]:
    """Every correction ever made to the dataset, newest first, each with "" if it applies, or else why not."""
    status = {
        correction: "Withdrawn or replaced"
        for earlier in workspace.history(version.dataset)
        for correction in cleaning_of(earlier).corrections
    }
    lapsed = version.manifest.lapsed_corrections
    status |= {correction: lapsed.get(i, "") for i, correction in enumerate(cleaning_of(version).corrections)}
    return sorted(status.items(), key=lambda entry: entry[0].at, reverse=True)


def _correction(record: Record, field: str, value: str | None, reason: str, who: str) -> Correction:
    if not reason.strip():
        raise ChoiceError("Say why the record is being changed; the reason is kept in the log.")
    who = audit.signed_in() or who or audit.actor()
    at = datetime.now(UTC).isoformat(timespec="seconds")
    return record.name.changed(
        field=field, was=record.values.get(field), now=value, reason=reason.strip(), who=who, at=at
    )


def _with_corrections(
    workspace: Workspace, version: Version, made: list[Correction], note: str, outdated: Iterable[Correction] = ()
) -> Version:
    cleaning, replaced = cleaning_of(version), {correction.subject for correction in (*made, *outdated)}
    kept = [correction for correction in cleaning.corrections if correction.subject not in replaced]
    fields = ", ".join(sorted({correction.field for correction in made}))
    logged = f"Corrected {fields}" if fields else "Removed a crash"
    return clean(workspace, version, cleaning.changed(corrections=kept + made), note, logged)
