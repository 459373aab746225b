"""Overview: how many crashes, their trend over time, and when and how they happen."""

import streamlit as st

from blackspot.charts.counts import grid_chart, severity_chart, trend_chart
from blackspot.store.casualties import cross_table
from blackspot.store.counts import headline, worst_crashes
from blackspot.store.export import about
from blackspot.trends.against_tables import changes_by, headline_changes
from blackspot.trends.population import population
from blackspot.trends.trend import trend, worst_casualties
from blackspot.trends.week import busiest_time, week_grid
from blackspot.ui.frame import explained, selected_crashes
from blackspot.ui.state.cache import cached
from blackspot.ui.views.importing.streets import streets_after_import
from blackspot.ui.views.totals import show_totals
from blackspot.ui.widgets.against import show_changes
from blackspot.ui.widgets.choices import choose_level, choose_variable
from blackspot.ui.widgets.downloads import download_records, download_table
from blackspot.ui.widgets.figures import chart
from blackspot.ui.widgets.patterns import caveat_list
from blackspot.ui.widgets.text import plain

st.title("Overview", anchor=False)
selection = selected_crashes()
version, figures, worst = selection.version, cached(headline, selection), worst_crashes(selection)
streets_after_import(version)
finding = st.empty()
show_totals(selection, figures)
show_changes(selection, "totals", headline_changes)

with explained():
    over_time = cached(trend, selection)
    short = figures.first_date and len(over_time.years) < 3
    period = f" The crashes date from {figures.first_date} to {figures.last_date}." if short else ""
    finding.markdown(f"**{plain(over_time.finding)}**{period}")
    with st.container(horizontal=True, vertical_alignment="center", horizontal_alignment="distribute"):
        st.header("Over time", anchor=False, width="content")
        steps = ["By year", *(["By month"] if over_time.months is not None else [])]
        start = steps[-1] if len(over_time.years) < 3 else steps[0]
        step = st.segmented_control("Step", steps, default=start, required=True, label_visibility="collapsed")
    periods = over_time.months if step == "By month" and over_time.months is not None else over_time.years
    whole = "All casualties" if selection.counts_casualties else f"All {population(version)}"
    series = {over_time.unit: f"The selected {over_time.unit}" if selection.filter.picks_crashes else whole}
    if 0 < periods["ksi"].sum() < periods[over_time.unit].sum():
        series["ksi"] = worst_casualties(version) if selection.counts_casualties else f"{worst} crashes"
    for column, (name, title) in zip(st.columns(len(series)), series.items(), strict=True):
        with column:
            st.subheader(title, anchor=False)
            chart(trend_chart(periods, name, over_time.breaks), f"{title} over time")
    if over_time.notes:
        st.caption(plain(" ".join(over_time.notes)))
    download_table(periods.rename(index=str).rename_axis("period"), "trend", about(selection))

st.header("Day and hour", anchor=False)
with explained():
    grid = cached(week_grid, selection)
    st.text(busiest_time(grid, selection))
    chart(grid_chart(grid, selection.count), f"{selection.count.capitalize()} by day of the week and hour")
    download_table(grid, "day and hour", about(selection))

st.header("Breakdowns", anchor=False)
counted = selection if selection.counts_casualties else choose_level(selection)
described = counted.at("person") if selection.counts_casualties and version.has("severity", "person") else counted
by_severity, crossed = st.tabs(["By severity", "Cross-table"], key="breakdown", on_change="rerun")
if by_severity.open:
    with by_severity, explained():
        counted.require("severity")
        left, right = st.columns([2, 3], vertical_alignment="bottom")
        with left:
            variable = choose_variable(
                "Variable", counted, ("road_user", "vehicle_type", "time_band"), without=("severity", "ksi")
            )
        shares = right.toggle("Show shares")
        if variable:
            table = cached(cross_table, counted, variable, "severity", most=20)
            chart(severity_chart(table, shares=shares), f"{counted.counted.capitalize()} by severity")
            st.caption(f"Each bar counts {counted.counted}.")
            caveat_list(described, [variable, "severity"])
            download_table(table, "by severity", about(counted))
            show_changes(counted, "breakdown", changes_by, variable)
if crossed.open:
    with crossed, explained():
        left, right = st.columns(2)
        with left:
            rows = choose_variable("Rows", counted, ("weather", "weekday"))
        with right:
            columns = choose_variable("Columns", counted, ("light", "severity"), without=[rows or ""])
        if rows and columns:
            table = cached(cross_table, counted, rows, columns)
            st.caption(f"Each cell counts {counted.counted}.")
            st.dataframe(
                table,
                column_config={name: st.column_config.NumberColumn(format="localized") for name in table},
                alt="Cross-table",
            )
            caveat_list(described, [rows, columns])
            download_table(table, "cross-table", about(counted))
            show_changes(counted, "cross-table", changes_by, rows, columns)

st.divider()
listed = described.counting("crashes")
download_records(listed, listed.unit, label=f"Download the selected {listed.unit}")
