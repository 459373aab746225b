"""Rankings on observed counts: the method's score, crashes, fatal or serious crashes (KSI), and weighted severity."""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from blackspot.errors import MissingDataError
from blackspot.records.selection import Selection
from blackspot.spots.screening.candidates import Candidates, Measure
from blackspot.store.casualties import per_crash, records_casualties
from blackspot.store.counts import worst_crashes


def _counted(values: NDArray, events: NDArray) -> Measure:
    return Measure(np.where(values > 0, values, np.nan), values / np.sqrt(events.clip(min=1)), events)


def by_score(candidates: Candidates) -> Measure:
    scores = np.array([spot.score for spot in candidates.spots], dtype=float)
    note = "The score is a junction's crashes, marked down if it is very large."
    return replace(
        _counted(scores, candidates.crashes), value=scores, note=note * (candidates.found.method == "junctions")
    )


def by_crashes(candidates: Candidates) -> Measure:
    return _counted(candidates.crashes, candidates.crashes)


def has_ksi(selection: Selection) -> bool:
    return bool(worst_crashes(selection))


def by_ksi(candidates: Candidates) -> Measure:
    if not worst_crashes(candidates.selection):
        if worst_crashes(candidates.selection.unfiltered()):
            raise MissingDataError("The filter leaves no fatal or serious crash to rank by. Rank by something else.")
        raise MissingDataError(f"“{candidates.selection.version.dataset}” does not say which crashes were serious.")
    ksi = np.array([spot.ksi for spot in candidates.spots])
    return _counted(ksi, ksi)


def by_weight(candidates: Candidates) -> Measure:
    score, variance = candidates.weighted
    return _counted(score, score**2 / variance.clip(min=1e-9))


def has_casualties(selection: Selection) -> bool:
    return records_casualties(selection.version)


def by_casualties(candidates: Candidates) -> Measure:
    """A sum over crashes is compound Poisson, so its variance is the sum of the squares of their casualties."""
    each = per_crash(candidates.selection.among(np.unique(candidates.members)))["casualties"]
    crashes, hurt = each.index.to_numpy(np.int32), each.to_numpy(float)
    number, variance = candidates.sums(crashes, hurt), candidates.sums(crashes, hurt**2)
    most = np.array([hurt[np.isin(crashes, spot.members)].max(initial=0) for spot in candidates.spots], dtype=int)
    columns = {"casualties": number.astype(int), "most_in_one_crash": most}
    return replace(_counted(number, number**2 / variance.clip(min=1)), columns=columns)
