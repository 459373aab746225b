"""Empirical Bayes (Hauer et al. 2002): a site's own count, weighed against what sites like it have."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray

# Counts with no spread beyond chance, or with next to nothing else, send a fit towards infinity. It stops here.
_LOG_LIMITS = (-12.0, 12.0)


@dataclass(frozen=True, eq=False)
class Estimate:
    """`weight` is that of the prediction; the rest is on the site's own count."""

    expected: NDArray[np.float64]
    sd: NDArray[np.float64]
    weight: NDArray[np.float64]


def estimate(observed: ArrayLike, predicted: ArrayLike, dispersion: ArrayLike) -> Estimate:
    """All are for the whole site and period: on a road, `predicted` is μLY and `dispersion` is φL."""
    weight = 1 / (1 + np.divide(predicted, dispersion))
    expected = weight * np.asarray(predicted) + (1 - weight) * np.asarray(observed)
    return Estimate(expected, np.sqrt((1 - weight) * expected), weight)


def fit_occupied(counts: NDArray[np.integer]) -> tuple[float, float]:
    """The mean and dispersion φ of a negative binomial, from equal sites that each had at least one crash.

    Nobody knows how many sites had none, so the fit is truncated at zero.
    """
    values, sites = np.unique(counts, return_counts=True)

    def likelihood(logs: NDArray[np.float64]) -> float:
        mean, dispersion = np.exp(logs)
        some = -np.expm1(_log_chance(0, mean, dispersion))
        return float(sites @ (_log_chance(values, mean, dispersion) - np.log(some))) / len(counts)

    mean, dispersion = np.exp(_most_likely(likelihood, [0, 0]))
    return float(mean), float(dispersion)


@dataclass(frozen=True)
class FlowModel:
    """Crashes a km over the whole period are `scale` × daily flow ^ `power`, with a `dispersion` of φ a km."""

    scale: float
    power: float
    dispersion: float

    def crashes_a_km(self, daily_flow: NDArray[np.float64]) -> NDArray[np.float64]:
        return self.scale * daily_flow**self.power


def fit_to_flows(counts: NDArray[np.integer], km: NDArray[np.float64], daily_flow: NDArray[np.float64]) -> FlowModel:
    """A safety performance function, from every link that has a flow, with or without crashes."""
    middle = np.log(daily_flow).mean()
    relative, usual = np.log(daily_flow) - middle, counts.sum() / km.sum()

    def likelihood(logs: NDArray[np.float64]) -> float:
        mean = usual * km * np.exp(logs[0] + logs[1] * relative)
        return float(_log_chance(counts, mean, km * np.exp(logs[2])).mean())

    level, power, log_dispersion = _most_likely(likelihood, [0, 0.5, 1])
    return FlowModel(float(usual * np.exp(level - power * middle)), float(power), float(np.exp(log_dispersion)))


def _log_chance(count: ArrayLike, mean: ArrayLike, dispersion: ArrayLike) -> NDArray[np.float64]:
    """The negative binomial's, but for the term that depends on the count alone."""
    from scipy.special import gammaln

    x, odds, shape = np.asarray(count), np.divide(mean, dispersion), np.asarray(dispersion)
    return gammaln(x + shape) - gammaln(shape) + x * np.log(odds) - (x + shape) * np.log1p(odds)


def _most_likely(likelihood: Callable[[NDArray[np.float64]], float], start: list[float]) -> NDArray[np.float64]:
    from scipy.optimize import minimize

    return minimize(lambda logs: -likelihood(logs), start, bounds=[_LOG_LIMITS] * len(start), tol=1e-11).x
