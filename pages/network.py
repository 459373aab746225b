"""Bayesian network: ask what is likely, given what is known, and narrow it down by clicking."""

import streamlit as st

from blackspot.store.workspace import Workspace
from blackspot.ui.cache import cached, cached_with_progress
from blackspot.ui.filters import bound
from blackspot.ui.frame import explained, selected_crashes
from blackspot.ui.patterns import caveat_list
from blackspot.ui.text import plain
from blackspot.workflows.shifts import with_shifts

st.title("Bayesian network", anchor=False)
with st.spinner("Loading"):  # pgmpy takes seconds to import, the first time
    from blackspot.network.learning import compare, sample_of
    from blackspot.network.settings import METHODS
    from blackspot.ui.network.asking import build_question, influences_tab, show_answer
    from blackspot.ui.network.settings import choose_settings, saving
    from blackspot.ui.network.state import work_on
    from blackspot.ui.network.structure import comparison_tab, graph_tab, tables_tab

crashes, finding = with_shifts(Workspace.open(), selected_crashes()), st.container()
work, controls = work_on(crashes.version.dataset), st.container(horizontal=True, vertical_alignment="center")
with controls:
    selection, settings = choose_settings(crashes, work)
sample = cached(sample_of, selection, settings)
found = cached_with_progress("Learning the networks", compare, sample)
network = found.networks[work.method if work.method in found.networks else found.best]
question = build_question(sample.table, work)
with controls:
    saving(selection, settings, network.method, work)
    titles = {
        method: METHODS[method] + (" (best)" if method == found.best and found.held_out else "")
        for method in found.networks
    }
    chosen = bound("network_method", network.method, lambda method: setattr(work, "method", method))
    st.selectbox("Network", titles, format_func=titles.__getitem__, label_visibility="collapsed", width=240, **chosen)
if sample.notes:
    st.caption(plain(" ".join(sample.notes)))

titles_of_tabs = ["Answer", "Graph", "What moves an outcome", "Conditional tables", "Compare networks"]
answered, graph, moving, tables, compared = st.tabs(titles_of_tabs, key="network_tab", on_change="rerun")
if answered.open:
    with answered, explained():
        finding.markdown(f"**{plain(show_answer(network, question, work).sentence)}**")
        caveat_list(selection, [*question.ask, *question.given])
        st.page_link("pages/patrol.py", label="Turn where and when into a patrol plan", icon=":material/local_police:")
if graph.open:
    with graph, explained():
        graph_tab(network, question)
if moving.open:
    with moving, explained():
        influences_tab(network, question)
if tables.open:
    with tables:
        tables_tab(network)
if compared.open:
    with compared:
        comparison_tab(found)
