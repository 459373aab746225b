"""Dates in any common spelling, whole or partial. If the day or the month could come first, the user is asked."""

import re
from dataclasses import dataclass
from datetime import date, timedelta
from functools import lru_cache
from typing import Literal

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from blackspot.errors import DecisionNeededError, FileError
from blackspot.ingest import columns
from blackspot.ingest.columns import Text
from blackspot.ingest.values.eras import BUDDHIST, NAMED_ERAS, REPUBLIC, Era, era_of
from blackspot.ingest.values.numbers import read_numbers
from blackspot.ingest.values.times import split_off_time
from blackspot.ingest.vocabulary import vocabulary, word_list
from blackspot.records.spelling import words

DateOrder = Literal["day-first", "month-first"]
# Every country that writes dates like 02.01.2017 puts the day first.
_DOTTED = re.compile(r"\d\d?\. ?\d\d?\. ?\d{4}\.?")
Parts = tuple[int, int, int]  # year, month, day; 0 for a part that is not known
_NO_DATE: Parts = (0, 0, 0)
_SPREADSHEET_EPOCH = date(1899, 12, 30)
_SERIALS = range(10_000, 80_000)  # 1927 to 2119
# Since 1970: seconds from 1989 to 2030, which leaves yyyymmddhh alone, or milliseconds.
_DAY_AND_HOUR = r"^((?:19|20)\d\d[01]\d[0-3]\d)([0-2]\d)$"
_EPOCH = r"^(?P<seconds>(?:[6-9]|1[0-8])\d{8})(?:\d{3})?(?:\.\d+)?$"
_YEAR_OF_AN_ERA = re.compile(
    rf"(?P<name>{'|'.join(NAMED_ERAS)})?\s*(?P<year>(?(name)\d{{1,3}}|1[0-4]\d))[年./-](\d\d?)(?:[./-](\d\d?))?"
)
_REPUBLIC_RUN_TOGETHER = re.compile(r"(1[0-4]\d)(0[1-9]|1[0-2])(\d\d)(?:\.0)?")


@dataclass(frozen=True)
class Dates:
    """The dates that were read from a column.

    `parts` has a row of (year, month, day) for each record. `order` is the one used where the spelling left it open,
    and `is_proved` says that the sheet itself showed it. `era` is one that the years were taken to be of, though they
    do not name it.
    """

    parts: NDArray[np.int16]
    times: Text | None
    era: Era | None = None
    order: DateOrder | None = None
    is_proved: bool = False


def read_dates(
    column: Text,
    origin: str,
    *,
    fallback: DateOrder | None = None,
    months: NDArray[np.int16] | None = None,
    weekdays: NDArray[np.int16] | None = None,
) -> Dates:
    """Read dates. `months` and `weekdays` (1 for Monday) may show if the day comes first; else `fallback` says."""
    column, times = split_off_time(_serials_as_text(column))
    texts = column.dictionary.to_pylist()
    readings = np.array([both_readings(text) for text in texts], dtype=np.int16).reshape(-1, 2, 3)
    rows = np.append(readings, np.zeros((1, 2, 3), np.int16), axis=0)
    codes = columns.codes(column)
    differs = (readings[:, 0] != readings[:, 1]).any(axis=1)
    era = _unnamed_era(texts, readings[:, :, 0].max(axis=1, initial=0))
    if not differs.any():
        return Dates(rows[:, 0][codes], times, era)
    _check_year_is_last(texts, origin)
    order = _proved_order(readings, texts, origin) or _order_from_other_columns(rows[codes], months, weekdays)
    if (order or fallback) is None:
        if all(_DOTTED.fullmatch(texts[i]) for i in np.flatnonzero(differs)):
            return Dates(rows[:, 0][codes], times, era)
        raise DecisionNeededError(
            f"In {origin}, dates such as {texts[int(np.argmax(differs))]} could have the day or the month first.",
            "date_order",
            {"day-first": "Day first (31/12/2024)", "month-first": "Month first (12/31/2024)"},
        )
    return Dates(rows[:, int((order or fallback) == "month-first")][codes], times, era, order or fallback, bool(order))


def _unnamed_era(texts: list[str], years: NDArray[np.int16]) -> Era | None:
    for text, year in zip(texts, years.tolist(), strict=True):
        if year and str(year) not in text and not text.startswith(tuple(NAMED_ERAS)):
            for number in re.findall(r"^1\d\d|25\d\d|26\d\d", text):
                if (era := era_of(int(number))) and int(number) + era.to_add == year:
                    return era
    return None


def _check_year_is_last(texts: list[str], origin: str) -> None:
    """A few days of each month, over dozens of years, is what yy/mm/dd looks like when the year is taken to be last."""
    found = [match for text in texts if (match := re.fullmatch(r"(\d\d?)\W(\d\d?)\W(\d\d)", text))]
    first, middle, last = ({int(match[i]) for match in found} for i in (1, 2, 3))
    if len(last) >= max(12, 3 * len(first)) and max(middle) <= 12 and 1 <= min(last) <= max(last) <= 31:
        raise FileError(
            f"In {origin}, dates such as {found[0][0]} seem to start with a two-digit year. "
            "Write the year in four digits."
        )


def _proved_order(readings: NDArray[np.int16], texts: list[str], origin: str) -> DateOrder | None:
    valid = readings[:, :, 0] > 0
    only_day, only_month = valid[:, 0] & ~valid[:, 1], valid[:, 1] & ~valid[:, 0]
    fewer, more = sorted((int(only_day.sum()), int(only_month.sum())))
    if fewer > 0.05 * more:
        raise FileError(
            f"{origin} mixes dates with the day first ({texts[int(np.argmax(only_day))]}) and with the month first "
            f"({texts[int(np.argmax(only_month))]}), so the others cannot be told apart. Write them all one way."
        )
    return None if not more else "day-first" if only_day.sum() == more else "month-first"


def _order_from_other_columns(
    readings: NDArray[np.int16], months: NDArray[np.int16] | None, weekdays: NDArray[np.int16] | None
) -> DateOrder | None:
    whole = readings[:, 0, 2] > 0
    for given, part in ((months, lambda parts: parts[:, 1]), (weekdays, lambda parts: weekday_numbers(as_days(parts)))):
        if given is not None:
            known = whole & (given > 0)
            day_first, month_first = (bool((part(readings[known, i]) == given[known]).all()) for i in (0, 1))
            if day_first != month_first:
                return "day-first" if day_first else "month-first"
    return None


def as_days(parts: NDArray[np.int16]) -> NDArray[np.datetime64]:
    """Whole dates; NaT where a part is lacking, or the month has no such day."""
    year, month, day = parts.astype(np.int64).T
    starts = np.arange("0000-01", "2201-02", dtype="datetime64[M]").astype("datetime64[D]")
    index = np.clip(year * 12 + month - 1, 0, len(starts) - 2)
    days = starts[index] + (day - 1)
    return np.where((year > 0) & (month > 0) & (day > 0) & (days < starts[index + 1]), days, np.datetime64("NaT"))


def as_parts(days: NDArray[np.datetime64]) -> NDArray[np.int16]:
    months = days.astype("datetime64[M]")
    year, month = np.divmod(months.astype(np.int64), 12)
    return np.column_stack([year + 1970, month + 1, (days - months).astype(np.int64) + 1]).astype(np.int16)


def weekday_numbers(days: NDArray[np.datetime64]) -> NDArray[np.int64]:
    """1 for Monday; 0 for NaT."""
    return np.where(np.isnat(days), 0, (days.astype(np.int64) + 3) % 7 + 1)


def full_year(year: int) -> int:
    """A year written in full, or 0 for a number that cannot be a year."""
    if 0 <= year < 100:
        return year + (2000 if year < 60 else 1900)
    return year if 1800 <= year <= 2200 else 0


@lru_cache(maxsize=8192)  # a column is read once to recognise it, and again to import it
def both_readings(text: str) -> tuple[Parts, Parts]:
    """The date if the day comes first, and if the month does. They are equal when the spelling leaves no doubt."""
    if match := _YEAR_OF_AN_ERA.fullmatch(text):
        text = f"{int(match['year']) + NAMED_ERAS.get(match['name'], REPUBLIC.to_add)}-{match[3]}-{match[4] or ''}"
    elif match := _REPUBLIC_RUN_TOGETHER.fullmatch(text):
        text = f"{int(match[1]) + REPUBLIC.to_add}-{match[2]}-{match[3]}"
    text = re.sub(r"(?<=\d{4})年", "-", text)
    tokens = re.findall(r"\d+|[^\W\d]+", " ".join(words(re.sub(r"(?<=\d)(?:Z|\+\d\d:?\d*)$|^(\d+)\.0$", r"\1", text))))
    numbers = [token for token in tokens if token.isdecimal()]
    names = [token for token in tokens if not token.isdecimal() and token not in word_list("date_filler")]
    month_of, weekday_of = vocabulary().values["month"], vocabulary().values["weekday"]
    months = [int(month_of[name]) for name in names if name in month_of]
    if any(name not in month_of and name not in weekday_of for name in names) or any(len(n) > 14 for n in numbers):
        return _NO_DATE, _NO_DATE
    if len(numbers) == 1 and not months:
        return _run_together(numbers[0])
    # "mar" is also a Tuesday, so it may stand beside three numbers. Any other month there leaves a number too many.
    if len(numbers) == 3 and any(name not in weekday_of for name in names):
        return _NO_DATE, _NO_DATE
    if len(numbers) == 1 and len(numbers[0]) < 4 and tokens[-1] != numbers[0]:
        return _NO_DATE, _NO_DATE  # 15-Jan is how a spreadsheet shows a date without its year
    if len(numbers) == 3 and len(numbers[0]) < 4:
        first, second, year = numbers
        return _checked(year, int(second), int(first)), _checked(year, int(first), int(second))
    year_first = bool(numbers) and len(numbers[0]) == 4
    others = [int(number) for number in (numbers[1:] if year_first else numbers[:-1])]
    rest = others if len(numbers) == 3 else months[-1:] + others
    if not numbers or len(rest) not in (1, 2) or not (months or year_first or len(numbers[-1]) == 4):
        return _NO_DATE, _NO_DATE
    parts = _checked(numbers[0] if year_first else numbers[-1], *rest)
    return parts, parts


def _run_together(digits: str) -> tuple[Parts, Parts]:
    if len(digits) == 4:
        return ((full_year(int(digits)) if digits[0] != "0" else 0, 0, 0),) * 2
    if len(digits) in (8, 12, 14) and digits[:2] in ("19", "20", "25") and int(digits[4:6]) <= 12:
        return (_checked(digits[:4], int(digits[4:6]), int(digits[6:8])),) * 2
    if len(digits) == 6 and digits[:2] in ("19", "20") and 1 <= int(digits[4:]) <= 12:
        return (_checked(digits[:4], int(digits[4:])),) * 2
    if len(digits) in (7, 8):
        digits = digits.zfill(8)
        first, second = int(digits[:2]), int(digits[2:4])
        return _checked(digits[4:], second, first), _checked(digits[4:], first, second)
    return _NO_DATE, _NO_DATE


def _checked(year_text: str, month: int, day: int | None = None) -> Parts:
    year = full_year(int(year_text)) if len(year_text) == 2 or (len(year_text) == 4 and year_text[0] != "0") else 0
    if len(year_text) == 4 and int(year_text) in BUDDHIST.years:
        year = int(year_text) + BUDDHIST.to_add
    try:
        date(year, month, 1 if day is None else day)
    except (ValueError, OverflowError):
        return _NO_DATE
    return year, month, day or 0


def _serials_as_text(column: Text) -> Text:
    """Spell out spreadsheet serial numbers, seconds or milliseconds since 1970, and yyyymmddhh(mm) as timestamps."""
    if pc.any(pc.match_substring_regex(column.dictionary[:1000], _EPOCH)).as_py():
        seconds = pc.struct_field(pc.extract_regex(column.dictionary, _EPOCH), "seconds").cast(pa.int64())
        in_utc = pc.binary_join_element_wise(seconds.cast(pa.timestamp("s")).cast(pa.string()), "Z", "")
        column = columns.recoded(column, pc.coalesce(in_utc, column.dictionary))
    if pc.any(pc.match_substring_regex(column.dictionary[:1000], _DAY_AND_HOUR)).as_py():
        # 99 is a minute that is not known.
        column = columns.recoded(column, pc.replace_substring_regex(column.dictionary, _DAY_AND_HOUR, r"\1 \2:99"))
    six_digits = columns.matching(column, r"^\d{6}(?:\.0)?$")
    year_and_month = columns.matching(column, r"^(?:19|20)\d\d(?:0[1-9]|1[0-2])(?:\.0)?$")
    if (six_digits & ~year_and_month).sum() > 0.05 * (len(column) - column.null_count):
        # Among these, 200112 is not December 2001, nor is 10215, which has lost its leading zero, a serial number.
        spelt = pc.replace_substring_regex(column.dictionary, r"^(\d\d?)(\d\d)(\d\d)(?:\.0)?$", r"\1/\2/\3")
        return columns.recoded(column, spelt)
    if not columns.matching(column, r"^(?:\d{5}(?:[.,]\d+)?|\d\d,\d{3}|\d{12,14})$").any():
        return column
    distinct = columns.Text.from_arrays(np.arange(len(column.dictionary), dtype=np.int32), column.dictionary)
    texts = column.dictionary.to_pylist()
    numbers = read_numbers(distinct, large=any(re.fullmatch(r"\d\d,\d{3}", text) for text in texts[:5]))
    for i, (text, number) in enumerate(zip(texts, numbers.tolist(), strict=True)):
        if match := re.fullmatch(r"((?:19|20)\d{6})(\d\d)(\d\d)(?:\d\d)?", text) if len(text) != 13 else None:
            texts[i] = "{} {}:{}".format(*match.groups())
        elif _SERIALS.start <= number < _SERIALS.stop or (len(text) in (12, 13) and text.isdecimal()):
            seconds = round(number * 86400 if number < _SERIALS.stop else number / 1000 + 25569 * 86400)
            day, minute = divmod((seconds + 1) // 60, 1440)
            texts[i] = f"{_SPREADSHEET_EPOCH + timedelta(days=day)} {minute // 60}:{minute % 60:02}"
            texts[i] += "" if number < _SERIALS.stop else "Z"
    return columns.recoded(column, texts)


def possible_parts(column: Text) -> NDArray[np.int16]:
    """For each row, its year, month and day if the day comes first, and if the month does."""
    column = split_off_time(_serials_as_text(column))[0]
    readings = [*map(both_readings, column.dictionary.to_pylist()), (_NO_DATE, _NO_DATE)]
    return np.array(readings, dtype=np.int16)[columns.codes(column)]


def readable(column: Text) -> NDArray[np.bool_]:
    """The rows that hold at least a month and year, whichever of the day and month comes first."""
    return possible_parts(column)[:, :, 1].max(axis=1) > 0
