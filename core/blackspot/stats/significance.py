"""Significance tests for many tables at once. They are tested against SciPy's, which take a second to import."""

from math import erfc, lgamma, log, pi, sqrt

import numpy as np
from numpy.typing import ArrayLike, NDArray

Z_TWO_SIDED_95, Z_ONE_SIDED_95 = 1.959964, 1.645  # the normal distribution's 97.5th and 95th percentiles
_EXACT_BELOW = 50
_TERMS_A_STEP = 8  # setting the finished sums aside costs more than a few needless terms
_SMALL_LOG_FACTORIALS = np.array([lgamma(n + 1) for n in range(256)])


def fisher_greater(here: ArrayLike, here_total: ArrayLike, other: ArrayLike, other_total: ArrayLike) -> NDArray:
    """Fisher's exact test, one-sided: p is small when `here` of `here_total` exceeds `other` of `other_total`."""
    given = np.broadcast_arrays(here, here_total, other, other_total)
    a, first, c, second = (np.ravel(counts).astype(np.int64) for counts in given)
    b, d = first - a, second - c
    # Sum the tail that leads away from the mean, whose terms shrink. The other is its complement.
    above = a * second > c * first
    p = np.ones(len(a))
    p[above] = _tail(a[above], b[above], c[above], d[above])
    below = ~above & (a > 0) & (d > 0)
    p[below] = 1 - _tail(b[below] + 1, a[below] - 1, d[below] - 1, c[below] + 1)
    return np.clip(p, 0, 1).reshape(given[0].shape)


def excess(here: NDArray, here_total: NDArray, other: NDArray, other_total: NDArray) -> tuple[NDArray, NDArray]:
    """The one-sided p-value that the first share exceeds the second, and a z-score to rank by where p underflows.

    It is Fisher's test while any cell is expected to hold fewer than 50. Past that, where Fisher's sum is long, it is
    the signed root of the likelihood ratio with a continuity correction, which is within 10% of Fisher's p down to
    p = 0.001, and within 20% down to 1e-10.
    """
    total = np.maximum(here_total + other_total, 1).astype(float)
    rows, columns = np.array([here_total, other_total]), np.array([here + other, total - here - other])
    expected = (rows[:, None] * columns / total).reshape(4, -1)
    gap = here - 0.5 - expected[0]
    observed = (expected + np.array([[1], [-1], [-1], [1]]) * gap).clip(min=0)
    terms = observed * np.log(np.where(observed > 0, observed / expected.clip(min=1e-9), 1))
    z = np.sign(gap) * np.sqrt(2 * terms.sum(axis=0).clip(min=0))
    p, small = np.fromiter(map(erfc, (z / sqrt(2)).tolist()), float, len(z)) / 2, expected.min(axis=0) < _EXACT_BELOW
    p[small] = fisher_greater(here[small], here_total[small], other[small], other_total[small])
    return p, z


def poisson_change(before: int, after: int, exposure_ratio: float = 1, level: float = 0.05) -> int:
    """Compare two Poisson counts: 1 for a rise, -1 for a fall, and 0 if chance explains the difference.

    This is the exact conditional test, two-sided: given their sum, the counts split binomially as their
    exposures do. `exposure_ratio` is the later period's length over the earlier one's.
    """
    total, direction = before + after, 1 if after > exposure_ratio * before else -1
    count, odds = (after, exposure_ratio) if direction > 0 else (before, 1 / exposure_ratio)
    k = np.arange(count, min(total, count + 10 + 4 * int(sqrt(total))) + 1)  # further terms are negligible
    ways = lgamma(total + 1) - _log_factorial(k) - _log_factorial(total - k)
    return direction if np.exp(ways + k * log(odds) - total * log(1 + odds)).sum() <= level / 2 else 0


def wilson_interval(share: float, independent_records: int) -> tuple[float, float]:
    """Wilson's 95% interval for a share."""
    if not independent_records:
        return 0.0, 1.0
    spread = Z_TWO_SIDED_95**2 / independent_records
    middle, half = share + spread / 2, sqrt(spread * (share * (1 - share) + spread / 4))
    return max(0.0, (middle - half) / (1 + spread)), min(1.0, (middle + half) / (1 + spread))


def q_values(p_values: NDArray[np.float64], tested: int) -> NDArray[np.float64]:
    """Benjamini and Hochberg's adjusted p-values among `tested` hypotheses. Those not listed count as having p = 1."""
    if tested < len(p_values):
        raise ValueError(f"{len(p_values)} p-values cannot come from {tested} tests.")
    order = np.argsort(p_values)
    scaled = p_values[order] * float(tested) / np.arange(1, len(order) + 1)
    adjusted = np.empty(len(order))
    adjusted[order] = np.minimum.accumulate(scaled[::-1])[::-1]
    return np.minimum(adjusted, 1)


def _tail(a: NDArray[np.int64], b: NDArray[np.int64], c: NDArray[np.int64], d: NDArray[np.int64]) -> NDArray:
    """The chance of the table [[a, b], [c, d]], or of one with the same margins and a larger a."""
    margins = sum(_log_factorial(n) for n in (a + b, c + d, a + c, b + d))
    first = np.exp(margins - sum(_log_factorial(n) for n in (a, b, c, d, a + b + c + d)))
    total, term, going = np.ones(len(a)), np.ones(len(a)), np.arange(len(a))
    cells = np.array([a, b, c, d], dtype=float)
    while len(going):
        (rising, falling, other_falling, other_rising), added = cells, np.zeros(len(going))
        for _ in range(_TERMS_A_STEP):
            rising += 1
            other_rising += 1
            term *= falling * other_falling / (rising * other_rising)
            added += term
            falling -= 1
            other_falling -= 1
        total[going] += added
        more = np.flatnonzero(term > 1e-14)
        going, term, cells = going[more], term[more], cells.take(more, axis=1)
    return first * total


def _log_factorial(n: NDArray[np.int64]) -> NDArray[np.float64]:
    listed = len(_SMALL_LOG_FACTORIALS)
    logs = _SMALL_LOG_FACTORIALS[np.minimum(n, listed - 1)]
    large = np.flatnonzero(n >= listed)
    x = n[large].astype(float)
    # Stirling's series, whose next term is below the rounding error from here on.
    logs[large] = (x + 0.5) * np.log(x) - x + log(2 * pi) / 2 + (1 - 1 / (30 * x * x)) / (12 * x)
    return logs
