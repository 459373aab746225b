"""Streets as continuous lines that run through their junctions (strokes), cut into short pieces to be ranked.

All strokes are laid end to end on one axis, with a gap between them. So a place on the network is one number, and
the distance along a street is a difference.
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd
import shapely
from numpy.typing import NDArray

from blackspot.arrays import ragged
from blackspot.store.results import always_cached
from blackspot.streets import bulk
from blackspot.streets.bulk import Flags, Floats, Points, Rows
from blackspot.streets.parts import NONE, Junctions, Sections, StreetNetwork

PIECE_M = 25
GAP_M = 5000
_SAME_STREET_DEGREES, _STRAIGHT_ON_DEGREES = 100, 35


@dataclass(frozen=True, eq=False)
class Strokes:
    """A network on the axis. Its rows are pieces of a `stroke`, each from `start_m` and `length_m` long.

    `edges` are the network's in the order of the axis, on which each begins at `edge_m`, and may run `backwards`.
    The lines' `corners` lie at `corner_m`.
    """

    network: StreetNetwork
    start_m: Floats
    length_m: Floats
    stroke: Rows
    edges: Rows
    edge_m: Floats
    backwards: Flags
    corners: Points
    corner_m: Floats

    def __len__(self) -> int:
        return len(self.start_m)

    def row_at(self, at_m: Floats) -> Rows:
        return self.start_m.searchsorted(at_m, "right") - 1

    def edge_at(self, at_m: Floats) -> tuple[Rows, Floats]:
        """The network's edge at each place, and the metres from that edge's start."""
        nth = self.edge_m.searchsorted(at_m, "right") - 1
        edge, into_m = self.edges[nth], at_m - self.edge_m[nth]
        return edge, np.where(self.backwards[nth], self.network.edges.length_m[edge] - into_m, into_m)

    def place_at(self, at_m: Floats) -> Points:
        return np.interp(at_m, self.corner_m, self.corners)

    def on_axis(self, link: Rows, along_m: Floats) -> Floats:
        """Where places along road links lie on the axis; NaN on a link that is no street."""
        edges = self.network.edges
        order, span_m = np.lexsort((edges.start_m, edges.link)), edges.stop_m.max() + 1
        found = (edges.link * span_m + edges.start_m)[order].searchsorted(link * span_m + along_m + 1e-3) - 1
        edge = order[found.clip(min=0)]
        share = (along_m - edges.start_m[edge]) / edges.length_m[edge].clip(min=1e-3)
        return np.where(edges.link[edge] == link, self.on_edge(edge, share), np.nan)

    def on_edge(self, edge: Rows, share: Floats) -> Floats:
        """Where places that are a share of the way along edges lie on the axis."""
        nth, share = np.argsort(self.edges)[edge], share.clip(1e-3, 1 - 1e-3)
        return self.edge_m[nth] + self.network.edges.length_m[edge] * np.where(self.backwards[nth], 1 - share, share)

    @property
    def middles(self) -> Points:
        return self.place_at(self.start_m + self.length_m / 2)

    def lines(self, rows: Rows) -> NDArray[np.object_]:
        """These lengths as LineStrings in degrees."""
        start_m, stop_m = self.start_m[rows], (self.start_m + self.length_m)[rows]
        first = self.corner_m.searchsorted(start_m + 0.01) - 1
        owner, nth = ragged(np.maximum(self.corner_m.searchsorted(stop_m - 0.01) - first + 1, 2))
        places = self.place_at(self.corner_m[first[owner] + nth].clip(start_m[owner], stop_m[owner])).round(7)
        lines = shapely.linestrings(places.real, places.imag, indices=owner) if len(rows) else np.empty(0, object)
        return shapely.remove_repeated_points(lines)

    def street(self, row: int) -> str:
        return _commonest(self._sampled(row)[2]) or "Unnamed road"

    def street_and_name(self, row: int) -> tuple[str, str]:
        """A length's street, and its name in full: "Mill Lane, from High Street to Park Road"."""
        parts, places, streets = self._sampled(row)
        street, met = _commonest(streets), self.network.junctions.roads[self.junctions_of(row)]
        crossing = list(dict.fromkeys(others[0] for own in met if (others := [n for n in own if n not in streets])))
        if not street or not crossing or isinstance(parts, Junctions):
            return street or "Unnamed road", parts.names[places[len(places) // 2]]
        where = f"from {crossing[0]} to {crossing[-1]}" if len(crossing) > 1 else f"at {crossing[0]}"
        return street, f"{street}, {where}"

    def _sampled(self, row: int) -> tuple[Junctions | Sections, Rows, list[str]]:
        """The sections at five points along a length, or else the junctions, and the streets of those with a name."""
        network = self.network
        along = self.edge_at(self.start_m[row] + self.length_m[row] * np.arange(0.1, 1, 0.2))[0]
        sections, junctions = (
            own[along][own[along] != NONE] for own in (network.edges.section, network.edges.junction)
        )
        parts, places = (network.sections, sections) if len(sections) else (network.junctions, junctions)
        return parts, places, [own[0] for own in parts.roads[places] if own]

    def junctions_of(self, row: int) -> Rows:
        """The junctions that a length runs through or ends at, in order."""
        edges, start_m = self.network.edges, self.start_m[row]
        stop_m = start_m + self.length_m[row]
        nth = np.arange(self.edge_m.searchsorted(start_m, "right") - 1, self.edge_m.searchsorted(stop_m))
        own = self.edges[nth]
        ends = np.column_stack([edges.start_node[own], edges.stop_node[own]])
        ends_m = np.column_stack([self.edge_m[nth], self.edge_m[nth] + edges.length_m[own]])
        within = ((ends_m > start_m - 1) & (ends_m < stop_m + 1)) | (edges.junction[own] != NONE)[:, None]
        met = self.network.node_junction[np.where(self.backwards[nth, None], ends[:, ::-1], ends)[within]]
        return pd.unique(met[met != NONE])


def _commonest(streets: list[str]) -> str:
    return max(streets, key=streets.count, default="")


@always_cached
def strokes_of(network: StreetNetwork) -> Strokes:
    """Join the edges into strokes, and cut each into equal pieces of up to PIECE_M."""
    coordinates, owner = shapely.get_coordinates(network.edges.lines, return_index=True)
    places, first = bulk.as_places(coordinates), np.flatnonzero(bulk.starts(owner))
    last = np.append(first[1:], len(owner)) - 1
    leaving = [bulk.offsets(places[end], places[end + step]) for end, step in ((first, 1), (last, -1))]
    entries, begins = _walked(_partners(network, np.column_stack(leaving).ravel()))
    edges, backwards, stroke = entries // 2, entries % 2 == 1, np.cumsum(begins) - 1
    length_m = network.edges.length_m[edges]
    edge_m = np.cumsum(length_m) - length_m + GAP_M * stroke

    run_m = np.append(0, np.cumsum(np.abs(bulk.offsets(places[:-1], places[1:])) * (owner[1:] == owner[:-1])))
    nth, step = ragged((last - first + 1)[edges])
    low, high = first[edges][nth], last[edges][nth]
    corner = np.where(backwards[nth], high - step, low + step)
    share = np.abs(run_m[corner] - run_m[np.where(backwards[nth], high, low)]) / (run_m[high] - run_m[low]).clip(1e-9)
    corner_m = np.maximum.accumulate(edge_m[nth] + share * length_m[nth])

    whole_m = np.bincount(stroke, length_m)
    parts = np.ceil(whole_m / PIECE_M).astype(np.intp).clip(min=1)
    of, part = ragged(parts)
    each_m = (whole_m / parts)[of]
    return Strokes(
        network, edge_m[begins][of] + part * each_m, each_m, of, edges, edge_m, backwards, places[corner], corner_m
    )


def _partners(network: StreetNetwork, heading: Points) -> Rows:
    """For each end of each edge (2 × edge, and 1 more for its stop), the end by which its street goes on, or NONE."""
    edges, roads = network.edges, network.roads
    node, link = np.column_stack([edges.start_node, edges.stop_node]).ravel(), np.repeat(edges.link, 2)
    order, degree = np.argsort(node, kind="stable"), np.bincount(node)
    row, step = ragged(np.cumsum(degree)[node[order]] - np.arange(len(node)) - 1)
    one, other = order[row], order[row + step + 1]

    def alike(texts: bulk.Texts) -> Flags:
        codes = pd.factorize(texts)[0]
        return (codes[link[one]] == codes[link[other]]) & (texts != "")[link[one]]

    turn = 180 - bulk.degrees_apart(heading[one], heading[other])
    circling = roads.roundabout[link] == 1
    same = alike(roads.names) | alike(roads.numbers) | (link[one] == link[other])
    unnamed = (roads.names == "")[link]
    may = np.where(same, turn < _SAME_STREET_DEGREES, (turn < _STRAIGHT_ON_DEGREES) & (unnamed[one] | unnamed[other]))
    may |= (degree[node[one]] == 2) & (same | unnamed[one] | unnamed[other])
    may = np.where(circling[one] | circling[other], circling[one] & circling[other], may)
    cost = turn + _SAME_STREET_DEGREES * ~same + _STRAIGHT_ON_DEGREES * ~alike(roads.classes)
    pairs = np.flatnonzero(may)[np.argsort(cost[may].round(3), kind="stable")]
    partner = [NONE] * len(node)
    for a, b in zip(one[pairs].tolist(), other[pairs].tolist(), strict=True):
        if partner[a] == partner[b] == NONE:
            partner[a], partner[b] = b, a
    return np.array(partner)


def _walked(partners: Rows) -> tuple[Rows, Flags]:
    """The end by which each edge is entered, stroke by stroke, and which of them begin a stroke. Rings come last."""
    partner, seen, entries, begins = partners.tolist(), [False] * (len(partners) // 2), [], []
    for start in [*np.flatnonzero(partners == NONE).tolist(), *range(0, len(partner), 2)]:
        end = start
        while end != NONE and not seen[end // 2]:
            seen[end // 2] = True
            entries.append(end)
            begins.append(end == start)
            end = partner[end ^ 1]
    return np.array(entries), np.array(begins)
