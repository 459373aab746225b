import json
import re
from datetime import date

import pytest

from blackspot.ui.widgets.text import plain
from tests.pages.town import town

PAGES = ["overview", "heat_map", "black_spots"]


@pytest.fixture
def small(dataset):
    return dataset(town(), name="town")


def words(elements):
    """As a reader sees them, without Markdown's escapes."""
    return re.sub(r"\\(.)|\*\*|\u2060", r"\1", " ".join(element.value for element in elements))


def metrics(app):
    return {metric.label: metric.value for metric in app.metric}


def labelled(widgets, label):
    [widget] = [widget for widget in widgets if widget.label == label]
    return widget


def layers(app, position=0):
    return {layer["id"]: layer for layer in json.loads(app.get("deck_gl_json_chart")[position].proto.json)["layers"]}


def test_overview_of_leeds_has_the_published_totals(open_page, shared, leeds):
    app = open_page("overview", dataset="leeds")
    assert metrics(app) == {
        "Crashes": "20,346",
        "Fatal or serious crashes": "3,266",
        "Killed or seriously injured": "3,541",
        "People killed": "208",
        "Crashes with a location": "20,346",
    }
    assert words(app.markdown).startswith("Crashes fell by 34%, from 2,186 in 2009 to 1,450 in 2019.")
    app.slider(key="filter_years").set_value((2018, 2019)).run()
    assert (metrics(app)["Crashes"], app.query_params["years"]) == ("2,998", "2018-2019")


def test_black_spots_start_on_the_latest_five_years(open_page, shared, leeds):
    app = open_page("black_spots", dataset="leeds")
    assert re.match(r"2015-2019: These 100 black spots hold [\d,]+ of 8,614 crashes", words(app.markdown))
    app.slider(key="filter_years").set_value((2009, 2019)).run()
    assert "of 20,346 crashes" in words(app.markdown)


@pytest.mark.parametrize("page", PAGES)
@pytest.mark.parametrize("query", [{}, {"grouping": "nicosia", "where": "severity=Fatal"}])
def test_every_page_draws_the_demo_and_says_that_it_is_invented(open_page, shared, demo, page, query):
    app = open_page(page, dataset="demo", **query)
    assert "Synthetic data" in words(app.markdown)
    assert app.get("plotly_chart") or app.get("deck_gl_json_chart")
    assert not app.error and not app.info


def test_the_filter_changes_the_counts_and_the_address(open_page, small):
    app = open_page("overview")
    assert metrics(app)["Crashes"] == "140"
    app.multiselect(key="filter:severity").set_value(["fatal", "serious"]).run()
    assert metrics(app)["Crashes"] == "4"
    app.selectbox(key="filter_add").set_value("weather").run()
    app.multiselect(key="filter:weather").set_value(["snow"]).run()
    assert metrics(app)["Crashes"] == "3"
    assert app.query_params == {"dataset": "town", "where": ["severity=fatal", "severity=serious", "weather=snow"]}
    labelled(app.button, "Clear the filter").click().run()
    assert (metrics(app)["Crashes"], app.query_params) == ("140", {"dataset": "town"})


def test_dates_narrow_the_selection(open_page, small):
    app = open_page("overview")
    app.date_input(key="filter_from").set_value(date(2020, 2, 1)).run()
    assert metrics(app)["Crashes"] == "128"
    app.date_input(key="filter_to").set_value(date(2020, 2, 29)).run()
    assert (metrics(app)["Crashes"], app.query_params["dates"]) == ("12", "2020-02-01..2020-02-29")


def test_a_grouping_drops_only_the_conditions_that_it_renames(open_page, small):
    app = open_page("overview", where=["severity=slight", "road_name=Mill Lane"])
    app.selectbox(key="filter_grouping").set_value("nicosia").run()
    assert (metrics(app)["Crashes"], app.query_params["where"]) == ("12", "road_name=Mill Lane")
    assert "Slight or no injury" in app.multiselect(key="filter:severity").options


def test_the_cross_table(open_page, small):
    app = open_page("overview")
    app.session_state["breakdown"] = "Cross-table"
    assert app.run().dataframe[0].value.to_dict("index") == {
        "Fine": {"Fatal": 1, "Serious": 0, "Slight": 127},
        "Snow": {"Fatal": 0, "Serious": 3, "Slight": 9},
    }


def test_the_heat_map_says_how_many_crashes_it_draws(open_page, small):
    app = open_page("heat_map", map_style="points")
    assert words(app.markdown) == (
        "On the map: 139 crashes. Highest around Mill Lane: 12 crashes per point. Not shown, for want of a location: 1."
    )
    assert sum(int(row["tip"].split()[0]) for row in layers(app)["points"]["data"]) == 139
    labelled(app.radio, "Count").set_value("severe").run()
    assert words(app.markdown) == "On the map: 4 crashes (fatal or serious)."
    assert [row["tip"] for row in layers(app)["points"]["data"]] == ["1 crash", "3 crashes"]


def test_black_spots_and_what_is_unusual_there(open_page, small):
    app = open_page("black_spots")
    ranking = app.dataframe[0].value[["name", "crashes", "ksi"]]
    assert ranking.to_numpy().tolist() == [["Mill Lane", 12, 3], ["Bridge Road", 8, 1]]
    assert "hold 20 of 140 crashes (14.3%), and 4 of 4 fatal or serious ones" in words(app.markdown)
    assert re.search(r"12 (of 12 )?crashes here [^.]*slippery", words(app.markdown))
    assert sorted(app.dataframe[-1].value["Reference"]) == sorted(f"T{i}" for i in range(12))


def test_a_link_opens_a_spot_and_a_new_filter_forgets_it(open_page, small):
    app = open_page("black_spots", spot="2")
    assert words(app.header) == "Spot 2: Bridge Road"
    assert "That does not make the site safe" in words(app.markdown)
    assert len(layers(app, 1)["records"]["data"]) == 8
    app.multiselect(key="filter:severity").set_value(["slight"]).run()
    assert words(app.header) == "Spot 1: Mill Lane"
    assert "spot" not in app.query_params


def test_a_source_with_no_severity_is_not_said_to_have_no_serious_crashes(open_page, dataset):
    dataset([row | {"severity": ""} for row in town()])
    text = words(open_page("black_spots").markdown)
    assert "12 crashes within 50 m" in text
    assert "serious" not in text


def test_a_source_with_no_degree_of_injury_counts_fatal_crashes_only(open_page, dataset):
    dataset([row | {"severity": "fatal" if row["severity"] == "fatal" else "injury"} for row in town()])
    assert metrics(open_page("overview"))["Fatal crashes"] == "1"
    assert "8 crashes, 1 of them fatal, within" in words(open_page("black_spots", spot="2").markdown)


def test_one_crash(open_page, small):
    assert metrics(open_page("overview", where="severity=fatal"))["Crashes"] == "1"
    assert words(open_page("heat_map", where="severity=fatal").markdown) == "On the map: 1 crash."
    assert "No two crashes" in words(open_page("black_spots", where="severity=fatal").info)


def test_records_with_no_places_or_dates(open_page, dataset):
    dataset([{"severity": "fatal", "weather": "rain"}, {"severity": "slight", "weather": "fine"}])
    app = open_page("overview")
    assert "has no dates" in words(app.info)
    assert len(app.get("plotly_chart")) == 1
    for page in PAGES[1:]:
        assert "has a location" in words(open_page(page).info)


@pytest.mark.parametrize(
    "query",
    [{"dataset": "twon"}, {"years": "soon"}, {"where": "severity=fatl"}, {"dates": "2020"}, {"grouping": "nicosya"}],
)
def test_a_mistyped_address_is_named_and_can_be_left(open_page, small, query):
    app = open_page("overview", **query)
    assert next(iter(query.values())).rpartition("=")[2] in words(app.error)
    assert not app.metric
    assert metrics(labelled(app.button, "Start again").click().run())["Crashes"] == "140"


def test_settings_in_the_address(open_page, small):
    assert len(open_page("black_spots", top="1").dataframe[0].value) == 1
    assert "cannot be “-5”" in words(open_page("black_spots", radius="-5").error)


def test_finding_a_crash_by_its_reference(open_page, small):
    app = open_page("heat_map", where="weather=snow")
    app.text_input(key="search").set_value("t12").run()
    record = dict(app.dataframe[0].value.to_numpy().tolist())
    assert (record["Severity"], record["Date"], record["Longitude"]) == ("Fatal", "2020-01-13", "-1.52")
    assert "the reference “T999”" in words(app.text_input(key="search").set_value("T999").run().text)


def test_plain_escapes_markdown():
    assert plain("![x](y) <b>\n*") == r"\!\[x\]\(y\) \<b\> \*"
