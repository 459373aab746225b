"""The Heat map's own settings. They live in the address, under keys that outlast a change of filter."""

from collections.abc import Collection, Iterator
from contextlib import contextmanager
from functools import partial

import streamlit as st

from blackspot.errors import BlackspotError, ChoiceError
from blackspot.records.selection import Selection
from blackspot.records.spelling import not_on_offer
from blackspot.records.weights import SeverityWeights
from blackspot.trends.trend import worst_counted
from blackspot.ui.state import address
from blackspot.ui.state.cache import cached
from blackspot.ui.state.widgets import bound
from blackspot.ui.widgets.choices import number_from_address, severity_weights
from blackspot.workflows.heat.panels import COUNT, SEVERE_ONLY, STYLES, Look, busiest_hour, sizes_for, styles_for
from blackspot.workflows.heat.sizes import SIZES_M
from blackspot.workflows.heat.styles import metres

STYLE, COUNTING, WEIGHTS, UNITS, SIZE, HOUR = (
    f"{address.LASTING}{name}" for name in ("style", "count", "weights", "units", "size", "hour")
)


@contextmanager
def dropped_if_wrong(*keys: str) -> Iterator[None]:
    """Report a faulty setting in the address once, and drop it for the next run."""
    try:
        yield
    except BlackspotError as error:
        for key in keys:
            address.put(key, None)
        raise ChoiceError(f"{error} Or open this page again.") from error


def _from_address(what: str, key: str, options: Collection[str], default: str) -> str:
    with dropped_if_wrong(key):
        if (value := address.get(key) or default) not in options:
            raise not_on_offer(what, value, options)
    return value


def choose_style(selection: Selection) -> str:
    def changed(style: str) -> None:
        address.put(STYLE, style)
        address.put(SIZE, None)

    styles = cached(styles_for, selection.version)
    binding = bound(STYLE, _from_address("style", STYLE, styles, "heat"), changed)
    return st.segmented_control(
        "Style", styles, format_func=STYLES.__getitem__, required=True, label_visibility="collapsed", **binding
    )


def choose_look(selection: Selection, style: str, *, comparing: bool) -> Look:
    """Ask how to draw the maps. Two selections differ in size, so a comparison starts on shares."""
    with st.popover("Weights and scale", icon=":material/tune:", type="tertiary"):
        weights = _weights(selection)
        units = {"counts": "Counts", "shares": "Shares of each map's total"}
        unit = _from_address("unit", UNITS, units, "shares" if comparing else "counts")
        binding = bound(UNITS, unit, lambda value: address.put(UNITS, value))
        st.radio("Colour by", list(units), format_func=units.__getitem__, horizontal=True, **binding)
        return Look(style, weights, unit == "shares", _size(selection, style), selection.count)


def _weights(selection: Selection) -> SeverityWeights:
    if not (worst := worst_counted(selection)):
        return COUNT
    ways = {"all": f"All {selection.count}", "severe": f"{worst} only", "weighted": "Weighted by severity"}
    way = _from_address("way of counting", COUNTING, ways, "all")
    binding = bound(COUNTING, way, lambda value: address.put(COUNTING, value))
    st.radio("Count", list(ways), format_func=ways.__getitem__, horizontal=True, **binding)
    if way != "weighted":
        return COUNT if way == "all" else SEVERE_ONLY
    with dropped_if_wrong(WEIGHTS):
        weights = SeverityWeights.from_text(address.get(WEIGHTS) or str(SeverityWeights()))
    severity_weights(weights, partial(address.put, WEIGHTS))
    return weights


def _size(selection: Selection, style: str) -> int | None:
    if not (sizes := sizes_for(selection, style)):
        return None
    label = "Smoothing" if style == "heat" else "Width of a hexagon"
    size_m = sizes.nearest(number_from_address(label, SIZE, sizes.usual, SIZES_M[0], SIZES_M[-1]))
    binding = bound(SIZE, size_m, lambda value: address.put(SIZE, str(value)))
    finer = "Choose an area or a road on the left for finer sizes."
    st.radio(label, sizes.offered, format_func=metres, horizontal=True, help=finer, **binding)
    return size_m


def hour_toggle(selection: Selection) -> None:
    def changed(on: bool) -> None:
        address.put(HOUR, str(busiest_hour(selection)) if on else None)

    if selection.version.has("hour"):
        st.toggle("Hour by hour", **bound("by hour", bool(address.get(HOUR)), changed))


def choose_hour(selection: Selection) -> int | None:
    if not (address.get(HOUR) and selection.version.has("hour")):
        return None
    hour = number_from_address("The hour", HOUR, 0, 0, 23)

    def go_to(value: int) -> None:
        address.put(HOUR, str(value % 24))

    with st.container(horizontal=True, vertical_alignment="center"):
        st.button("Earlier", icon=":material/chevron_left:", on_click=go_to, args=(hour - 1,))
        st.button("Later", icon=":material/chevron_right:", icon_position="right", on_click=go_to, args=(hour + 1,))
        st.slider("Hour", 0, 23, format="%02d:00", label_visibility="collapsed", **bound(HOUR, hour, go_to))
    return hour
