"""The Patrol plan page's controls, and its map of routes."""

import io
from typing import Any

import numpy as np
import streamlit as st

from blackspot.charts.patrol_routes import route_layers
from blackspot.geo.boxes import padded
from blackspot.patrol.hours import periods_of
from blackspot.patrol.plan import MOST_SLOTS, USUAL_SLOTS, PatrolPlan, has_streets, usual_sites
from blackspot.patrol.route_lines import numbered_routes, write_routes
from blackspot.patrol.shifts import SHIFT
from blackspot.patrol.sites import BEAT_RADIUS_M, Sites
from blackspot.records.fields import WEEKDAYS
from blackspot.records.selection import Selection
from blackspot.store.export import about
from blackspot.ui.state.cache import cached
from blackspot.ui.widgets.downloads import download_file
from blackspot.ui.widgets.maps import draw_map

_SITES: dict[Sites, str] = {"routes": "Routes", "areas": "Areas", "spots": f"Beats of {BEAT_RADIUS_M} m"}


def plan_settings(selection: Selection) -> dict[str, Any]:
    """Draw the controls, and return what they ask of `patrol_plan`."""
    usual, is_located = cached(usual_sites, selection), selection.version.has("longitude")
    possible = {"routes": has_streets(selection), "areas": "area" in selection.variables, "spots": is_located}
    on_offer = [kind for kind in _SITES if possible[kind]]
    periods = cached(periods_of, selection.at("crash")) if SHIFT in selection.variables else []
    with st.container(horizontal=True, vertical_alignment="bottom"):
        hours = st.number_input("Hours a week", 1, None, None, step=10, placeholder="No limit", width=110)
        slots = st.number_input("Patrol slots", 1, MOST_SLOTS, MOST_SLOTS if hours else USUAL_SLOTS, width=110)
        shifts = st.multiselect("Shifts", list({own.shift: 0 for own in periods}), placeholder="Any", width=160)
        days = st.multiselect("Patrol days", WEEKDAYS, format_func=str.capitalize, placeholder="Any", width=160)
        sites: Sites = usual
        if len(on_offer) > 1:
            sites = st.segmented_control(
                "Sites", on_offer, default=usual, required=True, format_func=_SITES.__getitem__
            )
    chosen = None if sites == usual else sites
    return {"hours": hours, "slots": slots, "shifts": tuple(shifts), "days": tuple(days), "sites": chosen}


def routes_map(plan: PatrolPlan) -> None:
    routes = numbered_routes(plan)
    corners = np.concatenate([route.corners for route in routes])
    (west, south), (east, north) = corners.min(axis=0).tolist(), corners.max(axis=0).tolist()
    layers = route_layers((number, route.name, route.line) for route, number in routes.items())
    frame = padded((west, south, east, north), 200)
    draw_map(plan.selection, layers, "Map of the patrol routes", size_px=(900, 400), close_up=frame)
    st.caption("Each route has the number of its first slot.")


def download_routes(plan: PatrolPlan) -> None:
    def content() -> bytes:
        write_routes(plan, sink := io.BytesIO())
        return sink.getvalue()

    download_file(
        "Routes as GeoJSON", content, "patrol routes", "geojson", details=about(plan.selection), records=False
    )
