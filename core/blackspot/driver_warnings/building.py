"""Builds the warning pack from crashes and experts' verdicts, and says where each claim is used, or why it is not."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from blackspot.disclosure import FEWEST, may_be_told
from blackspot.driver_warnings.conditions import SortedTerms, UnusableClaimError, read, terms_of
from blackspot.driver_warnings.daylight import sun_table
from blackspot.driver_warnings.levels import BAND_OF_HOUR, DAYS, hourly_rates, levels_of, slots_of
from blackspot.driver_warnings.pack import HIGH, RAISED, Fact, Pack, PackSpot, Rule, When
from blackspot.driver_warnings.places import WarningSpot, WarningSpots, check_place
from blackspot.driver_warnings.settings import Settings
from blackspot.driver_warnings.wording import LONGEST_SPOKEN, Hazard, Wording, hazard_of, speakable
from blackspot.errors import BlackspotError
from blackspot.geo.distance import distance_m
from blackspot.records.fields import UNKNOWN
from blackspot.records.selection import Selection
from blackspot.review.claims import Claim
from blackspot.review.evidence import records_of
from blackspot.review.register import Standing, Status
from blackspot.spots.extents import Circle, Crashes
from blackspot.spots.names import name_shapes
from blackspot.spots.shapes import Shape
from blackspot.store.queries.arrays import coded_table, flags

# The phone knows the weather and the sun at the centre alone.
_KNOWN_WITHIN_M: dict[Fact, int] = {"weather": 50_000, "light": 200_000}
_LIKELY_SHARE = 1 / 3


@dataclass(frozen=True)
class ReviewedClaim:
    """A claim with its review status. `wording` is the latest suggested by a reviewer who accepts it."""

    claim: Claim
    status: Status
    wording: str = ""

    @classmethod
    def of(cls, standing: Standing) -> "ReviewedClaim":
        accepted = [v for v in standing.in_force.values() if v.decision == "accept" and v.wording.strip()]
        latest = max(accepted, key=standing.entry.history.index).wording if accepted else ""
        return cls(standing.entry.claim, standing.status, " ".join(latest.split()))


@dataclass(frozen=True)
class ClaimUse:
    """At how many spots a claim gives a warning. `remark` says why at none, or else what the analyst should know."""

    judged: ReviewedClaim
    spots: int
    remark: str = ""


@dataclass(frozen=True)
class Plan:
    """A pack, and what stays with the police: the `sites` of its spots and the `sources` of its rules, in its order."""

    selection: Selection
    settings: Settings
    pack: Pack
    sites: tuple[WarningSpot, ...]
    sources: tuple[ReviewedClaim, ...]
    accounts: tuple[ClaimUse, ...]
    notes: tuple[str, ...]


@dataclass
class _WordedClaim:
    """One claim, as it is worded at some of the sites."""

    judged: ReviewedClaim
    when: When
    hazards: tuple[Hazard, ...]
    sites: list[WarningSpot] = field(default_factory=list)

    @property
    def precedence(self) -> tuple[object, ...]:
        """Most conditions, then a place of its own, then the narrowest values, and then the most to say."""
        conditions = [values for fact, values in self.when.items() if fact != "level"]
        claim = self.judged.claim
        return (
            -len(conditions),
            claim.kind == "spot",
            claim.place is None,
            sum(map(len, conditions)),
            -len(self.hazards),
        )


def build_plan(
    selection: Selection, settings: Settings, claims: Sequence[ReviewedClaim], *, drafts: bool = False
) -> Plan:
    """Build the pack. `settings` must name the time zone. With `drafts`, undecided claims are used too, and marked."""
    crashes, wording = replace(selection.at("crash"), grouping=None), Wording.amended(settings.wording)
    wording.require(settings.experts_language)
    refused = [j.claim for j in claims if j.claim.kind == "spot" and j.status in ("rejected", "disputed")]
    spots = WarningSpots(crashes, settings, refused)
    wanted = [j for j in claims if j.status == "approved" or (drafts and j.status != "rejected")]
    readings, remarks = {}, {}
    for judged in wanted:
        try:
            check_place(judged.claim.place)
            readings[judged] = read(judged.claim, crashes.version)
            if judged.claim.place:
                spots.site_at(judged.claim.place)
        except (UnusableClaimError, BlackspotError) as reason:
            readings.pop(judged, None)
            remarks[judged] = str(reason)
    wordings: list[_WordedClaim] = []
    for judged, reading in readings.items():
        try:
            wordings += _wordings(judged, reading, spots)
        except (UnusableClaimError, BlackspotError) as reason:
            remarks[judged] = str(reason)
        else:
            if len(judged.wording) > LONGEST_SPOKEN:
                remarks[judged] = f"The experts' wording is over {LONGEST_SPOKEN} characters, so the template is used."
            elif judged.wording:
                remarks[judged] = "It is in an expert's own words. Check that they name no person, date or one crash."
    wordings.sort(key=lambda worded: worded.precedence)
    sites = spots.kept({site for worded in wordings for site in worded.sites})
    told = Counter(worded.judged for worded in wordings for _ in worded.sites)
    pack = Pack(
        title=settings.title or crashes.version.dataset,
        synthetic=crashes.version.manifest.synthetic,
        layer_credit=crashes.version.layer_credit,
        time_zone=settings.time_zone,
        centre=spots.centre,
        days=DAYS,
        bands=BAND_OF_HOUR,
        sun=sun_table(*spots.centre),
        spots=_spots(crashes, sites, wordings),
        rules=tuple(_rule(worded, wording, settings.experts_language) for worded in wordings),
        by_level=wording.by_level(),
    )
    accounts = tuple(ClaimUse(judged, told[judged], remarks.get(judged, "")) for judged in wanted)
    return Plan(crashes, settings, pack, sites, tuple(t.judged for t in wordings), accounts, tuple(spots.notes))


def _wordings(judged: ReviewedClaim, reading: SortedTerms, spots: WarningSpots) -> list[_WordedClaim]:
    claim, version = judged.claim, spots.selection.version
    sites = [spots.site_at(claim.place)] if claim.place else spots.listed
    if claim.locality:
        there = coded_table(spots.around(sites).in_place(claim.locality), []).crashes
        if not (sites := [site for site in sites if 2 * len(site.holding(there)) > len(site.crashes)]):
            raise UnusableClaimError(f"It is about crashes {claim.locality.words}, and no spot lies there.")
    for fact, reach_m in _KNOWN_WITHIN_M.items():
        if fact in reading.when:
            sites = [site for site in sites if distance_m(*site.at, *spots.centre) <= reach_m]
            if not sites:
                raise UnusableClaimError(
                    f"It needs the {fact}, which the phone knows only within {reach_m // 1000} km of the middle of "
                    "the spots. Publish one town at a time."
                )
    for condition, among in reading.spot_conditions:
        asked = flags(spots.around(sites).meeting(*among), [condition])
        meeting, recorded = asked.crashes[asked.meeting[0]], asked.crashes[asked.recorded]
        sites = [site for site in sites if 2 * len(site.holding(meeting)) > len(site.holding(recorded))]
        if not sites:
            raise UnusableClaimError(f"No spot is the kind of place that it is about ({condition.variable.label}).")
    # The claim's place is already among the sites, whose own crashes are counted.
    records = records_of(claim.changed(place=None), version).among(spots.crashes_of(sites))
    alternatives = [
        {hazard: coded_table(records.meeting(condition).at("crash"), []).crashes for hazard, condition in term.items()}
        for term in reading.alternatives
    ]
    names_a_type = any(term.column in ("collision_type", "conflict", "movement") for term in terms_of(claim))
    looks = version.has("collision_type") and not names_a_type and claim.kind != "spot"
    table = coded_table(records.at("crash"), ["collision_type"] if looks else [])
    when = reading.when or ({"level": (str(RAISED), str(HIGH))} if claim.kind == "spot" else {})
    by_hazards: dict[tuple[Hazard, ...], list[WarningSpot]] = defaultdict(list)
    for site in sites:
        own: Crashes = site.holding(table.crashes)
        rare = {
            h for term in alternatives for h, crashes in term.items() if not may_be_told(len(site.holding(crashes)))
        }
        if may_be_told(len(own)) and all(term.keys() - rare for term in alternatives):
            types = [table.states[0][code] for code in table.codes[table.crashes.searchsorted(own), 0]] if looks else []
            hazards = dict.fromkeys([*(hazard for hazard in reading.hazards if hazard not in rare), *_likely(types)])
            by_hazards[tuple(sorted(hazards, key=lambda hazard: hazard.key == "serious"))].append(site)  # advice first
    if not by_hazards:
        where = "there" if claim.place else "at any one spot"
        raise UnusableClaimError(f"Fewer than {FEWEST} crashes with a position of their own bear it out {where}.")
    return [_WordedClaim(judged, when, hazards, own_sites) for hazards, own_sites in by_hazards.items()]


def _likely(types: list[str]) -> list[Hazard]:
    """The commonest type of these crashes, if it is common enough to be called likely."""
    counted = Counter(hazard_of("collision_type", value) for value in types if value != UNKNOWN)
    return [h for h, n in counted.most_common(1) if h and may_be_told(n) and n >= _LIKELY_SHARE * counted.total()]


def _rule(worded: _WordedClaim, wording: Wording, experts_language: str) -> Rule:
    own = worded.judged.wording
    say = wording.of_rule(worded.when, worded.hazards, {experts_language: own} if len(own) <= LONGEST_SPOKEN else {})
    return Rule(when=worded.when, say=say, draft=worded.judged.status != "approved")


def _spots(crashes: Selection, sites: Sequence[WarningSpot], wordings: Sequence[_WordedClaim]) -> tuple[PackSpot, ...]:
    rules: dict[WarningSpot, list[int]] = {site: [] for site in sites}
    for number, worded in enumerate(wordings):
        for site in worded.sites:
            rules[site].append(number)
    numbers, slots = slots_of(crashes)
    rates = hourly_rates(slots, [slots[numbers.searchsorted(site.crashes)] for site in sites])
    confirmed = np.array([any("level" in wordings[number].when for number in rules[site]) for site in sites])
    return tuple(
        PackSpot(
            at=site.at, radius_m=site.radius_m, levels="".join(map(str, levels)), rules=tuple(rules[site]), roads=roads
        )
        for site, levels, roads in zip(sites, levels_of(rates, confirmed), _roads(crashes, sites), strict=True)
    )


def _roads(crashes: Selection, sites: Sequence[WarningSpot]) -> list[tuple[str, ...]]:
    """Each site's roads, to be spoken. The pack is public, so a rare label in the records is not among them."""
    shapes = [Shape(Circle(*site.at, site.radius_m), 0, *site.at, site.radius_m) for site in sites]
    found = name_shapes(crashes, shapes, [site.crashes for site in sites], public=True)
    return [tuple(dict.fromkeys(filter(None, map(speakable, own.roads))))[:2] for own in found]
