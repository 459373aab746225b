"""The evidence for a claim in one version of the dataset."""

from dataclasses import replace
from math import log, sqrt
from statistics import NormalDist

import numpy as np

from blackspot.errors import ChoiceError, MissingDataError
from blackspot.geo.boxes import box_around
from blackspot.phrasing.quantities import fine_percent, frequency, some
from blackspot.records.documents import Document
from blackspot.records.selection import Selection
from blackspot.records.version import Version
from blackspot.review.claims import Claim, Place
from blackspot.rules.evidence import SUPPORTED_P, Evidence, evidence_of, rule_evidence
from blackspot.rules.wording import said_of
from blackspot.spots.extents import LinkParts
from blackspot.spots.find import Spot
from blackspot.spots.members import crashes_in
from blackspot.stats.significance import fisher_greater
from blackspot.stats.two_by_two import TwoByTwo
from blackspot.store.counts import worst_crashes
from blackspot.store.queries.arrays import LOCATED, flags, severe_crashes
from blackspot.store.queries.cells import inside
from blackspot.trends.period import period

LEAST_CRASHES_IN_A_SPOT = 2


class EvidenceSnapshot(Document):
    """A snapshot of the evidence that a reviewer saw. For a black spot, it counts fatal or serious crashes among all.

    `later` counts the records after those that the claim was found in. `words` is all of it, as it was shown.
    """

    version: int
    evidence: Evidence
    later: TwoByTwo | None = None
    supported: bool
    words: str

    @property
    def has_evidence(self) -> bool:
        """Whether the claim could be checked. It cannot if, for instance, its field was deleted."""
        return any(self.evidence.counts)

    def has_the_counts_of(self, other: "EvidenceSnapshot") -> bool:
        return (self.evidence.counts, self.later) == (other.evidence.counts, other.later)


def spot_at(selection: Selection, place: Place) -> Spot:
    """The selected crashes in a place."""
    spot = Spot(0, *place.centre, place.radius_m, 0, 0, 0, (), place.outline, place.name, extent=place.extent)
    if spot.is_disc:
        selection = inside(selection, box_around(*place.centre, 1.1 * place.radius_m))
    elif isinstance(place.extent, LinkParts) and not place.still_has(place.extent, selection.version):
        raise MissingDataError("Its stretch of road is no longer in the layer of roads. Find the black spots again.")
    [members] = crashes_in(selection, [spot])
    ksi = len(severe_crashes(selection.among(members)))
    return replace(spot, crashes=len(members), ksi=ksi, members=tuple(members.tolist()))


def records_of(claim: Claim, version: Version) -> Selection:
    """The records that support a claim. A black spot is judged against its surroundings, so those are included."""
    selection = claim.selection(version)
    if claim.kind == "spot":
        return selection
    selection = selection.among(spot_at(selection, claim.place).members) if claim.place else selection
    terms = (*claim.conditions, *([claim.outcome] if claim.outcome else []))
    return selection.meeting(*(term.on(version) for term in terms))


def current_evidence(claim: Claim, version: Version, earlier: Evidence | None = None) -> EvidenceSnapshot:
    """A claim's evidence in this version. `earlier` is what it was sent on; later records can count against it."""
    try:
        evidence = _evidence(claim, version)
        found_on, later = _before_and_after(claim, version, evidence, earlier)
    except (MissingDataError, ChoiceError) as error:
        words = f"It cannot be checked. {error}"
        nothing = Evidence(sentence=words, counts=(0, 0, 0, 0), by_year={}, interval=(0, 1), p_value=1, unknown=0)
        return EvidenceSnapshot(version=version.number, evidence=nothing, supported=False, words=words)
    sentences = [_period(claim, version, evidence), evidence.sentence]
    if claim.kind == "spot":
        supported = evidence.counts[1] >= LEAST_CRASHES_IN_A_SPOT
        sentences += [f"Since it was found: {later[1]:,}."] if later else []
    else:
        faded = later is not None and _has_faded(found_on, later)
        supported = (_is_raised(evidence.counts) if claim.kind == "finding" else evidence.supported) and not faded
        sentences += [evidence.finding, *([_since(later, faded)] if later else [])]
    words = " ".join(filter(None, sentences))
    return EvidenceSnapshot(version=version.number, evidence=evidence, later=later, supported=supported, words=words)


def _is_raised(counts: TwoByTwo) -> bool:
    """A finding never claimed to be beyond chance, so it stands while its share is above the share elsewhere."""
    count, meeting, other, others = counts
    return count >= LEAST_CRASHES_IN_A_SPOT and count * others > other * meeting


def _before_and_after(
    claim: Claim, version: Version, now: Evidence, earlier: Evidence | None
) -> tuple[TwoByTwo, TwoByTwo | None]:
    """The counts that the claim was found on, and those of the time since, if it has any records."""
    if afterwards := claim.afterwards():
        later = _evidence(afterwards, version).counts
        return now.counts, later if any(later) else None
    if earlier is None or not earlier.by_year:
        return now.counts, None
    new = [counts for year, counts in now.by_year.items() if year > max(earlier.by_year)]
    return earlier.counts, tuple(np.sum(new, axis=0).tolist()) if new else None


def _has_faded(found_on: TwoByTwo, later: TwoByTwo) -> bool:
    """Many old years can keep the total significant long after the new ones have stopped showing anything.

    A few new records show nothing either way, so the odds ratio must also have fallen beyond chance (Woolf's test).
    """
    if not later[1] or not later[3] or fisher_greater(*later) <= SUPPORTED_P:
        return False
    (before, its_variance), (after, variance) = _log_odds_ratio(found_on), _log_odds_ratio(later)
    return NormalDist().cdf((after - before) / sqrt(its_variance + variance)) <= SUPPORTED_P


def _log_odds_ratio(counts: TwoByTwo) -> tuple[float, float]:
    """With its variance. Half a record in each cell keeps both finite."""
    count, meeting, other, others = counts
    a, b, c, d = (cell + 0.5 for cell in (count, meeting - count, other, others - other))
    return log(a * d / (b * c)), 1 / a + 1 / b + 1 / c + 1 / d


def _period(claim: Claim, version: Version, evidence: Evidence) -> str:
    if claim.dates and (last_date := version.manifest.last_date):
        return f"{claim.dates[0]} to {min(claim.dates[1], last_date)}:"
    if not evidence.by_year:
        return ""
    return f"{period(claim.selection(version))}:"


def _since(later: TwoByTwo, faded: bool) -> str:
    count, meeting, other, others = later
    if not meeting or not others:
        return "The records since it was found have nothing to compare."
    shares = f"{count:,} of {meeting:,} ({fine_percent(count / meeting)}), against {fine_percent(other / others)}"
    return f"{'But the records since it was found no longer show it' if faded else 'Since it was found'}: {shares}."


def _evidence(claim: Claim, version: Version) -> Evidence:
    selection, conditions = claim.selection(version), [term.on(version) for term in claim.conditions]
    members = spot_at(selection, claim.place).members if claim.place else None
    if claim.outcome:
        scope = selection if members is None else selection.among(members)
        return rule_evidence(scope, conditions, claim.outcome.on(version))

    def of_a_spot(counts: TwoByTwo) -> str:
        severe, crashes, worst = *counts[:2], worst_crashes(selection)
        of_them = f", {severe:,} of them {worst.lower()}" if worst else ""
        return f"{some(crashes, 'crash')}{of_them}."

    def of_a_pattern(counts: TwoByTwo) -> str:
        count, meeting, other, others = counts
        elsewhere = f"; elsewhere, {frequency(other, others)}" if others else ""
        return f"{count:,} of {meeting:,} crashes here {said_of('crash', conditions)}{elsewhere}."

    found = flags(selection, conditions, only="true" if claim.place and claim.place.longitude is None else LOCATED)
    here = np.isin(found.crashes, members or ())
    if claim.kind == "spot":
        return evidence_of(found, here, np.isin(found.crashes, severe_crashes(selection)), of_a_spot)
    return evidence_of(found, here, found.meeting[0], of_a_pattern)
