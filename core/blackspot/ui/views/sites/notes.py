"""A site's dated notes: reading, adding and deleting them."""

import streamlit as st

from blackspot.errors import BlackspotError
from blackspot.sites.kept import add_note, delete_note
from blackspot.sites.notes import LONGEST_NOTE, site_notes
from blackspot.sites.sheet import SiteSheet
from blackspot.store.workspace import Workspace
from blackspot.ui.views.sites.keeping import open_site
from blackspot.ui.widgets.confirming import confirmed
from blackspot.ui.widgets.text import plain

_FAULT = "note_fault"


def notes_view(sheet: SiteSheet) -> None:
    workspace, dataset, site = Workspace.open(), sheet.selection.version.dataset, sheet.site
    key = f"note:{dataset}:{hash(site)}"

    def add() -> None:
        try:
            kept = add_note(workspace, dataset, site, st.session_state[key])
        except BlackspotError as error:  # the text stays in the box
            st.session_state[_FAULT] = str(error)
        else:
            st.session_state[key] = ""
            open_site(kept.name)

    if fault := st.session_state.pop(_FAULT, None):
        st.error(plain(fault))
    with st.form(f"{key}:form", border=False):
        hint = "Only analysts see notes, here and in the internal report. Name nobody who was in a crash."
        st.text_area("Notes", key=key, max_chars=LONGEST_NOTE, height=80, placeholder=hint)
        st.form_submit_button("Add the note" if sheet.is_kept else "Keep the site, and add the note", on_click=add)
    for number, note in reversed(list(enumerate(site_notes(workspace, dataset, site)))):
        row, below = st.container(horizontal=True), st.container()
        with row:
            lines = "  \n".join(map(plain, note.text.splitlines()))
            st.markdown(f":gray[{plain(note.byline)}]  \n{lines}", width="stretch")
            lost, own = [f"The note of {note.byline}"], f"{key}:{number}:{hash(note)}"
            if confirmed("Delete", lost, key=own, yes="Delete the note", ask_in=below, type="tertiary"):
                delete_note(workspace, dataset, site, note)
                st.rerun()
