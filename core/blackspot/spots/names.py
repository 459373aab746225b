"""Names for black spots that a reader can find on a map, such as "A58 / Roundhay Road, Harehills"."""

import math
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from itertools import count

import numpy as np

from blackspot.geo.compass import compass_point
from blackspot.geo.distance import Flat
from blackspot.records.fields import UNKNOWN
from blackspot.records.selection import Selection
from blackspot.records.spelling import words
from blackspot.spots.extents import BetweenPosts, Crashes, MapSquare
from blackspot.spots.routes import Routes, routes_of
from blackspot.spots.shapes import Shape
from blackspot.store.queries.arrays import coded_table

_FIELDS = ("road_name", "area", "road_class")
_SECOND_ROAD_SHARE = 0.2
_NAMED_BY_ONE = 5  # in a larger spot, a road that only one crash gives may be a slip of the keyboard
_JUNCTION_M = 30

Key = frozenset[str]
Centre = tuple[float, float]


def names_for(selection: Selection, shapes: Sequence[Shape], members: Sequence[Crashes]) -> list[str]:
    """A distinct, non-empty name for each spot. It depends only on the spots before it, not on the list's length."""
    if not shapes:
        return []
    stored, routes = replace(selection, grouping=None), routes_of(selection.version)
    table = coded_table(stored.among(np.concatenate(members)), [name for name in _FIELDS if name in stored.variables])
    names: list[str] = []
    for shape, crashes in zip(shapes, members, strict=True):
        seen: dict[str, Counter[str]] = {name: Counter() for name in _FIELDS}
        codes = table.codes[table.crashes.searchsorted(crashes)].T.tolist()
        for field, states, own in zip(table.fields, table.states, codes, strict=True):
            seen[field.name].update(field.word(states[code]) for code in sorted(own) if states[code] != UNKNOWN)
        if len(crashes) > _NAMED_BY_ONE:
            seen["road_name"] = Counter({name: times for name, times in seen["road_name"].items() if times > 1})
        names.append(_name(shape, seen, routes))
    return made_distinct(names, [(shape.longitude, shape.latitude) for shape in shapes])


def made_distinct(names: Sequence[str], centres: Sequence[Centre]) -> list[str]:
    distinct: list[str] = []
    named: dict[Key, Centre] = {}
    for name, centre in zip(names, centres, strict=True):
        distinct.append(_distinct(name, centre, named))
        named[_key(distinct[-1])] = centre
    return distinct


def _name(shape: Shape, seen: dict[str, Counter[str]], routes: Routes | None) -> str:
    has_its_own = isinstance(shape.extent, MapSquare | BetweenPosts)
    place = shape.name if has_its_own else " / ".join(_roads(shape, seen["road_name"], routes))
    name = ", ".join(dict.fromkeys(filter(None, (place, _commonest(seen["area"])))))
    if place or (name and not name.isdigit()):  # an area's bare number would be read as a rank
        return name
    kind, centre = _commonest(seen["road_class"]), f"{shape.latitude:.4f}, {shape.longitude:.4f}"
    if not kind or kind.isdigit():
        return f"Near {centre}"
    return f"{kind}{'' if ' ' in kind or kind.lower().endswith(('road', 'way', 'street')) else ' road'} at {centre}"


def _roads(shape: Shape, recorded: Counter[str], routes: Routes | None) -> list[str]:
    """Two at most: a stretch's own, those that its crashes name, and then those that pass its centre."""
    common = [
        name
        for position, (name, crashes) in enumerate(recorded.most_common(2))
        if not position or crashes >= max(2, _SECOND_ROAD_SHARE * recorded.total())
    ]
    near = routes.names_near(shape.longitude, shape.latitude, min(shape.radius_m, _JUNCTION_M)) if routes else []
    if routes and not (shape.name or common or near):
        near = routes.names_near(shape.longitude, shape.latitude, shape.radius_m)[:1]
    if not (shape.name or common):
        near = sorted(near[:2])  # at a junction, which is nearer is chance
    found: dict[str, str] = {}
    for name in filter(None, (shape.name, *common, *near)):
        key = f" {' '.join(words(name))} "
        if not any(key in other or other in key for other in found):
            found[key] = name
    return list(found.values())[:2]


def _commonest(seen: Counter[str]) -> str:
    return max(seen, key=seen.__getitem__, default="")


def _distinct(name: str, centre: Centre, named: dict[Key, Centre]) -> str:
    """A later spot of the same name says where it lies from the first."""
    if _key(name) not in named:
        return name
    if math.isfinite(centre[0]):
        east, north = Flat(*named[_key(name)]).metres(np.array(centre))
        metres = round(math.hypot(east, north), -1)
        distance = f"{metres:.0f} m" if metres < 1000 else f"{metres / 1000:.1f} km"
        name += f" ({distance} {compass_point(east, north)})"
    numbered = (name if number == 1 else f"{name} ({number})" for number in count(1))
    return next(text for text in numbered if _key(text) not in named)


def _key(name: str) -> Key:
    """A junction is the same whichever of its roads comes first."""
    return frozenset(re.split(r" / |, | (?=\()", name))
