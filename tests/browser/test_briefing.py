from playwright.sync_api import expect

from blackspot.report.briefing import briefing
from blackspot.report.rendering import as_slides
from blackspot.workflows.shared_briefing import Brief
from tests.browser.driving import Visitor
from tests.browser.slow_link import slow_link
from tests.workflows.town import town


def test_the_briefing_is_shown_and_downloaded(dataset, visitor, page):
    dataset(town(), name="town")
    visitor.open("briefing")
    expect(page.frame_locator("iframe").get_by_text("Road safety briefing: Town")).to_be_visible()
    with page.expect_download() as download:
        page.get_by_role("button", name="PDF").click()
    assert download.value.path().read_bytes().startswith(b"%PDF")


def test_the_keys_turn_the_slides_after_a_click_above_them_and_the_back_button_leaves(dataset, visitor, page):
    dataset(town(), name="town")
    visitor.open("audit")
    visitor.open("presentation", dataset="town")
    place = page.frame_locator("iframe").locator("#place")
    expect(place).to_contain_text("1 of")
    for number, (role, name) in enumerate((("radio", "Slides"), ("button", "Slides to take away")), 2):
        page.get_by_role(role, name=name).click()
        page.keyboard.press("ArrowRight")
        expect(place).to_contain_text(f"{number} of")
    page.go_back()
    expect(page.get_by_role("heading", name="Audit log", level=1)).to_be_visible()


def test_a_download_holds_what_was_just_typed_and_it_outlasts_a_reload(dataset, browser, server):
    dataset(town(), name="town")
    with slow_link(server.port, 0.15) as url, Visitor(browser, url) as visitor:
        visitor.open("briefing")
        page, shown = visitor.page, visitor.page.frame_locator("iframe")
        for notes, held_ms in (("Lighting first", 0), ("Then the crossing", 120), ("Then the signs", 280)):
            page.get_by_role("button", name="Title and notes").click()
            page.get_by_label("Notes for the first page").fill(notes)
            with page.expect_download() as download:
                page.get_by_role("button", name="HTML").click(delay=held_ms)
            assert notes in download.value.path().read_text(encoding="utf-8")
            expect(shown.get_by_text(notes)).to_be_visible()
        assert set(visitor.query) == {"dataset"}
        page.reload()
        expect(shown.get_by_text("Then the signs")).to_be_visible()


def test_every_slide_fits_a_projector_with_no_network(browser, shared_workspace, demo):
    page = browser.new_page(viewport={"width": 1024, "height": 768}, offline=True)
    page.set_content(as_slides(briefing(shared_workspace, demo, Brief(sheets=1))).decode())
    slides = page.locator("section").count()
    assert slides == 11
    for number in range(1, slides + 1):
        expect(page.locator("#place")).to_have_text(f"{number} of {slides}")
        slide = page.locator("section:visible")
        assert slide.evaluate("own => own.scrollHeight <= own.clientHeight && own.scrollWidth <= own.clientWidth")
        assert slide.evaluate("own => parseFloat(getComputedStyle(own).fontSize)") >= 16
        assert slide.evaluate("own => [...own.querySelectorAll('img')].every(image => image.naturalWidth > 0)")
        page.keyboard.press("ArrowRight")
