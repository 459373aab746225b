"""Choosing what to mine: the outcome, the level, the place, and the thresholds."""

from dataclasses import replace

import streamlit as st

from blackspot.records.fields import UNKNOWN
from blackspot.records.selection import Condition, Selection
from blackspot.review.claims import Place, in_spot
from blackspot.rules.settings import LONGEST, RuleSettings
from blackspot.rules.variables import conditions_on_offer
from blackspot.spots.find import MOST_SPOTS
from blackspot.spots.members import recounted
from blackspot.store.counts import total, values_of
from blackspot.ui.state import address
from blackspot.ui.state.cache import cached
from blackspot.ui.state.widgets import bound
from blackspot.ui.views.spots.listing import listed_spots, open_list
from blackspot.ui.widgets.choices import choose_level, number_from_address
from blackspot.ui.widgets.filters import on_opening_years

_USUAL_OUTCOMES = (("ksi", "yes"), ("severity", "fatal"))
_ENOUGH_TO_OPEN_ON = 30  # with fewer records of an outcome, the page would open on no rules
_ANY, _WHOLE, _SPOT = "Any outcome", "The whole selection", "A black spot"


def offered(selection: Selection) -> dict[str, Condition]:
    """Every condition that can be chosen, by its words."""
    return {
        f"{c.variable.label}: {c.variable.field.word(c.values[0])}": c
        for c in cached(conditions_on_offer, selection.unfiltered())
    }


def usual_outcome(selection: Selection) -> str | None:
    by_value = {(c.variable.name, c.values[0]): words for words, c in offered(selection).items()}
    usual = next((usual for usual in _USUAL_OUTCOMES if usual in by_value), None)
    if usual is None:
        return None
    whole = selection.unfiltered()
    return by_value[usual] if _ENOUGH_TO_OPEN_ON <= total(whole.having(*usual)) < total(whole) else None


def choose_search(crashes: Selection) -> tuple[Selection, Place | None, RuleSettings]:
    def key(name: str) -> str:
        return f"rules:{crashes.version.dataset}:{selection.level}:{name}"

    outcome_column, place_column, level_column, settings_column = st.columns([5, 4, 4, 2], vertical_alignment="bottom")
    with level_column:
        selection = choose_level(crashes, "Rules about")
    choices = offered(selection)
    options = [_ANY, *choices]
    # A black spot has too few severe crashes for rules about them.
    first = (not address.get("spot") and usual_outcome(selection)) or _ANY
    outcome = choices.get(outcome_column.selectbox("Leading to", options, options.index(first), key=key("then")))
    with place_column:
        selection, place = _choose_place(selection)
    with settings_column, st.popover("Settings", icon=":material/tune:", type="tertiary"):
        left, right = st.columns(2)
        advice = "The least share of all records that a rule is true of. Left empty, it follows the outcome's size."
        support = left.number_input(
            "Support (%)", 0.001, 100.0, None, 0.5, "%g", placeholder="Automatic", help=advice, key=key("support")
        )
        confidence = right.number_input(
            "Confidence (%)", 0, 100, 0, 5, help="The least share with the outcome.", key=key("confidence")
        )
        most = left.number_input(
            "Most conditions", 1, LONGEST - 1, None, placeholder="3" if outcome else "2", key=key("length")
        )
        variables = st.multiselect(
            "Variables",
            selection.countable,
            format_func=lambda n: selection.variables[n].label,
            placeholder="The usual ones",
            key=key("variables"),
        )
        plain = st.toggle("Plain Apriori output, with nothing hidden", key=key("plain"))
    settings = RuleSettings.checked(
        then=outcome and (outcome.variable.name, outcome.values[0]),
        variables=variables or None,
        support=support and round(support / 100, 8),
        confidence=confidence / 100,
        length=most and most + 1,
        plain=plain,
    )
    return selection, place, settings


def _choose_place(selection: Selection) -> tuple[Selection, Place | None]:
    """A spot is kept in the address, so that the Black spots page can link here."""
    narrowing = ["area", *(field.name for field in selection.version.saved_fields)]
    crashes = selection.at("crash")
    parts = {
        f"{crashes.variables[name].label}: {value}": (name, value)
        for name in narrowing
        if name in crashes.variables
        for value in cached(values_of, crashes.unfiltered(), name)
        if value != UNKNOWN
    }
    options = [_WHOLE, *([_SPOT] if selection.version.has("longitude") else []), *parts]
    shown = address.get("in") if address.get("in") in parts else _WHOLE
    if address.get("spot") and _SPOT in options:
        shown = _SPOT

    def chosen(option: str) -> None:
        if option == _SPOT:
            open_list(crashes)
        address.put("spot", "1" if option == _SPOT else None)
        address.put("in", option if option in parts else None)

    st.selectbox("In", options, **bound("rules_place", shown, chosen))
    if shown in parts:
        return selection.meeting(Condition(crashes.variables[parts[shown][0]], (parts[shown][1],))), None
    if shown == _WHOLE:
        return selection, None
    rank = number_from_address("The spot", "spot", 1, 1, MOST_SPOTS)
    # The list is that of the Black spots page, which opens on the latest years. This page counts the selected ones.
    found = listed_spots(on_opening_years(crashes)).spot_list
    spots = found.spots if found.selection == crashes else cached(recounted, crashes, found)
    titles = {spot.rank: f"{spot.rank}. {spot.name} ({spot.crashes} crashes)" for spot in spots}
    if rank in titles:
        st.selectbox(
            "Black spot",
            titles,
            format_func=titles.__getitem__,
            label_visibility="collapsed",
            **bound("rules_spot", rank, lambda rank: address.put("spot", str(rank))),
        )
    return in_spot(selection, replace(found, spots=spots).at_rank(rank))
