from datetime import time

import pytest

from tests.alerts.town import BEND, NOON, imported, judge, rows, rule


@pytest.fixture
def town(workspace):
    return imported(workspace, rows())


def at_noon(app):
    app.date_input("warnings:day").set_value(NOON.date())
    return app.time_input("warnings:time").set_value(time(12)).run()


def test_a_rule_shows_as_a_draft_until_it_is_approved(open_page, workspace, town):
    claim = rule(town, "slippery=yes", "collision_type=Run-off", at=BEND)
    judge(workspace, town, claim)
    app = at_noon(open_page("driver_warnings", dataset="town"))
    app.selectbox("warnings:weather").set_value("rain").run()
    assert "None of the 3 spots would warn" in app.main.markdown[0].value
    app.toggle[0].set_value(True).run()
    assert app.dataframe[0].value["Why"][0].startswith("DRAFT")
    judge(workspace, town, claim, "accept", "accept")
    app.toggle[0].set_value(False).run()
    assert "1 of the 3 spots would warn this driver: 1 by a rule" in app.main.markdown[0].value
    assert app.dataframe[0].value["Why"][0].startswith("Approved")


def test_an_approved_rule_that_cannot_be_told_is_explained(open_page, workspace, town):
    judge(workspace, town, rule(town, "slippery=no", "severity=slight"), "accept", "accept")
    app = open_page("driver_warnings", dataset="town", view="rules")
    assert "cannot be told: 1" in app.main.markdown[0].value
    assert "names no danger" in app.dataframe[0].value["Remark"][0]


def test_the_other_views_open(open_page, town):
    assert len(open_page("driver_warnings", dataset="town", view="route").dataframe[0].value) >= 3
    assert "too few years" in open_page("driver_warnings", dataset="town", view="later").info[0].value
    app = open_page("driver_warnings", dataset="town", view="publish")
    next(box for box in app.text_input if "hosted" in box.label).set_value("www.example.org").run()
    assert "cannot host the site" in app.error[0].value


@pytest.mark.parametrize(
    ("record", "message"),
    [({"severity": "slight"}, "has a location"), ({"longitude": 33.36, "latitude": 35.15}, "may rest on fewer")],
)
def test_too_little_to_warn_of(open_page, dataset, record, message):
    dataset([record], name="thin")
    assert message in open_page("driver_warnings", dataset="thin").info[0].value
