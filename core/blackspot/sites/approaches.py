"""Where on a site each crash belongs, and the arms by which traffic reaches that place."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import permutations

import numpy as np
import shapely
from numpy.typing import NDArray

from blackspot.geo.distance import Flat
from blackspot.records.version import Version
from blackspot.sites import geometry
from blackspot.sites.site import Part
from blackspot.streets.network import network_of
from blackspot.streets.parts import StreetNetwork

TOLERANCE_DEGREES = 50  # a little over one compass point
_CLEARLY_DEGREES = 6
_JUNCTION_REACH_M, _LONG_M, _LEAST_STRETCH_M, _MOST_STRETCHES = 45, 220, 80, 5
_ON_THE_STREET_M = 25


@dataclass(frozen=True)
class Node:
    """A junction or a stretch of road, at `at` metres east and north of the site's centre.

    `arms` are bearings away from it, and `names` are their streets', where known. `radius_m` is that of a junction.
    """

    at: tuple[float, float]
    arms: tuple[float, ...]
    names: tuple[str, ...] = ()
    radius_m: float = 0.0

    def arms_for(self, bearings: Sequence[float]) -> tuple[float, ...] | None:
        """The arms that best fit one or two bearings and the angle between them. Two bearings get two arms.

        It is None if no arms are within the tolerance, or if others fit about as well.
        """
        wanted, fits = list(dict.fromkeys(bearings)), []
        for arms in permutations(self.arms, len(wanted)):
            if max(gaps := list(map(_apart, wanted, arms))) <= TOLERANCE_DEGREES:
                fits.append((math.hypot(*gaps, _apart(wanted[-1] - wanted[0], arms[-1] - arms[0])), arms))
        fits.sort()
        if not fits or (len(fits) > 1 and fits[1][0] - fits[0][0] < _CLEARLY_DEGREES):
            return None
        return tuple(fits[0][1][wanted.index(bearing)] for bearing in bearings)


COMPASS_ROSE = Node((0, 0), tuple(range(0, 360, 45)))


def _apart(first: float, second: float) -> float:
    return abs((first - second + 180) % 360 - 180)


def is_long(parts: tuple[Part, ...]) -> bool:
    """Whether the site is too long to draw as one junction."""
    middle = geometry.centre(parts)
    outline = Flat(*middle).in_metres(geometry.outline(parts)) if middle else shapely.Point(0, 0)
    return 2 * shapely.minimum_bounding_radius(outline) > _LONG_M


def nodes_of(version: Version, parts: tuple[Part, ...], degrees: NDArray[np.float64]) -> list[Node]:
    """The node of each crash. A crash with NaN for its place goes with the site's centre.

    On a long site it is a stretch. Otherwise it is the nearest junction, or else the street, or else COMPASS_ROSE.
    """
    if (middle := geometry.centre(parts)) is None or not len(degrees):
        return [COMPASS_ROSE] * len(degrees)
    flat, network = Flat(*middle), network_of(version)
    places, outline = np.nan_to_num(flat.metres(degrees)), flat.in_metres(geometry.outline(parts))
    lines = [flat.in_metres(shapely.from_wkt(part.line)) for part in parts if part.line]
    if network and not lines:
        lines = [flat.in_metres(line) for line in _streets_in(network, parts)]
    if is_long(parts):
        return _stretches(places, outline, lines)
    nodes = _junctions(network, flat, outline) if network else []
    street = _on_line(places.mean(axis=0), lines, (0, 180))
    if not nodes:
        return [street or COMPASS_ROSE] * len(places)
    gaps = np.array([np.linalg.norm(places - node.at, axis=1) - node.radius_m for node in nodes])
    far = gaps.min(axis=0) > _JUNCTION_REACH_M
    street = _on_line(places[far].mean(axis=0), lines, (0, 180)) if far.any() else None
    return [street if street and is_far else nodes[i] for i, is_far in zip(gaps.argmin(axis=0), far, strict=True)]


def _streets_in(network: StreetNetwork, parts: tuple[Part, ...]) -> NDArray[np.object_]:
    lines = network.edges.lines
    near = lines[shapely.intersects(shapely.box(*geometry.outline(parts).bounds), lines)]
    return near[shapely.intersects(geometry.outline(parts), near)]


def _junctions(network: StreetNetwork, flat: Flat, outline: shapely.Geometry) -> list[Node]:
    junctions, arms, nodes = network.junctions, network.arms, []
    places = flat.metres(np.column_stack([junctions.longitude, junctions.latitude]))
    for row in np.flatnonzero(np.linalg.norm(places, axis=1) < _LONG_M + junctions.radius_m):
        radius_m, own = float(junctions.radius_m[row]), arms.junction == row
        if outline.distance(shapely.Point(places[row])) <= radius_m + 10 and own.any():
            names = tuple(network.roads.names[arms.link[own]])
            nodes.append(Node(tuple(places[row].tolist()), tuple(arms.bearing[own].tolist()), names, radius_m))
    return nodes


def _on_line(place: NDArray, lines: Sequence[shapely.Geometry], turns: tuple[int, ...]) -> Node | None:
    """The nearest point of the lines, with arms at these angles to the line there."""
    point = shapely.Point(place)
    if not lines or (line := min(lines, key=point.distance)).distance(point) > _ON_THE_STREET_M:
        return None
    along = line.project(point)
    before, at, after = (line.interpolate(max(0, along + step_m)) for step_m in (-10, 0, 10))
    bearing = math.degrees(math.atan2(after.x - before.x, after.y - before.y))
    return Node((at.x, at.y), tuple((bearing + turn) % 360 for turn in turns))


def _stretches(places: NDArray, outline: shapely.Geometry, lines: Sequence[shapely.Geometry]) -> list[Node]:
    """Equal stretches along the site, each at its middle crash. Its arms run both ways and in from both sides."""
    corners = shapely.get_coordinates(outline)
    axis = np.linalg.eigh(np.cov(corners.T))[1][:, -1]
    start, length_m, along = (corners @ axis).min(), np.ptp(corners @ axis), places @ axis
    count = int(np.clip(length_m // _LEAST_STRETCH_M, 1, _MOST_STRETCHES))
    stretch, nodes = ((along - start) / length_m * count).astype(int).clip(0, count - 1), {}
    for own in np.unique(stretch):
        rows = np.flatnonzero(stretch == own)
        middle = places[rows[np.argsort(along[rows])[len(rows) // 2]]]
        nodes[own] = _on_line(middle, lines, (0, 90, 180, 270)) or Node(tuple(middle.tolist()), COMPASS_ROSE.arms)
    return [nodes[own] for own in stretch]
