"""The coverage method: put each disc where it covers most of the smoothed crashes, clear of the discs before it."""

import heapq
from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from blackspot.geo.distance import Places, in_degrees
from blackspot.spots.density import RADIUS, REACH, SCALE, TILE, Density, corner_of
from blackspot.spots.disc import LEAST_CRASHES, Disc, disc_at
from blackspot.spots.lattice import snap

# Rounding moves each of two centres by up to 8 cm, and their discs must still not touch.
_CLEARANCE_M = 0.2
_BOUND_BATCH = 256
_SCORE_BATCH = 16
_KEPT_TILES = 8192  # 60 MB of scores; any others are worked out again when needed


def coverage_discs(places: Places, radius_m: float) -> Iterator[Disc]:
    """Discs that do not overlap, best first, for as long as one with at least two crashes can be placed."""
    if len(places) < LEAST_CRASHES:
        return
    step_m, apart_m = radius_m / RADIUS, 2 * radius_m + _CLEARANCE_M
    lattice = snap(places.in_space, step_m, margin_m=(REACH + 2) * step_m)
    density = Density(lattice)
    queue = _TileQueue(density)
    centres, thinned = np.empty((0, 3)), set[int]()
    while (tile := queue.pop()) is not None:
        scores = queue.scores(tile)
        promised = scores.max()
        nodes = lattice.square(*corner_of(tile), TILE)
        for centre in centres[_squared(centres - nodes[0]) < (apart_m + 2 * TILE * step_m) ** 2]:
            scores[_squared(nodes - centre) < apart_m**2] = 0
        best = scores.argmax()
        # A tile whose best node has gone waits its turn again.
        if scores[best] == promised:
            longitude, latitude = in_degrees(nodes[best])
            disc = disc_at(places, float(longitude), float(latitude), radius_m, float(promised / SCALE))
            if len(disc.inside) >= LEAST_CRASHES:
                yield disc
                centres = np.vstack([centres, nodes[best]])
                scores[_squared(nodes - nodes[best]) < apart_m**2] = 0
            else:
                # Beside a bad junction, hundreds of nodes score well on its crashes alone: drop them in one go.
                if tile not in thinned:
                    scores[density.most_crashes(np.array([tile]))[0] < LEAST_CRASHES] = 0
                    thinned.add(tile)
                scores[best] = 0
        queue.put_back(tile, scores)


def _squared(offsets: NDArray[np.float64]) -> NDArray[np.float64]:
    return np.einsum("ij,ij->i", offsets, offsets)


class _TileQueue:
    """Tiles in order of their best score. A tile is scored only once its bounds say that it might come next."""

    def __init__(self, density: Density) -> None:
        self._density = density
        self._waiting, self._rough_bounds = density.promising_tiles(LEAST_CRASHES)
        # Heaps of (minus the bound or score, tile).
        self._bounded: list[tuple[float, int]] = []
        self._scored: list[tuple[float, int]] = []
        self._scores: dict[int, NDArray[np.float64]] = {}

    def pop(self) -> int | None:
        while True:
            rough = self._rough_bounds[0] if len(self._waiting) else 0
            close = -self._bounded[0][0] if self._bounded else 0
            if self._scored and -self._scored[0][0] > max(rough, close):
                return heapq.heappop(self._scored)[1]
            if rough > close:
                self._bound_more()
            elif self._bounded:
                self._score_more()
            else:
                return None

    def scores(self, tile: int) -> NDArray[np.float64]:
        return self._scores.pop(tile) if tile in self._scores else self._density.scores(np.array([tile]))[0]

    def put_back(self, tile: int, scores: NDArray[np.float64]) -> None:
        if (best := float(scores.max())) > 0:
            self._scores[tile] = scores
            heapq.heappush(self._scored, (-best, tile))

    def _bound_more(self) -> None:
        tiles, self._waiting = self._waiting[:_BOUND_BATCH], self._waiting[_BOUND_BATCH:]
        self._rough_bounds = self._rough_bounds[_BOUND_BATCH:]
        for entry in zip((-self._density.close_bounds(tiles)).tolist(), tiles.tolist(), strict=True):
            heapq.heappush(self._bounded, entry)

    def _score_more(self) -> None:
        tiles = [heapq.heappop(self._bounded)[1] for _ in range(min(_SCORE_BATCH, len(self._bounded)))]
        for tile, scores in zip(tiles, self._density.scores(np.array(tiles)), strict=True):
            heapq.heappush(self._scored, (-float(scores.max()), tile))
            if len(self._scores) < _KEPT_TILES:
                self._scores[tile] = scores
