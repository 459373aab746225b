"""Buttons that print a Report."""

from collections.abc import Callable
from functools import partial

import streamlit as st

from blackspot.report.document import Report
from blackspot.report.rendering import FORMATS
from blackspot.store.export import About
from blackspot.ui.downloads import download_file


def report_buttons(make: Callable[[], Report], stem: str, details: About, *, records: bool) -> None:
    """One for each format. Nothing is written until one is pressed."""
    for suffix in FORMATS:
        content = partial(_content, make, suffix)
        download_file(suffix.upper(), content, stem, suffix, details=details, records=records)


def print_menu(label: str, make: Callable[[], Report], stem: str, details: About, *, records: bool) -> None:
    with st.popover(label, icon=":material/print:", type="tertiary"), st.container(horizontal=True):
        report_buttons(make, stem, details, records=records)


def _content(make: Callable[[], Report], suffix: str) -> bytes:
    return FORMATS[suffix](make())
