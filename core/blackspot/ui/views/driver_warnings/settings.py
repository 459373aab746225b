"""The site's settings, as they are saved with the dataset."""

from functools import partial

import streamlit as st

from blackspot.driver_warnings.publishing import with_zone
from blackspot.driver_warnings.saved import save_settings, saved_settings
from blackspot.driver_warnings.settings import METHODS, NO_WEATHER, Settings
from blackspot.driver_warnings.wording import TEMPLATES, amendments_in
from blackspot.errors import BlackspotError
from blackspot.records.selection import Selection
from blackspot.records.version import Version
from blackspot.spots.find import MOST_SPOTS, RADIUS_LIMITS_M
from blackspot.spots.methods import methods_for
from blackspot.store.workspace import Workspace
from blackspot.ui.views.driver_warnings.choosing import language_names
from blackspot.ui.widgets.downloads import download_file
from blackspot.ui.widgets.text import plain
from blackspot.workflows.local_time import time_zone


def site_settings(version: Version) -> Settings:
    saved = saved_settings(Workspace.open(), version.dataset)
    with st.popover("Settings", icon=":material/tune:", type="tertiary"):
        with st.container(width=640):
            _form(version, saved)
        with st.container(horizontal=True):
            offer = partial(download_file, suffix="toml", details={}, records=False, type="tertiary")
            offer("Templates to edit", TEMPLATES.read_bytes, "wording")
            if saved.wording:
                offer("Your saved wording", saved.wording.encode, "own wording")
    return with_zone(saved, version)


def _form(version: Version, saved: Settings) -> None:
    first, second, third = st.columns(3)
    least_m, most_m = map(float, RADIUS_LIMITS_M)
    names = language_names(saved.wording)
    typed = {
        "top": first.number_input("Number of spots", 1, MOST_SPOTS, saved.top),
        "radius_m": second.number_input("Radius in metres", least_m, most_m, float(saved.radius_m), 10.0, "%g"),
        "experts_language": third.selectbox(
            "Experts write in", names, list(names).index(saved.experts_language), names.__getitem__
        ),
    }
    offered = methods_for(Selection(version)).keys() | {METHODS[0], saved.method}
    if len(kinds := [name for name in METHODS if name in offered]) > 1:
        labels = {"coverage": "Circles of that radius", "junctions": "Junctions", "sections": "Sections"}
        typed["method"] = st.radio("Warn of", kinds, kinds.index(saved.method), labels.__getitem__, horizontal=True)
    left, right = st.columns(2)
    title = left.text_input("Name that drivers see", saved.title, 60, placeholder=version.dataset)
    zone = right.text_input("Time zone", saved.time_zone, placeholder=time_zone(version))
    address = left.text_input("Address where it will be hosted", saved.address, placeholder="https://")
    weather = right.text_input(
        f"Weather service, or {NO_WEATHER}",
        saved.weather,
        help="Open-Meteo is free for non-commercial use only. A firm needs its paid address, or its own server.",
    )
    # Its key changes with what is saved, so that no file is left in it.
    key = f"warnings:{version.dataset}:{hash(saved)}"
    upload = st.file_uploader("Your own wording", type="toml", max_upload_size=1, key=key)
    with st.container(horizontal=True, vertical_alignment="center"):
        pressed = st.button("Save", type="primary", help="For this page and for `blackspot publish`.")
        kept = saved.wording if saved.wording and st.checkbox("Keep your saved wording", value=True) else ""
    if pressed:
        try:
            chosen = saved.changed(
                **typed,
                title=title.strip(),
                time_zone=zone.strip(),
                address=address.strip(),
                weather=weather.strip() or NO_WEATHER,
                wording=amendments_in(upload.name, upload.getvalue()) if upload else kept,
            )
            save_settings(Workspace.open(), version.dataset, chosen)
        except BlackspotError as error:
            st.error(plain(str(error)))
        else:
            st.rerun()
