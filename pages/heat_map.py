"""Heat map: where the selected crashes are, alone or beside a second selection."""

import streamlit as st

from blackspot.store.casualties import gaps
from blackspot.store.export import about
from blackspot.store.queries.arrays import require_places
from blackspot.trends.against_tables import changes_by
from blackspot.ui.frame import selected_crashes
from blackspot.ui.views.heat import choosing, settings, showing
from blackspot.ui.widgets.against import show_changes
from blackspot.ui.widgets.downloads import download_table
from blackspot.ui.widgets.patterns import caveat_list
from blackspot.ui.widgets.text import plain
from blackspot.workflows.heat.choices import title

st.title("Heat map", anchor=False)
selection = selected_crashes()
require_places(selection)
comparing = choosing.comparing()

headline = st.empty()
with st.container(horizontal=True, vertical_alignment="center"):
    style = settings.choose_style(selection)
    choosing.now_button(selection)
    settings.hour_toggle(selection)
    choosing.compare_toggle(selection)
    if not comparing:
        choosing.choose_first(selection)
    look = settings.choose_look(selection, style, comparing=comparing)
hour = settings.choose_hour(selection)

selections = [selection]
if comparing:
    left, right = (column.container(horizontal=True, vertical_alignment="center") for column in st.columns(2))
    names = left.empty(), right.empty()
    with left:
        choosing.choose_first(selection)
    with right:
        selections.append(choosing.choose_second(selection))
    for name, own, other in zip(names, selections, selections[::-1], strict=True):
        name.markdown(f"**{plain(title(own, other))}**")

found = showing.recent_heat_maps(tuple(selections), look, hour)
headline.markdown(showing.headline(selection, found, look, hour))
height = 430 - 80 * comparing - 60 * (hour is not None) - 40 * selection.version.manifest.synthetic
sides = ["left", "right"] if comparing else ["selected"]
for column, side, own, panel in zip(st.columns(len(sides)), sides, selections, found.panels, strict=True):
    with column:
        showing.draw_panel(own, panel, f"Map of the {side} {own.count}", (1000 // len(sides), height))
    if comparing:
        column.caption(showing.details(found, panel, look))

showing.legend(found, hour)
showing.notes(found, look, hour)
for gap in gaps(selection) if selection.counts_casualties else ():
    st.caption(gap)
caveat_list(selection, [condition.variable.name for condition in selections[-1].filter.conditions])
with st.container(horizontal=True):
    for side, own, panel in zip(sides, selections, found.panels, strict=True):
        made = about(
            own,
            style=style,
            size_m=look.size_m,
            weights=str(look.weights),
            hour=None if hour is None else f"{hour:02}:00",
        )
        label = f"Download the {side} map" if comparing else "Download the map"
        download_table(panel.table, f"{side} map", made, label=label)
if "area" in selection.variables:
    show_changes(selection, "areas", changes_by, "area")
