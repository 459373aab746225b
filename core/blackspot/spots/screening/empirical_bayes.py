"""Empirical Bayes (Hauer et al. 2002): a weighted mean of a site's own count and that of similar sites."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray

# Counts with no spread beyond chance, or with next to nothing else, send a fit towards infinity. It stops here.
_LOG_LIMITS = (-12.0, 12.0)
_MOST_HIGH_RISK, _WIDE = 0.1, 1.0
_PRIOR_SD, _MOST_STEPS, _SETTLED = 2.0, 50, 1e-4


@dataclass(frozen=True, eq=False)
class Estimate:
    expected: NDArray[np.float64]
    sd: NDArray[np.float64]


def estimate(observed: ArrayLike, predicted: ArrayLike, dispersion: ArrayLike) -> Estimate:
    """Estimate expected crashes for the whole site and period. On a road, `predicted` is μLY and `dispersion` φL."""
    weight = 1 / (1 + np.divide(predicted, dispersion))
    expected = weight * np.asarray(predicted) + (1 - weight) * np.asarray(observed)
    return Estimate(expected, np.sqrt((1 - weight) * expected))


def fit_occupied(counts: NDArray[np.integer]) -> tuple[float, float]:
    """The mean and dispersion φ of a negative binomial, from equal sites that each had at least one crash.

    Nobody knows how many sites had none, so the fit is truncated at zero.
    """
    values, sites = np.unique(counts, return_counts=True)

    def likelihood(logs: NDArray[np.float64]) -> float:
        mean, dispersion = np.exp(logs)
        some = -np.expm1(_log_pmf(0, mean, dispersion))
        return float(sites @ (_log_pmf(values, mean, dispersion) - np.log(some))) / len(counts)

    mean, dispersion = np.exp(_maximise(likelihood, [0, 0]))
    return float(mean), float(dispersion)


@dataclass(frozen=True)
class FlowModel:
    """An ordinary site has `scale` × daily flow ^ `power` crashes a km over the period, with the `dispersion` φ.

    A `high_risk` share of sites have `lift` times as many on average, widely spread. Without this mixture, one negative
    binomial takes a fifth off the count of a junction that is truly that bad.
    """

    scale: float
    power: float
    dispersion: float
    high_risk: float
    lift: float

    def crashes_a_km(self, daily_flow: NDArray[np.float64]) -> NDArray[np.float64]:
        return self.scale * daily_flow**self.power

    def estimate(self, observed: NDArray[np.integer], predicted: NDArray[np.float64]) -> Estimate:
        """Average the estimates for an ordinary site and a high-risk one, weighted by their posterior probabilities."""
        logs = self.log_joint(observed, predicted)
        chances = np.exp(logs - np.logaddexp(*logs))
        both = (estimate(observed, predicted, self.dispersion), estimate(observed, predicted * self.lift, _WIDE))
        means, sds = np.array([kind.expected for kind in both]), np.array([kind.sd for kind in both])
        expected = (chances * means).sum(axis=0)
        return Estimate(expected, np.sqrt((chances * (sds**2 + (means - expected) ** 2)).sum(axis=0)))

    def log_joint(self, observed: NDArray[np.integer], predicted: NDArray[np.float64]) -> NDArray[np.float64]:
        ordinary = np.log1p(-self.high_risk) + _log_pmf(observed, predicted, self.dispersion)
        return np.array([ordinary, np.log(self.high_risk) + _log_pmf(observed, predicted * self.lift, _WIDE)])


def fit_to_flows(counts: NDArray[np.integer], km: NDArray[np.float64], daily_flow: NDArray[np.float64]) -> FlowModel:
    """A safety performance function, from sites of one size with `km` of road in each, with or without crashes."""
    middle, usual = np.log(daily_flow).mean(), counts.sum() / km.sum()

    def model(free: NDArray[np.float64]) -> FlowModel:
        level, power, spread, odds, lift = free.tolist()
        scale = float(usual * math.exp(level - power * middle))
        return FlowModel(scale, power, math.exp(spread), _MOST_HIGH_RISK / (1 + math.exp(-odds)), 2 + math.exp(lift))

    def likelihood(free: NDArray[np.float64]) -> float:
        tried = model(free)
        return float(np.logaddexp(*tried.log_joint(counts, km * tried.crashes_a_km(daily_flow))).mean())

    return model(_maximise(likelihood, [0, 0.5, 1, -1, 1]))


def fit_regression(
    counts: NDArray[np.integer], features: NDArray, size: NDArray, rows: NDArray[np.intp] | None = None
) -> tuple[NDArray, NDArray]:
    """Each site's prediction μ and dispersion, from a negative binomial regression with a log link.

    `features` and `size` have a row a site, unless sites that are alike share `rows`. The dispersion is φ × `size`.
    A weak normal prior on all coefficients but the intercept keeps a kind of site that had no crash from being
    predicted none.
    """
    from scipy.optimize import minimize_scalar

    rows = np.arange(len(counts)) if rows is None else rows
    sites, totals, quiet = (np.bincount(rows, own, len(size)) for own in (None, counts, counts == 0))
    design = np.column_stack([np.ones(len(size)), features])
    prior = np.diag([0, *[_PRIOR_SD**-2] * features.shape[1]])
    coefficients, dispersion = np.r_[np.log(counts.mean()), np.zeros(features.shape[1])], size
    mean, weighted = np.exp(design @ coefficients), np.empty_like(design)
    seen, some = counts[counts > 0], rows[counts > 0]

    def misfit(log_phi: float) -> float:
        """Most places have had no crash, and the chance of that needs no gamma function."""
        shape = math.exp(log_phi) * size
        return float((quiet * shape) @ np.log1p(mean / shape) - _log_pmf(seen, mean[some], shape[some]).sum())

    for _ in range(2):  # the coefficients hardly depend on φ
        for _ in range(_MOST_STEPS):  # Fisher scoring
            damping = 1 / (1 + mean / dispersion)
            slope = design.T @ ((totals - sites * mean) * damping) - prior @ coefficients
            np.multiply(design, np.sqrt(sites * mean * damping)[:, None], out=weighted)
            step = np.linalg.solve(weighted.T @ weighted + prior, slope)
            longest = np.abs(design @ step).max()
            coefficients = coefficients + step / max(longest / 2, 1)
            mean = np.exp(design @ coefficients)
            if longest < _SETTLED:
                break
        dispersion = size * math.exp(minimize_scalar(misfit, bounds=_LOG_LIMITS, options={"xatol": 1e-3}).x)
    return mean[rows], dispersion[rows]


def _log_pmf(count: ArrayLike, mean: ArrayLike, dispersion: ArrayLike) -> NDArray[np.float64]:
    """The negative binomial's log probability, without the term that depends on the count alone."""
    from scipy.special import gammaln

    x, odds, shape = np.asarray(count), np.divide(mean, dispersion), np.asarray(dispersion)
    return gammaln(x + shape) - gammaln(shape) + x * np.log(odds) - (x + shape) * np.log1p(odds)


def _maximise(likelihood: Callable[[NDArray[np.float64]], float], start: list[float]) -> NDArray[np.float64]:
    from scipy.optimize import minimize

    return minimize(lambda logs: -likelihood(logs), start, bounds=[_LOG_LIMITS] * len(start), tol=1e-11).x
