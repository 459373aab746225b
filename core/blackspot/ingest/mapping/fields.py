"""Reading one sheet into typed fields, as a profile's table directs."""

from collections.abc import Iterator
from dataclasses import dataclass, field

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from blackspot.ingest import columns, severity
from blackspot.ingest.columns import Text
from blackspot.ingest.mapping.cautions import cautions
from blackspot.ingest.mapping.personal import looks_personal
from blackspot.ingest.mapping.profile import DATE_FIELDS, MAPPABLE, PLACE_FIELDS, Profile, Table
from blackspot.ingest.reading.features import GEOMETRY
from blackspot.ingest.reading.sheet import Sheet
from blackspot.ingest.values import dates, places, times
from blackspot.ingest.values.categories import Meanings, read_categories, without_missing
from blackspot.ingest.values.numbers import in_kilometres, read_numbers
from blackspot.records.fields import FIELDS, WEEKDAYS, Field, field_named
from blackspot.records.spelling import folded

_LARGE = ("traffic_flow", "road_capacity")
_CASUALTY_COUNTS = (*severity.COUNTS, "casualty_count")
_NOT_COUNTED = (99, 999)
_MOST_CASUALTIES = 1000
_CLOCK_TEXTS = pa.array([f"{hour:02}:{minute:02}" for hour in range(24) for minute in range(60)])
_UNIT = r"(?i)\s*(?:km/?(?:hr?|u)|kph|mph|m|y|yrs?|years?|años|anys|anos|ans|jahre|anni|jaar)\.?$"


@dataclass
class Findings:
    """What there is to tell about the reading of one sheet. `unreadable` is field -> (rows, their cells)."""

    unreadable: dict[str, tuple[NDArray[np.intp], Text]] = field(default_factory=dict)
    left_out: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    needs_crs: bool = False


def read_fields(sheet: Sheet, table: Table, profile: Profile) -> tuple[dict[str, pa.Array], Findings]:
    """Known fields under their names, then the sheet's other columns as text."""
    reader = FieldReader(sheet, table, profile)
    readers = (reader.where, reader.when, reader.plain_fields, reader.other_columns)
    parts = columns.in_parallel(lambda read: {name: reader.keep(column) for name, column in read().items()}, readers)
    found = {name: column for part in parts for name, column in part.items()}
    if found.keys() & set(severity.FLAGS.values()):
        found = severity.with_flags_as_severity(found, len(sheet))
    reader.findings.notes.sort()  # the readers finish in any order
    reader.findings.notes += cautions(sheet, table, profile, reader.findings.unreadable.keys())
    return {name: column for name, column in found.items() if column.null_count < len(column)}, reader.findings


class FieldReader:
    def __init__(self, sheet: Sheet, table: Table, profile: Profile) -> None:
        self.sheet, self.profile, self.keep = sheet, profile, sheet.shelf.column
        self.alternatives = table.resolve(sheet.columns)
        self.findings = Findings()

    def meanings(self, name: str) -> Meanings:
        return Meanings(self.profile.values.get(name, {}), self.profile.patterns.get(name, {}), self.profile.missing)

    def raw(self, name: str) -> Text | None:
        for headers in self.alternatives.get(name, ()):
            column = columns.joined([self.sheet.columns[header] for header in headers])
            if column.null_count < len(column):
                return column
        return None

    def cells(self, name: str) -> Text | None:
        """A field that is not a category, after the profile's replacements, with “missing” cells emptied."""
        column = self.raw(name)
        return None if column is None else self._tidied(column, name)

    def _tidied(self, column: Text, name: str) -> Text:
        meanings = self.meanings(name)
        if meanings.values or meanings.patterns:
            return read_categories(column, Field(name, name), meanings)[0]
        return without_missing(column, meanings)

    def report(self, name: str, column: Text, rows: NDArray[np.bool_]) -> None:
        """Note the unreadable `rows`. A field may be read from several columns, and each row counts once."""
        if not rows.any():
            return
        cells = columns.rows_of(column, rows)
        positions = np.flatnonzero(rows)
        if name in self.findings.unreadable:
            earlier, earlier_cells = self.findings.unreadable[name]
            positions, first = np.unique(np.concatenate([earlier, positions]), return_index=True)
            cells = columns.rows_of(pa.concat_arrays([earlier_cells, cells]), first)
        self.findings.unreadable[name] = (positions, cells)

    def category(self, name: str) -> Text | None:
        if (column := self.raw(name)) is None:
            return None
        values, unreadable = read_categories(column, MAPPABLE.get(name) or field_named(name), self.meanings(name))
        self.report(name, column, unreadable)
        return values

    def numbers(self, name: str, *, lowest: float = 0, highest: float = 1e9) -> NDArray[np.float64] | None:
        column = self.cells(name)
        return None if column is None else self._numbers_in(column, name, lowest, highest)

    def _numbers_in(self, column: Text, name: str, lowest: float, highest: float) -> NDArray[np.float64]:
        if name == "kilometre_post":
            column = in_kilometres(column)
        numbers = read_numbers(column, large=name in _LARGE or name == "year")
        if np.isnan(numbers).sum() > column.null_count:
            bare = columns.recoded(column, pc.replace_substring_regex(column.dictionary, _UNIT, ""))
            numbers = read_numbers(bare, large=name in _LARGE or name == "year")
        sound = (numbers >= lowest) & (numbers <= highest)
        if MAPPABLE[name].kind == "integer":
            numbers = np.floor(numbers) if name.endswith("age") else numbers
            sound &= numbers == np.floor(numbers)
        if name in _CASUALTY_COUNTS:
            sound &= ~np.isin(numbers, _NOT_COUNTED)
        self.report(name, column, columns.filled(column) & ~sound & (numbers != -1))  # -1 is the usual "missing"
        return np.where(sound, numbers, np.nan)

    def whole_numbers(self, name: str, lowest: int, highest: int, absent: int) -> NDArray[np.int16] | None:
        numbers = self.numbers(name, lowest=lowest, highest=highest)
        return None if numbers is None else np.nan_to_num(numbers, nan=absent).astype(np.int16)

    def casualty_counts(self) -> dict[str, pa.Array]:
        """A count given in several columns is their sum."""
        sources = {
            name: max(self.alternatives[name], key=lambda own: any(len(self.sheet.columns[h].dictionary) for h in own))
            for name in _CASUALTY_COUNTS
            if name in self.alternatives
        }
        numbers = {
            header: self._numbers_in(self._tidied(self.sheet.columns[header], name), name, 0, _MOST_CASUALTIES)
            for name, headers in sources.items()
            for header in headers
        }
        # A column that never says 0 leaves its cells blank for nought, in rows where anyone at all was counted.
        counted = np.logical_or.reduce([~np.isnan(own) for own in numbers.values()])
        for header, own in numbers.items():
            if not (own == 0).any():
                own[counted & ~columns.filled(self.sheet.columns[header])] = 0
        found = {}
        for name, headers in sources.items():
            parts = np.array([numbers[header] for header in headers])
            total = np.nansum(parts, axis=0).astype(np.int32)
            found[name] = pa.array(total, mask=(total == 0) & np.isnan(parts).any(axis=0))
        return found

    def plain_fields(self) -> dict[str, pa.Array]:
        found = self.casualty_counts()
        for name in self.alternatives:
            if name in (*DATE_FIELDS, *PLACE_FIELDS, *_CASUALTY_COUNTS, "weekday", "time", "hour", "minute"):
                continue
            kind = MAPPABLE[name].kind if name in MAPPABLE else "category"
            if kind in ("integer", "number"):
                if (numbers := self.numbers(name)) is not None:
                    array = pa.array(numbers, from_pandas=True)
                    found[name] = self.keep(array.cast(pa.int32()) if kind == "integer" else array)
            elif (column := self.cells(name) if kind == "text" else self.category(name)) is not None:
                found[name] = self.keep(column)
        return found

    def other_columns(self) -> dict[str, pa.Array]:
        used = {header for alternatives in self.alternatives.values() for headers in alternatives for header in headers}
        keep, leave_out, ignore = (
            {*map(folded, names)} for names in (self.profile.keep, self.profile.leave_out, self.profile.ignore)
        )
        taken = {name.casefold() for name in (*MAPPABLE, *FIELDS, *self.alternatives)}
        found = {}
        for header, column in self.sheet.columns.items():
            key = folded(header)
            if header in GEOMETRY or (key not in keep and (header in used or key in ignore)):
                continue
            if key in leave_out or (key not in keep and looks_personal(header, column)):
                self.findings.left_out.append(header)
            elif header not in FIELDS or not FIELDS[header].derived:  # our own exports hold what we derive anyway
                name = f"{header.lstrip('_')} (source)" if header.casefold() in taken or header[0] == "_" else header
                found[name] = self.keep(without_missing(column, self.meanings(header)))
        return found

    def when(self) -> dict[str, pa.Array]:
        parts = np.zeros((len(self.sheet), 3), dtype=np.int16)
        if (years := self.whole_numbers("year", 0, 2200, -1)) is not None:
            parts[:, 0] = np.array([dates.full_year(year) for year in range(-1, 2201)])[years + 1]
        if (months := self.category("month")) is not None:
            parts[:, 1] = columns.spread(months, [int(month) for month in months.dictionary.to_pylist()], 0)
        if (days := self.whole_numbers("day", 1, 31, 0)) is not None:
            parts[:, 2] = days
        weekdays = np.zeros(len(parts), dtype=np.int16)
        if (named := self.category("weekday")) is not None:
            weekdays[:] = columns.spread(named, [WEEKDAYS.index(day) + 1 for day in named.dictionary.to_pylist()], 0)
        stamps = None
        if (column := self.cells("date")) is not None:
            read = dates.read_dates(
                column, self.sheet.name, fallback=self.profile.date_order, months=parts[:, 1], weekdays=weekdays
            )
            self.report("date", column, columns.filled(column) & (read.parts[:, 0] == 0))
            parts = np.where(read.parts[:, 1:2] > 0, read.parts, np.where(parts > 0, parts, read.parts))
            if columns.matching(column, r"^1\d{12}$").any():
                self.findings.notes.append("Dates are milliseconds since 1970, which may be in UTC, not local time.")
            stamps = read.times
        whole = dates.as_days(parts)
        if (column := self.cells("day")) is not None:
            self.report("date", column, (parts > 0).all(axis=1) & np.isnat(whole) & columns.filled(column))
        weekdays = np.where(np.isnat(whole), weekdays, dates.weekday_numbers(whole))
        return {
            "date": pa.array(whole, from_pandas=True),
            "year": pa.array(parts[:, 0].astype(np.int32), mask=parts[:, 0] == 0),
            "month": pa.array(parts[:, 1].astype(np.int32), mask=parts[:, 1] == 0),
            "weekday": Text.from_arrays(pa.array((weekdays - 1).astype(np.int32), mask=weekdays == 0), WEEKDAYS),
            **self._clock(stamps),
        }

    def _clock(self, stamps: Text | None) -> dict[str, pa.Array]:
        hour = minute = np.full(len(self.sheet), times.NONE, dtype=np.int32)
        for name, column in (("time", self.cells("time")), ("hour", self.cells("hour")), ("date", stamps)):
            if column is None:
                continue
            read = times.read_times(column)
            known = read.hour != times.NONE
            # A date that was saved as a timestamp says midnight in every row, or 23:00 once it is shifted to UTC.
            if (
                name == "date"
                and len(column.dictionary) <= 3
                and not read.minute[known].any()
                and (len(column) > 5 or not read.hour[known].any())
            ):
                continue
            self.report("time", column, columns.filled(column) & ~known & ~read.placeholder)
            if columns.matching(column, r"(?i)(?:z|utc|\+00(?::?00)?)$").any():
                self.findings.notes.append("Times are marked as UTC, and were taken as the local time as written.")
            hour, minute = (
                np.where(hour == times.NONE, read.hour, hour),
                np.where(hour == times.NONE, read.minute, minute),
            )
        if (minutes := self.whole_numbers("minute", 0, 59, times.NONE)) is not None:
            minute = np.where(minute == times.NONE, minutes, minute)
        clock = pa.array((hour * 60 + minute).astype(np.int32), mask=(hour < 0) | (minute < 0))
        return {"time": Text.from_arrays(clock, _CLOCK_TEXTS), "hour": pa.array(hour.astype(np.int32), mask=hour < 0)}

    def where(self) -> dict[str, pa.Array]:
        """Each row takes the first usable position of: the map file's geometry, degrees, one column, a grid."""
        longitude = latitude = np.full(len(self.sheet), np.nan)
        unreadable = []
        for xs, ys, title, in_degrees in self._coordinate_pairs():
            is_geometry = title == "geometry"
            crs = (self.sheet.crs if is_geometry else None) or self.profile.crs
            read = places.read_places(xs, ys, in_degrees=in_degrees, crs=crs, axes=self.profile.axes)
            lacking = np.isnan(longitude)
            if lacking.mean() > 0.5 or not np.isnan(read.longitude[lacking]).all():
                self.findings.notes += [f"The coordinates in {title} {note}." for note in read.notes]
                self.findings.needs_crs |= read.needs_crs
            longitude, latitude = (
                np.where(lacking, read.longitude, longitude),
                np.where(lacking, read.latitude, latitude),
            )
            if read.unreadable.any():
                unreadable.append((columns.joined([xs, ys]), read.unreadable))
            if not np.isnan(longitude).any():
                break
        for cells, rows in unreadable:
            self.report("longitude", cells, rows & np.isnan(longitude))
        return {"longitude": pa.array(longitude, from_pandas=True), "latitude": pa.array(latitude, from_pandas=True)}

    def _coordinate_pairs(self) -> Iterator[tuple[Text, Text, str, bool]]:
        if all(header in self.sheet.columns for header in GEOMETRY):
            yield self.sheet.columns[GEOMETRY[0]], self.sheet.columns[GEOMETRY[1]], "geometry", self.sheet.crs is None
        for names in (("longitude", "latitude"), ("position",), ("easting", "northing")):
            found = [without_missing(column, Meanings()) for name in names if (column := self.raw(name)) is not None]
            if len(found) == len(names):
                title = " and ".join(f"“{self.alternatives[name][0][0]}”" for name in names)
                xs, ys = found if len(found) == 2 else places.split_position(found[0])
                yield xs, ys, title, names[0] != "easting"
