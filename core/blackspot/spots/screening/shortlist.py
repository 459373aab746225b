"""Which junctions or sections are candidates. Every place is measured, and only the best are outlined and listed."""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from blackspot.spots.disc import LEAST_CRASHES
from blackspot.spots.extents import Whereabouts
from blackspot.spots.find import spots_from
from blackspot.spots.screening.candidates import Candidates
from blackspot.spots.screening.registry import Ranking, call
from blackspot.spots.screening.safety_performance import expected_crashes
from blackspot.spots.screening.traffic import rates_at
from blackspot.store.casualties import per_crash
from blackspot.store.queries.arrays import coded_table, severe_crashes


def shortlisted(candidates: Candidates, ranking: Ranking, many: int) -> Candidates:
    """The `many` places that lead on a ranking, in the order that breaks its ties."""
    places, selection = candidates.places, candidates.found.selection
    counts = places.counts(selection)
    values = call(ranking.shortlist, candidates)
    rows = places.best_first(values, counts)[: min(many, np.count_nonzero(~np.isnan(values)))]
    shapes = list(places.shapes(rows.tolist(), places.scores(counts)))
    return replace(candidates, spots=spots_from(Whereabouts(selection), shapes))


def by_crashes(candidates: Candidates) -> NDArray[np.float64]:
    return _of_spots(candidates, candidates.places.counts(candidates.selection))


def by_ksi(candidates: Candidates) -> NDArray[np.float64]:
    crashes, rows = candidates.places.placed(candidates.selection)
    is_severe = np.isin(crashes, severe_crashes(candidates.selection))
    return _of_spots(candidates, np.bincount(rows, is_severe, len(candidates.places)))


def by_weight(candidates: Candidates) -> NDArray[np.float64]:
    crashes, rows = candidates.places.placed(candidates.selection)
    weights = np.ones(len(crashes))
    if "severity" in candidates.selection.variables:
        table = coded_table(candidates.selection, ["severity"])
        each = np.array([candidates.weights.of(severity) for severity in table.states[0]], dtype=float)
        weights = each[table.codes[table.crashes.searchsorted(crashes), 0]]
    return _of_spots(candidates, np.bincount(rows, weights, len(candidates.places)).round(6))


def by_casualties(candidates: Candidates) -> NDArray[np.float64]:
    crashes, rows = candidates.places.placed(candidates.selection)
    each = per_crash(candidates.selection)["casualties"].reindex(crashes, fill_value=0)
    return _of_spots(candidates, np.bincount(rows, each, len(candidates.places)))


def by_expected(candidates: Candidates) -> NDArray[np.float64]:
    """A place with one crash or none takes part, since others like it tell what to expect there."""
    model = expected_crashes(candidates.selection, candidates.found.method)
    return np.where(model.expected > 0, model.expected, np.nan)


def by_excess(candidates: Candidates) -> NDArray[np.float64]:
    return by_expected(candidates) - expected_crashes(candidates.selection, candidates.found.method).usual


def by_rate(candidates: Candidates) -> NDArray[np.float64]:
    _, rate, critical = rates_at(candidates.selection, candidates.places)
    return _of_spots(candidates, rate / critical)


def _of_spots(candidates: Candidates, values: NDArray) -> NDArray[np.float64]:
    """A lone crash is never a black spot."""
    return np.where(candidates.places.counts(candidates.selection) >= LEAST_CRASHES, values, np.nan)
