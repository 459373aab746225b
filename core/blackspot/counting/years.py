"""Which years are held back to try a finding on."""

from collections.abc import Sequence


def first_held_back(years: Sequence[int]) -> int | None:
    """The start of the latest third of these distinct, ascending years; None if there are too few to hold any back."""
    return years[-max(1, len(years) // 3)] if len(years) >= 2 else None
