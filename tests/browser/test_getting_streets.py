"""Streets in one step after an import: by a download from a server on loopback, or from a file."""

from tests.browser.driving import Server, Visitor, drop_zone
from tests.layers.drawn import at
from tests.layers.extracts import overpass, town

ROWS = [f"2024-01-0{n},Slight,{at(60 * n, 3)['longitude']},{at(60 * n, 3)['latitude']}" for n in range(1, 7)]
CRASHES = "\n".join(["Date,Severity,Longitude,Latitude", *ROWS]).encode()


def drop(page, name, content):
    drop_zone(page).set_input_files({"name": name, "mimeType": "text/plain", "buffer": content})


def test_an_import_ends_with_an_offer_of_streets(browser, workspace):
    with (
        overpass((429, {"Retry-After": "600"}, b""), (200, {}, town())) as (url, requests),
        Server(workspace.root, BLACKSPOT_STREETS_URL=url, no_proxy="127.0.0.1") as server,
        Visitor(browser, server.url, height=720) as visitor,
    ):
        page = visitor.page

        def imported(name):
            visitor.open("import")
            drop(page, f"{name}.csv", CRASHES)
            page.get_by_role("button", name=f"Import as “{name}”").click()
            visitor.sees(f"Add streets to “{name}”")

        imported("first")
        assert requests == []
        page.get_by_role("button", name="Download from OpenStreetMap").click()
        visitor.sees("too busy")
        page.get_by_role("button", name="Download from OpenStreetMap").click()
        visitor.sees("4 links from OpenStreetMap")

        imported("second")
        page.get_by_role("button", name="Use a file").click()
        visitor.sees("An .osm.pbf or .osm extract")
        drop(page, "town.osm", town())
        visitor.sees("4 landmarks from town.osm")
        assert (len(requests), visitor.outside_requests) == (2, [])
