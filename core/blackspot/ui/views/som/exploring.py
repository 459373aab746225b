"""The map, and beside it the list of clusters or whichever node or cluster was clicked."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np
import streamlit as st

from blackspot.charts import som as charts
from blackspot.phrasing.quantities import percent, some
from blackspot.records.selection import Selection
from blackspot.som.clusters import Clusters
from blackspot.som.fit import Som
from blackspot.som.naming import node_words
from blackspot.som.planes import severe_share
from blackspot.som.saved import saved_clustering
from blackspot.store.counts import worst_crashes
from blackspot.store.export import about
from blackspot.ui.frame import explained
from blackspot.ui.state.cache import cached
from blackspot.ui.views.heat.showing import small_heat_map
from blackspot.ui.widgets.downloads import download_table
from blackspot.ui.widgets.figures import PLOT_CONFIG
from blackspot.ui.widgets.patterns import caveat_list, names_in_view, pattern_list
from blackspot.ui.widgets.records import crash_table
from blackspot.ui.widgets.saved_fields import save_as_field
from blackspot.ui.widgets.text import plain
from blackspot.workflows.som_groups import (
    cluster_table,
    crashes_of,
    group_patterns,
    rests_on_severity,
    severe_count,
)

HITS, RIDGES = "Hits", "U-matrix"
_CAPTIONS = {
    HITS: "Each hexagon is a node that holds this many like crashes. Click one, or a letter.",
    RIDGES: "The white dots are the nodes. Dark ridges part unlike crashes, and so make the clusters.",
}


class Chosen(NamedTuple):
    """A whole cluster, or one node of it."""

    cluster: int
    node: int | None = None


def explore(som: Som, clusters: Clusters) -> None:
    """Show the map and what was clicked. A new map forgets the click, since its node 3 holds other crashes."""
    made = hash((som.selection, som.fit.settings, clusters.names))
    chosen_for, chosen, clicks = st.session_state.get("som_chosen", (made, None, 0))
    chosen = chosen if chosen_for == made else None

    def choose(choice: Chosen | None) -> None:
        st.session_state["som_chosen"] = (made, choice, clicks + 1)

    left, right = st.columns([10, 9])
    with left:
        # A new key after each click clears the chart's own selection, so that the same node can be clicked again.
        _map(som, clusters, chosen, choose, key=f"som:{made}:{clicks}")
    if chosen is None:
        with right:
            _cluster_list(som, clusters, choose)
        return
    grouped, number = (clusters, chosen.cluster) if chosen.node is None else (None, chosen.node)
    with right, st.container(gap="xsmall"):
        st.button("All the clusters", icon=":material/arrow_back:", type="tertiary", on_click=choose, args=(None,))
        count = clusters.sizes[number] if grouped else int(som.fit.hits[number])
        if not count:
            st.info("No crash lies on this node. Click one that shows a count.")
            return
        name, own = clusters.names[chosen.cluster], cached(crashes_of, som, grouped, number)
        title = f"Cluster {name}" if grouped else f"One node of {name[0]}: {cached(node_words, som.fit, number)}"
        summary = f"{some(count, 'crash')}, {percent(count / len(som.fit.table))} of all"
        if worst := worst_crashes(som.selection):
            summary += f"; {percent(cached(severe_count, som, grouped, number) / count)} are {worst.lower()}"
        st.markdown(f"**{plain(title)}**  \n{summary}.")
        _heat_map(som, own)
        _patterns(som, grouped, number)
    place = None if grouped else divmod(number, som.fit.settings.size)
    settings = som.fit.settings.model_dump(mode="json")
    crash_table(own, "crashes of the map", **settings, clusters=len(clusters.names), cluster=name, node=place)


def _map(som: Som, clusters: Clusters, chosen: Chosen | None, choose: Callable[[Chosen], None], *, key: str) -> None:
    views = [*_CAPTIONS, *filter(None, [worst_crashes(som.selection)])]
    view = st.segmented_control("View", views, default=HITS, required=True, label_visibility="collapsed")

    def clicked() -> None:
        for point in st.session_state[f"{key}:{view}"].selection.points[:1]:
            number = point["customdata"]
            choose(Chosen(-1 - number) if number < 0 else Chosen(int(clusters.of_node[number]), number))

    ringed = np.flatnonzero(clusters.of_node == (chosen.cluster if chosen else -1))
    ringed = np.array([chosen.node]) if chosen and chosen.node is not None else ringed
    draw = {HITS: charts.hits_plot, RIDGES: charts.u_matrix_plot}.get(view)
    figure = (draw or partial(charts.severe_plot, plane=cached(severe_share, som)))(som.fit, clusters, ringed)
    st.plotly_chart(
        figure,
        config=PLOT_CONFIG,
        key=f"{key}:{view}",
        on_select=clicked,
        selection_mode="points",
        alt=f"The map: {view}",
    )
    st.caption(
        _CAPTIONS.get(view)
        or f"The share of each node's crashes that are {view.lower()}. A small hexagon has under "
        f"{charts.FEW_CRASHES} crashes, so its share says little; a dot has none."
    )


def _cluster_list(som: Som, clusters: Clusters, choose: Callable[[Chosen], None]) -> None:
    """Buttons, as a table's cells would cut long names off."""
    table, worst = cached(cluster_table, som, clusters), worst_crashes(som.selection)

    def figures(*texts: str) -> None:
        for text, width in zip(texts, (56, 56) if worst else (56,), strict=False):
            st.markdown(text, width=width, text_alignment="right")

    row = partial(st.container, horizontal=True, vertical_alignment="center", gap="xsmall", wrap=False)
    with st.container(gap=None, key="som_clusters"):
        st.html("<style>.st-key-som_clusters button * { text-align: left }</style>")  # a wrapped label is centred
        with row():
            st.caption("Click a cluster to see where it happens, and its crashes.")
            figures(":small[:gray[Crashes]]", f":small[:gray[{worst}]]")
        for number, cluster in enumerate(table.itertuples()):
            with row():
                st.markdown(f':color[⬢]{{foreground="{charts.cluster_colour(number)}"}}', width="content")
                with st.container():
                    label, choice = plain(cluster.cluster), (Chosen(number),)
                    st.button(label, key=f"cluster {number}", type="tertiary", wrap=True, on_click=choose, args=choice)
                figures(f"{cluster.crashes:,}", percent(cluster.ksi_share))
    if worst and rests_on_severity(som):
        st.caption("Severity is one of the map's variables, so the clusters differ in it by design.")
    with st.container(horizontal=True):
        made = about(som.selection, **som.fit.settings.model_dump(mode="json"), clusters=len(table))
        download_table(table, "clusters", made)
        save_as_field(som.selection.version, partial(saved_clustering, som, clusters))


def _heat_map(som: Som, own: Selection) -> None:
    if own.version.has("longitude"):
        with explained():
            small_heat_map(som.selection, own, "Heat map of these crashes", (440, 250))


def _patterns(som: Som, clusters: Clusters | None, number: int) -> None:
    with st.spinner("Looking for patterns"):
        patterns = [pattern for pattern in cached(group_patterns, som, clusters) if pattern.spot == number + 1]
    st.markdown("**What else is unusual about them**" if patterns else "Nothing else about them stands out.")
    pattern_list(som.selection, patterns)
    caveat_list(som.selection, [*som.fit.settings.variables, *names_in_view(patterns)])
