"""One claim at a time, with its evidence and the three verdicts."""

from collections.abc import Sequence

import streamlit as st

from blackspot.errors import BlackspotError
from blackspot.review.evidence import Seen, records_of
from blackspot.review.queue import LONGEST_TEXT, Decision, Verdict, record
from blackspot.review.register import Standing
from blackspot.review.tables import KINDS
from blackspot.store.workspace import Workspace
from blackspot.ui.cache import cached
from blackspot.ui.evidence import show_evidence
from blackspot.ui.frame import explained
from blackspot.ui.text import plain

_BUTTONS: dict[Decision, tuple[str, str, str]] = {
    "accept": ("Accept", "Confirm", ":material/check:"),
    "reject": ("Reject", "Dispute", ":material/close:"),
    "unsure": ("Unsure", "Unsure", ":material/question_mark:"),
}


def queue_tab(standings: Sequence[Standing], reviewer: str) -> None:
    waiting = [standing for standing in standings if standing.awaits(reviewer)]
    done = len(standings) - len(waiting)
    if not waiting:
        st.success(f"You have judged all {done:,}. To change a verdict, click its row in the register.")
        return
    st.progress(done / len(standings), f"You have judged {done:,} of {len(standings):,}")
    judge(waiting[0], reviewer)


def judge(standing: Standing, reviewer: str) -> None:
    claim, now = standing.entry.claim, standing.now
    st.subheader(f"{KINDS[claim.kind]}: {plain(claim.title)}", anchor=False)
    if standing.awaits(reviewer) and standing.verdict_of(reviewer):
        st.warning("You accepted this earlier, but the data has changed and no longer supports it.")
    st.markdown(plain(f"{now.evidence.sentence} {'' if claim.kind == 'spot' else now.finding}"))
    if any(now.evidence.counts):
        with explained():
            show_evidence(claim, now.evidence, cached(records_of, claim, standing.version))

    key, earlier = (
        f"verdict:{standing.entry.id}:{len(standing.entry.history) if not standing.awaits(reviewer) else ''}",
        standing.verdict_of(reviewer),
    )
    with st.form(key, border=False, enter_to_submit=False):
        left, right = st.columns(2)
        left.text_input("Comment", earlier.comment if earlier else "", LONGEST_TEXT, f"{key}:comment")
        right.text_input(
            "Suggested wording for drivers", earlier.wording if earlier else "", LONGEST_TEXT, f"{key}:wording"
        )
        with st.container(horizontal=True):
            for decision, (label, label_for_a_spot, icon) in _BUTTONS.items():
                # Bound now, so that a verdict lands on what was shown even if the queue has moved.
                arguments = (standing.entry.id, now, reviewer, decision, key)
                st.form_submit_button(
                    label_for_a_spot if claim.kind == "spot" else label,
                    on_click=_give,
                    args=arguments,
                    icon=icon,
                    key=f"{key}:{decision}",
                )


def _give(entry: str, seen: Seen, reviewer: str, decision: Decision, key: str) -> None:
    comment, wording = (st.session_state[f"{key}:{name}"].strip() for name in ("comment", "wording"))
    try:
        verdict = Verdict.checked(reviewer=reviewer, decision=decision, comment=comment, wording=wording, seen=seen)
        record(Workspace.open(), [(entry, verdict)])
    except BlackspotError as error:
        st.session_state["verdict_problem"] = f"That verdict was not saved. {error}"
