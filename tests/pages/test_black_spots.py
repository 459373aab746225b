"""The rankings and views of the Black spots page, and that other pages mean the same spot by a rank."""

import io
import json

import pandas as pd
import pytest
from streamlit.delta_generator import DeltaGenerator

from blackspot.spots.find import find_spots
from blackspot.spots.report import spot_rows
from blackspot.spots.screening.ranking import Listing, screen
from blackspot.store.export import write_geojson
from blackspot.store.export.spreadsheets import rows_of_frame
from blackspot.ui.widgets.text import plain
from tests.layers.drawn import added
from tests.spots.ground import crashes_at
from tests.spots.test_street_places import PLANTED, grid


@pytest.mark.parametrize(
    ("rank_by", "column"),
    [("weighted", "weighted"), ("excess", "usual"), ("rate", "critical_rate"), ("visitors", "q_value")],
)
def test_each_ranking_shows_its_own_figures(open_page, shared, demo, rank_by, column):
    table = open_page("black_spots", dataset="demo", rank=rank_by, top="10").dataframe[0].value
    screening = screen(demo.during(2021, 2025), Listing(top=10, rank_by=rank_by))
    assert list(table["crashes"]) == [spot.crashes for spot in screening.spot_list.spots]
    assert list(table[column]) == [figures[column] for figures in screening.figures]


def test_a_rank_is_the_same_spot_on_the_site_and_rules_pages(open_page, shared, demo):
    link = {"dataset": "demo", "years": "2021-2025", "rank": "visitors", "method": "cells", "spot": "2"}
    spot = screen(demo.during(2021, 2025), Listing(method="cells", rank_by="visitors")).spot_list.spots[1]
    assert open_page("black_spots", **link).header[0].value == f"Spot 2: {plain(spot.name)}"
    assert any(f"{spot.crashes} crashes" in text.value for text in open_page("site", **link).markdown)
    assert f"2. {spot.name} ({spot.crashes} crashes)" in open_page("rules", **link).selectbox("rules_spot").options


def test_leaving_out_motorways_narrows_the_filter_and_keeps_the_ranking(open_page, dataset):
    dataset([*crashes_at(0, 9, road_class="Motorway"), *crashes_at(900, 4, road_class="A")], name="roads")
    app = open_page("black_spots", dataset="roads", rank="crashes").toggle("no_motorways").set_value(True).run()
    assert list(app.dataframe[0].value["crashes"]) == [4]
    assert app.selectbox("setting:rank").value == "crashes"
    assert list(app.toggle("no_motorways").set_value(False).run().dataframe[0].value["crashes"]) == [9, 4]


@pytest.mark.parametrize(("view", "words"), [("backtest", "did best"), ("network", "of road length")])
def test_the_other_views(open_page, shared, demo, view, words):
    assert any(words in text.value for text in open_page("black_spots", dataset="demo", view=view).markdown)


@pytest.mark.parametrize(
    ("key", "words"), [("rank", "no ranking"), ("method", "no method"), ("weights", "Severity weights")]
)
def test_a_faulty_address_is_explained(open_page, shared, demo, key, words):
    assert words in open_page("black_spots", dataset="demo", **{key: "x"}).error[0].value


def test_spots_that_are_not_discs_download_as_their_shapes(demo):
    sink, frame = io.BytesIO(), pd.DataFrame(spot_rows(find_spots(demo, top=2, method="cells")))
    write_geojson(rows_of_frame(frame), sink, {}, shapes="outline")
    assert [feature["geometry"]["type"] for feature in json.loads(sink.getvalue())["features"]] == ["Polygon"] * 2


def test_pages_open_on_junctions_and_earlier_links_on_circles(open_page, workspace, dataset):
    name = added(workspace, dataset(PLANTED), grid()).dataset
    app = open_page("black_spots", dataset=name)
    assert list(app.dataframe[0].value["crashes"]) == [9, 7, 6]
    assert "Radius in metres" not in [box.label for box in app.number_input]
    app = app.segmented_control("spots_kind").set_value("sections").run()
    assert list(app.dataframe[0].value["crashes"]) == [8]
    assert list(open_page("black_spots", dataset=name, spot="2").dataframe[0].value["crashes"]) == [9, 8, 7, 6]


def test_among_many_crashes_the_list_is_drawn_before_its_patterns_and_then_with_them(
    open_page, shared, demo, monkeypatch
):
    drawn, draw = [], DeltaGenerator.dataframe
    monkeypatch.setattr(
        DeltaGenerator, "dataframe", lambda place, rows, **look: (drawn.append(rows), draw(place, rows, **look))[1]
    )
    monkeypatch.setattr("blackspot.ui.views.spots.ranking._MANY_CRASHES", 0)
    app = open_page("black_spots", dataset="demo", top="17")
    [early], final = drawn, app.dataframe[0].value
    assert list(early["name"]) == list(final["name"])
    assert set(early["patterns"]) == {"…"}
    assert final["patterns"].sum() > 0
    app.run()
    assert len(drawn) == 1
