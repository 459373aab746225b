"""The Import page's map layers: adding them to a dataset, and what they did for its crashes."""

from collections.abc import Mapping, Sequence
from functools import partial

import streamlit as st
from streamlit.runtime.uploaded_file_manager import UploadedFile

from blackspot.charts import maps
from blackspot.charts.tiles import NO_TILES, tile_setting
from blackspot.errors import DecisionNeededError
from blackspot.ingest.reading.archives import File
from blackspot.layers import adding, report
from blackspot.layers.features import Features
from blackspot.layers.overlay import findings
from blackspot.layers.source import Options, usual_headers
from blackspot.quality.gaps import MOST_LISTED
from blackspot.records.layers import KINDS, TITLES, Kind, Settings
from blackspot.records.selection import Selection
from blackspot.records.version import Version
from blackspot.review.register import resting_on_saved_fields
from blackspot.store.export import about
from blackspot.store.persistence.overlays import layers_of, save_settings
from blackspot.store.queries.cells import bounds
from blackspot.store.workspace import DEMO, Workspace
from blackspot.ui.frame import explained
from blackspot.ui.state import address
from blackspot.ui.state.cache import cached
from blackspot.ui.views.importing.streets import lacks_streets, offer_streets
from blackspot.ui.widgets.confirming import confirmed
from blackspot.ui.widgets.downloads import download_table
from blackspot.ui.widgets.maps import show_deck
from blackspot.ui.widgets.text import for_the_page, plain
from blackspot.workflows.demo.dataset import open_dataset

_FILES, _PREPARED, _ROUND = "layer_files", "layer_prepared", "layer_round"


def layers_section(workspace: Workspace) -> None:
    names = [*(name for name in workspace.datasets() if name != DEMO), DEMO]
    left, right = st.columns([3, 2])
    uploads = left.file_uploader(
        "Drop streets, landmarks, squares, flows or areas: .osm.pbf, GeoJSON, shapefile, GeoPackage, KML or a table",
        accept_multiple_files=True,
        key=f"layer_uploads:{st.session_state.get(_ROUND, 0)}",  # a new key empties it
    )
    current = names.index(chosen) if (chosen := address.get("dataset") or "") in names else 0
    name = right.selectbox("Dataset", names, current, key="layer_dataset")
    with st.spinner("Joining the layers to the crashes"):
        version = open_dataset(workspace, name)
    if uploads:
        with explained():
            _offer(workspace, version, _read(workspace, version, uploads))
    else:
        st.session_state.pop(_FILES, None)
        st.session_state.pop(_PREPARED, None)
        if lacks_streets(version):
            offer_streets(workspace, version)
    if version.overlay is None:
        st.caption(
            "Squares place crashes that have only a map code. Road links name them and allow ranking by road. Flows "
            "give crash rates. Areas become a filter and a map."
        )
        with explained():
            _settings(workspace, name)
        return
    _layers(workspace, version)


def _read(workspace: Workspace, version: Version, uploads: Sequence[UploadedFile]) -> list[Features]:
    key = (version.dataset, version.number, [upload.file_id for upload in uploads])
    if st.session_state.get(_FILES, (None,))[0] != key:
        with st.spinner("Reading the files"):
            files = [File(each.name, each.getvalue()) for each in uploads]
            st.session_state[_FILES] = (key, adding.read_for(workspace, version.dataset, files))
    return st.session_state[_FILES][1]


def _offer(workspace: Workspace, version: Version, found: list[Features]) -> None:
    place = st.container()
    options, settings = _options(found), layers_of(workspace, version.dataset)[1]
    with place, explained():
        key = (found, version, options, settings)
        if st.session_state.get(_PREPARED, (None,))[0] != key:
            try:
                with st.spinner("Checking the layers"):
                    st.session_state[_PREPARED] = (
                        key,
                        adding.prepare(workspace, version.dataset, found, options, settings),
                    )
            except DecisionNeededError as question:
                st.warning(plain(f"{question.question} Choose under “Reading options”."))
                return
        prepared = st.session_state[_PREPARED][1]
        for each in prepared:
            layer = each.layer
            replaces = [f"It replaces {each.replaces}."] if each.replaces else []
            details = " ".join([f"{report.described(layer)}.", report.columns_read(layer), *layer.notes, *replaces])
            st.markdown(f"**{TITLES[layer.kind]}:** {plain(details)}")
        lost = partial(_lost, workspace, version, {each.layer.kind: each.replaces for each in prepared})
        if confirmed(f"Add to “{plain(version.dataset)}”", lost, key="add_layers", yes="Add it anyway", type="primary"):
            with st.spinner("Joining the layers to the crashes"):
                adding.save(workspace, version.dataset, prepared, settings)
            st.session_state[_ROUND] = st.session_state.get(_ROUND, 0) + 1
            address.open_dataset(version.dataset)
            st.rerun()


def _lost(workspace: Workspace, version: Version, sources: Mapping[Kind, str]) -> list[str]:
    """Any change of layers labels the saved fields afresh, and a claim holds only for its own labels."""
    going = [
        f"The layer “{TITLES[kind]}” from {source}, and the fields that it gives the crashes"
        for kind, source in sources.items()
        if source
    ]
    return going + resting_on_saved_fields(workspace, version, [field.name for field in version.saved_fields])


def _options(found: Sequence[Features]) -> Options:
    headers = list(dict.fromkeys(header for features in found for header in features.columns))
    with st.expander("Reading options"):
        with st.container(horizontal=True):
            kind = st.selectbox("Kind of layer", KINDS, None, TITLES.__getitem__, placeholder="Work it out")
            crs = st.text_input("Coordinate system", placeholder="As in the file, or such as EPSG:27700")
            ways = {"hourly": "Vehicles an hour", "totals": "Totals for each period"}
            flows_are = st.selectbox("Flows are", ("hourly", "totals"), None, ways.__getitem__, placeholder="Ask me")
        meanings = st.multiselect("Columns to name by hand", usual_headers(), placeholder="None")
        with st.container(horizontal=True):
            columns = {meaning: st.selectbox(meaning, headers, None, placeholder="None") or "" for meaning in meanings}
    return Options(kind=kind, crs=crs.strip() or None, columns=columns, flows_are=flows_are)  # type: ignore[arg-type]


def _layers(workspace: Workspace, version: Version) -> None:
    assert version.overlay
    left, right = st.columns([3, 2])
    for layer in version.overlay.layers:
        with left.container(border=True, gap=None):
            row, below = st.container(horizontal=True, vertical_alignment="center"), st.container()
            with row:
                st.markdown(f"**{TITLES[layer.kind]}**&ensp;{plain(report.described(layer))}", width="stretch")
                lost, key = partial(_lost, workspace, version, {layer.kind: layer.source}), f"remove:{layer.kind}"
                if confirmed("Remove", lost, key=key, yes="Remove the layer", ask_in=below, type="tertiary"):
                    adding.remove_layers(workspace, version.dataset, [layer.kind])
                    st.rerun()
            st.markdown(plain(" ".join(findings(version).of[layer.kind].sentences)))
            st.caption(for_the_page(" ".join([report.columns_read(layer), *layer.notes, layer.credit])))
    with right:
        _map(version)
        with explained():
            _settings(workspace, version.dataset)
    lists = {title: frame for title, frame in cached(report.listed, version).items() if len(frame)}
    if lists:
        st.markdown("**Crashes left out or in doubt**, the most severe first")
    for tab, (title, frame) in zip(st.tabs(list(lists)) if lists else (), lists.items(), strict=True):
        with tab:
            st.dataframe(frame, hide_index=True, placeholder="", height=250 if len(frame) > 6 else "auto", alt=title)
            if len(frame) == MOST_LISTED:
                st.caption(f"These are the first {MOST_LISTED:,}. An export of the records has every crash's match.")
            download_table(frame, report.LISTS[title], about(Selection(version)), records=True)


def _map(version: Version) -> None:
    if not version.has("longitude") or (box := cached(bounds, Selection(version))) is None:
        return
    if version.layer("roads") or version.layer("areas"):
        base_map = maps.Backdrop(box, NO_TILES if version.manifest.synthetic else tile_setting(), version)
        show_deck(maps.deck(base_map, [], (420, 300)), height=300, key=f"layers:{box}", alt="The roads and areas")


def _settings(workspace: Workspace, dataset: str) -> None:
    now = layers_of(workspace, dataset)[1]
    with st.expander("Settings"), st.form(f"layer_settings:{dataset}", border=False):
        values = {
            "tolerance_m": st.number_input("Furthest from a link (m)", 1.0, 200.0, now.tolerance_m, 5.0, format="%g"),
            "low_below": st.number_input("Low flow is below (an hour)", 1.0, None, now.low_below, 50.0, format="%g"),
            "high_from": st.number_input("High flow is from (an hour)", 1.0, None, now.high_from, 50.0, format="%g"),
            "link_digits": st.number_input("Digits after the square in a map code", 0, 6, now.link_digits),
        }
        if st.form_submit_button("Save"):
            save_settings(workspace, dataset, Settings.checked(**values))
            st.rerun()
