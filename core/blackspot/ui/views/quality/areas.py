"""Bringing up to date a dataset that was stored before areas of one name were told apart."""

import streamlit as st

from blackspot.phrasing.quantities import first_few
from blackspot.records.version import Version
from blackspot.ui.state.cache import cached
from blackspot.ui.views.quality.parts import change
from blackspot.ui.widgets.text import plain


def offer_to_separate_areas(version: Version) -> None:
    if version.manifest.ledger.meanings:  # a newer version, which need not wait for the importer to load
        return
    from blackspot.ingest.outdated import areas_counted_as_one, separate_areas

    if names := cached(areas_counted_as_one, version):
        with st.container(horizontal=True, vertical_alignment="center"):
            st.warning(f"Different areas that share a name are counted as one: {plain(first_few(names, 3))}.")
            is_wanted = st.button("Tell them apart", type="primary", help="This saves a new version of the dataset.")
        if is_wanted:
            change(separate_areas, version)
