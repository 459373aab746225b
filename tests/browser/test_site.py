import json

from blackspot.sites.countermeasures import countermeasures
from tests.browser.grids import edit
from tests.sites.cases import crashes, place


def test_from_a_black_spot_to_kept_sites_and_an_edited_table(dataset, workspace, visitor):
    dataset([*crashes(7, 0), *crashes(4, 600), *crashes(2, 900)], name="town")
    page = visitor.page
    visitor.open("black_spots", spot=2)
    page.get_by_role("button", name="Keep as a site").click()
    page.get_by_role("textbox", name="Name").fill("Mill Lane")
    page.get_by_role("button", name="Keep", exact=True).click()
    visitor.sees("Kept as “Mill Lane”")
    page.get_by_role("link", name="Open the site page").click()
    visitor.sees("2020: 4 crashes within 50 m")

    line = json.dumps({"type": "LineString", "coordinates": [place(500, 0), place(1000, 0)]})
    page.get_by_role("button", name="Add a site").click()
    page.get_by_role("radio", name="Corridor").click()
    visitor.sees("Or a GeoJSON file")
    with page.expect_response(lambda response: "upload_file" in response.url):
        page.locator("input[type=file]").set_input_files({"name": "a.geojson", "mimeType": "", "buffer": line.encode()})
    page.get_by_role("button", name="Add", exact=True).click()
    visitor.sees("2 crashes along 500 m of road")
    visitor.sees("4 at “Mill Lane”")
    assert visitor.query["site"] == ["Site 2"]

    page.get_by_role("tab", name="Site visit").click()
    page.get_by_text("Edit the table of countermeasures").click()
    edit(page.get_by_test_id("stDataFrame"), 0.1, 0, "People on foot")
    visitor.settle()
    page.get_by_role("button", name="Save the table").click()
    visitor.sees("The table is saved")
    assert countermeasures(workspace)[0].problem == "People on foot"
