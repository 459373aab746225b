"""The geometry of sites: outline, centre, area, bounding box, and the distance between two."""

import math
from collections.abc import Sequence
from functools import lru_cache

import shapely

from blackspot.geo.boxes import Bounds
from blackspot.geo.distance import SHORTEST_DEGREE_OF_LATITUDE_M, Flat
from blackspot.records.version import Version
from blackspot.sites.site import Part, Site
from blackspot.spots.extents import BetweenPosts, StreetPlace, road_code
from blackspot.spots.street_names import street_names


@lru_cache(maxsize=4096)
def outline(parts: tuple[Part, ...]) -> shapely.Geometry:
    """A site's outline in degrees, with a polygon for each disc. It is empty if there are no coordinates."""
    shapes = [
        shapely.from_wkt(part.outline)
        if part.outline
        else Flat(part.longitude, part.latitude).in_degrees(shapely.Point(0, 0).buffer(part.radius_m))
        for part in parts
        if part.longitude is not None and part.latitude is not None
    ]
    return shapely.union_all(shapes)


def centre(parts: tuple[Part, ...]) -> tuple[float, float] | None:
    if len(parts) == 1 and parts[0].longitude is not None and parts[0].latitude is not None:
        return parts[0].longitude, parts[0].latitude
    middle = outline(parts).centroid
    return None if middle.is_empty else (round(middle.x, 6), round(middle.y, 6))


@lru_cache(maxsize=4096)
def area_m2(parts: tuple[Part, ...]) -> float:
    """A site's area. Equal discs have exactly equal areas, wherever they are."""
    if (middle := centre(parts)) is None:
        return sum(part.length_m for part in parts)  # as if a metre wide
    if len(parts) == 1 and not parts[0].outline:
        return math.pi * parts[0].radius_m ** 2
    return Flat(*middle).in_metres(outline(parts)).area


def frame(parts: tuple[Part, ...], margin_m: float) -> Bounds | None:
    if (middle := centre(parts)) is None:
        return None
    flat = Flat(*middle)
    return flat.in_degrees(flat.in_metres(outline(parts)).envelope.buffer(margin_m)).bounds


def gap_m(first: tuple[Part, ...], second: tuple[Part, ...]) -> float:
    """The distance between the nearest edges of two sites."""
    if (middle := centre(first)) is None or centre(second) is None:
        return min((_apart_on_a_road_m(a, b) for a in first for b in second), default=math.inf)
    flat = Flat(*middle)
    return flat.in_metres(outline(first)).distance(flat.in_metres(outline(second)))


def are_within(first: tuple[Part, ...], second: tuple[Part, ...], metres: float) -> bool:
    """Whether two sites are at most `metres` apart. Most pairs are ruled out by their latitudes alone."""
    least_m = (
        abs(a.centre[1] - b.centre[1]) * SHORTEST_DEGREE_OF_LATITUDE_M - a.radius_m - b.radius_m
        for a in first
        for b in second
    )
    return not all(apart_m > metres + 1 for apart_m in least_m) and gap_m(first, second) <= metres


def _apart_on_a_road_m(first: Part, second: Part) -> float:
    """Negative where the stretches overlap."""
    a, b = first.extent, second.extent
    if isinstance(a, BetweenPosts) and isinstance(b, BetweenPosts) and road_code(a.road) == road_code(b.road):
        return (max(a.from_cm, b.from_cm) - min(a.before_cm, b.before_cm)) / 100
    return math.inf


def site_at(part: Part, sites: Sequence[Site]) -> Site | None:
    """The site that has this part, or else one that shares over half of the larger of the two.

    A spot's centre moves a few metres as crashes come in, and it is still the place that was kept.
    """
    own = outline((part,))

    def is_near(kept: Part) -> bool:
        if own.is_empty:
            return -2 * _apart_on_a_road_m(part, kept) > max(part.length_m, kept.length_m)
        other = outline((kept,))
        return own.intersects(other) and 2 * own.intersection(other).area > max(own.area, other.area)

    exact = [site for site in sites if part in site.parts]
    return next(iter(exact or (s for s in sites if any(map(is_near, s.parts)))), None)


def described(parts: tuple[Part, ...], version: Version | None = None) -> str:
    """Where a site is, in words that complete "12 crashes ...", such as "within 50 m of 53.80000, -1.54000".

    The streets of a `version` add the name of its junction or section.
    """
    middle, length_m = centre(parts), sum(part.length_m for part in parts)
    where = f"{middle[1]:.5f}, {middle[0]:.5f}" if middle else ""
    if middle and version and (streets := street_names(version)) and (found := streets.at(*middle, 0)):
        where += f", at {found.name}"
    around = where and f" around {where}"
    if len(parts) > 1:
        return f"in {len(parts)} merged parts{around}"
    if length_m:
        return f"along {length_m:,.0f} m of road{around}"
    if isinstance(parts[0].extent, StreetPlace):
        return f"at the junction{around}"
    if parts[0].outline:
        return f"in {area_m2(parts) / 1e4:,.2f} hectares{around}"
    return f"within {parts[0].radius_m:g} m of {where}"
