"""Crash density: the smoothed count in a disc round each lattice node, computed one tile at a time.

Lengths are in lattice steps, so everything scales with the disc. Two upper bounds, one rough and nearly free and one
close, let the search leave out most tiles.
"""

from collections.abc import Callable
from functools import cache
from itertools import pairwise

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from blackspot.spots.lattice import Lattice

RADIUS = 5  # for a disc of 50 m, a step is 10 m
# Shares and standard deviations of the smoothing: 12 m for the same junction, 70 m for the same stretch of road.
SMOOTHING = ((0.7, 1.2), (0.3, 7.0))
REACH = 25  # a crash further away would add under 0.0003
TILE = 30

_PATCH = TILE + 2 * REACH  # a tile with all that reaches it; 80 is a quick size for the Fourier transform
_BLOCK = 5
_FEW_NODES = 100  # with crashes, in a patch: to add up so few is quicker than the transform
_DISC_REACH = RADIUS + 0.75  # snapping moves a crash by up to 0.71 steps
_ROW = 2**32  # a tile's key is its x times this, plus its y
_AROUND = [(dx, dy) for dx in (-1, 0, 1) for dy in (-1, 0, 1)]
# The kernel is in whole millionths. Scores are then whole numbers, so ties fall the same way on every machine.
SCALE = 1e6
Kernel = Callable[[NDArray, NDArray], NDArray[np.float64]]  # what a crash adds to a node, by their offsets


@cache
def _kernel() -> NDArray[np.float64]:
    """For each squared distance, the part of a smoothed crash that falls in the disc. The last entry is zero."""
    distance = np.sqrt(np.arange(REACH**2 + 1))[:, None]
    nodes, weights = np.polynomial.legendre.leggauss(16)
    ring = (nodes + 1) * RADIUS / 2
    inside = np.zeros(len(distance))
    for share, sigma in SMOOTHING:
        # The distance of a normally scattered point from the disc's centre has Rice's distribution.
        rice = ring / sigma**2 * np.exp(-(ring**2 + distance**2) / (2 * sigma**2)) * np.i0(ring * distance / sigma**2)
        inside += share * (rice @ weights) * RADIUS / 2
    return np.append(np.rint(inside * SCALE), 0)


def _smoothed(dx: NDArray, dy: NDArray) -> NDArray[np.float64]:
    return _kernel()[np.minimum(dx**2 + dy**2, REACH**2 + 1)]


def _in_disc(dx: NDArray, dy: NDArray) -> NDArray[np.float64]:
    return (dx**2 + dy**2 <= _DISC_REACH**2).astype(float)


@cache
def _spectrum(kernel: Kernel) -> NDArray[np.complex128]:
    wrapped = np.minimum(np.arange(_PATCH), _PATCH - np.arange(_PATCH))
    return np.fft.rfft2(kernel(wrapped[:, None], wrapped))


@cache
def _spread(kernel: Kernel) -> NDArray[np.float64]:
    """What a crash at each node of a patch adds to each node of its tile."""
    offsets = np.arange(TILE + _PATCH - 1) + REACH - (_PATCH - 1)
    return sliding_window_view(kernel(offsets[:, None], offsets), (TILE, TILE))[::-1, ::-1]


@cache
def _block_to_block() -> NDArray[np.float64]:
    """The most that a crash in each block of a patch adds to any node in each block of its tile."""
    apart = np.abs(np.arange(0, _PATCH, _BLOCK)[:, None] - np.arange(REACH, REACH + TILE, _BLOCK))
    gap = np.maximum(apart - (_BLOCK - 1), 0)
    return _smoothed(gap[:, None, :, None], gap[None, :, None, :]).reshape(len(gap) ** 2, -1)


class Density:
    """Crashes on a lattice, filed by tile. Tiles are named by keys, and their nodes come as flat rows."""

    def __init__(self, lattice: Lattice) -> None:
        tile_x, tile_y = lattice.x // TILE, lattice.y // TILE
        within = (lattice.x - tile_x * TILE) * TILE + lattice.y - tile_y * TILE
        height = int(tile_y.max()) + 1
        nodes, crashes = np.unique((tile_x * height + tile_y) * TILE**2 + within, return_counts=True)
        tile = nodes // TILE**2
        self._node, self._crashes = nodes - tile * TILE**2, crashes.astype(float)
        self._first = np.flatnonzero(np.diff(tile, prepend=-1, append=-1))
        occupied = tile[self._first[:-1]]
        self._tiles = occupied // height * _ROW + occupied % height

    def promising_tiles(self, least_crashes: int) -> tuple[NDArray[np.int64], NDArray[np.float64]]:
        """Tiles where a disc might hold so many crashes, and a rough bound on their scores, highest first."""
        x, y = np.divmod(np.arange(TILE**2), TILE)
        gaps = {-1: (x + 1, y + 1), 0: (0 * x, 0 * y), 1: (TILE - x, TILE - y)}

        def given(part: NDArray[np.float64]) -> NDArray[np.float64]:
            return np.add.reduceat(part[self._node] * self._crashes, self._first[:-1])

        keys, counts = [], []
        for dx, dy in _AROUND:
            count = given(_in_disc(gaps[dx][0], gaps[dy][1]))
            reaching = np.flatnonzero(count)
            keys.append(self._tiles[reaching] + dx * _ROW + dy)
            counts.append(count[reaching])
        tiles, position = np.unique(np.concatenate(keys), return_inverse=True)
        tiles = tiles[np.bincount(position, np.concatenate(counts)) >= least_crashes]
        bounds = np.zeros(len(tiles))
        for dx, dy in _AROUND:
            found, source = self._find(tiles - dx * _ROW - dy)
            bounds[found] += given(_smoothed(gaps[dx][0], gaps[dy][1]))[source]
        order = np.argsort(-bounds)
        return tiles[order], bounds[order]

    def close_bounds(self, tiles: NDArray[np.int64]) -> NDArray[np.float64]:
        blocks = _patches(len(tiles), _BLOCK, *self._around(tiles, _BLOCK)).reshape(len(tiles), -1)
        # Not a matrix product: at this size, waking the BLAS threads on a busy machine costs more than the sums.
        return np.einsum("ij,jk->ik", blocks, _block_to_block()).max(axis=1)

    def scores(self, tiles: NDArray[np.int64]) -> NDArray[np.float64]:
        """Each node's smoothed count, times `SCALE`."""
        return self._convolved(tiles, _smoothed)

    def most_crashes(self, tiles: NDArray[np.int64]) -> NDArray[np.float64]:
        """For each node, a count that the crashes in its disc cannot exceed."""
        return self._convolved(tiles, _in_disc)

    def _convolved(self, tiles: NDArray[np.int64], kernel: Kernel) -> NDArray[np.float64]:
        patch, cell, crashes = self._around(tiles, 1)
        if len(cell) <= _FEW_NODES * len(tiles):
            spread = _spread(kernel)[cell // _PATCH, cell % _PATCH].reshape(len(cell), TILE**2)
            ends = patch.searchsorted(np.arange(len(tiles) + 1)).tolist()
            return np.array([crashes[start:stop] @ spread[start:stop] for start, stop in pairwise(ends)])
        spectra = np.fft.rfft2(_patches(len(tiles), 1, patch, cell, crashes))
        rows = np.fft.ifft(spectra * _spectrum(kernel), axis=1)[:, REACH:-REACH]
        return np.rint(np.fft.irfft(rows, _PATCH)[:, :, REACH:-REACH]).reshape(len(tiles), -1)

    def _around(self, tiles: NDArray[np.int64], block: int) -> tuple[NDArray, NDArray, NDArray]:
        """Each occupied node in reach of each tile: which of the tiles, its square in the patch, and its crashes."""
        around = np.array([dx * _ROW + dy for dx, dy in _AROUND], dtype=np.int64)
        found, source = self._find(np.add.outer(tiles, around).ravel())
        sizes = self._first[source + 1] - self._first[source]
        rows = np.arange(sizes.sum()) + np.repeat(self._first[source] - (sizes.cumsum() - sizes), sizes)
        patch, side = np.divmod(found, len(_AROUND))
        cell = _cells(block)[np.repeat(side * TILE**2, sizes) + self._node[rows]]
        near = cell < (_PATCH // block) ** 2
        return np.repeat(patch, sizes)[near], cell[near], self._crashes[rows[near]]

    def _find(self, tiles: NDArray[np.int64]) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
        """Which of these tiles hold crashes, and where those are filed."""
        position = np.minimum(self._tiles.searchsorted(tiles), len(self._tiles) - 1)
        found = np.flatnonzero(self._tiles[position] == tiles)
        return found, position[found]


def _patches(tiles: int, block: int, patch: NDArray, cell: NDArray, crashes: NDArray) -> NDArray:
    """The crashes that `Density._around` finds, counted in squares of `block` nodes a side."""
    width = _PATCH // block
    return np.bincount(patch * width**2 + cell, crashes, tiles * width**2).reshape(-1, width, width)


@cache
def _cells(block: int) -> NDArray[np.intp]:
    """The square of a patch that each node of the nine tiles falls in; one past the last if it is out of reach."""
    width = _PATCH // block
    x, y = (np.array(_AROUND).T[:, :, None] * TILE + np.array(np.divmod(np.arange(TILE**2), TILE))[:, None]) + REACH
    inside = (np.minimum(x, y) >= 0) & (np.maximum(x, y) < _PATCH)
    return np.where(inside, x // block * width + y // block, width**2).ravel()


def corner_of(tile: int) -> tuple[int, int]:
    """Lattice x and y of a tile's first node. Its scores run by x and then y."""
    return tile // _ROW * TILE, tile % _ROW * TILE
