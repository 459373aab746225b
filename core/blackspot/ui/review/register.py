"""The register, the reviewers' agreement, and the workbook for an outside expert."""

from collections.abc import Sequence
from functools import partial

import streamlit as st

from blackspot.ingest.reading.archives import File
from blackspot.records.selection import Selection
from blackspot.records.version import Version
from blackspot.review import tables, workbooks
from blackspot.review.register import MOST_REVIEWERS_NEEDED, Standing, policy, set_policy
from blackspot.store.export import about
from blackspot.store.workspace import Workspace
from blackspot.ui import access
from blackspot.ui.downloads import download_file
from blackspot.ui.filters import bound
from blackspot.ui.review.judging import judge
from blackspot.workflows.demo.dataset import open_dataset

_WIDTHS = {"No.": 45, "Claim": 370, "Status": 130, "Verdicts": 385}


def register_tab(standings: Sequence[Standing], version: Version, reviewer: str) -> None:
    with st.container(horizontal=True, vertical_alignment="center"):
        content = partial(workbooks.register_workbook, standings, version, reviewer)
        download_file(
            "Download the register", content, "register", "xlsx", details=about(Selection(version)), records=False
        )
        if access.may("settings"):
            _settings()
        st.caption("Click a row to see or judge it. Others' verdicts are hidden until you give your own.")
    with st.spinner("Checking each entry against the data"):
        table = tables.register_table(standings, reviewer)
    picked = st.dataframe(
        table,
        hide_index=True,
        height=min(270, 38 + 33 * len(standings)),
        key=f"register:{version.dataset}",
        column_order=list(_WIDTHS),
        column_config={name: st.column_config.Column(width=width) for name, width in _WIDTHS.items()},
        on_select="rerun",
        selection_mode="single-cell",
        alt="The register",
    ).selection.cells
    for standing in (standings[row] for row, _ in picked if row < len(standings)):
        judge(standing, reviewer)
        if len(history := tables.history_table([standing], reviewer)):
            st.subheader("History", anchor=False)
            st.dataframe(history.drop(columns=["No.", "Claim"]), hide_index=True, alt="Its verdicts")


def _settings() -> None:
    with st.popover("Settings", icon=":material/tune:", type="tertiary"):
        workspace = Workspace.open()
        needed = bound("reviewers_needed", policy(workspace).reviewers_needed, partial(set_policy, workspace))
        st.number_input("Acceptances needed for approval, in every dataset", 1, MOST_REVIEWERS_NEEDED, **needed)


def agreement_tab(standings: Sequence[Standing], reviewer: str) -> None:
    pairs = tables.agreement_table(standings, reviewer)
    if pairs.empty:
        st.info("Agreement is shown once you and another reviewer have judged the same entries.")
        return
    st.dataframe(
        pairs,
        hide_index=True,
        placeholder="Not defined",
        column_config={"Cohen's kappa": st.column_config.NumberColumn(format="%.2f")},
        alt="Agreement",
    )
    st.caption(
        "Kappa is 1 for full agreement and 0 for what chance would give. It counts the entries that you have judged."
    )
    st.subheader("Disagreements", anchor=False)
    if len(disagreements := tables.disagreement_table(standings, reviewer)):
        st.dataframe(disagreements, hide_index=True, alt="Disagreements")
    else:
        st.markdown("There are none.")


def outside_tab(standings: Sequence[Standing], version: Version) -> None:
    st.markdown(
        "Send the workbook to an expert, and import it here when they have filled it in. "
        "It has each claim with its counts, but no crash record and nobody's verdict."
    )
    if access.user().address:
        st.caption("You vouch for what you import: towards approval, it and your own verdict count as one acceptance.")
    content = partial(workbooks.expert_workbook, standings, version)
    download_file("Download the workbook", content, "review", "xlsx", details=about(Selection(version)), records=False)
    upload = st.file_uploader("The filled-in workbook", max_upload_size=20)
    if upload and st.button("Import its verdicts", type="primary"):
        workspace, file = Workspace.open(), File(upload.name, upload.getvalue())
        numbered = partial(open_dataset, workspace, version.dataset)
        added = workbooks.import_verdicts(workspace, version.dataset, file, numbered)
        st.success(f"New verdicts: {added:,}." if added else "All of its verdicts were imported before.")
