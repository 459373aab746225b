"""Counts, shares and lists as a sentence gives them."""

from collections.abc import Sequence


def some(count: int, noun: str) -> str:
    """A count with its noun, such as "1 row" or "1,200 crashes"."""
    if count != 1 and noun.endswith("casualty"):
        return f"{count:,} {noun[:-1]}ies"
    ending = "" if count == 1 else "es" if noun.endswith("sh") else "s"
    return f"{count:,} {noun}{ending}"


def in_series(phrases: Sequence[str], conjunction: str = "and") -> str:
    """A list in words, such as "a, b and c"."""
    *earlier, last = phrases
    return f"{', '.join(earlier)} {conjunction} {last}" if earlier else last


def first_few(names: Sequence[str], most: int, separator: str = ", ") -> str:
    """A list that is cut short, such as "a, b and 3 more"."""
    return separator.join(names[:most]) + f" and {len(names) - most:,} more" * (len(names) > most)


def frequency(count: int, total: int) -> str:
    """A share as "1 in 30", or as a percentage where that would be too coarse."""
    if count == 0:
        return f"none of {total:,}"
    if count * 10 <= total:
        return f"1 in {round(total / count):,}"
    percent = round(100 * count / total)
    return "over 99%" if percent == 100 and count < total else f"{percent}%"


def percent(share: float) -> str:
    """A share as a percentage, with a decimal where a whole number would be too coarse, as for fatal crashes."""
    return f"{share:.1%}" if 0 < share < 0.03 or 0.99 < share < 1 else f"{share:.0%}"


def fine_percent(share: float) -> str:
    """A percentage with two digits all the way up to 10%, for shares that are compared, as a rule's are."""
    return f"{share:.1%}" if 0 < share < 0.1 or 0.995 <= share < 1 else f"{share:.0%}"


def shortened(text: str, most: int) -> str:
    """The text in at most so many letters, of which the last is an ellipsis if any were cut."""
    return text if len(text) <= most else f"{text[: most - 1]}…"


def capitalised(words: str) -> str:
    """The words with a capital to begin. Unlike `str.capitalize`, it leaves the capitals of names alone."""
    return words[:1].upper() + words[1:]


def uncapitalised(words: str) -> str:
    """The words as they stand in the middle of a sentence. An abbreviation at the start keeps its capitals."""
    return words if words[1:2].isupper() else words[:1].lower() + words[1:]
