"""The back-test's measure of ground for junctions and sections: metres of street, each carriageway counted."""

import heapq
import math
from collections.abc import Iterable, Iterator, Sequence
from typing import TypeVar

from blackspot.geo.distance import Flat
from blackspot.spots.extents import StreetPlace, Whereabouts
from blackspot.spots.find import MOST_SPOTS, Spot, SpotList, find_spots, spots_from
from blackspot.spots.shapes import Shape
from blackspot.spots.street_places import StreetPlaces, required_places, street_shapes

Place = TypeVar("Place", Spot, Shape)


def street_a_disc_m(found: SpotList) -> float:
    """The mean street in the discs of coverage's list, but for those beyond the streets. A straight road's at least."""
    discs = find_spots(found.selection, top=found.top, radius_m=found.radius_m, method="coverage").spots
    places = required_places(found.selection.version, found.method)
    held = [length for _, length in _with_street(places, discs) if length]
    return max(math.fsum(held) / max(len(held), 1), 2 * found.radius_m)


def on_equal_street(found: SpotList, kinds: Sequence[str], budget_m: float) -> tuple[tuple[Spot, ...], list[float]]:
    """Junctions, sections or both by falling score, just enough to hold this much street, and each one's metres."""
    selection, shapes, lengths = found.selection, [], []
    lists = (_with_street(required_places(selection.version, kind), street_shapes(selection, kind)) for kind in kinds)
    for shape, length in heapq.merge(*lists, key=lambda place: -place[0].score):
        shapes.append(shape)
        lengths.append(length)
        if (budget_m := budget_m - length) <= 0 or len(shapes) == MOST_SPOTS:
            break
    return spots_from(Whereabouts(found.selection), shapes), lengths


def _with_street(places: StreetPlaces, spots: Iterable[Place]) -> Iterator[tuple[Place, float]]:
    import shapely

    lines = places.network.edges.lines
    tree = shapely.STRtree(lines)
    for spot in spots:
        if isinstance(spot.extent, StreetPlace) and spot.extent.kind == "sections":
            yield spot, float(places.open_road_m[places.rows[spot.extent.place_id]])
            continue
        flat = Flat(spot.longitude, spot.latitude)
        disc = shapely.Point(0, 0).buffer(spot.radius_m)
        ground = shapely.from_wkt(spot.outline) if spot.outline else flat.in_degrees(disc)
        yield spot, float(shapely.length(flat.in_metres(shapely.intersection(lines[tree.query(ground)], ground))).sum())
