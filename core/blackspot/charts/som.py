"""Figures of a self-organizing map."""

from collections.abc import Sequence

import numpy as np
import plotly.graph_objects as go
from numpy.typing import NDArray

from blackspot.charts.hexagons import Trace, board, borders, dots, hexagons, shaded, targets
from blackspot.charts.style import (
    BLUE,
    GREY,
    INK,
    KSI,
    ORANGE,
    PALE,
    PALETTE,
    SEVERITY_COLOURS,
    SKY,
    as_text,
    figure,
    rgba,
)
from blackspot.charts.traces import bars_across, labelled, line_through, titled
from blackspot.phrasing.quantities import shortened, some
from blackspot.records.fields import FIELDS
from blackspot.som.clusters import Clusters
from blackspot.som.fit import Fit
from blackspot.som.grid import edge_lengths, grid_of
from blackspot.som.planes import Plane
from blackspot.som.sweep import Swept

HEIGHT = 385
FEW_CRASHES = 20  # on a node, for its share to say much
# No scale starts near white, so that a node with the least value is never taken for one with no crashes.
RIDGES = [[0, "#FFF3C4"], [0.4, ORANGE], [0.7, KSI], [1, INK]]
SEVERE = [[0, "#FBE3CF"], [0.6, KSI], [1, "#5C2400"]]
AMOUNTS = [[0, "#CFE4F3"], [0.5, SKY], [1, "#00476F"]]
_LARGEST_WITH_COUNTS = 20
_MOST_BARS = 5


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
    """With the clusters' letters and a ring round the `chosen` nodes. A click gives a node's number, or for a letter,
    minus one minus its cluster's."""
    grid = fit.grid
    inside = np.isin(np.arange(len(fit.hits)), chosen)
    if len(chosen) == 1:
        traces.append(hexagons(grid.centres[chosen], "rgba(0,0,0,0)", line={"color": INK, "width": 3}))
    else:
        traces.append(_outlines(fit, inside, INK, 3))
    names = [as_text(name) for name in clusters.names]
    hover = [
        f"{some(hits, 'crash')}{details[node] if details else ''}<br>{names[cluster]}"
        for node, (hits, cluster) in enumerate(zip(fit.hits.tolist(), clusters.of_node.tolist(), strict=True))
    ]
    labels = [_short(hits) for hits in fit.hits.tolist()] if counts and grid.size <= _LARGEST_WITH_COUNTS else []
    traces.append(targets(grid.centres, hover, range(len(hover)), HEIGHT / grid.size, labels))
    letters = targets(_letter_places(fit, clusters), names, range(-1, -1 - len(names), -1), 17, [n[0] for n in names])
    badge = {"marker": {"opacity": 1}, "textfont": {"color": "white"}}
    letters |= {"selected": badge, "unselected": badge, "textfont": {"color": "white", "size": 12, "weight": 700}}
    traces.append(letters | {"marker": {"size": 17, "color": INK, "opacity": 1}})
    return board(traces, grid.centres, HEIGHT)


def _outlines(fit: Fit, groups: NDArray[np.generic], colour: str, width_px: float) -> Trace:
    edges = fit.grid.edges
    return borders(fit.grid.centres, edges[groups[edges[:, 0]] != groups[edges[:, 1]]], colour, width_px)


def _letter_places(fit: Fit, clusters: Clusters) -> NDArray[np.float64]:
    """Deep inside each cluster, on an empty node if one is near, and otherwise on a corner, clear of the counts."""
    grid, places = fit.grid, []
    for cluster in range(len(clusters.names)):
        own = np.flatnonzero(clusters.of_node == cluster)
        remoteness = np.sqrt(grid.squared_distances[np.ix_(own, own)]).mean(axis=1)
        node = own[(remoteness + 0.5 * (fit.hits[own] > 0)).argmin()]
        places.append(grid.centres[node] + [0, 0.5 * (fit.hits[node] > 0)])
    return np.array(places)


def _short(count: int) -> str:
    """Four digits would run into the next node."""
    return str(count or "") if count < 1000 else f"{count / 1000:.{int(count < 9950)}f}k"


def hits_plot(fit: Fit, clusters: Clusters, chosen: NDArray[np.intp]) -> go.Figure:
    """The hits plot: each inner hexagon's area is the node's count of crashes, and its colour the cluster."""
    centres, widths, traces = fit.grid.centres, np.sqrt(fit.hits / fit.hits.max()), []
    for cluster in range(len(clusters.names)):
        own, colour = clusters.of_node == cluster, cluster_colour(cluster)
        traces.append(hexagons(centres[own], _tint(colour, 0.15)))
        traces.append(hexagons(centres[own], _tint(colour, 0.55), width=widths[own], outline="rgba(0,0,0,0)"))
    return _clickable(fit, clusters, chosen, [*traces, _outlines(fit, clusters.of_node, GREY, 1.2)], counts=True)


def u_matrix_plot(fit: Fit, clusters: Clusters, chosen: NDArray[np.intp]) -> go.Figure:
    """The U-matrix: darker between nodes that differ more. A node, marked by a dot, has the mean of those around it."""
    grid = fit.grid
    lengths = edge_lengths(fit.weights, grid)
    around = np.bincount(grid.edges.ravel(), lengths.repeat(2)) / np.bincount(grid.edges.ravel())
    traces = shaded(
        np.vstack([grid.centres[grid.edges].mean(axis=1), grid.centres]),
        np.concatenate([lengths, around]),
        RIDGES,
        width=0.5,
        outline="rgba(255,255,255,0.25)",
        bar={"title": {"text": "Distance between nodes", "side": "right"}},
    )
    return _clickable(fit, clusters, chosen, [*traces, dots(grid.centres, "white", 4)])


def severe_plot(fit: Fit, clusters: Clusters, chosen: NDArray[np.intp], plane: Plane) -> go.Figure:
    """Each node's share of severe crashes. Nodes with few crashes are drawn small, and do not set the scale."""
    centres, solid = fit.grid.centres, fit.hits >= FEW_CRASHES
    details = [f", {share:.0%} {plane.title.lower()}" if np.isfinite(share) else "" for share in plane.values]
    most = float(plane.values[solid].max(initial=0) or np.nanmax(plane.values))
    traces = shaded(
        centres, plane.values, SEVERE, width=np.where(solid, 1, 0.5), span=(0, most), bar={"tickformat": ".1~%"}
    )
    traces += [dots(centres[fit.hits == 0], GREY, 3), _outlines(fit, clusters.of_node, GREY, 1.2)]
    return _clickable(fit, clusters, chosen, traces, details=details)


def plane_plot(fit: Fit, plane: Plane) -> go.Figure:
    centres, known = fit.grid.centres, np.isfinite(plane.values)
    if plane.labels:
        traces = _by_label(centres, plane)
        words = [as_text(plane.labels[int(value)]) for value in np.nan_to_num(plane.values)]
    else:
        span, bar = ((0, 1), {"tickformat": ".0%"}) if plane.is_share else (None, {})
        traces = shaded(centres, plane.values, AMOUNTS, span=span, bar=bar)
        words = [format(value, ".0%" if plane.is_share else ",.1f") for value in plane.values]
    hover = np.where(known, words, np.where(fit.hits, "Not recorded", "No crashes")).tolist()
    traces += [dots(centres[~known], GREY, 2), targets(centres, hover, range(len(hover)), 12)]
    legend = {"font": {"size": 10}, "y": 0.5, "itemclick": False, "itemdoubleclick": False}
    return board(traces, centres, 180, legend=legend, showlegend=True)


def _by_label(centres: NDArray[np.float64], plane: Plane) -> list[Trace]:
    present = np.unique(plane.values[np.isfinite(plane.values)]).astype(int).tolist()
    colours = {FIELDS["severity"].word(value): colour for value, colour in SEVERITY_COLOURS.items()}
    if not {plane.labels[i] for i in present} <= colours.keys():
        colours = {
            plane.labels[i]: _tint(cluster_colour(n), 1 / (1 + n // len(PALETTE))) for n, i in enumerate(present)
        }
    return [
        hexagons(centres[plane.values == i], colours[plane.labels[i]], name=_cut(plane.labels[i], 22), showlegend=True)
        for i in present
    ]


def _cut(label: str, longest: int) -> str:
    return as_text(shortened(label, longest))


def training_curve(curve: Sequence[tuple[float, float, float]], column: int) -> go.Figure:
    """A map's error by epoch. `column` is 1 for the quantization error and 2 for the topographic."""
    form = ".3f" if column == 1 else ".1%"
    trace = line_through([row[0] for row in curve], [row[column] for row in curve], BLUE, mode="lines+markers")
    trace |= {"marker": {"size": 5}, "hovertemplate": f"Epoch %{{x:.4~g}}: %{{y:{form}}}<extra></extra>"}
    upwards = {"rangemode": "tozero", "tickformat": "" if column == 1 else ".0%"}
    return figure([trace], 260, xaxis=titled("Epoch"), yaxis=upwards)


def small_hits_plot(result: Swept, severities: Sequence[str], size: int) -> go.Figure:
    """A small hits plot, a node per severity and value. Widths go by the count's fourth root, so rare ones show."""
    assert result.hits is not None and result.severity is not None
    centres, widths = grid_of(size).centres, (result.hits / result.hits.max()) ** 0.25
    widths *= np.clip(0.45 * size / np.sqrt(np.count_nonzero(widths)), 1, 2)  # few kinds have room to be larger
    traces = [hexagons(centres, "#F3F5F7")]
    for position, severity in enumerate(severities):
        own = (result.severity == position) & (result.hits > 0)
        colour = SEVERITY_COLOURS.get(severity, cluster_colour(position))
        traces.append(hexagons(centres[own], colour, width=widths[own], outline=GREY if colour == PALE else colour))
    return board(traces, centres, 130)


def value_bars(result: Swept) -> go.Figure:
    """The share of severe crashes for the values where it is highest, and for the one where it is lowest."""
    values = [value for value in result.values if value.records >= FEW_CRASHES] or list(result.values)
    values.sort(key=lambda value: -value.severe / value.records)
    values = values[: _MOST_BARS - 1] + values[_MOST_BARS - 1 :][-1:]
    shares = [value.severe / value.records for value in values]
    hover = [f"{as_text(value.words)}: {value.severe:,} of {value.records:,}" for value in values]
    colour, figures = KSI if result.related else GREY, [f"{share:.0%}" for share in shares]
    bars = bars_across(shares, range(len(values)), colour, text=figures, hovertext=hover, hoverinfo="text")
    return figure(
        [bars],
        130,
        margin={"l": 0, "r": 34, "t": 0, "b": 0},
        font={"size": 11},
        xaxis={"visible": False, "fixedrange": True, "range": [0, max(shares, default=0) or 1]},
        yaxis=labelled([_cut(value.words, 26) for value in values], range=[_MOST_BARS - 0.5, -0.5], fixedrange=True),
    )
