"""An unknown file, from its upload to a corrected, regrouped dataset, by mouse and keyboard."""

from playwright.sync_api import expect

from blackspot.records.grouping import Grouping
from blackspot.records.selection import Selection
from blackspot.store import documents
from blackspot.store.counts import count_by, totals

EXPORT = """Crash ID;Date;Time;X;Y;Severity;Age
1;13/01/2020;08:10;431000,5;4582000,5;K;20
2;02/02/2020;09:15;431100,5;4582100,5;K;40
3;03/02/2020;21:30;-1;-1;Slight;70
"""


def cell(page, grid, across, row):
    """Grids are drawn on a canvas, so a cell is found by its position: `across` from 0 to 1, `row` from 0."""
    canvas = grid.locator("canvas").first
    canvas.scroll_into_view_if_needed()
    box = canvas.bounding_box()
    return box["x"] + max(16, across * box["width"]), box["y"] + 33 * (row + 1.5)


def edit(page, grid, across, row, text):
    page.mouse.click(*cell(page, grid, across, row))
    expect(grid.locator("td[aria-selected=true]")).to_have_count(1)
    page.keyboard.press("Enter")
    editor = page.locator("#portal").locator("input, textarea")
    editor.fill(text)
    editor.press("Enter")


def test_an_unknown_file_is_mapped_imported_corrected_and_regrouped(visitor, page, workspace):
    visitor.open("import")
    page.locator("input[type=file]").first.set_input_files(
        {"name": "town.csv", "mimeType": "text/csv", "buffer": EXPORT.encode()}
    )
    visitor.sees("Slight 1 · Unknown 2")
    page.get_by_role("combobox", name="Coordinate system").click()
    page.keyboard.type("25831")
    page.get_by_role("option", name="ETRS89 / UTM zone 31N").first.click()
    visitor.sees("Centred on 41.387° N, 2.175° E")
    edit(page, page.get_by_test_id("stDataFrame").last, 0.95, 0, "Fatal")
    visitor.sees("Fatal 2 · Slight 1")
    page.get_by_role("button", name="Import as “town”").click()
    visitor.sees("Crashes with a location")

    visitor.open("quality", dataset="town")
    page.get_by_role("tab", name="No location").click()
    visitor.sees("not on the maps: 1")
    page.mouse.click(*cell(page, page.get_by_test_id("stDataFrame").last, 0, 0))
    for label, text in (("Latitude", "41.39"), ("Longitude", "2.18"), ("Reason", "From the sketch")):
        page.get_by_role("textbox", name=label).fill(text)
    page.get_by_role("button", name="Save the correction").click()
    visitor.sees("Every crash has a location")
    assert totals(Selection(workspace.version("town"))).located == 3

    visitor.open("groupings", dataset="town", grouping="shifts")
    edit(page, page.get_by_test_id("stDataFrame").first, 0.2, 3, "Morning")
    expect(page.get_by_test_id("stDataFrame").last.locator("td", has_text="Night")).to_have_count(0)
    page.get_by_role("button", name="Save and use on every page").click()
    visitor.sees("Delete my version")
    regrouped = Selection(workspace.version("town"), grouping=documents.named(workspace, Grouping, "shifts"))
    assert count_by(regrouped, "shift").to_dict() == {"Morning": 3}
