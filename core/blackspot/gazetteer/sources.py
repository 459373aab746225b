"""The named things of a dataset, each kind with its index of names. An index is built when it is first searched."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import shapely
from numpy.typing import NDArray
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components
from scipy.spatial import cKDTree

from blackspot.gazetteer.index import NameIndex, terms
from blackspot.gazetteer.landmark_names import landmarks_named
from blackspot.gazetteer.place import RECORDED, Kind, Place
from blackspot.geo.distance import earth_centred
from blackspot.records.selection import Selection
from blackspot.records.version import Version
from blackspot.spots.street_places import street_places
from blackspot.store.queries import layers
from blackspot.store.queries.place_names import named_boxes, named_junctions
from blackspot.store.results import always_cached
from blackspot.streets.network import network_of
from blackspot.streets.parts import StreetNetwork

_CELL_M = 100  # ways of one name are one street if they pass through cells that touch
_NEIGHBOURHOOD_M = 2500
LANDMARKS: dict[Kind, tuple[str, ...]] = {
    "neighbourhood": ("neighbourhood", "place"),
    "station": ("station",),
    "school": ("school",),
}


@dataclass(frozen=True, eq=False)
class Source:
    """Names of one kind. `places` makes the places that bear the name in a row of `index`."""

    index: NameIndex
    places: Callable[[int], Sequence[Place]]
    weights: NDArray[np.intp] | None = None


@always_cached
def source(version: Version, kind: Kind) -> Source | None:
    if kind in RECORDED:
        return _recorded(version, kind)
    if kind == "street" and (roads := layers.roads(version)):
        return _streets(version, roads)
    if kind == "junction":
        return _junctions(version, network) if (network := network_of(version)) else _recorded_junctions(version)
    if kind == "area" and (areas := layers.areas(version)):
        return Source(NameIndex.of(areas.names), lambda row: [Place(kind, areas.names[row], areas.shapes[row])])
    if kind in LANDMARKS and layers.landmarks(version):
        every, shapes = np.concatenate([landmarks_named(version, own) for own in LANDMARKS[kind]], axis=1)
        index, names, members = _grouped(every)
        return Source(index, lambda row: _separate(version, kind, names[row], shapes[members(row)]))
    return None


@always_cached
def distinct_landmarks(version: Version, kind: str) -> tuple[NDArray[np.object_], NDArray[np.object_]]:
    """The name and whole shape of each landmark of a kind, joined just as a search joins them."""
    every, shapes = landmarks_named(version, kind)
    _, names, members = _grouped(every)
    found = []
    for row, name in enumerate(names):
        piece = _pieces(own := shapes[members(row)])
        parts = (own[piece == number] for number in range(piece.max() + 1))
        found += [(name, part[0] if len(part) == 1 else shapely.union_all(part)) for part in parts]
    table = np.array(found, object)
    return table[:, 0], table[:, 1]


def _recorded(version: Version, kind: Kind) -> Source | None:
    if version.pooled or not version.has(RECORDED[kind]):  # a box's corners are single crashes
        return None
    table = named_boxes(version, RECORDED[kind])

    def places(row: int) -> list[Place]:
        name, *box = (column[row].as_py() for column in table.columns)
        return [Place(kind, name, shapely.Point() if None in box else shapely.multipoints([box[:2], box[2:]]).envelope)]

    return Source(NameIndex.of(table["name"].combine_chunks()), places)


def _recorded_junctions(version: Version) -> Source | None:
    if version.pooled or not all(map(version.has, ("road_name", "cross_street", "longitude"))):
        return None
    table = named_junctions(version)

    def places(row: int) -> list[Place]:
        name, _, x, y = (column[row].as_py() for column in table.columns)
        return [Place("junction", name, shapely.Point(x, y))]

    return Source(NameIndex.of(table["name"].combine_chunks()), places, table["crashes"].to_numpy())


def _grouped(names: NDArray[np.object_]) -> tuple[NameIndex, NDArray[np.object_], Callable[[int], NDArray[np.intp]]]:
    """An index of the distinct names, spellings of one being one; each name; and a function for its rows in `names`."""
    codes, distinct = pd.factorize(names)
    coded = NameIndex.of(distinct).texts.dictionary_encode()
    groups = coded.indices.to_numpy()
    order = np.argsort(groups[codes], kind="stable")
    starts = groups[codes][order].searchsorted(np.arange(len(coded.dictionary) + 1))
    return NameIndex(coded.dictionary), names[order[starts[:-1]]], lambda row: order[starts[row] : starts[row + 1]]


def _streets(version: Version, roads: layers.Roads) -> Source:
    """A name is split into its separate streets. A number is one road, whatever its gaps."""
    codes, joint = pd.factorize(roads.numbers)
    pairs = pd.DataFrame({"code": codes}).join(pd.Series(joint, name="number").str.split(";").explode(), on="code")
    pairs = pairs[pairs["number"] != ""]
    links = np.concatenate([np.arange(len(roads)), pairs.index.to_numpy()])
    index, names, members = _grouped(np.concatenate([roads.names, pairs["number"].str.strip().to_numpy(object)]))

    def places(row: int) -> Sequence[Place]:
        own = np.unique(links[members(row)])
        if members(row).max() >= len(roads):
            return [Place("street", names[row], shapely.multilinestrings(roads.lines[own]), links=tuple(own.tolist()))]
        return _separate(version, "street", names[row], roads.lines[own], roads.numbers[own], own)

    return Source(index, places)


def _junctions(version: Version, network: StreetNetwork) -> Source:
    """A junction is found by its own name, and by the name or number of any arm. Those with most crashes lead."""
    junctions, arms, roads = network.junctions, network.arms, network.roads
    starts = arms.junction.searchsorted(np.arange(len(junctions) + 1)).astype(np.int32)
    of_arms = (
        pc.binary_join(pa.ListArray.from_arrays(starts, pa.array(own, pa.string()).take(arms.link)), " ")
        for own in (roads.names, roads.numbers)
    )
    texts = pc.binary_join_element_wise(pa.array(junctions.names, pa.string()), *of_arms, " ")

    def places(row: int) -> list[Place]:
        centre = shapely.Point(junctions.longitude[row], junctions.latitude[row])
        return [Place("junction", junctions.names[row], centre, row=row)]

    matched = street_places(version, "junctions")
    return Source(NameIndex.of(texts), places, matched.counts(Selection(version)) if matched else None)


def _separate(
    version: Version,
    kind: Kind,
    name: str,
    shapes: NDArray,
    numbers: NDArray | None = None,
    links: NDArray | None = None,
) -> list[Place]:
    """The separate places among shapes of one name, the longest first, each with a `where` of its own."""
    piece = _pieces(shapes)
    order = np.argsort(piece, kind="stable")
    members = np.split(order, np.flatnonzero(np.diff(piece[order])) + 1)
    members = [members[i] for i in np.argsort(-np.bincount(piece, shapely.length(shapes)), kind="stable")]
    whole = shapely.multilinestrings if kind == "street" else shapely.union_all
    places = [
        Place(
            kind,
            name,
            whole(shapes[own]),
            numbers=() if numbers is None else tuple(sorted({*numbers[own]} - {""})),
            links=() if links is None else tuple(links[own].tolist()),
        )
        for own in members
    ]
    middles = shapely.point_on_surface([place.shape for place in places])
    wheres = _surroundings(version, middles, name)
    if len(set(wheres)) < len(wheres) or (len(wheres) > 1 and "" in wheres):
        times, beside = Counter(wheres), partial(_side_street, version, name)
        wheres = [
            where if where and times[where] == 1 else ", ".join(filter(None, (where, beside(middle))))
            for where, middle in zip(wheres, middles, strict=True)
        ]
    seen: Counter[str] = Counter()
    for i, where in enumerate(wheres):
        seen[where] += 1
        places[i] = replace(places[i], where=where if seen[where] == 1 else f"{where} ({seen[where]})".strip())
    return places


def _pieces(shapes: NDArray[np.object_]) -> NDArray[np.intp]:
    """Number the shapes from 0, so that those which are joined through others nearby have the same number."""
    if len(shapes) == 1:
        return np.zeros(1, np.intp)
    points, owner = shapely.get_coordinates(shapely.segmentize(shapes, _CELL_M / 1e5), return_index=True)
    cells, cell = np.unique(earth_centred(*points.T) // _CELL_M, axis=0, return_inverse=True)
    touching = cKDTree(cells).query_pairs(1.8, output_type="ndarray") + len(shapes)
    joins = np.concatenate([np.column_stack([owner, cell.ravel() + len(shapes)]), touching])
    graph = coo_array((np.ones(len(joins), bool), joins.T), shape=(len(shapes) + len(cells),) * 2)
    return np.unique(connected_components(graph, directed=False)[1][: len(shapes)], return_inverse=True)[1]


def _surroundings(version: Version, points: NDArray[np.object_], name: str) -> list[str]:
    """Each point's nearest neighbourhood, or else its area, or else ""."""
    found = np.full(len(points), "", object)
    if areas := layers.areas(version):
        area, point = shapely.STRtree(points).query(areas.shapes, "intersects")
        found[point] = areas.names[area]
    if neighbourhoods := _neighbourhoods(version):
        names, tree = neighbourhoods
        metres, nearest = tree.query(earth_centred(*shapely.get_coordinates(points).T))
        near = (metres <= _NEIGHBOURHOOD_M) & (names[nearest] != name)
        found[near] = names[nearest[near]]
    return found.tolist()


@always_cached
def _neighbourhoods(version: Version) -> tuple[NDArray[np.object_], cKDTree] | None:
    if not (marks := layers.landmarks(version)):
        return None
    own = np.isin(marks.kinds, LANDMARKS["neighbourhood"]) & (marks.names != "")
    centres = shapely.get_coordinates(shapely.centroid(marks.shapes[own]))
    return (marks.names[own], cKDTree(earth_centred(*centres.T))) if own.any() else None


def _side_street(version: Version, name: str, point: shapely.Point) -> str:
    """“near” and another street of the nearest junction that has one, or else the point's coordinates."""
    if (network := network_of(version)) and len(network.junctions):
        metres, rows = _junction_tree(network).query(earth_centred(point.x, point.y), k=6)
        for row in rows[metres <= _NEIGHBOURHOOD_M]:
            for road in network.junctions.roads[row]:
                if not set(terms(name)) <= set(terms(road)):
                    return f"near {road}"
    return f"at {point.y:.3f}, {point.x:.3f}"


@always_cached
def _junction_tree(network: StreetNetwork) -> cKDTree:
    return cKDTree(earth_centred(network.junctions.longitude, network.junctions.latitude), balanced_tree=False)
