"""The crashes to expect at every junction or section, from a safety performance function and empirical Bayes.

The function is a negative binomial regression, as in the Highway Safety Manual, fitted to the dataset's own places,
those with no crash among them.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import lru_cache

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from blackspot.records.selection import Selection
from blackspot.records.version import Version
from blackspot.spots.screening.empirical_bayes import estimate, fit_regression
from blackspot.spots.screening.traffic import flows_at
from blackspot.spots.street_places import SHORTEST_M, StreetPlaces, covered_places, required_places
from blackspot.store.results import always_cached
from blackspot.streets.parts import Junctions

_FORMS = {"t_junction": "T-junctions", "crossroads": "crossroads", "roundabout": "roundabouts"}
_FORMS |= {"multi_arm": "multi-arm junctions", "staggered": "staggered junctions", "slip_road": "slip-road junctions"}
_MOST_VALUES = 20  # of a feature; the rarer ones share the baseline


@dataclass(frozen=True, eq=False)
class ExpectedCrashes:
    """Figures for the selected period, with a row for each of the network's junctions, or each of its sections.

    `usual` is the prediction for a place like this one, and `expected` weighs it against the `observed` count, with
    the standard deviation `sd`. All three are NaN for a place that the crash records do not cover. `group` is the
    reference group in words, such as "signalled crossroads on primary roads".
    """

    version: Version
    kind: str
    observed: NDArray[np.intp]
    usual: NDArray[np.float64]
    expected: NDArray[np.float64]
    sd: NDArray[np.float64]
    uses_flows: bool

    @property
    def places(self) -> StreetPlaces:
        return required_places(self.version, self.kind)

    @property
    def group(self) -> NDArray[np.object_]:
        return _features(self.version, self.kind)[-1]

    @property
    def covered(self) -> NDArray[np.bool_]:
        return ~np.isnan(self.expected)


def expected_crashes(selection: Selection, kind: str) -> ExpectedCrashes:
    """Observed and empirical Bayes expected crashes at all "junctions" or all "sections"."""
    return _expected_crashes(replace(selection.at("crash"), grouping=None), kind)


@always_cached
def _expected_crashes(selection: Selection, kind: str) -> ExpectedCrashes:
    places = required_places(selection.version, kind)
    observed, (labels, numbers, alike, _) = places.counts(selection), _features(selection.version, kind)
    on = covered_places(selection, kind) | (observed > 0)
    flow = flows_at(selection, places)
    if uses_flows := bool((known := on & (flow > 0)).any()):
        logs = np.log(flow, where=known, out=np.zeros(len(flow)))
        numbers = [*numbers, known, np.where(known, logs - logs[known].mean(), 0)]
        alike = _alike([alike, *numbers[-2:]])
    usual, expected, sd = np.full((3, len(places)), np.nan)
    if observed.any():
        # Two halves of a road are together as uncertain as the whole, so a section's dispersion goes with its length.
        size = places.open_road_m if kind == "sections" else np.ones(len(on))
        rows = pd.factorize(alike[on])[0]
        one = np.zeros(rows.max() + 1, np.intp)  # a place for each row
        one[rows] = np.flatnonzero(on)
        columns = [own[one] == code for own in labels for code in _commonest(own[on])] + [own[one] for own in numbers]
        features = np.array(columns, np.float32).T
        usual[on], dispersion = fit_regression(observed[on], features, size[one] / size[on].mean(), rows)
        found = estimate(observed[on], usual[on], dispersion)
        expected[on], sd[on] = found.expected, found.sd
    else:
        usual[on] = expected[on] = sd[on] = 0
    return ExpectedCrashes(selection.version, kind, observed, usual, expected, sd, uses_flows)


@always_cached
def _features(version: Version, kind: str) -> tuple[list[NDArray], list[NDArray], NDArray, NDArray[np.object_]]:
    """The places' coded categories, their measurements, a number for those alike in both, and reference groups."""
    places = required_places(version, kind)
    network, parts = places.network, places.parts
    classes = network.roads.classes[parts.link]
    roads = np.array([_on_roads(name) for name in classes.tolist()], object)
    if not isinstance(parts, Junctions):
        logs = np.log(places.open_road_m)
        return [_coded(classes)], [logs - logs.mean()], _alike([classes, places.open_road_m]), "sections" + roads
    # How many arms are of main roads tells a crossing of two from a side turning, where no flow does.
    arm_class = _coded(network.roads.classes[network.arms.link])
    arms = [np.bincount(network.arms.junction, arm_class == own, len(parts)) for own in _commonest(arm_class)]
    forms = np.array([_FORMS.get(form, "junctions") for form in parts.form.tolist()], object)
    group = np.where(parts.has_signals, "signalled " + forms, forms) + roads
    sizes = [np.log1p(own) for own in (parts.radius_m / SHORTEST_M, *arms)]
    labels, numbers = [_coded(classes), _coded(parts.form)], [parts.has_signals, *sizes]
    return labels, numbers, _alike([*labels, *numbers]), group


@lru_cache
def _on_roads(road_class: str) -> str:
    name = road_class.replace("_", " ")
    return name and f" on {name}{'s' if name.lower().endswith(('road', 'way', 'street', 'link')) else ' roads'}"


def _commonest(codes: NDArray[np.intp]) -> Sequence[int]:
    times = np.bincount(codes)
    return np.argsort(-times, kind="stable")[: min(np.count_nonzero(times), _MOST_VALUES)].tolist()


def _coded(labels: NDArray[np.object_]) -> NDArray[np.intp]:
    return np.unique(labels.astype(str), return_inverse=True)[1]


def _alike(columns: Sequence[NDArray]) -> NDArray[np.intp]:
    """A number for each place, which it shares with those that have the same values."""
    numbers = np.zeros(len(columns[0]), np.intp)
    for column in columns:
        codes, values = pd.factorize(column, use_na_sentinel=False)
        numbers = pd.factorize(numbers * len(values) + codes)[0]
    return numbers
