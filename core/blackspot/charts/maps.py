"""Maps. Each is readable with no base map, from its own crashes and whatever roads and areas the dataset has."""

import html
import json
import math
from base64 import b64encode
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pyarrow as pa
import pydeck

from blackspot.charts.encoding import CompactDeck
from blackspot.charts.marks import marker_numbers, pixel_markers, polygons, rings_of
from blackspot.charts.scale_bar import scale_bar
from blackspot.charts.style import BLUE, GREY, INK, ORANGE, PAPER, SEVERITY_COLOURS, rgba
from blackspot.charts.tiles import NO_TILES
from blackspot.geo.boxes import Bounds
from blackspot.geo.mercator import View
from blackspot.records.fields import FIELDS
from blackspot.records.version import Version
from blackspot.spots.find import Spot
from blackspot.store.queries.cells import Cells
from blackspot.store.queries.coarse import Square
from blackspot.store.results import cached

SQUARES = "map squares"
_MARKERS_KEPT_CLEAR = 11  # the chosen spot, and those with a rank on them


@dataclass(frozen=True)
class Backdrop:
    """What lies under a map's data. `tiles` is NO_TILES, or the address of a map style or of {z}/{x}/{y} images.

    The streets and areas are those of `version`. Names keep clear of `markers`, and around the first of these the
    streets are drawn in full detail. `outline` is the filter's place, as WKT.
    """

    bounds: Bounds
    tiles: str
    version: Version | None = None
    markers: tuple[tuple[float, float], ...] = ()
    outline: str = ""


def deck(
    backdrop: Backdrop, layers: Sequence[pydeck.Layer | list[pydeck.Layer]], size_px: tuple[int, int]
) -> pydeck.Deck:
    """A map. Its `description` is the credit that its streets need, as HTML."""
    drawn = [layer for part in layers for layer in (part if isinstance(part, list) else [part])]
    fitted, version, credit = View.fitting(backdrop.bounds, size_px), backdrop.version, ""
    zoom = round(min(math.log2(0.94 * fitted.scale * math.tau / 512), 17.5), 2)
    shown = replace(fitted, scale=512 * 2**zoom / math.tau)
    [(longitude, latitude)] = shown.degrees([np.divide(size_px, 2)]).round(9).tolist()
    if version and version.overlay:
        from blackspot.charts.ground import ground_layers, name_layers  # datasets without layers do not pay for Shapely
        from blackspot.layers.backdrop import detail, ground

        washes = next((i for i, layer in enumerate(drawn) if getattr(layer, "pickable", False)), len(drawn))
        heat = max((i + 1 for i, layer in enumerate(drawn[:washes]) if layer.type == "BitmapLayer"), default=0)
        over_tiles = backdrop.tiles != NO_TILES
        close = detail(version, shown, backdrop.markers[0]) if backdrop.markers and not over_tiles else None
        grounds = [ground(version, shown), *([close] if close else [])]
        streets = [layer for own in grounds for layer in cached(ground_layers, own, thin=over_tiles or heat > 0)]
        labels = [label for own in grounds for label in own.labels if not over_tiles]
        names = name_layers(labels, backdrop.markers[:_MARKERS_KEPT_CLEAR])
        drawn = [*drawn[:heat], *streets, *drawn[heat:washes], *names, *drawn[washes:]]
        credit = html.escape(version.layer_credit)
    if backdrop.outline:
        drawn.append(_place_edge(backdrop.outline))
    return CompactDeck(
        [*([_paper()] if backdrop.tiles == NO_TILES else []), *drawn, *scale_bar(shown)],
        initial_view_state=pydeck.ViewState(longitude=longitude, latitude=latitude, zoom=zoom),
        tooltip={"text": "{tip}"},
        description=credit or None,
        **_base_map(backdrop.tiles),
    )


def _place_edge(wkt: str) -> pydeck.Layer:
    import shapely

    shape = shapely.from_wkt(wkt)
    paths = [{"path": ring} for ring in rings_of(shapely.get_parts(shape.simplify(max(2e-6, shape.length / 1e5))), 6)]
    return pydeck.Layer(
        "PathLayer", paths, id="filter's place", get_color=rgba(BLUE), width_min_pixels=2, width_max_pixels=2
    )


def _base_map(tiles: str) -> dict[str, Any]:
    if tiles == NO_TILES:
        return {"map_provider": None}  # naming any style, even None, makes Streamlit fetch its own
    if "{z}" in tiles:
        source = {"type": "raster", "tiles": [tiles], "tileSize": 256}
        style = {"version": 8, "sources": {"own": source}, "layers": [{"id": "own", "type": "raster", "source": "own"}]}
        tiles = "data:application/json;base64," + b64encode(json.dumps(style).encode()).decode()
    return {"map_provider": "maplibre", "map_style": tiles}


def _paper() -> pydeck.Layer:
    """With no base map, a tint shows where the map ends."""
    world = [[[-180, -85], [180, -85], [180, 85], [-180, 85]]]
    return pydeck.Layer("SolidPolygonLayer", world, id="paper", get_polygon="-", get_fill_color=rgba(PAPER))


def faint_crashes(cells: Cells) -> pydeck.Layer:
    """A background layer of faint dots for crashes. Enough of them trace the roads."""
    positions = list(zip(cells.table["longitude"].to_pylist(), cells.table["latitude"].to_pylist(), strict=True))
    return pydeck.Layer(
        "ScatterplotLayer",
        positions,
        id="crashes",
        get_position="-",
        get_fill_color=rgba(GREY, 0.45),
        get_radius=3,
        radius_min_pixels=1,
        radius_max_pixels=3,
    )


def map_squares(squares: Sequence[Square]) -> list[pydeck.Layer]:
    """Crashes known only to a map square, as that square: the more it holds, the deeper its blue."""
    if not squares:
        return []
    most = max(10, *(square.weight for square in squares))
    data = [
        {
            "p": [[round(x, 5), round(y, 5)] for x, y in square.shape.minimum_rotated_rectangle.exterior.coords[:4]],
            "a": round(20 + 150 * square.weight / most),
            "tip": f"Map square {square.name}\nCrashes somewhere in it: {square.crashes:,}",
        }
        for square in squares
    ]
    return [polygons(data, SQUARES, "[{}, {}, {}, a]".format(*rgba(BLUE)), rgba(BLUE, 0.5), 1)]


def dots(cells: Cells) -> list[pydeck.Layer]:
    """Crashes as dots, whose area grows with the count in their cell. Map squares lie beneath the dots."""
    xs, ys, counts = (cells.table[name].to_pylist() for name in ("longitude", "latitude", "crashes"))
    most = max([40, *counts])
    data = [
        {"x": x, "y": y, "r": round(1.3 + 9 * math.sqrt(count / most), 1), "tip": count}
        for x, y, count in zip(xs, ys, counts, strict=True)
    ]
    return [*map_squares(cells.squares), pixel_markers(data, "dots", get_fill_color=rgba(BLUE, 0.45), stroked=False)]


def spot_markers(spots: Sequence[Spot], chosen: Spot) -> list[pydeck.Layer]:
    """Markers for spots, with ranks on the first ten and the chosen one. Each has its own layers, to hide those below.

    Streamlit dims a map for as long as a clicked layer exists, so the layers are named anew for each chosen spot.
    """
    most = max(1, *(spot.crashes for spot in spots))
    data: list[dict[str, Any]] = [
        {
            "x": spot.longitude,
            "y": spot.latitude,
            "rank": spot.rank,
            "label": str(spot.rank),
            "r": 12 if spot is chosen else 10 if spot.rank <= 10 else round(2 + 6 * math.sqrt(spot.crashes / most), 1),
            "fill": rgba(BLUE) if spot is chosen else rgba(ORANGE, 0.9),
            "ink": rgba("#FFFFFF" if spot is chosen else INK),
            "tip": f"{spot.rank}. {spot.name}\n{spot.crashes:,} crashes",
        }
        for spot in sorted(spots, key=lambda spot: (spot is chosen, -spot.rank))
    ]
    layers = [pixel_markers([row for row in data if row["r"] < 10], f"spots around {chosen.rank}")]
    for position, row in enumerate(row for row in data if row["r"] >= 10):
        rank = marker_numbers([row], f"rank {position}", get_size=12, get_color="ink")
        layers += [pixel_markers([row], f"spot {row['rank']} around {chosen.rank}"), rank]
    return layers


def disc(spot: Spot) -> pydeck.Layer:
    return pydeck.Layer(
        "ScatterplotLayer",
        [[spot.longitude, spot.latitude]],
        id="disc",
        get_position="-",
        get_radius=spot.radius_m,
        get_fill_color=rgba(BLUE, 0.08),
        stroked=True,
        get_line_color=rgba(BLUE),
        line_width_min_pixels=2,
    )


def crashes_by_severity(records: pa.Table) -> pydeck.Layer:
    """Crashes coloured by `severity`, the worst on top. It also needs `crash_id`, `date` and the coordinates."""
    order = list(SEVERITY_COLOURS)
    data = [
        {
            "x": row["longitude"],
            "y": row["latitude"],
            "fill": rgba(SEVERITY_COLOURS[row["severity"]]),
            "tip": " · ".join(
                str(part) for part in (row["crash_id"], row["date"], FIELDS["severity"].word(row["severity"])) if part
            ),
        }
        for row in sorted(records.to_pylist(), key=lambda row: -order.index(row["severity"]))
        if row["longitude"] is not None
    ]
    return pixel_markers(data, "records", get_radius=5, get_line_color=rgba(INK, 0.5), line_width_min_pixels=0.5)
