"""The Overview's figures. People come first where they are counted, or where the filter is about them."""

import streamlit as st

from blackspot.phrasing.casualties import casualty_words
from blackspot.records.selection import Selection
from blackspot.store import casualties
from blackspot.store.counts import Headline, may_be, people_ksi, tells_serious, worst_crashes
from blackspot.store.parties import is_about_people
from blackspot.ui.widgets.text import plain


def show_totals(selection: Selection, figures: Headline) -> None:
    version, worst = selection.version, worst_crashes(selection)
    of_people = any(map(is_about_people, selection.filter.conditions))
    shown: dict[str, int] = {}
    notes = []
    if (of_people or selection.counts_casualties) and casualties.can_count(selection):
        hurt = casualties.by_severity(selection)
        shown["Casualties"] = sum(hurt.values())
        graded = casualties.severities(version)
        if worst and "serious" in graded:
            shown["Killed or seriously injured"] = hurt.get("fatal", 0) + hurt.get("serious", 0)
        if figures.killed is not None and may_be(selection, "fatal"):
            shown["People killed"] = hurt.get("fatal", 0)
        shown["Crashes"] = figures.crashes
        notes = [f"{casualty_words(selection, hurt)}.", *casualties.gaps(selection)]
    else:
        shown["Crashes"] = figures.crashes
        if worst:
            shown[f"{worst} crashes"] = figures.ksi
        if worst and version.has("severity", "person") and tells_serious(version):
            shown["Killed or seriously injured"] = sum(people_ksi(selection).values())
        if figures.killed is not None and may_be(selection, "fatal"):
            shown["People killed"] = figures.killed
    shown["Crashes with a location"] = figures.located
    with st.container(horizontal=True, key="totals"):
        for label, number in shown.items():
            st.metric(label, f"{number:,}", border=True, help="People, not crashes." if "injured" in label else None)
    if of_people:
        notes.append(
            "A crash counts if anyone in it matches the filter. People count only if they match it themselves."
        )
    if notes:
        st.caption(plain(" ".join(notes)))
