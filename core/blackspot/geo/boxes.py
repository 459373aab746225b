"""Boxes in degrees."""

import math

from blackspot.geo.distance import METRES_A_DEGREE

Bounds = tuple[float, float, float, float]  # west, south, east, north


def box_around(longitude: float, latitude: float, distance_m: float) -> Bounds:
    north = distance_m / METRES_A_DEGREE
    east = north / math.cos(math.radians(latitude))
    return (longitude - east, latitude - north, longitude + east, latitude + north)


def padded(box: Bounds, margin_m: float) -> Bounds:
    return (*box_around(*box[:2], margin_m)[:2], *box_around(*box[2:], margin_m)[2:])
