"""The spots that would warn a driver, and a route past them, as layers of a map."""

from collections.abc import Iterable

import numpy as np
import pydeck
from numpy.typing import NDArray

from blackspot.charts.marks import pixel_markers
from blackspot.charts.style import BLUE, GREY, INK, ORANGE, VERMILION, rgba

# Each kind's colour and radius in pixels. The later are drawn on top.
KINDS = {"Silent": (GREY, 3), "Raised risk": (ORANGE, 5), "High risk": (VERMILION, 7), "A rule fits": (INK, 8)}


def warning_markers(spots: Iterable[tuple[tuple[float, float], str, str]]) -> pydeck.Layer:
    """A map layer of the spots, from each one's position, kind of warning and tooltip."""
    data = [
        {"x": x, "y": y, "fill": rgba(KINDS[kind][0]), "r": KINDS[kind][1], "tip": tip}
        for (x, y), kind, tip in sorted(spots, key=lambda spot: KINDS[spot[1]][1])
    ]
    return pixel_markers(data, "warnings")


def route_line(points: NDArray[np.float64]) -> pydeck.Layer:
    path = points[:: 1 + len(points) // 5000].round(5).tolist()
    return pydeck.Layer("PathLayer", [{"p": path}], id="route", get_path="p", get_color=rgba(BLUE), width_min_pixels=3)
