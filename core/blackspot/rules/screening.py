"""Which candidates are worth showing. Each is hidden for the first of these reasons that applies.

1. Chance: its outcome is no commoner than among the other records, at a false-discovery rate of 5% over every rule
   that could have been formed. People in one crash are not independent, so this must also hold for one person a crash.
2. Adds nothing: some condition does not raise the outcome among the records that meet the others (Webb 2007). The
   weakest condition's p-value is the rule's, and passes the same correction.
3. Obvious: a condition restates the outcome.
4. Repeat: another rule that is kept says the same of nearly the same records, in other words.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from blackspot.counting.significance import excess, q_values
from blackspot.rules.candidates import Candidates, Counter, Numbers, candidates
from blackspot.rules.obvious import repeats, restates
from blackspot.rules.settings import RuleSettings

FALSE_DISCOVERY_RATE = 0.05
LEAST_ODDS_RATIO = 1.25  # among a million records, differences that matter to nobody are beyond chance
KEPT, CHANCE, ADDS_NOTHING, OBVIOUS, REPEAT = range(5)
Floats = NDArray[np.float64]


@dataclass(frozen=True, eq=False)
class Screened:
    """`q_value` is of the last test that a rule reached, and `strength` is that test's z-score."""

    rules: Candidates
    verdict: NDArray[np.intp]
    q_value: Floats
    strength: Floats


def one_a_crash(crashes: NDArray[np.int32], seed: int) -> NDArray[np.intp]:
    """A random row of each crash, from ascending crash numbers."""
    starts = np.flatnonzero(np.diff(crashes, prepend=-1))
    return starts + np.random.default_rng(seed).integers(np.diff(starts, append=len(crashes)))


def search(counter: Counter, outcome: int | None, settings: RuleSettings) -> list[Screened]:
    """Every candidate with its verdict, by length."""
    levels, rows = candidates(counter, outcome, settings), one_a_crash(counter.table.crashes, settings.seed)
    independent = counter if len(rows) == counter.records else Counter(counter.table.take(rows), counter.items)
    # Half of the rate goes to single conditions, and half of the rest to each longer length but the last.
    shares = [0.5 ** min(length, len(levels) - 1) for length in range(1, len(levels) + 1)]
    return [
        _screened(counter, independent, rules, tested, share)
        for (rules, tested), share in zip(levels, shares, strict=True)
    ]


def _screened(counter: Counter, independent: Counter, rules: Candidates, tested: int, share: float) -> Screened:
    def adjusted(p: Floats) -> Floats:
        return np.minimum(q_values(p, tested) / share, 1)

    def tighten(rows: NDArray[np.intp], left_out: int | slice) -> None:
        found_p, found_z = excess(*_table(independent, rules.take(rows), left_out, counted=independent is counter))
        p[rows], z[rows] = np.maximum(p[rows], found_p), np.minimum(z[rows], found_z)

    others = counter.singles[rules.outcome] - rules.count, counter.records - rules.with_conditions
    p, z = excess(rules.count, rules.with_conditions, *others)
    if independent is not counter:
        tighten(np.flatnonzero(p <= FALSE_DISCOVERY_RATE * share), slice(None))
    q = adjusted(p)
    verdict = np.where(q <= FALSE_DISCOVERY_RATE, ADDS_NOTHING, CHANCE)

    rows, positions = np.flatnonzero(verdict == ADDS_NOTHING), range(rules.conditions.shape[1])
    for position in positions:
        a, with_it, b, without_it = _table(counter, rules.take(rows), position, counted=True)
        rows = rows[(b < without_it) & (a * (without_it - b) >= LEAST_ODDS_RATIO * b * (with_it - a))]
    for position in positions:
        tighten(rows, position)
    strict = adjusted(p[rows])
    rows, strict = rows[strict <= FALSE_DISCOVERY_RATE], strict[strict <= FALSE_DISCOVERY_RATE]
    q[rows] = np.maximum(q[rows], strict)
    verdict[rows] = np.where(restates(counter, rules.take(rows)), OBVIOUS, KEPT)
    rows = np.flatnonzero(verdict == KEPT)
    verdict[rows[repeats(counter, rules.take(rows))]] = REPEAT
    return Screened(rules, verdict, q, z)


def _table(counter: Counter, rules: Candidates, left_out: int | slice, *, counted: bool) -> tuple[Numbers, ...]:
    """Among the records that meet the other conditions: the outcomes and records with those `left_out`, then without.

    Only records in which those conditions' fields and the outcome's are known take part, so that two fields that are
    often left empty together do not look related. `counted` says that the rules' counts are of this table.
    """
    conditions, outcome, known = rules.conditions, rules.outcome, counter.known(rules.outcome)
    a = rules.count if counted else counter.count(conditions, outcome)
    with_it = rules.with_conditions.copy() if counted else counter.count(conditions)
    has_gaps = counter.singles[known] < counter.records
    with_it[has_gaps] = counter.count(conditions[has_gaps], known[has_gaps])
    shorter = conditions.copy()
    shorter[:, left_out] = counter.known(conditions[:, left_out])
    return a, with_it, counter.count(shorter, outcome) - a, counter.count(shorter, known) - with_it
