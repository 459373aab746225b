"""The demo's streets as a map has them: roundabouts, carriageways, a flyover and landmarks, in OpenStreetMap's tags.

Crashes are drawn on the town's plain links. Here those are cut back or moved aside, and the other pieces are added.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from itertools import count

import numpy as np
import shapely
from shapely import LineString, Point
from shapely.ops import substring

from blackspot.workflows.demo.recipe import Recipe
from blackspot.workflows.demo.town import Town, build_town, nearest_node

Tags = dict[str, str]
_CARRIAGEWAY_M = 5  # from the middle of the road
_TAPER_M, _RING_STEP = 25, 0.3


@dataclass(frozen=True)
class Survey:
    """Links in metres: the town's own, and then the added ones. Each has the traffic of the town's link `like`."""

    lines: np.ndarray
    tags: list[Tags]
    like: np.ndarray


@cache
def survey(recipe: Recipe) -> Survey:
    town = build_town(recipe)
    lines, like = list(town.lines), list(range(len(town.lines)))
    tags = [_tags(recipe, town, link) for link in like]
    for link in np.flatnonzero(town.cut_back_m.any(axis=1)).tolist():
        start, stop = town.cut_back_m[link]
        lines[link] = substring(lines[link], start, lines[link].length - stop)

    def tip(link: int, side: int) -> tuple[float, ...]:
        return lines[link].coords[-side]

    def add(line: LineString, link: int, **own: str) -> None:
        used, square = {each["link"] for each in tags}, tags[link]["link"][:3]
        code = next(code for number in count(1) if (code := f"{square}{number:02}") not in used)
        lines.append(line)
        like.append(link)
        tags.append(tags[link] | own | {"link": code})

    for node in np.flatnonzero(town.junctions["junction"].among("Roundabout")).tolist():
        arms = _arms(town, node)
        busiest = max((link for link, _ in arms), key=lambda link: town.flows[link].sum())
        for arc in _ring(complex(*town.nodes[node]), [complex(*tip(*arm)) for arm in arms]):
            add(arc, busiest, junction="roundabout", oneway="yes", lanes="2")

    deck = _arms(town, nearest_node(town.nodes, recipe.flyover.at), recipe.flyover.road)
    add(LineString([tip(*arm) for arm in deck]), deck[0][0], bridge="yes", layer="1")

    node = nearest_node(town.nodes, recipe.dual_carriageway.at)
    dual, meeting = _arms(town, node, recipe.dual_carriageway.road), []
    for link, side in (arm for arm in _arms(town, node) if arm not in dual):
        outward = _outward(lines[link], side)
        beyond = substring(outward, _CARRIAGEWAY_M, outward.length)
        lines[link] = _outward(LineString([outward.coords[0], *beyond.coords]), side)
        meeting.append(beyond.coords[0])
    for link, side in dual:
        leaving, arriving = _carriageways(_outward(lines[link], side), meeting)
        tags[link] |= {"oneway": "yes", "lanes": "2"}
        lines[link] = leaving
        add(arriving, link)
    return Survey(np.array(lines), tags, np.array(like))


def landmarks(recipe: Recipe) -> tuple[np.ndarray, list[Tags]]:
    """Points in metres, and their tags. A crossing lies on the street nearest to where the recipe puts it."""
    town = build_town(recipe)
    signalled = town.nodes[town.junctions["traffic_control"].among("Traffic signals")[:-1]]
    streets = shapely.multilinestrings(town.lines)
    found = [(Point(at), {"highway": "traffic_signals"}) for at in signalled]
    found += [(streets.interpolate(streets.project(Point(at))), {"highway": "crossing"}) for at in recipe.crossings]
    for named, tag in (
        (recipe.schools, {"amenity": "school"}),
        (recipe.stations, {"railway": "station"}),
        (recipe.districts, {"place": "suburb"}),
    ):
        found += [(Point(at), tag | {"name": name}) for name, at in named.items()]
    return np.array([point for point, _ in found]), [tags for _, tags in found]


def _tags(recipe: Recipe, town: Town, link: int) -> Tags:
    columns = (town.features[field] for field in ("map_code", "road_name", "road_class"))
    code, name, kind = (str(column.labels[column.codes[link]]) for column in columns)
    own = recipe.road_classes[kind]
    tags = {"link": code, "name": name, "highway": own.highway, "ref": recipe.road_numbers.get(name, "")}
    return tags | {"maxspeed": str(own.speed_limit), "lanes": str(own.lanes), "oneway": "no"}


def _arms(town: Town, node: int, road: str | None = None) -> list[tuple[int, int]]:
    """The links at a node, each with the end that is there: 0 for its start, and 1 for its stop."""
    names = town.features["road_name"].values
    return [(link, side) for link, side in np.argwhere(town.ends == node).tolist() if road in (None, names[link])]


def _outward(line: LineString, side: int) -> LineString:
    return line.reverse() if side else line


def _ring(centre: complex, entries: list[complex]) -> Iterator[LineString]:
    """Arcs from each entry to the next. They run clockwise, since the town drives on the left."""
    entries = sorted(entries, key=lambda entry: -np.angle(entry - centre))
    for start, stop in zip(entries, [*entries[1:], entries[0]], strict=True):
        turn = np.angle((start - centre) / (stop - centre)) % (2 * np.pi)
        between = centre + (start - centre) * np.exp(-1j * np.linspace(0, turn, int(turn / _RING_STEP) + 2)[1:-1])
        yield LineString([(point.real, point.imag) for point in (start, *between, stop)])


def _carriageways(outward: LineString, meeting: list[tuple[float, ...]]) -> tuple[LineString, LineString]:
    """The one that leaves the crossing and the one that arrives. They join at the link's far end."""
    middle = substring(outward, 2 * _CARRIAGEWAY_M, max(outward.length - _TAPER_M, outward.length / 2))
    sides = []
    for offset_m in (_CARRIAGEWAY_M, -_CARRIAGEWAY_M):
        beside = middle.offset_curve(offset_m)
        start = min(meeting, key=lambda point: Point(point).distance(Point(beside.coords[0])))
        sides.append(LineString([start, *beside.coords, outward.coords[-1]]))
    return sides[0], sides[1].reverse()
