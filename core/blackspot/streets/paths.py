"""The shortest way along the streets between two places."""

import numpy as np
import shapely
from scipy.sparse import csr_array
from scipy.sparse.csgraph import dijkstra
from shapely import LineString
from shapely.ops import substring

from blackspot.errors import ChoiceError
from blackspot.geo.distance import Flat
from blackspot.store.results import always_cached
from blackspot.streets import bulk
from blackspot.streets.bulk import Rows
from blackspot.streets.parts import StreetNetwork

FURTHEST_M = 200


def path_between(network: StreetNetwork, start: tuple[float, float], stop: tuple[float, float]) -> LineString:
    """The line from the street nearest to one (longitude, latitude) to that nearest to another.

    It ignores one-way rules, since a corridor is a length of road and no journey. Raises ChoiceError if a place is
    far from every street, or if no streets join the two.
    """
    edges, (tree, graph, keys, shortest) = network.edges, _indexed(network)
    (first, from_share), (last, to_share) = (_nearest(network, tree, place) for place in (start, stop))
    if first == last:
        parts = [_part(edges.lines[first], from_share, to_share)]
    else:
        exits, entries = ([edges.start_node[edge], edges.stop_node[edge]] for edge in (first, last))
        apart_m, before = dijkstra(graph, directed=False, indices=exits, return_predecessors=True)
        out_m = np.abs(from_share - np.arange(2)) * (edges.stop_m[first] - edges.start_m[first])
        in_m = np.abs(to_share - np.arange(2)) * (edges.stop_m[last] - edges.start_m[last])
        total_m = out_m[:, None] + apart_m[:, entries] + in_m
        if np.isinf(total_m.min()):
            raise ChoiceError("No streets join those two places. Choose ends that are on connected streets.")
        out, into = divmod(int(total_m.argmin()), 2)
        parts, node = [_part(edges.lines[last], into, to_share)], int(entries[into])
        while (previous := int(before[out, node])) >= 0:
            edge = shortest[keys.searchsorted(min(node, previous) * graph.shape[0] + max(node, previous))]
            parts.append(shapely.get_coordinates(edges.lines[edge])[:: 1 if edges.stop_node[edge] == node else -1])
            node = previous
        parts = [_part(edges.lines[first], from_share, out), *parts[::-1]]
    corners = np.vstack(parts)
    corners = corners[bulk.starts(bulk.place_keys(bulk.as_places(corners)))]
    if len(corners) < 2:
        raise ChoiceError("Both ends are at the same place on the street. Choose two places that are apart.")
    return LineString(corners)


@always_cached
def _indexed(network: StreetNetwork) -> tuple[shapely.STRtree, csr_array, Rows, Rows]:
    """The edges by place, the graph, and the shortest edge for each pair of nodes that has one."""
    edges, count = network.edges, len(network.node_junction)
    low, high = np.sort([edges.start_node, edges.stop_node], axis=0)
    keys, pair = np.unique(low * count + high, return_inverse=True)
    shortest = bulk.best_rows(pair, len(keys), edges.length_m)
    graph = csr_array((edges.length_m[shortest], (low[shortest], high[shortest])), shape=(count, count))
    return shapely.STRtree(edges.lines), graph, keys, shortest


def _nearest(network: StreetNetwork, tree: shapely.STRtree, place: tuple[float, float]) -> tuple[int, float]:
    """The nearest edge, and the share of its length that lies before the place."""
    flat, here = Flat(*place), shapely.Point(0, 0)
    near = np.sort(tree.query(shapely.box(*flat.degrees(np.array([[-FURTHEST_M], [FURTHEST_M]])).ravel())))
    lines = shapely.transform(network.edges.lines[near], flat.metres)
    apart_m = shapely.distance(lines, here)
    if apart_m.min(initial=np.inf) > FURTHEST_M:
        raise ChoiceError(f"There is no street within {FURTHEST_M} m of {place[1]:.4f}, {place[0]:.4f}.")
    return int(near[apart_m.argmin()]), lines[apart_m.argmin()].project(here, normalized=True)


def _part(line: LineString, from_share: float, to_share: float) -> np.ndarray:
    flat = Flat(*line.coords[0])
    part = substring(flat.in_metres(line), from_share, to_share, normalized=True)
    return flat.degrees(shapely.get_coordinates(part))
