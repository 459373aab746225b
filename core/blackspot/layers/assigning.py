"""Taking crashes from their places on road links to the junctions and sections of the street network."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array
from scipy.sparse.csgraph import dijkstra

from blackspot.layers.codes import NONE
from blackspot.layers.junction_detail import AT, AWAY
from blackspot.layers.matching import Matches
from blackspot.layers.road_names import road_names
from blackspot.streets.parts import REACH_M, StreetNetwork

Rows = NDArray[np.intp]
# How far along its street a crash may be from its junction: by position alone, and if it was recorded at one.
RECORDED_REACH_M = 50
_CRASHES_AT_ONCE = 250_000


@dataclass(frozen=True, eq=False)
class Meeting:
    """The distinct pairs of a junction and something that meets there, such as a link or a road, in sorted order."""

    keys: NDArray[np.int64]

    @classmethod
    def of(cls, junction: Rows, other: Rows) -> "Meeting":
        return cls(np.unique(((junction.astype(np.int64) << 32) + other)[(junction != NONE) & (other != NONE)]))

    @property
    def pairs(self) -> tuple[Rows, Rows]:
        return self.keys >> 32, self.keys & 0xFFFFFFFF

    def has(self, junction: Rows, other: Rows) -> NDArray[np.bool_]:
        found = (junction != NONE) & (other != NONE)
        keys = (junction[found].astype(np.int64) << 32) + other[found]
        found[found] = np.append(self.keys, -1)[self.keys.searchsorted(keys)] == keys
        return found


def links_and_roads_meeting(network: StreetNetwork) -> tuple[Meeting, Meeting]:
    """The links of each junction, and their names and numbers."""
    edges = network.edges
    links = Meeting.of(network.node_junction[np.r_[edges.start_node, edges.stop_node]], np.tile(edges.link, 2))
    junction, link = links.pairs
    names = road_names(network.roads).of_links[link]
    return links, Meeting.of(junction.repeat(names.shape[1]), names.ravel())


def assign(
    network: StreetNetwork, matches: Matches, said: Rows, cross_street: Rows, roads: Meeting
) -> tuple[Rows, Rows]:
    """Each crash's junction and section, of which one at most is not NONE.

    Distances are along the streets, so a crash on a flyover never reaches the junction beneath it.
    """
    edges, (junction, section) = network.edges, np.full((2, len(said)), NONE)
    on_streets = np.flatnonzero(np.isfinite(matches.position_m) & np.isin(matches.link, edges.link, kind="table"))
    if not len(on_streets):
        return junction, section
    away_m, nearest = _nearest_junctions(network)
    order = np.lexsort((edges.start_m, edges.link))
    for rows in np.array_split(on_streets, 1 + len(on_streets) // _CRASHES_AT_ONCE):
        edge = _edges_at(network, order, matches.link[rows], matches.position_m[rows])
        length_m = edges.length_m[edge]
        along_m = np.clip(matches.position_m[rows] - edges.start_m[edge], 0, length_m)
        ends = np.array([edges.start_node[edge], edges.stop_node[edge]])
        distance_m, candidates = away_m[ends] + [along_m, length_m - along_m], nearest[ends]
        reach_m = np.select([said[rows] == AT, said[rows] == AWAY], [RECORDED_REACH_M, -1], REACH_M)
        distance_m[distance_m > reach_m] = np.inf
        is_crossing = np.array([roads.has(each, cross_street[rows]) for each in candidates])
        better = np.argmin(distance_m - 1000 * is_crossing, axis=0), np.arange(len(rows))
        reached = np.where(np.isfinite(distance_m[better]), candidates[better], NONE)
        junction[rows] = np.where(edges.junction[edge] == NONE, reached, edges.junction[edge])
        section[rows] = np.where(junction[rows] == NONE, edges.section[edge], NONE)
    return junction, section


def whole_sections(network: StreetNetwork) -> Rows:
    """For each link, the section that holds all of it, or NONE."""
    edges, found = network.edges, np.full(len(network.roads), NONE)
    found[edges.link] = edges.section
    found[edges.link[found[edges.link] != edges.section]] = NONE
    return found


def _edges_at(network: StreetNetwork, order: Rows, link: Rows, position_m: NDArray[np.float64]) -> Rows:
    """The edge at each position along a street's link. `order` sorts the edges by link and then along it."""
    edges, span_m = network.edges, network.roads.length_m.max() + 10
    links = edges.link[order]
    last = (links * span_m + edges.start_m[order]).searchsorted(link * span_m + position_m, "right") - 1
    return order[np.maximum(last, links.searchsorted(link))]


def _nearest_junctions(network: StreetNetwork) -> tuple[NDArray[np.float64], Rows]:
    """For each node, the metres along the streets to the nearest junction within reach, and that junction."""
    edges, nodes = network.edges, len(network.node_junction)
    if not len(sources := np.flatnonzero(network.node_junction != NONE)):
        return np.full(nodes, np.inf), np.full(nodes, NONE)
    order = np.argsort(edges.length_m)  # of two edges between the same nodes, the shorter counts
    ends, first = np.unique((edges.start_node.astype(np.int64) * nodes + edges.stop_node)[order], return_index=True)
    places = tuple(each.astype(np.int32) for each in divmod(ends, nodes))
    graph = csr_array((edges.length_m[order[first]] + 1e-6, places), shape=(nodes, nodes))
    away_m, _, source = dijkstra(graph, False, sources, True, limit=RECORDED_REACH_M, min_only=True)
    return away_m, np.where(source < 0, NONE, network.node_junction[np.maximum(source, 0)])
