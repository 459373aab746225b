"""Every rule that meets the support and the confidence: Apriori's output, with one item as the outcome."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, fields
from fractions import Fraction
from typing import Self

import numpy as np
from numpy.typing import NDArray

from blackspot.counting.coded import CodedTable
from blackspot.counting.itemsets import (
    Bitsets,
    Item,
    TooManyItemsetsError,
    bitsets,
    families_of,
    frequent_itemsets,
    possible_itemsets,
    supports,
)
from blackspot.errors import ChoiceError
from blackspot.rules.settings import RuleSettings

Numbers = NDArray[np.int64]
MOST_CANDIDATES = 1_500_000


class Counter:
    """Counts of any itemsets in one table. Position `len(items) + i` stands for "the field of item i is known"."""

    def __init__(self, table: CodedTable, items: Sequence[Item]) -> None:
        self.table, self.items, self.records = table, items, len(table)
        self.bits: Bitsets = np.vstack([bitsets(table, items), bitsets(table, items, recorded=True)])
        self.singles = supports(self.bits, np.arange(len(self.bits))[:, None])
        self._is_of_crashes = bool(np.diff(table.crashes).all())

    def count(self, *columns: NDArray[np.intp]) -> Numbers:
        """The records that meet each row of the columns set side by side. Equal itemsets are counted once."""
        itemsets = np.column_stack(columns)
        if itemsets.shape[1] <= 1:
            return self.singles[itemsets[:, 0]] if itemsets.shape[1] else np.full(len(itemsets), self.records)
        itemsets = np.sort(itemsets, axis=1)
        keys = np.zeros(len(itemsets), dtype=np.int64)
        for position, column in enumerate(itemsets.T):
            if len(self.bits) ** (position + 1) >= 2**62:
                keys = np.unique(keys, return_inverse=True)[1]
            keys = keys * len(self.bits) + column
        _, first, back = np.unique(keys, return_index=True, return_inverse=True)
        return supports(self.bits, itemsets[first])[back]

    def _meeting(self, items: Sequence[int]) -> Bitsets:
        return np.bitwise_and.reduce(self.bits[list(items)])

    def two_by_two(self, conditions: Sequence[int], outcome: int) -> tuple[int, int, int, int]:
        """The outcomes and the records that meet the conditions, then the same for the others."""
        meeting = self._meeting(conditions)
        count, records = (int(np.bitwise_count(bits).sum()) for bits in (meeting & self.bits[outcome], meeting))
        return count, records, int(self.singles[outcome]) - count, self.records - records

    def lacking(self, items: Sequence[int]) -> int:
        """The records in which any of the items' fields is not known."""
        return self.records - int(np.bitwise_count(self._meeting([len(self.items) + i for i in items])).sum())

    def crashes_meeting(self, items: Sequence[int]) -> int:
        meeting = self._meeting(items)
        if self._is_of_crashes:
            return int(np.bitwise_count(meeting).sum())
        crashes = self.table.crashes[np.unpackbits(meeting.view(np.uint8), count=self.records).view(bool)]
        return int(np.count_nonzero(np.diff(crashes, prepend=-1)))

    def known(self, itemsets: NDArray[np.intp]) -> NDArray[np.intp]:
        """The items that say that these items' fields are recorded. Fields that always are share one such item."""
        complete = self.singles[len(self.items) :] == self.records
        columns = np.array([item.column for item in self.items])
        return len(self.items) + np.where(complete, complete.argmax(), np.searchsorted(columns, columns))[itemsets]


@dataclass(frozen=True, eq=False)
class Candidates:
    """Rules of one length. `count` of the `with_conditions` records that meet a row of `conditions` have `outcome`."""

    conditions: NDArray[np.intp]
    outcome: NDArray[np.intp]
    count: Numbers
    with_conditions: Numbers

    def __len__(self) -> int:
        return len(self.outcome)

    def take(self, rows: NDArray[np.intp] | NDArray[np.bool_]) -> Self:
        return type(self)(*(getattr(self, field.name)[rows] for field in fields(self)))


def candidates(counter: Counter, outcome: int | None, settings: RuleSettings) -> list[tuple[Candidates, int]]:
    """For each number of conditions, the rules, and how many could have been formed: all those count as tested."""
    families = families_of(counter.table, counter.items)
    least = np.array([settings.least_count(counter.records, int(n)) for n in counter.singles[: len(counter.items)]])
    try:
        levels = list(
            _towards_any(counter, families, least, settings.longest)
            if outcome is None
            else _towards_one(counter, families, outcome, int(least[outcome]), settings.longest)
        )
    except TooManyItemsetsError:
        raise ChoiceError(
            "These settings would give millions of rules. Raise the support, shorten the rules, "
            f"{'choose an outcome, ' if outcome is None else ''}or choose fewer variables."
        ) from None
    found, confidence = [], Fraction(str(settings.confidence)).limit_denominator(10**6)
    for conditions, outcomes, count, tested in levels:
        rules = Candidates(conditions, outcomes, count, counter.count(conditions))
        found.append(
            (rules.take(rules.count * confidence.denominator >= confidence.numerator * rules.with_conditions), tested)
        )
    return found


_Level = tuple[NDArray[np.intp], NDArray[np.intp], Numbers, int]


def _towards_one(
    counter: Counter, families: NDArray[np.intp], outcome: int, least: int, longest: int
) -> Iterator[_Level]:
    """Only the records that have the outcome need be searched."""
    column, state = counter.items[outcome]
    usable = np.flatnonzero(families != families[outcome])
    bits = bitsets(
        counter.table.take(counter.table.codes[:, column] == state), [counter.items[i] for i in usable.tolist()]
    )
    found = frequent_itemsets(bits, families[usable], least_count=least, longest=longest - 1, most=MOST_CANDIDATES // 3)
    for length, level in enumerate(found, start=1):
        yield (
            usable[level.members],
            np.full(len(level.counts), outcome),
            level.counts,
            possible_itemsets(families[usable], length),
        )


def _towards_any(counter: Counter, families: NDArray[np.intp], least: Numbers, longest: int) -> Iterator[_Level]:
    bits = counter.bits[: len(counter.items)]
    found = frequent_itemsets(
        bits, families, least_count=int(least.min()), longest=longest, most=MOST_CANDIDATES // longest
    )
    for length, level in enumerate(found[1:], start=2):
        row, position = np.nonzero(level.counts[:, None] >= least[level.members])
        others = np.array([[i for i in range(length) if i != left_out] for left_out in range(length)])
        yield (
            level.members[row[:, None], others[position]],
            level.members[row, position],
            level.counts[row],
            length * possible_itemsets(families, length),
        )
