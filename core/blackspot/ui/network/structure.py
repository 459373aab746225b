"""The networks side by side, and one network's graph and tables."""

import pandas as pd
import streamlit as st

from blackspot.charts.network import graph_with_bars, plain_graph
from blackspot.network.learning import Comparison, Network, arc_strengths
from blackspot.network.model import as_xmlbif, conditional_table
from blackspot.network.questions import Question, marginals
from blackspot.network.settings import METHODS, SCORE_NAMES
from blackspot.store.export import about
from blackspot.ui.cache import cached, cached_with_progress
from blackspot.ui.downloads import download_table, file_name
from blackspot.ui.text import plain


def graph_tab(network: Network, question: Question) -> None:
    """It is drawn at once, and again when the slower strengths of its arcs are known."""
    shares, place = cached(marginals, network, question), st.empty()
    place.graphviz_chart(graph_with_bars(network, question, shares, {}), alt="The network")
    st.caption(
        "Bars follow the evidence, which is orange. An arc's figure is how often it is found again when the crashes are "
        "resampled. An arc is a dependence, not a cause."
    )
    strengths = cached_with_progress("Resampling, to see how sure each arc is", arc_strengths, network)
    place.graphviz_chart(
        graph_with_bars(network, question, shares, strengths), alt="The network, with its arcs' strengths"
    )


def tables_tab(network: Network) -> None:
    selection, labels = network.sample.selection, {field.name: field.label for field in network.sample.table.fields}
    with st.container(horizontal=True, vertical_alignment="bottom"):
        name = st.selectbox("The conditional table of", labels, format_func=labels.__getitem__, width=320)
        stem = f"{selection.version.dataset} network"
        st.download_button(
            "Download the network (XMLBIF)",
            lambda: as_xmlbif(network),
            file_name(stem, "xml"),
            key="xmlbif",
            on_click="ignore",
            icon=":material/download:",
        )
    table = cached(conditional_table, network, name)
    shares = {column: st.column_config.NumberColumn(format="percent", step=0.001) for column in table.columns[1:]}
    st.dataframe(table, column_config=shares, alt="The conditional table")
    download_table(
        table,
        "conditional table",
        about(selection, method=network.method, **network.sample.settings.model_dump(mode="json")),
    )


def comparison_tab(found: Comparison) -> None:
    frame = pd.DataFrame(
        {"Method": METHODS[method], "Arcs": len(network.arcs), "Held-out log-likelihood": found.held_out.get(method)}
        | {SCORE_NAMES[score]: value for score, value in network.scores.items()}
        | {"Best": "Best" if method == found.best and found.held_out else ""}
        for method, network in found.networks.items()
    )
    formats = {name: st.column_config.NumberColumn(format="%,.1f") for name in SCORE_NAMES.values()}
    st.dataframe(
        frame,
        hide_index=True,
        column_config=formats | {"Held-out log-likelihood": st.column_config.NumberColumn(format="%.4f")},
        placeholder="",
        alt="The networks' scores",
    )
    st.caption(
        "Higher is better. Each search favours its own score, so the best is the one that predicts a fifth of the crashes, held out, best."
    )
    download_table(frame, "network scores", about(found.networks[found.best].sample.selection))
    for column, (method, title) in zip(st.columns(len(METHODS), border=True), METHODS.items(), strict=True):
        column.markdown(f"**{title}**" + (" :green-badge[Best]" if method == found.best and found.held_out else ""))
        if method in found.networks:
            column.graphviz_chart(plain_graph(found.networks[method]), alt=f"The graph of {title}")
        else:
            column.caption(plain(found.refused[method]))
