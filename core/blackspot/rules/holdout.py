"""Hold-out validation: whether rules hold in the latest years, when they are mined without them."""

from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from blackspot.phrasing.years import first_held_back
from blackspot.rules.candidates import Candidates, Outcomes, TooManyRulesError, candidates
from blackspot.rules.counter import Counter
from blackspot.rules.measures import Key
from blackspot.rules.pruning import ADDS_NOTHING, CHANCE, search
from blackspot.rules.settings import RuleSettings
from blackspot.stats.significance import excess

Later = Literal["held", "same direction", "did not hold", "too few to tell", "not found earlier", "not tested"]
HELD_P = 0.05
# A true rule that is expected to be borne out three times is borne out no time in one trial of twenty.
_LEAST_EXPECTED = 3


class HeldBack(NamedTuple):
    """The latest third of the `years`, as its first and last, and the records before and in it."""

    years: tuple[int, int]
    earlier: Counter
    latest: Counter


def held_back(counter: Counter, years: NDArray[np.int16]) -> HeldBack | None:
    """Divide the records by their `years`. Done before any search, it lets the two searches share their counts."""
    known = (np.flatnonzero(np.bincount(years.clip(min=0))[1:]) + 1).tolist()
    if (first := first_held_back(known)) is None:
        return None
    return HeldBack((first, known[-1]), counter.part((years > 0) & (years < first)), counter.among(years >= first))


def in_later_years(
    held: HeldBack | None, outcome: Outcomes, settings: RuleSettings, keys: list[Key]
) -> tuple[tuple[int, int] | None, list[Later]]:
    """Mine again without the latest third of the years, and test the rules that are found on those years.

    Only records in which a rule's fields are known take part: a field that is no longer filled in refutes nothing.
    """
    untested: list[Later] = ["not tested"] * len(keys)
    if held is None or not keys:
        return None, untested
    years, earlier, latest = held
    try:
        found = _found(earlier, outcome, settings, keys)
    except TooManyRulesError:  # a share of fewer records is a lower count, which more itemsets may reach
        return years, untested

    def tables(records: Counter) -> NDArray[np.int64]:
        return np.array([records.two_by_two(*key, known_only=True) for key in keys])

    before, after, sampled = tables(earlier), tables(latest), tables(latest.independent(settings.seed))
    p_values = np.maximum(excess(*after.T)[0], excess(*sampled.T)[0])
    verdicts: list[Later] = [
        _verdict(before[i].tolist(), after[i].tolist(), p_values[i]) if key in found else "not found earlier"
        for i, key in enumerate(keys)
    ]
    return years, verdicts


def _verdict(before: list[int], after: list[int], p_value: float) -> Later:
    count, meeting, other, others = after
    if p_value <= HELD_P:
        return "held"
    if count * others > other * meeting:
        return "same direction"
    expected = meeting * before[0] / before[1]
    return "did not hold" if others and expected >= _LEAST_EXPECTED else "too few to tell"


def _found(earlier: Counter, outcome: Outcomes, settings: RuleSettings, wanted: list[Key]) -> set[Key]:
    """A rule counts as found even if the earlier years would have shown an equivalent one."""
    levels: list[Candidates]
    if settings.plain:
        levels = [rules for rules, _ in candidates(earlier, outcome, settings)]
    else:
        screened = search(earlier, outcome, settings)
        levels = [level.rules.take(~np.isin(level.verdict, (CHANCE, ADDS_NOTHING))) for level in screened]
    conditions, outcomes = [item for key in wanted for item in key[0]], [key[1] for key in wanted]
    found: set[Key] = set()
    for rules in levels:
        likely = rules.take(np.isin(rules.conditions, conditions).all(axis=1) & np.isin(rules.outcome, outcomes))
        found.update(zip(map(tuple, likely.conditions.tolist()), likely.outcome.tolist(), strict=True))
    return found
