"""The menu that writes a one-page reply about a place."""

from collections.abc import Mapping
from functools import partial

import streamlit as st

from blackspot.records.selection import Selection
from blackspot.store.export import about
from blackspot.ui.widgets.downloads import TITLES, download_file


def reply_button(
    selection: Selection, name: str, key: str, terms: Mapping[str, str] | None = None, label: str = "One-page reply"
) -> None:
    """The reply is about the place that `terms` ask for, or else the filter's. Nothing is done until the click."""

    def content(suffix: str) -> bytes:
        from blackspot.gazetteer.localities import placed
        from blackspot.report.rendering import FORMATS
        from blackspot.report.reply import reply

        return FORMATS[suffix](reply(placed(selection, terms or {})))

    stem, details = f"reply {name[:60]}", about(selection)
    with st.popover(label, icon=":material/mail:", type="tertiary", key=f"reply:{key}"), st.container(horizontal=True):
        for suffix in ("pdf", "docx"):
            make, own = partial(content, suffix), f"reply:{key}:{suffix}"
            download_file(TITLES[suffix], make, stem, suffix, details=details, records=False, key=own)
