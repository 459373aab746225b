"""The shared filter in the sidebar. Its widgets show the address, and write back to it."""

from datetime import date
from functools import partial
from math import inf, isinf

import streamlit as st

from blackspot.phrasing.filters import whose_words
from blackspot.records.grouping import Grouping
from blackspot.records.ranges import ends_of, range_text
from blackspot.records.selection import AGE_RANGES, Selection
from blackspot.records.version import Version
from blackspot.records.week import DAY_OF, NIGHT_OF
from blackspot.store.counts import values_of
from blackspot.store.number_ranges import takes_ranges
from blackspot.store.persistence import documents
from blackspot.store.selecting import select, split_condition
from blackspot.store.workspace import Workspace
from blackspot.trends.nights import Conditions, after_picking, as_picked, night_words
from blackspot.trends.period import latest_years
from blackspot.ui.state import address
from blackspot.ui.state.cache import cached
from blackspot.ui.state.widgets import bound
from blackspot.ui.widgets.against import choose_against
from blackspot.ui.widgets.people import choose_count, choose_group
from blackspot.ui.widgets.place_filter import in_the_place, place_widgets
from blackspot.ui.widgets.text import plain

ALWAYS_SHOWN = ("severity", "area", "road_user", "weekday", "time_band")
# A number with more values than these is chosen by a range.
_MOST_LISTED = 25


def selection_from_address(
    workspace: Workspace, version: Version, *, on_latest_years: bool, may_count: bool = False
) -> Selection:
    """The Selection that the address names. With `on_latest_years`, a page starts on those years."""
    name, years, known = address.get("grouping"), address.get("years"), version.manifest.years
    if known and years == f"{known[0]}-{known[-1]}":
        years = None  # all years, and so also the crashes that have no date
    grouping = documents.named(workspace, Grouping, name) if name else None
    where = tuple(address.get_all("where"))
    count = (may_count and address.get("count")) or "crashes"
    selection = cached(
        select, version, years=years, dates=address.get("dates"), where=where, grouping=grouping, count=count
    )
    selection = in_the_place(selection)
    return on_opening_years(selection) if on_latest_years else selection


def on_opening_years(selection: Selection) -> Selection:
    """The Selection as Black spots, Site and Programme open on it: the latest years, unless the address names any."""
    return selection if address.get("years") else latest_years(selection)


def conditions_of(selection: Selection) -> Conditions:
    return {condition.variable.name: condition.values for condition in selection.filter.conditions}


def choose_years(selection: Selection, widget_key: str, address_key: str) -> None:
    known = selection.version.manifest.years
    if len(known) > 1:
        first, last = selection.filter.years or (known[0], known[-1])
        span = bound(
            widget_key,
            (max(first, known[0]), min(last, known[-1])),
            lambda span: address.put(address_key, "{}-{}".format(*span)),
        )
        st.slider("Years", known[0], known[-1], **span)


def filter_widgets(workspace: Workspace, selection: Selection, *, compares: bool = False, counts: bool = False) -> None:
    """Where, when and who, in that order, and then the other fields."""
    place_widgets(selection)
    choose_years(selection, "filter_years", "years")
    if compares:
        choose_against(selection)
    if counts:
        choose_count(selection)
    choose_group(selection)
    chosen = conditions_of(selection)
    offered = {name: variable for name, variable in selection.filterable.items() if variable.countable}
    for name in ALWAYS_SHOWN:
        if name in offered:
            choose_values(selection, name, chosen, "filter")
    say_how_read(selection)

    others = [name for name in offered if name not in (*ALWAYS_SHOWN, "year", NIGHT_OF, DAY_OF)]
    added = [
        name
        for name in dict.fromkeys([*as_picked(selection, chosen), *st.session_state.get(_added_key(), ())])
        if name not in ALWAYS_SHOWN and name in selection.filterable
    ]
    for name in added:
        if (ends := _as_range(selection, name, chosen.get(name, ()))) is None:
            choose_values(selection, name, chosen, "filter")
        else:
            _choose_range(selection, name, ends)
    add = bound("filter_add", None, lambda name: st.session_state.update({_added_key(): [*added, name]}))
    st.selectbox(
        "Filter by something else",
        [n for n in others if n not in added],
        index=None,
        format_func=lambda n: offered[n].label,
        placeholder="Filter by something else",
        label_visibility="collapsed",
        **add,
    )
    if any(address.get(key) for key in address.FILTER_KEYS):
        st.button("Clear the filter", on_click=_clear, type="tertiary", icon=":material/filter_alt_off:")
    with st.expander("Dates and grouping", expanded=bool(selection.filter.dates or selection.grouping)):
        _dates(selection)
        groupings = documents.available(workspace, Grouping)
        st.selectbox(
            "Grouping",
            list(groupings),
            index=None,
            placeholder="None",
            help="Bins and merged categories, used on every page.",
            **bound("filter_grouping", address.get("grouping"), lambda name: _regroup(name, selection, groupings)),
        )


def _as_range(selection: Selection, name: str, values: tuple[str, ...]) -> tuple[float, float] | None:
    """The ends to show, if the field is best chosen by a range and its condition is at most one."""
    if len(values) > 1 or not takes_ranges(selection, name):
        return None
    if values:
        return ends_of(values[0])
    has_many = len(cached(values_of, selection.unfiltered(), name)) > _MOST_LISTED
    return (-inf, inf) if has_many and name not in ("year", *AGE_RANGES.values()) else None


def _choose_range(selection: Selection, name: str, ends: tuple[float, float]) -> None:
    """Two boxes, of which an empty one is an open end."""

    def changed(end: int, number: float | None) -> None:
        new = list(ends)
        new[end] = (-inf, inf)[end] if number is None else number
        if new[0] > new[1]:  # the end just typed stands, and the other is opened
            new[1 - end] = (inf, -inf)[end]
        change_conditions(selection, {name: () if new == [-inf, inf] else (range_text(*new),)})

    label = plain(selection.filterable[name].label)
    for end, column in enumerate(st.columns(2, vertical_alignment="bottom")):
        binding = bound(f"filter_range:{end}:{name}", None if isinf(ends[end]) else ends[end], partial(changed, end))
        words = f"{label} from" if end == 0 else "up to"
        column.number_input(words, value=None, step=1.0, format="%g", placeholder="Any", **binding)


def _added_key() -> str:
    return f"filter_added:{address.get('dataset')}"


def _clear() -> None:
    address.clear_filter()
    st.session_state.pop(_added_key(), None)


def _regroup(name: str | None, selection: Selection, groupings: dict[str, Grouping]) -> None:
    """Conditions on a field whose groups change would name values that no longer exist."""
    regrouped = {*(groupings[name].fields if name else ()), *(selection.grouping.fields if selection.grouping else ())}
    kept = {c.variable.name: c.values for c in selection.filter.conditions if c.variable.name not in regrouped}
    put_conditions(kept)
    address.put("grouping", name)


def put_conditions(conditions: Conditions, key: str = "where") -> None:
    address.put(key, [f"{name}={value}" for name, values in conditions.items() for value in values])


def change_conditions(selection: Selection, changes: Conditions, key: str = "where") -> None:
    """Change some fields' conditions. The others stay as they are now, not as they were when the widget was drawn."""
    others = [term for term in address.get_all(key) if split_condition(term, selection)[0] not in changes]
    address.put(key, [*others, *(f"{name}={value}" for name, values in changes.items() for value in values)])


def choose_values(selection: Selection, name: str, chosen: Conditions, group: str, key: str = "where") -> None:
    def changed(values: list[str]) -> None:
        now = conditions_of(select(selection.version, where=address.get_all(key), grouping=selection.grouping))
        put_conditions(after_picking(selection, now, name, tuple(values)), key)

    field, picked = selection.filterable[name].field, as_picked(selection, chosen).get(name, ())
    options = list(dict.fromkeys([*cached(values_of, selection.unfiltered(), name), *picked]))
    binding = bound(f"{group}:{name}", list(picked), changed)
    st.multiselect(plain(field.label), options, format_func=field.word, placeholder="All", **binding)


def say_how_read(selection: Selection) -> None:
    """Explain where a night ends, and whose severity is meant, which the filter's boxes do not show."""
    sentences = [night_words(selection, conditions_of(selection)), *whose_words(selection, with_option=False)]
    if words := " ".join(filter(None, sentences)):
        st.caption(plain(words))


def _dates(selection: Selection) -> None:
    """Two boxes, as one for a range does not fit the sidebar. An empty one stands for that end of the records."""
    first, last = selection.version.manifest.first_date, selection.version.manifest.last_date
    if not first or not last:
        return
    since, until = selection.filter.dates or (first, last)

    def changed(end: int, day: date) -> None:
        ends = list(select(selection.version, dates=address.get("dates")).filter.dates or (first, last))
        ends[end] = day
        address.put("dates", None if ends == [first, last] else "{}..{}".format(*sorted(ends)))

    boxes = {
        "From": bound("filter_from", None if since == first else since, lambda day: changed(0, day or first)),
        "To": bound("filter_to", None if until == last else until, lambda day: changed(1, day or last)),
    }
    for label, binding in boxes.items():
        st.date_input(label, None, min(first, since), max(last, until), format="YYYY-MM-DD", **binding)
