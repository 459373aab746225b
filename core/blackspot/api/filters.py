"""From ordinary Python values to the checked filter that commands and pages use."""

import json
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from datetime import date, datetime
from math import inf
from numbers import Real
from typing import Any, Self, TypeGuard, TypeVar

import numpy as np
import pandas as pd

from blackspot.errors import ChoiceError
from blackspot.records.fields import UNKNOWN, UNMENTIONED
from blackspot.records.grouping import Grouping
from blackspot.records.locality import Locality
from blackspot.records.ranges import in_both, range_text
from blackspot.records.selection import AGE_RANGES, Selection
from blackspot.records.spelling import not_on_offer
from blackspot.records.version import Version
from blackspot.store.counts import values_of
from blackspot.store.number_ranges import takes_ranges
from blackspot.store.people_groups import group_values
from blackspot.store.selecting import Dates, Years, field_meant, select, span_of_dates, span_of_years, stored_values

One = str | int | float | bool | date
Span = tuple[float | None, float | None]
Value = One | Iterable[One] | Span
Names = str | Iterable[str]
End = TypeVar("End", int, date)


@dataclass(frozen=True)
class Choices:
    """All that was asked for so far. The Selection is made afresh from it, so the order of asking never matters."""

    version: Version
    level: str = "crash"
    grouping: Grouping | None = None
    years: tuple[int, int] | None = None
    dates: tuple[date, date] | None = None
    values: Mapping[str, list[str]] = field(default_factory=dict)
    motorways: bool = True
    crashes: tuple[int, ...] | None = None
    place: Locality | None = None
    count: str = "crashes"

    def selection(self) -> Selection:
        terms = [f"{name}={value}" for name, values in self.values.items() for value in values]
        found = select(
            self.version,
            level=self.level,
            years=self.years,
            dates=self.dates,
            where=terms,
            grouping=self.grouping,
            count=self.count,
        )
        found = found.in_place(self.place)
        if not self.motorways:
            from blackspot.spots.screening.motorways import without_motorways

            found = without_motorways(found)
        return found if self.crashes is None else found.among(self.crashes)

    def during(self, years: Years) -> Self:
        return replace(self, years=_overlap("years", self.years, span_of_years(years)))

    def located(self, near: object, inside: object, **asked: object) -> Self:
        from blackspot.gazetteer.localities import placed

        if self.place:
            raise ChoiceError(
                f"The records are already limited to those {self.place.words}. Select from the whole dataset."
            )
        if isinstance(near, tuple | list):
            near = ", ".join(f"{own:.7f}" if isinstance(own, Real) else str(own) for own in near)
        if hasattr(near, "geom_type"):
            raise ChoiceError("Give near as a name or as (latitude, longitude). A shape goes in inside.")
        shape = getattr(inside, "__geo_interface__", inside)
        asked |= {"near": near, "inside": json.dumps(shape) if isinstance(shape, Mapping) else shape}
        return replace(self, place=placed(Selection(self.version), asked).filter.place)

    def between(self, dates: Dates) -> Self:
        first, last = span_of_dates(dates)
        select(self.version, years=(first.year, last.year))  # refuses years that the dataset does not cover
        return replace(self, dates=_overlap("dates", self.dates, (first, last)))

    def where(self, name: str, value: Value) -> Self:
        whole = select(self.version, level=self.level, grouping=self.grouping)
        name = field_meant(whole, str(name))
        if name == "date" and isinstance(value, tuple) and len(value) == 2:
            return self.between(value)  # type: ignore[arg-type]
        return self._narrowed(name, values_meant(whole, name, value))

    def in_group(self, name: str) -> Self:
        choices = self
        for own, values in group_values(select(self.version, level=self.level, grouping=self.grouping), name).items():
            choices = choices._narrowed(own, list(values))
        return choices

    def _narrowed(self, name: str, wanted: list[str]) -> Self:
        if name in self.values and not (wanted := in_both(wanted, self.values[name])):
            raise ChoiceError(
                f"The records are already limited to {name} = {', '.join(self.values[name])}, so none would be left. "
                "Select from the whole dataset, and give alternatives as a list."
            )
        return replace(self, values={**self.values, name: wanted})


def _overlap(what: str, earlier: tuple[End, End] | None, span: tuple[End, End]) -> tuple[End, End]:
    if earlier is None:
        return span
    if span[0] > earlier[1] or span[1] < earlier[0]:
        raise ChoiceError(
            f"The records are already limited to the {what} {earlier[0]} to {earlier[1]}, so none would be left. "
            "Select from the whole dataset."
        )
    return max(earlier[0], span[0]), min(earlier[1], span[1])


def values_meant(selection: Selection, name: str, value: Value) -> list[str]:
    """The stored values that a Python value stands for. A pair of numbers is a span, and a list is alternatives."""
    if isinstance(value, range) and value.step == 1:
        return _within(selection, name, value.start, value.stop - 1)
    if _is_span(value):
        low, high = value
        return _within(selection, name, -inf if low is None else low, inf if high is None else high)
    if not (texts := texts_of(name, value)):
        raise ChoiceError(f"No value was given for {name}. Give at least one, or leave it out.")
    found = stored_values(selection, name, texts)
    if selection.filter_variable(name).never_denied and "no" in found:
        raise ChoiceError(f"This source never says that {name} is “no”. For the other crashes, use “{UNMENTIONED}”.")
    return found


def texts_of(name: str, value: Value) -> list[str]:
    """One value or several, each as it would be typed in a command."""
    if _is_span(value):
        raise ChoiceError(f"{name} cannot be given as a span here. List its values, as in [7, 8, 9].")
    several = isinstance(value, Iterable) and not isinstance(value, str)
    return [text_of(name, one) for one in (value if several else [value])]  # type: ignore[union-attr]


def text_of(name: str, value: object) -> str:
    if isinstance(value, bool | np.bool_):
        return "yes" if value else "no"
    if not isinstance(value, str | Real | date) or pd.isna(value):
        raise ChoiceError(
            f"{name} cannot be {value!r}. Give text, a number, a date, True or False; a missing value is “{UNKNOWN}”."
        )
    if isinstance(value, datetime):
        return value.date().isoformat()
    return str(value).removesuffix(".0") if isinstance(value, Real) else str(value)


def _is_span(value: object) -> TypeGuard[Span]:
    """Whether this is a pair of numbers, of which one may be None for an open end."""
    ends = [end for end in value if end is not None] if isinstance(value, tuple) and len(value) == 2 else []
    return bool(ends) and all(isinstance(end, Real) and not isinstance(end, bool) for end in ends)


def _within(selection: Selection, name: str, low: Any, high: Any) -> list[str]:
    if low > high:
        raise ChoiceError(f"The span of {name} ends before it starts. Put the lower end first, or list the values.")
    if name in AGE_RANGES.values():
        return stored_values(selection, name, [range_text(low, high)])
    known = pd.Series([value for value in values_of(selection, name) if value != UNKNOWN], dtype=str)
    numbers = pd.to_numeric(known, errors="coerce")
    if numbers.isna().any():
        raise ChoiceError(
            f"{name} has values that are not numbers, such as “{known[numbers.isna()].iloc[0]}”. List those you want."
        )
    if not numbers.between(low, high).any() and not selection.filter_variable(name).partly_banded:
        span = f"{low} or more" if high == inf else f"{high} or less" if low == -inf else f"from {low} to {high}"
        raise ChoiceError(f"No {name} is {span}. It runs from {numbers.min():g} to {numbers.max():g}.")
    if not takes_ranges(selection, name) or (low, high) == (-inf, inf):
        return known[numbers.between(low, high)].tolist()
    return stored_values(selection, name, [range_text(low, high)])


def names_of(names: Names | None) -> tuple[str, ...] | None:
    """One name or several, as a tuple, so that a single name is never read letter by letter."""
    return None if names is None else (names,) if isinstance(names, str) else tuple(names)


def require_one_of(what: str, given: str, choices: Iterable[str]) -> None:
    """For a setting that the library trusts, since commands and pages offer only its right values."""
    if given not in (offered := list(choices)):
        raise not_on_offer(what, str(given), offered)
