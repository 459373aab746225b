"""An unknown file, from its upload to a corrected, regrouped dataset, by mouse and keyboard."""

import csv

from playwright.sync_api import expect

from blackspot.records.grouping import Grouping
from blackspot.records.selection import Selection
from blackspot.store import documents
from blackspot.store.counts import count_by, totals
from tests.browser.grids import click_until, edit

EXPORT = """Crash ID;Date;Time;X;Y;Severity;Age
1;13/01/2020;08:10;431000,5;4582000,5;K;20
2;02/02/2020;09:15;431100,5;4582100,5;K;40
3;03/02/2020;21:30;-1;-1;Slight;70
"""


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
    edit(page.get_by_test_id("stDataFrame").last, 0.95, 0, "Fatal", page.get_by_text("Fatal 2 · Slight 1"))
    visitor.sees("Fatal 2 · Slight 1")
    page.get_by_role("button", name="Import as “town”").click()
    visitor.sees("Crashes with a location")

    visitor.open("quality", dataset="town")
    page.get_by_role("tab", name="No location").click()
    visitor.sees("not on the maps: 1")
    click_until(page.get_by_test_id("stDataFrame").last, page.get_by_role("textbox", name="Latitude"), 16, 1)
    for label, text in (("Latitude", "41.39"), ("Longitude", "2.18"), ("Reason", "From the sketch")):
        page.get_by_role("textbox", name=label).fill(text)
    page.get_by_role("button", name="Save the correction").click()
    visitor.sees("Every crash has a location")
    assert totals(Selection(workspace.version("town"))).located == 3

    visitor.open("groupings", dataset="town", grouping="shifts")
    edit(page.get_by_test_id("stDataFrame").first, 0.2, 3, "Morning")
    expect(page.get_by_test_id("stDataFrame").last.locator("td", has_text="Night")).to_have_count(0)
    page.get_by_role("button", name="Save and use on every page").click()
    visitor.sees("Delete my version")
    regrouped = Selection(workspace.version("town"), grouping=documents.named(workspace, Grouping, "shifts"))
    assert count_by(regrouped, "shift").to_dict() == {"Morning": 3}


def test_markup_and_formulas_stay_text_on_these_pages_and_in_their_downloads(visitor, page, workspace):
    odd = "=1+1 ![x](y.png) <b>z '; --"
    export = f"Crash ID,Date,Severity,Weather,{odd}\n{odd},2020-01-13,Fatal,{odd},{odd}\n{odd},2020-01-13,Fatal,,\n"
    export += "".join(f"{i},2020-01-14,Slight,Rain,{odd}\n" for i in range(9))

    def stays_text():
        visitor.settle()
        assert page.locator("[data-testid=stMain] :is(img, b, [data-testid=stException])").count() == 0
        assert not [url for url in visitor.requests if url.endswith("/y.png")]
        return page.get_by_test_id("stMain").inner_text().replace("\u2060", "")

    visitor.open("import")
    page.locator("input[type=file]").first.set_input_files(
        {"name": f"{odd}.csv", "mimeType": "text/csv", "buffer": export.encode()}
    )
    visitor.sees("What the values mean")
    assert f"Import as “{odd}”" in stays_text()
    page.get_by_role("button", name="Import as").click()
    expect(page.get_by_role("heading", name="Overview", level=1)).to_be_visible()
    visitor.open("groupings", dataset=odd)
    stays_text()
    visitor.open("quality", dataset=odd)
    assert f"became unknown (“{odd}”)" in stays_text()
    for title, shown in (
        ("Versions", "Rename or delete"),
        ("No location", "not on the maps"),
        ("Files and rows", "Rows set aside"),
    ):
        page.get_by_role("tab", name=title).click()
        visitor.sees(shown)
        stays_text()
    page.get_by_role("button", name="Download").last.click()
    with page.expect_download() as download:
        page.get_by_role("button", name="CSV").click()
    [row] = csv.DictReader(download.value.path().read_text(encoding="utf-8-sig").splitlines())
    assert (row["File"], row["Content"][: len(odd) + 1]) == (f"'{odd}.csv", f"'{odd}")
