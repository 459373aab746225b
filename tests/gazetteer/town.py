"""The synthetic town of `tests.streets.towns`, with more names to find, as a dataset's layers."""

import json

from blackspot.ingest.reading.archives import File
from blackspot.layers.adding import add_layers
from tests.streets.towns import at, town, way

WAYS = [
    *town(),
    way("Mill Lane", (3000, 0), (3000, 300)),
    way("Old Forge Lane", (0, 200), (-200, 200)),
    way("Müllerstraße", (3000, 300), (3200, 300), number="B 96"),
    way("St. John's Avenue", (3000, 0), (3200, 0), number="A10"),
    way("<b>Bold</b> *Row*", (0, -200), (200, -200)),
]
MARKS = [("neighbourhood", "Old Town", 0, 100), ("neighbourhood", "Eastfield", 3000, 100)]
MARKS += [("school", "Hill School", 320, 90), ("station", "Eastfield", 3100, 50)]


def crashes(count, east, north=0, **fields):
    longitude, latitude = at(east, north)
    return [{"longitude": longitude, "latitude": latitude, "date": "2020-06-15", "severity": "slight"} | fields] * count


def with_streets(workspace, selection):
    def file(name, kind, rows):
        features = [{"type": "Feature", "properties": p, "geometry": {"type": kind, "coordinates": c}} for p, c in rows]
        return File(name, json.dumps({"type": "FeatureCollection", "features": features}).encode())

    ways = [
        (
            {"osm_id": i, "name": own["name"], "highway": own["kind"], "ref": own["number"]},
            [at(*point) for point in own["points"]],
        )
        for i, own in enumerate(WAYS, 1)
    ]
    marks = [({"kind": kind, "name": name}, at(*point)) for kind, name, *point in MARKS]
    files = [file("streets.geojson", "LineString", ways), file("landmarks.geojson", "Point", marks)]
    return add_layers(workspace, selection.version.dataset, files)
