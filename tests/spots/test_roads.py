"""The methods that need a layer: stretches of road, the high-injury network and map squares."""

import json

import pytest
import shapely

from blackspot.charts.spot_shapes import outlines
from blackspot.errors import MissingDataError
from blackspot.ingest.reading.archives import File
from blackspot.layers.adding import add_layers
from blackspot.patrol.plan import patrol_plan
from blackspot.patrol.shifts import with_shifts
from blackspot.records.selection import Selection
from blackspot.review.claims import Place, spot_claim
from blackspot.review.evidence import current_evidence, spot_at
from blackspot.spots.find import find_spots, methods_for
from blackspot.spots.injury_network import injury_network
from blackspot.spots.members import crashes_in
from blackspot.spots.report import coverage_sentence
from tests.spots.ground import crashes_at, metres_from, moved


def place(east_m, north_m=0):
    return [float(axis[0]) for axis in moved((33.36, 35.17), [east_m], [north_m])]


def link(name, start, end):
    return shapely.LineString([place(*start), place(*end)]), {"name": name}


def square(name, east_m):
    return shapely.box(*place(east_m - 500, -500), *place(east_m + 500, 500)), {"name": name}


@pytest.fixture
def with_layer(workspace):
    def added(selection, shapes):
        features = [{"type": "Feature", "geometry": s.__geo_interface__, "properties": own} for s, own in shapes]
        file = File("layer.geojson", json.dumps({"type": "FeatureCollection", "features": features}).encode())
        return Selection(add_layers(workspace, selection.version.dataset, [file]))

    return added


# High Street's middle link is drawn the other way, and Mill Lane leaves it where that link begins.
ROADS = [
    link("High Street", (0,), (600,)),
    link("Mill Lane", (600,), (600, 990)),
    link("High Street", (640,), (600,)),
    link("High Street", (640,), (1990,)),
]


def test_a_window_runs_on_across_the_ends_of_links(dataset, with_layer):
    rows = [row for east in (570, 580, 630, 660, 690) for row in crashes_at(east, 1)]
    stray = dict(zip(("longitude", "latitude"), place(1500, 400), strict=True))
    town = with_layer(dataset([*rows, *crashes_at(1500, 3), *crashes_at(10, 2), stray]), ROADS)
    found = find_spots(town, method="links")
    assert [(spot.name, spot.crashes, spot.length_m) for spot in found.spots] == [
        ("High Street, near Mill Lane", 4, 100),
        ("High Street, east of Mill Lane (part 2 of 2)", 3, 100),
        ("High Street, west of Mill Lane (part 2 of 2)", 2, 100),
    ]
    for spot, east_m in zip(found.spots, (615, 1500, 50), strict=True):
        assert metres_from(spot, *([axis] for axis in place(east_m))) < 0.5
    assert coverage_sentence(found).endswith("Matched to no road: 1.")
    [layer] = outlines(found.spots, found.spots[0])
    assert [row["rank"] for row in layer.data] == [3, 2, 1]

    claim = spot_claim(town, Place.of(found.spots[1], ""))
    assert current_evidence(claim, town.version).supported
    renumbered = with_layer(town, ROADS[::-1])
    assert "no longer in the layer" in current_evidence(claim, renumbered.version).words


def test_discs_are_named_from_the_layer(dataset, with_layer):
    town = with_layer(dataset([*crashes_at(600, 4), *crashes_at(1500, 3)]), ROADS)
    assert [spot.name for spot in find_spots(town).spots] == [
        "High Street / Mill Lane",
        "High Street, east of Mill Lane (part 2 of 2)",
    ]


def test_a_high_injury_network_by_hand(dataset, with_layer):
    """High Street makes 80 pieces of 24.9 m, and a crash is spread over five of them."""

    def serious(east_m, count, year):
        return crashes_at(east_m, count, severity="serious", date=f"{year}-05-01")

    rows = [*serious(200, 4, 2020), *serious(1200, 1, 2020), *serious(200, 1, 2021), *serious(1700, 3, 2021)]
    town = dataset([*rows, *serious(2500, 1, 2021), *crashes_at(700, 2, date="2020-05-01")])
    with pytest.raises(MissingDataError, match="has no roads"):
        injury_network(town)
    town = with_layer(town, ROADS)
    network = injury_network(town)
    assert network.finding == (
        "4.2% of road length (0.1 of 3.0 km) has 56% of the fatal or serious crashes on these roads (5 of 9)."
    )
    assert (network.later.train, network.later.held, network.later.matched) == ((2020, 2020), 1, 4)
    assert "1 of 10" in network.unmatched_words
    assert network.unmatched_words.endswith("50%.")
    assert network.curve[2] == pytest.approx((248.75 / 2980, 8 / 9), abs=1e-3)
    assert [section.ksi for section in injury_network(town, share=1).sections] == [5, 3, 1]
    assert injury_network(town.where("severity", "slight")).subject == "crashes"
    with pytest.raises(MissingDataError, match="matched to a road"):
        injury_network(town.where("severity", "fatal"))


def test_a_crash_known_only_to_a_square_is_in_no_small_spot(dataset, with_layer, workspace):
    coded = [
        {"map_code": code, "date": "2020-05-01", "time": "09:00", "severity": "serious"}
        for code in ["M1201"] * 9 + ["M1302"] * 4
    ]
    town = with_layer(dataset([*crashes_at(0, 3), *coded]), [square("M12", 0), square("M13", 1000)])
    town = with_layer(town, [link("High Street", (-400,), (1400,))])
    found = find_spots(town)
    assert (found.method, [spot.name for spot in found.spots]) == ("squares", ["Square M12", "Square M13"])
    assert found.spots[1].crashes == 4
    assert found.spots[1].area_m2 == pytest.approx(1e6, rel=1e-3)
    assert set(methods_for(town)) == {"coverage", "dbscan", "cells", "links", "sections", "squares", "som"}
    for method in set(methods_for(town)) - {"squares"}:
        small = find_spots(town, method=method)
        assert [spot.crashes for spot in small.spots] == [3], method
        assert len(crashes_in(town, small.spots)[0]) == spot_at(town, Place.of(small.spots[0], "")).crashes == 3
        assert "known only to a map square: 13." in coverage_sentence(small)
    plan = patrol_plan(with_shifts(workspace, town), sites="spots")
    assert [(slot.site.name, slot.crashes) for slot in plan.slots] == [("Square M12", 9), ("Square M13", 4)]
