"""A forecast of yearly counts: a Poisson log-linear trend whose level also takes a random walk.

The walk is the overdispersion. Unlike independent noise it builds up, so the range widens with the years ahead, as
real series need. Its size is averaged over, by Laplace's approximation, since a few years cannot fix it.
"""

from dataclasses import dataclass
from math import erfc, sqrt

import numpy as np
from numpy.typing import NDArray

RANGE = 0.9
_STEPS = np.array([0.01, 0.02, 0.03, 0.05, 0.08, 0.12, 0.2])  # the walk's standard deviation a year, on the log scale
_STEP_PRIOR = np.array([1, 2, 3, 3, 2, 1, 0.5])
_SLOPE_SD, _LEVEL_SD = 0.1, 3  # weak priors, which keep a series of noughts finite
_DRAWS = 4000


@dataclass(frozen=True, eq=False)
class Forecast:
    """The log of the expected count, as a mixture of normals: a row for each part, and a column for each time."""

    weights: NDArray[np.float64]
    means: NDArray[np.float64]
    variances: NDArray[np.float64]
    clustering: float

    def middle(self) -> NDArray[np.float64]:
        return np.exp(self.weights @ self.means)

    def range(self) -> NDArray[np.float64]:
        """The lower and upper limits, at each time, between which the count itself falls with the chance `RANGE`."""
        random = np.random.default_rng(0)
        parts = random.choice(len(self.weights), _DRAWS, p=self.weights)
        logs = self.means[parts] + np.sqrt(self.variances[parts]) * random.standard_normal((_DRAWS, 1))
        counts = self.clustering * random.poisson(np.exp(logs.clip(max=30)) / self.clustering)
        return np.quantile(counts, [(1 - RANGE) / 2, (1 + RANGE) / 2], axis=0)

    def chance_below(self, goal: float, log_variance: float = 0) -> float:
        """The chance that the expected count at the last time is under a goal, whose own log has this variance."""
        z = (np.log(goal) - self.means[:, -1]) / np.sqrt(self.variances[:, -1] + log_variance)
        return float(self.weights @ [erfc(-each / sqrt(2)) / 2 for each in z])


def forecast(times: NDArray, counts: NDArray, ahead: NDArray, clustering: float = 1) -> Forecast:
    """Forecast for the times `ahead`, in years. `clustering` is a count's variance over its mean, at a fixed rate."""
    known, events = len(times), counts / clustering
    at = np.concatenate([times, ahead]) - times[0]
    centred = at - at[:known].mean()
    prior = _LEVEL_SD**2 + _SLOPE_SD**2 * np.outer(centred, centred)
    prior = prior + _STEPS[:, None, None] ** 2 * np.minimum.outer(at, at)
    past, across = prior[:, :known, :known], prior[:, :known, known:]
    level = np.log(events.mean() + 0.5 / known)
    logs = np.tile(np.log(events + 0.5), (len(_STEPS), 1))
    for _ in range(50):  # Newton's method, for the most likely logs
        rates = np.exp(logs)
        noisy = past + np.eye(known) / rates[:, None, :]
        pull = np.linalg.solve(noisy, (logs - level + events / rates - 1)[..., None])
        step = level + (past @ pull)[..., 0] - logs
        logs = logs + step.clip(-2, 2)
        if np.abs(step).max() < 1e-6:
            break
    fit = (events * logs - np.exp(logs) - pull[..., 0] * (logs - level) / 2).sum(axis=1)
    evidence = fit - (np.linalg.slogdet(noisy)[1] + logs.sum(axis=1)) / 2
    weights = _STEP_PRIOR * np.exp(evidence - evidence.max())
    explained = (across * np.linalg.solve(noisy, across)).sum(axis=1)
    return Forecast(
        weights / weights.sum(),
        level + np.log(clustering) + (across * pull).sum(axis=1),
        np.diagonal(prior, axis1=1, axis2=2)[:, known:] - explained,
        clustering,
    )
