import json
import random

import pytest
from typer.testing import CliRunner

import blackspot
from blackspot.cli.app import app
from blackspot.errors import ChoiceError
from blackspot.gazetteer.ground import as_site
from blackspot.gazetteer.index import NameIndex, terms
from blackspot.gazetteer.search import find_places, one_place
from blackspot.records.selection import Selection
from blackspot.sites import drawing
from blackspot.sites.counts import counted
from blackspot.sites.kept import keep_site
from tests.gazetteer.town import crashes, with_streets
from tests.streets.towns import at

ROWS = [*crashes(5, 0), *crashes(3, 0, 120), *crashes(2, 3000, 150), *crashes(4, 300, 150)]


@pytest.fixture
def town(dataset, workspace):
    return with_streets(workspace, dataset(ROWS, name="town"))


def test_the_best_match_comes_first_however_it_is_typed(town):
    for text, kind, name in [
        ("HIGH ST", "street", "High Street"),
        ("chur", "street", "Church Road"),
        ("a 1", "street", "A1"),
        ("mullerstr.", "street", "Müllerstraße"),
        ("Mueller Strasse", "street", "Müllerstraße"),
        ("b96", "street", "B 96"),
        ("saint johns ave", "street", "St. John's Avenue"),
        ("school hill", "school", "Hill School"),
        ("old town", "neighbourhood", "Old Town"),
        ("C3", "crash", "c3"),
        ("53.8, -1.55", "coordinates", "53.800000, -1.550000"),
    ]:
        best = find_places(town, text)[0]
        assert (best.kind, best.name) == (kind, name), text
    assert "A10" not in [place.name for place in find_places(town, "A1")]
    assert [find_places(town, text) for text in ("", " .* ", "zzz", "'; --")] == [[]] * 4
    with pytest.raises(ChoiceError, match="at most"):
        find_places(town, "a " * 100)


def test_a_junction_is_found_by_its_streets_in_either_order(town):
    for text in ("high church", "Church Rd & High St", "A1 at church road", "junction of church and a1"):
        assert one_place(town, text).shape.coords[0] == pytest.approx(at(300, 0), abs=1e-6), text


def test_one_place_is_never_a_guess(town):
    with pytest.raises(ChoiceError, match=r"several.*“Mill Lane, Old Town \[street\]”; “Mill Lane, Eastfield"):
        one_place(town, "mill lane")
    assert one_place(town, "mill ln eastfield").shape.bounds == pytest.approx((*at(3000, 0), *at(3000, 300)))
    for text in ("Forge Lane", "Eastfield", "High Road Church Road", "Mill Lane Town"):
        with pytest.raises(ChoiceError, match="Write one of"):
            one_place(town, text)
    assert one_place(town, "Eastfield", kinds=["station"]).kind == "station"
    for text in ("lane", "road", "eastfield", "a1", "row", "st"):
        for place in find_places(town, text):
            assert one_place(town, place.label) == place


def test_a_place_holds_its_crashes_and_is_found_once_kept(town, workspace):
    held = {"Mill Lane, Old Town": 8, "Mill Lane, Eastfield": 2, "mill high": 5, "Hill School": 4}
    sites = [as_site(town, one_place(town, text)) for text in held]
    assert [spot.crashes for spot in counted(Selection(town), [site.parts for site in sites])] == list(held.values())
    kept = keep_site(workspace, "town", "Café corner", sites[0].parts)
    assert as_site(town, one_place(town, "cafe corner", [kept])).parts == kept.parts


def test_without_streets_the_records_own_names_are_found(dataset):
    rows = [*crashes(6, 0, road_name="Rue de l'Église", area="Töölö"), *crashes(1, 50, road_name="Rare Road")]
    version = dataset(rows).version
    assert one_place(version, "toolo").label == "Töölö [recorded area]"
    assert one_place(version, "rue de l'eglise").kind == "recorded road"
    assert [len(find_places(version, text)) for text in ("c1", "rare")] == [1, 1]
    assert [find_places(version.for_outsiders(), text) for text in ("c1", "rare")] == [[], []]
    assert one_place(dataset([{"road_name": "N-340"}]).version, "n340").as_row()["longitude"] is None


def test_the_index_agrees_with_a_plain_search():
    chance = random.Random(1)
    vocabulary = ["Elm", "Elmwood", "Église", "Oak-Tree", "O'Neil", "&", "A 5", "Weg"]
    names = [" ".join(chance.choices(vocabulary, k=chance.randrange(4))) for _ in range(200)]
    index = NameIndex.of(names)
    for typed in (["elm"], ["egl", "tree"], ["oneil", "a5"], ["wood"]):
        expected = {i for i, name in enumerate(names) if all(any(w.startswith(t) for w in terms(name)) for t in typed)}
        assert {row for row, _ in index.matches(typed, len(names))} == expected


def test_the_command_and_python_agree(town, workspace):
    printed = CliRunner().invoke(app, ["find", "town", "mill lane", "--json", "--workspace", str(workspace.root)])
    found = blackspot.load("town", workspace=workspace.root).find("mill lane")
    assert json.loads(printed.stdout)["places"] == found.to_frame().to_dict("records")
    assert found.to_frame()["where"][:2].tolist() == ["Old Town", "Eastfield"]


def test_a_corridor_follows_the_streets_and_runs_straight_where_there_are_none(town, dataset):
    clicks = [at(5, 150), at(295, 200)]
    line, straight_legs = drawing.along_streets(town, clicks)
    assert (drawing.corridor(town, line, 40).length_m, straight_legs) == (150 + 300 + 200, 0)
    assert drawing.along_streets(town, [*clicks, at(295, 2000)])[1] == 1
    assert list(drawing.along_streets(dataset(ROWS).version, clicks)[0].coords) == clicks


def test_what_a_browser_sends_is_checked():
    for sent in (None, "12", [[1]], [[1, "x"]], [[0, float("nan")]], [[0, 95]], {"a": 1}, [[0, 0]] * 201):
        with pytest.raises(ChoiceError):
            drawing.clicked_points(sent)
    assert drawing.clicked_points([]) == []


def test_with_no_streets_a_junction_is_found_by_the_roads_that_its_records_give(dataset):
    rows = crashes(3, 0, road_name="Mill Lane", cross_street="High Street")
    rows += crashes(2, 10, road_name="High Street", cross_street="Mill Lane")
    rows += crashes(1, 5000, road_name="Mill Lane", cross_street="High Street")  # wrongly placed
    rows += crashes(4, 900, road_name="Mill Lane")
    rows += [row for east in (2000, 9000) for row in crashes(2, east, road_name="Park Road", cross_street="Kirk Way")]
    version = dataset(rows).version
    place = one_place(version, "mill high")
    assert (place.kind, place.name) == ("junction", "High Street / Mill Lane")
    assert [spot.crashes for spot in counted(Selection(version), [as_site(version, place).parts])] == [5]
    assert not find_places(version, "park kirk")
    assert not find_places(Selection(version).for_outsiders().version, "mill high")
