import os

import numpy as np
import pyarrow as pa
import pyogrio
import pytest
import shapely

from blackspot.charts.maps import Backdrop, deck
from blackspot.ingest import revise
from blackspot.ingest.importer import Options, cleaning_of, import_files, profile_of
from blackspot.layers import report
from blackspot.layers.adding import add_layers, remove_layers
from blackspot.layers.overlay import findings
from blackspot.quality.compare import compare
from blackspot.quality.suspects import likely_duplicates
from blackspot.records.layers import Settings
from blackspot.records.selection import Selection
from blackspot.rules.variables import usual_variables
from blackspot.store.persistence import datasets
from blackspot.store.persistence.overlays import save_settings
from blackspot.store.queries import layers
from blackspot.workflows.demo.dataset import open_dataset
from tests.layers.drawn import ROADS, WARDS, added, at, box, geojson, line, table, values

SQUARES = geojson(box(0, 0, 300, 400, name="M1"), box(200, 400, 500, 800, name="M12"), name="squares.geojson")


def test_each_crash_gets_the_link_that_its_place_and_road_point_to(workspace, dataset):
    cases = [
        (at(100, 12), "a", "good"),
        (at(100, 21), None, "unmatched"),
        (at(399, 3), "a", "good"),  # where one link of a road meets the next
        (at(203, 4), "c", "good"),  # at a junction
        (at(203, 4, road_name="HIGH ST."), "a", "good"),
        (at(609, 1, road_class="Motorway"), "m", "good"),
        (at(601, 9, road_class="A"), "b", "good"),
        (at(601, 3), "m", "ambiguous"),
        (at(100, 1, road_class="Motorway"), None, "unmatched"),
        (at(601, 200, road_class="Unclassified"), None, "unmatched"),
        (at(100, 1, road_name="Mill Lane"), "a", "ambiguous"),
        (at(201, 8, link="A"), "a", "good"),
        (at(700, 100, link="c"), "c", "ambiguous"),
        ({"link": "b"}, "b", "good"),
        ({"road_name": "High Street"}, None, "unmatched"),
    ]
    version = added(workspace, dataset([crash for crash, *_ in cases]), ROADS)
    assert values(version, "link", "link_match") == [case[1:] for case in cases]
    assert values(version, "link_position_m")[:3] == [100, None, 399]
    assert values(version, "link_position_m")[-3:] == [None] * 3
    assert values(version, "road_name")[:5] == ["High Street", None, "High Street", None, "HIGH ST."]
    assert values(version, "recorded_link")[11] == "A"
    assert not {"link", "link_match", "link_position_m"} & set(usual_variables(Selection(version)))


def test_codes_that_the_positions_do_not_bear_out_are_not_link_codes(workspace, dataset):
    version = added(workspace, dataset([at(100, 0, map_code="B")] * 10), ROADS)
    assert set(values(version, "link", "link_match")) == {("a", "good")}


def test_unmatched_crashes_are_listed_most_severe_first(workspace, dataset):
    crashes = dataset([at(0, 99, severity=s) for s in ("slight", "fatal", "serious")] + [at(9, 0, severity="fatal")])
    unmatched = report.listed(added(workspace, crashes, ROADS))["On no link"]
    assert unmatched["Reference"].tolist() == ["c1", "c2", "c0"]


def test_a_code_places_a_crash_in_its_square_and_no_more_finely(workspace, dataset):
    codes = ["M1201", "m12", "M12/1", "M101", "M 1-2", "Z9901", "Z9901"]
    rows = [{"map_code": code, "date": "2020-01-01", "time": "08:00"} for code in codes] + [at(9, 9, map_code="M102")]
    roads = geojson(line((0, 200), (300, 200), id="through the middle of M1"))
    version = added(workspace, dataset(rows), SQUARES, roads, WARDS)
    assert values(version, "map_square") == ["M12"] * 3 + ["M1"] * 2 + [None] * 2 + ["M1"]
    assert values(version, "location_precision_m") == [250] * 5 + [None] * 3  # a 3-4-5 triangle
    places = values(version, "longitude", "latitude")
    assert places[0] == pytest.approx(tuple(at(350, 600).values()), abs=1e-6)
    assert places[-1] == pytest.approx(tuple(at(9, 9).values()))
    assert set(values(version, "link_match")) == {"unmatched"}
    assert values(version, "area") == [None] * 3 + ["West"] * 2 + [None] * 2 + ["West"]
    assert next(iter(report.listed(version).values())).to_numpy().tolist() == [["Z9901", 2]]
    assert len(likely_duplicates(version)) == 1  # the two that are alike in everything


def test_a_place_that_an_export_marks_as_coarse_is_not_snapped(workspace):
    longitude, latitude = at(100, 0).values()
    rows = ("crash_id,date,longitude,latitude,location_precision_m", f"x,2020-01-01,{longitude},{latitude},354")
    crashes = Selection(import_files(workspace, [table(*rows)], "again"))
    assert values(added(workspace, crashes, ROADS), "link_match", "location_precision_m") == [("unmatched", 354)]


def test_recorded_areas_of_the_same_kind_are_believed(workspace, dataset):
    rows = [at(10, 0, area="West")] * 8 + [at(299, 0, area="East"), at(500, 0), {"area": "East"}, at(-50, 0)]
    version = added(workspace, dataset(rows), WARDS)
    assert values(version, "area") == ["West"] * 8 + ["East"] * 3 + [None]
    assert not version.has("recorded_area")


def test_recorded_areas_of_another_kind_are_kept_beside_the_layers(workspace, dataset):
    version = added(workspace, dataset([at(10, 0, area="East"), at(500, 0, area="Yorkshire")]), WARDS)
    assert values(version, "area", "recorded_area") == [("West", "East"), ("East", "Yorkshire")]
    assert "recorded_area" in findings(version).of["areas"].sentences[-1]


def test_flows_are_those_of_the_link_and_hour_and_none_is_invented(workspace, dataset):
    flows = table("link,hour,flow,capacity", "a,7,249,900", "a,8,250,900", "a,9,700,900", "a,10,901,900", "zz,7,5,9")
    rows = [at(100, 0, time=f"{hour:02}:59") for hour in range(7, 12)]
    crashes = dataset([*rows, at(100, 0), at(500, 0, time="07:10"), at(202, 1, time="07:10")])
    version = added(workspace, crashes, flows, ROADS)
    assert values(version, "traffic_flow", "flow_band") == [
        *((249, "low"), (250, "average"), (700, "high")),
        *[(None, None)] * 5,
    ]
    assert findings(version).of["flows"].counts == {"with_flow": 3, "links": 1, "over_capacity": 1, "unused": 1}
    assert np.isnan(layers.daily_flows(version, [2020])).all()  # four hours are not a day

    save_settings(workspace, version.dataset, Settings(low_below=260, high_from=800))
    assert values(open_dataset(workspace, version.dataset), "flow_band")[:3] == ["low", "low", "average"]
    revise.clean(workspace, version, cleaning_of(version).changed(off=("flow",)), "Keep them")
    assert values(open_dataset(workspace, version.dataset), "traffic_flow")[3] == 901


@pytest.mark.parametrize(("own", "expected", "moved"), [(110, [110, 100], False), (2400, [100, 100], True)])
def test_recorded_flows_are_kept_and_never_mixed_with_another_unit(workspace, dataset, own, expected, moved):
    crashes = dataset([{"map_code": "A1", "time": "07:00", "traffic_flow": flow} for flow in (own, None)])
    version = added(workspace, crashes, table("link,hour,flow", "A1,7,100"))
    assert (values(version, "traffic_flow"), version.has("recorded_traffic_flow")) == (expected, moved)


def test_a_count_point_stands_for_its_stretch_of_road_and_nearby_years(workspace, dataset):
    def count(x, y, year, road, daily, km=""):
        return ",".join(map(str, [*at(x, y).values(), year, road, daily, km]))

    counts = table(
        "longitude,latitude,year,road_name,aadf,link_length_km",
        count(350, 2, 2010, "A58", 2400, 0.6),
        count(350, 2, 2012, "A58", 4800, 0.6),
        count(200, 150, 2012, "M621", 90000),  # a motorway that the layer lacks, over Mill Lane
        count(215, 250, 2012, "A61", 30000),  # a road beside Mill Lane
    )
    rows = [at(100, 0, year=year) for year in (2010, 2011, 2015, 2016)] + [at(500, 1, year=2012)]
    version = added(workspace, dataset([*rows, at(200, 150, year=2012)]), ROADS, counts)
    assert values(version, "traffic_flow") == [100, 100, 200, None, 200, None]
    assert layers.daily_flows(version, [2010, 2012, 2020]) == pytest.approx([3600, 3600, np.nan, np.nan], nan_ok=True)


def test_layers_follow_their_dataset_through_its_changes(workspace, dataset):
    first = added(workspace, dataset([at(100, 0, area="Leeds", date="2020-01-01")], name="town"), ROADS, WARDS)

    [crash] = revise.correctable(workspace, first, ["c0"])
    assert (crash.current["area"], crash.current.get("road_name")) == ("Leeds", None)
    revise.correct(workspace, first, crash, {"longitude": str(at(500, 0)["longitude"])}, "Moved")
    corrected = open_dataset(workspace, "town")
    assert values(corrected, "link", "area", "recorded_area") == [("b", "East", "Leeds")]
    assert compare(workspace.version("town"), corrected).changed == 0

    longitude, latitude = at(200, 100).values()
    more = table("crash_id,longitude,latitude,area,date", f"new,{longitude},{latitude},Leeds,2021-01-01")
    import_files(workspace, [more], "town", Options(append=True, profile=profile_of(first)))
    assert values(open_dataset(workspace, "town"), "link") == ["b", "c"]

    datasets.roll_back(workspace, "town", 1)
    datasets.rename(workspace, "town", "city")
    layered = open_dataset(workspace, "city")
    assert values(layered, "link", "area") == [("a", "West")]

    remove_layers(workspace, "city", ["areas"])
    without = open_dataset(workspace, "city")
    assert without != layered and layers.areas(without) is None
    assert (values(without, "area"), values(layered, "area")) == (["Leeds"], ["West"])

    datasets.delete(workspace, "city")
    assert not list((workspace.root / "versions").iterdir())
    dataset([at(100, 0)], name="city")
    assert open_dataset(workspace, "city").overlay is None


def test_a_large_network_is_drawn_within_600_kb(workspace, dataset, tmp_path):
    rng = np.random.default_rng(0)
    walks = rng.uniform(-0.1, 0.1, (20_000, 1, 2)) + rng.normal(0, 0.001, (20_000, 5, 2)).cumsum(axis=1)
    shapes = pa.table({"shape": shapely.to_wkb(shapely.linestrings(walks + np.array([-121.5, -33.8])))})
    path = tmp_path / "roads.gpkg"
    pyogrio.write_arrow(shapes, path, geometry_name="shape", geometry_type="LineString", crs="EPSG:4326")
    version = add_layers(workspace, dataset([{"longitude": -121.5, "latitude": -33.8}]).version.dataset, [path])
    sizes = [
        len(deck(Backdrop((-121.5 - d, -33.8 - d, -121.5 + d, -33.8 + d), "off", version), [], (800, 500)).to_json())
        for d in (0.1, 0.001)
    ]
    assert 200_000 < sizes[0] < 600_000 and sizes[1] < 200_000


def counted(*points):
    rows = (",".join(map(str, [*at(x, y).values(), 2012, *rest])) for x, y, *rest in points)
    return table("longitude,latitude,year,road_type,aadf,link_length_km", *rows)


def test_a_count_follows_its_road_through_a_change_of_name_but_not_round_a_fork(workspace, dataset):
    roads = geojson(
        line((0, 0), (200, 0), id="own", name="High Street", highway="primary"),
        line((200, 0), (300, 0), id="nameless", name="", highway="primary"),
        line((300, 0), (600, 30), id="renamed", name="London Road", highway="primary"),
        line((600, 30), (900, 30), id="too far", name="London Road", highway="primary"),
        line((200, 0), (200, 200), id="side", name="Mill Lane", highway="residential"),
        line((0, 0), (-200, 20), id="left", name="York Road", highway="primary"),
        line((0, 0), (-200, -20), id="right", name="Hull Road", highway="primary"),
    )
    counts = counted((100, 1, "Major", 2400, 1), (200, 150, "Major", 9000, 1))  # the second's road is not drawn
    version = added(workspace, dataset([at(450, 15, year=2012)]), roads, counts)
    flows = dict(zip(layers.roads(version).ids, layers.daily_flows(version, [2012]), strict=True))
    assert {link: flow for link, flow in flows.items() if flow > 0} == {"own": 2400, "nameless": 2400, "renamed": 2400}
    assert values(version, "traffic_flow") == [100]


def test_a_download_names_the_layers_and_their_settings(workspace, dataset):
    crashes = dataset([at(100, 0)])
    version = add_layers(workspace, crashes.version.dataset, [ROADS], settings=Settings(tolerance_m=35))
    said = Selection(version).recipe()["layers"]
    assert f"roads from roads.geojson ({version.layer('roads').digest})" in said and "tolerance_m 35" in said
    assert "layers" not in crashes.recipe()


def test_tables_of_earlier_layers_go_once_nobody_uses_them(workspace, dataset):
    crashes = dataset([at(100, 0)], name="town")
    first, second = added(workspace, crashes, ROADS), added(workspace, crashes, WARDS)
    joined, labels = first.table("crash"), first.table("_field_0123456789abcdef")
    labels.touch()
    open_dataset(workspace, "town")
    assert values(first, "link") == ["a"] and labels.exists()  # a page may still be showing them

    for path in first.folder.iterdir():
        os.utime(path, (0, 0))
    assert values(open_dataset(workspace, "town"), "link", "area") == [("a", "West")]
    assert not joined.exists() and not labels.exists()
    remove_layers(workspace, "town", ["areas"])
    assert values(open_dataset(workspace, "town"), "link") == ["a"]
    assert second.table("crash").exists() and crashes.version.table("crash").exists()


@pytest.mark.parametrize(
    ("points", "expected"),
    [
        ([(100, 0, "Major", 2400, "1 km")], [1200, 1200, 2400]),
        ([(100, 0, "Major", 2400, "")], [1200, 1200, np.nan]),
        ([(100, 0, "Major", 2400, ""), (100, 18, "Major", 4800, "")], [2400, 4800, np.nan]),
    ],
)
def test_two_carriageways_share_a_count_unless_each_has_its_own(workspace, dataset, points, expected):
    roads = geojson(
        line((0, 0), (300, 0), (400, 9), id="east", name="Ring Road", highway="primary"),
        line((400, 9), (300, 18), (0, 18), id="west", name="Ring Road", highway="primary"),
        line((400, 9), (700, 9), id="single", name="Ring Road", highway="primary"),
    )
    version = added(workspace, dataset([at(100, 0, year=2012)]), roads, counted(*points))
    assert layers.daily_flows(version, [2012]) == pytest.approx(expected, nan_ok=True)


@pytest.mark.parametrize(("names", "apart_m"), [(("", ""), 18), (("A1", ""), 18), (("A1", "A1"), 90), (("", ""), 90)])
def test_a_count_that_may_be_of_two_carriageways_is_not_given_to_one(workspace, dataset, names, apart_m):
    roads = geojson(
        line((0, 0), (300, 0), id="east", name=names[0], highway="primary"),
        line((300, apart_m), (0, apart_m), id="west", name=names[1], highway="primary"),
        line((0, 900), (300, 900), id="single", name="", highway="primary"),
        line((0, 930), (300, 930), id="side street", name="", highway="residential"),
    )
    counts = counted((100, 0, "Major", 2400, 1), (100, 900, "Major", 4800, 1))
    version = added(workspace, dataset([at(100, 0, year=2012), at(100, 900, year=2012)]), roads, counts)
    assert layers.daily_flows(version, [2012]) == pytest.approx([np.nan, np.nan, 4800, np.nan], nan_ok=True)
    assert values(version, "traffic_flow") == [None, 200]


@pytest.mark.parametrize("slip", [[(400, 0), (700, -120)], [(400, 0), (450, -15), (480, -60), (480, -400)]])
@pytest.mark.parametrize(("dual", "expected"), [(False, 2400), (True, 1200)])
def test_a_slip_road_does_not_get_its_roads_count(workspace, dataset, slip, dual, expected):
    drawn = [[(0, 0), (400, 0)], slip, [(400, 0), (800, 0)], *[[(800, 18), (0, 18)]] * dual]
    roads = geojson(*(line(*places, id=f"r{i}", name="A1", highway="primary") for i, places in enumerate(drawn)))
    version = added(workspace, dataset([at(100, 0, year=2012)]), roads, counted((100, 0, "Major", 2400, 2)))
    assert layers.daily_flows(version, [2012])[:2] == pytest.approx([expected, np.nan], nan_ok=True)


@pytest.mark.parametrize("others", [[[(300, 18), (150, 18)], [(150, 18), (0, 18)]], [[(155, 50), (115, 2)]]])
def test_a_count_is_not_whole_beside_a_joint_or_a_bend_of_its_road(workspace, dataset, others):
    drawn = [[(0, 0), (300, 0)], *others]
    roads = geojson(*(line(*places, id=f"r{i}", name="A1", highway="primary") for i, places in enumerate(drawn)))
    version = added(workspace, dataset([at(50, 0, year=2012)]), roads, counted((50, 0, "Major", 2400, 1)))
    assert not (layers.daily_flows(version, [2012]) > 1200).any()


def test_counts_that_give_no_link_a_flow_can_be_added(workspace, dataset):
    roads = geojson(*(line((0, y), (300, y), id=f"r{y}", highway="primary") for y in (0, 18)))
    version = added(workspace, dataset([at(50, 0, year=2012)]), roads, counted((50, 0, "Major", 2400, 1)))
    assert np.isnan(layers.daily_flows(version, [2012])).all()
