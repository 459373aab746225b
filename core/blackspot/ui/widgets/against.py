"""Choosing a period to compare with, and showing a table of the changes."""

from collections.abc import Callable
from typing import Any

import streamlit as st

from blackspot.errors import BlackspotError
from blackspot.phrasing.quantities import capitalised
from blackspot.phrasing.years import span_words
from blackspot.records.selection import Selection
from blackspot.store.export import about
from blackspot.trends.against import PREVIOUS, VERDICTS, periods
from blackspot.trends.against_tables import COLUMNS, Comparison
from blackspot.ui.state import address
from blackspot.ui.state.cache import cached
from blackspot.ui.state.widgets import bound
from blackspot.ui.widgets.downloads import download_table
from blackspot.ui.widgets.text import for_the_page, plain

_USUAL_YEARS = 3


def choose_against(selection: Selection) -> None:
    """Offer the period before, and other spans as long as the chosen one. Any years or dates can be typed."""
    known, chosen, asked = selection.version.manifest.years, selection.filter, address.get("against")
    if not known or (len(known) < 2 and not chosen.dates and not asked):
        return
    first, last = chosen.years or (known[-max(1, min(_USUAL_YEARS, len(known) // 2))], known[-1])
    starts = (
        year for year in reversed(known) if year + last - first < first or last < year <= known[-1] - last + first
    )
    spans = [] if chosen.dates else [span_words((year, year + last - first)) for year in starts]

    def changed(against: str | None) -> None:
        if against and not chosen.dates:  # all years would leave none to compare with
            address.put("years", f"{first}-{last}")
        address.put("against", against)

    st.selectbox(
        "Compare with",
        list(dict.fromkeys([PREVIOUS, *spans, *filter(None, [asked])])),
        index=None,
        format_func=lambda own: "The period before" if own == PREVIOUS else own,
        placeholder="Compare with another period",
        label_visibility="visible" if asked else "collapsed",
        accept_new_options=True,
        help="Or type years, as in 2012-2014, or dates, as in 2012-01-01..2012-06-30.",
        **bound("filter_against", asked, changed),
    )


def show_changes(selection: Selection, stem: str, compare: Callable[..., Comparison], *arguments: object) -> bool:
    """If the address names another period, show `compare(periods, *arguments)`. Returns whether a table was shown."""
    if not (against := address.get("against")):
        return False
    try:
        found = cached(compare, periods(selection, against), *arguments)
    except BlackspotError as error:  # the rest of the page does not depend on the comparison
        st.warning(for_the_page(error))
        return False
    compared, number = found.periods, st.column_config.NumberColumn
    fields = selection.filterable
    names = {name: fields[name].label if name in fields else capitalised(name) for name in found.table.columns}
    columns: dict[str, Any] = {
        **names,
        "count": number(compared.now_words, format="localized"),
        "against": number(compared.then_words, format="localized"),
        "change_a_year": number("Change a year", format="%+,.1f"),
        "change": number("Change", format="%+.0f%%"),
        "verdict": "Beyond chance?",
    }
    st.markdown(f"**{capitalised(found.counted)}, {plain(found.title)}**")
    st.dataframe(
        found.table.assign(change=100 * found.table["change"], verdict=found.table["verdict"].map(VERDICTS)),
        hide_index=True,
        column_order=[name for name in found.table if name not in COLUMNS or name in columns.keys() - {"q_value"}],
        column_config=columns,
        placeholder="",
        alt=f"Changes: {stem}",
    )
    if found.notes:
        st.caption(plain(" ".join(found.notes)))
    download_table(found.table, f"{stem} changes", about(selection, **found.recipe()), label="Download the changes")
    return True
