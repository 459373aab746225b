"""Map layers for the routes of a patrol plan."""

from collections.abc import Iterable, Sequence

import pydeck

from blackspot.charts.maps import pixel_markers
from blackspot.charts.style import BLUE, INK, rgba


def route_layers(routes: Iterable[tuple[int, str, Sequence[tuple[float, float]]]]) -> list[pydeck.Layer]:
    """Each route, given as its number, name and line, with the number in its middle."""
    rows, numbers = [], []
    for number, name, line in routes:
        tip, (x, y) = f"{number}. {name}", line[len(line) // 2]
        rows.append({"tip": tip, "path": line})
        numbers.append({"tip": tip, "label": str(number), "x": x, "y": y, "r": 9, "fill": rgba(INK)})
    look = {"get_color": rgba(BLUE), "width_min_pixels": 4, "cap_rounded": True, "joint_rounded": True}
    font = {"get_size": 11, "get_color": rgba("#FFFFFF"), "font_family": "'sans-serif'", "font_weight": 700}
    return [
        pydeck.Layer("PathLayer", rows, id="routes", get_path="path", pickable=True, **look),
        pixel_markers(numbers, "numbers of routes"),
        pydeck.Layer("TextLayer", numbers, id="route numbers", get_position="[x, y]", get_text="label", **font),
    ]
