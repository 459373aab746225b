"""The whole mapping, column by column, to be corrected in place."""

from functools import partial

import pandas as pd
import streamlit as st

from blackspot.ingest.mapping.manual import editing
from blackspot.ingest.mapping.manual.edits import Column, Rows, Use
from blackspot.ingest.mapping.profile import MAPPABLE
from blackspot.ingest.mapping.recognise import Plan
from blackspot.phrasing.quantities import first_few
from blackspot.records.fields import LEVELS
from blackspot.records.version import Version
from blackspot.ui.state.widgets import bound
from blackspot.ui.views.importing.codes import code_editor
from blackspot.ui.views.importing.grid import choice_grid
from blackspot.ui.views.importing.job import Job

USES = (
    {editing.OWN_NAME: "(keep under its own name)", editing.LEFT_OUT: "(leave out)"}
    | {name: field.label for name, field in MAPPABLE.items()}
    | {"severity": "Crash's severity", "weekday": "Day of the week"}
)


def mapping_editor(job: Job, before: Version | None) -> None:
    """Draw the editor of the whole mapping. `before` is the version that the files would be appended to."""
    _table(job, choose_table(job, "mapping", min(job.plan.tables.values())), before)


def choose_table(job: Job, where: str, usual: int) -> int:
    """A chooser of one of the files' tables, if there are several."""
    titles, key = table_titles(job.plan), f"table:{where}"
    table = job.choices.shown.get(key, usual)
    if table not in titles:
        table = usual
    if len(titles) > 1:
        chosen = bound(key, table, partial(job.choices.shown.__setitem__, key))
        st.selectbox("File", titles, format_func=titles.__getitem__, **chosen)
    return int(table)


def table_titles(plan: Plan) -> dict[int, str]:
    titles = {}
    for table in sorted(set(plan.tables.values())):
        titles[table] = first_few([sheet.name.rpartition("/")[2] for sheet in editing.sheets_of(plan, table)], 1)
        titles[table] += "" if plan.profile.tables[table].columns else " (not read)"
    return titles


def _table(job: Job, table: int, before: Version | None) -> None:
    uses = editing.column_uses(job.plan, table, before)
    _columns(job, table, uses)
    rows = bound(
        f"rows:{table}",
        job.plan.profile.tables[table].rows,
        lambda level: job.edit(Rows(Column.of(job.plan, table, uses[0].header), level)),
    )
    st.segmented_control("Each row is one", LEVELS, required=True, **rows)
    _codes(job, table, [use.use for use in uses])


def _columns(job: Job, table: int, uses: list[editing.ColumnUse]) -> None:
    frame = pd.DataFrame(
        [(u.header, USES[u.use], " | ".join(u.samples), u.remark) for u in uses],
        columns=["Column", "Read as", "Commonest values", "Remark"],
    ).drop(columns=[] if any(use.remark for use in uses) else ["Remark"])
    names = {label: name for name, label in USES.items()}
    choice_grid(
        frame,
        "Read as",
        [*list(names)[:2], *sorted(list(names)[2:])],
        f"columns:{table}:{job.choices.revision}",
        lambda row, label: job.edit(Use(Column.of(job.plan, table, uses[row].header), names[label])),
        **{
            "Commonest values": st.column_config.TextColumn(width=200),
            "Remark": st.column_config.TextColumn(width=400),
        },
    )


def _codes(job: Job, table: int, fields: list[str]) -> None:
    coded = [name for name in dict.fromkeys(fields) if editing.has_codes(job.plan, table, name)]
    if not coded:
        return
    unread = [name for name in coded if any(label.meaning is None for label in editing.labels(job.plan, table, name))]
    first = coded.index(unread[0]) if unread else 0
    name = st.selectbox("What the values mean", coded, first, USES.__getitem__, key=f"labels_of:{table}")
    code_editor(job, table, name, "all")
