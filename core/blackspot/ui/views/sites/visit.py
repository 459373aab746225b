"""What to look at on a site visit, and the editor of the table behind it."""

from functools import partial

import pandas as pd
import streamlit as st

from blackspot.errors import BlackspotError
from blackspot.records.selection import Selection
from blackspot.sites.countermeasures import (
    Countermeasure,
    countermeasures,
    restore_countermeasures,
    save_countermeasures,
)
from blackspot.sites.sheet import SiteSheet
from blackspot.store.export import about
from blackspot.store.workspace import Workspace
from blackspot.ui.widgets.confirming import confirmed
from blackspot.ui.widgets.downloads import download_table
from blackspot.ui.widgets.text import plain

_TITLES = {"problem": "Problem", "when": "When", "unless": "Unless", "look_at": "Look at", "consider": "Consider"}
_FAULT = "countermeasure_fault"


def visit_view(sheet: SiteSheet) -> None:
    for finding in sheet.findings:
        measure, (left, right) = finding.measure, st.columns([2, 3])
        left.markdown(f"**{plain(measure.problem)}**  \n:gray[{plain(finding.sentence)}]")
        right.markdown("**Look at:** " * bool(measure.look_at) + plain(measure.advice))
    if sheet.findings:
        st.caption("This is general practice. What could be built, and what it would save, is under **Measures**.")
        rows = [(f.measure.problem, f.sentence, f.measure.advice) for f in sheet.findings]
        table = pd.DataFrame(rows, columns=["Problem", "Why here", "Look at"])
        download_table(table, "site visit", about(sheet.selection, site=sheet.site.name), label="Download the list")
    else:
        st.markdown(plain(f"{sheet.account} {sheet.diagnosis.why_none}"))
    with st.expander("Edit the table of countermeasures"):
        _editor(sheet.selection)


def _editor(selection: Selection) -> None:
    workspace = Workspace.open()
    seen = countermeasures(workspace)
    key = f"countermeasures:{hash(seen)}"
    st.caption(
        "One table serves every dataset. Under When and Unless, write `dark=yes`, or "
        "`collision_type=Angle, Side; cause=Speeding` for any one of several. Fields are named as in a download."
    )
    if fault := st.session_state.pop(_FAULT, None):
        st.error(plain(fault))
    with st.form("countermeasures", border=False):
        st.data_editor(
            pd.DataFrame([dict(measure) for measure in seen], columns=list(_TITLES), dtype="str"),
            column_config={name: st.column_config.TextColumn(title, width=180) for name, title in _TITLES.items()},
            num_rows="dynamic",
            hide_index=True,
            placeholder="",
            key=key,
        )
        st.form_submit_button("Save the table", type="primary", on_click=partial(_save, selection, seen, key))
    lost = ["Every change that anyone has made to this table, for all datasets"]
    if confirmed(
        "Restore the shipped table", lost, key="restore table", yes="Discard everyone's changes", type="tertiary"
    ):
        restore_countermeasures(workspace)
        st.rerun()


def _save(selection: Selection, seen: tuple[Countermeasure, ...], key: str) -> None:
    edits = st.session_state[key]
    rows = [dict(measure) | edits["edited_rows"].get(i, {}) for i, measure in enumerate(seen)]
    for row, measure in zip(rows, seen, strict=True):
        if row["when"] != measure.when:  # with a new title too it is another kind, on which no measure acts
            row.update(key=measure.key if row["problem"] == measure.problem else "", words="")
    rows = [row for i, row in enumerate(rows) if i not in edits["deleted_rows"]] + edits["added_rows"]
    cells = ({name: (row.get(name) or "").strip() for name in Countermeasure.model_fields} for row in rows)
    try:
        save_countermeasures(Workspace.open(), selection, seen, [Countermeasure(**c) for c in cells if any(c.values())])
    except BlackspotError as error:
        st.session_state[_FAULT] = str(error)
    else:
        st.toast("The table is saved.")
