"""Counts of casualties in a sentence."""

from collections.abc import Mapping

from blackspot.phrasing.quantities import in_series
from blackspot.records.ranges import ends_of
from blackspot.records.selection import Selection

_HURT = {
    "fatal": "killed",
    "serious": "seriously injured",
    "slight": "slightly injured",
    "injury": "injured to a degree not recorded",
    "unknown": "of unknown severity",
}


def casualty_words(selection: Selection, by_severity: Mapping[str, int]) -> str:
    """Such as "3 casualties aged 0 to 15: 1 killed and 2 slightly injured"."""
    number, ages = sum(by_severity.values()), ""
    for condition in selection.filter.conditions:
        if condition.variable.name == "age" and all(map(ends_of, condition.values)):
            ages = f" aged {' or '.join(map(condition.variable.field.word, condition.values))}"
    parts = [f"{count:,} {_HURT[severity]}" for severity, count in by_severity.items()]
    return f"{number:,} {'casualty' if number == 1 else 'casualties'}{ages}" + (
        f": {in_series(parts)}" if parts else ""
    )
