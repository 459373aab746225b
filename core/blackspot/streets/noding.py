"""Finding where streets meet: at shared vertices, and where one ends on or just short of another."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
import shapely
from numpy.typing import NDArray

from blackspot.arrays import ragged
from blackspot.geo.distance import METRES_A_DEGREE, parallel_scale
from blackspot.store.queries.layers import Roads
from blackspot.streets import bulk
from blackspot.streets.bulk import Flags, Floats, Points, Rows
from blackspot.streets.classes import is_service_road, is_street

# A loose end meets a street this near. Ends that meet each other must lie on a third street to meet it too.
_LOOSE_M, _TOUCHING_M = 1.5, 0.05


@dataclass(frozen=True, eq=False)
class Vertices:
    """The streets' vertices, link by link. Those that meet share a `node`; nodes are numbered from west to east.

    `run_m` is the distance from the first vertex, leaving out the gaps between links.
    """

    link: Rows
    place: Points
    run_m: Floats
    node: Rows


def street_vertices(roads: Roads) -> Vertices:
    streets = _streets(roads)
    coordinates, line = shapely.get_coordinates(roads.lines[streets], return_index=True)
    link, place = streets[line], bulk.as_places(coordinates)
    kept = bulk.starts(link) | bulk.starts(bulk.place_keys(place))
    kept &= np.bincount(link[kept], minlength=len(roads))[link] > 1
    link, place, level = link[kept], place[kept], np.nan_to_num(roads.level)

    loose, segment, share = _ends_on_streets(roads, link, place, level)
    # An end meets a vertex that is near enough, and else a new one.
    step_m = np.abs(bulk.offsets(place[segment], place[segment + 1]))
    new = np.minimum(share, 1 - share) * step_m > _LOOSE_M
    order = np.flatnonzero(new)[np.lexsort((share[new], segment[new]))]
    before = segment[order] + 1
    added = place[before - 1] + share[order] * (place[before] - place[before - 1])
    loose, met = (rows + before.searchsorted(rows, "right") for rows in (loose, segment + (share > 0.5)))
    met[order] = before + np.arange(len(order))
    link, place = np.insert(link, before, link[before]), np.insert(place, before, added)

    keys, node = np.unique(bulk.place_keys(place), return_inverse=True)
    node = bulk.components(len(keys), node[loose], node[met])[node]
    kept = bulk.starts(link) | bulk.starts(bulk.place_keys(place))  # several ends may have added the same vertex
    link, place, node = link[kept], place[kept], node[kept]
    steps_m = np.where(bulk.starts(link), 0, np.abs(bulk.offsets(np.roll(place, 1), place)))
    return Vertices(link, place, np.cumsum(steps_m), _without_flyovers(link, place, node, level))


def _streets(roads: Roads) -> Rows:
    """The links of a street's class, and the service roads that bear a street's name and lead through.

    The part of a high street that only buses may use is often mapped as a service road. So is a drive, but it ends.
    """
    is_kept, name = is_street(roads.classes), pd.factorize(roads.names)[0]
    rows = np.flatnonzero(is_service_road(roads.classes) & (roads.names != "") & np.isin(name, name[is_kept]))
    if len(rows):
        is_kept[rows] = True
        coordinates, line = shapely.get_coordinates(roads.lines[rows], return_index=True)
        is_end = np.logical_or(*link_ends(line))
        ends, owner = shapely.points(coordinates[is_end]), rows[line[is_end]]
        link, end = shapely.STRtree(ends).query(roads.lines, "dwithin", _LOOSE_M / METRES_A_DEGREE)
        while True:
            is_met = np.bincount(end[is_kept[link] & (link != owner[end])], minlength=len(ends)) > 0
            if not len(loose := owner[~is_met & is_kept[owner]]):
                break
            is_kept[loose] = False
    return np.flatnonzero(is_kept)


def link_ends(link: Rows) -> tuple[Flags, Flags]:
    """Which vertices are the first of their link, and which the last."""
    first = bulk.starts(link)
    return first, np.roll(first, -1)


def _ends_on_streets(roads: Roads, link: Rows, place: Points, level: Floats) -> tuple[Rows, Rows, Floats]:
    """Ends that lie by another street of their level, the first vertex of its segment, and the share along that."""
    first, last = link_ends(link)
    _, node = np.unique(bulk.place_keys(place), return_inverse=True)
    degree = np.bincount(node, 2 - (first | last))[node]
    ends = np.flatnonzero((first | last) & (degree <= 2))
    reach_m = np.where(degree[ends] == 1, _LOOSE_M, _TOUCHING_M)
    x, y = place[ends].real, place[ends].imag
    reach = reach_m / METRES_A_DEGREE / parallel_scale(y)
    begins, counts = np.flatnonzero(first), np.flatnonzero(last) - np.flatnonzero(first)
    tree = shapely.STRtree(roads.lines[link[begins]])
    end, line = tree.query(shapely.box(x - reach, y - reach, x + reach, y + reach))

    # A street that already shares the end's node is not met again, unless it is a loop that returns to its own side.
    shared = (node[begins[line]] == node[ends[end]]) | (node[begins[line] + counts[line]] == node[ends[end]])
    kept = np.where(degree[ends[end]] == 1, ~shared | (counts[line] > 3), ~shared)
    kept &= (level[link[ends[end]]] == level[link[begins[line]]]) | (degree[ends[end]] == 1)
    end, line = end[kept], line[kept]
    found: list[tuple[NDArray, ...]] = []
    for some in np.array_split(np.arange(len(end)), 1 + counts[line].sum() // 1_000_000):
        pair, nth = ragged(counts[line[some]])
        at, segment = end[some][pair], begins[line[some]][pair] + nth
        vertex = ends[at]
        along, across = bulk.offsets(place[segment], place[segment + 1]), bulk.offsets(place[segment], place[vertex])
        share = np.clip((across * along.conj()).real / np.maximum(np.abs(along) ** 2, 1e-12), 0, 1)
        apart_m = np.abs(across - share * along)
        near = apart_m <= reach_m[at]
        found.append((vertex[near], segment[near], share[near]))
    vertex, segment, share = map(np.concatenate, zip(*found, strict=True))

    # An end does not meet what it already leads to within a few metres, and changes level only at another's end.
    run_m = np.cumsum(np.where(first, 0, np.abs(bulk.offsets(np.roll(place, 1), place))))
    own = begins.searchsorted(vertex, "right") - 1
    foot_m, nearest = run_m[segment] + share * (run_m[segment + 1] - run_m[segment]), segment + (share > 0.5)
    kept = (link[segment] != link[vertex]) | (np.abs(foot_m - run_m[vertex]) > 10 * _LOOSE_M)
    at_end = (first | last)[nearest] & (np.abs(foot_m - run_m[nearest]) <= _LOOSE_M)
    kept &= (level[link[vertex]] == level[link[segment]]) | at_end
    far_end = np.where(first[vertex], begins[own] + counts[own], begins[own])
    kept &= ~at_end | (node[nearest] != node[far_end]) | (counts[own] > 2)
    return vertex[kept], segment[kept], share[kept]


def _without_flyovers(link: Rows, place: Points, node: Rows, level: Floats) -> Rows:
    """Split each node where one street runs straight over another, as in files that cut lines at every crossing."""
    first, last = link_ends(link)
    crossing = np.bincount(node, 2 - (first | last))[node] == 4
    onward, back = np.flatnonzero(crossing & ~last), np.flatnonzero(crossing & ~first)
    vertex, towards = np.append(onward, back), np.append(onward + 1, back - 1)
    order = np.lexsort((level[link[vertex]], node[vertex])).reshape(-1, 4)
    levels, heading = level[link[vertex]][order], bulk.offsets(place[vertex], place[towards])[order]
    over = (levels[:, 0] == levels[:, 1]) & (levels[:, 1] < levels[:, 2]) & (levels[:, 2] == levels[:, 3])
    over &= (bulk.degrees_apart(heading[:, ::2], heading[:, 1::2]) > 150).all(axis=1)
    doubled = 2 * node
    doubled[vertex[order[over, 2:]]] += 1
    return (np.cumsum(np.bincount(doubled) > 0) - 1)[doubled]
