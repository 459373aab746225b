"""Claims, which experts review: a rule, pattern, finding or black spot, identified by its meaning and place.

It holds the definitions of its own groups, so it means the same on any version of the dataset and under any grouping.
"""

import hashlib
import json
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import replace
from datetime import date, timedelta
from typing import Literal, Self

from blackspot.errors import ChoiceError, MissingDataError
from blackspot.records.documents import Document
from blackspot.records.fields import DISPLACED, FIELDS, OTHER, UNKNOWN, Level
from blackspot.records.grouping import Group, GroupedField, Grouping
from blackspot.records.locality import Locality
from blackspot.records.selection import Condition, Filter, Selection
from blackspot.records.version import Version
from blackspot.rules.wording import briefly
from blackspot.spots.extents import Extent, Outline
from blackspot.spots.find import Spot
from blackspot.spots.footprint import Footprint
from blackspot.spots.patterns import Pattern

Kind = Literal["rule", "pattern", "finding", "spot"]
_NO_END = date.max.year


class Term(Document):
    """One condition of a claim: the field `name` of `level`, perhaps `grouped`, has one of `values`.

    `column` is where it is stored. For a saved clustering that is the model's hash, so another model is another field.
    If it is `pooled`, its value “other” takes in the field's rare labels.
    """

    level: Level
    name: str
    column: str
    values: tuple[str, ...]
    grouped: GroupedField | None = None
    pooled: bool = False
    of_one_party: bool = False

    @classmethod
    def of(cls, condition: Condition) -> Self:
        variable = condition.variable
        name = variable.name if variable.grouped or variable.field.saved else variable.column
        return cls(
            level=variable.level,
            name=name,
            column=variable.column,
            values=condition.values,
            grouped=variable.grouped,
            pooled=bool(variable.pooled_in) and OTHER in map(str.lower, condition.values),
            of_one_party=condition.of_one_party,
        )

    def on(self, version: Version) -> Condition:
        if self._is_displaced_in(version):
            return self.model_copy(update=dict.fromkeys(("name", "column"), DISPLACED[self.column])).on(version)
        grouping = Grouping(name="", fields={self.name: self.grouped}) if self.grouped else None
        own = Selection(replace(version, pooled=self.pooled), grouping=grouping).at(self.level)
        variable = own.filter_variable(self.name)
        if (variable.level, variable.column) != (self.level, self.column):
            raise MissingDataError(f"“{version.dataset}” no longer has the same field “{self.name}” for {own.unit}.")
        return Condition(variable, self.values, of_one_party=self.of_one_party)

    def _is_displaced_in(self, version: Version) -> bool:
        """Whether it is about a source's own column, whose name a derived field has taken since the claim was made."""
        if self.column not in DISPLACED or not version.manifest.derives_conflicts:
            return False
        values = [value for group in self.grouped.groups for value in group.values] if self.grouped else self.values
        return not set(values) <= {*FIELDS[self.column].values, UNKNOWN, OTHER}

    def meaning(self) -> list[object]:
        """A key that is equal for equivalent terms. A group means its members, whatever it is called."""
        groups = self.grouped.groups if self.grouped else ()
        if self.grouped and self.grouped.rest in self.values:
            return [self.level, self.column, "not", _members(g for g in groups if g.name not in self.values)]
        names = {group.name for group in groups}
        ungrouped = [value.lower() for value in self.values if value not in names]
        return [self.level, self.column, sorted(ungrouped + _members(g for g in groups if g.name in self.values))]


def _members(groups: Iterable[Group]) -> list[str]:
    return sorted(str(member).lower() for group in groups for member in group.values or [group.span])


class Place(Footprint):
    """Where a claim applies: a disc, or else the `extent` of another kind of spot."""

    name: str = ""
    extent: Extent | None = None

    @classmethod
    def of(cls, spot: Spot, name: str) -> Self:
        extent = None if spot.is_disc else spot.extent or Outline(spot.outline)
        return cls.checked(**spot.centre, radius_m=spot.radius_m, name=name, extent=extent, outline=spot.outline)

    @property
    def words(self) -> str:
        centre = "{1:.5f}, {0:.5f}".format(*self.centre)
        if self.extent:
            return f"in the spot “{self.name or centre}”"
        named = f" ({self.name})" if self.name else ""
        return f"within {self.radius_m:g} m of {centre}{named}"


class Claim(Document):
    """A rule, pattern, finding or black spot for review.

    `within`, `years`, `dates` and `locality` are the filter that it was found under.
    A span that reached the dataset's end is kept without an end, so that it takes in new records as they come.
    """

    kind: Kind
    title: str
    level: Level = "crash"
    conditions: tuple[Term, ...] = ()
    outcome: Term | None = None
    within: tuple[Term, ...] = ()
    place: Place | None = None
    years: tuple[int, int] | None = None
    dates: tuple[date, date] | None = None
    locality: Locality | None = None

    @property
    def meaning(self) -> str:
        """A key that is equal for claims that say the same, whatever their place and years.

        A finding and a pattern with the same conditions do, so that one cannot be approved and the other rejected.
        """
        parts = [sorted(json.dumps(term.meaning()) for term in terms) for terms in (self.conditions, self.within)]
        said: list[object] = [
            "pattern" if self.kind == "finding" else self.kind,
            self.level,
            *parts,
            self.outcome and self.outcome.meaning(),
            self.place is None,
        ]
        if self.locality:  # what holds on one street may not hold on the next
            said.append(self.locality.outline or self.locality.words)
        return hashlib.sha256(json.dumps(said).encode()).hexdigest()

    @property
    def terms(self) -> list[Term]:
        return [term for term in (*self.conditions, self.outcome, *self.within) if term]

    def selection(self, version: Version) -> Selection:
        """The records that it is about, before its place narrows them."""
        conditions = tuple(term.on(version) for term in self.within)
        return Selection(version, filter=Filter(self.years, self.dates, conditions, place=self.locality)).at(self.level)

    def stated_on(self, version: Version) -> list[Condition]:
        """All the conditions that its wording names, as far as this version has their fields."""
        found = []
        for term in self.terms:
            with suppress(MissingDataError, ChoiceError):
                found.append(term.on(version))
        return found

    def afterwards(self) -> Self | None:
        """The same claim about the time after its span, if that has an end."""
        last_year = self.years[1] if self.years else _NO_END
        if self.dates and self.dates[1] < date(last_year, 12, 31):
            return self.changed(years=None, dates=(self.dates[1] + timedelta(days=1), date.max))
        return self.changed(years=(last_year + 1, _NO_END), dates=None) if last_year < _NO_END else None


def rule_claim(
    selection: Selection, conditions: Iterable[Condition], outcome: Condition, place: Place | None = None
) -> Claim:
    own = tuple(conditions)
    title = f"If {briefly(own)}, then {briefly([outcome])}"
    return _claim("rule", title, selection, place, conditions=tuple(map(Term.of, own)), outcome=Term.of(outcome))


def pattern_claim(selection: Selection, pattern: Pattern, place: Place) -> Claim:
    own = [Condition(selection.variable(name), (value,)) for name, value in pattern.conditions.items()]
    title = f"Unusually often here: {briefly(own)}"
    return _claim("pattern", title, selection, place, conditions=tuple(map(Term.of, own)))


def finding_claim(selection: Selection, conditions: Mapping[str, str], place: Place) -> Claim:
    """A diagnosis's finding, whose conditions are on stored values whatever the grouping."""
    stored = replace(selection.at("crash"), grouping=None)
    own = [Condition(stored.variable(name), (value,)) for name, value in conditions.items()]
    title = f"Probably in excess here: {briefly(own)}"
    return _claim("finding", title, selection, place, conditions=tuple(map(Term.of, own)))


def spot_claim(selection: Selection, place: Place) -> Claim:
    return _claim("spot", "Crashes concentrate here", selection, place)


def _claim(kind: Kind, title: str, selection: Selection, place: Place | None, **parts: object) -> Claim:
    chosen, known = selection.filter, selection.version.manifest
    if chosen.among is not None and place is None:
        raise ChoiceError("A finding among a list of crashes has no place or scope that experts could judge it in.")
    years, dates = chosen.years, chosen.dates
    if years and years[1] >= max(known.years, default=0):
        years = (years[0], _NO_END)
    if dates and dates[1] >= (known.last_date or date.min):
        dates = (dates[0], date.max)
    limits = [f"among “{briefly(chosen.conditions)}”"] if chosen.conditions else []
    limits += [chosen.place.words] if chosen.place else []
    return Claim.checked(
        kind=kind,
        title=", ".join([title, *limits, *([place.words] if place else [])]),
        level=selection.level,
        within=tuple(map(Term.of, chosen.conditions)),
        place=place,
        years=years,
        dates=dates,
        locality=chosen.place,
        **parts,
    )


def in_spot(selection: Selection, spot: Spot) -> tuple[Selection, Place]:
    """Narrow a Selection to one black spot, with the place that claims about it will name."""
    return selection.among(spot.members), Place.of(spot, spot.name)
