"""Joining a variable's categories two groups at a time, for many nodes and variables at once."""

from collections.abc import Callable
from functools import cache, lru_cache, partial
from math import comb, inf, log
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from blackspot.arrays import ragged
from blackspot.classify.models.base import Floats
from blackspot.classify.models.tree import NONE, Ints

# What is lost by joining two groups, given each class's weight and then the total on the first axis.
# Infinity forbids it.
Loss = Callable[[Floats, Floats], Floats]


class Merging(NamedTuple):
    """The joins that bring each table down to one group. Step s is the join that leaves s + 1 groups of s + 2.

    A table with too few categories for a step has no loss or weight there, and infinite `log_ways`.
    """

    tables: Ints  # those with two categories or more, the largest first
    sizes: Ints  # how many categories each has
    cells: Ints  # category × table: its place in the input. Past a table's size, it means nothing
    kept: Ints  # step × table: the group that takes in another
    gone: Ints  # step × table: the group taken in. The last group then takes its number
    losses: Floats  # step × table
    weights: Floats  # 2 × step × table: of the two groups joined
    log_ways: Floats  # step × table: the logarithm of the number of ways to make s + 2 groups

    def groups(self, which: Ints, steps: Ints) -> tuple[Ints, Ints, Ints]:
        """Some tables, each just before a step. For each category: its table's place in `which`, cell and group."""
        sizes = self.sizes[which]
        places, groups = ragged(sizes)
        tables, stops = which[places], steps[places]
        cells = self.cells[groups, tables]
        for step in range(sizes.max(initial=0) - 2, steps.min(initial=len(self.kept)), -1):
            gone = self.gone[step].take(tables)
            joined = np.where(groups == gone, self.kept[step].take(tables), np.where(groups > step, gone, groups))
            groups = np.where(step > stops, joined, groups)
        return places, cells, groups


@cache
def log_groupings(in_order: int, floating: int) -> tuple[float, ...]:
    """Kass's Bonferroni multipliers: item r is the logarithm of the number of ways to put the categories in r groups.

    Categories in order are cut into runs. Each floating one then joins a group or starts its own, which gives
    Stirling's numbers when all float.
    """
    ways = [0, *(comb(in_order - 1, cuts) for cuts in range(in_order))] if in_order else [1]
    for _ in range(floating):
        ways = [r * same + fewer for r, (same, fewer) in enumerate(zip([*ways, 0], [0, *ways], strict=True))]
    return tuple(log(count) if count else -inf for count in ways)


def merge(counts: Floats, sizes: Ints, in_order: NDArray[np.bool_], loss: Loss) -> Merging:
    """Merge each table's categories down to one group, always joining the pair that loses least.

    `counts` is (class, then the total) × cell. A cell is a category that occurs in a table, and the tables follow one
    another with `sizes` cells each; at least one has two. A cell that is `in_order` joins only its neighbours, and
    the others float. A table with c categories costs c³ steps and c² memory.
    """
    firsts = sizes.cumsum() - sizes
    # With the largest tables first, those in play at a step are always the first few.
    tables = (-sizes).astype(np.int16).argsort(kind="stable")[: np.count_nonzero(sizes > 1)]
    firsts, sizes = firsts[tables], sizes[tables]
    widest, ranked = int(sizes[0]), np.zeros_like(sizes)
    if in_order.any():
        ranks = np.append(0, in_order.cumsum())
        ranked = ranks[firsts + sizes] - ranks[firsts]
        counts, loss = np.vstack([counts, in_order, in_order * ranks[1:]]), partial(_of_neighbours, loss)
    lower, higher, pair_of = _pairs(widest)
    owners, pairs = ragged(sizes * (sizes - 1) // 2)
    starts = firsts[owners]
    waiting = loss(counts.take(starts + lower[pairs], axis=1), counts.take(starts + higher[pairs], axis=1))

    cells = firsts + np.arange(widest)[:, None]
    groups = counts.take(cells, axis=1, mode="clip")
    flat, total = groups.reshape(len(groups), -1), len(groups) - (3 if in_order.any() else 1)
    shape = (widest - 1, len(tables))
    kept, gone = np.full((2, *shape), NONE)
    least, weights = np.zeros(shape), np.zeros((2, *shape))
    losses = np.empty((0, len(lower)))  # table × pair
    in_play, each = np.bincount(sizes)[:1:-1].cumsum().tolist(), np.arange(len(tables))
    for step, count in zip(range(widest - 2, -1, -1), in_play, strict=True):
        last, live = step + 1, each[:count]
        width = last * (last + 1) // 2
        entering = (count - len(losses)) * width
        losses, waiting = np.concatenate([losses[:, :width], waiting[:entering].reshape(-1, width)]), waiting[entering:]
        by_pair, rows, best = losses.reshape(-1), live * width, losses.argmin(axis=1)
        least[step, :count] = by_pair[rows + best]
        kept[step, :count], gone[step, :count] = keeping, going = lower[best], higher[best]
        at_kept, at_gone = keeping * len(tables) + live, going * len(tables) + live
        one, other = flat.take(at_kept, axis=1), flat.take(at_gone, axis=1)
        weights[:, step, :count] = one[total], other[total]
        if not step:
            break
        flat[:, at_gone] = groups[:, last, :count]
        flat[:, at_kept] = joined = one + other
        # The last group's pairs come last. A group's pair with itself is written to the very last, which is dropped.
        pair = np.minimum(pair_of[:last, : last + 1], width - 1)
        by_pair[pair.take(going, axis=1) + rows] = losses[:, -last:].T.copy()
        by_pair[pair.take(keeping, axis=1) + rows] = loss(joined[:, None], groups[:, :last, :count])
    return Merging(tables, sizes, cells, kept, gone, least, weights, _log_ways(ranked, sizes))


def _of_neighbours(loss: Loss, one: Floats, other: Floats) -> Floats:
    """The loss, or infinity across a gap. A group's last two numbers are the count and the sum of its ranks.

    Two runs of ranks touch when their means are half their joint length apart. A group with no ranks touches any.
    """
    apart = 2 * np.abs(one[-1] * other[-2] - other[-1] * one[-2]) > one[-2] * other[-2] * (one[-2] + other[-2])
    return np.where(apart, np.inf, loss(one[:-2], other[:-2]))


@lru_cache(maxsize=64)
def _pairs(size: int) -> tuple[Ints, Ints, Ints]:
    """Each pair's lower and higher group, and the pair of any two. The pairs of fewer groups come first."""
    higher, lower = np.tril_indices(size, -1)
    pair_of = np.full((size, size), len(lower))
    pair_of[lower, higher] = pair_of[higher, lower] = np.arange(len(lower))
    return lower, higher, pair_of


def _log_ways(in_order: Ints, sizes: Ints) -> Floats:
    width = int(sizes[0]) + 1
    kinds = in_order * width + sizes
    found = np.bincount(kinds).nonzero()[0]
    return _log_ways_of_kinds(width, *found.tolist()).take(found.searchsorted(kinds), axis=1)


@lru_cache(maxsize=256)
def _log_ways_of_kinds(width: int, *kinds: int) -> Floats:
    ways = np.full((width - 2, len(kinds)), np.inf)
    for column, kind in zip(ways.T, kinds, strict=True):
        ranked, size = divmod(kind, width)
        column[: size - 1] = log_groupings(ranked, size - ranked)[2:]
    return ways
