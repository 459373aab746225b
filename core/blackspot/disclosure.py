"""Statistical disclosure control: what the briefing, viewers and the warning pack may show without the records.

Rare labels are pooled where they are counted (`store.queries.labels`), for any Selection that is made `for_outsiders`.
"""

from collections.abc import Sequence

from blackspot.records.fields import FIELDS

FEWEST = 5
_TRAITS = (*FIELDS["age_band"].values, *FIELDS["sex"].values, "age", "age_range", "age_band", "sex")
_PERSONAL = {
    "visitor",
    *(f"{who}{trait}" for who in ("", "casualty_", "driver_", "injured_driver_") for trait in _TRAITS),
}


def may_be_told(count: int) -> bool:
    """Whether a statement that rests on this many crashes or people may be disclosed."""
    return count >= FEWEST


def is_personal(column: str) -> bool:
    """Whether a stored column tells of age, sex or visitor status. So may any of a source's own, for all we know."""
    return column in _PERSONAL or column not in FIELDS


def protected(counts: Sequence[int]) -> list[int | None]:
    """Suppress small counts.

    The parts of a total that the reader knows, with None for each that is withheld. Those under FEWEST are withheld,
    and then others, from the end, until the withheld ones average FEWEST. Taking the smallest others instead, or
    stopping at two, would let a reader who knows the rule work some of them out.
    """
    hidden = {place for place, count in enumerate(counts) if not may_be_told(count)}
    for place in reversed(range(len(counts))):
        if sum(counts[i] for i in hidden) >= FEWEST * len(hidden):
            break
        hidden.add(place)
    return [None if place in hidden else count for place, count in enumerate(counts)]


def protected_people(people: Sequence[int], crashes: Sequence[int]) -> list[int | None]:
    """Suppress counts of people by the `crashes` that each comes from, since five people in one crash are one crash."""
    return [None if told is None else count for count, told in zip(people, protected(crashes), strict=True)]


def told_of(counts: Sequence[int], total: int) -> list[int]:
    """Which of a ranking's leading parts of `total` may be listed, so that neither they nor the rest are too few."""
    told = [place for place, count in enumerate(counts) if may_be_told(count)]
    while told and not may_be_told(total - sum(counts[place] for place in told)):
        told.pop()
    return told
