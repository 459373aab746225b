import json
import random
import zipfile
from dataclasses import asdict
from datetime import UTC, datetime, timedelta

import pytest
from playwright.sync_api import expect

from blackspot.driver_warnings.matching import Situation, facts_of, warning_at
from blackspot.driver_warnings.phone_site import page
from blackspot.driver_warnings.preview import preview
from blackspot.driver_warnings.publishing import publish
from blackspot.driver_warnings.settings import Settings
from blackspot.driver_warnings.weather import KINDS
from blackspot.store.workspace import Workspace
from tests.browser.phone import Host, Phone, report
from tests.driver_warnings.town import BEND, LONGITUDE, NOON, RUSH, SETTINGS, SQUARE, imported, judge, rows, rule
from tests.review.cases import give

YOUNG_MAN = {"age": "18_to_35", "sex": "male"}
NORTHWARDS = (-165, -135, -75, -15, 45)
RUN_OFF = "Black spot ahead. Cars leave the road: slow down. Especially on a slippery road, for drivers like you."
BY_TIME = "Black spot ahead. Slow down. High risk at this time."


def young_men(town):
    return rule(town, "driver_18_to_35=yes", "driver_male=yes", "slippery=yes", "collision_type=Run-off")


@pytest.fixture(scope="module")
def hosts(tmp_path_factory):
    """The rule for young men at the bend is approved, and the one for the square is rejected."""
    workspace, folder = Workspace.open(tmp_path_factory.mktemp("workspace")), tmp_path_factory.mktemp("site")
    town = imported(workspace, rows())
    judge(workspace, town, young_men(town), "accept", "accept")
    judge(workspace, town, rule(town, "slippery=yes", "ksi=yes", at=SQUARE), "reject")
    with Host(folder) as site, Host(folder) as sky:
        publish(workspace, town, Settings(weather=f"{sky.url}/forecast"), folder)
        yield site, sky


@pytest.fixture
def site(hosts):
    return hosts[0]


@pytest.fixture
def sky(hosts):
    hosts[1].weather = report(61)
    hosts[1].requests.clear()
    return hosts[1]


def set_off(phone, site, conditions="Rain", **answers):
    phone.start(site.url, **answers)
    expect(phone.page.locator("#conditions")).to_have_text(conditions)


def state_at(phone, instant):
    phone.page.clock.set_fixed_time(instant)
    phone.page.evaluate("tick()")
    return phone.page.text_content("#state")


def test_a_matching_driver_is_warned_once_in_time_and_nothing_leaves_the_phone(browser, site, sky):
    with Phone(browser, NOON) as phone:
        set_off(phone, site, **YOUNG_MAN)
        expect(phone.page.locator("#reminder")).to_contain_text("cannot warn from the background")
        assert phone.drive(LONGITUDE, SQUARE, NORTHWARDS) == []  # the rejected rule, before any spell of quiet
        assert phone.drive(LONGITUDE, BEND, NORTHWARDS) == [(-135, RUN_OFF)]  # ten seconds at 14 m/s are 140 m
        expect(phone.page.locator("#advice")).to_have_text("Cars leave the road: slow down.")
        expect(phone.page.locator("#card")).to_be_in_viewport(ratio=1)
        phone.page.set_viewport_size({"width": 760, "height": 330})
        expect(phone.page.locator("#reason")).to_be_in_viewport(ratio=1)
        assert phone.page.evaluate("[locks, violations]") == [1, []]
        asked = {(request.method, request.url) for request in phone.requests if not request.url.startswith(site.url)}
    question = "current=weather_code,temperature_2m,wind_speed_10m&hourly=precipitation&past_hours=2&forecast_hours=1"
    assert asked == {("GET", f"{sky.url}/forecast?latitude=35.17&longitude=33.36&{question}")}
    assert all(request.startswith("GET ") and "?" not in request.split()[1] for request in site.requests)
    for secret in ("35.14", "35.15", "18_to_35", "male", "Cookie"):
        assert not any(secret in request for request in site.requests + sky.requests)


def test_a_warning_ends_with_its_junction(browser, workspace, tmp_path):
    town = imported(workspace, [row | {"road_name": "Mill Lane (B12)", "cross_street": "A1(M)"} for row in rows()])
    judge(workspace, town, young_men(town), "accept", "accept")
    with Host(tmp_path / "site") as site, Host(tmp_path / "site") as sky, Phone(browser, NOON) as phone:
        sky.weather = report(61)
        publish(workspace, town, Settings(weather=f"{sky.url}/forecast"), tmp_path / "site")
        set_off(phone, site, **YOUNG_MAN)
        said = f"{RUN_OFF} At the junction of Mill Lane and A1 M."
        assert phone.drive(LONGITUDE, BEND, NORTHWARDS) == [(-135, said)]


def test_others_are_not_warned(browser, site, sky):
    with Phone(browser, NOON) as phone:
        for answers in ({"age": "56_and_over", "sex": "male"}, {"age": "18_to_35", "sex": ""}):
            set_off(phone, site, **answers)
            assert phone.drive(LONGITUDE, BEND, NORTHWARDS) == []
        set_off(phone, site, **YOUNG_MAN)
        assert phone.drive(LONGITUDE, BEND, (-20, -80, -140), heading=180) == []  # driving away
        assert phone.drive(LONGITUDE, BEND, [-61, -60], speed=0) == []
        assert phone.drive(LONGITUDE, BEND, [-130, -100], accuracy=200) == []
        assert phone.drive(LONGITUDE + 0.0011, BEND, NORTHWARDS) == []  # the next street, 100 m away
        assert phone.drive(LONGITUDE, BEND, [-400, -290, -270], speed=28) == [(-270, RUN_OFF)]
        sky.weather = report(0)
        set_off(phone, site, "Fine and dry")
        assert phone.drive(LONGITUDE, BEND, NORTHWARDS) == []


def test_weather_by_hand_or_off_asks_nobody(browser, site, sky):
    with Phone(browser, NOON, locale="el-GR") as phone:
        set_off(phone, site, "Βρεγμένος δρόμος", weather="wet", **YOUNG_MAN)
        [(_, text)] = phone.drive(LONGITUDE, BEND, NORTHWARDS)
        assert "Κίνδυνος εκτροπής" in text
        set_off(phone, site, "Άγνωστος καιρός", weather="off")
        assert phone.drive(LONGITUDE, BEND, NORTHWARDS) == []
    assert sky.requests == []


def test_weather_failures_silence_only_the_rules_that_need_it(browser, site, sky):
    with Phone(browser, RUSH) as phone:
        for sky.weather in ("fail", "garble", {"current": {"weather_code": None}}, "hang"):
            with phone.page.expect_request("**/forecast*"):
                phone.start(site.url, **YOUNG_MAN)
            assert phone.drive(LONGITUDE, BEND, [-165, -135]) == [(-135, BY_TIME)]
            expect(phone.page.locator("#conditions")).to_have_text("Weather not known")
        with phone.page.expect_event("requestfailed"):
            phone.page.clock.fast_forward(9000)
        sky.weather = report(61)
        state_at(phone, RUSH + timedelta(minutes=3))
        expect(phone.page.locator("#conditions")).to_have_text("Rain")
        sky.weather = "fail"
        state_at(phone, RUSH + timedelta(minutes=64))
        expect(phone.page.locator("#conditions")).to_have_text("Weather not known")
        reports = [
            report(3),
            report(1, fallen_mm=[0.4, None]),
            report(1, -2, fallen_mm=[1]),
            report(0, wind_kmh=60),
            report(73),
        ]
        kinds = phone.page.evaluate("all => all.map(one => weatherIn(one, pack.weather))", reports)
        assert kinds == ["cloudy", "wet", "ice", "wind", "snow"]


def test_lost_gps_and_refused_permission_are_announced(browser, site, sky):
    with Phone(browser, NOON) as phone:
        set_off(phone, site)
        phone.drive(LONGITUDE, BEND, [-910], speed=0)
        assert state_at(phone, NOON + timedelta(seconds=60)) == "Warnings are on."  # a red light
        phone.drive(LONGITUDE, BEND, [-900])
        assert state_at(phone, NOON + timedelta(seconds=76)).startswith("No good GPS signal")
        heard = phone.drive(LONGITUDE, BEND, [-800, -90_000])
        assert [text[:15] for _, text in heard] == ["No good GPS sig", "Warnings are on", "You are outside"]
    with Phone(browser, NOON, allowed=False) as phone:
        phone.start(site.url)
        expect(phone.page.locator("#problem")).to_contain_text("No access to your location")
        assert phone.page.evaluate("spoken.at(-1)").startswith("No access")


def test_it_works_offline_and_a_new_version_reaches_the_phone(browser, workspace, tmp_path):
    town, hostile = imported(workspace, rows()), "</script><img src=x onerror=alert(1)> {{script}} $&"
    judge(workspace, town, young_men(town), "accept", "accept", wording=hostile)
    settings = Settings(weather="off", title=hostile)
    publish(workspace, town, settings, tmp_path / "host" / "drive")
    with Host(tmp_path / "host") as host, Phone(browser, NOON) as phone:

        def heard_offline():
            host.down = True
            phone.context.set_offline(True)
            phone.start(f"{host.url}/drive/?from=card", weather="rain", **YOUNG_MAN)
            return phone.drive(LONGITUDE, BEND, [-165, -135])

        phone.page.goto(f"{host.url}/drive/")
        expect(phone.page.locator("#offline")).to_be_visible()
        expect(phone.page.locator("#title")).to_have_text(hostile)
        assert phone.context.new_cdp_session(phone.page).send("Page.getAppManifest")["errors"] == []
        assert len(heard_offline()) == 1
        expect(phone.page.locator("#advice")).to_have_text(hostile)

        give(workspace, town, "Reviewer C", "reject")
        publish(workspace, town, settings.changed(title="Second"), tmp_path / "host" / "drive")
        phone.page.evaluate(
            "() => { navigator.serviceWorker.oncontrollerchange = () => { document.body.dataset.swapped = 'yes' } }"
        )
        phone.context.set_offline(False)
        phone.page.wait_for_timeout(500)  # the connection is announced before it works
        host.down = False
        phone.page.wait_for_selector("body[data-swapped]")
        expect(phone.page.locator("#driving")).to_be_visible()  # the drive is not cut short
        phone.page.tap("#stop")
        expect(phone.page.locator("#title")).to_have_text("Second")
        assert heard_offline() == []
        assert len(phone.page.evaluate("caches.keys()")) == 1


def test_the_script_and_python_agree(browser, demo):
    pack, chance = preview(demo, SETTINGS, (), drafts=True).pack, random.Random(1)
    answers = ([None, "18_to_35", "56_and_over"], [None, "male"], [None, "yes", "no"], [None, *KINDS])
    start = datetime(2023, 12, 1, tzinfo=UTC)
    cases = [
        Situation(start + timedelta(minutes=chance.randrange(10**6)), *map(chance.choice, answers)) for _ in range(300)
    ]
    for change in (datetime(2024, 3, 31, 1, tzinfo=UTC), datetime(2024, 10, 27, 1, tzinfo=UTC)):  # of Cyprus's clocks
        cases += [Situation(change + timedelta(seconds=seconds)) for seconds in (-1, 0)]
    assert [facts_of(pack, case)["hour"] for case in cases[-4:]] == ["2", "4", "3", "3"]
    expected = []
    for case in cases:
        facts = facts_of(pack, case)
        warnings = [warning_at(pack, spot, facts) for spot in pack.spots[:40]]
        expected.append([facts, [warning and [warning.rule, warning.say["fr"].advice] for warning in warnings]])
    assert len({warning[0] for _, warnings in expected for warning in warnings if warning}) > 8
    script = """cases => JSON.stringify(cases.map(({instant, ...driver}) => {
        const facts = factsOf(pack, instant, driver);
        return [facts, pack.spots.slice(0, 40).map(s => warningAt(pack, s, facts))
            .map(a => a && [a.rule, a.say.fr.advice])] }))"""
    with Phone(browser, NOON) as phone:
        phone.page.set_content(page(pack, SETTINGS, NOON.date()))
        found = phone.page.evaluate(script, [asdict(c) | {"instant": c.instant.timestamp() * 1000} for c in cases])
    assert json.loads(found) == expected


def test_the_dashboard_replays_a_route_and_publishes(workspace, visitor):
    town = imported(workspace, rows())
    judge(workspace, town, rule(town, "driver_male=yes", "collision_type=Run-off"))
    visitor.open("driver_warnings", dataset="town", view="route")
    visitor.page.get_by_text("Preview drafts").click()
    visitor.sees("With drafts")
    phone = visitor.page.frame_locator("iframe")
    expect(phone.locator("#weather")).to_have_value("fine")
    phone.locator("#start").click()
    expect(phone.locator("#advice")).to_have_text("Cars leave the road: slow down.")
    expect(phone.locator("#draft")).to_be_visible()
    visitor.page.get_by_text("Publish", exact=True).click()
    visitor.sees("Unzip it into a folder")
    with visitor.page.expect_download() as download:
        visitor.page.get_by_role("button", name="Publish as a zip").click()
    with zipfile.ZipFile(download.value.path()) as archive:
        assert b'"rules":[]' in archive.read("index.html")
