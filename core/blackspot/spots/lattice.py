"""A square lattice in true metres, anywhere on Earth.

No one flat map keeps distances over a whole country. So space is cut into cubes, and the surface in each gets a flat
sheet of its own, true to 3 parts in 10,000. The sheets lie side by side along x, far enough apart not to touch.
They are fixed to the Earth and not to the data, so a crash added elsewhere never moves a spot.
"""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from blackspot.geo.distance import onto_ellipsoid

CUBE_M = 2.0**17
_CUBES = 128  # along each axis, enough to hold the Earth
_SHEET_M = 4 * CUBE_M
_AT_ONCE = 2**15  # places, whose working arrays then stay in the processor's cache


@dataclass(frozen=True, eq=False)
class Lattice:
    """Places on a lattice: `place[i]` is nearest to node (`x[i]`, `y[i]`). One near a sheet's edge is on several."""

    step_m: float
    sheet_nodes: int
    frames: NDArray[np.float64]  # for each sheet, the unit vectors east, north and up
    place: NDArray[np.intp]
    x: NDArray[np.int64]
    y: NDArray[np.int64]

    def square(self, x: int, y: int, side: int) -> NDArray[np.float64]:
        """Earth-centred positions of a square of nodes on one sheet, by x and then y. They must not be changed."""
        (sheet, x), middle = divmod(x, self.sheet_nodes), self.sheet_nodes // 2
        return _square(self.frames[sheet].tobytes(), self.step_m, x - middle, y - middle, side)


@lru_cache(maxsize=1024)  # about 20 MB
def _square(frame: bytes, step_m: float, x: int, y: int, side: int) -> NDArray[np.float64]:
    """Remembered, since another filter puts its spots in much the same places."""
    axes, steps = np.frombuffer(frame).reshape(3, 3), np.arange(side)
    flat = np.array([(x + steps).repeat(side), np.tile(y + steps, side)]) * step_m
    # Each axis is one run in memory, since NumPy is slow along rows of three.
    return onto_ellipsoid((axes[:2].T @ flat).T, axes[2])


def snap(places: NDArray[np.float64], step_m: float, margin_m: float) -> Lattice:
    """Snap earth-centred places to the lattice. Every point has a sheet with all places within `margin_m` of it."""
    place, cube = _cubes_within(places, margin_m)
    used = np.zeros(_CUBES**3, dtype=bool)
    used[cube] = True
    cubes = np.flatnonzero(used)
    frames, sheet_nodes = _frames(cubes), int(_SHEET_M / step_m)
    x, y = nodes = np.empty((2, len(place)), np.int64)
    for start in range(0, len(place), _AT_ONCE):
        some = slice(start, start + _AT_ONCE)
        sheet, on_sheets = cubes.searchsorted(cube[some]), places.take(place[some], axis=0)
        for axis in (0, 1):
            nodes[axis, some] = np.rint(np.einsum("ij,ij->i", on_sheets, frames[:, axis].take(sheet, axis=0)) / step_m)
        x[some] += sheet * sheet_nodes
    nodes += sheet_nodes // 2
    return Lattice(step_m, sheet_nodes, frames, place, x, y)


def _cubes_within(places: NDArray[np.float64], margin_m: float) -> tuple[NDArray[np.intp], NDArray[np.int32]]:
    """Pairs of a place and a cube that it is in or near."""
    place, cube = np.arange(len(places)), np.zeros(len(places), dtype=np.int32)
    for axis in range(3):
        # Half a cube's shift keeps the equator and the Greenwich meridian, with London, off the edges.
        along = places[:, axis][place] / CUBE_M + (_CUBES + 1) / 2
        low, high = (along - margin_m / CUBE_M).astype(np.int32), (along + margin_m / CUBE_M).astype(np.int32)
        twice = np.flatnonzero(low != high)
        place = np.concatenate([place, place[twice]])
        cube = np.concatenate([cube * _CUBES + low, cube[twice] * _CUBES + high[twice]])
    return place, cube


def _frames(cubes: NDArray[np.intp]) -> NDArray[np.float64]:
    x, y, z = np.array(np.unravel_index(cubes, (_CUBES,) * 3)) - _CUBES // 2
    turn, tilt = np.arctan2(y, x), np.arctan2(z, np.hypot(x, y))
    east = np.column_stack([-np.sin(turn), np.cos(turn), np.zeros(len(cubes))])
    up = np.column_stack([np.cos(tilt) * np.cos(turn), np.cos(tilt) * np.sin(turn), np.sin(tilt)])
    return np.stack([east, np.cross(up, east), up], axis=1)
