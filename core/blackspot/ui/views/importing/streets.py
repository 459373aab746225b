"""The offer of streets to a dataset that has places and no roads: a download or a file, in one step."""

from typing import Any
from urllib.parse import urlsplit

import streamlit as st

from blackspot.errors import BlackspotError, ChoiceError
from blackspot.records.layers import TITLES
from blackspot.records.version import Version
from blackspot.store.workspace import Workspace
from blackspot.ui.frame import explained
from blackspot.ui.state.cache import cached
from blackspot.ui.widgets.confirming import confirmed
from blackspot.ui.widgets.text import for_the_page, plain

_IMPORTED, _ADDED = "streets_imported", "streets_added"


def note_import(dataset: str) -> None:
    st.session_state[_IMPORTED] = dataset


def streets_after_import(version: Version) -> None:
    """For the page on which an import ends. Only the user who imported sees it, until they answer."""
    if st.session_state.get(_IMPORTED) != version.dataset:
        return
    if st.session_state.pop(_ADDED, None) == version.dataset and version.layer("roads"):
        st.success(_found(version), icon=":material/add_road:")
        del st.session_state[_IMPORTED]
    elif lacks_streets(version):
        offer_streets(Workspace.open(), version, on_its_own=True)


def lacks_streets(version: Version) -> bool:
    return version.has("longitude") and not version.layer("roads") and not version.manifest.synthetic


def offer_streets(workspace: Workspace, version: Version, *, on_its_own: bool = False) -> None:
    """`on_its_own` adds a place to drop a file, and a way to decline, for a page that has neither."""
    from blackspot.layers.osm import overpass

    with st.container(border=True, gap="small"):
        st.markdown(f"**Add streets to “{plain(version.dataset)}”**, to name its junctions and draw them on its maps.")
        row, below = st.container(horizontal=True, vertical_alignment="center"), st.container()
        try:
            request = cached(overpass.request_for, version.as_imported())
            host = plain(urlsplit(overpass.server()).hostname or "")
            about = f"A download tells {host} only a rough box of {request.km2:,.0f} km², and no crash's position."
        except BlackspotError as error:
            request, about = None, for_the_page(error)
        below.caption(about)
        lost, uploads = _at_stake(workspace, version), []
        with row:
            look: dict[str, Any] = {"type": "primary", "disabled": not request, "ask_in": below}
            asked = confirmed("Download from OpenStreetMap", lost, key="get_streets", yes="Download anyway", **look)
        if on_its_own and not lost:  # or else a file goes under Map layers, which asks first
            label = "An .osm.pbf or .osm extract, Geofabrik's shapefiles, or your own centre lines"
            uploads = row.popover("Use a file").file_uploader(label, accept_multiple_files=True, key="street_files")
        if on_its_own:
            row.button("Not now", type="tertiary", on_click=lambda: st.session_state.pop(_IMPORTED, None))
        if asked or uploads:
            with below, explained():
                _download(workspace, version.dataset) if asked else _add(workspace, version.dataset, uploads)
                st.session_state[_ADDED] = version.dataset
                st.rerun()


def _at_stake(workspace: Workspace, version: Version) -> list[str]:
    """New layers label the saved fields afresh, and OpenStreetMap's landmarks replace others of their kinds."""
    from blackspot.review.register import resting_on_saved_fields  # late, as the first page would wait for it

    lost = resting_on_saved_fields(workspace, version, [field.name for field in version.saved_fields])
    if landmarks := version.layer("landmarks"):
        return [f"Landmarks from {landmarks.source}, of the kinds that OpenStreetMap has here", *lost]
    return lost


def _download(workspace: Workspace, dataset: str) -> None:
    from blackspot.layers.osm.overpass import download_streets

    bar = st.progress(0.0, "Connecting")
    try:
        download_streets(workspace, dataset, progress=bar.progress)
    finally:
        bar.empty()


def _add(workspace: Workspace, dataset: str, uploads: list) -> None:
    """Nothing is asked first, so only streets are taken: any other layer might replace one."""
    from blackspot.ingest.reading.archives import File
    from blackspot.layers import adding
    from blackspot.layers.source import Options
    from blackspot.store.persistence.overlays import layers_of

    with st.spinner("Matching the crashes to the streets"):
        found = adding.read_for(workspace, dataset, [File(each.name, each.getvalue()) for each in uploads])
        settings = layers_of(workspace, dataset)[1]
        prepared = adding.prepare(workspace, dataset, found, Options(), settings)
        if {each.layer.kind for each in prepared} - {"landmarks"} != {"roads"}:
            raise ChoiceError("Drop only streets here. Other layers are added on the Import page, under Map layers.")
        adding.save(workspace, dataset, prepared, settings)


def _found(version: Version) -> str:
    from blackspot.layers.overlay import findings
    from blackspot.layers.report import described

    said = findings(version).of
    return "\n\n".join(
        f"**{TITLES[layer.kind]}:** " + plain(" ".join([f"{described(layer)}.", *said[layer.kind].sentences[:2]]))
        for layer in (version.layer("roads"), version.layer("landmarks"))
        if layer
    )
