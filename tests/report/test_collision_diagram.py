from dataclasses import replace
from itertools import combinations

import numpy as np
import pytest
import shapely

from blackspot.report.collision_layout import collision_diagram
from blackspot.report.collision_symbols import symbol
from blackspot.report.drawing import svg
from blackspot.sites.approaches import Node
from blackspot.sites.collisions import COMPASS, NO_ARM, NO_DIRECTION, Group, Move, moves_of
from blackspot.sites.redrawing import Drawing
from blackspot.sites.sheet import site_sheet, site_sheets
from blackspot.sites.site import Site
from blackspot.spots.find import find_spots
from blackspot.workflows.demo.recipe import load_recipe
from blackspot.workflows.demo.town import to_degrees
from tests.sites.cases import collision_town

CROSSROADS, T = Node((0, 0), (10, 100, 190, 280)), Node((0, 0), (0, 90, 270))


def vehicle(origin, manoeuvre="going_ahead", to=None, impact="front"):
    return {"direction_from": origin, "direction_to": to, "manoeuvre": manoeuvre, "impact": impact}


@pytest.mark.parametrize(
    ("node", "bearings", "arms"),
    [
        (CROSSROADS, [0, 90], (10, 100)),
        (CROSSROADS, [315, 315], (280, 280)),
        (T, [180], None),  # no arm to the south
        (T, [45], None),  # halfway between two
        (Node((0, 0), (20, 90, 200)), [0, 45], (20, 90)),  # both are nearest to the first
        (Node((0, 0), (115, 295, 332)), [135, 315], (115, 295)),  # opposite points keep to opposite arms
    ],
)
def test_compass_points_go_to_arms(node, bearings, arms):
    assert node.arms_for(bearings) == arms


@pytest.mark.parametrize(
    ("conflict", "vehicles", "moves"),
    [
        # The compass says that it turned left, and the manoeuvre says right.
        ("turn_across", [vehicle("north"), vehicle("south", "turning_right", "west")], (Move(190, 1), Move(10))),
        ("right_angle", [vehicle("east"), vehicle("south")], (Move(190), Move(100))),
        ("right_angle", [vehicle("south"), vehicle("east")], (Move(190), Move(100))),
        ("rear_end", [vehicle("west"), vehicle("west", "waiting_right", impact="back")], (Move(280, 1), Move(280))),
        ("parked", [vehicle(None, "parked"), vehicle("east")], (Move(100),)),
        ("single_vehicle", [vehicle("east", to="east")], NO_DIRECTION),
        ("head_on", [vehicle("east")], NO_DIRECTION),
        ("head_on", [vehicle("east"), vehicle("east")], NO_ARM),
    ],
)
def test_moves(conflict, vehicles, moves):
    assert moves_of(conflict, vehicles, CROSSROADS, keeps_left=True) == moves


def test_arrows_point_the_way_that_the_vehicles_went():
    group = Group("turn_across", moves=(Move(180, 1), Move(0)))
    (_, turning), (_, oncoming) = symbol(group, keeps_left=True)
    assert np.angle(np.diff(turning)[[0, -1]], deg=True) == pytest.approx([90, 10])  # north, then nearly east
    assert np.angle(np.diff(oncoming), deg=True) == pytest.approx([-90])
    fork = [own for kind, own in symbol(Group("turn_across"), keeps_left=False, knows_turns=False) if kind == "arrow"]
    assert np.angle([own[-1] - own[-2] for own in fork], deg=True) == pytest.approx([80, -80])  # to either side
    *_, (_, walk) = symbol(Group("pedestrian", moves=(Move(180),), crossing=-1), keeps_left=True)
    assert np.angle(np.diff(walk)) == pytest.approx([0])  # from a northbound driver's left is eastwards


def diagram_of(workspace, selection):
    spot_list = find_spots(selection, top=1)
    return collision_diagram(site_sheet(workspace, spot_list, spot_list.spots[0]))


def assert_is_whole_and_clear(diagram, members):
    assert sorted(crash for own in diagram.placed for crash in own.group.crashes) == list(members)
    boxes = [own.box for own in (*diagram.placed, *diagram.names)]
    boxes = [shapely.box(x - wide / 2, y - high / 2, x + wide / 2, y + high / 2) for x, y, wide, high in boxes]
    assert not any(one.intersects(other) for one, other in combinations(boxes, 2))
    assert shapely.box(0, 0, *diagram.size_mm).contains(shapely.union_all(boxes))


def test_a_schematic_counts_marks_and_says_what_it_left_out(workspace):
    crossing, serious = (
        [("south", "going_ahead"), ("east", "going_ahead")],
        {"severity": "serious", "light": "dark_lit"},
    )
    crashes = [(crossing, {}), (crossing, serious), (crossing[::-1], {"surface": "wet"})]
    crashes += [([("", ""), ("", "")], {"severity": "fatal"})]
    diagram = diagram_of(workspace, collision_town(workspace, crashes))
    [group] = diagram.collisions.groups
    assert group.words == "Right-angle, from the south and from the east: 3 crashes"
    assert group.marks[:4] == (0, 1, 1, 1) and diagram.collisions.undrawn.marks[0] == 1
    assert diagram.collisions.sentence == "4 crashes: 3 drawn by direction, 1 not drawn (conflict not known)."
    x, y, *_ = diagram.placed[0].box
    assert diagram.plan is None and x < 87 and y < 54  # south of the middle, and on the northbound driver's left


def test_a_filter_on_one_vehicle_still_draws_the_other(workspace):
    town = collision_town(workspace, [([("south", "turning_right"), ("north", "going_ahead")], {})] * 3)
    [group] = diagram_of(workspace, town.where("manoeuvre", "turning_right")).collisions.groups
    assert group.moves == (Move(180, 1), Move(0))


def test_mirrored_traffic_mirrors_the_drawing(workspace):
    left = [[("south", "turning_right"), ("north", "going_ahead")]] * 3
    left += [[("west", "going_ahead"), ("south", "turning_left")]] * 2 + [[("north_east", "going_ahead")] * 2]
    swap = {"turning_left": "turning_right", "turning_right": "turning_left"}
    right = [[(COMPASS[-COMPASS.index(side)], swap.get(doing, doing)) for side, doing in own] for own in left]
    one, other = (
        diagram_of(workspace, collision_town(workspace, [(own, {}) for own in crashes], side))
        for side, crashes in (("left", left), ("right", right))
    )
    assert [own.group.conflict for own in one.placed] == ["turn_across", "right_angle", "same_direction"]
    for a, b in zip(one.placed, other.placed, strict=True):
        assert (174 - a.box[0], *a.box[1:]) == pytest.approx(b.box)
        strokes = symbol(a.group, keeps_left=True), symbol(b.group, keeps_left=False)
        for (_, points), (_, mirrored) in zip(*strokes, strict=True):
            assert -points.conj() == pytest.approx(mirrored)


@pytest.mark.parametrize("seed", range(3))
def test_every_crash_is_drawn_or_accounted_for_and_nothing_overlaps(workspace, seed):
    rng, doings = np.random.default_rng(seed), ["going_ahead", "turning_left", "turning_right", "parked", "u_turn", ""]
    crashes = [
        (
            [(rng.choice([*COMPASS, ""]), rng.choice(doings)) for _ in range(rng.integers(1, 4))],
            {"severity": rng.choice(["fatal", "serious", "slight"]), "surface": rng.choice(["wet", "dry", ""])},
        )
        for _ in range((12, 60, 300)[seed])
    ]
    diagram = diagram_of(workspace, selection := collision_town(workspace, crashes))
    found = diagram.collisions
    assert_is_whole_and_clear(diagram, find_spots(selection, top=1).spots[0].members)
    tied = sum(len(own.crashes) for own in found.tied)
    assert tied + sum(n for _, n in found.untied) + len(found.undrawn.crashes) == len(crashes)
    assert tied and svg(diagram).startswith("<svg")


@pytest.mark.parametrize("planted", load_recipe().conflicts, ids=lambda own: own.name)
def test_the_demos_planted_conflicts_land_on_their_arms(demo, shared_workspace, planted):

    places = [(950, -430), planted.at, (1850, -490)] if planted.road else [planted.at]
    text = "\n".join(f"{y}, {x}" for x, y in to_degrees(load_recipe(), np.array(places)))
    drawn = replace(Drawing("Corridor" if planted.road else "Circle", text), radius_m=50, width_m=80)
    site = Site(name=planted.name, parts=(drawn.part(demo.version),))
    [sheet] = site_sheets(shared_workspace, find_spots(demo, top=3), [site])
    diagram = collision_diagram(sheet)
    assert_is_whole_and_clear(diagram, sheet.spot.members)
    largest = diagram.collisions.tied[0]
    assert diagram.plan.streets and largest.conflict == planted.conflict
    assert min(abs(move.arm - planted.from_bearing) for move in largest.moves) < 20
    if planted.road:
        along = [own.node.at[0] for own in diagram.collisions.tied if own.conflict == planted.conflict]
        assert len(set(along)) >= 4 and np.ptp(along) > 500
    else:
        assert len(diagram.names) >= 3
