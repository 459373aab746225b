"""A multiway decision tree held in arrays, and the way that records pass down it."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from blackspot.arrays import Columns, ragged
from blackspot.classify.models.base import Codes, Floats

Ints = NDArray[np.intp]
# Column → the codes that pass, where -1 is missing.
Conditions = dict[int, tuple[int, ...]]
NONE = -1
# A part of a record below this is not divided again, which bounds the copies made of a record with many gaps.
LEAST_PART = 0.05


class Records(NamedTuple):
    codes: Codes
    classes: Ints
    weights: Floats
    class_count: int


class Visits(NamedTuple):
    """Where records are in a tree: the fraction `parts[i]` of record `rows[i]` is at `nodes[i]`."""

    rows: Ints
    nodes: Ints
    parts: Floats

    @classmethod
    def at_root(cls, record_count: int) -> "Visits":
        return cls(np.arange(record_count), np.zeros(record_count, dtype=np.intp), np.ones(record_count))

    @classmethod
    def joined(cls, several: Iterable["Visits"]) -> "Visits":
        return cls._make(map(np.concatenate, zip(*several, strict=True)))

    def where(self, wanted: NDArray[np.bool_]) -> "Visits":
        which = wanted.nonzero()[0]
        return Visits(self.rows[which], self.nodes[which], self.parts[which])

    def parted(self, columns: Ints) -> tuple["Visits", "Visits"]:
        """Those at leaves, and the others."""
        at_leaf = columns[self.nodes] == NONE
        return self.where(at_leaf), self.where(~at_leaf)

    def routed(self, codes: Codes, columns: Ints, routes: Ints) -> Ints:
        """The node that each is sent to, or `NONE`. It is quickest if `codes` is stored column by column."""
        return routes[self.nodes, codes.T.take(columns[self.nodes] * len(codes) + self.rows).astype(np.intp)]

    def onward(self, reached: Ints, parents: Ints, shares: Floats) -> "Visits":
        """One step down. `parents` and `shares` describe the nodes `reached`; a record that reached none is divided."""
        moved, lost = Visits(self.rows, reached, self.parts), reached == NONE
        if not lost.any():
            return moved
        strays = self.where(lost)
        first, end = parents.searchsorted(strays.nodes), parents.searchsorted(strays.nodes, "right")
        divided = strays.parts >= LEAST_PART
        starts = first if divided.all() else np.where(divided, first, np.lexsort((-shares, parents))[first])
        source, branch = ragged(np.where(divided, end - first, 1))
        nodes = starts[source] + branch
        spread = Visits(strays.rows[source], nodes, strays.parts[source] * np.where(divided[source], shares[nodes], 1))
        return Visits.joined([moved.where(~lost), spread])


@dataclass(frozen=True, eq=False)
class Tree(Columns):
    """A decision tree. Nodes are numbered level by level from the root, 0, so `parents` ascends.

    Node n tests `columns[n]`, which is `NONE` at a leaf, and sends a code to the node `routes[n, code]`; the last
    route is for a missing value. Where the route is `NONE`, a record is divided among the branches by their `shares`.
    `counts[n]` is the training weight of each class, and `scores[n]` is the score that won the split.
    """

    parents: Ints
    shares: Floats
    counts: Floats
    columns: Ints
    routes: Ints
    scores: Floats

    @property
    def leaves(self) -> Ints:
        return np.flatnonzero(self.columns == NONE)

    def levels(self) -> list[slice]:
        """The nodes at each depth below the root."""
        levels, start = [], 1
        while start < len(self):
            levels.append(slice(start, int(self.parents.searchsorted(start))))
            start = levels[-1].stop
        return levels

    def branch(self, node: int) -> tuple[int, ...]:
        """The codes that its parent sends to a node."""
        routes = self.routes[self.parents[node]]
        return tuple(-1 if code == len(routes) - 1 else code for code in np.flatnonzero(routes == node).tolist())

    def conditions(self, node: int) -> Conditions:
        """The tests that lead to a node, from the root down. A column's second test replaces its first."""
        steps = []
        while node:
            steps.append((int(self.columns[self.parents[node]]), self.branch(node)))
            node = self.parents[node]
        return dict(reversed(steps))

    def cut(self, stops: NDArray[np.bool_]) -> tuple[Self, Ints]:
        """The tree with these nodes made leaves, and the node of it that stands for each of this tree's."""
        holders = np.arange(len(self))
        for level in self.levels():
            above = holders[self.parents[level]]
            holders[level] = np.where(stops[above], above, holders[level])
        kept = holders == np.arange(len(self))
        renumbered = np.append(kept.cumsum() - 1, NONE)
        tree = replace(
            self,
            parents=renumbered[self.parents[kept]],
            shares=self.shares[kept],
            counts=self.counts[kept],
            columns=np.where(stops, NONE, self.columns)[kept],
            routes=np.where(stops[kept, None], NONE, renumbered[self.routes[kept]]),
            scores=self.scores[kept],
        )
        return tree, renumbered[holders]

    def ends(self, codes: Codes) -> Visits:
        """The leaves that these records end at."""
        codes, visits, ends = np.asfortranarray(codes), Visits.at_root(len(codes)), []
        while len(visits.rows):
            ended, visits = visits.parted(self.columns)
            ends.append(ended)
            visits = visits.onward(visits.routed(codes, self.columns, self.routes), self.parents, self.shares)
        return Visits.joined(ends)

    def recounted(self, records: Records, ends: Visits | None = None) -> Self:
        """The same splits, with the class weights of these records. Give their `ends` if they are known."""
        rows, nodes, parts = ends or self.ends(records.codes)
        weights = parts * records.weights[rows]
        counts = class_weights(nodes, records.classes[rows], weights, len(self), records.class_count)
        cells = self.parents[:, None] * records.class_count + np.arange(records.class_count)
        for level in reversed(self.levels()):
            np.add.at(counts.reshape(-1), cells[level].ravel(), counts[level].flatten())
        return replace(self, counts=counts)

    def estimates(self) -> Floats:
        """Each node's class shares, with one more record shared as at its parent, so that small leaves rank sanely."""
        estimates = self.counts / self.counts[0].sum()
        for level in self.levels():
            estimates[level] = smoothed(self.counts[level], estimates[self.parents[level]])
        return estimates

    def probabilities(self, codes: Codes, ends: Visits | None = None) -> Floats:
        rows, nodes, parts = ends or self.ends(codes)
        return np.column_stack([np.bincount(rows, parts * shares[nodes], len(codes)) for shares in self.estimates().T])


def class_weights(nodes: Ints, classes: Ints, weights: Floats, node_count: int, class_count: int) -> Floats:
    """The weight of each class at each node."""
    sums = np.bincount(nodes * class_count + classes, weights, node_count * class_count)
    return sums.reshape(node_count, -1).astype(float, copy=False)


def smoothed(counts: Floats, prior: Floats) -> Floats:
    return (counts + prior) / (counts.sum(axis=-1, keepdims=True) + 1)
