"""Writing staged records as a version: cleaned, with their derived fields and their ledger."""

from dataclasses import replace
from pathlib import Path
from uuid import uuid4

from blackspot.ingest import derive
from blackspot.ingest.cleaning.areas import tell_areas_apart
from blackspot.ingest.cleaning.corrections import apply_cleaning
from blackspot.ingest.cleaning.places import with_default_points
from blackspot.ingest.cleaning.settings import Cleaning
from blackspot.ingest.conflict_context import context_of
from blackspot.ingest.conflicts import Context
from blackspot.ingest.mapping.profile import Profile
from blackspot.ingest.staging import LEDGER_TABLES, STATED, Staging, edited, with_references
from blackspot.records.fields import FIELDS, INVOLVEMENT_FLAGS, UNKNOWN, Level
from blackspot.records.version import Ledger, Manifest, Version
from blackspot.store import engine
from blackspot.store.persistence import sharing
from blackspot.store.sql import listed, literal, parquet
from blackspot.store.workspace import Workspace

# A row group is gathered in memory, so a very wide table needs shorter ones than DuckDB's usual.
_GROUP_ROWS, _GROUP_CELLS = 122_880, 16_000_000


def publish(
    staging: Staging, scratch: Path, dataset: str, profile: Profile, cleaning: Cleaning, ledger: Ledger
) -> Version:
    """Write a draft version in `scratch`. It can be queried like any other, and `Workspace.commit` keeps it."""
    folder = scratch / uuid4().hex
    folder.mkdir()
    staging, run = with_references(staging), staging.connection.execute
    rows = min(_GROUP_ROWS, _GROUP_CELLS // max(len(staging.types(level)) for level in staging.levels))

    def write(name: str, statement: str) -> str:
        path = folder / f"{name}.parquet"
        run(f"COPY ({statement}) TO {literal(path)} (FORMAT parquet, WRITE_BLOOM_FILTER false, ROW_GROUP_SIZE {rows})")
        return parquet(path)

    outcome = apply_cleaning(staging, cleaning, profile.time_zone, stable_key=profile.stable_key)
    ledger = with_default_points(ledger, outcome.default_points)
    tell_areas_apart(staging, cleaning.merges.get("area", {}))
    write("edits", "FROM edits")

    columns: dict[Level, list[str]] = {}
    written = Staging(staging.connection)
    for level in sorted(staging.levels, key=["vehicle", "person", "crash"].index):
        stated = {f"{STATED}{name}": name for name in staging.gathered(level)}
        copies = "".join(f", {name} AS {copy}" for copy, name in stated.items())
        run(f"CREATE OR REPLACE VIEW {level} AS SELECT *{copies} FROM {edited(staging, level, 'edits', 'now')}")
        columns[level] = [*staging.types(level), *stated]
        context = context_of(staging.connection, columns, profile) if level == "crash" else Context()
        statement = derive.statement(
            staging.connection, level, columns, uninjured_drivers=profile.uninjured_drivers, context=context
        )
        if outcome.removed:
            write(f"removed_{level}", f"FROM ({statement}) WHERE _crash IN {listed(outcome.removed)}")
            statement = f"FROM ({statement}) WHERE _crash NOT IN {listed(outcome.removed)}"
        written.tables[level] = write(level, statement)
        run(f"CREATE OR REPLACE VIEW {level} AS FROM {written.tables[level]}")
        columns[level] = list(written.types(level))

    for name in LEDGER_TABLES:
        written.tables[name] = write(name, f"FROM {staging.tables[name]}")
    kept, set_aside = (
        run(f"SELECT count(*) FROM {written.tables[name]}").fetchall()[0][0] for name in ("kept", "set_aside")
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


def _filled_columns(written: Staging, level: Level, folder: Path) -> tuple[str, ...]:
    """The columns that hold a value, known fields first. The file's own statistics tell, without a scan."""
    statement = f"""
        SELECT column_id FROM parquet_metadata({literal(folder / f"{level}.parquet")})
        WHERE coalesce(stats_null_count, 0) < num_values
          AND NOT coalesce(stats_min_value = '{UNKNOWN}' AND stats_max_value = '{UNKNOWN}', false)
        GROUP BY 1 ORDER BY 1"""
    names = list(written.types(level))
    filled = [names[position] for (position,) in written.connection.execute(statement).fetchall()]
    return (
        *(name for name in FIELDS if name in filled),
        *(n for n in filled if n not in FIELDS and not n.startswith("_")),
    )
