"""Geodesic distances on the WGS84 ellipsoid.

Places become points in space, where there is no antimeridian and no pole to treat apart. The straight line between two
of them is shorter than the geodesic by a micrometre at 1 km and a millimetre at 10 km.
"""

from dataclasses import dataclass
from functools import lru_cache
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike, NDArray

if TYPE_CHECKING:
    from shapely import Geometry

EQUATORIAL_RADIUS_M = 6_378_137.0
POLAR_RADIUS_M = EQUATORIAL_RADIUS_M * (1 - 1 / 298.257223563)
METRES_A_DEGREE = 111_195  # on a sphere, which is near enough for framing and binning
_SQUASH = (POLAR_RADIUS_M / EQUATORIAL_RADIUS_M) ** 2
_MEAN_RADIUS_M = (2 * EQUATORIAL_RADIUS_M + POLAR_RADIUS_M) / 3
SHORTEST_DEGREE_OF_LATITUDE_M = 110_574.0
_LONG_BAND, _POLAR, _FLOAT32_DEGREES = 500, 89, 1e-4


def earth_centred(longitude: ArrayLike, latitude: ArrayLike) -> NDArray[np.float64]:
    """Earth-centred (ECEF) coordinates in metres, with x, y and z along a new last axis."""
    east, north = np.radians(longitude, dtype=float), np.radians(latitude, dtype=float)
    sine, places = np.sin(north), np.empty((*np.broadcast(east, north).shape, 3))
    to_axis = EQUATORIAL_RADIUS_M / np.sqrt(1 - (1 - _SQUASH) * sine**2)
    places[..., 2] = to_axis * _SQUASH * sine
    to_axis *= np.cos(north)
    del sine, north  # for ten million places, each takes 80 MB
    np.multiply(to_axis, np.cos(east), out=places[..., 0])
    np.multiply(to_axis, np.sin(east), out=places[..., 1])
    return places


def in_degrees(places: NDArray[np.float64]) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """Longitude and latitude of earth-centred points on the ellipsoid."""
    x, y, z = places[..., 0], places[..., 1], places[..., 2]
    return np.degrees(np.arctan2(y, x)), np.degrees(np.arctan2(z, _SQUASH * np.hypot(x, y)))


def onto_ellipsoid(places: NDArray[np.float64], up: NDArray[np.float64]) -> NDArray[np.float64]:
    """Project earth-centred points onto the ellipsoid, along the direction `up`."""
    axes = np.array([EQUATORIAL_RADIUS_M, EQUATORIAL_RADIUS_M, POLAR_RADIUS_M])
    start, way = places / axes, up / axes
    a, b, c = way @ way, start @ way, np.einsum("...i,...i", start, start) - 1
    return places + np.multiply.outer(up, ((np.sqrt(b * b - a * c) - b) / a).T).T


def distance_m(longitude: ArrayLike, latitude: ArrayLike, to_longitude: ArrayLike, to_latitude: ArrayLike) -> NDArray:
    """Geodesic distance in metres: right to a millimetre up to 30 km, and to 20 m at 1,000 km."""
    line = np.linalg.norm(earth_centred(longitude, latitude) - earth_centred(to_longitude, to_latitude), axis=-1)
    return 2 * _MEAN_RADIUS_M * np.arcsin(np.minimum(line / (2 * _MEAN_RADIUS_M), 1))


def metres_a_degree(latitude: ArrayLike) -> NDArray[np.float64]:
    """The length of a degree eastwards and northwards, along a new last axis, for working over short distances."""
    north = np.radians(latitude)
    bulge = 1 - (1 - _SQUASH) * np.sin(north) ** 2
    to_axis = np.radians(EQUATORIAL_RADIUS_M) / np.sqrt(bulge)
    return np.stack([to_axis * np.cos(north), to_axis * _SQUASH / bulge], axis=-1)


def parallel_scale(latitude: ArrayLike) -> NDArray[np.float64]:
    """The length of a degree of longitude at a latitude, as a share of its length at the equator, on a sphere."""
    return np.cos(np.radians(latitude))


def degree_lengths_m(latitude: float) -> tuple[float, float]:
    """As `metres_a_degree`, but on a sphere, which is right to 0.6%."""
    return METRES_A_DEGREE * float(parallel_scale(latitude)), METRES_A_DEGREE


def distance_sql(longitude: str, latitude: str, to_longitude: str, to_latitude: str) -> str:
    """SQL for the metres between two nearby places, on a sphere. The arguments are SQL too."""
    east = f"({longitude} - {to_longitude}) * cos(radians({latitude}))"
    return f"{METRES_A_DEGREE} * sqrt(({east}) ** 2 + ({latitude} - {to_latitude}) ** 2)"


@dataclass(frozen=True)
class Flat:
    """A local projection: metres east and north of a place. Over a few kilometres, widths are right to 0.1%.

    To project many points, each about a place of its own, it may be given arrays.
    """

    longitude: float
    latitude: float

    def metres(self, degrees: NDArray[np.float64]) -> NDArray[np.float64]:
        return ((degrees - self._origin + 180) % 360 - 180) * metres_a_degree(self.latitude)

    def degrees(self, metres: NDArray[np.float64]) -> NDArray[np.float64]:
        return metres / metres_a_degree(self.latitude) + self._origin

    @property
    def _origin(self) -> NDArray[np.float64]:
        return np.array([self.longitude, self.latitude]).T

    def in_metres(self, shape: "Geometry") -> "Geometry":
        import shapely

        return shapely.transform(shape, self.metres)

    def in_degrees(self, shape: "Geometry") -> "Geometry":
        import shapely

        return shapely.transform(shape, lambda metres: self.degrees(metres).round(7))


class Places:
    """Many places, indexed for finding those near a point. `in_space` has their earth-centred positions."""

    def __init__(self, longitude: NDArray[np.float64], latitude: NDArray[np.float64]) -> None:
        self.in_space = earth_centred(longitude, latitude)
        self._northwards = np.argsort(latitude)
        self._latitude, self._longitude = latitude[self._northwards], longitude.astype(np.float32)[self._northwards]

    def __len__(self) -> int:
        return len(self.in_space)

    def within(self, longitude: float, latitude: float, radius_m: float) -> NDArray[np.intp]:
        """Indices, ascending, of the places within a geodesic distance of `radius_m`."""
        span = radius_m / SHORTEST_DEGREE_OF_LATITUDE_M
        first, last = (
            self._latitude.searchsorted(latitude - span),
            self._latitude.searchsorted(latitude + span, "right"),
        )
        band = self._northwards[first:last]
        if len(band) > _LONG_BAND and abs(latitude) + span < _POLAR:  # most of it is far to the east or west
            across = 1.01 * span / float(parallel_scale(abs(latitude) + span)) + _FLOAT32_DEGREES
            apart = np.abs(self._longitude[first:last] - np.float32(longitude))
            band = band[(apart <= across) | (apart >= 360 - across)]
        offsets = self.in_space.take(band, axis=0) - _centre(float(longitude), float(latitude))
        line = 2 * _MEAN_RADIUS_M * np.sin(radius_m / (2 * _MEAN_RADIUS_M))
        return np.sort(band[np.einsum("ij,ij->i", offsets, offsets) <= line**2])


@lru_cache(maxsize=4096)
def _centre(longitude: float, latitude: float) -> NDArray[np.float64]:
    """Remembered, since a disc is looked into several times, and one point costs as much as a hundred."""
    return earth_centred(longitude, latitude)
