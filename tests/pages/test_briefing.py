import html
import re

import pytest

from blackspot.shipped import APP_FOLDER
from blackspot.ui.server import access
from blackspot.workflows.shared_briefing import shared_briefing
from tests.report.test_bulletin import daily
from tests.workflows.town import town


def shown(app):
    [frame] = app.get("iframe")
    return html.unescape(frame.proto.srcdoc)


def press(app, label):
    return next(button for button in app.button if button.label == label).click().run()


@pytest.mark.parametrize("query", [{}, {"years": "2012-2021"}, {"years": "2013-2014"}])
def test_the_sites_are_those_of_the_black_spots_page(open_page, dataset, query):
    rows = [
        {"year": year, "latitude": 53.8 + spot / 100, "longitude": -1.5, "severity": "slight"}
        for spot in range(3)
        for year in range(2012, 2022)
        for _ in range(3 + (spot + 1) * (year % 4))
    ]
    dataset(rows, name="town")
    listed = open_page("black_spots", dataset="town", **query).dataframe[0].value
    page = shown(open_page("briefing", dataset="town", **query))
    assert re.findall(r'"finding">(\d+) crashes within', page) == [str(count) for count in listed["crashes"]]


def test_viewers_see_what_was_shared_until_it_is_withdrawn(open_page, dataset, workspace, monkeypatch):
    dataset(town(), name="town")
    app = open_page("briefing", dataset="town", where="area=Docks")
    press(app.text_input(key="brief_title").set_value("For the council").run(), "Share with viewers")
    with monkeypatch.context() as viewer:
        viewer.setattr(access, "user", lambda: access.User("viewer", "viewer@example.org"))
        for name, other in (("briefing", "slides"), ("presentation", "briefing")):
            seen = open_page(name, view="bulletin", where="area=Hills")
            assert "<h1>For the council</h1>" in shown(seen)
            assert "<b>12</b> crashes" in shown(seen)
            assert not seen.text_input
            assert "This is the briefing that has been shared" in seen.info[0].value
            assert not seen.button_group(key="briefing_view").set_value(other).run().info  # it is said once
        for link in ({}, {"dataset": "town", "where": "area=Docks", "years": "2019-2021"}):
            assert not open_page("briefing", **link).info
        assert open_page("briefing", dataset="town", where="area=Docks", years="2020").info
    press(app, "Withdraw")
    assert shared_briefing(workspace)
    press(app, "Withdraw it")
    assert shared_briefing(workspace) is None


def test_the_bulletin_opens_on_the_latest_whole_month_and_offers_earlier_ones(open_page, dataset):
    dataset(daily("2020-01-01", "2020-03-10"), name="town")
    app = open_page("briefing", dataset="town", view="bulletin")
    assert "February 2020 had 29 crashes" in shown(app)
    assert "January 2020 had 31 crashes" in shown(app.main.selectbox[0].set_value("2020-01").run())


def test_the_presentation_ends_on_the_programme_as_it_was_left(open_page, shared, demo):
    app = open_page("programme", dataset="demo", budget="70000", years="2024-2025")
    app.switch_page(str(APP_FOLDER / "pages" / "presentation.py")).run()
    assert "from a budget of £70,000" in shown(app).rpartition("<section")[2]
    assert "budget" not in shown(app.toggle[0].set_value(False).run())


def test_slides_without_a_programme_say_why(open_page, dataset):
    dataset(daily("2020-01-01", "2020-03-10"), name="town")
    [said] = [own for own in open_page("presentation").caption if own.value == "The slides have no programme."]
    assert "chooses among places" in said.help
