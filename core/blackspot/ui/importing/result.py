"""What an import would give, and the questions that it needs answered first."""

import streamlit as st

from blackspot.charts import maps
from blackspot.errors import DecisionNeededError
from blackspot.ingest.append import ClashError
from blackspot.records.fields import FIELDS
from blackspot.ui.importing.job import Job
from blackspot.ui.maps import tile_setting
from blackspot.ui.text import for_the_page, plain
from blackspot.workflows.preview import Preview


def ask(job: Job, question: DecisionNeededError) -> None:
    st.warning(plain(question.question))
    if isinstance(question, ClashError):
        st.dataframe(question.clashes, hide_index=True, placeholder="", alt="Clashing crashes, side by side")
    with st.container(horizontal=True):
        for value, words in question.choices.items():
            st.button(words, on_click=job.answers.update, args=({question.option: value},))


def show_preview(found: Preview) -> None:
    figures = found.totals
    left, right = st.columns([3, 2])
    with left:
        with st.container(horizontal=True):
            change = None if found.crashes_before is None else f"{figures.crashes - found.crashes_before:+,}"
            st.metric("Crashes", f"{figures.crashes:,}", change, delta_color="off")
            for label, count in (("People", figures.people), ("Vehicles", figures.vehicles)):
                if count:
                    st.metric(label, f"{count:,}")
            st.metric("With a location", f"{figures.located:,}")
        severities = " · ".join(
            f"{FIELDS['severity'].word(value)} {count:,}" for value, count in figures.severity.items()
        )
        st.text(severities + (f"\nFrom {figures.first_date} to {figures.last_date}" if figures.first_date else ""))
        read, kept, aside = (int(found.files[name].sum()) for name in ("Rows read", "Kept", "Set aside"))
        with st.expander(f"{read:,} rows read = {kept:,} kept + {aside:,} set aside", type="compact"):
            st.dataframe(found.files, hide_index=True, alt="Rows by file")
        if found.remarks:
            remarks = (remark.replace("on the Import page", "under “Columns and values”") for remark in found.remarks)
            st.markdown("\n".join(f"- {for_the_page(remark)}" for remark in remarks))
    if found.cells and found.bounds and figures.centre:
        with right:
            ground = maps.Backdrop(found.bounds, tile_setting(), {})
            st.pydeck_chart(
                maps.deck(ground, [maps.dots(found.cells)], (420, 250)),
                height=250,
                key=f"preview:{found.bounds}",
                alt="Where the crashes would be",
            )
            longitude, latitude = figures.centre
            centre = f"{abs(latitude):.3f}° {'NS'[latitude < 0]}, {abs(longitude):.3f}° {'EW'[longitude < 0]}"
            st.caption(f"Centred on {centre}. Check that this is your area.")
