"""The Rates view of the Progress page: areas per head or per vehicle-km, and the tables that this needs."""

import streamlit as st

from blackspot.charts.rates import funnel_plot, rate_layers
from blackspot.errors import DecisionNeededError
from blackspot.ingest.reading.archives import File
from blackspot.phrasing.quantities import capitalised
from blackspot.rates.comparing import Rates, compare_areas
from blackspot.rates.exposure import Exposure, remove_table, save_table, saved_tables
from blackspot.rates.joining import join
from blackspot.rates.reading import read_table
from blackspot.records.selection import Selection
from blackspot.records.version import Version
from blackspot.store.export import about
from blackspot.store.workspace import Workspace
from blackspot.ui.frame import explained
from blackspot.ui.state import address
from blackspot.ui.state.widgets import bound
from blackspot.ui.views.heat.showing import colour_scale
from blackspot.ui.widgets.confirming import confirmed
from blackspot.ui.widgets.downloads import download_table
from blackspot.ui.widgets.figures import chart
from blackspot.ui.widgets.maps import draw_map
from blackspot.ui.widgets.people import choose_count
from blackspot.ui.widgets.text import plain

_PER = {"population": "Per head", "travel": "Per vehicle-km"}
_ROUND = "rates_round"
_HEIGHT = 380


def rates_view(selection: Selection) -> None:
    tables = saved_tables(Workspace.open(), selection.version.dataset)
    if not tables:
        st.info("To compare areas, add a table of their population or of the distance travelled in them, as published.")
        _add(selection.version, tables)
        return
    kind = asked if (asked := address.get("per") or "") in tables else next(iter(tables))
    selection = selection.counting("casualties" if address.get("count") == "casualties" else "crashes")
    controls = st.container(horizontal=True, vertical_alignment="bottom")
    with controls:
        choose_count(selection)
    if len(tables) > 1:
        choice = bound("rates_per", kind, lambda kind: address.put("per", kind))
        controls.radio(
            "Rate", list(tables), format_func=_PER.__getitem__, horizontal=True, label_visibility="collapsed", **choice
        )
    with explained():
        _show(compare_areas(selection, tables[kind]))
    with st.expander("Tables of population and travel"):
        for table in tables.values():
            st.markdown(f"**{table.kind.capitalize()}:** {plain(table.description)}")
            if confirmed("Remove", lambda own=table: [_named(own)], key=f"remove:{table.kind}", yes="Remove the table"):  # type: ignore[misc]
                remove_table(Workspace.open(), selection.version.dataset, table.kind)
                st.rerun()
        _add(selection.version, tables)


def _named(table: Exposure) -> str:
    return f"The table of {table.kind} from {table.source}"


def _show(rates: Rates) -> None:
    selection = rates.selection
    st.markdown(f"**{plain(rates.finding)}**")
    left, right = st.columns(2)
    with left:
        if selection.version.has("longitude"):
            layers, scale = rate_layers(rates)
            draw_map(selection, layers, "Areas by their shrunken rates", size_px=(440, _HEIGHT - 40))
            colour_scale(
                "Shrunken rate", scale.legend(), " or more" * bool(rates.areas["shrunken_rate"].max() > scale.top)
            )
            if len(layers) == 1:
                st.caption("Each dot is at the centre of an area's crashes. Add a layer of areas to shade them.")
        else:
            st.info("A map needs crashes with positions.")
    with right:
        chart(funnel_plot(rates, _HEIGHT), "Funnel plot of each area's rate against its size")
    st.caption(plain(" ".join(rates.notes)))
    counted = selection.count.capitalize()
    shown = rates.areas.drop(columns="exposure").rename(columns=lambda name: name.replace("_", " ").capitalize())
    formats = {name: st.column_config.NumberColumn(format="%.1f") for name in shown.select_dtypes(float)}
    st.dataframe(
        shown.rename(columns={"Count": counted}), hide_index=True, column_config=formats, alt=capitalised(rates.unit)
    )
    st.caption("The shrunken rate pulls a small area towards the overall rate, so that it does not lead by chance.")
    download_table(rates.areas, "rates", about(selection) | {"unit": rates.unit})
    sides = {"records": "Areas of the records that are left out", "table": "Areas of the table that did not match"}
    for side, title in sides.items():
        own = rates.unmatched[rates.unmatched["side"] == side].drop(columns=["side", *["count"] * (side == "table")])
        if len(own):
            own = own.rename(columns=str.capitalize).rename(columns={"Count": counted})
            st.expander(f"{title}: {len(own):,}").dataframe(own, hide_index=True, alt=title)


def _add(version: Version, tables: dict[str, Exposure]) -> None:
    label = "Population or distance travelled, by area: CSV or a workbook"
    if not (upload := st.file_uploader(label, key=f"rates_upload:{st.session_state.get(_ROUND, 0)}")):
        return
    answers: dict[str, str] = {}
    with explained():
        while True:
            try:
                table = read_table(version, File(upload.name, upload.getvalue()), **answers)
                break
            except DecisionNeededError as asked:
                key = f"rates_{asked.option}:{upload.file_id}"
                if not (
                    answer := st.selectbox(
                        plain(asked.question), asked.choices, None, asked.choices.__getitem__, key=key
                    )
                ):
                    return
                answers[asked.option] = answer
        matched = f"Of these, {len(join(version, table).rows):,} match an area of the records."
        st.markdown(
            f"**{table.kind.capitalize()}:** {plain(' '.join([f'{table.description}.', matched, *table.notes]))}"
        )
        replaced = [_named(tables[table.kind])] if table.kind in tables else []
        if confirmed("Add the table", lambda: replaced, key="add_rates", yes="Replace it", type="primary"):
            save_table(Workspace.open(), version.dataset, table)
            st.session_state[_ROUND] = st.session_state.get(_ROUND, 0) + 1
            address.put("per", table.kind)
            st.rerun()
