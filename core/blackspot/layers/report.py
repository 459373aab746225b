"""A dataset's layers in words, and the crashes that they could not place or match."""

import pandas as pd

from blackspot.layers.overlay import findings
from blackspot.phrasing.quantities import some
from blackspot.quality.gaps import MOST_LISTED, most_severe_first
from blackspot.records.layers import Layer
from blackspot.records.selection import Selection
from blackspot.records.version import Version
from blackspot.store import sql
from blackspot.store.engine import query

LISTS = {
    "Codes outside the map": "codes_outside",
    "Unmatched crashes, most severe first": "unmatched",
    "Ambiguous matches, most severe first": "ambiguous",
}
_UNITS = {"squares": "square", "roads": "link", "flows": "place", "areas": "area", "landmarks": "landmark"}


def described(layer: Layer) -> str:
    """A layer in a few words, such as “625 links from roads.geojson”."""
    return f"{some(layer.features, _UNITS[layer.kind])} from {layer.source}"


def columns_read(layer: Layer) -> str:
    read = ", ".join(f"“{header}” as {meaning}" for meaning, header in layer.columns.items())
    return f"Read {read}." if read else "None of its columns was used."


def summary(version: Version) -> list[dict[str, object]]:
    found = findings(version).of
    return [
        layer.model_dump(mode="json") | found[layer.kind].model_dump(mode="json")
        for layer in (version.overlay.layers if version.overlay else ())
    ]


def listed(version: Version) -> dict[str, pd.DataFrame]:
    """The crashes that the layers could not place or match, by their titles in LISTS."""
    matches = [
        most_severe_first(Selection(version).having("link_match", match)) if version.layer("roads") else pd.DataFrame()
        for match in ("unmatched", "ambiguous")
    ]
    return dict(zip(LISTS, [_codes_outside(version), *matches], strict=True))


def _codes_outside(version: Version) -> pd.DataFrame:
    """Map codes that are in no square, with their crashes, the commonest first."""
    if not (version.layer("squares") and version.has("map_code")):
        return pd.DataFrame()
    whole = Selection(version)
    source = sql.records(whole, "map_code IS NOT NULL", "map_square IS NULL")
    statement = f'SELECT map_code AS "Map code", count(*) AS "Crashes" {source} GROUP BY 1 ORDER BY 2 DESC, 1'
    return query(whole, f"{statement} LIMIT {MOST_LISTED}").to_pandas()
