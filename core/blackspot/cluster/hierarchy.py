"""Hierarchical clustering by Ward's criterion on one-hot values, from the bottom up or from the top down."""

from dataclasses import KW_ONLY, dataclass
from typing import Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, ClusterMixin

from blackspot.cluster.centres import matches, place_in_tree
from blackspot.cluster.codes import Codes, DistinctRows, as_columns, check_count, value_counts

MOST_LEAVES = 1_500


@dataclass(eq=False, repr=False)
class Hierarchical(ClusterMixin, BaseEstimator):
    """Hierarchical clustering of X, records × variables as integer codes. A negative or unseen code matches nothing.

    Agglomerative is Ward's method. Divisive always makes the split that takes most from the sum of squares, of those
    found by 2-means from each cluster's principal axis. Either holds a square matrix of distinct rows, so above
    `max_leaves` of them the tree is grown on a random sample. A row outside the tree joins the nearest cluster mean.

    After `fit`: `labels_`, `n_clusters_` (fewer than asked if the rows are too few), `sampled_` (the records in the
    sample, or None), and `parents_`: cluster c was split from cluster `parents_[c]` when there were c clusters.
    """

    n_clusters: int = 9
    _: KW_ONLY
    divisive: bool = False
    random_state: int | None = 0
    max_leaves: int = MOST_LEAVES

    def fit(self, X: ArrayLike, y: object = None) -> Self:
        check_count(self.n_clusters)
        rows = DistinctRows.of(as_columns(X))
        leaves = rows.sample(self.max_leaves, np.random.default_rng(self.random_state))
        self.n_clusters_, self.n_features_in_ = min(self.n_clusters, len(leaves)), len(rows.columns)
        self.sampled_: int | None = None if leaves is rows else len(leaves.of_record)
        grow = _divide if self.divisive else _agglomerate
        self.of_leaf_, self.parents_ = grow(matches(leaves.columns, leaves.columns.T), leaves.weights, self.n_clusters_)
        self.leaves_, self.leaf_weights_ = leaves.columns, leaves.weights
        self.means_ = _means(self.leaves_, self.leaf_weights_, self.of_leaf_)
        self.labels_ = place_in_tree(rows.columns, self.leaves_, self.of_leaf_, self.means_)[rows.of_record]
        return self

    def predict(self, X: ArrayLike, n_clusters: int | None = None) -> NDArray[np.intp]:
        """Each row's cluster. With `n_clusters`, it is what a fit with that smaller number would give."""
        of_leaf, means = self.of_leaf_, self.means_
        if n_clusters is not None:
            for cluster in range(self.n_clusters_ - 1, n_clusters - 1, -1):
                of_leaf = np.where(of_leaf == cluster, self.parents_[cluster], of_leaf)
            means = _means(self.leaves_, self.leaf_weights_, of_leaf)
        return place_in_tree(as_columns(X, self.n_features_in_), self.leaves_, of_leaf, means)


def _means(leaves: Codes, weights: NDArray, labels: NDArray) -> NDArray[np.float64]:
    sizes = np.bincount(labels, weights)
    return value_counts(leaves, weights, labels, len(sizes), max(int(leaves.max()), 0) + 1) / sizes[:, None]


def _agglomerate(products: NDArray, weights: NDArray, count: int) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    """Each leaf's cluster and each cluster's parent. `products` holds the dot products of the one-hot leaves."""
    merges = sorted(_ward_merges(products, weights), key=lambda merge: merge[0])
    labels, parents = np.zeros(len(weights), np.intp), [0]
    for _, kept, absorbed in reversed(merges):
        labels[absorbed] = labels[kept]
        if len(parents) < count:
            labels[absorbed] = len(parents)
            parents.append(labels[kept])
    return labels, np.array(parents)


def _ward_merges(products: NDArray, weights: NDArray) -> list[tuple[float, int, int]]:
    """Every merge's rise in the sum of squares and its two leaves, by a chain of nearest neighbours."""
    lengths, sizes = products.diagonal().astype(np.float64), weights.copy()
    costs = lengths[:, None] + lengths - 2.0 * products
    costs /= 1 / sizes[:, None] + 1 / sizes
    np.fill_diagonal(costs, np.inf)
    gone, heights = np.zeros(len(sizes)), np.zeros(len(sizes))
    merges: list[tuple[float, int, int]] = []
    chain: list[int] = []
    while len(merges) < len(sizes) - 1:
        chain = chain or [0]
        reach = costs[chain[-1]] + gone
        nearest = int(reach.argmin())
        if len(chain) == 1 or reach[nearest] < reach[chain[-2]]:
            chain.append(nearest)
            continue
        a, b = sorted((chain.pop(), chain.pop()))
        cost, size = costs[a, b], sizes[a] + sizes[b]
        merged = ((sizes + sizes[a]) * costs[a] + (sizes + sizes[b]) * costs[b] - sizes * cost) / (sizes + size)
        costs[a], costs[:, a], sizes[a], gone[b] = merged, merged, size, np.inf
        heights[a] = max(cost, heights[a], heights[b])  # rounding must not sort a merge before its parts
        merges.append((heights[a], a, b))
    return merges


def _divide(products: NDArray, weights: NDArray, count: int) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    labels, parents = np.zeros(len(weights), np.intp), [0]
    splits: dict[int, tuple[float, NDArray[np.intp]]] = {}
    while len(parents) < count:
        for cluster in {parents[-1], len(parents) - 1}:
            splits[cluster] = _bisect(products, weights, np.flatnonzero(labels == cluster))
        parent = max(splits, key=lambda cluster: splits[cluster][0])
        labels[splits[parent][1]] = len(parents)
        parents.append(parent)
    return labels, np.array(parents)


def _bisect(products: NDArray, weights: NDArray, members: NDArray[np.intp]) -> tuple[float, NDArray[np.intp]]:
    """What a split of the members takes from the sum of squares, and the members on one side of it."""
    if len(members) == 1:
        return -1.0, members
    centred, weights = products[members][:, members].astype(np.float64), weights[members]
    total = weights.sum()
    towards_mean = centred @ weights / total
    centred -= towards_mean[:, None]
    centred -= towards_mean - towards_mean @ weights / total
    axis = centred[centred.diagonal().argmax()]
    for _ in range(20):  # power iteration
        axis = centred @ (weights * axis)
        axis /= np.abs(axis).max()
    side, best = axis > 0, (0.0, members[:1])
    while 0 < (size := weights @ side) < total:
        pull = centred @ (weights * side)
        square = (weights * side) @ pull
        gain = square * total / (size * (total - size))
        if gain <= best[0]:
            break
        best = gain, members[side]
        side = pull > square * (1 / size - 1 / (total - size)) / 2  # nearer this side's mean than the other's
    return best
