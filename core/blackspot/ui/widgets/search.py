"""The search box on every analyst's page, which leads to a place on the map or to a crash's record."""

from typing import TYPE_CHECKING

import streamlit as st

from blackspot.errors import BlackspotError
from blackspot.records.selection import Selection
from blackspot.shipped import APP_FOLDER
from blackspot.store.queries.place_names import with_reference
from blackspot.store.workspace import Workspace
from blackspot.ui.state import address
from blackspot.ui.widgets.filters import change_conditions
from blackspot.ui.widgets.place_filter import choose_distance, filter_button, put_place
from blackspot.ui.widgets.records import crash_record
from blackspot.ui.widgets.text import plain

if TYPE_CHECKING:
    from blackspot.gazetteer.place import Place

_MOST_SHOWN = 10


def search_box(selection: Selection) -> None:
    def asked() -> None:
        st.session_state.update(search_asked=st.session_state["search"].strip(), search="")

    st.text_input(
        "Find a place or crash",
        key="search",
        on_change=asked,
        placeholder="Find a place or crash",
        label_visibility="collapsed",
        icon=":material/search:",
    )
    if text := st.session_state.pop("search_asked", None):
        _results(selection, text)


@st.dialog("Find", width="medium")
def _results(selection: Selection, first_text: str) -> None:
    # Late, so that no page pays for the search until it is used.
    from blackspot.gazetteer.search import find_places, nothing_found
    from blackspot.sites.kept import kept_sites

    version = selection.version
    with st.container(horizontal=True, vertical_alignment="bottom"):
        text = st.text_input("Search for", first_text, label_visibility="collapsed", icon=":material/search:")
        within_m = choose_distance()
    try:
        with st.spinner("Searching"):
            places = find_places(version, text, kept_sites(Workspace.open(), version.dataset), most=_MOST_SHOWN + 1)
    except BlackspotError as error:
        st.error(plain(error))
        return
    if not places:
        st.text(nothing_found(version, text))
    with st.container(gap=None):
        for number, place in enumerate(places[:_MOST_SHOWN]):
            if place.kind == "crash" and place.shape.is_empty:
                continue
            title = f"Show crash {place.name} on the map" if place.kind == "crash" else place.title
            kind = "" if place.kind == "crash" else f" :gray[{place.kind}]"
            with st.container(horizontal=True, horizontal_alignment="distribute", vertical_alignment="center"):
                key = f"found:{number}:{place.label}"
                if st.button(plain(title) + kind, key=key, type="tertiary", icon=":material/location_on:"):
                    _open(selection, place)
                st.space("stretch")
                filter_button(selection, place, within_m, f"filter_by:{number}")
    if len(places) > _MOST_SHOWN:
        st.caption("More places match. Add a word, such as the neighbourhood or a second street.")
    if crash := next((place for place in places if place.kind == "crash"), None):
        crash_record(with_reference(selection, crash.name))


def _open(selection: Selection, place: "Place") -> None:
    """A name in the records has no outline, so it becomes a condition of the filter."""
    from blackspot.gazetteer.place import RECORDED
    from blackspot.sites.redrawing import as_typed
    from blackspot.ui.views.sites.choosing import show

    put_place()  # the filter's place would hide the crashes of this one
    if place.kind in RECORDED:
        change_conditions(selection, {RECORDED[place.kind]: (place.name,)})
        st.switch_page(APP_FOLDER / "pages/black_spots.py", query_params=address.shared())
    if place.kind == "site":
        named = {"site": place.name}
    elif place.kind == "crash":  # several may have one reference
        named = {"at": as_typed(place.shape), "called": f"Around crash {place.name}"}
    else:
        named = {"place": place.label}
    show(**named)
    listing = {key: address.get_all(key) for key in address.LIST_KEYS if address.get(key)}
    st.switch_page(APP_FOLDER / "pages/site.py", query_params={**address.shared(), **listing, **named})
