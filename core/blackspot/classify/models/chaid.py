"""CHAID (Kass 1980): a tree whose branches are the groups of categories that chi-squared tests can tell apart."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.special import chdtrc, gammaln

from blackspot.classify.models.base import Codes, CodesClassifier, Floats
from blackspot.classify.models.growing import Method, categories_in_order, effective, grow
from blackspot.classify.models.merging import stages
from blackspot.classify.models.tree import NONE, Ints, Records

TINY = 1e-300


@dataclass(eq=False, repr=False, kw_only=True)
class ChaidClassifier(CodesClassifier):
    """A CHAID tree. Categories merge while their p-value is above `alpha_merge`, or a group weighs under `min_leaf`.

    A node of at least `min_parent` records splits on the variable with the least Bonferroni-adjusted p-value, if that
    is at most `alpha_split`. In `ordered` columns only neighbours merge; their `unknown` code floats, as does a
    missing value. After `fit` there is `tree_`, and `p_values_` has the adjusted p-value of each node that splits.
    """

    ordered: Sequence[int] = ()
    unknown: Mapping[int, int] | None = None
    alpha_merge: float = 0.05
    alpha_split: float = 0.05
    max_depth: int | None = 6
    min_parent: float = 30
    min_leaf: float = 10

    def _learn(self, codes: Codes, classes: Ints, weights: Floats) -> None:
        if not (0 < self.alpha_merge <= 1 and 0 < self.alpha_split <= 1):
            raise ValueError(f"Each alpha must be above 0 and at most 1, not {self.alpha_merge}, {self.alpha_split}.")
        records = Records(codes, classes, weights, len(self.classes_))
        in_order = categories_in_order(self.sizes_, self.ordered, self.unknown)
        method = Method(self._group, self._score, self.min_parent, self.max_depth)
        self.tree_ = grow(records._replace(weights=effective(weights)), in_order, method).recounted(records)
        self.p_values_ = np.where(self.tree_.columns == NONE, np.nan, np.exp(-self.tree_.scores))

    def _probabilities(self, codes: Codes) -> Floats:
        return self.tree_.probabilities(codes)

    def _loss(self, one: Floats, other: Floats) -> Floats:
        """The most alike pair goes first. One that a test can tell apart merges only if a group is too small."""
        pair = np.stack(np.broadcast_arrays(one, other), axis=-1)
        statistic, freedom = chi_squared(pair)
        p = np.where(freedom > 0, chdtrc(freedom.clip(1), statistic), 1)
        small = np.minimum(one.sum(axis=0), other.sum(axis=0)) < self.min_leaf
        return np.where((p > self.alpha_merge) | small, -p, np.inf)

    def _group(self, tables: Floats, in_order: NDArray[np.bool_]) -> tuple[Ints, Floats]:
        groups, log_p = np.full(in_order.shape, NONE), np.full(len(in_order), np.inf)
        for stage in stages(tables, in_order, self._loss):
            done = np.isinf(stage.least_loss) & np.isinf(log_p[stage.tables])
            if done.any():
                groups[stage.tables[done]] = stage.groups[done]
                log_p[stage.tables[done]] = log_p_value(*chi_squared(stage.counts[:, done])) + stage.log_ways[done]
        return groups, log_p

    def _score(self, measures: Floats) -> Floats:
        return np.where(measures[0] <= np.log(self.alpha_split), -measures[0], -np.inf)


def chi_squared(counts: Floats) -> tuple[Floats, Ints]:
    """Pearson's statistic and its degrees of freedom, for class × … × group. An absent class is left out."""
    classes, groups = counts.sum(axis=-1, keepdims=True), counts.sum(axis=0)
    expected = classes * (groups / groups.sum(axis=-1, keepdims=True))
    statistic = (np.square(counts - expected) / np.maximum(expected, TINY)).sum(axis=0).sum(axis=-1)
    return statistic, (np.count_nonzero(classes[..., 0], axis=0) - 1) * (counts.shape[-1] - 1)


def log_p_value(statistic: Floats, freedom: Ints) -> Floats:
    """The log of a chi-squared p-value. Where that underflows to 0, the tail's asymptotic series is used."""
    p = chdtrc(freedom, statistic)
    log_p, far = np.log(np.maximum(p, TINY)), p < TINY
    a, x = freedom[far] / 2, statistic[far] / 2
    series = 1 + np.cumprod((a - np.arange(1, 30)[:, None]) / x, axis=0).sum(axis=0)
    log_p[far] = (a - 1) * np.log(x) - x - gammaln(a) + np.log(series)
    return log_p
