"""Which groups of nodes are junctions, and their centres, arms, forms and signals."""

from dataclasses import dataclass

import numpy as np
import shapely
from scipy.spatial import KDTree

from blackspot.store.queries.layers import Landmarks, Roads
from blackspot.streets import bulk, classes
from blackspot.streets.bulk import Flags, Floats, Points, Rows, Texts
from blackspot.streets.chains import Chains
from blackspot.streets.ends import Ends
from blackspot.streets.grouping import FILTER_M, OFFSET_M, forks, groups, on_roundabout
from blackspot.streets.parts import NONE

_SIGNALS_M, _MINI_ROUNDABOUT_M = 30, 5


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


def lay_out(roads: Roads, landmarks: Landmarks | None, chains: Chains, ends: Ends) -> Layout:
    nodes = np.flatnonzero(chains.degree > 2)
    row = np.full(len(chains.degree), NONE)
    row[nodes] = np.arange(len(nodes))
    end_row, place = row[chains.end_node], chains.node_place[nodes]
    ring = on_roundabout(roads, chains, end_row)
    group, is_round, width_m = groups(chains, ends, end_row, place, ring)
    count, end_group = len(is_round), np.append(group, NONE)[end_row]
    start, stop = end_group[::2], end_group[1::2]
    inside = (start == stop) & (start != NONE)
    inside[inside] = ring[inside] & is_round[start[inside]] | (
        chains.length_m[inside] <= 1.5 * width_m[start[inside]] + OFFSET_M
    )

    # A roundabout's centre is that of its ring, and another junction's is that of its nodes other than forks.
    weight = np.where(bulk.any_of(end_row[forks(chains, ends, end_row)[0]], len(nodes)), 1e-6, 1)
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
    gap = bulk.degrees_apart(heading[kept], heading[kept][bulk.following(arm_group[kept])])
    four = (arms == 4) & ~bulk.any_of(arm_group[kept][gap < 20], count)  # and not two side streets on one side
    two_way = ~bulk.any_of(end_group[(end_group != NONE) & (np.abs(ends.flow) == 1)], count)
    dual = np.bincount(end_group[leaving], minlength=count) > arms
    forms = {
        "roundabout": is_round,
        "slip_road": _is_merge(ends, leaving, end_group[leaving], count),
        "t_junction": arms == 3,
        "staggered": four & two_way & (np.bincount(group, minlength=count) == 2) & (width_m > OFFSET_M) & ~dual,
        "crossroads": four,
    }
    form = np.select(list(forms.values()), list(forms), "multi_arm")
    # Signals belong to the nearest junction, and never to a motorway that passes over or under them.
    at_grade = np.flatnonzero(real[group] & ~bulk.any_of(end_row[(end_row != NONE) & _mainline(ends)], len(nodes)))
    signals = bulk.any_of(group[at_grade[_marked(landmarks, "signals", place[at_grade], _SIGNALS_M)]], count)
    radius_m = bulk.greatest(group, np.abs(bulk.offsets(centre[group], place)), count).round(1)
    return Layout(
        node_junction=junction[np.append(group, NONE)[row]],
        chain_junction=junction[np.where(inside, start, NONE)],
        end_arm=end_arm,
        arm_junction=junction[arm_group[kept]],
        arm_heading=heading[kept],
        centre=centre[real],
        radius_m=radius_m[real],
        form=form[real].astype(object),
        has_signals=signals[real],
    )


def _mainline(ends: Ends) -> Flags:
    return (ends.rank == classes.MOTORWAY) & ~ends.slip


def _arms(chains: Chains, ends: Ends, leaving: Rows, group: Rows, centre: Points) -> Rows:
    """The arm of each end that leaves a group. Neighbours that are carriageways or lanes of one road share an arm."""
    order = np.lexsort((bulk.bearings(bulk.offsets(centre[group], ends.ahead[leaving])), group))
    # Carriageways are neighbours too when a two-way street leaves from between them.
    directed = order[np.abs(ends.flow[leaving[order]]) == 1]
    following = np.concatenate([each[bulk.following(group[each])] for each in (order, directed)])
    order = np.append(order, directed)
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
            (flows == 1) & (same_road & alike | rejoining & (chains.length_m[one // 2] < 2 * FILTER_M)),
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
