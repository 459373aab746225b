"""A dataset's versions: comparing them, rolling back, pruning, renaming and deleting."""

import pandas as pd
import streamlit as st

from blackspot.ingest.rolling_back import lost_by_rolling_back
from blackspot.quality.compare import compare
from blackspot.records.version import Version
from blackspot.store.persistence import datasets
from blackspot.store.workspace import DEMO, LONGEST_NAME, Workspace
from blackspot.ui.frame import explained
from blackspot.ui.state import address
from blackspot.ui.state.cache import cached, forget_all
from blackspot.ui.views.quality.parts import change, listing
from blackspot.ui.widgets.confirming import confirmed
from blackspot.ui.widgets.text import plain
from blackspot.workflows import pruning

_USUALLY_KEPT = 12


def versions_tab(version: Version) -> None:
    history = Workspace.open().history(version.dataset)
    rows = [(v.number, v.made_at[:16].replace("T", " "), v.note) for v in history]
    frame = pd.DataFrame(rows, columns=["Version", "Made (UTC)", "Change"])
    row, below = st.container(horizontal=True, vertical_alignment="bottom"), st.container()
    listing(version, frame, "versions", height="auto" if len(rows) <= 4 else 180)
    if earlier := {v.number: v for v in history if v.number < version.number}:
        with row:
            number = st.selectbox("Compare with version", list(earlier), width=180)
            rolling = confirmed(
                f"Roll back to version {number}",
                lambda: lost_by_rolling_back(version, earlier[number]),
                key="roll back",
                yes="Roll back",
                note=f"Version {version.number} stays in the history, so rolling back to it undoes this.",
                ask_in=below,
            )
        if rolling:
            change(datasets.roll_back, version.dataset, number)
        with explained():
            _differences(earlier[number], version)
        _pruning(version.dataset, len(history))

    with st.expander("Rename or delete this dataset"):
        with st.container(horizontal=True, vertical_alignment="bottom"):
            name = st.text_input("New name", max_chars=LONGEST_NAME, width=320).strip()
            renaming = st.button("Rename")
        deleting = confirmed(
            "Delete this dataset…",
            [f"Every version of “{version.dataset}”", "Its ledgers, corrections, layers, sites, models and verdicts"],
            key="delete dataset",
            yes="Delete for good",
            note="It cannot be undone.",
            name_to_type=version.dataset,
        )
    if renaming:
        change(_rename, version.dataset, name)
    if deleting:
        change(_delete, version.dataset)


def _pruning(dataset: str, count: int) -> None:
    with st.expander("Delete old versions"):
        keep = st.number_input("Newest versions to keep", 1, count, min(_USUALLY_KEPT, count - 1), width=200)
        plan = pruning.plan_pruning(Workspace.open(), dataset, keep)
        for note in plan.notes():
            st.caption(plain(note))
        is_confirmed = confirmed(
            "Delete the older versions…",
            plan.losses(),
            key="prune",
            yes="Delete them for good",
            note="It cannot be undone. The current records do not change.",
            disabled=not plan.pruned,
        )
    if is_confirmed:
        change(_prune, plan)


def _prune(workspace: Workspace, plan: pruning.Pruning) -> None:
    pruning.prune(workspace, plan)
    forget_all()


def _differences(earlier: Version, version: Version) -> None:
    found = cached(compare, earlier, version)
    st.markdown(f"Crashes since then: {found.added:,} added, {found.removed:,} removed, {found.changed:,} changed.")
    left, right = st.columns([2, 3])
    with left:
        listing(version, found.figures, "figures by version")
    if len(found.crashes):
        with right:
            listing(version, found.crashes, "changed crashes")


def _rename(workspace: Workspace, dataset: str, name: str) -> None:
    datasets.rename(workspace, dataset, name)
    address.open_dataset(name)


def _delete(workspace: Workspace, dataset: str) -> None:
    datasets.delete(workspace, dataset)
    forget_all()
    address.open_dataset(next(iter(workspace.datasets()), DEMO))
