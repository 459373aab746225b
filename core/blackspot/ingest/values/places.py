"""Coordinates to WGS84. Where a position is in doubt the crash stays unlocated, and a note says why."""

import re
from dataclasses import dataclass
from typing import Literal

import numpy as np
import pyarrow.compute as pc
from numpy.typing import NDArray

from blackspot.geo import systems
from blackspot.geo.land import on_land
from blackspot.ingest import columns
from blackspot.ingest.columns import Text
from blackspot.ingest.values.numbers import read_numbers

Axes = Literal["as-given", "swapped"]
Floats = NDArray[np.float64]
_TWO_NUMBERS = r"^\D*?(?P<a>[-+]?\d+(?:\.\d+|,\d{3,})?)°?(?:\s*[,;/]\s*|\s+)(?P<b>[-+]?\d+(?:\.\d+|,\d{3,})?)\D*$"
_RUINED = "have lost their decimal point to a spreadsheet's thousands separators, and were not used"
_SEXAGESIMAL = re.compile(
    r"([NSEWO-]?)\s*(\d+(?:[.,]\d+)?)\s*[°º]?\s*(?:(\d+(?:[.,]\d+)?)\s*['′’´]\s*)?(?:(\d+(?:[.,]\d+)?)\s*(?:[\"″”]|'')\s*)?([NSEWO]?)"
)


@dataclass(frozen=True)
class Places:
    """NaN where a row has no position. `unreadable` marks rows that had something other than a placeholder."""

    longitude: Floats
    latitude: Floats
    unreadable: NDArray[np.bool_]
    notes: tuple[str, ...] = ()
    needs_crs: bool = False


def split_position(column: Text) -> tuple[Text, Text]:
    """x and y from one column: POINT (x y) and [x, y], or else latitude first, as maps on the web write it."""
    parts = pc.extract_regex(column.dictionary, _TWO_NUMBERS)
    a, b = pc.struct_field(parts, "a"), pc.struct_field(parts, "b")
    x_first = pc.match_substring_regex(column.dictionary, r"(?i)point|^\[|\d{5}[.,\s]")
    return columns.recoded(column, pc.if_else(x_first, a, b)), columns.recoded(column, pc.if_else(x_first, b, a))


def read_places(xs: Text, ys: Text, *, in_degrees: bool, crs: str | None, axes: Axes | None) -> Places:
    """`in_degrees` says that the headers promise longitude and latitude; the values have the last word."""
    system = systems.system_named(crs) if crs else None
    projected = system is not None and not system.is_geographic
    x, y = (_coordinates(column, large=projected and not in_degrees) for column in (xs, ys))
    given = columns.filled(xs) & columns.filled(ys) & ~_placeholders(x, y)
    nowhere = np.full(len(x), np.nan)
    usable = given & np.isfinite(x) & np.isfinite(y)
    if not usable.any():
        return Places(nowhere, nowhere, given)
    fits_degrees = usable & (np.abs(x) <= 180) & (np.abs(y) <= 180)
    is_degrees = fits_degrees.sum() >= 0.5 * usable.sum()
    if (is_degrees or (in_degrees and not projected)) and _ruined(xs, ys, given):
        return Places(nowhere, nowhere, np.zeros_like(given), (_RUINED,))
    if is_degrees and not in_degrees and system is None and not _precise(x[fits_degrees]):
        is_degrees = False  # small round numbers are a local grid
    if not is_degrees and not projected:
        note = "are in a coordinate system that the file does not name, so they were not used. Name it with --crs"
        return Places(nowhere, nowhere, np.zeros_like(given), (note,), needs_crs=True)

    usable &= fits_degrees if is_degrees else True
    x, y = np.where(usable, x, np.nan), np.where(usable, y, np.nan)
    system = system if not is_degrees or (system is not None and system.is_geographic) else systems.WGS84
    assert system is not None
    notes = []
    if axes != "as-given":
        x, y, strays = _swap_strays(x, y, far=1.0 if is_degrees else 100_000.0)
        if strays:
            notes.append(f"were the wrong way round in {strays:,} rows, which were put right")
    if axes == "swapped" or (axes is None and _all_swapped(x[usable], y[usable], system)):
        x, y = y, x
        notes.append("were the wrong way round, and were swapped")
    longitude, latitude = systems.to_wgs84(x, y, system)
    lost = ~systems.covers(system, longitude, latitude, margin_degrees=12)
    if lost[usable].mean() > 0.5:
        if in_degrees and _ruined(xs, ys, given):
            return Places(nowhere, nowhere, np.zeros_like(given), (_RUINED,))
        note = f"lie outside the region of {system.name}, and were not used. Name the right system with --crs"
        return Places(nowhere, nowhere, np.zeros_like(given), (note,), needs_crs=True)
    return Places(np.where(lost, np.nan, longitude), np.where(lost, np.nan, latitude), given & lost, tuple(notes))


def _coordinates(column: Text, *, large: bool) -> Floats:
    numbers = read_numbers(column, large=large)
    if np.isnan(numbers).sum() > column.null_count and columns.matching(column, r"[°ºNSEWO]").any():
        angles = columns.spread(column, [_angle(text) for text in column.dictionary.to_pylist()], np.nan)
        return np.where(np.isnan(numbers), angles, numbers)
    return numbers


def _angle(text: str) -> float:
    """53°48'13"N and 1.547 W. O is left unread: it is east in German and west in Spanish."""
    match = _SEXAGESIMAL.fullmatch(text)
    if not match or "O" in (side := match[1] + match[5]):
        return np.nan
    degrees, minutes, seconds = (float((part or "0").replace(",", ".")) for part in match.groups()[1:4])
    return (degrees + minutes / 60 + seconds / 3600) * (-1 if set(side) & set("SW-") else 1)


def _placeholders(x: Floats, y: Floats) -> NDArray[np.bool_]:
    def stands_in(values: Floats) -> NDArray[np.bool_]:
        # 0, -1, and runs of one digit such as 99.9999, 777.7777 and 999999
        runs = [digit / 9 * 10**power for digit in (7, 8, 9) for power in (2, 3)]
        size = np.abs(values)
        near_run = np.logical_or.reduce([(size > run - 0.00011) & (size < run) for run in runs])
        return (size == 0) | (values == -1) | near_run | np.isin(size, [10**n - 1 for n in range(2, 9)])

    odd_x, odd_y = stands_in(x), stands_in(y)
    sound = ~odd_x & ~odd_y & np.isfinite(x) & np.isfinite(y)
    if not sound.any() or not (odd_x ^ odd_y).any():
        return odd_x | odd_y
    # The Greenwich meridian and the equator are real: one such value counts if the other crashes surround it.
    (west, east), (south, north) = (np.percentile(axis[sound], [1, 99]) for axis in (x, y))
    return (odd_x & odd_y) | (odd_x & ~((west < x) & (x < east))) | (odd_y & ~((south < y) & (y < north)))


def _ruined(xs: Text, ys: Text, given: NDArray[np.bool_]) -> bool:
    """41.397.196 was 41.397196. Among many such, even 21.578 may have been 2.1578, so none can be trusted."""
    pattern = r"^-?\d{1,3}([.,]\d{3}){2,}$"
    sample = np.flatnonzero(given)[:: max(1, len(given) // 5000)]
    return any(
        pc.mean(pc.match_substring_regex(c.take(sample).dictionary_decode(), pattern)).as_py() > 0.5 for c in (xs, ys)
    )


def _precise(values: Floats) -> bool:
    return bool(np.mean(np.round(values, 1) != values) >= 0.5)


def _swap_strays(x: Floats, y: Floats, far: float) -> tuple[Floats, Floats, int]:
    """Rows that lie far from the rest, but among them once their axes are exchanged."""
    rows = np.flatnonzero(np.isfinite(x))
    sample = rows[:: max(1, len(rows) // 20_000)]
    # Medians of a file that is half swapped would lie between the two clouds, so one side of the diagonal is used.
    side = (x[sample] < y[sample]) == (np.mean(x[sample] < y[sample]) >= 0.5)
    middle_x, middle_y = np.median(x[sample][side]), np.median(y[sample][side])
    reach = np.percentile(np.hypot(x[sample][side] - middle_x, y[sample][side] - middle_y), 75)
    distance = np.hypot(x - middle_x, y - middle_y)
    stray = distance > max(far, 4 * reach)
    stray[stray] = np.hypot(y[stray] - middle_x, x[stray] - middle_y) < np.minimum(
        distance[stray] / 5, max(3 * far, 4 * reach)
    )
    return np.where(stray, y, x), np.where(stray, x, y), int(stray.sum())


def _all_swapped(x: Floats, y: Floats, system: systems.CRS) -> bool:
    """Only when the file as given is impossible (off the system's region, or out at sea) and the swap is not."""
    step = max(1, len(x) // 500)

    def plausible(a: Floats, b: Floats) -> float:
        longitude, latitude = systems.to_wgs84(a[::step], b[::step], system)
        inside = systems.covers(system, longitude, latitude, margin_degrees=3)
        return float(np.mean(inside & on_land(longitude, latitude))) + float(np.mean(inside))

    as_given = plausible(x, y)
    return as_given < 1.1 and plausible(y, x) > as_given + 0.8
