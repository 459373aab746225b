"""How far the records that meet some evidence should be shrunk towards the network's answer.

The network borrows from all the records, but misses links that its score could not pay for. The plain count misses
nothing, but is noisy. The estimate is (count + strength × the network's probability) / (records + strength), so the
network counts as `strength` records. The strength is chosen by cross-validation.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from blackspot.network.learning import Network
from blackspot.network.model import MOST_CELLS_IN_A_STEP, Factor, factors_of, largest_step, with_ancestors
from blackspot.network.scores import Scorer
from blackspot.stats.coded_table import CodedTable
from blackspot.stats.distinct_rows import distinct_rows
from blackspot.store.results import always_cached

Floats = NDArray[np.float64]
STRENGTHS = 2.0 ** np.arange(-2, 14.5, 0.5)
FOLDS, MOST_CRASHES = 5, 50_000


def shrunk(counts: NDArray, records: NDArray | int, probabilities: Floats, strength: Floats | float) -> Floats:
    return np.asarray((counts + strength * probabilities) / (records + strength))


@dataclass(frozen=True, eq=False)
class Fitted:
    """A network's probabilities, from some of its records."""

    network: Network
    factors: list[Factor]
    shares_of_pool: list[Floats]

    def conditional(self, named: CodedTable, ask: Sequence[int], given: Sequence[int]) -> Floats:
        """For each record, the probability of its own values of `ask`, given its own values of `given`."""
        found = self._marginal(named, [*ask, *given]) / self._marginal(named, given)
        for column in ask:
            found *= self.shares_of_pool[column][named.codes[:, column]]
        return found

    def _marginal(self, named: CodedTable, columns: Sequence[int]) -> Floats:
        """Variable elimination for many records at once, along one more axis. Records that are alike count once."""
        codes = {column: self.network.sample.pools[column][named.codes[:, column]] for column in columns}
        row_of, examples, _ = distinct_rows(codes.values(), len(named))
        needed = [self.factors[child] for child in sorted(with_ancestors(self.factors, columns))]
        step = largest_step([{*family} - {*columns} for _, family in needed], self.network.sample.scorer.sizes)
        at_once = max(1, MOST_CELLS_IN_A_STEP // 4 // max(step, 1))
        records_axis, found = len(self.factors), []
        for rows in np.array_split(examples, -(-len(examples) // at_once)):
            factors = [(np.ones(len(rows)), [records_axis])]
            for table, family in needed:
                seen, free = [c for c in family if c in codes], [c for c in family if c not in codes]
                table = table.transpose([family.index(c) for c in (*seen, *free)])
                factors.append((table[tuple(codes[c][rows] for c in seen)], [records_axis] * bool(seen) + free))
            operands: list[Any] = [part for factor in factors for part in factor]
            found.append(np.einsum(*operands, [records_axis], optimize=("greedy", MOST_CELLS_IN_A_STEP)))
        return np.concatenate(found)[row_of]


def fitted(network: Network, rows: NDArray[np.intp]) -> Fitted:
    sample = network.sample
    factors = factors_of(Scorer(sample.table.take(rows), sample.settings.prior), network.arcs)
    return Fitted(network, factors, sample.shares_of_pool_in(sample.named.take(rows)))


def matching(named: CodedTable, is_held_out: NDArray[np.bool_], columns: Sequence[int]) -> NDArray[np.intp]:
    """For each held-out record, how many of the others have its values of the columns."""
    row_of, examples, _ = distinct_rows((named.codes[:, column] for column in columns), len(named))
    return np.bincount(row_of[~is_held_out], minlength=len(examples))[row_of[is_held_out]]


@always_cached
def _folds(network: Network) -> tuple[CodedTable, list[tuple[NDArray[np.bool_], Fitted]]]:
    """The records that take part; and for each fold, which of them it holds out and the network of the others."""
    sample = network.sample
    crashes = len(sample.crash_sizes)
    drawn = np.random.default_rng(sample.settings.seed).choice(crashes, min(crashes, MOST_CRASHES), replace=False)
    fold_of_crash = np.full(crashes, -1, dtype=np.int8)
    fold_of_crash[drawn] = np.arange(len(drawn)) % FOLDS
    folds = fold_of_crash[sample.crash_of_record]
    rows = np.flatnonzero(folds >= 0)
    held_out = [folds[rows] == fold for fold in range(min(FOLDS, crashes))]
    return sample.named.take(rows), [(own, fitted(network, rows[~own])) for own in held_out]


@always_cached
def strength_for(network: Network, ask: tuple[int, ...], given: tuple[int, ...]) -> float:
    """The shrinkage strength that best predicts held-out crashes' values of `ask` from their values of `given`.

    One strength serves all the values that could be given, since those with few records could not choose their own.
    """
    named, folds = _folds(network)
    log_likelihoods = np.zeros(len(STRENGTHS))
    for is_held_out, others in folds:
        counts, records = matching(named, is_held_out, [*ask, *given]), matching(named, is_held_out, given)
        probabilities = others.conditional(named.take(is_held_out), ask, given)
        log_likelihoods += np.log(shrunk(counts, records, probabilities, STRENGTHS[:, None])).sum(axis=1)
    # In a tie, as when no held-out crash has any match, the network is trusted.
    return float(STRENGTHS[::-1][log_likelihoods[::-1].round(9).argmax()])
