"""The road links that a traffic count covers: its own, and those of the same road within the length counted."""

import re
from collections import defaultdict

import numpy as np
import pandas as pd
import shapely
from numpy.typing import NDArray

from blackspot.geo.distance import distance_m, metres_a_degree
from blackspot.geo.line_ends import line_ends
from blackspot.geo.snapping import LineIndex
from blackspot.ingest import columns
from blackspot.layers.matching import GOOD, match_links
from blackspot.layers.road_names import road_key
from blackspot.store.queries.layers import Roads

_CARRIAGEWAYS_M, _ALONGSIDE_M = 40, 150  # how far apart two of one road usually lie, and may lie
_STRAIGHT_ON, _PARALLEL = np.cos(np.radians([45, 20]))
_MAIN = re.compile(r"(?i)^(major|principal|primary|trunk|motorway)")
_LESSER = re.compile(r"(?i)^(minor|tertiary|residential|unclassified|service|local)")
Renamings = dict[int, list[tuple[int, float, float]]]


def covered_links(sites: pd.DataFrame, roads: Roads, tolerance_m: float) -> pd.DataFrame:
    """Expand `sites` to a row for each link covered, with `link`, its `share` of the count, and `away_m` plus one."""
    names, classes = (columns.text_column(sites[name].tolist()) for name in ("road", "class"))
    places = sites["longitude"].to_numpy(), sites["latitude"].to_numpy()
    # A count point is surveyed on its carriageway. One that is further off is on a road that the layer lacks.
    matches = match_links(roads, *places, names=names, classes=classes, tolerance_m=tolerance_m / 2)
    # So is a main road's count that lies on a side street.
    unlike = _standing(sites["class"].to_numpy()) * _standing(roads.classes)[matches.link] < 0
    own = sites.assign(link=matches.link, away_m=1.0)[(matches.quality == GOOD) & ~unlike]
    if own.empty:
        return own.assign(share=1.0)

    # A road is the links of one name and class. A link with no name is a road by itself.
    keys = [f"{road_key(name) or -i} {roads.classes[i - 1]}" for i, name in enumerate(roads.names, 1)]
    road = np.unique(keys, return_inverse=True)[1]
    turns = _turns(roads, road)
    found = pd.concat([own, _along(own[own["reach_m"] > 0], roads, road, turns)])

    # Where each carriageway is a link, they share the count, unless each has a count point of its own.
    beside = _alongside(roads, road, found["link"].unique())
    apart = beside["link"][beside["link"].isin(own["link"]) & beside["other"].isin(own["link"])]
    is_apart, twins = found.index.isin(own.index[own["link"].isin(apart)]), beside[beside["is_twin"]]
    is_twin, is_own = found["link"].isin(twins["link"]), found["away_m"] == 1
    found["share"] = np.where(is_twin & ~is_apart, 0.5, 1.0)
    opposite = found[is_own & ~is_apart].merge(twins, on="link")
    opposite = opposite.assign(link=opposite["other"], away_m=1.0 + _CARRIAGEWAYS_M)[found.columns]
    # The share is not known beside any other link of the road, or on a branch of a fork, such as a slip road.
    branches = turns["end"][(turns["road"] == turns["road_to"]) & (turns["cosine"] > _STRAIGHT_ON)] // 2
    unknown = (found["link"].isin(beside["link"]) & ~(is_own & is_apart)) | (found["link"].isin(branches) & ~is_own)
    return pd.concat([found[is_twin | ~unknown], opposite])


def _along(stretches: pd.DataFrame, roads: Roads, road: NDArray[np.intp], turns: pd.DataFrame) -> pd.DataFrame:
    if stretches.empty:
        return stretches
    renamings, links = _renamings(turns), pd.Series(road).groupby(road).indices
    middles, reached = _points_at(roads.lines, 0.5), []
    for row, link, x, y, reach_m in stretches[["link", "longitude", "latitude", "reach_m"]].itertuples():
        others = np.concatenate([links[each] for each in _carried_on(renamings, road[link], x, y, reach_m)])
        away_m = distance_m(x, y, *middles[others].T)
        within = away_m <= reach_m
        reached.append(np.column_stack([np.full(within.sum(), row), others[within], 1 + away_m[within]]))
    rows, others, away_m = np.concatenate(reached).T
    return stretches.loc[rows.astype(int)].assign(link=others.astype(int), away_m=away_m)


def _alongside(roads: Roads, road: NDArray[np.intp], links: NDArray[np.intp]) -> pd.DataFrame:
    """Each `link` with an `other` beside its middle that may be of its road. A twin is its other carriageway."""
    middles, nameless = _points_at(roads.lines[links], 0.5), roads.names == ""
    near = LineIndex(roads.lines, _ALONGSIDE_M).near(*middles.T)
    link, other, middle = links[near.point], near.line, middles[near.point]
    share = near.position_m / roads.length_m[other]
    bearing = np.arctan2(*((_points_at(roads.lines[other], share) - middle) * metres_a_degree(middle[:, 1])).T)
    aligned = np.abs(np.cos(near.heading - near.heading[link == other][near.point]))
    is_abreast = (link != other) & ((np.abs(share - 0.5) < 0.4999) | (np.abs(np.cos(bearing - near.heading)) < 0.1))
    is_same, is_close = road[link] == road[other], near.distance_m <= _CARRIAGEWAYS_M
    may_be_same = (nameless[link] | nameless[other]) & (roads.classes[link] == roads.classes[other])
    may_be_same &= is_close | (_standing(roads.classes) > 0)[link]
    found = pd.DataFrame({"link": link, "other": other, "is_twin": is_same & is_close & (aligned > _PARALLEL)})
    found = found[is_abreast & ((is_same & is_close) | ((is_same | may_be_same) & (aligned > _STRAIGHT_ON)))]
    return found.assign(is_twin=found["is_twin"] & ~found["link"].duplicated(keep=False))


def _points_at(lines: NDArray[np.object_], share: NDArray[np.float64] | float) -> NDArray[np.float64]:
    return shapely.get_coordinates(shapely.line_interpolate_point(lines, share, normalized=True))


def _standing(classes: NDArray[np.object_]) -> NDArray[np.intp]:
    return np.array([bool(_MAIN.match(text)) - bool(_LESSER.match(text)) for text in classes], np.intp)


def _turns(roads: Roads, road: NDArray[np.intp]) -> pd.DataFrame:
    """The pairs of ends at which links of one class meet. The `cosine` is -1 where they run straight on."""
    ends = pd.DataFrame(np.column_stack(line_ends(roads.lines)), columns=["x", "y", "heading"])
    ends = ends.assign(end=ends.index, road=road.repeat(2), kind=roads.classes.repeat(2))
    pairs = ends.merge(ends, on=["x", "y", "kind"], suffixes=("", "_to")).query("end != end_to")
    return pairs.assign(cosine=np.cos(pairs["heading"] - pairs["heading_to"]))


def _renamings(turns: pd.DataFrame) -> Renamings:
    """For each road, those that it runs straight on into, and where, with no other road of its class there."""
    changes, found = turns[turns["road"] != turns["road_to"]], defaultdict(list)
    here = changes.groupby(["x", "y", "kind"])
    straight = changes[(here["road"].transform("nunique") == 2) & (here["cosine"].transform("max") < -_STRAIGHT_ON)]
    for one, other, x, y in straight[["road", "road_to", "x", "y"]].itertuples(index=False):
        found[one].append((other, x, y))
    return found


def _carried_on(renamings: Renamings, first: int, longitude: float, latitude: float, reach_m: float) -> list[int]:
    found = [first]
    for road in found:
        for other, x, y in renamings.get(road, ()):
            if other not in found and distance_m(longitude, latitude, x, y) <= reach_m:
                found.append(other)
    return found
