"""What the tabs share."""

from collections.abc import Callable
from typing import Any

import pandas as pd
import streamlit as st

from blackspot.records.selection import Selection
from blackspot.records.version import Version
from blackspot.store.export import about
from blackspot.store.workspace import Workspace
from blackspot.ui.downloads import download_table
from blackspot.ui.frame import explained


def listing(version: Version, frame: pd.DataFrame, stem: str, *, pick: Any = None, **options: Any) -> list[int]:
    """A table with its download. With `pick`, a selection mode, it returns the rows that are ticked."""
    picking = {"on_select": "rerun", "selection_mode": pick, "key": f"{stem}:{version.folder.name}"} if pick else {}
    options = {"hide_index": frame.index.name is None, "height": min(360, 38 + 35 * len(frame))} | options
    event = st.dataframe(frame, placeholder="", alt=stem.capitalize(), **picking, **options)
    download_table(frame, stem, about(Selection(version)))
    return list(event["selection"]["rows"]) if pick else []


def change(action: Callable[..., object], *arguments: object) -> None:
    """Make a change to the dataset, and show the page again with it; or say why it cannot be made."""
    with explained():
        with st.spinner("Saving"):
            action(Workspace.open(), *arguments)
        st.session_state["quality_saved"] = True
        st.rerun()
