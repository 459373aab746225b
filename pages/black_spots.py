"""Black spots: the ranked list and what is unusual at each, risk, the high-injury network, and the back-test."""

import streamlit as st

from blackspot.errors import MissingDataError
from blackspot.spots.report import coverage_sentence, missed_sentence
from blackspot.store.queries.arrays import require_places
from blackspot.store.workspace import Workspace
from blackspot.trends.period import period
from blackspot.ui.frame import selected_crashes
from blackspot.ui.state import address
from blackspot.ui.state.cache import cached
from blackspot.ui.state.widgets import bound
from blackspot.ui.views.spots.listing import listed_spots, listing, listing_settings, place_switch, ranking_choice
from blackspot.ui.views.spots.ranking import ranking, read_ahead
from blackspot.ui.widgets.against import show_changes
from blackspot.ui.widgets.text import plain

VIEWS = {
    "list": "List",
    "risk": "Risk",
    "network": "High-injury network",
    "places": "Named places",
    "backtest": "Back-test",
}

view = address.get("view") if address.get("view") in VIEWS else "list"
with st.container(horizontal=True, vertical_alignment="center"):
    st.title("Black spots", anchor=False, width="stretch")
    binding = bound("spots_view", view, lambda new: address.put("view", None if new == "list" else new))
    st.segmented_control(
        "View", VIEWS, format_func=VIEWS.__getitem__, required=True, label_visibility="collapsed", **binding
    )
    listing_settings(address.selection(), ranked=view == "list")
selection = selected_crashes()

if selection.counts_casualties and view == "backtest":
    st.caption("The back-test counts crashes, not casualties.")
if selection.counts_casualties and view == "risk":
    st.caption("The forecast is of crashes, not casualties.")
if view in ("risk", "network", "places") and not selection.version.layer("roads"):
    require_places(selection)  # adding a layer would not help
if view == "risk":  # each view is imported only when it is opened, so the list does not wait for the others
    from blackspot.ui.views.spots.risk import risk_tab

    risk_tab(selection)
elif view == "network":
    from blackspot.ui.views.spots.injury_network import injury_network_tab

    injury_network_tab(selection)
elif view == "places":
    from blackspot.ui.views.spots.named_places import named_places_tab

    named_places_tab(selection)
elif view == "backtest":
    from blackspot.ui.views.spots.backtest import backtest_tab

    backtest_tab(selection.counting("crashes"), listing().top, listing().radius_m)
else:
    lead = st.empty()
    read_ahead(selection)
    with (controls := st.container(horizontal=True, vertical_alignment="center")):
        place_switch(selection)
        ranking_choice(selection)
    screening = listed_spots(selection)
    found, when = screening.spot_list, period(selection)
    if not found.spots:
        raise MissingDataError(coverage_sentence(found))
    missed = cached(missed_sentence, found, advice=False)
    beyond = missed and f" {plain(missed)} Circles include it."
    lead.markdown(f"**{when and f'{when}: '}{plain(coverage_sentence(found))}**{beyond}")
    spot = next((spot for spot in found.spots if str(spot.rank) == address.get("spot")), found.spots[0])
    printing = controls.popover("Print", icon=":material/print:", type="tertiary")
    patterns = ranking(screening, spot)

    from blackspot.sites.against import spot_changes  # late, as the map and the list would wait for these
    from blackspot.ui.views.briefing.printing import worst_sites_buttons
    from blackspot.ui.views.spots.chosen import chosen_spot

    with printing:
        worst_sites_buttons(Workspace.open(), found)
    show_changes(selection, "black spots", spot_changes, found)
    chosen_spot(screening, spot, [pattern for pattern in patterns if pattern.spot == spot.rank])
