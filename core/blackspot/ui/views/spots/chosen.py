"""The chosen black spot: what is unusual there, its close-up and its crashes."""

from collections.abc import Sequence
from functools import partial

import streamlit as st

from blackspot.review.claims import Place, spot_claim
from blackspot.shipped import APP_FOLDER
from blackspot.sites.account import accounts
from blackspot.sites.countermeasures import countermeasures
from blackspot.sites.diagnosis import Finding, diagnose
from blackspot.sites.sheet import claim_of
from blackspot.spots.find import Spot
from blackspot.spots.patterns import Pattern
from blackspot.spots.profile import spot_profile
from blackspot.spots.screening.ranking import Screening
from blackspot.store.counts import worst_crashes
from blackspot.store.export import about
from blackspot.store.workspace import Workspace
from blackspot.ui.state.cache import cached, meanwhile
from blackspot.ui.views.sites.keeping import site_actions
from blackspot.ui.views.spots.listing import link_to_list
from blackspot.ui.widgets.downloads import download_table
from blackspot.ui.widgets.evidence import send_button
from blackspot.ui.widgets.findings import finding_list
from blackspot.ui.widgets.maps import close_up
from blackspot.ui.widgets.patterns import (
    caveat_list,
    caveats_on,
    names_in_view,
    pattern_list,
    profile_frame,
    profile_table,
)
from blackspot.ui.widgets.records import crash_table
from blackspot.ui.widgets.text import plain


def chosen_spot(screening: Screening, spot: Spot, patterns: Sequence[Pattern]) -> None:
    """Show the chosen black spot. `patterns` are its own."""
    selection, settings = screening.spot_list.selection, screening.listing.recipe()
    meanwhile(selection, partial(caveats_on, selection, names_in_view(patterns)))
    st.header(f"Spot {spot.rank}: {plain(spot.name)}", anchor=False)
    with st.container(horizontal=True, vertical_alignment="center"):
        [diagnosis] = diagnose(selection, [spot], countermeasures(Workspace.open()))
        _actions(screening, spot, [*diagnosis.findings, *(pattern for pattern in patterns if not pattern.echo)])
    left, right = st.columns([3, 2]) if spot.is_located else (st.container(), None)
    with left:
        worst = worst_crashes(selection)
        of_them = f", {spot.ksi:,} of them {worst.lower()}," if worst else ""
        around = f" within {spot.radius_m:g} m of {spot.latitude:.5f}, {spot.longitude:.5f}" if spot.is_disc else ""
        along = f" along {spot.length_m:,.0f} m of road" if spot.length_m else ""
        elsewhere = " at this junction" if screening.spot_list.method == "junctions" else " within its outline"
        [account] = accounts(selection, [spot], [diagnosis])
        st.markdown(f"{spot.crashes:,} crashes{of_them}{around or along or elsewhere}. {plain(account)}")
        finding_list(diagnosis)
        profile = cached(spot_profile, selection, spot)
        if patterns:
            st.markdown("**Patterns beyond chance**, which are the stronger claim")
            pattern_list(selection, patterns)
        else:
            st.markdown("No pattern passes the stricter test against chance. This is the plain profile of its crashes.")
        for_caveats = st.container()
        with st.expander("Plain profile, not tested against chance", type="compact") if patterns else st.container():
            profile_table(profile_frame(profile))
            download_table(profile_frame(profile), f"spot {spot.rank} profile", about(selection, **settings))
        if profile.features:
            st.caption(plain(" · ".join(feature.words for feature in profile.features)))
    if right:
        with right:
            close_up(selection, spot)
    st.subheader("Its crashes", anchor=False)
    crash_table(selection.among(spot.members), f"spot {spot.rank} crashes", spot=spot.rank, **settings)
    with for_caveats:  # last, as they count each field in every year
        caveat_list(
            selection, [*(name for own in diagnosis.findings for name in own.conditions), *names_in_view(patterns)]
        )


def _actions(screening: Screening, spot: Spot, found: Sequence[Finding | Pattern]) -> None:
    selection, place = screening.spot_list.selection, Place.of(spot, spot.name)
    site_actions(screening.spot_list, spot, spot.name)
    link = link_to_list(selection) | {"spot": [str(spot.rank)]}
    st.page_link(APP_FOLDER / "pages/rules.py", label="Rules in this spot", icon=":material/rule:", query_params=link)
    claims = [spot_claim(selection, place), *(claim_of(selection, own, place) for own in found)]
    label = f"Send this spot{' and its diagnosis' if found else ''} for review"
    send_button(label, selection.version, claims, key="send_spot")
