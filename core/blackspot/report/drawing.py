"""Figures as SVG, laid out in millimetres."""

import math
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from blackspot.charts.style import BLUES, GREY, INK, rgba
from blackspot.report.collision_drawing import draw_collisions
from blackspot.report.figures import CollisionDiagram, Columns, Figure, Week
from blackspot.report.map_drawing import draw_map
from blackspot.report.pen import POINTS, SOFT, Paper

_LETTER_MM = 1.5


@lru_cache(maxsize=128)
def svg(figure: Figure) -> str:
    paper = Paper(*figure.size_mm)
    if isinstance(figure, Columns):
        _columns(paper, figure)
    elif isinstance(figure, Week):
        _week(paper, figure)
    elif isinstance(figure, CollisionDiagram):
        draw_collisions(paper, figure)
    else:
        draw_map(paper, figure)
    return paper.svg()


def _colour(channels: NDArray) -> str:
    return "#" + bytes(channels.round().astype(int).tolist()).hex()


def _columns(paper: Paper, chart: Columns) -> None:
    (width, height), floor = chart.size_mm, 5.5
    keyed = [*chart.bars, *([chart.line] if chart.line else [])]
    keyed = keyed if len(keyed) > 1 else []
    values = [value or 0 for series in (*chart.bars, *keyed) for value in series.values]
    step, scale = width / max(len(chart.labels), 3), (height - floor - 4 - 4.2 * len(keyed)) / max(*values, 1)
    for series in chart.bars:
        pale = _colour(255 - 0.4 * (255 - np.array(rgba(series.colour)[:3])))
        for i, value in enumerate(series.values):
            if value:
                colour = pale if i in chart.pale else series.colour
                paper.box(((i + 0.14) * step, floor, 0.72 * step, value * scale), colour)
    paper.lines([[(0, floor), (width, floor)]], GREY, 0.5)
    if chart.line:
        heights = floor + np.array(chart.line.values, dtype=float) * scale
        paper.lines([np.column_stack([(np.arange(len(heights)) + 0.5) * step, heights])], chart.line.colour, 1)

    counts = ["–" if value is None else f"{value:,.0f}" for value in chart.bars[0].values]
    for texts, on_top in ((counts, True), (chart.labels, False)):
        needed_mm = _LETTER_MM * max(map(len, texts)) + 1.4
        size = min(POINTS, max(5.5, POINTS * step / needed_mm))
        every = math.ceil(needed_mm * size / POINTS / step - 1e-6)
        for i in range(len(texts) - 1, -1, -every):
            y = floor + (chart.bars[0].values[i] or 0) * scale + 2 if on_top else floor - 3
            x = min(max((i + 0.5) * step, needed_mm * size / POINTS / 2), width - needed_mm * size / POINTS / 2)
            paper.write(x, y, texts[i], size=size, colour=INK if on_top else SOFT, halo=bool(chart.line and on_top))
    for row, series in enumerate(keyed):
        y, thickness = height - 1.8 - 3.6 * row, 0.4 if series is chart.line else 2.2
        paper.box((0, y - thickness / 2, 3.4, thickness), series.colour)
        paper.write(4.6, y, series.name, align="left")


def _week(paper: Paper, week: Week) -> None:
    (width, height), left, floor = week.size_mm, 9, 5
    counts, across, up = np.array(week.counts), (width - left) / 24, (height - floor) / len(week.days)
    stops, ramp = np.array([own for own, _ in BLUES], float), np.array([rgba(str(own))[:3] for _, own in BLUES])
    shades = np.column_stack([np.interp(counts.ravel() / counts.max(), stops, channel) for channel in ramp.T])
    cells = [(left + hour * across, height - (day + 1) * up) for day, hour in np.ndindex(counts.shape)]
    for (x, y), shade in zip(cells, shades, strict=True):
        paper.box((x, y, across - 0.4, up - 0.4), _colour(shade))
    for day, name in enumerate(week.days):
        paper.write(0, height - (day + 0.5) * up, name[:3], align="left")
    for hour in range(0, 24, 3):
        paper.write(left + hour * across, 2.2, f"{hour:02}:00", align="left")
    x, y = cells[counts.argmax()]
    paper.write(x + across / 2 - 0.2, y + up / 2 - 0.2, str(counts.max()), colour="white", size=6)
