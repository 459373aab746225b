"""An unknown file, from its upload to a corrected, regrouped dataset, by mouse and keyboard."""

import csv

from playwright.sync_api import expect

from blackspot.records.grouping import Grouping
from blackspot.records.selection import Selection
from blackspot.store.counts import count_by, totals
from blackspot.store.persistence import documents
from tests.browser.driving import drop_zone
from tests.browser.grids import click_until, edit

EXPORT = """Crash ID;Date;Time;X;Y;Severity;Age
1;13/01/2020;08:10;431000,5;4582000,5;K;20
2;02/02/2020;09:15;431100,5;4582100,5;K;40
3;03/02/2020;21:30;-1;-1;Slight;70
"""


def say(page, code, meaning):
    page.get_by_label(f"What {code} means").get_by_text(meaning, exact=True).click()


def open_list(visitor, label):
    box = visitor.page.get_by_role("combobox", name=label)
    box.evaluate("box => box.scrollIntoView({block: 'center'})")
    # Scrolling closes an open list, and the browser reports it only with the next frame.
    visitor.page.evaluate("new Promise(done => requestAnimationFrame(() => requestAnimationFrame(done)))")
    box.click()


def choose_column(visitor, label, header):
    open_list(visitor, label)
    visitor.page.get_by_role("option", name=header).click()


def test_a_file_with_meaningless_headers_and_bare_codes_is_mapped_by_clicking(visitor, page, workspace):
    """Synthetic crashes on Helsinki's grid, whose meridian of 25° E has the easting 25,500,000."""
    kinds, injuries = ["AA"] * 6 + ["BB"] * 3 + ["CC"] * 2 + ["DD"], [7] * 8 + [8] * 3 + [9]
    rows = [
        f"{kind};{6_677_000.25 + 37 * i};{25_499_945.75 + 10 * i};{injury};{2018 + i % 3}\n"
        for i, (kind, injury) in enumerate(zip(kinds, injuries, strict=True))
    ]

    def drop(name, lines):
        content = "".join(["QWE;RTY;UIO;PAS;DFG\n", *lines]).encode()
        drop_zone(page).set_input_files({"name": name, "mimeType": "text/csv", "buffer": content})

    page.set_viewport_size({"width": 1280, "height": 720})
    visitor.open("import")
    drop("town a.csv", rows)
    visitor.sees("In 2018–2020")
    choose_column(visitor, "Easting (x)", "UIO (")
    visitor.sees("From UIO")
    choose_column(visitor, "Northing (y)", "RTY (")
    visitor.sees("From UIO, RTY")
    open_list(visitor, "Coordinate system")
    page.keyboard.type("3879")
    page.get_by_role("option", name="EPSG:3879").click()
    visitor.sees("25.000° E. Check")
    choose_column(visitor, "Column of severities", "PAS (")
    for code, meaning in ((7, "No injury"), (8, "Injury"), (9, "Fatal")):
        say(page, code, meaning)  # without waiting, as people click
    visitor.sees("Fatal 1 · Injury, degree not recorded 3 · No injury 8")
    choose_column(visitor, "Column of road users", "QWE (")
    for code, meaning in (("BB", "Pedestrian"), ("CC", "Cyclist"), ("DD", "Motorcyclist")):
        say(page, code, meaning)
    visitor.sees("With a pedestrian 3 · With a cyclist 2 · With a motorcycle 1")
    say(page, "AA", "None of these")
    expect(page.get_by_text("Still in doubt")).to_have_count(0)
    expect(page.get_by_text("Centred on")).to_be_in_viewport()

    drop("town b.csv", ["BB;6677900.5;25500300.5;9;2021\n"])  # the choices hold for another file
    visitor.sees("Fatal 2")
    page.get_by_role("button", name="Import as “town”").click()
    visitor.sees("Crashes with a location")
    crashes = Selection(workspace.version("town"))
    assert (totals(crashes).severity, totals(crashes).located) == ({"fatal": 2, "injury": 3, "damage_only": 8}, 13)
    assert count_by(crashes, "involves_pedestrian").to_dict() == {"yes": 4, "no": 6, "unknown": 3}


def test_an_unknown_file_is_mapped_imported_corrected_and_regrouped(visitor, page, workspace):
    visitor.open("import")
    drop_zone(page).set_input_files({"name": "town.csv", "mimeType": "text/csv", "buffer": EXPORT.encode()})
    visitor.sees("Slight 1 · Unknown 2")
    page.get_by_role("combobox", name="Coordinate system").click()
    page.keyboard.type("25831")
    page.get_by_role("option", name="ETRS89 / UTM zone 31N").first.click()
    visitor.sees("Centred on 41.387° N, 2.175° E")
    say(page, "K", "Fatal")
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
    drop_zone(page).set_input_files({"name": f"{odd}.csv", "mimeType": "text/csv", "buffer": export.encode()})
    page.get_by_text("Columns and values").click()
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
