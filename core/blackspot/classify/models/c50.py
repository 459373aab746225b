"""A tree in the style of Quinlan's C5.0, written from the published accounts of C4.5 and its successor."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from blackspot.classify.models.base import Codes, CodesClassifier, Floats
from blackspot.classify.models.growing import ROUNDING, Method, Slots, Tables, condensed, grow
from blackspot.classify.models.pruning import pruned
from blackspot.classify.models.rule_set import RuleSet, rule_set
from blackspot.classify.models.tree import Ints, Records, Tree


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
        method = Method(_information_lost, self._choose, 2 * self.min_leaf)
        for trial in range(1, self.trials + 1):
            weighted = records._replace(weights=weights)
            tree, ends = pruned(*grow(weighted, slots, method), self.confidence)
            rules = rule_set(tree, weighted, confidence=self.confidence, min_leaf=self.min_leaf) if self.rules else None
            recounted = tree.recounted(records, ends)
            yield recounted, rules.recounted(records) if rules else recounted
            if trial == self.trials:
                return
            fitted = rules.probabilities(records.codes) if rules else tree.probabilities(records.codes, ends)
            wrong = fitted.argmax(axis=1) != records.classes
            error = np.average(wrong, weights=weights)
            if not 0 < error < 0.5 - ROUNDING:
                return
            # AdaBoost.M1: the records that this trial got wrong carry half of the next one's weight.
            weights = weights / np.where(wrong, 2 * error, 2 * (1 - error))

    def _choose(self, tables: Tables) -> tuple[Ints, Floats]:
        """Each table's grouping with the best gain ratio, and that ratio. Information is in nats × weight.

        A grouping holds what the joins still to come will lose, so each measure is a running sum over the steps.
        """
        merging, (one, other) = tables.merging, tables.merging.weights
        both, least = one + other, self.min_leaf - ROUNDING
        # The best of many groupings gains by chance, so the gain pays for naming the one chosen.
        gains = merging.losses.cumsum(axis=0) - merging.log_ways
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
