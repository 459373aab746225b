"""Changing, merging and removing sites.

Each form saves in a callback, which holds the site as this user saw it, whatever others have done to it since.
"""

from collections.abc import Callable, Sequence
from functools import partial

import streamlit as st

from blackspot.errors import BlackspotError
from blackspot.sites.geometry import are_within
from blackspot.sites.kept import NEIGHBOURS_M, change_site, kept_sites, merge_sites, remove_site
from blackspot.sites.site import Part, Site
from blackspot.spots.find import SpotList
from blackspot.store.workspace import Workspace
from blackspot.ui.views.sites.keeping import detail_fields, details_in, open_site
from blackspot.ui.views.sites.shapes import start_drawing
from blackspot.ui.widgets.confirming import confirmed
from blackspot.ui.widgets.text import plain

_FAULT = "site_fault"


def edit_controls(spot_list: SpotList, site: Site, sites: Sequence[Site]) -> None:
    """Draw the controls that change a kept site, in a horizontal container."""
    workspace, version, key = Workspace.open(), spot_list.selection.version, f"edit:{hash(site)}"
    with st.popover("Edit", icon=":material/edit:", type="tertiary", key=f"{key}:popover"), st.container(width=280):
        _edit_form(workspace, version.dataset, site)
    if version.has("longitude"):
        st.button("Redraw", icon=":material/polyline:", type="tertiary", on_click=start_drawing, args=(site,))
    with st.popover("Merge", icon=":material/join:", type="tertiary", key=f"{key}:merge"):
        _merge_form(f"{key}:neighbours", spot_list, site, sites)
    with st.popover("Remove", icon=":material/delete:", type="tertiary", key=f"{key}:remove"):
        scheme = f", its scheme date of {site.scheme_date}" if site.scheme_date else ""
        lost = f"Its outline{scheme}, any notes and its status ({site.status}) will be lost"
        st.markdown(f"Stop keeping “{plain(site.name)}”? {lost}. Its crashes stay in the records.")
        remove = partial(_saving, key, partial(remove_site, workspace, version.dataset, site))
        st.button("Remove the site", type="primary", on_click=remove)


def _edit_form(workspace: Workspace, dataset: str, site: Site) -> None:
    key = f"details:{dataset}:{site.number}"
    if not st.session_state.get(key):  # a draft is of the site as it was when the user began
        st.session_state[f"{key}:seen"] = site
    seen = st.session_state[f"{key}:seen"]

    def save() -> Site:
        details = details_in(key)
        try:
            changed = change_site(workspace, dataset, seen, **details)
        except BlackspotError:
            if seen not in kept_sites(workspace, dataset):
                st.session_state[key] = {}  # the error asks the user to look at what someone else saved
            raise
        st.session_state[key] = {}
        return changed

    _fault(key)
    detail_fields(key, seen)
    st.button("Save", type="primary", on_click=partial(_saving, key, save))


def report_faults() -> None:
    """Show the errors of forms that have gone, as when someone else has changed their site."""
    if fault := st.session_state.pop(_FAULT, None):
        st.error(plain(fault[1]))


def _merge_form(key: str, spot_list: SpotList, site: Site, sites: Sequence[Site]) -> None:
    kept = {part for other in sites for part in other.parts}
    near = {f"Kept: {other.name}": other for other in sites if other != site}
    near = {label: other for label, other in near.items() if are_within(site.parts, other.parts, NEIGHBOURS_M)}
    spots = {f"Spot {spot.rank} ({spot.crashes:,} crashes)": Part.of(spot) for spot in spot_list.spots}
    spots = {label: p for label, p in spots.items() if are_within(site.parts, (p,), NEIGHBOURS_M) and p not in kept}
    if not near and not spots:
        st.markdown(f"No other site or black spot is within {NEIGHBOURS_M} m.")
        return

    _fault(key)
    with st.container(width=320):
        chosen = st.multiselect(f"Neighbours within {NEIGHBOURS_M} m", [*near, *spots], key=f"{key}:chosen")
        others, parts = [near[n] for n in chosen if n in near], [spots[n] for n in chosen if n in spots]
        lost = [f"The site “{other.name}” ({other.status}), whose area joins this one" for other in others]
        if confirmed(
            "Merge into this site", lost, key=key, yes="Merge them", note="A merge cannot be undone.", type="primary"
        ):
            dataset = spot_list.selection.version.dataset
            _saving(key, partial(merge_sites, Workspace.open(), dataset, site, others, parts))
            st.rerun()


def _saving(key: str, save: Callable[[], Site | None]) -> None:
    try:
        site = save()
    except BlackspotError as error:
        st.session_state[_FAULT] = (key, str(error))
    else:
        open_site(site.name if site else None)


def _fault(key: str) -> None:
    if st.session_state.get(_FAULT, ("",))[0] == key:
        report_faults()
