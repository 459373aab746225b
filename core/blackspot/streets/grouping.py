"""Grouping the nodes where streets meet into what a driver would call one junction."""

import numpy as np
import shapely

from blackspot.store.queries.layers import Roads
from blackspot.streets import bulk, classes
from blackspot.streets.bulk import Flags, Floats, Points, Rows
from blackspot.streets.chains import Chains
from blackspot.streets.ends import Ends
from blackspot.streets.parts import NONE

# The longest street that joins two nodes into one junction, and the widest junction that it may make.
_STAGGER_M, _STAGGERED_WIDTH_M = 25, 35
_MEDIAN_M, _DUAL_WIDTH_M = 45, 80
FILTER_M, _FILTERED_WIDTH_M = 80, 140
_WIDEST_ROUNDABOUT_M = 300
OFFSET_M = 8  # side roads that are closer than this meet at one place
_COMPASS = np.exp(1j * np.pi * np.arange(8) / 4)


def on_roundabout(roads: Roads, chains: Chains, end_row: Rows) -> Flags:
    """The chains of roundabouts. Where the layer does not mark them, they are small rings that are nearly circles."""
    marked = roads.roundabout[chains.pieces.link]
    ring = chains.mean(marked == 1) > 0.5
    unknown = np.isnan(marked) & (chains.length_m < 200)[chains.pieces.chain]
    piece = np.flatnonzero(unknown & (end_row.reshape(-1, 2) != NONE).all(axis=1)[chains.pieces.chain])
    if not len(piece):
        return ring
    run_m = chains.vertices.run_m
    lines = chains.lines(piece, run_m[chains.pieces.first[piece]], run_m[chains.pieces.last[piece]])
    faces = shapely.get_parts(shapely.polygonize(lines))
    faces = faces[shapely.get_num_coordinates(faces) > 8]
    corners, face = shapely.get_coordinates(faces, return_index=True)
    middle = bulk.as_places(shapely.get_coordinates(shapely.centroid(faces)))
    corner = bulk.offsets(middle[face], bulk.as_places(corners))
    side = np.where(bulk.starts(face), corner, (corner + np.roll(corner, 1)) / 2)
    outer, inner = (
        bulk.greatest(face, np.abs(corner), len(faces)),
        -bulk.greatest(face, -np.abs(side), len(faces), -1e9),
    )
    circles = faces[(inner > 0.8 * outer) & (outer < 50)]
    ring[chains.pieces.chain[piece[shapely.STRtree(lines).query(circles, predicate="covers")[1]]]] = True
    return ring


def forks(chains: Chains, ends: Ends, end_row: Rows) -> tuple[Rows, Rows]:
    """The two prongs of each node where a carriageway or a filter lane parts from another at a sharp angle."""
    three = np.flatnonzero(chains.degree[chains.end_node] == 3)
    trio = three[np.argsort(end_row[three], kind="stable")].reshape(-1, 3)
    beside = np.roll(trio, 1, axis=1)
    apart = bulk.degrees_apart(ends.heading[trio], ends.heading[beside]).round(3)
    rows, closest = np.arange(len(trio)), apart.argmin(axis=1)
    one, other = trio[rows, closest], beside[rows, closest]
    one_way = (np.abs(ends.flow[one]) == 1).astype(int) + (np.abs(ends.flow[other]) == 1)
    unknown = np.isnan(ends.flow[one]) & np.isnan(ends.flow[other])
    sharp = apart[rows, closest] < np.select([one_way == 2, one_way == 1, unknown], [75, 55, 45], 0)
    return one[sharp], other[sharp]


def _side_by_side(chains: Chains, ends: Ends) -> Flags:
    """The chains between two side streets that leave on the same side, which make no staggered pair."""
    node, count = chains.end_node, len(chains.degree)
    sideways = bulk.sums(node, ends.heading, count)
    side = bulk.best_rows(node, count, bulk.degrees_apart(ends.heading, sideways[node]).round(3))[node]
    plain = (chains.degree[node] == 3) & (np.abs(ends.flow[side]) != 1) & (side != np.arange(len(node)))
    one, other = side[::2], side[1::2]
    two_streets = (ends.name[one] != ends.name[other]) | (ends.flow[one] == 0)
    return plain[::2] & plain[1::2] & two_streets & (bulk.degrees_apart(ends.heading[one], ends.heading[other]) < 30)


def groups(chains: Chains, ends: Ends, end_row: Rows, place: Points, ring: Flags) -> tuple[Rows, Flags, Floats]:
    """Each node's group, and whether each group is a roundabout, and its width."""
    start, stop, length_m = end_row[::2], end_row[1::2], chains.length_m
    between = (start != NONE) & (stop != NONE)
    ring = ring & between
    near = between & (ring | (length_m <= FILTER_M))
    # Only nodes of one cluster are compared, so each cluster can have a flat map of its own.
    cluster = bulk.components(len(place), start[near], stop[near])
    flat = bulk.offsets(place[np.unique(cluster, return_index=True)[1]][cluster], place)
    reach = (flat[:, None] * _COMPASS.conj()).real

    def width(reaches: Floats) -> Floats:
        return (reaches[:, :4] + reaches[:, 4:8]).max(axis=1).round(3)

    def reaches_of(group: Rows) -> Floats:
        return np.column_stack([bulk.greatest(group, way, group.max(initial=NONE) + 1, -np.inf) for way in reach.T])

    circuit = bulk.components(len(place), start[ring], stop[ring])
    ring &= np.append(width(reaches_of(circuit))[circuit], 0)[start] <= _WIDEST_ROUNDABOUT_M
    unit = bulk.components(len(place), start[ring], stop[ring])
    sizes = reaches_of(unit)
    ring_m = np.where(bulk.any_of(unit[start[ring]], len(sizes)), width(sizes) + 1, 0)

    divided = bulk.any_of(
        end_row[(end_row != NONE) & (np.abs(ends.flow) == 1) & (ends.rank < classes.LOCAL)], len(place)
    )
    divided = np.append(divided, False)
    one, other = forks(chains, ends, end_row)
    # An island in the road, with both prongs leading to the same fork, is no part of a junction.
    is_fork = np.append(bulk.any_of(end_row[one], len(place)), False)
    island = (end_row[one ^ 1] == end_row[other ^ 1]) & is_fork[end_row[one ^ 1]]
    short = (np.maximum(length_m[one // 2], length_m[other // 2]) <= 1.5 * FILTER_M) & ~island
    filtering = bulk.any_of(np.append(one[short], other[short]) // 2, len(chains)) & (length_m <= FILTER_M)
    stagger_m = np.where(length_m <= np.where(_side_by_side(chains, ends), OFFSET_M, _STAGGER_M), _STAGGERED_WIDTH_M, 0)
    dual = (divided[start] & divided[stop] | filtering) & (length_m <= _MEDIAN_M)
    widest_m = np.where(dual, _DUAL_WIDTH_M, stagger_m)
    joins = np.flatnonzero(between & (filtering | (widest_m > 0)))
    joins = joins[np.argsort(length_m[joins].round(1), kind="stable")]

    def fits(pairs: Rows, a: Floats, b: Floats) -> Flags:
        both, least, chain = np.maximum(a, b), np.minimum(a, b), joins[pairs]
        # A fork may lie far out from its junction, but it does not draw two junctions together.
        within_m = np.where(filtering[chain] & (least[:, 9] == 0), _FILTERED_WIDTH_M, widest_m[chain])
        within_m = np.where((both[:, 8] > 0) & (least[:, 9] == 1), stagger_m[chain], within_m)
        return (within_m > 0) & (width(both) <= within_m + both[:, 8]) & (least[:, 8] == 0)

    # A unit's sizes are its reach in eight directions, the width of its roundabout, and whether it is more than a fork.
    sizes = np.column_stack([sizes, ring_m, bulk.any_of(unit[~is_fork[:-1]], len(sizes)) | (ring_m > 0)])
    first = bulk.merged(sizes, unit[start[joins]], unit[stop[joins]], np.maximum, fits)
    firsts, of_unit = np.unique(first, return_inverse=True)
    return of_unit[unit], bulk.any_of(of_unit[ring_m > 0], len(firsts)), width(reaches_of(of_unit[unit]))
