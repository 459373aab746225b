"""A range of numbers as a filter's value. It is written `0..15`, `60..` or `..-1.5`, and includes its ends."""

import re
from decimal import Decimal
from itertools import product
from math import inf

from blackspot.errors import ChoiceError

_NUMBER = r"\s*([-+]?\d{1,15}(?:\.\d+)?)?\s*"
_RANGE = re.compile(rf"{_NUMBER}\.\.{_NUMBER}", re.ASCII)


def ends_of(text: str) -> tuple[float, float] | None:
    """The lowest and highest number of a range, infinite at an open end. None if the text is no range."""
    if not (match := _RANGE.fullmatch(text)) or not (match[1] or match[2]):
        return None
    return float(match[1] or -inf), float(match[2] or inf)


def checked_ends(name: str, text: str) -> tuple[float, float]:
    if (ends := ends_of(text)) is None:
        raise ChoiceError(
            f"“{text}” is not a range of numbers. Write it as in {name}=0..15, {name}=60.. or {name}=..15."
        )
    if ends[0] > ends[1]:
        raise ChoiceError(f"The range {text} of {name} ends before it starts. Put the lower end first.")
    return ends


def range_text(low: float, high: float) -> str:
    return f"{_plain(low)}..{_plain(high)}"


def range_words(low: float, high: float) -> str:
    if low == -inf or high == inf:
        return f"{_plain(low)} or over" if high == inf else f"{_plain(high)} or under"
    return " to ".join(dict.fromkeys([_plain(low), _plain(high)]))


def in_both(first: list[str], second: list[str]) -> list[str]:
    """The values and ranges that two lists of alternatives share."""
    found = []
    for one, other in product(first, second):
        ends, others = (ends_of(text) or ends_of(f"{text}..{text}") for text in (one, other))
        if one == other:
            found.append(one)
        elif ends and others and (low := max(ends[0], others[0])) <= (high := min(ends[1], others[1])):
            found.append(range_text(low, high))
    return list(dict.fromkeys(found))


def band_ends(band: str) -> tuple[float, float]:
    """The ends of an age range as it is stored: "16 to 24" or "75 and over"."""
    youngest, _, oldest = band.split(" ")
    return float(youngest), inf if oldest == "over" else float(oldest)


def _plain(number: float) -> str:
    return "" if abs(number) == inf else format(Decimal(repr(float(number) + 0.0)), "f").removesuffix(".0")
