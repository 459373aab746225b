"""Treatable kinds of crash: the rows of the table of countermeasures, as exact conditions on one dataset's crashes."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from itertools import product

import numpy as np
from numpy.typing import NDArray

from blackspot.phrasing.conditions import predicate
from blackspot.records.fields import UNKNOWN
from blackspot.records.selection import Selection
from blackspot.records.spelling import folded
from blackspot.sites.countermeasures import Countermeasure, conditions_in
from blackspot.stats.coded_table import CodedTable
from blackspot.store.queries.arrays import coded_table

Rows = NDArray[np.intp]
# A source with no directions knows the conflict only of single vehicles and pedestrians. Its other crashes are still
# known not to be of those, by these other fields.
_RULED_OUT_BY = {
    ("conflict", "single_vehicle"): ("vehicle_band", ("two", "three_or_more")),
    ("conflict", "pedestrian"): ("involves_pedestrian", ("no",)),
}


@dataclass(frozen=True)
class Kind:
    """Crashes that meet all the `conditions`. `words` completes "6 of 8 crashes ...".

    A row of the table that names several values gives a kind for each, and they share its `measure` and key.
    """

    measure: Countermeasure
    conditions: Mapping[str, str] = field(hash=False)
    words: str

    @property
    def key(self) -> str:
        return self.measure.key or "_".join(self.measure.problem.lower().split())


class KindTable:
    """The kinds that a Selection's crashes can be of, and which crashes are. `selection` must have no grouping."""

    def __init__(self, selection: Selection, measures: Sequence[Countermeasure]) -> None:
        named = {name for measure in measures for name in measure.fields} | {n for n, _ in _RULED_OUT_BY.values()}
        self.table: CodedTable = coded_table(selection, [name for name in selection.countable if name in named])
        self._columns = {own.name: column for column, own in enumerate(self.table.fields)}
        self.kinds = tuple(kind for measure in measures for kind in self._kinds_of(measure))

    def tested(self, rows: Rows) -> tuple[NDArray[np.bool_], NDArray[np.bool_]]:
        """For each of these rows and each kind: whether the crash is of that kind, and whether that is recorded."""
        meeting, recorded = np.ones((2, len(self.kinds), len(rows)), bool).transpose(0, 2, 1)  # a kind is one run
        table = self.table.take(rows)
        for number, kind in enumerate(self.kinds):
            ruled_out = np.zeros(len(rows), bool)
            for name, value in kind.conditions.items():
                meets = self._having(name, [value], table)
                meeting[:, number] &= meets
                recorded[:, number] &= ~self._having(name, [UNKNOWN], table)
                if (other := _RULED_OUT_BY.get((name, value))) and other[0] in self._columns:
                    ruled_out |= self._having(*other, table)
            recorded[:, number] |= ruled_out
        return meeting, recorded

    def _having(self, name: str, values: Sequence[str], table: CodedTable) -> NDArray[np.bool_]:
        column, having = self._columns[name], np.zeros(len(table), bool)
        for code, state in enumerate(table.states[column]):
            if state in values:
                having |= table.codes[:, column] == code
        return having

    def _kinds_of(self, measure: Countermeasure) -> list[Kind]:
        allowed = [self._stored(*term, named=False) for term in conditions_in(measure.unless) if self._has(term[0])]
        wanted = [own for term in conditions_in(measure.when) if self._has(term[0]) for own in self._stored(*term)]
        found = []
        for (name, value), *others in product(wanted, *allowed):
            if dict(others).get(name, value) == value:
                words = measure.words or predicate([(self.table.fields[self._columns[name]], value)])
                found.append(Kind(measure, {name: value} | dict(others), words))
        return found

    def _has(self, name: str) -> bool:
        return name in self._columns and set(self.table.states[self._columns[name]]) != {UNKNOWN}

    def _stored(self, name: str, typed: list[str], *, named: bool = True) -> list[tuple[str, str]]:
        """The field's known values that were typed, or else those that were not."""
        column, keys = self._columns[name], set(map(folded, typed))
        word, known = self.table.fields[column].word, (s for s in self.table.states[column] if s != UNKNOWN)
        return [(name, state) for state in known if bool(keys & {folded(state), folded(word(state))}) == named]
