"""The proposed mapping, to be corrected in place."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import pandas as pd
import streamlit as st

from blackspot.geo.catalogue import projected_systems
from blackspot.ingest.mapping import editing
from blackspot.ingest.mapping.profile import MAPPABLE
from blackspot.records.fields import LEVELS, UNKNOWN
from blackspot.ui.filters import bound
from blackspot.ui.importing.job import Job
from blackspot.ui.text import plain

USES = (
    {editing.OWN_NAME: "(keep under its own name)", editing.LEFT_OUT: "(leave out)"}
    | {name: field.label for name, field in MAPPABLE.items()}
    | {"severity": "Crash's severity", "weekday": "Day of the week"}
)
_AXES = {None: "Work it out", "as-given": "As the headers say", "swapped": "Swapped"}


def mapping_editor(job: Job) -> None:
    tables = sorted(set(job.plan.tables.values()))
    titles = [plain(_title([sheet.name for sheet in editing.sheets_of(job.plan, table)])) for table in tables]
    for table, tab in zip(tables, st.tabs(titles) if len(tables) > 1 else [st.container()], strict=True):
        with tab:
            uses = editing.column_uses(job.plan, table)
            _columns(job, table, uses)
            left, right = st.columns([1, 2])
            with left:
                rows = bound(
                    f"rows:{table}",
                    job.plan.profile.tables[table].rows,
                    partial(job.edit, editing.with_rows, table),
                )
                st.segmented_control("Each row is one", LEVELS, required=True, **rows)
            with right:
                _labels(job, table, [use.use for use in uses])


def _title(names: list[str]) -> str:
    first = names[0].rpartition("/")[2]
    return first if len(names) == 1 else f"{first} and {len(names) - 1} more"


def _editor(
    frame: pd.DataFrame,
    editable: str,
    options: Sequence[str],
    key: str,
    changed: Callable[[int, str], None],
    **config: Any,
) -> None:
    def apply() -> None:
        for row, cells in st.session_state[key]["edited_rows"].items():
            if cells.get(editable):
                changed(int(row), cells[editable])

    config[editable] = st.column_config.SelectboxColumn(
        options=options, width=210, help="Double-click a cell to change it."
    )
    fixed = [name for name in frame.columns if name != editable]
    st.data_editor(
        frame,
        hide_index=True,
        disabled=fixed,
        column_config=config,
        key=key,
        on_change=apply,
        placeholder="Choose",
        height=min(390, 38 + 35 * len(frame)),
    )


def _columns(job: Job, table: int, uses: list[editing.ColumnUse]) -> None:
    frame = pd.DataFrame(
        [(u.header, USES[u.use], " | ".join(u.samples), u.remark) for u in uses],
        columns=["Column", "Read as", "Commonest values", "To check"],
    ).drop(columns=[] if any(use.remark for use in uses) else ["To check"])
    names = {label: name for name, label in USES.items()}
    options = [*list(names)[:2], *sorted(list(names)[2:])]
    _editor(
        frame,
        "Read as",
        options,
        f"columns:{table}:{job.edits}",
        lambda row, label: job.edit(editing.with_use, table, uses[row].header, names[label]),
        **{
            "Commonest values": st.column_config.TextColumn(width=280),
            "To check": st.column_config.TextColumn(width=400),
        },
    )


def _labels(job: Job, table: int, fields: list[str]) -> None:
    found = {
        name: editing.labels(job.plan, table, name)
        for name in dict.fromkeys(fields)
        if name in MAPPABLE and MAPPABLE[name].values
    }
    open_rows = {name: sum(label.rows for label in labels if label.meaning is None) for name, labels in found.items()}
    if not found:
        return
    order = sorted(found, key=lambda name: (not open_rows[name], "severity" not in name))
    name = st.selectbox("What the values mean", order, format_func=USES.__getitem__, key=f"labels_of:{table}")
    if open_rows[name]:
        st.caption(f"Rows that will be unknown unless you say what their value means: {open_rows[name]:,}.")
    words = {value: word for value, word in MAPPABLE[name].values.items() if value != UNKNOWN} | {"": "Unknown"}
    values, labels = {word: value for value, word in words.items()}, found[name]
    frame = pd.DataFrame(
        [(label.text, label.rows, None if label.meaning is None else words[label.meaning]) for label in labels],
        columns=["In the file", "Rows", "Means"],
    )
    _editor(
        frame.astype({"Means": "str"}),
        "Means",
        list(values),
        f"labels:{table}:{name}:{job.edits}",
        lambda row, word: job.edit(editing.with_meaning, name, labels[row].text, values[word]),
    )


def _set(job: Job, setting: str, value: object) -> None:
    job.edit(editing.with_settings, **{setting: value})


def coordinate_system(job: Job) -> None:
    profile, systems = job.plan.profile, projected_systems()
    options = list(systems) if profile.crs in (None, *systems) else [profile.crs, *systems]
    left, right = st.columns([3, 1])
    chosen = bound("import_crs", profile.crs, lambda crs: job.edit(editing.with_settings, crs=crs))
    left.selectbox(
        "Coordinate system",
        options,
        index=None,
        format_func=lambda code: systems.get(code, code),
        placeholder="Type its code, its name or your country",
        filter_mode="contains",
        **chosen,
    )
    axes = {word: value for value, word in _AXES.items()}
    right.selectbox(
        "Order of x and y",
        list(axes),
        **bound("import_axes", _AXES[profile.axes], lambda word: job.edit(editing.with_settings, axes=axes[word])),
    )


def source_settings(job: Job) -> None:
    profile = job.plan.profile
    for name, label, advice in (
        (
            "stable_key",
            "A reference always means the same crash",
            "A revised crash in a later file then replaces its earlier self without asking.",
        ),
        (
            "uninjured_drivers",
            "Drivers who were not hurt are recorded too",
            "If not, results speak of injured drivers only.",
        ),
    ):
        change = bound(
            f"import_{name}",
            getattr(profile, name),
            partial(_set, job, name),
        )
        st.checkbox(label, help=advice, **change)
    zone = bound(
        "import_zone",
        profile.time_zone or "",
        lambda zone: job.edit(editing.with_settings, time_zone=zone.strip() or None),
    )
    st.text_input(
        "Time zone",
        placeholder="Such as Europe/Madrid",
        help="It sharpens the check of light against the sun.",
        width=320,
        **zone,
    )
