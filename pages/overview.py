"""Overview: how many crashes, their trend over time, and when and how they happen."""

import streamlit as st

from blackspot.charts.counts import grid_chart, severity_chart, trend_chart
from blackspot.store.counts import cross_table, headline, may_be, people_ksi, tells_serious, worst_crashes
from blackspot.store.export import about
from blackspot.trends.trend import trend
from blackspot.trends.week import busiest_time, week_grid
from blackspot.ui.frame import explained, selected_crashes
from blackspot.ui.state.cache import cached
from blackspot.ui.views.importing.streets import streets_after_import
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

with st.container(horizontal=True):
    st.metric("Crashes", f"{figures.crashes:,}", border=True)
    if worst:
        st.metric(f"{worst} crashes", f"{figures.ksi:,}", border=True)
    if worst and version.has("severity", "person") and tells_serious(version):
        hurt = sum(people_ksi(selection).values())
        st.metric("Killed or seriously injured", f"{hurt:,}", border=True, help="People, not crashes.")
    if figures.killed is not None and may_be(selection, "fatal"):
        st.metric("People killed", f"{figures.killed:,}", border=True)
    st.metric("Crashes with a location", f"{figures.located:,}", border=True)
if any(condition.variable.level == "person" for condition in selection.filter.conditions):
    st.caption("A crash counts if anyone in it matches the filter. People count only if they match it themselves.")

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
    series = {"crashes": "All crashes" if not selection.filter.conditions else "The selected crashes"}
    series |= {"ksi": f"{worst} crashes"} if 0 < figures.ksi < figures.crashes else {}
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
    chart(grid_chart(grid, "crashes"), "Crashes by day of the week and hour")
    download_table(grid, "day and hour", about(selection))

st.header("Breakdowns", anchor=False)
counted = choose_level(selection)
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
            chart(severity_chart(table, shares=shares), f"{counted.unit.capitalize()} by severity")
            caveat_list(counted, [variable, "severity"])
            download_table(table, "by severity", about(counted))
if crossed.open:
    with crossed, explained():
        left, right = st.columns(2)
        with left:
            rows = choose_variable("Rows", counted, ("weather", "weekday"))
        with right:
            columns = choose_variable("Columns", counted, ("light", "severity"), without=[rows or ""])
        if rows and columns:
            table = cached(cross_table, counted, rows, columns)
            st.caption(f"Each cell counts {counted.unit}.")
            st.dataframe(
                table,
                column_config={name: st.column_config.NumberColumn(format="localized") for name in table},
                alt="Cross-table",
            )
            caveat_list(counted, [rows, columns])
            download_table(table, "cross-table", about(counted))

st.divider()
download_records(counted, counted.unit, label=f"Download the selected {counted.unit}")
