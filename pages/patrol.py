"""Patrol plan: where and when fatal and serious crashes are densest, as slots to staff."""

import streamlit as st

from blackspot.patrol.plan import MOST_SLOTS, areas_by_shift, patrol_plan, usual_sites
from blackspot.patrol.shifts import SHIFT, shifts_grouping, with_shifts
from blackspot.patrol.sites import BEAT_RADIUS_M, Sites
from blackspot.report.patrol_sheet import patrol_sheet
from blackspot.shipped import APP_FOLDER
from blackspot.store.export import about
from blackspot.store.workspace import Workspace
from blackspot.ui.frame import selected_crashes
from blackspot.ui.state import address
from blackspot.ui.state.cache import cached
from blackspot.ui.views.briefing.printing import print_menu
from blackspot.ui.views.quality.areas import offer_to_separate_areas
from blackspot.ui.widgets.downloads import download_table
from blackspot.ui.widgets.patterns import caveat_list
from blackspot.ui.widgets.text import plain

SITES: dict[Sites, str] = {"areas": "Areas", "spots": f"Beats of {BEAT_RADIUS_M} m"}

st.title("Patrol plan", anchor=False)
selection, finding = with_shifts(Workspace.open(), selected_crashes()), st.container()
has_areas = "area" in selection.variables
offer_to_separate_areas(selection.version)
controls = st.container(horizontal=True, vertical_alignment="bottom")
slots = controls.number_input("Patrol slots", 1, MOST_SLOTS, 10, width=150)
sites = (
    controls.segmented_control(
        "Sites", SITES, default=usual_sites(selection), required=True, format_func=SITES.__getitem__
    )
    if has_areas and selection.version.has("longitude")
    else None
)
with st.spinner("Planning"):
    plan = cached(patrol_plan, selection, slots=slots, sites=sites)
finding.markdown(f"**{plain(plan.finding)}**")
with controls.container(horizontal=True, vertical_alignment="center"):
    print_menu("Page to print", lambda: patrol_sheet(plan), "patrol plan", about(plan.selection), records=True)
    link = address.shared() | {"variable": [SHIFT]}
    st.page_link(
        APP_FOLDER / "pages/groupings.py", label="Change the shifts", icon=":material/schedule:", query_params=link
    )

st.table(plan.table().map(plain), hide_index=True, border="horizontal")  # a data frame would cut long names off
st.markdown(plain(plan.trial_words))
shifts_from = shifts_grouping(Workspace.open(), address.selection().grouping)
st.caption(
    f"Slots are ranked by {plan.subject} for each hour of patrol, so a weekend slot can lead with fewer crashes. "
    "A shift that crosses midnight is named by the day on which it starts. "
    f"The shifts are those of the grouping “{plain(shifts_from.name)}”."
)
caveat_list(plan.selection)
download_table(plan.table(), "patrol plan", about(plan.selection, slots=slots, sites=plan.sites))

if has_areas:
    st.header("Areas by shift", anchor=False)
    ranking = cached(areas_by_shift, selection)
    share = {"Share": st.column_config.NumberColumn(f"Share of {plan.subject}", format="%.1f%%")}
    shown = ranking.assign(Share=ranking["Share"] * 100)
    st.dataframe(shown, hide_index=True, column_config=share, alt="Areas and shifts by their crashes")
    download_table(ranking, "areas by shift", about(plan.selection))
