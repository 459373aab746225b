"""The Selection: which records are counted, and by what. It is the cache key and the source of every count."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from datetime import date
from functools import cached_property
from typing import Any, Literal, Self, get_args

import numpy as np
from numpy.typing import ArrayLike

from blackspot.errors import ChoiceError, MissingDataError
from blackspot.records.fields import FIELDS, UNITS, UNKNOWN, UNMENTIONED, Field, Level, field_named
from blackspot.records.grouping import GroupedField, Grouping
from blackspot.records.locality import Locality
from blackspot.records.spelling import folded, not_on_offer
from blackspot.records.version import Version
from blackspot.records.week import DAY_OF, NIGHT_OF

Count = Literal["crashes", "casualties"]
COUNTS: tuple[Count, ...] = get_args(Count)
# Each age, and the field that holds it where a source gives only a band such as "16 to 24".
AGE_RANGES = {"age": "age_range", "driver_age": "driver_age_range"}


@dataclass(frozen=True)
class Variable:
    """A field as one Selection sees it: the stored `column` of the table `level`, perhaps grouped.

    Its labels that are rare in the version `pooled_in`, if it has one, are counted as one.

    A flag that is `never_denied` is yes or missing, so among the known values it would always be yes. Its missing
    values are counted as the state `UNMENTIONED`, which makes every share of it a share of all crashes.

    One that is `computed` has no stored column: `store.sql` works it out from the crash's day and hour.

    An age that is `partly_banded` is given for some records only as a band, in its field among `AGE_RANGES`.
    """

    field: Field
    level: Level
    column: str
    grouped: GroupedField | None = None
    pooled_in: Version | None = None
    never_denied: bool = False
    computed: bool = False
    partly_banded: bool = False

    @property
    def name(self) -> str:
        return self.field.name

    @property
    def label(self) -> str:
        return self.field.label

    @property
    def countable(self) -> bool:
        """Whether counting records by its values makes sense, unlike by references, dates or coordinates."""
        return self.field.kind not in ("text", "date", "time") and self.field.role != "technical"

    def qualified(self, level: Level) -> "Variable":
        """A copy under a name that says whose it is, such as `crash_severity` or `person_severity`."""
        label = f"{self.label} ({'whole crash' if level == 'crash' else 'of the person'})"
        return replace(self, field=replace(self.field, name=f"{level}_{self.name}", label=label))

    @property
    def may_be_pooled(self) -> bool:
        """Whether a rare label could be a name or a remark. Those of places are needed as names."""
        source = field_named(self.column)
        return source.has_free_labels and source.role != "place" and not self.column.startswith("_")


@dataclass(frozen=True)
class Condition:
    """One test of a filter: the variable has one of these values.

    The `unverified` ones are in no vocabulary, so the store refuses them unless some record of the dataset has them.
    A number's value may be a range, as `records.ranges` writes it.

    Flags such as `driver_male` that are `of_one_party` all describe the same driver, or the same casualty.
    """

    variable: Variable
    values: tuple[str, ...]
    unverified: tuple[str, ...] = ()
    of_one_party: bool = False


@dataclass(frozen=True)
class Filter:
    """Which records are selected. Conditions on people must all hold for one person, and likewise for vehicles."""

    years: tuple[int, int] | None = None
    dates: tuple[date, date] | None = None
    conditions: tuple[Condition, ...] = ()
    among: bytes | None = None  # crash numbers, packed so that the filter stays small and hashable
    place: Locality | None = None

    @property
    def picks_crashes(self) -> bool:
        """Whether it has a condition or a place, and so lets through less than all the crashes of a period."""
        return bool(self.conditions or self.place)

    def terms(self) -> list[str]:
        """The conditions as FIELD=VALUE, which is how `store.selecting.select` reads them."""
        return [f"{c.variable.name}={value}" for c in self.conditions for value in c.values]


@dataclass(frozen=True)
class Selection:
    version: Version
    level: Level = "crash"
    filter: Filter = Filter()
    grouping: Grouping | None = None
    count: Count = (
        "crashes"  # what figures are to count, by `store.casualties`. The records are still those of `level`.
    )

    @property
    def counts_casualties(self) -> bool:
        return self.count == "casualties"

    @property
    def counted(self) -> str:
        """What figures count, as a plural noun."""
        return self.count if self.counts_casualties else self.unit

    def counting(self, count: Count) -> Self:
        return replace(self, count=count)

    @property
    def unit(self) -> str:
        return UNITS[self.level]

    @cached_property
    def variables(self) -> dict[str, Variable]:
        """What each record can be described by: its own fields, then those of its crash."""
        found = self._stored(self.level)
        if self.level != "crash":
            for name, variable in self._stored("crash").items():
                if name in found and name != "crash_id":
                    variable = variable.qualified("crash")
                found.setdefault(variable.name, variable)
        return found

    @property
    def countable(self) -> list[str]:
        """The names of the `variables` that records can be counted by."""
        return [name for name, variable in self.variables.items() if variable.countable]

    @cached_property
    def of_any_level(self) -> dict[str, Variable]:
        """`variables`, then the fields of the other levels, by which a filter selects whole crashes."""
        found = dict(self.variables)
        # Vehicles come first, so that a crash with a bus is one whether or not anyone on the bus was hurt.
        for variable in (*self._stored("vehicle").values(), *self._stored("person").values()):
            found.setdefault(variable.name, variable)
        return found

    @cached_property
    def filterable(self) -> dict[str, Variable]:
        """`of_any_level`, and the names that only a filter has, which no analysis sees since they restate others.

        A field of both people and their crash or vehicles has two more names, which mean the same at every level.
        """
        more = []
        if self.version.has("weekday") and self.version.has("hour"):
            more += [Variable(FIELDS[name], "crash", name, computed=True) for name in (NIGHT_OF, DAY_OF)]
        of_crashes = self._stored("vehicle") | self._stored("crash")
        for name, own in self._stored("person").items():
            if name in of_crashes and own.countable:
                more += [of_crashes[name].qualified("crash"), own.qualified("person")]
        return self.of_any_level | {v.name: v for v in more if v.name not in self.of_any_level}

    def exact_conditions(self) -> tuple[tuple[str, tuple[str, ...]], ...]:
        """The filter's conditions by name, such that `having` makes the same ones again at this level."""

        def exact(variable: Variable) -> str:
            if self.filterable.get(variable.name, variable).level == variable.level:
                return variable.name
            return variable.qualified("person" if variable.level == "person" else "crash").name

        return tuple((exact(condition.variable), condition.values) for condition in self.filter.conditions)

    def party_flags(self) -> tuple[str, ...]:
        """The names of the conditions that are `of_one_party`, to store beside `exact_conditions`."""
        return tuple(condition.variable.name for condition in self.filter.conditions if condition.of_one_party)

    def with_party_flags(self, names: tuple[str, ...]) -> Self:
        marked = (replace(c, of_one_party=c.variable.name in names) for c in self.filter.conditions)
        return self.refiltered(conditions=tuple(marked))

    def variable(self, name: str) -> Variable:
        return self.variable_among(name, self.variables)

    def countable_names(self, names: Iterable[str], use: str) -> list[str]:
        """The variables' own names, each once. One that is not `countable` is refused: it "cannot be" the `use`."""
        variables = [self.variable(name) for name in names]
        if uncountable := [variable.label for variable in variables if not variable.countable]:
            raise ChoiceError(f"“{uncountable[0]}” cannot be {use}. Leave it out of the variables.")
        return list(dict.fromkeys(variable.name for variable in variables))

    def filter_variable(self, name: str) -> Variable:
        return self.variable_among(name, self.filterable)

    def at(self, level: Level) -> Self:
        """The same filter, counting another unit."""
        if level not in self.version.manifest.columns:
            raise MissingDataError(f"“{self.version.dataset}” has no records of {UNITS[level]}. Use the crash level.")
        return replace(self, level=level)

    def where(self, name: str, *values: str) -> Self:
        """Narrow to values, given as labels or as stored. One that the dataset cannot have is refused when counted."""
        variable = self.filter_variable(name)
        listed = variable.field.values
        spellings = {folded(word): value for value, word in listed.items()} | {folded(value): value for value in listed}
        stored = tuple(text if text in listed else spellings.get(folded(text), text) for text in map(str, values))
        unverified = tuple(value for value in stored if value not in listed and value != UNKNOWN)
        return self.meeting(Condition(variable, stored, unverified))

    def having(self, name: str, *values: str) -> Self:
        """Narrow to exact stored values, unchecked. It is for the library, where a value may rightly match nothing."""
        return self.meeting(Condition(self.filter_variable(name), values))

    def meeting(self, *conditions: Condition) -> Self:
        return self.refiltered(conditions=(*self.filter.conditions, *conditions))

    def during(self, first_year: int, last_year: int) -> Self:
        return self.refiltered(years=(first_year, last_year))

    def among(self, crash_numbers: ArrayLike) -> Self:
        """Only these crashes, numbered as in `store.queries.arrays.points` and coded tables."""
        return self.refiltered(among=np.asarray(crash_numbers, dtype=np.int32).tobytes())

    def in_place(self, place: Locality | None) -> Self:
        """Only the crashes in a place, instead of any earlier one. `gazetteer.localities` makes places."""
        return self.refiltered(place=place)

    def refiltered(self, **parts: Any) -> Self:
        """A copy with these parts of the filter replaced, as in `refiltered(years=None)`."""
        return replace(self, filter=replace(self.filter, **parts))

    def unfiltered(self) -> Self:
        return replace(self, filter=Filter())

    def for_outsiders(self) -> Self:
        """The same records, described with rare labels pooled."""
        return replace(self, version=self.version.for_outsiders())

    def require(self, *names: str) -> None:
        for name in names:
            self.variable(name)

    def recipe(self) -> dict[str, object]:
        """How to make this Selection again, for results and downloads."""
        return {
            "dataset": self.version.dataset,
            "version": self.version.number,
            "level": self.level,
            **({"count": self.count} if self.counts_casualties else {}),
            "years": list(self.filter.years) if self.filter.years else None,
            "dates": [day.isoformat() for day in self.filter.dates] if self.filter.dates else None,
            "where": [f"{name}={value}" for name, values in self.exact_conditions() for value in values],
            **({"place": {"words": place.words, **dict(place.terms)}} if (place := self.filter.place) else {}),
            "grouping": (self.grouping and self.grouping.name) or None,
        } | ({"layers": self.version.overlay.words} if self.version.overlay else {})

    def _stored(self, level: Level) -> dict[str, Variable]:
        if (found := self.version.described.get(key := (level, self.grouping))) is None:
            found = self.version.described[key] = self._described(level)
        return dict(found)

    def _described(self, level: Level) -> dict[str, Variable]:
        columns = self.version.manifest.columns.get(level, ())
        found = {name: Variable(field_named(name), level, name) for name in columns}
        for name in found.keys() & self.version.manifest.never_denied if level == "crash" else ():
            field = replace(FIELDS[name], values={**FIELDS[name].values, UNMENTIONED: "Not mentioned"})
            found[name] = Variable(field, level, name, never_denied=True)
        for name in (age for age, bands in AGE_RANGES.items() if age in found and bands in found):
            found[name] = replace(found[name], partly_banded=True)
        for saved in self.version.saved_fields if level == "crash" else ():
            values = {value: value for value in saved.values}
            field = Field(saved.name, saved.name, family=saved.name, derived=True, saved=True, values=values)
            found.setdefault(saved.name, Variable(field, level, saved.column))
        sources = dict(found)
        for name, grouped in self.grouping.fields.items() if self.grouping else ():
            if grouped.source in sources:
                found[name] = replace(sources[grouped.source], field=_grouped_field(name, grouped), grouped=grouped)
        if self.version.pooled:
            whole = replace(self.version, pooled=False)
            found |= {name: replace(own, pooled_in=whole) for name, own in found.items() if own.may_be_pooled}
        return found

    def variable_among(self, name: str, variables: dict[str, Variable]) -> Variable:
        if name in variables:
            return variables[name]
        if spelt_alike := [v for v in variables.values() if folded(name) in (folded(v.name), folded(v.label))]:
            return spelt_alike[0]
        if name in self.filterable.keys() - self.of_any_level.keys():
            raise MissingDataError(f"“{name}” can only be filtered by, as in --where {name}=VALUE.")
        if name in self.filterable:
            level = self.filterable[name].level
            raise MissingDataError(f"“{name}” describes {UNITS[level]}, not {self.unit}. Use the {level} level.")
        self.version.require_layers()
        if name in FIELDS:
            raise MissingDataError(f"“{self.version.dataset}” does not record {FIELDS[name].label.lower()}.")
        raise not_on_offer("field", name, variables)


def _grouped_field(name: str, grouped: GroupedField) -> Field:
    source, replaced = field_named(grouped.source), FIELDS.get(name)
    merged = {str(value).lower() for group in grouped.groups for value in group.values} | set(grouped.names)
    stay = not grouped.rest and all(group.values for group in grouped.groups)
    unmerged = {value: word for value, word in source.values.items() if stay and value.lower() not in merged}
    return Field(
        name,
        grouped.label or (replaced or source).label,
        source.level,
        family=source.family,
        role=(replaced or source).role,
        values={group: group for group in grouped.names} | unmerged,
    )


def in_display_order(field: Field, values: Iterable[str]) -> list[str]:
    """Vocabulary order, then numbers ascending, then text alphabetically, with unknown last."""
    listed = {value: position for position, value in enumerate(field.values)}

    def key(value: str) -> tuple[int, float, str]:
        if value == UNKNOWN:
            return (3, 0, "")
        if value in listed:
            return (0, listed[value], "")
        is_number = value.isascii() and value.removeprefix("-").replace(".", "", 1).isdigit()
        return (1, float(value), value) if is_number else (2, 0, value.casefold() + value)

    return sorted(values, key=key)
