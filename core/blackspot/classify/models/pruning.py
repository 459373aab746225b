"""Error-based pruning (Quinlan 1993): judging a leaf by the worst error rate that its records leave plausible."""

import numpy as np
from scipy.special import betaincinv

from blackspot.classify.models.base import Floats
from blackspot.classify.models.tree import NONE, Tree, Visits


def worst_error_rate(right: Floats, total: Floats, confidence: float) -> Floats:
    """The exact binomial upper limit: the rate at which so few errors would have the probability `confidence`."""
    return betaincinv((total - right).clip(0) + 1, np.maximum(right, 1e-9), 1 - confidence)


def pruned(tree: Tree, ends: Visits, confidence: float) -> tuple[Tree, Visits]:
    """Prune a tree from the bottom up: a subtree becomes a leaf unless it is expected to make fewer errors.

    The records that ended in it then end at that leaf.
    """
    totals = tree.counts.sum(axis=1)
    as_leaf = totals * worst_error_rate(tree.counts.max(axis=1), totals, confidence)
    as_subtree = np.where(tree.columns == NONE, np.inf, 0)
    for level in reversed(tree.levels()):
        np.add.at(as_subtree, tree.parents[level], np.minimum(as_leaf[level], as_subtree[level]))
    smaller, holders = tree.cut(as_leaf <= as_subtree)
    return smaller, ends._replace(nodes=holders[ends.nodes])
