"""Progress: whether the area is on course for its targets, and how its parts compare."""

import streamlit as st

from blackspot.ui.frame import explained, selected_crashes
from blackspot.ui.state import address
from blackspot.ui.state.widgets import bound
from blackspot.ui.views.progress.targets import targets_view

VIEWS = ("targets", "rates")

view = asked if (asked := address.get("view")) in VIEWS else "targets"
with st.container(horizontal=True, vertical_alignment="center"):
    st.title("Progress", anchor=False, width="stretch")
    choice = bound("progress_view", view, lambda view: address.put("view", view))
    st.segmented_control(
        "View", list(VIEWS), format_func=str.capitalize, required=True, label_visibility="collapsed", **choice
    )
with explained():
    if view == "rates":
        from blackspot.ui.views.progress.rates import rates_view  # late, as it brings the importer with it

        rates_view(selected_crashes())
    else:
        targets_view(selected_crashes())
