"""The streets as a graph of lawful drives, and the cheapest drives from a node. They depend on no crash."""

from functools import partial
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array
from scipy.sparse.csgraph import dijkstra

from blackspot.store.results import RESULTS
from blackspot.streets import bulk, classes
from blackspot.streets.bulk import Floats
from blackspot.streets.parts import NONE, StreetNetwork

LONGEST_M = 4000
_SIDE_STREET_COST = 2  # so that a route keeps to the main road where a side street would cut a corner


class Tree(NamedTuple):
    """The cheapest drive from one node to each node in reach, with a row for each node.

    `jumps` has the row of each node's parent, then of its 2nd, 4th and 8th ancestor, and so on up to the root, which is
    an extra last row. `changes` counts a drive's changes of road, its start included.
    """

    way: NDArray[np.int32]
    jumps: NDArray[np.unsignedinteger]
    length_m: Floats
    changes: NDArray[np.int16]


class Ways:
    """The directions in which each edge may be driven, in order of `tail` and `head`, the nodes that they join."""

    def __init__(self, network: StreetNetwork) -> None:
        edges, roads, nodes = network.edges, network.roads, len(network.node_junction)
        one_way = roads.one_way[edges.link]
        is_open = classes.is_street(roads.classes)[edges.link] & (edges.start_node != edges.stop_node)
        along, against = np.flatnonzero(is_open & (one_way != -1)), np.flatnonzero(is_open & (one_way != 1))
        edge = np.r_[along, against]
        tail = np.r_[edges.start_node[along], edges.stop_node[against]]
        head = np.r_[edges.stop_node[along], edges.start_node[against]]
        pairs, pair = np.unique(tail * nodes + head, return_inverse=True)
        kept = bulk.best_rows(pair, len(pairs), edges.length_m[edge])
        self.network, self.edge, self.tail, self.head = network, edge[kept], tail[kept], head[kept]
        junction, section, link = edges.junction[self.edge], edges.section[self.edge], edges.link[self.edge]
        self.place = np.where(junction == NONE, len(network.junctions) + section, junction)
        self.link_ranks = classes.ranks(roads.classes)
        self.length_m, self.rank = edges.length_m[self.edge], self.link_ranks[link]
        self.road = np.unique(
            np.where(roads.numbers == "", roads.names, roads.numbers).astype(str), return_inverse=True
        )[1][link]
        costs = self.length_m.clip(min=0.01) * np.where(self.rank == classes.LOCAL, _SIDE_STREET_COST, 1)
        self.graph = csr_array((costs, (self.tail, self.head)), shape=(nodes, nodes))
        self._by_head = np.lexsort((self.tail, self.head))
        self._keys = (self.head * nodes + self.tail)[self._by_head]
        self._in_cache = object()  # as a key, these ways would be weighed again with each tree

    def tree(self, start: int) -> Tree:
        """It is cached, since a back-test or another filter starts from much the same nodes."""
        return RESULTS.get((self._in_cache, start), partial(self._tree, start))

    def _tree(self, start: int) -> Tree:
        _, before = dijkstra(self.graph, indices=start, return_predecessors=True, limit=LONGEST_M)
        nodes = np.flatnonzero(before >= 0)
        way = self._by_head[self._keys.searchsorted(nodes * len(before) + before[nodes])]
        row = np.empty(len(before), np.intp)
        row[nodes], row[start] = np.arange(len(nodes)), len(nodes)
        parent = np.append(row[before[nodes]], len(nodes))
        road = np.append(self.road[way], NONE)
        ancestors = [parent]
        while (above := ancestors[-1].take(ancestors[-1])).min() < len(nodes):
            ancestors.append(above)
        jumps, changes = (
            np.array(ancestors, np.min_scalar_type(len(nodes))),
            (road != road[parent])[:-1].astype(np.int16),
        )
        return Tree(way.astype(np.int32), jumps, along_drives(jumps, self.length_m[way]), along_drives(jumps, changes))


def along_drives(jumps: NDArray[np.unsignedinteger], values: NDArray) -> NDArray:
    """Each drive's total of the values, by pointer jumping. For flags, that is whether it has any."""
    totals = np.concatenate([values, np.zeros(1, values.dtype)])
    for above in jumps:
        totals += totals.take(above, mode="clip")  # which is quicker than checking the rows
    return totals[:-1]
