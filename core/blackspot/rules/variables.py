"""Which variables rules are made from, and ranges for those with too many numbers."""

import itertools
import math
import re
from dataclasses import replace

import numpy as np

from blackspot.records.fields import FIELDS, UNKNOWN
from blackspot.records.grouping import GroupedField, Grouping
from blackspot.records.regrouping import from_bins
from blackspot.records.selection import Condition, Selection, Variable
from blackspot.records.spelling import words
from blackspot.store.counts import count_by, distinct_counts, states_of, tells_of_injury, values_of
from blackspot.store.results import always_cached

MOST_VALUES, MOST_ON_OFFER = 49, 300
_CUT_AT = (0.25, 0.5, 0.75, 0.9)
_NOT_BY_DEFAULT = (
    *("year", "month", "casualty_count", "road_width", "road_capacity", "injury_based"),
    *("movement", "traffic_side", "direction_from", "direction_to", "manoeuvre", "impact"),
)
_OF_PEOPLE = ("casualty_", "driver_", "injured_driver_", "involves_", "crash_")
# A source's own columns that, by their names, tell the harm done or the response to it, or only number its rows.
_HARM_OR_NUMBERING = re.compile(
    r"\b(severity|injured|injuries|killed|fatalities|deaths|attend|attended|ambulance|towed)\b|\b(reference|ref|id)$"
)


def usual_variables(selection: Selection, *, at_one_site: bool = False) -> list[str]:
    """The default variables: one of each family, without names of places or, at one site, its fixed features.

    Flags of injured drivers are left out too: they restate those of casualties, and must not pass for all drivers.
    """
    give_away = tells_of_injury(selection)
    offered = [
        variable
        for variable in selection.variables.values()
        if variable.countable
        and not variable.field.saved
        and (variable.name != "conflict" or selection.version.needs_conflict)
        and variable.name not in give_away
        and not variable.name.startswith("injured_driver_")
        and (variable.grouped or variable.name not in _NOT_BY_DEFAULT)
        and variable.field.role not in (("place", "site") if at_one_site else ("place",))
        and not _restates_the_record(selection, variable)
        and not is_named_for_harm(variable)
    ]
    own = [variable.name for variable in offered if variable.name not in FIELDS and not variable.grouped]
    sizes = distinct_counts(selection, own)
    chosen: dict[str, Variable] = {}
    for variable in sorted(offered, key=_preference):
        if sizes.get(variable.name, 0) <= MOST_VALUES:
            # Both ways of telling the severity are outcomes that people look for.
            family = variable.name if variable.name in ("severity", "ksi") else variable.field.family
            chosen.setdefault(family, variable)
    return [variable.name for variable in offered if variable in chosen.values()]


def is_named_for_harm(variable: Variable) -> bool:
    return variable.column not in FIELDS and bool(_HARM_OR_NUMBERING.search(" ".join(words(variable.name))))


def _restates_the_record(selection: Selection, variable: Variable) -> bool:
    """A crash's flags are made from its people, so beside a person's own fields they say nothing new."""
    return selection.level != variable.level and variable.column in FIELDS and variable.name.startswith(_OF_PEOPLE)


def _preference(variable: Variable) -> tuple[bool, bool, bool]:
    return not variable.grouped, variable.field.role != "pattern", variable.field.kind in ("integer", "number")


def checked(selection: Selection, names: tuple[str, ...]) -> list[str]:
    return selection.countable_names(names, "part of a rule")


def with_ranges(selection: Selection, names: list[str]) -> Selection:
    """The Selection with a grouping that cuts each many-valued number at round values near its quantiles."""
    variables = (selection.variables[name] for name in names)
    numeric = [v for v in variables if v.field.kind in ("integer", "number") and v.name == v.column]
    ranges = {v.name: found for v in numeric if (found := _ranges(selection.unfiltered(), v))}
    if not ranges:
        return selection
    grouping = selection.grouping or Grouping(name="", fields={})
    return replace(selection, grouping=grouping.changed(fields=grouping.fields | ranges))


@always_cached
def _ranges(whole: Selection, variable: Variable) -> GroupedField | None:
    """From the whole dataset, so that a rule's ranges do not move with the filter."""
    if _known_values(whole, variable.name) <= MOST_VALUES:
        return None
    counts = count_by(whole, variable.name).drop(UNKNOWN, errors="ignore")
    quantiles = np.quantile(counts.index.astype(float), _CUT_AT, weights=counts.to_numpy(), method="inverted_cdf")
    step = 10.0 ** math.floor(math.log10(np.ptp(quantiles) or 1))
    step /= 2 if np.ptp(quantiles) < 3 * step else 1
    cuts = sorted({float(f"{round(value / step) * step:.6g}") for value in quantiles})
    between = [(f"{low:g} to under {high:g}", low, high) for low, high in itertools.pairwise(cuts)]
    bins = [(f"under {cuts[0]:g}", None, cuts[0]), *between, (f"{cuts[-1]:g} and over", cuts[-1], None)]
    return from_bins(variable.column, "", bins)


def conditions_on_offer(selection: Selection, *, own_level_only: bool = False) -> list[Condition]:
    """Every known value of every variable that has few enough to choose from, for a user to state a rule with."""
    names = [n for n in selection.countable if not own_level_only or selection.variables[n].level == selection.level]
    selection, found = with_ranges(selection, names), []
    unlisted = [name for name in names if not selection.variables[name].field.values]
    sizes = {name: _known_values(selection, name) for name in unlisted}
    for variable in (selection.variables[name] for name in names if sizes.get(name, 0) <= MOST_ON_OFFER):
        values = variable.field.values if variable.name not in unlisted else values_of(selection, variable.name)
        found += [Condition(variable, (value,)) for value in values if value != UNKNOWN]
    return found


def _known_values(selection: Selection, name: str) -> int:
    """How many a variable has, or any number over `MOST_ON_OFFER` if it has more."""
    states = states_of(selection.version, selection.variables[name])[: MOST_ON_OFFER + 2]
    return len(set(states.to_pylist()) - {UNKNOWN})
