"""Funnel plots for rates (Spiegelhalter 2005): control limits around the overall rate, and shrunken estimates."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray
from scipy.special import chdtri, ndtri, pdtr, pdtrik

Numbers = NDArray[np.float64]
_WINSORISED = 0.1
_WINSORISED_VARIANCE = 0.678  # of a standard normal variable, with that share pulled in at each end
_FEWEST_FOR_A_SPREAD = 5


@dataclass(frozen=True)
class Funnel:
    """`rate` is the overall rate, and `between` the variance between areas of the root of their ratio to it.

    `clustering` is a count's variance over its mean: 1 for crashes, and more for casualties, who come in groups.
    `prior` is the variance that shrinkage assumes. It is `between`, unless that is none only because the areas that
    differ are few: those must not be shrunk all the way to the overall rate.
    """

    rate: float
    between: float
    clustering: float = 1
    prior: float = 0

    @classmethod
    def fitted(cls, counts: Numbers, exposure: Numbers, clustering: float = 1) -> Self:
        """Allow for overdispersion by additive random effects, where a chi-squared test finds any."""
        rate, areas = float(counts.sum() / exposure.sum()), len(counts)
        if not rate or areas < 2:
            return cls(rate, 0, clustering)
        observed, expected = counts / clustering, rate * exposure / clustering
        scores = 2 * (np.sqrt(observed + 3 / 8) - np.sqrt(expected + 3 / 8))
        between, weights = 0.0, 4 * expected
        if areas >= _FEWEST_FOR_A_SPREAD:
            usual = scores.clip(*np.quantile(scores, [_WINSORISED, 1 - _WINSORISED]))
            between = _variance(usual @ usual / _WINSORISED_VARIANCE, weights)
        return cls(rate, between, clustering, between or _variance(scores @ scores, weights))

    def limits(self, exposure: Numbers, level: float = 0.95) -> tuple[Numbers, Numbers]:
        """The rates between which this share of areas lie: mid-p Poisson limits, widened by `between`."""
        expected, tail = np.maximum(self.rate * exposure / self.clustering, 1e-9), (1 - level) / 2
        low, high = (np.sqrt(_mid_quantile(p, expected) / expected) - 1 for p in (tail, 1 - tail))
        extra = ndtri(tail) ** 2 * self.between
        return self.rate * (1 - np.sqrt(low**2 + extra)).clip(0) ** 2, self.rate * (1 + np.sqrt(high**2 + extra)) ** 2

    def shrunken(self, counts: Numbers, exposure: Numbers) -> Numbers:
        """Each rate's gamma-Poisson posterior mean: the less an area's exposure, the nearer the overall rate."""
        evidence = 4 * self.prior * self.rate * exposure / self.clustering
        return self.rate + (counts / exposure - self.rate) * evidence / (1 + evidence)


def _variance(spread: float, weights: Numbers) -> float:
    """The variance between areas, by moments, from their sum of squared z-scores. It is 0 if chance explains that."""
    if spread <= chdtri(len(weights) - 1, 0.05):
        return 0
    return float((spread - len(weights) + 1) / (weights.sum() - weights @ weights / weights.sum()))


def _mid_quantile(p: float, mean: Numbers) -> Numbers:
    """A count is beyond this, interpolated between whole numbers, exactly when its mid-p value is beyond `p`."""
    count = np.ceil(pdtrik(p, mean))
    upto, below = pdtr(count, mean), np.where(count > 0, pdtr(np.maximum(count - 1, 0), mean), 0)
    return np.maximum(count + 0.5 - (upto - p) / (upto - below), 0)
