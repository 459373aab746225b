"""Download buttons. A file is made when it is asked for, never on each run of a page."""

import codecs
import io
import re
import secrets
from collections.abc import Callable, Mapping
from contextlib import AbstractContextManager, nullcontext
from functools import partial
from typing import Any

import pandas as pd
import pyarrow as pa
import streamlit as st

from blackspot.records.selection import Selection
from blackspot.store import audit
from blackspot.store.counts import total
from blackspot.store.export import MOST_XLSX_ROWS, WRITERS, About, about, write_geojson
from blackspot.store.listing import all_records
from blackspot.store.spreadsheets import rows_of_frame
from blackspot.store.workspace import Workspace
from blackspot.ui import access
from blackspot.ui.cache import cached
from blackspot.ui.text import plain

_TITLES = {"csv": "CSV", "xlsx": "Excel", "geojson": "GeoJSON"}
Source = Callable[[], AbstractContextManager[pa.RecordBatchReader]]


def file_name(stem: str, suffix: str) -> str:
    """Streamlit tells downloads apart by their name and a sample of their bytes, and anyone who knows the resulting
    address can fetch it. The random part makes each one distinct and unguessable."""
    return f"{re.sub(r'[^A-Za-z0-9]+', '-', stem).strip('-').lower()}-{secrets.token_hex(8)}.{suffix}"


def download_file(
    label: str, make: Callable[[], bytes], stem: str, suffix: str, *, details: About, records: bool, **look: Any
) -> None:
    """Every download goes through here. `records` says whether it holds any; `look` is for Streamlit's button."""
    if records and not access.may("records"):
        return
    workspace, address = Workspace.open(), access.user().address

    def content() -> bytes:
        made = make()
        with audit.acting_as(address):
            audit.record(workspace, "download", str(details.get("dataset", "")), f"{stem}.{suffix}")
        return made

    look = {"icon": ":material/download:", "key": f"download:{label}:{stem}:{suffix}"} | look
    st.download_button(label, content, file_name(stem, suffix), on_click="ignore", **look)


def download_table(frame: pd.DataFrame, stem: str, details: About, *, label: str = "Download") -> None:
    kinds = ["csv", "xlsx", *(["geojson"] if {"longitude", "latitude"} <= set(frame.columns) else [])]
    writers = WRITERS | {"geojson": partial(write_geojson, shapes="outline")}
    _menu(label, lambda: nullcontext(rows_of_frame(frame)), {kind: writers[kind] for kind in kinds}, stem, details)


def download_records(selection: Selection, stem: str, *, label: str = "Download", **settings: object) -> None:
    kinds = ["csv", *(["xlsx"] if cached(total, selection) <= MOST_XLSX_ROWS else [])]
    kinds += ["geojson"] if selection.version.has("longitude") else []
    _menu(
        label,
        lambda: all_records(selection),
        {kind: WRITERS[kind] for kind in kinds},
        stem,
        about(selection, **settings),
    )


def _menu(label: str, source: Source, writers: Mapping[str, Callable[..., None]], stem: str, details: About) -> None:
    with st.popover(label, icon=":material/download:", type="tertiary"):
        with st.container(horizontal=True):
            for kind, writer in writers.items():
                name = file_name(f"{details['dataset']} v{details['version']} {stem}", kind)
                content = partial(_content, source, kind, writer, details)
                st.download_button(_TITLES[kind], content, name, key=f"download:{stem}:{kind}", on_click="ignore")
        st.caption(plain("Made from " + "; ".join(f"{key} {_shown(value)}" for key, value in details.items() if value)))


def _shown(value: object) -> str:
    return ", ".join(map(str, value)) if isinstance(value, list) else "" if value is True else str(value)


def _content(source: Source, kind: str, writer: Callable[..., None], details: About) -> bytes:
    sink = io.BytesIO()
    if kind == "csv":
        sink.write(codecs.BOM_UTF8)  # without it, Excel garbles accents
    with source() as records:
        writer(records, sink, details)
    return sink.getvalue()
