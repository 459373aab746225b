"""A map's scale bar. Streamlit's maps have no such control, so it lies on the ground, and stays true at any zoom."""

import math

import pydeck

from blackspot.charts.marks import texts
from blackspot.charts.style import INK, rgba
from blackspot.geo.distance import degree_lengths_m
from blackspot.geo.mercator import View

_LONGEST_PX, _ABOVE_EDGE_PX, _TICK_PX = 90, 12, 5
_INSET = 0.06  # of the width, since a page may give a map a little less than it was fitted to


def scale_bar(view: View) -> list[pydeck.Layer]:
    """A bar of 1, 2 or 5 times a power of ten metres, in the lower left corner of the opening view."""
    left = _INSET * view.size[0]
    corners = [(left, _ABOVE_EDGE_PX), (left + _LONGEST_PX, _ABOVE_EDGE_PX + _TICK_PX)]
    (west, south), (furthest, north) = view.degrees(corners).tolist()
    degree_m = degree_lengths_m(south)[0]
    room_m = (furthest - west) * degree_m
    power = 10 ** math.floor(math.log10(room_m))
    metres = power * max(step for step in (1, 2, 5) if step == 1 or step * power <= room_m)
    east = west + metres / degree_m
    bar = {"path": [[west, north], [west, south], [east, south], [east, north]]}
    label = {"p": [(west + east) / 2, south], "t": f"{metres:g} m" if metres < 1000 else f"{metres / 1000:,g} km"}
    return [
        pydeck.Layer("PathLayer", [bar], id="scale bar", get_color=rgba(INK), width_min_pixels=1.5, width_max_pixels=2),
        texts([label], "scale bar's length", INK, get_size=12, get_pixel_offset=[0, -10]),
    ]
