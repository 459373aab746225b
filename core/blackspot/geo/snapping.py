"""Finding the lines near each of many points, with geodesic distances."""

from dataclasses import dataclass

import numpy as np
import shapely
from numpy.typing import NDArray

from blackspot.arrays import ragged
from blackspot.geo.distance import METRES_A_DEGREE, metres_a_degree

Floats = NDArray[np.float64]
Rows = NDArray[np.intp]
_MOST_PIECES = 1_000_000


@dataclass(frozen=True, eq=False)
class Near:
    """A row for each point and line within reach of each other, in order of point. `heading` is in radians."""

    point: Rows
    line: Rows
    distance_m: Floats
    position_m: Floats
    heading: Floats


def lengths_m(lines: NDArray[np.object_]) -> Floats:
    _, _, line, step_m = _segments(lines)
    return np.bincount(line, np.hypot(*step_m), len(lines)).astype(float)


class LineIndex:
    """A spatial index of WGS84 LineStrings, cut into short pieces that are filed under every grid cell in reach."""

    def __init__(self, lines: NDArray[np.object_], reach_m: float) -> None:
        self._reach_m = reach_m
        self._cell = max(2.5 * reach_m / METRES_A_DEGREE, shapely.length(lines).sum() / _MOST_PIECES)
        self._start, end, self._line, self._step_m = _segments(shapely.segmentize(lines, self._cell))
        self._scale = metres_a_degree((self._start[1] + end[1]) / 2).T.copy()
        self._length_m = np.hypot(*self._step_m)
        self._heading = np.arctan2(*self._step_m)
        before = np.cumsum(self._length_m) - self._length_m
        self._before_m = before - before[self._line.searchsorted(self._line)]

        margin = reach_m / np.maximum(self._scale, 1000)
        first = self._cell_of(np.minimum(self._start, end) - margin)
        across, up = self._cell_of(np.maximum(self._start, end) + margin) - first + 1
        piece, nth = ragged(across * up)
        keys = _key(first[0, piece] + nth % across[piece], first[1, piece] + nth // across[piece])
        order = np.argsort(keys, kind="stable")  # so that within a cell, the pieces of a line stay together
        self._pieces = piece[order]
        self._keys, self._first, self._size = np.unique(keys[order], return_index=True, return_counts=True)

    def near(self, longitude: Floats, latitude: Floats) -> Near:
        """Find the lines near each point. Memory grows with the pairs, so give it about 100,000 points at a time."""
        keys = _key(*self._cell_of(np.array([longitude, latitude])))
        cell = np.minimum(self._keys.searchsorted(keys), len(self._keys) - 1)
        point, nth = ragged(np.where(self._keys[cell] == keys, self._size[cell], 0))
        piece = self._pieces[self._first[cell][point] + nth]
        x = (longitude[point] - self._start[0][piece]) * self._scale[0][piece]
        y = (latitude[point] - self._start[1][piece]) * self._scale[1][piece]
        east, north = self._step_m[0][piece], self._step_m[1][piece]
        share = np.clip((x * east + y * north) / np.maximum(east * east + north * north, 1e-12), 0, 1)
        squared = (x - share * east) ** 2 + (y - share * north) ** 2
        rows = np.flatnonzero(squared <= self._reach_m**2)
        rows = rows[least_of_runs(_key(point[rows], self._line[piece[rows]]), squared[rows])]
        piece = piece[rows]
        position_m = self._before_m[piece] + share[rows] * self._length_m[piece]
        return Near(point[rows], self._line[piece], np.sqrt(squared[rows]), position_m, self._heading[piece])

    def _cell_of(self, degrees: Floats) -> NDArray[np.int64]:
        return np.floor(degrees / self._cell).astype(np.int64)


def least_of_runs(keys: NDArray[np.integer], values: Floats) -> Rows:
    """For each run of equal keys, the first row that has its least value."""
    if not len(keys):
        return np.empty(0, np.intp)
    starts = np.r_[True, keys[1:] != keys[:-1]]
    run = np.cumsum(starts) - 1
    least = np.flatnonzero(values == np.minimum.reduceat(values, np.flatnonzero(starts))[run])
    return least[np.r_[True, np.diff(run[least]) > 0]]


def _segments(lines: NDArray[np.object_]) -> tuple[Floats, Floats, Rows, Floats]:
    """Their starts and ends in degrees, their lines, and their steps east and north in metres."""
    corners, line = shapely.get_coordinates(lines, return_index=True)
    rows = np.flatnonzero(line[1:] == line[:-1])
    start, end = corners[rows].T.copy(), corners[rows + 1].T.copy()
    return start, end, line[rows], (end - start) * metres_a_degree((start[1] + end[1]) / 2).T.copy()


def _key(a: NDArray[np.integer], b: NDArray[np.integer]) -> NDArray[np.int64]:
    return (a.astype(np.int64) << 32) + b
