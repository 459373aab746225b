"""Asking an analyst for a shape: a circle, a polygon or a corridor, clicked on a map, typed or uploaded."""

from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from uuid import uuid4

import shapely
import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from blackspot.errors import BlackspotError, ChoiceError
from blackspot.geo.boxes import Bounds, padded
from blackspot.geo.mercator import View
from blackspot.phrasing.quantities import some
from blackspot.records.selection import Selection
from blackspot.records.version import Version
from blackspot.sites import drawing
from blackspot.sites.counts import counted
from blackspot.sites.geometry import described, frame, outline
from blackspot.sites.redrawing import Drawing, as_typed
from blackspot.sites.site import Part
from blackspot.spots.find import RADIUS_LIMITS_M
from blackspot.store.queries.cells import bounds, by_place_only, inside
from blackspot.ui.state.cache import cached
from blackspot.ui.state.widgets import bound
from blackspot.ui.widgets.drawing_map import SIZE_PX, drawing_map
from blackspot.ui.widgets.text import plain

_FEWEST_CLICKS = {"Circle": 1, "Polygon": 3, "Corridor": 2}
_HINTS = {
    "Circle": "Click the circle's centre.",
    "Polygon": "Click the corners in order. Drag one to move it.",
    "Corridor": "Click the two ends, in order with any points that it must pass.",
}
_TYPED = {
    "Circle": "Centre: latitude, longitude",
    "Polygon": "Corners, in order: latitude, longitude",
    "Corridor": "Points along the road: latitude, longitude",
}
_MARGIN_M = 100


@dataclass
class _Sketch:
    """A shape of one kind. `text` is the shape, however it was given, and `points` are the handles on the map."""

    kind: str
    text: str = ""
    points: list[drawing.Point] = field(default_factory=list)
    fault: str = ""
    straight_legs: int = 0
    edition: str = ""

    def type(self, text: str) -> None:
        """A typed corridor is taken as it is, so its points are no handles: moving one would send it along streets."""
        self.text, self.points, self.fault, self.straight_legs, self.edition = text, [], "", 0, uuid4().hex
        if self.kind != "Corridor":
            with suppress(ChoiceError):
                self.points = drawing.handles(text)

    def click(self, version: Version, sent: object) -> None:
        self.text, self.fault, self.straight_legs = "", "", 0
        try:
            self.points = drawing.clicked_points(sent)
        except ChoiceError as error:
            self.fault = str(error)
            return
        if len(self.points) >= _FEWEST_CLICKS[self.kind]:
            line = shapely.LineString(self.points) if self.kind != "Circle" else shapely.Point(self.points[-1])
            if self.kind == "Corridor":
                line, self.straight_legs = drawing.along_streets(version, self.points)
            self.text = as_typed(line)


@dataclass
class _Draft:
    """All that has been drawn under one key. It is held in the session, so it outlasts a visit to another page."""

    kind: str
    view: View
    sketches: dict[str, _Sketch]
    radius_m: float
    width_m: float
    framing: str = field(default_factory=lambda: uuid4().hex)  # the browser takes the view only when this is new


def draw_shape(
    selection: Selection,
    key: str,
    map_in: DeltaGenerator,
    count_in: DeltaGenerator,
    *,
    start: Drawing | None = None,
    box: Bounds | None = None,
) -> Part | None:
    """Ask for a shape, and return it once it is whole and sound. Nothing is saved.

    The map and its controls go in `map_in`, and the count of selected crashes inside, or else what is wrong, in
    `count_in`. A new draft begins with the shape `start`, and with `box` in view, or else all the crashes.
    """
    if key not in st.session_state:
        st.session_state[key] = _new_draft(selection, start or Drawing("Circle", ""), box)
    draft: _Draft = st.session_state[key]
    sketch = draft.sketches[draft.kind]
    with map_in:
        _controls(selection.version, key, draft)
    try:
        part, fault = _part(selection.version, draft), sketch.fault
    except BlackspotError as error:
        part, fault = None, str(error)
    with map_in:
        drawing_map(
            selection,
            f"drawing_map:{draft.framing}",
            draft.view,
            kind=draft.kind,
            points=sketch.points,
            edition=draft.kind + sketch.edition,
            outline=outline((part,)) if part else None,
            on_clicks=partial(sketch.click, selection.version),
            on_view=partial(setattr, draft, "view"),
        )
    with count_in:
        if fault:
            st.error(plain(fault))
        elif part:
            st.markdown(f"**{some(cached(_crashes_in, selection, part), 'crash')}** {plain(described((part,)))}.")
        else:
            st.info(_HINTS[draft.kind])
        if sketch.straight_legs:
            st.caption("Where no street joins two points, the corridor runs straight.")
    return part


def forget_drawing(key: str) -> None:
    st.session_state.pop(key, None)


def _new_draft(selection: Selection, start: Drawing, box: Bounds | None) -> _Draft:
    sketches = {kind: _Sketch(kind) for kind in _HINTS}
    sketches[start.kind].type(start.text)
    box = box or padded(cached(bounds, by_place_only(selection)) or (0, 0, 0, 0), _MARGIN_M)
    return _Draft(start.kind, View.fitting(box, SIZE_PX), sketches, start.radius_m, start.width_m)


def _controls(version: Version, key: str, draft: _Draft) -> None:
    def held(name: str) -> dict:
        return bound(f"{key}:{name}", getattr(draft, name), partial(setattr, draft, name))

    def typed(text: str) -> None:
        draft.sketches[kind].type(text)
        with suppress(BlackspotError):  # it is shown beside the map
            if (part := _part(version, draft)) and (box := frame((part,), _MARGIN_M)):
                draft.view, draft.framing = View.fitting(box, draft.view.size), uuid4().hex

    def uploaded() -> None:
        if file := st.session_state[f"{key}:file"]:
            typed(drawing.text_of(file.name, file.getvalue()))

    kind = draft.kind
    with st.container(horizontal=True, vertical_alignment="bottom"):
        st.segmented_control("Shape", _HINTS, required=True, **held("kind"))
        if kind == "Circle":
            st.number_input("Radius in metres", *RADIUS_LIMITS_M, step=10.0, format="%g", width=150, **held("radius_m"))
        elif kind == "Corridor":
            limits = drawing.WIDTH_LIMITS_M
            st.number_input("Width in metres", *limits, step=5.0, format="%g", width=150, **held("width_m"))
        with st.popover("Type or upload", icon=":material/keyboard:", type="tertiary", key=f"{key}:typing"):
            text = bound(f"{key}:{kind}", draft.sketches[kind].text, typed)
            if kind == "Circle":
                st.text_input(_TYPED[kind], placeholder="53.7997, -1.5492", width=340, **text)
            else:
                st.text_area(_TYPED[kind], placeholder="One point a line, or GeoJSON or WKT", width=340, **text)
                st.file_uploader(
                    "Or a GeoJSON file", ["geojson", "json"], max_upload_size=4, key=f"{key}:file", on_change=uploaded
                )


def _part(version: Version, draft: _Draft) -> Part | None:
    text = draft.sketches[draft.kind].text.strip()
    return cached(Drawing.part, Drawing(draft.kind, text, draft.radius_m, draft.width_m), version) if text else None


def _crashes_in(selection: Selection, part: Part) -> int:
    box = frame((part,), _MARGIN_M)
    return counted(inside(selection, box) if box else selection, [(part,)])[0].crashes
