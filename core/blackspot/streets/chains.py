"""Streets as chains: the unbroken lengths between forks, crossings and dead ends, however the layer cuts its links."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import shapely
from numpy.typing import NDArray

from blackspot.arrays import ragged
from blackspot.streets import bulk
from blackspot.streets.bulk import Flags, Floats, Points, Rows
from blackspot.streets.noding import Vertices, link_ends
from blackspot.streets.parts import NONE


@dataclass(frozen=True, eq=False)
class Pieces:
    """Parts of links between nodes, in order along their chains. `first` and `last` are vertices, in the link's order.

    With all chains laid end to end, a piece begins `begin_m` along them.
    """

    chain: Rows
    link: Rows
    first: Rows
    last: Rows
    backwards: Flags
    begin_m: Floats
    length_m: Floats


@dataclass(frozen=True, eq=False)
class Chains:
    """Chain `i` has the ends `2i` and `2i + 1`. Their order and direction depend on the streets' shape alone."""

    vertices: Vertices
    pieces: Pieces
    node_place: Points
    end_node: Rows
    end_piece: Rows
    length_m: Floats

    def __len__(self) -> int:
        return len(self.length_m)

    @cached_property
    def degree(self) -> Rows:
        return np.bincount(self.end_node, minlength=len(self.node_place))

    @cached_property
    def begin_m(self) -> Floats:
        return self.pieces.begin_m[self.end_piece[::2]]

    def mean(self, of_pieces: NDArray) -> Floats:
        """Each chain's mean by length."""
        return np.bincount(self.pieces.chain, of_pieces * self.pieces.length_m, len(self)) / self.length_m

    def at(self, chain: Rows, along_m: Floats) -> tuple[Rows, Points]:
        """The link and the place that are a distance along each of some chains."""
        pieces, vertices, wanted_m = self.pieces, self.vertices, self.begin_m[chain] + along_m
        piece = pieces.begin_m.searchsorted(wanted_m) - 1
        piece = np.clip(piece, self.end_piece[2 * chain], self.end_piece[2 * chain + 1])
        into_m = wanted_m - pieces.begin_m[piece]
        into_m = np.where(pieces.backwards[piece], pieces.length_m[piece] - into_m, into_m)
        return pieces.link[piece], self._within(piece, vertices.run_m[pieces.first[piece]] + into_m)[1]

    def from_ends(self, ends: Rows, distance_m: float) -> tuple[Rows, Points]:
        """As `at`, for a distance in from some ends, or for the far end of a chain that is shorter."""
        length_m = self.length_m[ends // 2]
        in_m = np.minimum(distance_m, length_m)
        return self.at(ends // 2, np.where(ends % 2, length_m - in_m, in_m))

    def lines(self, piece: Rows, start_m: Floats, stop_m: Floats) -> NDArray[np.object_]:
        """Parts of pieces as lines, between two of the vertices' `run_m`."""
        (before, start), (last, stop) = self._within(piece, start_m, 1e-4), self._within(piece, stop_m, -1e-4)
        counts = np.maximum(last - before, 0) + 2
        line, nth = ragged(counts)
        places = self.vertices.place[before[line] + nth]
        for rows, cut in ((nth == 0, start), (nth == counts[line] - 1, stop)):
            places[rows] = np.where(np.abs(cut - places[rows]) < 1e-9, places[rows], cut.round(9))
        return np.asarray(shapely.linestrings(places.real, places.imag, indices=line), dtype=object)

    def _within(self, piece: Rows, run_m: Floats, leaning_m: float = 0) -> tuple[Rows, Points]:
        """The first vertex of the segment that holds each distance, and the place there."""
        runs, places = self.vertices.run_m, self.vertices.place
        vertex = np.clip(
            runs.searchsorted(run_m + leaning_m) - 1, self.pieces.first[piece], self.pieces.last[piece] - 1
        )
        share = (run_m - runs[vertex]) / np.maximum(runs[vertex + 1] - runs[vertex], 1e-9)
        return vertex, places[vertex] + np.clip(share, 0, 1) * (places[vertex + 1] - places[vertex])


def chains_of(vertices: Vertices) -> Chains:
    node, (is_first, is_last) = vertices.node, link_ends(vertices.link)
    count = node.max(initial=NONE) + 1
    node_place = vertices.place[bulk.best_rows(node, count, bulk.place_keys(vertices.place))]
    degree = np.bincount(node, 2 - (is_first | is_last), count)
    stops = degree != 2
    # A ring that meets nothing begins at its westernmost vertex.
    joined = bulk.components(count, node[~is_last], node[~is_first])
    stops[np.unique(joined, return_index=True)[1][~bulk.any_of(joined[stops], joined.max(initial=NONE) + 1)]] = True
    cuts = np.flatnonzero(is_first | is_last | stops[node])
    first, last = cuts[~is_last[cuts]], cuts[~is_first[cuts]]

    # Piece `i` is entered by its sides `2i` and `2i + 1`. Each side finds the side by which its chain is entered.
    side_node = node[np.column_stack([first, last]).ravel()]
    through = np.flatnonzero(~stops[side_node])
    one, other = through[np.argsort(side_node[through], kind="stable")].reshape(-1, 2).T
    head = np.arange(len(side_node))
    head[one], head[other] = other ^ 1, one ^ 1
    steps = (~stops[side_node]).astype(np.intp)
    while steps[head].any():
        steps, head = steps + steps[head], head[head]

    inwards = np.column_stack([first + 1, last - 1]).ravel()
    heading = bulk.bearings(bulk.offsets(node_place[side_node], vertices.place[inwards]))
    place = np.empty(len(side_node), np.intp)
    place[np.lexsort((heading, side_node))] = np.arange(len(side_node))
    sides = 2 * np.arange(len(first)) + (place[head[1::2]] < place[head[::2]])
    sides = sides[np.lexsort((steps[sides], place[head[sides]]))]
    begins = bulk.starts(head[sides])
    chain, first, last = np.cumsum(begins) - 1, first[sides // 2], last[sides // 2]
    length_m = np.maximum(vertices.run_m[last] - vertices.run_m[first], 1e-3)
    pieces = Pieces(chain, vertices.link[first], first, last, sides % 2 == 1, np.cumsum(length_m) - length_m, length_m)
    end_piece = np.column_stack([np.flatnonzero(begins), np.flatnonzero(np.roll(begins, -1))])
    end_node = side_node[sides[end_piece] ^ [0, 1]].ravel()
    whole_m = np.bincount(chain, length_m).astype(float).round(3)
    return Chains(vertices, pieces, node_place, end_node, end_piece.ravel(), whole_m)
