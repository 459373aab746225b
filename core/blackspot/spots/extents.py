"""A black spot's extent: what it covers, defined so that the crashes of any years or filter can be counted in it."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from blackspot.geo.distance import Places, distance_m, earth_centred
from blackspot.records.selection import Selection
from blackspot.records.version import Version
from blackspot.spots.squares import square_marks
from blackspot.store.queries.arrays import Marks, Points, marks, precise_points

if TYPE_CHECKING:
    from blackspot.spots.street_places import StreetPlaces

Crashes = NDArray[np.int32]
STREET_COLUMNS = {"junctions": "junction_id", "sections": "section_id"}  # the methods whose places are fixed
_SAME_PLACE_M, _A_METRE = 5, 1e-5  # the second is in degrees


class Whereabouts:
    """Where a Selection's crashes are, in each way that a spot may ask. Each is read when it is first needed."""

    def __init__(self, selection: Selection) -> None:
        self.selection = selection.at("crash")

    @cached_property
    def points(self) -> Points:
        return precise_points(self.selection)

    @cached_property
    def places(self) -> Places:
        return Places(self.points.longitude, self.points.latitude)

    @cached_property
    def squares(self) -> "ByName":
        return ByName(square_marks(self.selection))

    @cached_property
    def links(self) -> "ByName":
        return ByName(marks(self.selection, "link", "link_position_m", precise=True))

    @cached_property
    def junctions(self) -> "ByName":
        return ByName(marks(self.selection, STREET_COLUMNS["junctions"], precise=True))

    @cached_property
    def sections(self) -> "ByName":
        return ByName(marks(self.selection, STREET_COLUMNS["sections"], precise=True))

    @cached_property
    def streets(self) -> "dict[str, StreetPlaces]":
        """The network's places, of each kind that it has."""
        from blackspot.spots.street_places import street_places  # which builds on this module

        return {kind: places for kind in STREET_COLUMNS if (places := street_places(self.selection.version, kind))}

    def beyond_streets(self) -> Crashes:
        """The exactly located crashes that are at no junction and on no section."""
        on_streets = np.r_[self.junctions.marks.crashes, self.sections.marks.crashes]
        return self.points.crashes[~np.isin(self.points.crashes, on_streets, kind="table")]

    @cached_property
    def posts(self) -> "ByName":
        """Each crash's road and kilometre post. Spellings of one road's number are one road, under the commonest."""
        found, spelt = marks(self.selection, "road_name", "kilometre_post"), dict[str, str]()
        for number in np.argsort(-np.bincount(found.on, minlength=len(found.names)), kind="stable"):
            spelt.setdefault(road_code(found.names[number]), found.names[number])
        numbers = {code: number for number, code in enumerate(sorted(spelt))}
        on = np.array([numbers[road_code(name)] for name in found.names], np.int32)[found.on]
        return ByName(replace(found, names=tuple(map(spelt.__getitem__, numbers)), on=on), 1000, road_code)


def road_code(name: str) -> str:
    """A road's name, normalised: equal for “N-340”, “N 340” and “n340”, but not for “A1.1” and “A11”."""
    return " ".join(re.findall(r"\d+|[^\W\d_]+", name.casefold())) or name


class ByName:
    """Marks, indexed by their name. Distances are whole centimetres, so that no sum moves a crash over an end."""

    def __init__(self, found: Marks, metres_a_unit: int = 1, key: Callable[[str], str] = str) -> None:
        self.marks, self._key = found, key
        self.along_cm = np.rint(np.clip(found.along * metres_a_unit, -1e8, 1e8) * 100).astype(np.int64)
        self._order = np.argsort(found.on, kind="stable")
        self._starts = found.on[self._order].searchsorted(np.arange(len(found.names) + 1))
        self._numbers = {key(name): number for number, name in enumerate(found.names)}

    def on(self, name: str, *between_cm: float) -> Crashes:
        """The crashes on it, or those from one distance along it until before another."""
        if (number := self._numbers.get(self._key(name))) is None:
            return self.marks.crashes[:0]
        rows = self._order[self._starts[number] : self._starts[number + 1]]
        if between_cm:
            rows = rows[(between_cm[0] <= self.along_cm[rows]) & (self.along_cm[rows] < between_cm[1])]
        return self.marks.crashes[rows]


@dataclass(frozen=True)
class Circle:
    longitude: float
    latitude: float
    radius_m: float

    def holds(self, where: Whereabouts) -> Crashes:
        return where.points.crashes[where.places.within(self.longitude, self.latitude, self.radius_m)]


@dataclass(frozen=True)
class Outline:
    """A polygon, as WKT in degrees, with its edge."""

    wkt: str

    def holds(self, where: Whereabouts) -> Crashes:
        import shapely

        shape = shapely.from_wkt(self.wkt)
        rows = _around(where, shapely.get_coordinates(shape), 1)
        inside = shapely.intersects_xy(shape, where.points.longitude[rows], where.points.latitude[rows])
        return where.points.crashes[rows[inside]]


@dataclass(frozen=True)
class Reach:
    """Everywhere within `reach_m` of any of `cores`, which are longitudes and latitudes.

    Each core had `core_crashes` or more within its reach when it was found. What is also within reach of a
    `rivals` core is left to that larger cluster, so the count is the same in the list and out of it.
    """

    cores: tuple[tuple[float, float], ...]
    reach_m: float
    core_crashes: int = 1
    rivals: tuple[tuple[float, float], ...] = ()

    def holds(self, where: Whereabouts) -> Crashes:
        from scipy.spatial import cKDTree

        def reached(cores: tuple[tuple[float, float], ...], rows: NDArray[np.intp]) -> NDArray[np.bool_]:
            tree = cKDTree(earth_centred(*np.array(cores).T))
            return np.isfinite(tree.query(where.places.in_space[rows], distance_upper_bound=self.reach_m)[0])

        rows = _around(where, np.array(self.cores), self.reach_m + 1)
        rows = rows[reached(self.cores, rows)]
        return where.points.crashes[rows[~reached(self.rivals, rows)] if self.rivals else rows]


@dataclass(frozen=True)
class MapSquare:
    square: str

    def holds(self, where: Whereabouts) -> Crashes:
        return where.squares.on(self.square)


@dataclass(frozen=True)
class LinkParts:
    """Stretches of road links. Each is a link, the first centimetre along it that is inside, and the first outside."""

    parts: tuple[tuple[str, int, int], ...]

    def holds(self, where: Whereabouts) -> Crashes:
        return np.unique(np.concatenate([where.links.on(*part) for part in self.parts]))


@dataclass(frozen=True)
class BetweenPosts:
    road: str
    from_cm: int
    before_cm: int

    def holds(self, where: Whereabouts) -> Crashes:
        return where.posts.on(self.road, self.from_cm, self.before_cm)


@dataclass(frozen=True)
class StreetPlace:
    """One of the street network's "junctions" or "sections", which holds the crashes that were matched to it.

    Other streets may lack its id, or give it to another place. So it keeps where it was, its radius or length, and
    its outline, which stands in for it once the network has no such place.
    """

    kind: str
    place_id: str
    at: tuple[float, float]
    size_m: float
    outline: str

    def holds(self, where: Whereabouts) -> Crashes:
        if self.row_in(where) is None:
            return Outline(self.outline).holds(where)
        return (where.junctions if self.kind == "junctions" else where.sections).on(self.place_id)

    def row_in(self, where: Whereabouts) -> int | None:
        """Its row among the network's places of its kind, if the network still has it."""
        places = where.streets.get(self.kind)
        if places is None or (row := places.rows.get(self.place_id)) is None:
            return None
        return row if self._is_at(places.centres[row].tolist(), places.size_m.item(row)) else None

    def is_in(self, version: Version) -> bool:
        return self.row_in(Whereabouts(Selection(version))) is not None

    def is_the_same(self, other: "StreetPlace") -> bool:
        """Whether two are one place, even if they come from different layers of streets."""
        return self.kind == other.kind and self._is_at(other.at, other.size_m)

    def _is_at(self, centre: Sequence[float], size_m: float) -> bool:
        """Whether a place with this centre and size is the same ground, give or take a mapper's corrections."""
        is_unmoved = abs(self.at[0] - centre[0]) + abs(self.at[1] - centre[1]) < _A_METRE  # as is usual, and quick
        apart_m = 0.0 if is_unmoved else float(distance_m(*self.at, centre[0], centre[1]))
        return max(apart_m, abs(self.size_m - size_m)) <= _SAME_PLACE_M


Extent = Circle | Outline | Reach | MapSquare | LinkParts | BetweenPosts | StreetPlace


def held_once(where: Whereabouts, extents: Iterable[Extent]) -> Iterator[Crashes]:
    """The crashes of each extent, ascending. One that is in several belongs to the first."""
    taken: set[int] = set()
    for extent in extents:
        own = [crash for crash in extent.holds(where).tolist() if crash not in taken]
        taken.update(own)
        yield np.array(own, dtype=np.int32)


def _around(where: Whereabouts, corners: NDArray[np.float64], margin_m: float) -> NDArray[np.intp]:
    """The rows of the points in a circle that takes in all the corners and a margin."""
    longitude, latitude = corners[0]
    return where.places.within(longitude, latitude, 1.01 * distance_m(longitude, latitude, *corners.T).max() + margin_m)
