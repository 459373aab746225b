"""How much likelier each severity is on some kinds of road, and how far single places differ beyond that."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from blackspot.stats.shrunk_shares import Floats

ROAD_FIELDS = ("speed_limit", "urban_or_rural_area", "road_class")
_PRIOR_CRASHES, _SWEEPS = 10, 5  # each kind of road starts with this many of each severity, as expected
_LIKELY_VARIANCE = 0.1  # of places' tendencies to severe crashes, give or take as much again


class RoadLifts:
    """A multiplier on each severity's chance for each feature of the road, such as its limit (a log-linear model).

    It is fitted to crashes' coded `roads`, which have so many `levels`, their `severity`, and its `usual` chances.
    """

    def __init__(self, roads: NDArray[np.integer], levels: Sequence[int], severity: NDArray, usual: Floats) -> None:
        kinds, kind = np.unique(np.ravel_multi_index(tuple(roads.T), levels), return_inverse=True)
        roads = np.column_stack(np.unravel_index(kinds, levels))
        seen, usual = (_summed(kind, own, len(kinds)) for own in (np.eye(usual.shape[1])[severity], usual))
        self._lifts = [np.ones((count, usual.shape[1])) for count in levels]
        for feature in [*range(len(levels))] * _SWEEPS:
            codes, count = roads[:, feature], levels[feature]
            by_the_others = usual * self.on(roads) / self._lifts[feature][codes]
            found, expected = (_summed(codes, own, count) + _PRIOR_CRASHES for own in (seen, by_the_others))
            self._lifts[feature] = found / expected

    def on(self, roads: NDArray[np.integer]) -> Floats:
        """By row and severity."""
        found: Floats = np.prod([lifts[codes] for lifts, codes in zip(self._lifts, roads.T, strict=True)], axis=0)
        return found


def _summed(group: NDArray[np.integer], table: Floats, count: int) -> Floats:
    return np.column_stack([np.bincount(group, column, count) for column in table.T]).astype(float)


def tendency_variance(seen: Floats, usual: Floats, squares: Floats) -> float:
    """The variance between places of a multiplier on the chance that a crash is severe, by the method of moments.

    Each place has its severe crashes, and the sums of its crashes' usual chances and of their squares. Only what
    exceeds binomial chance counts.
    """
    level = seen.sum() / usual.sum() if usual.any() else 1  # busy places may all be milder than the rest
    usual, squares = usual * level, squares * level**2
    weight, prior = (1 + _LIKELY_VARIANCE * usual) ** -2, 2 / _LIKELY_VARIANCE**2
    excess = weight @ ((seen - usual) ** 2 - (usual - squares)) + prior * _LIKELY_VARIANCE
    return max(float(excess / (weight @ (usual**2 - squares) + prior)), 0)
