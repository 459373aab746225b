"""A small town on a metre grid. PROJ's geodesics place its crashes, so no distance comes from the code under test."""

from pyproj import Geod

ORIGIN = (-1.5, 53.8)
_EARTH = Geod(ellps="WGS84")


def place(east_m, north_m):
    longitude, latitude, _ = _EARTH.fwd(*ORIGIN, 0, north_m)
    return _EARTH.fwd(longitude, latitude, 90, east_m)[:2]


def typed(*points):
    return "\n".join("{1:.7f}, {0:.7f}".format(*place(*point)) for point in points)


def crashes(count, east_m, north_m=0, **fields):
    longitude, latitude = place(east_m, north_m)
    row = {"longitude": round(longitude, 7), "latitude": round(latitude, 7), "date": "2020-06-15", "severity": "slight"}
    return [row | fields] * count
