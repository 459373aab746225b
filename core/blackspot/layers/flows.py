"""Putting a layer's flows on road links. A link that no row names and no count point stands for gets none."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
import pyarrow as pa
import shapely

from blackspot.geo.distance import distance_m
from blackspot.ingest import columns
from blackspot.layers.codes import NONE, positions
from blackspot.layers.matching import GOOD, match_links, road_key
from blackspot.layers.shapes import PART
from blackspot.store.layers import Roads

_SITE = ["longitude", "latitude", "road", "class", "reach_m"]


def on_links(flows: pa.Table, ids: Sequence[str], roads: Roads | None, tolerance_m: float) -> pd.DataFrame:
    """Rows of link (its position in `ids`), year, hour, flow and capacity, with the `row` of `flows` they came from."""
    link = positions(columns.text_column(flows["link"]), ids)
    rows = flows.drop_columns("link").to_pandas().assign(link=link, row=np.arange(len(link)), away_m=0.0)
    found = rows[link != NONE]
    # Ids of another network that agree with a few of these do so by chance.
    if rows["longitude"].notna().all() and len(found) < len(rows) / 2:
        found = found[:0]
    rest = rows[rows["longitude"].notna()].drop(found.index, errors="ignore").drop(columns=["link", "away_m"])
    if roads is not None and len(rest):
        stood_for = _stood_for(rest[_SITE].drop_duplicates().reset_index(drop=True), roads, tolerance_m)
        found = pd.concat([found, rest.merge(stood_for, on=_SITE)])
    whole = pd.Series(ids, dtype=object).str.extract(f"(.*){PART}$")[0].dropna()
    parts = pd.DataFrame({"link": pd.Index(ids).get_indexer(whole), "part": whole.index})
    in_parts = found[found["away_m"] == 0].merge(parts, on="link")
    found = pd.concat([found, in_parts.assign(link=in_parts["part"])])
    nearest = found.sort_values(["away_m", "row"]).drop_duplicates(["link", "year", "hour"])
    return nearest[["link", "year", "hour", "flow", "capacity", "row"]]


def _stood_for(sites: pd.DataFrame, roads: Roads, tolerance_m: float) -> pd.DataFrame:
    """A point stands for the link that it is on, and for links of that name and class within its counted stretch."""
    names, classes = (columns.text_column(sites[name].tolist()) for name in ("road", "class"))
    places = sites["longitude"].to_numpy(), sites["latitude"].to_numpy()
    # A count point is surveyed on its carriageway. One that is further off is on a road that the layer lacks.
    matches = match_links(roads, *places, names=names, classes=classes, tolerance_m=tolerance_m / 2)
    own = sites.assign(link=matches.link, away_m=1.0)[matches.quality == GOOD]
    x, y = shapely.get_coordinates(shapely.line_interpolate_point(roads.lines, 0.5, normalized=True)).T
    links = pd.DataFrame({"key": [road_key(name) for name in roads.names], "kind": roads.classes, "x": x, "y": y})
    stretches = own[own["reach_m"] > 0].join(links[["key", "kind"]], on="link").drop(columns="link")
    others = stretches.merge(links[links["key"] != ""].reset_index(names="link"), on=["key", "kind"])
    others["away_m"] = 1 + distance_m(*(others[name].to_numpy() for name in ("longitude", "latitude", "x", "y")))
    return pd.concat([own, others.loc[others["away_m"] <= others["reach_m"], own.columns]])
