"""Figures as SVG. They are laid out in millimetres by hand: matplotlib's axes and ticks take five times as long.

Letters are drawn as outlines, so a figure needs no font where it is shown. Since 3.11, matplotlib joins Arabic letters
and writes from the right where a script does.
"""

import io
import math
import threading
import warnings
from functools import lru_cache
from typing import Any

import matplotlib
import matplotlib.figure
import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import LinearSegmentedColormap, to_rgb

from blackspot.charts.style import BLUES, GREY, INK
from blackspot.report.collision_drawing import draw_collisions
from blackspot.report.figures import CollisionDiagram, Columns, Figure, Week
from blackspot.report.map_drawing import draw_map
from blackspot.report.pen import POINTS, SOFT, boxes, with_halos, write

_MM_AN_INCH, _LETTER_MM = 25.4, 1.5
_drawing = threading.Lock()  # matplotlib's settings are shared by all threads


@lru_cache(maxsize=128)
def svg(figure: Figure) -> str:
    settings: Any = {"svg.hashsalt": "blackspot", "svg.fonttype": "path", "font.family": "DejaVu Sans"}
    settings |= {"text.parse_math": False, "text.usetex": False, "svg.image_inline": True, "savefig.bbox": None}
    with _drawing, matplotlib.rc_context(settings), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        width, height = figure.size_mm
        sheet = matplotlib.figure.Figure((width / _MM_AN_INCH, height / _MM_AN_INCH))
        paper = sheet.add_axes((0, 0, 1, 1), xlim=(0, width), ylim=(0, height), autoscale_on=False)
        paper.set_axis_off()
        if isinstance(figure, Columns):
            _columns(paper, figure)
        elif isinstance(figure, Week):
            _week(paper, figure)
        elif isinstance(figure, CollisionDiagram):
            draw_collisions(paper, figure)
        else:
            draw_map(paper, figure)
        sink = io.StringIO()
        sheet.savefig(
            sink, format="svg", transparent=True, metadata=dict.fromkeys(("Date", "Creator", "Format", "Type"))
        )
    return with_halos(sink.getvalue()[sink.getvalue().index("<svg") :])


def _columns(paper: Axes, chart: Columns) -> None:
    (width, height), floor = chart.size_mm, 5.5
    keyed = [*chart.bars, *([chart.line] if chart.line else [])]
    keyed = keyed if len(keyed) > 1 else []
    values = [value or 0 for series in (*chart.bars, *keyed) for value in series.values]
    step, scale = width / max(len(chart.labels), 3), (height - floor - 4 - 4.2 * len(keyed)) / max(*values, 1)
    for series in chart.bars:
        drawn = [(i, value) for i, value in enumerate(series.values) if value]
        colours = [1 - (1 - np.array(to_rgb(series.colour))) * (0.4 if i in chart.pale else 1) for i, _ in drawn]
        boxes(paper, [((i + 0.14) * step, floor, 0.72 * step, value * scale) for i, value in drawn], colours)
    paper.plot([0, width], [floor, floor], color=GREY, linewidth=0.5)
    if chart.line:
        heights = floor + np.array(chart.line.values, dtype=float) * scale
        paper.plot((np.arange(len(heights)) + 0.5) * step, heights, color=chart.line.colour, linewidth=1)

    counts = ["–" if value is None else f"{value:,.0f}" for value in chart.bars[0].values]
    for texts, on_top in ((counts, True), (chart.labels, False)):
        needed_mm = _LETTER_MM * max(map(len, texts)) + 1.4
        size = min(POINTS, max(5.5, POINTS * step / needed_mm))
        every = math.ceil(needed_mm * size / POINTS / step - 1e-6)
        for i in range(len(texts) - 1, -1, -every):
            y = floor + (chart.bars[0].values[i] or 0) * scale + 2 if on_top else floor - 3
            x = min(max((i + 0.5) * step, needed_mm * size / POINTS / 2), width - needed_mm * size / POINTS / 2)
            halo = {"bbox": {"color": "white", "pad": 0.3, "alpha": 0.8, "linewidth": 0}} if chart.line else {}
            write(paper, x, y, texts[i], size=size, color=INK if on_top else SOFT, **halo)
    for row, series in enumerate(keyed):
        y, thickness = height - 1.8 - 3.6 * row, 0.4 if series is chart.line else 2.2
        boxes(paper, [(0, y - thickness / 2, 3.4, thickness)], series.colour)
        write(paper, 4.6, y, series.name, ha="left")


def _week(paper: Axes, week: Week) -> None:
    (width, height), left, floor = week.size_mm, 9, 5
    counts, across, up = np.array(week.counts), (width - left) / 24, (height - floor) / len(week.days)
    ramp = LinearSegmentedColormap.from_list("blues", [str(colour) for _, colour in BLUES])
    cells = [(left + hour * across, height - (day + 1) * up) for day, hour in np.ndindex(counts.shape)]
    boxes(paper, [(x, y, across - 0.4, up - 0.4) for x, y in cells], ramp(counts.ravel() / counts.max()))
    for day, name in enumerate(week.days):
        write(paper, 0, height - (day + 0.5) * up, name[:3], ha="left")
    for hour in range(0, 24, 3):
        write(paper, left + hour * across, 2.2, f"{hour:02}:00", ha="left")
    x, y = cells[counts.argmax()]
    write(paper, x + across / 2 - 0.2, y + up / 2 - 0.2, str(counts.max()), color="white", size=6)
