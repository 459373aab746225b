"""Finds trivial and redundant rules: a condition only restates the outcome, or the rule another rule.

Fields of one family, such as the hour and the time of day, never meet in a rule at all. This is about the rest.
"""

import numpy as np
from numpy.typing import NDArray

from blackspot.records.fields import FIELDS, Field
from blackspot.rules.candidates import Candidates
from blackspot.rules.counter import Counter

# Fields of one of these sets follow from each other: nights are dark and quiet, rain wets roads, and an injured
# driver is both a driver and a casualty, with an age and a sex.
_PEOPLE = {
    name
    for name, field in FIELDS.items()
    if field.kind == "flag" and name.startswith(("casualty_", "driver_", "injured_"))
}
_BOUND_TOGETHER = ({"time", "light"}, {"time", "traffic_flow"}, {"weather", "surface"}, _PEOPLE)
# Fields about who was involved, or about the road, restate each other only where one all but implies the other.
_WHO = ("involves_", "vehicle_", "road_user", "casualty_", "collision_type", "driver_", "injured_driver_", "age", "sex")
_WHO_AND_HOW = (*_WHO, "conflict", "initial_conflict", "movement", "manoeuvre", "impact")
IMPLIES = 0.9
# What a source's own column is about is not known, so it must all but determine the other field, or the reverse.
DETERMINES = 0.95
# Two values with this correlation share half their variance: they are two names for much the same records.
SAME_RECORDS = 0.7
# A column that restates this field gives away the severity of the people in the crash too.
CRASH_SEVERITY = "crash_severity"


def _topic(field: Field) -> str | None:
    return "road" if field.role in ("site", "place") else "who" if field.name.startswith(_WHO_AND_HOW) else None


def restates(counter: Counter, rules: Candidates) -> NDArray[np.bool_]:
    size = len(counter.items)
    pairs, back = np.unique(rules.conditions * size + rules.outcome[:, None], return_inverse=True)
    conditions, outcomes = np.divmod(pairs, size)
    rarer = np.minimum(counter.singles[conditions], counter.singles[outcomes])
    implied = counter.count(conditions, outcomes) >= IMPLIES * rarer
    columns = [item.column for item in counter.items]
    found = [
        _restated(counter, columns[condition], columns[outcome], is_implied)
        for condition, outcome, is_implied in zip(conditions.tolist(), outcomes.tolist(), implied.tolist(), strict=True)
    ]
    fields = [counter.table.fields[column] for column in columns]
    own, tells = np.array([*map(is_own, fields)]), np.array([*map(tells_what_happened, fields)])
    # However strong, what bears on the harm or on the kind of crash may be a finding.
    renamed = (own[conditions] | own[outcomes]) & ~tells[outcomes]
    renamed &= counter.correlation(conditions, outcomes) >= SAME_RECORDS
    return np.asarray((np.array(found, dtype=bool) | renamed)[back].reshape(rules.conditions.shape).any(axis=1))


def tells_what_happened(field: Field) -> bool:
    """Whether a known field gives the severity, the cause or who was involved, as against the setting."""
    of_the_crash = field.family in (FIELDS["severity"].family, FIELDS["cause"].family) or _topic(field) == "who"
    return of_the_crash and not is_own(field)


def follow_from_each_other(a: Field, b: Field, implied: bool) -> bool:
    """Whether two fields are linked by definition. `implied` says that one value at hand all but implies the other."""
    bound = a.family == b.family or a.shares_facts_with(b)
    bound = bound or any({a.family, b.family} <= families for families in _BOUND_TOGETHER)
    return bound or (implied and _topic(a) is not None and _topic(a) == _topic(b))


def _restated(counter: Counter, one: int, other: int, implied: bool) -> bool:
    fields = counter.table.fields
    a, b = fields[one], fields[other]
    if not is_own(a) and not is_own(b):
        return follow_from_each_other(a, b, implied)
    meanings = FIELDS.get(a.copy_of, a), FIELDS.get(b.copy_of, b)
    if not any(map(is_own, meanings)) and follow_from_each_other(*meanings, implied):
        return True
    pairs = [(one, other)]
    if FIELDS["severity"].family in (a.family, b.family):
        own = one if is_own(a) else other
        pairs += [(own, column) for column, field in enumerate(fields) if field.name == CRASH_SEVERITY]
    return any(counter.predictability(*pair) >= DETERMINES for pair in pairs)


def repeats(counter: Counter, rules: Candidates) -> NDArray[np.bool_]:
    """Mark redundant rules: of those whose items pick out nearly the same records, all but the best worded."""
    parts = np.column_stack([rules.conditions, rules.outcome])
    fields = [counter.table.fields[item.column] for item in counter.items]
    # Flags read best, and a source's own columns worst, above all their bare codes.
    coded = [not any(map(str.isalpha, counter.table.states[column][state])) for column, state in counter.items]
    used = sorted(
        np.unique(parts).tolist(),
        key=lambda i: (fields[i].kind != "flag", is_own(fields[i]), not fields[i].derived, coded[i], i),
    )
    stands_for = np.arange(len(fields))
    for position, item in enumerate(used):
        earlier = np.array(used[:position], dtype=np.intp)
        gap = np.abs(counter.singles[earlier] - counter.singles[item])
        earlier = earlier[gap <= (1 - IMPLIES) * counter.singles[item]]
        both = counter.count(earlier, np.full(len(earlier), item))
        # Overlap counts only beyond what two common items would have anyway.
        differing = counter.singles[earlier] + counter.singles[item] - 2 * both
        rarer_side = min(counter.singles[item], counter.records - counter.singles[item])
        if len(equivalents := earlier[differing <= (1 - IMPLIES) * rarer_side]):
            stands_for[item] = stands_for[equivalents[0]]
    meanings = np.column_stack([np.sort(stands_for[rules.conditions], axis=1), stands_for[rules.outcome]])
    order = np.argsort((stands_for[parts] != parts).sum(axis=1), kind="stable")
    repeated = np.ones(len(rules), dtype=bool)
    repeated[order[np.unique(meanings[order], axis=0, return_index=True)[1]]] = False
    return repeated


def is_own(field: Field) -> bool:
    """Whether a field is a source's own column, and not a known field or a grouping of one."""
    return field.family == field.name and field.name not in FIELDS
