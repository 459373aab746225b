"""Diagnosis by excess proportion: the treatable kinds of crash whose true share at a site is probably raised.

It follows the Highway Safety Manual, 4.4.2.9 and 4.4.2.10, with a logit-normal prior that knows a site's surroundings.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import compress

import numpy as np
from numpy.typing import NDArray

from blackspot.phrasing.conditions import WELL_RECORDED
from blackspot.phrasing.quantities import percent, some
from blackspot.records.selection import Selection
from blackspot.sites.comparable import ComparablePlaces
from blackspot.sites.countermeasures import Countermeasure
from blackspot.sites.kinds import Kind, KindTable, Rows
from blackspot.spots.find import Spot
from blackspot.spots.patterns import rows_of
from blackspot.stats.shrunk_shares import Floats, Prior, fit_prior
from blackspot.store.results import always_cached

LEAST_CRASHES, LEAST_LIFT, LEAST_PROBABILITY = 2, 1.25, 0.8
_OF_THE_LARGEST = 1 / 3
_PLACES_DIFFER_P = 0.01
_NESTED, _MOST_OF = 0.7, 2 / 3
NO_FINDING = (
    "No treatable kind of crash is clearly commoner here than usual. That does not make the site safe: "
    "its crashes are of the usual mix, or too few to tell."
)
NO_KINDS = (
    "These records do not say who was involved, how they collided or in what conditions, so there is nothing to "
    "diagnose. That does not make the site safe."
)


@dataclass(frozen=True)
class Finding:
    """One kind at one site: `crashes` of its `spot_crashes`, of which `recorded` say whether they are of that kind.

    All shares are of crashes where it is recorded: `usual_share` in the whole Selection, `comparable_share` at busy
    places of the site's form, and `share` the site's posterior mean, which is what to expect in later years.
    `probability` is that its true share is above the usual one, and `beyond_comparable` that it is above both.
    """

    kind: Kind
    crashes: int
    recorded: int
    spot_crashes: int
    share: float
    usual_share: float
    comparable_share: float
    probability: float
    beyond_comparable: float
    is_in_excess: bool = False

    @property
    def measure(self) -> Countermeasure:
        return self.kind.measure

    @property
    def conditions(self) -> Mapping[str, str]:
        return self.kind.conditions

    @property
    def expected_lift(self) -> float:
        return self.share / self.usual_share

    @property
    def excess(self) -> float:
        """How many of the site's crashes would go if its share were the usual one."""
        return (self.share - self.usual_share) * self.recorded

    @property
    def count_words(self) -> str:
        return f"{self.crashes:,} of {some(self.spot_crashes, 'crash')} {self.kind.words}"

    @property
    def outlook(self) -> str:
        where = "Where it is recorded, expect" if self.recorded < WELL_RECORDED * self.spot_crashes else "Expect"
        usual = f"{self.expected_lift:.1f} times the usual {percent(self.usual_share)}"
        return f"{where} about {percent(self.share)} in later years, {usual}."

    @property
    def sentence(self) -> str:
        known = f" (it is recorded for {self.recorded:,})" if self.recorded < self.spot_crashes else ""
        return f"{self.count_words}{known}. {self.outlook}"


@dataclass(frozen=True)
class Diagnosis:
    """A site's `estimates` of every kind that the Selection has, and those that are `findings`, most excess first."""

    estimates: tuple[Finding, ...]
    findings: tuple[Finding, ...]

    @property
    def why_none(self) -> str:
        """What to say in place of findings."""
        return NO_FINDING if self.estimates else NO_KINDS


@dataclass(frozen=True, eq=False)
class Estimates:
    """The figures of Findings, with a row for each site and a column for each of the `kinds`."""

    kinds: tuple[Kind, ...]
    crashes: Floats
    recorded: Floats
    share: Floats
    usual_share: Floats
    comparable_share: Floats
    probability: Floats
    beyond_comparable: Floats

    @property
    def is_in_excess(self) -> NDArray[np.bool_]:
        """Side issues are left out. Many kinds are asked about, so all but the likeliest must stand out from
        comparable places too.
        """
        raised = self.crashes >= np.maximum(LEAST_CRASHES, LEAST_LIFT * self.usual_share * self.recorded)
        raised &= (self.share / self.usual_share >= LEAST_LIFT) & (self.probability >= LEAST_PROBABILITY)
        excess = (self.share - self.usual_share) * self.recorded
        raised &= excess >= _OF_THE_LARGEST * excess.max(axis=1, where=raised, initial=0, keepdims=True)
        top = raised & (self.probability == self.probability.max(axis=1, where=raised, initial=0, keepdims=True))
        is_likeliest = top & (top.cumsum(axis=1) == 1)
        found: NDArray[np.bool_] = raised & (is_likeliest | (self.beyond_comparable >= LEAST_PROBABILITY))
        return found


class _Model:
    """A prior for each kind, fitted once for a Selection."""

    def __init__(self, selection: Selection, measures: tuple[Countermeasure, ...]) -> None:
        self.kinds = KindTable(selection, measures)
        self.places = ComparablePlaces(selection, self.kinds)
        self.priors: dict[int, Prior] = {}
        if len(self.places.places) > 1:
            crashes, recorded, _, covariates = self.places.described(self.places.places)
            for k in np.flatnonzero((crashes.sum(axis=0) > 0) & (crashes.sum(axis=0) < recorded.sum(axis=0))).tolist():
                self.priors[k] = fit_prior(crashes[:, k], recorded[:, k], covariates[:, k])
        both = self.places.together
        self.within = both > _NESTED * both.diagonal()[:, None]  # whether most of one kind are also of another

    def estimates(self, spots: Sequence[Spot]) -> Estimates:
        sites = [rows_of(self.kinds.table, spot) for spot in spots]
        crashes, recorded, comparable, covariates = self.places.described(sites)
        usual = self.places.usual
        share, (probability, beyond) = np.tile(usual, (len(sites), 1)), np.zeros((2, *crashes.shape))
        for k, prior in self.priors.items():
            if prior.p_value <= _PLACES_DIFFER_P:  # otherwise it is no matter of place, and all have the usual share
                known = prior.posterior(crashes[:, k], recorded[:, k], covariates[:, k])
                share[:, k], probability[:, k] = known.share, known.above(usual[k])
                beyond[:, k] = known.above(comparable[:, k].clip(min=usual[k]))
        figures = (crashes, recorded, share, np.broadcast_to(usual, share.shape), comparable, probability, beyond)
        return Estimates(tuple(compress(self.kinds.kinds, usual)), *(own[:, usual > 0] for own in figures))

    def diagnose(self, spots: Sequence[Spot]) -> list[Diagnosis]:
        table, present, found = self.estimates(spots), np.flatnonzero(self.places.usual).tolist(), []
        sizes = [[len(rows_of(self.kinds.table, spot))] for spot in spots]
        counts = np.dstack(np.broadcast_arrays(table.crashes, table.recorded, sizes)).astype(int).tolist()
        shares = (table.share, table.usual_share, table.comparable_share, table.probability, table.beyond_comparable)
        for site in zip(counts, np.dstack(shares).tolist(), table.is_in_excess.tolist(), strict=True):
            estimates = {  # the figures are in the order of a Finding's fields
                k: Finding(self.kinds.kinds[k], *(*own, *figures, is_in_excess))
                for k, own, figures, is_in_excess in zip(present, *site, strict=True)
            }
            found.append(Diagnosis(tuple(estimates.values()), self._said_once(estimates)))
        return found

    def _said_once(self, estimates: dict[int, Finding]) -> tuple[Finding, ...]:
        """Of nested kinds, the narrower is told if it has most of the wider one's crashes, and otherwise the wider."""
        raised = {k: own for k, own in estimates.items() if own.is_in_excess}
        told: dict[int, Finding] = {}
        for k in sorted(raised, key=lambda k: -raised[k].usual_share):
            if not (wider := [j for j in told if self.within[k, j]]):
                told[k] = raised[k]
            elif all(raised[k].crashes >= _MOST_OF * told[j].crashes and not self.within[j, k] for j in wider):
                told = {j: own for j, own in told.items() if j not in wider} | {k: raised[k]}
        rows: dict[Countermeasure, Finding] = {}
        for finding in sorted(told.values(), key=lambda finding: -finding.excess):
            rows.setdefault(finding.measure, finding)
        return tuple(rows.values())


_model = always_cached(_Model)


def _model_of(selection: Selection, measures: tuple[Countermeasure, ...]) -> _Model:
    return _model(replace(selection.at("crash").counting("crashes"), grouping=None), measures)


def diagnose(selection: Selection, spots: Sequence[Spot], measures: tuple[Countermeasure, ...]) -> list[Diagnosis]:
    """Diagnose spots or sites. Each depends only on the Selection and on which crashes it has."""
    return list(_diagnoses(selection, tuple(spots), measures)) if spots else []


@always_cached
def _diagnoses(selection: Selection, spots: tuple[Spot, ...], measures: tuple[Countermeasure, ...]) -> list[Diagnosis]:
    """Cached beside the model, which among millions of crashes is too large to stay."""
    return _model_of(selection, measures).diagnose(spots)


def estimates_at(selection: Selection, spots: Sequence[Spot], measures: tuple[Countermeasure, ...]) -> Estimates:
    """The figures of `diagnose` alone, for hundreds of sites at once."""
    return _model_of(selection, measures).estimates(spots)


def busy_places(selection: Selection, measures: tuple[Countermeasure, ...]) -> Sequence[Rows]:
    """The places that diagnoses learn from, each as rows of the Selection's coded table."""
    return _model_of(selection, measures).places.places


FINDING_COLUMNS = (
    *("spot", "name", "longitude", "latitude", "kind", "problem", "conditions", "crashes", "recorded", "spot_crashes"),
    *("share", "usual_share", "comparable_share", "expected_lift", "probability", "sentence"),
)


def finding_rows(spots: Sequence[Spot], diagnoses: Sequence[Diagnosis]) -> list[dict[str, object]]:
    """A list's findings, by spot and then most excess first, for JSON and tables."""
    rows = []
    for spot, own in zip(spots, diagnoses, strict=True):
        for finding in own.findings:
            named: dict[str, object] = {"spot": spot.rank, "name": spot.name, **spot.centre, "kind": finding.kind.key}
            named |= {"problem": finding.measure.problem, "conditions": dict(finding.conditions)}
            rows.append({key: named[key] if key in named else getattr(finding, key) for key in FINDING_COLUMNS})
    return rows
