"""The sidebar's choices about people: whether casualties are counted, and the ready-made groups."""

import streamlit as st

from blackspot.records.selection import COUNTS, Selection
from blackspot.store.casualties import records_casualties
from blackspot.store.people_groups import group_values, groups_on_offer
from blackspot.store.results import cached
from blackspot.store.selecting import split_condition
from blackspot.ui.state import address
from blackspot.ui.state.widgets import bound


def choose_count(selection: Selection) -> None:
    can = records_casualties(selection.version)
    st.segmented_control(
        "Count",
        COUNTS,
        format_func=str.capitalize,
        required=True,
        disabled=not can,
        help="Casualties are the people who were hurt or killed." if can else "This source does not record casualties.",
        **bound("filter_count", selection.count, lambda count: address.put("count", {count} - {"crashes"})),
    )


def choose_group(selection: Selection) -> None:
    """A group is no more than its conditions, so it shows as chosen whenever the filter has them."""
    whole = Selection(selection.version, grouping=selection.grouping)
    if not (groups := groups_on_offer(whole)):
        return
    meant = {name: cached(group_values, whole, name) for name in groups}
    now = {condition.variable.name: condition.values for condition in selection.filter.conditions}
    chosen = next((name for name, values in meant.items() if values.items() <= now.items()), None)

    def changed(name: str | None) -> None:
        new = meant.get(name or "", {})
        replaced = {*meant.get(chosen or "", ()), *new}
        others = [term for term in address.get_all("where") if split_condition(term, whole)[0] not in replaced]
        address.put("where", [*others, *(f"{field}={value}" for field, values in new.items() for value in values)])

    binding = bound("filter_group", chosen, changed)
    st.selectbox("People", list(groups), None, lambda name: groups[name].label, placeholder="Everyone", **binding)
