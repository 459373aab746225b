"""Drawing a new site, or redrawing a kept one. The map takes the place of the site's sheet until that is done."""

from collections.abc import Sequence
from contextlib import suppress
from typing import Any

import streamlit as st

from blackspot.errors import BlackspotError, ChoiceError
from blackspot.geo.boxes import Bounds
from blackspot.sites.geometry import frame
from blackspot.sites.kept import change_site, keep_site, site_named
from blackspot.sites.redrawing import as_drawn, lost_by_redrawing
from blackspot.sites.site import Part, Site
from blackspot.spots.find import Spot, SpotList
from blackspot.store.workspace import Workspace, free_name
from blackspot.ui.frame import explained
from blackspot.ui.state import address
from blackspot.ui.views.sites.choosing import DRAWING, chosen_site
from blackspot.ui.views.sites.keeping import detail_fields, details_in, open_site
from blackspot.ui.widgets.confirming import confirmed
from blackspot.ui.widgets.drawing import draw_shape, forget_drawing
from blackspot.ui.widgets.text import plain

_NEW = "new"
_MARGIN_M = 200
_NO_SHAPE = "There is no shape to keep yet. Draw one on the map, or type it."


def start_drawing(site: Site | None = None) -> None:
    address.put(DRAWING, str(site.number) if site else _NEW)


def drawing_view(spot_list: SpotList, sites: Sequence[Site]) -> bool:
    """Show the map to draw on, if the address asks for it, and say whether it did."""
    selection, wanted = spot_list.selection, address.get(DRAWING)
    site = next((site for site in sites if str(site.number) == wanted), None)
    if not (site or wanted == _NEW) or not selection.version.has("longitude"):
        return False
    workspace, dataset = Workspace.open(), selection.version.dataset
    key = f"redraw:{dataset}:{site.number}:{hash(site.parts)}" if site else f"add:{dataset}"
    details = f"{key}:details"

    def finish(kept: Site | None) -> None:
        forget_drawing(key)
        st.session_state.pop(details, None)
        address.put(DRAWING, None)
        if kept:
            open_site(kept.name)
        st.rerun()

    def drawn() -> Part:
        if part is None:
            raise ChoiceError(_NO_SHAPE)
        return part

    left, right = st.columns([5, 2])
    with right:
        st.subheader(f"Redraw “{plain(site.name)}”" if site else "New site", anchor=False)
    box = frame(site.parts, _MARGIN_M) if site else _last_seen(spot_list, sites)
    part = draw_shape(selection, key, left, right, start=as_drawn(site.parts) if site else None, box=box)
    with right:
        if not site:
            name = free_name(f"Site {len(sites) + 1}", [s.name for s in sites])
            detail_fields(details, Site(name=name, parts=()))
        buttons, below = st.container(horizontal=True), st.container()
        with buttons:
            is_added = not site and _pressed("Add", f"{key}:add", type="primary")
        with below, explained():
            if is_added:
                finish(keep_site(workspace, dataset, parts=[drawn()], **details_in(details)))
            with buttons:
                is_replaced = site and confirmed(
                    "Replace the outline",
                    lambda: lost_by_redrawing(selection, site, drawn()),
                    key=f"{key}:replace",
                    yes="Replace it",
                    ask_in=below,
                    draw_button=_pressed,
                    type="primary",
                )
            if site and is_replaced:
                finish(change_site(workspace, dataset, site, parts=[drawn()]))
        with buttons:
            if _pressed("Discard", f"{key}:discard", type="tertiary"):
                finish(None)
    return True


def _pressed(label: str, key: str, **look: Any) -> bool:
    """A button whose press is not lost if the map reports its view, and so restarts the run, before it is reached."""
    flag = f"{key}:pressed"
    st.button(label, key=key, on_click=st.session_state.update, args=({flag: True},), **look)
    return st.session_state.pop(flag, False)


def _last_seen(spot_list: SpotList, sites: Sequence[Site]) -> Bounds | None:
    """The ground around the place that the page was showing, if there was one."""
    with suppress(BlackspotError):
        shown = chosen_site(spot_list, sites)
        if isinstance(shown, Spot):
            return frame((Part.of(shown),), _MARGIN_M)
        return frame((site_named(sites, shown) if isinstance(shown, str) else shown).parts, _MARGIN_M)
    return None
