"""Grouping the nodes where streets meet into what a driver would call junctions, and finding their arms."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
import shapely
from scipy.spatial import KDTree

from blackspot.store.queries.layers import Landmarks, Roads
from blackspot.streets import bulk, classes
from blackspot.streets.bulk import Flags, Floats, Points, Rows, Texts
from blackspot.streets.chains import Chains
from blackspot.streets.parts import NONE

# The longest street that joins two nodes into one junction, and the widest junction that it may make.
_STAGGER_M, _STAGGERED_WIDTH_M = 25, 45
_MEDIAN_M, _DUAL_WIDTH_M = 45, 80
_FILTER_M, _FILTERED_WIDTH_M = 80, 140
_WIDEST_ROUNDABOUT_M = 300
_HEADING_M = 30  # an arm's direction is taken over this length
_SIGNALS_M, _MINI_ROUNDABOUT_M = 30, 5
_COMPASS = np.exp(1j * np.pi * np.arange(8) / 4)


@dataclass(frozen=True, eq=False)
class Ends:
    """What is known of the street at each end of each chain. `flow` is 1 into the chain, -1 out, 0 both, or NaN."""

    link: Rows
    heading: Points
    ahead: Points
    flow: Floats
    name: Rows
    number: Rows
    rank: Rows
    slip: Flags


@dataclass(frozen=True, eq=False)
class Layout:
    """The junction of each node and of each chain inside one, and the arm of each end that leaves one, or NONE."""

    node_junction: Rows
    chain_junction: Rows
    end_arm: Rows
    arm_junction: Rows
    arm_heading: Points
    centre: Points
    radius_m: Floats
    form: Texts
    has_signals: Flags


def ends_of(roads: Roads, chains: Chains) -> Ends:
    ends, pieces = np.arange(2 * len(chains)), chains.pieces
    link, ahead = pieces.link[chains.end_piece], chains.from_ends(ends, _HEADING_M)[1]
    heading = bulk.unit(bulk.offsets(chains.node_place[chains.end_node], ahead))
    flow = roads.one_way[link] * np.where(pieces.backwards[chains.end_piece] ^ (ends % 2 == 1), -1, 1)
    name, number = (np.where(text == "", NONE, pd.factorize(text)[0])[link] for text in (roads.names, roads.numbers))
    rank, slip = classes.ranks(roads.classes).astype(np.intp), classes.is_slip_road(roads.classes)
    return Ends(link, heading, ahead, flow, name, number, rank[link], slip[link])


def lay_out(roads: Roads, landmarks: Landmarks | None, chains: Chains, ends: Ends) -> Layout:
    nodes = np.flatnonzero(chains.degree > 2)
    row = np.full(len(chains.degree), NONE)
    row[nodes] = np.arange(len(nodes))
    end_row, place = row[chains.end_node], chains.node_place[nodes]
    ring = _on_roundabout(roads, chains, end_row)
    group, is_round, width_m = _groups(chains, ends, end_row, place, ring)
    count, end_group = len(is_round), np.append(group, NONE)[end_row]
    start, stop = end_group[::2], end_group[1::2]
    inside = (start == stop) & (start != NONE)
    inside[inside] = ring[inside] & is_round[start[inside]] | (chains.length_m[inside] <= 1.5 * width_m[start[inside]])

    # A roundabout's centre is that of its ring, and another junction's is that of its nodes other than forks.
    weight = np.where(bulk.any_of(end_row[_forks(chains, ends, end_row)[0]], len(nodes)), 1e-6, 1)
    circle = np.flatnonzero(np.repeat(ring & inside, 4))
    around = chains.at(circle // 4, chains.length_m[circle // 4] * (circle % 4 + 0.5) / 4)[1]
    of, weight = np.append(group, start[circle // 4]), np.append(weight, 1e6 * chains.length_m[circle // 4])
    centre = (bulk.sums(of, np.append(place, around) * weight, count) / np.bincount(of, weight, count)).round(7)

    leaving = np.flatnonzero((end_group != NONE) & ~np.repeat(inside, 2))
    arm = _arms(chains, ends, leaving, end_group[leaving], centre)
    arm_group = bulk.greatest(arm, end_group[leaving], arm.max(initial=NONE) + 1)
    heading = bulk.unit(bulk.sums(arm, ends.heading[leaving], len(arm_group)))
    arms = np.bincount(arm_group, minlength=count)
    is_round[group[_marked(landmarks, "mini_roundabout", place, _MINI_ROUNDABOUT_M)]] = True
    real = arms >= np.where(is_round, 2, 3)
    junction = np.append(np.where(real, np.cumsum(real) - 1, NONE), NONE)

    kept = np.flatnonzero(real[arm_group])
    kept = kept[np.lexsort((bulk.bearings(heading[kept]), arm_group[kept]))]
    arm_row, end_arm = np.full(len(arm_group), NONE), np.full(len(end_row), NONE)
    arm_row[kept] = np.arange(len(kept))
    end_arm[leaving] = arm_row[arm]
    form = np.select(
        [is_round, _is_merge(ends, leaving, end_group[leaving], count), arms == 3, arms == 4],
        ["roundabout", "slip_road", "t_junction", "crossroads"],
        "multi_arm",
    )
    # Signals belong to the nearest junction, and never to a motorway that passes over or under them.
    at_grade = np.flatnonzero(real[group] & ~bulk.any_of(end_row[(end_row != NONE) & _mainline(ends)], len(nodes)))
    signals = bulk.any_of(group[at_grade[_marked(landmarks, "signals", place[at_grade], _SIGNALS_M)]], count)
    radius_m = bulk.greatest(group, np.abs(bulk.offsets(centre[group], place)), count).round(1)
    return Layout(
        *(junction[np.append(group, NONE)[row]], junction[np.where(inside, start, NONE)], end_arm),
        *(junction[arm_group[kept]], heading[kept], centre[real], radius_m[real]),
        *(form[real].astype(object), signals[real]),
    )


def _mainline(ends: Ends) -> Flags:
    return (ends.rank == classes.MOTORWAY) & ~ends.slip


def _on_roundabout(roads: Roads, chains: Chains, end_row: Rows) -> Flags:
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


def _forks(chains: Chains, ends: Ends, end_row: Rows) -> tuple[Rows, Rows]:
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


def _groups(chains: Chains, ends: Ends, end_row: Rows, place: Points, ring: Flags) -> tuple[Rows, Flags, Floats]:
    """Each node's group, and whether each group is a roundabout, and its width."""
    start, stop, length_m = end_row[::2], end_row[1::2], chains.length_m
    between = (start != NONE) & (stop != NONE)
    ring = ring & between
    near = between & (ring | (length_m <= _FILTER_M))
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
    one, other = _forks(chains, ends, end_row)
    # An island in the road, with both prongs leading to the same fork, is no part of a junction.
    is_fork = np.append(bulk.any_of(end_row[one], len(place)), False)
    island = (end_row[one ^ 1] == end_row[other ^ 1]) & is_fork[end_row[one ^ 1]]
    short = (np.maximum(length_m[one // 2], length_m[other // 2]) <= 1.5 * _FILTER_M) & ~island
    filtering = bulk.any_of(np.append(one[short], other[short]) // 2, len(chains)) & (length_m <= _FILTER_M)
    widest_m = np.select(
        [filtering, divided[start] & divided[stop] & (length_m <= _MEDIAN_M), length_m <= _STAGGER_M],
        [_FILTERED_WIDTH_M, _DUAL_WIDTH_M, _STAGGERED_WIDTH_M],
    )
    joins = np.flatnonzero(between & (widest_m > 0))
    joins = joins[np.argsort(length_m[joins].round(1), kind="stable")]

    def fits(pairs: Rows, a: Floats, b: Floats) -> Flags:
        both = np.maximum(a, b)
        within_m = np.maximum(widest_m[joins[pairs]], np.where(both[:, 8] > 0, both[:, 8] + widest_m[joins[pairs]], 0))
        return (width(both) <= within_m) & (np.minimum(a[:, 8], b[:, 8]) == 0)

    first = bulk.merged(np.column_stack([sizes, ring_m]), unit[start[joins]], unit[stop[joins]], np.maximum, fits)
    firsts, of_unit = np.unique(first, return_inverse=True)
    return of_unit[unit], bulk.any_of(of_unit[ring_m > 0], len(firsts)), width(reaches_of(of_unit[unit]))


def _arms(chains: Chains, ends: Ends, leaving: Rows, group: Rows, centre: Points) -> Rows:
    """The arm of each end that leaves a group. Neighbours that are carriageways or lanes of one road share an arm."""
    order = np.lexsort((bulk.bearings(bulk.offsets(centre[group], ends.ahead[leaving])), group))
    begins, following = bulk.starts(group[order]), np.roll(order, -1)
    following[np.roll(begins, -1)] = order[begins]
    one, other = leaving[order], leaving[following]
    apart = bulk.degrees_apart(ends.heading[one], ends.heading[other])
    same_name = (ends.name[one] == ends.name[other]) & (ends.name[one] != NONE)
    same_road = same_name | ((ends.number[one] == ends.number[other]) & (ends.number[one] != NONE))
    nameless = (ends.name[one] == NONE) | (ends.name[other] == NONE)
    flows, alike = ends.flow[one] * ends.flow[other], ends.slip[one] == ends.slip[other]
    same_node = chains.end_node[one] == chains.end_node[other]
    rejoining = chains.end_node[one ^ 1] == chains.end_node[other ^ 1]
    within = np.select(
        [
            (flows == -1) & (same_road | rejoining),
            (flows == -1) & (nameless | ~same_node),
            (flows == 1) & (same_road & alike | rejoining & (chains.length_m[one // 2] < 2 * _FILTER_M)),
            np.isnan(flows) & (same_road | nameless & rejoining),
            same_node,  # a line that the layer has twice
        ],
        [80, 45, 35, 40, 1],
    )
    paired = apart < within
    return bulk.components(len(leaving), order[paired], following[paired])


def _is_merge(ends: Ends, leaving: Rows, group: Rows, count: int) -> Flags:
    """Whether each group is only a slip road that joins or leaves: all one way, and with no road across."""
    axis = bulk.sums(group, ends.heading[leaving] ** 2, count)
    across = bulk.degrees_apart(ends.heading[leaving] ** 2, axis[group]) > 70
    other = bulk.any_of(group[across | (ends.flow[leaving] == 0)], count)
    return bulk.any_of(group[ends.slip[leaving] | _mainline(ends)[leaving]], count) & ~other


def _marked(landmarks: Landmarks | None, kind: str, places: Points, within_m: float) -> Rows:
    """Those of the places that are the nearest to a landmark of a kind."""
    if landmarks is None:
        return np.empty(0, np.intp)
    marks = bulk.as_places(shapely.get_coordinates(shapely.centroid(landmarks.shapes[landmarks.kinds == kind])))
    nearest = KDTree(bulk.in_space(places)).query(bulk.in_space(marks), distance_upper_bound=within_m)[1]
    return nearest[nearest < len(places)]
