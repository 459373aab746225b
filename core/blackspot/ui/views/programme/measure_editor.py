"""The form that changes, adds or removes one measure, and the table of measures as a file."""

from typing import Any, get_args

import pandas as pd
import streamlit as st

from blackspot.appraisal import measures as table_of
from blackspot.appraisal.measures import ALL, Cost, Effect, Feature, Form, Measure, Measures, Severity
from blackspot.appraisal.values import Valuation
from blackspot.errors import ChoiceError
from blackspot.store.workspace import Workspace
from blackspot.ui.frame import explained
from blackspot.ui.state.toasts import rerun_saying
from blackspot.ui.widgets.confirming import confirmed
from blackspot.ui.widgets.downloads import download_file

_BLANK = {"key": "new", "name": "A new measure", "effects": [{"factor": 0.9}], "life": 10}


def cells_of(frame: pd.DataFrame) -> list[dict[str, Any]]:
    """An edited table's rows, without their empty cells."""
    rows = frame.astype(object).where(frame.notna(), None).to_dict("records")
    return [{str(name): cell for name, cell in row.items() if cell is not None} for row in rows]


def measure_editor(workspace: Workspace, values: Valuation) -> None:
    table = table_of.measures(workspace)
    known = {own.key: own for own in table.measures}
    key = st.selectbox(
        "Measure",
        ["", *known],
        format_func=lambda own: known[own].name if own else "Add a measure",
        key=f"measure:{hash(tuple(known))}",
    )
    with explained():
        _form(workspace, table, known.get(key), values.currency)
    _file_controls(workspace, table, known.get(key))


def _form(workspace: Workspace, table: Measures, before: Measure | None, currency: str) -> None:
    shown, kinds = before or Measure.model_validate(_BLANK), table_of.kind_names(workspace)
    kinds |= {own: own for own in shown.kinds if own not in kinds}
    prefix, cost, given = f"measure:{hash(shown)}:{len(table.measures)}:{currency}", shown.costs.get(currency), {}

    def several(name: str, label: str, options: list[str], **look: Any) -> None:
        given[name] = st.multiselect(
            label,
            options,
            list(getattr(shown, name)),
            format_func=lambda own: kinds[own] if name in ("needs", "not_with") else own.replace("_", " "),
            key=f"{prefix}:{name}",
            **look,
        )

    with st.form("measure", border=False):
        with st.container(horizontal=True):
            name = st.text_input("Name", shown.name if before else "", key=f"{prefix}:name").strip()
            amount = st.number_input(
                f"Cost ({currency}){' a km' if cost and cost.per_km else ''}",
                min_value=0.01,
                value=float(cost.amount) if cost else None,
                step=1000.0,
                key=f"{prefix}:cost",
                width=170,
            )
            life = st.number_input("Life in years", 1, 30, shown.life, key=f"{prefix}:life", width=130)
            every_m = st.number_input(
                "One every (m)", 1.0, value=shown.every_m, step=50.0, format="%.0f", key=f"{prefix}:every", width=150
            )
        st.caption("A factor is crashes after over crashes before: 0.7 is 30% fewer, and one above 1 is a harm.")
        effects = _effects(shown, kinds, prefix)
        left, right = st.columns(2)
        treatable = [own for own in kinds if own != ALL]
        with left:
            several(
                "needs",
                "Proposed where one of these is in excess or in the majority",
                treatable,
                placeholder="Any diagnosis",
            )
            several("forms", "At one of these", list(get_args(Form)), placeholder="Any place")
            several("only_where", "Only where all these are known", list(get_args(Feature)))
        with right:
            several("not_with", "But not if one of these is", treatable)
            groups = sorted({group for own in table.measures for group in own.groups})
            several("groups", "Never paired with others of these groups", groups, accept_new_options=True)
            several("not_where", "Never where one of these is known", list(get_args(Feature)))
        check = st.text_input("What a visit must check", shown.check, key=f"{prefix}:check")
        if not st.form_submit_button("Save the measure" if before else "Add the measure", type="primary"):
            return
    if not name or not (amount or before):
        raise ChoiceError("Give the measure a name and a cost.")
    costs = {code: own for code, own in shown.costs.items() if code != currency}
    costs |= {currency: cost.changed(amount=amount) if cost else Cost(amount=amount)} if amount else {}
    edited = shown.changed(
        key=before.key if before else table.new_key(name),
        name=name,
        effects=[Effect.checked(**cells) for cells in cells_of(effects) if cells],
        life=life,
        every_m=every_m,
        check=check.strip(),
        costs=costs,
        **given,
    )
    table_of.save_measures(workspace, [table_of.as_edited(edited, before)])
    rerun_saying("The measure is saved.")


def _effects(measure: Measure, kinds: dict[str, str], prefix: str) -> pd.DataFrame:
    rows = [own.model_dump(mode="json") for own in measure.effects]
    numbers = {"factor": "Factor", "low": "Its lowest", "high": "Its highest"}
    return st.data_editor(
        pd.DataFrame(rows).astype(dict.fromkeys(numbers, float)),
        column_config={
            "kind": st.column_config.SelectboxColumn(
                "Acts on", options=list(kinds), format_func=lambda own: kinds[str(own)]
            ),
            "severities": st.column_config.MultiselectColumn("Severities (none is all)", options=get_args(Severity)),
            **{name: st.column_config.NumberColumn(title, min_value=0.0) for name, title in numbers.items()},
            "source": st.column_config.TextColumn("Source"),
            "second_hand": st.column_config.CheckboxColumn("Second-hand"),
        },
        num_rows="dynamic",
        hide_index=True,
        placeholder="",
        key=f"{prefix}:effects",
    )


def _file_controls(workspace: Workspace, table: Measures, chosen: Measure | None) -> None:
    row, below = st.container(horizontal=True, vertical_alignment="center"), st.container()
    with row:
        look: dict[str, Any] = {"type": "tertiary", "ask_in": below}
        if chosen and confirmed("Remove this measure", [chosen.name], key="remove measure", yes="Remove it", **look):
            table_of.save_measures(workspace, removed=[chosen.key])
            st.rerun()
        lost = ["Every cost and measure that anyone has changed or added"]
        if confirmed("Restore the shipped measures", lost, key="restore measures", yes="Discard the changes", **look):
            table_of.restore_measures(workspace)
            st.rerun()
        text = table.to_toml().encode
        download_file("Download them all", text, "measures", "toml", details={}, records=False, type="tertiary")
