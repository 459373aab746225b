"""Naming a point or a shape after the junction or section of the street network that it lies at."""

import math
from collections import Counter
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from blackspot.geo.boxes import box_around
from blackspot.geo.distance import Flat, Places, distance_m
from blackspot.records.version import Version
from blackspot.store.results import always_cached
from blackspot.streets.parts import Junctions, Sections, StreetNetwork

ONE_PLACE_M = 100  # a wider spot takes in several junctions
_BESIDE_M = 30
_JUNCTION_SHARE = 0.25


class Named(NamedTuple):
    """A place's name, and the names of its streets, the most important first."""

    name: str
    roads: tuple[str, ...] = ()


class StreetNames:
    """A network, indexed for naming places. A junction or section with no named street names nothing."""

    def __init__(self, network: StreetNetwork) -> None:
        import shapely

        self.junctions, self.sections = network.junctions, network.sections
        self._centres = Places(self.junctions.longitude, self.junctions.latitude)
        self._widest_m = float(self.junctions.radius_m.max(initial=0))
        self._box = shapely.total_bounds(network.edges.lines).tolist() if len(network.edges) else [math.nan] * 4
        self._lines = shapely.STRtree(self.sections.lines)

    def at(self, longitude: float, latitude: float, radius_m: float, held: Counter[str] | None = None) -> Named | None:
        """A disc's name, or None beyond the streets. `held` counts its crashes by the id of junction or section.

        Crashes decide where they can, since they tell a motorway from the street beneath. Otherwise the nearest does.
        """
        held, is_wide = held or Counter(), radius_m > ONE_PLACE_M
        reach_m = max(radius_m / 2 if is_wide else radius_m, _BESIDE_M)
        west, south, east, north = box_around(longitude, latitude, 2 * (reach_m + self._widest_m))
        is_apart = east < self._box[0] or north < self._box[1] or west > self._box[2] or south > self._box[3]
        if is_apart and west > -180 and east < 180:  # the streets often cover only a town's centre
            return None
        junctions, apart_m = self._junctions_near(longitude, latitude, reach_m)
        crashes = np.array([held[name] for name in self.junctions.ids[junctions]])
        if crashes.any() and (is_wide or crashes.max() >= _JUNCTION_SHARE * held.total()):
            return _named(self.junctions, junctions[crashes.argmax()])
        beside = junctions[apart_m <= (reach_m if is_wide else _BESIDE_M)]
        if len(beside) and (is_wide or not held):
            return _named(self.junctions, beside[0])
        sections = self._sections_near(longitude, latitude, reach_m)
        section = max(sections, key=lambda row: held[str(self.sections.ids[row])], default=None)
        if section is None or (held and not is_wide and not held[str(self.sections.ids[section])]):
            return _named(self.junctions, beside[0]) if len(beside) else None
        return _named(self.sections, section)

    def along(self, road: str, longitude: float, latitude: float, radius_m: float, outline: str) -> Named | None:
        """The name of a stretch of a road, by the furthest apart of the junctions in its outline."""
        import shapely

        own, band = self.junctions, shapely.from_wkt(outline)
        rows = [
            row
            for row in self._junctions_near(longitude, latitude, radius_m)[0]
            if len(own.roads[row]) > 1
            and road in own.roads[row]
            and shapely.contains_xy(band, own.longitude[row], own.latitude[row])
        ]
        if not rows:
            on_it = (r for r in self._sections_near(longitude, latitude, _BESIDE_M) if road in self.sections.roads[r])
            return next((_named(self.sections, row) for row in on_it), None)
        east, north = own.longitude[rows], own.latitude[rows]
        ends = [rows[-1], rows[distance_m(east[-1], north[-1], east, north).argmax()]]
        one, other = sorted(next(name for name in own.roads[row] if name != road) for row in ends)
        if one == other:
            return Named(f"{road}, near {one}", (road, one))
        return Named(f"{road}, between {one} and {other}", (road,))

    def _junctions_near(self, longitude: float, latitude: float, reach_m: float) -> tuple[NDArray, NDArray]:
        """The named junctions whose edge is within reach, nearest first, and how far off those edges are."""
        own = self.junctions
        rows = self._centres.within(longitude, latitude, reach_m + self._widest_m)
        if not len(rows := rows[own.roads[rows].astype(bool)]):
            return rows, np.zeros(0)
        apart_m = distance_m(longitude, latitude, own.longitude[rows], own.latitude[rows]) - own.radius_m[rows]
        order = np.argsort(apart_m, kind="stable")[: np.count_nonzero(apart_m <= reach_m)]
        return rows[order], apart_m[order]

    def _sections_near(self, longitude: float, latitude: float, reach_m: float) -> list[int]:
        """The named sections within reach, nearest first."""
        import shapely

        rows = np.sort(self._lines.query(shapely.box(*box_around(longitude, latitude, reach_m))))
        if not len(rows := rows[self.sections.roads[rows].astype(bool)]):
            return []
        apart_m = shapely.distance(Flat(longitude, latitude).in_metres(self.sections.lines[rows]), shapely.Point(0, 0))
        return rows[np.argsort(apart_m, kind="stable")[: np.count_nonzero(apart_m <= reach_m)]].tolist()


def street_names(version: Version) -> StreetNames | None:
    if version.layer("roads") is None:
        return None
    from blackspot.streets.network import network_of  # datasets without streets do not pay for its imports

    network = network_of(version)
    return _indexed(network) if network else None


@always_cached
def _indexed(network: StreetNetwork) -> StreetNames:
    return StreetNames(network)


def _named(parts: Junctions | Sections, row: int) -> Named:
    """A section gives only its main street, so that two roads always mean a junction."""
    return Named(str(parts.names[row]), tuple(parts.roads[row][: 1 if isinstance(parts, Sections) else None]))
