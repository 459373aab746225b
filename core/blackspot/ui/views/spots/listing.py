"""The settings of the list of black spots. They live in the address, so that spot 3 is one place on every page."""

from collections.abc import Mapping
from functools import partial
from typing import Any

import streamlit as st

from blackspot.records.selection import Selection
from blackspot.spots.extents import STREET_COLUMNS
from blackspot.spots.find import MOST_SPOTS, RADIUS_LIMITS_M, SpotList
from blackspot.spots.methods import METHODS, methods_for, opening_method, usual_method
from blackspot.spots.screening.motorways import other_road_classes
from blackspot.spots.screening.ranking import Listing, Screening, ranked_spots, rankings_for, screen
from blackspot.spots.screening.registry import DEFAULT_RANKING, RANKINGS
from blackspot.ui.state import address
from blackspot.ui.state.cache import cached
from blackspot.ui.state.widgets import bound
from blackspot.ui.widgets.choices import number_from_address, number_in_address, severity_weights
from blackspot.ui.widgets.filters import conditions_of, put_conditions

_TOP = ("Number of spots", "top", 100, 1, MOST_SPOTS)
_RADIUS = ("Radius in metres", "radius", 50, int(RADIUS_LIMITS_M[0]), int(RADIUS_LIMITS_M[1]))


def open_list(selection: Selection) -> None:
    """Spell out the opening method in an address that says nothing of the list. One that does, with no method, is of
    the commands' default, so a link made before the streets were added keeps its meaning."""
    if (
        not any(map(address.get, (*address.LIST_KEYS, "spot")))
        and (method := opening_method(selection)) in STREET_COLUMNS
    ):
        address.put("method", method)


def listing() -> Listing:
    numbers = {"top": number_from_address(*_TOP), "radius_m": number_from_address(*_RADIUS)}
    words = {"method": address.get("method"), "rank_by": address.get("rank"), "weights": address.get("weights")}
    return Listing.of(numbers | {name: text for name, text in words.items() if text})


def listed_spots(selection: Selection) -> Screening:
    open_list(selection)
    with st.spinner("Finding black spots"):
        return cached(screen, selection.at("crash"), listing())


def listed_spots_alone(selection: Selection) -> SpotList:
    """The same list without its figures."""
    open_list(selection)
    with st.spinner("Finding black spots"):
        return cached(ranked_spots, selection.at("crash"), listing())


def link_to_list(selection: Selection) -> dict[str, list[str]]:
    """The query parameters that make the same list on another page, which may open on other years."""
    link = address.shared() | {key: address.get_all(key) for key in address.LIST_KEYS if address.get(key)}
    return link | ({"years": ["{}-{}".format(*selection.filter.years)]} if selection.filter.years else {})


def listing_settings(selection: Selection, *, ranked: bool) -> None:
    """Draw the list's settings, in a horizontal container."""
    open_list(selection)
    methods = methods_for(selection) if ranked else {}
    with st.popover("Settings", icon=":material/tune:", type="tertiary"):
        if methods:
            is_assumed = opening_method(selection) == usual_method(selection)
            method = _choice("Method", "method", methods, usual_method(selection), always_put=not is_assumed)
            st.caption(METHODS[method].explanation)
        with st.container(horizontal=True):
            number_in_address(*_TOP, step=10, resets="spot")
            if not (ranked and address.get("method") in STREET_COLUMNS):
                number_in_address(*_RADIUS, step=10, resets="spot")
        if (ranking := RANKINGS.get(address.get("rank") or "")) and ranking.uses_weights:
            st.caption("Weights of crashes")
            severity_weights(listing().weights, partial(_put, "weights"))
        _motorways(selection)


def ranking_choice(selection: Selection) -> None:
    rankings = {name: f"By {label.lower()}" for name, label in cached(rankings_for, selection.unfiltered()).items()}
    _choice("Rank by", "rank", rankings, DEFAULT_RANKING, label_visibility="collapsed", width=250)


def place_switch(selection: Selection) -> None:
    """With streets, switch between junctions, sections and the commands' own kind of spot."""
    methods, usual = methods_for(selection), usual_method(selection)
    if kinds := {name: label for name, label in methods.items() if name in STREET_COLUMNS}:
        kinds[usual] = "Circles" if usual == "coverage" else METHODS[usual].label
        wanted = address.get("method") or usual
        binding = bound("spots_kind", wanted if wanted in kinds else None, lambda new: _put("method", new or wanted))
        st.segmented_control("Places", kinds, format_func=kinds.__getitem__, label_visibility="collapsed", **binding)


def _put(key: str, value: str | None) -> None:
    address.put(key, value)
    address.put("spot", None)


def _choice(label: str, key: str, options: Mapping[str, str], usual: str, always_put: bool = False, **look: Any) -> str:
    wanted = address.get(key) or usual

    def changed(new: str) -> None:
        _put(key, new if always_put or new != usual else None)

    binding = bound(f"setting:{key}", wanted if wanted in options else None, changed)
    return st.selectbox(label, options, format_func=options.__getitem__, **binding | look) or usual


def _motorways(selection: Selection) -> None:
    """It writes to the shared filter, so the choice shows on the left and holds on every page."""
    if not (others := cached(other_road_classes, selection.unfiltered())):
        return
    conditions = conditions_of(selection)
    chosen = conditions.get("road_class", ())

    def changed(leave_out: bool) -> None:
        kept = ([name for name in chosen if name in others] or others) if leave_out else []
        put_conditions(conditions | {"road_class": tuple(kept)})

    st.toggle("Leave out motorways", **bound("no_motorways", bool(chosen) and set(chosen) <= set(others), changed))
