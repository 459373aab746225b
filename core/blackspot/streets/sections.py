"""Cutting the streets between junctions into sections, and the whole network into edges."""

from dataclasses import dataclass

import numpy as np
import shapely
from numpy.typing import NDArray

from blackspot.arrays import ragged
from blackspot.store.queries.layers import Roads
from blackspot.streets import bulk, classes
from blackspot.streets.bulk import Flags, Floats, Points, Rows, Texts
from blackspot.streets.chains import Chains
from blackspot.streets.junctions import Layout
from blackspot.streets.parts import NONE, Edges

TOWN_M, OPEN_ROAD_M = 400, 800
# A road is open if it is a motorway, or is this fast, or runs this far without meeting another.
_OPEN_KMH, _OPEN_RUN_M = 80, 1200
_SCRAP_M = 100


@dataclass(frozen=True, eq=False)
class Cuts:
    """Sections before they are named. Each is `part` (from 0) of the `parts` into which its chain was cut.

    `travel` is the direction of traffic on a one-way section, and else 0. `dead_end` says that it has one.
    """

    ids: Texts
    start_junction: Rows
    stop_junction: Rows
    part: Rows
    parts: Rows
    chain: Rows
    middle: Points
    link: Rows
    travel: Points
    dead_end: Flags
    end_section: Rows  # of each end of each chain


def cut(roads: Roads, chains: Chains, layout: Layout) -> tuple[Cuts, Edges, Rows]:
    """The sections, the edges, and the junction of each of the edges' nodes."""
    link, inside = chains.pieces.link, layout.chain_junction != NONE
    fast = (roads.limit_kmh >= _OPEN_KMH) | (classes.ranks(roads.classes) == classes.MOTORWAY)
    longest_m = np.where((chains.mean(fast[link]) > 0.5) | (chains.length_m > _OPEN_RUN_M), OPEN_ROAD_M, TOWN_M)
    parts = np.where(inside, 1, np.ceil(chains.length_m / longest_m)).astype(np.intp)
    chain, part = ragged(parts)
    length_m = (chains.length_m / parts)[chain]
    end_part = np.column_stack([np.cumsum(parts) - parts, np.cumsum(parts) - 1]).ravel()
    end_junction = layout.node_junction[chains.end_node]

    # Where a road only splits around an island or into two carriageways, the scraps join a neighbouring section.
    split = np.flatnonzero((end_junction == NONE) & (chains.degree[chains.end_node] > 2))
    split = split[np.argsort(chains.end_node[split], kind="stable")]
    one, other = (np.concatenate(each) for each in ([split[:-1], split[:-2]], [split[1:], split[2:]]))
    one, other = (end_part[each[chains.end_node[one] == chains.end_node[other]]] for each in (one, other))
    order = np.lexsort((other, one, (length_m[one] + length_m[other]).round(1)))

    def fits(pairs: Rows, a: Floats, b: Floats) -> Flags:
        return (np.minimum(a, b) < _SCRAP_M) & (a + b <= longest_m[chain[one[order[pairs]]]] + _SCRAP_M)

    group = bulk.merged(length_m, one[order], other[order], np.add, fits)
    is_first = (group == np.arange(len(group))) & ~inside[chain]
    section, count = np.where(inside[chain], NONE, (np.cumsum(is_first) - 1)[group]), int(is_first.sum())
    outside, end_section = np.flatnonzero(section != NONE), section[end_part]
    main = outside[bulk.best_rows(section[outside], count, -length_m[outside].round(1))]

    meeting = np.flatnonzero((end_section != NONE) & (end_junction != NONE))
    low, high = (
        np.append(meeting, NONE)[
            bulk.best_rows(end_section[meeting], count, way * end_junction[meeting], way * meeting)
        ]
        for way in (1, -1)
    )
    low, high = np.minimum(low, high), np.maximum(low, high)
    whole = np.bincount(section[outside], minlength=count) == 1
    once = (low == high) | (~whole & (end_junction[low] == end_junction[high]))
    start, stop = (
        np.where((end == NONE) | (once & (low % 2 != side)), NONE, end_junction[end])
        for side, end in enumerate((low, high))
    )

    before, middle, after = (chains.at(chain[main], (part[main] + at) * length_m[main])[1] for at in (0, 0.5, 1))
    flow = chains.mean(np.nan_to_num(roads.one_way[link]) * np.where(chains.pieces.backwards, -1, 1))[chain[main]]
    travel = np.where(np.abs(flow) > 0.9, np.sign(flow), 0) * bulk.unit(bulk.offsets(before, after))
    dead_end = bulk.any_of(end_section[chains.degree[chains.end_node] == 1], count)
    # Chains are in order of their first node and their direction from it, which tells apart those with equal ends.
    nth = np.arange(len(chains)) - chains.end_node[::2].searchsorted(chains.end_node[::2])
    keys = bulk.place_keys(chains.node_place[chains.end_node]).reshape(-1, 2)[chain[main]]
    ids = bulk.identifiers("S", *keys.T, nth[chain[main]], part[main])

    edges, node_junction = _edges(roads, chains, layout, chain, part, length_m, section)
    own = np.flatnonzero(edges.section != NONE)
    pairs, pair = np.unique(edges.section[own] * len(roads) + edges.link[own], return_inverse=True)
    longest = bulk.best_rows(pairs // len(roads), count, -np.bincount(pair, edges.length_m[own]).round(2))
    described = (part[main], parts[chain[main]], chain[main], middle, pairs[longest] % len(roads), travel, dead_end)
    return Cuts(ids, start, stop, *described, end_section), edges, node_junction


def section_lines(edges: Edges, count: int) -> NDArray[np.object_]:
    """Each section's line, which has several parts where the road splits."""
    own = np.flatnonzero(edges.section != NONE)
    own = own[np.argsort(edges.section[own], kind="stable")]
    section, lines = edges.section[own], np.empty(count, object)
    lines[section] = edges.lines[own]
    several = np.bincount(section, minlength=count) > 1
    if several.any():
        rows = several[section]
        joined = shapely.multilinestrings(edges.lines[own[rows]], indices=(np.cumsum(several) - 1)[section[rows]])
        lines[several] = shapely.line_merge(joined)
    return lines


def _edges(
    roads: Roads, chains: Chains, layout: Layout, chain: Rows, part: Rows, length_m: Floats, section: Rows
) -> tuple[Edges, Rows]:
    """Cut the pieces where the parts of their chains begin."""
    pieces, vertices = chains.pieces, chains.vertices
    cut_m = (chains.begin_m[chain] + part * length_m)[part > 0]
    # A cut within a centimetre of a piece's end is made there.
    within = pieces.begin_m.searchsorted(cut_m) - 1
    into_m = cut_m - pieces.begin_m[within]
    needed = (into_m > 0.01) & (into_m < pieces.length_m[within] - 0.01)
    piece = np.insert(np.arange(len(pieces.link)), within[needed] + 1, within[needed])
    low_m = np.insert(np.zeros(len(pieces.link)), within[needed] + 1, into_m[needed])
    begins = bulk.starts(piece)
    ends = np.roll(begins, -1)
    high_m = np.where(ends, pieces.length_m[piece], np.roll(low_m, -1))
    of, back = pieces.chain[piece], pieces.backwards[piece]
    along_m = pieces.begin_m[piece] + (low_m + high_m) / 2 - chains.begin_m[of]
    first_part = chain.searchsorted(of)
    own = np.minimum(first_part + (along_m / length_m[first_part]).astype(np.intp), chain.searchsorted(of, "right") - 1)

    first, last, link = pieces.first[piece], pieces.last[piece], pieces.link[piece]
    new = len(chains.node_place) + np.arange(len(piece))
    entry = np.where(begins, vertices.node[np.where(back, last, first)], new)
    leaving = np.where(ends, vertices.node[np.where(back, first, last)], new + 1)
    used, nodes = np.unique(np.where(back, [leaving, entry], [entry, leaving]), return_inverse=True)
    run_m = vertices.run_m[first] + np.where(back, pieces.length_m[piece] - [high_m, low_m], [low_m, high_m])
    zero_m = vertices.run_m[vertices.link.searchsorted(link)]
    whole_m = vertices.run_m[vertices.link.searchsorted(link, "right") - 1]
    start_m, stop_m = (run_m - zero_m) * roads.length_m[link] / (whole_m - zero_m)
    junction = layout.chain_junction[of]
    edges = Edges(link, start_m, stop_m, nodes[0], nodes[1], junction, section[own], chains.lines(piece, *run_m))
    node_junction = np.append(layout.node_junction, NONE)[np.minimum(used, len(chains.node_place))]
    node_junction[nodes[:, junction != NONE]] = junction[junction != NONE]
    return edges, node_junction
