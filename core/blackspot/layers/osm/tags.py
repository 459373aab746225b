"""The OpenStreetMap tags that Blackspot reads."""

import pyarrow.compute as pc

from blackspot.ingest import columns
from blackspot.ingest.columns import Text

CREDIT = "© OpenStreetMap contributors"
_MAIN = ("motorway", "trunk", "primary", "secondary", "tertiary")
# The values of `highway` that motor traffic uses.
ROADS = (
    *(*_MAIN, *(f"{name}_link" for name in _MAIN)),
    *("unclassified", "residential", "living_street", "service", "busway", "road"),
)
NOT_ROADS = (
    r"^(footway|path|cycleway|bridleway|steps|pedestrian|track(_grade\d)?|corridor|platform|elevator|via_ferrata|"
    r"construction|proposed|planned|abandoned|disused|razed|raceway|bus_guideway|bus_stop|rest_area|services|no)$"
)
ROAD_KEYS = ("name", "ref", "highway", "maxspeed", "lanes", "oneway", "junction", "bridge", "tunnel", "layer")
_NEIGHBOURHOODS = ("town", "village", "hamlet", "suburb", "quarter", "neighbourhood")
# The kind of landmark that each tag marks.
LANDMARKS = {
    ("highway", "traffic_signals"): "signals",
    ("highway", "crossing"): "crossing",
    ("highway", "mini_roundabout"): "mini_roundabout",
    ("amenity", "school"): "school",
    ("amenity", "bus_station"): "station",
    ("railway", "station"): "station",
    ("railway", "halt"): "station",
    **{("place", value): "neighbourhood" for value in _NEIGHBOURHOODS},
}
LANDMARK_KEYS = ("highway", "amenity", "railway", "place")
# The same by Geofabrik's `fclass`, which is mostly the tag's value.
CLASSES = {value: kind for (key, value), kind in LANDMARKS.items() if key != "railway"} | {
    "pedestrian_crossing": "crossing",
    "railway_station": "station",
    "railway_halt": "station",
}


def is_from_osm(cells: dict[str, Text]) -> bool:
    """Whether a file's columns show that it was made from OpenStreetMap. A council's `highway` may be a name."""
    named = {header.lower(): column for header, column in cells.items()}
    if named.keys() & {"osm_id", "osmid", "osm_way_id", "@id"}:
        return True
    return "highway" in named and bool(set(named["highway"].dictionary.to_pylist()) & set(ROADS))


def with_other_tags(cells: dict[str, Text]) -> dict[str, Text]:
    """Give columns to the tags that GDAL and QGIS pack into `other_tags`, as "key"=>"value"."""
    if (packed := cells.get("other_tags")) is None:
        return cells
    unpacked = {}
    for key in {*ROAD_KEYS, *LANDMARK_KEYS} - cells.keys():
        found = pc.extract_regex(packed.dictionary, rf'(?:^|,)\s*"{key}"=>"(?P<value>[^"]+)"')
        unpacked[key] = columns.text_column(pc.struct_field(found, "value").take(packed.indices))
    return cells | {key: column for key, column in sorted(unpacked.items()) if len(column.dictionary)}
