"""The ranked list beside its map. A click on either chooses a spot."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import pandas as pd
import streamlit as st

from blackspot.charts import maps
from blackspot.charts.spot_shapes import outlines
from blackspot.spots.find import Spot
from blackspot.spots.patterns import Pattern
from blackspot.spots.screening.ranking import Screening
from blackspot.spots.screening.table import headings, how_to_read, likely_rank, screened_rows
from blackspot.store.cells import cells, surroundings
from blackspot.store.export import about
from blackspot.ui import address
from blackspot.ui.cache import cached
from blackspot.ui.downloads import download_table
from blackspot.ui.maps import draw_map
from blackspot.ui.patterns import pattern_frame
from blackspot.ui.text import plain

_WIDTHS = {"rank": 42, "name": 190, "ksi": 100, "likely_rank": 80, "course": 74}
_FORMATS = {"score": "%.1f", "expected": "%.1f", "expected_sd": "%.1f", "excess": "%.1f", "usual": "%.1f"}
_FORMATS |= {"rate": "%.2f", "critical_rate": "%.2f", "q_value": "%.3f", "visitors_expected": "%.1f"}


def ranking(screening: Screening, patterns: Sequence[Pattern], spot: Spot) -> None:
    found, rows = screening.spot_list, pd.DataFrame(screened_rows(screening, patterns))
    selection, details = found.selection, about(found.selection, **screening.listing.recipe())
    if found.method == "posts":
        beside = st.container()
    else:
        left, beside = st.columns([3, 7])
        with left:
            context = maps.faint_crashes(cached(cells, surroundings(selection), most=12_000))
            layers = [context, *outlines(found.spots, spot), *maps.spot_markers(found.spots, spot)]
            draw_map(selection, layers, "Map of the black spots", size_px=(305, 350), on_click=_marker_clicked)
    with beside:
        _table(screening, rows, spot)
        with st.container(horizontal=True):
            download_table(rows, "black spots", details, label="Download the list")
            download_table(pattern_frame(patterns), "patterns", details, label="Download all patterns")
    st.caption(plain(how_to_read(screening)))


def _table(screening: Screening, rows: pd.DataFrame, spot: Spot) -> None:
    titles = headings(screening) | {"patterns": "Patterns"}
    shown = rows.assign(likely_rank=list(map(likely_rank, screening.figures)))[list(titles)]
    columns = {
        name: st.column_config.NumberColumn(title, width=62, format=_FORMATS[name])
        if name in _FORMATS
        else st.column_config.Column(title, width=_WIDTHS.get(name, 62))
        for name, title in titles.items()
    }
    st.session_state["ranking"] = {"selection": {"rows": [spot.rank - 1], "cells": []}}
    st.dataframe(
        shown,
        height=300,
        hide_index=True,
        column_config=columns,
        key="ranking",
        on_select=partial(_row_clicked, spot.rank - 1),
        selection_mode=["single-row", "single-cell"],
        alt="Black spots by rank",
    )


def _row_clicked(shown_row: int) -> None:
    """Streamlit also calls this when only the map or the filter was used, with the row that is chosen already."""
    picked = st.session_state["ranking"]["selection"]
    if rows := [row for row in (*(row for row, _ in picked.get("cells", ())), *picked["rows"]) if row != shown_row]:
        address.put("spot", str(rows[0] + 1))


def _marker_clicked(objects: dict[str, list[dict[str, Any]]]) -> None:
    for markers in objects.values():
        address.put("spot", str(markers[0]["rank"]))
