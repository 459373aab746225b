"""A grouped field as the rows of a table that a user can edit, and back again."""

from collections.abc import Iterable, Mapping
from itertools import groupby

from blackspot.records.grouping import Group, GroupedField

# A group's name, the number that it starts at, and the number that it stays below; None is open-ended.
Bin = tuple[str, float | None, float | None]


def bins_of(grouped: GroupedField) -> list[Bin]:
    """Listed whole numbers become ranges, so a group that wraps round midnight has two rows."""
    bins: list[Bin] = []
    for group in grouped.groups:
        numbers = [int(value) for value in group.values if str(value).isdecimal()]
        runs = [[n for _, n in run] for _, run in groupby(enumerate(numbers), lambda pair: pair[1] - pair[0])]
        bins += (
            [(group.name, run[0], run[-1] + 1) for run in runs]
            if group.values
            else [(group.name, group.min, group.below)]
        )
    return bins


def from_bins(source: str, label: str, bins: Iterable[Bin]) -> GroupedField:
    groups = [{"name": name.strip(), "min": least, "below": below} for name, least, below in bins]
    return GroupedField.checked(source=source, label=label, groups=groups)


def merges_of(grouped: GroupedField, values: Iterable[str]) -> dict[str, str]:
    """The group of each value that has one. `values` are those in the data; the field may list others too."""
    listed = {str(value): group.name for group in grouped.groups for value in group.values}
    by_case = {value.lower(): name for value, name in listed.items()}
    found = {value: by_case.get(value.lower(), grouped.rest or "") for value in values}
    present = {value.lower() for value in found}
    return found | {value: name for value, name in listed.items() if value.lower() not in present}


def from_merges(
    source: str, label: str, merges: Mapping[str, str], earlier: GroupedField | None = None
) -> GroupedField:
    """Values with an empty group stay as they are. Groups keep the order that they had in `earlier`."""
    members: dict[str, list[str]] = {name: [] for name in earlier.names} if earlier else {}
    for value, name in merges.items():
        members.setdefault(name.strip(), []).append(value)
    groups = [Group(name=name, values=tuple(values)) for name, values in members.items() if name and values]
    return GroupedField.checked(
        source=source, label=label, groups=groups, rest=earlier.rest if earlier and "" not in members else None
    )
