"""Crashes on the junctions and sections of a synthetic town, whose right answers can be read off its plan."""

import numpy as np
import pytest

from blackspot.ingest import columns
from blackspot.ingest.importer import import_files
from blackspot.layers import report
from blackspot.layers.junction_detail import AT, AWAY, UNSAID, offsets, said_of_junction
from blackspot.layers.overlay import findings
from blackspot.layers.road_names import road_key
from blackspot.layers.street_flows import street_flows
from blackspot.records.selection import Selection
from blackspot.rules.variables import usual_variables
from blackspot.streets.network import network_of
from tests.layers.drawn import WARDS, added, at, box, geojson, line, table, values
from tests.streets.towns import town

AT_ONE, NOT_AT_ONE = "Crossroads", "Not at junction or within 20 metres"


def streets(*more):
    def drawn(way):
        tags = {"name": way["name"], "highway": way["kind"], "ref": way["number"]}
        tags |= {"oneway": "yes" if way["one_way"] else "no", "bridge": "yes" if way["level"] else "no"}
        return line(*way["points"], **tags, junction="roundabout" if way["roundabout"] else "")

    return geojson(*map(drawn, town()), *more, name="streets.geojson")


def places(version):
    """For each crash, how far east its junction is, or its section's road, or why it has neither."""
    network = network_of(version)
    east = (network.junctions.longitude - at(0, 0)["longitude"]) * 65_890
    known = dict(zip(network.junctions.ids, east.round(-2), strict=True))
    roads = network.roads
    known |= {
        id_: roads.names[link] or roads.numbers[link]
        for id_, link in zip(network.sections.ids, network.sections.link, strict=True)
    }
    own = [
        values(version, name) if version.has(name) else [None] * len(values(version, "crash_id")) for name in _FIELDS
    ]
    found = list(zip(*own, strict=True))
    assert all(row.count(None) == 2 for row in found)
    return [known.get(value, value) for row in found for value in row if value]


_FIELDS = ("junction_id", "section_id", "off_street")


def test_each_crash_goes_to_one_junction_or_section(workspace, dataset):
    cases = [
        (at(3, 4), 0),
        (at(18, 2), 0),
        (at(35, 2), "High Street"),
        (at(35, 2, junction=AT_ONE), 0),
        (at(70, 2, junction=AT_ONE), "High Street"),
        (at(9, 1, junction=NOT_AT_ONE), "High Street"),
        (at(2, 9, junction=NOT_AT_ONE, road_name="A1"), "High Street"),
        (at(586, 14), 600),
        (at(1000, 2), 1000),
        (at(156, 1, road_class="Motorway", junction=AT_ONE), "M9"),
        (at(151, 6, road_class="A"), "High Street"),
        (at(151, 100, road_class="Unclassified"), "no_street"),
        (at(992, 100, road_class="Motorway"), "no_street"),
        (at(-100, 9), "High Street"),
        (at(-100, 35), "service_road"),
        (at(450, 100), "no_street"),
        (at(450, 900), "outside"),
        ({"road_name": "High Street"}, "no_position"),
    ]
    version = added(workspace, dataset([crash for crash, _ in cases]), streets())
    assert places(version) == [place for _, place in cases]
    assert values(version, "link_match")[:9] == ["good"] * 9
    assert not {*_FIELDS, "street_place"} & set(usual_variables(Selection(version)))


def test_the_second_road_chooses_between_two_junctions_in_reach(workspace, dataset):
    roads = geojson(
        line((-200, 0), (0, 0), (80, 0), (300, 0), name="High Street"),
        line((0, 0), (0, 200), name="Mill Lane"),
        line((80, 0), (80, 200), name="Church Road"),
    )
    rows = [at(35, 0, junction=AT_ONE, cross_street=name) for name in (None, "CHURCH RD")]
    assert places(added(workspace, dataset(rows), roads)) == [0, 100]


def test_two_street_names_place_a_crash_only_where_they_leave_no_doubt(workspace, dataset):
    twins = [line((5000, y), (5100, y), (5200, y), name="Elm Road", highway="residential") for y in (0, 3000)]
    twins += [line((5100, y), (5100, y + 99), name="Ash Lane", highway="residential") for y in (0, 3000)]
    wards = geojson(
        box(-999, -999, 6000, 999, name="South"), box(-999, 999, 6000, 4000, name="North"), name="w.geojson"
    )
    high = {"road_name": "HIGH ST", "cross_street": "Míll Ln."}
    cases = [
        (high, 0),
        ({"road_name": "Church Rd & High Street"}, 300),
        ({"road_name": "A1 / A2"}, 1000),
        ({"road_name": "B3 at Market Circus"}, 600),
        (high | {"junction_offset": "200 ft north of", "road_name": "Mill Lane", "cross_street": "A1"}, "Mill Lane"),
        (high | {"junction_offset": "200 ft north of"}, "no_position"),  # High Street runs east
        (high | {"junction_offset": "900 m W"}, "no_position"),  # past its end
        (high | {"junction_offset": "200"}, "no_position"),
        (high | {"junction": NOT_AT_ONE}, "no_position"),
        (high | {"area": "North"}, "no_position"),
        ({"road_name": "Church Road", "cross_street": "Mill Lane"}, "no_position"),
        ({"road_name": "M9", "cross_street": "High Street"}, "no_position"),
        ({"road_name": "Station Road", "cross_street": "B3"}, "no_position"),
        ({"road_name": "Elm Road", "cross_street": "Ash Lane"}, "no_position"),
        ({"road_name": "Elm Road", "cross_street": "Ash Lane", "area": "North"}, 5100),
    ]
    version = added(workspace, dataset([crash for crash, _ in cases]), streets(*twins), wards)
    assert places(version) == [place for _, place in cases]
    assert values(version, "placed_by") == [None if place == "no_position" else "street_names" for _, place in cases]
    found = values(version, "longitude", "latitude")
    assert found[4] == pytest.approx(tuple(at(0, 60.96).values()), abs=1e-5)
    assert found[-1] == pytest.approx(tuple(at(5100, 3000).values()), abs=1e-5)
    assert findings(version).of["roads"].counts["placed_by_names"] == 6


@pytest.mark.parametrize("headers", ["ON STREET NAME,CROSS STREET NAME,Offset", "STREET1,STREET2,OFFSET"])
def test_a_file_with_no_coordinates_gets_places_from_its_streets(workspace, headers):
    rows = [f"{n},2020-01-{n + 1:02},HIGH ST,MILL LN,{'100 m East of' * (n % 2)}" for n in range(20)]
    crashes = Selection(import_files(workspace, [table(f"crash_id,date,{headers}", *rows)], "names"))
    assert places(added(workspace, crashes, streets())) == [0, "High Street"] * 10


def test_every_layer_lists_the_crashes_that_it_left_out(workspace, dataset):
    rows = [at(450, 100, severity="slight"), at(450, 900, severity="serious"), {"severity": "fatal"}, at(0, 100)]
    counts = table("longitude,latitude,road_name,aadf", ",".join(map(str, [*at(-200, 0).values(), "A1", 9000])))
    squares = geojson(box(0, 0, 300, 400, name="M1"), box(300, 0, 600, 400, name="M2"), name="squares.geojson")
    crashes = dataset([*rows, at(50, 0, map_code="M101"), at(80, 0, map_code="Z901")])
    lists = report.listed(added(workspace, crashes, streets(), WARDS, counts, squares))
    why = {title: dict(zip(own["Reference"], own["Why"], strict=True)) for title, own in lists.items() if "Why" in own}
    near_none = "No street of its kind is near"
    assert list(why["On no link"].items()) == [("c2", "No position"), ("c1", "Outside the layer"), ("c0", near_none)]
    assert why["Near no street"] == {"c0": near_none}
    assert why["In no area"] == {"c2": "No position", "c1": "Outside the areas"}
    assert why["With no flow"] == why["On no link"] | {"c3": "No flow for its road and time"}
    assert why["In no square"] == {f"c{n}": "No map code" for n in range(4)} | {"c5": "Its code is not on the map"}


def test_counts_follow_their_road_numbers_to_sections_and_junctions(workspace, dataset):
    points = [(-200, 25, "A1", 10_000), (1200, 0, "A1", 6000), (990, 200, "A2", 30_000), (0, 100, "Mill Lane", 2000)]
    rows = (",".join(map(str, [*at(x, y).values(), *rest])) for x, y, *rest in points)
    version = added(workspace, dataset([at(0, 0)]), streets(), table("longitude,latitude,road_name,aadf", *rows))
    network, flows = network_of(version), street_flows(version, [2020])
    order = np.argsort(network.junctions.longitude)
    assert flows.entering[order] == pytest.approx([12_000, np.nan, np.nan, 36_000], nan_ok=True)
    assert flows.entering_counted[order] == pytest.approx([12_000, 10_000, 8000, 36_000])
    names = network.roads.names[network.sections.link]
    assert set(flows.sections[names == "High Street"].round()) == {10_000, 6000}
    assert np.isnan(flows.sections[names == "Church Road"]).all()
    vehicle_m = (flows.sections * network.sections.length_m)[names == "Ring Road"].sum()
    assert vehicle_m == pytest.approx(30_000 * 600, rel=0.1)


def test_records_own_words():
    labels = {
        AT: ["T or staggered junction", "Mini-roundabout", "Intersección", "Kreuzung", "At Intersection"],
        AWAY: [NOT_AT_ONE, "No junction", "Non Intersection", "Mid-Block", "Hors intersection"],
        UNSAID: ["Using private drive or entrance", "Not known", "Other", "3", "Railway crossing"],
    }
    for meaning, own in labels.items():
        assert said_of_junction(columns.text_column(own)).tolist() == [meaning] * len(own)
    metres, bearing = offsets(columns.text_column(["10 m West of", "100 ft S", "0", "0.5 mi NE", "near", None]))
    assert metres == pytest.approx([10, 30.48, 0, 804.672, np.inf, np.nan], nan_ok=True)
    assert bearing == pytest.approx([-90, 180, np.nan, 45, np.nan, np.nan], nan_ok=True)
    for one, other in (("W 49th St", "WEST 49 STREET"), ("Hauptstr.", "Hauptstraße"), ("A58(M)", "A58M")):
        assert road_key(one) == road_key(other)
    assert road_key("Park Road") != road_key("Park Lane")
