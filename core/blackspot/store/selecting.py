"""From what a user typed, on the command line or in a URL, to a checked Selection."""

import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import replace
from datetime import date, datetime

from blackspot.errors import BlackspotError, ChoiceError, MissingDataError
from blackspot.records.areas import name_in_source
from blackspot.records.fields import LEVELS, UNKNOWN, UNMENTIONED
from blackspot.records.grouping import Grouping
from blackspot.records.selection import AGE_RANGES, COUNTS, Condition, Selection, Variable
from blackspot.records.spelling import folded, not_on_offer
from blackspot.records.version import Version
from blackspot.store.casualties import lists_casualties, require_casualties
from blackspot.store.counts import values_of
from blackspot.store.number_ranges import takes_ranges, values_in_range
from blackspot.store.parties import party_of

Years = str | int | range | Sequence[int]
Dates = str | date | tuple[date | str, date | str]

_SUMMARISED_ON_CRASHES = ("severity", "visitor")


def select(
    version: Version,
    *,
    level: str = "crash",
    years: Years | None = None,
    dates: Dates | None = None,
    where: Iterable[str] = (),
    grouping: Grouping | None = None,
    count: str = "crashes",
) -> Selection:
    """Make a checked Selection from text.

    `years` is like 2011-2015, `dates` like 2015-01-01..2015-06-30, and each of `where` like severity=fatal or
    age=0..15. Values of one field are alternatives. A value that the dataset cannot have is refused, so that a slip
    of the keyboard is never answered with zero crashes.
    """
    version.require_layers()
    if level not in LEVELS:
        raise not_on_offer("level", level, LEVELS)
    if count not in COUNTS:
        raise not_on_offer("thing to count", count, COUNTS)
    selection = Selection(version, grouping=grouping, count=count).at(level)
    if selection.counts_casualties:
        require_casualties(version)
    if years is not None and str(years):
        selection = selection.during(*_years(years, version))
    if dates:
        selection.require("date")
        selection = selection.refiltered(dates=span_of_dates(dates))
    for name, values in conditions_named(selection, where).items():
        selection = selection.having(name, *values)
    return about_the_same_people(selection)


def conditions_named(selection: Selection, where: Iterable[str]) -> dict[str, tuple[str, ...]]:
    """The stored values that terms such as severity=fatal name, by field."""
    wanted: dict[str, list[str]] = {}
    for term in where:
        name, value = split_condition(term, selection)
        wanted.setdefault(name, []).append(value)
    return {name: tuple(stored_values(selection, name, values)) for name, values in sorted(wanted.items())}


def about_the_same_people(selection: Selection) -> Selection:
    """Make all the conditions on people describe the same person.

    Beside a condition on people, `severity` and `visitor` are about those people, whatever is being counted. A crash's
    own are only a summary of everyone in it. So severity=fatal with sex=female is a woman who was killed.
    Where casualties are counted, they are likewise each casualty's own.

    Flags about a casualty describe that person too, and those about a driver describe one driver.
    """
    conditions = tuple(replace(c, of_one_party=party_of(c) is not None) for c in selection.filter.conditions)
    of_casualties = selection.counts_casualties and lists_casualties(selection.version)
    if not of_casualties and not any(condition.variable.level == "person" for condition in conditions):
        return selection.refiltered(conditions=conditions)
    return selection.refiltered(
        conditions=tuple(replace(c, variable=_theirs(selection, c.variable)) for c in conditions)
    )


def _theirs(selection: Selection, variable: Variable) -> Variable:
    """It keeps the plain name, and its label says whose it is."""
    own = selection.filterable.get(f"person_{variable.name}")
    if own is None or variable.level == "person" or variable.name not in _SUMMARISED_ON_CRASHES:
        return variable
    return replace(own, field=replace(own.field, name=variable.name))


def still_valid(version: Version, where: Iterable[str], grouping: Grouping | None) -> list[str]:
    """The conditions that can be kept on changing to `grouping`: all but those that name a value which it lacks."""
    kept = []
    for term in where:
        with suppress(BlackspotError):
            select(version, where=[term], grouping=grouping)
            kept.append(term)
    return kept


def conditions_from(selection: Selection, terms: Iterable[str]) -> list[Condition]:
    """Each FIELD=VALUE as a condition on the records themselves."""
    return [
        Condition(selection.variable(name), tuple(stored_values(selection, name, [value])[:1]))
        for name, value in (split_condition(term, selection) for term in terms)
    ]


def span_of_years(years: Years) -> tuple[int, int]:
    """The first and last year, from one year, text such as "2011-2015", a (first, last) pair, or a run of years."""
    text = str(years)
    if isinstance(years, tuple) and len(years) == 2:
        text = f"{years[0]}-{years[1]}"
    elif isinstance(years, Iterable) and not isinstance(years, str) and (each := sorted(map(str, set(years)))):
        text = f"{each[0]}-{each[-1]}"
        if all(map(str.isdecimal, each)) and int(each[-1]) - int(each[0]) >= len(each):
            raise ChoiceError(
                f"The years {', '.join(each)} have a gap. For a span, give the pair ({each[0]}, {each[-1]}). "
                "For only those years, filter by the field “year”."
            )
    match = re.fullmatch(r"\s*(\d{4})(?:\s*[-–]\s*(\d{4}))?\s*", text)
    if not match or int(match[1]) > int(match[2] or match[1]):
        raise ChoiceError(f"“{text}” is not a span of years. Write one year, or the first and last, as in 2011-2015.")
    return int(match[1]), int(match[2] or match[1])


def _years(years: Years, version: Version) -> tuple[int, int]:
    first, last = span_of_years(years)
    if not (known := version.manifest.years):
        raise MissingDataError(f"“{version.dataset}” has no dates, so years cannot be chosen.")
    if last < known[0] or first > known[-1]:
        text = first if first == last else f"{first}-{last}"
        raise ChoiceError(f"“{version.dataset}” covers {known[0]}-{known[-1]}, not {text}. Choose years within that.")
    return first, last


def span_of_dates(dates: Dates) -> tuple[date, date]:
    """The first and last day, from one date, text such as "2015-01-01..2015-06-30", or a (first, last) pair."""
    ends = dates if isinstance(dates, tuple) else (dates, dates) if isinstance(dates, date) else (dates,)
    text = "..".join(str(end.date() if isinstance(end, datetime) else end) for end in ends)
    try:
        first, last = (date.fromisoformat(part) for part in text.split(".."))
    except ValueError:
        raise ChoiceError(f"“{text}” is not a span of dates. Write it as in 2015-01-01..2015-06-30.") from None
    if first > last:
        raise ChoiceError(f"The dates {text} end before they start. Put the earlier one first.")
    return first, last


def split_condition(term: str, selection: Selection) -> tuple[str, str]:
    if "=" not in term:
        raise ChoiceError(f"“{term}” is not a condition. Write FIELD=VALUE, as in severity=fatal.")
    # A source's own column may have = in its name.
    starts = [name for name in selection.filterable if term.startswith(f"{name}=")]
    name = max(starts, key=len, default=term.partition("=")[0])
    return field_meant(selection, name.strip()), term[len(name) + 1 :].strip()


def field_meant(selection: Selection, name: str) -> str:
    """The field that a typed name stands for. Where ages are recorded only in bands, an age means those."""
    is_banded = name not in selection.filterable and AGE_RANGES.get(name) in selection.filterable
    return AGE_RANGES[name] if is_banded else selection.filter_variable(name).name


def stored_values(selection: Selection, name: str, typed: list[str]) -> list[str]:
    field = selection.filter_variable(name).field
    if UNMENTIONED in field.values:  # exports call it unknown
        typed = [UNMENTIONED if folded(text) == UNKNOWN else text for text in typed]
    if set(typed) <= set(field.values):
        return sorted(set(typed))
    ranges = [text for text in typed if ".." in text and takes_ranges(selection, name)]
    found = {value for text in ranges for value in values_in_range(selection, name, text)}
    others = [text for text in typed if text not in ranges]
    known = dict.fromkeys([*field.values, *values_of(selection, name)] if others else ())
    for text in others:
        key = folded(text)
        alike = [text] if text in known else [v for v in known if key in (folded(v), folded(field.word(v)))]
        if not alike and name == "area":  # a name that several areas share stands for them all
            alike = [area for area in known if folded(name_in_source(area)) == key]
        if not alike and ".." in text:
            raise ChoiceError(f"{name} has values that are not numbers, so it takes no range. List those you want.")
        if not alike:
            raise not_on_offer(f"value of {name}", text, known)
        found.update(alike)
    return sorted(found)
