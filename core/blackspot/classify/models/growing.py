"""Growing a tree a whole level at a time, with the choice of splits left to the method."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from blackspot.arrays import ragged
from blackspot.classify.models.base import MISSING, Floats
from blackspot.classify.models.merging import Loss, Merging, merge
from blackspot.classify.models.tree import NONE, Ints, Records, Tree, Visits, class_weights
from blackspot.stats.distinct_rows import distinct_rows

ROUNDING = 1e-9
# The most cells of contingency tables that are held at once: 2 MB for each array of them.
MOST_CELLS = 250_000
# Values counted at a time, so that they stay in the processor's cache.
BLOCK_VALUES = 1 << 15


class Tables(NamedTuple):
    """The contingency tables of some nodes, one for each column that could split them, and how they merge."""

    merging: Merging
    counts: Floats  # (class, then the total) × cell
    nodes: Ints  # each table's node
    missing: Floats  # each table's weight with no value


@dataclass(frozen=True)
class Method:
    """How a tree splits. `choose` gives the step of merging that each table stops before, and the score of that split.

    The highest score at a node wins, and minus infinity is no split. With `groups_missing`, a missing value is one
    more category; without it, such a record is divided among the branches.
    """

    loss: Loss
    choose: Callable[[Tables], tuple[Ints, Floats]]
    least_weight: float
    groups_missing: bool = False
    max_depth: int | None = None


class Slots(NamedTuple):
    """Every column's categories in one row of slots. Each column's last slot is for a missing value."""

    of_records: NDArray[np.int32]  # record × column
    columns: Ints
    codes: Ints
    in_order: NDArray[np.bool_]

    @classmethod
    def of(cls, records: Records, sizes: Ints, ordered: Sequence[int], unknown: Mapping[int, int] | None) -> Self:
        unknown = unknown or {}
        if strange := [column for column in (*ordered, *unknown) if not 0 <= column < len(sizes)]:
            raise ValueError(f"ordered and unknown take columns from 0 to {len(sizes) - 1}, not {strange}.")
        columns, codes = ragged(sizes + 1)
        of_records = np.where(records.codes == MISSING, sizes.astype(np.int32), records.codes)
        of_records += np.flatnonzero(codes == 0)
        codes[codes == sizes[columns]] = MISSING
        floating = np.array([unknown.get(column, MISSING) for column in range(len(sizes))])
        in_order = np.isin(columns, ordered) & (codes != MISSING) & (codes != floating[columns])
        return cls(np.ascontiguousarray(of_records), columns, codes, in_order)


def condensed(records: Records, stakes: Floats | float = 1) -> tuple[Records, Floats]:
    """The distinct records that have weight, with their summed weights, and the weights to grow a tree by.

    Those are multiplied by `stakes` and scaled to Kish's effective sample size, so that a record of weight 50 is not
    50 pieces of evidence.
    """
    staked = records.weights * stakes
    if not np.isfinite(staked).all() or staked.min() < 0:
        raise ValueError("Weights must be finite, and none can be negative.")
    of_row, examples, _ = distinct_rows([*records.codes.T, records.classes], len(staked))
    effective = np.bincount(of_row, staked) * (staked.sum() / np.square(staked).sum())
    kept = effective > 0
    rows, weights = examples[kept], np.bincount(of_row, records.weights)[kept]
    codes = np.asfortranarray(records.codes[rows])
    return Records(codes, records.classes[rows], weights, records.class_count), effective[kept]


def grow(records: Records, slots: Slots, method: Method) -> tuple[Tree, Visits]:
    """A tree, and the leaves that the records end at."""
    visits = Visits.at_root(len(records.codes))
    parents, shares = np.array([NONE]), np.ones(1)
    levels: list[tuple[np.ndarray, ...]] = []
    ends, start = [], 0
    while len(parents):
        classes, weights = records.classes[visits.rows], visits.parts * records.weights[visits.rows]
        counts = class_weights(visits.nodes, classes, weights, len(parents), records.class_count)
        open_ = (counts.sum(axis=1) >= method.least_weight - ROUNDING) & ((counts > 0).sum(axis=1) > 1)
        open_ &= len(levels) != method.max_depth
        columns, scores = np.full(len(parents), NONE), np.full(len(parents), -np.inf)
        groups = np.full((len(parents), slots.codes.max() + 2), NONE)
        for nodes, tables in _counted(visits, classes, weights, open_, slots, records.class_count):
            if found := _splits(tables, slots, method):
                scores[nodes], split, slot, group = found
                columns[nodes[split]], groups[nodes[split], slots.codes[slot]] = slots.columns[slot], group
        branches = groups.max(axis=1) + 1
        routes = np.where(groups == NONE, NONE, groups + (branches.cumsum() - branches)[:, None])
        end = start + len(parents)
        levels.append((parents, shares, counts, columns, np.where(routes == NONE, NONE, routes + end), scores))

        ended, visits = visits.parted(columns)
        ends.append(ended._replace(nodes=ended.nodes + start))
        above, reached = np.arange(len(parents)).repeat(branches), visits.routed(records.codes, columns, routes)
        known = np.bincount(reached + 1, visits.parts * records.weights[visits.rows], len(above) + 1)[1:]
        shares = known / np.bincount(above, known)[above]
        visits = visits.onward(reached, above, shares)
        parents, start = above + start, end
    return Tree(*map(np.concatenate, zip(*levels, strict=True))), Visits.joined(ends)


def _counted(
    visits: Visits, classes: Ints, weights: Floats, open_: NDArray[np.bool_], slots: Slots, class_count: int
) -> Iterator[tuple[Ints, Floats]]:
    """The open nodes, some at a time, with their weights as (class, then the total) × node × slot."""
    candidates, slot_count, column_count = open_.nonzero()[0], len(slots.codes), slots.of_records.shape[1]
    step, block = max(1, MOST_CELLS // (slot_count * class_count)), max(1, BLOCK_VALUES // column_count)
    for start in range(0, len(candidates), step):
        nodes, places = candidates[start : start + step], np.full(len(open_), NONE)
        places[nodes] = np.arange(len(nodes))
        places = places[visits.nodes]
        counted, tables = (places != NONE).nonzero()[0], np.zeros((class_count + 1, len(nodes), slot_count))
        for first in range(0, len(counted), block):
            some = counted[first : first + block]
            cells = ((classes[some] * len(nodes) + places[some]) * slot_count).repeat(column_count)
            cells += slots.of_records.take(visits.rows[some], axis=0).ravel()
            np.add.at(tables.reshape(-1), cells, weights[some].repeat(column_count))
        tables[:-1].sum(axis=0, out=tables[-1])
        yield nodes, tables


def _splits(tables: Floats, slots: Slots, method: Method) -> tuple[Floats, Ints, Ints, Ints] | None:
    """Each node's best score. Then, for each category of the winning splits, its node, slot and group."""
    node_count, column_count, missing = tables.shape[1], slots.of_records.shape[1], slots.codes == MISSING
    cells = ((tables[-1] > 0) & (method.groups_missing | ~missing)).ravel().nonzero()[0]
    node = cells // len(missing)
    slot = cells - node * len(missing)
    sizes = np.bincount(node * column_count + slots.columns[slot])
    if sizes.max(initial=0) < 2:
        return None
    counts = tables.reshape(len(tables), -1).take(cells, axis=1)
    merging = merge(counts, sizes, slots.in_order[slot], method.loss)
    unknown = tables[-1].compress(missing, axis=1).take(merging.tables)
    steps, scored = method.choose(Tables(merging, counts, merging.tables // column_count, unknown))
    scores, places = np.full(node_count * column_count, -np.inf), np.zeros(node_count * column_count, dtype=np.intp)
    scores[merging.tables], places[merging.tables] = scored, np.arange(len(scored))
    # Of columns that tie, the first wins, however the rounding fell.
    best = scores.round(9).reshape(node_count, -1).argmax(axis=1) + np.arange(node_count) * column_count
    winners = places[best[scores[best] > -np.inf]]
    _, chosen, groups = merging.groups(winners, steps[winners])
    return scores[best], node[chosen], slot[chosen], groups
