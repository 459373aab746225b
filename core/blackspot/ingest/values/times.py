"""Times of day. An hour alone stays an hour: no minutes are made up for it."""

import re
import unicodedata
from dataclasses import dataclass

import numpy as np
import pyarrow.compute as pc
from numpy.typing import NDArray

from blackspot.ingest import columns
from blackspot.ingest.columns import Text

NONE = -1
_PLACEHOLDER = re.compile(r"-1|9{2,6}|(?:88|99)[:.]?(?:88|99)(?:[:.]?\d\d)?")
_HALF_DAY = re.compile(r"\s*(?:(?P<am>a\.?\s?m|π\.?\s?μ)|p\.?\s?m|μ\.?\s?μ)\.?$")
# A minus marks a time zone only after seconds: 08:00-09:00 is a span, and not eight o'clock.
_ZONE = r"z|utc|gmt|(?<=:\d\d:\d\d)-\d\d(?::?\d\d)?|(?:(?<=:\d\d)|(?<=\d\d\d))\+\d\d:?\d*"
_TRAILER = re.compile(rf"\s*(?:{_ZONE}|h|hs|hrs?|uhr|uur|u)\.?$")
_CLOCK = re.compile(r"(\d{1,2})\s*[:.,hu]\s*(\d{1,2})(?:\s*[:.m]\s*\d{1,2}(?:[.,]\d+)?)?")
_DECIMAL = re.compile(r"(\d{1,2})[.,](\d{1,20})")
_HOUR_RANGE = re.compile(r"(?:de )?(\d{1,2})(?:[:.]00){0,2}h?\s*(?:[-–]|to|a)\s*(\d{1,2})(?:[:.](00|59)(?::\d\d)?)?h?")
# A clock time after a date, as in 2015-03-01T08:05:00Z.
TIME_AFTER_DATE = (
    r"^(?P<date>\d{4}:\d\d:\d\d|[^:]{5,}?\d)(?:T|[\s,]+(?:[-\pL]+\s+)*|:)"
    r"(?P<time>\d{1,2}(?:[:h]\d\d|\s*[AaPp]\.?[Mm]).*)$"
)


@dataclass(frozen=True)
class Times:
    """For each row; NONE where that part is not known. `placeholder` marks values such as 99, which say so."""

    hour: NDArray[np.int8]
    minute: NDArray[np.int8]
    placeholder: NDArray[np.bool_]


def split_off_time(column: Text) -> tuple[Text, Text | None]:
    """The dates and the times of a column of timestamps. It is done in Arrow, as nearly every one is distinct."""
    texts = column.dictionary
    parts = pc.extract_regex(texts, TIME_AFTER_DATE)
    has_time = parts.is_valid()
    if not pc.any(has_time, min_count=0).as_py():
        return column, None
    seconds_and_western_zone = r"^(\d+:\d\d)(?::\d\d(?:[.,]\d+)?)?(?:-\d\d(?::?\d\d)?$)?"
    times = pc.replace_substring_regex(pc.struct_field(parts, "time"), seconds_and_western_zone, r"\1")
    dates = pc.if_else(has_time, pc.struct_field(parts, "date"), texts)
    return columns.recoded(column, dates), columns.recoded(column, pc.if_else(has_time, times, None))


def read_times(column: Text) -> Times:
    """What a bare number means is decided from the whole column: 8 is an hour among hours, and 00:08 beside 2335."""
    column = split_off_time(column)[1] or column
    texts = [_tidy(text) for text in column.dictionary.to_pylist()]
    dotted = [text for text in texts if "." in text]
    if all(re.fullmatch(r"[129]\.\d{3}", text) for text in dotted):  # 2305 with a thousands point
        texts = [text.replace(".", "") for text in texts]
    placeholders = [bool(_PLACEHOLDER.fullmatch(text)) for text in texts]
    telling = [text for text, placeholder in zip(texts, placeholders, strict=True) if not placeholder]
    digits, decimals = _digits_of_a_bare_number(telling), _meaning_of_decimals(telling)
    parts = [
        (NONE, NONE) if skip else _read(text, digits, decimals) for text, skip in zip(texts, placeholders, strict=True)
    ]
    hour, minute = np.array(parts, dtype=np.int8).reshape(-1, 2).T
    return Times(
        columns.spread(column, hour, NONE),
        columns.spread(column, minute, NONE),
        columns.spread(column, placeholders, False),
    )


def _tidy(text: str) -> str:
    text = _TRAILER.sub("", unicodedata.normalize("NFKC", text).lower())
    return re.sub(r"^(\d{1,2})[, '](\d{3})$", r"\1\2", re.sub(r"^(-?\d+)[.,]0$", r"\1", text))


def _digits_of_a_bare_number(texts: list[str]) -> int:
    """2 for hours, 4 for hhmm, 6 for hhmmss. A stray long value among many short ones does not decide."""
    lengths = [len(text) for text in texts if text.isdecimal()]
    if not lengths:
        return 2
    if sum(length > 4 for length in lengths) >= 0.3 * len(lengths):
        return 6
    beyond_hours = sum(len(text) > 2 or int(text) > 25 for text in texts if text.isdecimal())
    return 4 if beyond_hours > 0.15 * len(lengths) else 2


def _meaning_of_decimals(texts: list[str]) -> str:
    """Whether 0.35 is a spreadsheet's part of a day, 8.75 a decimal hour, or 8.45 a clock time."""
    found = [match for text in texts if (match := _DECIMAL.fullmatch(text))]
    if (
        found
        and all(int(match[1]) == 0 for match in found)
        and any(len(match[2]) > 2 or len(found) > 1 for match in found)
    ):
        return "day"
    unlike_minutes = sum(len(match[2]) > 2 or match[2][0] > "5" for match in found)
    return "hour" if unlike_minutes > 0.1 * len(found) else "clock"


def _read(text: str, digits: int, decimals: str) -> tuple[int, int]:
    if half := _HALF_DAY.search(text):
        clock = text[: half.start()]
        hour, minute = _read(clock, 4 if len(clock) > 2 else 2, "clock")
        if hour == NONE or (hour > 12 and half["am"]):
            return NONE, NONE
        return hour % 12 + (0 if half["am"] else 12), minute
    hour, minute = _parts(text, digits, decimals)
    if minute == 99:
        minute = NONE
    if not (0 <= hour < 24 or (hour == 24 and minute <= 0)) or minute > 59:
        return NONE, NONE
    return hour % 24, minute


def _parts(text: str, digits: int, decimals: str) -> tuple[int, int]:
    decimal = _DECIMAL.fullmatch(text)
    if decimal and decimals == "clock":
        return int(decimal[1]), int(decimal[2].ljust(2, "0"))
    if decimal or (text == "0" and decimals == "day"):
        seconds = round(float(text.replace(",", ".")) * (86400 if decimals == "day" else 3600))
        return divmod((seconds + 4) // 60, 60)  # a spreadsheet that shows four decimals is up to 4 s out
    if text.isdecimal() and len(text) <= 6:
        if digits == 2 and len(text) <= 2:
            return int(text), NONE
        return divmod(int(text) // (100 if digits == 6 else 1), 100) if digits > 2 else (NONE, NONE)
    if match := _CLOCK.fullmatch(text):
        return int(match[1]), int(match[2])
    if (match := _HOUR_RANGE.fullmatch(text)) and (int(match[2]) - int(match[1])) % 24 == (match[3] != "59"):
        return int(match[1]), NONE
    return NONE, NONE
