"""Counts of any itemsets in one coded table."""

from collections.abc import Sequence
from functools import reduce
from typing import Self

import numpy as np
from numpy.typing import NDArray

from blackspot.stats.coded_table import CodedTable, one_a_crash
from blackspot.stats.contingency import known_counts
from blackspot.stats.distinct_rows import distinct_rows
from blackspot.stats.itemsets import Bitsets, Item, supports, with_recorded
from blackspot.stats.two_by_two import TwoByTwo

Numbers = NDArray[np.int64]
Positions = NDArray[np.intp]
# With fewer records, counting an itemset again costs less than looking it up.
MANY_RECORDS = 200_000


class Counter:
    """Counts itemsets, each a row of positions in `items`. Positions past those mean "this field is recorded"."""

    def __init__(self, table: CodedTable, items: Sequence[Item]) -> None:
        self.table, self.items, self.records = table, items, len(table)
        self.bits, self._known = with_recorded(table, items)
        self.singles = supports(self.bits, np.arange(len(self.bits))[:, None])
        self._is_of_crashes = bool(np.diff(table.crashes).all())
        self._predictable: dict[frozenset[int], float] = {}
        self._parts: tuple[Self, ...] = ()
        self._counted: dict[int, tuple[Numbers, Numbers]] = {}  # by length: itemsets' numbers, ascending, and counts

    def part(self, rows: NDArray[np.bool_]) -> Self:
        """`among`, for records that will be searched as well as the whole.

        Among many records, the whole is from now on counted as this part plus the rest. The part remembers its
        counts, so its own search, which asks for nearly the same itemsets, has little left to count.
        """
        part = self.among(rows)
        if self.records >= MANY_RECORDS:
            self._parts = part, self.among(~rows)
        return part

    def among(self, rows: Positions | NDArray[np.bool_]) -> Self:
        return type(self)(self.table.take(rows), self.items)

    def independent(self, seed: int) -> Self:
        """A counter of one record a crash. It is this very counter if no crash has more."""
        return self if self._is_of_crashes else self.among(one_a_crash(self.table.crashes, seed))

    def known(self, items: Positions) -> Positions:
        """For each item, the position that says that its field is recorded."""
        return self._known[items]

    def count(self, *columns: Positions) -> Numbers:
        """The records that meet each row of the columns set side by side. Equal itemsets are counted once."""
        itemsets = np.sort(np.column_stack(columns), axis=1)
        if itemsets.shape[1] == 1:
            return self.singles[itemsets[:, 0]]
        back, first, _ = distinct_rows(itemsets.T, len(itemsets))
        return self._supports(itemsets[first])[back]

    def _supports(self, itemsets: Positions) -> Numbers:
        """The itemsets are distinct, and ascend within and between rows."""
        if self._parts:
            first, rest = (part.count(self._positions_in(part)[itemsets]) for part in self._parts)
            return first + rest
        base, length = len(self.bits), itemsets.shape[1]
        if self.records < MANY_RECORDS // 4 or base**length >= 2**63:
            return supports(self.bits, itemsets)
        # A field with no gaps is recorded everywhere, so the itemset without it may have been counted already.
        if (is_idle := (self.singles[itemsets] == self.records).any(axis=1)).any():
            shorter = np.take_along_axis(itemsets, np.argsort(self.singles[itemsets], axis=1)[:, :-1], axis=1)
            found = np.empty(len(itemsets), np.int64)
            found[is_idle], found[~is_idle] = self.count(shorter[is_idle]), self._supports(itemsets[~is_idle])
            return found
        numbers = np.asarray(np.ravel_multi_index(tuple(itemsets.T), (base,) * length))
        known, counts = self._counted.get(length, (numbers[:0], numbers[:0]))
        new = ~np.isin(numbers, known, assume_unique=True)
        at = known.searchsorted(numbers[new])
        known, counts = np.insert(known, at, numbers[new]), np.insert(counts, at, supports(self.bits, itemsets[new]))
        self._counted[length] = known, counts
        return counts[known.searchsorted(numbers)]

    def _positions_in(self, part: Self) -> Positions:
        """Fields that have the same gaps in the whole have them in a part too, but more may be alike there."""
        positions = np.arange(len(self.bits))
        positions[self._known] = part._known
        return positions

    def two_by_two(self, conditions: Sequence[int], outcome: int, *, known_only: bool = False) -> TwoByTwo:
        """The outcomes and the records that meet the conditions, then the same for the others."""
        known = self._known[[*conditions, outcome]].tolist() if known_only else []
        count, meeting = self._total([*conditions, outcome]), self._total([*conditions, *known])
        records = self._total(known) if known_only else self.records
        return count, meeting, self._total([outcome, *known]) - count, records - meeting

    def lacking(self, items: Sequence[int]) -> int:
        """The records in which any of the items' fields is not known."""
        return self.records - self._total(self._known[list(items)].tolist())

    def crashes_meeting(self, items: Sequence[int]) -> int:
        if self._is_of_crashes:
            return self._total(items)
        meets = np.unpackbits(self._meeting(items).view(np.uint8), count=self.records).view(bool)
        return int(np.count_nonzero(np.diff(self.table.crashes[np.flatnonzero(meets)], prepend=-1)))

    def predictability(self, column: int, other: int) -> float:
        """How well either of two columns gives away the other, from 0 to 1."""
        if (pair := frozenset((column, other))) not in self._predictable:
            counts = known_counts(self.table, [column, other])
            self._predictable[pair] = max(errors_saved(counts), errors_saved(counts.T))
        return self._predictable[pair]

    def correlation(self, items: Positions, others: Positions) -> NDArray[np.float64]:
        """The phi coefficient of each item with its other, among the records in which both fields are known."""
        known, other_known = self.known(items), self.known(others)
        records = self.count(known, other_known).astype(float)
        one, other = self.count(items, other_known), self.count(others, known)
        spread = np.sqrt(one * (records - one) * other * (records - other))
        return np.asarray((self.count(items, others) * records - one * other) / np.maximum(spread, 1))

    def _meeting(self, items: Sequence[int]) -> Bitsets:
        return reduce(np.bitwise_and, (self.bits[item] for item in set(items)))

    def _total(self, items: Sequence[int]) -> int:
        telling = {item for item in items if self.singles[item] < self.records}
        if len(telling) < 2:
            return int(self.singles[telling.pop()]) if telling else self.records
        return int(np.bitwise_count(self._meeting(list(telling))).sum(dtype=np.uint32))


def errors_saved(counts: NDArray[np.intp]) -> float:
    """Goodman and Kruskal's lambda: the share of the errors of guessing the commonest column that the row saves."""
    guessed = counts.sum(axis=0).max(initial=0)
    return float((counts.max(axis=1, initial=0).sum() - guessed) / max(counts.sum() - guessed, 1))
