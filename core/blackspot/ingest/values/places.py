"""Coordinates to WGS84. Where a position is in doubt the crash stays unlocated, and a remark says why."""

import re
from dataclasses import dataclass
from typing import Literal

import numpy as np
import pyarrow.compute as pc
from numpy.typing import NDArray

from blackspot.geo import rounding, systems
from blackspot.geo.land import on_land
from blackspot.geo.regions import country_of, main_zone
from blackspot.ingest import columns
from blackspot.ingest.columns import Text
from blackspot.ingest.values.coordinate_typos import mend_typos
from blackspot.ingest.values.numbers import read_numbers
from blackspot.ingest.values.packed_angles import are_packed, unpacked

Axes = Literal["as-given", "swapped"]
# Where degrees that are written with no sign lie.
Hemisphere = Literal["as-given", "west", "south", "south-west"]
Floats = NDArray[np.float64]
_UNSIGNED: tuple[Hemisphere, ...] = ("west", "south", "south-west")
_ROWS_SAMPLED = 500
_TWO_NUMBERS = r"^\D*?(?P<a>[-+]?\d+(?:\.\d+|,\d{3,})?)°?(?:\s*[,;/]\s*|\s+)(?P<b>[-+]?\d+(?:\.\d+|,\d{3,})?)\D*$"
_RUINED = "have lost their decimal point to a spreadsheet's thousands separators, and were not used"
_SEXAGESIMAL = re.compile(
    r"([NSEWO-]?)\s*(\d+(?:[.,]\d+)?)\s*[°º]?\s*(?:(\d+(?:[.,]\d+)?)\s*['′’´]\s*)?(?:(\d+(?:[.,]\d+)?)\s*(?:[\"″”]|'')\s*)?([NSEWO]?)"
)


@dataclass(frozen=True)
class Places:
    """The WGS84 positions that were read from a sheet.

    NaN where a row has no position. `unreadable` marks rows that had something other than a placeholder. `notes` say
    what was put right, and a `doubt` why no row was located. Each goes on from “The coordinates”. `precision_m` is NaN
    for an exact place, and None if all are exact.
    """

    longitude: Floats
    latitude: Floats
    unreadable: NDArray[np.bool_]
    notes: tuple[str, ...] = ()
    doubt: str = ""
    needs_crs: bool = False
    precision_m: Floats | None = None


def split_position(column: Text, header: str = "") -> tuple[Text, Text]:
    """x and y from one column, in the order that its header gives, as “lon_lat” does.

    Otherwise POINT (x y), [x, y] and a grid have x first, and degrees the latitude, as maps on the web write it.
    """
    parts = pc.extract_regex(column.dictionary, _TWO_NUMBERS)
    a, b = pc.struct_field(parts, "a"), pc.struct_field(parts, "b")
    if re.search(r"(?i)(?:lon|lng).*lat", header):
        return columns.recoded(column, a), columns.recoded(column, b)
    pattern = r"(?i)point" if re.search(r"(?i)lat.*(?:lon|lng)", header) else r"(?i)point|^\[|^\D*\d{5}"
    x_first = pc.match_substring_regex(column.dictionary, pattern)
    return columns.recoded(column, pc.if_else(x_first, a, b)), columns.recoded(column, pc.if_else(x_first, b, a))


def read_places(
    xs: Text, ys: Text, *, in_degrees: bool, crs: str | None, axes: Axes | None, hemisphere: Hemisphere | None = None
) -> Places:
    """Convert two columns to WGS84. `in_degrees` says that the headers promise degrees, but the values decide."""
    system = systems.system_named(crs) if crs else None
    projected = system is not None and not system.is_geographic
    x, y = (_coordinates(column, large=projected and not in_degrees) for column in (xs, ys))
    given = columns.filled(xs) & columns.filled(ys) & ~_placeholders(x, y)
    nowhere = np.full(len(x), np.nan)

    def doubted(doubt: str, *, needs_crs: bool = False) -> Places:
        return Places(nowhere, nowhere, np.zeros_like(given), doubt=doubt, needs_crs=needs_crs)

    usable = given & np.isfinite(x) & np.isfinite(y)
    if not usable.any():
        return Places(nowhere, nowhere, given)
    x, y = np.where(usable, x, np.nan), np.where(usable, y, np.nan)
    is_packed = in_degrees and not projected and are_packed(x[usable], y[usable])
    if is_packed:
        x, y = unpacked(x), unpacked(y)
    is_degrees = _fit_degrees(x, y).sum() >= 0.5 * usable.sum()
    promises_degrees = is_degrees or (in_degrees and not projected)
    if promises_degrees and _ruined(xs, ys, given):
        return doubted(_RUINED)
    notes = list(mend_typos(x, y, in_degrees=promises_degrees, is_vouched_for=axes == "as-given"))
    notes += ["were read as degrees, minutes and seconds run together"] * is_packed
    fits_degrees = _fit_degrees(x, y)
    is_degrees = fits_degrees.sum() >= 0.5 * usable.sum()
    if is_degrees and not in_degrees and system is None and not _precise(x[fits_degrees]):
        is_degrees = False  # small round numbers are a local grid
    if not is_degrees and not projected:
        unnamed = "are in a coordinate system that the file does not name, so they were not used. Name it with --crs"
        return doubted(unnamed, needs_crs=True)

    if is_degrees:
        usable &= fits_degrees
        x[~usable] = y[~usable] = np.nan
    system = None if is_degrees and projected else system
    name = system.name if system else "WGS 84"
    sample = np.flatnonzero(usable)[:: 1 + usable.sum() // _ROWS_SAMPLED]
    sides = hemisphere if is_degrees else "as-given"
    is_swapped = axes == "swapped" or (axes is None and _all_swapped(x[sample], y[sample], system, sides))
    if sides is None and axes is None and (question := _sign_question(x[sample], y[sample], is_swapped)):
        return doubted(question)
    if is_swapped:
        x, y = y, x
        notes.append("were the wrong way round, and were swapped")
    signed_x, signed_y = _signed(x, y, sides)
    if signed_x is not x or signed_y is not y:
        notes.append(f"have no sign, and were read as degrees {str(sides).replace('-', ' and ')}")
    longitude, latitude = systems.to_wgs84(signed_x, signed_y, system)
    lost = ~systems.covers(system, longitude, latitude, margin_degrees=12)
    if lost[usable].mean() > 0.5:
        if in_degrees and _ruined(xs, ys, given):
            return doubted(_RUINED)
        outside = f"lie outside the region of {name}, and were not used. Name the right system with --crs"
        return doubted(outside, needs_crs=True)
    is_vouched_for = axes is not None or hemisphere == "as-given"
    if not (is_degrees or is_vouched_for or main_zone(longitude[sample], latitude[sample])):
        at_sea = f"lie at sea in {name}, and were not used. Name the right system with --crs"
        return doubted(at_sea, needs_crs=True)
    longitude, latitude = np.where(lost, np.nan, longitude), np.where(lost, np.nan, latitude)
    return Places(
        longitude, latitude, given & lost, tuple(notes), precision_m=_precision(x, y, system, longitude, latitude)
    )


def other_hemispheres(longitude: Floats, latitude: Floats) -> dict[Hemisphere, str]:
    """The countries that places would lie in if their degrees had lost a minus sign."""
    found = {}
    for sides in _UNSIGNED:
        x, y = _signed(longitude, latitude, sides)
        is_changed = (x is not longitude) == ("west" in sides) and (y is not latitude) == ("south" in sides)
        if is_changed and (country := country_of(main_zone(x, y))):
            found[sides] = country
    return found


def _sign_question(x: Floats, y: Floats, would_swap: bool) -> str:
    """What to ask about degrees that lie in open sea, where a minus sign would put them on land."""
    has_signs = min(np.median(x), np.median(y)) < 0
    if (would_swap and has_signs) or main_zone(x, y):
        return ""
    # Half of Europe, swapped and with both signs lost, is in South America. One typo is far likelier than two.
    others = {sides: name for sides, name in other_hemispheres(x, y).items() if not (would_swap and "-" in sides)}
    choices = [f"--hemisphere {sides} puts them in {name}" for sides, name in others.items()]
    if choices and would_swap:
        choices.append(f"--axes swapped puts them in {country_of(main_zone(y, x)) or 'another sea'}")
    listed = "; ".join([*choices, "--hemisphere as-given leaves the signs alone"])
    return f"lie at sea and may have lost a minus sign, so they were not used: {listed}" if choices else ""


def _signed(x: Floats, y: Floats, sides: Hemisphere | None) -> tuple[Floats, Floats]:
    """An axis that needs no sign is returned itself: one whose values are mostly negative has its signs already."""

    def negative(values: Floats) -> Floats:
        return -values if np.count_nonzero(values > 0) > np.count_nonzero(values < 0) else values

    return negative(x) if "west" in (sides or "") else x, negative(y) if "south" in (sides or "") else y


def _precision(
    x: Floats, y: Floats, system: "systems.CRS | None", longitude: Floats, latitude: Floats
) -> Floats | None:
    metres_a_unit = None if system is None or system.is_geographic else system.axis_info[0].unit_conversion_factor
    if (steps := rounding.rounding_steps(x, y, metres_a_unit=metres_a_unit)) is not None:
        if metres_a_unit is None:
            return rounding.precision_of_degrees(steps, latitude)
        return rounding.precision_of_grid(steps * metres_a_unit)
    side_m = rounding.hidden_grid_m(longitude, latitude)
    return None if side_m is None else rounding.precision_of_grid(np.full(len(x), side_m))


def _fit_degrees(x: Floats, y: Floats) -> NDArray[np.bool_]:
    return (np.abs(x) <= 180) & (np.abs(y) <= 180)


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


def _all_swapped(x: Floats, y: Floats, system: "systems.CRS | None", sides: Hemisphere | None) -> bool:
    """Only when the file as given is impossible (off the system's region, or out at sea) and the swap is not."""

    def plausible(a: Floats, b: Floats) -> float:
        longitude, latitude = systems.to_wgs84(*_signed(a, b, sides), system)
        inside = systems.covers(system, longitude, latitude, margin_degrees=3)
        return float(np.mean(inside & on_land(longitude, latitude))) + float(np.mean(inside))

    as_given = plausible(x, y)
    return as_given < 1.1 and plausible(y, x) > as_given + 0.8
