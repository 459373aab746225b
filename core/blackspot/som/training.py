"""Training. The batch step is ours; online training is MiniSom's."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csc_array

from blackspot.errors import ChoiceError
from blackspot.som.encoding import Points
from blackspot.som.grid import Grid, holding
from blackspot.som.matching import nearest
from blackspot.som.settings import SomSettings

Counts = NDArray[np.float32]
Progress = Callable[[float], object]

# The neighbourhood shrinks to this width, in node spacings, over this many epochs; then the map is left to settle.
LAST_WIDTH = 0.35
ORDERING_EPOCHS, MOST_SETTLING_EPOCHS = 16, 10
SETTLED_SHARE = 0.05  # of the records changing node in an epoch
# While the neighbourhood is wide, each node averages over so much of the map that this many points a node are enough.
POINTS_A_NODE_WHILE_WIDE = 6
MOST_SNAPSHOTS = 40
ONLINE_UPDATES, MOST_ONLINE_UPDATES = 20_000, 20_000_000


@dataclass(frozen=True, eq=False)
class Trained:
    """`snapshots` are the weights after some of the epochs, the last included, for the training curve."""

    snapshots: dict[float, Points]

    @property
    def weights(self) -> Points:
        return self.snapshots[self.epochs]

    @property
    def epochs(self) -> float:
        return max(self.snapshots)


def train(points: Points, counts: Counts, grid: Grid, settings: SomSettings, progress: Progress) -> Trained:
    """`points` are distinct and in random order, and `counts` says how many records each stands for."""
    weights = _along_principal_axes(points, counts, grid, np.random.default_rng(settings.seed))
    steps = _online if settings.training == "online" else _batch
    snapshots = {0.0: weights} | steps(points, counts, weights, grid, settings, progress)
    if len(points) <= len(weights):
        snapshots[max(snapshots)] = _one_node_each(points, counts, snapshots[max(snapshots)])
    return Trained(snapshots)


def _along_principal_axes(points: Points, counts: Counts, grid: Grid, random: np.random.Generator) -> Points:
    """A flat sheet through the widest spread of the points, slightly ruffled by the seed."""
    points, counts = points[:4000].astype(float), counts[:4000] / counts[:4000].sum()
    mean = counts @ points
    variances, axes = np.linalg.eigh((points - mean).T @ ((points - mean) * counts[:, None]))
    axes *= np.sign(axes[np.abs(axes).argmax(axis=0), np.arange(len(axes))])  # their sign is arbitrary otherwise
    spans = (axes * np.sqrt(variances.clip(min=0))).T[::-1][:2]
    across = (grid.centres - grid.centres.mean(axis=0)) / grid.centres.std(axis=0)
    ruffle = random.normal(0, 0.05, (len(across), len(mean))) * np.sqrt(counts @ (points - mean) ** 2)
    return (mean + across[:, : len(spans)] @ spans + ruffle).astype(np.float32)


def _batch(
    points: Points, counts: Counts, weights: Points, grid: Grid, settings: SomSettings, progress: Progress
) -> dict[float, Points]:
    """Kohonen's batch map: each node moves to the mean of its own points and, less and less, its neighbours'."""
    total = settings.epochs or ORDERING_EPOCHS + MOST_SETTLING_EPOCHS
    ordering = math.ceil(0.8 * total) if settings.epochs else ORDERING_EPOCHS
    widths = [*np.geomspace(LAST_WIDTH, grid.size / 4, ordering)[::-1].tolist(), *[LAST_WIDTH] * (total - ordering)]
    with_ones = np.hstack([points, np.ones((len(points), 1), dtype=np.float32)])
    snapshots, before = {}, np.empty(0, dtype=np.intp)
    for epoch, width in enumerate(widths, start=1):
        enough = int(POINTS_A_NODE_WHILE_WIDE * len(weights) * max(1, width**-2))
        used = len(points) if settings.epochs or width <= LAST_WIDTH else min(enough, len(points))
        first = (epoch * used) % (len(points) - used + 1)
        rows = slice(first, first + used)
        [nodes] = nearest(points[rows], weights)
        sums = csc_array((counts[rows], nodes, np.arange(used + 1)), shape=(len(weights), used)) @ with_ones[rows]
        weights = _smoothed(sums, grid, width)
        settled = len(before) == used == len(points) and counts[nodes != before].sum() <= SETTLED_SHARE * counts.sum()
        finished = epoch == total or (settled and not settings.epochs and epoch > ordering)
        if finished or epoch % math.ceil(total / MOST_SNAPSHOTS) == 0:
            snapshots[float(epoch)] = weights
            progress(epoch / total)
        if finished:
            break
        before = nodes
    return snapshots


def _smoothed(sums: Points, grid: Grid, width: float) -> Points:
    """`sums` has each node's total of points, then its count."""
    winners = np.flatnonzero(sums[:, -1])
    squared = grid.squared_distances if len(winners) == len(sums) else grid.squared_distances[:, winners]
    # Measured from the nearest winner, so that a node far from all of them does not get 0 ÷ 0. The floor keeps the
    # products clear of denormal numbers, which are a hundred times slower.
    exponents = (squared.min(axis=1, keepdims=True) - squared) * np.float32(0.5 / width**2)
    totals = np.exp(np.maximum(exponents, -30, out=exponents), out=exponents) @ sums[winners]
    return totals[:, :-1] / totals[:, -1:]


def _online(
    points: Points, counts: Counts, weights: Points, grid: Grid, settings: SomSettings, progress: Progress
) -> dict[float, Points]:
    records = np.repeat(np.arange(len(points)), counts.astype(np.intp))
    epochs = settings.epochs or math.ceil(ONLINE_UPDATES / len(records))
    if (updates := epochs * len(records)) > MOST_ONLINE_UPDATES:
        raise ChoiceError(
            f"Online training for {epochs:,} epochs would take {updates:,} steps, and the limit is "
            f"{MOST_ONLINE_UPDATES:,}. Choose up to {MOST_ONLINE_UPDATES // len(records):,} epochs, or batch training."
        )
    som = holding(weights, grid.size, sigma=max(1, grid.size / 10), decay_function="linear_decay_to_zero")
    random, snapshots = np.random.default_rng(settings.seed), {}
    order = (row for _ in range(epochs) for row in random.permutation(records).tolist())
    for step, row in enumerate(order):
        som.update(points[row], som.winner(points[row]), step, updates)
        if (updates - 1 - step) % math.ceil(updates / MOST_SNAPSHOTS) == 0:
            snapshots[(step + 1) / len(records)] = som.get_weights().reshape(weights.shape).astype(np.float32)
            progress((step + 1) / updates)
    return snapshots


def _one_node_each(points: Points, counts: Counts, weights: Points) -> Points:
    """With a node to spare for every kind of record, each kind takes the nearest free one, the commonest first.

    Training alone would leave a rare kind, such as fatal crashes on Sundays, hidden in the node of a common one.
    """
    weights, free = weights.copy(), np.ones(len(weights), dtype=bool)
    for row in np.argsort(-counts, kind="stable"):
        node = np.where(free, ((weights - points[row]) ** 2).sum(axis=1), np.inf).argmin()
        weights[node], free[node] = points[row], False
    return weights
