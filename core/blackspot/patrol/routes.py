"""Patrol routes: drives of a few kilometres, where most fatal and serious crashes are expected a kilometre."""

import heapq
from collections import Counter
from dataclasses import dataclass, field

import numpy as np
import shapely

from blackspot.patrol.hours import crash_hours
from blackspot.patrol.ways import Tree, Ways, along_drives
from blackspot.phrasing.quantities import in_series
from blackspot.records.selection import Selection
from blackspot.records.version import Version
from blackspot.spots.screening.empirical_bayes import estimate
from blackspot.spots.street_places import StreetPlaces, covered_places, on_covered_ground, street_places
from blackspot.store.queries.cells import by_place_only
from blackspot.store.results import always_cached
from blackspot.streets import bulk
from blackspot.streets.bulk import Flags, Floats, Rows
from blackspot.streets.parts import NONE, StreetNetwork

SHORTEST_M, USUAL_M = 1000, 2000  # a route under the usual length is scored as if it had it
_MOST_ROUTES, _STARTS = 30, 200
_CHANGE_OF_ROAD = 0.96  # what is left of a score after each change, since a route must be easy to tell and to follow
_EASE = _CHANGE_OF_ROAD ** np.arange(1000.0)  # by the number of changes
_SEVERITY_PRIOR = 10  # crashes
_TINY = 1e-9
_NAMED_SHARE = 0.12
_MAIN_RANKS = (1, 2, 3)  # trunk, primary and secondary
_KINDS = ("junctions", "sections")


@dataclass(frozen=True)
class Route:
    """A drive from one junction to another. `line` runs as it is driven, and `places` are as `placed` numbers them."""

    roads: str
    ends: str
    km: float
    expected: float
    places: tuple[int, ...] = field(repr=False)
    corners: Floats = field(repr=False, compare=False)

    @property
    def name(self) -> str:
        return f"{self.roads}, {self.ends}, {self.km:.1f} km"

    @property
    def line(self) -> tuple[tuple[float, float], ...]:
        return tuple(map(tuple, self.corners.tolist()))

    def members(self, crashes: Selection) -> Rows:
        numbers, places = placed(crashes)
        return numbers[np.isin(places, self.places)]


def _places(version: Version, kind: str) -> StreetPlaces:
    """The places of one kind, even if no crash is at any, as when all were placed by their cross streets."""
    own = street_places(version, kind) or next(filter(None, (street_places(version, other) for other in _KINDS)))
    return own if own.kind == kind else StreetPlaces(own.network, kind)


def _covered(every: Selection, kind: str) -> Flags:
    if street_places(every.version, kind):
        return covered_places(every, kind)
    return on_covered_ground(by_place_only(every), _places(every.version, kind).centres)


@always_cached
def placed(crashes: Selection) -> tuple[Rows, Rows]:
    """The crashes on the streets, and the place of each. Places count through the junctions, and then the sections."""
    numbers, places = _all_placed(crashes.version)
    is_selected = np.isin(numbers, crash_hours(crashes).crashes)
    return numbers[is_selected], places[is_selected]


@always_cached
def _all_placed(version: Version) -> tuple[Rows, Rows]:
    junctions, sections = (_places(version, kind) for kind in _KINDS)
    (at, junction), (on, section) = junctions.placed(Selection(version)), sections.placed(Selection(version))
    return np.r_[at, on], np.r_[junction, len(junctions) + section]


@always_cached
def best_routes(every: Selection, worst: Selection) -> tuple[Route, ...]:
    """Routes that share no street or junction, the best first. `worst` are the fatal and serious among `every`."""
    if not len(severe := placed(worst)[1]) or not len(_places(every.version, "junctions")):
        return ()
    junctions, sections = (len(_places(every.version, kind)) for kind in _KINDS)
    counts, severe_counts = (np.bincount(own, minlength=junctions + sections) for own in (placed(every)[1], severe))
    expected = np.r_[
        _smoothed(every, "junctions", counts[:junctions]), _smoothed(every, "sections", counts[junctions:])
    ]
    share = (severe_counts + _SEVERITY_PRIOR * len(severe) / counts.sum()) / (counts + _SEVERITY_PRIOR)
    return routes_through(_ways(every.version), expected * share)


def _smoothed(every: Selection, kind: str, counts: Rows) -> Floats:
    """Each place's crashes, drawn by empirical Bayes towards the usual for its class of road; NaN beyond the records.

    A route adds up dozens of places, so it needs no regression on their features, which would take a second more.
    """
    places = _places(every.version, kind)
    expected = np.full(len(places), np.nan)
    if (on := _covered(every, kind) | (counts > 0)).any():
        size = places.open_road_m[on] if kind == "sections" else np.ones(on.sum())
        _, rank = np.unique(_ways(every.version).link_ranks[places.parts.link[on]], return_inverse=True)
        usual = (size * (np.bincount(rank, counts[on]) / np.bincount(rank, size))[rank]).clip(min=_TINY)
        excess = max(((counts[on] - usual) ** 2 - usual).sum(), _TINY)  # over the variance of Poisson counts
        expected[on] = estimate(counts[on], usual, size * (usual**2 / size).sum() / excess).expected
    return expected


def on_main_roads(every: Selection, later: Selection) -> float:
    """The `later` crashes on each kilometre of main road that `every` covers, or of any street if none is main."""
    ways = _ways(every.version)
    covered = np.concatenate([_covered(every, kind) for kind in _KINDS])
    covered[placed(every)[1]] = True
    main = covered[ways.place] & np.isin(ways.rank, _MAIN_RANKS)
    main = main if main.any() else covered[ways.place]
    _, once = np.unique(ways.edge[main], return_index=True)
    places = np.r_[ways.place[main], ways.network.node_junction[np.r_[ways.tail[main], ways.head[main]]]]
    return float(np.isin(placed(later)[1], places).sum() / ways.length_m[main][once].sum() * 1000)


@always_cached
def _ways(version: Version) -> Ways:
    return Ways(_places(version, "junctions").network)


class _Drives:
    """The drives of one node's tree, scored by the `gains` along them."""

    def __init__(self, tree: Tree, gains: Floats, first_gain: float, may_end: Flags) -> None:
        self.way, self.jumps = tree.way, tree.jumps
        gain = along_drives(self.jumps, gains.take(self.way))
        self.scores = (gain + first_gain) / np.maximum(tree.length_m, USUAL_M) * _EASE.take(tree.changes, mode="clip")
        self.scores *= (tree.length_m >= SHORTEST_M) & may_end.take(self.way)

    def keep_off(self, closed: Flags) -> None:
        self.scores *= ~along_drives(self.jumps, closed.take(self.way))

    def best(self) -> Rows:
        rows = [int(self.scores.argmax())]
        while (above := self.jumps.item(0, rows[-1])) < len(self.way):
            rows.append(above)
        return self.way[rows[::-1]].astype(np.intp)


def routes_through(ways: Ways, expected: Floats) -> tuple[Route, ...]:
    """The best routes, given the crashes to expect at each place. None passes a place that has NaN."""
    network, junctions = ways.network, len(ways.network.junctions)
    taken, expected = np.isnan(expected), np.nan_to_num(expected)
    left, reached = network.node_junction[ways.tail], network.node_junction[ways.head]
    on_section = ways.place >= junctions
    whole_m = np.r_[np.ones(junctions), network.sections.length_m][ways.place]
    gains = on_section * expected[ways.place] * ways.length_m / whole_m
    gains += ((reached != NONE) & (reached != left)) * expected[reached]

    exits = np.flatnonzero(on_section & (left != NONE) & ~taken[left])
    exits = exits[np.argsort(-(expected[left] + expected[ways.place])[exits], kind="stable")]
    starts = list(dict.fromkeys(ways.tail[exits].tolist()))[:_STARTS]
    may_end = reached != NONE
    drives = {own: _Drives(ways.tree(own), gains, expected[network.node_junction[own]], may_end) for own in starts}
    closed = taken[ways.place] | (taken[reached] & may_end)
    queue = sorted((-own.scores.max(initial=0), start) for start, own in drives.items())
    routes: list[Route] = []
    while queue and queue[0][0] < 0 and len(routes) < _MOST_ROUTES:
        promised, start = heapq.heappop(queue)
        if taken[network.node_junction[start]]:
            continue
        drives[start].keep_off(closed)
        if (score := drives[start].scores.max()) < -promised:  # its best drive has gone, so it waits its turn again
            heapq.heappush(queue, (-score, start))
            continue
        driven = drives[start].best()
        places = np.setdiff1d(np.r_[ways.place[driven], left[driven], reached[driven]], [NONE])
        taken[places] = True
        closed = taken.take(ways.place) | (taken.take(reached) & may_end)
        km = float(ways.length_m[driven].sum() / 1000)
        roads, ends = _name(network, ways.edge[driven], left[driven[0]], reached[driven[-1]])
        routes.append(
            Route(roads, ends, km, float(expected[places].sum()), tuple(places.tolist()), _corners(ways, driven))
        )
    return tuple(routes)


def _corners(ways: Ways, driven: Rows) -> Floats:
    edges, edge = ways.network.edges, ways.edge[driven]
    is_along = edges.start_node[edge] == ways.tail[driven]
    corners, nth = shapely.get_coordinates(edges.lines[edge], return_index=True)
    corners = corners[np.lexsort((np.where(is_along[nth], 1, -1) * np.arange(len(nth)), nth))].round(6)
    return corners[bulk.starts(bulk.as_places(corners))]


def _name(network: StreetNetwork, driven: Rows, first: int, last: int) -> tuple[str, str]:
    """The chief roads in the order driven, and the cross street at each end."""
    roads, metres, numbers = network.roads, Counter[str](), dict[str, str]()
    lengths_m = network.edges.stop_m[driven] - network.edges.start_m[driven]
    for link, length_m in zip(network.edges.link[driven].tolist(), lengths_m.tolist(), strict=True):
        if name := roads.names[link] or roads.numbers[link]:
            metres[name] += round(length_m)
            numbers.setdefault(name, roads.numbers[link])
    chief = {name for name, own in metres.most_common(3) if own >= _NAMED_SHARE * metres.total()}
    named = [name for name in metres if name in chief] or list(metres)[:1]
    words = [
        f"{name} ({numbers[name]})" if numbers[name] not in ("", name, numbers.get(following)) else name
        for name, following in zip(named, [*named[1:], ""], strict=False)
    ]

    def end(junction: int) -> str:
        crossing = (name for name in network.junctions.roads[junction] if name.partition(" (")[0] not in metres)
        return next(crossing, network.junctions.names[junction])

    return in_series(words) if words else "Unnamed roads", f"from {end(first)} to {end(last)}"
