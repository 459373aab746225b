"""Conditions and their counts in plain sentences, from the phrases of data/fields.toml."""

import re
from collections.abc import Iterable, Mapping

from blackspot.phrasing.quantities import frequency, in_series
from blackspot.records.fields import Field
from blackspot.stats.coded_table import CodedTable
from blackspot.stats.contrasts import Contrast
from blackspot.stats.itemsets import Item

# With fewer of the crashes recorded than this, here or elsewhere, shares of all crashes mislead.
WELL_RECORDED = 0.9
_PARTY = re.compile(r"(casualty|driver|injured_driver)_(?:(male|female)|(under_18|\d\d_\w+))")


def conditions_of(table: CodedTable, items: Iterable[Item]) -> list[tuple[Field, str]]:
    return [(table.fields[column], table.states[column][state]) for column, state in items]


def predicate(conditions: Iterable[tuple[Field, str]]) -> str:
    """What completes "the crashes ...", such as "involved a cyclist after dark"."""
    involved, happened, others, conditions = [], [], [], list(conditions)
    for field, value in conditions:
        if words := _phrase(field.involved, field, value):
            involved.append(words)
        elif words := _phrase(field.happened, field, value):
            happened.append(words)
        else:
            others.append(f"“{field.label}: {field.word(value)}”")
    start = [f"involved {in_series(involved)}{maybe_two(conditions)}"] if involved else ["happened"] if happened else []
    clauses = [" ".join(start + happened), f"were recorded as {in_series(others)}" if others else ""]
    return " and ".join(clause for clause in clauses if clause)


def maybe_two(conditions: Iterable[tuple[Field, str]]) -> str:
    """Words to follow a sex and an age that a rule or pattern takes from a crash's flags, each on its own."""
    flags = [_PARTY.fullmatch(field.name) for field, value in conditions if value == "yes"]
    sexes, ages = ({flag[1] for flag in flags if flag and flag[trait]} for trait in (2, 3))
    return " (not necessarily the same person)" if sexes & ages else ""


def phrase(field: Field, value: str) -> str:
    """One condition in a word or two, such as "a cyclist" or "after dark"; "" if the field has no phrase for it."""
    return _phrase(field.involved, field, value) or _phrase(field.happened, field, value)


def sentence(table: CodedTable, contrast: Contrast) -> str:
    """A contrast in words, such as "9 of 14 crashes here involved a cyclist after dark; elsewhere, 1 in 30"."""
    c = contrast
    text = (
        f"{c.here:,} of {c.here_total:,} crashes here {predicate(conditions_of(table, c.items))}; "
        f"elsewhere, {frequency(c.elsewhere, c.elsewhere_total)}"
    )
    if c.here_recorded < WELL_RECORDED * c.here_total or c.elsewhere_recorded < WELL_RECORDED * c.elsewhere_total:
        elsewhere = frequency(c.elsewhere, c.elsewhere_recorded)
        text += f" (where this was recorded: {c.here:,} of {c.here_recorded:,} here; elsewhere, {elsewhere})"
    return text


def _phrase(phrases: Mapping[str, str], field: Field, value: str) -> str:
    if value != "*" and value in phrases:
        return phrases[value]
    return phrases.get("*", "").replace("{}", field.word(value))
