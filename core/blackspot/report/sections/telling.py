"""Whether a fact would tell the reader anything, or would only repeat the filter or the name of the dataset."""

import re
from collections.abc import Mapping

from blackspot.records.selection import Selection
from blackspot.store.counts import count_by, total

_ALL, _NEARLY_ALL, _BROAD = 0.995, 0.95, 0.25
_NAMING_FIELDS = ("road_name", "neighbourhood", "area")
_COORDINATES = re.compile(r" \(-?[\d.]+, -?[\d.]+\)$")


def is_all(count: int, whole: int) -> bool:
    """Whether a share would be printed as 100%."""
    return count >= _ALL * whole


def follows_from_filter(group: str, counts: Mapping[str, int], unfiltered: Mapping[str, int]) -> bool:
    """Whether the filter asks for this group, by any name: it keeps nearly all of it, and under half of the rest.

    So it is with cyclists among the people hurt in crashes that involved a bicycle.
    """
    rest, rest_unfiltered = (sum(own.values()) - own.get(group, 0) for own in (counts, unfiltered))
    return counts[group] >= _NEARLY_ALL * unfiltered.get(group, 0) and 2 * rest < rest_unfiltered


def is_vague(name: str, crashes: Selection) -> bool:
    """Whether a place's name has nothing but areas and roads that each hold much of all the crashes, like "Leeds"."""
    rest, least = _COORDINATES.sub("", name), _BROAD * total(crashes)
    if " / " in rest:  # two roads meet at one place, however long they are
        return False
    for field in (crashes.variable(own).field for own in _NAMING_FIELDS if crashes.version.has(own)):
        counts = count_by(crashes, field.name)
        for label in counts.index[counts > least]:
            rest = rest.replace(field.word(label), "")
    return not rest.strip(", ")
