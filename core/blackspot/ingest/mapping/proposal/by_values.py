"""Finding dates, times, coordinates and junctions in columns whose headers say nothing, and checking them."""

import re
from collections.abc import Iterator, Mapping
from datetime import date
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from blackspot.ingest import columns
from blackspot.ingest.columns import Text
from blackspot.ingest.values import dates
from blackspot.ingest.values.numbers import read_numbers
from blackspot.ingest.vocabulary import header_words
from blackspot.records.junction_words import FORMS, layout_meaning
from blackspot.records.spelling import folded

Sample = Mapping[str, Text]
# With fewer rows than this, the spread of a column's values shows nothing.
_MANY_ROWS = 30
_AGREEING = 0.9
_MOST_LABELS, _UNDERSTOOD = 25, 0.8
_SPELT_DATE = re.compile(
    r"\d\s*[年년]\s*\d|\d[-/.]\d+[-/.]\d|\d\W*[^\W\d]{3,}\D+\d\d|^[^\W\d]{3,}\W+\d\d?\D+\d{4}"
    r"|^(?:19|20)\d\d[01]\d[0-3]\d$"
)
_CLOCK = re.compile(r"\d\d?[:h]\d\d(?::\d\d(?:\.0+)?)?(?:[ :]?[AaPp]\.? ?[Mm]\.?)?")


def are_dates(column: Text) -> bool:
    """Whether the values can only be dates. Five-digit numbers, which spreadsheets use for dates, are not enough."""
    present = columns.filled(column)
    return columns.share(column, _SPELT_DATE.search) >= 0.9 and bool(dates.readable(column)[present].mean() >= 0.9)


def are_times(column: Text) -> bool:
    return columns.share(column, _CLOCK.fullmatch) >= 0.9 or _are_times_without_colons(column)


def _are_times_without_colons(column: Text) -> bool:
    """Unlike measurements, 805 and 1730 never end in 60 to 99. Unlike codes, they fill the hour and the day."""
    if len(column.dictionary) < 2 * _MANY_ROWS or max(map(len, column.dictionary[:20].to_pylist())) > 4:
        return False
    numbers = read_numbers(column)[columns.filled(column)]
    hours, minutes = np.divmod(numbers[(numbers >= 0) & (numbers < 2400) & (numbers % 1 == 0)], 100)
    if np.sum(minutes < 60) < 0.97 * len(numbers) or len(np.unique(hours)) < 16 or len(np.unique(minutes)) < 10:
        return False
    return bool(0.3 < np.mean(minutes >= 30) < 0.7 and np.mean(hours >= 12) > 0.4)


def are_positions(column: Text) -> bool:
    """Whether each cell holds both coordinates, as POINT (x y) or as two numbers with many decimals."""
    pattern = r"(?i)(?:SRID=\d+;)?point\b|[(\[]?-?\d{1,3}\.\d{4,}\s*[,; ]\s*-?\d{1,3}\.\d{4,}[)\]]?$"
    return columns.share(column, lambda text: re.match(pattern, text)) >= 0.9


def are_junctions(column: Text) -> bool:
    """Whether the labels set junctions against open road. “No” beside “Zebra crossing” or “Yes” is not enough."""
    found = _layout_labels(column, "junction")
    is_named = bool(re.search("junction|inters", folded(found.get("junction", ""))))
    return "section" in found and (is_named or len(found.keys() & set(FORMS)) > 1)


def are_controls(column: Text) -> bool:
    return {"signals", "priority"} <= _layout_labels(column, "traffic_control").keys()


def _layout_labels(column: Text, field: str) -> dict[str | None, str]:
    """The commonest label with each meaning; none unless most cells have one."""
    if len(column.dictionary) > _MOST_LABELS:
        return {}
    meanings = {label: layout_meaning(field, label) for label in columns.commonest(column, _MOST_LABELS)}
    is_understood = columns.share(column, meanings.get) >= _UNDERSTOOD
    return {meaning: label for label, meaning in reversed(meanings.items())} if is_understood else {}


def years_in(column: Text, field: str) -> NDArray[np.float64]:
    """Each row's year, from a column of dates or of years; NaN where it has none."""
    if field == "year":
        return read_numbers(column, large=True)
    years = dates.possible_parts(column)[:, :, 0].max(axis=1)
    return np.where(years > 0, years, np.nan)


def could_date_the_crashes(years: NDArray[np.float64]) -> bool:
    """Whether nearly every row has a year, and each year many rows. Birth and vehicle dates thin out over decades."""
    known = years[np.isfinite(years)]
    if not len(known) or len(known) < 0.9 * len(years):
        return False
    first, last = np.quantile(known, [0.005, 0.995], method="nearest").astype(int)
    if first < 1950 or last > date.today().year:
        return False
    if len(known) < _MANY_ROWS:
        return last - first <= 10
    inner = np.bincount(known[(known > first) & (known < last)].astype(int) - first)[1:]
    return last - first <= 45 and (len(inner) < 2 or inner.min() >= np.median(inner) / 4)


def agrees_with(column: Text, field: str, parts: Text) -> bool | None:
    """Whether dates have the year or the month that another column gives; None if no row can show it."""
    given = read_numbers(parts, large=field == "year")
    own = dates.possible_parts(column)[:, :, int(field == "month")]
    known = np.isfinite(given) & (own > 0).any(axis=1)
    return bool((own % 100 == given[:, None] % 100).any(axis=1)[known].mean() >= _AGREEING) if known.any() else None


def is_never_later(column: Text, other: Text) -> bool:
    """Whether dates do not follow those of `other`, as a crash happens before it is reported, entered or closed."""
    own, others = (dates.possible_parts(c).astype(np.int64) @ [10_000, 100, 1] for c in (column, other))
    known = (own > 0).any(axis=1) & (others > 0).any(axis=1)
    return bool(known.any() and (own <= others)[known].mean(axis=0).max() >= 0.98)


def date_parts(sample: Sample) -> dict[str, str]:
    """The one column of years, if there is one, with the month and the day where they stand beside it."""
    years = [
        header
        for header, column in sample.items()
        if columns.share(column, lambda text: re.fullmatch(r"(?:19|20)\d\d(?:\.0)?", text)) == 1
        and could_date_the_crashes(years_in(column, "year"))
    ]
    if len(years) != 1:
        return {}
    headers, found = list(sample), {"year": years[0]}
    near = headers[max(0, headers.index(years[0]) - 2) : headers.index(years[0]) + 3]
    for field, most in (("month", 12), ("day", 31)):
        fitting = [header for header in near if _counts_evenly_to(sample[header], most)]
        if len(fitting) != 1:
            break
        found[field] = fitting[0]
    return found


def _counts_evenly_to(column: Text, most: int) -> bool:
    """Codes, unlike months, are never all about equally common."""
    if len(column.dictionary) != most or column.null_count:
        return False
    rows = columns.counts(column)
    return set(read_numbers(column).tolist()) == set(range(1, most + 1)) and rows.max() <= 6 * rows.min()


def coordinate_pairs(sample: Sample, headers: list[str]) -> Iterator[dict[str, str]]:
    """Columns of `sample` that stand side by side among `headers`, and hold degrees or the metres of a grid.

    Their values do not say which of the two is x: see `proposal.axes`.
    """
    for one, other in pairwise(headers):
        if one not in sample or other not in sample:
            continue
        x, y = read_numbers(sample[one]), read_numbers(sample[other])
        both = np.isfinite(x) & np.isfinite(y) & (x != 0) & (y != 0) & (x != y)
        if both.sum() < max(2, 0.5 * len(x)):
            continue
        x, y = x[both], y[both]
        spreads = [float(np.ptp(np.quantile(axis, [0.1, 0.9]))) for axis in (x, y)]
        sizes = [abs(float(np.median(axis))) for axis in (x, y)]
        if len(x) >= _MANY_ROWS and not (_is_scattered(x, y) and max(spreads) < 30 * min(spreads)):
            continue
        if max(sizes) <= 180 and min(sizes) <= 90 and _are_degrees(x, y, max(spreads)):
            yield {"longitude": one, "latitude": other}
        elif min(sizes) >= 10_000 and max(spreads) < 2e6 and (len(x) >= _MANY_ROWS or _are_a_pair(one, other)):
            yield {"easting": one, "northing": other}


def _is_scattered(x: NDArray[np.float64], y: NDArray[np.float64]) -> bool:
    """References rise from row to row, and codes have few values."""
    return all(len(np.unique(axis)) >= 0.2 * len(axis) and np.mean(np.diff(axis) >= 0) < 0.9 for axis in (x, y))


def _are_degrees(x: NDArray[np.float64], y: NDArray[np.float64], spread: float) -> bool:
    """Measurements have few decimals, and differ by more than the places of one region do."""

    def have_decimals(count: int) -> bool:
        return all(np.mean(np.round(axis, count - 1) != axis) >= 0.5 for axis in (x, y))

    is_ratio = all(np.abs(axis).max() <= 1 for axis in (x, y))
    return not is_ratio and ((have_decimals(4) and spread < 40) or (have_decimals(2) and spread < 1))


def _are_a_pair(one: str, other: str) -> bool:
    """Headers such as “gd1” and “gd2”, or “koord_a” and “koord_b”."""
    return one[:-1] == other[:-1] or not set(header_words(one)).isdisjoint(header_words(other))
