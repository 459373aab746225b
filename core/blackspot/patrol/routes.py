"""Patrol routes: drives of a few kilometres, where most fatal and serious crashes are expected a kilometre."""

import heapq
from collections import Counter
from dataclasses import dataclass, field
from functools import lru_cache
from typing import NamedTuple

import numpy as np
import shapely
from numpy.typing import NDArray
from scipy.sparse import csr_array
from scipy.sparse.csgraph import dijkstra

from blackspot.phrasing.quantities import in_series
from blackspot.records.selection import Selection
from blackspot.records.version import Version
from blackspot.spots.screening.empirical_bayes import estimate
from blackspot.spots.street_places import StreetPlaces, covered_places, on_covered_ground, street_places
from blackspot.store.queries.cells import by_place_only
from blackspot.store.results import always_cached
from blackspot.streets import bulk, classes
from blackspot.streets.bulk import Flags, Floats, Rows
from blackspot.streets.parts import NONE, StreetNetwork

SHORTEST_M, USUAL_M, LONGEST_M = 1000, 2000, 4000  # a route under the usual length is scored as if it had it
_MOST_ROUTES, _STARTS = 30, 200
_SIDE_STREET_COST = 2  # so that a route keeps to the main road where a side street would cut a corner
_CHANGE_OF_ROAD = 0.96  # what is left of a score after each change, since a route must be easy to tell and to follow
_SEVERITY_PRIOR = 10  # crashes
_TINY = 1e-9
_NAMED_SHARE = 0.12
_MAIN_RANKS = (1, 2, 3)  # trunk, primary and secondary
_KINDS = ("junctions", "sections")


@dataclass(frozen=True)
class Route:
    """A drive from one junction to another. `line` runs as it is driven, and `places` are as `placed` numbers them."""

    name: str
    km: float
    expected: float
    places: tuple[int, ...] = field(repr=False)
    line: tuple[tuple[float, float], ...] = field(repr=False)

    def of(self, crashes: Selection) -> Selection:
        numbers, places = placed(crashes)
        return crashes.among(np.sort(numbers[np.isin(places, self.places)]))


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
    junctions, sections = (_places(crashes.version, kind) for kind in _KINDS)
    (at, junction), (on, section) = junctions.placed(crashes), sections.placed(crashes)
    return np.r_[at, on], np.r_[junction, len(junctions) + section]


@always_cached
def best_routes(every: Selection, worst: Selection) -> tuple[Route, ...]:
    """Routes that share no street or junction, the best first. `worst` are the fatal and serious among `every`."""
    if not len(severe := placed(worst)[1]) or not len(_places(every.version, "junctions")):
        return ()
    expected = np.concatenate([_smoothed(every, kind) for kind in _KINDS])
    counts, severe_counts = (np.bincount(own, minlength=len(expected)) for own in (placed(every)[1], severe))
    share = (severe_counts + _SEVERITY_PRIOR * len(severe) / counts.sum()) / (counts + _SEVERITY_PRIOR)
    return routes_through(_places(every.version, "junctions").network, expected * share)


def _smoothed(every: Selection, kind: str) -> Floats:
    """Each place's crashes, drawn by empirical Bayes towards the usual for its class of road; NaN beyond the records.

    A route adds up dozens of places, so it needs no regression on their features, which would take a second more.
    """
    places = _places(every.version, kind)
    counts, expected = places.counts(every), np.full(len(places), np.nan)
    if (on := _covered(every, kind) | (counts > 0)).any():
        size = places.open_road_m[on] if kind == "sections" else np.ones(on.sum())
        _, rank = np.unique(classes.ranks(places.network.roads.classes)[places.parts.link[on]], return_inverse=True)
        usual = (size * (np.bincount(rank, counts[on]) / np.bincount(rank, size))[rank]).clip(min=_TINY)
        excess = max(((counts[on] - usual) ** 2 - usual).sum(), _TINY)  # over the variance of Poisson counts
        expected[on] = estimate(counts[on], usual, size * (usual**2 / size).sum() / excess).expected
    return expected


def on_main_roads(every: Selection, later: Selection) -> float:
    """The `later` crashes on each kilometre of main road that `every` covers, or of any street if none is main."""
    ways = _ways(_places(every.version, "junctions").network)
    covered = np.concatenate([_covered(every, kind) for kind in _KINDS])
    covered[placed(every)[1]] = True
    main = covered[ways.place] & np.isin(ways.rank, _MAIN_RANKS)
    main = main if main.any() else covered[ways.place]
    _, once = np.unique(ways.edge[main], return_index=True)
    places = np.r_[ways.place[main], ways.network.node_junction[np.r_[ways.tail[main], ways.head[main]]]]
    return float(np.isin(placed(later)[1], places).sum() / ways.length_m[main][once].sum() * 1000)


class _Ways:
    """The directions in which each edge may be driven, in order of `tail` and `head`, the nodes that they join."""

    def __init__(self, network: StreetNetwork) -> None:
        edges, roads, nodes = network.edges, network.roads, len(network.node_junction)
        one_way = roads.one_way[edges.link]
        is_open = classes.is_street(roads.classes)[edges.link] & (edges.start_node != edges.stop_node)
        along, against = np.flatnonzero(is_open & (one_way != -1)), np.flatnonzero(is_open & (one_way != 1))
        edge = np.r_[along, against]
        tail = np.r_[edges.start_node[along], edges.stop_node[against]]
        head = np.r_[edges.stop_node[along], edges.start_node[against]]
        self.keys, pair = np.unique(tail * nodes + head, return_inverse=True)
        kept = bulk.best_rows(pair, len(self.keys), edges.length_m[edge])
        self.network, self.edge, self.tail, self.head = network, edge[kept], tail[kept], head[kept]
        junction, section, link = edges.junction[self.edge], edges.section[self.edge], edges.link[self.edge]
        self.place = np.where(junction == NONE, len(network.junctions) + section, junction)
        self.length_m, self.rank = edges.length_m[self.edge], classes.ranks(roads.classes)[link]
        self.road = np.unique(
            np.where(roads.numbers == "", roads.names, roads.numbers).astype(str), return_inverse=True
        )[1][link]
        costs = self.length_m.clip(min=0.01) * np.where(self.rank == classes.LOCAL, _SIDE_STREET_COST, 1)
        self.graph = csr_array((costs, (self.tail, self.head)), shape=(nodes, nodes))


@lru_cache(maxsize=1)
def _ways(network: StreetNetwork) -> _Ways:
    _tree.cache_clear()  # or the trees would keep the last network in memory
    return _Ways(network)


class _Tree(NamedTuple):
    """The cheapest drive from one node to each node in reach: a row for each node, and the root last in `parent`.

    `ease` is what a drive's changes of road leave of its score.
    """

    way: NDArray[np.int32]
    parent: NDArray[np.int32]
    length_m: Floats
    ease: Floats


@lru_cache(maxsize=2 * _STARTS)
def _tree(ways: _Ways, start: int) -> _Tree:
    """It depends on the streets alone, and a back-test or another filter starts from much the same nodes."""
    _, before = dijkstra(ways.graph, indices=start, return_predecessors=True, limit=LONGEST_M)
    nodes = np.flatnonzero(before >= 0)
    way = ways.keys.searchsorted(before[nodes].astype(np.intp) * len(before) + nodes)
    parent = np.append(np.where(before[nodes] == start, len(nodes), nodes.searchsorted(before[nodes])), len(nodes))
    road = np.append(ways.road[way], NONE)
    ease = _CHANGE_OF_ROAD ** _summed((road != road[parent])[:-1], parent)
    return _Tree(way.astype(np.int32), parent.astype(np.int32), _summed(ways.length_m[way], parent), ease)


def _summed(values: Floats | Flags, parent: Rows) -> Floats:
    """Each drive's total, by pointer jumping."""
    totals, above = np.append(values, 0.0), parent
    while above.min() < len(values):
        totals, above = totals + totals[above], above[above]
    return totals[:-1]


class _Drives:
    """The drives of one node's tree, scored by the `gains` along them."""

    def __init__(self, ways: _Ways, start: int, gains: Floats, first_gain: float) -> None:
        tree = _tree(ways, start)
        self.way, self.parent = tree.way.astype(np.intp), tree.parent.astype(np.intp)
        self.junction, self.place = ways.network.node_junction[ways.head[self.way]], ways.place[self.way]
        gain = _summed(gains[self.way], self.parent) + first_gain
        scores = gain / tree.length_m.clip(min=USUAL_M) * tree.ease
        self.scores = np.where((tree.length_m >= SHORTEST_M) & (self.junction != NONE), scores, 0)

    def keep_off(self, taken: Flags) -> None:
        is_taken = taken[self.place] | (taken[self.junction] & (self.junction != NONE))
        self.scores[_summed(is_taken, self.parent) > 0] = 0

    def best(self) -> Rows:
        rows = [int(self.scores.argmax())]
        while (above := self.parent[rows[-1]]) < len(self.way):
            rows.append(above)
        return self.way[rows[::-1]]


def routes_through(network: StreetNetwork, expected: Floats) -> tuple[Route, ...]:
    """The best routes, given the crashes to expect at each place. None passes a place that has NaN."""
    ways, junctions, taken, expected = (
        _ways(network),
        len(network.junctions),
        np.isnan(expected),
        np.nan_to_num(expected),
    )
    left, reached = network.node_junction[ways.tail], network.node_junction[ways.head]
    on_section = ways.place >= junctions
    whole_m = np.r_[np.ones(junctions), network.sections.length_m][ways.place]
    gains = on_section * expected[ways.place] * ways.length_m / whole_m
    gains += ((reached != NONE) & (reached != left)) * expected[reached]

    exits = np.flatnonzero(on_section & (left != NONE) & ~taken[left])
    exits = exits[np.argsort(-(expected[left] + expected[ways.place])[exits], kind="stable")]
    starts = list(dict.fromkeys(ways.tail[exits].tolist()))[:_STARTS]
    drives = {start: _Drives(ways, start, gains, expected[network.node_junction[start]]) for start in starts}
    queue = sorted((-own.scores.max(initial=0), start) for start, own in drives.items())
    routes: list[Route] = []
    while queue and queue[0][0] < 0 and len(routes) < _MOST_ROUTES:
        promised, start = heapq.heappop(queue)
        if taken[network.node_junction[start]]:
            continue
        drives[start].keep_off(taken)
        if (score := drives[start].scores.max()) < -promised:  # its best drive has gone, so it waits its turn again
            heapq.heappush(queue, (-score, start))
            continue
        driven = drives[start].best()
        places = np.setdiff1d(np.r_[ways.place[driven], left[driven], reached[driven]], [NONE])
        taken[places] = True
        km = float(ways.length_m[driven].sum() / 1000)
        name = f"{_name(network, ways.edge[driven], left[driven[0]], reached[driven[-1]])}, {km:.1f} km"
        routes.append(Route(name, km, float(expected[places].sum()), tuple(places.tolist()), _line(ways, driven)))
    return tuple(routes)


def _line(ways: _Ways, driven: Rows) -> tuple[tuple[float, float], ...]:
    edges, edge = ways.network.edges, ways.edge[driven]
    is_along = edges.start_node[edge] == ways.tail[driven]
    corners = shapely.get_coordinates(np.where(is_along, edges.lines[edge], shapely.reverse(edges.lines[edge]))).round(
        6
    )
    return tuple(map(tuple, corners[bulk.starts(bulk.as_places(corners))].tolist()))


def _name(network: StreetNetwork, driven: Rows, first: int, last: int) -> str:
    """The chief roads in the order driven, and the cross street at each end."""
    roads, metres, numbers = network.roads, Counter[str](), dict[str, str]()
    for link, length_m in zip(network.edges.link[driven], network.edges.length_m[driven], strict=True):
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

    return f"{in_series(words) if words else 'Unnamed roads'}, from {end(first)} to {end(last)}"
