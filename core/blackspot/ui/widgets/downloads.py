"""Download buttons. A file is made when it is asked for, never on each run of a page."""

import io
from collections.abc import Callable, Mapping
from contextlib import AbstractContextManager, nullcontext
from functools import partial
from typing import Any

import pandas as pd
import pyarrow as pa
import streamlit as st

from blackspot.errors import MissingDataError
from blackspot.records.selection import Selection
from blackspot.store import audit
from blackspot.store.counts import total
from blackspot.store.export import MOST_XLSX_ROWS, About, about, write_geojson, writers
from blackspot.store.export.spreadsheets import rows_of_frame
from blackspot.store.queries.listing import all_records
from blackspot.store.workspace import Workspace, location
from blackspot.ui.server import access
from blackspot.ui.server.file_names import briefing_on_offer, marked_name
from blackspot.ui.widgets.text import plain

TITLES = {"csv": "CSV", "xlsx": "Excel", "geojson": "GeoJSON", "pdf": "PDF", "docx": "Word", "html": "HTML"}
Source = Callable[[], AbstractContextManager[pa.RecordBatchReader]]


def download_file(
    label: str,
    make: Callable[[], bytes],
    stem: str,
    suffix: str,
    *,
    details: About,
    records: bool,
    is_briefing: bool = False,
    **look: Any,
) -> None:
    """Draw a download button; all use this. `records` says whether the file holds any; `look` goes to Streamlit.

    With `is_briefing`, a viewer or an expert can have the file only while that briefing is shared.
    """
    if records and not access.may("records"):
        return
    # The file is made later and in another thread, which knows nothing of this session.
    user, folder, dataset = access.user(), location(), str(details.get("dataset") or "")
    logged = _logged(f"{stem}.{suffix}", details, records)
    briefing = access.briefing_shown() if is_briefing else None

    def content() -> bytes:
        if briefing is not None and briefing != briefing_on_offer(user):
            raise MissingDataError("The briefing has been withdrawn or replaced.")
        with audit.acting_as(user.address):
            made = make()
            audit.record(Workspace.open(folder), "download", dataset, logged)
        return made

    version = f"v{details['version']}" if "version" in details else ""
    name = marked_name(user, stem if stem.startswith(dataset) else f"{dataset} {version} {stem}", suffix, briefing)
    look = {"icon": ":material/download:", "key": f"download:{label}:{stem}:{suffix}"} | look
    st.download_button(label, content, name, on_click="ignore", **look)


def _logged(name: str, details: About, records: bool) -> str:
    """The filter's fields but not its values, which could pick out a person."""
    where = details.get("where")
    fields = dict.fromkeys(text.partition("=")[0] for text in where) if isinstance(where, list) else {}
    fields |= {"place": None} if details.get("place") else {}
    parts = {
        "holds records": records,
        f"from version {details.get('version')}": "version" in details,
        f"filtered by {', '.join(fields)}": fields,
    }
    return ", ".join([name, *(words for words, applies in parts.items() if applies)])


def download_table(
    frame: pd.DataFrame, stem: str, details: About, *, label: str = "Download", records: bool = False
) -> None:
    kinds = ["csv", "xlsx", *(["geojson"] if {"longitude", "latitude"} <= set(frame.columns) else [])]
    formats = writers(Workspace.open()) | {"geojson": partial(write_geojson, shapes="outline")}
    _menu(
        label,
        lambda: nullcontext(rows_of_frame(frame)),
        {kind: formats[kind] for kind in kinds},
        stem,
        details,
        records,
    )


def download_records(selection: Selection, stem: str, *, label: str = "Download", **settings: object) -> None:
    kinds = ["csv", *(["xlsx"] if total(selection) <= MOST_XLSX_ROWS else [])]
    kinds += ["geojson"] if selection.version.has("longitude") else []
    formats = writers(Workspace.open())
    _menu(
        label,
        lambda: all_records(selection),
        {kind: formats[kind] for kind in kinds},
        stem,
        about(selection, **settings),
        records=True,
    )


def _menu(
    label: str, source: Source, formats: Mapping[str, Callable[..., None]], stem: str, details: About, records: bool
) -> None:
    if records and not access.may("records"):
        return
    with st.popover(label, icon=":material/download:", type="tertiary"):
        with st.container(horizontal=True):
            for kind, writer in formats.items():
                content = partial(_content, source, writer, details)
                key = f"download:{stem}:{kind}"
                download_file(TITLES[kind], content, stem, kind, details=details, records=records, key=key, icon=None)
        if made_from := "; ".join(f"{key} {_shown(value)}" for key, value in details.items() if value):
            st.caption(plain(f"Made from {made_from}"))


def _shown(value: object) -> str:
    return ", ".join(map(str, value)) if isinstance(value, list) else "" if value is True else str(value)


def _content(source: Source, writer: Callable[..., None], details: About) -> bytes:
    sink = io.BytesIO()
    with source() as records:
        writer(records, sink, details)
    return sink.getvalue()
