"""Logistic regression with a normal random effect, which shrinks a group's share towards that of groups like it.

A group's log odds are normal about a linear function of its covariates. Each integral over them is taken around its own
mode (adaptive quadrature), so a group may have two records or a million.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
_VARIANCES = (0.0025, 9.0)  # the least and the most, of the log odds between groups
_RIDGE = 1.0  # on the slopes, which keeps them finite when there are few groups
_MOST_STEPS, _SETTLED = 100, 1e-3  # fitting ends when a step promises no more log-likelihood than this
_NODES, _WEIGHTS = np.polynomial.hermite_e.hermegauss(7)
_GRID = np.linspace(-6, 6, 49)  # in posterior standard deviations


@dataclass(frozen=True, eq=False)
class Posterior:
    """Groups' true log odds: a row of evenly spaced `log_odds` for each, with their `chances`."""

    log_odds: Floats
    chances: Floats

    @property
    def share(self) -> Floats:
        found: Floats = (self.chances * _share(self.log_odds)).sum(axis=1)
        return found

    def above(self, share: Floats | float) -> Floats:
        """The probability that each group's true share is above this one."""
        beyond = self.log_odds - np.log(np.divide(share, 1 - share)).reshape(-1, 1)
        step = self.log_odds[:, 1:2] - self.log_odds[:, :1]
        found: Floats = (self.chances * (beyond / step + 0.5).clip(0, 1)).sum(axis=1)
        return found


@dataclass(frozen=True, eq=False)
class Prior:
    """The `coefficients` of a constant and the covariates, and the `variance` of groups' log odds about that line.

    `p_value` is of the likelihood-ratio test against one share for all groups.
    """

    coefficients: Floats
    variance: float
    p_value: float

    def posterior(self, hits: Floats, totals: Floats, covariates: Floats) -> Posterior:
        """What is known of each group's true share, given its own records."""
        mean = self.coefficients[0] + covariates @ self.coefficients[1:]
        log_odds, chances, _ = _integrated(hits, totals, mean, self.variance, _GRID, np.zeros(len(_GRID)))
        return Posterior(log_odds.T, chances.T)


def fit_prior(hits: Floats, totals: Floats, covariates: Floats) -> Prior:
    """Fit by maximum likelihood, with Newton's method, halving any step that does harm.

    `covariates` has a row a group, and no constant. Some records must be hits, and some not.
    """
    from scipy.special import chdtrc

    design, log_weights = np.column_stack([np.ones(len(hits)), covariates]), np.log(_WEIGHTS) + _NODES**2 / 2
    ridge = np.r_[0, np.full(covariates.shape[1], _RIDGE)]
    found, others = hits.sum(), (totals - hits).sum()
    best, step, fit = np.r_[np.log(found / others), 0 * ridge[1:], 0.25], np.zeros(len(ridge) + 1), -np.inf
    for _ in range(_MOST_STEPS):
        coefficients, variance = (best + step)[:-1], best[-1] + step[-1]
        mean = design @ coefficients
        log_odds, chances, each = _integrated(hits, totals, mean, variance, _NODES, log_weights)
        if (now := each.sum() - ridge @ coefficients**2 / 2) < fit:
            step /= 2
            if np.abs(step).max() < _SETTLED:
                break
            continue
        best, fit = best + step, now
        # The derivatives of each group's log-likelihood, by its mean and the variance, follow from posterior moments.
        off = log_odds - (centre := (chances * log_odds).sum(axis=0))
        second, third = (squares := chances * off * off).sum(axis=0), (squares * off).sum(axis=0)
        slope, weight = (centre - mean) / variance, (1 - second / variance).clip(min=0) / variance
        by_variance, by_both = (slope**2 - weight) / 2, third / (2 * variance**3) - slope * weight
        # The variance takes its step on the profile likelihood, and the coefficients move `along` with it.
        gradient, cross = slope @ design - ridge * coefficients, by_both @ design
        information = design.T * weight @ design + np.diag(ridge + 1e-9)
        direct, along = np.linalg.solve(information, np.column_stack([gradient, cross])).T
        rise = by_variance.sum() + cross @ direct
        expected = weight @ weight / 2  # the information on the variance, if each posterior were normal
        curve = max(slope**2 @ weight - expected - cross @ along, expected / 2, 1e-9)
        change = np.clip(np.clip(variance + rise / curve, variance / 4, variance * 4), *_VARIANCES) - variance
        step = np.r_[direct + along * change, change]
        step /= max(np.abs(step[:-1]).max(), 1)
        if gradient @ direct + rise * change < _SETTLED:
            break
    binomial = found * np.log(found / totals.sum()) + others * np.log(others / totals.sum())
    return Prior(best[:-1], float(best[-1]), float(chdtrc(len(ridge), max(2 * (fit - binomial), 0))))


def _integrated(
    hits: Floats, totals: Floats, mean: Floats, variance: float, nodes: Floats, log_weights: Floats
) -> tuple[Floats, Floats, Floats]:
    """The log odds at each node of each group, their posterior chances, and each group's log-likelihood."""
    seen, certainty = np.log((hits + 0.5) / (totals - hits + 0.5)), (hits + 0.5) * (totals - hits + 0.5) / (totals + 1)
    mode = mean + (seen - mean) * variance / (variance + 1 / certainty)
    for _ in range(20):  # Newton's method, which seldom needs more than three steps
        share = _share(mode)
        precision = totals * share * (1 - share) + 1 / variance
        step = (hits - totals * share - (mode - mean) / variance) / precision
        mode = mode + step.clip(-1, 1)
        if (step**2 * precision).max(initial=0) < 0.01:
            break
    log_odds = mode + nodes[:, None] / np.sqrt(precision)
    logs = hits * log_odds - totals * np.log1p(np.exp(log_odds)) - (log_odds - mean) ** 2 / (2 * variance)
    logs += log_weights[:, None]
    chances = np.exp(logs - (peak := logs.max(axis=0)))
    total = chances.sum(axis=0)
    return log_odds, chances / total, peak + np.log(total / np.sqrt(2 * np.pi * variance * precision))


def _share(log_odds: Floats) -> Floats:
    return 1 / (1 + np.exp(-log_odds))
