"""Presentation: the briefing a slide at a time, for a projector. An analyst's ends on the programme."""

import streamlit as st

from blackspot.report.rendering import as_slides
from blackspot.store.workspace import Workspace
from blackspot.ui.server import access
from blackspot.ui.views.briefing.choosing import current_briefing
from blackspot.ui.views.briefing.ending import ask_budget, with_programme
from blackspot.ui.views.briefing.progress import first_findings
from blackspot.ui.widgets.downloads import download_file

workspace, top = Workspace.open(), st.container(horizontal=True, vertical_alignment="center")
top.title("Presentation", anchor=False, width="stretch")
with top:
    budget = ask_budget() if access.may("programme") else None
with first_findings() as on_progress, st.spinner("Drawing the slides"):
    report = current_briefing(workspace, on_progress)
    if budget:
        report = with_programme(workspace, report, budget)
    slides = as_slides(report)
with top:
    st.caption("The arrow keys turn the slides.", width="content")
    download_file(
        "Slides to take away",
        lambda: slides,
        "slides",
        "html",
        details=report.made_from,
        records=False,
        is_briefing=True,
    )
st.iframe(slides.decode(), height=540 if report.made_from["synthetic"] else 580, alt="The slides")
