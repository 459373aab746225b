"""Marking the bulletin as issued, which looking at it or downloading it does not do."""

import streamlit as st

from blackspot.report.bulletin import Bulletin
from blackspot.report.issued import issued_versions


def issue_control(written: Bulletin) -> None:
    if not written.is_current:
        return
    is_issued = written.crashes.version.number in issued_versions(written.crashes)
    st.button(
        "Issued" if is_issued else "Mark as issued",
        key="issue_bulletin",
        icon=":material/check:" if is_issued else ":material/outgoing_mail:",
        type="tertiary",
        disabled=is_issued,
        help="The next bulletin tells what has changed since the last one that was issued.",
        on_click=written.issue,
    )
