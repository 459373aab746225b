"""Adding, changing, merging and removing sites.

Each form saves in a callback, which holds the site as this user saw it, whatever others have done to it since.
"""

from collections.abc import Callable, Sequence
from functools import partial

import streamlit as st

from blackspot.errors import BlackspotError
from blackspot.records.version import Version
from blackspot.sites import drawing
from blackspot.sites.ground import are_within
from blackspot.sites.kept import NEIGHBOURS_M, change_site, keep_site, merge_sites, remove_site
from blackspot.sites.site import Part, Site
from blackspot.spots.find import RADIUS_LIMITS_M, SpotList
from blackspot.store.workspace import Workspace, free_name
from blackspot.ui.sites.keeping import detail_fields, details_in, open_site
from blackspot.ui.text import plain

_FAULT = "site_fault"
_POINTS = {
    "Circle": ("Centre: latitude, longitude", "53.7997, -1.5492"),
    "Polygon": ("Corners, in order: latitude, longitude", "53.7997, -1.5492\n53.8003, -1.5480\n53.7990, -1.5475"),
    "Corridor": ("Points along the road: latitude, longitude", "53.7997, -1.5492\n53.8003, -1.5480"),
}


def add_control(version: Version, sites: Sequence[Site]) -> None:
    key = f"add:{version.dataset}:{max((site.number for site in sites), default=0)}"

    def add() -> Site:
        return keep_site(Workspace.open(), version.dataset, parts=[_drawn(version, key)], **details_in(key))

    with st.popover("Add a site", icon=":material/add_location_alt:", type="tertiary", key=f"{key}:popover"):
        _fault(key)
        _shape_kind(key)
        with st.form(key, border=False, width=600):
            left, right = st.columns([3, 2])
            with left:
                _shape_fields(key)
            with right:
                detail_fields(key, Site(name=free_name(f"Site {len(sites) + 1}", [s.name for s in sites]), parts=()))
                st.form_submit_button("Add", type="primary", on_click=partial(_saving, key, add))


def edit_controls(spot_list: SpotList, site: Site, sites: Sequence[Site]) -> None:
    """For a horizontal container."""
    workspace, version, key = Workspace.open(), spot_list.selection.version, f"edit:{hash(site)}"
    change = partial(change_site, workspace, version.dataset, site)
    with st.popover("Edit", icon=":material/edit:", type="tertiary", key=f"{key}:popover"):
        _fault(key)
        with st.form(key, border=False, width=280):
            detail_fields(key, site)
            save = partial(_saving, key, lambda: change(**details_in(key)))
            st.form_submit_button("Save", type="primary", on_click=save)
    if version.has("longitude"):
        with st.popover("Redraw", icon=":material/polyline:", type="tertiary", key=f"{key}:redraw"):
            _fault(shape := f"{key}:shape")
            _shape_kind(shape)
            with st.form(shape, border=False, width=380):
                _shape_fields(shape, site.parts[0])
                redraw = partial(_saving, shape, lambda: change(parts=[_drawn(version, shape)]))
                st.form_submit_button("Replace the outline", type="primary", on_click=redraw)
    with st.popover("Merge", icon=":material/join:", type="tertiary", key=f"{key}:merge"):
        _merge_form(f"{key}:neighbours", spot_list, site, sites)
    with st.popover("Remove", icon=":material/delete:", type="tertiary", key=f"{key}:remove"):
        st.markdown(f"Stop keeping “{plain(site.name)}”? Its crashes stay in the records.")
        remove = partial(_saving, key, partial(remove_site, workspace, version.dataset, site))
        st.button("Remove the site", type="primary", on_click=remove)


def report_faults() -> None:
    """Those whose form has gone, as when someone else has changed its site."""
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

    def merge() -> Site:
        chosen, dataset = st.session_state[f"{key}:chosen"], spot_list.selection.version.dataset
        others, parts = [near[n] for n in chosen if n in near], [spots[n] for n in chosen if n in spots]
        return merge_sites(Workspace.open(), dataset, site, others, parts)

    _fault(key)
    with st.form(key, border=False, width=320):
        st.multiselect(f"Neighbours within {NEIGHBOURS_M} m", [*near, *spots], key=f"{key}:chosen")
        st.form_submit_button("Merge into this site", type="primary", on_click=partial(_saving, key, merge))


def _shape_kind(key: str) -> None:
    st.segmented_control(
        "Shape", _POINTS, default="Circle", required=True, key=f"{key}:kind", label_visibility="collapsed"
    )


def _shape_fields(key: str, start: Part | None = None) -> None:
    kind = st.session_state[f"{key}:kind"]
    label, example = _POINTS[kind]
    if kind == "Circle":
        centre = f"{start.latitude}, {start.longitude}" if start and start.longitude is not None else ""
        st.text_input(label, centre, placeholder=example, key=f"{key}:{kind}")
        radius_m = start.radius_m if start and not start.outline else 50.0
        st.number_input("Radius in metres", *RADIUS_LIMITS_M, radius_m, 10.0, "%g", key=f"{key}:radius")
        return
    st.text_area(label, placeholder=example, help="Or paste GeoJSON or WKT.", key=f"{key}:{kind}")
    st.file_uploader("Or a GeoJSON file", ["geojson", "json"], max_upload_size=4, key=f"{key}:file")
    if kind == "Corridor":
        st.number_input("Width in metres", *drawing.WIDTH_LIMITS_M, 40.0, 5.0, "%g", key=f"{key}:width")


def _drawn(version: Version, key: str) -> Part:
    state = st.session_state
    kind, file = state[f"{key}:kind"], state.get(f"{key}:file")
    if kind == "Circle":
        return drawing.disc(version, state[f"{key}:{kind}"], state[f"{key}:radius"])
    text = drawing.text_of(file.name, file.getvalue()) if file else state[f"{key}:{kind}"]
    return (
        drawing.polygon(version, text) if kind == "Polygon" else drawing.corridor(version, text, state[f"{key}:width"])
    )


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
