"""Putting maps on a page."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any
from urllib.parse import urlsplit

import numpy as np
import pydeck
import streamlit as st

from blackspot.charts import maps
from blackspot.charts.spot_shapes import outlines
from blackspot.charts.style import SEVERITY_COLOURS
from blackspot.charts.tiles import NO_TILES, PUBLIC_STYLE, tile_setting
from blackspot.errors import MissingDataError
from blackspot.geo.boxes import Bounds, box_around
from blackspot.geo.mercator import View
from blackspot.records.selection import Selection
from blackspot.spots.find import Spot
from blackspot.store.counts import total
from blackspot.store.queries.cells import bounds, by_place_only, inside, precise, squares_meeting
from blackspot.store.queries.listing import first_records
from blackspot.ui.state.cache import cached
from blackspot.ui.widgets.figures import severity_legend

_CREDIT = """<a href="https://openfreemap.org" target="_blank">OpenFreeMap</a>
<a href="https://www.openmaptiles.org/" target="_blank">© OpenMapTiles</a>
Data from <a href="https://www.openstreetmap.org/copyright" target="_blank">OpenStreetMap</a>"""
_MOST_DOTS = 5000
_MOST_SPARE, _SLACK_PX = 1.6, 12  # a map shows a little more than its frame
_KEPT_FRAMES = 8
_DOT_FIELDS = ("crash_id", "date", "severity", "longitude", "latitude")


def backdrop(selection: Selection, close_up: Bounds | None = None, spots: Sequence[Spot] = ()) -> maps.Backdrop:
    """The base map and layers for a Selection. A fictional town is drawn with no base map."""
    box = cached(bounds, by_place_only(selection))
    if box is None:
        raise MissingDataError("None of the selected crashes has a location. Choose another area on the left.")
    tiles = NO_TILES if selection.version.manifest.synthetic else tile_setting()
    markers = tuple((spot.longitude, spot.latitude) for spot in spots if spot.is_located)
    place = selection.filter.place
    return maps.Backdrop(close_up or box, tiles, selection.version, markers, place.outline if place else "")


def show_deck(deck: pydeck.Deck, **look: Any) -> None:
    """Show a map. All go through here, so that none lacks its credits. `look` goes to Streamlit's chart.

    The map's own credit folds away on a narrow map, and lies under the crashes, where its links cannot be reached.
    """
    is_public = urlsplit(deck.map_style).netloc == urlsplit(PUBLIC_STYLE).netloc
    if not (credits := " · ".join(filter(None, (_CREDIT * is_public, deck.description)))):
        st.pydeck_chart(deck, **look)
        return
    with st.container(gap=None):
        st.pydeck_chart(deck, **look)
        st.html(f'<div style="font-size: 11px; text-align: right">{credits}</div>')


def draw_map(
    selection: Selection,
    layers: Sequence[pydeck.Layer],
    alt: str,
    *,
    size_px: tuple[int, int],
    close_up: Bounds | None = None,
    spots: Sequence[Spot] = (),
    on_click: Callable[[dict[str, list[dict[str, Any]]]], None] | None = None,
) -> None:
    """Draw a map, keeping the user's zoom until the frame changes. `on_click` gets the clicked objects by layer.

    Names keep clear of the markers of `spots`, and zooming in on the first of them shows all its streets.
    """
    base_map = backdrop(selection, close_up, spots)
    key = f"map:{alt}:{base_map.bounds}"
    selecting: dict[str, Any] = (
        {"on_select": lambda: on_click(st.session_state[key].selection.objects)} if on_click else {}
    )
    deck = maps.deck(base_map, layers, size_px)
    show_deck(deck, height=size_px[1], key=key, alt=alt, **selecting)
    if any(layer.id == maps.SQUARES for layer in deck.layers):
        st.caption("Blue squares hold crashes known only to a map square: the deeper the blue, the more.")


def steady_frame(key: str, wanted: Bounds, size_px: tuple[int, int], *, hold: bool = False) -> Bounds:
    """The latest frame that shows this one at much the same scale, or else the last one widened, if that does.

    Results are easier to compare on a still map, and its streets need not be drawn again.
    """

    def shows(frame: Bounds) -> bool:
        view = View.fitting(frame, size_px)
        ends = view.pixels(wanted)
        spills = (ends < -_SLACK_PX).any() or (ends > np.add(size_px, _SLACK_PX)).any()
        return not spills and View.fitting(wanted, size_px).scale <= _MOST_SPARE * view.scale

    earlier: list[Bounds] = st.session_state.get(key, [wanted])
    last = earlier[0]
    wider = (min(last[0], wanted[0]), min(last[1], wanted[1]), max(last[2], wanted[2]), max(last[3], wanted[3]))
    frame = last if hold else next(filter(shows, [*earlier, wider]), wanted)
    st.session_state[key] = list(dict.fromkeys([frame, *earlier]))[:_KEPT_FRAMES]
    return frame


def close_up(selection: Selection, spot: Spot, *, size_px: tuple[int, int] = (400, 300)) -> None:
    """A spot's disc or outline, and each selected crash in and around it."""
    ungrouped = replace(selection, grouping=None)  # colours belong to the stored severities
    around = box_around(spot.longitude, spot.latitude, 5 * spot.radius_m)
    nearby = cached(inside, precise(ungrouped), around)
    if total(nearby) > _MOST_DOTS:
        nearby = precise(ungrouped).among(spot.members)
        st.caption("There are too many crashes around this spot to draw, so only its own are shown.")
    records = cached(first_records, nearby, total(nearby), _DOT_FIELDS)
    frame = box_around(spot.longitude, spot.latitude, (2.2 if spot.is_disc else 1.3) * spot.radius_m)
    squares = maps.map_squares(cached(squares_meeting, ungrouped, around))
    layers = [*squares, *(outlines([spot], spot) or [maps.disc(spot)]), maps.crashes_by_severity(records)]
    draw_map(selection, layers, "Close-up of the spot", size_px=size_px, close_up=frame)
    present = set(records["severity"].to_pylist())
    severity_legend([severity for severity in SEVERITY_COLOURS if severity in present])
