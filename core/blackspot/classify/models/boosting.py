"""C5.0's way of boosting, which is gentler than AdaBoost with records that no tree can get right."""

import numpy as np

from blackspot.classify.models.base import Floats
from blackspot.classify.models.tree import Ints

_USELESS_ERROR = 0.49


class Boosting:
    """The `weights` for each trial. A row may stand for several records, as its first weight says."""

    def __init__(self, classes: Ints, weights: Floats, class_count: int) -> None:
        self.classes, self.weights, self._first = classes, weights, weights
        self._votes = np.zeros((len(classes), class_count), order="F")

    def reweight(self, fitted: Floats, trials_left: int, *, drop: bool) -> bool:
        """Shift weight to the records that these probabilities get wrong, and say if another trial is worthwhile.

        With `drop`, a record loses all its weight if the trials that are left could not outvote its wrong answer.
        """
        rows, answers, weights = np.arange(len(fitted)), fitted.argmax(axis=1), self.weights
        self._votes[rows, answers] += fitted[rows, answers]
        if drop:
            weights = weights * (self._votes.max(axis=1) <= self._votes[rows, self.classes] + trials_left)
        kept = weights > 0
        wrong = kept & (answers != self.classes)
        errors, total = weights[wrong].sum(), weights.sum()
        if not 0 < errors < _USELESS_ERROR * total:
            return False
        # The errors' weight moves halfway to half of the total. Each of them gains alike, whatever it had before.
        moved = (total / 2 - errors) / 2
        gained = self._first * (moved / self._first[wrong].sum())
        weights = np.where(wrong, weights + gained, weights * (1 - moved / (total - errors)))
        self.weights = weights * (self._first[kept].sum() / total)
        return True
