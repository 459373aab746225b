"""What surrounds every page: the choice of dataset, the shared filter, and the handling of users' mistakes."""

import time
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext

import streamlit as st
from streamlit.navigation.page import StreamlitPage

from blackspot.errors import BlackspotError, ChoiceError, MissingDataError, system_faults
from blackspot.records.selection import Selection
from blackspot.records.version import Version
from blackspot.shipped import APP_FOLDER
from blackspot.store.counts import total
from blackspot.store.results import free_memory
from blackspot.store.selecting import split_condition
from blackspot.store.workspace import DEMO, Workspace
from blackspot.ui.server import access
from blackspot.ui.state import (
    address,
    fresh_downloads,  # noqa: F401 (it acts when imported)
)
from blackspot.ui.state.toasts import show_waiting_toast
from blackspot.ui.state.widgets import belong_to, bound, start_page
from blackspot.ui.widgets.filters import filter_widgets, selection_from_address
from blackspot.ui.widgets.search import search_box
from blackspot.ui.widgets.text import for_the_page, plain
from blackspot.workflows.demo.dataset import open_dataset

# Drawn here, because a Material icon as the page's icon is fetched from Google.
ICON = """<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 32 32">
<circle cx="16" cy="16" r="15" fill="#E69F00"/><circle cx="16" cy="16" r="8" fill="#1B1F24"/></svg>"""
_LONG_RUN_S = 4
WITHOUT_DATASET = ("import", "audit")
WITHOUT_FILTER = ("quality", "groupings", "review")
WITH_COMPARISON = ("", "overview", "heat_map", "black_spots", "site")
ON_LATEST_YEARS = ("black_spots", "site", "programme")
# The pages that can count casualties. The others count crashes, whatever the address says.
WITH_CASUALTIES = ("", "overview", "heat_map", "black_spots", "site", "briefing", "presentation")


def show(page: StreamlitPage) -> None:
    st.logo(ICON)
    if not access.admitted():
        return
    path = page.url_path
    if not path and not access.may(path):
        st.switch_page(APP_FOLDER / "pages/briefing.py")
    address.read_url(path)
    start_page(path)
    show_waiting_toast()
    has_sidebar = False
    with explained():
        if obstacle := Workspace.open().obstacle():  # a download that fails cannot say why
            st.warning(f"The workspace {obstacle}, so nothing can be saved, or downloaded: downloads are logged in it.")
        if not access.may(path):
            st.warning(f"{page.title} is not open to your role.")
            st.page_link(APP_FOLDER / "pages/briefing.py", label="Open the briefing", icon=":material/description:")
        elif path in access.SHARED_PAGES and not access.may("records"):
            _fix_to_shared(Workspace.open())
            address.write_url()
            page.run()
        elif not (has_sidebar := path not in WITHOUT_DATASET) or _sidebar(Workspace.open(), path):
            address.write_url()
            _run(page)
    with st.sidebar if has_sidebar else nullcontext():
        access.account()


def _run(page: StreamlitPage) -> None:
    if page.url_path == "audit":  # it spans datasets. The Import page is not remembered, since its uploads cannot be.
        belong_to("")
    start = time.monotonic()
    try:
        page.run()
    except ChoiceError:
        address.mark_faulty()
        raise
    if time.monotonic() - start > _LONG_RUN_S:
        free_memory()  # a page's variables are left in cycles, and their tables would add to the next page's peak


@contextmanager
def explained() -> Iterator[None]:
    """Show a user's mistake, or a field that the dataset lacks, as a plain message that ends this part of the page."""
    try:
        with system_faults():
            yield
    except MissingDataError as error:
        st.info(for_the_page(error))
    except BlackspotError as error:
        st.error(for_the_page(error))


def explain_escaped(error: Exception) -> bool:
    """Explain an error from a button's callback, such as a full disk. Callbacks run outside `explained`."""
    if not isinstance(error, BlackspotError | OSError | MemoryError):
        return False
    with explained():
        raise error
    st.button("Back to the page")
    return True


def selected_crashes() -> Selection:
    """The shared Selection, for a page that has nothing to show when it is empty."""
    selection = address.selection()
    if not total(selection):
        raise MissingDataError("No crash matches the filter. Choose more years, or remove a condition on the left.")
    return selection


def _fix_to_shared(workspace: Workspace) -> None:
    """What an analyst has shared, whatever the address says: two filters of one's own could single out a crash."""
    from blackspot.workflows.shared_briefing import shared_briefing

    if (shared := shared_briefing(workspace)) is None:
        raise MissingDataError("No briefing has been shared yet. An analyst can share one from the Briefing page.")
    try:
        selection = shared.selection(workspace)
    except BlackspotError as error:  # whose message can list values of the records
        raise MissingDataError(
            "The shared briefing no longer fits its data. Ask an analyst to share it again."
        ) from error
    address.set_selection(selection)
    _say_if_synthetic(selection.version, offer_import=False)


def _sidebar(workspace: Workspace, page: str) -> bool:
    """False if the address asks for something that is not there; the page then says so and offers a way out."""
    names = [*(name for name in workspace.datasets() if name != DEMO), DEMO]
    name = address.get("dataset") or names[0]
    choice = bound("dataset_choice", name if name in names else None, address.open_dataset)
    st.sidebar.selectbox("Dataset", names, format_func=lambda n: "demo (synthetic town)" if n == DEMO else n, **choice)
    belong_to(name)
    try:
        version = _version(workspace, name)
        if not access.may("records"):
            version = version.for_outsiders()
            _require_categories(version)
        selection = selection_from_address(
            workspace, version, on_latest_years=page in ON_LATEST_YEARS, may_count=page in WITH_CASUALTIES
        )
    except BlackspotError as error:
        st.error(f"This view cannot be shown. {plain(error)}")
        st.button("Start again", on_click=address.open_dataset, args=(name if name in names else names[0],))
        return False
    if not address.get("dataset"):
        address.name_dataset(name)
    address.set_selection(selection)
    with st.sidebar.container(gap="xsmall"):
        if access.may("records"):
            search_box(selection)
        if page not in WITHOUT_FILTER:
            with explained():
                if address.get("count") == "casualties" and page not in (*WITH_CASUALTIES, "progress"):
                    st.info("This page does not count casualties: its method is about crashes, or their records.")
                filter_widgets(workspace, selection, compares=page in WITH_COMPARISON, counts=page in WITH_CASUALTIES)
        if version.manifest.credit:
            st.caption(f"Source: {plain(version.manifest.credit)}")
        if version.layer_credit:
            st.caption(f"Map data: {plain(version.layer_credit)}")
    _say_if_synthetic(version, offer_import=names == [DEMO] and access.may("import"))
    return True


def _require_categories(version: Version) -> None:
    """A reference or an exact place in the filter would be a way to look up one crash."""
    if any(map(address.get_all, address.PLACE_KEYS)):
        raise ChoiceError("Only analysts can filter by a place, which could pick out a single crash.")
    whole = Selection(version)
    for text in address.get_all("where"):
        try:
            name, _ = split_condition(text, whole)
        except BlackspotError:  # a grouping's field, or a mistake that the filter itself will name
            continue
        if not whole.filterable[name].countable:
            raise ChoiceError("Only analysts can filter by a field that picks out single crashes.")


def _say_if_synthetic(version: Version, *, offer_import: bool) -> None:
    if version.manifest.synthetic:
        with st.container(horizontal=True, vertical_alignment="center", key="synthetic"):
            st.badge("Synthetic data: the town and its crashes are invented", color="orange", icon=":material/science:")
            if offer_import:
                st.page_link(
                    APP_FOLDER / "pages/import_files.py", label="Import your own records", icon=":material/upload:"
                )


def _version(workspace: Workspace, name: str) -> Version:
    with st.spinner("Building the demo town"):
        return open_dataset(workspace, name)
