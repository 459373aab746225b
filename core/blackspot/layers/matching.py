"""Choosing the road link of each crash or count point, from its position and from the road that it names."""

import re
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from blackspot.geo.snapping import LineIndex, Near, least_of_runs
from blackspot.ingest import columns
from blackspot.ingest.columns import Text
from blackspot.layers.codes import NONE
from blackspot.layers.road_names import road_names, shares
from blackspot.records.motorways import is_motorway
from blackspot.records.spelling import folded, words
from blackspot.store.queries.layers import Roads
from blackspot.streets.classes import is_slip_road

MATCHES = ("good", "ambiguous", "unmatched")
GOOD, AMBIGUOUS, UNMATCHED = range(3)
# Another road that is no more than this much further away could as well be the right one.
MARGIN_M = 5
_IN_LINE = np.cos(np.radians(25))
_POINTS_AT_ONCE = 100_000
_MOTORWAY_NUMBER = re.compile(r"m\d{1,3}|a\d{1,4}m")
_ORDINARY = re.compile(
    r"^[abcu]( road)?$|primary|secondary|tertiary|residential|unclassified|street|minor|local|service|calle|avenida"
)
_CLASS_IN_NUMBER = re.compile(r"[a-z]+(?=\d)")


@dataclass(frozen=True, eq=False)
class Matches:
    """For each point: its link or NONE, its place in MATCHES, and metres along the link or NaN.

    `is_named` says that the link has the point's road name or number. `rival` is a link of another road that fits as
    well, if that is the only doubt, or else NONE.
    """

    link: NDArray[np.intp]
    quality: NDArray[np.int8]
    position_m: NDArray[np.float64]
    is_named: NDArray[np.bool_]
    rival: NDArray[np.intp]


@dataclass(frozen=True, eq=False)
class _Road:
    """What rows say of their road. Names and classes are numbered as in the layer, and NONE if it lacks them.

    A link has several of each: its name and numbers, and its class and the letter of its number.
    """

    name: NDArray[np.intp]
    kind: NDArray[np.intp]
    level: NDArray[np.intp]  # 1 for a motorway, -1 for a road that surely is not one, else 0


def match_links(
    roads: Roads,
    longitude: NDArray[np.float64],
    latitude: NDArray[np.float64],
    *,
    names: Text,
    classes: Text,
    tolerance_m: float,
    coded: NDArray[np.intp] | None = None,
    preferred: NDArray[np.bool_] | None = None,
) -> Matches:
    """Match points to links. `coded` is the link that a point's code names: it is used, but doubted if far away.

    A link that is not `preferred` is taken only by its name, or if no other is near.
    """
    count = len(longitude)
    coded = np.full(count, NONE) if coded is None else coded
    located = np.isfinite(longitude)
    quality = np.select([coded == NONE, located], [UNMATCHED, AMBIGUOUS], GOOD).astype(np.int8)
    found = Matches(coded.copy(), quality, np.full(count, np.nan), np.zeros(count, bool), np.full(count, NONE))
    if not located.any():
        return found
    points, links = _described(roads, names, classes)
    preferred = np.ones(len(roads), bool) if preferred is None else preferred
    index, slip_roads = LineIndex(roads.lines, tolerance_m), is_slip_road(roads.classes)
    for rows in np.array_split(np.flatnonzero(located), 1 + located.sum() // _POINTS_AT_ONCE):
        near = index.near(longitude[rows], latitude[rows])
        _choose(found, near, rows[near.point], coded, points, links, preferred, slip_roads)
    return found


def _choose(
    found: Matches,
    near: Near,
    point: NDArray[np.intp],
    codes: NDArray[np.intp],
    points: _Road,
    links: _Road,
    preferred: NDArray[np.bool_],
    slip_roads: NDArray[np.bool_],
) -> None:
    """Note the best row of `near` for each point that has a possible one, and whether it is in doubt."""
    line, coded, name, level = near.line, codes[point], points.name[point], points.level[point]
    same_name, clash = shares(name[:, None], links.name[line]), level * links.level[line] < 0
    # A motorway's crash never goes to the street beneath, even if the layer has no motorways, nor the other way round.
    # Police give a slip road the class of either road that it joins.
    possible = np.where(coded == NONE, same_name | ~clash | ((level < 0) & slip_roads[line]), coded == line)
    support = 16 * same_name + 4 * ((level > 0) & (links.level[line] > 0)) - 4 * clash + 2 * preferred[line]
    support += shares(points.kind[point, None], links.kind[line])
    rows = np.flatnonzero(possible)
    best = rows[least_of_runs(point[rows], near.distance_m[rows] - 1000.0 * support[rows])]
    run = point[best].searchsorted(point[rows])
    chosen = best[run]
    one, other = line[rows], line[chosen]
    in_line = np.abs(np.cos(near.heading[rows] - near.heading[chosen])) > _IN_LINE
    unnamed = (links.name == NONE).all(axis=1)
    unnamed_alike = unnamed[one] & unnamed[other] & in_line & (links.kind[one, 0] == links.kind[other, 0])
    rival = ~(shares(links.name[one], links.name[other]) | unnamed_alike) & (support[rows] == support[chosen])
    rival &= near.distance_m[rows] <= near.distance_m[chosen] + MARGIN_M
    contradicted = ~same_name[best] & ((name[best] != NONE) | clash[best]) & (coded[best] == NONE)
    own = point[best]
    found.link[own], found.position_m[own], found.is_named[own] = line[best], near.position_m[best], same_name[best]
    found.rival[own[run[rival]]] = one[rival]
    found.quality[own] = np.where(contradicted | (found.rival[own] != NONE), AMBIGUOUS, GOOD)
    found.rival[own[contradicted]] = NONE


def _described(roads: Roads, names: Text, classes: Text) -> tuple[_Road, _Road]:
    """The roads of the points, and those of the links."""
    known, kinds = road_names(roads), dict[str, int]()
    own_names, own_classes, own_numbers = map(columns.text_column, (roads.names, roads.classes, roads.numbers))
    letters = [found[0] if (found := _CLASS_IN_NUMBER.match(folded(n))) else "" for n in _distinct(own_numbers)]
    own_kinds = np.column_stack(
        [
            columns.spread(column, [kinds.setdefault(key, len(kinds)) if key else NONE for key in keys], NONE)
            for column, keys in ((own_classes, map(folded, _distinct(own_classes))), (own_numbers, letters))
        ]
    )
    level = _levels(own_classes, own_names, own_numbers)
    if any(map(is_motorway, _distinct(own_classes))):  # then a road of any other class is none
        level[(level == 0) & (roads.classes != "")] = -1
    kind = columns.spread(classes, [kinds.get(folded(text), NONE) for text in _distinct(classes)], NONE)
    return _Road(known.numbered(names), kind, _levels(classes, names)), _Road(known.of_links, own_kinds, level)


def _levels(classes: Text, *names: Text) -> NDArray[np.intp]:
    level = columns.spread(classes, [_level(text) for text in _distinct(classes)], 0)
    for column in names:
        by_number = [bool(_MOTORWAY_NUMBER.fullmatch(folded(name))) for name in _distinct(column)]
        level = np.where((level == 0) & columns.spread(column, by_number, False), 1, level)
    return level


def _level(road_class: str) -> int:
    return 1 if is_motorway(road_class) else -1 if _ORDINARY.search(" ".join(words(road_class))) else 0


def _distinct(column: Text) -> list[str]:
    return column.dictionary.to_pylist()
