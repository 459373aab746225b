"""Programme: the sites and measures that save the most for a budget."""

from collections.abc import Callable
from functools import partial

import streamlit as st

from blackspot.appraisal.values import chosen_values
from blackspot.programme.choosing import choose_programme
from blackspot.programme.result import Programme
from blackspot.store.workspace import Workspace
from blackspot.ui.frame import explained, selected_crashes
from blackspot.ui.state import address
from blackspot.ui.state.widgets import bound
from blackspot.ui.views.programme import showing
from blackspot.ui.views.programme.adopting import adopting_view, chosen_name
from blackspot.ui.views.programme.assumptions import assumptions_view
from blackspot.ui.views.programme.deciding import decision_list, scheme_editor
from blackspot.ui.views.programme.outcomes import outcomes_view
from blackspot.ui.widgets.text import plain

workspace, programme = Workspace.open(), None
VIEWS: dict[str, tuple[str, Callable[[Programme], None]]] = {
    "schemes": ("Schemes", showing.schemes_view),
    "more": ("A tenth more", showing.next_tenth_view),
    "shares": ("Who gains", showing.shares_view),
    "backtest": ("Back-test", showing.backtest_view),
    "adopt": ("Paper and adoption", partial(adopting_view, workspace)),
    "outcomes": ("Outcomes", lambda own: outcomes_view(workspace, own.selection)),
}

values = chosen_values(workspace, address.selection().version)
with st.container(horizontal=True, vertical_alignment="center"):
    st.title("Programme", anchor=False, width="stretch")
    budget, without = showing.budget_box(values), showing.measures_left_out(workspace)
selection = selected_crashes()

with explained():  # the decisions and assumptions below are the way out of most faults
    with st.spinner("Appraising the candidate sites"):
        programme = choose_programme(selection, budget, values, without=without, name=chosen_name())
    st.markdown(f"**{plain(programme.finding)}**")
    showing.scheme_map(programme)
    scheme_editor(programme)

if programme:
    view = address.get("view") if address.get("view") in VIEWS else "schemes"
    names = {title: name for name, (title, _) in VIEWS.items()}
    title, draw = VIEWS[str(view)]
    tabs = st.tabs(list(names), **bound("programme_view", title, lambda new: address.put("view", names[new])))
    with tabs[list(names).index(title)], explained():
        draw(programme)

decision_list(selection.version)
assumptions_view(selection.version)
if programme:
    st.caption("  \n".join(map(plain, programme.notes)))
