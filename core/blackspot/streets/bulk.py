"""Array operations that the building of a network shares.

A place is a complex number, longitude + latitude·i, and an offset is metres east + metres north·i.
"""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from blackspot.geo.distance import METRES_A_DEGREE, earth_centred, parallel_scale
from blackspot.streets.parts import NONE

Rows = NDArray[np.intp]
Floats = NDArray[np.float64]
Flags = NDArray[np.bool_]
Points = NDArray[np.complex128]
Texts = NDArray[np.object_]


def offsets(start: Points, stop: Points) -> Points:
    step = stop - start
    east = ((step.real + 180) % 360 - 180) * parallel_scale((start.imag + stop.imag) / 2)
    return (east + 1j * step.imag) * METRES_A_DEGREE


def unit(vectors: Points) -> Points:
    return vectors / np.maximum(np.abs(vectors), 1e-9)


def degrees_apart(one: Points, other: Points) -> Floats:
    return np.abs(np.angle(one * other.conj(), deg=True))


def bearings(vectors: Points) -> Floats:
    return (90 - np.angle(vectors, deg=True)).round(3) % 360


def in_space(places: Points) -> Floats:
    return earth_centred(places.real, places.imag)


def as_places(coordinates: Floats) -> Points:
    return coordinates[:, 0] + 1j * coordinates[:, 1]


def place_keys(places: Points) -> NDArray[np.int64]:
    """Whole numbers that are equal for places within about a centimetre, and that sort from west to east."""
    return (np.rint(places.real * 1e7).astype(np.int64) << 31) + np.rint((places.imag + 90) * 1e7).astype(np.int64)


def sums(group: Rows, values: Points, count: int) -> Points:
    return np.bincount(group, values.real, count) + 1j * np.bincount(group, values.imag, count)


def greatest(group: Rows, values: NDArray, count: int, otherwise: float = 0) -> NDArray:
    found = np.full(count, otherwise, values.dtype)
    np.maximum.at(found, group, values)
    return found


def any_of(group: Rows, count: int) -> Flags:
    return np.bincount(group, minlength=count) > 0


def starts(ordered: NDArray) -> Flags:
    """Where each run of equal values begins."""
    return np.append(True, ordered[1:] != ordered[:-1])[: len(ordered)]


def following(ordered: NDArray) -> Rows:
    """The next row in each run of equal values, in which the first follows the last."""
    begins, found = starts(ordered), np.arange(1, len(ordered) + 1)
    found[np.roll(begins, -1)] = np.flatnonzero(begins)
    return found


def best_rows(group: Rows, count: int, *keys: NDArray) -> Rows:
    """Each group's row with the least keys, of which the first counts most, or NONE if it has no rows."""
    order = np.lexsort((*keys[::-1], group))
    first = order[starts(group[order])]
    found = np.full(count, NONE)
    found[group[first]] = first
    return found


def components(count: int, one: Rows, other: Rows) -> Rows:
    """The groups that pairs of rows join, numbered in order of their first rows."""
    joins = coo_array((np.ones(len(one), bool), (one, other)), shape=(count, count))
    return connected_components(joins, directed=False)[1].astype(np.intp)


def merged(
    sizes: Floats, one: Rows, other: Rows, combine: np.ufunc, fits: Callable[[Rows, Floats, Floats], Flags]
) -> Rows:
    """Merge rows by pairs, the earlier pairs first, as long as they fit. Returns the first row of each row's group.

    `fits` gets some pairs' numbers and the sizes of the groups on either side. In each round, two groups merge if
    theirs is the first pair of both, so the result at a place does not depend on what lies far from it.
    """
    sizes, group, pairs = sizes.copy(), np.arange(len(sizes)), np.arange(len(one))
    first = np.empty(len(sizes), np.intp)
    while len(pairs):
        a, b = group[one[pairs]], group[other[pairs]]
        possible = (a != b) & fits(pairs, sizes[a], sizes[b])
        pairs, low, high = pairs[possible], np.minimum(a, b)[possible], np.maximum(a, b)[possible]
        first[low] = first[high] = len(one)
        np.minimum.at(first, low, pairs)
        np.minimum.at(first, high, pairs)
        mutual = (first[low] == pairs) & (first[high] == pairs)
        low, high = low[mutual], high[mutual]
        sizes[low], group[high] = combine(sizes[low], sizes[high]), low
        group = group[group]
    return group


def identifiers(letter: str, *keys: NDArray[np.int64]) -> Texts:
    """A short text for each row that depends on its keys alone, by the mixing function of SplitMix64."""
    mixed = np.zeros(len(keys[0]), np.uint64)
    for key in keys:
        mixed += key.astype(np.uint64) + np.uint64(0x9E3779B97F4A7C15)
        for shift, factor in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB), (31, 1)):
            mixed = (mixed ^ (mixed >> np.uint64(shift))) * np.uint64(factor)
    return np.array([f"{letter}{number:014x}" for number in (mixed >> np.uint64(8)).tolist()], dtype=object)
