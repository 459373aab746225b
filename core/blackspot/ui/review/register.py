"""The register, the reviewers' agreement, and the workbook for an outside expert."""

from collections.abc import Sequence
from functools import partial

import streamlit as st

from blackspot.ingest.reading.archives import File
from blackspot.records.version import Version
from blackspot.review import tables, workbooks
from blackspot.review.register import MOST_REVIEWERS_NEEDED, Standing, policy, set_policy
from blackspot.store.workspace import Workspace
from blackspot.ui.downloads import file_name
from blackspot.ui.filters import bound
from blackspot.ui.review.judging import judge
from blackspot.workflows.demo.dataset import open_dataset


def register_tab(standings: Sequence[Standing], version: Version, reviewer: str) -> None:
    st.caption("Others' verdicts on an entry are hidden until you have given your own. Click a row to see or judge it.")
    picked = st.dataframe(
        tables.register_table(standings, reviewer),
        hide_index=True,
        height=min(300, 38 + 33 * len(standings)),
        key=f"register:{version.dataset}",
        column_config={"Claim": st.column_config.TextColumn(width=380)},
        on_select="rerun",
        selection_mode="single-cell",
        alt="The register",
    ).selection.cells
    with st.container(horizontal=True, vertical_alignment="bottom"):
        workspace = Workspace.open()
        needed = bound("reviewers_needed", policy(workspace).reviewers_needed, partial(set_policy, workspace))
        st.number_input(
            "Acceptances needed for approval", 1, MOST_REVIEWERS_NEEDED, width=230, help="For every dataset.", **needed
        )
        content = partial(workbooks.register_workbook, standings, version, reviewer)
        st.download_button(
            "Download the register",
            content,
            file_name(f"{version.dataset} register", "xlsx"),
            key="register_xlsx",
            on_click="ignore",
            icon=":material/download:",
        )
    for row, _ in picked:
        judge(standings[row], reviewer)
        if len(history := tables.history_table([standings[row]], reviewer)):
            st.dataframe(history.drop(columns=["No.", "Claim"]), hide_index=True, alt="Its verdicts")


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
    st.markdown("The workbook has each claim with its counts. It holds no crash record, and nobody's verdict.")
    content = partial(workbooks.expert_workbook, standings, version)
    st.download_button(
        "Download the workbook",
        content,
        file_name(f"{version.dataset} review", "xlsx"),
        key="expert_xlsx",
        on_click="ignore",
        icon=":material/download:",
    )
    upload = st.file_uploader("The filled-in workbook", max_upload_size=20)
    if upload and st.button("Import its verdicts", type="primary"):
        workspace, file = Workspace.open(), File(upload.name, upload.getvalue())
        added = workbooks.import_verdicts(
            workspace, version.dataset, file, partial(open_dataset, workspace, version.dataset)
        )
        st.success(f"New verdicts: {added:,}.")
