"""The evidence for one stated rule or pattern: its 2×2 table, year by year, and its test."""

from collections.abc import Callable, Sequence
from functools import partial

import numpy as np
from numpy.typing import NDArray

from blackspot.errors import ChoiceError
from blackspot.records.documents import Document
from blackspot.records.fields import UNKNOWN
from blackspot.records.selection import Condition, Selection
from blackspot.rules.settings import LEAST_COUNT
from blackspot.rules.wording import sentence
from blackspot.stats.coded_table import one_a_crash
from blackspot.stats.significance import excess, wilson_interval
from blackspot.stats.two_by_two import TwoByTwo
from blackspot.store.queries.arrays import Flags, flags

SUPPORTED_P = 0.05


class Evidence(Document):
    """A rule's evidence. `p_value` is not corrected for any search. `unknown` records lack one of the fields."""

    sentence: str
    counts: TwoByTwo
    by_year: dict[int, TwoByTwo]
    interval: tuple[float, float]
    p_value: float
    unknown: int

    @property
    def supported(self) -> bool:
        return self.p_value <= SUPPORTED_P

    @property
    def finding(self) -> str:
        count, meeting, other, others = self.counts
        if not meeting or not others:
            return "There is nothing to compare."
        if self.supported:
            thin = " It rests on very few records." if count < LEAST_COUNT else ""
            p = "< 0.001" if self.p_value < 0.001 else f"= {self.p_value:.3f}"
            return f"That is more than chance would give (p {p}).{thin}"
        if count * others <= other * meeting:
            return "The records do not support it: the share is no higher than among the others."
        return f"The difference could be chance (p = {self.p_value:.2f})."


def rule_evidence(selection: Selection, conditions: Sequence[Condition], outcome: Condition) -> Evidence:
    families = [c.variable.field.family for c in (*conditions, outcome)]
    if not conditions or any(UNKNOWN in c.values for c in (*conditions, outcome)):
        raise ChoiceError("A rule needs at least one condition, and none of its values can be unknown.")
    if len(set(families)) < len(families):
        raise ChoiceError(
            "Two parts of this rule are about the same thing, so it is true or false by definition. Take one out."
        )
    found = flags(selection, conditions, [outcome])
    return evidence_of(
        found, found.meeting[0], found.meeting[1], partial(sentence, selection.level, conditions, outcome)
    )


def evidence_of(
    found: Flags, group: NDArray[np.bool_], outcome: NDArray[np.bool_], words: Callable[[TwoByTwo], str]
) -> Evidence:
    """Test whether `outcome` is commoner in `group`, also where the fields are known and with one record a crash."""

    def table(rows: NDArray[np.intp] | NDArray[np.bool_] | slice) -> TwoByTwo:
        neither, only_outcome, only_group, both = np.bincount(2 * group[rows] + outcome[rows], minlength=4).tolist()
        return both, both + only_group, only_outcome, only_outcome + neither

    counts, sample = table(slice(None)), one_a_crash(found.crashes, 0)
    p_value = max(float(excess(*np.array([own]).T)[0][0]) for own in (counts, table(sample[found.recorded[sample]])))
    crashes = int(np.count_nonzero(np.diff(found.crashes[group], prepend=-1)))  # their numbers ascend
    return Evidence(
        sentence=words(counts),
        counts=counts,
        by_year={year: table(found.years == year) for year in np.unique(found.years[found.years > 0]).tolist()},
        interval=wilson_interval(counts[0] / max(counts[1], 1), crashes),
        p_value=p_value,
        unknown=int((~found.recorded).sum()),
    )
