"""Spans of years: the latest, those held back to try a finding on, and how one is written."""

from collections.abc import Sequence

from blackspot.records.selection import Selection

Span = tuple[int, int]  # the first year and the last
SPOT_YEARS = 5  # black spots are found on the latest so many, until the user chooses others


def first_held_back(years: Sequence[int]) -> int | None:
    """The start of the latest third of these distinct, ascending years; None if there are too few to hold any back."""
    return years[-max(1, len(years) // 3)] if len(years) >= 2 else None


def latest_years(selection: Selection) -> Selection:
    """The last `SPOT_YEARS` on record, unless a period has been chosen or those would be all."""
    chosen, years = selection.filter, selection.version.manifest.years
    has_period = chosen.years or chosen.dates or any(each.variable.column == "year" for each in chosen.conditions)
    if has_period or not years or years[-1] - years[0] < SPOT_YEARS:
        return selection
    return selection.during(years[-1] - SPOT_YEARS + 1, years[-1])


def span_words(span: Span) -> str:
    """Such as "2011-2015", or "2015" for one year."""
    first, last = span
    return str(first) if first == last else f"{first}-{last}"
