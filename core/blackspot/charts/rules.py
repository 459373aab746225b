"""Figures of association rules, and of the evidence for one."""

import textwrap
from collections.abc import Sequence
from typing import Any

import plotly.graph_objects as go

from blackspot.charts.style import BLUE, GREY, INK, KSI, ORANGE, as_text, figure
from blackspot.charts.traces import labelled, line_through, titled
from blackspot.phrasing.quantities import shortened
from blackspot.rules.evidence import Evidence
from blackspot.rules.mining import Rule
from blackspot.rules.wording import briefly

_LIFTS = [[0, "#FEE391"], [0.35, ORANGE], [0.7, KSI], [1, INK]]
MOST_ROWS, MOST_COLUMNS = 12, 14


def _dots(
    rules: Sequence[Rule], numbers: Sequence[int], x: Sequence[object], y: Sequence[object], sizes: object
) -> dict[str, Any]:
    """A click on a dot gives its rule's number."""
    chosen = [rules[number] for number in numbers]
    key = {"title": {"text": "Lift"}, "thickness": 10, "outlinewidth": 0}
    return {
        "type": "scatter",
        "mode": "markers",
        "x": list(x),
        "y": list(y),
        "customdata": list(numbers),
        "hoverinfo": "text",
        "hovertext": ["<br>".join(map(as_text, textwrap.wrap(rule.sentence, 60))) for rule in chosen],
        "marker": {
            "color": [rule.lift for rule in chosen],
            "colorscale": _LIFTS,
            "colorbar": key,
            "size": sizes,
            "opacity": 1,
            "line": {"color": GREY, "width": 0.5},
        },
        "unselected": {"marker": {"opacity": 1}},
    }


def rule_scatter(rules: Sequence[Rule]) -> go.Figure:
    trace = _dots(rules, range(len(rules)), [r.support for r in rules], [r.confidence for r in rules], 10)
    support = "Support: the share of all records that the rule is true of"
    across = titled(support, type="log", tickformat=".2~%", dtick="D2")
    upwards = titled("Confidence", tickformat=".0%", rangemode="tozero")
    return figure([trace], 300, xaxis=across, yaxis=upwards, hovermode="closest")


def rule_matrix(rules: Sequence[Rule]) -> go.Figure:
    """Rules grouped by a condition and their outcome; or with one outcome, by a condition and the others with it.

    Each dot is the first, and so the strongest, rule of its group.
    """
    one_outcome = len({rule.outcome for rule in rules}) == 1
    rows: dict[str, None] = {}
    columns: dict[str, None] = dict.fromkeys(["alone"] if one_outcome else [])
    cells: dict[tuple[str, str], int] = {}
    for number, rule in enumerate(rules):
        for condition in rule.conditions:
            others = [other for other in rule.conditions if other != condition]
            row, column = briefly([condition]), (briefly(others) or "alone") if one_outcome else briefly([rule.outcome])
            if (row in rows or len(rows) < MOST_ROWS) and (column in columns or len(columns) < MOST_COLUMNS):
                rows[row] = columns[column] = None
                cells.setdefault((row, column), number)
    most = max(rules[number].count for number in cells.values())
    sizes = [7 + 10 * (rules[number].count / most) ** 0.5 for number in cells.values()]
    x, y = [[*columns].index(column) for _, column in cells], [[*rows].index(row) for row, _ in cells]

    def axis(labels: Sequence[str], width: int) -> dict[str, Any]:
        return labelled([as_text(shortened(label, width)) for label in labels], showgrid=True)

    across = axis([*columns], 30) | {"side": "top", "tickangle": -30, "range": [-0.6, len(columns) + 0.4]}
    return figure(
        [_dots(rules, list(cells.values()), x, y, sizes)],
        130 + 19 * len(rows),
        xaxis=across,
        yaxis=axis([*rows], 40) | {"range": [len(rows) - 0.4, -0.6]},
        hovermode="closest",
    )


def shares_by_year(evidence: Evidence, group: str, others: str) -> go.Figure:
    """The outcome's share in the group and among the others, year by year."""
    traces = []
    for name, colour, first in ((group, BLUE, 0), (others, GREY, 2)):
        counts = [found[first : first + 2] for found in evidence.by_year.values()]
        line = line_through(evidence.by_year, (count / total if total else None for count, total in counts), colour)
        hover = "%{x}: %{customdata[0]:,} of %{customdata[1]:,} (%{y:.1%})<extra></extra>"
        traces.append(line | {"mode": "lines+markers", "name": name, "customdata": counts, "hovertemplate": hover})
    years = {"tickformat": "d", "dtick": max(1, round(len(evidence.by_year) / 5))}
    return figure(traces, 230, xaxis=years, yaxis={"tickformat": ".0%", "rangemode": "tozero"})


def counts_by_year(evidence: Evidence) -> go.Figure:
    """A black spot's crashes, with the fatal and serious ones at the foot of each bar."""
    years, counts = list(evidence.by_year), list(evidence.by_year.values())
    kinds = (("Fatal or serious", KSI, [c[0] for c in counts]), ("Other crashes", BLUE, [c[1] - c[0] for c in counts]))
    traces = [
        {"type": "bar", "name": name, "x": years, "y": y, "marker": {"color": colour}} for name, colour, y in kinds
    ]
    return figure(traces, 230, barmode="stack", xaxis={"tickformat": "d", "dtick": max(1, round(len(years) / 6))})
