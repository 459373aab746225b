"""Applying users' corrections to the staged records as edits, and checking them against the cleaning rules."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import date

import pyarrow as pa

from blackspot.ingest.cleaning.finding import Record, find_records
from blackspot.ingest.cleaning.places import DefaultPoint
from blackspot.ingest.cleaning.regrading import GRADING, regraded
from blackspot.ingest.cleaning.rules import Earlier, apply_rules, breaches
from blackspot.ingest.cleaning.settings import CORRECTED, Cleaning, Correction
from blackspot.ingest.staging import Staging
from blackspot.records.fields import FIELDS

BREAKS_A_RULE = "It breaks a rule: "
_Found = Sequence[tuple[Record | None, list[Record]]]


@dataclass(frozen=True)
class Outcome:
    """What cleaning did. `lapsed` gives the position of each correction that could not be applied, and why."""

    removed: list[int]
    lapsed: dict[int, str]
    default_points: list[DefaultPoint]


def apply_cleaning(
    staging: Staging, cleaning: Cleaning, time_zone: str | None, earlier: Earlier | None, *, stable_key: bool
) -> Outcome:
    """Make the table `edits` from the corrections and then the rules.

    A correction whose value a rule would set aside lapses, unless it only upholds the source's own value.
    """
    corrections = cleaning.corrections
    found = find_records(staging, corrections, stable_key=stable_key)
    lapsed, removed, judged = {}, [], {}
    for position, (correction, (record, _)) in enumerate(zip(corrections, found, strict=True)):
        if record is None:
            lapsed[position] = "Its record is no longer in the data"
        elif not correction.field:
            removed.append(record.crash)
        elif record.values.get(correction.field, "") not in (correction.was, correction.now):
            lapsed[position] = "The source now gives another value"
        else:
            judged[position] = (correction.level, record.number, correction.field)
    while True:
        _start_edits(staging, corrections, found, lapsed)
        defaults = apply_rules(staging, cleaning, time_zone, earlier)
        new = {
            own for i, own in judged.items() if i not in lapsed and corrections[i].now not in (None, corrections[i].was)
        }
        broken = breaches(staging, cleaning, time_zone, defaults, new)
        refused = {i: BREAKS_A_RULE + broken[own] for i, own in judged.items() if own in broken and i not in lapsed}
        if not refused:
            return Outcome(removed, lapsed, defaults)
        lapsed |= refused


def _start_edits(staging: Staging, corrections: Sequence[Correction], found: _Found, lapsed: Mapping[int, str]) -> None:
    changes: dict[tuple[str, int], dict[str, str | None]] = defaultdict(dict)
    families = {}
    for position, (correction, (record, family)) in enumerate(zip(corrections, found, strict=True)):
        if record and correction.field and position not in lapsed:
            changes[correction.level, record.number] |= _with_dependants(correction.field, correction.now)
            families[record.crash] = family
    edits = []
    for family in families.values():
        crash, own = family[0], [changes[record.name.level, record.number] for record in family]
        if any(values.keys() & GRADING for values in own):
            people = [
                (r.values, r.values | new) for r, new in zip(family, own, strict=True) if r.name.level == "person"
            ]
            hurt = ([person[side]["severity"] for person in people] for side in (0, 1))
            own[0] |= regraded(crash.values, own[0], *hurt)
        edits += [
            (r.name.level, r.crash, r.number, name, _stored(name, r.values[name]), _stored(name, value), CORRECTED)
            for r, values in zip(family, own, strict=True)
            for name, value in values.items()
        ]
    staging.connection.execute("""CREATE OR REPLACE TABLE edits (
        level TEXT, _crash INT, record INT, field TEXT, was TEXT, now TEXT, reason TEXT)""")
    if edits:
        staging.connection.register("corrected", pa.table(list(zip(*edits, strict=True)), names=[*"abcdefg"]))
        staging.connection.execute("INSERT INTO edits FROM corrected")


def _with_dependants(name: str, value: str | None) -> dict[str, str | None]:
    if name == "time":
        return {"time": value, "hour": value and str(int(value[:2]))}
    if name != "date":
        return {name: value}
    if value is None:
        return dict.fromkeys(("date", "year", "month", "weekday"))
    day = date.fromisoformat(value)
    return {
        "date": value,
        "year": str(day.year),
        "month": str(day.month),
        "weekday": [*FIELDS["weekday"].values][day.weekday()],
    }


def _stored(name: str, value: str | None) -> str | None:
    return "unknown" if value is None and name == "severity" else value
