"""The register as tables, for the page, the command and the workbook. `viewer` sees only what they may."""

from collections.abc import Sequence

import pandas as pd

from blackspot.records.fields import UNITS
from blackspot.review.claims import Claim
from blackspot.review.queue import Verdict
from blackspot.review.register import Standing, agreements

KINDS = {"rule": "Rule", "pattern": "Pattern", "finding": "Finding", "spot": "Black spot"}
NOT_YET, WITHHELD = "Awaits your verdict", "Withheld until you give your own"


def kind_of(claim: Claim) -> str:
    """The claim's type in words, with its level: a rule about people can have the same title as one about crashes."""
    return KINDS[claim.kind] + ("" if claim.level == "crash" else f" about {UNITS[claim.level]}")


def register_table(standings: Sequence[Standing], viewer: str | None) -> pd.DataFrame:
    rows = []
    for number, standing in enumerate(standings, start=1):
        is_open, claim = standing.is_open_to(viewer), standing.entry.claim
        verdicts = list(standing.latest.values()) if is_open else []
        status = standing.status.capitalize() if is_open else NOT_YET
        given = [f"{v.signature}: {v.decision}{' (lapsed)' if standing.has_lapsed(v) else ''}" for v in verdicts]
        wordings = " | ".join(v.wording for v in verdicts if v.wording and v.decision == "accept")
        told = "; ".join(given) if is_open else WITHHELD
        rows.append((number, kind_of(claim), claim.title, status, told, wordings, standing.now.words))
    columns = ["No.", "Kind", "Claim", "Status", "Verdicts", "Wording for drivers", "Evidence now"]
    return pd.DataFrame(rows, columns=columns)


def history_table(standings: Sequence[Standing], viewer: str | None) -> pd.DataFrame:
    rows = [
        (number, standing.entry.claim.title, *_told(verdict))
        for number, standing in enumerate(standings, start=1)
        if standing.is_open_to(viewer)
        for verdict in standing.entry.history
    ]
    said = ["When (UTC)", "Reviewer", "Verdict", "Comment", "Wording for drivers"]
    return pd.DataFrame(rows, columns=["No.", "Claim", *said, "Through", "Version seen", "Evidence seen"])


def _told(verdict: Verdict) -> tuple[object, ...]:
    said = (verdict.at[:19].replace("T", " "), verdict.signature, verdict.decision, verdict.comment, verdict.wording)
    through = f"workbook imported by {verdict.imported_by}" if verdict.imported_by else "workbook"
    return (*said, through if verdict.workbook else "page", verdict.seen.version, verdict.seen.words)


def disagreement_table(standings: Sequence[Standing], viewer: str | None) -> pd.DataFrame:
    rows = [
        (number, standing.entry.claim.title, verdict.signature, verdict.decision, verdict.comment)
        for number, standing in enumerate(standings, start=1)
        if standing.is_open_to(viewer) and len({verdict.decision for verdict in standing.latest.values()}) > 1
        for verdict in standing.latest.values()
    ]
    return pd.DataFrame(rows, columns=["No.", "Claim", "Reviewer", "Verdict", "Comment"])


def agreement_table(standings: Sequence[Standing], viewer: str | None) -> pd.DataFrame:
    found = agreements(standing for standing in standings if standing.is_open_to(viewer))
    rows = [(" and ".join(pair.reviewers), pair.both_judged, pair.agreed, pair.kappa) for pair in found]
    frame = pd.DataFrame(rows, columns=["Reviewers", "Both judged", "Agreed", "Cohen's kappa"])
    return frame.astype({"Cohen's kappa": float})
