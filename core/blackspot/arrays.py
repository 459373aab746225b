"""Tables held as arrays, and runs of different lengths held in one array."""

import numpy as np
from numpy.typing import NDArray


class Columns:
    """The base of a dataclass whose arrays have an item for each row. Its length is that of its first field."""

    def __len__(self) -> int:
        return len(next(iter(vars(self).values())))


def ragged(lengths: NDArray[np.integer]) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    """For runs of these lengths laid end to end: each item's run, and its place in it."""
    runs = np.arange(len(lengths)).repeat(lengths)
    return runs, np.arange(len(runs)) - (lengths.cumsum() - lengths)[runs]
