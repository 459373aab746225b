"""A page map's areas, streets, landmarks and names, as layers."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
import pydeck
from numpy.typing import NDArray

from blackspot.charts.encoding import Encoded
from blackspot.charts.letters import letter_by_letter
from blackspot.charts.marks import texts
from blackspot.charts.style import GREY, INK, LABEL_COLOURS, PAPER, SYMBOLS, rgba
from blackspot.geo.distance import EQUATORIAL_RADIUS_M
from blackspot.geo.mercator import mercator
from blackspot.layers.backdrop import Ground
from blackspot.layers.map_labels import LETTER_PX, MapLabel, text_px
from blackspot.layers.street_map import GRADES, StreetMap, corners

_BOX_HEIGHTS_PX = (32, 72, 140, 280)
_MARKER_PX = 13


def ground_layers(ground: Ground, *, thin: bool) -> list[pydeck.Layer]:
    """The layers beneath a map's data. Streets are `thin` dark lines where they lie over a base map or over heat."""
    found = []
    if ground.patch:
        west, south, east, north = ground.patch
        patch = [[[west, south], [east, south], [east, north], [west, north]]]
        found.append(pydeck.Layer("SolidPolygonLayer", patch, id="patch", get_polygon="-", get_fill_color=rgba(PAPER)))
    if len(ground.areas):
        found.append(_paths("areas", _flat(ground.areas), rgba(GREY, 0.4), get_width=0, width_min_pixels=1))
    if ground.streets:
        name = "close streets" if ground.patch else "streets"
        found += _streets(ground.streets, name, cased=ground.cased and not thin, thin=thin)
        found += [_symbols(ground.streets)] if ground.cased and ground.streets.symbols else []
    return found


def _flat(lines: NDArray[np.object_]) -> Encoded:
    return Encoded([line.round(5).ravel().tolist() for line in corners(lines)])


def _paths(name: str, paths: Encoded, colour: list[int], **look: Any) -> pydeck.Layer:
    return pydeck.Layer(
        "PathLayer", paths, id=name, get_path="-", position_format="'XY'", get_color=colour, joint_rounded=True, **look
    )


def _streets(streets: StreetMap, name: str, *, cased: bool, thin: bool) -> list[pydeck.Layer]:
    """Level by level, all the casings and then all the fills, so that streets join and a bridge passes over."""
    drawn = []
    for own in streets.strokes:
        grade, paths, key = GRADES[own.grade], _flat(own.lines), f"{name} {own.grade} {own.level}"
        colour = rgba("#56606B" if own.level > 0 and cased else grade.casing, 0.4 if own.level < 0 else 1)
        colour = rgba(INK, 0.25 + 0.2 * (own.grade < 3)) if thin else colour
        look = {
            "width_min_pixels": grade.least_px,
            "width_max_pixels": 40 if cased else grade.least_px * (1 if thin else 4),
        }
        casing = _paths(key, paths, colour, get_width=grade.width_m + 1.5, cap_rounded=own.level == 0, **look)
        drawn.append((own.level, 0, casing))
        if cased:
            fill = rgba(PAPER if own.level < 0 else grade.fill)
            look = {"get_width": grade.width_m - 0.5, "width_max_pixels": 37, "cap_rounded": True}
            drawn.append((own.level, 1, _paths(f"{key} fill", paths, fill, **look)))
    return [layer for *_, layer in sorted(drawn, key=lambda own: own[:2])]


def _symbols(streets: StreetMap) -> pydeck.Layer:
    """Landmarks as small rings, which cannot be taken for crashes. Pointing at one says what it is."""
    rows = [
        {
            "p": [own.longitude, own.latitude],
            "c": rgba(SYMBOLS[own.kind][2]),
            "tip": ": ".join(filter(None, (SYMBOLS[own.kind][0], own.name))),
        }
        for own in streets.symbols
    ]
    look = {"get_radius": 2, "radius_max_pixels": 3.5, "get_line_width": 1, "line_width_max_pixels": 1.5}
    return pydeck.Layer(
        "ScatterplotLayer",
        rows,
        id="landmarks",
        get_position="p",
        get_line_color="c",
        get_fill_color=rgba("#FFFFFF"),
        stroked=True,
        pickable=True,
        **look,
    )


def name_layers(labels: Sequence[MapLabel], markers: Sequence[tuple[float, float]]) -> list[pydeck.Layer]:
    """The names, each hidden until the map is zoomed in far enough for it to clear the others and the `markers`.

    A TextLayer hides a text whose content box, given in metres, is on screen less high than the layer's cut-off.
    """
    rows: dict[tuple[int, str], list[dict[str, Any]]] = {}
    for own, scale in zip(labels, _clear_of(labels, markers), strict=True):
        if not (text := letter_by_letter(own.text)):
            continue
        high_px = 1.15 * text_px(own.text) * abs(math.sin(math.radians(own.angle))) + 2 * LETTER_PX
        box_px = next((px for px in _BOX_HEIGHTS_PX if px >= high_px), _BOX_HEIGHTS_PX[-1])
        slack = 1.7 if scale == labels[0].scale else 1.12  # at first sight, names near the edge show too
        box_m = slack * box_px * EQUATORIAL_RADIUS_M * math.cos(math.radians(own.latitude)) / scale
        row = {"p": [round(own.longitude, 5), round(own.latitude, 5)], "t": text, "a": own.angle, "h": round(box_m)}
        rows.setdefault((box_px, LABEL_COLOURS[own.kind]), []).append(row)
    return [
        texts(
            own,
            f"names {box_px} {colour}",
            colour,
            get_angle="a",
            get_size=LETTER_PX,
            get_content_box="[0, -h / 2, -1, h]",
            content_cutoff_pixels=[0, box_px],
            font_settings={"sdf": True, "fontSize": 40, "buffer": 8, "radius": 14, "smoothing": 0.2},
            outline_width=7,
            outline_color=rgba("#FFFFFF"),
        )
        for (box_px, colour), own in rows.items()
    ]


def _clear_of(labels: Sequence[MapLabel], markers: Sequence[tuple[float, float]]) -> list[float]:
    """The scale from which each name is shown. Zooming in moves the markers away from it."""
    places, scales = mercator([(own.longitude, own.latitude) for own in labels]), [own.scale for own in labels]
    turns = np.exp(-1j * np.radians([own.angle for own in labels]))
    apart = ((mercator(markers) - places[:, None]) @ (1, 1j)) * turns[:, None]
    halves = np.array([text_px(own.text) / 2 for own in labels])[:, None]
    along = (halves + _MARKER_PX) / np.maximum(abs(apart.real), 1e-9)
    across = (LETTER_PX / 2 + _MARKER_PX) / np.maximum(abs(apart.imag), 1e-9)
    return np.maximum(scales, np.minimum(along, across).max(axis=1, initial=0)).tolist()
