"""Black spots: the ranked list beside its map, and what is unusual at the chosen one."""

from functools import partial
from typing import Any

import pandas as pd
import streamlit as st

from blackspot.charts import maps
from blackspot.errors import MissingDataError
from blackspot.review.claims import Place, pattern_claim, spot_claim
from blackspot.shipped import APP_FOLDER
from blackspot.spots.find import MOST_SPOTS, RADIUS_LIMITS_M, find_spots
from blackspot.spots.patterns import find_patterns
from blackspot.spots.profile import spot_names, spot_profile
from blackspot.spots.report import coverage_sentence, spot_rows
from blackspot.store.cells import cells, surroundings
from blackspot.store.counts import worst_crashes
from blackspot.store.export import about
from blackspot.ui import address
from blackspot.ui.cache import cached
from blackspot.ui.choices import number_in_address
from blackspot.ui.downloads import download_table
from blackspot.ui.evidence import send_button
from blackspot.ui.figures import close_up, draw_map
from blackspot.ui.frame import selected_crashes
from blackspot.ui.patterns import caveat_list, pattern_frame, pattern_list, profile_frame, profile_table
from blackspot.ui.records import crash_table
from blackspot.ui.text import plain

COLUMNS = {
    "rank": st.column_config.NumberColumn("Rank", width=45),
    "name": st.column_config.TextColumn("Place", width=160),
    "crashes": st.column_config.NumberColumn("Crashes", width=64),
    "ksi": None,
    "patterns": st.column_config.NumberColumn("Patterns", width=64),
    "score": st.column_config.NumberColumn(
        "Score", width=50, format="%.1f", help="The smoothed count that sets the rank."
    ),
}


def row_clicked(shown_row: int) -> None:
    """Streamlit also calls this when only the map or the filter was used, with the row that is chosen already."""
    picked = st.session_state["ranking"]["selection"]
    if rows := [row for row in (*(row for row, _ in picked.get("cells", ())), *picked["rows"]) if row != shown_row]:
        address.put("spot", str(rows[0] + 1))


def marker_clicked(objects: dict[str, list[dict[str, Any]]]) -> None:
    for markers in objects.values():
        address.put("spot", str(markers[0]["rank"]))


with st.container(horizontal=True, vertical_alignment="center", horizontal_alignment="distribute"):
    st.title("Black spots", anchor=False, width="content")
    with st.popover("Settings", icon=":material/tune:", type="tertiary"):
        top = number_in_address("Number of spots", "top", 100, 1, MOST_SPOTS, step=10, resets="spot")
        radius_m = number_in_address(
            "Radius in metres", "radius", 50, *map(int, RADIUS_LIMITS_M), step=10, resets="spot"
        )
        st.caption(
            "Discs are placed to cover as much as they can of a smoothed density of crashes. They never overlap."
        )

selection, settings = selected_crashes(), {"top": top, "radius_m": radius_m}
with st.spinner("Finding black spots"):
    found = cached(find_spots, selection, top=top, radius_m=radius_m)
    if not found.spots:
        raise MissingDataError(coverage_sentence(found))
    patterns, names = cached(find_patterns, found), cached(spot_names, found)
spot = next((spot for spot in found.spots if str(spot.rank) == address.get("spot")), found.spots[0])
known = selection.version.manifest.years
period = "-".join(dict.fromkeys(str(min(max(year, known[0]), known[-1])) for year in selection.filter.years or ()))
st.markdown(f"**{period and f'{period}: '}{plain(coverage_sentence(found))}**")
worst = worst_crashes(selection)

ranking = pd.DataFrame(spot_rows(found, names, patterns))
left, right = st.columns([3, 4])
with left:
    context = maps.faint_crashes(cached(cells, surroundings(selection), most=12_000))
    layers = [context, *maps.spot_markers(found.spots, spot, names)]
    draw_map(selection, layers, "Map of the black spots", size_px=(400, 350), on_click=marker_clicked)
with right:
    st.session_state["ranking"] = {"selection": {"rows": [spot.rank - 1], "cells": []}}
    shown = [name for name in COLUMNS if {"name": any(names.values()), "ksi": worst}.get(name, True)]
    st.dataframe(
        ranking,
        height=300,
        hide_index=True,
        column_order=shown,
        column_config=COLUMNS | {"ksi": st.column_config.NumberColumn(worst, width=104)},
        key="ranking",
        on_select=partial(row_clicked, spot.rank - 1),
        selection_mode=["single-row", "single-cell"],
        alt="Black spots by rank",
    )
    with st.container(horizontal=True):
        download_table(ranking, "black spots", about(selection, **settings), label="Download the list")
        download_table(pattern_frame(patterns), "patterns", about(selection, **settings), label="Download all patterns")

own, place = [pattern for pattern in patterns if pattern.spot == spot.rank], Place.of(spot, names[spot.rank])
with st.container(horizontal=True, vertical_alignment="center"):
    st.header(f"Spot {spot.rank}" + (f": {plain(place.name)}" if place.name else ""), anchor=False)
    link = address.shared() | {"spot": [str(spot.rank)], "radius": [str(radius_m)]}
    link |= {"years": [period]} if period else {}
    st.page_link(APP_FOLDER / "pages/rules.py", label="Rules in this spot", icon=":material/rule:", query_params=link)
    claims = [spot_claim(selection, place), *(pattern_claim(selection, p, place) for p in own if not p.echo)]
    label = f"Send this spot{' and its patterns' if own else ''} for review"
    send_button(label, selection.version, claims, key="send_spot")
left, right = st.columns([3, 2])
with left:
    centre = f"{spot.latitude:.5f}, {spot.longitude:.5f}"
    of_them = f", {spot.ksi:,} of them {worst.lower()}," if worst else ""
    st.markdown(f"{spot.crashes:,} crashes{of_them} within {radius_m} m of {centre}.")
    profile = cached(spot_profile, selection, spot)
    if own:
        st.subheader("What is unusual here", anchor=False)
        pattern_list(own)
    else:
        st.markdown("**Nothing stands out beyond chance here.** This is the plain profile of its crashes.")
    caveat_list(selection, (name for pattern in own for name in pattern.conditions))
    with st.expander("Plain profile, not tested against chance", type="compact") if own else st.container():
        profile_table(profile_frame(profile))
        download_table(profile_frame(profile), f"spot {spot.rank} profile", about(selection, **settings))
    if profile.features:
        st.caption(plain(" · ".join(f"{feature.label}: {feature.value}" for feature in profile.features)))
with right:
    close_up(selection, spot)

st.subheader("Its crashes", anchor=False)
crash_table(selection.among(spot.members), f"spot {spot.rank} crashes", spot=spot.rank, **settings)
