"""The import's checklist on a page: each core meaning's status, columns, samples and remarks."""

from collections.abc import Mapping

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from blackspot.phrasing.quantities import first_few
from blackspot.records.meanings import CORE_MEANINGS, CoreMeaning, Meaning
from blackspot.ui.widgets.text import for_the_page, plain

_BADGES = {
    "read": ":green-badge[:material/check: Read]",
    "doubtful": ":orange-badge[:material/warning: Doubtful]",
    "absent": ":gray-badge[:material/remove: Absent]",
}
_MOST_COLUMNS = 4


def show_checklist(meanings: Mapping[CoreMeaning, Meaning]) -> None:
    for name, meaning in meanings.items():
        with checklist_line(name, meaning):
            st.markdown(details(meaning) or "No column was found for it.")


def checklist_line(name: CoreMeaning, meaning: Meaning | None) -> DeltaGenerator:
    """Starts a line, and returns the place for the rest of it. `meaning` is None until the records can be read."""
    with st.container(horizontal=True, gap="xsmall", key=f"meaning_{name}"):
        st.markdown(f"**{CORE_MEANINGS[name]}**", width=76)
        st.markdown(_BADGES[meaning.status] if meaning else ":gray-badge[Not read yet]", width=84)
        return st.container(gap="xsmall")


def details(meaning: Meaning) -> str:
    """Markdown for a meaning's columns, samples and remarks."""
    columns = first_few(meaning.columns, _MOST_COLUMNS)
    samples = " · ".join(f"{plain(source)} → **{plain(became)}**" for source, became in meaning.samples)
    lines = [f"From {plain(columns)}" if columns else "", f":small[{samples}]" if samples else ""]
    lines += [f":small[:gray[{for_the_page(remark)}]]" for remark in meaning.remarks]
    return "  \n".join(filter(None, lines))
