"""Progress: whether the area is on course for its targets, and how its parts compare."""

import streamlit as st

from blackspot.ui.frame import explained
from blackspot.ui.state import address
from blackspot.ui.state.widgets import bound
from blackspot.ui.views.progress.rates import rates_view
from blackspot.ui.views.progress.targets import targets_view

VIEWS = {
    "targets": targets_view,
    "rates": rates_view,
}

st.title("Progress", anchor=False)
view = asked if (asked := address.get("view")) in VIEWS else "targets"
if len(VIEWS) > 1:
    choice = bound("progress_view", view, lambda view: address.put("view", view))
    st.segmented_control(
        "View", list(VIEWS), format_func=str.capitalize, required=True, label_visibility="collapsed", **choice
    )
with explained():
    VIEWS[view](address.selection())
