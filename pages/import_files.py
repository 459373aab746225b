"""Import: drop files, see what was understood, correct it, and confirm."""

from dataclasses import replace

import streamlit as st

from blackspot.errors import DecisionNeededError
from blackspot.ingest.importer import carry_out
from blackspot.ingest.mapping.manual.blank import without_blank_tables
from blackspot.store.persistence import documents
from blackspot.store.workspace import LONGEST_NAME, Workspace, check_name
from blackspot.ui.frame import explained
from blackspot.ui.state import address
from blackspot.ui.views.importing.download import published_records
from blackspot.ui.views.importing.job import choices_for, forget_job, job_for, suggested_name
from blackspot.ui.views.importing.layers import layers_section
from blackspot.ui.views.importing.mapping import mapping_editor
from blackspot.ui.views.importing.profiles import download_profile, name_to_save_as, offer_datasets
from blackspot.ui.views.importing.remedies import checklist_with_remedies
from blackspot.ui.views.importing.result import (
    ask,
    in_view,
    previewed,
    show_account,
    show_changes,
    show_choices,
    show_doubts,
    show_totals,
)
from blackspot.ui.views.importing.settings import reading_options, source_settings
from blackspot.ui.views.importing.streets import note_import
from blackspot.ui.widgets.text import plain

workspace = Workspace.open()
with st.container(horizontal=True, vertical_alignment="bottom"):
    st.title("Import", anchor=False, width="content")
    ways = ["Crash records", "Map layers"]
    what = st.segmented_control(
        "Import", ways, default=ways[0], required=True, label_visibility="collapsed", key="what"
    )
if what == ways[1]:
    layers_section(workspace)
    st.stop()

left, right = st.columns([3, 2])
uploads = left.file_uploader(
    "Drop all the files together: CSV, Excel, OpenDocument, Parquet, map files or archives",
    accept_multiple_files=True,
    key="uploads",
)
with right:
    suggestion = suggested_name(workspace, uploads)
    advice = "To add this month's export to a dataset, type that dataset's name."
    typed = st.text_input("Name of the dataset", "", LONGEST_NAME, "import_name", placeholder=suggestion, help=advice)
    name, append = typed.strip() or suggestion, False
    action = f"Import as “{plain(name)}”"
    if uploads and workspace.latest(name):
        ways = ["Add to its records", "Replace its records"]
        advice = "Either way, the earlier version is kept."
        append = st.radio(f"“{plain(name)}” exists already", ways, horizontal=True, help=advice) == ways[0]
        action = f"Add to “{plain(name)}”" if append else f"Replace the records of “{plain(name)}”"
options = replace(reading_options(workspace), append=append)

if not uploads:
    forget_job()
    st.caption("Records stay on this computer. Nothing is saved until you confirm.")
    published_records(workspace)
    st.stop()

check_name(name)
choices = choices_for(workspace, uploads, name)
try:
    job = job_for(workspace, uploads, name, options, choices)
except DecisionNeededError as question:
    ask(choices, question)
    st.stop()
if suggested_name(workspace, uploads) != suggestion:
    st.rerun()

plan, found = without_blank_tables(job.plan), None
left, right = st.columns([5, 3], gap="medium")
result = in_view(right)
with left:
    first = st.container()
    st.header("What was understood", anchor=False)
    if plan is None:
        st.warning("None of the columns was recognised. Say below which hold the date, the place and the severity.")
    elif not plan.is_proposed:
        st.markdown(f"Read with the profile “{plain(plan.profile.title or plan.profile.name)}”.")
        if not workspace.latest(name):
            offer_datasets(workspace, plan.profile, "import_name")
    above = st.container()
    with result, explained():
        found = previewed(job, workspace, plan, name, options, above) if plan else None
    checklist_with_remedies(job, found.meanings if found else None)
    if found:
        with first:
            show_changes(found)
        show_account(found)
    with st.expander("Columns and values", key="import_mapping", on_change="rerun") as mapping:
        if mapping.open:
            mapping_editor(job, workspace.latest(name) if append else None)
            source_settings(job)

with result:
    if plan and found:
        confirmed = st.button(action, type="primary", key="confirm", width="stretch")
        show_doubts(found)
        show_totals(found)
        save_as = name_to_save_as(workspace, found.profile, name)
        download_profile(found.profile.changed(name=save_as or found.profile.name))
        if confirmed:
            with st.spinner("Saving"):
                named = replace(plan, profile=plan.profile.changed(name=save_as)) if save_as else plan
                carry_out(workspace, named, name, choices.answered(options))
                if save_as:
                    documents.save(workspace, save_as, found.profile)
            forget_job()
            note_import(name)
            address.open_dataset(name)
            st.switch_page("pages/overview.py")
    show_choices(job)
