"""Figures of a self-organizing map."""

from collections.abc import Sequence

import numpy as np
import plotly.graph_objects as go
from numpy.typing import NDArray

from blackspot.charts.hexagons import Trace, board, borders, hexagons, shaded, targets
from blackspot.charts.style import (
    BLUE,
    BLUES,
    GREY,
    INK,
    KSI,
    ORANGE,
    PALE,
    PALETTE,
    SEVERITY_COLOURS,
    as_text,
    figure,
    rgba,
)
from blackspot.records.fields import FIELDS
from blackspot.som.clusters import Clusters
from blackspot.som.fit import Fit
from blackspot.som.grid import edge_lengths, grid_of
from blackspot.som.planes import Plane
from blackspot.som.sweep import Swept

HEIGHT = 430
EMPTY = "#F3F5F7"
RIDGES = [[0, "#FFF7D6"], [0.35, ORANGE], [0.7, KSI], [1, INK]]
SEVERE = [[0, "#FFF4EC"], [0.6, KSI], [1, "#5C2400"]]
_LARGEST_WITH_COUNTS = 20


def cluster_colour(cluster: int) -> str:
    return PALETTE[cluster % len(PALETTE)]


def _tint(colour: str, opacity: float) -> str:
    return "rgba({},{},{},{})".format(*rgba(colour)[:3], opacity)


def _clickable(
    fit: Fit,
    clusters: Clusters,
    chosen: NDArray[np.intp],
    traces: list[Trace],
    *,
    counts: bool = False,
    details: Sequence[str] = (),
) -> go.Figure:
    """With the clusters' borders, a ring round the `chosen` nodes, and every node ready to be clicked."""
    grid, of_node = fit.grid, clusters.of_node
    inside = np.isin(np.arange(len(of_node)), chosen)
    parted, ringed = (grid.edges[side[grid.edges[:, 0]] != side[grid.edges[:, 1]]] for side in (of_node, inside))
    if counts or details:
        traces.append(borders(grid.centres, parted, "white" if counts else GREY, 3 if counts else 1.5))
    ring: Trace = {"line": {"color": INK, "width": 2.5}}
    traces.append(
        hexagons(grid.centres[chosen], "rgba(0,0,0,0)", **ring)
        if len(chosen) == 1
        else borders(grid.centres, ringed, INK, 2.5)
    )
    hover = [
        f"{hits:,} crashes{details[node] if details else ''}<br>{as_text(clusters.names[of_node[node]])}"
        for node, hits in enumerate(fit.hits.tolist())
    ]
    labels = [_short(hits) for hits in fit.hits.tolist()] if counts and grid.size <= _LARGEST_WITH_COUNTS else []
    traces.append(targets(grid.centres, hover, range(len(hover)), HEIGHT / grid.size, labels))
    return board(traces, grid.centres, HEIGHT)


def _short(count: int) -> str:
    return f"{round(count / 1000)}k" if count >= 10_000 else str(count or "")


def hits_plot(fit: Fit, clusters: Clusters, chosen: NDArray[np.intp]) -> go.Figure:
    """The inner hexagon's area is the node's count of crashes, and its colour the cluster."""
    centres, widths, traces = fit.grid.centres, np.sqrt(fit.hits / fit.hits.max()), []
    for cluster in range(len(clusters.names)):
        own, colour = clusters.of_node == cluster, cluster_colour(cluster)
        traces.append(hexagons(centres[own], _tint(colour, 0.15)))
        traces.append(hexagons(centres[own], _tint(colour, 0.55), width=widths[own], outline="rgba(0,0,0,0)"))
    return _clickable(fit, clusters, chosen, traces, counts=True)


def u_matrix_plot(fit: Fit, clusters: Clusters, chosen: NDArray[np.intp]) -> go.Figure:
    """Between each pair of nodes lies a hexagon that is the darker the more they differ."""
    grid = fit.grid
    between = grid.centres[grid.edges].mean(axis=1)
    lengths = edge_lengths(fit.weights, grid)
    traces = shaded(
        between,
        lengths,
        RIDGES,
        width=0.5,
        span=(0, float(lengths.max())),
        bar={"title": {"text": "Distance", "side": "right"}},
    )
    return _clickable(fit, clusters, chosen, [*traces, hexagons(grid.centres, "#B8C7D3", width=0.5)])


def severe_plot(fit: Fit, clusters: Clusters, chosen: NDArray[np.intp], plane: Plane) -> go.Figure:
    details = [f", {share:.0%} {plane.title.lower()}" if np.isfinite(share) else "" for share in plane.values]
    traces = shaded(
        fit.grid.centres, plane.values, SEVERE, span=(0, float(np.nanmax(plane.values))), bar={"tickformat": ".0%"}
    )
    return _clickable(
        fit, clusters, chosen, [hexagons(fit.grid.centres[fit.hits == 0], EMPTY), *traces], details=details
    )


def plane_plot(fit: Fit, plane: Plane) -> go.Figure:
    centres = fit.grid.centres
    traces = [hexagons(centres[np.isnan(plane.values)], EMPTY)]
    if plane.labels:
        present = np.unique(plane.values[np.isfinite(plane.values)]).astype(int)
        severities = {FIELDS["severity"].word(value): colour for value, colour in SEVERITY_COLOURS.items()}
        by_severity = {plane.labels[i] for i in present} <= severities.keys()
        for position, label in enumerate(plane.labels[i] for i in present):
            colour = (
                severities[label]
                if by_severity
                else _tint(cluster_colour(position), 1 / (1 + position // len(PALETTE)))
            )
            traces.append(
                hexagons(centres[plane.values == present[position]], colour, name=as_text(label[:24]), showlegend=True)
            )
        hover = [as_text(plane.labels[int(value)]) if np.isfinite(value) else "No crashes" for value in plane.values]
    else:
        traces += shaded(
            centres,
            plane.values,
            BLUES,
            span=(0, 1) if plane.is_share else None,
            bar={"tickformat": ".0%"} if plane.is_share else {},
        )
        hover = [
            format(value, ".0%" if plane.is_share else ",.1f") if np.isfinite(value) else "Not known"
            for value in plane.values
        ]
    traces.append(targets(centres, hover, range(len(hover)), 12))
    return board(
        traces,
        centres,
        190,
        legend={"font": {"size": 10}, "y": 0.5, "itemclick": False, "itemdoubleclick": False},
        showlegend=True,
    )


def training_curve(curve: Sequence[tuple[float, float, float]], column: int) -> go.Figure:
    """`column` is 1 for the quantization error and 2 for the topographic."""
    form = ".3f" if column == 1 else ".1%"
    trace = {
        "type": "scatter",
        "mode": "lines+markers",
        "x": [row[0] for row in curve],
        "y": [row[column] for row in curve],
        "line": {"color": BLUE},
        "marker": {"size": 5},
        "hovertemplate": f"Epoch %{{x:.4~g}}: %{{y:{form}}}<extra></extra>",
    }
    return figure(
        [trace],
        260,
        xaxis={"title": {"text": "Epoch"}},
        yaxis={"rangemode": "tozero", "tickformat": "" if column == 1 else ".0%"},
    )


def small_hits_plot(result: Swept, severities: Sequence[str], size: int) -> go.Figure:
    """A node is one severity with one value. Widths follow the fourth root of the count, so that rare kinds show."""
    assert result.hits is not None and result.severity is not None
    centres, widths = grid_of(size).centres, (result.hits / result.hits.max()) ** 0.25
    traces = [hexagons(centres, EMPTY)]
    for position, severity in enumerate(severities):
        own = (result.severity == position) & (result.hits > 0)
        colour = SEVERITY_COLOURS.get(severity, cluster_colour(position))
        traces.append(hexagons(centres[own], colour, width=widths[own], outline=GREY if colour == PALE else colour))
    return board(traces, centres, 140)
