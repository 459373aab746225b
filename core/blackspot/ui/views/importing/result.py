"""What an import would give, and the questions that it needs answered first."""

import re
from contextlib import nullcontext

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from blackspot.charts import maps
from blackspot.charts.tiles import tile_setting
from blackspot.errors import DecisionNeededError
from blackspot.ingest.append import ClashError
from blackspot.ingest.importer import Options
from blackspot.ingest.mapping.recognise import Plan
from blackspot.ingest.preview import Preview
from blackspot.phrasing.years import years_in_words
from blackspot.quality.gaps import MOST_LISTED
from blackspot.records.fields import FIELDS
from blackspot.records.meanings import CORE_MEANINGS
from blackspot.store.workspace import Workspace
from blackspot.ui.views.importing.job import Choices, Job
from blackspot.ui.widgets.maps import show_deck
from blackspot.ui.widgets.text import for_the_page, plain

_STICKY = "<style>div:has(> .st-key-import_result) { position: sticky; top: 4rem }</style>"


def in_view(column: DeltaGenerator) -> DeltaGenerator:
    """A place that stays on the screen while the checklist beside it scrolls."""
    st.html(_STICKY)
    return column.container(key="import_result", gap="xsmall")


def said_here(remark: str) -> str:
    """Reword a library's remark for this page, since it may point to the page or to the command's options."""
    return re.sub(r"(?:with --\S+ or )?on the Import page(?:,? or (?:with|in) [^.]*)?", "here", remark)


def previewed(
    job: Job, workspace: Workspace, plan: Plan, name: str, options: Options, wide: DeltaGenerator
) -> Preview | None:
    """What the import would give; or else None, after saying why not. Clashing crashes need the `wide` place."""
    try:
        with st.spinner("Reading the records"):
            found = job.preview(workspace, plan, name, options)
    except DecisionNeededError as question:
        with wide if isinstance(question, ClashError) else nullcontext():
            ask(job.choices, question)
        return None
    if found is None:
        advice = "To read them in another way, choose “Replace its records” and give all its files."
        st.info(f"“{plain(name)}” has all these crashes already. {advice}")
    return found


def ask(choices: Choices, question: DecisionNeededError) -> None:
    st.warning(for_the_page(question.question))
    if isinstance(question, ClashError):
        st.dataframe(question.clashes, hide_index=True, placeholder="", alt="Clashing crashes, side by side")
    for value, words in question.choices.items():
        st.button(plain(words), on_click=choices.answer, args=(question.option, value, words), wrap=True)


def show_choices(job: Job) -> None:
    """What the user has said so far, with the means to take it back."""
    if job.problem:
        st.error(for_the_page(job.problem))
    if job.lost:
        st.warning(f"Your changes to {plain(', '.join(job.lost))} do not apply: the files now have no such column.")
    for option, (_, words) in job.choices.answers.items():
        label = f"Take back the answer “{plain(words)}”"
        st.button(label, f"take_back:{option}", on_click=job.choices.take_back, args=(option,), type="tertiary")
    if job.choices.edits:
        st.button("Undo the last change", "undo", on_click=job.undo, type="tertiary", icon=":material/undo:")


def show_totals(found: Preview) -> None:
    figures = found.totals
    with st.container(horizontal=True):
        change = None if found.crashes_before is None else f"{figures.crashes - found.crashes_before:+,}"
        st.metric("Crashes", f"{figures.crashes:,}", change, delta_color="off", width="content")
        if figures.people:
            st.metric("People", f"{figures.people:,}", width="content")
        st.metric("With a location", f"{figures.located:,}", width="content")
    years = years_in_words(found.years).replace("-", "–") if found.years else ""
    lines = (
        "Severity: "
        + " · ".join(f"{FIELDS['severity'].word(value)} {count:,}" for value, count in figures.severity.items()),
        " · ".join(f"With {FIELDS[flag].involved['yes']} {count:,}" for flag, count in found.road_users.items()),
        f"From {figures.first_date} to {figures.last_date}" if figures.first_date else years and f"In {years}",
    )
    st.text("\n".join(filter(None, lines)))
    if found.cells and found.bounds and figures.centre:
        base_map = maps.Backdrop(found.bounds, tile_setting())
        show_deck(
            maps.deck(base_map, [maps.dots(found.cells)], (420, 230)),
            height=230,
            key=f"preview:{found.bounds}",
            alt="Where the crashes would be",
        )
        longitude, latitude = figures.centre
        centre = f"{abs(latitude):.3f}° {'NS'[latitude < 0]}, {abs(longitude):.3f}° {'EW'[longitude < 0]}"
        st.caption(f"Centred on {centre}. Check that this is your area.")


def show_changes(found: Preview) -> None:
    """Say what an append brings, and list the crashes that matter most."""
    if (changes := found.changes) is None:
        return
    st.header("What this changes", anchor=False)
    st.markdown("\n".join(f"- {sentence}" for sentence in changes.sentences()))
    if rows := changes.urgent().table(MOST_LISTED):
        shown = [
            {"Change": row["what"], "Severity": FIELDS["severity"].word(row["severity"] or "unknown")}
            | {"Date": row["date"], "Reference": row["reference"]}
            for row in rows
        ]
        height = min(250, 38 + 35 * len(rows))
        st.dataframe(shown, hide_index=True, height=height, placeholder="", alt="Deaths, and late and revised crashes")
        if (count := len(changes.urgent().rows)) > len(rows):
            st.caption(f"The first {len(rows):,} of {count:,}.")


def show_doubts(found: Preview) -> None:
    """List the doubtful meanings beside the button, since the checklist's own line may be off the screen."""
    if doubtful := [CORE_MEANINGS[name].lower() for name, own in found.meanings.items() if own.status == "doubtful"]:
        st.markdown(f":orange[:material/warning: Still in doubt: {', '.join(doubtful)}.]")


def show_account(found: Preview) -> None:
    if found.remarks:
        st.markdown("\n".join(f"- {for_the_page(said_here(remark))}" for remark in found.remarks))
    read, kept, aside = (int(found.files[name].sum()) for name in ("Rows read", "Kept", "Set aside"))
    with st.expander(f"{read:,} rows read = {kept:,} kept + {aside:,} set aside", type="compact"):
        st.dataframe(found.files, hide_index=True, alt="Rows by file")
