"""Which crashes a document is about, in words, and whether its filter makes their counts sensitive."""

from dataclasses import dataclass, replace
from typing import Self

from blackspot.disclosure import is_personal
from blackspot.records.selection import Condition, Selection, Variable, in_display_order
from blackspot.saved_fields import columns_behind
from blackspot.store.export import about
from blackspot.store.queries.labels import names_a_rare_label
from blackspot.store.queries.places import is_place
from blackspot.store.workspace import Workspace

SYNTHETIC = "Synthetic data: the town and its crashes are invented"


@dataclass(frozen=True)
class Scope:
    """A document's crashes. `safe_columns` are saved clusterings that do not use age, sex or visitor status."""

    selection: Selection
    safe_columns: frozenset[str]

    @classmethod
    def of(cls, workspace: Workspace, selection: Selection) -> Self:
        behind = columns_behind(workspace, selection.version)
        safe_columns = frozenset(name for name in behind if not any(map(is_personal, behind[name])))
        return cls(selection.at("crash").for_outsiders(), safe_columns)

    def is_personal(self, variable: Variable) -> bool:
        if not is_personal(variable.column) or variable.column in self.safe_columns:
            return False
        return not is_place(self.selection.version, variable)

    def any_personal(self, names: tuple[str, ...]) -> bool:
        """Whether any of these variables is personal, or was grouped from a personal one."""
        known = self.selection.filterable
        return any(self.is_personal(known[name]) for name in names if name in known)

    @property
    def is_sensitive(self) -> bool:
        """Whether the filter picks crashes by who was in them, or one by one, so that every count needs protection."""
        return any(map(self._is_sensitive, self.selection.filter.conditions))

    def _is_sensitive(self, condition: Condition) -> bool:
        return self.is_personal(condition.variable) or not self._may_state(condition)

    def _may_state(self, condition: Condition) -> bool:
        return condition.variable.countable and not names_a_rare_label(self.selection.version, condition)

    def _condition_words(self, condition: Condition) -> str:
        field = condition.variable.field
        if not self._may_state(condition):
            return f"{field.label}: chosen values"
        return f"{field.label}: {' or '.join(map(field.word, in_display_order(field, condition.values)))}"

    @property
    def stored(self) -> Selection:
        """The same crashes, described by their stored values whatever the grouping."""
        return replace(self.selection, grouping=None)

    @property
    def impersonal(self) -> Selection:
        kept = tuple(condition for condition in self.selection.filter.conditions if not self._is_sensitive(condition))
        return self.selection.refiltered(conditions=kept)

    @property
    def filter_words(self) -> str:
        place = self.selection.filter.place
        return "; ".join(
            [*([place.words] if place else []), *map(self._condition_words, self.selection.filter.conditions)]
        )

    def marking(self, *parts: str) -> str:
        return " · ".join([*parts, *([SYNTHETIC] if self.selection.version.manifest.synthetic else [])])

    def subtitle(self, *parts: str) -> str:
        only = self.filter_words and f"Only crashes that match “{self.filter_words}”"
        if self.selection.counts_casualties:
            only = f"Counting casualties{self.filter_words and f' that match “{self.filter_words}”'}"
        return " · ".join(part for part in (*parts, only) if part)

    def made_from(self, **settings: object) -> dict[str, object]:
        """The document's provenance, withholding any reference, date, time or rare label in the filter."""
        where = [
            f"{c.variable.name}={value}"
            for c in self.selection.filter.conditions
            for value in (c.values if self._may_state(c) else ["(withheld)"])
        ]
        place = self.selection.filter.place  # which may have been asked for by a crash's reference
        return (
            about(self.selection, **settings) | {"where": where} | ({"place": {"words": place.words}} if place else {})
        )


def place_name(selection: Selection) -> str:
    """A dataset's name for a title: one that was typed as a file's name, like addis_ababa, is written out."""
    name = selection.version.dataset
    if not name.islower():
        return name
    return " ".join(word.upper() if len(word) < 3 else word.capitalize() for word in name.replace("_", " ").split())
