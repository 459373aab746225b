"""The fixed places of a street network, junctions and sections, as black spots. No filter or ranking moves them."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from blackspot.errors import MissingDataError
from blackspot.geo.distance import Flat, earth_centred
from blackspot.records.selection import Selection
from blackspot.records.version import Version
from blackspot.spots.disc import LEAST_CRASHES
from blackspot.spots.extents import STREET_COLUMNS, StreetPlace
from blackspot.spots.shapes import Shape, all_outlined
from blackspot.store.queries.arrays import marks, precise_points
from blackspot.store.queries.cells import by_place_only
from blackspot.store.results import always_cached
from blackspot.store.results.memo import Memo
from blackspot.streets.parts import NONE, REACH_M, Junctions, Sections, StreetNetwork

SHORTEST_M = 20  # a crash's position is no better than this, so a shorter section gathers as many
_HALF_WIDTH_M = 15
_LARGE_M = 200  # of street: what a disc of 50 m holds at a crossroads
_KEPT_SHAPES, _SHAPES_AT_ONCE = 2048, 50  # those kept take about 4 MB
_LEAST_GAP_M, _MOST_POINTS = 500, 200_000


@dataclass(frozen=True, eq=False)
class StreetPlaces:
    """All the junctions of a network, or all its sections. `kind` is "junctions" or "sections"."""

    network: StreetNetwork
    kind: str

    @property
    def parts(self) -> Junctions | Sections:
        return self.network.junctions if self.kind == "junctions" else self.network.sections

    def __len__(self) -> int:
        return len(self.parts)

    @cached_property
    def rows(self) -> dict[str, int]:
        return {name: row for row, name in enumerate(self.parts.ids.tolist())}

    @cached_property
    def centres(self) -> NDArray[np.float64]:
        """Each place's longitude and latitude. A section's is half-way along it."""
        import shapely

        if isinstance(parts := self.parts, Junctions):
            return np.column_stack([parts.longitude, parts.latitude])
        return shapely.get_coordinates(shapely.line_interpolate_point(parts.lines, 0.5, normalized=True))

    @property
    def size_m(self) -> NDArray[np.float64]:
        """A junction's radius, or a section's length."""
        return self.parts.radius_m if isinstance(self.parts, Junctions) else self.parts.length_m

    @cached_property
    def open_road_m(self) -> NDArray[np.float64]:
        """Each section's length beyond the reach of the junctions at its ends."""
        sections = self.network.sections
        ends = np.add(sections.start_junction != NONE, sections.stop_junction != NONE, dtype=int)
        return (sections.length_m - REACH_M * ends).clip(min=SHORTEST_M)

    @cached_property
    def _tie_order(self) -> NDArray[np.intp]:
        return np.lexsort((self.parts.ids.astype(str), self.size_m.round(1)))

    def best_first(self, *values: NDArray) -> NDArray[np.intp]:
        """Rows by falling values, the first deciding. Ties go to the smaller place, and then by id. NaN is last."""
        return self._tie_order[np.lexsort([-own[self._tie_order] for own in reversed(values)])]

    def placed(self, selection: Selection) -> tuple[NDArray[np.int32], NDArray[np.intp]]:
        """The selected crashes that are at these places, ascending, and the row of each one's place."""
        found = marks(selection, STREET_COLUMNS[self.kind], precise=True)
        return found.crashes, np.array([self.rows[name] for name in found.names], np.intp)[found.on]

    def counts(self, selection: Selection) -> NDArray[np.intp]:
        return np.bincount(self.placed(selection)[1], minlength=len(self))

    def scores(self, counts: NDArray[np.intp]) -> NDArray[np.float64]:
        """The counts, marked down for a large junction: a gyratory may gather the crashes of a kilometre of street."""
        if self.kind == "sections":
            return counts.astype(float)
        edges, inner = self.network.edges, self.network.edges.junction != NONE
        ways = self.network.node_junction[np.r_[edges.start_node[~inner], edges.stop_node[~inner]]]
        street_m = np.bincount(edges.junction[inner], edges.length_m[inner], len(self))
        street_m = street_m + REACH_M * np.bincount(ways[ways != NONE], minlength=len(self))
        return counts / np.sqrt(np.maximum(street_m / _LARGE_M, 1))

    def shapes(self, rows: Sequence[int], scores: NDArray) -> Iterator[Shape]:
        for start in range(0, len(rows), _SHAPES_AT_ONCE):
            some = rows[start : start + _SHAPES_AT_ONCE]
            for shape, score in zip(self._outlined.each(some, int, self._shapes), scores[some].tolist(), strict=True):
                yield shape._replace(score=float(score))

    @cached_property
    def _outlined(self) -> Memo[Shape]:
        """Shapes by row. They depend on the streets alone, and another filter lists much the same places."""
        return Memo(_KEPT_SHAPES)

    def _shapes(self, rows: list[int]) -> Iterator[Shape]:
        centres, parts = self.centres[rows], self.parts
        grounds = _moved(self._grounds(rows), centres, lambda flat, metres: flat.degrees(metres).round(7))
        for row, figures in zip(rows, all_outlined(grounds, centres.tolist()), strict=True):
            size_m = round(float(self.size_m[row]), 1)
            extent = StreetPlace(self.kind, str(parts.ids[row]), figures[:2], size_m, figures[3])
            length_m = size_m if self.kind == "sections" else 0.0
            yield Shape(extent, 0.0, *figures, length_m, parts.names[row], tuple(parts.roads[row]))

    def _grounds(self, rows: list[int]) -> NDArray[np.object_]:
        """The outlines to draw, each in metres from its centre."""
        import shapely

        if isinstance(self.parts, Sections):
            lines = shapely.simplify(_moved(self.parts.lines[rows], self.centres[rows], Flat.metres), 0.5)
            flat, square = (shapely.buffer(lines, _HALF_WIDTH_M, quad_segs=2, cap_style=c) for c in ("flat", "square"))
            return np.where(shapely.length(lines) > 1, flat, square)
        edges = self.network.edges
        inner = np.flatnonzero(np.isin(edges.junction, rows))
        corners, edge = shapely.get_coordinates(edges.lines[inner], return_index=True)
        junction = edges.junction[inner[edge]]
        metres = np.vstack([np.zeros((len(rows), 2)), Flat(*self.centres[junction].T).metres(corners)])
        ascending, owner = np.unique(np.r_[rows, junction], return_inverse=True)
        order = np.argsort(owner, kind="stable")
        hulls = shapely.convex_hull(shapely.multipoints(metres[order], indices=owner[order]))
        grounds: NDArray[np.object_] = shapely.simplify(shapely.buffer(hulls, REACH_M, quad_segs=6), 0.3)
        return grounds[ascending.searchsorted(rows)]


def _moved(
    shapes: NDArray[np.object_], centres: NDArray, how: Callable[[Flat, NDArray], NDArray]
) -> NDArray[np.object_]:
    """Shapes with new corners, each by the projection about its own centre."""
    import shapely

    corners, owner = shapely.get_coordinates(shapes, return_index=True)
    moved: NDArray[np.object_] = shapely.set_coordinates(shapes.copy(), how(Flat(*centres[owner].T), corners))
    return moved


@always_cached
def street_places(version: Version, kind: str) -> StreetPlaces | None:
    """None unless the dataset has streets with such places, to which its crashes have been matched."""
    if not version.has(STREET_COLUMNS[kind]):
        return None
    from blackspot.streets.network import network_of

    network = network_of(version)
    return places if network and len(places := StreetPlaces(network, kind)) else None


def required_places(version: Version, kind: str) -> StreetPlaces:
    if (places := street_places(version, kind)) is None:
        raise MissingDataError(f"“{version.dataset}” has no {kind}. Add its streets on the Import page.")
    return places


def street_shapes(selection: Selection, kind: str) -> Iterator[Shape]:
    """The places with two crashes or more, the highest score first."""
    places = required_places(selection.version, kind)
    counts = places.counts(selection)
    scores = places.scores(counts)
    rows = places.best_first(scores, counts)
    return places.shapes(rows[counts[rows] >= LEAST_CRASHES].tolist(), scores)


def covered_places(selection: Selection, kind: str) -> NDArray[np.bool_]:
    """Which places lie on the ground that the records cover, where no crash means none and not that none is known.

    That is within the convex hull of the crashes of all years, less its bays and holes: the parts that are further
    from a crash than 500 m, and than all but one crash in a hundred are from their nearest neighbour. Under a filter
    on a place, they also lie in it.
    """
    covered = _covered(by_place_only(selection.in_place(None)), kind)
    if (place := selection.filter.place) is None:
        return covered
    import shapely

    if not place.outline:
        return covered & (required_places(selection.version, kind).counts(by_place_only(selection)) > 0)
    centres = required_places(selection.version, kind).centres
    within = shapely.intersects_xy(shapely.from_wkt(place.outline), *centres.T)
    if place.names:  # a large junction's centre may lie off the street
        named = {value for own in place.names if own.column == STREET_COLUMNS[kind] for value in own.values}
        within |= np.isin(required_places(selection.version, kind).parts.ids, list(named))
    return covered & within


@always_cached
def _covered(everything: Selection, kind: str) -> NDArray[np.bool_]:
    return on_covered_ground(everything, required_places(everything.version, kind).centres)


def on_covered_ground(everything: Selection, centres: NDArray[np.float64]) -> NDArray[np.bool_]:
    """Which longitudes and latitudes lie on the ground that these crashes cover, as `covered_places` defines it."""
    import shapely
    from scipy.spatial import cKDTree

    points = precise_points(everything)
    spots = np.unique((points.longitude + 1j * points.latitude).round(3))  # to about 100 m
    if len(spots) < 3:
        return np.zeros(len(centres), bool)
    tree = cKDTree(earth_centred(spots.real, spots.imag))
    gap_m = np.quantile(tree.query(tree.data[:: len(spots) // _MOST_POINTS + 1], k=2)[0][:, 1], 0.99)
    away_m = tree.query(earth_centred(*centres.T), distance_upper_bound=max(gap_m, _LEAST_GAP_M))[0]
    hull = shapely.linestrings(spots.real, spots.imag).convex_hull.buffer(0.001)
    return np.isfinite(away_m) & shapely.intersects_xy(hull, *centres.T)
