"""IBk (Aha, Kibler and Albert 1991): the k nearest records vote, with all that are as near as the kth."""

from collections.abc import Callable
from dataclasses import dataclass
from numbers import Integral
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from blackspot.classify.models.base import Codes, CodesClassifier, Floats
from blackspot.classify.models.cases import Cases, Singles, blocks, distinct

# A neighbour's say, from its distance between 0 and 1.
WEIGHTINGS: dict[str, Callable[[Floats], Floats]] = {
    "none": np.ones_like,
    "inverse": lambda distance: 1 / (distance + 0.001),
    "similarity": lambda distance: 1 - distance,
}


@dataclass(eq=False, repr=False, kw_only=True)
class IBkClassifier(CodesClassifier):
    """k nearest neighbours, by the root of the share of variables that differ. A missing value differs from all.

    `k="auto"` takes the least k up to `max_k` with the best leave-one-out accuracy; `k_` is the k in use.
    `k` counts records whatever they weigh, and sample weights scale their votes.
    """

    k: int | Literal["auto"] = 1
    max_k: int = 30
    weighting: Literal["none", "inverse", "similarity"] = "none"

    def _learn(self, codes: Codes, classes: NDArray[np.intp], weights: Floats) -> None:
        name, limit = ("max_k", self.max_k) if self.k == "auto" else ("k", self.k)
        if not isinstance(limit, Integral) or limit < 1:
            raise ValueError(f"{name} must be a whole number from 1 up, not {limit!r}.")
        if self.weighting not in WEIGHTINGS:
            raise ValueError(f"weighting must be one of {', '.join(WEIGHTINGS)}, not {self.weighting!r}.")
        self.cases_: Cases = Cases.of(codes, self.sizes_, classes, weights)
        self.indicators_: Singles = np.ascontiguousarray(self.cases_.indicators(self.cases_.rows).T)
        self.indicators_[self.cases_.missing_slots] = 0
        self.k_: int = int(limit)
        if self.k == "auto":
            kept = weights > 0
            self.accuracy_by_k_ = self._left_out_accuracy(codes[kept], classes[kept], weights[kept])
            self.k_ = int(self.accuracy_by_k_.argmax()) + 1

    def _probabilities(self, codes: Codes) -> Floats:
        rows, positions = distinct(codes)
        totals = np.empty((len(rows), len(self.classes_)))
        for block in blocks(len(rows), len(self.cases_.rows)):
            totals[block] = self._polled(*self._rings(rows[block], self.k_), np.array([self.k_]))[:, 0]
        return (totals / totals.sum(axis=1, keepdims=True))[positions]

    def _left_out_accuracy(self, codes: Codes, classes: NDArray[np.intp], weights: Floats) -> Floats:
        """For each k from 1 to `max_k`, the share of the weight that the other records classify rightly."""
        ks = np.arange(1, self.max_k + 1)
        right = np.zeros(len(ks))
        for block in blocks(len(codes), max(len(self.cases_.rows), len(ks) * len(self.classes_))):
            records, votes = self._rings(codes[block], self.max_k + 1)
            # A record differs from itself where it is missing.
            each, own_ring = np.arange(len(records)), (codes[block] < 0).sum(axis=1)
            records[each, own_ring] -= 1
            votes[each, own_ring, classes[block]] -= weights[block]
            answers = self._polled(records, votes, ks).argmax(axis=2)
            right += (weights[block, None] * (answers == classes[block, None])).sum(axis=0)
        return right / weights.sum()

    def _rings(self, codes: Codes, k: int) -> tuple[Floats, Floats]:
        """Training records by (row, differences), and their votes by (row, differences, class), out to the kth."""
        cases, shape = self.cases_, (len(codes), self.n_features_in_ + 1)
        matches = cases.indicators(codes) @ self.indicators_
        near = np.flatnonzero(matches >= _floor_of_largest(matches, k))
        row, case = np.divmod(near, len(cases.rows))
        ring = row * shape[1] + self.n_features_in_ - matches.ravel()[near].astype(np.intp)
        records, *votes = (
            np.bincount(ring, amounts[case], shape[0] * shape[1]).reshape(shape)
            for amounts in (cases.records, *cases.votes.T)
        )
        return records, np.stack(votes, axis=2)

    def _polled(self, records: Floats, votes: Floats, ks: NDArray[np.intp]) -> Floats:
        """Total votes by (row, k, class)."""
        variables = self.n_features_in_
        last_ring = (records.cumsum(axis=1)[:, None, :variables] < ks[:, None]).sum(axis=2)
        say = WEIGHTINGS[self.weighting](np.sqrt(np.arange(variables + 1) / variables))
        totals = (votes * say[:, None]).cumsum(axis=1)[np.arange(len(votes))[:, None], last_ring]
        # By similarity, a record like no other gets no votes. All records are then its neighbours, and count alike.
        return np.where(totals.any(axis=2, keepdims=True), totals, votes[:, None, -1])


def _floor_of_largest(matches: Singles, k: int) -> Singles:
    """For each row, a number that its k largest all reach: the kth among the maxima of groups, which needs no sort."""
    groups = max(256, 4 * k)
    depth = matches.shape[1] // groups
    tops = matches[:, : depth * groups].reshape(-1, depth, groups).max(axis=1) if depth else matches
    place = max(tops.shape[1] - k, 0)
    return np.partition(tops, place, axis=1)[:, place, None]
