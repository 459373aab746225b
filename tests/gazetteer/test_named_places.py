import json

import numpy as np
import pyproj
import pytest
import shapely
from typer.testing import CliRunner

import blackspot
from blackspot.cli.app import app
from blackspot.errors import ChoiceError
from blackspot.gazetteer.localities import near
from blackspot.geo.nearby import pairs_within
from blackspot.report.rendering import as_json
from blackspot.report.reply import reply
from blackspot.store.selecting import select
from tests.streets.towns import at


@pytest.mark.parametrize("latitude", [1.3, 53.8, 69.6])
def test_distances_are_from_the_edge_in_true_metres(latitude):
    flat = pyproj.Proj(proj="aeqd", lat_0=latitude, lon_0=20, ellps="WGS84")
    metres = np.random.default_rng(1).uniform(-900, 900, (3000, 2))
    drawn = np.array([shapely.Point(100, 0), shapely.Polygon([(-200, -50), (250, -80), (0, 30), (100, 220)])])

    def degrees(own):
        return np.column_stack(flat(*own.T, inverse=True))

    [pairs] = pairs_within(shapely.transform(drawn, degrees), degrees(metres), np.full(3000, 300.0))
    away = shapely.distance(drawn[:, None], shapely.points(metres))
    found = np.zeros(away.shape, bool)
    found[pairs] = True
    assert found[away < 299.9].all() and not found[away > 300.1].any()


def crash(east, north, date="2020-06-15", time="08:30"):
    longitude, latitude = at(east, north)
    return {"longitude": longitude, "latitude": latitude, "date": date, "time": time, "severity": "slight"}


@pytest.fixture
def town(dataset, tmp_path):
    corners = [crash(east, north) for east in (-1500, 1500) for north in (-1500, 1500)]
    rows = [*[crash(200, 0)] * 6, crash(-100, 0, time="12:00"), crash(-100, 0, date="2020-06-14"), crash(-900, 0)]
    whole = dataset([*rows, *corners], name="town")
    schools = [
        ("Oak Primary School", shapely.box(*at(-30, -30), *at(30, 30))),
        ("Oak", shapely.Point(at(0, 0))),
        ("", shapely.Point(at(10, 10))),
        ("Elm School", shapely.Point(at(400, 0))),
        ("Quiet School", shapely.Point(at(200, 400))),
        ("Far School", shapely.Point(at(2600, 0))),
    ]
    features = [{"type": "Feature", "properties": {"name": n}, "geometry": s.__geo_interface__} for n, s in schools]
    (path := tmp_path / "schools.geojson").write_text(json.dumps({"type": "FeatureCollection", "features": features}))
    assert CliRunner().invoke(app, ["layers", "town", "add", str(path)]).exit_code == 0
    return whole


def test_a_school_counts_once_and_so_does_a_crash_in_the_total(town):
    found = json.loads(CliRunner().invoke(app, ["places", "town", "--json"]).stdout)
    counts = [(row["name"], row["crashes"]) for row in found["places"]]
    assert counts == [("Oak Primary School", 8), ("Elm School", 6), ("Quiet School", 0)]
    assert (found["total"], found["left_out"]) == (8, 1)


def test_school_hours_leave_out_noon_and_sunday(town):
    assert blackspot.load("town").places(school_hours=True).to_frame()["crashes"].tolist() == [6, 6, 0]


@pytest.mark.parametrize(
    ("place", "said"),
    [((0, 0), "8 crashes"), ((-900, 0), "fewer than 5 crashes"), ((200, 400), "no crash"), ((2600, 0), "do not cover")],
)
def test_a_reply_withholds_small_counts_and_says_zero_only_where_covered(town, place, said):
    page = reply(town.in_place(near(shapely.Point(at(*place)), "here")))
    assert said in page.sections[0].finding
    assert ("By year" in json.dumps(as_json(page))) == (said == "8 crashes")


def test_a_reply_needs_a_place(town):
    with pytest.raises(ChoiceError, match="about a place"):
        reply(town)


def test_a_reply_about_children_pools_years_until_no_count_is_small(dataset):
    years = [2017] * 2 + [2018] * 4 + [2019] * 1 + [2020] * 6
    rows = [crash(0, 0, f"{year}-06-15") | {"crash_id": f"c{i}", "age": 9} for i, year in enumerate(years)]
    whole = dataset(rows, rows_are="person")
    page = reply(whole.having("age", "0..15").in_place(near(shapely.Point(at(0, 0)), "here")))
    [beside] = [block for block in page.sections[0].blocks if hasattr(block, "columns")]
    assert [count for _, count in beside.columns[0][1].rows] == ["6", "7"]


@pytest.mark.parametrize(("crashes", "said"), [(0, "fewer than 5 crashes"), (6, "12 people")])
def test_a_reply_does_not_give_away_six_children_in_one_crash(dataset, crashes, said):
    bus = [
        crash(0, 0, "2019-06-15") | {"crash_id": "bus", "age": age, "person_severity": "slight"} for age in range(5, 11)
    ]
    others = [crash(0, 0) | {"crash_id": f"c{i}", "age": 9, "person_severity": "slight"} for i in range(crashes)]
    whole = dataset([*bus, *others], rows_are="person")
    page = reply(whole.having("age", "0..15").in_place(near(shapely.Point(at(0, 0)), "here")))
    assert said in page.sections[0].finding
    assert "By year" not in json.dumps(as_json(page))


def test_a_reply_about_one_day_does_not_describe_its_crash(town):
    day = select(town.version, dates="2020-06-14..2020-06-14").in_place(near(shapely.Point(at(0, 0)), "here"))
    assert "fewer than 5 crashes" in reply(day).sections[0].finding


def test_a_reply_says_when_the_files_hold_only_some_kind_of_crash(dataset):
    worst = dataset([crash(0, 0) | {"severity": "serious", "involves_pedestrian": "yes"}] * 8)
    page = reply(worst.in_place(near(shapely.Point(at(0, 0)), "here")))
    assert ", counting only serious crashes involving a pedestrian." in page.sections[0].finding
