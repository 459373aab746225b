"""A dataset's layers in words, and the crashes that they could not place or match."""

import pandas as pd

from blackspot.layers.osm.tags import CREDIT, ROAD_KEYS
from blackspot.layers.overlay import findings
from blackspot.phrasing.quantities import some
from blackspot.quality.gaps import MOST_LISTED, most_severe_first
from blackspot.records.fields import FIELDS
from blackspot.records.layers import Kind, Layer
from blackspot.records.selection import Selection
from blackspot.records.version import Version
from blackspot.store import sql
from blackspot.store.engine import query

LISTS = {
    "Codes outside the map": "codes_outside",
    "In no square": "no_square",
    "Near no street": "no_street",
    "On no link": "unmatched",
    "Ambiguous link": "ambiguous",
    "With no flow": "no_flow",
    "In no area": "no_area",
}
_UNITS = {"squares": "square", "roads": "link", "flows": "place", "areas": "area", "landmarks": "landmark"}


def described(layer: Layer) -> str:
    """A layer in a few words, such as “625 links from roads.geojson”."""
    return f"{some(layer.features, _UNITS[layer.kind])} from {layer.source}"


def columns_read(layer: Layer) -> str:
    """Which column was read as what. Nothing is said of OpenStreetMap's tags, whose meaning is fixed."""
    if layer.credit == CREDIT and set(layer.columns.values()) <= {*ROAD_KEYS, "osm_id"}:
        return ""
    read = ", ".join(f"“{header}” as {meaning}" for meaning, header in layer.columns.items())
    return f"Read {read}." if read else "None of its columns was used."


def summary(version: Version) -> list[dict[str, object]]:
    found = findings(version).of
    return [
        layer.model_dump(mode="json") | found[layer.kind].model_dump(mode="json")
        for layer in (version.overlay.layers if version.overlay else ())
    ]


def listed(version: Version) -> dict[str, pd.DataFrame]:
    """The crashes that each layer could not place or match, the most severe first, by their titles in LISTS."""

    def own(name: str) -> str:
        return sql.quoted(name) if version.has(name) else "NULL"

    def crashes(kind: Kind, condition: str, *reasons: tuple[str, str]) -> pd.DataFrame:
        """A crash's reason is the first whose test it meets."""
        cases = " ".join(f"WHEN {test} THEN {sql.literal(reason)}" for test, reason in reasons)
        why = f"CASE {cases} END" if reasons else ""
        return most_severe_first(Selection(version), condition, why=why) if version.layer(kind) else pd.DataFrame()

    off_street = [(f"{own('off_street')} = '{value}'", word) for value, word in FIELDS["off_street"].values.items()]
    lists = (
        _codes_outside(version),
        crashes(
            "squares",
            f"{own('map_square')} IS NULL",
            (f"{own('map_code')} IS NULL", "No map code"),
            ("true", "Its code is not on the map"),
        ),
        crashes("roads", f"{own('off_street')} IN ('no_street', 'service_road')", *off_street),
        crashes("roads", f"{own('link_match')} = 'unmatched'", *off_street),
        crashes("roads", f"{own('link_match')} = 'ambiguous'"),
        crashes(
            "flows",
            f"{own('traffic_flow')} IS NULL",
            *(reason for reason in off_street if version.layer("roads")),
            (f"{own('link_match')} = 'ambiguous'", "Its link is in doubt"),
            ("true", "No flow for its road and time"),
        ),
        crashes(
            "areas",
            f"{own('area')} IS NULL",
            (f"{own('longitude')} IS NULL", "No position"),
            (f"{own('location_precision_m')} > 0", "Place not known finely enough"),
            ("true", "Outside the areas"),
        ),
    )
    return dict(zip(LISTS, lists, strict=True))


def _codes_outside(version: Version) -> pd.DataFrame:
    """Map codes that are in no square, with their crashes, the commonest first."""
    if not (version.layer("squares") and version.has("map_code")):
        return pd.DataFrame()
    whole = Selection(version)
    source = sql.records(whole, "map_code IS NOT NULL", "map_square IS NULL")
    statement = f'SELECT map_code AS "Map code", count(*) AS "Crashes" {source} GROUP BY 1 ORDER BY 2 DESC, 1'
    return query(whole, f"{statement} LIMIT {MOST_LISTED}").to_pandas()
