"""The claims that were sent for review and the verdicts on them, in the workspace's catalogue."""

import sqlite3
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Literal, Self
from uuid import uuid4

from pydantic import Field, field_validator, model_validator

from blackspot.errors import ChoiceError
from blackspot.geo.distance import distance_m
from blackspot.records.documents import Document
from blackspot.records.spelling import folded
from blackspot.records.version import Version
from blackspot.review.claims import Claim
from blackspot.review.evidence import EvidenceSnapshot, current_evidence
from blackspot.spots.extents import Reach, StreetPlace
from blackspot.store import audit
from blackspot.store.queries.labels import require_no_rare_label
from blackspot.store.workspace import Workspace, require_dataset

Decision = Literal["accept", "reject", "unsure"]
MOST_AT_ONCE, MOST_IN_REVIEW = 100, 2000
LONGEST_NAME, LONGEST_ADDRESS, LONGEST_TEXT = 80, 254, 2000
_NUMBERED = """SELECT dataset, (SELECT count(*) FROM claims WHERE dataset = own.dataset AND rowid <= own.rowid)
               FROM claims AS own WHERE id = ?"""


class SignedIn(str):
    """A reviewer's verified address, as against a name that was only typed."""


def author_of(reviewer: str) -> str:
    """A reviewer's identity. Typed names that differ only in case, accents, spacing or punctuation are one.

    None is ever a signed-in reviewer, whose key starts with a sign that folding drops.
    """
    return f"@{reviewer}" if isinstance(reviewer, SignedIn) else folded(reviewer)


class Verdict(Document):
    """One reviewer's decision on a claim. `verified` says whether the name comes from a sign-in, or was only typed.

    `workbook` is the hash of the file that it came in, if it was not given on the page, and `imported_by` the
    signed-in user who brought that file in.
    """

    reviewer: str = Field(max_length=LONGEST_ADDRESS)
    verified: bool = False
    decision: Decision
    comment: str = Field("", max_length=LONGEST_TEXT)
    wording: str = Field("", max_length=LONGEST_TEXT)
    workbook: str = ""
    imported_by: str = ""
    seen: EvidenceSnapshot
    at: str = ""

    @field_validator("reviewer")
    @classmethod
    def _is_a_name(cls, name: str) -> str:
        if not folded(name):
            raise ValueError("a verdict needs the reviewer's name")
        return " ".join(name.split())

    @model_validator(mode="after")
    def _typed_names_are_short(self) -> Self:
        if not self.verified and len(self.reviewer) > LONGEST_NAME:
            raise ValueError(f"a reviewer's name has at most {LONGEST_NAME} characters")
        return self

    @property
    def author(self) -> str:
        return author_of(SignedIn(self.reviewer) if self.verified else self.reviewer)

    @property
    def signature(self) -> str:
        return self.reviewer if self.verified else f"{self.reviewer} (unverified)"

    @property
    def vouched_by(self) -> str:
        """The signed-in user who answers for it, if there is one."""
        return self.reviewer if self.verified else self.imported_by

    def repeats(self, other: "Verdict") -> bool:
        """Whether the same reviewer says the same on the same evidence."""
        first, second = ((v.author, v.verified, v.decision, v.comment, v.wording) for v in (self, other))
        return first == second and self.seen.has_the_counts_of(other.seen)


@dataclass(frozen=True)
class Entry:
    """A claim in review, with the evidence that it was sent on, and every verdict ever given on it, oldest first."""

    id: str
    claim: Claim
    sent_on: EvidenceSnapshot
    history: tuple[Verdict, ...]


def _now() -> str:
    return datetime.now(UTC).isoformat(timespec="seconds")


def entries(workspace: Workspace, dataset: str) -> list[Entry]:
    with workspace.transaction() as connection:
        claims = connection.execute(
            "SELECT id, claim, seen FROM claims WHERE dataset = ? ORDER BY rowid", (dataset,)
        ).fetchall()
        statement = "SELECT id, verdict FROM verdicts JOIN claims ON id = claim_id WHERE dataset = ? ORDER BY number"
        history: dict[str, list[Verdict]] = {}
        for claim_id, verdict in connection.execute(statement, (dataset,)):
            history.setdefault(claim_id, []).append(Verdict.model_validate_json(verdict))
    return [
        Entry(
            key,
            Claim.model_validate_json(claim),
            EvidenceSnapshot.model_validate_json(seen),
            tuple(history.get(key, ())),
        )
        for key, claim, seen in claims
    ]


def is_the_same(a: Claim, b: Claim) -> bool:
    """Whether two claims are one. A spot's centre drifts, so discs that mostly overlap count as one place.

    So is a cluster. Cells, squares and stretches of road must be the very same.
    """
    if a.meaning != b.meaning:
        return False
    if a.place is None or b.place is None:
        return True
    one, other = a.place.extent, b.place.extent
    if isinstance(one, StreetPlace) and isinstance(other, StreetPlace):
        return one.is_the_same(other)
    if type(one) is not type(other) or not isinstance(one, Reach | None):
        return one == other
    smaller, larger = sorted((a.place.radius_m, b.place.radius_m))
    apart_m = distance_m(*a.place.centre, *b.place.centre)
    return bool(apart_m <= smaller / 2 and larger <= 1.5 * smaller)


def send(workspace: Workspace, version: Version, claims: Iterable[Claim]) -> int:
    """Put claims in the queue, and return how many were not there already."""
    wanted = list(claims)
    if len(wanted) > MOST_AT_ONCE:
        raise ChoiceError(f"At most {MOST_AT_ONCE} can be sent for review at once. Choose those that matter most.")
    require_no_rare_label(version, (condition for claim in wanted for condition in claim.stated_on(version)))
    with_evidence = [(claim, current_evidence(claim, version)) for claim in wanted]
    with workspace.transaction(write=True) as connection:
        require_dataset(connection, version.dataset)
        added = sum(_add_if_new(connection, version.dataset, claim, seen) for claim, seen in with_evidence)
        [held] = connection.execute("SELECT count(*) FROM claims WHERE dataset = ?", (version.dataset,)).fetchone()
        if held > MOST_IN_REVIEW:
            raise ChoiceError(f"A dataset's register holds at most {MOST_IN_REVIEW:,} entries, so nothing was sent.")
        if added:
            audit.record_in(connection, "sent for review", version.dataset, f"New entries: {added}")
    return added


def _add_if_new(connection: sqlite3.Connection, dataset: str, claim: Claim, seen: EvidenceSnapshot) -> bool:
    alike = connection.execute("SELECT claim FROM claims WHERE dataset = ? AND meaning = ?", (dataset, claim.meaning))
    if any(is_the_same(claim, Claim.model_validate_json(text)) for (text,) in alike.fetchall()):
        return False
    row = (uuid4().hex, dataset, claim.meaning, claim.model_dump_json(), seen.model_dump_json(), _now())
    connection.execute("INSERT INTO claims VALUES (?, ?, ?, ?, ?, ?)", row)
    return True


def record(workspace: Workspace, verdicts: Iterable[tuple[str, Verdict]]) -> int:
    """Add verdicts, each to the entry with its id, and return how many were new.

    When this returns they are all on the disk; if it fails, none is.
    """
    added = 0
    with workspace.transaction(write=True) as connection:
        for key, verdict in verdicts:
            if not (found := connection.execute(_NUMBERED, (key,)).fetchone()):
                raise ChoiceError("That entry is no longer in the register: its dataset has been deleted.")
            # In a workbook it is kept, and counts for nothing, so that the workbook's other verdicts are not lost.
            if verdict.decision == "accept" and not (verdict.seen.has_evidence or verdict.workbook):
                raise ChoiceError("An entry cannot be accepted while the dataset holds no evidence about it.")
            rows = connection.execute("SELECT verdict FROM verdicts WHERE claim_id = ? ORDER BY number", (key,))
            if _is_new(verdict, [Verdict.model_validate_json(text) for (text,) in rows]):
                stamped = verdict.model_copy(update={"at": _now()}).model_dump_json()
                connection.execute("INSERT INTO verdicts (claim_id, verdict) VALUES (?, ?)", (key, stamped))
                # Not the decision, which other reviewers must not see before giving their own.
                through = ", in a workbook" if verdict.workbook else ""
                audit.record_in(
                    connection, "verdict", found[0], f"On entry {found[1]}, by {verdict.signature}{through}"
                )
                added += 1
    return added


def _is_new(verdict: Verdict, history: list[Verdict]) -> bool:
    """A double click is one verdict, and importing an old workbook again must not undo a later change of mind."""
    own = [earlier for earlier in history if earlier.author == verdict.author]
    if verdict.workbook:
        own = [earlier for earlier in own if earlier.workbook]
        if any(earlier.workbook == verdict.workbook for earlier in own):
            return False
    return not (own and verdict.repeats(own[-1]))
