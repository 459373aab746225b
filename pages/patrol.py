"""Patrol plan: where and when fatal and serious crashes are densest, as slots to staff."""

import streamlit as st

from blackspot.patrol.plan import areas_by_shift, patrol_plan
from blackspot.patrol.shifts import SHIFT, shifts_grouping, with_shifts
from blackspot.report.patrol_sheet import patrol_sheet
from blackspot.shipped import APP_FOLDER
from blackspot.store.export import about
from blackspot.store.workspace import Workspace
from blackspot.ui.frame import selected_crashes
from blackspot.ui.state import address
from blackspot.ui.state.cache import cached
from blackspot.ui.views.briefing.printing import print_menu
from blackspot.ui.views.patrol import download_routes, plan_settings, sites_map
from blackspot.ui.views.quality.areas import offer_to_separate_areas
from blackspot.ui.widgets.downloads import download_table
from blackspot.ui.widgets.patterns import caveat_list
from blackspot.ui.widgets.text import plain

top = st.container(horizontal=True, vertical_alignment="center")
top.title("Patrol plan", anchor=False, width="stretch")
selection, finding = with_shifts(Workspace.open(), selected_crashes()), st.container()
has_areas = "area" in selection.variables
offer_to_separate_areas(selection.version)
settings = plan_settings(selection)
with st.spinner("Planning"):
    plan = cached(patrol_plan, selection, **settings)
finding.markdown(f"**{plain(plan.finding)}**")
with top:
    print_menu("Page to print", lambda: patrol_sheet(plan), "patrol plan", about(plan.selection), records=True)
    if plan.sites == "routes":
        download_routes(plan)
    link = address.shared() | {"variable": [SHIFT]}
    st.page_link(
        APP_FOLDER / "pages/groupings.py", label="Change the shifts", icon=":material/schedule:", query_params=link
    )

if plan.advice:
    st.caption(plan.advice)
if plan.mapped_sites:
    sites_map(plan)
counted = plan.subject.capitalize()
shown = (
    plan.table().map(plain).replace(r" km$", "\N{NO-BREAK SPACE}km", regex=True).rename(columns={"Crashes": counted})
)
st.table(shown, hide_index=True, border="horizontal")  # a data frame would cut long names off
st.markdown(plain(plan.trial_words))
shifts_from = shifts_grouping(Workspace.open(), address.selection().grouping)
st.caption(f"{plan.ranking_words} The shifts are those of the grouping “{plain(shifts_from.name)}”.")
caveat_list(plan.selection)
download_table(plan.table(), "patrol plan", about(plan.selection, **settings | {"sites": plan.sites}))

if has_areas:
    st.header("Areas by shift", anchor=False)
    ranking = cached(areas_by_shift, selection)
    share = {"Share": st.column_config.NumberColumn("Share of them all", format="%.1f%%")}
    shown = ranking.assign(Share=ranking["Share"] * 100).rename(columns={"Crashes": counted})
    st.dataframe(shown, hide_index=True, column_config=share, alt="Areas and shifts by their crashes")
    download_table(ranking, "areas by shift", about(plan.selection))
