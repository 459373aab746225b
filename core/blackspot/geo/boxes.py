"""Boxes in degrees."""

import numpy as np
from numpy.typing import ArrayLike

from blackspot.geo.distance import degree_lengths_m

Bounds = tuple[float, float, float, float]  # west, south, east, north


def box_around(longitude: float, latitude: float, distance_m: float) -> Bounds:
    east, north = (distance_m / metres for metres in degree_lengths_m(latitude))
    return (longitude - east, latitude - north, longitude + east, latitude + north)


def sides_m(box: Bounds, latitude: float) -> tuple[float, float]:
    """The box's width, measured along a latitude, and its height."""
    east, north = degree_lengths_m(latitude)
    return (box[2] - box[0]) * east, (box[3] - box[1]) * north


def padded(box: Bounds, margin_m: float) -> Bounds:
    return (*box_around(*box[:2], margin_m)[:2], *box_around(*box[2:], margin_m)[2:])


def box_of(places: ArrayLike, margin_m: float) -> Bounds:
    """The box around some pairs of longitude and latitude, with a margin."""
    (west, south), (east, north) = np.min(places, axis=0).tolist(), np.max(places, axis=0).tolist()
    return padded((west, south, east, north), margin_m)
