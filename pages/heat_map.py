"""Heat map: where the selected crashes are."""

import streamlit as st

from blackspot.charts import maps
from blackspot.errors import MissingDataError
from blackspot.store.cells import cells, surroundings
from blackspot.store.counts import totals, worst_crashes
from blackspot.store.export import about
from blackspot.ui.cache import cached
from blackspot.ui.downloads import download_table
from blackspot.ui.figures import draw_map
from blackspot.ui.frame import selected_crashes
from blackspot.ui.patterns import caveat_list
from blackspot.ui.text import crashes

st.title("Heat map", anchor=False)
selection = selected_crashes()
squares, figures = cached(cells, selection), cached(totals, selection)
if not squares.crashes:
    raise MissingDataError("None of the selected crashes has a location. Widen the filter on the left.")

finding, worst = st.empty(), worst_crashes(selection)
with st.container(horizontal=True, vertical_alignment="center"):
    style = st.segmented_control("Style", ["Heat", "Dots"], default="Heat", required=True, label_visibility="collapsed")
    only_worst = worst and st.toggle(f"{worst} only")
    download_table(squares.table.to_pandas(), "map squares", about(selection, square_m=squares.size_m))

weight, selected = ("ksi", figures.ksi) if only_worst else ("crashes", figures.crashes)
mapped = sum(squares.table[weight].to_pylist())
finding.markdown(
    f"**On the map: {crashes(mapped)}{f' ({worst.lower()})' if worst and only_worst else ''}."
    + (f" Not shown, for want of a location: {selected - mapped:,}.**" if selected > mapped else "**")
)
context = maps.faint_crashes(cached(cells, surroundings(selection), most=12_000))
layer = maps.heat(squares, weight) if style == "Heat" else maps.dots(squares, weight)
draw_map(selection, [context, layer], "Map of the selected crashes", size_px=(1000, 480))

scale = "".join(f':color[■]{{foreground="{colour}"}}' for colour in maps.HEAT_COLOURS)
key = f"Fewer {scale} more, among the crashes in view." if style == "Heat" else "A larger dot is more crashes."
finer = " A narrower filter gives a finer map." if squares.size_m > 100 else ""
st.caption(f"{key} Crashes are gathered in squares of {squares.size_m:,} m; grey marks all crashes on record.{finer}")
caveat_list(selection)
