"""The Targets view of the Progress page."""

import streamlit as st

from blackspot.records.selection import Selection


def targets_view(selection: Selection) -> None:
    st.info(f"“{selection.version.dataset}” has no targets.")
