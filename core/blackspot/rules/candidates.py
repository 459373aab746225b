"""Every rule that meets the support and the confidence: Apriori's output, with one item as the outcome."""

from collections.abc import Iterator
from dataclasses import dataclass, fields
from fractions import Fraction
from typing import Self

import numpy as np
from numpy.typing import NDArray

from blackspot.arrays import Columns
from blackspot.errors import ChoiceError
from blackspot.rules.counter import Counter, Numbers
from blackspot.rules.settings import RuleSettings
from blackspot.stats.itemsets import (
    Bitsets,
    Itemsets,
    TooManyItemsetsError,
    bitsets,
    families_of,
    frequent_itemsets,
    possible_itemsets,
)

MOST_CANDIDATES = 1_500_000
# A search that could go through more words of 64 records than this, some ten seconds' work, is first tried on a sample.
_TRY_FIRST_ABOVE_WORDS, _SAMPLE_WORDS = 2e10, 64
# The position of the one outcome among the items, or those of several, or None for any.
Outcomes = int | tuple[int, ...] | None


class TooManyRulesError(ChoiceError):
    pass


@dataclass(frozen=True, eq=False)
class Candidates(Columns):
    """Rules of one length. `count` of the `with_conditions` records that meet a row of `conditions` have `outcome`."""

    conditions: NDArray[np.intp]
    outcome: NDArray[np.intp]
    count: Numbers
    with_conditions: Numbers

    def take(self, rows: NDArray[np.intp] | NDArray[np.bool_]) -> Self:
        return type(self)(*(getattr(self, field.name)[rows] for field in fields(self)))


def candidates(counter: Counter, outcome: Outcomes, settings: RuleSettings) -> list[tuple[Candidates, int]]:
    """The candidate rules of each length, and how many could have been formed: all of those count as tested."""
    families = families_of(counter.table, counter.items)
    least = np.array([settings.least_count(counter.records, int(n)) for n in counter.singles[: len(counter.items)]])
    try:
        levels = list(
            _towards_any(counter, families, least, settings.longest)
            if outcome is None
            else _towards_each(counter, families, np.atleast_1d(outcome).tolist(), least, settings.longest)
        )
    except TooManyItemsetsError:
        raise TooManyRulesError(
            "These settings would give too many rules to test. Raise the support, shorten the rules, "
            f"{'choose an outcome, ' if outcome is None else ''}or choose fewer variables."
        ) from None
    found, confidence = [], Fraction(str(settings.confidence)).limit_denominator(10**6)
    for conditions, outcomes, count, tested in levels:
        rules = Candidates(conditions, outcomes, count, counter.count(conditions))
        confident = rules.count * confidence.denominator >= confidence.numerator * rules.with_conditions
        found.append((rules.take(confident), tested))
    return found


_Level = tuple[NDArray[np.intp], NDArray[np.intp], Numbers, int]


def _towards_each(
    counter: Counter, families: NDArray[np.intp], outcomes: list[int], least: Numbers, longest: int
) -> Iterator[_Level]:
    each = [_towards_one(counter, families, outcome, int(least[outcome]), longest) for outcome in outcomes]
    for levels in zip(*each, strict=True):
        conditions, leading_to, counts, tested = zip(*levels, strict=True)
        yield np.concatenate(conditions), np.concatenate(leading_to), np.concatenate(counts), sum(tested)


def _towards_one(
    counter: Counter, families: NDArray[np.intp], outcome: int, least: int, longest: int
) -> Iterator[_Level]:
    """Only the records that have the outcome need be searched."""
    column, state = counter.items[outcome]
    usable = np.flatnonzero(families != families[outcome])
    with_outcome = counter.table.take(counter.table.codes[:, column] == state)
    bits = bitsets(with_outcome, [counter.items[i] for i in usable.tolist()])
    found = _within_bounds(bits, families[usable], least, longest - 1, most=MOST_CANDIDATES // 3)
    for length, level in enumerate(found, start=1):
        yield (
            usable[level.members],
            np.full(len(level.counts), outcome),
            level.counts,
            possible_itemsets(families[usable], length),
        )


def _towards_any(counter: Counter, families: NDArray[np.intp], least: Numbers, longest: int) -> Iterator[_Level]:
    bits = counter.bits[: len(counter.items)]
    found = _within_bounds(bits, families, int(least.min()), longest, most=MOST_CANDIDATES // longest)
    for length, level in enumerate(found[1:], start=2):
        row, position = np.nonzero(level.counts[:, None] >= least[level.members])
        others = np.array([[i for i in range(length) if i != left_out] for left_out in range(length)])
        yield (
            level.members[row[:, None], others[position]],
            level.members[row, position],
            level.counts[row],
            length * possible_itemsets(families, length),
        )


def _within_bounds(
    bits: Bitsets, families: NDArray[np.intp], least: int, longest: int, *, most: int
) -> tuple[Itemsets, ...]:
    """Among many records it takes seconds to find `most` itemsets, so a sample shows first whether there are more."""
    possible = sum(possible_itemsets(families, length) for length in range(1, longest + 1))
    if possible > most and bits.shape[1] > 8 * _SAMPLE_WORDS and possible * bits.shape[1] > _TRY_FIRST_ABOVE_WORDS:
        sample = np.ascontiguousarray(bits[:, :: bits.shape[1] // _SAMPLE_WORDS])
        # Rounded up, so that the sample errs towards too few.
        sample_least = least * sample.shape[1] // bits.shape[1] + 1
        frequent_itemsets(sample, families, least_count=sample_least, longest=longest, most=most)
    return frequent_itemsets(bits, families, least_count=least, longest=longest, most=most)
