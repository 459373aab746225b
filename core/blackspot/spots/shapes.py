"""Spots of any shape, as the methods that do not place discs return them, and the geometry that they share."""

from collections.abc import Iterable, Iterator, Sequence
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from numpy.typing import NDArray

from blackspot.geo.distance import distance_m, metres_a_degree
from blackspot.spots.disc import DECIMALS
from blackspot.spots.extents import Extent

if TYPE_CHECKING:
    from shapely import Geometry


class Shape(NamedTuple):
    """A spot before its crashes are counted. The fields are as in `find.Spot`."""

    extent: Extent
    score: float
    longitude: float
    latitude: float
    radius_m: float
    outline: str = ""
    area_m2: float = 0.0
    length_m: float = 0.0
    name: str = ""
    roads: tuple[str, ...] = ()


def outlined(extent: Extent, score: float, polygon: "Geometry", centre: tuple[float, float] | None = None) -> Shape:
    """Make a Shape from a polygon in degrees. Its centre is its centroid, unless one is given."""
    [shape] = all_outlined(np.array([polygon]), [centre or polygon.centroid.coords[0]])
    return Shape(extent, float(score), *shape)


def all_outlined(
    polygons: NDArray[np.object_], centres: Iterable[Sequence[float]]
) -> Iterator[tuple[float, float, float, str, float]]:
    """The centre, radius, outline and area that a Shape has for each polygon."""
    import shapely

    middles = np.array([[round(float(axis), DECIMALS) for axis in centre] for centre in centres])
    corners, owner = shapely.get_coordinates(polygons, return_index=True)
    radius_m = np.zeros(len(polygons))
    np.maximum.at(radius_m, owner, distance_m(*middles[owner].T, *corners.T))
    area_m2 = shapely.area(polygons) * metres_a_degree(middles[:, 1]).prod(axis=1)
    columns = (*middles.T, np.ceil(radius_m), shapely.to_wkt(polygons, rounding_precision=7), area_m2)
    return zip(*(own.tolist() for own in columns), strict=True)
