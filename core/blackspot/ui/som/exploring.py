"""The map beside its clusters, and the crashes of whichever node or cluster was clicked."""

from functools import partial
from typing import Any

import numpy as np
import pandas as pd
import streamlit as st

from blackspot.charts import maps
from blackspot.charts import som as charts
from blackspot.som.clusters import Clusters
from blackspot.som.fit import Som
from blackspot.som.naming import node_words
from blackspot.som.planes import severe_share
from blackspot.som.saved import saved_clustering
from blackspot.store.cells import cells, surroundings
from blackspot.store.counts import total, worst_crashes
from blackspot.store.export import about
from blackspot.store.workspace import LONGEST_NAME, Workspace, free_name
from blackspot.ui import address
from blackspot.ui.cache import cached
from blackspot.ui.downloads import download_table
from blackspot.ui.figures import PLOT_CONFIG, draw_map
from blackspot.ui.frame import explained
from blackspot.ui.patterns import caveat_list, pattern_list
from blackspot.ui.records import crash_table
from blackspot.ui.text import crashes, plain
from blackspot.workflows.saved_fields import delete_field, save_field
from blackspot.workflows.som_groups import cluster_table, crashes_of, group_patterns

_VIEWS = {
    "Hits": "Each hexagon is a node that gathers like crashes; its neighbours are alike too. Click one to see them.",
    "U-matrix": "Grey hexagons are the nodes. Dark ridges between them part unlike crashes, and so make the clusters.",
}


def explore(som: Som, clusters: Clusters) -> None:
    """What was chosen is forgotten when the map changes, since node 3 of another map is other crashes."""
    made = hash((som.selection, som.fit.settings, clusters.names))
    chosen_for, cluster, node = st.session_state.get("som_chosen", (made, 0, None))
    cluster, node = (cluster, node) if chosen_for == made else (0, None)
    worst = worst_crashes(som.selection)

    def choose(cluster: int, node: int | None = None) -> None:
        st.session_state["som_chosen"] = (made, cluster, node)

    def node_clicked(key: str) -> None:
        for point in st.session_state[key].selection.points[:1]:
            choose(int(clusters.of_node[point["customdata"]]), point["customdata"])

    def row_clicked(key: str) -> None:
        picked = st.session_state[key].selection
        for row in [*(row for row, _ in picked.cells), *picked.rows][:1]:
            choose(row)

    # A new key after each click clears the widgets' own selections, so that the same thing can be clicked again.
    key = f"som:{made}:{cluster}:{node}"
    left, right = st.columns([10, 9])
    with left:
        view = st.segmented_control(
            "View", [*_VIEWS, *filter(None, [worst])], default="Hits", required=True, label_visibility="collapsed"
        )
        ringed = np.flatnonzero(clusters.of_node == cluster) if node is None else np.array([node])
        draw = {"Hits": charts.hits_plot, "U-matrix": charts.u_matrix_plot}.get(view)
        figure = (draw or partial(charts.severe_plot, plane=cached(severe_share, som)))(som.fit, clusters, ringed)
        st.plotly_chart(
            figure,
            config=PLOT_CONFIG,
            key=f"{key}:{view}",
            on_select=partial(node_clicked, f"{key}:{view}"),
            selection_mode="points",
            alt=f"The map: {view}",
        )
        st.caption(
            _VIEWS.get(
                view, f"The share of each node's crashes that are {view.lower()}. A share of few crashes says little."
            )
        )
    with right:
        table = cached(cluster_table, som, clusters)
        _cluster_list(
            table,
            worst,
            cluster if node is None else None,
            key=f"{key}:list",
            on_select=partial(row_clicked, f"{key}:list"),
        )
        with st.container(horizontal=True):
            download_table(table, "clusters", about(som.selection, **som.fit.settings.model_dump(mode="json")))
            _saving(som, clusters)
    _group(som, clusters, cluster, node)


def _cluster_list(table: pd.DataFrame, worst: str | None, chosen: int | None, **selecting: Any) -> None:
    def colours(column: pd.Series) -> list[str]:
        return [f"color: {charts.cluster_colour(row)}" for row in range(len(column))]

    config = {
        "key": st.column_config.TextColumn(" ", width=28),
        "cluster": st.column_config.TextColumn("Cluster", width=230),
        "crashes": st.column_config.NumberColumn("Crashes", width=62, format="localized"),
        "ksi_share": st.column_config.NumberColumn(worst, width=96, format="percent", step=0.01),
    }
    st.dataframe(
        table.assign(key="⬢").style.apply(colours, subset="key"),
        hide_index=True,
        column_order=list(config)[: 4 if worst else 3],
        column_config=config,
        height=min(470, 38 + 54 * len(table)),
        row_height=54,
        selection_mode="single-cell",
        alt="The clusters",
        selection_default=None if chosen is None else {"selection": {"cells": [(chosen, "cluster")]}},
        **selecting,
    )


def _saving(som: Som, clusters: Clusters) -> None:
    version, workspace = som.selection.version, Workspace.open()
    saved = [field.name for field in version.saved_fields]
    with st.popover("Save as a field", icon=":material/label:", type="tertiary"), explained():
        st.caption(
            "The filter, maps, breakdowns and exports can then use the clusters. Crashes added later are labelled too."
        )
        name = st.text_input("Name of the field", free_name("Cluster", saved), max_chars=LONGEST_NAME).strip()
        if st.button("Replace it" if name in saved else "Save", type="primary"):
            save_field(workspace, version, name, saved_clustering(som, clusters))
            _unfiltered_by(name)
        for field in saved:
            with st.container(horizontal=True, vertical_alignment="center"):
                st.text(f"Saved: {field}")
                if st.button("Delete", key=f"delete field {field}", type="tertiary"):
                    delete_field(workspace, version.dataset, field)
                    _unfiltered_by(field)


def _unfiltered_by(field: str) -> None:
    address.put("where", [term for term in address.get_all("where") if not term.startswith(f"{field}=")])
    st.rerun()


def _group(som: Som, clusters: Clusters, cluster: int, node: int | None) -> None:
    grouped, number = (clusters, cluster) if node is None else (None, node)
    own, name = cached(crashes_of, som, grouped, number), clusters.names[cluster]
    place = None if node is None else divmod(node, som.fit.settings.size)
    st.header(
        plain(f"Cluster {name}" if node is None else f"One node of cluster {name[0]}: {node_words(som.fit, node)}"),
        anchor=False,
    )
    if not (count := cached(total, own)):
        st.info("No crash lies on this node. Click one that shows a count.")
        return
    left, right = st.columns(2)
    with left:
        st.markdown(f"{crashes(count)}, {count / len(som.fit.table):.1%} of those selected.")
        with st.spinner("Looking for patterns"):
            patterns = [pattern for pattern in cached(group_patterns, som, grouped) if pattern.spot == number + 1]
        st.markdown(
            "**What else is unusual about them**" if patterns else "Nothing else about them stands out beyond chance."
        )
        pattern_list(patterns)
        caveat_list(
            som.selection, [*som.fit.settings.variables, *(n for p in patterns if not p.echo for n in p.conditions)]
        )
    if own.version.has("longitude"):
        with right, explained():
            context = maps.faint_crashes(cached(cells, surroundings(som.selection), most=12_000))
            draw_map(
                som.selection,
                [context, maps.heat(cached(cells, own), "crashes")],
                "Heat map of these crashes",
                size_px=(460, 340),
            )
    crash_table(
        own,
        "crashes of the map",
        **som.fit.settings.model_dump(mode="json"),
        clusters=len(clusters.names),
        cluster=name,
        node=place,
    )
