"""What surrounds every page: the choice of dataset, the shared filter, and the handling of users' mistakes."""

from collections.abc import Iterator
from contextlib import contextmanager

import streamlit as st
from streamlit.navigation.page import StreamlitPage

from blackspot.errors import BlackspotError, MissingDataError
from blackspot.records.selection import Selection
from blackspot.records.version import Version
from blackspot.shipped import APP_FOLDER
from blackspot.store.counts import total
from blackspot.store.workspace import DEMO, Workspace
from blackspot.ui import address
from blackspot.ui.cache import cached
from blackspot.ui.filters import bound, filter_widgets, selection_from_address
from blackspot.ui.records import find_by_reference
from blackspot.ui.text import for_the_page, plain
from blackspot.workflows.demo.dataset import open_dataset

# Drawn here, because a Material icon as the page's icon is fetched from Google.
ICON = """<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 32 32">
<circle cx="16" cy="16" r="15" fill="#E69F00"/><circle cx="16" cy="16" r="8" fill="#1B1F24"/></svg>"""
_NARROW_MARGINS = "<style>[data-testid=stMainBlockContainer] { padding-inline: 2rem }</style>"
WITHOUT_DATASET = ("import",)
WITHOUT_FILTER = ("quality", "groupings", "review")
LATEST_YEARS = {"black_spots": 5, "site": 5}


def show(page: StreamlitPage) -> None:
    st.logo(ICON)
    st.html(_NARROW_MARGINS)
    address.read_url(page.url_path)
    with explained():
        if page.url_path in WITHOUT_DATASET or _sidebar(Workspace.open(), page.url_path):
            address.write_url()
            page.run()


@contextmanager
def explained() -> Iterator[None]:
    """A mistake, or a field that the dataset lacks, ends this part of the page with a plain message."""
    try:
        yield
    except MissingDataError as error:
        st.info(for_the_page(error))
    except BlackspotError as error:
        st.error(for_the_page(error))


def selected_crashes() -> Selection:
    """The shared Selection, for a page that has nothing to show when it is empty."""
    selection = address.selection()
    if not cached(total, selection):
        raise MissingDataError("No crash matches the filter. Choose more years, or remove a condition on the left.")
    return selection


def _sidebar(workspace: Workspace, page: str) -> bool:
    """False if the address asks for something that is not there; the page then says so and offers a way out."""
    names = [*(name for name in workspace.datasets() if name != DEMO), DEMO]
    name = address.get("dataset") or names[0]
    choice = bound("dataset_choice", name if name in names else None, address.open_dataset)
    st.sidebar.selectbox("Dataset", names, format_func=lambda n: "demo (synthetic town)" if n == DEMO else n, **choice)
    try:
        version = _version(workspace, name)
        selection = selection_from_address(workspace, version, LATEST_YEARS.get(page))
    except BlackspotError as error:
        st.error(f"This view cannot be shown. {plain(error)}")
        st.button("Start again", on_click=address.open_dataset, args=(name if name in names else names[0],))
        return False
    if not address.get("dataset"):
        address.name_dataset(name)
    address.set_selection(selection)
    with st.sidebar:
        if page not in WITHOUT_FILTER:
            with explained():
                filter_widgets(workspace, selection)
        find_by_reference(selection)
        if version.manifest.credit:
            st.caption(f"Source: {plain(version.manifest.credit)}")
    if version.manifest.synthetic:
        with st.container(horizontal=True, vertical_alignment="center"):
            st.badge("Synthetic data: the town and its crashes are invented", color="orange", icon=":material/science:")
            if names == [DEMO]:
                st.page_link(
                    APP_FOLDER / "pages/import_files.py", label="Import your own records", icon=":material/upload:"
                )
    return True


def _version(workspace: Workspace, name: str) -> Version:
    with st.spinner("Building the demo town"):
        return open_dataset(workspace, name)
