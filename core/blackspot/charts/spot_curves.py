"""Curves of crashes caught against coverage: the back-test's, and the high-injury network's."""

from typing import Any

import plotly.graph_objects as go

from blackspot.charts.style import BLUE, GREEN, GREY, INK, KSI, ORANGE, PALE, PURPLE, SKY, figure
from blackspot.charts.traces import line_through
from blackspot.spots.backtest import BOTH_KINDS, Backtest
from blackspot.spots.injury_network import InjuryNetwork
from blackspot.spots.methods import METHODS
from blackspot.spots.risk.sections import Curve
from blackspot.trends.period import period

_BROWN, _WINE = "#7A4B00", "#882255"
_COLOURS = dict(zip(METHODS, (BLUE, KSI, _BROWN, ORANGE, GREEN, PURPLE, SKY, INK, GREY), strict=True))
_COLOURS[BOTH_KINDS] = _WINE


def backtest_curves(result: Backtest, severe: bool) -> go.Figure:
    curves = ((caught, caught.ksi_curve if severe else caught.curve) for caught in result.methods)
    traces = [
        line_through(range(len(y)), y, _COLOURS[caught.method], 2.5, name=caught.label, hovertemplate="%{y:,.0f}")
        for caught, y in curves
    ]
    return figure(
        traces,
        400,
        hovermode="x unified",
        showlegend=True,
        xaxis={"title": {"text": f"Size of the list, in discs of {result.radius_m:g} m"}, "tickformat": ",d"},
        yaxis={"title": {"text": f"Caught in {period(result.selection.during(*result.test))}"}, "rangemode": "tozero"},
    )


def network_curves(network: InjuryNetwork) -> go.Figure:
    def trace(curve: Curve, name: str, colour: str, width: float = 2.5, **line: object) -> dict[str, Any]:
        x, y = zip(*curve, strict=True)
        hover = "%{x:.1%} of road length: %{y:.0%}<extra></extra>"
        return line_through(x, y, colour, width, name=name, line=line, hovertemplate=hover)

    traces = [trace(network.curve, "Same years", KSI)]
    marks = [(network.share_of_length, network.held / network.matched, KSI)]
    if later := network.later:
        years = period(network.selection.during(*later.test))
        traces.append(trace(later.curve, f"Later years ({years})", BLUE))
        marks.append((later.share_of_length, later.held / later.matched, BLUE))
    traces.append(trace(((0, 0), (1, 1)), "If spread evenly", PALE, 2, dash="dash"))
    x, y, colours = map(list, zip(*marks, strict=True))
    dots = {"type": "scatter", "mode": "markers", "x": x, "y": y, "marker": {"color": colours, "size": 10}}
    return figure(
        [*traces, dots | {"showlegend": False, "hoverinfo": "skip"}],
        360,
        xaxis={"title": {"text": "Share of road length, worst first"}, "tickformat": ".0%", "range": [0, 1]},
        yaxis={"title": {"text": f"Share of {network.subject}"}, "tickformat": ".0%", "range": [0, 1.02]},
    )
