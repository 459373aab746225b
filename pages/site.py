"""Site: all that is known about one kept site, or any black spot."""

import streamlit as st

from blackspot.sites.kept import kept_sites
from blackspot.sites.sheet import site_sheet
from blackspot.sites.site import Site
from blackspot.spots.find import SpotList
from blackspot.store.workspace import Workspace
from blackspot.ui.frame import explained, selected_crashes
from blackspot.ui.state import address
from blackspot.ui.state.widgets import bound
from blackspot.ui.views.briefing.printing import site_sheet_menu
from blackspot.ui.views.sites import views
from blackspot.ui.views.sites.choosing import choose_site, chosen_site
from blackspot.ui.views.sites.collisions import collision_diagram_view
from blackspot.ui.views.sites.editing import edit_controls, report_faults
from blackspot.ui.views.sites.keeping import keep_control
from blackspot.ui.views.sites.measures import measures_view
from blackspot.ui.views.sites.notes import notes_view
from blackspot.ui.views.sites.scheme import scheme_view
from blackspot.ui.views.sites.shapes import drawing_view, start_drawing
from blackspot.ui.views.sites.visit import visit_view
from blackspot.ui.views.spots.listing import listed_spots_alone
from blackspot.ui.widgets.records import crash_table
from blackspot.ui.widgets.reply import reply_button
from blackspot.ui.widgets.text import plain

TABS = {
    "patterns": "Diagnosis",
    "diagram": "Collision diagram",
    "crashes": "Its crashes",
    "measures": "Measures",
    "visit": "Site visit",
    "scheme": "Before and after",
    "kept": "All kept sites",
}
WITHIN = {"peers": "patterns", "sticks": "crashes"}  # addresses of the parts of a tab


def sheet_view(workspace: Workspace, spot_list: SpotList, sites: tuple[Site, ...]) -> None:
    selection = spot_list.selection
    heading, faults = st.container(horizontal=True, vertical_alignment="center"), st.container()
    try:
        with st.spinner("Reading the site's crashes"):
            sheet = site_sheet(workspace, spot_list, chosen_site(spot_list, sites))
        site = sheet.site
        with heading:
            st.header(plain(site.name), anchor=False, width="content")
            if sheet.is_kept:
                st.badge(site.status.capitalize() + (f", scheme of {site.scheme_date}" if site.scheme_date else ""))
                edit_controls(spot_list, site, sites)
            else:
                keep_control(spot_list, sheet.spot, site.name, then_open=True)
            site_sheet_menu(workspace, sheet)
            if sheet.is_kept:
                reply_button(sheet.selection, site.name, "site", {"in_site": site.name})
    finally:
        with faults:
            report_faults()

    st.markdown(f"**{plain(sheet.sentence)}** {plain(sheet.account)} {plain(sheet.overlap_sentence)}")
    for plan in site.plans:
        st.caption(plain(plan.sentence))
    if site.parts[0].longitude is None:
        views.years_view(sheet)
    else:
        left, right = st.columns([2, 3])
        with left:
            views.site_map(sheet, sites)
        with right:
            views.years_view(sheet)

    wanted = address.get("view") or st.session_state.get("site_tab", "")
    view = wanted if wanted in TABS else WITHIN.get(wanted, "patterns")
    st.session_state["site_tab"] = view  # outlasts a change of filter
    names = {title: name for name, title in TABS.items()}
    tabs = st.tabs(list(names), **bound("site_view", TABS[view], lambda title: address.put("view", names[title])))
    with tabs[list(TABS).index(view)], explained():
        if selection.counts_casualties and view not in ("kept", "measures"):
            st.caption("This tab counts crashes, not casualties.")
        if view == "kept":
            views.kept_view(selection, sites)
        elif view == "scheme":
            scheme_view(sheet, sites)
        elif view == "visit":
            visit_view(sheet)
            notes_view(sheet)
        elif not sheet.spot.crashes:
            st.info("No selected crash counts at this site. Choose more years, or remove a condition on the left.")
        elif view == "measures":
            measures_view(sheet)
        elif view == "diagram":
            collision_diagram_view(sheet)
        elif view == "crashes":
            views.stick_diagram_view(sheet)
            crash_table(selection.among(sheet.spot.members), "site crashes", site=site.name)
        else:
            views.diagnosis_view(sheet)
            with st.expander("Against comparable sites", wanted == "peers", key="site_peers", on_change="rerun") as box:
                if box.open:
                    views.reference_sites_view(sheet)


top = st.container(horizontal=True, vertical_alignment="center")
with top:
    st.title("Site", anchor=False, width="content")
workspace, spot_list = Workspace.open(), listed_spots_alone(selected_crashes())
sites = kept_sites(workspace, spot_list.selection.version.dataset)
with top:
    choose_site(spot_list, sites)
    if spot_list.selection.version.has("longitude"):
        st.button("Add a site", icon=":material/add_location_alt:", type="tertiary", on_click=start_drawing)
if not drawing_view(spot_list, sites):
    sheet_view(workspace, spot_list, sites)
