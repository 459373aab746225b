"""The two sums of an appraisal: several measures' factors as one, and a yearly amount as a present value."""

import numpy as np
from numpy.typing import ArrayLike, NDArray


def common_residuals(factors: ArrayLike) -> NDArray[np.float64]:
    """The dominant common residuals of factors of at most 1, along the first axis: their product, to the lowest."""
    each = np.asarray(factors, float)
    found: NDArray[np.float64] = each.prod(axis=0) ** each.min(axis=0)
    return found


def combined(first: ArrayLike, second: ArrayLike) -> NDArray[np.float64]:
    """Two measures' factors for the same crashes as one. Harms multiply.

    Reductions overlap, so they take their dominant common residuals. By that rule a weak second measure would undo
    part of the first, so the result is never above the lower factor.
    """
    both = np.array(np.broadcast_arrays(first, second), float)
    reductions = both.clip(max=1)
    found: NDArray[np.float64] = np.minimum(common_residuals(reductions), reductions.min(axis=0))
    return found * both.clip(min=1).prod(axis=0)


def annuity(rate: float, years: int) -> float:
    """The present value of 1 at the end of each year."""
    return (1 - (1 + rate) ** -years) / rate if rate else float(years)
