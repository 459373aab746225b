"""Choosing, uploading, saving and downloading profiles."""

import streamlit as st

from blackspot.ingest.mapping.profile import Profile
from blackspot.store import documents
from blackspot.store.workspace import Workspace, free_name
from blackspot.ui.downloads import file_name
from blackspot.ui.text import plain


def choose_profile(workspace: Workspace) -> Profile | None:
    left, right = st.columns(2)
    if upload := right.file_uploader("Or upload a profile", type="toml", max_upload_size=2):
        return documents.parsed(Profile, upload.getvalue(), upload.name)
    known = documents.available(workspace, Profile)
    name = left.selectbox("Profile", list(known), index=None, placeholder="Recognise it from the files")
    if name in workspace.documents("profile"):
        left.button("Delete this profile", type="tertiary", on_click=workspace.delete_document, args=("profile", name))
    return known[name] if name else None


def name_to_save_as(workspace: Workspace, profile: Profile, dataset: str) -> str | None:
    """A shipped profile is never overwritten or hidden, and nor is another source's."""
    known, own = documents.available(workspace, Profile), workspace.documents("profile")
    if known.get(profile.name) == profile:
        return None
    if profile.name in own and known[profile.name].tables[0].layout == profile.tables[0].layout:
        name = profile.name
    else:
        name = free_name(dataset, known)
    remember = st.checkbox(
        f"Save this mapping as the profile “{plain(name)}”, so that the next file is read the same way",
        value=True,
        key="import_remember",
    )
    return name if remember else None


def download_profile(profile: Profile) -> None:
    name = file_name(f"{profile.name} profile", "toml")
    st.download_button(
        "Download the profile",
        profile.to_toml,
        name,
        key="download_profile",
        on_click="ignore",
        type="tertiary",
        icon=":material/download:",
    )
