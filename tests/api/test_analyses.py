import json

import geopandas
import pandas as pd
import pytest
from typer.testing import CliRunner

import blackspot
from blackspot.cli.app import app
from blackspot.errors import BlackspotError

ANALYSES = {
    "summary": lambda town: town.summary(),
    "spots": lambda town: town.spots(5),
    "spots with outlines": lambda town: town.spots(5, method="dbscan"),
    "patterns": lambda town: town.patterns(5),
    "backtest": lambda town: town.backtest(train=2024, test=2025, top=5, methods="cells"),
    "injury network": lambda town: town.injury_network(),
    "risk": lambda town: town.risk(5, road_user="cyclists"),
    "heat": lambda town: town.heat_map(),
    "hexagons": lambda town: town.heat_map("hexagons", weights=(5, 3, 1)),
    "areas": lambda town: town.heat_map("areas"),
    "trend": lambda town: town.trend(),
    "rules": lambda town: town.rules({"ksi": True}, top=3),
    "differences": lambda town: town.differences(dark=True),
    "network": lambda town: town.network(["dark", "severity", "light"]),
    "answer": lambda town: town.network(["dark", "severity"]).ask("severity", {"dark": True}),
    "som": lambda town: town.som(["severity", "weekday"], size=5),
    "clusters": lambda town: town.clusters(["weekday", "light"], 3, method="agglomerative"),
    "classifiers": lambda town: town.classifiers(variables=["dark", "cause"], models="tan", folds=2),
    "patrol": lambda town: town.patrol(3),
    "report": lambda town: town.report(sections="trend", sheets=0),
    "site sheet": lambda town: town.site_sheet(2),
    "collision diagram": lambda town: town.collision_diagram(1),
    "warnings": lambda town: town.warnings(top=5, weather="off"),
}


@pytest.fixture(scope="module")
def town(demo, shared_workspace):
    return blackspot.load("demo", workspace=shared_workspace.root).select(years=(2024, 2025))


@pytest.fixture
def command(town, shared_workspace):
    def run(name, *options):
        shared = ["--years", "2024-2025", "--workspace", str(shared_workspace.root), "--json"]
        return json.loads(CliRunner().invoke(app, [name, "demo", *options, *shared], catch_exceptions=False).stdout)

    return run


@pytest.mark.parametrize("name", ANALYSES)
def test_every_result_is_a_table_a_line_and_a_view(town, name):
    result = ANALYSES[name](town)
    frame = result.to_frame()
    assert len(frame) == len(result) > 0
    assert len(repr(result)) < 200 and "\n" not in repr(result)
    assert "<table" in result._repr_html_() and "synthetic" in result._repr_html_()
    if hasattr(result, "figure"):
        drawn = json.loads(result.figure().to_json())
        assert drawn.get("data") or drawn["layers"]
    if hasattr(result, "__geo_interface__"):
        places = geopandas.GeoDataFrame.from_features(result)
        longitude, latitude = town.summary()["centre"]
        assert len(places) == len(frame) and places.geometry.notna().all()
        assert places.total_bounds == pytest.approx([longitude, latitude] * 2, abs=0.2)


def test_the_numbers_are_those_of_the_commands(town, command):
    women = town.select(severity="Serious").select(sex="Female")
    expected = command("summary", "--where", "severity=serious", "--where", "sex=female")
    assert json.loads(json.dumps(dict(women.summary()))) == expected
    assert women.count() == women.sql("select count(*) from crash").iloc[0, 0] == expected["crashes"]

    pairs = [
        (town.spots(5, rank_by="weighted", weights=(9, 3, 1)), "spots", "--top 5 --rank-by weighted --weights 9,3,1"),
        (town.patterns(5), "patterns", "--top 5"),
        (town.rules({"severity": "Serious"}, top=3), "rules", "--then severity=serious --top 3"),
    ]
    for result, name, options in pairs:
        pd.testing.assert_frame_equal(result.to_frame(), pd.DataFrame(command(name, *options.split())[name]))


@pytest.mark.parametrize("search", ["hill-climb", "chow-liu"])
def test_a_network_is_that_of_the_command(town, command, search):
    options = f"--variables dark,cause,severity --query cause --given severity=fatal --search {search}"
    expected, network = command("network", *options.split()), town.network(["dark", "cause", "severity"], search=search)
    assert network.to_frame().to_numpy().tolist() == expected["arcs"]
    answer = network.ask("cause", {"severity": "Fatal"}).to_frame()
    assert list(answer["probability"]) == [row["probability"] for row in expected["answer"]]


def test_a_spots_records_are_those_that_it_counts(town):
    spots = town.select(dark=True).spots(3)
    second = spots.records(2)
    assert second.count() == second.sql("select count(*) from crash").iloc[0, 0] == spots.to_frame()["crashes"][1]
    assert second.select(ksi=True).count() == spots.to_frame()["ksi"][1]


@pytest.mark.parametrize(
    "mistake",
    [
        lambda town: town.spots(method="best"),
        lambda town: town.spots(rank_by="worst"),
        lambda town: town.spots(0),
        lambda town: town.spots(rank_by="weighted", weights=(1, 2)),
        lambda town: town.heat_map("hexagon"),
        lambda town: town.rules({"ksi": "perhaps"}),
        lambda town: town.rules("ksi"),
        lambda town: town.differences(),
        lambda town: town.network(["hour", "ksi"]).ask("ksi", {"hour": (7, 9)}),
        lambda town: town.network(["dark", "severity"], search="best"),
        lambda town: town.clusters("light", method="kmeans"),
        lambda town: town.clusters("light", 0),
        lambda town: town.patrol(sites="roads"),
        lambda town: town.report(colour="red"),
        lambda town: town.warnings(colour="red"),
        lambda town: town.evaluate_site("nowhere"),
        lambda town: town.export("crashes.doc"),
    ],
)
def test_a_wrong_setting_is_explained(town, mistake):
    with pytest.raises(BlackspotError):
        mistake(town)
