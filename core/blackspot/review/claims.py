"""What is put to the experts: a rule, a pattern or a black spot, named by its meaning and place.

It holds the definitions of its own groups, so it means the same on any version of the dataset and under any grouping.
"""

import hashlib
import json
from collections.abc import Iterable
from typing import Literal, Self

from blackspot.errors import MissingDataError
from blackspot.records.documents import Document
from blackspot.records.fields import Level
from blackspot.records.grouping import GroupedField, Grouping
from blackspot.records.selection import Condition, Filter, Selection
from blackspot.records.version import Version
from blackspot.rules.wording import briefly
from blackspot.spots.find import Spot
from blackspot.spots.patterns import Pattern

Kind = Literal["rule", "pattern", "spot"]


class Term(Document):
    """The field `name` of `level`, perhaps `grouped`, has one of `values`."""

    level: Level
    name: str
    values: tuple[str, ...]
    grouped: GroupedField | None = None

    @classmethod
    def of(cls, condition: Condition) -> Self:
        variable = condition.variable
        name = variable.name if variable.grouped or variable.field.saved else variable.column
        return cls(level=variable.level, name=name, values=condition.values, grouped=variable.grouped)

    def on(self, version: Version) -> Condition:
        grouping = Grouping(name="", fields={self.name: self.grouped}) if self.grouped else None
        own = Selection(version, grouping=grouping).at(self.level)
        variable = own.variable(self.name)
        if variable.level != self.level:
            raise MissingDataError(f"“{version.dataset}” no longer records {variable.label.lower()} for {own.unit}.")
        return Condition(variable, self.values)

    def meaning(self) -> list[object]:
        """A group means its members, whatever it is called."""
        if self.grouped is None:
            return [self.level, self.name, sorted(value.lower() for value in self.values)]
        groups = [group for group in self.grouped.groups if group.name in self.values]
        members = [str(value).lower() for group in groups for value in group.values or [group.span]]
        members += [value.lower() for value in self.values if value not in self.grouped.names]
        if self.grouped.rest in self.values:
            members.append(
                f"not {sorted(str(v) for g in self.grouped.groups if g not in groups for v in g.values or [g.span])}"
            )
        return [self.level, self.grouped.source, sorted(members)]


class Place(Document):
    longitude: float
    latitude: float
    radius_m: float
    name: str = ""

    @classmethod
    def of(cls, spot: Spot, name: str) -> Self:
        return cls(longitude=spot.longitude, latitude=spot.latitude, radius_m=spot.radius_m, name=name)

    @property
    def words(self) -> str:
        return f"within {self.radius_m:g} m of {self.latitude:.5f}, {self.longitude:.5f}" + (
            f" ({self.name})" if self.name else ""
        )


class Claim(Document):
    """`within` is the filter that it was found under. It is judged on all years from `since`, as they come in."""

    kind: Kind
    title: str
    level: Level = "crash"
    conditions: tuple[Term, ...] = ()
    outcome: Term | None = None
    within: tuple[Term, ...] = ()
    place: Place | None = None
    since: int | None = None

    @property
    def meaning(self) -> str:
        """Equal for claims that say the same, wherever they say it and whatever years they were found in."""
        parts = [sorted(json.dumps(term.meaning()) for term in terms) for terms in (self.conditions, self.within)]
        said = [self.kind, self.level, *parts, self.outcome and self.outcome.meaning(), self.place is None]
        return hashlib.sha256(json.dumps(said).encode()).hexdigest()

    def selection(self, version: Version) -> Selection:
        """The records that it is about, before its place narrows them."""
        years = (self.since, 9999) if self.since else None
        conditions = tuple(term.on(version) for term in self.within)
        return Selection(version, filter=Filter(years=years, conditions=conditions)).at(self.level)


def rule_claim(
    selection: Selection, conditions: Iterable[Condition], outcome: Condition, place: Place | None = None
) -> Claim:
    own = tuple(conditions)
    title = f"If {briefly(own)}, then {briefly([outcome])}"
    return _claim("rule", title, selection, place, conditions=tuple(map(Term.of, own)), outcome=Term.of(outcome))


def pattern_claim(selection: Selection, pattern: Pattern, place: Place) -> Claim:
    own = [Condition(selection.variable(name), (value,)) for name, value in pattern.conditions.items()]
    return _claim(
        "pattern", f"Unusually often here: {briefly(own)}", selection, place, conditions=tuple(map(Term.of, own))
    )


def spot_claim(selection: Selection, place: Place) -> Claim:
    return _claim("spot", "This is a black spot", selection, place)


def _claim(kind: Kind, title: str, selection: Selection, place: Place | None, **parts: object) -> Claim:
    chosen = selection.filter
    starts = [*(chosen.years[:1] if chosen.years else ()), *([chosen.dates[0].year] if chosen.dates else ())]
    within = [condition for condition in chosen.conditions if condition.variable.column != "year"]
    limits = [f"among “{briefly(within)}”"] if within else []
    return Claim.checked(
        kind=kind,
        title=", ".join([title, *limits, *([place.words] if place else [])]),
        level=selection.level,
        within=tuple(map(Term.of, within)),
        place=place,
        since=max(starts, default=None),
        **parts,
    )
