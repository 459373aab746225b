"""Runs of different lengths, laid end to end in one array."""

import numpy as np
from numpy.typing import NDArray


def ragged(lengths: NDArray[np.integer]) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    """For runs of these lengths: each item's run, and its place in it."""
    runs = np.arange(len(lengths)).repeat(lengths)
    return runs, np.arange(len(runs)) - (lengths.cumsum() - lengths)[runs]
