"""Routes on a drawn grid of streets, 2 km square, with planted crashes."""

import io
import json
import random
from itertools import combinations, pairwise

import numpy as np
import pytest
import shapely

from blackspot.patrol.crash_factors import look_for
from blackspot.patrol.hours import crash_hours
from blackspot.patrol.plan import patrol_plan
from blackspot.patrol.route_lines import write_routes
from blackspot.patrol.routes import routes_through
from blackspot.patrol.shifts import with_shifts
from blackspot.patrol.ways import Ways
from blackspot.records.selection import Selection
from blackspot.store.counts import count_by
from blackspot.store.results import RESULTS
from blackspot.streets.building import build_network
from tests.layers.drawn import added, at, geojson, line
from tests.streets.towns import ORIGIN, roads_of, way

STOPS = range(0, 2001, 400)
ALONG = (-100, *STOPS, 2100)


def grid():
    rows = [line(*((x, y) for x in ALONG), name=f"Row {y}", highway="primary", oneway="-1") for y in STOPS]
    columns = [line(*((x, y) for y in ALONG), name=f"Column {x}", highway="primary", oneway="no") for x in STOPS]
    return geojson(*rows, *columns, name="roads.geojson")


def planted(beyond=0):
    """Each year, every junction of Row 800 has a serious crash and three slight, and a corner has two serious."""
    rows = []
    for day in ("2019-03-06", "2020-03-04", "2021-03-03"):
        when = {"date": day, "time": "08:15"}
        rows += [at(x, 800, severity=own, **when) for x in STOPS for own in ("serious", *["slight"] * 3)]
        rows += [at(0, 0, severity="serious", **when)] * 2 + [at(9000, 0, severity="serious", **when)] * beyond
        rows += [at(x, y, severity="slight", **when) for x in STOPS for y in STOPS]
    return rows


@pytest.fixture
def town(workspace, dataset):
    return lambda rows: with_shifts(workspace, Selection(added(workspace, dataset(rows), grid())))


def test_the_first_route_is_the_planted_road_driven_its_one_way(town):
    plan = patrol_plan(town(planted()), slots=1)
    [slot] = plan.slots
    assert slot.site.name == "Row 800, from Column 2000 to Column 0, 2.0 km"
    assert (slot.days, slot.hours, slot.crashes, plan.coverage_words) == ("Monday to Friday", "08:00-10:00", 18, "")
    # The last year's 8 crashes, all at those times, are on 12 main roads of 2 km, whose stubs of 100 m may be covered.
    assert plan.trial.covered == 6
    assert 2 * 8 / 26.4 <= plan.trial.without_plan <= 2 * 8 / 24
    write_routes(plan, sink := io.BytesIO())
    [feature] = json.loads(sink.getvalue())["features"]
    assert feature["geometry"]["coordinates"][0] == pytest.approx(list(at(2000, 800).values()), abs=1e-5)


@pytest.mark.parametrize(("beyond", "usual", "share"), [(2, "routes", "80%"), (12, "spots", "40%")])
def test_crashes_beyond_the_streets_are_told_of_and_decide_the_default(town, beyond, usual, share):
    records = town(planted(beyond))
    assert patrol_plan(records).sites == usual
    assert f"streets hold {share}" in patrol_plan(records, sites="routes").coverage_words


@pytest.mark.parametrize("seed", range(4))
def test_routes_are_unbroken_lawful_and_apart(seed):
    draw = random.Random(seed)
    flows = {(axis, stop): draw.choice([-1, 0, 1]) for axis in (0, 1) for stop in STOPS}
    ways = [
        way(f"Street {axis} {stop}", *((own, stop)[:: 1 - 2 * axis] for own in ALONG), kind="primary", one_way=flow)
        for (axis, stop), flow in flows.items()
    ]
    network = build_network(roads_of(ways), None)
    routes = routes_through(
        Ways(network), np.random.default_rng(seed).random(len(network.junctions) + len(network.sections))
    )
    assert len(routes) > 1
    lines = [ORIGIN.metres(np.array(route.line)).round() for route in routes]
    for route, corners in zip(routes, lines, strict=True):
        assert 1 <= route.km <= 4
        assert route.km == pytest.approx(shapely.LineString(corners).length / 1000, rel=0.01)
        for one, other in pairwise(corners):
            [axis] = np.flatnonzero(one != other)
            assert flows[axis, one[1 - axis]] in (0, np.sign(other - one)[axis])
    assert not any(shapely.intersects(*map(shapely.LineString, pair)) for pair in combinations(lines, 2))


def test_under_a_condition_on_people_only_they_are_looked_for(demo):
    """A car occupant's crash may involve a pedestrian, who does not match."""
    both = demo.among(crash_hours(demo.where("involves_pedestrian", "yes")).crashes)
    assert "pedestrian" in look_for(both, [crash_hours(both).crashes])[0].lower()
    in_cars = both.where("road_user", "car_occupant")
    assert count_by(in_cars, "involves_pedestrian")["yes"] > 2
    assert "pedestrian" not in look_for(in_cars, [crash_hours(in_cars).crashes])[0].lower()


@pytest.mark.parametrize(("name", "value"), [("involves_pedestrian", "yes"), ("road_user", "pedestrian")])
def test_what_the_filter_asks_for_is_not_looked_for(demo, name, value):
    chosen = demo.where(name, value)
    assert "pedestrian" not in look_for(chosen, [crash_hours(chosen).crashes])[0].lower()


def test_the_drives_from_a_node_are_weighed_and_dropped_by_the_one_cache():
    streets = [way(f"Row {y}", *((x, y) for x in ALONG)) for y in STOPS]
    streets += [way(f"Column {x}", *((x, y) for y in ALONG)) for x in STOPS]
    ways = Ways(build_network(roads_of(streets), None))
    RESULTS.clear()
    tree = ways.tree(0)
    assert ways.tree(0) is tree
    assert RESULTS.bytes >= sum(own.nbytes for own in tree) > 0
    RESULTS.clear()
    assert ways.tree(0) is not tree
