"""Which field each column of an unknown sheet holds, from its header and its values together."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from blackspot.ingest import columns
from blackspot.ingest.columns import Text
from blackspot.ingest.mapping.personal import looks_personal
from blackspot.ingest.mapping.profile import MAPPABLE
from blackspot.ingest.reading.features import GEOMETRY
from blackspot.ingest.reading.sheet import Sheet
from blackspot.ingest.values import dates, places, times
from blackspot.ingest.values.categories import Meanings, meanings_of, without_missing
from blackspot.ingest.values.numbers import read_numbers
from blackspot.ingest.vocabulary import fields_for_header, header_words, names_a_crash, word_list

SAMPLE_ROWS = 3000
# How a column came to be proposed, the surest first.
BY_HEADER, BY_PART_OF_HEADER, BY_VALUES = 0, 2, 3
# Fields whose values are distinctive enough to confirm a header that matches only in part, or to need none.
_IN_PART = ("date", "time", "latitude", "longitude", "easting", "northing", "severity", "light", "weather", "surface")
_UNHEADED = (
    "date",
    "time",
    "weekday",
    "severity",
    "light",
    "weather",
    "surface",
    "casualty_class",
    "vehicle_type",
    "position",
)
_SEVERAL_COLUMNS = tuple(name for name in MAPPABLE if name.startswith("involves_"))
_NUMBER_RANGES = {"day": (1, 31), "minute": (0, 59), "age": (0, 125), "driver_age": (0, 125)}


@dataclass(frozen=True)
class Guess:
    """`fit` is the share of the column's values that can be read as the field."""

    field: str
    header: str
    basis: int
    place: int
    fit: float

    @property
    def doubt(self) -> str:
        if self.fit == 0:
            return "Its values are codes or labels that are not known. Say what each means."
        if self.fit < 0.9:
            return f"{1 - self.fit:.0%} of its values cannot be read."
        return "Proposed from its values; its header is not a known one." if self.basis >= BY_PART_OF_HEADER else ""


def guess_columns(sheet: Sheet) -> dict[str, list[Guess]]:
    """By field. A column serves one field, except that “cyclist” gives both a casualty's class and their vehicle."""
    rows = (
        np.unique(np.linspace(0, len(sheet) - 1, SAMPLE_ROWS).astype(np.intp)) if len(sheet) else np.empty(0, np.intp)
    )
    candidates = [
        guess
        for header, column in sheet.columns.items()
        if header not in GEOMETRY
        for guess in _candidates(header, without_missing(columns.rows_of(column, rows), Meanings(missing=("-1",))))
    ]
    candidates.sort(key=lambda g: (g.fit == 0, max(g.basis, 1), _is_bare_id(g), g.basis, g.fit < 0.9, g.place))
    chosen: dict[str, list[Guess]] = {}
    served: dict[str, str] = {}
    for guess in candidates:
        shared = {served.get(guess.header), guess.field} == {"casualty_class", "vehicle_type"}
        if (guess.header in served and not shared) or (guess.field in chosen and guess.field not in _SEVERAL_COLUMNS):
            continue
        chosen.setdefault(guess.field, []).append(guess)
        served[guess.header] = guess.field
    for one, other in (("longitude", "latitude"), ("easting", "northing")):
        if (one in chosen) != (other in chosen):
            chosen.pop(one if one in chosen else other)
    if "year" not in chosen and "date" not in chosen:
        chosen.pop("day", None)
    return chosen


def _is_bare_id(guess: Guess) -> bool:
    """“Accident no.” names a crash, while “id” may only number the rows."""
    return (
        guess.field == "crash_id"
        and not names_a_crash(guess.header)
        and guess.place > 0
        and _is_row_number(guess.header)
    )


def _is_row_number(header: str) -> bool:
    return "".join(header_words(header)) in word_list("row_number")


def _candidates(header: str, column: Text) -> Iterator[Guess]:
    if column.null_count == len(column):
        return
    named = dict(fields_for_header(header))
    if header in MAPPABLE:
        named[header] = (BY_HEADER, -1)
    tokens = header_words(header)
    proposed = False
    for field, (looseness, place) in named.items():
        fit = _fit(field, column)
        if fit >= (0.3 if MAPPABLE[field].values else 0.5) or (
            field.endswith("severity") and len(column.dictionary) <= 12
        ):
            proposed = True
            yield Guess(field, header, BY_HEADER + looseness, place, fit)
    if proposed or set(tokens) & word_list("other_event") or looks_personal(header, column):
        return
    for field in _IN_PART:
        if any(fields_for_header(token).get(field) for token in tokens) and (fit := _fit(field, column)) >= 0.8:
            yield Guess(field, header, BY_PART_OF_HEADER, 0, fit)
    for field in _UNHEADED:
        if _is_distinctive(field, column):
            yield Guess(field, header, BY_VALUES, 0, _fit(field, column))


def _fit(field: str, column: Text) -> float:
    target, weights = MAPPABLE[field], columns.counts(column)
    present = columns.filled(column)
    if field == "date":
        return float(np.mean(dates.readable(column)[present]))
    if field in ("time", "hour"):
        read = times.read_times(column)
        return float(np.mean(((read.hour != times.NONE) | read.placeholder)[present]))
    if field == "position":
        return float(np.mean(columns.filled(places.split_position(column)[0])[present]))
    if field in ("longitude", "latitude", "easting", "northing"):
        return columns.share(
            column, lambda text: re.fullmatch(r"[-+−NSEWO]?\s*[\d.,][\d.,\s°º'’′\"″eE+-]*[NSEWO]?", text)
        )
    if target.values:
        found = meanings_of(column.dictionary.to_pylist(), target, Meanings())
        if target.kind == "flag" and not {"no", ""} & set(found) and column.null_count == 0 and len(found) > 1:
            return 0  # 1 and 2 are codes, not counts
        return float(weights[[value is not None for value in found]].sum() / weights.sum())
    if target.kind in ("integer", "number"):
        return _numeric_fit(field, column)
    return 1


def _numeric_fit(field: str, column: Text) -> float:
    bare = [re.sub(r"(?<=\d)\s*[^\W\d_][\w/]*\.?$", "", text) for text in column.dictionary.to_pylist()]
    numbers = read_numbers(columns.recoded(column, bare), large=field == "year")[columns.filled(column)]
    if field == "year":
        return float(np.mean((numbers < 100) | ((numbers >= 1900) & (numbers <= 2100))))
    # Small numbers in a long file are the codes of weekdays or of age groups, not days of the month or ages.
    if field in ("day", "age", "driver_age") and len(numbers) > 40 and not np.mean((numbers > 12) & (numbers < 99)):
        return 0
    lowest, highest = _NUMBER_RANGES.get(field, (0, 1e6))
    return float(np.mean((numbers >= lowest) & (numbers <= highest)))


def _is_distinctive(field: str, column: Text) -> bool:
    """Whether the values could hardly be anything else. Bare numbers never are."""
    if field == "date":
        spelt = columns.share(column, lambda text: re.search(r"\d[-/.]\d+[-/.]\d|\d\W*[^\W\d]{3,}\W+\d\d", text))
        return spelt >= 0.9 and _fit(field, column) >= 0.9
    if field == "time":
        return columns.share(column, lambda text: re.fullmatch(r"\d\d?:\d\d(?::\d\d)?(?: ?[AaPp][Mm])?", text)) >= 0.9
    if field == "position":
        return columns.share(column, lambda text: re.match(r"(?i)(?:SRID=\d+;)?point\b", text)) >= 0.9
    if len(column.dictionary) > 40 or _fit(field, column) < 0.9:
        return False
    found = set(meanings_of(column.dictionary.to_pylist(), MAPPABLE[field], Meanings())) - {None, "", "other"}
    # Damage is "slight" or "serious" too, but it is never "fatal".
    return len(found) >= 2 and (field != "severity" or "fatal" in found)
