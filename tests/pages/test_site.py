import json
from datetime import date

import pytest

from blackspot.sites.counts import site_rows
from blackspot.sites.drawing import disc
from blackspot.sites.kept import change_site, keep_site, kept_sites
from blackspot.sites.notes import site_notes
from tests.sites.cases import crashes, typed

VIEWS = ("patterns", "sticks", "peers", "visit", "scheme", "crashes", "kept")


@pytest.fixture
def town(dataset):
    rows = [*crashes(7, 0, light="dark_lit"), *crashes(4, 150, date="2021-02-01"), *crashes(2, 900, severity="fatal")]
    return dataset(rows, name="town")


def finding(app):
    assert not app.exception
    return next(text.value for text in app.markdown if text.value.startswith("**")).replace("\\", "")


def press(app, label):
    next(button for button in app.button if button.label == label).click().run()


def field(widgets, label):
    return [widget for widget in widgets if widget.label.startswith(label)][-1]


def test_a_spot_is_kept_merged_changed_and_removed(open_page, workspace, town):
    assert "7 crashes" in finding(open_page("site"))
    app = open_page("site", spot="2")
    assert "4 crashes" in finding(app)
    field(app.text_input, "Name").set_value("*Mill* Lane")
    press(app, "Keep")
    assert (app.header[0].value, "4 crashes" in finding(app)) == (r"\*Mill\* Lane", True)
    field(app.multiselect, "Neighbours").set_value(["Spot 1 (7 crashes)"])
    press(app, "Merge into this site")
    [site] = kept_sites(workspace, "town")
    assert "11 crashes in 2 merged parts" in finding(app)
    assert len(open_page("site", view="crashes").dataframe[0].value) == site_rows(town, [site])[0]["crashes"] == 11
    assert open_page("site", view="kept").dataframe[0].value["crashes"].tolist() == [11]

    change_site(workspace, "town", site, scheme_date=date(2020, 1, 1))  # by someone else
    field(app.selectbox, "Status").set_value("treated")
    press(app, "Save")
    assert [(s.status, s.scheme_date) for s in kept_sites(workspace, "town")] == [("treated", date(2020, 1, 1))]
    press(app, "Remove the site")
    assert (kept_sites(workspace, "town"), "7 crashes" in finding(app)) == ((), True)


def test_a_site_is_added_and_stays_through_a_change_of_filter(open_page, town):
    app = open_page("site")
    press(app, "Add a site")
    press(app, "Add")
    assert "no shape to keep" in app.error[0].value
    for east_m in (900, 500):
        press(app, "Add a site")
        next(box for box in app.text_input if box.label.startswith("Centre")).set_value(typed((east_m, 0)))
        press(app, "Add")
    assert ("0 crashes" in finding(app), "No selected crash" in app.info[0].value) == (True, True)
    app.selectbox("site_choice").set_value("site:Site 1").run()
    app.slider("filter_years").set_value((2020, 2020)).run()
    assert "2020: 2 crashes" in finding(app)


@pytest.mark.parametrize(
    "rows",
    [
        [{"longitude": -1.5, "latitude": 53.8}] * 3,
        [{"road_name": "A1", "kilometre_post": 3, "year": 2020}] * 3,
    ],
)
def test_every_view_opens_on_bare_records(open_page, dataset, rows):
    dataset(rows)
    for view in VIEWS:
        app = open_page("site", view=view)
        assert ("3 crashes" in finding(app), len(app.error)) == (True, 0)


def test_a_note_keeps_a_spot_and_is_deleted_only_when_confirmed(open_page, workspace, town):
    app = open_page("site", view="visit")
    field(app.text_area, "Notes").set_value("*Hedge*")
    press(app, "Keep the site, and add the note")
    [site] = kept_sites(workspace, "town")
    press(app, "Delete")
    assert any(text.value.endswith(r"\*Hedge\*") for text in app.markdown)
    assert [note.text for note in site_notes(workspace, "town", site)] == ["*Hedge*"]
    press(app, "Delete the note")
    assert not site_notes(workspace, "town", site)


def test_what_cannot_be_shown_is_explained(open_page, dataset, town):
    assert "There is no site" in open_page("site", site="Gone").error[0].value
    assert "There is no spot" in open_page("site", spot="99").error[0].value
    dataset(crashes(1, 0))
    assert "make no black spot" in open_page("site").info[0].value
    dataset([{"severity": "fatal"}])
    assert "has a location" in open_page("site").info[0].value


def test_a_scheme_says_which_crashes_it_counts(open_page, workspace, dataset):
    days = [f"{year}-{month:02}-15" for year in range(2012, 2021) for month in range(1, 13)]
    rows = [row for day in days for east_m in (0, 1000, 2000) for row in crashes(1, east_m, date=day)]
    town = dataset([*rows, *crashes(1, 5000, severity="fatal")], name="town")
    keep_site(workspace, "town", "Mill", [disc(town.version, typed((0, 0)), 50)], scheme_date=date(2015, 1, 1))
    app = open_page("site", view="scheme", where="severity=slight")
    said = " ".join(text.value for text in (*app.markdown, *app.caption)).replace("\\", "")
    assert "from 2015-01-01 to 2017-12-31: 36," in said
    assert "Only crashes that meet the filter count here (Severity: Slight)" in said


def test_a_rank_is_one_place_on_every_page(open_page, dataset):
    long_name = "Lantern Avenue and the Old Coast Road to Windmills"
    rows = crashes(30, 0, date="2010-03-01", road_name="Old") + crashes(5, 900, road_name=long_name)
    dataset(rows + crashes(2, 900, date="2010-03-01"), name="town")
    spots = open_page("black_spots", spot="1")
    assert spots.header[0].value == f"Spot 1: {long_name}"
    table = spots.dataframe[0].proto  # a row of over 60 px holds three lines, and the name needs 300 px on one
    assert table.row_height > 60 and 2 * json.loads(table.columns)["name"]["width"] > 300
    assert open_page("site", spot="1").header[0].value == long_name
    assert open_page("rules", spot="1").selectbox("rules_spot").options == [f"1. {long_name} (7 crashes)"]


def test_drafts_of_the_keep_and_edit_forms_wait_while_the_page_shows_something_else(open_page, workspace, town):
    def look_away():
        press(app, "Add a site")
        press(app, "Discard")

    app = open_page("site")
    field(app.text_input, "Name").set_value("Mill Lane").run()
    look_away()
    press(app, "Keep")
    field(app.text_input, "Day the scheme").set_value("2020-06-01").run()
    look_away()
    [site] = kept_sites(workspace, "town")
    assert (site.name, field(app.text_input, "Day the scheme").value) == ("Mill Lane", "2020-06-01")

    change_site(workspace, "town", site, scheme_date=date(2020, 1, 1))  # by someone else, while the draft waits
    press(app.run(), "Save")
    assert "Someone else changed" in app.error[0].value
    assert field(app.text_input, "Day the scheme").value == "2020-01-01"
