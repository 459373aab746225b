"""Combinations of conditions that are over-represented in a group of records, against all the other records.

A group of tens of records meets thousands of combinations by chance, so a combination is kept only if
- Fisher's test passes at a false-discovery rate of 10%, counting every combination in every group as a test;
- it passes too among the records where its fields are known, so that better recording is not taken for a pattern;
- each condition is over-represented even among the records that meet the others;
- no stronger combination picks out the very same records of the group.
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import reduce
from itertools import groupby
from operator import and_
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from blackspot.stats.coded_table import CodedTable
from blackspot.stats.distinct_rows import distinct_rows
from blackspot.stats.itemsets import (
    Item,
    families_of,
    frequent_itemsets,
    possible_itemsets,
    supports,
    with_recorded,
)
from blackspot.stats.significance import fisher_greater, q_values

FALSE_DISCOVERY_RATE = 0.10
# For one, two and three conditions. An even rate would let the many long combinations drown the few short ones.
SHARES_OF_RATE = (0.6, 0.3, 0.1)
LEAST_COUNT = 3
CONDITION_ADDS_P = 0.05

_CHUNK_WORDS, _TESTS_AT_ONCE = 2**17, 2**14


class Contrast(NamedTuple):
    """A combination of conditions that is over-represented in a group.

    `here` of the `here_total` records of a group have all of `items`, and `elsewhere` of the others. `here_recorded`
    and `elsewhere_recorded` are the records in which all the items' fields are known. It is an `echo` if most of its
    records are already in stronger contrasts that are not echoes.
    """

    group: int
    items: tuple[Item, ...]
    here: int
    here_total: int
    here_recorded: int
    elsewhere: int
    elsewhere_total: int
    elsewhere_recorded: int
    q_value: float
    echo: bool = False

    @property
    def lift(self) -> float:
        """The share here over the share elsewhere. None elsewhere counts as one, which keeps it finite."""
        return self.here * self.elsewhere_total / (self.here_total * max(self.elsewhere, 1))


def find_contrasts(
    table: CodedTable, items: Sequence[Item], groups: Sequence[NDArray[np.integer]]
) -> tuple[Contrast, ...]:
    """What stands out in each group, by group and then strongest first. A group lists distinct rows of `table`."""
    if not len(items) or not any(len(rows) >= LEAST_COUNT for rows in groups):
        return ()
    counter, families = _GroupCounter(table, items, groups), families_of(table, items)
    levels = frequent_itemsets(counter.inside[: len(items)], families, least_count=LEAST_COUNT, longest=3)
    found = []
    for length, (level, share) in enumerate(zip(levels, SHARES_OF_RATE, strict=True), start=1):
        if len(level.members):
            found += _passing(counter, level.members, possible_itemsets(families, length) * len(groups), share)
    # Between equals, flags read best: "a pedestrian", not "the crash type Pedestrian".
    wordy = [field.kind != "flag" for field in table.fields]
    found.sort(key=lambda c: (c.group, c.q_value, len(c.items), -c.lift, sum(wordy[i.column] for i in c.items)))
    by_group = groupby(found, key=lambda contrast: contrast.group)
    return tuple(kept for group, same in by_group for kept in _told_once(counter.records_in(group), same))


def _told_once(having: Mapping[Item, int], strongest_first: Iterable[Contrast]) -> Iterator[Contrast]:
    """Leaves out rewordings of the same records, and marks echoes. `having` has a bit for each of a group's records."""
    seen, told = set(), 0
    for contrast in strongest_first:
        if (meeting := reduce(and_, map(having.__getitem__, contrast.items))) in seen:
            continue
        seen.add(meeting)
        if not (echo := 2 * (told & meeting).bit_count() > contrast.here):
            told |= meeting
        yield contrast._replace(echo=echo)


class _GroupCounter:
    """Counts inside and outside each group. A position in `known` stands for "the field of this item is known"."""

    def __init__(self, table: CodedTable, items: Sequence[Item], groups: Sequence[NDArray[np.integer]]) -> None:
        self.items, self.records = items, len(table)
        self.sizes = np.array([len(rows) for rows in groups], dtype=np.int64)
        self.everywhere, self.known = with_recorded(table, items)
        # The groups lie end to end, each filled up to whole words, so that one pass counts them all.
        words = np.maximum(-(-self.sizes // 64), 1)
        self._starts = words.cumsum() - words
        slots = np.full(words.sum() * 64, -1)
        for start, rows in zip(self._starts * 64, groups, strict=True):
            slots[start : start + len(rows)] = rows
        inside, known = with_recorded(table.take(slots), items)
        # Fields that have the same gaps everywhere have them here too, but more may be alike here.
        rows = np.arange(len(self.everywhere))
        rows[self.known] = known
        self.inside = inside[rows] & np.packbits(slots >= 0).view(np.uint64)

    def records_in(self, group: int) -> dict[Item, int]:
        """Each item's bitset within one group, as a whole number."""
        own = self.inside[: len(self.items), self._starts[group] :][:, : -(-self.sizes[group] // 64)]
        return {item: int.from_bytes(bits.tobytes()) for item, bits in zip(self.items, own, strict=True)}

    def chunks(self, count: int) -> list[slice]:
        step = max(_CHUNK_WORDS // self.inside.shape[1], 1)
        return [slice(start, start + step) for start in range(0, count, step)]

    def in_each_group(self, itemsets: NDArray[np.intp]) -> NDArray[np.int64]:
        meeting = self.inside[itemsets[:, 0]]
        for column in itemsets.T[1:]:
            meeting &= self.inside[column]
        return np.add.reduceat(np.bitwise_count(meeting), self._starts, axis=1, dtype=np.int64)

    def here_and_elsewhere(self, group: NDArray, itemsets: NDArray[np.intp]) -> tuple[NDArray, NDArray]:
        """Counts of each itemset in its own group and outside it."""
        itemsets = np.sort(itemsets, axis=1)
        position, firsts, _ = distinct_rows(itemsets.T, len(itemsets))
        distinct, here = itemsets[firsts], np.zeros(len(group), dtype=np.int64)
        order = np.argsort(position)
        for chunk in self.chunks(len(distinct)):
            own = order[slice(*np.searchsorted(position, [chunk.start, chunk.stop], sorter=order))]
            here[own] = self.in_each_group(distinct[chunk])[position[own] - chunk.start, group[own]]
        return here, supports(self.everywhere, distinct)[position] - here


def _passing(counter: _GroupCounter, itemsets: NDArray[np.intp], tested: int, share: float) -> list[Contrast]:
    group, itemsets, here, elsewhere, p = _unlikely(counter, itemsets, tested, share * FALSE_DISCOVERY_RATE)
    # Each is held against the records where its fields are known, and then against those that lack no other condition.
    length, known = itemsets.shape[1], counter.known[itemsets]
    wider = [known, *(np.where(np.arange(length) == own, known, itemsets) for own in range(length) if length > 1)]
    counted = counter.here_and_elsewhere(np.tile(group, len(wider)), np.concatenate(wider))
    (here_recorded, *here_shorter), (elsewhere_recorded, *elsewhere_shorter) = np.reshape(counted, (2, len(wider), -1))
    here_total = counter.sizes[group]
    kept = np.arange(len(p))
    for inside, outside in zip(here_shorter, elsewhere_shorter, strict=True):
        # Dropped before the correction: as discoveries, a strong pattern's many echoes would ease it for the rest.
        kept = kept[fisher_greater(here[kept], inside[kept], elsewhere[kept], outside[kept]) <= CONDITION_ADDS_P]
    gaps = kept[(here_recorded + elsewhere_recorded)[kept] < counter.records]  # otherwise it is the same test again
    p[gaps] = fisher_greater(here[gaps], here_recorded[gaps], elsewhere[gaps], elsewhere_recorded[gaps]).clip(p[gaps])
    q = q_values(p[kept], tested) / share
    kept, q = kept[q <= FALSE_DISCOVERY_RATE], q[q <= FALSE_DISCOVERY_RATE]
    counts = np.array([here, here_total, here_recorded, elsewhere, counter.records - here_total, elsewhere_recorded])
    rows = zip(group[kept].tolist(), itemsets[kept].tolist(), counts.T[kept].tolist(), q.tolist(), strict=True)
    return [
        Contrast(own, tuple(map(counter.items.__getitem__, positions)), *figures, q_value)  # type: ignore[call-arg]
        for own, positions, figures, q_value in rows
    ]


def _unlikely(counter: _GroupCounter, itemsets: NDArray[np.intp], tested: int, rate: float) -> tuple[NDArray, ...]:
    """The group, the itemset, the counts here and elsewhere, and the p-value of each pair that passes the plain test.

    The later checks can only raise a p-value.
    """
    totals = supports(counter.everywhere, itemsets)
    parts = []
    for chunk in counter.chunks(len(itemsets)):
        counts = counter.in_each_group(itemsets[chunk])
        sizes, shares = counter.sizes, totals[chunk, None] / counter.records
        # A count less than one standard deviation above its mean has a p-value far over the rate.
        mean = sizes * shares
        spread = np.sqrt(mean * (1 - shares) * (1 - sizes / counter.records))
        row, group = np.nonzero((counts >= LEAST_COUNT) & (counts > mean + spread))
        parts.append((group, row + chunk.start, counts[row, group]))
    group, row, here = (np.concatenate(values) for values in zip(*parts, strict=True))
    elsewhere, p = totals[row] - here, np.ones(len(row))
    for start in range(0, len(p), _TESTS_AT_ONCE):
        some = slice(start, start + _TESTS_AT_ONCE)
        size = counter.sizes[group[some]]
        p[some] = fisher_greater(here[some], size, elsewhere[some], counter.records - size)
    kept = np.flatnonzero(p <= rate)
    kept = kept[q_values(p[kept], tested) <= rate]
    return group[kept], itemsets[row[kept]], here[kept], elsewhere[kept], p[kept]
