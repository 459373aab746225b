"""The ready-made groups of people, such as children, as conditions of a filter."""

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass

from blackspot.errors import BlackspotError, ChoiceError, MissingDataError
from blackspot.records.selection import Selection
from blackspot.records.spelling import folded, not_on_offer
from blackspot.shipped import shipped_toml
from blackspot.store.counts import values_of
from blackspot.store.results import always_cached
from blackspot.store.selecting import about_the_same_people, conditions_named


@dataclass(frozen=True)
class PeopleGroup:
    name: str
    label: str
    where: tuple[str, ...]


GROUPS = {
    name: PeopleGroup(name, own["label"], tuple(own["where"]))
    for name, own in shipped_toml("people_groups.toml").items()
}


@always_cached
def groups_on_offer(whole: Selection) -> dict[str, PeopleGroup]:
    """The groups that a dataset can tell. Pass an unfiltered Selection, so that the answer is found once."""
    found = {}
    for name, group in GROUPS.items():
        with suppress(BlackspotError):
            group_values(whole, name)
            found[name] = group
    return found


def group_values(selection: Selection, name: str) -> dict[str, tuple[str, ...]]:
    """A group's conditions, as each field's values."""
    if (group := next((own for own in GROUPS.values() if folded(own.name) == folded(name)), None)) is None:
        raise not_on_offer("group", name, GROUPS)
    try:
        found = conditions_named(selection, group.where)
    except BlackspotError as error:
        raise MissingDataError(f"The group “{group.label}” cannot be told apart. {error}") from error
    for field, values in found.items():
        if selection.filterable[field].field.values and {*values}.isdisjoint(values_of(selection, field)):
            raise MissingDataError(f"“{selection.version.dataset}” lists nobody in the group “{group.label}”.")
    return found


def in_groups(selection: Selection, names: Iterable[str]) -> Selection:
    """Narrow to groups. Those of one field, such as pedestrians and cyclists, are alternatives."""
    wanted: dict[tuple[str, ...], dict[str, tuple[str, ...]]] = {}
    for name in names:
        values = group_values(selection, name)
        before = wanted.get(tuple(values), {})
        wanted[tuple(values)] = {key: tuple(sorted({*before.get(key, ()), *own})) for key, own in values.items()}
    for field, own in (pair for values in wanted.values() for pair in values.items()):
        if any(condition.variable.name == field for condition in selection.filter.conditions):
            raise ChoiceError(f"The group and another choice both limit {field}. Give one of them, or only conditions.")
        selection = selection.having(field, *own)
    return about_the_same_people(selection) if wanted else selection
