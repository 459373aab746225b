"""Counting the records that meet several conditions at once, with one bitset an item.

An itemset is a row of positions in a list of items. Supports are whole numbers of records, never shares.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from math import inf
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from blackspot.counting.coded import CodedTable
from blackspot.records.fields import UNKNOWN

Bitsets = NDArray[np.uint64]  # a row an item, a bit a record


_ITEMSETS_A_STEP, _WORDS_AN_ITEMSET = 6, 20_000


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
    """Every known state of every column, or only "yes" of a flag, and only the `most_values` commonest of a column."""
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
    packed = np.zeros((len(items), -(-len(table) // 64) * 8), dtype=np.uint8)
    for row, (column, state) in zip(packed, items, strict=True):
        codes, states = table.codes[:, column], table.states[column]
        if states[state] == UNKNOWN:
            raise ValueError(f"An unknown {table.fields[column].name} cannot be an item.")
        bits = np.packbits(codes < len(states) - (states[-1] == UNKNOWN) if recorded else codes == state)
        row[: len(bits)] = bits
    return packed.view(np.uint64)


def supports(bits: Bitsets, itemsets: NDArray[np.intp]) -> NDArray[np.int64]:
    """The records that meet each itemset. It is quickest when rows that differ only in their last item are together."""
    counts = np.zeros(len(itemsets), dtype=np.int64)
    for run in _runs(itemsets):
        meeting = bits[itemsets[run, -1]]
        if itemsets.shape[1] > 1:
            meeting &= np.bitwise_and.reduce(bits[itemsets[run.start, :-1]])
        counts[run] = _ones(meeting)
    return counts


def frequent_itemsets(
    bits: Bitsets, families: NDArray[np.intp], *, least_count: int, longest: int, most: float = inf
) -> tuple[Itemsets, ...]:
    """All itemsets that at least `least_count` records meet: one `Itemsets` for each length from 1 to `longest`.

    The search is depth first (Zaki's Eclat), so beside its results it holds only `longest` copies of `bits`.
    It gives up as soon as it has found more than `most`, or has done the work that so many usually take.
    """
    spent = 0.0
    found: list[list[tuple[tuple[int, ...], NDArray[np.intp], NDArray[np.int64]]]] = [[] for _ in range(longest)]

    def grow(prefix: tuple[int, ...], last: NDArray[np.intp], meeting: Bitsets) -> None:
        nonlocal spent
        counts = _ones(meeting)
        kept = np.flatnonzero(counts >= least_count)
        spent += max(len(kept), _ITEMSETS_A_STEP, meeting.size / _WORDS_AN_ITEMSET)
        if spent > most:
            raise TooManyItemsetsError
        found[len(prefix)].append((prefix, last[kept], counts[kept]))
        if len(prefix) + 1 == longest:
            return
        family = families[last[kept]]
        for i, row in enumerate(kept[:-1]):
            later = kept[i + 1 :][family[i + 1 :] != family[i]]
            if len(later):
                longer = meeting[later]
                longer &= meeting[row]
                grow((*prefix, int(last[row])), last[later], longer)

    grow((), np.arange(len(bits)), bits)
    levels = []
    for length, runs in enumerate(found, start=1):
        if not runs:
            levels.append(Itemsets(np.empty((0, length), dtype=np.intp), np.empty(0, dtype=np.int64)))
            continue
        prefixes, lasts, counts = zip(*runs, strict=True)
        starts = np.repeat(np.array(prefixes, dtype=np.intp), [len(last) for last in lasts], axis=0)
        levels.append(Itemsets(np.column_stack([starts, np.concatenate(lasts)]), np.concatenate(counts)))
    return tuple(levels)


def possible_itemsets(families: NDArray[np.intp], length: int) -> int:
    """How many itemsets of this length can be formed, whether or not any record meets them."""
    ways = [1] + [0] * length
    for size in np.bincount(families).tolist():
        ways = [1] + [without + shorter * size for shorter, without in pairwise(ways)]
    return ways[length]


def _ones(bits: Bitsets) -> NDArray[np.int64]:
    return np.bitwise_count(bits).sum(axis=1, dtype=np.uint32).astype(np.int64)


def _runs(itemsets: NDArray[np.intp]) -> Iterator[slice]:
    changes = np.flatnonzero((itemsets[1:, :-1] != itemsets[:-1, :-1]).any(axis=1)) + 1
    return (slice(*ends) for ends in pairwise([0, *changes.tolist(), len(itemsets)]) if len(itemsets))
