"""Figures of one site: its outline, its years, its stick diagram and its scheme."""

from collections.abc import Container
from typing import Any

import plotly.graph_objects as go
import pydeck
import shapely

from blackspot.charts.marks import polygons, rings_of
from blackspot.charts.style import BLUE, GREY, INK, KSI, ORANGE, PALE, SEVERITY_COLOURS, SKY, as_text, figure, rgba
from blackspot.charts.traces import bars_across, labelled, line_through
from blackspot.phrasing.quantities import shortened
from blackspot.records.fields import FIELDS
from blackspot.sites.geometry import outline
from blackspot.sites.history import History
from blackspot.sites.site import Part
from blackspot.sites.stick_diagram import StickDiagram
from blackspot.spots.screening.before_after import SchemeEffect

_ROW_PX = 20


def site_layer(parts: tuple[Part, ...], *, own: bool = True) -> pydeck.Layer:
    """A map layer of the site's own outline, or those of other sites nearby."""
    colour = BLUE if own else GREY
    rows = [{"p": rings_of(piece, 6)} for piece in shapely.get_parts(shapely.simplify(outline(parts), 2e-6))]
    return polygons(rows, "site" if own else "other sites", rgba(colour, 0.08), rgba(colour), 2, pickable=False)


def history_chart(history: History, worst: str | None, selected: Container[int], scheme_at: float | None) -> go.Figure:
    """A site's crashes by year, paler where not `selected`. `scheme_at` is a year with its fraction."""
    years = history.years
    x, opacity = [year.year for year in years], [1 if year.year in selected else 0.4 for year in years]
    kinds = [(worst, KSI, [year.ksi for year in years])] if worst else []
    kinds += [
        (
            f"Other {history.unit}" if worst else history.unit.capitalize(),
            SKY,
            [year.crashes - year.ksi for year in years],
        )
    ]
    traces: list[dict[str, Any]] = [
        {"type": "bar", "name": name, "x": x, "y": counts, "marker": {"color": colour, "opacity": opacity}}
        for name, colour, counts in kinds
    ]
    trend = line_through(x, [year.on_trend for year in years], INK, 1.5, mode="lines+markers", marker={"size": 4})
    trend |= {"name": as_text(f"Trend of {history.around}"), "customdata": [year.area_crashes for year in years]}
    if any(year.on_trend for year in years):
        traces.append(trend | {"hovertemplate": f"%{{customdata:,}} {history.unit}, scaled to %{{y:.1f}}"})
    every = -(-len(years) // 12) or 1
    ticks = years[::every]
    line = {"type": "line", "y0": 0, "y1": 1, "yref": "paper", "line": {"color": BLUE, "dash": "dash", "width": 1.5}}
    is_shown = scheme_at is not None and bool(x) and x[0] <= scheme_at <= x[-1] + 1
    return figure(
        traces,
        250,
        barmode="stack",
        bargap=max(0.2, 1 - len(years) / 5),  # or a lone year would be one block as wide as the chart
        hovermode="x unified",
        xaxis={"tickvals": x[::every], "ticktext": [f"{y.year}{'' if y.complete else '<br>(part)'}" for y in ticks]},
        yaxis={"rangemode": "tozero", **({"dtick": 1} if all(year.crashes < 6 for year in years) else {})},
        shapes=[line | {"x0": scheme_at - 0.5, "x1": scheme_at - 0.5, "name": "Scheme", "showlegend": True}]
        if scheme_at and is_shown
        else [],
    )


def stick_chart(diagram: StickDiagram) -> go.Figure:
    """The stick diagram. Each stick is headed by its reference, and a row that is in a pattern is orange."""
    sticks, severity = diagram.sticks, FIELDS["severity"]
    head = diagram.head
    colours = ["#FFFFFF", "#EEF1F4", BLUE, ORANGE, *SEVERITY_COLOURS.values()]
    cells = [[0] * len(sticks) for _ in head] + [[colours.index(SEVERITY_COLOURS[s.severity], 4) for s in sticks]]
    texts = [*head.values(), [""] * len(sticks)]
    for position, row in enumerate(diagram.rows):
        marks = [stick.marks[position] for stick in sticks]
        cells.append([2 + row.in_a_pattern if mark else 1 for mark in marks])
        texts.append(["?" if mark is None else "" for mark in marks])
    tips = [as_text(" · ".join(filter(None, (s.reference, s.when, severity.word(s.severity))))) for s in sticks]
    labels = [
        *head,
        "Severity",
        *(f"{as_text(shortened(row.label, 42))} <b>({row.crashes:,})</b>" for row in diagram.rows),
    ]
    trace = {
        "type": "heatmap",
        "z": cells,
        "text": texts,
        "texttemplate": "%{text}",
        "textfont": {"size": 10 if len(sticks) <= 45 else 9, "color": INK},
        "customdata": [tips] * len(cells),
        "hovertemplate": "%{customdata}<extra></extra>",
        "colorscale": [[(i + edge) / len(colours), colour] for i, colour in enumerate(colours) for edge in (0, 1)],
        "zmin": -0.5,
        "zmax": len(colours) - 0.5,
        "showscale": False,
        "xgap": 2,
        "ygap": 2,
    }
    references = [stick.reference[-20:] for stick in sticks]
    across = labelled(list(map(as_text, references)), side="top", tickangle=-90, tickfont={"size": 10})
    return figure(
        [trace],
        16 + _ROW_PX * len(labels) + 6 * max(map(len, references), default=0),
        margin={"l": 8, "r": 8, "t": 8, "b": 8},
        xaxis=across | {"showline": False, "ticks": "", "range": [-0.5, max(len(sticks), 28) - 0.5]},
        yaxis=labelled(labels, autorange="reversed", tickfont={"color": INK}),
    )


def scheme_chart(effect: SchemeEffect) -> go.Figure:
    """A scheme's evaluation: the count before, the steps to the count expected after, and the count observed."""
    bars = {
        "Before": (effect.before, BLUE),
        "Before, less regression to the mean": (effect.expected_before, PALE),
        "Expected after, with no scheme": (effect.expected_without, GREY),
        "After": (effect.after, BLUE),
    }
    counts, colours = zip(*bars.values(), strict=True)
    trace = bars_across(counts, bars, list(colours), text=[f"{round(n, 1):,g}" for n in counts], hoverinfo="skip")
    margin = {"l": 8, "r": 40, "t": 8, "b": 8}
    return figure([trace], 170, margin=margin, xaxis={"visible": False}, yaxis={"autorange": "reversed"})
