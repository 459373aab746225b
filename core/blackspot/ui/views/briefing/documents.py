"""The choice of a briefing, its slides or the monthly bulletin, and the one chosen. Two addresses open it."""

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from blackspot.report.document import Report
from blackspot.store.workspace import Workspace
from blackspot.ui.frame import selected_crashes
from blackspot.ui.server import access
from blackspot.ui.state import address
from blackspot.ui.state.widgets import bound
from blackspot.ui.views.briefing.choosing import brief_controls, choose_month, current_briefing, share_control
from blackspot.ui.views.briefing.progress import first_findings

_VIEWS = {"briefing": "To hand out", "slides": "Slides", "bulletin": "Monthly bulletin"}


def show_documents(first: str) -> None:
    """Show the view that the address names, or else the `first`."""
    views = [view for view in _VIEWS if view != "bulletin" or access.may("records")]
    view = asked if (asked := address.get("view")) and asked in views else first
    workspace, top = Workspace.open(), st.container(horizontal=True, vertical_alignment="center", gap="xsmall")
    with top:
        st.title("Briefing", anchor=False, width="content")
        binding = bound("briefing_view", view, lambda new: address.put("view", None if new == first else new))
        st.segmented_control(
            "Document", views, format_func=_VIEWS.__getitem__, required=True, label_visibility="collapsed", **binding
        )
        st.space("stretch")
        if view == "briefing" and access.may("records"):
            brief_controls(workspace)
            share_control(workspace)
    if view == "slides":
        from blackspot.ui.views.briefing.slides import slides_view  # late, as the briefing's first findings would wait

        report, page = slides_view(workspace, top)
    else:
        report, page = _paper_view(workspace, top, view)
    st.iframe(page.decode(), height=540 if report.made_from["synthetic"] else 580, alt=f"The {view}")


def _paper_view(workspace: Workspace, top: DeltaGenerator, view: str) -> tuple[Report, bytes]:
    with first_findings() as on_progress, st.spinner("Writing"):
        if view == "bulletin":
            from blackspot.report.bulletin import bulletin  # these are late for the same reason
            from blackspot.ui.views.briefing.issuing import issue_control

            with top:
                month = choose_month(selected_crashes())
            written = bulletin(selected_crashes(), month)
            report = written.report
            with top:
                issue_control(written)
        else:
            report = current_briefing(workspace, on_progress)
        from blackspot.report.rendering import as_html
        from blackspot.ui.views.briefing.printing import report_buttons

        page = as_html(report, fonts=False)
    with top:
        report_buttons(lambda: report, view, report.made_from, records=view == "bulletin")
    return report, page
