from dataclasses import fields

import numpy as np
import pytest
import shapely

from blackspot.errors import ChoiceError
from blackspot.streets.building import build_network
from blackspot.streets.parts import NONE
from blackspot.streets.paths import path_between
from tests.streets.towns import ORIGIN, at, landmarks_of, ring, roads_of, town, town_landmarks, way

MAIN = way("Main Road", (-200, 0), (0, 0), (20, 0), (200, 0))
UNKNOWN = {"one_way": np.nan, "roundabout": np.nan, "level": np.nan, "kind": ""}


def built(ways, *marks):
    return build_network(roads_of(ways), landmarks_of(*marks) if marks else None)


def forms(ways, *marks):
    network = built(ways, *marks)
    return sorted(zip(network.junctions.form, np.bincount(network.arms.junction).tolist(), strict=True))


def test_the_town_has_the_junctions_that_it_was_drawn_with():
    network = build_network(roads_of(town()), town_landmarks())
    junctions, arms = network.junctions, network.arms
    assert list(zip(junctions.names, junctions.form, junctions.has_signals, strict=True)) == [
        ("High Street (A1) / Mill Lane", "crossroads", True),
        ("High Street (A1) / Church Road", "t_junction", False),
        ("Market Circus", "roundabout", False),
        ("Ring Road (A2) / High Street (A1)", "crossroads", False),
    ]
    centres = ORIGIN.metres(np.column_stack([junctions.longitude, junctions.latitude]))
    assert centres == pytest.approx(np.array([[0, 0], [300, 0], [600, 0], [1000, 0]]), abs=0.5)
    assert junctions.radius_m == pytest.approx([0, 0, 20, 10], abs=0.5)
    assert arms.bearing == pytest.approx([0, 90, 180, 270, 0, 90, 270, 0, 90, 270, 0, 90, 180, 270], abs=0.1)
    length_m = dict(zip(network.sections.names, network.sections.length_m, strict=True))
    assert length_m["High Street (A1), between Mill Lane and Church Road"] == pytest.approx(300, abs=0.1)
    assert length_m["High Street (A1), between Church Road and Market Circus"] == pytest.approx(280, abs=0.1)
    assert length_m["Church Road, from High Street to its end"] == pytest.approx(250, abs=0.1)
    assert length_m["Ring Road (A2), north of High Street, southbound"] == pytest.approx(300, abs=0.1)


def dual(name, turn=1, **about):
    """Two carriageways 16 m apart, running east and west unless they are turned."""
    points = [-200, -50, -8, 8, 50, 200]
    sides = ([(x * side + 8j * side) * turn for x in points] for side in (1, -1))
    return [way(name, *((z.real, z.imag) for z in side), **{"kind": "primary", "one_way": 1} | about) for side in sides]


def flared(**about):
    ways = [ring(0, 0, 20, **about)]
    corners = [complex(*point) for point in ways[0]["points"]]
    for arm, name in enumerate(("East Road", "South Road", "West Road")):
        fork, (one, other) = corners[4 * arm] * 3, (corners[(4 * arm + step) % 16] for step in (1, 15))
        for start, stop, one_way in ((fork, one, 1), (other, fork, 1), (fork, fork * 4, 0)):
            ways.append(way(name, (start.real, start.imag), (stop.real, stop.imag), **{"one_way": one_way} | about))
    return ways


SPLIT = [
    way("Main Road", (-200, 0), (0, 0)),
    way("Main Road", (0, 0), (30, 8), (300, 8), one_way=1),
    way("Main Road", (300, -8), (30, -8), (0, 0), one_way=1),
]
ISLAND = [
    way("Main Road", (-100, 0), (0, 0)),
    way("Main Road", (0, 0), (15, 4), (30, 0), one_way=1),
    way("Main Road", (30, 0), (15, -4), (0, 0), one_way=1),
    way("Main Road", (30, 0), (130, 0)),
]
FILTER = way("", (-50, 8), (-20, 20), (-8, 50), kind="primary_link", one_way=1)
MOTORWAY = way("", (-300, 0), (0, 0), (300, 0), kind="motorway", number="M1", one_way=1)
HALVES = [((-99, 0), 0), ((99, 0), 0), ((0, -99), 1), ((0, 99), 1)]
SIDES = [*(way(f"Side {x}", (x, -99), (x, 0), (x, 99)) for x in (0, 200)), way("High Street", (200, 0), (300, 0))]
BUSES_ONLY = [way("High Street", (x, 0), (x + 100, 0), kind="service") for x in (0, 100)]


@pytest.mark.parametrize(
    ("ways", "expected"),
    [
        ([MAIN, way("A", (0, 0), (0, 99)), way("B", (20, 0), (20, -99))], [("staggered", 4)]),
        ([MAIN, way("A", (0, 0), (0, 99)), way("B", (20, 0), (20, 99))], [("t_junction", 3)] * 2),
        ([*dual("A"), *dual("B", 1j), FILTER], [("crossroads", 4)]),
        ([*dual("A", **UNKNOWN), *dual("B", 1j, **UNKNOWN)], [("crossroads", 4)]),
        ([*dual("A"), way("", (8, 8), (8, -8))], []),  # a gap for U-turns
        (flared(), [("roundabout", 3)]),
        (flared(**UNKNOWN), [("roundabout", 3)]),
        (SPLIT, []),
        (ISLAND, []),
        ([way("Old Road", (0, 0), (99, 0)), way("New Road", (99, 0), (200, 0))], []),
        ([MAIN, way("", (0, 0), (0, 99), kind="footway"), way("", (20, 0), (20, 99), kind="service")], []),
        ([MAIN, way("Bridge", (50, -99), (50, 99))], []),
        ([way("", (0, 0), end, level=level) for end, level in HALVES], []),
        ([way("", (0, 0), end) for end, _ in HALVES], [("crossroads", 4)]),
        ([MOTORWAY, way("", (0, 0), (200, 30), kind="motorway_link", one_way=1)], [("slip_road", 3)]),
        ([MAIN, way("Short", (100, 1), (100, 99))], [("t_junction", 3)]),
        ([MAIN, way("Over", (100, -1), (100, 99))], [("t_junction", 3)]),
        ([MAIN, way("Apart", (100, 4), (100, 99))], []),
        ([MAIN, way("Tunnel", (100, 0), (100, 99), level=-1)], []),
        ([MAIN, way("A", (100, 0), (100, 99)), way("A", (100, 0), (100, -99))], [("crossroads", 4)]),
        ([way("", (x / 150, y / 150), (x, y)) for (x, y), _ in HALVES], [("crossroads", 4)]),
        ([way("Loop", (0, 0), (200, 0), (200, 90), (100, 90), (100, 0.5))], [("t_junction", 3)]),
        ([MAIN, MAIN], []),
        ([*SIDES, *BUSES_ONLY], [("crossroads", 4), ("t_junction", 3)]),
        ([*SIDES, BUSES_ONLY[0]], [("t_junction", 3)]),
        ([ring(0, 0, 20)], []),
        ([way("", (0, 0), (9, 0), kind="service")], []),
    ],
)
def test_a_junction_is_what_a_driver_would_call_one(ways, expected):
    assert forms(ways) == expected


def test_a_mini_roundabout_is_a_roundabout():
    assert forms([MAIN, way("A", (0, 0), (0, 99))], ("mini_roundabout", "", 0, 0)) == [("roundabout", 3)]


def test_junctions_do_not_chain_along_a_dense_street():
    street = way("Long Street", *((20 * step, 0) for step in range(-1, 21)))
    network = built([street, *(way(f"{n}", (20 * n, 0), (20 * n, 99 * (-1) ** n)) for n in range(20))])
    assert len(network.junctions) >= 10
    assert network.junctions.radius_m.max() == pytest.approx(10, abs=0.1)


def test_an_island_does_not_cut_a_section():
    assert built(ISLAND).sections.length_m == pytest.approx([200 + 4 * np.hypot(15, 4)])


@pytest.mark.parametrize(("limit_kmh", "parts"), [(48, 3), (97, 2)])
def test_long_streets_are_cut_into_equal_parts(limit_kmh, parts):
    sections = built([MAIN, way("Long Lane", (0, 0), (0, 900), limit_kmh=limit_kmh)]).sections
    length_m = dict(zip(sections.names, sections.length_m, strict=True))
    for part in range(1, parts + 1):
        name = f"Long Lane, from Main Road to its end (part {part} of {parts})"
        assert length_m[name] == pytest.approx(900 / parts)


def test_names_are_told_apart_by_neighbourhood_and_unnamed_places_by_what_is_near():
    def village(east):
        return [way("High Street", (east - 99, 0), (east, 0), (east + 99, 0)), way("Mill Lane", (east, 0), (east, 99))]

    lanes = [way("", (0, 300), (50, 300), (99, 300)), way("", (50, 300), (50, 399))]
    marks = ("neighbourhood", "Ash", 0, 0), ("neighbourhood", "Elm", 2000, 0)
    assert set(built([*village(0), *village(2000), *lanes], *marks).junctions.names) == {
        "High Street / Mill Lane, Ash",
        "High Street / Mill Lane, Elm",
        "Junction near Mill Lane",
    }


def random_town(rng):
    """A bent grid with gaps, some of whose blocks are small enough to merge."""
    steps = np.cumsum(rng.choice([18, 70, 150, 520], (2, 7)), axis=1)
    corners = np.stack(np.meshgrid(*steps), axis=-1) + rng.normal(0, 2, (7, 7, 2)) + (0, 500)
    ways = [
        way(rng.choice(["", "Ash Road", "Elm Road", "Oak Road"]), *map(tuple, line[slice(*span)]), one_way=one_way)
        for line in (*corners, *corners.swapaxes(0, 1))
        for span, one_way in (((0, rng.integers(2, 5)), rng.choice([0, 0, 1])), ((3, 7), 0))
    ]
    return [*town(), *ways]


def described(network):
    junctions, sections = network.junctions, network.sections
    return (
        list(zip(junctions.ids, junctions.names, junctions.roads, junctions.form, strict=True)),
        list(zip(sections.ids, sections.names, sections.start_junction, sections.stop_junction, strict=True)),
        np.r_[junctions.radius_m, network.arms.bearing, sections.length_m],
    )


@pytest.mark.parametrize("seed", range(8))
def test_the_order_cutting_and_direction_of_ways_change_nothing_and_no_length_is_lost(seed):
    rng = np.random.default_rng(seed)
    ways, changed = random_town(rng), []
    for each in ways:
        points = each["points"]
        if rng.random() < 0.5:
            each, points = each | {"one_way": -each["one_way"]}, points[::-1]
        cut = rng.integers(len(points))
        changed += [each | {"points": part} for part in (points[: cut + 1], points[cut:]) if len(part) > 1]
    network = built(ways)
    before, after = described(network), described(built(list(rng.permutation(changed))))
    assert before[:2] == after[:2]
    assert before[2] == pytest.approx(after[2], abs=0.1)

    edges, roads = network.edges, network.roads
    assert np.bincount(edges.link, edges.length_m) == pytest.approx(roads.length_m * (roads.classes != "service"))
    assert shapely.length(shapely.transform(edges.lines, ORIGIN.metres)) == pytest.approx(edges.length_m, abs=0.1)
    assert ((edges.junction == NONE) != (edges.section == NONE)).all()
    for places in (network.junctions, network.sections):
        assert len(set(places.names)) == len(set(places.ids)) == len(places)
        assert {len(getattr(places, field.name)) for field in fields(places)} == {len(places)}


def test_ids_do_not_depend_on_the_rest_of_the_extract():
    small, large = built(town()), built(random_town(np.random.default_rng(0)))
    assert set(small.junctions.ids) < set(large.junctions.ids)
    assert set(small.sections.ids) < set(large.sections.ids)


def test_a_path_follows_the_streets():
    network = built(town())
    path = ORIGIN.in_metres(path_between(network, at(5, -150), at(295, 100)))
    assert np.array(path.coords) == pytest.approx(np.array([(0, -150), (0, 0), (300, 0), (300, 100)]), abs=0.1)
    assert ORIGIN.in_metres(path_between(network, at(90, 0), at(20, 0))).length == pytest.approx(70, abs=0.1)
    for stop, message in (((150, 300), "No streets join"), ((0, 5000), "no street within"), ((0, -150), "same place")):
        with pytest.raises(ChoiceError, match=message):
            path_between(network, at(0, -150), at(*stop))


def test_a_road_is_not_placed_by_its_own_number():
    ring_road = way("Ring Road", (0, 0), (300, 0), number="A5")
    others = [way("", (0, 30), (300, 30), number="A5"), way("Oak Road", (0, 99), (300, 99))]
    assert "Ring Road (A5) near Oak Road" in built([ring_road, *others]).sections.names
