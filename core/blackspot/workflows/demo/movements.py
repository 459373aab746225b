"""Generates how the demo's vehicles were moving: directions from the streets' bearings, manoeuvres and impacts."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import shapely

from blackspot.records.fields import FIELDS
from blackspot.workflows.demo.draws import Column, draw
from blackspot.workflows.demo.recipe import Recipe
from blackspot.workflows.demo.town import NO_JUNCTION, Town

_COMPASS = np.array(list(FIELDS["direction_from"].values))
_IMPACTS = np.array(["front", "back", "offside", "nearside"])
_MANOEUVRES = np.array(["going_ahead", "turning_left", "turning_right", "slowing", "overtaking", "parked", "reversing"])
_AHEAD, _LEFT, _RIGHT, _SLOWING, _OVERTAKING, _PARKED, _REVERSING = range(7)
_CROSSING = np.array(["Crossing from driver's nearside", "Crossing from driver's offside"])
# For each conflict: the manoeuvre and point of impact of vehicle 1, the same of the others, and how many compass
# points clockwise of vehicle 1 they came from. Traffic keeps to the left.
_MOVES = {
    "right_angle": (_AHEAD, 2, _AHEAD, 0, 2),
    "turn_across": (_RIGHT, 3, _AHEAD, 0, 4),
    "rear_end": (_AHEAD, 0, _SLOWING, 1, 0),
    "same_direction": (_OVERTAKING, 3, _AHEAD, 2, 0),
    "head_on": (_AHEAD, 0, _AHEAD, 0, 4),
    "pedestrian": (_AHEAD, 0, _AHEAD, 0, 0),
    "single_vehicle": (_AHEAD, 0, _AHEAD, 0, 0),
    "parked": (_AHEAD, 0, _PARKED, 1, 0),
    "other": (_REVERSING, 1, _AHEAD, 0, 0),
}
_BEARING_OVER_M = 20


def with_movements(
    recipe: Recipe,
    town: Town,
    drawn: dict[str, Column],
    metres: np.ndarray,
    tables: tuple[pa.Table, pa.Table],
    rng: np.random.Generator,
) -> tuple[pa.Table, pa.Table]:
    """The vehicles and people with their movements. `metres` are the crashes' places from the town's centre."""
    count, rows = len(metres), np.arange(len(metres))
    conflict, wanted = draw(recipe.conflict, count, rng, drawn), np.full(count, np.nan)
    for own in recipe.conflicts:
        here = np.linalg.norm(metres - own.at, axis=1) <= own.within_m
        here &= drawn["collision_type"].among(*own.collision_types) & (rng.random(count) < own.share)
        here &= drawn["road_name"].among(own.road) if own.road else True
        conflict.codes[here], wanted[here] = conflict.labels.tolist().index(own.conflict), own.from_bearing
    first, first_hit, other, other_hit, apart = conflict.mapped(_MOVES).T

    # Vehicle 1 takes an arm from which the conflict can happen: one with an arm opposite, or to its right, as needed.
    arms = _arms(town, drawn)
    opposite, on_right, on_left = (_has_arm(arms, turn) for turn in (180, -90, 90))
    suits = (opposite | (apart != 4)[:, None]).astype(int) + (on_right | (first != _RIGHT)[:, None])
    score = np.where(np.isnan(wanted)[:, None], suits + rng.random(arms.shape), -_apart(arms, wanted[:, None]))
    arm = np.nanargmax(np.where(np.isnan(arms), np.nan, score), axis=1)
    from_right = (apart == 2) & (on_right[rows, arm] | ~on_left[rows, arm])
    apart, first_hit = np.where(from_right, -2, apart), np.where((apart == 2) & ~from_right, 3, first_hit)
    must_turn = (first == _AHEAD) & ~opposite[rows, arm] & conflict.among("right_angle", "pedestrian")
    first = np.where(must_turn, np.where(on_right[rows, arm], _RIGHT, _LEFT), first)

    vehicles, people = tables
    is_first = vehicles["vehicle_ref"].to_numpy() == 1
    crash = is_first.cumsum() - 1
    manoeuvre = np.where(is_first, first[crash], other[crash])
    came = (np.round(arms[rows, arm] / 45).astype(int)[crash] + apart[crash] * ~is_first) % 8
    went = (came + np.select([manoeuvre == _LEFT, manoeuvre == _RIGHT], [2, 6], 4)) % 8
    moved = {
        "direction_from": Column(came, _COMPASS).to_arrow(manoeuvre == _PARKED),
        "direction_to": Column(went, _COMPASS).to_arrow(manoeuvre == _PARKED),
        "manoeuvre": Column(manoeuvre, _MANOEUVRES).to_arrow(),
        "impact": Column(np.where(is_first, first_hit[crash], other_hit[crash]), _IMPACTS).to_arrow(),
    }
    for name, column in moved.items():
        vehicles = vehicles.append_column(name, column)
    not_on_foot = pc.not_equal(people["casualty_class"], "pedestrian").to_numpy()
    crossing = Column((rng.random(len(people)) < 1 / 3).astype(int), _CROSSING).to_arrow(not_on_foot)
    return vehicles, people.append_column("pedestrian_movement", crossing)


def _arms(town: Town, drawn: dict[str, Column]) -> np.ndarray:
    """The bearings of the arms at each crash, padded with NaN. Away from a junction, the road has two."""
    tips, inner = (
        np.stack([shapely.get_coordinates(shapely.line_interpolate_point(town.lines, m)) for m in ends], axis=1)
        for ends in ((0, 1e9), (_BEARING_OVER_M, -_BEARING_OVER_M))
    )
    bearings = np.degrees(np.arctan2(*np.moveaxis(inner - tips, 2, 0))).ravel() % 360
    nodes = town.ends.ravel()
    order = np.argsort(nodes, kind="stable")
    at_nodes = np.full((len(town.nodes), np.bincount(nodes).max()), np.nan)
    at_nodes[nodes[order], np.arange(len(nodes)) - np.searchsorted(nodes[order], nodes[order])] = bearings[order]
    end, on_open_road = drawn["link_end"].codes, drawn["junction"].among(NO_JUNCTION)
    arms = at_nodes[nodes[end]]
    arms[on_open_road] = np.nan
    arms[on_open_road, :2] = (bearings[end[on_open_road], None] + (0, 180)) % 360
    return arms


def _apart(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    return abs((first - second + 180) % 360 - 180)


def _has_arm(arms: np.ndarray, turn: float) -> np.ndarray:
    """For each arm, whether another lies about `turn` degrees clockwise of it."""
    return np.logical_or.reduce(_apart(arms[:, :, None] + turn, arms[:, None]) < 45, axis=2)
