"""Whole chains: the demo as the Nicosia study had its data, and the public layers of Leeds."""

import json

import numpy as np
import pandas as pd
import pytest
import shapely

from blackspot.geo.distance import distance_m
from blackspot.ingest.importer import import_files
from blackspot.layers.adding import add_layers
from blackspot.records.grouping import Grouping
from blackspot.records.selection import Selection
from blackspot.rules.mining import find_rules
from blackspot.rules.settings import RuleSettings
from blackspot.som.fit import train_som
from blackspot.som.settings import SomSettings
from blackspot.spots.find import find_spots
from blackspot.store.persistence import documents
from blackspot.store.queries import layers
from blackspot.store.queries.listing import first_records
from blackspot.store.workspace import DEMO
from blackspot.workflows.demo.dataset import open_dataset
from blackspot.workflows.demo.files import write_demo
from blackspot.workflows.demo.town import planted_spots


def records(version, *names):
    return first_records(Selection(version), 10**6, ["crash_id", *names]).to_pandas().set_index("crash_id")


def test_the_studys_chain_from_map_codes_to_rules(workspace, tmp_path):
    files = write_demo(tmp_path / "codes", codes_only=True)
    truth = pd.read_csv(write_demo(tmp_path / "truth").tables[0], index_col="crash_id")
    assert not import_files(workspace, files.tables, "study").has("longitude")
    add_layers(workspace, "study", [files.squares, files.flows, files.areas])
    version = open_dataset(workspace, "study")

    found = records(
        version,
        "map_square",
        "longitude",
        "latitude",
        "location_precision_m",
        "link",
        "road_name",
        "traffic_flow",
        "area",
    )
    truth = truth.loc[found.index]
    assert (found["map_square"] == truth["map_code"].str[:3]).all() and (found["link"] == truth["map_code"]).all()
    assert (found["road_name"] == truth["road_name"]).all()
    assert found["location_precision_m"].to_numpy() == pytest.approx(250 * 2**0.5, abs=1)
    # A link is at most 450 m long, and it is the link's middle that lies in the square.
    away = distance_m(*(frame[axis].to_numpy() for frame in (found, truth) for axis in ("longitude", "latitude")))
    assert away.max() < 354 + 225 + 15 and np.mean(away < 354) > 0.9
    sound = truth["traffic_flow"] <= truth["road_capacity"]
    assert (found["traffic_flow"] == truth["traffic_flow"])[sound].all()
    assert (found["area"] == truth["area"])[found["area"].notna()].mean() > 0.95

    study = Selection(version, grouping=documents.named(workspace, Grouping, "nicosia"))
    spots = find_spots(study, top=12)
    planted = shapely.points([(spot.longitude, spot.latitude) for spot in planted_spots()])
    squares = layers.squares(version)
    busiest = truth["map_code"].str[:3].value_counts()
    assert (spots.method, [spot.crashes for spot in spots.spots]) == ("squares", busiest[:12].tolist())
    assert shapely.dwithin(squares.shapes[squares.names == busiest.index[0]], planted, 1e-3).any()

    som = train_som(study, SomSettings.checked(variables=("traffic_flow", "light", "severity"), size=5, epochs=3))
    assert len(som.fit.table) == 20_000
    rules = find_rules(Selection(version), RuleSettings.checked(then=("ksi", "yes"), length=3))
    stated = [{c.variable.name: c.values[0] for c in rule.conditions} for rule in rules.rules]
    assert "flow_band" in rules.variables
    assert {"involves_pedestrian": "yes"} in stated and {"involves_cyclist": "yes", "dark": "yes"} in stated


def test_the_demos_layers_agree_with_its_records(demo):
    version = demo.version
    found, imported = records(version, "link", "map_code", "link_match", "area"), records(version.as_imported(), "area")
    assert (found["link"] == found["map_code"]).all() and set(found["link_match"]) == {"good"}
    assert found["area"].equals(imported["area"])
    assert (len(layers.roads(version)), len(layers.areas(version))) == (656, 8)
    assert (layers.daily_flows(version, [2020]) > 0).all()


@pytest.mark.parametrize(("longitude", "latitude", "gets_layers"), [(31.0, 34.2, True), (-1.5, 53.8, False)])
def test_a_demo_cut_short_before_its_layers_opens(workspace, dataset, longitude, latitude, gets_layers):
    dataset([{"longitude": longitude, "latitude": latitude}], name=f"{DEMO} renamed")
    workspace.attach(f"{DEMO} renamed", "wants layers", DEMO, "")
    assert bool(open_dataset(workspace, f"{DEMO} renamed").layer("roads")) == gets_layers
    assert workspace.attachments(f"{DEMO} renamed", "wants layers") == {}


def test_leeds_with_its_wards_roads_and_count_points(workspace, real_data):
    context = real_data / "leeds_context"
    counts, wards = context / "dft_aadf_local_authority_id_63.csv", context / "wards_E08000035.json"
    import_files(workspace, [real_data / "leeds"], "leeds")
    version = add_layers(workspace, "leeds", [counts, wards, context / "inner_roads.geojson"])
    found = records(version, "longitude", "latitude", "area", "link", "link_match", "road_class", "traffic_flow")
    roads = layers.roads(version)
    assert (len(roads), len(layers.areas(version))) == (667, 33)

    for ward in json.loads(wards.read_text(encoding="utf-8"))["features"]:
        inside = shapely.contains_xy(shapely.geometry.shape(ward["geometry"]), found["longitude"], found["latitude"])
        assert (inside == (found["area"] == ward["properties"]["WD13NM"])).all()

    # The layer has only main roads of the inner city, and no motorway.
    def flat(xy):
        return xy * (65_890, 111_300)

    places = shapely.points(flat(found[["longitude", "latitude"]].fillna(0).to_numpy()))
    away = shapely.STRtree(shapely.transform(roads.lines, flat)).query_nearest(
        places, return_distance=True, all_matches=False
    )[1]
    on_motorway = found["road_class"].isin(["Motorway", "A(M)"])
    assert (on_motorway & (away < 19)).any() and found["link"][on_motorway | (away > 21)].isna().all()
    assert found["link"][~on_motorway & (away < 19)].notna().all()
    assert found["traffic_flow"][found["link_match"] != "good"].isna().all()

    daily = layers.daily_flows(version, [2019])
    published = pd.read_csv(counts).query("year >= 2016")
    whole = published["all_motor_vehicles"]
    assert set(daily[np.isfinite(daily)].round(1)) <= {*whole, *(whole / 2)}  # a carriageway has half
    on_the_a65 = published.query("road_name == 'A65' and year == 2019")["all_motor_vehicles"]
    assert set(daily[roads.names == "Kirkstall Road"].round(1)) & set(on_the_a65 / 2)
    assert np.isnan(daily[roads.names == "Burmantofts Street"]).all()  # it only runs beside counted roads
