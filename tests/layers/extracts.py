"""A small invented town as OpenStreetMap XML, and an Overpass server on loopback that serves it."""

import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs

from tests.layers.drawn import at

PLACES = {1: (0, 0), 2: (200, 0), 3: (400, 0), 4: (200, 300), 5: (200, -300), 6: (600, 0), 7: (800, 0), 8: (900, 0)}
PLACES |= {11: (50, 50), 12: (100, 50), 13: (100, 100), 14: (50, 100), 15: (300, 200), 21: (90_000, 0), 22: (90_200, 0)}
NODE_TAGS = {
    2: {"highway": "traffic_signals"},
    3: {"highway": "crossing"},
    15: {"place": "suburb", "name": "Töölö"},
    21: {"highway": "crossing"},
}
WAYS = {
    1: ([1, 2, 3], {"highway": "primary", "name": "High Street", "ref": "A58", "maxspeed": "30 mph", "lanes": "2"}),
    2: ([2, 4], {"highway": "residential", "name": "Mill Lane", "oneway": "-1", "maxspeed": "30", "tunnel": "yes"}),
    3: ([2, 5], {"highway": "footway"}),
    4: ([3, 6, 99, 7, 8], {"highway": "motorway", "ref": "M1", "bridge": "viaduct", "layer": "2"}),  # 99 is not there
    5: ([11, 12, 13], {}),
    6: ([13, 14, 11], {}),
    7: ([21, 22], {"highway": "primary", "name": "Far Road"}),
}


def town(*, ways_first=False, end="</osm>"):
    def tags(own):
        return "".join(f'<tag k="{key}" v="{value}"/>' for key, value in own.items())

    nodes = [
        f'<node id="{n}" lon="{x:.7f}" lat="{y:.7f}">{tags(NODE_TAGS.get(n, {}))}</node>'
        for n, (x, y) in ((n, at(*place).values()) for n, place in PLACES.items())
    ]
    ways = [
        f'<way id="{way}">' + "".join(f'<nd ref="{n}"/>' for n in refs) + f"{tags(own)}</way>"
        for way, (refs, own) in WAYS.items()
    ]
    members = '<member type="way" ref="5" role="outer"/><member type="way" ref="6" role="outer"/>'
    about = tags({"type": "multipolygon", "amenity": "school", "name": "Hill School"})
    school = f'<relation id="1">{members}{about}</relation>'
    body = "\n".join([*(ways + nodes if ways_first else nodes + ways), school])
    head = '<?xml version="1.0" encoding="UTF-8"?>\n<osm version="0.6">\n<note>Invented.</note><meta osm_base="2024"/>'
    return f"{head}\n{body}\n{end}".encode()


@contextmanager
def overpass(*replies):
    """Yields its address and the requests so far. A reply is a status, headers and a body; the last one repeats."""
    requests = []

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            form = parse_qs(self.rfile.read(int(self.headers["Content-Length"])).decode())
            requests.append((form["data"][0], self.headers["User-Agent"]))
            status, headers, body = replies[min(len(requests), len(replies)) - 1]
            self.send_response(status)
            for name, value in headers.items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(body)

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}/api/interpreter", requests
        finally:
            server.shutdown()
