"""Figures of a Bayesian network. Graphs are DOT text, which the browser lays out."""

import html
from collections.abc import Mapping, Sequence

import numpy as np
import plotly.graph_objects as go
from numpy.typing import NDArray

from blackspot.charts.style import BLUE, GREY, INK, KSI, ORANGE, PALE, SKY, as_text, figure
from blackspot.network.learning import Network
from blackspot.network.questions import Answer, Influence, Question, Row

MOST_BARS, MOST_STATES_DRAWN = 10, 4
_BAR_POINTS = 44


def _label(text: str, most: int) -> str:
    """Graphviz reads both HTML and backslash escapes in a label."""
    shown = "".join(filter(str.isprintable, text if len(text) <= most else f"{text[: most - 1]}…"))
    return html.escape(shown).replace("\\", "∖") or " "


def _graph(nodes: Sequence[str], arcs: Sequence[str], direction: str) -> str:
    style = f'graph [rankdir={direction}, nodesep=0.15, ranksep=0.3, bgcolor=transparent]; node [fontname="Arial", fontsize=10]'
    return "\n".join(
        [f'digraph {{ {style}; edge [color="{GREY}", fontname="Arial", fontsize=9, arrowsize=0.6]', *nodes, *arcs, "}"]
    )


def plain_graph(network: Network) -> str:
    box = f'shape=box, style="rounded,filled", fillcolor="#F3F5F7", color="{PALE}", height=0.25, margin="0.06,0.03"'
    nodes = [f"{i} [label=<{_label(field.label, 24)}>, {box}]" for i, field in enumerate(network.sample.table.fields)]
    return _graph(nodes, [f"{parent} -> {child}" for parent, child in sorted(network.arcs)], "TB")


def graph_with_bars(
    network: Network,
    question: Question,
    marginals: Sequence[NDArray[np.float64]],
    strengths: Mapping[tuple[int, int], float],
) -> str:
    """Each variable shows its likeliest values. Evidence is orange, and an arc found in under half the resamples dashed."""
    table, nodes = network.sample.table, []
    for column, (field, states, shares) in enumerate(zip(table.fields, table.states, marginals, strict=True)):
        colour = ORANGE if field.name in question.given else BLUE
        likeliest = sorted(np.argsort(-shares, kind="stable")[:MOST_STATES_DRAWN].tolist())
        rows = [_bar(field.word(states[code]), shares[code], colour) for code in likeliest]
        if rest := len(states) - len(likeliest):
            rows.append(_bar(f"{rest} more", max(0, 1 - shares[likeliest].sum()), PALE))
        title = f'<tr><td colspan="3" align="left"><b>{_label(field.label, 28)}</b></td></tr>'
        outline = f'color="{colour if field.name in (*question.given, *question.ask) else PALE}"'
        box = f'<table border="0" cellspacing="0" cellpadding="1">{title}{"".join(rows)}</table>'
        nodes.append(f'{column} [label=<{box}>, shape=box, style=rounded, margin="0.05,0.03", {outline}]')
    arcs = [
        f"{parent} -> {child}"
        + (
            ""
            if (sure := strengths.get((parent, child))) is None
            else f' [label=" {sure:.0%}", penwidth={0.5 + 1.5 * sure:.1f}, style={"solid" if sure >= 0.5 else "dashed"}]'
        )
        for parent, child in sorted(network.arcs)
    ]
    return _graph(nodes, arcs, "LR")


def _bar(words: str, share: float, colour: str) -> str:
    width = round(_BAR_POINTS * share)
    cell = f'<td bgcolor="{colour}" width="{width}" height="8" fixedsize="true"></td>'
    bar = f'<table border="0" cellspacing="0" cellpadding="0" width="{width}" height="8" fixedsize="true" align="left"><tr>{cell}</tr></table>'
    return f'<tr><td align="left">{_label(words, 18)}</td><td align="left" width="{_BAR_POINTS}">{bar if width else ""}</td><td align="right">{share:.0%}</td></tr>'


def _down(labels: Sequence[str]) -> dict[str, object]:
    texts = [as_text(label if len(label) <= 48 else f"{label[:47]}…") for label in labels]
    return {
        "tickvals": list(range(len(labels))),
        "ticktext": texts,
        "range": [len(labels) - 0.5, -0.5],
        "automargin": True,
        "showgrid": False,
        "zeroline": False,
    }


def answer_bars(found: Answer) -> go.Figure:
    """A click on a bar gives its row's number."""
    rows: Sequence[Row] = found.rows[:MOST_BARS]
    y = list(range(len(rows)))
    hover = [
        f"{as_text(row.words)}<br>Model {row.probability:.1%}<br>Records {row.count:,} of {found.records:,}"
        for row in rows
    ]
    same = {"y": y, "customdata": y, "hovertext": hover, "hoverinfo": "text", "unselected": {"marker": {"opacity": 1}}}
    traces = [
        same
        | {
            "type": "bar",
            "orientation": "h",
            "name": "The model",
            "x": [row.probability for row in rows],
            "marker": {"color": [SKY if row.is_known else PALE for row in rows]},
        }
    ]
    if found.given_words:
        marker = {"symbol": "line-ns", "size": 16, "line": {"color": ORANGE, "width": 3}}
        traces.append(
            same
            | {
                "type": "scatter",
                "mode": "markers",
                "name": "With no evidence",
                "x": [row.baseline for row in rows],
                "marker": marker,
            }
        )
    if found.records:
        shares = [row.count / found.records for row in rows]
        reach = {
            "array": [row.interval[1] - s for row, s in zip(rows, shares, strict=True)],
            "arrayminus": [s - row.interval[0] for row, s in zip(rows, shares, strict=True)],
        }
        errors = reach | {"color": INK, "thickness": 1, "width": 0}
        traces.append(
            same
            | {
                "type": "scatter",
                "mode": "markers",
                "name": "The records, with 95% interval",
                "x": shares,
                "marker": {"color": INK, "size": 6},
                "error_x": errors,
            }
        )
    return figure(
        traces,
        80 + 26 * len(rows),
        xaxis={"tickformat": ".0%", "rangemode": "tozero"},
        yaxis=_down([row.words for row in rows]),
        hovermode="closest",
        showlegend=True,
    )


def influence_bars(found: Sequence[Influence]) -> go.Figure:
    """Each bar runs from the outcome's probability without the fact to that with it."""
    shown = found[:12]
    trace = {
        "type": "bar",
        "orientation": "h",
        "y": list(range(len(shown))),
        "base": [i.before for i in shown],
        "x": [i.after - i.before for i in shown],
        "marker": {"color": [KSI if i.after > i.before else BLUE for i in shown]},
        "hoverinfo": "text",
        "hovertext": [
            f"{as_text(i.words)}<br>{i.before:.1%} becomes {i.after:.1%} ({i.records:,} records)" for i in shown
        ],
    }
    return figure([trace], 60 + 26 * len(shown), xaxis={"tickformat": ".1%"}, yaxis=_down([i.words for i in shown]))
