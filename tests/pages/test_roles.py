"""What each role gets on each page. The provider is left out: the user's claims are put where it would put them."""

import ast
import json
import time

import pytest
from streamlit.user_info import UserInfoProxy

from blackspot.review.queue import entries
from blackspot.shipped import APP_FOLDER
from blackspot.store.selecting import select
from blackspot.workflows.shared_briefing import Brief, SharedBriefing, share_briefing
from tests.browser.signing_in import ACCOUNTS, write_settings
from tests.review.cases import approve, rule, send, year_of

PAGES = sorted(path.stem for path in (APP_FOLDER / "pages").glob("*.py"))
OPEN_TO = {"vic": {"briefing", "presentation"}, "eve": {"briefing", "presentation", "rules", "review"}}


@pytest.fixture
def town(dataset):
    place = {"longitude": -1.5, "latitude": 53.8}
    return dataset(
        [*year_of(2020, **place), *year_of(2021, (1, 1), (0, 0), longitude=-1.4, latitude=53.9)], name="town"
    )


@pytest.fixture
def sign_in_as(workspace, town, monkeypatch):
    write_settings(workspace.root)

    def sign_in(account):
        claims = ACCOUNTS[account] | {"is_logged_in": True, "iat": time.time()} if account else {}
        monkeypatch.setattr(UserInfoProxy, "to_dict", lambda _: claims)

    return sign_in


def labels(widgets):
    return [widget.label for widget in widgets]


@pytest.mark.parametrize("account", OPEN_TO)
def test_every_page_that_is_not_listed_is_refused(open_page, sign_in_as, account):
    sign_in_as(account)
    for name in set(PAGES) - OPEN_TO[account] - {"overview"}:
        app = open_page(name)
        assert "is not open to your role" in app.warning[0].value, name
        assert not [*app.title, *app.dataframe, *app.sidebar.children]
    assert "No briefing has been shared" in open_page("overview").info[0].value


@pytest.mark.parametrize("account", [None, "unlisted", "unverified"])
def test_without_a_role_there_is_only_the_way_in_or_out(open_page, sign_in_as, account):
    sign_in_as(account)
    for name in ("overview", "briefing", "import_files"):
        app = open_page(name)
        assert (app.title[0].value, labels(app.button)) == ("Blackspot", ["Sign out" if account else "Sign in"])
        assert not [*app.dataframe, *app.sidebar.children]


@pytest.mark.parametrize("account", OPEN_TO)
def test_the_briefing_is_the_shared_one_whatever_the_address_says(open_page, sign_in_as, workspace, town, account):
    shared = select(town.version, years="2020")
    share_briefing(workspace, SharedBriefing.of(shared, Brief(sections=("trend",), sheets=0)))
    sign_in_as(account)
    app = open_page("presentation", dataset="demo", years="2021", where="severity=serious")
    assert app.session_state["address_selection"] == shared.for_outsiders()
    assert not app.sidebar.children


def test_an_expert_sees_no_single_crash(open_page, sign_in_as):
    def shown():
        app = open_page("rules")
        layers = json.loads(app.get("deck_gl_json_chart")[0].proto.json)["layers"]
        [dots] = [layer["data"] for layer in layers if layer["id"] == "dots"]
        offered = ("Its crashes" in labels(app.expander), "Find a place or crash" in labels(app.text_input))
        return offered, {(dot["y"], dot["tip"]) for dot in dots}, "53.9" in str(layers)

    sign_in_as("ana")
    assert shown() == ((True, True), {(53.8, 20), (53.9, 1)}, True)
    sign_in_as("eve")
    assert shown() == ((False, False), {(53.8, 20)}, False)
    for where in ("crash_id=c1", "Longitude=-1.4"):
        assert "Only analysts can filter" in open_page("rules", where=where).error[0].value
    for place in ({"near": "53.8,-1.5"}, {"on": "Mill Lane"}, {"in_site": "a"}, {"inside": "POLYGON EMPTY"}):
        assert "Only analysts can filter" in open_page("rules", **place).error[0].value


def test_an_expert_signs_verdicts_and_has_no_settings_or_workbooks(open_page, sign_in_as, workspace, town):
    send(workspace, town.version, [rule(town)])
    sign_in_as("eve")
    app = open_page("review")
    assert "Your name (unverified)" not in labels(app.text_input)
    assert labels(app.tabs) == ["Your queue", "Register", "Agreement"]
    next(button for button in app.button if button.label == "Accept").click().run()
    [verdict] = entries(workspace, "town")[0].history
    assert (verdict.reviewer, verdict.verified) == ("eve@force.test", True)
    for account, settings in (("eve", 0), ("ana", 1)):
        sign_in_as(account)
        app = open_page("review")
        app.session_state["review_tab"] = "Register"
        assert (len(app.run().dataframe), len(app.number_input)) == (1, settings)


@pytest.mark.parametrize(("account", "status"), [("ana", "Approved"), ("eve", "Awaits your verdict")])
def test_an_analyst_sees_the_register_without_voting_and_an_expert_cannot(
    open_page, sign_in_as, workspace, town, account, status
):
    approve(workspace, town, rule(town))
    sign_in_as(account)
    app = open_page("review")
    app.session_state["review_tab"] = "Register"
    assert app.run().dataframe[0].value["Status"].tolist() == [status]
    assert len(app.toggle) == (account == "ana")


def test_the_audit_page_lists_and_narrows(open_page, town, dataset):
    dataset(year_of(2020), name="other")
    app = open_page("audit")
    assert app.dataframe[0].value["Dataset"].tolist() == ["other", "town"]
    assert app.selectbox[0].set_value("town").run().dataframe[0].value["Dataset"].tolist() == ["town"]


def test_every_download_goes_through_the_one_function():
    sources = [*APP_FOLDER.glob("pages/*.py"), *APP_FOLDER.glob("core/blackspot/ui/**/*.py")]
    direct = [
        path.name
        for path in sources
        for node in ast.walk(ast.parse(path.read_bytes()))
        if "download_button" in (getattr(node, "attr", None), getattr(node, "name", None))
    ]
    assert direct == ["downloads.py"]
