"""A site's diagnosis: what happens there, and the kinds of crash that are probably in excess."""

from collections.abc import Sequence

import streamlit as st

from blackspot.sites.diagnosis import Diagnosis
from blackspot.ui.widgets.text import plain

_HOW = (
    "A kind of crash is listed if its true share here is probably above the usual one, in all the selected crashes. "
    "The share to expect allows for chance, by drawing on comparable places."
)


def finding_list(diagnosis: Diagnosis, badges: Sequence[str] = ()) -> None:
    """List findings, each with its badge if any are given."""
    if not (findings := diagnosis.findings):
        st.markdown(diagnosis.why_none)
        return
    lines = (
        f"- **{plain(finding.measure.problem)}.** {plain(finding.sentence)} {badge}"
        for finding, badge in zip(findings, badges or [""] * len(findings), strict=True)
    )
    st.markdown("**Probably in excess**", help=_HOW)
    st.markdown("\n".join(lines))
