"""A site: a named piece of ground, which means the same on every version of its dataset."""

import math
from dataclasses import replace
from datetime import date
from typing import Literal, Self, get_args

from blackspot.errors import ChoiceError
from blackspot.records.documents import Document
from blackspot.records.spelling import folded, not_on_offer
from blackspot.spots.extents import Circle, Extent
from blackspot.spots.find import Spot

Status = Literal["to investigate", "scheme planned", "treated", "no action"]
STATUSES: tuple[Status, ...] = get_args(Status)
SCHEME_DATES = (date(1900, 1, 1), date(2199, 12, 31))


class Part(Document):
    """Where a spot is, without its crashes. A stretch between kilometre posts has no coordinates."""

    longitude: float | None
    latitude: float | None
    radius_m: float
    outline: str = ""
    length_m: float = 0.0
    extent: Extent | None = None

    @classmethod
    def of(cls, spot: Spot) -> Self:
        placed = not math.isnan(spot.longitude)
        return cls(
            longitude=spot.longitude if placed else None,
            latitude=spot.latitude if placed else None,
            radius_m=spot.radius_m,
            outline=spot.outline,
            length_m=spot.length_m,
            extent=None if isinstance(spot.extent, Circle) else spot.extent,
        )

    @property
    def spot(self) -> Spot:
        """For the functions that ask only where a spot is."""
        longitude, latitude = (math.nan if degrees is None else degrees for degrees in (self.longitude, self.latitude))
        nowhere = Spot(0, longitude, latitude, self.radius_m, 0, 0, 0.0, ())
        return replace(nowhere, outline=self.outline, length_m=self.length_m, extent=self.extent)


class Site(Document):
    """`scheme_date` is the day that its scheme opened, or is to open. `number` grows with each site that is kept."""

    name: str
    parts: tuple[Part, ...]
    status: Status = STATUSES[0]
    scheme_date: date | None = None
    number: int = 0

    @property
    def spots(self) -> tuple[Spot, ...]:
        return tuple(part.spot for part in self.parts)


def status_from(text: str) -> Status:
    for status in STATUSES:
        if folded(status) == folded(text):
            return status
    raise not_on_offer("status", text, STATUSES)


def date_from(text: str) -> date | None:
    """None for "none", which takes a scheme's date away."""
    if folded(text) in ("", "none"):
        return None
    try:
        day = date.fromisoformat(text.strip())
    except ValueError:
        day = date.min
    if not SCHEME_DATES[0] <= day <= SCHEME_DATES[1]:
        raise ChoiceError(f"“{text}” is not a scheme's date. Write it as in 2016-03-31, or write none.")
    return day
