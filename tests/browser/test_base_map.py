"""The default base map, drawn from a stand-in on loopback that is laid out as OpenFreeMap is."""

import io
import json
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import numpy as np
from PIL import Image
from playwright.sync_api import expect

from tests.browser.driving import Server, Visitor
from tests.pages.town import town

WATER = (150, 200, 250)
# A vector tile with one layer, "water", whose one polygon is the whole tile.
TILE = bytes.fromhex("1a20 7802 0a05 7761746572 1212 1803 220e 090000 1a 804000 008040 ff3f00 0f 288020")


class OpenFreeMap(BaseHTTPRequestHandler):
    def do_GET(self):
        own = f"http://127.0.0.1:{self.server.server_port}"
        is_polygon = ["match", ["geometry-type"], ["MultiPolygon", "Polygon"], True, False]
        water = {"id": "water", "type": "fill", "source": "openmaptiles", "source-layer": "water", "filter": is_polygon}
        documents = {
            "/styles/positron": {
                "version": 8,
                "sources": {"openmaptiles": {"type": "vector", "url": f"{own}/planet"}},
                "layers": [water | {"paint": {"fill-color": f"rgb{WATER}"}}],
            },
            "/planet": {"tilejson": "3.0.0", "tiles": [own + "/planet/1/{z}/{x}/{y}.pbf"], "maxzoom": 14},
        }
        self.send_response(200)
        self.send_header("Access-Control-Allow-Origin", "*")
        self.end_headers()
        self.wfile.write(json.dumps(documents[self.path]).encode() if self.path in documents else TILE)


def share_of_water(chart):
    pixels = np.asarray(Image.open(io.BytesIO(chart.screenshot())).convert("RGB"))
    return (pixels == WATER).all(axis=2).mean()


def test_a_vector_style_is_drawn_and_credited_and_nobody_else_is_asked(browser, workspace, dataset):
    dataset(town(), name="town")
    with ThreadingHTTPServer(("127.0.0.1", 0), OpenFreeMap) as tiles:
        threading.Thread(target=tiles.serve_forever, daemon=True).start()
        style = f"http://127.0.0.1:{tiles.server_port}/styles/positron"
        start = (
            f"from blackspot import cli; from blackspot.charts import tiles; tiles.PUBLIC_STYLE = {style!r}; cli.main()"
        )
        with (
            Server(workspace.root, tiles=style, command=(sys.executable, "-c", start)) as server,
            Visitor(browser, server.url) as visitor,
        ):
            with visitor.page.expect_response("**/*.pbf"):
                visitor.open("black_spots")
            charts = visitor.page.get_by_test_id("stDeckGlJsonChart")
            assert any(share_of_water(charts.first) > 0.5 for _ in range(20))
            expect(visitor.page.get_by_role("link", name="© OpenMapTiles")).to_have_count(charts.count())
            assert visitor.outside_requests == []
        tiles.shutdown()
