"""The register as tables, for the page, the command and the workbook. `viewer` sees only what they may."""

from collections.abc import Sequence

import pandas as pd

from blackspot.review.queue import Verdict
from blackspot.review.register import Standing, agreements

KINDS = {"rule": "Rule", "pattern": "Pattern", "spot": "Black spot"}
NOT_YET = "Awaits your verdict"


def reviewer_of(verdict: Verdict) -> str:
    return verdict.reviewer if verdict.verified else f"{verdict.reviewer} (unverified)"


def register_table(standings: Sequence[Standing], viewer: str | None) -> pd.DataFrame:
    rows = []
    for number, standing in enumerate(standings, start=1):
        is_open, claim = standing.is_open_to(viewer), standing.entry.claim
        verdicts = list(standing.latest.values()) if is_open else []
        rows.append(
            (
                number,
                KINDS[claim.kind],
                claim.title,
                standing.status.capitalize() if is_open else NOT_YET,
                "; ".join(f"{reviewer_of(verdict)}: {verdict.decision}" for verdict in verdicts),
                " | ".join(verdict.wording for verdict in verdicts if verdict.wording and verdict.decision == "accept"),
                standing.now.evidence.sentence,
            )
        )
    return pd.DataFrame(
        rows, columns=["No.", "Kind", "Claim", "Status", "Verdicts", "Wording for drivers", "Evidence now"]
    )


def history_table(standings: Sequence[Standing], viewer: str | None) -> pd.DataFrame:
    rows = [
        (
            number,
            standing.entry.claim.title,
            v.at[:19].replace("T", " "),
            reviewer_of(v),
            v.decision,
            v.comment,
            v.wording,
            v.through,
            v.seen.version,
            v.seen.evidence.sentence,
        )
        for number, standing in enumerate(standings, start=1)
        if standing.is_open_to(viewer)
        for v in standing.entry.history
    ]
    columns = [
        "No.",
        "Claim",
        "When (UTC)",
        "Reviewer",
        "Verdict",
        "Comment",
        "Wording for drivers",
        "Through",
        "Version seen",
        "Evidence seen",
    ]
    return pd.DataFrame(rows, columns=columns)


def disagreement_table(standings: Sequence[Standing], viewer: str | None) -> pd.DataFrame:
    rows = [
        (number, standing.entry.claim.title, reviewer_of(verdict), verdict.decision, verdict.comment)
        for number, standing in enumerate(standings, start=1)
        if standing.is_open_to(viewer) and len({verdict.decision for verdict in standing.latest.values()}) > 1
        for verdict in standing.latest.values()
    ]
    return pd.DataFrame(rows, columns=["No.", "Claim", "Reviewer", "Verdict", "Comment"])


def agreement_table(standings: Sequence[Standing], viewer: str | None) -> pd.DataFrame:
    found = agreements(standing for standing in standings if standing.is_open_to(viewer))
    rows = [(" and ".join(pair.reviewers), pair.both_judged, pair.agreed, pair.kappa) for pair in found]
    return pd.DataFrame(rows, columns=["Reviewers", "Both judged", "Agreed", "Cohen's kappa"]).astype(
        {"Cohen's kappa": float}
    )
