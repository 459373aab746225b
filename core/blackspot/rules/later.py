"""Whether rules hold in the latest years, when they are mined without them."""

from collections.abc import Iterator
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from blackspot.counting.significance import excess
from blackspot.rules.candidates import Counter
from blackspot.rules.measures import Key
from blackspot.rules.screening import KEPT, Screened, one_a_crash, search
from blackspot.rules.settings import RuleSettings

Later = Literal["held", "same direction", "did not hold", "not found earlier", "not tested"]
HELD_P = 0.05


def in_later_years(
    counter: Counter, years: NDArray[np.int16], outcome: int | None, settings: RuleSettings, keys: list[Key]
) -> tuple[tuple[int, int] | None, list[Later]]:
    """The search is run again without the latest third of the years, and the rules that it finds are tried on them."""
    known = np.unique(years[years > 0]).tolist()
    if len(known) < 2 or not keys:
        return None, ["not tested"] * len(keys)
    first = known[-max(1, len(known) // 3)]
    earlier, latest = (
        Counter(counter.table.take(rows), counter.items) for rows in ((years > 0) & (years < first), years >= first)
    )
    found = {key for level in search(earlier, outcome, settings) for key in _keys(level, keys, settings.plain)}
    sample = Counter(latest.table.take(one_a_crash(latest.table.crashes, settings.seed)), counter.items)
    counts = np.array([[table.two_by_two(*key) for key in keys] for table in (latest, sample)]).transpose(0, 2, 1)
    (count, meeting, other, others), p = counts[0], np.maximum(excess(*counts[0])[0], excess(*counts[1])[0])
    verdicts: list[Later] = [
        "not found earlier"
        if key not in found
        else "not tested"
        if not meeting[i]
        else "held"
        if p[i] <= HELD_P
        else "same direction"
        if count[i] * others[i] > other[i] * meeting[i]
        else "did not hold"
        for i, key in enumerate(keys)
    ]
    return (first, known[-1]), verdicts


def _keys(level: Screened, wanted: list[Key], plain: bool) -> Iterator[Key]:
    rules = level.rules if plain else level.rules.take(level.verdict == KEPT)
    rules = rules.take(
        np.isin(rules.conditions, [i for key in wanted for i in key[0]]).all(axis=1)
        & np.isin(rules.outcome, [key[1] for key in wanted])
    )
    return zip(map(tuple, rules.conditions.tolist()), rules.outcome.tolist(), strict=True)
