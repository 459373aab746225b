"""Sorts a claim's terms into what a phone can know, what a spot must be like, and what is put into words.

Every term must be one of these, or the claim is not told at all: to leave one out would tell it more widely than it
was approved. A rule's outcome and the filter that it was found under are terms like any other.
"""

from collections.abc import Iterable
from dataclasses import dataclass, field

from blackspot.driver_warnings.levels import BAND_OF_HOUR, BANDS, DAYS, HOURS
from blackspot.driver_warnings.pack import Fact, When
from blackspot.driver_warnings.weather import KINDS
from blackspot.driver_warnings.wording import Hazard, describes_crashes, hazard_of
from blackspot.ingest.derive import AGE_BANDS
from blackspot.records.fields import FIELDS, UNKNOWN, field_named
from blackspot.records.selection import Condition, Selection
from blackspot.records.version import Version
from blackspot.records.week import DAY_OF, NIGHT_HOURS, NIGHT_OF, NOT_AT_NIGHT
from blackspot.review.claims import Claim, Term
from blackspot.rules.wording import briefly
from blackspot.store.counts import count_by

_SEXES = tuple(FIELDS["sex"].values)
_DARK = ("dark_lit", "dark_unlit", "dark")
_DRIVING_AGES = range(16, 100)
_AGES = {
    band: [str(age) for age in _DRIVING_AGES if next(b for b, end in AGE_BANDS.items() if age < end) == band]
    for band in AGE_BANDS
}


def _same(values: Iterable[str]) -> dict[str, list[str]]:
    return {value: [value] for value in values}


# For each stored column: the fact that decides it, and for each value of the fact, what the column would then hold.
_SURROUNDINGS: dict[str, tuple[Fact, dict[str, list[str]]]] = {
    "month": ("month", _same(FIELDS["month"].values)),
    "weekday": ("day", _same(DAYS)),
    DAY_OF: ("day_of", _same(DAYS)),
    NIGHT_OF: ("day_of", _same(DAYS)),
    "weekend": ("day", {day: ["yes" if day in DAYS[5:] else "no"] for day in DAYS}),
    "hour": ("hour", _same(HOURS)),
    "time_band": ("hour", {hour: [BANDS[band]] for hour, band in zip(HOURS, BAND_OF_HOUR, strict=True)}),
    "dark": ("light", {"daylight": ["no"], "dawn": ["no"], "dusk": ["no"], "dark": ["yes"]}),
    "light": (
        "light",
        {"daylight": ["daylight"], "dawn": ["dawn", "twilight"], "dusk": ["dusk", "twilight"], "dark": [*_DARK]},
    ),
    "weather": ("weather", {name: [kind.weather] for name, kind in KINDS.items() if kind.weather}),
    "surface": ("weather", {name: [kind.surface] for name, kind in KINDS.items() if kind.surface}),
    "slippery": ("weather", {n: ["no" if k.surface == "dry" else "yes"] for n, k in KINDS.items() if k.surface}),
}
_TRAITS: dict[str, tuple[Fact, dict[str, list[str]]]] = {
    "age": ("age", _AGES),
    "age_band": ("age", _same(AGE_BANDS)),
    "sex": ("sex", _same(_SEXES)),
    "visitor": ("visitor", _same(("yes", "no"))),
}
_DRIVER_FLAGS: dict[str, tuple[Fact, str]] = {
    **{f"driver_{band}": ("age", band) for band in AGE_BANDS},
    **{f"driver_{sex}": ("sex", sex) for sex in _SEXES},
    "visitor": ("visitor", "yes"),
}
_IN_A_CAR = {"road_user": "car_occupant", "vehicle_type": "car"}
_ONLY_THE_HURT = "is about those who were hurt, which says nothing of who was driving"


class UnusableClaimError(Exception):
    """Why a claim cannot become a warning. It is listed for the analyst, and stops nothing."""


@dataclass
class SortedTerms:
    """A claim's terms, sorted. `spot_conditions` pairs what most of a spot's crashes must meet with which are asked.

    For a term that names several `hazards`, `alternatives` has the condition that picks out the crashes of each.
    """

    when: When = field(default_factory=dict)
    hazards: list[Hazard] = field(default_factory=list)
    alternatives: list[dict[Hazard, Condition]] = field(default_factory=list)
    spot_conditions: list[tuple[Condition, tuple[Condition, ...]]] = field(default_factory=list)

    def narrow(self, fact: Fact, values: list[str], named: str) -> None:
        if not values:
            raise UnusableClaimError(f"A phone cannot know “{named}”.")
        self.when[fact] = tuple(value for value in self.when.get(fact, values) if value in values)
        if not self.when[fact]:
            raise UnusableClaimError(f"“{named}” and its other conditions cannot hold for one driver at one time.")


def terms_of(claim: Claim) -> list[Term]:
    return [*claim.within, *claim.conditions, *filter(None, [claim.outcome])]


def read(claim: Claim, version: Version) -> SortedTerms:
    terms, reading = terms_of(claim), SortedTerms()
    for term in terms:
        condition, column = term.on(version), term.column
        named = briefly([condition])
        if column in _SURROUNDINGS:
            fact, meanings = _SURROUNDINGS[column]
            reading.narrow(fact, [value for value, stored in meanings.items() if _among(term, stored)], named)
            if column == NIGHT_OF:
                reading.narrow("hour", [] if NOT_AT_NIGHT in term.values else [*map(str, NIGHT_HOURS)], named)
            if column == "light" and 0 < len(_among(term, _DARK)) < len(_DARK):  # street lights belong to the place
                reading.spot_conditions.append((condition, Selection(version).having("dark", "yes").filter.conditions))
        elif term.level == "crash" and column in _DRIVER_FLAGS:
            if _among(term, ("yes", "no")) != ["yes"]:
                raise UnusableClaimError(
                    f"“{named}” is about everyone in the crash, and a phone knows only its driver."
                )
            fact, value = _DRIVER_FLAGS[column]
            reading.narrow(fact, [value], named)
        elif _is_a_trait(term):
            _check_it_is_the_drivers(term, terms, version, named)
            fact, meanings = _TRAITS[column.removeprefix("driver_")]
            if not (whole := [value for value, stored in meanings.items() if _among(term, stored) == stored]):
                raise UnusableClaimError(f"“{named}” takes in no whole group of those that a driver can choose from.")
            reading.narrow(fact, whole, named)
        elif field_named(column).role in ("place", "site") and term.level == "crash":
            reading.spot_conditions.append((condition, ()))
        elif claim.kind == "finding" and term in claim.conditions[1:]:
            continue  # it only keeps other crashes out of the count, as pedestrians' from those of one vehicle alone
        elif _names_the_driver(term, terms):
            continue  # it holds for whoever uses the page
        else:
            hazards = _hazards(term, version, named)
            reading.hazards += hazards
            if len(hazards) > 1:
                stored = term.changed(name=column, grouped=None)
                reading.alternatives.append({h: stored.changed(values=own).on(version) for h, own in hazards.items()})
    return reading


def _among(term: Term, stored: Iterable[str]) -> list[str]:
    """The stored values that meet a term, whatever groups it puts them in."""
    return [value for value in stored if value != UNKNOWN and _group_of(term, value) in term.values]


def _group_of(term: Term, value: str) -> str | None:
    if term.grouped is None:
        return value
    for group in term.grouped.groups:
        if value.lower() in (str(member).lower() for member in group.values):
            return group.name
        if not group.values and value.isdecimal() and group.span[0] <= int(value) < group.span[1]:
            return group.name
    return term.grouped.rest or (value if all(group.values for group in term.grouped.groups) else None)


def _recorded(version: Version, term: Term, column: str) -> list[str]:
    return [str(value) for value in count_by(Selection(version).at(term.level), column).index]


def _is_a_trait(term: Term) -> bool:
    return term.level != "crash" and term.column.removeprefix("driver_") in _TRAITS


def _names_the_driver(term: Term, terms: list[Term]) -> bool:
    """Whether it says only that the person is driving, or is in a car, as the one with the phone is."""
    if term.column == "casualty_class":
        return bool(_among(term, ["driver"]))
    if term.level == "crash" or term.column not in _IN_A_CAR:
        return False
    on_foot = any(other.column == "casualty_class" and not _among(other, ["driver"]) for other in terms)
    return not on_foot and bool(_among(term, [_IN_A_CAR[term.column]]))


def _check_it_is_the_drivers(term: Term, terms: list[Term], version: Version, named: str) -> None:
    if any(column.startswith("injured_driver_") for column in version.manifest.columns["crash"]):
        raise UnusableClaimError(f"“{named}” {_ONLY_THE_HURT}.")
    beside = [other for other in terms if other.level == term.level]
    if term.level == "person" and not term.column.startswith("driver_"):
        roles = FIELDS["casualty_class"].values
        if not any(other.column == "casualty_class" and _among(other, roles) == ["driver"] for other in beside):
            raise UnusableClaimError(f"“{named}” is about anyone in the crash, and not only about drivers.")
        if "damage_only" not in _recorded(version, term, "severity"):
            raise UnusableClaimError(f"“{named}” {_ONLY_THE_HURT}.")
    if any(other.column in _IN_A_CAR and not _among(other, [_IN_A_CAR[other.column]]) for other in beside):
        raise UnusableClaimError(f"“{named}” is about someone who was not driving a car.")


def _hazards(term: Term, version: Version, named: str) -> dict[Hazard, list[str]]:
    """With the stored values that call for each."""
    column = term.column
    if column.startswith(("injured_driver_", "casualty_")) and field_named(column).kind == "flag":
        raise UnusableClaimError(f"“{named}” {_ONLY_THE_HURT}.")
    if not describes_crashes(column):
        raise UnusableClaimError(f"A phone cannot know “{named}”.")
    found: dict[Hazard | None, list[str]] = {}
    for value in _among(term, _recorded(version, term, column)):
        found.setdefault(hazard_of(column, value), []).append(value)
    if not found or None in found:
        raise UnusableClaimError(f"“{named}” names no danger that a driver could be warned of.")
    return {hazard: values for hazard, values in found.items() if hazard}
