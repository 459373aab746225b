"""A tree in the style of Quinlan's C5.0, written from the published accounts of C4.5 and its successor."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from blackspot.classify.models.base import Codes, CodesClassifier, Floats
from blackspot.classify.models.growing import Method, categories_in_order, effective, grow
from blackspot.classify.models.merging import stages
from blackspot.classify.models.pruning import pruned
from blackspot.classify.models.rule_set import RuleSet, rule_set
from blackspot.classify.models.tree import NONE, Ints, Records, Tree

ROUNDING = 1e-9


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
        in_order = categories_in_order(self.sizes_, self.ordered, self.unknown)
        method = Method(self._group, _gain_ratios, 2 * self.min_leaf)
        stakes = 1 if self.costs is None else self.costs_.sum(axis=1)[records.classes]
        weights = effective(records.weights * stakes)
        for trial in range(1, self.trials + 1):
            weighted = records._replace(weights=weights)
            tree = pruned(grow(weighted, in_order, method), self.confidence)
            rules = rule_set(tree, weighted, confidence=self.confidence, min_leaf=self.min_leaf) if self.rules else None
            recounted = tree.recounted(records)
            yield recounted, rules.recounted(records) if rules else recounted
            if trial == self.trials:
                return
            wrong = (rules or tree).probabilities(records.codes).argmax(axis=1) != records.classes
            error = np.average(wrong, weights=weights)
            if not 0 < error < 0.5 - ROUNDING:
                return
            # AdaBoost.M1: the records that this trial got wrong carry half of the next one's weight.
            weights = weights / np.where(wrong, 2 * error, 2 * (1 - error))

    def _group(self, tables: Floats, in_order: NDArray[np.bool_]) -> tuple[Ints, Floats]:
        """Each table's grouping with the best gain ratio, and its gain and ratio. Information is nats × weight."""
        known, missing = tables[:, :, :-1], tables[:, :, -1].sum(axis=0)
        before = _information(known.sum(axis=2))
        unsplit = _x_log_x(tables.sum(axis=0).sum(axis=1)) - _x_log_x(missing)
        groups, measures = np.full(in_order.shape, NONE), np.zeros((2, len(in_order)))
        for stage in stages(known, in_order[:, :-1], _information_lost):
            sizes = stage.counts.sum(axis=0)
            # The best of many groupings gains by chance, so the gain pays for naming the one chosen.
            gain = before[stage.tables] - _information(stage.counts).sum(axis=1) - stage.log_ways
            ratio = gain / np.maximum(unsplit[stage.tables] - _x_log_x(sizes).sum(axis=1), ROUNDING)
            allowed = (gain > ROUNDING) & ((sizes >= self.min_leaf - ROUNDING).sum(axis=1) >= 2)
            better = allowed & (ratio > measures[1, stage.tables])
            groups[stage.tables[better], :-1] = stage.groups[better]
            measures[:, stage.tables[better]] = gain[better], ratio[better]
        return groups, measures


def _gain_ratios(measures: Floats) -> Floats:
    """Only a split with at least the average gain competes, since a lopsided one has a high ratio for no merit."""
    gains, ratios = measures
    average = gains.sum(axis=1, keepdims=True) / np.count_nonzero(gains, axis=1, keepdims=True).clip(1)
    return np.where((gains > 0) & (gains >= average - ROUNDING), ratios, -np.inf)


def _x_log_x(weights: Floats) -> Floats:
    return weights * np.log(np.maximum(weights, 1e-300))


def _information(counts: Floats) -> Floats:
    return _x_log_x(counts.sum(axis=0)) - _x_log_x(counts).sum(axis=0)


def _information_lost(one: Floats, other: Floats) -> Floats:
    return _information(one + other) - _information(one) - _information(other)


def _checked_costs(costs: ArrayLike | None, class_count: int) -> Floats:
    if costs is None:
        return 1 - np.eye(class_count)
    matrix = np.asarray(costs, dtype=float)
    if matrix.shape != (class_count, class_count):
        raise ValueError(f"costs needs a row and a column for each of {class_count} classes, not {matrix.shape}.")
    if not np.isfinite(matrix).all() or matrix.min() < 0 or matrix.diagonal().any() or not matrix.any(axis=1).all():
        raise ValueError("costs needs zeros on its diagonal, nothing negative, and a cost above zero in each row.")
    return matrix
