"""Figures of plain counts: trends, the week's grid, and a variable by severity."""

from collections.abc import Sequence
from typing import Any

import pandas as pd
import plotly.graph_objects as go

from blackspot.charts.style import BLUE, BLUES, INK, KSI, PALE, PALETTE, SEVERITY_COLOURS, as_text, figure
from blackspot.charts.traces import bars_across, line_through
from blackspot.records.fields import FIELDS
from blackspot.trends.comparability import Break


def trend_chart(periods: pd.DataFrame, column: str, breaks: Sequence[Break] = ()) -> go.Figure:
    """Bars of `crashes` or `ksi`. Incomplete periods are hatched, missing ones shaded, and breaks are dashed lines."""
    monthly = isinstance(periods.index, pd.PeriodIndex)
    x = [f"{period}-15" for period in periods.index] if monthly else list(periods.index)
    when = "%{x|%b %Y}" if monthly else "%{x}"
    colour = KSI if column == "ksi" else BLUE
    hatched = {"color": "white", "pattern": {"shape": "/", "fgcolor": colour}, "line": {"color": colour, "width": 1}}
    traces: list[dict[str, Any]] = []
    for complete, name, marker in ((True, "Recorded", {"color": colour}), (False, "Incomplete", hatched)):
        values = periods[column].where(periods["complete"] == complete)
        if values.notna().any():
            hover = f"{when}: %{{y:,}}{'' if complete else ' (incomplete)'}<extra></extra>"
            bars = {"type": "bar", "x": x, "y": _numbers(values), "marker": marker, "hovertemplate": hover}
            traces.append(bars | {"name": name, "showlegend": not complete})
    if column == "ksi" and periods["adjusted_ksi"].notna().any():
        hover = f"{when}: %{{y:,}} adjusted to injury-based reporting<extra></extra>"
        adjusted = line_through(x, _numbers(periods["adjusted_ksi"].round()), INK, 1.5, hovertemplate=hover)
        traces.append(
            adjusted | {"mode": "lines+markers", "name": "Adjusted", "marker": {"size": 5}, "showlegend": True}
        )

    def start(period: pd.Period | int) -> str | float:
        if isinstance(period, pd.Period):
            return f"{period}-01" if monthly else period.year - 0.5 + (period.month - 1) / 12
        return period - 0.5

    upright = {"y0": 0, "y1": 1, "yref": "paper"}
    band = upright | {"type": "rect", "name": "No records", "fillcolor": PALE, "opacity": 0.5, "line": {"width": 0}}
    line = upright | {"type": "line", "name": "Not comparable", "line": {"color": INK, "dash": "dash", "width": 1.5}}
    missing = periods[column].isna()
    gaps = [run.index for _, run in missing[missing].groupby((~missing).cumsum()[missing])]
    marks = dict.fromkeys(start(found.month) for found in breaks if column == "ksi" or not found.severity_only)
    shapes = [band | {"x0": start(g[0]), "x1": start(g[-1] + 1), "showlegend": i == 0} for i, g in enumerate(gaps)]
    shapes += [line | {"x0": at, "x1": at, "showlegend": i == 0} for i, at in enumerate(marks)]
    if monthly:
        step = next((months for months in (1, 2, 3, 6, 12, 24, 60) if len(x) <= 7 * months), 120)
        axis: dict[str, Any] = {"type": "date", "dtick": f"M{step}", "tickformat": "%b %Y" if step < 12 else "%Y"}
        axis |= {"ticklabelmode": "period"} if step == 1 else {}
    else:
        axis = {"tickformat": "d", "dtick": max(1, round(len(x) / 8))}
    whole_numbers = {"dtick": 1} if periods[column].max() < 5 else {}
    return figure(
        traces,
        230,
        barmode="overlay",
        bargap=0.05 if monthly else 0.25,
        xaxis=axis,
        yaxis={"tickformat": ",", "rangemode": "tozero", **whole_numbers},
        shapes=shapes,
    )


def _numbers(values: pd.Series) -> list[float | None]:
    return [None if pd.isna(value) else value for value in values]


def grid_chart(table: pd.DataFrame, unit: str) -> go.Figure:
    """A cross-table as shaded cells. Values that are not known are left out of the picture."""
    table = table.drop(index="Unknown", columns="Unknown", errors="ignore")
    trace = {
        "type": "heatmap",
        "z": table.to_numpy().tolist(),
        "x": [*map(as_text, table.columns)],
        "y": [*map(as_text, table.index)],
        "colorscale": BLUES,
        "zmin": 0,
        "xgap": 2,
        "ygap": 2,
        "colorbar": {"thickness": 10, "outlinewidth": 0},
        "hovertemplate": f"%{{y}}, %{{x}}: %{{z:,}} {unit}<extra></extra>",
    }
    across = {"type": "category", "title": {"text": as_text(table.columns.name or "")}}
    return figure([trace], 280, xaxis=across, yaxis={"type": "category", "autorange": "reversed"})


def severity_chart(table: pd.DataFrame, *, shares: bool) -> go.Figure:
    """Stacked bars from a cross-table whose columns are severities, worst at the left so that they line up."""
    colours = {FIELDS["severity"].word(value): colour for value, colour in SEVERITY_COLOURS.items()}
    labels, totals = [*map(as_text, table.index)], table.sum(axis=1)
    traces = [
        bars_across(
            (counts / totals if shares else counts).tolist(),
            labels,
            colours.get(severity, PALETTE[i % len(PALETTE)]),
            name=as_text(severity),
            customdata=list(zip(counts.tolist(), (counts / totals).tolist(), strict=True)),
            hovertemplate="%{y}: %{customdata[0]:,} (%{customdata[1]:.1%})",
        )
        for i, (severity, counts) in enumerate(table.items())
    ]
    down = {"type": "category", "autorange": "reversed", "automargin": True}
    return figure(
        traces,
        90 + 24 * len(table),
        barmode="stack",
        showlegend=True,
        xaxis={"tickformat": ".0%" if shares else ","},
        yaxis=down,
    )
