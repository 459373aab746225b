"""BIC, K2 and BDeu on a coded table, as bnlearn defines them. Higher is better.

pgmpy's own take twenty times as long, and its K2 is wrong when a combination of parents is never observed.
"""

import math
from collections.abc import Iterable, Sequence

import numpy as np
from numpy.typing import NDArray
from scipy.special import gammaln, xlogy

from blackspot.counting.coded import CodedTable
from blackspot.counting.contingency import joint_counts
from blackspot.network.settings import Score

# No variable gets a conditional table larger than this.
MOST_CELLS = 200_000
_LARGEST_KEPT = 5000


def parents_in(arcs: Iterable[tuple[int, int]], child: int) -> tuple[int, ...]:
    return tuple(sorted(parent for parent, other in arcs if other == child))


class Scorer:
    """Scores one table's families. `weights` says how many records each row stands for, if not one."""

    def __init__(self, table: CodedTable, prior: float, weights: NDArray[np.float64] | None = None) -> None:
        self.table, self.prior, self.weights = table, prior, weights
        self.sizes = [len(states) for states in table.states]
        self.records = len(table) if weights is None else float(weights.sum())
        self._counts: dict[tuple[int, ...], NDArray] = {}
        self._scores: dict[tuple[Score, int, tuple[int, ...]], float] = {}

    def counts(self, child: int, parents: Sequence[int]) -> NDArray:
        """A row for each combination of the parents. A family is counted once, whichever of it is the child."""
        family = tuple(sorted((*parents, child)))
        if (counts := self._counts.get(family)) is None:
            counts = joint_counts(self.table, family, self.weights)
            if counts.size <= _LARGEST_KEPT:
                self._counts[family] = counts
        return np.moveaxis(counts, family.index(child), -1).reshape(-1, self.sizes[child])

    def local(self, score: Score, child: int, parents: Iterable[int]) -> float:
        key = (score, child, tuple(sorted(parents)))
        if key not in self._scores:
            too_large = math.prod(self.sizes[column] for column in (child, *key[2])) > MOST_CELLS
            self._scores[key] = -math.inf if too_large else self._local(score, self.counts(child, key[2]))
        return self._scores[key]

    def _local(self, score: Score, counts: NDArray) -> float:
        (combinations, states), totals = counts.shape, counts.sum(axis=1)
        if score == "bic":
            fit = xlogy(counts, counts).sum() - xlogy(totals, totals).sum()
            return float(fit - math.log(self.records) / 2 * combinations * (states - 1))
        each = 1 if score == "k2" else self.prior / counts.size
        # What is never observed adds nothing.
        counts, totals = counts[counts > 0], totals[totals > 0]
        of_cells = gammaln(counts + each).sum() - len(counts) * math.lgamma(each)
        return float(of_cells + len(totals) * math.lgamma(each * states) - gammaln(totals + each * states).sum())

    def total(self, score: Score, arcs: Iterable[tuple[int, int]]) -> float:
        arcs = list(arcs)
        return sum(self.local(score, child, parents_in(arcs, child)) for child in range(len(self.sizes)))

    def mutual_information(self, a: int, b: int) -> float:
        counts = self.counts(b, [a])
        joint, first, second = (xlogy(n, n).sum() for n in (counts, counts.sum(axis=1), counts.sum(axis=0)))
        return float(joint - first - second) / self.records + math.log(self.records)

    def log_likelihood_of(self, others: "Scorer", arcs: Iterable[tuple[int, int]]) -> float:
        """The mean log-likelihood of other records, under the network with this table's Bayesian estimates."""
        total, arcs = 0.0, list(arcs)
        for child in range(len(self.sizes)):
            parents = parents_in(arcs, child)
            counts = self.counts(child, parents)
            smoothed = counts + self.prior / counts.size
            total += float(
                (others.counts(child, parents) * np.log(smoothed / smoothed.sum(axis=1, keepdims=True))).sum()
            )
        return total / others.records
