"""Bayesian network: ask what is likely, given what is known, and narrow it down by clicking."""

import streamlit as st

from blackspot.network.learning import compare_on
from blackspot.network.questions import answer
from blackspot.network.settings import METHODS
from blackspot.patrol.shifts import with_shifts
from blackspot.shipped import APP_FOLDER
from blackspot.store.workspace import Workspace
from blackspot.ui.frame import explained, selected_crashes
from blackspot.ui.state.cache import cached, cached_with_progress
from blackspot.ui.state.widgets import bound
from blackspot.ui.views.network.answering import answer_tab, influences_tab
from blackspot.ui.views.network.asking import build_question, trail_buttons
from blackspot.ui.views.network.saving import saving
from blackspot.ui.views.network.settings import choose_settings
from blackspot.ui.views.network.state import work_on
from blackspot.ui.views.network.structure import comparison_tab, graph_tab, is_best, tables_tab
from blackspot.ui.widgets.patterns import caveat_list
from blackspot.ui.widgets.text import plain

st.title("Bayesian network", anchor=False)
finding = st.container()

crashes = with_shifts(Workspace.open(), selected_crashes())
work, controls = work_on(crashes.version.dataset), st.container(horizontal=True, vertical_alignment="center")
with controls:
    selection, settings = choose_settings(crashes, work)
learnt = None
with finding, explained():  # above the controls, whose open panel would hide a message below them
    learnt = cached_with_progress("Learning the networks", compare_on, selection, settings)
if learnt is None:
    st.stop()
sample, network = learnt.sample, learnt.networks[work.method if work.method in learnt.networks else learnt.best]
question = build_question(sample.named, work)
with controls:
    saving(network, question, work)
    titles = {method: METHODS[method] + " (best)" * is_best(learnt, method) for method in learnt.networks}
    chosen = bound("network_method", network.method, lambda method: setattr(work, "method", method))
    st.selectbox("Network", titles, format_func=titles.__getitem__, label_visibility="collapsed", width=240, **chosen)
with st.container(horizontal=True, vertical_alignment="center", gap="xsmall"):
    trail_buttons(sample.named, work)
    if sample.notes:
        st.caption(f":material/info: {plain(' '.join(sample.notes))}", width="content")

found = None
with finding, explained():
    if work.is_asking:
        found = cached(answer, network, question)
    st.markdown(f"**{plain(found.sentence)}**" if found else "Choose something to ask about.")

titles_of_tabs = ["Answer", "Graph", "What moves an outcome", "Conditional tables", "Compare networks"]
answered, graph, moving, tables, compared = st.tabs(titles_of_tabs, key="network_tab", on_change="rerun")
if found and not answered.open and (warning := found.warning or found.disagreement):  # these show the network alone
    finding.caption(f":orange[:material/warning:] {plain(warning)}")
if answered.open and found:
    with answered:
        answer_tab(network, found, work)
        caveat_list(selection, [*question.ask, *question.given])
        patrol = APP_FOLDER / "pages/patrol.py"
        st.page_link(patrol, label="Turn where and when into a patrol plan", icon=":material/local_police:")
if graph.open:
    with graph, explained():
        graph_tab(network, question, work)
if moving.open:
    with moving, explained():
        influences_tab(network, question)
if tables.open:
    with tables, explained():
        tables_tab(network)
if compared.open:
    with compared:
        comparison_tab(learnt)
