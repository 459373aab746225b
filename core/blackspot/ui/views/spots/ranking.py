"""The map beside its ranked list, or above one that has many columns. A click on either chooses a spot."""

from collections.abc import Iterable, Mapping, Sequence
from functools import partial
from typing import Any

import pandas as pd
import streamlit as st

from blackspot.charts import maps
from blackspot.charts.spot_shapes import outlines
from blackspot.geo.boxes import box_of
from blackspot.phrasing.quantities import in_series
from blackspot.records.selection import Selection
from blackspot.sites.countermeasures import countermeasures
from blackspot.sites.diagnosis import busy_places
from blackspot.spots.find import Spot, SpotList
from blackspot.spots.patterns import Pattern, default_variables, find_patterns, pattern_table
from blackspot.spots.screening.ranking import Screening
from blackspot.spots.screening.registry import DEFAULT_RANKING
from blackspot.spots.screening.table import changing_spots, headings, how_to_read, likely_rank, screened_rows
from blackspot.store.export import about
from blackspot.store.queries.cells import Cells, bounds, by_place_only, cells
from blackspot.store.results import is_cached
from blackspot.store.workspace import Workspace
from blackspot.ui.state import address
from blackspot.ui.state.cache import cached, meanwhile
from blackspot.ui.widgets.downloads import download_table
from blackspot.ui.widgets.maps import draw_map
from blackspot.ui.widgets.patterns import pattern_frame
from blackspot.ui.widgets.text import plain

# In pixels. `_ROW` is what a page has on a screen of 1280, and `_MARGINS` are a table's tick boxes and scroll bar.
_ROW, _GAP, _MARGINS, _PADDING = 950, 16, 40, 16
_LETTER, _CAPITAL = 5.8, 8.2
_MAP_PX, _LEAST_MAP_PX, _LEAST_NAME = 540, 430, 165
_HEIGHT, _STACKED_HEIGHT = 440, 340
_WRAPPING_ROW_PX = 65  # Streamlit wraps text only in rows of over 4 rem
_LINES = 2.6  # such a row has three lines, but words do not fill them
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
_MANY_CRASHES = 100_000  # with fewer, patterns are found so soon that a list without them would only flicker
_SHORT = {"Fatal or serious": "KSI"}


def read_ahead(selection: Selection) -> None:
    """Have the queries for the map and the patterns run while the spots are being found."""
    crashes = selection.at("crash")
    meanwhile(
        crashes,
        lambda: _faint_crashes(crashes),
        lambda: cached(bounds, by_place_only(crashes)),
        lambda: pattern_table(crashes, tuple(default_variables(crashes)), crashes.version.has("longitude")),
    )


def ranking(screening: Screening, spot: Spot) -> Sequence[Pattern]:
    """Draw the map and the list, and return the spots' patterns. Among many crashes, neither waits for those."""
    found, rows = screening.spot_list, pd.DataFrame(screened_rows(screening))
    selection, details = found.selection, about(found.selection, **screening.listing.recipe())
    # The model for the diagnosis below is fitted while the map is drawn and the patterns are found.
    meanwhile(selection, lambda: busy_places(selection, countermeasures(Workspace.of(selection.version))))
    titles = headings(screening) | {"patterns": "Patterns"}
    has_map, is_scored = found.method != "posts", screening.listing.rank_by == DEFAULT_RANKING
    folded = {"patterns", "course", *(["score"] if is_scored else [])} if has_map else set()
    if is_scored and "score" in titles and rows["score"].eq(rows["crashes"]).all():
        del titles["score"]
    widths = {name: _WIDTHS.get(name, 62) for name in titles if name != "name"}
    figures_px = _MARGINS + sum(px for name, px in widths.items() if name not in folded)
    name_px = _text_px([titles["name"], *rows["name"]])
    widths["name"] = min(name_px, max(_LEAST_NAME, round(name_px / _LINES), _ROW - _GAP - _MAP_PX - figures_px))
    map_px = _ROW - _GAP - figures_px - widths["name"]
    height = _HEIGHT - 40 * selection.version.manifest.synthetic
    if has_map and map_px >= _LEAST_MAP_PX:
        row = st.container(horizontal=True)
        for_map, for_table = row.container(width="stretch"), row.container(width=figures_px + widths["name"])
    else:
        for_map, for_table, map_px, folded = st.container(), st.container(), _ROW, set()
        height = _STACKED_HEIGHT if has_map else height
        widths["name"] = min(name_px, _ROW - _MARGINS - sum(px for name, px in widths.items() if name != "name"))
    look: dict[str, Any] = {
        "column_order": [name for name in titles if name not in folded],
        "column_config": _columns(screening, titles, widths),
        "row_height": _WRAPPING_ROW_PX if name_px > widths["name"] else None,
        "height": height,
        "hide_index": True,
        "alt": "Black spots by rank",
    }
    likely = list(map(likely_rank, screening.figures))
    if found.crashes > _MANY_CRASHES and not is_cached(find_patterns, found):
        for_table = for_table.empty()  # only now: emptying it on each run would lose the user's sorting and scrolling
        for_table.dataframe(rows.assign(likely_rank=likely, patterns="…")[list(titles)], **look)
    if has_map:
        with for_map:
            _map(found, spot, (map_px, height))
    patterns = cached(find_patterns, found)
    rows = pd.DataFrame(screened_rows(screening, patterns))
    with for_table:
        _table(rows.assign(likely_rank=likely)[list(titles)], spot, look)
    with st.container(horizontal=True, vertical_alignment="center"):
        if changing := changing_spots(screening):
            st.markdown(changing)
        download_table(rows, "black spots", details, label="Download the list")
        download_table(pattern_frame(patterns), "patterns", details, label="Download all patterns")
    more = [title.lower() for name, title in titles.items() if name in folded]
    eye = f"The eye in the table's toolbar shows each spot's {in_series(more)}." if more else ""
    st.caption(plain(f"{eye} {how_to_read(screening)}".strip()))
    return patterns


def _map(found: SpotList, spot: Spot, size_px: tuple[int, int]) -> None:
    context = maps.faint_crashes(_faint_crashes(found.selection))
    draw_map(
        found.selection,
        [context, *outlines(found.spots, spot), *maps.spot_markers(found.spots, spot)],
        "Map of the black spots",
        size_px=size_px,
        close_up=box_of([(own.longitude, own.latitude) for own in found.spots], _AROUND_M),
        spots=(spot, *found.spots),
        on_click=_marker_clicked,
    )


def _faint_crashes(selection: Selection) -> Cells:
    return cached(cells, by_place_only(selection), most=12_000)


def _text_px(texts: Iterable[str]) -> int:
    """The width of a column that holds each of these on one line."""
    return round(max(sum(_CAPITAL if c.isupper() else _LETTER for c in text) for text in texts)) + _PADDING


def _columns(screening: Screening, titles: Mapping[str, str], widths: Mapping[str, int]) -> dict[str, Any]:
    formats = {name: own for name, (_, own) in screening.listing.ranking.columns.items() if own}
    return {
        name: st.column_config.NumberColumn(title, width=widths[name], format=formats[name])
        if name in formats
        else st.column_config.Column(
            _SHORT.get(title, title), width=widths[name], help=title if title in _SHORT else None
        )
        for name, title in titles.items()
    }


def _table(shown: pd.DataFrame, spot: Spot, look: Mapping[str, Any]) -> None:
    st.session_state["ranking"] = {"selection": {"rows": [spot.rank - 1], "cells": []}}
    st.dataframe(
        shown,
        key="ranking",
        on_select=partial(_row_clicked, spot.rank - 1),
        selection_mode=["single-row", "single-cell"],
        **look,
    )


def _row_clicked(shown_row: int) -> None:
    """Streamlit also calls this when only the map or the filter was used, with the row that is chosen already."""
    picked = st.session_state["ranking"]["selection"]
    if rows := [row for row in (*(row for row, _ in picked.get("cells", ())), *picked["rows"]) if row != shown_row]:
        address.put("spot", str(rows[0] + 1))


def _marker_clicked(objects: dict[str, list[dict[str, Any]]]) -> None:
    for markers in objects.values():
        address.put("spot", str(markers[0]["rank"]))
