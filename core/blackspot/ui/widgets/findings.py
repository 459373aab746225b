"""A site's diagnosis: what happens there, and the kinds of crash that are probably in excess."""

from collections.abc import Sequence

import streamlit as st

from blackspot.sites.diagnosis import NO_FINDING, Finding
from blackspot.ui.widgets.text import plain

_HOW = (
    "A kind of crash is listed if its true share here is probably above both the usual one, in all the selected "
    "crashes, and that at comparable places. The share to expect allows for chance."
)


def finding_list(findings: Sequence[Finding], badges: Sequence[str] = ()) -> None:
    """List findings, each with its badge if any are given."""
    if not findings:
        st.markdown(NO_FINDING)
        return
    lines = (
        f"- **{plain(finding.measure.problem)}.** {plain(finding.sentence)} {badge}"
        for finding, badge in zip(findings, badges or [""] * len(findings), strict=True)
    )
    st.markdown("**Probably in excess**", help=_HOW)
    st.markdown("\n".join(lines))
