"""Buttons that print a Report. Those of sites import late, since the Briefing page would wait for them."""

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING

import streamlit as st

from blackspot.report.document import Report
from blackspot.report.rendering import FORMATS
from blackspot.report.scope import Scope
from blackspot.spots.find import SpotList
from blackspot.store.export import About, about
from blackspot.store.workspace import Workspace
from blackspot.ui.widgets.downloads import TITLES, download_file

if TYPE_CHECKING:
    from blackspot.sites.sheet import SiteSheet


def report_buttons(make: Callable[[], Report], stem: str, details: About, *, records: bool) -> None:
    """Draw a download button for each format. Nothing is written until one is pressed."""
    for suffix in FORMATS:
        content = partial(_content, make, suffix)
        download_file(TITLES[suffix], content, stem, suffix, details=details, records=records, is_briefing=True)


def print_menu(label: str, make: Callable[[], Report], stem: str, details: About, *, records: bool) -> None:
    with st.popover(label, icon=":material/print:", type="tertiary"), st.container(horizontal=True):
        report_buttons(make, stem, details, records=records)


def site_sheet_menu(workspace: Workspace, sheet: "SiteSheet") -> None:
    from blackspot.report.internal import KIND, internal_report
    from blackspot.report.public_sheet import NO_SHEET, site_report
    from blackspot.report.sections.site import may_have_a_sheet

    name, details = sheet.site.name, about(sheet.selection, site=sheet.site.name)
    with st.popover("Print", icon=":material/print:", type="tertiary"):
        st.markdown("This site's **report**, for analysts only: it lists crashes")
        with st.container(horizontal=True):
            report_buttons(partial(internal_report, workspace, [sheet]), f"{KIND} {name}", details, records=True)
        st.markdown("This site's **public sheet**, to hand out")
        if may_have_a_sheet(Scope.of(workspace, sheet.selection), sheet):
            with st.container(horizontal=True):
                report_buttons(partial(site_report, workspace, sheet), f"site sheet {name}", details, records=False)
        else:
            st.caption(NO_SHEET)
        worst_sites_buttons(workspace, sheet.spot_list)


def worst_sites_buttons(workspace: Workspace, spot_list: SpotList) -> None:
    from blackspot.report.internal import KIND, MOST_SITES, worst_sites_report

    if count := min(len(spot_list.spots), MOST_SITES):
        st.markdown(f"Reports on the **top {count}**, for analysts only")
        with st.container(horizontal=True):
            make = partial(worst_sites_report, workspace, spot_list)
            report_buttons(make, f"{KIND}s top {count}", about(spot_list.selection), records=True)


def _content(make: Callable[[], Report], suffix: str) -> bytes:
    return FORMATS[suffix](make())
