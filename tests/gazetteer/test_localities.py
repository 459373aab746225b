import json

import numpy as np
import pyproj
import pytest
import shapely
from typer.testing import CliRunner

import blackspot
from blackspot.classify.evaluation import evaluate
from blackspot.classify.scoring import keep_model, open_model
from blackspot.classify.settings import CompareSettings
from blackspot.classify.task import make_task
from blackspot.cli.app import app
from blackspot.errors import ChoiceError
from blackspot.gazetteer.localities import in_site, near, placed, terms_of_shape
from blackspot.report.scope import Scope
from blackspot.review.claims import Claim, rule_claim
from blackspot.sites import drawing
from blackspot.sites.counts import counted
from blackspot.sites.kept import keep_site
from blackspot.sites.site import Part, Site
from blackspot.spots.find import find_spots
from blackspot.spots.street_places import covered_places, required_places
from blackspot.store.counts import total
from blackspot.store.queries.arrays import points
from blackspot.store.queries.localities import untold
from blackspot.trends.coverage import covered_months
from blackspot.workflows.heat.choices import second_selection
from blackspot.workflows.shared_briefing import Brief, SharedBriefing
from tests.gazetteer.town import crashes, with_streets
from tests.streets.towns import at

NOWHERE = {"date": "2020-06-15", "severity": "fatal"}
ROWS = [*crashes(5, 0), *crashes(3, 0, 120), *crashes(2, 3000, 150), *crashes(4, 300, 150), *crashes(6, 150), NOWHERE]


@pytest.fixture
def town(dataset, workspace):
    return blackspot.load(with_streets(workspace, dataset(ROWS, name="town")).dataset)


def typed(east, north):
    return "{1},{0}".format(*at(east, north))


@pytest.mark.parametrize("latitude", [1.3, 53.8, 69.6])
def test_distances_are_true_metres_from_a_point_or_an_edge(dataset, latitude):
    flat = pyproj.Proj(proj="aeqd", lat_0=latitude, lon_0=20, ellps="WGS84")
    east, north = np.random.default_rng(1).uniform(-900, 900, (2, 3000))
    x, y = np.round(flat(east, north, inverse=True), 6)
    whole = dataset([{"longitude": a, "latitude": b, "severity": "slight"} for a, b in zip(x, y, strict=True)])
    grounds = shapely.Polygon([(-200, -50), (250, -80), (0, 30), (100, 220)])
    for shape, metres in [(shapely.Point(0, 0), 700), (grounds, 300), (grounds, 0), (grounds.exterior, 40)]:
        degrees = shapely.transform(shape, lambda a, b: flat(a, b, inverse=True), interleaved=False)
        expected = (shapely.distance(shape, shapely.points(*flat(x, y))) <= metres).sum()
        assert total(whole.in_place(near(degrees, "it", metres))) == expected > 20


def test_a_place_holds_at_every_level_and_through_other_changes(dataset):
    people = [own | {"crash_id": f"c{i}"} for i, own in enumerate([*crashes(2, 0), *crashes(3, 900)]) for _ in range(2)]
    here = placed(dataset(people, rows_are="person"), {"near": typed(0, 0)})
    assert (total(here), total(here.at("person")), total(here.during(2020, 2020))) == (2, 4, 2)
    assert total(here.among(points(here.unfiltered()).crashes)) == 2 and total(here.unfiltered()) == 5
    assert total(second_selection(here, [], "2020")) == 2
    assert here.recipe()["place"]["words"].startswith("within 300 m of 53.8")


def test_a_street_has_its_junctions_and_two_of_one_name_are_told_apart(town):
    assert town.select(on="high st").count() == town.select(on="A1").count() == 5 + 6
    assert town.select(on="Mill Lane, Eastfield").count() == 2
    assert town.select(on="Mill Lane, Old Town").count() == 5 + 3
    with pytest.raises(ChoiceError, match=r"names several.*Mill Lane, Eastfield"):
        town.select(on="Mill Lane")
    street = town.select(on="Mill Lane, Eastfield")._selection
    sections = required_places(street.version, "sections").parts
    assert {roads[0] for roads in sections.roads[covered_places(street, "sections")]} <= {"Mill Lane"}


def test_without_streets_the_records_own_names_are_used(dataset):
    roads = [
        ("Mill Lane", ""),
        ("MILL LANE", "High Street"),
        ("High Street", "Mill Lane"),
        ("Old Mill Lane", ""),
        ("", ""),
    ]
    whole = dataset([{"road_name": road, "cross_street": cross, **NOWHERE} for road, cross in roads])
    here = placed(whole, {"on": "mill lane"})
    assert (total(here), untold(here)) == (3, 1)
    with pytest.raises(ChoiceError, match="Mil Lane"):
        placed(whole, {"on": "Mil Lane"})


def test_a_rough_position_counts_only_where_it_can_be_told(dataset):
    rough = [own for east in (100, 280, 340, 900) for own in crashes(1, east, location_precision_m=50)]
    here = placed(dataset([*crashes(2, 0), *rough, NOWHERE]), {"near": typed(0, 0)})
    assert (total(here), untold(here), untold(here.having("severity", "slight"))) == (3, 3, 2)


@pytest.mark.parametrize("method", ["coverage", "junctions", "sections", "dbscan", "cells", "links"])
def test_a_site_has_the_crashes_of_its_own_page(demo, method):
    spots = find_spots(demo, top=3, method=method).spots
    parts = [(Part.of(spot),) for spot in spots]
    for own in [*parts, sum(parts, ())]:
        found = points(demo.in_place(in_site(demo.version, Site(name="it", parts=own))))
        assert tuple(found.crashes) == counted(demo, [own])[0].members != ()


def test_every_way_of_asking_on_the_command_and_in_python(town, workspace):
    version = town._selection.version
    keep_site(workspace, "town", "The Cross", [drawing.disc(version, typed(0, 0), 130)])
    for options, count in [(["--near", "Hill School", "--within", "100"], 4), (["--in-site", "the cross"], 8)]:
        result = CliRunner().invoke(app, ["summary", "town", "--json", *options])
        assert json.loads(result.stdout)["crashes"] == count
        assert "Left out: 1 crash with no place" in result.stderr
    box = shapely.box(*at(-20, -20), *at(200, 20))
    assert town.select(inside=box).count() == town.select(near=at(75, 0)[::-1], within=80).count() == 11
    corridor = drawing.corridor(version, shapely.LineString([at(-20, 0), at(300, 0), at(300, 200)]), 30)
    assert total(placed(town._selection, terms_of_shape(corridor))) == 15


@pytest.mark.parametrize(
    ("asked", "cause"),
    [
        ({"near": "-1.55,53.8"}, "swapped"),
        ({"near": "48, 2"}, "Check the coordinates"),
        ({"near": "430000,433000"}, "not latitudes"),
        ({"near": "Hill"}, "Hill School"),
        ({"near": "Hill School", "within": -5}, "Give metres"),
        ({"near": "Hill School", "within": 0}, "no outline"),
        ({"near": ""}, "empty"),
        ({"within": 100}, "needs a place"),
        ({"near": "Hill School", "on": "A1"}, "one place"),
        ({"in_site": "none"}, "none"),
    ],
)
def test_a_slip_is_named_and_never_answered_with_zero(town, asked, cause):
    with pytest.raises(ChoiceError, match=cause):
        town.select(**asked)


def test_whatever_keeps_a_filter_keeps_its_place(town, workspace):
    here = town.select(on="Church Road, Old Town")._selection
    [slight] = here.having("severity", "slight").filter.conditions
    claim = Claim.model_validate_json(rule_claim(here, [slight], slight).model_dump_json())
    shared = SharedBriefing.model_validate_json(SharedBriefing.of(here, Brief()).model_dump_json())
    assert total(claim.selection(here.version)) == total(shared.selection(workspace)) == 4
    assert claim.meaning != rule_claim(here.unfiltered(), [slight], slight).meaning
    assert "on Church Road" in claim.title and "on Church Road" in Scope.of(workspace, here).subtitle()
    by_reference = Scope.of(workspace, town.select(near="c3")._selection)
    assert "c3" not in by_reference.subtitle() + str(by_reference.made_from()["place"])


def test_a_street_that_went_quiet_is_no_gap_in_the_records(dataset):
    months = [f"{year}-{month:02d}-{day:02d}" for year in (2019, 2020) for month in range(1, 13) for day in (1, 14, 28)]
    rows = [own for day in months for own in crashes(1, 800, date=day) + crashes(day < "2020", 0, date=day)]
    assert covered_months(placed(dataset(rows), {"near": typed(0, 0)})).min() == 1


def test_a_kept_model_is_trained_again_on_its_place(dataset, workspace):
    cells = [("ice", "serious", 0), ("dry", "slight", 0), ("ice", "slight", 900)]
    rows = [own for road, severity, east in cells for own in crashes(60, east, road=road, severity=severity)]
    here = placed(dataset(rows, name="town"), {"near": typed(0, 0)})
    keep_model(workspace, "ice", evaluate(make_task(here, CompareSettings.checked(variables=["road"])), "tan"))
    trained_on = open_model(workspace, "town", "ice").trained_on
    assert "120 crashes" in trained_on and "within 300 m" in trained_on
