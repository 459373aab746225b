"""Fetching a publisher's records from the Import page."""

from datetime import date

import streamlit as st

from blackspot.ingest.download import MOST_YEARS, Publisher, areas_of, download
from blackspot.store.persistence import documents
from blackspot.store.workspace import LONGEST_NAME, Workspace
from blackspot.ui.state import address
from blackspot.ui.views.importing.streets import note_import
from blackspot.ui.widgets.text import plain


def published_records(workspace: Workspace) -> None:
    for key, publisher in documents.available(workspace, Publisher).items():
        st.header(f"No files at hand? Download {plain(publisher.title)}", anchor=False)
        latest = publisher.latest_year(date.today())
        years_column, area_column, name_column = st.columns(3, gap="medium")
        years = years_column.slider(
            "Years", latest - MOST_YEARS + 2, latest + 1, (latest - 2, latest), key=f"{key}:years"
        )
        area = area_column.selectbox(
            "Area", areas_of(workspace, publisher), index=None, placeholder="The whole country", key=f"{key}:area"
        )
        suggestion = area or key
        name = (
            name_column.text_input("Name", placeholder=suggestion, max_chars=LONGEST_NAME, key=f"{key}:name").strip()
            or suggestion
        )
        exists = workspace.latest(name) is not None
        label = f"Download and add to “{plain(name)}”" if exists else "Download and import"
        if st.button(label, key=f"{key}:download", icon=":material/download:"):
            bar = st.progress(0.0, "Connecting")
            try:
                download(workspace, publisher, years, name, area=area, append=exists, progress=bar.progress)
            finally:
                bar.empty()
            note_import(name)
            address.open_dataset(name)
            st.switch_page("pages/overview.py")
