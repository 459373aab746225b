"""The networks side by side, and one network's graph and tables."""

import pandas as pd
import streamlit as st

from blackspot.charts.network import graph_with_bars, plain_graph
from blackspot.network.learning import Comparison, Network, arc_strengths
from blackspot.network.model import conditional_table
from blackspot.network.questions import Question, marginals
from blackspot.network.settings import METHODS, SCORE_NAMES, Method
from blackspot.store.export import about
from blackspot.ui.state.cache import cached, cached_with_progress
from blackspot.ui.views.network.state import Work
from blackspot.ui.views.network.words import labels_of
from blackspot.ui.widgets.downloads import download_table
from blackspot.ui.widgets.tables import table_of_shares
from blackspot.ui.widgets.text import plain

HELD_OUT = "Held-out log-likelihood"


def about_network(network: Network, **more: object) -> dict[str, object]:
    settings = network.sample.settings.model_dump(mode="json")
    return about(network.sample.selection, **({"method": network.method} | settings | more))


def is_best(found: Comparison, method: Method) -> bool:
    """Whether a method's network does best on held-out crashes. With none held out, none does."""
    return bool(found.held_out) and method == found.best


def graph_tab(network: Network, question: Question, work: Work) -> None:
    """Draw the network at once, and again when its arcs' bootstrap strengths, which are slower, are known."""
    st.caption(
        "Bars follow the evidence, which is orange. An arc's figure is how often its two variables are linked again "
        "when the crashes are resampled; under half, it is dashed. An arc is a dependence, not a cause."
    )
    shares, waiting, place = cached(marginals, network, question), st.container(), st.empty()
    if work.resampled is not network:
        place.graphviz_chart(graph_with_bars(network, question, shares, {}), alt="The network")
    with waiting:
        strengths = cached_with_progress("Resampling, to see how sure each arc is", arc_strengths, network)
    work.resampled = network
    place.graphviz_chart(graph_with_bars(network, question, shares, strengths), alt="The network")


def tables_tab(network: Network) -> None:
    labels = labels_of(network.sample.table.fields)
    name = st.selectbox("The conditional table of", labels, format_func=labels.__getitem__, width=320)
    table = cached(conditional_table, network, name)
    table_of_shares(table, list(table.columns[1:]), "The conditional table")
    st.caption(
        "A row for each combination of the variable's parents; the evidence above plays no part. "
        "A row with few records is mostly the prior, which is spread evenly."
    )
    download_table(table, "conditional table", about_network(network, variable=name))


def comparison_tab(found: Comparison) -> None:
    frame = pd.DataFrame(
        {"Method": METHODS[method], "Arcs": len(network.arcs)}
        | {SCORE_NAMES[score]: value for score, value in network.scores.items()}
        | {HELD_OUT: found.held_out.get(method), "Best": "Best" if is_best(found, method) else ""}
        for method, network in found.networks.items()
    )
    formats = dict.fromkeys(SCORE_NAMES.values(), st.column_config.NumberColumn(format="%,.1f"))
    formats[HELD_OUT] = st.column_config.NumberColumn(format="%.4f", help="The mean for one record")
    st.dataframe(frame, hide_index=True, column_config=formats, placeholder="", alt="The networks' scores")
    st.caption(
        "Higher is better. Each search favours its own score, so the best is judged on a fifth of the crashes, "
        "held out from learning."
        if found.held_out
        else "Higher is better. There are too few crashes to hold any out, so none is marked best."
    )
    download_table(frame, "network scores", about_network(found.networks[found.best], method=None))
    cells = [cell for _ in range(0, len(METHODS), 2) for cell in st.columns(2, border=True)]
    for cell, (method, title) in zip(cells, METHODS.items(), strict=False):
        cell.markdown(f"**{title}**" + (" :green-badge[Best]" if is_best(found, method) else ""))
        if method in found.networks:
            cell.graphviz_chart(plain_graph(found.networks[method]), alt=f"The graph of {title}")
        else:
            cell.caption(plain(found.refused[method]))
