"""Road links joined end to end into routes, so that a stretch of road does not stop where a link happens to."""

from collections import defaultdict
from collections.abc import Iterator
from functools import cached_property
from itertools import combinations
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from blackspot.errors import MissingDataError
from blackspot.geo.distance import Flat, metres_a_degree
from blackspot.geo.line_ends import line_ends
from blackspot.records.version import Version
from blackspot.spots.extents import ByName, LinkParts
from blackspot.store.queries import layers
from blackspot.store.results import always_cached

if TYPE_CHECKING:
    from shapely import Geometry, STRtree

# The cosine of the sharpest turn that is still the same road: 120° if it has a name, and 45° if not.
_LEAST_STRAIGHTNESS = {True: -0.5, False: 0.707}
_FAR_CM = 10**10


class Routes:
    """Links chained into routes, `chains`. Link `i` begins `offset_cm[i]` along `route[i]`, perhaps `backwards`.

    Where links of one name fork, the route takes the straightest way. Nameless links join others of their class.
    """

    def __init__(self, roads: layers.Roads) -> None:
        self.ids, self.names = [str(link) for link in roads.ids], [name or "" for name in roads.names]
        self.lines = np.asarray(roads.lines, dtype=object)
        self.link_cm = np.maximum(np.rint(np.asarray(roads.length_m) * 100), 1).astype(np.int64)
        self.numbers = {link: number for number, link in enumerate(self.ids)}
        self.route, self.offset_cm = np.zeros((2, len(self.ids)), dtype=np.int64)
        self.backwards = np.zeros(len(self.ids), dtype=bool)
        self.chains: list[NDArray[np.intp]] = []
        kinds = [(name, "" if name else kind) for name, kind in zip(self.names, roads.classes, strict=True)]
        for entries in _chains(_joints(self.lines, kinds), len(self.ids)):
            links, backwards = np.divmod(entries, 2)
            self.route[links], self.backwards[links] = len(self.chains), backwards
            self.offset_cm[links] = np.cumsum(self.link_cm[links]) - self.link_cm[links]
            self.chains.append(links)
        self.length_cm = np.bincount(self.route, self.link_cm).astype(np.int64)

    def positions(self, crashes: ByName) -> tuple[NDArray[np.intp], NDArray[np.int64], NDArray[np.int64]]:
        """The rows of the crashes whose link is in the layer, their routes, and how far along those they are."""
        links = self.links_of(crashes.marks.names)[crashes.marks.on]
        rows = np.flatnonzero(links >= 0)
        links = links[rows]
        last = self.link_cm[links] - 1
        along = np.clip(crashes.along_cm[rows], 0, last)
        return rows, self.route[links], self.offset_cm[links] + np.where(self.backwards[links], last - along, along)

    def links_of(self, ids: tuple[str, ...]) -> NDArray[np.intp]:
        """Each link's position, or -1 for one that is not in the layer."""
        return np.array([self.numbers.get(link, -1) for link in ids], dtype=np.intp)

    def name(self, route: int) -> str:
        return self.names[self.chains[route][0]]

    def extent(self, route: int, start: int, stop: int) -> LinkParts:
        """A stretch of a route. A part that reaches its link's end is left open, for positions rounded past it."""
        return LinkParts(
            tuple(
                (self.ids[link], low or -_FAR_CM, high if high < self.link_cm[link] else _FAR_CM)
                for link, low, high in self._parts(route, start, stop)
            )
        )

    def line(self, route: int, start: int, stop: int) -> "Geometry":
        """A stretch of a route as a line, in degrees."""
        import shapely

        points = []
        for link, low, high in self._parts(route, start, stop):
            corners = shapely.get_coordinates(self.lines[link])
            steps = np.hypot(*(np.diff(corners, axis=0) * metres_a_degree(corners[0, 1])).T)
            along = np.append(0, np.cumsum(steps)) * self.link_cm[link] / max(steps.sum(), 1e-9)
            wanted = [low, *along[(low < along) & (along < high)], high][:: -1 if self.backwards[link] else 1]
            points.append(np.column_stack([np.interp(wanted, along, axis) for axis in corners.T]))
        return shapely.linestrings(np.vstack(points))

    def links_near(self, longitude: float, latitude: float, distance_m: float) -> NDArray[np.intp]:
        """All the links within the distance, and perhaps some others."""
        import shapely

        corners = Flat(longitude, latitude).degrees(np.array([[-distance_m], [distance_m]]))
        return self._tree.query(shapely.box(*corners.ravel()))

    @cached_property
    def _tree(self) -> "STRtree":
        import shapely

        return shapely.STRtree(self.lines)

    def _parts(self, route: int, start: int, stop: int) -> Iterator[tuple[int, int, int]]:
        """Each link of a stretch, and the span of it that is inside, measured from the link's own start."""
        chain = self.chains[route]
        offsets = self.offset_cm[chain]
        for link in chain[offsets.searchsorted(start, "right") - 1 : offsets.searchsorted(stop)].tolist():
            offset, length = int(self.offset_cm[link]), int(self.link_cm[link])
            low, high = max(start - offset, 0), min(stop - offset, length)
            yield (link, length - high, length - low) if self.backwards[link] else (link, low, high)


def routes_of(version: Version) -> Routes | None:
    roads = layers.roads(version)
    return None if roads is None else _routes(roads)


def required_routes(version: Version) -> Routes:
    if (routes := routes_of(version)) is None:
        raise MissingDataError(f"“{version.dataset}” has no roads. Add a layer of road links on the Import page.")
    return routes


@always_cached
def _routes(roads: layers.Roads) -> Routes:
    return Routes(roads)


def _joints(lines: NDArray[np.object_], kinds: list[tuple[str, str]]) -> dict[int, int]:
    """Which end leads on to which. Link `i` has the ends `2i` and `2i + 1`."""
    places, bearings = line_ends(lines)
    headings = np.exp(1j * bearings).tolist()
    meeting = defaultdict(list)
    for end, (x, y) in enumerate(places.tolist()):
        meeting[x, y, kinds[end // 2]].append(end)
    joints: dict[int, int] = {}
    for (_, _, (name, _)), here in meeting.items():
        for bend, one, other in sorted(((headings[a] / headings[b]).real, a, b) for a, b in combinations(here, 2)):
            if -bend >= _LEAST_STRAIGHTNESS[bool(name)] and one not in joints and other not in joints:
                joints[one], joints[other] = other, one
    return joints


def _chains(joints: dict[int, int], links: int) -> Iterator[list[int]]:
    """The end by which each link of a route is entered. A ring is cut where its first link starts."""
    seen = [False] * links
    for first in (*(end for end in range(2 * links) if end not in joints), *range(0, 2 * links, 2)):
        chain: list[int] = []
        end: int | None = first
        while end is not None and not seen[end // 2]:
            seen[end // 2] = True
            chain.append(end)
            end = joints.get(end ^ 1)
        if chain:
            yield chain
