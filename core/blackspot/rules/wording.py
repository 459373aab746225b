"""Rules in words."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from blackspot.phrasing.conditions import maybe_two, phrase, predicate
from blackspot.phrasing.quantities import fine_percent
from blackspot.records.fields import UNITS, Field, Level
from blackspot.records.selection import Condition
from blackspot.stats.two_by_two import TwoByTwo

_OF_PEOPLE = {
    "ksi": {"yes": "killed or seriously injured"},
    "severity": {
        "fatal": "killed",
        "serious": "seriously injured",
        "slight": "slightly injured",
        "damage_only": "unhurt",
    },
    "visitor": {"yes": "visitors"},
    "sex": {"male": "male", "female": "female"},
    "age_band": {"under_18": "under 18", "*": "aged {}"},
    "casualty_class": {"driver": "drivers or riders", "passenger": "passengers", "pedestrian": "pedestrians"},
    "road_user": {
        "pedestrian": "pedestrians",
        "cyclist": "cyclists",
        "motorcyclist": "motorcyclists",
        "car_occupant": "in cars",
    },
}


def briefly(conditions: Iterable[Condition]) -> str:
    """Conditions in a few words, such as "a cyclist + after dark"."""
    conditions = list(conditions)
    apart = maybe_two((c.variable.field, c.values[0]) for c in conditions if c.values and not c.of_one_party)
    words = " + ".join(
        (len(c.values) == 1 and c.variable.field.kind == "flag" and phrase(_worded(c), c.values[0]))
        or f"{c.variable.label}: {' or '.join(map(c.variable.field.word, c.values))}"
        for c in conditions
    )
    return words + apart


def _worded(condition: Condition) -> Field:
    """A person's own field must not be given a crash's phrase."""
    field = condition.variable.field
    if condition.variable.level == "crash":
        return field
    return replace(field, involved={} if condition.variable.grouped else _OF_PEOPLE.get(field.name, {}), happened={})


def said_of(level: Level, conditions: Sequence[Condition]) -> str:
    """What completes "the crashes ..." or "the people ...", such as "were in crashes that happened after dark"."""
    of_crash = predicate((c.variable.field, c.values[0]) for c in conditions if c.variable.level == "crash")
    if level == "crash":
        return of_crash
    own = [
        phrase(_worded(c), c.values[0]) or f"recorded as “{briefly([c])}”"
        for c in conditions
        if c.variable.level != "crash"
    ]
    return "were " + " ".join(filter(None, [" and ".join(own), of_crash and f"in crashes that {of_crash}"]))


def sentence(level: Level, conditions: Sequence[Condition], outcome: Condition, counts: TwoByTwo) -> str:
    count, meeting, other, others = counts
    subject = f"{UNITS[level]} {'who' if level == 'person' else 'that'} {said_of(level, conditions)}"
    if not meeting:
        return f"There are no {subject}."
    against = f"; of the others, {fine_percent(other / others)}" if others else ""
    share = fine_percent(count / meeting)
    return f"Of {meeting:,} {subject}, {count:,} ({share}) {said_of(level, [outcome])}{against}."
