"""The end of the presentation: the programme, as it was left on its own page."""

import streamlit as st

from blackspot.appraisal.decisions import LEAST_MONEY, MOST_MONEY
from blackspot.appraisal.values import chosen_values
from blackspot.errors import BlackspotError
from blackspot.programme.choosing import choose_programme
from blackspot.report.document import Report
from blackspot.report.programme_slides import ending_on
from blackspot.store.workspace import Workspace
from blackspot.ui.frame import selected_crashes
from blackspot.ui.state import address
from blackspot.ui.widgets.filters import on_opening_years
from blackspot.ui.widgets.text import plain

_USUAL_BUDGET = 500_000


def ask_budget() -> int | None:
    """The budget of the programme to end on, or None for slides without one."""
    if not st.toggle("End on the programme", value=True):
        return None
    left = address.left_on("programme").get("budget")
    budget = int(left[0]) if left else _USUAL_BUDGET  # that page drops a budget that it cannot use
    st.markdown("Budget", width="content")
    return st.number_input(
        "Budget", LEAST_MONEY, int(MOST_MONEY), budget, 50_000, label_visibility="collapsed", width=150
    )


def with_programme(workspace: Workspace, report: Report, budget: int) -> Report:
    """The report with the programme's slides, or as it is, with the reason, if there can be no programme."""
    selection, without = on_opening_years(selected_crashes()), tuple(address.left_on("programme").get("without", ()))
    try:
        values = chosen_values(workspace, selection.version)
        return ending_on(report, choose_programme(selection, budget, values, without=without))
    except BlackspotError as error:
        st.caption(f"The slides have no programme. {plain(str(error))}")
        return report
