import json
import re
from datetime import date

from playwright.sync_api import expect

from blackspot.sites import drawing
from blackspot.sites.countermeasures import countermeasures
from blackspot.sites.kept import keep_site, kept_sites
from tests.browser.grids import edit
from tests.sites.cases import crashes, place, typed


def test_from_a_black_spot_to_kept_sites_and_an_edited_table(dataset, workspace, visitor):
    dataset([*crashes(7, 0), *crashes(4, 600), *crashes(2, 900)], name="town")
    page = visitor.page
    visitor.open("black_spots", spot=2)
    page.get_by_role("button", name="Keep as a site").click()
    name = page.get_by_role("textbox", name="Name")
    expect(name).to_have_value(re.compile("^Near "))  # the suggestion arrives a moment after its box
    name.fill("Mill Lane")
    page.get_by_role("button", name="Keep", exact=True).click()
    visitor.sees("Kept as “Mill Lane”")
    page.get_by_role("link", name="Open the site page").click()
    visitor.sees(": 4 crashes within 50 m")

    line = json.dumps({"type": "LineString", "coordinates": [place(500, 0), place(1000, 0)]})
    page.get_by_role("button", name="Add a site").click()
    page.get_by_role("radio", name="Corridor").click()
    visitor.sees("Click the two ends")
    page.get_by_role("button", name="Type or upload").click()
    visitor.sees("Or a GeoJSON file")
    with page.expect_response(lambda response: "upload_file" in response.url):
        page.locator("input[type=file]").set_input_files({"name": "a.geojson", "mimeType": "", "buffer": line.encode()})
    visitor.sees("6 crashes along 500 m of road")
    page.get_by_role("button", name="Add", exact=True).click()
    visitor.sees(": 6 crashes along 500 m of road")
    visitor.sees("4 with “Mill Lane”")
    assert visitor.query["site"] == ["Site 2"]

    page.get_by_role("tab", name="Site visit").click()
    page.get_by_text("Edit the table of countermeasures").click()
    edit(page.get_by_test_id("stDataFrame"), 0.1, 0, "People on foot")
    visitor.settle()
    page.get_by_role("button", name="Save the table").click()
    visitor.sees("The table is saved")
    assert countermeasures(workspace)[0].problem == "People on foot"


def test_a_change_of_filter_keeps_the_place(dataset, visitor):
    rows = [*crashes(9, 0), *crashes(5, 600), *crashes(1, 600, date="2021-05-01"), *crashes(3, 900, date="2021-05-01")]
    dataset(rows, name="town")
    visitor.open("site", spot=2)
    visitor.sees(": 6 crashes within 50 m")
    visitor.page.get_by_role("slider").first.press("ArrowRight")
    visitor.sees(": 1 crash within 50 m")
    visitor.page.reload()
    visitor.sees(": 1 crash within 50 m")
    visitor.page.get_by_role("slider").first.press("ArrowLeft")
    visitor.sees(": 6 crashes within 50 m")
    assert visitor.query["spot"] == ["2"]


def test_nothing_of_a_site_is_lost_unasked(dataset, workspace, visitor):
    town = dataset([*crashes(7, 0), *crashes(4, 600, 25)], name="town")
    road = keep_site(workspace, "town", "Road", [drawing.corridor(town.version, typed((-50, 0), (700, 0)), 60)])
    page = visitor.page
    visitor.open("site")
    page.get_by_role("button", name="Redraw").click()
    page.get_by_role("button", name="Type or upload").click()
    expect(page.get_by_role("textbox", name="Points along the road")).to_have_value(re.compile(r"^53\.8.*\n53\.\d"))
    expect(page.get_by_role("spinbutton", name="Width in metres")).to_have_value("60")
    page.get_by_role("spinbutton", name="Width in metres").fill("20")
    page.get_by_role("button", name="Replace the outline").click()
    visitor.sees("4 of those crashes, as the new shape has 7")
    assert kept_sites(workspace, "town") == (road,)
    page.get_by_role("button", name="Replace it").click()
    visitor.sees(": 7 crashes along 750 m of road")

    page.get_by_role("button", name="Edit").click()
    day = page.get_by_role("textbox", name="Day the scheme opened")
    day.fill("2020-03")
    page.get_by_role("button", name="Save").click()
    visitor.sees("“2020-03” is not a scheme's date")
    day.press("End")
    day.press_sequentially("-31")
    page.get_by_role("button", name="Save").click()
    visitor.sees("scheme of 2020-03-31")
    assert kept_sites(workspace, "town")[0].scheme_date == date(2020, 3, 31)
