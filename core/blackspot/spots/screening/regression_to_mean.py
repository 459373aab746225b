"""Regression to the mean: how much of a high crash count a site can expect again, with no treatment.

A site is picked for its bad years, and its outline is drawn around those very crashes. A fitted negative binomial
knows nothing of the outline, and shrinks the worst junction as much as a middling one. So the share is measured: spots
are picked on four fifths of the crashes, and counted again on the fifth that was held out (cross-validation).
"""

import numpy as np
from numpy.typing import NDArray

from blackspot.records.selection import Selection
from blackspot.spots.find import find_spots
from blackspot.spots.members import crashes_in
from blackspot.store.queries.arrays import flags
from blackspot.store.results import always_cached

_FOLDS = 5
_SPOTS = 200
_SIMILAR = 0.35  # the width, in log counts, of the window of spots that count as like the site
_LEAST_HELD_OUT = 1.0


def recurring_share(selection: Selection, radius_m: float, crashes: int) -> float:
    """The share of its `crashes` that a spot of this size, picked from the Selection, can expect again."""
    picked_on, held_out = _cross_validate(selection, radius_m)
    if not len(picked_on):
        return 1.0
    gaps = (np.log(picked_on / crashes) / _SIMILAR) ** 2
    alike = np.exp((gaps.min() - gaps) / 2)
    return min(float(max(alike @ held_out, _LEAST_HELD_OUT) * (_FOLDS - 1) / (alike @ picked_on)), 1.0)


def is_among_the_worst(selection: Selection, radius_m: float, crashes: int) -> bool:
    """Whether a spot has as many crashes as those that the share is measured on."""
    picked_on, _ = _cross_validate(selection, radius_m)
    return bool((picked_on * _FOLDS <= crashes * (_FOLDS - 1)).any())


@always_cached
def _cross_validate(selection: Selection, radius_m: float) -> NDArray[np.int64]:
    """For each spot of each fold, its count of training crashes and of held-out crashes."""
    crashes = flags(selection).crashes
    folds = np.random.default_rng(0).permutation(len(crashes)) % _FOLDS
    counts: list[tuple[int, int]] = []
    for fold in range(_FOLDS):
        spots = find_spots(selection.among(crashes[folds != fold]), top=_SPOTS, radius_m=radius_m).spots
        others = crashes_in(selection.among(crashes[folds == fold]), spots)
        counts += [(spot.crashes, len(held)) for spot, held in zip(spots, others, strict=True) if spot.crashes]
    return np.array(counts, dtype=np.int64).reshape(-1, 2).T
