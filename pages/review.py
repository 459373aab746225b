"""Expert review: accept or reject rules, patterns and black spots, with the evidence in view."""

import streamlit as st

from blackspot.errors import MissingDataError
from blackspot.records.spelling import folded
from blackspot.review.queue import LONGEST_NAME
from blackspot.review.register import register
from blackspot.store.workspace import Workspace
from blackspot.ui import address
from blackspot.ui.frame import explained
from blackspot.ui.review.judging import queue_tab
from blackspot.ui.review.register import agreement_tab, outside_tab, register_tab
from blackspot.ui.text import plain

with st.container(horizontal=True, vertical_alignment="center"):
    st.title("Expert review", anchor=False)
    label = "Your name (unverified)"
    st.caption(label, width="content")  # beside the box, to leave the height for the evidence
    reviewer = st.text_input(
        label, max_chars=LONGEST_NAME, key="reviewer", persist_state="session", label_visibility="collapsed", width=220
    )
if problem := st.session_state.pop("verdict_problem", None):
    st.error(plain(problem))
version = address.selection().version
standings = register(Workspace.open(), version)
if not standings:
    raise MissingDataError(
        "Nothing has been sent for review yet. "
        "Send rules from the Rules page, or spots and their patterns from the Black spots page."
    )
if not folded(reviewer):
    raise MissingDataError(f"Type your name above to start. Entries in the register: {len(standings):,}.")

titles = ["Your queue", "Register", "Agreement", "Outside expert"]
queue, whole, agreement, outside = st.tabs(titles, key="review_tab", on_change="rerun")
if queue.open:
    with queue, explained():
        queue_tab(standings, reviewer)
if whole.open:
    with whole, explained():
        register_tab(standings, version, reviewer)
if agreement.open:
    with agreement:
        agreement_tab(standings, reviewer)
if outside.open:
    with outside, explained():
        outside_tab(standings, version)
