"""The back-test's tab: which method would have caught most of the later crashes."""

import pandas as pd
import streamlit as st

from blackspot.charts.spot_curves import backtest_curves
from blackspot.errors import MissingDataError
from blackspot.phrasing.years import Span, span_words
from blackspot.records.selection import Selection
from blackspot.spots.backtest import Backtest, backtest, chosen_years
from blackspot.store.counts import worst_crashes, years_with_crashes
from blackspot.store.export import about
from blackspot.ui.state.cache import cached, cached_with_progress
from blackspot.ui.views.spots.risk import risk_backtest_part
from blackspot.ui.widgets.downloads import download_table
from blackspot.ui.widgets.figures import chart
from blackspot.ui.widgets.text import plain


def backtest_tab(selection: Selection, top: int, radius_m: float) -> None:
    finding = st.container()
    try:
        with st.container(horizontal=True, vertical_alignment="bottom"):
            train, test = _years(selection)
            worst = worst_crashes(selection)
            options = ["All crashes", worst]
            severe = bool(worst) and worst == st.segmented_control(
                "Curve of", options, default=options[0], required=True
            )
        result = cached_with_progress(
            "Trying each method", backtest, selection, train=train, test=test, top=top, radius_m=radius_m
        )
    except MissingDataError as error:
        finding.info(plain(error))
        return
    finding.markdown(f"**{plain(result.finding)}**")
    left, right = st.columns([5, 6])
    with left:
        chart(backtest_curves(result, severe), "Later crashes caught by each method as its list grows")
    with right:
        _table(result, worst)
        st.caption(plain(result.terms))
        details = about(selection, train=span_words(train), test=span_words(test), top=top, radius_m=radius_m)
        with st.container(horizontal=True):
            download_table(pd.DataFrame(result.rows()), "back-test", details, label="Download the table")
            download_table(_curves(result), "back-test curves", details, label="Download the curves")
    risk_backtest_part(selection, train, test)


def _years(selection: Selection) -> tuple[Span, Span]:
    """Each box offers only years that fit those before it, so the spans cannot overlap."""
    years, (_, usual) = cached(years_with_crashes, selection), cached(chosen_years, selection)

    def choose(label: str, options: list[int], start: int) -> int:
        return st.selectbox(label, options, options.index(start) if start in options else 0, width=140)

    first = choose("Choose spots from", years[:-1], years[0])
    last = choose("until", [year for year in years[:-1] if year >= first], years[years.index(usual[0]) - 1])
    later = [year for year in years if year > last]
    return (first, last), (later[0], choose(f"Test from {later[0]} until", later, years[-1]))


def _table(result: Backtest, worst: str | None) -> None:
    frame = pd.DataFrame(result.rows())
    columns = {
        "label": st.column_config.TextColumn("Method"),
        "later_crashes": st.column_config.NumberColumn("Later crashes", format="localized"),
        "percent": st.column_config.NumberColumn("Share", format="%.1f%%"),
        **({"later_ksi": st.column_config.NumberColumn(worst, format="localized")} if worst else {}),
        "spots": st.column_config.NumberColumn("Spots", help="Fewer where spots are large, or there are no more."),
    }
    shown = frame.assign(percent=100 * frame["share_of_crashes"])[list(columns)]
    st.dataframe(shown, hide_index=True, column_config=columns, alt="Later crashes caught by each method")


def _curves(result: Backtest) -> pd.DataFrame:
    rows = [
        (caught.method, discs, *counts)
        for caught in result.methods
        for discs, counts in enumerate(zip(caught.curve, caught.ksi_curve, strict=True))
    ]
    return pd.DataFrame(rows, columns=["method", "discs", "later_crashes", "later_ksi"])
