"""The briefing a slide at a time, for a projector. An analyst's ends on the programme, as it was left on its page."""

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from blackspot.appraisal.decisions import LEAST_MONEY, MOST_MONEY, USUAL_BUDGET
from blackspot.appraisal.values import chosen_values
from blackspot.errors import BlackspotError
from blackspot.programme.choosing import choose_programme
from blackspot.report.document import Report
from blackspot.report.programme_slides import ending_on
from blackspot.report.rendering import as_slides
from blackspot.store.workspace import Workspace
from blackspot.ui.frame import selected_crashes
from blackspot.ui.server import access
from blackspot.ui.state import address
from blackspot.ui.views.briefing.choosing import current_briefing
from blackspot.ui.views.briefing.progress import first_findings
from blackspot.ui.widgets.downloads import download_file
from blackspot.ui.widgets.filters import on_opening_years
from blackspot.ui.widgets.text import plain


def slides_view(workspace: Workspace, top: DeltaGenerator) -> tuple[Report, bytes]:
    """Put the slides' controls in `top`, and return their report and their HTML."""
    with top:
        hint = st.empty()
        hint.caption("The arrow keys turn the slides.", width="content")
        budget = _ask_budget() if access.may("programme") else None
    with first_findings() as on_progress, st.spinner("Drawing the slides"):
        report = current_briefing(workspace, on_progress)
        if budget:
            try:
                report = _with_programme(workspace, report, budget)
            except BlackspotError as error:  # a line of its own would push the slides' buttons out of the window
                hint.caption("The slides have no programme.", help=plain(str(error)), width="content")
        slides = as_slides(report)
    with top:
        details = report.made_from
        download_file(
            "Slides to take away", lambda: slides, "slides", "html", details=details, records=False, is_briefing=True
        )
    return report, slides


def _ask_budget() -> int | None:
    """The budget of the programme to end on, or None for slides without one."""
    with st.popover("Ending", icon=":material/payments:", type="tertiary"):
        if not st.toggle("End on the programme", value=True):
            return None
        left = address.left_on("programme").get("budget")
        budget = int(left[0]) if left else USUAL_BUDGET  # that page drops a budget that it cannot use
        return st.number_input("Budget", LEAST_MONEY, int(MOST_MONEY), budget, 50_000)


def _with_programme(workspace: Workspace, report: Report, budget: int) -> Report:
    selection, without = on_opening_years(selected_crashes()), tuple(address.left_on("programme").get("without", ()))
    values = chosen_values(workspace, selection.version)
    return ending_on(report, choose_programme(selection, budget, values, without=without))
