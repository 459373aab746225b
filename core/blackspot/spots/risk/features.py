"""Short pieces of street, and what is known of each before any crash: the forecast's rows and their features."""

from dataclasses import dataclass

import numpy as np
import shapely
from scipy.sparse import csr_array
from scipy.sparse.csgraph import dijkstra
from scipy.spatial import cKDTree

from blackspot.store.queries.layers import Landmarks
from blackspot.store.results import always_cached
from blackspot.streets import bulk, classes
from blackspot.streets.bulk import Floats, Rows
from blackspot.streets.parts import NONE, StreetNetwork
from blackspot.streets.strokes import PIECE_M, Strokes

LANDMARK_REACH_M = {"crossing": 25, "school": 300, "station": 300}
_FAR_M = 300
_JOURNEY_STARTS, _STARTS_AT_ONCE = 128, 16
_USUAL_KMH = np.array([90, 60, 50, 45, 40, 25])  # by rank, only to choose likely routes
_CELLS_A_RADIUS = 4


class Kernel:
    """Sums of values around each of some places, weighted from 1 at the place to 0 at `radius_m` (a biweight)."""

    def __init__(self, places_m: Floats, radius_m: float) -> None:
        cells = np.rint(places_m.reshape(len(places_m), -1) * (_CELLS_A_RADIUS / radius_m)).astype(np.int64)
        cells -= cells.min(axis=0)
        keys = np.ravel_multi_index(tuple(cells.T), tuple(cells.max(axis=0) + 1))
        _, first, self._cell = np.unique(keys, return_index=True, return_inverse=True)
        self._tree = cKDTree(cells[first], balanced_tree=False, compact_nodes=False)

    def sums(self, values: Floats) -> Floats:
        """`values` has a row for each place and a column for each thing to sum, and so has the result."""
        held = np.column_stack([np.bincount(self._cell, own) for own in values.T])
        sources = np.flatnonzero(held.any(axis=1))
        pairs = cKDTree(self._tree.data[sources]).sparse_distance_matrix(
            self._tree, _CELLS_A_RADIUS, output_type="ndarray"
        )
        weight, source = (1 - (pairs["v"] / _CELLS_A_RADIUS) ** 2) ** 2, sources[pairs["i"]]
        sums = np.column_stack([np.bincount(pairs["j"], weight * own[source], len(held)) for own in held.T])
        return sums.astype(float)[self._cell]


@dataclass(frozen=True, eq=False)
class Pieces:
    """The strokes' pieces. The middle of each is `at_m` on the axis, on the road `link`.

    `features` are numbers by name, and `kernels` sum what lies along the same street or around the piece.
    """

    strokes: Strokes
    at_m: Floats
    length_m: Floats
    link: Rows
    features: dict[str, np.ndarray]
    kernels: dict[str, Kernel]

    def __len__(self) -> int:
        return len(self.at_m)


@always_cached
def pieces_of(strokes: Strokes, landmarks: Landmarks | None) -> Pieces:
    network, length_m, at_m = strokes.network, strokes.length_m, strokes.start_m + strokes.length_m / 2
    roads, junctions = network.roads, network.junctions
    (edge, into_m), space = strokes.edge_at(at_m), bulk.in_space(strokes.place_at(at_m))
    link, rank = network.edges.link[edge], classes.ranks(roads.classes)
    kernels = {f"along {radius}": Kernel(at_m, radius) for radius in (10, 50, 200, 1000, 4000)}
    kernels |= {f"around {radius}": Kernel(space, radius) for radius in (40, 150, 600)}

    junction, away_m = nearest_junction(network, edge, into_m)
    near, through = np.exp(-away_m / PIECE_M), centrality(network)
    leaving = network.node_junction[np.r_[network.edges.start_node, network.edges.stop_node]]
    busiest = bulk.greatest(leaving[leaving != NONE], np.tile(through, 2)[leaving != NONE], len(junctions))
    arms = np.bincount(network.arms.junction, minlength=len(junctions))
    main_arms = np.bincount(network.arms.junction, rank[network.arms.link] < classes.LOCAL, len(junctions))
    before, here, after = (strokes.place_at(at_m + side * length_m / 2) for side in (-1, 0, 1))

    def at_junction(values: np.ndarray) -> Floats:
        return np.append(values, 0)[junction] * near

    features = {f"rank {own}": rank[link] == own for own in range(classes.LOCAL)}
    features |= {
        "slip road": classes.is_slip_road(roads.classes)[link],
        "one way": np.abs(roads.one_way[link]),
        "lanes": roads.lanes[link].clip(max=5),
        "limit": roads.limit_kmh[link] / 30,
        "bend": np.log1p(bulk.degrees_apart(bulk.offsets(before, here), bulk.offsets(here, after)) / 10),
        "street length": np.log(kernels["along 1000"].sums(length_m[:, None])[:, 0] + PIECE_M),
        "street density": np.log(kernels["around 600"].sums(length_m[:, None])[:, 0] + PIECE_M),
        "centrality": through[edge],
        "junction": near,
        "junction distance": np.log(away_m + PIECE_M),
        "junction arms": at_junction(arms.clip(max=5) - 3),
        "junction main arms": at_junction(main_arms.clip(max=4)),
        "junction centrality": at_junction(busiest),
        "junction signals": at_junction(junctions.has_signals),
        "junction roundabout": at_junction(junctions.form == "roundabout"),
        "junction density": np.log1p(kernels["along 200"].sums((near * length_m / PIECE_M)[:, None])[:, 0]),
    }
    for kind in LANDMARK_REACH_M:
        if landmarks and len(shapes := landmarks.shapes[landmarks.kinds == kind]):
            tree = cKDTree(bulk.in_space(bulk.as_places(shapely.get_coordinates(shapely.centroid(shapes)))))
            features[kind] = np.exp(-tree.query(space)[0] / LANDMARK_REACH_M[kind])
    return Pieces(strokes, at_m, length_m, link, {k: v.astype(np.float32) for k, v in features.items()}, kernels)


def nearest_junction(network: StreetNetwork, edge: Rows, into_m: Floats) -> tuple[Rows, Floats]:
    """The nearest junction along the streets to places on edges, and the metres to it; NONE if it is far."""
    edges, sources = network.edges, np.flatnonzero(network.node_junction != NONE)
    if not len(sources):
        return np.full(len(edge), NONE), np.full(len(edge), float(_FAR_M))
    graph = _graph(network, edges.length_m)[0]
    node_m, _, source = dijkstra(graph, False, sources, return_predecessors=True, limit=_FAR_M, min_only=True)
    start, stop = edges.start_node[edge], edges.stop_node[edge]
    back_m, on_m = node_m[start] + into_m, node_m[stop] + edges.length_m[edge] - into_m
    away_m = np.where(edges.junction[edge] != NONE, 0, np.minimum(back_m, on_m).clip(0, _FAR_M))
    reached = source[np.where(back_m <= on_m, start, stop)].clip(min=0)
    return np.where(away_m < _FAR_M, network.node_junction[reached], NONE), away_m


def centrality(network: StreetNetwork) -> Floats:
    """A stand-in for flow: the log of the quickest journeys between nodes that use each edge (sampled betweenness)."""
    edges, count = network.edges, len(network.node_junction)
    hours = edges.length_m / _USUAL_KMH[classes.ranks(network.roads.classes)[edges.link]]
    graph, pair, low, high = _graph(network, hours)
    starts = np.random.default_rng(0).permutation(count)[:_JOURNEY_STARTS]
    journeys = np.zeros(len(low))
    for some in np.array_split(starts, -(-len(starts) // _STARTS_AT_ONCE)):
        before = dijkstra(graph, False, some, return_predecessors=True)[1]
        # Each round doubles how far down its tree a node has counted. The last row takes what passes a root.
        parent = np.append(
            np.where(before < 0, before.size, before + count * np.arange(len(some))[:, None]), before.size
        )
        beyond = np.ones(len(parent))
        while (parent < before.size).any():
            beyond, parent = beyond + np.bincount(parent, beyond), parent[parent]
        beyond = beyond[:-1].reshape(before.shape)
        journeys += (beyond[:, high] * (before[:, high] == low) + beyond[:, low] * (before[:, low] == high)).sum(axis=0)
    return np.log1p(journeys / len(starts))[pair]


def _graph(network: StreetNetwork, cost: Floats) -> tuple[csr_array, Rows, Rows, Rows]:
    """The graph of the cheapest edge between each pair of nodes, each edge's pair, and each pair's two nodes."""
    count, (low, high) = (
        len(network.node_junction),
        np.sort([network.edges.start_node, network.edges.stop_node], axis=0),
    )
    keys, pair = np.unique(low * count + high, return_inverse=True)
    best = bulk.best_rows(pair, len(keys), cost)
    return csr_array((cost[best] + 1e-9, (low[best], high[best])), shape=(count, count)), pair, low[best], high[best]
