"""Counting any crashes in spots that were found on others: later years, or another filter."""

from collections.abc import Iterable

from blackspot.records.selection import Selection
from blackspot.spots.extents import Circle, Crashes, Extent, Outline, Whereabouts, held_once
from blackspot.spots.find import Spot


def crashes_in(selection: Selection, spots: Iterable[Spot]) -> list[Crashes]:
    """For each spot, of any kind, the numbers of the selected crashes in it, ascending.

    A crash that is in several goes to the first. One that is known only to a map square is in that square alone.
    """
    return list(held_once(Whereabouts(selection), map(_extent, spots)))


def _extent(spot: Spot) -> Extent:
    if spot.extent:
        return spot.extent
    return Outline(spot.outline) if spot.outline else Circle(spot.longitude, spot.latitude, spot.radius_m)
