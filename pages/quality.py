"""Quality: what is missing or doubtful in the dataset, and the means to put it right."""

import streamlit as st

from blackspot.quality.account import remarks
from blackspot.ui import address
from blackspot.ui.cache import cached
from blackspot.ui.frame import explained
from blackspot.ui.quality.corrections import corrections_tab
from blackspot.ui.quality.findings import duplicates_tab, missing_tab, spellings_tab, unlocated_tab
from blackspot.ui.quality.set_aside import ledger_tab, outliers_tab
from blackspot.ui.quality.versions import versions_tab
from blackspot.ui.text import for_the_page

TABS = {
    "Gaps and shifts": missing_tab,
    "Outliers": outliers_tab,
    "Spellings": spellings_tab,
    "Duplicates": duplicates_tab,
    "No location": unlocated_tab,
    "Files and rows": ledger_tab,
    "Corrections": corrections_tab,
    "Versions": versions_tab,
}

version = address.selection().version
ledger = version.manifest.ledger
st.title("Quality", anchor=False)
if st.session_state.pop("quality_saved", False):
    st.toast(f"Saved. This is version {version.number}.")
balance = f"{ledger.rows_read:,} rows read = {ledger.rows_kept:,} kept + {ledger.rows_set_aside:,} set aside"
st.markdown(f"**Version {version.number}: {balance}.**")
with explained():  # if a table is damaged, the Versions tab is the way back
    st.markdown("\n".join(f"- {for_the_page(remark)}" for remark in cached(remarks, version)))

for tab, draw in zip(st.tabs(list(TABS), key="quality_tab", on_change="rerun"), TABS.values(), strict=True):
    if tab.open:
        with tab, explained():
            draw(version)
