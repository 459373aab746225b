"""The sweep: every variable against severity, as small hits plots in the order of their association."""

import pandas as pd
import streamlit as st

from blackspot.charts.som import small_hits_plot
from blackspot.records.selection import Selection
from blackspot.som.settings import SomSettings
from blackspot.som.sweep import sweep
from blackspot.store.export import about
from blackspot.ui.cache import cached_with_progress
from blackspot.ui.downloads import download_table
from blackspot.ui.figures import chart, severity_legend
from blackspot.ui.patterns import caveat_list
from blackspot.ui.text import plain

ACROSS, AT_ONCE = 4, 12


def sweep_tab(selection: Selection, settings: SomSettings) -> None:
    pairs = (
        st.segmented_control("Set severity against", ["Each variable", "Pairs"], default="Each variable", required=True)
        == "Pairs"
    )
    found = cached_with_progress("Sweeping", sweep, selection, pairs=pairs, size=settings.size, seed=settings.seed)
    related = [result for result in found.results if result.related]
    verdict = (
        f"{len(related)} of {len(found.results)} {'pairs' if pairs else 'variables'} go with severity beyond chance"
    )
    st.markdown(f"**{verdict}" + (f", most strongly “{plain(related[0].title)}”.**" if related else ".**"))
    caveat_list(selection, [field.name for result in related[:ACROSS] for field in result.fields])

    mapped = [result for result in found.results if result.hits is not None]
    page = st.pagination(-(-len(mapped) // AT_ONCE)) if len(mapped) > AT_ONCE else 1
    shown = list(enumerate(mapped, start=1))[(page - 1) * AT_ONCE : page * AT_ONCE]
    for start in range(0, len(shown), ACROSS):
        for column, (rank, result) in zip(st.columns(ACROSS), shown[start : start + ACROSS], strict=False):
            with column, st.container(border=True, gap="xsmall", height="stretch"):
                chart(small_hits_plot(result, found.severities, settings.size), f"Hits plot {rank}")
                verdict = f"Strength {result.strength:.2f}" if result.related else ":gray-badge[No link beyond chance]"
                st.markdown(f"**{rank}\\. {plain(result.title)}**  \n{verdict}")
    if not selection.variable("severity").grouped:
        severity_legend(found.severities)
    st.caption("Each hexagon is one severity with one value, and larger for more crashes. Strength runs from 0 to 1.")
    frame = pd.DataFrame(
        [(r.title, r.strength, r.q_value, "Yes" if r.related else "No", r.crashes) for r in found.results],
        columns=["Variable", "Strength", "q-value", "Beyond chance", "Crashes with it recorded"],
    )
    formats = {
        "Strength": st.column_config.NumberColumn(format="%.3f"),
        "q-value": st.column_config.NumberColumn(format="%.2g"),
    }
    st.dataframe(frame, hide_index=True, column_config=formats, alt="All of the sweep")
    download_table(frame, "sweep", about(selection, pairs=pairs))
