"""Says how a filter was read, where its words could be taken in two ways."""

from blackspot.records.fields import FIELDS, INVOLVEMENT_FLAGS
from blackspot.records.ranges import ends_of
from blackspot.records.selection import Selection

# These pick crashes by who was involved, hurt or not, and so say nothing of who was hurt.
_OF_OTHERS = {*INVOLVEMENT_FLAGS, *(name for name in FIELDS if name.startswith("driver_"))}
_WHOSE = {"crash": "the whole crash's", "vehicle": "that of a vehicle in the crash", "person": "each person's own"}


def whose_words(selection: Selection, *, with_option: bool = True) -> list[str]:
    """A sentence for each condition whose plain name both people and their crashes have, such as `severity`.

    `with_option`, it also names the field to write for the other meaning.
    """
    sentences = []
    for variable in (condition.variable for condition in selection.filter.conditions):
        name = variable.name
        if f"person_{name}" in selection.filterable:
            whose, other = _WHOSE[variable.level], "crash" if variable.level == "person" else "person"
            option = f" For the {other}'s, filter by {other}_{name}." if with_option else ""
            sentences.append(f"Here {name.replace('_', ' ')} is {whose}.{option}")
    conditions = selection.filter.conditions
    if any(c.variable.partly_banded and any(map(ends_of, c.values)) for c in conditions):
        sentences.append("An age that is recorded only as a band counts only if the whole band lies in the range.")
    of_others = [c for c in conditions if c.variable.name in _OF_OTHERS]
    of_people = any(c.variable.level == "person" or c.of_one_party for c in conditions if c not in of_others)
    if selection.counts_casualties and of_others and not of_people:
        sentences.append("Everyone hurt in these crashes is counted, whichever road user or driver they were.")
    return sentences
