"""The real sign-in flow, against an OpenID provider on loopback. The tests share one dashboard, not its sessions."""

from urllib.parse import urlsplit

import pytest
from playwright.sync_api import expect, sync_playwright

from blackspot.ingest.importer import import_files
from blackspot.ingest.reading.archives import File
from blackspot.records.selection import Selection
from blackspot.review.queue import entries, send
from blackspot.store import audit
from blackspot.store.workspace import Workspace
from blackspot.workflows.shared_briefing import (
    Brief,
    SharedBriefing,
    share_briefing,
    shared_briefing,
    withdraw_briefing,
)
from tests.browser.driving import PATIENCE_S, Server, Visitor, launch
from tests.browser.signing_in import ENTRA_GROUP, ROLES, provider, sign_in, write_settings
from tests.review.cases import rule, year_of

pytestmark = pytest.mark.filterwarnings("ignore::DeprecationWarning")  # the provider's, about its use of Authlib


@pytest.fixture(scope="module")
def team(tmp_path_factory):
    workspace = Workspace.open(tmp_path_factory.mktemp("team"))
    rows = [f"c{n},{','.join(row.values())}" for n, row in enumerate([*year_of(2020), *year_of(2021)])]
    file = File("town.csv", "\n".join(["reference,date,weather,severity", *rows]).encode())
    town = Selection(import_files(workspace, [file], "town"))
    send(workspace, town.version, [rule(town)])
    share_briefing(workspace, SharedBriefing.of(town, Brief(title="For the council", sections=("trend",), sheets=0)))
    return workspace


@pytest.fixture(scope="module")
def dashboard(team):
    server = Server(team.root)
    with provider() as metadata:

        def configure(**changes):
            write_settings(team.root, **{"url": server.url, "server_metadata_url": metadata} | changes)

        configure()
        with server:
            yield server.url, configure


@pytest.fixture
def configure(dashboard):
    yield dashboard[1]
    dashboard[1]()


@pytest.fixture(scope="module")
def tab(dashboard):
    """One for all, since most of a page's cost is in fetching and compiling Streamlit's scripts."""
    expect.set_options(timeout=PATIENCE_S * 1000)
    with sync_playwright() as playwright, Visitor(launch(playwright, maps=False), dashboard[0]) as visiting:
        yield visiting


@pytest.fixture
def visitor(tab):
    yield tab
    tab.page.evaluate("sessionStorage.clear()")
    tab.page.context.clear_cookies()
    # The provider's own pages link a stylesheet, which Chromium is not let fetch.
    assert {urlsplit(url).hostname for url in tab.outside_requests} <= {"cdn.jsdelivr.net"}


def downloaded(page, label):
    with page.expect_download() as download:
        page.get_by_role("button", name=label).last.click()
    assert download.value.failure() is None
    return download.value.url


def test_an_analyst_s_deep_link_and_download_and_signing_out(visitor, page, team):
    visitor.open("rules", dataset="town", years="2021", where="weather=rain")
    assert "town" not in page.inner_text("body")
    sign_in(visitor, "ana")
    expect(page.get_by_role("heading", name="Rules", level=1)).to_be_visible()
    assert visitor.query == {"dataset": ["town"], "years": ["2021"], "where": ["weather=rain"]}

    visitor.open("audit")
    page.get_by_role("button", name="Download").click()
    link = downloaded(page, "CSV")
    page.keyboard.press("Escape")
    assert audit.events(team)[0].row()[1:3] == ("ana@force.test", "download")
    assert page.request.get(link).status == 200

    page.get_by_role("button", name="Sign out").click()
    page.get_by_role("button", name="End session").click()
    expect(page.get_by_role("button", name="Sign in")).to_be_visible()
    assert page.request.get(link).status == 403
    sign_in(visitor, "vic")
    assert page.request.get(link).status == 403


def test_a_viewer_has_the_shared_briefing_and_nothing_else(visitor, page, team):
    visitor.open("quality")
    sign_in(visitor, "vic")
    visitor.sees("Quality is not open to your role")
    expect(page.get_by_test_id("stTopNavLink").filter(visible=True, has_not_text="Briefing")).to_have_count(0)
    page.get_by_role("link", name="Open the briefing").click()
    expect(page.get_by_test_id("stButtonGroup").get_by_role("radio")).to_have_text(["To hand out", "Slides"])
    downloaded(page, "HTML")
    expect(page.get_by_role("combobox")).to_have_count(0)
    assert audit.events(team)[0].row()[1:4] == ("vic@town.test", "download", "town")


def test_a_withdrawn_briefing_cannot_be_downloaded_from_a_page_that_is_still_open(visitor, page, team):
    shared = shared_briefing(team)
    visitor.open("briefing")
    sign_in(visitor, "vic")
    link = downloaded(page, "HTML")
    try:
        withdraw_briefing(team)
        assert page.request.get(link).status == 403
        page.get_by_role("button", name="HTML").click()
        visitor.sees("No briefing has been shared")
        assert audit.events(team)[0].row()[2] == "publish"
    finally:
        share_briefing(team, shared)


@pytest.mark.parametrize(
    ("account", "settings", "told"),
    [
        ("guest", {"trusted_domains": ["force.test"]}, "is not verified"),
        ("entra", {"identity_claim": "preferred_username"}, "force.test (viewer)"),
        ("adfs", {"identity_claim": "upn", "groups_claim": "group", "prompt": "login"}, "force.test (viewer)"),
        ("keycloak", {"identity_claim": "preferred_username", "groups_claim": "realm_access.roles"}, "ana.b (viewer)"),
    ],
)
def test_other_providers_claims_come_through_whole(visitor, page, configure, account, settings, told):
    configure(roles=None, groups={"viewer": [ENTRA_GROUP, "Roads", "road-safety"]}, **settings)
    visitor.open("briefing")
    sign_in(visitor, account)
    visitor.sees(told)
    asked = [url for url in visitor.requests if "authorize?" in url][-1]
    assert f"prompt={settings.get('prompt', 'select_account')}" in asked


def test_an_expert_s_verdict_is_signed_but_not_once_the_role_has_gone(visitor, page, team, configure):
    visitor.open("review")
    sign_in(visitor, "eve")
    visitor.sees("You have judged 0 of 1")
    configure(roles={"analyst": ROLES["analyst"]})
    page.get_by_role("button", name="Reject").click()
    visitor.sees("has no role here")
    configure()
    visitor.open("review")
    page.get_by_role("button", name="Accept").click()
    visitor.sees("You have judged all 1")
    assert [(v.reviewer, v.verified, v.decision) for v in entries(team, "town")[0].history] == [
        ("eve@force.test", True, "accept")
    ]
    assert audit.events(team)[0].row()[1:3] == ("eve@force.test", "verdict")


@pytest.mark.parametrize(("account", "told"), [("unlisted", "has no role here"), ("unverified", "is not verified")])
def test_others_get_nothing(visitor, page, account, told):
    visitor.open("briefing")
    sign_in(visitor, account)
    visitor.sees(told)
    expect(page.get_by_test_id("stMainBlockContainer").get_by_role("button")).to_have_count(1)
    expect(page.get_by_test_id("stTopNavLink")).to_have_count(0)


def test_a_provider_that_is_not_there_or_that_refuses_is_named(visitor, page, configure):
    visitor.open()
    page.get_by_role("button", name="Sign in").click()
    page.get_by_role("button", name="Deny").click()
    expect(page.get_by_text("You were not signed in")).to_be_visible()
    configure(server_metadata_url=f"{visitor.url}/no/provider")
    visitor.open()
    page.get_by_role("button", name="Sign in").click()
    expect(page.get_by_text("Check server_metadata_url")).to_be_visible()
