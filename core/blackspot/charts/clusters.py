"""The dendrogram, and the guide to the number of clusters."""

import textwrap
from typing import Any

import plotly.graph_objects as go

from blackspot.charts.style import BLUE, GREY, ORANGE, as_text, figure
from blackspot.charts.traces import labelled, line_through, titled
from blackspot.cluster.guide import Guide
from blackspot.cluster.profiles import Tree

_LABEL_LENGTH = 60


def dendrogram(tree: Tree, names: tuple[str, ...]) -> go.Figure:
    """A dendrogram, lying on its side so that the names can be read."""
    below = {cluster: [cluster] for cluster in range(len(names))}
    for join in tree.joins:
        below[join.kept] += below.pop(join.absorbed)
    [order] = below.values()
    tips = {cluster: (tree.within, float(row)) for row, cluster in enumerate(order)}
    x: list[float | None] = []
    y: list[float | None] = []
    for join in tree.joins:
        (x1, y1), (x2, y2) = tips[join.kept], tips.pop(join.absorbed)
        x += [x1, join.within, join.within, x2, None]
        y += [y1, y1, y2, y2, None]
        tips[join.kept] = join.within, (y1 + y2) / 2
    labels = [as_text(textwrap.shorten(names[cluster], _LABEL_LENGTH, placeholder="…")) for cluster in order]
    return figure(
        [line_through(x, y, BLUE, hoverinfo="x")],
        110 + 28 * len(names),
        xaxis=titled("Variation left inside the clusters", tickformat=".0%"),
        yaxis=labelled(labels, range=[len(order) - 0.5, -0.5]),
    )


def guide_plot(guide: Guide, chosen: int) -> go.Figure:
    counts = [trial.count for trial in guide.trials]
    curves = (
        ("Share of mismatches explained", [trial.explained for trial in guide.trials], BLUE),
        ("Silhouette", [trial.silhouette for trial in guide.trials], ORANGE),
    )
    look: dict[str, Any] = {"mode": "lines+markers", "hovertemplate": "%{x} clusters: %{y:.2f}"}
    mark = {"type": "line", "x0": chosen, "x1": chosen, "yref": "paper", "y0": 0, "y1": 1}
    return figure(
        [line_through(counts, values, colour, name=name, **look) for name, values, colour in curves],
        300,
        xaxis=titled("Clusters", dtick=1),
        yaxis={"rangemode": "tozero"},
        shapes=[mark | {"line": {"color": GREY, "dash": "dot"}}] if chosen in counts else [],
    )
