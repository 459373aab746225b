"""CHAID (Kass 1980): a tree whose branches are the groups of categories that chi-squared tests can tell apart."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import chdtrc, gammaln

from blackspot.classify.models.base import Codes, CodesClassifier, Floats
from blackspot.classify.models.growing import ROUNDING, Method, Slots, Tables, condensed, grow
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
        records, effective = condensed(Records(codes, classes, weights, len(self.classes_)))
        slots = Slots.of(records, self.sizes_, self.ordered, self.unknown)
        method = Method(self._loss, self._choose, self.min_parent, groups_missing=True, max_depth=self.max_depth)
        tree, ends = grow(records._replace(weights=effective), slots, method)
        self.tree_ = tree.recounted(records, ends)
        self.p_values_ = np.where(self.tree_.columns == NONE, np.nan, np.exp(-self.tree_.scores))

    def _probabilities(self, codes: Codes) -> Floats:
        return self.tree_.probabilities(codes)

    def _loss(self, one: Floats, other: Floats) -> Floats:
        """The most alike pair goes first. One that a test can tell apart merges only if a group is too small."""
        pair = np.stack(np.broadcast_arrays(one[:-1], other[:-1]), axis=-1)
        statistic, freedom = chi_squared(pair)
        p = np.where(freedom > 0, chdtrc(freedom.clip(1), statistic), 1)
        small = np.minimum(one[-1], other[-1]) < self.min_leaf - ROUNDING
        return np.where((p > self.alpha_merge) | small, -p, np.inf)

    def _choose(self, tables: Tables) -> tuple[Ints, Floats]:
        """Merging stops where no pair may join. The score is minus the logarithm of the adjusted p-value."""
        merging = tables.merging
        steps = np.where(np.isinf(merging.losses), np.arange(len(merging.losses))[:, None], NONE).max(axis=0)
        log_p = np.full(len(steps), np.inf)
        for step in np.unique(steps[steps != NONE]):
            done = np.flatnonzero(steps == step)
            places, cells, groups = merging.groups(done, steps[done])
            cell_counts, at = tables.counts[:-1, cells], places * (step + 2) + groups
            counts = np.array([np.bincount(at, row).reshape(len(done), -1) for row in cell_counts], dtype=float)
            log_p[done] = log_p_value(*chi_squared(counts)) + merging.log_ways[step, done]
        return steps, np.where(log_p <= np.log(self.alpha_split), -log_p, -np.inf)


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
