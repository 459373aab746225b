"""The figure of progress towards a target."""

from typing import Any

import pandas as pd
import plotly.graph_objects as go

from blackspot.charts.style import BLUE, GREEN, figure
from blackspot.charts.traces import line_through
from blackspot.stats.forecast import RANGE
from blackspot.targets.standing import Standing


def progress_chart(found: Standing) -> go.Figure:
    """The twelve-month figure, the path from the baseline to the goal, and the forecast with its range."""
    traces: list[dict[str, Any]] = []
    if (outlook := found.outlook) is not None:
        start = pd.DataFrame(found.latest, pd.PeriodIndex([found.latest_month]), outlook.columns)
        outlook = pd.concat([start, outlook])
        edge = pd.concat([outlook["high"], outlook["low"][::-1]])
        band = {"fill": "toself", "fillcolor": "rgba(0, 114, 178, 0.13)", "hoverinfo": "skip", "hovertemplate": None}
        traces.append(_line(edge, f"{RANGE:.0%} range", width=0) | band)
        traces.append(_line(outlook["forecast"], "Forecast", dash="dot"))
    if found.baseline is not None:
        first, last = found.target.baseline
        months = pd.PeriodIndex([f"{first}-01", f"{last}-12", f"{found.target.by}-12"], freq="M")
        path = pd.Series([found.baseline, found.baseline, found.goal], months)
        traces.append(_line(path, "Path to the goal", GREEN, dash="dash") | {"mode": "lines+markers"})
    if (rolling := found.rolling) is not None:
        marks = {"mode": "lines+markers", "marker": {"size": 7 if rolling.count() < 30 else 2}}
        traces.append(_line(rolling, "Twelve-month total" + ", adjusted" * found.adjusted) | marks)
    return figure(traces, 300, xaxis={"type": "date"}, yaxis={"rangemode": "tozero"}, showlegend=True)


def _line(values: pd.Series, name: str, colour: str = BLUE, **line: Any) -> dict[str, Any]:
    y = [None if pd.isna(value) else round(float(value), 1) for value in values]
    hover = f"%{{x|%b %Y}}: %{{y:,.0f}}<extra>{name}</extra>"
    return line_through([f"{month}-28" for month in values.index], y, colour, name=name, line=line, hovertemplate=hover)
