"""Map layers for black spots that are not discs, and for marked lengths of street."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import pydeck

from blackspot.charts.marks import polygons, rings_of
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

    parts, owners = shapely.get_parts(light(shapely.from_wkt([spot.outline for spot in drawn])), return_index=True)
    data = [
        {
            "p": rings_of(part, 5),
            "rank": spot.rank,
            "fill": rgba(BLUE if spot == chosen else ORANGE, 0.2),
            "line": rgba(BLUE if spot == chosen else ORANGE),
            "tip": f"{spot.rank}. {spot.name}\n{spot.crashes:,} crashes",
        }
        for part, spot in zip(parts, (drawn[owner] for owner in owners), strict=True)
    ]
    return [polygons(data, f"outlines around {chosen and chosen.rank}", "fill", "line", 2, line_width_min_pixels=1.5)]


def network_lines(sections: Sequence["Section"]) -> pydeck.Layer:
    import shapely

    lines = light([shapely.LineString(section.line) for section in sections])
    tips = [f"{own.rank}. {own.road}\n{own.crashes:,} crashes" for own in sections]
    return marked_streets(lines, tips, KSI, "injury network")


def marked_streets(lines: Any, tips: Sequence[str], colour: str, name: str) -> pydeck.Layer:
    """A map layer of lengths of street in one colour, each with its tip."""
    import shapely

    paths = (shapely.get_coordinates(line).round(5).tolist() for line in lines)
    return pydeck.Layer(
        "PathLayer",
        [{"path": path, "tip": tip} for path, tip in zip(paths, tips, strict=True)],
        id=name,
        get_path="path",
        get_color=rgba(colour),
        get_width=12,
        width_min_pixels=3,
        cap_rounded=True,
        pickable=True,
    )


def light(shapes: Any, most_corners: int = _MOST_CORNERS) -> Any:
    """Coarser, until there are few enough corners to send to a browser."""
    import shapely

    for doublings in range(10):
        simple = shapely.simplify(shapes, _FINEST_DEGREES * 2**doublings)
        if shapely.get_num_coordinates(simple).sum() <= most_corners:
            break
    return simple
