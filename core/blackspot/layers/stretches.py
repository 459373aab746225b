"""The road links that a traffic count covers: its own, and those of the same road nearby."""

import re
from collections import defaultdict
from functools import partial

import numpy as np
import pandas as pd
import shapely
from numpy.typing import NDArray

from blackspot.geo.distance import distance_m, metres_a_degree
from blackspot.geo.line_ends import line_ends
from blackspot.geo.snapping import LineIndex, least_of_runs
from blackspot.ingest import columns
from blackspot.layers.codes import NONE
from blackspot.layers.matching import GOOD, match_links
from blackspot.layers.road_names import road_names
from blackspot.store.queries.layers import Roads
from blackspot.streets.classes import is_slip_road

_CARRIAGEWAYS_M, _ALONGSIDE_M = 40, 150  # how far apart two of one road usually lie, and may lie
# How far a count stands for its road: on a numbered road at least, and on another if it gives no length.
_NUMBERED_REACH_M, _NAMED_REACH_M = 2000, 400
_STRAIGHT_ON, _PARALLEL = np.cos(np.radians([45, 20]))
_MAIN = re.compile(r"(?i)^(major|principal|primary|trunk|motorway)")
_LESSER = re.compile(r"(?i)^(minor|tertiary|residential|unclassified|service|local)")
Renamings = dict[int, list[tuple[int, float, float]]]


def covered_links(sites: pd.DataFrame, roads: Roads, tolerance_m: float) -> pd.DataFrame:
    """Expand `sites` to a row for each link covered, with `link`, its `share` of the count, and `away_m` plus one."""
    # Slip roads and roundabouts bear the number of a road, and carry some other share of its traffic.
    is_through = ~is_slip_road(roads.classes) & (roads.roundabout != 1)
    own = _own_links(sites, roads, is_through, tolerance_m)
    if own.empty:
        return own.assign(share=1.0)

    # A road is the links of one number, or else of one name and class. Any other link is a road by itself.
    name, number = road_names(roads).of_links[:, :2].T
    by_name = len(roads) + name * len(roads) + pd.factorize(roads.classes)[0]
    keys = np.select(
        [~is_through, number != NONE, name != NONE],
        [np.arange(len(roads)), -1 - number, by_name],
        np.arange(len(roads)),
    )
    road = np.unique(keys, return_inverse=True)[1]
    turns = _turns(roads, road, np.flatnonzero(((number == NONE) | np.isnan(roads.one_way)) & is_through))
    usual_m = np.where(number == NONE, _NAMED_REACH_M, _NUMBERED_REACH_M)[own["link"]]
    reach_m = np.where(
        number[own["link"]] == NONE, own["reach_m"].where(own["reach_m"] > 0, usual_m), np.fmax(own["reach_m"], usual_m)
    )
    found = pd.concat([own, _along(own, reach_m, roads, road, turns)])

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
    branches = branches[np.isnan(roads.one_way[branches])]
    unknown = (found["link"].isin(beside["link"]) & ~(is_own & is_apart)) | (found["link"].isin(branches) & ~is_own)
    # Nor is it between a one-way street and the rest of its road, whose other direction runs somewhere else.
    is_lone = (np.abs(roads.one_way[found["link"]]) == 1) & ~is_twin
    astray = is_lone != is_lone[is_own].groupby(level=0).first().reindex(found.index).to_numpy()
    return pd.concat([found[(is_twin | ~unknown) & ~astray], opposite])


def _own_links(sites: pd.DataFrame, roads: Roads, is_through: NDArray[np.bool_], tolerance_m: float) -> pd.DataFrame:
    """The count points that are surely on a link, with that `link`."""
    names, classes = (columns.text_column(sites[name].tolist()) for name in ("road", "class"))
    places = sites["longitude"].to_numpy(), sites["latitude"].to_numpy()
    match = partial(match_links, roads, *places, names=names, classes=classes, preferred=is_through)
    # A count point is surveyed on its carriageway. One that is further off, and does not name the link, is on a road
    # that the layer lacks. So is a main road's count that lies on a side street.
    close, named = match(tolerance_m=tolerance_m / 2), match(tolerance_m=tolerance_m * 2)
    unlike = _standing(sites["class"].to_numpy()) * _standing(roads.classes)[close.link] < 0
    link = np.where(named.is_named, named.link, close.link)
    return sites.assign(link=link, away_m=1.0)[named.is_named | ((close.quality == GOOD) & ~unlike)]


def _along(
    stretches: pd.DataFrame, reaches_m: NDArray[np.float64], roads: Roads, road: NDArray[np.intp], turns: pd.DataFrame
) -> pd.DataFrame:
    renamings, links = _renamings(turns), pd.Series(road).groupby(road).indices
    middles, reached = _points_at(roads.lines, 0.5), []
    for row, link, x, y, reach_m in stretches[["link", "longitude", "latitude"]].assign(reach_m=reaches_m).itertuples():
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
    found = found.assign(is_twin=found["is_twin"] & ~found["link"].duplicated(keep=False))
    # Where the layer gives directions there is no guessing: a twin is the nearest link of the road that runs back.
    runs = roads.one_way[link] * roads.one_way[other] * np.cos(near.heading - near.heading[link == other][near.point])
    back = np.flatnonzero(is_same & (runs < -_STRAIGHT_ON))
    back = back[least_of_runs(link[back], near.distance_m[back])]
    twins = pd.DataFrame({"link": link[back], "other": other[back], "is_twin": True})
    return pd.concat([found[np.isnan(roads.one_way[found["link"]])], twins])


def _points_at(lines: NDArray[np.object_], share: NDArray[np.float64] | float) -> NDArray[np.float64]:
    return shapely.get_coordinates(shapely.line_interpolate_point(lines, share, normalized=True))


def _standing(classes: NDArray[np.object_]) -> NDArray[np.intp]:
    return np.array([bool(_MAIN.match(text)) - bool(_LESSER.match(text)) for text in classes], np.intp)


def _turns(roads: Roads, road: NDArray[np.intp], links: NDArray[np.intp]) -> pd.DataFrame:
    """The pairs of ends at which those of `links` of one class meet. The `cosine` is -1 where they run straight on."""
    ends = pd.DataFrame(np.column_stack(line_ends(roads.lines)), columns=["x", "y", "heading"])
    ends = ends.assign(end=ends.index, road=road.repeat(2), kind=roads.classes.repeat(2))[
        np.isin(ends.index // 2, links)
    ]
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
