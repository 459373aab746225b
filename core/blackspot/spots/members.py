"""Counting any crashes in spots that were found on others: later years, or another filter."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import chain

import numpy as np
from numpy.typing import NDArray

from blackspot.records.selection import Selection
from blackspot.spots.extents import Circle, Crashes, Extent, Outline, Whereabouts, held_once
from blackspot.spots.find import Spot, SpotList
from blackspot.stats.coded_table import CodedTable
from blackspot.store.queries.arrays import severe_crashes


def crashes_in(selection: Selection, spots: Iterable[Spot]) -> list[Crashes]:
    """For each spot, of any kind, the numbers of the selected crashes in it, ascending.

    A crash that is in several goes to the first. One that is known only to a map square is in that square alone.
    """
    return list(held_once(Whereabouts(selection), map(_extent, spots)))


def recounted(selection: Selection, spot_list: SpotList) -> tuple[Spot, ...]:
    """The list's spots, with their ranks and extents, and the crashes that another Selection has there."""
    severe, spots = set(severe_crashes(selection).tolist()), spot_list.spots
    held = (tuple(members.tolist()) for members in crashes_in(selection, spots))
    return tuple(
        replace(spot, crashes=len(own), ksi=len(severe.intersection(own)), members=own)
        for spot, own in zip(spots, held, strict=True)
    )


def _extent(spot: Spot) -> Extent:
    if spot.extent:
        return spot.extent
    return Outline(spot.outline) if spot.outline else Circle(spot.longitude, spot.latitude, spot.radius_m)


def rows_of_all(table: CodedTable, spots: Sequence[Spot]) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    """The spots' crashes end to end: each one's spot, and its row in a table of crashes, if that has it."""
    members = np.fromiter(chain.from_iterable(spot.members for spot in spots), table.crashes.dtype)
    owners, rows = (
        np.arange(len(spots)).repeat([len(spot.members) for spot in spots]),
        table.crashes.searchsorted(members),
    )
    is_there = rows < table.crashes.searchsorted(members, "right")
    return owners[is_there], rows[is_there]


def commonest_at(owners: NDArray[np.intp], codes: NDArray[np.integer], spots: int) -> tuple[NDArray, NDArray]:
    """Each spot's commonest code, or -1 if it has none, and how often that occurs. Of equals, the first met wins."""
    width = int(codes.max(initial=0)) + 1
    pairs, first, times = np.unique(owners * width + codes, return_index=True, return_counts=True)
    order = np.lexsort((first, -times, pairs // width))
    best = order[np.diff(pairs[order] // width, prepend=-1) > 0]
    commonest, most = np.full(spots, -1), np.zeros(spots, np.intp)
    commonest[pairs[best] // width], most[pairs[best] // width] = pairs[best] % width, times[best]
    return commonest, most
