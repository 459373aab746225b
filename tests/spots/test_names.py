"""Names of places, from the demo's streets (whose recipe is the truth) and from records alone."""

import io

import numpy as np
import pandas as pd
import pytest

from blackspot.driver_warnings.wording import speakable
from blackspot.geo.compass import compass_point
from blackspot.geo.distance import distance_m
from blackspot.spots.find import find_spots
from blackspot.spots.names import name_at, streets_hint
from blackspot.spots.report import spot_rows
from blackspot.store.export import writers
from blackspot.store.export.spreadsheets import rows_of_frame
from blackspot.streets.network import network_of
from blackspot.workflows.demo.recipe import load_recipe
from blackspot.workflows.demo.town import build_town, planted_spots, to_degrees

PLANTED = {own.spot.name: (own.longitude, own.latitude) for own in planted_spots()}


def at(east, count, **values):
    return [{"longitude": 33.36 + east, "latitude": 35.17, **values}] * count


def junction_at(network, metres):
    own = network.junctions
    apart_m = distance_m(*to_degrees(load_recipe(), np.array(metres)), own.longitude, own.latitude)
    return apart_m.argmin() if apart_m.min() < 40 else None


def test_the_demo_has_each_form_of_junction(demo):
    network = network_of(demo.version)
    places = [(420, -50), (2400, -700), (1000, 1750), (500, 600)]
    rows = [junction_at(network, place) for place in places]
    assert network.junctions.form[rows].tolist() == ["crossroads", "t_junction", "roundabout", "crossroads"]
    assert network.junctions.has_signals[rows].tolist() == [True, True, False, True]
    assert np.count_nonzero(network.arms.junction == rows[-1]) == 4  # the dual carriageway
    assert junction_at(network, (1400, 2450)) is None  # the flyover
    assert junction_at(network, (-556, 2162)) is None  # the planted bend


def test_the_demos_recorded_junctions_are_the_networks(demo):
    network, town = network_of(demo.version), build_town(load_recipe())
    for node, kind in zip(town.nodes, town.junctions["junction"].values, strict=False):
        if kind != "No junction":
            assert (row := junction_at(network, node)) is not None
            assert kind != "Roundabout" or network.junctions.form[row] == "roundabout"


def test_places_are_named_after_their_junction_or_section(demo):
    assert name_at(demo, *PLANTED["Beach turn"], 50) == (
        "Coast Road (A2) / Lantern Avenue",
        ("Coast Road", "Lantern Avenue"),
    )
    bend = name_at(demo, *PLANTED["Quarry bend"], 50)
    assert bend.name.startswith("Quarry Road, between ") and bend.roads == ("Quarry Road",)
    assert name_at(demo, 31.2, 34.4, 50) == ("Near 34.4000, 31.2000", ())
    assert streets_hint(demo.version) == ""


@pytest.mark.parametrize("method", ["coverage", "dbscan", "cells", "links"])
def test_every_method_gives_distinct_names_and_roads(demo, method):
    spots = find_spots(demo, top=30, method=method).spots
    assert len({spot.name for spot in spots}) == len(spots)
    assert all(spot.roads and spot.roads[0] in spot.name for spot in spots[:10])


def test_without_streets_the_records_name_a_place(dataset):
    rows = at(0, 6, road_name="Mill Lane", cross_street="High Street", neighbourhood="Docks", area="Town")
    rows += at(0, 3, road_name="High Street", cross_street="Mill Lane", neighbourhood="Docks", area="Town")
    rows += at(0.01, 8, road_class="Unclassified", area="Town")
    rows += at(0.02, 4, road_name="12 Long Road", area="Town") + at(0.02, 3, road_name="14 Long Road", area="Town")
    crashes = dataset(rows)
    assert [(spot.name, spot.roads) for spot in find_spots(crashes).spots] == [
        ("Mill Lane / High Street, Docks, Town", ("Mill Lane", "High Street")),
        ("Unclassified road in Town (35.1700, 33.3700)", ()),
        ("12 Long Road, Town", ("12 Long Road",)),
    ]
    assert "Add streets" in streets_hint(crashes.version)


def test_a_spreadsheet_has_the_roads_in_one_cell(workspace, dataset):
    found = find_spots(dataset(at(0, 6, road_name="=A1", cross_street="B2") + at(0.01, 3)))
    for kind, read in ((".csv", pd.read_csv), (".xlsx", pd.read_excel)):
        write = next(own for name, own in writers(workspace).items() if kind.endswith(name))
        write(rows_of_frame(pd.DataFrame(spot_rows(found))), sink := io.BytesIO(), {})
        first, second = read(io.BytesIO(sink.getvalue()))["roads"].fillna("")
        assert (first, second) == ("'" * (kind == ".csv") + "=A1; B2", "")


@pytest.mark.parametrize(
    ("road", "said"),
    [("Roundhay Road (A58)", "Roundhay Road"), ("A1(M)", "A1 M"), ("A58/A61", "A58 A61"), ("Οδός Λήδρας",) * 2],
)
def test_a_spoken_road_has_no_signs(road, said):
    assert speakable(road) == said


def test_the_compass():
    assert [compass_point(*step) for step in ((0, 1), (1, 1), (-1, 0), (-1, -1))] == [
        *("north", "north-east", "west", "south-west")
    ]
    assert compass_point(2, -1, 4) == "east"


def test_a_wide_place_is_not_named_only_after_an_area_that_holds_much_of_the_dataset(dataset):
    city = [*at(0, 30, area="City", road_name="Mill Lane"), *at(0.08, 60, area="City")]
    crashes = dataset([*city, *at(0.3, 10, area="Village", road_name="Farm Road")])
    assert name_at(crashes, 33.36, 35.17, 3000).name == "Mill Lane, City"
    assert name_at(crashes, 33.66, 35.17, 3000).name == "Village"


def test_a_road_that_is_only_a_number_is_called_a_road(dataset):
    rows = [{"longitude": 25.08, "latitude": 60.21, "road_name": "101", "area": "Town"}] * 6
    assert find_spots(dataset(rows)).spots[0].name == "Road 101, Town"
