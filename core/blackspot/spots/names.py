"""Names that a reader can find on a map, such as "Roundhay Road (A58) / Harehills Lane".

The street network names a place where it can. Elsewhere its crashes' own roads and areas do, with coordinates if
those fit other places as well.
"""

import math
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import lru_cache
from itertools import count
from typing import TypeVar

import numpy as np

from blackspot.disclosure import may_be_told
from blackspot.geo.boxes import box_around
from blackspot.geo.compass import compass_point
from blackspot.geo.distance import Flat
from blackspot.records.fields import OTHER, UNKNOWN
from blackspot.records.selection import Selection
from blackspot.records.spelling import words
from blackspot.records.version import Version
from blackspot.spots.extents import BetweenPosts, Circle, Crashes, LinkParts, MapSquare
from blackspot.spots.shapes import Shape
from blackspot.spots.street_names import ONE_PLACE_M, Named, StreetNames, street_names
from blackspot.store.queries.arrays import coded_table
from blackspot.store.queries.cells import inside
from blackspot.store.queries.labels import crashes_by_label
from blackspot.store.results import always_cached

NAMING_FIELDS = ("road_name", "cross_street", "neighbourhood", "area")
PART_FIELDS = ("junction_id", "section_id")
_FIELDS = (*NAMING_FIELDS, "road_class", *PART_FIELDS)
_SECOND_ROAD_SHARE = 0.2
_NAMED_BY_ONE = 5  # in a larger spot, a road that only one crash gives may be a slip of the keyboard
_WIDEST_STREET_M = 1000  # anything wider is named after its area
_VAGUE_AREA_SHARE = 0.2
_MOST_READ = 5000
_HOUSE_OR_SIDE = re.compile(r"^\d+ (?=\S+ \S\S)| [nesw]$")

Name = TypeVar("Name", str, tuple[str, str])
Key = frozenset[str]
Centre = tuple[float, float]
Labels = dict[str, list[str]]  # by field, a label for each crash, or ""


def name_shapes(
    selection: Selection, shapes: Sequence[Shape], members: Sequence[Crashes], *, public: bool = False
) -> list[Named]:
    """A distinct, non-empty name for each spot. It depends only on the spots before it, not on the list's length.

    `public` names use no label of the records that too few crashes share: it could be somebody's address.
    """
    if not shapes:
        return []
    version, streets = selection.version, street_names(selection.version)
    pairs = zip(shapes, _labels(selection, members), strict=True)
    found = [_name(version, streets, shape, _common(version, own) if public else own) for shape, own in pairs]
    names = made_distinct([own.name for own in found], [(shape.longitude, shape.latitude) for shape in shapes])
    return [own._replace(name=name) for own, name in zip(found, names, strict=True)]


def name_at(crashes: Selection, longitude: float, latitude: float, radius_m: float) -> Named:
    """The name that a spot would have there. An area with much of the dataset says too little, so it looks closer."""
    members = coded_table(inside(crashes, box_around(longitude, latitude, radius_m)), []).crashes
    shape = Shape(Circle(longitude, latitude, radius_m), 0, longitude, latitude, radius_m)
    [found] = name_shapes(crashes.at("crash"), [shape], [members[:: 1 + len(members) // _MOST_READ]])
    areas = _totals(crashes.version, "area") if radius_m > _WIDEST_STREET_M and crashes.version.has("area") else {}
    if areas.get(found.name, 0) > _VAGUE_AREA_SHARE * sum(areas.values()):
        return name_at(crashes, longitude, latitude, _WIDEST_STREET_M)
    return found


def coordinates_of(longitude: float, latitude: float) -> str:
    return f"{latitude:.4f}, {longitude:.4f}"


def streets_hint(version: Version) -> str:
    """What a page or document says, once, if its places would have better names with streets."""
    wanting = version.has("longitude") and version.layer("roads") is None
    return "Places are named from the crash records alone. Add streets on the Import page for better names." * wanting


def made_distinct(names: Sequence[str], centres: Sequence[Centre]) -> list[str]:
    distinct: list[str] = []
    named: dict[Key, Centre] = {}
    for name, centre in zip(names, centres, strict=True):
        distinct.append(_distinct(name, centre, named))
        named[_key(distinct[-1])] = centre
    return distinct


def _labels(selection: Selection, members: Sequence[Crashes]) -> Iterator[Labels]:
    """Each spot's labels."""
    stored = replace(selection, grouping=None)
    table = coded_table(stored.among(np.concatenate(members)), [name for name in _FIELDS if name in stored.variables])
    texts = [
        np.array(["" if state.lower() in (UNKNOWN, OTHER) else field.word(state) for state in states], dtype=object)
        for field, states in zip(table.fields, table.states, strict=True)
    ]
    for crashes in members:
        codes = table.codes[table.crashes.searchsorted(crashes)].T
        found = {field.name: text[own].tolist() for field, text, own in zip(table.fields, texts, codes, strict=True)}
        yield {name: found.get(name, [""] * len(crashes)) for name in _FIELDS}


def _common(version: Version, labels: Labels) -> Labels:
    totals = [_totals(version, field) for field in NAMING_FIELDS if version.has(field)]
    return labels | {
        field: [name * may_be_told(sum(own.get(name, 0) for own in totals)) for name in labels[field]]
        for field in NAMING_FIELDS
    }


def _name(version: Version, streets: StreetNames | None, shape: Shape, labels: Labels) -> Named:
    areas = [area for name in ("neighbourhood", "area") if (area := _commonest(labels[name]))]
    if isinstance(shape.extent, MapSquare | BetweenPosts):
        return Named(_listed(shape.name, *areas), _recorded_roads(shape, labels))
    if streets and shape.radius_m <= _WIDEST_STREET_M and (found := _on_streets(streets, shape, labels)):
        return found
    roads = _recorded_roads(shape, labels)
    areas = [area for area in areas if roads or not area.isdigit()]  # a bare number would be read as a rank
    if areas and shape.radius_m > _WIDEST_STREET_M:
        return Named(_listed(*areas), roads)
    written = " / ".join("Road " * road.isdigit() + road for road in roads)
    name, centre = _listed(written, *areas), coordinates_of(shape.longitude, shape.latitude)
    if len(roads) > 1 or _singles_out(version, labels, (*roads, *areas)):
        return Named(name, roads)
    if roads or (name and shape.radius_m > ONE_PLACE_M) or not (kind := _kind_of_road(labels)):
        return Named(f"{name} ({centre})" if name else f"Near {centre}", roads)
    return Named(f"{kind} in {name} ({centre})" if name else f"{kind} at {centre}")


def _on_streets(streets: StreetNames, shape: Shape, labels: Labels) -> Named | None:
    where = shape.longitude, shape.latitude, shape.radius_m
    if isinstance(shape.extent, LinkParts) and (found := streets.along(shape.name, *where, shape.outline)):
        return found
    return streets.at(*where, Counter(part for name in PART_FIELDS for part in labels[name] if part))


def _recorded_roads(shape: Shape, labels: Labels) -> tuple[str, ...]:
    """Two at most: those of the junction that most of its crashes name, or else their commonest roads."""
    own, crossed = labels["road_name"], labels["cross_street"]
    least, times = 1 + (len(own) > _NAMED_BY_ONE), Counter(filter(None, own))
    pairs = Counter[tuple[str, str]]()
    for pair, crashes in Counter(zip(own, crossed, strict=True)).items():
        if _are_two(*pair):
            pairs[min(pair), max(pair)] += crashes
    roads = [name for name, crashes in _commonest_first(times)[:2] if crashes >= least]
    if len(roads) > 1 and (
        shape.radius_m > ONE_PLACE_M or times[roads[1]] < max(2, _SECOND_ROAD_SHARE * times.total())
    ):
        roads.pop()
    for pair, crashes in _commonest_first(pairs)[:1]:
        if crashes >= least and (shape.radius_m > ONE_PLACE_M or not roads or roads[0] in pair):
            roads = sorted(pair, key=lambda name: -times[name])
    if isinstance(shape.extent, LinkParts) and shape.name:
        roads = [shape.name, *(name for name in roads if _are_two(name, shape.name))]
    return tuple(roads[: 1 + (len(roads) > 1 and _are_two(*roads[:2]))])


@lru_cache(maxsize=4096)
def _are_two(one: str, other: str) -> bool:
    """Whether these name two roads, and are not two spellings, addresses or carriageways of one."""
    first, second = (f" {_HOUSE_OR_SIDE.sub('', ' '.join(words(name)))} " for name in (one, other))
    return bool(one and other) and first not in second and second not in first


def _singles_out(version: Version, labels: Labels, names: Sequence[str]) -> bool:
    """Whether most of the dataset's crashes on one of these roads, or in one of these areas, are here."""
    return any(
        2 * labels[field].count(name) > _totals(version, field).get(name, math.inf)
        for field in ("road_name", "neighbourhood", "area")
        for name in names
        if name in labels[field]
    )


@always_cached
def _totals(version: Version, field: str) -> dict[str, int]:
    names, crashes = crashes_by_label(version, "crash", field)
    return dict(zip(names.to_pylist(), crashes.tolist(), strict=True))


def _kind_of_road(labels: Labels) -> str:
    if not (kind := _commonest(labels["road_class"])) or kind.isdigit():
        return ""
    is_a_noun = " " in kind or kind.lower().endswith(("road", "way", "street")) or (kind.isupper() and len(kind) > 4)
    return kind if is_a_noun else f"{kind} road"


def _commonest(labels: Sequence[str]) -> str:
    return next((label for label, _ in _commonest_first(Counter(labels)) if label), "")


def _commonest_first(times: Counter[Name]) -> list[tuple[Name, int]]:
    """Ties are in alphabetical order."""
    return sorted(times.items(), key=lambda own: (-own[1], own[0]))


def _listed(*names: str) -> str:
    return ", ".join(dict.fromkeys(filter(None, names)))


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
