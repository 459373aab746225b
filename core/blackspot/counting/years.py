"""Spans of years: the latest, those held back to try a finding on, and how one is written."""

from collections.abc import Sequence

Span = tuple[int, int]  # the first year and the last
SPOT_YEARS = 5  # black spots are found on the latest so many, until the user chooses others


def first_held_back(years: Sequence[int]) -> int | None:
    """The start of the latest third of these distinct, ascending years; None if there are too few to hold any back."""
    return years[-max(1, len(years) // 3)] if len(years) >= 2 else None


def latest_span(years: Sequence[int]) -> Span | None:
    """The last `SPOT_YEARS` up to the end of these ascending years; None if that would be all of them."""
    return (years[-1] - SPOT_YEARS + 1, years[-1]) if years and years[-1] - years[0] >= SPOT_YEARS else None


def span_words(span: Span) -> str:
    """Such as "2011-2015", or "2015" for one year."""
    first, last = span
    return str(first) if first == last else f"{first}-{last}"
