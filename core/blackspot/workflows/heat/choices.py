"""Which crashes a heat map shows: the fields worth offering, the second selection, and the present moment."""

from collections.abc import Iterable
from dataclasses import replace
from datetime import datetime, timedelta

from blackspot.ingest.derive import TIME_BANDS
from blackspot.records.fields import FIELDS
from blackspot.records.selection import Condition, Selection, in_display_order
from blackspot.records.spelling import not_on_offer
from blackspot.records.week import DAY_OF, NIGHT_ENDS, NIGHT_OF
from blackspot.store.queries.binning import state_for
from blackspot.store.selecting import about_the_same_people, select
from blackspot.trends.nights import as_meant
from blackspot.trends.period import period

_FIELDS = ("weekday", "time_band", "driver_age_band", "driver_sex", "weather", "visitor", "road_user", "severity")
_TRAITS = {"driver_age_band": "age", "driver_sex": "sex"}


def offered_fields(selection: Selection) -> list[str]:
    names = (*_FIELDS, *(field.name for field in selection.version.saved_fields))
    return [name for name in names if name in selection.filterable]


def driver_flags(selection: Selection) -> dict[str, dict[str, str]]:
    """Where drivers have no fields of their own: under a label such as “Driver's age or sex”, each flag's words.

    They are one choice, as two flags may be two drivers'. People's own ages are not offered: most were not driving.
    """
    prefix = "driver" if selection.version.lists_unhurt_drivers else "injured_driver"
    flags = {name: {f"{prefix}_{value}": word for value, word in FIELDS[name].values.items()} for name in _TRAITS}
    names = [n for n in _TRAITS if n not in selection.filterable and flags[n].keys() <= selection.filterable.keys()]
    label = f"{prefix.replace('_', ' ').capitalize()}'s {' or '.join(_TRAITS[name] for name in names)}"
    return {label: {flag: word for name in names for flag, word in flags[name].items()}} if names else {}


def own_fields(selection: Selection) -> set[str]:
    """The fields in which two maps side by side may differ."""
    return {*offered_fields(selection), NIGHT_OF, DAY_OF}.union(*driver_flags(selection).values())


def second_selection(first: Selection, where: Iterable[str], years: str | None = None) -> Selection:
    """The crashes to compare: own conditions on `own_fields`, perhaps own years, and the rest of the first's filter."""
    own, names = select(first.version, years=years, where=where, grouping=first.grouping).filter, own_fields(first)
    if strange := [condition.variable.name for condition in own.conditions if condition.variable.name not in names]:
        raise not_on_offer("field of the second map", strange[0], sorted(names))
    shared = tuple(condition for condition in first.filter.conditions if condition.variable.name not in names)
    period = own if years else first.filter
    return about_the_same_people(
        replace(first, filter=replace(period, conditions=(*shared, *own.conditions), place=first.filter.place))
    )


def title(selection: Selection, other: Selection) -> str:
    """A title for one of two maps: the part of its filter that may differ from the other's, in the reader's words."""
    names = own_fields(selection)
    parts = [_words(condition) for condition in selection.filter.conditions if condition.variable.name in names]
    years, dates = selection.filter.years, selection.filter.dates
    if (years, dates) != (other.filter.years, other.filter.dates):
        parts.append((period(selection) or "No records") if years or dates else "All years")
    return "; ".join(parts) or "All selected crashes"


def _words(condition: Condition) -> str:
    field = condition.variable.field
    if field.kind == "flag" and condition.values == ("yes",):
        return field.label
    return f"{field.label}: {', '.join(map(field.word, in_display_order(field, condition.values)))}"


def conditions_now(selection: Selection, moment: datetime) -> dict[str, tuple[str, ...]]:
    """As `conditions_at`, but at night it is the whole night: 02:00 on Saturday is in Friday's."""
    at = conditions_at(selection, moment)
    started = conditions_at(selection, moment - timedelta(hours=NIGHT_ENDS)).get("weekday", ())
    night = as_meant(selection, at | {"weekday": started})
    return night if NIGHT_OF in night else at


def conditions_at(selection: Selection, moment: datetime) -> dict[str, tuple[str, ...]]:
    """The day and the time of day that a moment falls in, as the Selection's grouping names them."""
    weekday = list(FIELDS["weekday"].values)[moment.weekday()]
    band = next(band for end, band in TIME_BANDS.items() if moment.hour < end)
    weekend = "yes" if moment.weekday() >= 5 else "no"
    stored: dict[str, str | int] = {"weekday": weekday, "weekend": weekend, "hour": moment.hour, "time_band": band}
    variables = [selection.filterable[name] for name in ("weekday", "time_band") if name in selection.filterable]
    return {v.name: (state_for(selection, v, stored[v.column]),) for v in variables if v.column in stored}
