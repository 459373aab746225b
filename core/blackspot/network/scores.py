"""BIC, K2 and BDeu on a coded table, as bnlearn defines them. Higher is better.

pgmpy's own are far slower, and its K2 is wrong when a combination of parents is never observed.
"""

import copy
import math
from collections.abc import Iterable, Sequence
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from blackspot.network.settings import Score
from blackspot.stats.coded_table import CodedTable
from blackspot.stats.contingency import entropy, joint_counts

# No variable gets a conditional table larger than this.
MOST_CELLS = 200_000
_LARGEST_KEPT, _LARGEST_SHARED, _MOST_SHARING = 5000, 2**16 - 1, 400


def parents_in(arcs: Iterable[tuple[int, int]], child: int) -> tuple[int, ...]:
    return tuple(sorted(parent for parent, other in arcs if other == child))


def _sums(counts: NDArray, cells: NDArray[np.intp], imagined: NDArray[np.float64] | None) -> NDArray[np.float64]:
    """For tables of so many `cells` that lie end to end in `counts`, each one's sum of n log n; or, with `imagined`
    records a in each cell, of log Γ(n + a) - log Γ(a). A score is such a sum for a family, less one for its parents."""
    filled = (counts > 0).nonzero()[0]
    counts, starts = counts[filled].astype(float, copy=False), filled.searchsorted(cells.cumsum() - cells)
    if imagined is None:
        return np.add.reduceat(counts * np.log(counts), starts)
    lengths = np.diff(starts, append=len(counts))
    return np.add.reduceat(_log_gamma(counts + imagined.repeat(lengths)), starts) - lengths * _log_gamma(imagined)


def _log_gamma(values: NDArray[np.float64]) -> NDArray[np.float64]:
    """SciPy's is quicker, but by less than its import takes."""
    return np.fromiter(map(math.lgamma, values.tolist()), float, len(values))


@lru_cache(maxsize=256)
def _margins(sizes: tuple[int, ...]) -> NDArray[np.float64]:
    """The matrix that turns a flattened table of this shape into its margins, end to end."""
    states = np.indices(sizes).reshape(len(sizes), -1)
    return np.hstack([np.eye(size)[own] for size, own in zip(sizes, states, strict=True)])


def _packed(columns: Iterable[int], sizes: Sequence[int], room: int) -> list[tuple[list[int], int]]:
    """Few groups of the columns, each with its combinations of values: at most `room`, unless it is of one column."""
    groups: list[tuple[list[int], int]] = []
    for column in sorted(columns, key=sizes.__getitem__, reverse=True):
        for place, (group, combinations) in enumerate(groups):
            if combinations * sizes[column] <= room:
                groups[place] = [*group, column], combinations * sizes[column]
                break
        else:
            groups.append(([column], sizes[column]))
    return groups


class Scorer:
    """Scores a node given its parents. `weights` says how many records each row stands for, if not one."""

    def __init__(self, table: CodedTable, prior: float, weights: NDArray[np.float64] | None = None) -> None:
        self.table, self.prior, self.weights = table, prior, weights
        self.sizes = [len(states) for states in table.states]
        self.records = len(table) if weights is None else float(weights.sum())
        self._counts: dict[tuple[int, ...], NDArray] = {}
        self._stacks: dict[tuple[tuple[int, ...], tuple[int, ...]], tuple[NDArray, list[int]]] = {}
        self._scores: dict[tuple[Score, int, frozenset[int]], float] = {}

    def for_a_search(self) -> "Scorer":
        """A Scorer that shares these counts, but whose thousands of remembered scores go when the search ends."""
        own = copy.copy(self)
        own._scores = {}
        return own

    def _joint(self, columns: tuple[int, ...]) -> NDArray:
        if (counts := self._counts.get(columns)) is None:
            counts = joint_counts(self.table, columns, self.weights)
            if counts.size <= _LARGEST_KEPT:
                self._counts[columns] = counts
        return counts

    def _stacked(self, family: tuple[int, ...], others: tuple[int, ...]) -> tuple[NDArray, list[int]]:
        """The family's table for each value of each of `others`, along a first axis; and the order of the others.
        Several of them share one pass over the records, as a larger table whose margins are then taken."""
        if (family, others) not in self._stacks:
            shape = [self.sizes[column] for column in family]
            cells = math.prod(shape)
            room = min(min(len(self.table), _LARGEST_SHARED) // cells, _MOST_SHARING)
            groups, parts = _packed(others, self.sizes, room), []
            of_family = self._cells(family, np.zeros(len(self.table), np.uint16))
            for group, combinations in groups:
                counts = np.bincount(self._cells(group, of_family), self.weights, combinations * cells)
                rows = counts.reshape(cells, combinations)
                parts.append(rows @ _margins(tuple([self.sizes[i] for i in group])) if len(group) > 1 else rows)
            order = [other for group, _ in groups for other in group]
            stack = np.concatenate([part.T for part in parts]).reshape(-1, *shape)
            self._stacks[family, others], self._counts[family] = (
                (stack, order),
                stack[: self.sizes[order[0]]].sum(axis=0),
            )
        return self._stacks[family, others]

    def _cells(self, columns: Sequence[int], within: NDArray[np.uint16]) -> NDArray[np.uint16]:
        """Each record's cell, when the cell that it is `within` is divided by further columns."""
        cells = within.copy()
        for column in columns:
            cells *= self.sizes[column]
            np.add(cells, self.table.codes[:, column], out=cells, casting="unsafe")
        return cells

    def counts(self, child: int, parents: Sequence[int]) -> NDArray:
        """The child's counts, with a row for each combination of the parents, in their columns' order."""
        family = tuple(sorted((*parents, child)))
        return np.moveaxis(self._joint(family), family.index(child), -1).reshape(-1, self.sizes[child])

    def probabilities(self, child: int, parents: Sequence[int]) -> NDArray[np.float64]:
        """`counts` as conditional probabilities, with the prior's imagined records spread evenly over the cells."""
        counts = self.counts(child, parents)
        smoothed = counts + self.prior / counts.size
        return smoothed / smoothed.sum(axis=1, keepdims=True)

    def local(self, score: Score, child: int, parents: Iterable[int]) -> float:
        parents = frozenset(parents)
        if (found := self._scores.get((score, child, parents))) is None:
            combinations = math.prod([self.sizes[column] for column in parents])
            if combinations * self.sizes[child] > MOST_CELLS:
                return -math.inf
            family = tuple(sorted((*parents, child)))
            [found] = self._scored(score, self._joint(family), family.index(child), [combinations])
            self._scores[score, child, parents] = found
        return found

    def local_with_each(
        self, score: Score, child: int, parents: frozenset[int], others: Sequence[int]
    ) -> dict[int, float]:
        """`local`, with each of `others` in turn as one more parent. The smaller tables are scored all at once."""
        combinations = math.prod([self.sizes[column] for column in parents])
        small = [other for other in others if combinations * self.sizes[child] * self.sizes[other] <= _LARGEST_KEPT]
        if small:
            family = tuple(sorted((*parents, child)))
            counts, order = self._stacked(family, tuple(small))
            each = [combinations * self.sizes[other] for other in order]
            for other, found in zip(order, self._scored(score, counts, 1 + family.index(child), each), strict=True):
                self._scores[score, child, parents | {other}] = found
        return {other: self.local(score, child, parents | {other}) for other in others}

    def _scored(self, score: Score, counts: NDArray, axis: int, combinations: Sequence[int]) -> list[float]:
        """The scores of families whose tables lie end to end in `counts`. The child is along `axis`, and each family's
        parents have so many `combinations`."""
        states, families = counts.shape[axis], len(combinations)
        cells = np.array([*(each * states for each in combinations), *combinations])
        imagined = (
            self.prior / cells if score == "bdeu" else np.repeat([1.0, states], families) if score == "k2" else None
        )
        sums = _sums(np.concatenate([counts, counts.sum(axis=axis)], axis=None), cells, imagined).tolist()
        penalty = math.log(self.records) / 2 * (states - 1) if score == "bic" else 0
        return [sums[i] - sums[families + i] - penalty * each for i, each in enumerate(combinations)]

    def total(self, score: Score, arcs: Iterable[tuple[int, int]]) -> float:
        arcs = list(arcs)
        return sum(self.local(score, child, parents_in(arcs, child)) for child in range(len(self.sizes)))

    def mutual_information(self, a: int, b: int) -> float:
        counts = self._joint((min(a, b), max(a, b)))
        return (entropy(counts.sum(axis=0)) + entropy(counts.sum(axis=1)) - entropy(counts)) / self.records

    def log_likelihood_of(self, others: "Scorer", arcs: Iterable[tuple[int, int]]) -> float:
        """The mean log-likelihood of other records, under the network with this table's Bayesian estimates."""
        total, arcs = 0.0, list(arcs)
        for child in range(len(self.sizes)):
            parents = parents_in(arcs, child)
            total += float((others.counts(child, parents) * np.log(self.probabilities(child, parents))).sum())
        return total / others.records
