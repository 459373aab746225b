"""Map layers for the sites of a patrol plan. Their lines are not pickable, so streets' names lie over them."""

from collections.abc import Iterable, Sequence

import pydeck

from blackspot.charts.marks import marker_numbers, pixel_markers
from blackspot.charts.style import BLUE, INK, rgba

Point = Sequence[float]


def route_layers(lines: Sequence[Sequence[Point]]) -> list[pydeck.Layer]:
    """Routes, with a dot at each end, since one often starts near where another stops."""
    look = {"get_color": rgba(BLUE, 0.6), "width_min_pixels": 8, "cap_rounded": True, "joint_rounded": True}
    ends = [end for line in lines for end in (line[0], line[-1])]
    ring = {"get_fill_color": rgba("#FFFFFF"), "get_line_color": rgba(BLUE), "line_width_min_pixels": 2}
    return [
        pydeck.Layer("PathLayer", list(lines), id="routes", get_path="-", **look),
        pydeck.Layer("ScatterplotLayer", ends, id="ends", get_position="-", radius_min_pixels=4, stroked=True, **ring),
    ]


def beat_layer(beats: Iterable[tuple[Point, float]]) -> pydeck.Layer:
    """Beats, each given as its centre and its radius in metres."""
    rows = [{"p": list(centre), "r": radius_m} for centre, radius_m in beats]
    look = {"get_fill_color": rgba(BLUE, 0.15), "get_line_color": rgba(BLUE), "line_width_min_pixels": 2}
    return pydeck.Layer("ScatterplotLayer", rows, id="beats", get_position="p", get_radius="r", stroked=True, **look)


def number_layers(sites: Iterable[tuple[int, str, Point]]) -> list[pydeck.Layer]:
    """Markers for sites, each given as its number, name and middle."""
    rows = [
        {"tip": f"{number}. {name}", "label": str(number), "x": x, "y": y, "r": 9, "fill": rgba(INK)}
        for number, name, (x, y) in sites
    ]
    return [pixel_markers(rows, "sites of slots"), marker_numbers(rows, "numbers of slots")]
