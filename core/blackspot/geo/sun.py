"""The sun's height, from the Astronomical Almanac's low-precision formulae (good to about 0.01 degrees)."""

import numpy as np
from numpy.typing import ArrayLike, NDArray


def sun_elevation(utc: NDArray[np.datetime64], longitude: ArrayLike, latitude: ArrayLike) -> NDArray[np.float32]:
    """Degrees of the sun's centre above the horizon, without refraction."""
    days = (utc - np.datetime64("2000-01-01T12:00")) / np.timedelta64(1, "D")

    def angle(at_epoch: float, per_day: float) -> NDArray[np.float32]:
        # Once reduced to one turn, single precision is enough, and its sines are several times quicker.
        turns = (at_epoch + per_day * days) / 360
        return ((turns - np.floor(turns)) * 2 * np.pi).astype(np.float32)

    anomaly, sidereal = angle(357.528, 0.9856003), angle(280.46062, 360.98564737)
    ecliptic = angle(280.460, 0.9856474) + 0.033423 * np.sin(anomaly) + 0.000349 * np.sin(2 * anomaly)
    cos_tilt, sin_tilt = 0.917482, 0.397777
    meridian = sidereal + np.radians(np.asarray(longitude, dtype=np.float32))
    north = np.radians(np.asarray(latitude, dtype=np.float32))
    towards = np.cos(meridian) * np.cos(ecliptic) + np.sin(meridian) * cos_tilt * np.sin(ecliptic)
    sine = np.sin(north) * sin_tilt * np.sin(ecliptic) + np.cos(north) * towards
    return np.degrees(np.arcsin(np.clip(sine, -1, 1)))
