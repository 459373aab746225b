"""Named places, such as schools, ranked by what happened near each."""

from typing import Any

import streamlit as st

from blackspot.charts.marks import pixel_markers
from blackspot.charts.style import BLUE, ORANGE, rgba
from blackspot.gazetteer import ranking
from blackspot.records.locality import WITHIN_M
from blackspot.records.selection import Selection
from blackspot.shipped import APP_FOLDER
from blackspot.store.counts import values_of
from blackspot.store.export import about
from blackspot.ui.state import address
from blackspot.ui.state.cache import cached
from blackspot.ui.state.widgets import bound
from blackspot.ui.widgets.downloads import download_table
from blackspot.ui.widgets.filters import change_conditions
from blackspot.ui.widgets.maps import draw_map
from blackspot.ui.widgets.place_filter import put_place
from blackspot.ui.widgets.reply import reply_button
from blackspot.ui.widgets.text import plain

_MOST_MAPPED = 500


def named_places_tab(selection: Selection) -> None:
    found = ranking.rank_places(selection, *_choices(selection))
    st.markdown(f"**{plain(found.finding)}**")
    left, right = st.columns(2)
    with right:
        titles: dict[str, Any] = {
            "rank": "Rank",
            "name": st.column_config.TextColumn(found.kind.capitalize(), width=180),
        }
        titles |= {name: name.capitalize() for name in ("casualties", "crashes")} | {"ksi": "KSI"}
        picked = st.dataframe(
            found.table.drop(columns=["longitude", "latitude"]),
            hide_index=True,
            column_config=titles,
            on_select="rerun",
            selection_mode="single-row",
            key=f"named_places:{hash((selection, found.kind, found.within_m))}",
            alt="The ranked places",
        )
    row = next(iter(picked.selection.rows), 0)
    name, terms = found.table["name"][row], found.terms(row)
    with left:
        _map(found, row)
    with st.container(horizontal=True, vertical_alignment="center"):
        if st.button(f"Open {plain(name)}", icon=":material/location_on:"):
            put_place(**terms)
            if years := selection.filter.years:  # this page's default years are not the Overview's
                address.put("years", f"{years[0]}-{years[1]}")
            st.switch_page(APP_FOLDER / "pages/overview.py", query_params=address.shared())
        reply_button(found.selection, name, "ranked", terms)
        download_table(found.table, f"{found.kind}s", about(selection, kind=found.kind, within_m=found.within_m))
    st.caption(plain(" ".join(["KSI is killed or seriously injured."] * ("ksi" in found.table) + found.notes)))


def _choices(selection: Selection) -> tuple[str, int]:
    kinds, text = ranking.kinds_on_offer(selection.version), address.get("distance") or ""
    kind = next((own for own in kinds if own == address.get("kind")), kinds[0])
    within_m = min(max(int(text), 1), ranking.MOST_WITHIN_M) if text.isdecimal() and len(text) < 9 else WITHIN_M
    with st.container(horizontal=True, vertical_alignment="bottom"):
        binding = bound("places_kind", kind, lambda new: address.put("kind", new))
        st.selectbox("Rank", kinds, format_func=lambda own: f"{own.capitalize()}s", width=160, **binding)
        binding = bound("places_within", within_m, lambda new: address.put("distance", str(new)))
        st.number_input("Within, in metres", 1, ranking.MOST_WITHIN_M, step=50, width=150, **binding)
        if all(map(selection.version.has, ranking.SCHOOL_HOURS)):
            hours = {  # an address may name only values that some record has
                name: tuple(own for own in values if own in cached(values_of, selection.unfiltered(), name)) or values
                for name, values in ranking.SCHOOL_HOURS.items()
            }
            given = {own.variable.name: {*own.values} for own in selection.filter.conditions}
            is_on = all(given.get(name) == {*values} for name, values in hours.items())
            off: dict[str, tuple[str, ...]] = dict.fromkeys(hours, ())
            binding = bound("places_hours", is_on, lambda on: change_conditions(selection, hours if on else off))
            st.toggle("Start and end of the school day", help=f"{ranking.SCHOOL_HOURS_WORDS}.", **binding)
    return kind, within_m


def _map(found: ranking.RankedPlaces, chosen: int) -> None:
    counted = found.selection.counted
    most = max(1, int(found.table[counted].max()))
    rows = [row for row in reversed(range(min(len(found.table), _MOST_MAPPED))) if row != chosen] + [chosen]
    markers = [
        {
            "x": own["longitude"],
            "y": own["latitude"],
            "r": 9 if row == chosen else round(2 + 6 * (own[counted] / most) ** 0.5, 1),
            "fill": rgba(BLUE) if row == chosen else rgba(ORANGE, 0.9),
            "tip": f"{own['rank']}. {own['name']}\n{counted.capitalize()}: {own[counted]:,}",
        }
        for row, own in zip(rows, found.table.iloc[rows].to_dict("records"), strict=True)
    ]
    draw_map(found.selection, [pixel_markers(markers, "places")], "Map of the ranked places", size_px=(465, 400))
