"""Which time zone places lie in, and how far its clocks are ahead of UTC."""

from collections.abc import Sequence
from dataclasses import dataclass
from zoneinfo import ZoneInfo

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from blackspot.geo.regions import zone_at

_CELLS_A_DEGREE = 100  # one place is looked up for each square of about 1 km


@dataclass(frozen=True)
class Zones:
    """Each row's time zone: `of_row` is its position among the IANA `names`, or -1 where it is not known."""

    names: Sequence[str]
    of_row: NDArray[np.intp]

    def minutes_ahead(self, utc: NDArray[np.datetime64]) -> NDArray[np.float64]:
        """Each row's offset from UTC at its instant; NaN where the zone or the instant is not known."""
        ahead = np.full(len(utc), np.nan)
        for number, name in enumerate(self.names):
            rows = np.flatnonzero((self.of_row == number) & ~np.isnat(utc))
            instants = pd.DatetimeIndex(utc[rows].astype("datetime64[s]"))
            local = instants.tz_localize("UTC").tz_convert(ZoneInfo(name)).tz_localize(None)
            ahead[rows] = (local - instants) / pd.Timedelta(minutes=1)
        return ahead


def checked_zone(name: str | None) -> str | None:
    """Validate the name of a time zone in a document. No name is allowed."""
    try:
        return name and ZoneInfo(name).key
    except (KeyError, ValueError, OSError):
        raise ValueError(f"“{name}” is not a time zone. Give an IANA name, such as Europe/London") from None


def zones_at(longitude: NDArray[np.float64], latitude: NDArray[np.float64], otherwise: str | None) -> Zones:
    """Find each row's time zone. With no place on land it is `otherwise`, or else that of nearly all other rows."""
    rows = np.flatnonzero(np.isfinite(longitude) & np.isfinite(latitude))
    x, y = (np.round(axis[rows] * _CELLS_A_DEGREE).astype(np.int64) for axis in (longitude, latitude))
    cell_of, cells = pd.factorize(x * 1_000_000 + y)
    example = np.empty(len(cells), np.intp)
    example[cell_of] = rows
    found = map(zone_at, longitude[example].tolist(), latitude[example].tolist())
    zone_of, names = pd.factorize(np.array([zone or None for zone in found], object))
    of_row = np.full(len(longitude), -1)
    of_row[rows] = zone_of[cell_of]
    known, counts = list(names), np.bincount(of_row[of_row >= 0], minlength=len(names))
    if otherwise is None and known and counts.max() >= 0.99 * counts.sum():
        otherwise = known[int(counts.argmax())]
    if otherwise and (of_row < 0).any():
        known = list(dict.fromkeys([*known, otherwise]))
        of_row[of_row < 0] = known.index(otherwise)
    return Zones(known, of_row)
