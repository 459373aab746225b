import json

import pytest

from blackspot.spots.find import find_spots
from blackspot.store.counts import total
from tests.rules.made import cells


def labelled(widgets, label):
    return next(widget for widget in widgets if widget.label == label)


def text_of(app):
    return " ".join(element.value for element in (*app.markdown, *app.caption)).replace("\\", "")


@pytest.mark.usefixtures("shared")
def test_it_opens_on_severe_crashes_and_can_be_searched_and_drawn(open_page, demo):
    app = open_page("rules", dataset="demo")
    walkers = demo.where("involves_pedestrian", "yes")
    assert f"Of {total(walkers):,} crashes that involved a pedestrian, {total(walkers.where('ksi', 'yes'))}" in text_of(
        app
    )
    assert "could be chance" in text_of(app)
    labelled(app.text_input, "Search").set_value("dark cycl").run()
    assert app.subheader[0].value.replace("\\", "").startswith("If after dark + a cyclist")
    for view in ("Scatter", "Matrix"):
        labelled(app.segmented_control, "View").set_value(view).run()
        assert len(app.get("plotly_chart")) == 2
    labelled(app.text_input, "Search").set_value("zebra").run()
    assert "Try fewer" in app.info[0].value


@pytest.mark.usefixtures("shared")
def test_a_link_to_a_spot_or_an_area_mines_only_there(open_page, demo):
    spot = find_spots(demo, top=2).spots[1].crashes
    for query, records in (
        ({"spot": "2"}, spot),
        ({"in": "Area: Hotel Strip"}, total(demo.where("area", "Hotel Strip"))),
    ):
        app = open_page("rules", dataset="demo", **query)
        labelled(app.toggle, "Plain Apriori output, with nothing hidden").set_value(True).run()
        first = app.dataframe[0].value.iloc[0]
        assert 100 * first["count"] / first["support"] == pytest.approx(records)


@pytest.mark.usefixtures("shared", "demo")
def test_settings_that_explode_or_give_nothing_get_advice(open_page):
    app = open_page("rules", dataset="demo")
    labelled(app.number_input, "Support (%)").set_value(90).run()
    assert "Lower them" in app.info[0].value
    labelled(app.selectbox, "Leading to").set_value("Any outcome")
    labelled(app.number_input, "Support (%)").set_value(0.001)
    labelled(app.number_input, "Most conditions").set_value(5).run()
    assert "Raise the support" in app.error[0].value


def test_with_hardly_any_severe_crashes_it_opens_on_any_outcome(open_page, dataset):
    dataset(cells(60, 40, 20, 80, severity="slight") + cells(1, 0, 0, 1, severity="fatal"), name="few")
    app = open_page("rules", dataset="few")
    assert labelled(app.selectbox, "Leading to").value == "Any outcome"
    assert app.subheader


def test_a_hypothesis_is_tested(open_page, dataset):
    dataset(cells(6, 4, 4, 6), name="small")
    app = open_page("rules", dataset="small")
    app.session_state["rules_tab"] = "Test your own"
    app.run()
    labelled(app.multiselect, "If").set_value(["kerb: high"])
    labelled(app.selectbox, "Then").set_value("skid: long")
    app.session_state["rules_tab"] = "Test your own"
    app.run()
    assert "could be chance (p = 0.33)" in text_of(app)


def test_records_of_fatal_crashes_alone_open_on_any_outcome(open_page, dataset):
    dataset([row | {"severity": "fatal"} for row in cells(60, 40, 20, 80)], name="deaths")
    app = open_page("rules", dataset="deaths")
    assert labelled(app.selectbox, "Leading to").value == "Any outcome"
    assert not app.info and app.subheader


@pytest.mark.parametrize(("words", "wraps"), [(2, False), (14, False), (30, True)])
def test_long_conditions_get_a_wider_column_and_then_taller_rows(open_page, dataset, words, wraps):
    kerb = " ".join(["high"] * words)
    rows = [{"kerb": kerb, "severity": "serious" if i % 5 else "slight"} for i in range(60)]
    dataset([*rows, *({"kerb": "low", "severity": "slight" if i % 9 else "serious"} for i in range(300))], name="kerbs")
    table = open_page("rules", dataset="kerbs").dataframe[0]
    assert list(table.value["if"]) == [f"kerb: {kerb}"]
    lines = 3 if table.proto.row_height > 60 else 1
    assert (lines > 1) == wraps
    assert lines * json.loads(table.proto.columns)["if"]["width"] > 6 * len(f"kerb: {kerb}")
