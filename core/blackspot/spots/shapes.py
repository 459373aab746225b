"""Spots of any shape, as the methods that do not place discs return them, and the geometry that they share."""

from typing import TYPE_CHECKING, NamedTuple

import numpy as np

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
    import shapely

    longitude, latitude = (round(float(axis), DECIMALS) for axis in centre or polygon.centroid.coords[0])
    radius_m = distance_m(longitude, latitude, *shapely.get_coordinates(polygon).T).max()
    area_m2 = polygon.area * metres_a_degree(latitude).prod()
    outline = shapely.to_wkt(polygon, rounding_precision=7)
    return Shape(extent, float(score), longitude, latitude, float(np.ceil(radius_m)), outline, float(area_m2))
