"""The view of risk on every street, and the model's back-test."""

import pandas as pd
import shapely
import streamlit as st

from blackspot.charts.risk import MOST_DRAWN, risk_bands, risk_lines, trial_curves
from blackspot.errors import ChoiceError, MissingDataError
from blackspot.phrasing.years import Span
from blackspot.records.selection import Selection
from blackspot.spots.risk.counts import required_strokes
from blackspot.spots.risk.history import ROAD_USERS
from blackspot.spots.risk.places import place_table
from blackspot.spots.risk.ranking import StreetRisk, street_risk
from blackspot.spots.risk.trial import JUDGED_SHARE, Trial, risk_backtest
from blackspot.store.export import about
from blackspot.trends.period import period
from blackspot.ui.state.cache import cached, cached_with_progress
from blackspot.ui.widgets.downloads import download_table
from blackspot.ui.widgets.figures import chart
from blackspot.ui.widgets.maps import draw_map
from blackspot.ui.widgets.text import plain

_SWATCH = "display: inline-block; width: 20px; height: 5px; vertical-align: middle"
_USUAL_KM, _MOST_KM, _PLACES_SHOWN = 100, 2000, 500


def risk_tab(selection: Selection) -> None:
    finding = st.container()
    try:
        usual_km = _usual_km(selection)
        with (controls := st.container(horizontal=True, vertical_alignment="bottom")):
            users = [name for name, flag in ROAD_USERS.items() if flag in selection.at("crash").variables]
            user, options = "everyone", ["everyone", *users]
            if users:
                user = st.segmented_control("Risk to", options, default=user, required=True, format_func=str.capitalize)
            km = st.number_input("Kilometres", 1, _MOST_KM, usual_km, step=5, width=150)
        road_user = user if user in ROAD_USERS else None
        found = cached_with_progress("Forecasting risk", street_risk, selection, km=km, road_user=road_user)
    except MissingDataError as error:
        finding.info(plain(error))
        return
    finding.markdown(f"**{plain(found.finding)}** {plain(found.basis)}")
    if not found.sections:
        return
    table = found.table()
    with controls:
        download_table(table, "street risk", about(found.selection, km=km), label="Download the streets")
    _map(found)
    columns = {
        "rank": st.column_config.NumberColumn("Rank", width=50),
        "name": st.column_config.TextColumn("Street", width=320),
        "length_m": st.column_config.NumberColumn("Metres", format="%.0f", width=60),
        found.column: st.column_config.NumberColumn(
            "Expected",
            format="%.2f",
            width=75,
            help=f"{found.subject.capitalize()} on the whole section. The rank is by kilometre.",
        ),
        "reasons": st.column_config.TextColumn("Why"),
    }
    st.dataframe(table[list(columns)], hide_index=True, column_config=columns, height=320, alt="The riskiest streets")
    st.caption(plain(" ".join(["Counts of past crashes are for the selected years.", *found.notes[1:]])))
    if st.toggle("Every junction and section"):
        _places(found)
    if found.trial:
        st.subheader("The model against past counts", anchor=False)
        _trial(found.trial, km)


def risk_backtest_part(selection: Selection, train: Span, test: Span) -> None:
    """The part of the back-test's tab that tries the risk model. Without streets there is none."""
    if not selection.version.layer("roads"):
        return
    st.subheader("Risk on every street", anchor=False)
    try:
        trial = cached_with_progress("Trying the risk model", risk_backtest, selection, train, test)
    except (MissingDataError, ChoiceError) as error:
        st.caption(plain(error))
        return
    _trial(trial, _usual_km(selection))


def _usual_km(selection: Selection) -> int:
    """A tenth of the streets at most."""
    return min(_USUAL_KM, max(1, round(required_strokes(selection.version).length_m.sum() / 10_000)))


def _map(found: StreetRisk) -> None:
    if not found.selection.version.has("longitude"):
        return
    lines = shapely.from_wkt([own.line for own in found.sections[:MOST_DRAWN]])
    west, south, east, north = (shapely.total_bounds(lines) + 0.002 * pd.Series([-1, -1, 1, 1])).tolist()
    layers = risk_lines(found.sections)
    draw_map(found.selection, layers, "Map of risk", size_px=(900, 400), close_up=(west, south, east, north))
    keys = "".join(
        f'<span style="margin-left: 14px"><span style="background: {colour}; {_SWATCH}"></span> '
        f"{1000 * min(own.expected / own.length_m for own in band):.2g} or more</span>"
        for colour, band in risk_bands(found.sections)
    )
    more = f". The first {MOST_DRAWN:,} are drawn." * (len(found.sections) > MOST_DRAWN)
    yearly = " in a year" * bool(period(found.selection))
    st.html(f'<div style="font-size: 14px">Expected on a kilometre{yearly}:{keys}{more}</div>')


def _places(found: StreetRisk) -> None:
    table = cached(place_table, found.selection)
    columns = {
        "name": st.column_config.TextColumn("Place"),
        "kind": st.column_config.TextColumn("Kind"),
        found.column: st.column_config.NumberColumn("Expected", format="%.3f"),
        "crashes": st.column_config.NumberColumn("Past crashes"),
    }
    shown = table.head(_PLACES_SHOWN)[list(columns)]
    st.dataframe(shown, hide_index=True, column_config=columns, height=320, alt="Risk at junctions and sections")
    download_table(table, "risk at every place", about(found.selection), label=f"Download all {len(table):,}")


def _trial(trial: Trial, km: float) -> None:
    st.markdown(plain(trial.finding(km)))
    left, right = st.columns([6, 5])
    with left:
        chart(trial_curves(trial), "Held-back crashes caught by the model and by past counts")
    columns = {
        "label": st.column_config.TextColumn("Ranked by"),
        "caught": st.column_config.NumberColumn(f"On {trial.km_tried(km):g} km", format="localized"),
        "score": st.column_config.NumberColumn("Score", format="percent"),
    }
    with right:
        shown = pd.DataFrame(trial.rows(km))[list(columns)]
        st.dataframe(shown, hide_index=True, column_config=columns, alt="The model against past counts")
        st.caption(
            f"The score is the mean share caught by lists of up to {JUDGED_SHARE:.0%} of the streets, with each "
            "held-back crash counted by its chance of being serious. It is steadier than one count, so it decides. "
            "The trial is on all streets, whatever place is selected."
        )
