"""What adopted programmes did, against their forecasts."""

import streamlit as st

from blackspot.records.selection import Selection
from blackspot.shipped import APP_FOLDER
from blackspot.sites.kept import kept_sites
from blackspot.sites.outcomes import COLUMNS, NONE_ADOPTED, TERMS, outcome_frame, programme_outcomes
from blackspot.store.export import about
from blackspot.store.workspace import Workspace
from blackspot.ui.state import address
from blackspot.ui.widgets.downloads import download_table
from blackspot.ui.widgets.tables import fitted
from blackspot.ui.widgets.text import plain

_WIDTHS = {
    "Site": 240,
    "Measures": 180,
    "Opened": 90,
    "Crashes after": 100,
    "Expected without it": 130,
    "Forecast with it": 110,
}
_FORMATS = {"Crashes after": "%d", "Expected without it": "%.1f", "Forecast with it": "%.1f"}


def outcomes_view(workspace: Workspace, selection: Selection) -> None:
    with st.spinner("Judging the schemes"):
        found = programme_outcomes(selection, kept_sites(workspace, selection.version.dataset))
    if not found:
        st.markdown(NONE_ADOPTED)
        return
    by_name = {own.name: own for own in reversed(found)}
    outcome = by_name[st.selectbox("Programme", list(by_name), width=300)] if len(found) > 1 else found[0]
    st.markdown(f"**{plain(outcome.name)}:** {plain(outcome.sentence)}")
    frame = outcome_frame([outcome])
    table = frame.rename(columns=COLUMNS).assign(Opened=[str(day or "Not yet") for day in frame["scheme_date"]])
    widths = {name: width for name, width in _WIDTHS.items() if table[name].notna().any()}
    picked = st.dataframe(
        table,
        hide_index=True,
        placeholder="",
        on_select="rerun",
        selection_mode="single-row",
        key=f"outcomes:{hash(tuple(frame['site']))}",
        alt="Each scheme's crashes since it opened, against its forecast",
        **fitted(table, widths, formats={name: _FORMATS[name] for name in widths if name in _FORMATS}, most_px=300),
    ).selection.rows
    own = outcome.schemes[picked[0] if picked else 0]
    st.markdown(f"**{plain(own.site.name)}:** {plain(own.sentence)}")
    with st.container(horizontal=True, vertical_alignment="center"):
        link = address.shared() | {"site": [own.site.name]}
        st.page_link(APP_FOLDER / "pages/site.py", label="Open its page", icon=":material/pin_drop:", query_params=link)
        download_table(frame, "outcomes", about(selection.unfiltered(), programme=outcome.name))
    st.caption(f"{plain(own.plan.sentence)} {TERMS}")
