import re

from playwright.sync_api import expect

from blackspot.sites.kept import kept_sites
from tests.gazetteer.town import crashes, with_streets
from tests.streets.towns import at

ROWS = [*crashes(7, 0), *crashes(3, 0, 120), *crashes(2, 150, 10), *crashes(4, 300, 150)]


def pixel(canvas, east, north):
    """Over so small a map, latitude is as good as linear."""
    expect(canvas).to_have_attribute("data-view", re.compile("."))
    (west, south, right, top), box = map(float, canvas.get_attribute("data-view").split(",")), canvas.bounding_box()
    x, y = at(east, north)
    return box["x"] + box["width"] * (x - west) / (right - west), box["y"] + box["height"] * (top - y) / (top - south)


def test_each_shape_is_clicked_and_a_found_street_is_kept(dataset, workspace, visitor):
    with_streets(workspace, dataset(ROWS, name="town"))
    page = visitor.page
    canvas = page.get_by_role("application", name="Map to draw on")

    def click(*points):
        for point in points:
            page.mouse.click(*pixel(canvas, *point))

    def choose(kind, hint):
        page.get_by_role("radio", name=kind).click()
        visitor.sees(hint)

    visitor.open("site")
    page.get_by_role("button", name="Add a site").click()
    visitor.sees("Click the circle's centre")
    touch = page.context.new_cdp_session(page)
    x, y = pixel(canvas, 0, 120)
    for kind, points in (("touchStart", [{"x": x, "y": y}]), ("touchEnd", [])):
        touch.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": points})
    visitor.sees("3 crashes within 50 m")

    choose("Polygon", "Click the corners")
    click((-60, -60), (200, -60), (-60, 60), (200, 60))
    visitor.sees("The polygon's edges cross")
    page.get_by_role("button", name="Undo").click()
    visitor.sees("7 crashes in 1.5")  # half of 260 m by 120 m
    page.mouse.move(*pixel(canvas, -60, 60))
    page.mouse.down()
    page.mouse.move(*pixel(canvas, -60, 200), steps=2)
    page.mouse.move(*pixel(canvas, 0, 200), steps=2)
    page.mouse.up()
    visitor.sees("10 crashes in 3.")

    choose("Corridor", "Click the two ends")
    before = pixel(canvas, 300, 200)
    page.get_by_role("button", name="Zoom out").click()
    page.evaluate("new Promise(done => requestAnimationFrame(() => requestAnimationFrame(done)))")
    assert pixel(canvas, 300, 200)[0] < before[0]
    click((5, 150), (295, 200))
    visitor.sees(re.compile(r"16 crashes along 6[45]\d m"))  # 150 m south, 300 m east and 200 m north
    page.get_by_role("textbox", name="Name").fill("Round the block")
    visitor.go_to("Overview")
    visitor.go_to("Site")
    visitor.sees("16 crashes along")
    page.get_by_role("button", name="Add", exact=True).click()
    visitor.sees(": 16 crashes along")

    visitor.go_to("Overview")
    page.get_by_role("textbox", name="Find a place or crash").fill("church rd")
    page.keyboard.press("Enter")
    page.get_by_role("button", name="Church Road, Old Town street").click()
    visitor.sees(": 4 crashes along 250 m")
    page.get_by_role("button", name="Keep as a site").click()
    page.get_by_role("button", name="Keep", exact=True).click()
    visitor.sees("To investigate")
    expect(page.get_by_role("button", name="Redraw")).to_be_visible()
    assert [site.name for site in kept_sites(workspace, "town")] == ["Round the block", "Church Road, Old Town"]
