"""A source's own columns that only repeat a known field: its code, a finer or coarser form, or a larger place."""

from dataclasses import replace

import numpy as np

from blackspot.records.fields import FIELDS, Field
from blackspot.records.selection import Selection
from blackspot.rules.counter import errors_saved
from blackspot.rules.obvious import DETERMINES, IMPLIES, is_own
from blackspot.stats.coded_table import CodedTable
from blackspot.stats.contingency import coarsened, known_counts
from blackspot.store.queries.arrays import coded_table

_MOST_RECORDS, _MOST_VALUES = 20_000, 2000
# A column that is nearly constant can seem to follow anything.
_LEAST_VARIED = 30


def originals(selection: Selection, names: list[str]) -> dict[str, Field]:
    """For each of the named variables that duplicates a known field, the field that it repeats."""
    own = [name for name in names if is_own(selection.variables[name].field)]
    if not own:
        return {}
    known = [name for name, variable in selection.variables.items() if variable.countable and _may_be_copied(name)]
    table = coded_table(_some_of(selection), [*known, *own])
    table, found = coarsened(table, _MOST_VALUES), {}
    for column, name in enumerate(own, len(known)):
        likeness = [_likeness(table, original, column) for original in range(len(known))]
        if max(likeness, default=0) >= DETERMINES:
            found[name] = selection.variables[known[np.argmax(likeness)]].field
    return found


def without_copied_places(selection: Selection, names: tuple[str, ...]) -> tuple[str, ...]:
    """The variables but for copies of the area, such as its codes, which would outweigh the others in a clustering."""
    copied = originals(selection, list(names))
    return tuple(name for name in names if name not in copied or copied[name].role != "place") or names


def _some_of(selection: Selection) -> Selection:
    """Evenly spaced crashes, where there are many."""
    crashes = coded_table(selection, []).crashes
    if len(crashes) <= _MOST_RECORDS:
        return selection
    return selection.among(np.unique(crashes[:: -(-len(crashes) // _MOST_RECORDS)]))


def _may_be_copied(name: str) -> bool:
    """A road's name gives away all its features, which are no copies of it. Copies of severity are found as rules."""
    field = FIELDS.get(name)
    if field is None or field.family == FIELDS["severity"].family:
        return False
    return name == "area" or field.role != "place"


def _likeness(table: CodedTable, original: int, column: int) -> float:
    """How well either gives away the other. A value that one record has would give away anything, so is left out."""
    counts = known_counts(table, [original, column])
    if counts.sum() < IMPLIES * known_counts(table, [column]).sum():
        return 0
    both_ways = (way[way.sum(axis=1) > 1] for way in (counts, counts.T))
    varied = (way for way in both_ways if way.sum() - way.sum(axis=0).max(initial=0) >= _LEAST_VARIED)
    return max(map(errors_saved, varied), default=0)


def with_copies_marked(table: CodedTable, copied: dict[str, Field]) -> CodedTable:
    """Mark the table's duplicate columns, so that each is held to what is known about its original."""
    fields = (replace(f, copy_of=copied[f.name].name) if f.name in copied else f for f in table.fields)
    return replace(table, fields=tuple(fields))
