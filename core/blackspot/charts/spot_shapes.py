"""Map layers for black spots that are not discs, and for the high-injury network."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import pydeck

from blackspot.charts.style import BLUE, KSI, ORANGE, rgba
from blackspot.spots.find import Spot

if TYPE_CHECKING:
    from blackspot.spots.injury_network import Section

_MOST_CORNERS = 25_000  # under 600 kB, which leaves room for the streets
_FINEST_DEGREES = 1e-5


def outlines(spots: Sequence[Spot], chosen: Spot | None) -> list[pydeck.Layer]:
    """A map layer of the spots' outlines, each with its `rank` as the markers have. With no outlines there is none."""
    drawn = sorted((spot for spot in spots if spot.outline), key=lambda spot: (spot == chosen, -spot.rank))
    if not drawn:
        return []
    import shapely

    parts, owners = shapely.get_parts(_light(shapely.from_wkt([spot.outline for spot in drawn])), return_index=True)
    data = [
        {
            "rings": [shapely.get_coordinates(ring).round(5).tolist() for ring in shapely.get_rings(part)],
            "rank": spot.rank,
            "fill": rgba(BLUE if spot == chosen else ORANGE, 0.2),
            "line": rgba(BLUE if spot == chosen else ORANGE),
            "tip": f"{spot.rank}. {spot.name}\n{spot.crashes:,} crashes",
        }
        for part, spot in zip(parts, (drawn[owner] for owner in owners), strict=True)
    ]
    layer = pydeck.Layer(
        "PolygonLayer",
        data,
        id=f"outlines around {chosen and chosen.rank}",
        get_polygon="rings",
        get_fill_color="fill",
        get_line_color="line",
        line_width_min_pixels=1.5,
        line_width_max_pixels=2,
        pickable=True,
    )
    return [layer]


def network_lines(sections: Sequence["Section"]) -> pydeck.Layer:
    import shapely

    lines = _light([shapely.LineString(section.line) for section in sections])
    data = [
        {"path": shapely.get_coordinates(line).tolist(), "tip": f"{s.rank}. {s.road}\n{s.crashes:,} crashes"}
        for s, line in zip(sections, lines, strict=True)
    ]
    return pydeck.Layer(
        "PathLayer",
        data,
        id="injury network",
        get_path="path",
        get_color=rgba(KSI),
        get_width=12,
        width_min_pixels=3,
        cap_rounded=True,
        pickable=True,
    )


def _light(shapes: Any) -> Any:
    """Coarser, until there are few enough corners to send to a browser."""
    import shapely

    for doublings in range(10):
        simple = shapely.simplify(shapes, _FINEST_DEGREES * 2**doublings)
        if shapely.get_num_coordinates(simple).sum() <= _MOST_CORNERS:
            break
    return simple
