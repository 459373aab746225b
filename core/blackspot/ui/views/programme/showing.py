"""The Programme page's settings, map and views."""

from typing import Any

import pandas as pd
import streamlit as st

from blackspot.appraisal.decisions import LEAST_MONEY, MOST_MONEY, USUAL_BUDGET
from blackspot.appraisal.measures import measures
from blackspot.appraisal.values import Valuation
from blackspot.charts.programme import FIRMNESS_COLOURS, scheme_layers, share_bars
from blackspot.geo.boxes import box_of
from blackspot.programme.backtest import TERMS, backtest_of
from blackspot.programme.result import FIRMNESS, Programme, rounded
from blackspot.programme.shares import NO_USER, by_area, by_road_user
from blackspot.programme.tables import about_programme, scheme_frame, scheme_table
from blackspot.store.workspace import Workspace
from blackspot.ui.state import address
from blackspot.ui.state.cache import cached
from blackspot.ui.state.widgets import bound
from blackspot.ui.views.programme.deciding import pick, picked_row
from blackspot.ui.widgets.choices import number_from_address
from blackspot.ui.widgets.downloads import download_table
from blackspot.ui.widgets.figures import PLOT_CONFIG
from blackspot.ui.widgets.maps import draw_map, steady_frame
from blackspot.ui.widgets.tables import fitted
from blackspot.ui.widgets.text import plain

_MOST_AREAS = 12
_MAP_PX = (920, 400)
_WIDTHS = {
    "No.": 40,
    "Site": 220,
    "Measures": 290,
    "Cost": 80,
    "KSI saved a year": 110,
    "Lives saved a year": 110,
    "Benefit ÷ cost": 110,
    "Choice": 70,
}


def budget_box(values: Valuation) -> int:
    budget = number_from_address("The budget", "budget", USUAL_BUDGET, LEAST_MONEY, int(MOST_MONEY))
    st.markdown(f"Budget ({values.currency})", width="content")
    binding = bound("programme_budget", budget, lambda new: address.put("budget", str(new)))
    st.number_input(
        "Budget", LEAST_MONEY, int(MOST_MONEY), step=50_000, label_visibility="collapsed", width=170, **binding
    )
    return budget


def measures_left_out(workspace: Workspace) -> tuple[str, ...]:
    names = {measure.key: measure.name for measure in measures(workspace).measures}
    without = [key for key in address.get_all("without") if key in names]
    with st.popover("Leave out measures" + f" ({len(without)})" * bool(without), key="programme_leaving_out"):
        binding = bound("programme_without", without, lambda new: address.put("without", new))
        st.multiselect("Use these nowhere", names, format_func=names.__getitem__, width=360, **binding)
    return tuple(without)


def scheme_map(programme: Programme) -> None:
    spots = [own.appraised.spot for own in programme.schemes] or [own.spot for own in programme.appraisal.sites]
    if not (located := [spot for spot in spots if spot.is_located]):
        return

    def clicked(objects: dict[str, list[dict[str, Any]]]) -> None:
        if rows := [own["row"] for layer in objects.values() for own in layer if "row" in own]:
            pick(programme, rows[0])

    places = [(spot.longitude, spot.latitude) for spot in located]
    layers, frame = scheme_layers(programme, picked_row(programme)), box_of(places, 400)
    # The frame is held while only the decisions change, so that the user's zoom outlasts them.
    subject = (programme.selection, programme.budget, programme.offers.without)
    frame = steady_frame("programme_frame", frame, _MAP_PX, hold=st.session_state.get("programme_subject") == subject)
    st.session_state["programme_subject"] = subject
    draw_map(programme.selection, layers, "Map of the schemes", size_px=_MAP_PX, close_up=frame, on_click=clicked)
    kinds = {"firm": "Firm site", "marginal": "Marginal", "required": "Required"}
    keys = (f':color[●]{{foreground="{FIRMNESS_COLOURS[kind]}"}} {label}' for kind, label in kinds.items())
    st.markdown("&ensp;".join([*keys, ":gray[•] Candidate, not chosen"]))


def schemes_view(programme: Programme) -> None:
    def clicked() -> None:
        for row, _ in st.session_state[key].selection.cells:
            pick(programme, programme.schemes[row].row)

    if not programme.schemes:
        return
    table = scheme_table(programme)
    key = f"programme_table:{hash(tuple(own.row for own in programme.schemes))}"
    look = fitted(table, {name: px for name, px in _WIDTHS.items() if name in table}, most_px=500)
    st.dataframe(
        table, hide_index=True, key=key, on_select=clicked, selection_mode="single-cell", alt="Schemes", **look
    )
    st.caption(plain(programme.firmness_words), help=FIRMNESS)
    download_table(scheme_frame(programme), "programme", about_programme(programme))


def next_tenth_view(programme: Programme) -> None:
    more = programme.with_a_tenth_more
    st.markdown(f"**{plain(programme.next_tenth_words)}**")
    for title, schemes in {"It would add": more.beyond(programme), "In place of": programme.beyond(more)}.items():
        if schemes:
            st.markdown(title)
            st.table(scheme_table(programme, schemes).map(plain), hide_index=True, border="horizontal")


def shares_view(programme: Programme) -> None:
    users, areas = st.columns(2, gap="large")
    with users:
        st.markdown("**By road user**", help="A scheme's cost is split as the casualties that it prevents are.")
        if (table := by_road_user(programme))["road_user"].tolist() == [NO_USER]:
            st.caption("These records do not say what kind of road user most casualties were.")
        else:
            _bars(programme, table, programme.appraisal.severe_words.capitalize(), "programme by road user")
    with areas:
        table = by_area(programme)
        st.markdown(f"**By area**{f' (the {_MOST_AREAS} with most money)' * (len(table) > _MOST_AREAS)}")
        if table.empty:
            st.caption("These records name no areas. Add a layer of them on the Import page.")
            return
        _bars(programme, table, programme.appraisal.severe_crash_words.capitalize(), "programme by area")
        if len(none := table[table["cost"] == 0]):
            share = none["share_of_harm"].sum()
            st.caption(f"No money goes to {len(none):,} of {len(table):,} areas, with {share:.0%} of those crashes.")


def _bars(programme: Programme, table: pd.DataFrame, harm: str, stem: str) -> None:
    st.plotly_chart(share_bars(table.head(_MOST_AREAS), harm), config=PLOT_CONFIG, alt=stem.capitalize())
    download_table(table, stem, about_programme(programme))


def backtest_view(programme: Programme) -> None:
    def harm(amount: float) -> str:
        return money(rounded(amount))

    own, money = programme.candidates, programme.values.money
    with st.spinner("Choosing again without the latest years"):
        asked = (programme.selection, programme.budget, own.measures, programme.values, own.top)
        trial = cached(backtest_of, *asked, programme.offers.without)
    st.markdown(f"**{plain(trial.finding)}**")
    rows = [
        (t.method.capitalize(), t.schemes, money(t.cost), f"{t.later_crashes:,}", *map(harm, (t.forecast, t.addressed)))
        for t in (trial.programme, *trial.lists)
    ]
    titles = ["Chosen by", "Schemes", "Cost", "Later crashes there", "Forecast", "Harm addressed"]
    table = pd.DataFrame(rows, columns=titles)
    st.table(table.map(plain), hide_index=True, border="horizontal")
    st.caption(TERMS)
