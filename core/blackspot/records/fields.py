"""The fields that Blackspot understands, read from data/fields.toml."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal, get_args

from blackspot.records.ranges import ends_of, range_words
from blackspot.shipped import shipped_toml

Level = Literal["crash", "vehicle", "person"]
Kind = Literal["category", "flag", "integer", "number", "text", "date", "time"]
Role = Literal["", "pattern", "place", "site", "technical"]

LEVELS: tuple[Level, ...] = get_args(Level)
UNITS: dict[Level, str] = {"crash": "crashes", "vehicle": "vehicles", "person": "people"}

# The one state of every missing value in counts, filters and coded tables.
UNKNOWN = "unknown"
# What a flag is counted as when it is not yes, in a source that can never say no.
UNMENTIONED = "unmentioned"
# What labels that few crashes share become, in all that leaves the analyst's hands.
OTHER = "other"
# The names that sources' own columns move to, where a derived field has since taken theirs.
DISPLACED = {"conflict": "initial_conflict", "movement": "movement (source)"}


@dataclass(frozen=True)
class Field:
    """One column's meaning. data/fields.toml explains each attribute."""

    name: str
    label: str
    level: Level = "crash"
    kind: Kind = "category"
    family: str = ""
    role: Role = ""
    derived: bool = False
    saved: bool = False  # made by a user, from a clustering
    copy_of: str = ""  # the known field that a source's own column was found to repeat
    made_from: Sequence[str] = field(default=(), compare=False)
    values: Mapping[str, str] = field(default_factory=dict, compare=False)
    involved: Mapping[str, str] = field(default_factory=dict, compare=False)
    happened: Mapping[str, str] = field(default_factory=dict, compare=False)

    @property
    def has_free_labels(self) -> bool:
        """Whether it holds whatever text the source wrote, as the cause does and the weather does not."""
        return self.kind == "category" and not self.values

    def shares_facts_with(self, other: "Field") -> bool:
        """Whether either is worked out from the other's family, so that a link between them is no finding."""
        return other.family in self.made_from or self.family in other.made_from

    def word(self, value: str) -> str:
        """What a reader is shown for a stored value."""
        if self.kind in ("integer", "number") and (ends := ends_of(value)):
            return range_words(*ends)
        return self.values.get(value, "Unknown" if value == UNKNOWN else value)


def _load() -> dict[str, Field]:
    entries = shipped_toml("fields.toml")
    for name, entry in entries.items():
        entry.setdefault("family", name)
        if entry.get("kind") == "flag":
            entry.setdefault("values", {"yes": "Yes", "no": "No"})
    return {name: Field(name, **entry) for name, entry in entries.items()}


FIELDS = _load()
SEVERITIES = tuple(FIELDS["severity"].values)  # worst first
WEEKDAYS = tuple(FIELDS["weekday"].values)
INVOLVEMENT_FLAGS = tuple(name for name in FIELDS if name.startswith("involves_"))


def field_named(name: str) -> Field:
    """A known field, or else a source's own column, which is a category under its own name."""
    return FIELDS.get(name) or Field(name, name, family=name)
