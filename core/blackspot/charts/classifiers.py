"""A classifier's curves, and the importance of its variables."""

from typing import TYPE_CHECKING

import pandas as pd
import plotly.graph_objects as go

from blackspot.charts.style import BLUE, GREY, as_text, figure
from blackspot.charts.traces import bars_across, line_through, titled

if TYPE_CHECKING:
    from blackspot.classify.diagnostics import Line

_MOST_BARS = 15


def curve(line: "Line", x_title: str, y_title: str, *, chance: float | None = None, dots: bool = False) -> go.Figure:
    """Draw a curve, with a dashed line level at `chance`, or else diagonal. With `dots`, the axes end at the points."""
    x, y = line
    top = 1.05 * float(max(x.max(), y.max())) if dots else 1
    ends = [0, top] if chance is None else [chance, chance]
    guide = line_through([0, top], ends, GREY, line={"dash": "dash"}, hoverinfo="skip")
    hover = f"{x_title} %{{x:.1%}}<br>{y_title} %{{y:.1%}}<extra></extra>"
    own = line_through(x.tolist(), y.tolist(), BLUE, mode="lines+markers" if dots else "lines", hovertemplate=hover)
    x_axis, y_axis = (titled(title, range=[0, 1.02 * top], tickformat="~%") for title in (x_title, y_title))
    return figure([guide, own], 280, showlegend=False, xaxis=x_axis, yaxis=y_axis)


def importance_bars(falls: pd.Series) -> go.Figure:
    shown = falls.head(_MOST_BARS)
    bars = bars_across(shown.tolist(), map(as_text, shown.index), BLUE, hovertemplate="%{y}: %{x:.3f}<extra></extra>")
    x_axis = titled("Fall in ROC area when the variable is shuffled")
    return figure([bars], 90 + 24 * len(shown), xaxis=x_axis, yaxis={"type": "category", "autorange": "reversed"})
