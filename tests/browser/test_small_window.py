"""Nothing is cut off in a window of 1280×720. The demo is the harder case, as its banner takes a line."""

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.browser.clipping import cut_off
from tests.browser.driving import PATIENCE_S, Server, Visitor, launch


@pytest.fixture
def browser():
    """Maps take the same room when they are not drawn, and drawing them is slow."""
    expect.set_options(timeout=PATIENCE_S * 1000)
    with sync_playwright() as playwright:
        yield launch(playwright, maps=False)


def test_buttons_text_and_tables_fit(browser, shared_workspace, demo):
    with Server(shared_workspace.root) as server, Visitor(browser, server.url) as visitor:
        page, frame = visitor.page, visitor.page.frame_locator("iframe")
        page.set_viewport_size({"width": 1280, "height": 720})
        table = page.locator("[data-testid=stDataFrame] th").first
        for path, view, drawn, lowest in (
            ("differences", {}, table, page.get_by_test_id("stDataFrame").last),
            ("driver_warnings", {}, table, page.get_by_role("button", name="Download")),
            ("driver_warnings", {"view": "route"}, table, frame.get_by_role("button", name="Start")),
            ("briefing", {}, page.locator("iframe"), page.get_by_role("button", name="HTML")),
            ("presentation", {}, page.locator("iframe"), frame.get_by_role("button", name="Next")),
        ):
            visitor.open(path, dataset="demo", **view)
            expect(drawn).to_be_attached()
            expect(lowest).to_be_visible()
            visitor.settle()
            box = lowest.bounding_box()
            assert (cut_off(page), box["y"] + box["height"] <= 720) == ([], True), (path, view, box)
            if path == "briefing":  # its controls share one row
                assert box["y"] == page.get_by_role("button", name="PDF").bounding_box()["y"]
        page.add_style_tag(content="[data-testid=stDownloadButton] button { width: 60px; overflow: hidden }")
        page.add_style_tag(content="[data-testid=stDownloadButton] p { white-space: nowrap }")
        assert any("Slides to take away" in words for words in cut_off(page))
        assert visitor.outside_requests == []


def test_a_spots_crashes_fit_and_start_covers_no_question(browser, shared_workspace, demo, tmp_path):
    with Server(shared_workspace.root) as server, Visitor(browser, server.url) as visitor:
        page, frame = visitor.page, visitor.page.frame_locator("iframe")
        page.set_viewport_size({"width": 1280, "height": 720})
        visitor.open("black_spots", dataset="demo", spot="1")
        page.get_by_role("button", name="Download these crashes").scroll_into_view_if_needed()
        visitor.settle()
        page.screenshot(path=tmp_path / "spot.png")
        assert cut_off(page) == []
        visitor.open("driver_warnings", dataset="demo", view="route")
        start = frame.get_by_role("button", name="Start").bounding_box()
        page.screenshot(path=tmp_path / "phone.png")
        assert start["y"] + start["height"] <= min(frame.locator(".questions").bounding_box()["y"], 720)
