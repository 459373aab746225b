import json
from datetime import date, timedelta

import pytest

from blackspot.ingest.reading.archives import File
from blackspot.layers.adding import add_layers
from blackspot.records.selection import Selection
from blackspot.spots.screening.ranking import Listing, screen
from tests.spots.ground import moved

CENTRE = (33.36, 35.17)
# From, to, and vehicles a day. High Street and Cross Street meet at (500, 0). Nobody has counted Back Lane.
ROADS = {
    "High Street": ((0, 0), (1000, 0), 10_000),
    "Cross Street": ((500, -500), (500, 500), 6_000),
    "Quiet Road": ((0, 2000), (1000, 2000), 1_000),
    "Back Lane": ((0, 4000), (1000, 4000), None),
}
CRASHES = {(500, 0): 30, (500, 2000): 10, (500, 4000): 33}


def place(east_m, north_m):
    return [float(axis[0]) for axis in moved(CENTRE, east_m, north_m)]


def test_rates_and_critical_rates_by_hand(dataset, workspace):
    places = [place(*at) for at, count in CRASHES.items() for _ in range(count)]
    days = (date(2021, 1, 3) + timedelta(5 * i) for i in range(len(places)))
    dataset([{"longitude": x, "latitude": y, "date": day} for (x, y), day in zip(places, days, strict=True)], name="t")
    features = [
        {
            "type": "Feature",
            "properties": {"link": name, "name": name},
            "geometry": {"type": "LineString", "coordinates": [place(*start), place(*end)]},
        }
        for name, (start, end, _) in ROADS.items()
    ]
    roads = json.dumps({"type": "FeatureCollection", "features": features})
    flows = "link,AADT\n" + "".join(f"{name},{flow}\n" for name, (*_, flow) in ROADS.items() if flow)
    version = add_layers(workspace, "t", [File("roads.geojson", roads.encode()), File("flows.csv", flows.encode())])

    screening = screen(Selection(version), Listing(rank_by="rate"))
    assert [spot.crashes for spot in screening.spot_list.spots] == [10, 30]
    quiet, junction = screening.figures
    assert (quiet["daily_flow"], junction["daily_flow"]) == (1_000, 16_000)
    # M is 0.365 and 5.84 million. 40 crashes in 6.205 million vehicle-km make Ra 0.645 for 100 m of road.
    assert (quiet["rate"], junction["rate"]) == pytest.approx((27.397, 5.137), abs=0.001)
    assert (quiet["critical_rate"], junction["critical_rate"]) == pytest.approx((4.20, 1.277), rel=0.01)
