"""The Patrol plan page's controls, and its map."""

import io
from typing import Any

import numpy as np
import streamlit as st

from blackspot.charts import maps
from blackspot.charts.patrol import beat_layer, number_layers, route_layers
from blackspot.geo.boxes import box_of
from blackspot.patrol.hours import periods_of
from blackspot.patrol.plan import MOST_SLOTS, USUAL_SLOTS, PatrolPlan, has_streets, usual_sites
from blackspot.patrol.route_lines import write_routes
from blackspot.patrol.shifts import SHIFT
from blackspot.patrol.sites import BEAT_RADIUS_M, Sites
from blackspot.records.fields import WEEKDAYS
from blackspot.records.selection import Selection
from blackspot.store.export import about
from blackspot.store.queries.cells import cells
from blackspot.ui.state.cache import cached
from blackspot.ui.widgets.downloads import download_file
from blackspot.ui.widgets.maps import draw_map, steady_frame

_SITES: dict[Sites, str] = {"routes": "Routes", "areas": "Areas", "spots": f"Beats of {BEAT_RADIUS_M} m"}
_MAP_PX, _MARGIN_M, _MOST_DOTS = (900, 400), 200, 5000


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


def sites_map(plan: PatrolPlan) -> None:
    sites, selection = plan.mapped_sites, plan.selection
    if routes := [site.route for site in sites if site.route]:
        layers = route_layers([route.corners.tolist() for route in routes])
        corners, margin_m = np.concatenate([route.corners for route in routes]), _MARGIN_M
    else:
        beats = [site.place for site in sites if site.place]
        layers = [beat_layer((own.centre, own.radius_m) for own in beats if not own.extent)]
        corners, margin_m = np.array([own.centre for own in beats]), _MARGIN_M + BEAT_RADIUS_M
    frame = steady_frame("patrol_frame", box_of(corners, margin_m), _MAP_PX)
    if not routes:  # the crashes trace the roads, where there may be no streets
        layers.insert(0, maps.faint_crashes(cached(cells, selection, most=_MOST_DOTS)))
    layers += number_layers((number, site.name, site.middle) for site, number in sites.items() if site.middle)
    draw_map(selection, layers, "Map of the patrol's sites", size_px=_MAP_PX, close_up=frame)
    st.caption(f"Each {'route' if routes else 'beat'} has the number of its first slot. {plan.coverage_words}")


def download_routes(plan: PatrolPlan) -> None:
    def content() -> bytes:
        write_routes(plan, sink := io.BytesIO())
        return sink.getvalue()

    details = about(plan.selection)
    download_file(
        "Routes as GeoJSON", content, "patrol routes", "geojson", details=details, records=False, type="tertiary"
    )
