"""A coarse map of where there is land, to tell swapped coordinates from true ones."""

from functools import cache

import numpy as np
from numpy.typing import NDArray

from blackspot.shipped import DATA_FOLDER

CELLS_A_DEGREE = 2


@cache
def _mask() -> NDArray[np.bool_]:
    lines = (DATA_FOLDER / "land.txt").read_text(encoding="utf-8").splitlines()
    rows = [line.split() for line in lines if not line.startswith("#")]
    mask = np.zeros((180 * CELLS_A_DEGREE, 360 * CELLS_A_DEGREE), dtype=bool)
    for row, *runs in rows:
        for run in runs:
            first, last = map(int, run.split("-"))
            mask[int(row), first : last + 1] = True
    return mask


def on_land(longitude: NDArray[np.float64], latitude: NDArray[np.float64]) -> NDArray[np.bool_]:
    """True on land and for some tens of kilometres off it."""
    on_earth = (np.abs(longitude) < 180) & (np.abs(latitude) < 90)
    column = (np.where(on_earth, longitude + 180, 0) * CELLS_A_DEGREE).astype(int)
    row = (np.where(on_earth, latitude + 90, 0) * CELLS_A_DEGREE).astype(int)
    return on_earth & _mask()[row, column]
