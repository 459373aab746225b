"""A tree in the style of Quinlan's C5.0, written afresh from the methods of C4.5 and its successor."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from blackspot.classify.models.base import Codes, CodesClassifier, Floats
from blackspot.classify.models.boosting import Boosting
from blackspot.classify.models.growing import ROUNDING, Method, Slots, Tables, condensed, grow
from blackspot.classify.models.pruning import pruned
from blackspot.classify.models.rule_set import RuleSet, rule_set
from blackspot.classify.models.tree import Ints, Records, Tree

# The test of a boosted tree's split grows stricter between these numbers of records for each class, as in C5.0.
_FEW_AND_MANY_A_CLASS = (500, 1000)
# In boosting, a node is split only if it outweighs so many of the first tree's mean leaves (C5.0's ratio). A first
# tree counts as having at least _LEAST_LEAVES, since a dominant class prunes it to nothing.
_LEAVES_IN_A_SPLIT, _LEAST_LEAVES = 1.5 / 1.1, 64


@dataclass(eq=False, repr=False, kw_only=True)
class C50Classifier(CodesClassifier):
    """A C5.0-style tree: multiway splits on groups of categories, chosen by gain ratio, then pruned.

    A lower `confidence` prunes more. A split needs two branches of `min_leaf` records. `costs[i][j]` is the cost of
    answering `classes_[j]` when the truth is `classes_[i]`; it moves `predict`, while the probabilities keep their
    meaning. `trials` above 1 boosts, and `rules` turns each tree into a rule set. In `ordered` columns only neighbours
    are grouped, and their `unknown` code floats. After `fit`, `members_` holds each trial's tree or rule set, and
    `tree_` is the first trial's tree.
    """

    ordered: Sequence[int] = ()
    unknown: Mapping[int, int] | None = None
    confidence: float = 0.25
    min_leaf: float = 2
    costs: ArrayLike | None = None
    trials: int = 1
    rules: bool = False

    def predict(self, X: ArrayLike) -> NDArray[Any]:
        cheapest = self.decide(self.predict_proba(X))
        return self.classes_[cheapest]

    def decide(self, probabilities: Floats) -> Ints:
        """For each row, the position in `classes_` of the answer with the least expected cost."""
        return probabilities.argmax(axis=1) if self.costs is None else (probabilities @ self.costs_).argmin(axis=1)

    def _learn(self, codes: Codes, classes: Ints, weights: Floats) -> None:
        if not 0 < self.confidence < 1:
            raise ValueError(f"confidence must be between 0 and 1, not {self.confidence}.")
        if self.trials < 1:
            raise ValueError(f"trials must be at least 1, not {self.trials}.")
        self.costs_ = _checked_costs(self.costs, len(self.classes_))
        trees, members = zip(*self._trials(Records(codes, classes, weights, len(self.classes_))), strict=True)
        self.tree_: Tree = trees[0]
        self.members_: tuple[Tree | RuleSet, ...] = members

    def _probabilities(self, codes: Codes) -> Floats:
        return np.mean([member.probabilities(codes) for member in self.members_], axis=0)

    def _trials(self, records: Records) -> Iterator[tuple[Tree, Tree | RuleSet]]:
        """Costs and boosting reweight the records to shape a tree. It is then recounted with the weights as given."""
        records, weights = condensed(records, 1 if self.costs is None else self.costs_.sum(axis=1)[records.classes])
        slots = Slots.of(records, self.sizes_, self.ordered, self.unknown)
        boosting, total = Boosting(records.classes, weights, records.class_count), weights.sum()
        method = self._method(total / records.class_count)
        for trial in range(1, self.trials + 1):
            weighted = records._replace(weights=boosting.weights)
            tree, ends = pruned(*grow(weighted, slots, method), self.confidence)
            rules = rule_set(tree, weighted, confidence=self.confidence, min_leaf=self.min_leaf) if self.rules else None
            recounted = tree.recounted(records, ends)
            yield recounted, rules.recounted(records) if rules else recounted
            if trial == self.trials:
                return
            fitted = rules.probabilities(records.codes) if rules else tree.probabilities(records.codes, ends)
            if not boosting.reweight(fitted, self.trials - trial, drop=trial > self.trials / 2):
                return
            if trial == 1:  # later trees are held to about the size of this one
                usual_leaf = total / max(len(tree.leaves), _LEAST_LEAVES)
                method = replace(method, least_weight=max(method.least_weight, _LEAVES_IN_A_SPLIT * usual_leaf))

    def _method(self, records_a_class: float) -> Method:
        """Boosting seeks out noise. So among many records, its gains pay for naming the column, and give up their
        bias, which is half the degrees of freedom. `charges[s]` is the sum of those for s + 2 groups."""
        freedom = (len(self.classes_) - 1) * np.arange(1, self.sizes_.max() + 1)
        caution = np.interp(records_a_class, _FEW_AND_MANY_A_CLASS, (0, 1)) if self.trials > 1 else 0
        charges = caution * (np.log(len(self.sizes_)) + freedom / 2)
        return Method(_information_lost, partial(self._choose, charges), 2 * self.min_leaf)

    def _choose(self, charges: Floats, tables: Tables) -> tuple[Ints, Floats]:
        """Each table's grouping with the best gain ratio, and that ratio. Information is in nats × weight.

        A grouping holds what the joins still to come will lose, so each measure is a running sum over the steps.
        """
        merging, (one, other) = tables.merging, tables.merging.weights
        both, least = one + other, self.min_leaf - ROUNDING
        # The best of many groupings gains by chance, so the gain pays for naming the one chosen.
        gains = merging.losses.cumsum(axis=0) - merging.log_ways - charges[: len(one), None]
        split_information = _mixing(one, other).cumsum(axis=0) + _mixing(both[0], tables.missing)
        large = ((one >= least).astype(int) + (other >= least) - (both >= least)).cumsum(axis=0) + (both[0] >= least)
        ratios = np.where((gains > ROUNDING) & (large >= 2), gains / np.maximum(split_information, ROUNDING), 0)
        steps, each = ratios.argmax(axis=0), np.arange(len(tables.nodes))
        ratio = ratios[steps, each]
        gain = np.where(ratio > 0, gains[steps, each], 0)
        # Only a split with at least the average gain competes, since a lopsided one has a high ratio for no merit.
        average = np.bincount(tables.nodes, gain) / np.maximum(np.bincount(tables.nodes, gain > 0), 1)
        return steps, np.where((gain > 0) & (gain >= average[tables.nodes] - ROUNDING), ratio, -np.inf)


def _x_log_x(weights: Floats) -> Floats:
    return weights * np.log(weights + 1e-300)


def _mixing(one: Floats, other: Floats) -> Floats:
    """The information needed to tell two weights apart once they are mixed."""
    return _x_log_x(one + other) - _x_log_x(one) - _x_log_x(other)


def _information_lost(one: Floats, other: Floats) -> Floats:
    mixing = _mixing(one, other)
    return mixing[-1] - mixing[:-1].sum(axis=0)


def _checked_costs(costs: ArrayLike | None, class_count: int) -> Floats:
    if costs is None:
        return 1 - np.eye(class_count)
    matrix = np.asarray(costs, dtype=float)
    if matrix.shape != (class_count, class_count):
        raise ValueError(f"costs needs a row and a column for each of {class_count} classes, not {matrix.shape}.")
    if not np.isfinite(matrix).all() or matrix.min() < 0 or matrix.diagonal().any() or not matrix.any(axis=1).all():
        raise ValueError("costs needs zeros on its diagonal, nothing negative, and a cost above zero in each row.")
    return matrix
