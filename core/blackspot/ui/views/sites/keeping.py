"""Keeping a black spot as a site, and the way from a spot to the Site page."""

from datetime import date
from functools import partial
from typing import Any

import streamlit as st

from blackspot.shipped import APP_FOLDER
from blackspot.sites.geometry import site_at
from blackspot.sites.kept import keep_site, kept_sites
from blackspot.sites.site import STATUSES, Part, Site, date_from
from blackspot.spots.find import Spot, SpotList
from blackspot.store.workspace import LONGEST_NAME, Workspace, free_name
from blackspot.ui.frame import explained
from blackspot.ui.state.widgets import bound
from blackspot.ui.views.sites.choosing import show
from blackspot.ui.views.spots.listing import link_to_list
from blackspot.ui.widgets.text import plain

_DATE_FORM = "YYYY-MM-DD"


def site_actions(spot_list: SpotList, spot: Spot, name: str) -> None:
    """Draw the link to the Site page, and `keep_control`, in a horizontal container."""
    part = Part.of(spot)
    kept = site_at(part, kept_sites(Workspace.open(), spot_list.selection.version.dataset))
    # A kept site that differs from the spot has other crashes, and the link is to open on those in the list.
    place = {"site": [kept.name]} if kept and kept.parts == (part,) else {"spot": [str(spot.rank)]}
    link = link_to_list(spot_list.selection) | place
    st.page_link(
        APP_FOLDER / "pages/site.py", label="Open the site page", icon=":material/pin_drop:", query_params=link
    )
    keep_control(spot_list, spot, name)


def keep_control(spot_list: SpotList, spot: Spot, name: str, *, then_open: bool = False) -> None:
    """A form that keeps the spot, or else the name and status that it is kept under."""
    workspace, dataset, part = Workspace.open(), spot_list.selection.version.dataset, Part.of(spot)
    sites = kept_sites(workspace, dataset)
    if kept := site_at(part, sites):
        how = "Kept as" if kept.parts == (part,) else "Part of" if part in kept.parts else "Mostly within"
        st.badge(f"{how} “{plain(kept.name)}”: {kept.status}", icon=":material/bookmark:")
        return
    key = f"keep:{dataset}:{hash(part)}"
    with st.popover("Keep as a site", icon=":material/bookmark_add:"):
        suggested = free_name(name or f"Site {len(sites) + 1}", [site.name for site in sites])
        detail_fields(key, Site(name=suggested, parts=(part,)))
        if st.button("Keep", type="primary"):
            with explained():
                site = keep_site(workspace, dataset, parts=[part], **details_in(key))
                del st.session_state[key]
                if then_open:
                    open_site(site.name)
                st.rerun()


def detail_fields(key: str, site: Site) -> None:
    """The name, status and scheme date, starting from those of `site`. What is changed waits in a draft under `key`.

    Each is noted as soon as it changes. A form would lose them when its pop-up closed, or the user left the page.
    """

    def held(name: str, value: str) -> dict[str, Any]:
        draft = st.session_state.setdefault(key, {})
        return bound(f"{key}:{name}", draft.get(name, value), partial(draft.__setitem__, name))

    st.text_input("Name", max_chars=LONGEST_NAME, **held("name", site.name))
    st.selectbox("Status", STATUSES, format_func=str.capitalize, **held("status", site.status))
    day = held("scheme_date", str(site.scheme_date or ""))
    st.text_input("Day the scheme opened, if any", placeholder=_DATE_FORM, **day)


def scheme_date_field(label: str, day: date | None, **look: Any) -> str:
    """A text box for `date_from` to read. A date box would report a half-typed date as none, and so drop it."""
    return st.text_input(label, str(day or ""), placeholder=_DATE_FORM, **look)


def details_in(key: str) -> dict[str, Any]:
    details = {name: st.session_state[f"{key}:{name}"] for name in ("name", "status")}
    return details | {"scheme_date": date_from(st.session_state[f"{key}:scheme_date"])}


def open_site(name: str | None) -> None:
    show(site=name)
