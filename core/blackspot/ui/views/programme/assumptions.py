"""What an appraisal assumes, for editing: the values of casualties, and the measures with their costs."""

from typing import get_args

import pandas as pd
import streamlit as st

from blackspot.appraisal.measures import Cost, Severity, add_example_costs, as_edited, measures, save_measures
from blackspot.appraisal.options import EXAMPLE_COSTS
from blackspot.appraisal.values import Valuation, choose_values, chosen_name, from_income, valuations
from blackspot.records.version import Version
from blackspot.store.workspace import Workspace
from blackspot.ui.frame import explained
from blackspot.ui.state.toasts import rerun_saying
from blackspot.ui.state.widgets import bound
from blackspot.ui.views.programme.measure_editor import cells_of, measure_editor
from blackspot.ui.widgets.text import plain

_DEGREES = ("Fatal", "Serious", "Slight", "Injury of unknown degree", "Damage only")


def assumptions_view(version: Version) -> None:
    """One set of values and one table of measures serve every dataset of the workspace."""
    box = st.expander("Assumptions: costs, values and measures", key="assumptions", on_change="rerun")
    if not box.open:
        return
    workspace = Workspace.open()
    sets, name = valuations(workspace), chosen_name(workspace, version)
    with box:
        st.selectbox(
            "Values of casualties",
            list(sets),
            format_func=lambda own: f"{sets[own].label or own} ({sets[own].currency}, {sets[own].price_year} prices)",
            help="Your choice, and any change below, holds for every dataset and every analyst.",
            **bound("values", name, lambda new: choose_values(workspace, sets[new])),
        )
        parts = {"Costs": _costs, "Measures": measure_editor, "Your own values": _own, "Values from income": _income}
        for tab, draw in zip(st.tabs(list(parts), key="assumption tabs"), parts.values(), strict=True):
            with tab, explained():
                draw(workspace, sets[name])


def _costs(workspace: Workspace, values: Valuation) -> None:
    currency, table = values.currency, measures(workspace).measures
    rows = []
    for own in table:
        cost = own.costs.get(currency)
        per_km = any(each.per_km for each in own.costs.values())
        figures = (cost.amount, cost.per_km, cost.upkeep, cost.example) if cost else (None, per_km, 0, False)
        rows.append((own.name, *figures, cost.source if cost else ""))
    frame = pd.DataFrame(rows, columns=["name", "amount", "per_km", "upkeep", "example", "source"])
    frame = frame.astype({"amount": float, "upkeep": float, "per_km": bool, "example": bool})
    if frame["example"].any():
        st.caption(f"{EXAMPLE_COSTS} Change a cost, or untick **Example**, to make it yours.")
    if frame["amount"].isna().any():
        st.caption(f"A measure with no cost in {currency} is left out.")
    if any("GBP" in own.costs and currency not in own.costs for own in table):
        with st.form("example costs", border=False), st.container(horizontal=True, vertical_alignment="bottom"):
            rate = st.number_input(f"{currency} to a pound", min_value=0.0, value=None, format="%g", width=170)
            if st.form_submit_button("Fill the gaps with examples"):
                add_example_costs(workspace, currency, rate or 0)
                st.rerun()
    with st.form("costs", border=False):
        edited = st.data_editor(
            frame,
            column_config={
                "name": st.column_config.TextColumn("Measure", disabled=True, width=300),
                "amount": st.column_config.NumberColumn(f"Cost ({currency})", min_value=1, format="localized"),
                "per_km": "For each km",
                "upkeep": st.column_config.NumberColumn("Upkeep a year", min_value=0, format="localized"),
                "example": "Example",
                "source": "Source",
            },
            hide_index=True,
            placeholder="",
            key=f"costs:{currency}:{hash(table)}",
        )
        if not st.form_submit_button("Save the costs", type="primary"):
            return
    changed = []
    for own, cells in zip(table, cells_of(edited.drop(columns="name")), strict=True):
        costs = {code: cost for code, cost in own.costs.items() if code != currency}
        costs |= {currency: Cost.checked(**cells)} if "amount" in cells else {}
        changed += [as_edited(own.changed(costs=costs), own)] if costs != own.costs else []
    save_measures(workspace, changed)
    rerun_saying("The costs are saved.")


def _own(workspace: Workspace, values: Valuation) -> None:
    degrees, key = get_args(Severity), f"own values:{hash(values)}"
    columns = {"per_casualty": "For each casualty", "per_crash": "Once a crash, by its worst injury"}
    frame = pd.DataFrame({name: [getattr(values, name).get(own) for own in degrees] for name in columns}, dtype=float)
    with st.form("own values", border=False):
        with st.container(horizontal=True):
            name = st.text_input("Name", "ours", key=f"{key}:name")
            currency = st.text_input("Currency", values.currency, max_chars=3, key=f"{key}:currency")
            year = st.number_input("Price year", 1950, 2200, values.price_year, key=f"{key}:year")
            rate = st.number_input("Discount rate (%)", 0.0, 30.0, 100 * values.discount_rate, 0.5, key=f"{key}:rate")
        edited = st.data_editor(
            frame.set_axis(pd.Index(_DEGREES, name="Severity")),
            column_config={
                name: st.column_config.NumberColumn(title, min_value=0, format="localized")
                for name, title in columns.items()
            },
            disabled=["_index"],
            placeholder="",
            key=key,
        ).set_axis(degrees)
        source = st.text_input("Source", key=f"{key}:source")
        if not st.form_submit_button("Save and use these values", type="primary"):
            return
    own = Valuation.checked(
        name=name.strip(),
        currency=currency.strip().upper(),
        price_year=year,
        discount_rate=round(rate / 100, 6),
        source=source.strip(),
        **{name: edited[name].dropna().to_dict() for name in columns},
    )
    if (
        own.currency != values.currency
        and own.per_casualty == values.per_casualty
        and own.per_crash == values.per_crash
    ):
        st.error(plain(f"These amounts are in {values.currency}. Type the amounts in {own.currency} too."))
        return
    choose_values(workspace, own)
    st.rerun()


def _income(workspace: Workspace, values: Valuation) -> None:
    st.caption(
        "Where a country has no official values, iRAP's rule of thumb (seen second-hand) puts a death at 70 times GDP "
        "a head, and a serious injury at a quarter of that."
    )
    with st.form("income", border=False):
        with st.container(horizontal=True):
            income = st.number_input("GDP a head", min_value=1, value=None)
            currency = st.text_input("Its currency", max_chars=3, placeholder="EUR")
            year = st.number_input("Its year", 1950, 2200, values.price_year)
        if st.form_submit_button("Use this rule", type="primary"):
            choose_values(workspace, from_income(income or 0, currency, year))
            st.rerun()
