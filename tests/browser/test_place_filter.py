from playwright.sync_api import expect

from blackspot.sites import drawing
from blackspot.sites.kept import keep_site
from tests.browser.test_find_and_draw import ROWS, pixel
from tests.gazetteer.town import with_streets
from tests.streets.towns import at


def test_a_found_place_a_drawn_shape_and_a_kept_site_each_become_the_filter(dataset, workspace, visitor):
    version = with_streets(workspace, dataset(ROWS, name="town"))
    keep_site(workspace, "town", "The Cross", [drawing.disc(version, "{1},{0}".format(*at(0, 0)), 130)])
    page = visitor.page

    def has(crashes, words):
        expect(page.get_by_test_id("stMetricValue").first).to_have_text(str(crashes))
        page.get_by_role("button", name=words).click()
        expect(page.get_by_test_id("stMetricValue").first).to_have_text("16")

    visitor.open("")
    page.get_by_role("textbox", name="Find a place or crash").fill("hill school")
    page.keyboard.press("Enter")
    page.get_by_role("button", name="Filter: within 300 m").click()
    expect(page.get_by_test_id("stMetricValue").first).to_have_text("6")
    page.reload()
    has(6, "Within 300 m of Hill School")

    page.get_by_role("button", name="Filter by a shape or site").click()
    page.get_by_role("radio", name="Polygon").click()
    visitor.sees("Click the corners")
    for point in (-60, -60), (200, -60), (200, 60), (-60, 60):
        page.mouse.click(*pixel(page.get_by_role("application", name="Map to draw on"), *point))
    visitor.sees("9 crashes in 3.")
    page.get_by_role("button", name="Use this shape").click()
    has(9, "In a drawn shape")

    page.get_by_role("button", name="Filter by a shape or site").click()
    page.get_by_role("combobox", name="Or a kept site").click()
    page.get_by_role("option", name="The Cross").click()
    has(10, "In the site")
