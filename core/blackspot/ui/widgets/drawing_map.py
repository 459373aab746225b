"""The map that is drawn on: a component of our own, in `data/drawing_map/`, and what it is sent.

Its code and data travel in the session's own connection. It fetches nothing, and so has no base map.
"""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np
import shapely
import streamlit as st
from numpy.typing import NDArray

from blackspot.geo.mercator import View
from blackspot.layers.map_labels import Lettering
from blackspot.layers.street_map import GRADES, corners, street_map
from blackspot.records.selection import Selection
from blackspot.records.version import Version
from blackspot.shipped import DATA_FOLDER
from blackspot.sites.drawing import Point
from blackspot.store.queries.cells import cells, inside, precise
from blackspot.ui.state.cache import cached

SIZE_PX = (670, 450)  # the width is a guess, until the browser tells
_LARGEST_PX = 4000
_MARGIN_PX = 250  # sent beyond the view, so that a short drag shows no blank
# A corner or a dot takes at most 30 bytes, so together these stay under 1 MB.
_MOST_CORNERS, _MOST_DOTS, _MOST_NAMES = 24_000, 6000, 150
_TOOLS_PX = (210, 50)

_mount = st.components.v2.component(
    "drawing_map",
    **{kind: (DATA_FOLDER / f"drawing_map/map.{kind}").read_text(encoding="utf-8") for kind in ("html", "css", "js")},  # type: ignore[arg-type]
)


def drawing_map(
    selection: Selection,
    key: str,
    view: View,
    *,
    kind: str,
    points: Sequence[Point],
    edition: str,
    outline: shapely.Geometry | None,
    on_clicks: Callable[[object], None],
    on_view: Callable[[View], None],
) -> None:
    """Show the map. The browser keeps its own view and points, and takes `points` only when `edition` is new.

    `on_clicks` gets the points as the browser sent them, unchecked.
    """

    def clicked() -> None:
        sent = st.session_state[key].get("clicks")
        if isinstance(sent, dict) and sent.get("edition") == edition:
            on_clicks(sent.get("points"))

    def moved() -> None:
        if seen := view_from(st.session_state[key].get("view")):
            on_view(seen)

    rings = shapely.get_rings(shapely.get_parts(outline))
    shape = {"kind": kind, "points": list(points), "edition": edition, "outline": _lists(rings, 6)}
    ground = cached(_ground, selection.version, view) | {"crashes": cached(_dots, selection, view), "view": view.box}
    _mount(
        key=key,
        data=ground | shape | {"height": SIZE_PX[1], "size": view.size},
        on_clicks_change=clicked,
        on_view_change=moved,
    )


def view_from(sent: Any) -> View | None:
    """The view that a browser reports, or None if it is no view."""
    with suppress(TypeError, ValueError, KeyError, OverflowError):
        west, south, east, north = np.clip(np.array(sent["box"], float), (-360, -89) * 2, (360, 89) * 2).tolist()
        width, height = map(int, sent["size"])
        if west < east and south < north and 0 < width <= _LARGEST_PX and 0 < height <= _LARGEST_PX:
            return View.fitting((west, south, east, north), (width, height))
    return None


def _widened(view: View) -> View:
    return replace(view, size=(view.size[0] + 2 * _MARGIN_PX, view.size[1] + 2 * _MARGIN_PX))


def _ground(version: Version, view: View) -> dict[str, Any]:
    if (streets := street_map(version, _widened(view).box, view.metres_a_px, _MOST_CORNERS)) is None:
        return {"streets": [], "names": [], "credit": ""}
    lettering = Lettering(view)
    lettering.reserve((_TOOLS_PX[0] / 2, view.size[1] - _TOOLS_PX[1] / 2), *_TOOLS_PX)
    lettering.add_map(streets, _MOST_NAMES)
    return {
        "streets": [
            {name: getattr(GRADES[own.grade], name) for name in ("casing", "fill", "width_m", "least_px")}
            | {"lines": _lists(own.lines, 5)}
            for own in streets.strokes
        ],
        "names": [
            {"text": own.text, "at": (own.longitude, own.latitude), "angle": own.angle, "scale": np.radians(own.scale)}
            for own in lettering.labels
        ],
        "credit": version.layer_credit,
    }


def _dots(selection: Selection, view: View) -> list[list[float]]:
    table = cells(inside(precise(replace(selection, grouping=None)), _widened(view).box), most=_MOST_DOTS).table
    return np.column_stack([table[name].to_numpy() for name in ("longitude", "latitude", "crashes")]).tolist()


def _lists(lines: NDArray[np.object_], decimals: int) -> list[list[list[float]]]:
    return [line.round(decimals).tolist() for line in corners(lines)]
