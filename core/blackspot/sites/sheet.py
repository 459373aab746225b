"""Everything that is known about a site, as one result for the Site page and for print."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
import pyarrow as pa

from blackspot.errors import MissingDataError
from blackspot.phrasing.casualties import casualty_words
from blackspot.phrasing.quantities import some
from blackspot.records.selection import Selection
from blackspot.review import register as review
from blackspot.review.claims import Claim, Place, finding_claim, pattern_claim
from blackspot.sites import geometry
from blackspot.sites.account import accounts
from blackspot.sites.countermeasures import countermeasures
from blackspot.sites.diagnosis import Diagnosis, Finding, diagnose
from blackspot.sites.history import History, crash_years
from blackspot.sites.kept import kept_sites, site_named
from blackspot.sites.reference_sites import ReferenceSites, find_reference_sites
from blackspot.sites.schemes import evaluate_site
from blackspot.sites.sheet_data import SheetData, sheet_data
from blackspot.sites.site import Part, Site
from blackspot.sites.stick_diagram import StickDiagram, stick_diagram
from blackspot.spots.find import Spot, SpotList
from blackspot.spots.hurt import Hurt, hurt_at
from blackspot.spots.patterns import Pattern
from blackspot.spots.profile import SiteFeature, SpotProfile, site_features, spot_profile
from blackspot.spots.screening.before_after import SchemeEffect
from blackspot.store.counts import worst_crashes
from blackspot.store.results import always_cached, cached
from blackspot.store.workspace import Workspace
from blackspot.trends.period import period

# A kept site's name, a spot of the list, or a site that is neither, such as a spot found under another filter.
Subject = str | Spot | Site


@dataclass(frozen=True)
class SitePattern:
    """A pattern and its review `status`, None if never sent. Verdicts are left out, as reviewers judge blind."""

    pattern: Pattern
    status: review.Status | None


@dataclass(frozen=True)
class SiteSheet:
    """All that is known about a site. `site` is kept, or else stands for a spot; `spot` has its selected crashes.

    `rank` is that of the spot in the list with exactly these crashes. `shared_with` has the name of each other kept
    site that has some of them too, and how many. `effect` is None if no scheme can be judged.
    What only some views of it need is worked out when it is asked for.
    """

    spot_list: SpotList = field(compare=False, repr=False)
    selection: Selection
    site: Site
    is_kept: bool
    spot: Spot
    rank: int | None
    shared_with: tuple[tuple[str, int], ...]
    history: History | None
    pattern_note: str
    diagnosis: Diagnosis
    finding_statuses: tuple[review.Status | None, ...]
    effect: SchemeEffect | None
    _data: SheetData = field(compare=False, repr=False)
    _standings: Sequence[review.Standing] = field(compare=False, repr=False)

    @property
    def records(self) -> pa.Table:
        """The reference, date, severity and place of each of its crashes."""
        return self._data.records.take(self._data.rows_of(self.spot))

    @property
    def patterns(self) -> tuple[SitePattern, ...]:
        found = self._data.patterns_of(self.spot)
        return tuple(SitePattern(own, _status(self.selection, self.site, own, self._standings)) for own in found)

    @property
    def stick_diagram(self) -> StickDiagram:
        return stick_diagram(self._data, self._data.rows_of(self.spot), self._data.patterns_of(self.spot))

    @property
    def reference_sites(self) -> ReferenceSites:
        return find_reference_sites(self._data, self._data.rows_of(self.spot))[0]

    @property
    def profile(self) -> SpotProfile:
        """Its crashes against those of its `reference_sites`."""
        here = self._data.rows_of(self.spot)
        compared = np.concatenate([here, find_reference_sites(self._data, here)[1]])
        return _profile(self.selection.among(self._data.crashes[compared]), self.spot)

    @property
    def features(self) -> tuple[SiteFeature, ...]:
        """Its fixed features, which need no `reference_sites`."""
        return cached(site_features, self.selection.at("crash").among(self.spot.members))

    @property
    def hurt(self) -> Hurt:
        return hurt_at(self.selection, [self.spot])[0]

    @property
    def findings(self) -> tuple[Finding, ...]:
        """The kinds of crash that are probably in excess. `finding_statuses` has the review status of each."""
        return self.diagnosis.findings

    @cached_property
    def account(self) -> str:
        """What happens here, in a sentence. It is for analysts, since it withholds no small number."""
        return accounts(self.selection, [self.spot], [self.diagnosis])[0]

    @property
    def sentence(self) -> str:
        when, count, worst = period(self.selection), self.spot.crashes, worst_crashes(self.selection)
        where = geometry.described(self.site.parts, self.selection.version if self.is_kept else None)
        text = f"{when and f'{when}: '}{some(count, 'crash')} {where}"
        if self.selection.counts_casualties and count:
            return f"{text}, with {casualty_words(self.selection, self.hurt.by_severity)}."
        return f"{text}, {self.spot.ksi:,} of them {worst.lower()}." if worst and count else f"{text}."

    @property
    def overlap_sentence(self) -> str:
        others = ", ".join(f"{count:,} with “{name}”" for name, count in self.shared_with)
        return others and f"It shares crashes with other sites: {others}."


def site_sheet(workspace: Workspace, spot_list: SpotList, subject: Subject) -> SiteSheet:
    return site_sheets(workspace, spot_list, [subject])[0]


def for_outsiders(workspace: Workspace, sheet: SiteSheet) -> SiteSheet:
    """The same sheet with rare labels pooled."""
    pooled = replace(sheet.spot_list, selection=sheet.selection.for_outsiders())
    unkept = sheet.spot if sheet.spot in sheet.spot_list.spots else sheet.site
    return site_sheet(workspace, pooled, sheet.site.name if sheet.is_kept else unkept)


def site_sheets(workspace: Workspace, spot_list: SpotList, subjects: Sequence[Subject]) -> list[SiteSheet]:
    """A sheet for each subject, the same as if asked for alone. The list gives the Selection and reference sites.

    A spot always has the crashes that it has in the list. A kept site with the same geometry and crashes stands for it.
    """
    version = spot_list.selection.version
    sites, measures = kept_sites(workspace, version.dataset), countermeasures(workspace)
    standings = review.register(workspace, version)
    unkept = [subject for subject in subjects if isinstance(subject, Site)]
    data = sheet_data(spot_list, tuple(site.parts for site in (*sites, *unkept)))
    past = crash_years(data.stored)
    sheets = []
    for subject in subjects:
        site, spot = _found(data, sites, subject)
        is_kept, listed = site in sites, data.listed_as(spot)
        own = set(spot.members)
        others = (pair for pair in zip(sites, data.kept, strict=False) if is_kept and pair[0] != site)
        shared = ((other.name, len(own.intersection(held.members))) for other, held in others)
        [diagnosis] = diagnose(data.stored, [spot], measures)
        sheets.append(
            SiteSheet(
                spot_list=spot_list,
                selection=spot_list.selection,
                site=site,
                is_kept=is_kept,
                spot=spot,
                rank=listed.rank if listed else None,
                shared_with=tuple((name, count) for name, count in shared if count),
                history=past.history(past.inside(site.parts)),
                pattern_note=_pattern_note(spot_list, spot, listed),
                diagnosis=diagnosis,
                finding_statuses=tuple(_status(data.stored, site, own, standings) for own in diagnosis.findings),
                effect=_effect(spot_list.selection, site, sites),
                _data=data,
                _standings=standings,
            )
        )
    return sheets


_profile = always_cached(spot_profile)


def _found(data: SheetData, sites: Sequence[Site], subject: Subject) -> tuple[Site, Spot]:
    if isinstance(subject, Site):
        site = next((site for site in sites if site.parts == subject.parts), subject)
        return site, data.kept[data.geometries.index(site.parts)]
    if isinstance(subject, str):
        site = site_named(sites, subject)
        return site, data.kept[sites.index(site)]
    parts = (Part.of(subject),)
    for site, own in zip(sites, data.kept, strict=False):
        if site.parts == parts and own.members == subject.members:
            return site, own
    return Site(name=subject.name or f"Spot {subject.rank}", parts=parts), subject


@always_cached
def _effect(selection: Selection, site: Site, sites: tuple[Site, ...]) -> SchemeEffect | None:
    try:
        return evaluate_site(selection, site, sites)
    except MissingDataError:
        return None


def claim_of(selection: Selection, found: Pattern | Finding, place: Place) -> Claim:
    """A pattern or a finding, as experts review it."""
    if isinstance(found, Pattern):
        return pattern_claim(selection, found, place)
    return finding_claim(selection, found.conditions, place)


def _status(
    selection: Selection, site: Site, found: Pattern | Finding, standings: Sequence[review.Standing]
) -> review.Status | None:
    """A merged site shows the status that the pattern or finding has at any of its parts."""
    claims = (claim_of(selection, found, Place.of(spot, "")) for spot in site.spots(selection.version))
    sent = (review.standing_of(standings, claim) for claim in claims) if standings else ()
    return next((standing.status for standing in sent if standing), None)


def _pattern_note(spot_list: SpotList, spot: Spot, listed: Spot | None) -> str:
    if listed:
        return f"As for spot {listed.rank} of {len(spot_list.spots):,} on the Black spots page."
    own = set(spot.members)
    ranks = [str(other.rank) for other in spot_list.spots if not own.isdisjoint(other.members)]
    tested = "It is not in the list of black spots, and was tested as strictly as if it were."
    if not ranks:
        return tested
    named = f"Spot {ranks[0]} shares" if len(ranks) == 1 else f"{len(ranks):,} spots share"
    return f"{tested} {named} crashes with it, but not the same set, so the Black spots page may show other patterns."
