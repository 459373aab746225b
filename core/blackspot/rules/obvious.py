"""Rules that say nothing new: a condition only restates the outcome, or the rule another rule.

Fields of one family, such as the hour and the time of day, never meet in a rule at all. This is about the rest.
"""

import numpy as np
from numpy.typing import NDArray

from blackspot.counting.contingency import known_counts
from blackspot.records.fields import FIELDS, Field
from blackspot.rules.candidates import Candidates, Counter

# Fields of one of these sets follow from each other: nights are dark, rain wets roads, and an injured driver is both
# a driver and a casualty, with an age and a sex.
_PEOPLE = {
    name
    for name, field in FIELDS.items()
    if field.kind == "flag" and name.startswith(("casualty_", "driver_", "injured_"))
}
_BOUND_TOGETHER = ({"time", "light"}, {"weather", "surface"}, _PEOPLE)
# Fields about who was involved, or about the road, restate each other only where one all but implies the other.
_WHO = ("involves_", "vehicle_", "road_user", "casualty_", "collision_type", "driver_", "injured_driver_", "age", "sex")
IMPLIES = 0.9
# What a source's own column is about is not known, so it must all but determine the other field, or the reverse.
DETERMINES = 0.95


def _topic(field: Field) -> str | None:
    return "road" if field.role in ("site", "place") else "who" if field.name.startswith(_WHO) else None


def restates(counter: Counter, rules: Candidates) -> NDArray[np.bool_]:
    size = len(counter.items)
    pairs, back = np.unique(rules.conditions * size + rules.outcome[:, None], return_inverse=True)
    conditions, outcomes = np.divmod(pairs, size)
    implied = counter.count(conditions, outcomes) >= IMPLIES * np.minimum(
        counter.singles[conditions], counter.singles[outcomes]
    )
    fields, determined = counter.table.fields, {}
    found = np.zeros(len(pairs), dtype=bool)
    for i, (condition, outcome) in enumerate(zip(conditions.tolist(), outcomes.tolist(), strict=True)):
        a, b = sorted((counter.items[condition].column, counter.items[outcome].column))
        if _is_own(fields[a]) or _is_own(fields[b]):
            if (a, b) not in determined:
                counts = known_counts(counter.table, [a, b])
                determined[a, b] = _determines(counts) or _determines(counts.T)
            found[i] = determined[a, b]
        else:
            bound = any({fields[a].family, fields[b].family} <= families for families in _BOUND_TOGETHER)
            found[i] = bound or (
                implied[i] and _topic(fields[a]) is not None and _topic(fields[a]) == _topic(fields[b])
            )
    return np.asarray(found[back].reshape(rules.conditions.shape).any(axis=1))


def repeats(counter: Counter, rules: Candidates) -> NDArray[np.bool_]:
    """Of rules that differ only in items that pick out nearly the same records, all but the best worded."""
    parts = np.column_stack([rules.conditions, rules.outcome])
    fields = [counter.table.fields[item.column] for item in counter.items]
    # Flags read best, and a source's own columns worst.
    used = sorted(
        np.unique(parts).tolist(),
        key=lambda i: (fields[i].kind != "flag", _is_own(fields[i]), not fields[i].derived, i),
    )
    stands_for = np.arange(len(fields))
    for position, item in enumerate(used):
        earlier = np.array(used[:position], dtype=np.intp)
        earlier = earlier[
            np.abs(counter.singles[earlier] - counter.singles[item]) <= (1 - IMPLIES) * counter.singles[item]
        ]
        both = counter.count(earlier, np.full(len(earlier), item))
        # Overlap counts only beyond what two common items would have anyway.
        differing = counter.singles[earlier] + counter.singles[item] - 2 * both
        rarer_side = min(counter.singles[item], counter.records - counter.singles[item])
        if len(twins := earlier[differing <= (1 - IMPLIES) * rarer_side]):
            stands_for[item] = stands_for[twins[0]]
    meanings = np.column_stack([np.sort(stands_for[rules.conditions], axis=1), stands_for[rules.outcome]])
    order = np.argsort((stands_for[parts] != parts).sum(axis=1), kind="stable")
    repeated = np.ones(len(rules), dtype=bool)
    repeated[order[np.unique(meanings[order], axis=0, return_index=True)[1]]] = False
    return repeated


def _is_own(field: Field) -> bool:
    return field.family == field.name and field.name not in FIELDS


def _determines(counts: NDArray[np.intp]) -> bool:
    """Whether knowing the row removes nearly all the errors of guessing the commonest column (Goodman and Kruskal)."""
    guessed = counts.sum(axis=0).max()
    return bool(counts.max(axis=1).sum() - guessed >= DETERMINES * (counts.sum() - guessed) > 0)
