"""Groupings: bins and merged categories that every page can use."""

import streamlit as st

from blackspot.records.grouping import Grouping
from blackspot.records.selection import Selection
from blackspot.store import documents
from blackspot.store.counts import count_by
from blackspot.store.workspace import LONGEST_NAME, Workspace
from blackspot.ui import address
from blackspot.ui.cache import cached
from blackspot.ui.downloads import download_file
from blackspot.ui.frame import explained
from blackspot.ui.grouping import edit_groups
from blackspot.ui.text import plain

st.title("Groupings", anchor=False)
st.markdown("**A grouping puts numbers into bins and merges categories. The records themselves do not change.**")
workspace, whole = Workspace.open(), Selection(address.selection().version)
known = documents.available(workspace, Grouping)
left, right = st.columns(2)
current = address.get("grouping")
name = left.selectbox(
    "Grouping (choose one, or type a new name)",
    sorted(known),
    sorted(known).index(current) if current in known else 0,
    accept_new_options=True,
)
grouping = known.get(name) or Grouping(name=name[:LONGEST_NAME], fields={})

ungrouped = {n: v for n, v in whole.filterable.items() if v.countable and n not in grouping.fields}
grouped = [n for n, field in grouping.fields.items() if field.source in whole.filterable]
labels = {n: f"{v.label} (not grouped)" for n, v in ungrouped.items()}
labels |= {n: v.label for n, v in Selection(whole.version, grouping=grouping).filterable.items() if n in grouped}
variable = right.selectbox("Variable", [*grouped, *ungrouped], format_func=labels.__getitem__, key=f"variable:{name}")
earlier = grouping.fields.get(variable)
source = earlier.source if earlier else variable

left, right = st.columns([3, 2])
with left, explained():
    edited = edit_groups(
        whole, source, earlier.label if earlier else "", earlier, f"groups:{name}:{variable}:{hash(earlier)}"
    )
    others = {n: field for n, field in grouping.fields.items() if n != variable}
    changed = grouping.changed(fields=grouping.fields | {variable: edited} if edited else others)
    counted = Selection(whole.version, whole.filter_variable(source).level, grouping=changed)
    if edited:
        counts = cached(count_by, counted, variable).rename(index=counted.variable(variable).field.word)
        right.caption(f"What it gives in “{plain(whole.version.dataset)}”.")
        right.dataframe(counts.rename(counted.unit.capitalize()).rename_axis("Group"), alt="Records in each group")
    if edited and not earlier:
        st.caption("Save these groups before you choose another variable.")
    with st.container(horizontal=True, vertical_alignment="center"):
        if st.button("Save and use on every page", type="primary", disabled=not changed.fields):
            documents.save(workspace, grouping.name, changed)
            address.put("where", None)
            address.put("grouping", grouping.name)
            st.rerun()
        if name in workspace.documents("grouping") and st.button("Delete my version"):
            workspace.delete_document("grouping", name)
            address.put("where", None)
            address.put("grouping", None)
            st.rerun()
        download_file(
            "Download as TOML",
            lambda: changed.to_toml().encode(),
            name,
            "toml",
            details={},
            records=False,
            key="grouping_toml",
            type="tertiary",
        )
    if current == name:
        st.caption("This grouping is in use. Turn it off under “Dates and grouping” on the other pages.")
