"""The filter's place in the sidebar: one line that can be removed, and the ways to choose one."""

from typing import TYPE_CHECKING

import streamlit as st

from blackspot.errors import BlackspotError, ChoiceError
from blackspot.records.locality import MOST_WITHIN_M, WITHIN_M
from blackspot.records.selection import Selection
from blackspot.store.queries.localities import untold_words
from blackspot.store.workspace import Workspace
from blackspot.ui.server import access
from blackspot.ui.state import address
from blackspot.ui.state.widgets import FLEETING, bound
from blackspot.ui.widgets.reply import reply_button
from blackspot.ui.widgets.text import plain

if TYPE_CHECKING:
    from blackspot.gazetteer.place import Place

_DRAWING = "filter_drawing"


def in_the_place(selection: Selection) -> Selection:
    """Limit a Selection to the place in the address. Only a filter that has one pays for importing the search."""
    asked = {key: address.get(key) for key in address.PLACE_KEYS}
    if not any(text for key, text in asked.items() if key != "within"):
        return selection
    from blackspot.gazetteer.localities import LONGEST_IN_ADDRESS, placed

    if len(asked["inside"] or "") > LONGEST_IN_ADDRESS:
        raise ChoiceError("The shape is too long for an address. Keep it as a site, and filter by that.")
    return placed(selection, asked if asked["near"] else asked | {"within": None})


def put_place(**terms: str) -> None:
    """Replace the filter's place, or with no `terms` remove it."""
    for key in address.PLACE_KEYS:
        address.put(key, terms.get(key))


def place_widgets(selection: Selection) -> None:
    if not access.may("records"):
        return
    if (place := selection.filter.place) is None:
        if st.button("Filter by a shape or site", type="tertiary", icon=":material/pentagon:"):
            _choose(selection)
        return
    words = plain(place.words[0].upper() + place.words[1:])
    st.button(words, key="filter_place", on_click=put_place, icon=":material/close:", width="stretch")
    if address.get("near"):
        metres = bound("filter_within", place.zones[0].within_m, lambda metres: address.put("within", f"{metres:g}"))
        least = 1.0 if place.zones[0].within_m >= 1 else 0.0
        st.number_input("Distance in metres", least, float(MOST_WITHIN_M), step=50.0, format="%g", **metres)
    reply_button(selection, place.words, "filter")
    for sentence in untold_words(selection):
        st.caption(plain(sentence))


def choose_distance() -> int:
    return st.number_input("Near means, in metres", 1, MOST_WITHIN_M, WITHIN_M, step=50, width=170)


def filter_button(selection: Selection, place: "Place", within_m: int, key: str) -> None:
    """Buttons that make a search result the filter's place, and write a reply about it."""
    if place.kind in ("street", "recorded road"):
        label, terms = "on it", {"on": place.label}
    elif place.kind == "site":
        label, terms = "in it", {"in_site": place.name}
    elif place.kind == "recorded area" or place.shape.is_empty:
        return
    elif place.kind == "area":
        label, terms = "in it", {"near": place.label, "within": "0"}
    else:
        is_point = place.kind in ("coordinates", "crash")  # several crashes may have one reference
        near = f"{place.shape.y:.6f},{place.shape.x:.6f}" if is_point else place.label
        label, terms = f"within {within_m:,} m", {"near": near, "within": str(within_m)}
    if st.button(f"Filter: {label}", key=key, type="tertiary", icon=":material/filter_alt:"):
        put_place(**terms)
        st.rerun()
    if place.kind != "crash":
        reply_button(selection, place.name, key, terms, "Reply")


@st.dialog("Filter by a shape or site", width="large")
def _choose(selection: Selection) -> None:
    from blackspot.gazetteer.localities import terms_of_shape
    from blackspot.sites.kept import kept_sites
    from blackspot.ui.widgets.drawing import draw_shape

    left, right = st.columns([5, 2])
    count_in, terms = right.container(), {}
    try:
        if not selection.version.has("longitude"):
            left.info("These records have no coordinates, so no shape can be drawn.")
        elif part := draw_shape(selection, f"{_DRAWING}:{selection.version.dataset}", left, count_in):
            terms = terms_of_shape(part)
    except BlackspotError as error:
        count_in.error(plain(error))
    with right:
        if st.button("Use this shape", type="primary", disabled=not terms):
            put_place(**terms)
            st.rerun()
        names = [site.name for site in kept_sites(Workspace.open(), selection.version.dataset)]
        if names and (name := st.selectbox("Or a kept site", names, index=None, key=f"{FLEETING}filter_site")):
            put_place(in_site=name)
            st.rerun()
        st.caption("For a street, a school or another named place, use the search box.")
