"""Beta-binomial regression, which shrinks a group's share towards the share that groups like it have."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
_STRENGTHS = (1.0, 2000.0)
_RIDGE = 1.0  # on the slopes, which keeps them finite when there are few groups


@dataclass(frozen=True, eq=False)
class BetaPrior:
    """A group's true share is beta, with a mean that is logistic in its covariates, and worth `strength` records.

    `p_value` is of the likelihood-ratio test against one share for all groups.
    """

    coefficients: Floats
    strength: float
    p_value: float

    def posterior(self, hits: Floats, totals: Floats, covariates: Floats) -> tuple[Floats, Floats]:
        """The two parameters of each group's beta distribution, given its own records."""
        mean = _mean(self.coefficients, covariates)
        return self.strength * mean + hits, self.strength * (1 - mean) + totals - hits


def fit_prior(hits: Floats, totals: Floats, covariates: Floats) -> BetaPrior:
    """Fit by maximum likelihood. `covariates` has a row a group, and no constant. Some records must be hits."""
    from scipy.optimize import minimize
    from scipy.special import betaln, chdtrc, digamma, xlogy

    def loss(parameters: Floats) -> tuple[float, Floats]:
        mean, strength, slopes = _mean(parameters[:-1], covariates), np.exp(parameters[-1]), parameters[1:-1]
        a, b = strength * mean, strength * (1 - mean)
        both = digamma(strength) - digamma(strength + totals)
        by_a, by_b = digamma(a + hits) - digamma(a) + both, digamma(b + totals - hits) - digamma(b) + both
        by_logit = (by_a - by_b) * a * (1 - mean)
        gradient = np.r_[by_logit.sum(), by_logit @ covariates - _RIDGE * slopes, by_a @ a + by_b @ b]
        fit = (betaln(a + hits, b + totals - hits) - betaln(a, b)).sum()
        return _RIDGE * slopes @ slopes / 2 - fit, -gradient

    found, others, width = hits.sum(), (totals - hits).sum(), covariates.shape[1]
    start = np.r_[np.log((found + 0.5) / (others + 0.5)), np.zeros(width), np.log(20)]
    bounds = [*[(None, None)] * (width + 1), np.log(_STRENGTHS)]
    best = minimize(loss, start, jac=True, method="L-BFGS-B", bounds=bounds, options={"ftol": 1e-7})
    binomial = xlogy(found, found / totals.sum()) + xlogy(others, others / totals.sum())
    p_value = chdtrc(width + 1, max(2 * (-best.fun - binomial), 0))
    return BetaPrior(best.x[:-1], float(np.exp(best.x[-1])), float(p_value))


def _mean(coefficients: Floats, covariates: Floats) -> Floats:
    return 1 / (1 + np.exp(-(coefficients[0] + covariates @ coefficients[1:]).clip(-12, 12)))
