"""The test of whether a rate changed between two periods, for many pairs of counts at once."""

import numpy as np
from numpy.typing import ArrayLike, NDArray


def change_p_values(before: ArrayLike, after: ArrayLike, exposure_ratio: float, clustering: ArrayLike = 1) -> NDArray:
    """Two-sided p-values of the exact conditional test that `significance.poisson_change` makes.

    Casualties come several to a crash, so their count varies `clustering` times as much as a Poisson count does. Both
    counts are divided by that first.
    """
    from scipy.special import betainc

    first, second = np.divide(before, clustering), np.divide(after, clustering)
    share = exposure_ratio / (1 + exposure_ratio)
    rise = np.where(second > 0, betainc(np.maximum(second, 1e-9), first + 1, share), 1)
    fall = np.where(first > 0, betainc(np.maximum(first, 1e-9), second + 1, 1 - share), 1)
    return np.minimum(2 * np.minimum(rise, fall), 1)
