"""Placing and counting crashes with pyproj's geodesics, which share nothing with the code under test."""

import numpy as np
from pyproj import Geod

GEOD = Geod(ellps="WGS84")


def moved(centre, east_m, north_m):
    east_m, north_m = np.broadcast_arrays(np.atleast_1d(east_m), north_m)
    start = np.full(len(east_m), float(centre[0])), np.full(len(east_m), float(centre[1]))
    return GEOD.fwd(*start, np.degrees(np.arctan2(east_m, north_m)), np.hypot(east_m, north_m))[:2]


def metres_from(spot, longitude, latitude):
    longitude, latitude = np.asarray(longitude, dtype=float), np.asarray(latitude, dtype=float)
    start = np.full(len(longitude), spot.longitude), np.full(len(longitude), spot.latitude)
    return GEOD.inv(*start, longitude, latitude)[2]


def crashes_at(east_m, count, **fields):
    """Rows for the `dataset` fixture: `count` crashes at one point of a street that runs east."""
    [longitude], [latitude] = moved((33.36, 35.17), [east_m], [0])
    return [{"longitude": float(longitude), "latitude": float(latitude), "severity": "slight", **fields}] * count
