"""Counting the records that meet several conditions at once, with one bitset an item.

An itemset is a row of positions in a list of items. Supports are whole numbers of records, never shares.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import reduce
from itertools import pairwise
from math import inf
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from blackspot.records.fields import UNKNOWN
from blackspot.stats.coded_table import CodedTable
from blackspot.stats.distinct_rows import distinct_rows

Bitsets = NDArray[np.uint64]  # a row an item, a bit a record


# The work that a search may do for each itemset that it is allowed: a sixth of a step, or this many words of bits.
_ITEMSETS_A_STEP, _WORDS_AN_ITEMSET = 6, 20_000
_WORDS_IN_16_BITS = 1023
_SORT_ABOVE_WORDS, _SORT_FROM_ITEMSETS = 1000, 500
_THREADS, _THREADS_ABOVE_WORDS = 2, 5e7
# What narrowing costs, in words counted: to find an item's records, for each word; and to pick out one bit of another.
_WORDS_TO_FIND, _WORDS_TO_PICK = 40, 0.3
_WORDS_A_STEP = 2**16  # enough to hide the cost of a call to NumPy, and few enough to stay in the cache


class TooManyItemsetsError(Exception):
    pass


class Item(NamedTuple):
    """The condition that a coded table's `column` has the code `state`."""

    column: int
    state: int


@dataclass(frozen=True, eq=False)
class Itemsets:
    """Itemsets of one length, ascending within and between rows, and the records that meet each."""

    members: NDArray[np.intp]
    counts: NDArray[np.int64]


def items_of(table: CodedTable, *, yes_only: bool = False, most_values: int | None = None) -> tuple[Item, ...]:
    """List the items: the `most_values` commonest known states of each column, or only "yes" of a flag."""
    items = []
    for column, (field, states) in enumerate(zip(table.fields, table.states, strict=True)):
        only_yes = yes_only and field.kind == "flag"
        kept = [i for i, state in enumerate(states) if state != UNKNOWN and (state == "yes" or not only_yes)]
        if most_values is not None and len(kept) > most_values:
            counts = np.bincount(table.codes[:, column], minlength=len(states))
            kept = sorted(sorted(kept, key=lambda state: -counts[state])[:most_values])
        items += [Item(column, state) for state in kept]
    return tuple(items)


def families_of(table: CodedTable, items: Sequence[Item]) -> NDArray[np.intp]:
    """A number for each item, equal for items that restate or exclude each other and so never share an itemset."""
    numbers: dict[str, int] = {}
    fields = [table.fields[item.column] for item in items]
    return np.array([numbers.setdefault(f.family or f.name, len(numbers)) for f in fields], dtype=np.intp)


def bitsets(table: CodedTable, items: Sequence[Item], *, recorded: bool = False) -> Bitsets:
    """The records that have each item, or with `recorded`, that have any known value in its column."""

    def mask(column: int, state: int) -> NDArray[np.bool_]:
        codes, states = table.codes[:, column], table.states[column]
        if states[state] == UNKNOWN:
            raise ValueError(f"An unknown {table.fields[column].name} cannot be an item.")
        return codes < len(states) - (states[-1] == UNKNOWN) if recorded else codes == state

    return _packed((mask(*item) for item in items), len(items), len(table))


def with_recorded(table: CodedTable, items: Sequence[Item]) -> tuple[Bitsets, NDArray[np.intp]]:
    """The items' bitsets, then some that say "this field is recorded"; and for each item, the position of its own.

    Fields with the same gaps, or with none, share one position, so that their itemsets are counted once.
    """
    _, firsts, field_of = np.unique([item.column for item in items], return_index=True, return_inverse=True)
    recorded = [row.tobytes() for row in bitsets(table, [items[first] for first in firsts], recorded=True)]
    kinds = {gaps: position for position, gaps in enumerate(dict.fromkeys(recorded), start=len(items))}
    bits = np.vstack([bitsets(table, items), *(np.frombuffer(gaps, dtype=np.uint64) for gaps in kinds)])
    return bits, np.array([kinds[gaps] for gaps in recorded], dtype=np.intp)[field_of]


def supports(bits: Bitsets, itemsets: NDArray[np.intp]) -> NDArray[np.int64]:
    """Count the records that meet each itemset. It is quickest when rows that differ only in their last item adjoin."""
    if bits.shape[1] <= _SORT_ABOVE_WORDS or len(itemsets) < _SORT_FROM_ITEMSETS:
        return _supports(bits, itemsets)
    singles, counts = _ones(bits), np.empty(len(itemsets), dtype=np.int64)
    rarest_first = np.argsort(singles, kind="stable")
    ranks = np.sort(np.argsort(rarest_first)[itemsets], axis=1)
    # An item that holds wherever any does, such as "this field is recorded" with no gaps, need not be looked at.
    telling = np.count_nonzero(singles < _ones(np.bitwise_or.reduce(bits, keepdims=True)))
    lengths = (ranks < telling).sum(axis=1).clip(min=1)
    for length in np.unique(lengths):
        own = ranks[lengths == length, :length]
        back, firsts, _ = distinct_rows(own.T, len(own))
        counts[lengths == length] = _by_first_item(bits, singles, rarest_first[own[firsts]])[back]
    return counts


def _by_first_item(bits: Bitsets, singles: NDArray[np.int64], itemsets: NDArray[np.intp]) -> NDArray[np.int64]:
    """Counts the itemsets that begin alike over only the records that have that item, where this saves work."""
    if itemsets.shape[1] == 1:
        return singles[itemsets[:, 0]]
    groups, words = np.split(itemsets, np.flatnonzero(np.diff(itemsets[:, 0])) + 1), bits.shape[1]

    def is_worth_narrowing(group: NDArray[np.intp]) -> bool:
        records, others = singles[group[0, 0]], len(np.unique(group[:, 1:]))
        return bool(len(group) * (words - records / 64) > _WORDS_TO_FIND * words + _WORDS_TO_PICK * records * others)

    worth = list(map(is_worth_narrowing, groups))
    narrowed = _narrowing(bits) if any(worth) else None

    def counted(group: NDArray[np.intp], is_worth: bool) -> NDArray[np.int64]:
        if not (narrowed and is_worth):
            return _supports(bits, group)
        others, rest = np.unique(group[:, 1:], return_inverse=True)
        return _supports(narrowed(group[0, 0], others), rest.reshape(len(group), -1))

    if words * len(itemsets) < _THREADS_ABOVE_WORDS or words < _WORDS_A_STEP // 8:
        return np.concatenate([*map(counted, groups, worth)])
    with ThreadPoolExecutor(_THREADS) as pool:  # NumPy lets go of the interpreter's lock for rows this long
        return np.concatenate([*pool.map(counted, groups, worth)])


def _supports(bits: Bitsets, itemsets: NDArray[np.intp]) -> NDArray[np.int64]:
    counts = np.zeros(len(itemsets), dtype=np.int64)
    for run in _runs(itemsets):
        shared, last = itemsets[run.start, :-1].tolist(), itemsets[run, -1]
        common = reduce(np.bitwise_and, (bits[item] for item in shared)) if shared else None
        step = max(_WORDS_A_STEP // len(last), _WORDS_IN_16_BITS)
        for start in range(0, bits.shape[1], step):
            meeting = bits[last, start : start + step]
            if common is not None:
                meeting &= common[start : start + step]
            counts[run] += _ones(meeting)
    return counts


def frequent_itemsets(
    bits: Bitsets, families: NDArray[np.intp], *, least_count: int, longest: int, most: float = inf
) -> tuple[Itemsets, ...]:
    """All itemsets that at least `least_count` records meet: one `Itemsets` for each length from 1 to `longest`.

    The search is depth first (Zaki's Eclat), so beside its results it holds about `longest` copies of `bits`.
    It gives up as soon as it has found more than `most`, or has done the work that so many usually take.
    """
    if bits.shape[1] <= _SORT_ABOVE_WORDS:
        return _search(bits, families, least_count, longest, most)
    # With the rarest items first, far fewer infrequent itemsets are counted, which repays sorting the results back.
    order, levels = np.argsort(_ones(bits), kind="stable"), []
    for level in _search(bits[order], families[order], least_count, longest, most):
        members = np.sort(order[level.members], axis=1)
        rows = np.lexsort(members.T[::-1])
        levels.append(Itemsets(members[rows], level.counts[rows]))
    return tuple(levels)


def _search(
    bits: Bitsets, families: NDArray[np.intp], least_count: int, longest: int, most: float
) -> tuple[Itemsets, ...]:
    spent, found = 0.0, [[Itemsets(np.empty((0, n + 1), np.intp), np.empty(0, np.int64))] for n in range(longest)]
    narrowed = _narrowing(bits) if bits.shape[1] > _SORT_ABOVE_WORDS and longest > 2 else None

    def grow(members: NDArray[np.intp], meeting: Bitsets, parents: NDArray[np.intp]) -> None:
        """Keeps the frequent ones of these itemsets, and joins each with the later ones of the same parent."""
        nonlocal spent
        counts = _ones(meeting)
        (kept,) = (counts >= least_count).nonzero()
        spent += max(len(kept), _ITEMSETS_A_STEP, meeting.size / _WORDS_AN_ITEMSET)
        if spent > most:
            raise TooManyItemsetsError
        found[members.shape[1] - 1].append(Itemsets(members.take(kept, axis=0), counts[kept]))
        if members.shape[1] == longest:
            return
        left, right = kept[_siblings(parents[kept], families[members[kept, -1]])]
        joined = np.column_stack([members.take(left, axis=0), members[right, -1]])
        # However few the records, a step is kept small, since each of its itemsets may be joined with every item.
        starts = list(range(0, len(left), max(1, _WORDS_A_STEP // max(meeting.shape[1], 64))))
        if joined.shape[1] < longest:  # these will be joined in their turn, so siblings must stay in one step
            starts = np.unique(np.searchsorted(left, left[starts])).tolist()
        for start, end in pairwise([*starts, len(left)]):
            one_parent = left[start] == left[end - 1]
            if narrowed and one_parent and members.shape[1] == 1:
                longer = narrowed(left[start], right[start:end])
            else:
                longer = meeting.take(right[start:end], axis=0)
                longer &= meeting[left[start]] if one_parent else meeting.take(left[start:end], axis=0)
            grow(joined[start:end], longer, left[start:end])

    grow(np.arange(len(bits))[:, None], bits, np.zeros(len(bits), dtype=np.intp))
    return tuple(
        Itemsets(np.concatenate([part.members for part in parts]), np.concatenate([part.counts for part in parts]))
        for parts in found
    )


def _narrowing(bits: Bitsets) -> Callable[[int, NDArray[np.intp]], Bitsets]:
    """Gives other items' bitsets over only the records that have one item, so that all work below it is that short."""
    # A byte holds eight items of one record, so one pass picks out the records for all eight.
    planes = np.zeros((-(-len(bits) // 8), bits.shape[1] * 64), dtype=np.uint8)
    for item, row in enumerate(bits):
        planes[item // 8] |= np.unpackbits(row.view(np.uint8)) * np.uint8(1 << item % 8)

    def narrowed(first: int, others: NDArray[np.intp]) -> Bitsets:
        records = np.flatnonzero(np.unpackbits(bits[first].view(np.uint8)).view(bool))
        picked = {plane: planes[plane].take(records) for plane in set((others // 8).tolist())}
        return _packed((picked[item // 8] & 1 << item % 8 for item in others.tolist()), len(others), len(records))

    return narrowed


def _packed(masks: Iterable[NDArray[np.bool_ | np.uint8]], items: int, records: int) -> Bitsets:
    packed = np.zeros((items, -(-records // 64) * 8), dtype=np.uint8)
    for row, mask in zip(packed, masks, strict=True):
        row[: -(-records // 8)] = np.packbits(mask)
    return packed.view(np.uint64)


def _siblings(parents: NDArray[np.intp], families: NDArray[np.intp]) -> NDArray[np.intp]:
    """Two rows: each pair of positions, in order, with the same parent and different families. `parents` ascend."""
    positions = np.arange(len(parents))
    later = np.searchsorted(parents, parents, side="right") - positions - 1
    left = np.repeat(positions, later)
    right = np.arange(len(left)) + (positions + 1 + later - np.cumsum(later))[left]
    return np.array([left, right])[:, families[left] != families[right]]


def possible_itemsets(families: NDArray[np.intp], length: int) -> int:
    """How many itemsets of this length can be formed, whether or not any record meets them."""
    ways = [1] + [0] * length
    for size in np.bincount(families).tolist():
        ways = [1] + [without + shorter * size for shorter, without in pairwise(ways)]
    return ways[length]


def _ones(bits: Bitsets) -> NDArray[np.int64]:
    """Sums in 16 bits take half the time of wider ones, so long rows are summed in blocks."""
    ones = np.bitwise_count(bits)
    if ones.shape[1] <= _WORDS_IN_16_BITS:
        return np.add.reduce(ones, axis=1, dtype=np.uint16).astype(np.int64)
    blocks = np.add.reduceat(ones, np.arange(0, ones.shape[1], _WORDS_IN_16_BITS), axis=1, dtype=np.uint16)
    return np.add.reduce(blocks, axis=1, dtype=np.int64)


def _runs(itemsets: NDArray[np.intp]) -> Iterator[slice]:
    changes = np.flatnonzero((itemsets[1:, :-1] != itemsets[:-1, :-1]).any(axis=1)) + 1
    return (slice(*ends) for ends in pairwise([0, *changes.tolist(), len(itemsets)]) if len(itemsets))
