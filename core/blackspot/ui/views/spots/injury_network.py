"""The high-injury network's tab."""

import numpy as np
import streamlit as st

from blackspot.charts.spot_curves import network_curves
from blackspot.charts.spot_shapes import network_lines
from blackspot.errors import MissingDataError
from blackspot.records.selection import Selection
from blackspot.spots.injury_network import injury_network
from blackspot.store.export import about
from blackspot.trends.trend import worst_counted
from blackspot.ui.state.cache import cached
from blackspot.ui.state.widgets import bound
from blackspot.ui.widgets.downloads import download_table
from blackspot.ui.widgets.figures import chart
from blackspot.ui.widgets.maps import draw_map, steady_frame
from blackspot.ui.widgets.text import plain

_MAP_PX = (560, 400)


def injury_network_tab(selection: Selection) -> None:
    shares, dataset = st.session_state.setdefault("injury_network_shares", {}), selection.version.dataset
    percent = shares.get(dataset, 50)
    try:
        network = cached(injury_network, selection, share=percent / 100)
    except MissingDataError as error:
        st.info(plain(error))
        return
    st.markdown(f"**{plain(network.finding)}** {plain(network.later_words)} {plain(network.unmatched_words)}")
    left, right = st.columns([3, 2])
    if selection.version.has("longitude") and network.sections:
        with left:
            corners = np.concatenate([section.line for section in network.sections])
            (west, south), (east, north) = (
                (corners.min(axis=0) - 0.002).tolist(),
                (corners.max(axis=0) + 0.002).tolist(),
            )
            draw_map(
                selection,
                [network_lines(network.sections)],
                "Map of the high-injury network",
                size_px=_MAP_PX,
                close_up=steady_frame("injury_network_frame", (west, south, east, north), _MAP_PX),
            )
    with right:
        chart(network_curves(network), f"Share of {selection.count} against share of road length")
    table = network.table()
    with st.container(horizontal=True, vertical_alignment="bottom"):
        binding = bound("injury_network_share", percent, lambda new: shares.update({dataset: new}))
        st.slider(f"Share of {network.subject} to take in", 10, 90, step=5, format="%d%%", width=320, **binding)
        download_table(
            table, "high-injury network", about(selection, share=percent / 100), label="Download the network"
        )
    st.caption(
        "Sections begin and end where crashes thin out, and are ranked by crashes a kilometre, "
        "with a fatal crash counted five times and a serious one three."
    )
    worst = worst_counted(selection)
    columns = {"rank": "Rank", "road": "Road", "length_m": "Metres", "crashes": "Crashes"}
    if selection.counts_casualties:
        columns |= {"casualties": "Casualties"} | ({"ksi_casualties": worst} if worst else {})
    elif worst:
        columns["ksi"] = worst
    st.dataframe(table[list(columns)], hide_index=True, column_config=columns, height=285, alt="The network's sections")
