"""Clusters of neighbouring nodes, parted where the U-matrix has its ridges."""

import heapq
from dataclasses import dataclass
from string import ascii_uppercase

import numpy as np
from numpy.typing import NDArray

from blackspot.errors import ChoiceError
from blackspot.som.fit import Fit
from blackspot.som.naming import describe

MOST_CLUSTERS = len(ascii_uppercase)
AUTOMATIC = range(3, 9)


@dataclass(frozen=True, eq=False)
class Clusters:
    """`of_node` numbers each node's cluster, the largest first. Names are unique, as each starts with its letter."""

    of_node: NDArray[np.intp]
    names: tuple[str, ...]
    sizes: tuple[int, ...]


def find_clusters(fit: Fit, count: int | None = None) -> Clusters:
    """With no `count`, it is the number from 3 to 8 with the best silhouette. Every cluster has crashes."""
    if count is not None and not 1 <= count <= MOST_CLUSTERS:
        raise ChoiceError(f"A map cannot have {count} clusters. Choose from 1 to {MOST_CLUSTERS}.")
    occupied = np.flatnonzero(fit.hits)
    cuts = _merge_neighbours(fit)
    tried = sorted({min(number, len(occupied)) for number in ([count] if count else AUTOMATIC)})
    weights = fit.weights[occupied].astype(float)
    lengths = (weights**2).sum(axis=1)
    distances = np.sqrt((lengths[:, None] + lengths - 2 * weights @ weights.T).clip(min=0))
    labels = max(
        (cuts[number] for number in tried), key=lambda cut: _silhouette(distances, cut[occupied], fit.hits[occupied])
    )
    sizes = np.bincount(labels, fit.hits).astype(int)
    order = np.argsort(-sizes, kind="stable")
    of_node = np.argsort(order)[labels]
    names = (
        f"{letter}: {words}" for letter, words in zip(ascii_uppercase, describe(fit, of_node[fit.nodes]), strict=False)
    )
    return Clusters(of_node, tuple(names), tuple(sizes[order].tolist()))


def _merge_neighbours(fit: Fit) -> dict[int, NDArray[np.intp]]:
    """Ward's method, merging only clusters that touch, so the borders that last longest are the highest ridges.

    It gives each node's cluster for every number of clusters up to MOST_CLUSTERS. Empty nodes are joined to their
    likest neighbours first, so that every cluster has crashes.
    """
    means, sizes = list(fit.weights.astype(float)), [hits or 1e-6 for hits in fit.hits.tolist()]
    has_hits = (fit.hits > 0).tolist()
    touching = {node: set(np.flatnonzero(row).tolist()) for node, row in enumerate(fit.grid.are_neighbours)}

    def entry(a: int, b: int) -> tuple[bool, float, int, int]:
        cost = sizes[a] * sizes[b] / (sizes[a] + sizes[b]) * float(((means[a] - means[b]) ** 2).sum())
        return has_hits[a] and has_hits[b], cost, a, b

    queue = sorted(entry(a, b) for a, b in fit.grid.edges.tolist())
    labels, cuts = np.arange(len(means)), {}
    while True:
        if len(touching) <= MOST_CLUSTERS:
            cuts[len(touching)] = np.unique(labels, return_inverse=True)[1]
        if len(touching) == 1:
            return cuts
        while not {*(pair := heapq.heappop(queue)[2:])} <= touching.keys():
            pass  # one of the two has been merged since
        (a, b), merged = pair, len(means)
        sizes.append(sizes[a] + sizes[b])
        means.append((sizes[a] * means[a] + sizes[b] * means[b]) / sizes[merged])
        has_hits.append(has_hits[a] or has_hits[b])
        touching[merged] = (touching.pop(a) | touching.pop(b)) - {a, b}
        labels[(labels == a) | (labels == b)] = merged
        for other in touching[merged]:
            touching[other] = touching[other] - {a, b} | {merged}
            heapq.heappush(queue, entry(other, merged))


def _silhouette(distances: NDArray[np.float64], labels: NDArray[np.intp], hits: NDArray[np.intp]) -> float:
    """Rousseeuw's mean silhouette, with each record standing at its node."""
    membership = np.eye(labels.max() + 1)[labels] * hits[:, None]
    if membership.shape[1] == 1:
        return 0
    to_clusters, rows = distances @ membership / membership.sum(axis=0), np.arange(len(labels))
    own = to_clusters[rows, labels].copy()
    to_clusters[rows, labels] = np.inf
    other = to_clusters.min(axis=1)
    return float(np.average((other - own) / np.maximum(np.maximum(other, own), 1e-12), weights=hits))
