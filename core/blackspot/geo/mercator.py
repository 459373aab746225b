"""A box as a Web Mercator map of some size shows it."""

import math
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from blackspot.geo.boxes import Bounds
from blackspot.geo.distance import degree_lengths_m


def mercator(places: ArrayLike) -> NDArray[np.float64]:
    radians = np.radians(np.asarray(places, dtype=float).reshape(-1, 2))
    return np.column_stack([radians[:, 0], np.arcsinh(np.tan(radians[:, 1]))])


@dataclass(frozen=True)
class View:
    """A map of `size` pixels, counted from its lower left corner. `scale` is pixels a radian of longitude."""

    middle: tuple[float, float]  # in Mercator's radians
    scale: float
    size: tuple[float, float]

    @classmethod
    def fitting(cls, box: Bounds, size: tuple[float, float]) -> Self:
        ends = mercator(box)
        x, y = ends.mean(axis=0).tolist()
        return cls((x, y), float((size / np.maximum(ends[1] - ends[0], 1e-6)).min()), size)

    def pixels(self, places: ArrayLike) -> NDArray[np.float64]:
        return (mercator(places) - self.middle) * self.scale + np.divide(self.size, 2)

    def degrees(self, pixels: ArrayLike) -> NDArray[np.float64]:
        x, y = ((np.reshape(pixels, (-1, 2)) - np.divide(self.size, 2)) / self.scale + self.middle).T
        return np.degrees(np.column_stack([x, np.arctan(np.sinh(y))]))

    @property
    def box(self) -> Bounds:
        west, south, east, north = self.degrees([(0, 0), self.size]).ravel().tolist()
        return west, south, east, north

    @property
    def metres_a_px(self) -> float:
        return math.degrees(degree_lengths_m(math.degrees(math.atan(math.sinh(self.middle[1]))))[0]) / self.scale
