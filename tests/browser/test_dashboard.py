import csv
import json
import re
import subprocess
import sys
import threading
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import openpyxl
import pandas as pd
from playwright.sync_api import expect

from tests.browser.driving import Server, Visitor, drop_zone
from tests.browser.grids import click_until
from tests.pages.town import MILL, town


def shows_crashes(page, count):
    expect(page.get_by_test_id("stMetricValue").first).to_have_text(count)


def shows_spot(visitor, heading):
    expect(visitor.page.get_by_role("heading", level=2)).to_have_text(heading)
    visitor.settle()


def click_on_map(page, from_middle, tip, shown):
    """The tooltip shows that the marker has been drawn, which WebGL does in its own time.

    `from_middle` is rightwards and downwards, in heights of the map.
    """
    box = page.get_by_role("figure", name="Map of the black spots").bounding_box()
    x, y = box["x"] + box["width"] / 2, box["y"] + box["height"] / 2
    x, y = x + from_middle[0] * box["height"], y + from_middle[1] * box["height"]
    for nudge in range(300):
        page.mouse.move(x + nudge % 2, y)
        if page.get_by_text(tip).is_visible():
            break
        page.wait_for_timeout(200)
    for _ in range(10):  # a busy machine can lose a click on a canvas
        page.mouse.click(x, y)
        with suppress(AssertionError):
            return expect(shown).to_be_attached(timeout=8000)
    raise AssertionError("The map did not answer")


def download(page, menu, kind):
    page.get_by_role("button", name=menu).first.click()
    with page.expect_download() as started:
        page.get_by_role("button", name=kind, exact=True).click()
    page.keyboard.press("Escape")
    expect(page.get_by_role("button", name=kind, exact=True)).to_be_hidden()
    return started.value.path()


def test_from_files_to_an_explained_black_spot(visitor, page, tmp_path):
    # Two far corners lie outside the map, which is framed on the spots.
    corners = [{"longitude": MILL[0] + d, "latitude": MILL[1] + d, "severity": "slight"} for d in (-0.08, 0.08)]
    rows = pd.DataFrame(town() + [town()[-1] | corner | {"crash_id": f"C{i}"} for i, corner in enumerate(corners)])
    files = [tmp_path / "first.csv", tmp_path / "second.csv"]
    rows[:70].to_csv(files[0], index=False)
    rows[70:].to_csv(files[1], index=False)

    visitor.open("import")
    drop_zone(page).set_input_files(files)
    visitor.sees(re.compile(r"\b142\b"))
    page.get_by_role("button", name="Import as").click()
    expect(page.get_by_role("heading", name="Overview")).to_be_visible()
    shows_crashes(page, "142")
    visitor.settle()

    visitor.choose("Severity", "Slight")
    shows_crashes(page, "138")
    page.go_back()
    shows_crashes(page, "142")
    page.go_forward()
    shows_crashes(page, "138")
    visitor.go_to("Heat map")
    visitor.sees("On the map: 137 crashes")
    visitor.go_to("Black spots")
    shows_spot(visitor, "Spot 1: Mill Lane")

    click_until(page.get_by_test_id("stDataFrame").first, page.get_by_role("heading", name="Spot 2"), 150, 2)
    shows_spot(visitor, "Spot 2: Bridge Road")
    visitor.sees("7 crashes within 50 m of 53.81004, -1.51997.")
    assert visitor.query == {"dataset": ["crashes"], "where": ["severity=slight"], "spot": ["2"]}
    with download(page, "Download these crashes", "CSV").open(encoding="utf-8-sig") as file:
        assert {row["crash_id"] for row in csv.DictReader(file)} == {f"T{i}" for i in range(13, 20)}

    page.get_by_role("heading", level=1).scroll_into_view_if_needed()
    click_on_map(page, (0.357, 0.305), "1. Mill Lane", page.get_by_role("heading", name="Spot 1"))
    shows_spot(visitor, "Spot 1: Mill Lane")
    visitor.sees(re.compile("9 crashes here .*slippery"))
    features = json.loads(download(page, "Download the list", "GeoJSON").read_text())["features"]
    assert [feature["properties"]["crashes"] for feature in features] == [9, 7]


def test_a_deep_link_on_a_cold_server_and_a_command_beside_it(visitor, page, dataset, tmp_path):
    dataset(town(), name="town")
    visitor.open("black_spots", dataset="town", where="weather=fine")
    shows_spot(visitor, "Spot 1: Bridge Road")
    visitor.sees("holds 8 of 128 crashes")

    pd.DataFrame(town()[:5]).to_csv(tmp_path / "few.csv", index=False)
    subprocess.run([sys.executable, "-m", "blackspot", "import", tmp_path / "few.csv", "--name", "few"], check=True)
    visitor.go_to("Overview")
    shows_crashes(page, "128")
    visitor.choose("Dataset", "few")
    shows_crashes(page, "5")


def test_text_in_records_stays_text(visitor, page, dataset):
    text = "=1+1 ![x](/fetched.png) <b>b</b> '; -- :red[r] www.a.example"
    dataset([row | {"road_name": text, text: text} for row in town()], name=text)
    for path in ("", "heat_map", "black_spots"):
        visitor.open(path, dataset=text, where=f"{text}={text}")
        expect(
            page.get_by_test_id("stSidebar").locator("label", has_text="![x](/fetched.png) <b>b</b>")
        ).to_be_visible()
        expect(page.get_by_test_id("stAlert")).to_have_count(0)
    named = f"{text} (53.8000, -1.5000)"  # every crash is on this road, so its name alone places none
    assert page.get_by_role("heading", level=2).inner_text().replace("\u2060", "") == f"Spot 1: {named}"
    with download(page, "Download the list", "Excel").open("rb") as file:
        name = openpyxl.load_workbook(file)["Data"]["B2"]
    assert (name.value, name.data_type) == (named, "s")
    visitor.open(dataset=text, where=f"severity={text}")
    expect(page.get_by_test_id("stAlert")).to_contain_text("![x](/fetched.png) <b>b</b>")
    expect(page.get_by_test_id("stAlert").locator("a, b, img")).to_have_count(0)
    assert not [url for url in visitor.requests if url.endswith("/fetched.png")]


class NoTiles(BaseHTTPRequestHandler):
    def do_GET(self):
        self.send_response(204)
        self.send_header("Access-Control-Allow-Origin", "*")
        self.end_headers()


def test_a_base_map_comes_from_the_forces_own_server(browser, workspace, dataset):
    dataset(town(), name="town")
    with ThreadingHTTPServer(("127.0.0.1", 0), NoTiles) as tiles:
        threading.Thread(target=tiles.serve_forever, daemon=True).start()
        own = f"http://127.0.0.1:{tiles.server_port}"
        with Server(workspace.root, tiles=own + "/{z}/{x}/{y}.png") as server, Visitor(browser, server.url) as visitor:
            with visitor.page.expect_response(re.compile(own + r"/\d+/\d+/\d+\.png")):
                visitor.open("heat_map")
            assert visitor.outside_requests == []
        tiles.shutdown()
