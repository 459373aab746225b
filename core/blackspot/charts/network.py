"""Figures of a Bayesian network. Graphs are DOT text, which the browser lays out."""

import html
from collections.abc import Mapping, Sequence
from itertools import islice

import numpy as np
import plotly.graph_objects as go
from numpy.typing import NDArray

from blackspot.charts.style import BLUE, GREY, INK, KSI, ORANGE, PALE, SKY, as_text, figure
from blackspot.charts.traces import bars_across, labelled
from blackspot.network.learning import Network
from blackspot.network.questions import Answer, Influence, Question, Row
from blackspot.phrasing.quantities import shortened

MOST_BARS, MOST_STATES_DRAWN = 10, 7
_FEW_STATES, _BAR_POINTS = 4, 44


def _label(text: str, most: int) -> str:
    """Graphviz reads both HTML and backslash escapes in a label."""
    shown = "".join(filter(str.isprintable, shortened(text, most)))
    return html.escape(shown).replace("\\", "∖") or " "


def _graph(nodes: Sequence[str], arcs: Sequence[str]) -> str:
    """It runs down the page: a wide graph would be shrunk to fit, until its words could not be read."""
    styles = [
        "graph [nodesep=0.15, ranksep=0.25, bgcolor=transparent]",
        'node [fontname="Arial", fontsize=10]',
        f'edge [color="{GREY}", fontname="Arial", fontsize=9, arrowsize=0.6]',
    ]
    return "\n".join(["digraph {", *styles, *nodes, *arcs, "}"])


def plain_graph(network: Network) -> str:
    box = f'shape=box, style="rounded,filled", fillcolor="#F3F5F7", color="{PALE}", height=0.25, margin="0.06,0.03"'
    nodes = [f"{i} [label=<{_label(field.label, 24)}>, {box}]" for i, field in enumerate(network.sample.table.fields)]
    return _graph(nodes, [f"{parent} -> {child}" for parent, child in sorted(network.arcs)])


def graph_with_bars(
    network: Network,
    question: Question,
    marginals: Sequence[NDArray[np.float64]],
    strengths: Mapping[tuple[int, int], float],
) -> str:
    """The graph, with bars for each variable's likeliest values that the evidence allows. Evidence is orange."""
    table, nodes = network.sample.table, []
    for column, (field, states, shares) in enumerate(zip(table.fields, table.states, marginals, strict=True)):
        colour = ORANGE if field.name in question.given else BLUE
        possible = [code for code in np.argsort(-shares, kind="stable").tolist() if shares[code] > 0]
        likeliest = sorted(possible if len(possible) <= MOST_STATES_DRAWN else possible[:_FEW_STATES])
        rows = [_bar(field.word(states[code]), shares[code], colour) for code in likeliest]
        if rest := len(possible) - len(likeliest):
            rows.append(_bar(f"{rest} more", max(0, 1 - shares[likeliest].sum()), PALE))
        title = f'<tr><td colspan="3" align="left"><b>{_label(field.label, 28)}</b></td></tr>'
        outline = f'color="{colour if field.name in (*question.given, *question.ask) else PALE}"'
        box = f'<table border="0" cellspacing="0" cellpadding="1">{title}{"".join(rows)}</table>'
        nodes.append(f'{column} [label=<{box}>, shape=box, style=rounded, margin="0.05,0.03", {outline}]')
    required = network.sample.knowledge.required
    return _graph(nodes, [_arc(*arc, strengths.get(arc), arc in required) for arc in sorted(network.arcs)])


def _arc(parent: int, child: int, strength: float | None, is_required: bool) -> str:
    if is_required:  # every resample has it, which says nothing about the records
        return f'{parent} -> {child} [label=" required"]'
    if strength is None:
        return f"{parent} -> {child}"
    line = "solid" if strength >= 0.5 else "dashed"
    return f'{parent} -> {child} [label=" {strength:.0%}", penwidth={0.5 + 1.5 * strength:.1f}, style={line}]'


def _percent(share: float) -> str:
    """What is only unlikely must not read as impossible."""
    if 1e-12 < share < 0.005:
        return "&lt;1%"
    return "&gt;99%" if 0.995 <= share < 1 - 1e-12 else f"{share:.0%}"


def _bar(words: str, share: float, colour: str) -> str:
    width = round(_BAR_POINTS * share)
    size = f'width="{width}" height="8" fixedsize="true"'
    cell = f'<tr><td bgcolor="{colour}" {size}></td></tr>'
    bar = f'<table border="0" cellspacing="0" cellpadding="0" {size} align="left">{cell}</table>' if width else ""
    return (
        f'<tr><td align="left">{_label(words, 24)}</td><td align="left" width="{_BAR_POINTS}">{bar}</td>'
        f'<td align="right">{_percent(share)}</td></tr>'
    )


def _down(labels: Sequence[str]) -> dict[str, object]:
    return labelled([as_text(shortened(label, 48)) for label in labels], range=[len(labels) - 0.5, -0.5])


def rows_drawn(found: Answer) -> list[Row]:
    """An answer's rows without unknown and pooled values, which would dwarf the rest. Its sentence gives those."""
    return list(islice((row for row in found.rows if row.is_known), MOST_BARS))


def answer_bars(found: Answer) -> go.Figure:
    """An answer as bars. In every trace, a point's number is its place in `rows_drawn`."""
    rows = rows_drawn(found)
    y = list(range(len(rows)))
    hover = [
        f"{as_text(row.words)}<br>Estimate {row.estimate:.1%}<br>Network alone {row.probability:.1%}"
        f"<br>Records {row.count:,} of {found.records:,}"
        for row in rows
    ]
    same = {"hovertext": hover, "hoverinfo": "text", "unselected": {"marker": {"opacity": 1}}}

    def marks(name: str, x: list[float], **marker: object) -> dict[str, object]:
        return same | {"type": "scatter", "mode": "markers", "name": name, "x": x, "y": y, "marker": marker}

    traces = [bars_across([row.estimate for row in rows], y, SKY, name="Estimate") | same]
    if found.given_words:
        overall = [row.overall for row in rows]
        traces.append(
            marks(f"Among all {found.unit}", overall, symbol="line-ns", size=16, line={"color": ORANGE, "width": 3})
        )
    if found.records:
        shares = [row.count / found.records for row in rows]
        reach = {
            "array": [row.interval[1] - s for row, s in zip(rows, shares, strict=True)],
            "arrayminus": [s - row.interval[0] for row, s in zip(rows, shares, strict=True)],
        }
        errors = reach | {"color": INK, "thickness": 1, "width": 0}
        traces.append(marks("Records, with 95% interval", shares, color=INK, size=6) | {"error_x": errors})
        alone = [row.probability for row in rows]
        traces.append(marks("Network alone", alone, symbol="diamond-open", size=9, color=BLUE))
    return figure(
        traces,
        80 + 26 * len(rows),
        xaxis={"tickformat": ".2~%", "rangemode": "tozero"},
        yaxis=_down([row.words for row in rows]),
        hovermode="closest",
        showlegend=True,
    )


def influence_bars(found: Sequence[Influence]) -> go.Figure:
    """A bar for each fact, from the outcome's probability without it to that with it."""
    shown = found[:12]
    trace = bars_across(
        [i.after - i.before for i in shown],
        range(len(shown)),
        [KSI if i.after > i.before else BLUE for i in shown],
        base=[i.before for i in shown],
        text=[f"{i.after:.1%}" for i in shown],
        hoverinfo="text",
        hovertext=[
            f"{as_text(i.words)}<br>{i.before:.1%} becomes {i.after:.1%} ({i.records:,} records)" for i in shown
        ],
    )
    return figure([trace], 60 + 26 * len(shown), xaxis={"tickformat": ".2~%"}, yaxis=_down([i.words for i in shown]))
