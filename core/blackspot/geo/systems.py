"""Coordinate systems, and the way from any of them to WGS84.

A system of None is WGS84 itself, so that a file in plain degrees does not wait for pyproj to load.
"""

from __future__ import annotations

import os
import re
from concurrent.futures import ThreadPoolExecutor
from functools import lru_cache
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from blackspot.errors import ChoiceError

if TYPE_CHECKING:
    from pyproj import CRS, Transformer

Floats = NDArray[np.float64]
_WGS84 = "EPSG:4326"
_POINTS_A_THREAD = 100_000


@lru_cache(maxsize=32)
def system_named(name: str) -> CRS:
    """The coordinate system that an EPSG code, or the definition in a map file, names."""
    from pyproj import CRS
    from pyproj.exceptions import ProjError

    try:
        system = CRS.from_user_input(re.sub(r"^\s*(?:EPSG\W*)?(\d+)\s*$", r"EPSG:\1", name, flags=re.IGNORECASE))
    except ProjError:
        system = None
    if system is None or not (system.is_geographic or system.is_projected):
        raise ChoiceError(f"“{name[:80]}” is not a known coordinate system. Give its code, as in EPSG:27700.")
    # A shapefile's definition often lacks the datum shift that its EPSG match has, which is worth up to 200 m.
    code = system.to_epsg() if system.area_of_use is None else None
    return CRS.from_epsg(code) if code else system


def to_wgs84(x: Floats, y: Floats, system: CRS | None) -> tuple[Floats, Floats]:
    """Longitude and latitude, to about a centimetre, from easting and northing; not finite where there is none."""
    if system is None or system.equals(_WGS84, ignore_axis_order=True):
        return x, y
    threads = _projecting_threads(os.getpid())[: 1 + len(x) // _POINTS_A_THREAD]
    transformer = threads[0].submit(_transformer, system).result()
    if len(threads) == 1:
        longitude, latitude = np.asarray(threads[0].submit(transformer.transform, x, y).result())
    else:
        shares = zip(threads, np.array_split(x, len(threads)), np.array_split(y, len(threads)), strict=True)
        parts = [thread.submit(transformer.transform, east, north) for thread, east, north in shares]
        longitude, latitude = np.hstack([np.asarray(part.result()) for part in parts])
    return longitude.round(7), latitude.round(7)


@lru_cache(maxsize=1)
def _projecting_threads(process: int) -> list[ThreadPoolExecutor]:
    """pyproj builds a transformer anew in each thread that uses it, which takes a tenth of a second, so they are kept.

    A forked process inherits no threads, and so gets its own.
    """
    return [ThreadPoolExecutor(1) for _ in range(os.cpu_count() or 1)]


@lru_cache(maxsize=8)
def _transformer(system: CRS) -> Transformer:
    from pyproj import Transformer

    return Transformer.from_crs(system, _WGS84, always_xy=True)


def covers(system: CRS | None, longitude: Floats, latitude: Floats, *, margin_degrees: float) -> NDArray[np.bool_]:
    """Whether points are in the region that a system is made for. Countries stretch one zone well past its edges."""
    on_earth = (np.abs(longitude) <= 180) & (np.abs(latitude) <= 90)
    if system is None or system.area_of_use is None:
        return on_earth
    west, south, east, north = system.area_of_use.bounds
    past_west, before_east = longitude >= west - margin_degrees, longitude <= east + margin_degrees
    across = past_west & before_east if west <= east else past_west | before_east
    return on_earth & across & (latitude >= south - margin_degrees) & (latitude <= north + margin_degrees)
