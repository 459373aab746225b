"""The kinds of map layer that several maps draw. `look` adds to deck.gl's properties, or replaces those set here."""

from typing import Any

import pydeck

from blackspot.charts.style import rgba


def pixel_markers(rows: list[dict[str, Any]], name: str, **look: Any) -> pydeck.Layer:
    """Markers of a fixed size on screen. Each row has `x`, `y`, a `fill`, and a radius `r` in pixels."""
    size = {"get_position": "[x, y]", "get_radius": "r", "radius_units": "'pixels'"}
    edge = {"stroked": True, "get_line_color": rgba("#FFFFFF"), "line_width_min_pixels": 1, "line_width_max_pixels": 1}
    look = size | edge | {"get_fill_color": "fill", "pickable": True} | look
    return pydeck.Layer("ScatterplotLayer", rows, id=name, **look)


def marker_numbers(rows: list[dict[str, Any]], name: str, **look: Any) -> pydeck.Layer:
    """The `label` of each of some `pixel_markers`."""
    return texts(rows, name, "#FFFFFF", **{"get_position": "[x, y]", "get_text": "label", "font_weight": 700} | look)


def texts(rows: list[dict[str, Any]], name: str, colour: str, **look: Any) -> pydeck.Layer:
    """Words. Each row has a position `p` and a text `t`."""
    font = {"get_size": 11, "get_color": rgba(colour), "font_family": "'sans-serif'", "character_set": "'auto'"}
    return pydeck.Layer("TextLayer", rows, id=name, **{"get_position": "p", "get_text": "t"} | font | look)


def polygons(rows: list[dict[str, Any]], name: str, fill: Any, edge: Any, edge_px: float, **look: Any) -> pydeck.Layer:
    """Filled shapes, each with its rings in `p`. `fill` and `edge` are colours, or expressions that give a row's."""
    widths = {"line_width_min_pixels": edge_px, "line_width_max_pixels": edge_px}
    look = {"get_polygon": "p", "get_fill_color": fill, "get_line_color": edge, "pickable": True} | widths | look
    return pydeck.Layer("PolygonLayer", rows, id=name, **look)


def rings_of(polygon: Any, decimals: int) -> list[list[list[float]]]:
    import shapely

    return [shapely.get_coordinates(ring).round(decimals).tolist() for ring in shapely.get_rings(polygon)]
