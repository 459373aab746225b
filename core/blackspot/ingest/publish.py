"""Writing staged records as a version: cleaned, with their derived fields and their ledger."""

from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from pathlib import Path
from uuid import uuid4

from blackspot.ingest import derive
from blackspot.ingest.clashes import filled_columns
from blackspot.ingest.cleaning.areas import tell_areas_apart
from blackspot.ingest.cleaning.corrections import apply_cleaning
from blackspot.ingest.cleaning.places import with_default_points
from blackspot.ingest.cleaning.settings import Cleaning
from blackspot.ingest.conflict_context import context_of
from blackspot.ingest.conflicts import Context
from blackspot.ingest.incremental import Change, fingerprint, touched_by
from blackspot.ingest.mapping.profile import Profile
from blackspot.ingest.staging import LEDGER_TABLES, STATED, Staging, edited, row_number, with_references
from blackspot.records.fields import FIELDS, INVOLVEMENT_FLAGS, UNKNOWN, Level, field_named
from blackspot.records.version import Ledger, Manifest, Version
from blackspot.store import engine
from blackspot.store.persistence import sharing, writing
from blackspot.store.sql import listed, literal, parquet
from blackspot.store.workspace import Workspace

# A row group is gathered in memory, so a very wide table needs shorter ones than DuckDB's usual.
_GROUP_CELLS = 16_000_000


def publish(
    staging: Staging,
    scratch: Path,
    dataset: str,
    profile: Profile,
    cleaning: Cleaning,
    ledger: Ledger,
    change: Change | None = None,
) -> Version:
    """Write a draft version in `scratch`. It can be queried like any other, and `commit` keeps it.

    Given the `change` that made the records, it writes only the crashes that this touches, if that gives the same.
    """
    folder = scratch / uuid4().hex
    folder.mkdir()
    read, staging, run = staging, with_references(staging), staging.connection.execute
    rows = min(writing.GROUP_ROWS, _GROUP_CELLS // max(len(staging.types(level)) for level in staging.levels))

    def write(name: str, statement: str) -> None:
        writing.write_table(staging.connection, statement, folder / f"{name}.parquet", rows)

    earlier = change.earlier(staging.connection) if change else None
    outcome = apply_cleaning(staging, cleaning, profile.time_zone, earlier, stable_key=profile.stable_key)
    ledger = with_default_points(ledger, outcome.default_points)
    tell_areas_apart(staging, cleaning.merges.get("area", {}))
    write("edits", "FROM edits")
    touched = change and touched_by(change, staging, outcome.removed, makes_references=staging is not read)
    if not (touched and touched.write(folder / "kept.parquet", f"FROM {staging.tables['kept']} WHERE {touched.test}")):
        write("kept", f"FROM {staging.tables['kept']}")
    for name in ("set_aside", "unreadable"):
        write(name, f"FROM {staging.tables[name]}")

    is_long = ledger.rows_read >= writing.FEWEST_ROWS
    columns: dict[Level, list[str]] = {}
    derived_by: dict[Level, str] = {}
    written = Staging(staging.connection, {name: parquet(folder / f"{name}.parquet") for name in LEDGER_TABLES})
    views: dict[Level, str] = {}
    for level in sorted(staging.levels, key=["vehicle", "person", "crash"].index):
        stated = {f"{STATED}{name}": name for name in staging.gathered(level)}
        copies = "".join(f", {name} AS {copy}" for copy, name in stated.items())
        views[level] = f"(SELECT *{copies} FROM {edited(staging, level, 'edits', 'now')})"
        _define(staging, {level: views[level]})
        columns[level] = [*staging.types(level), *stated]
        context = context_of(staging.connection, columns, profile) if level == "crash" else Context()
        deriving = partial(
            derive.statement, staging.connection, level, uninjured_drivers=profile.uninjured_drivers, context=context
        )
        derived_by[level] = fingerprint(deriving({own: sorted(names) for own, names in columns.items()}))
        statement = deriving(columns)
        removed, path = f"FROM ({statement}) WHERE _crash IN {listed(outcome.removed)}", folder / f"{level}.parquet"
        if outcome.removed:
            statement = f"FROM ({statement}) WHERE _crash NOT IN {listed(outcome.removed)}"
        if touched and touched.base.manifest.derived_by.get(level) == derived_by[level]:
            _define(staging, views, touched.test)
        else:
            touched = None  # and so for the levels that follow from this one
        if outcome.removed:
            write(f"removed_{level}", removed)
        if touched and not touched.write(path, statement):
            touched = None
            _define(staging, views)
        if not touched:
            write(level, writing.with_enums(statement, _labels(staging, level)) if is_long else statement)
        views[level] = written.tables[level] = parquet(path)
        _define(staging, views if touched else {level: views[level]})
        columns[level] = list(written.types(level))
        if touched:
            _require_every_record(staging, level, outcome.removed)

    kept, set_aside = (
        sharing.count_rows(staging.connection, folder / f"{name}.parquet") for name in ("kept", "set_aside")
    )
    if kept + set_aside != ledger.rows_read:
        raise AssertionError(f"{ledger.rows_read} rows were read, but {kept} were kept and {set_aside} set aside")
    [(years, first, last)] = run("SELECT list(DISTINCT year), min(date), max(date) FROM crash").fetchall()
    filled = {level: _filled_columns(written, level, folder) for level in staging.levels}
    flags = [name for name in INVOLVEMENT_FLAGS if name in filled["crash"]]
    manifest = Manifest(
        columns=filled,
        never_denied=tuple(f for f in flags if not run(f"SELECT 1 FROM crash WHERE {f} = 'no' LIMIT 1").fetchall()),
        years=tuple(sorted(year for year in years or () if year is not None)),
        first_date=first,
        last_date=last,
        ledger=ledger.model_copy(update={"rows_set_aside": set_aside}),
        profile=profile.model_dump_json(exclude_defaults=True),
        cleaning=cleaning.model_dump_json(),
        lapsed_corrections=outcome.lapsed,
        credit=profile.credit,
        visitor_definition=profile.visitor_definition,
        synthetic=profile.synthetic,
        derives_conflicts=True,
        derived_by=derived_by,
    )
    return Version(dataset, 0, folder, manifest)


def commit(
    workspace: Workspace, draft: Version, base: Version, note: str, *, action: str = "correction", detail: str
) -> Version:
    """Keep a draft that was made from `base` as the next version, which shares with it the rows that they both have."""
    with workspace.scratch() as scratch, engine.staging_db(workspace.root, scratch) as connection, workspace.writing():
        sharing.share_folder(connection, draft.folder, base.folder)
    now, before = (Cleaning.model_validate_json(own.manifest.cleaning) for own in (draft, base))
    # The flows of the map layers are judged by the same rule as the records' own.
    if (now.max_flow_over_capacity, "flow" in now.off) == (before.max_flow_over_capacity, "flow" in before.off):
        draft = replace(draft, manifest=draft.manifest.changed(layers_in=base.layers_folder.name))
    return workspace.commit(base.dataset, draft, note, after=base, action=action, detail=detail)


def _define(staging: Staging, views: Mapping[Level, str], test: str = "") -> None:
    """Give the levels' relations their names. With `test`, they hold only the rows that pass it."""
    for level, relation in views.items():
        if test:
            staging.connection.execute(f"CREATE OR REPLACE TABLE some_{level} AS FROM {relation} WHERE {test}")
        staging.connection.execute(f"CREATE OR REPLACE VIEW {level} AS FROM {f'some_{level}' if test else relation}")


def _labels(staging: Staging, level: Level) -> dict[str, set[str]]:
    """Every value that some of a level's columns can have once they are edited and derived."""
    found = {
        name: {*staging.labels[name], *field_named(name).values}
        for name in staging.types(level)
        if name in staging.labels
    }
    edits = "SELECT DISTINCT field, now FROM edits WHERE now NOT NULL"
    for name, value in staging.connection.execute(edits).fetchall() if found else ():
        found.get(name, set()).add(value)
    return found


def _require_every_record(staging: Staging, level: Level, removed: list[int]) -> None:
    tally = f"SELECT count(*), sum({row_number(level)}) FROM"
    staged = f"{tally} {staging.tables[level]}" + f" WHERE _crash NOT IN {listed(removed)}" * bool(removed)
    if staging.connection.execute(f"{staged} EXCEPT {tally} {level}").fetchall():
        raise AssertionError(f"The segments of the table {level} do not hold the records that were staged")


def _filled_columns(written: Staging, level: Level, folder: Path) -> tuple[str, ...]:
    """The columns that hold a value, known fields first. A whole file's own statistics tell, without a scan."""
    names, run = list(written.types(level)), written.connection.execute
    if (path := folder / f"{level}.parquet").exists():
        statement = f"""
            SELECT column_id FROM parquet_metadata({literal(path)})
            WHERE coalesce(stats_null_count, 0) < num_values
              AND NOT coalesce(stats_min_value = '{UNKNOWN}' AND stats_max_value = '{UNKNOWN}', false)
            GROUP BY 1"""
        filled = {names[position] for (position,) in run(statement).fetchall()}
    else:  # the statistics of segments count masked rows too. The first rows settle most columns.
        names = [name for name in names if not name.startswith("_")]
        filled = set(filled_columns(Staging(written.connection, {level: f"(FROM {level} LIMIT 2000)"}), level, names))
        filled.update(filled_columns(written, level, [name for name in names if name not in filled]))
    return (
        *(name for name in FIELDS if name in filled),
        *(n for n in names if n in filled and n not in FIELDS and not n.startswith("_")),
    )
