"""What a version of the dataset says about a claim."""

import numpy as np

from blackspot.counting.significance import fisher_greater
from blackspot.counting.wording import frequency
from blackspot.errors import ChoiceError, MissingDataError
from blackspot.geo.distance import Places
from blackspot.records.documents import Document
from blackspot.records.selection import Selection
from blackspot.records.version import Version
from blackspot.review.claims import Claim, Place
from blackspot.rules.evidence import SUPPORTED_P, Counts, Evidence, evidence_of, rule_evidence
from blackspot.rules.wording import said_of
from blackspot.spots.find import Spot
from blackspot.store.arrays import LOCATED, flags, points
from blackspot.store.cells import box_around, inside


class Seen(Document):
    """The evidence as a reviewer saw it. For a black spot, its counts are of fatal or serious crashes among all."""

    version: int
    evidence: Evidence
    supported: bool

    @property
    def finding(self) -> str:
        faded = self.evidence.supported and not self.supported
        return "The years that have come in since it was sent no longer show it." if faded else self.evidence.finding


def spot_at(selection: Selection, place: Place) -> Spot:
    """The selected crashes in a place's disc."""
    nearby = points(inside(selection, box_around(place.longitude, place.latitude, 1.1 * place.radius_m)))
    rows = Places(nearby.longitude, nearby.latitude).within(place.longitude, place.latitude, place.radius_m)
    members = tuple(nearby.crashes[rows].tolist())
    return Spot(0, place.longitude, place.latitude, place.radius_m, len(rows), int(nearby.ksi[rows].sum()), 0, members)


def records_of(claim: Claim, version: Version) -> Selection:
    """The records that bear the claim out."""
    selection = claim.selection(version)
    selection = selection.among(spot_at(selection, claim.place).members) if claim.place else selection
    terms = (*claim.conditions, *([claim.outcome] if claim.outcome else []))
    return selection.meeting(*(term.on(version) for term in terms))


def current_evidence(claim: Claim, version: Version, earlier: Evidence | None = None) -> Seen:
    """`earlier` is what it was sent for review on. Years that have come in since then can count against it."""
    try:
        evidence = _evidence(claim, version)
    except (MissingDataError, ChoiceError) as error:
        nothing = Evidence(
            sentence=f"It cannot be checked. {error}",
            counts=(0, 0, 0, 0),
            by_year={},
            interval=(0, 1),
            p_value=1,
            unknown=0,
        )
        return Seen(version=version.number, evidence=nothing, supported=False)
    supported = (
        evidence.counts[1] >= 2
        if claim.kind == "spot"
        else evidence.supported and not (earlier and _has_faded(evidence, earlier))
    )
    return Seen(version=version.number, evidence=evidence, supported=supported)


def _has_faded(now: Evidence, earlier: Evidence) -> bool:
    """Many old years can keep the total significant long after the new ones have stopped showing anything."""
    new = [counts for year, counts in now.by_year.items() if year > max(earlier.by_year, default=9999)]
    if not new:
        return False
    count, meeting, other, others = np.sum(new, axis=0).tolist()
    fell = fisher_greater(*earlier.counts[:2], count, meeting) <= SUPPORTED_P
    return bool(fell and fisher_greater(count, meeting, other, others) > SUPPORTED_P)


def _evidence(claim: Claim, version: Version) -> Evidence:
    selection, conditions = claim.selection(version), [term.on(version) for term in claim.conditions]
    members = spot_at(selection, claim.place).members if claim.place else None
    if claim.outcome:
        return rule_evidence(
            selection if members is None else selection.among(members), conditions, claim.outcome.on(version)
        )
    found = flags(selection, conditions, only=LOCATED)
    here = np.isin(found.crashes, members or ())
    if claim.kind == "spot":
        severe = points(selection).ksi
        return evidence_of(
            found, here, severe, lambda c: f"Crashes here: {c[1]:,}, of which {c[0]:,} were fatal or serious."
        )

    def words(counts: Counts) -> str:
        count, meeting, other, others = counts
        said = said_of("crash", conditions)
        return f"{count:,} of {meeting:,} crashes here {said}; elsewhere, {frequency(other, others)}."

    return evidence_of(found, here, found.meeting[0], words)
