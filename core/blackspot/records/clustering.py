"""What every saved clustering holds, whatever its method: the crashes that it applies to, and its clusters' names."""

from abc import abstractmethod
from collections.abc import Iterable
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from blackspot.errors import ChoiceError
from blackspot.records.documents import Document
from blackspot.records.fields import Field
from blackspot.records.grouping import Grouping
from blackspot.records.locality import Locality
from blackspot.records.selection import Condition, Filter, Selection
from blackspot.records.version import Version


class Clustering(Document):
    """A saved clustering. It labels crashes of any year that meet its `conditions` and lie in its `place`.

    `made_from` records its origin.
    """

    made_from: dict[str, object]
    grouping: Grouping | None
    conditions: tuple[tuple[str, tuple[str, ...]], ...]
    names: tuple[str, ...]
    place: Locality | None = None
    party_flags: tuple[str, ...] = ()

    @abstractmethod
    def label(self, version: Version) -> tuple[NDArray[np.int32], NDArray[np.intp]]:
        """The numbers of the crashes that it applies to, and the cluster of each."""

    @abstractmethod
    def variables(self) -> tuple[Iterable[str], Grouping | None]:
        """The names of the variables that it was made from, and the grouping that they are read under."""

    def columns(self) -> set[str]:
        """The stored columns behind its variables and conditions."""
        used = (self.variables(), ([name for name, _ in self.conditions], self.grouping))
        return {g.fields[name].source if g and name in g.fields else name for names, g in used for name in names}

    def crashes_in(self, version: Version) -> Selection:
        whole = Selection(version, grouping=self.grouping)
        conditions = tuple(Condition(whole.filter_variable(name), values) for name, values in self.conditions)
        return replace(whole, filter=Filter(conditions=conditions, place=self.place)).with_party_flags(self.party_flags)


def scope_of(selection: Selection, fields: Iterable[Field]) -> dict[str, Any]:
    """The arguments of a Clustering, other than `names`, that is made from these fields of the Selection."""
    conditions = selection.filter.conditions
    if selection.level != "crash":
        raise ChoiceError("Only clusters of crashes can be saved as a field. Use the crash level.")
    if any(field.saved for field in (*fields, *(c.variable.field for c in conditions))):
        raise ChoiceError(
            "A clustering that rests on another saved one cannot be saved. "
            "Take that one out of the filter and variables."
        )
    timeless = selection.refiltered(conditions=tuple(c for c in conditions if c.variable.column != "year"))
    return {
        "made_from": selection.recipe(),
        "grouping": selection.grouping,
        "place": selection.filter.place,
        "conditions": timeless.exact_conditions(),
        "party_flags": timeless.party_flags(),
    }
