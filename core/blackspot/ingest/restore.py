"""Bringing a row that was set aside into the records, perhaps after the user has mended its cells."""

from collections.abc import Mapping

import numpy as np

from blackspot.errors import ChoiceError
from blackspot.ingest import columns, staging
from blackspot.ingest.append import stacked
from blackspot.ingest.clashes import REFERENCE
from blackspot.ingest.importer import cleaning_of, column_levels, profile_of
from blackspot.ingest.ledger import read_records
from blackspot.ingest.mapping.recognise import Plan
from blackspot.ingest.publish import commit, publish
from blackspot.ingest.reading.sheet import SPARE_CELL, Sheet
from blackspot.ingest.values.dates import DateOrder
from blackspot.records.fields import SEVERITIES
from blackspot.records.version import Version
from blackspot.store import engine
from blackspot.store.workspace import Workspace


def restore_row(
    workspace: Workspace,
    version: Version,
    source: int,
    line: int,
    cells: Mapping[str, str],
    date_order: DateOrder | None = None,
) -> Version:
    """Restore a row. A person or vehicle joins the crash with its reference, if any; any other row becomes a crash."""
    profile, ledger = profile_of(version), version.manifest.ledger
    name = ledger.sources[source].name
    spare = [header for header in cells if header.startswith(SPARE_CELL)]
    if any(cells[header].strip() for header in spare):
        raise ChoiceError(
            "The row still has more cells than the header. Move each value to its column, and empty the spare cells."
        )
    cells = {header: cell for header, cell in cells.items() if header not in spare}
    if (table := profile.table_for(list(cells))) is None:
        raise ChoiceError(f"The dataset's profile no longer reads {name}. Mend that file and append it.")
    sheet = Sheet(name, {header: columns.text_column([cell]) for header, cell in cells.items()}, np.array([line]))
    plan = Plan(profile.changed(date_order=date_order or profile.date_order), {sheet: table}, ())
    records = read_records(plan, column_levels(version), version)
    with workspace.scratch() as scratch, engine.staging_db(workspace.root, scratch) as connection, workspace.writing():
        old, new = staging.from_version(connection, version), staging.from_arrow(connection, records.tables)
        this_row = f"source = {source:d} AND line = {line:d}"
        if not old.rows(f"FROM {old.tables['set_aside']} WHERE {this_row}"):
            raise ChoiceError(f"Line {line:,} of {name} is not set aside.")
        old.tables["set_aside"] = f"(FROM {old.tables['set_aside']} WHERE NOT ({this_row}))"
        crash = _crash_to_join(old, new) if len(new.levels) > 1 else None
        if crash is not None:
            _join(old, new, crash)
        together = stacked(old, new, first_source=source, first_crash=crash)
        draft = publish(together, scratch, version.dataset, profile, cleaning_of(version), ledger)
        note, detail = f"Restored line {line} of {name}", "Restored a row that was set aside"
        return commit(workspace, draft, version, note, detail=detail)


def _crash_to_join(old: staging.Staging, new: staging.Staging) -> int | None:
    def crashes(side: staging.Staging) -> str:
        return f"(SELECT _crash, {REFERENCE} AS reference, date FROM {side.tables['crash']})"

    pairs = f"{crashes(old)} o JOIN {crashes(new)} n USING (reference)"
    found = old.connection.execute(f"SELECT o._crash FROM {pairs} WHERE coalesce(o.date = n.date, true)").fetchall()
    if len(found) > 1:
        raise ChoiceError(
            "Several crashes have this reference, and the row does not say which is its own. Mend the source files."
        )
    return found[0][0] if found else None


def _join(old: staging.Staging, new: staging.Staging, crash: int) -> None:
    """The crash is there already, but may now be more severe."""
    [(severity,)] = old.connection.execute(f"SELECT severity FROM {new.tables.pop('crash')}").fetchall()
    milder = ", ".join(f"'{value}'" for value in SEVERITIES[SEVERITIES.index(severity) :])
    worst = f"if(_crash = {crash} AND severity IN ({milder}), '{severity}', severity)"
    old.tables["crash"] = f"(SELECT * REPLACE ({worst} AS severity) FROM {old.tables['crash']})"
