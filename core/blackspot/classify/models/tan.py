"""Tree-augmented naive Bayes (Friedman, Geiger and Goldszmidt 1997)."""

from itertools import combinations

import numpy as np
from numpy.typing import NDArray
from scipy.special import xlogy

from blackspot.classify.models.base import Codes, CodesClassifier, Floats
from blackspot.classify.models.cases import blocks, distinct

NO_PARENT = -1


class TanClassifier(CodesClassifier):
    """Each variable depends on the class and on at most one other variable, `parents_[j]`.

    `smoothing` records are added to each cell of each table; a sample weight counts as so many records. A pair of
    variables is counted where both are known. In a new record, a missing or unseen value is summed out exactly.
    """

    def __init__(self, *, smoothing: float = 0.5) -> None:
        self.smoothing = smoothing

    def _learn(self, codes: Codes, classes: NDArray[np.intp], weights: Floats) -> None:
        if not 0 < self.smoothing < np.inf:
            raise ValueError(f"smoothing must be above 0, not {self.smoothing!r}.")
        variables, class_count = codes.shape[1], len(self.classes_)

        def counts(*columns: int) -> Floats:
            """By class, then by each column's category, where all are known."""
            keys, shape = classes, [class_count]
            for column in columns:
                shape.append(self.sizes_[column] + 1)
                keys = keys * shape[-1] + shifted[:, column]
            table = np.bincount(keys, weights, np.prod(shape)).reshape(shape)
            return table[:, *[slice(1, None)] * len(columns)]

        shifted = codes.astype(np.int32) + 1
        gains = np.zeros((variables, variables))
        for first, second in combinations(range(variables), 2):
            gains[first, second] = gains[second, first] = _information(counts(first, second))
        self.order_, self.parents_ = _heaviest_tree(gains / weights.sum())
        self.seen_ = [counts(column).any(axis=0) for column in range(variables)]
        self.prior_ = self._smoothed(counts(), np.ones(class_count, dtype=bool))
        # By class, parent's category and own category. The root's parent has one category.
        self.tables_ = [
            self._smoothed(counts(column)[:, None] if parent == NO_PARENT else counts(parent, column), seen)
            for column, (parent, seen) in enumerate(zip(self.parents_, self.seen_, strict=True))
        ]

    def _smoothed(self, counts: Floats, seen: NDArray[np.bool_]) -> Floats:
        """Shares along the last axis. A variable that was never known gets equal shares, which cancel."""
        padded = counts + self.smoothing * (seen if seen.any() else 1)
        return padded / padded.sum(axis=-1, keepdims=True)

    def _probabilities(self, codes: Codes) -> Floats:
        rows, positions = distinct(codes, self.sizes_)
        joint = np.empty((len(rows), len(self.classes_)))
        for block in blocks(len(rows), len(self.classes_) * int(self.sizes_.sum())):
            joint[block] = self._likelihoods(rows[block]) * self.prior_
        return (joint / joint.sum(axis=1, keepdims=True))[positions]

    def _likelihoods(self, codes: Codes) -> Floats:
        """By row and class, up to a factor a row: each variable tells its parent how likely all below it is."""
        below = []
        for column, seen in zip(codes.T, self.seen_, strict=True):
            possible = (np.arange(len(seen))[:, None] == column) & seen[:, None]
            below.append((possible | ~possible.any(axis=0)).astype(float))
        for variable in self.order_[::-1]:
            message, parent = self.tables_[variable] @ below[variable], self.parents_[variable]
            if parent != NO_PARENT:
                product = below[parent] * message
                below[parent] = product / product.max(axis=(0, 1))
        return message[:, 0].T


def _information(counts: Floats) -> float:
    """Records × the mutual information of two variables given the class, from counts by (class, first, second)."""
    first, second = counts.sum(axis=2), counts.sum(axis=1)
    both, left, right, neither = (xlogy(part, part).sum() for part in (counts, first, second, first.sum(axis=1)))
    return both - left - right + neither


def _heaviest_tree(gains: Floats) -> tuple[list[int], NDArray[np.intp]]:
    """Prim's algorithm from the first variable: the order of joining, and each one's parent. Ties go to the earlier."""
    gains = gains.round(10)
    order, parents = [0], np.full(len(gains), NO_PARENT)
    while len(order) < len(gains):
        offers = gains[order]
        offers[:, order] = -np.inf
        inside, joining = divmod(int(offers.argmax()), len(gains))
        parents[joining] = order[inside]
        order.append(joining)
    return order, parents
