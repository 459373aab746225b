"""The ranked list beside its map. A click on either chooses a spot."""

from collections.abc import Iterable, Mapping, Sequence
from functools import partial
from typing import Any

import pandas as pd
import streamlit as st

from blackspot.charts import maps
from blackspot.charts.spot_shapes import outlines
from blackspot.geo.boxes import Bounds, padded
from blackspot.spots.find import Spot
from blackspot.spots.patterns import Pattern
from blackspot.spots.screening.ranking import Screening
from blackspot.spots.screening.table import headings, how_to_read, likely_rank, screened_rows
from blackspot.store.export import about
from blackspot.store.queries.cells import by_place_only, cells
from blackspot.ui.state import address
from blackspot.ui.state.cache import cached
from blackspot.ui.widgets.downloads import download_table
from blackspot.ui.widgets.maps import draw_map
from blackspot.ui.widgets.patterns import pattern_frame
from blackspot.ui.widgets.text import plain

# In pixels. `_ROW` is what a page has on a screen of 1280, and `_MARGINS` are a table's tick boxes and scroll bar.
_ROW, _GAP, _MARGINS, _PADDING = 950, 16, 40, 16
_LETTER, _CAPITAL = 5.8, 8.2
_MAP_WIDTHS, _LEAST_NAME = (220, 380), 240
_WIDTHS = {
    "rank": 42,
    "ksi": 48,
    "score": 50,
    "likely_rank": 80,
    "course": 74,
    "casualties": 76,
    "most_in_one_crash": 88,
}
_AROUND_M = 300
_SHORT = {"Fatal or serious": "KSI"}


def ranking(screening: Screening, patterns: Sequence[Pattern], spot: Spot) -> None:
    found, rows = screening.spot_list, pd.DataFrame(screened_rows(screening, patterns))
    selection, details = found.selection, about(found.selection, **screening.listing.recipe())
    titles = headings(screening) | {"patterns": "Patterns"}
    if "score" in titles and rows["score"].eq(rows["crashes"]).all():
        del titles["score"]  # the names need the room more
    widths = _widths(titles, rows["name"])
    table_px = sum(widths.values()) + _MARGINS
    # The row wraps, so the map goes below a table whose columns need the room.
    row = st.container(horizontal=True)
    with row.container(width=table_px):
        _table(screening, rows, spot, titles, widths)
    if found.method != "posts":
        left_px, (least_px, most_px) = _ROW - _GAP - table_px, _MAP_WIDTHS
        map_px = min(left_px, most_px) if left_px >= least_px else most_px
        with row.container(width=map_px):
            context = maps.faint_crashes(cached(cells, by_place_only(selection), most=12_000))
            layers = [context, *outlines(found.spots, spot), *maps.spot_markers(found.spots, spot)]
            marked = (spot, *found.spots)
            draw_map(
                selection,
                layers,
                "Map of the black spots",
                size_px=(map_px, 300),
                close_up=_around(found.spots) if found.is_of_streets else None,
                spots=marked,
                on_click=_marker_clicked,
            )
    with row.container(width=_ROW - _GAP - _MAP_WIDTHS[1]):
        with st.container(horizontal=True):
            download_table(rows, "black spots", details, label="Download the list")
            download_table(pattern_frame(patterns), "patterns", details, label="Download all patterns")
        st.caption(plain(how_to_read(screening)))


def _around(spots: Sequence[Spot]) -> Bounds:
    """The ground of these spots, since streets may cover only a part of the crashes'."""
    east, north = [spot.longitude for spot in spots], [spot.latitude for spot in spots]
    return padded((min(east), min(north), max(east), max(north)), _AROUND_M)


def _widths(titles: Mapping[str, str], names: Iterable[str]) -> dict[str, int]:
    """The place's column is as wide as the longest name, up to what the other columns leave beside the map.

    If that would cut names very short, it takes the whole row instead.
    """
    widths = {name: _WIDTHS.get(name, 62) for name in titles if name != "name"}
    lengths = (sum(_CAPITAL if c.isupper() else _LETTER for c in name) for name in (titles["name"], *names))
    needed = round(max(lengths)) + _PADDING
    whole_row = _ROW - _MARGINS - sum(widths.values())
    beside_map = whole_row - _GAP - _MAP_WIDTHS[0]
    return widths | {"name": min(needed, beside_map if beside_map >= _LEAST_NAME else whole_row)}


def _table(
    screening: Screening, rows: pd.DataFrame, spot: Spot, titles: Mapping[str, str], widths: Mapping[str, int]
) -> None:
    shown = rows.assign(likely_rank=list(map(likely_rank, screening.figures)))[list(titles)]
    formats = {name: own for name, (_, own) in screening.listing.ranking.columns.items() if own}
    columns = {
        name: st.column_config.NumberColumn(title, width=widths[name], format=formats[name])
        if name in formats
        else st.column_config.Column(
            _SHORT.get(title, title), width=widths[name], help=title if title in _SHORT else None
        )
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
