"""Record linkage: deciding which rows belong to the same crash, by reference, date, time and place.

The rows of one reference are one crash if they are near each other in time and place. A reference that is used again
on another day, or in another place at another time, is another crash. A row that lacks its date or place goes with
the one crash that agrees with what it does say.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, fields, replace

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from blackspot.geo.distance import METRES_A_DEGREE, parallel_scale
from blackspot.ingest import columns
from blackspot.ingest.continuation import opening_rows
from blackspot.ingest.parts import Mask, whole
from blackspot.ingest.sites import SITE
from blackspot.ingest.spill import Spill

NO_CRASH, SEVERAL_CRASHES = -1, -2
BATCH_ROWS = 1 << 18
# Records of one reference are at one place within this distance, and on one day within these minutes across midnight.
NEAR_M, NEAR_MINUTES = 250, 60
# Within these minutes they are one crash wherever they lie, since a wrong coordinate is likelier than such a chance.
_SAME_MINUTES = 5
# What a spreadsheet leaves of a long reference, such as 1.50E+165. Many crashes may share it.
_RUINED = r"^\d(?:[.,]\d+)?[eE]\+\d+$"
# The key for a date is days since 1970, or else a year and month, each above its own offset.
_DAYS, _MONTHS = 10**5, 10**6
# The key for a time is an hour, or else minutes above this offset.
_MINUTES = 24
# The key for a place is its longitude and latitude in steps of about a metre, as one number.
_STEPS_A_DEGREE, _LATITUDES = 1e5, 2 * 10**7
_STEP_M = METRES_A_DEGREE / _STEPS_A_DEGREE
Numbers = NDArray[np.signedinteger]


@dataclass(frozen=True)
class MatchKeys:
    """What rows are matched to crashes by: each row's reference, date, time and place as numbers, or -1 for none."""

    reference: Numbers
    date: Numbers
    time: Numbers
    place: Numbers
    is_ruined: Mask
    continues: Mask
    site: Numbers

    @classmethod
    def of(cls, sheets: Sequence[pa.Table], continuing: Sequence[Mask | None], spill: Spill) -> "MatchKeys":
        """Read the keys from sheets. A continuation row takes those of the row that opens its crash."""
        continues = np.concatenate(
            [np.zeros(len(s), bool) if own is None else own for s, own in zip(sheets, continuing, strict=True)]
        )
        opening = opening_rows(continues) if continues.any() else slice(None)

        def key(read: Callable[[pa.Table], NDArray[np.float64]], kind: type[np.signedinteger]) -> Numbers:
            batches = (s[at : at + BATCH_ROWS] for s in sheets for at in range(0, len(s), BATCH_ROWS))
            found = np.concatenate([np.nan_to_num(read(rows), nan=-1).astype(kind) for rows in batches])
            return spill.numbers(found[opening])

        references, is_ruined = (spill.numbers(found[opening]) for found in _references(sheets))
        when = key(_dates, np.int32), key(_times, np.int16)
        has_sites = any(SITE in sheet.column_names for sheet in sheets)
        sites = key(lambda rows: _numbers(rows, SITE), np.int64) if has_sites else np.broadcast_to(-1, len(continues))
        return cls(references, *when, key(_places, np.int64), is_ruined, continues, sites)

    @classmethod
    def joined(cls, several: Sequence["MatchKeys"]) -> "MatchKeys":
        return cls(*(np.concatenate([getattr(one, field.name) for one in several]) for field in fields(cls)))

    def __getitem__(self, rows: slice | Mask | Numbers) -> "MatchKeys":
        return MatchKeys(*(getattr(self, field.name)[rows] for field in fields(self)))

    def days(self) -> Numbers:
        """Dates on one scale: a month with no day stands at its start."""
        year, month = np.divmod(self.date - _MONTHS, 100)
        months = ((year - 1970) * 12 + np.maximum(month - 1, 0)).astype("datetime64[M]")
        return np.where(self.date >= _MONTHS, months.astype("datetime64[D]").astype(np.int64) + _DAYS, self.date)

    def years(self) -> Numbers:
        return np.where(self.date >= 0, _year_of(self.days()), -1)

    def new_years(self) -> Numbers:
        """The year that begins, for the rows of its eve and of its first day."""
        tomorrow, yesterday = _year_of(self.date + 1), _year_of(self.date - 1)
        return np.where((self.date >= 0) & (self.date < _MONTHS) & (tomorrow != yesterday), tomorrow, -1)

    def moments_and_places(self) -> Numbers:
        """The time of day and the place as one number, for the rows that have a place."""
        return np.where(self.place >= 0, self.place * 2048 + self.time + 1, -1)

    def minutes(self) -> NDArray[np.float64]:
        """The moment, or NaN if the day or the minute is not known."""
        is_known = (self.date >= 0) & (self.date < _MONTHS) & (self.time >= _MINUTES)
        return np.where(is_known, self.date * 1440.0 + self.time, np.nan)

    def metres(self) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
        """Steps east and north, and NaN with no place. Those east are of true length only at the equator."""
        east, north = np.divmod(np.where(self.place >= 0, self.place, np.nan), _LATITUDES)
        return east * _STEP_M, north * _STEP_M


def _year_of(days: Numbers) -> Numbers:
    return (days - _DAYS).astype("datetime64[D]").astype("datetime64[Y]").astype(np.int64) + 1970


def without_decimal(references: columns.Text) -> columns.Text:
    """Remove the decimal that a spreadsheet adds when it writes the reference 12 as “12.0”."""
    if not pc.any(pc.ends_with(references.dictionary, ".0")).as_py():
        return references
    return columns.recoded(references, pc.replace_substring_regex(references.dictionary, r"^(\d+)\.0$", r"\1"))


def _numbers(rows: pa.Table, name: str) -> NDArray[np.float64]:
    if name not in rows.column_names:
        return np.full(rows.num_rows, np.nan)
    column = rows[name].cast(pa.int32()) if name == "date" else rows[name]
    return column.cast(pa.float64()).to_numpy()


def _dates(rows: pa.Table) -> NDArray[np.float64]:
    partial = _numbers(rows, "year") * 100 + np.nan_to_num(_numbers(rows, "month")) + _MONTHS
    return np.where(np.isnan(days := _numbers(rows, "date")), partial, days + _DAYS)


def _times(rows: pa.Table) -> NDArray[np.float64]:
    """Every sheet's times are positions in one list, of the minutes of a day."""
    hours = _numbers(rows, "hour")
    if "time" not in rows.column_names:
        return hours
    clock = columns.codes(whole(rows["time"]))
    return np.where(clock >= 0, clock + _MINUTES, hours)


def _places(rows: pa.Table) -> NDArray[np.float64]:
    """To about a metre, so that the same position written with more decimals is the same place."""
    east = np.round((_numbers(rows, "longitude") + 180) * _STEPS_A_DEGREE)
    return east * _LATITUDES + np.round((_numbers(rows, "latitude") + 90) * _STEPS_A_DEGREE)


def _references(sheets: Sequence[pa.Table]) -> tuple[Numbers, Mask]:
    """Each row's reference, and whether it is ruined."""
    own = {i: whole(sheet["crash_id"]) for i, sheet in enumerate(sheets) if "crash_id" in sheet.column_names}
    distinct = pa.chunked_array([column.dictionary for column in own.values()], pa.string())
    numbered = distinct.dictionary_encode().combine_chunks()
    texts = numbered.dictionary
    if pc.any(pc.starts_with(texts, "0")).as_py():
        numbered = columns.recoded(numbered, pc.replace_substring_regex(texts, *columns.BARE_NUMBER))
    numbers = dict(
        zip(own, np.split(columns.codes(numbered), np.cumsum([len(c) for c in distinct.chunks])), strict=False)
    )
    references = np.concatenate(
        [
            columns.spread(own[i], numbers[i], np.int32(-1)) if i in own else np.full(len(sheet), -1, np.int32)
            for i, sheet in enumerate(sheets)
        ]
    )
    is_ruined = np.zeros(len(numbered.dictionary) + 1, dtype=bool)
    if pc.any(pc.match_substring(texts, "+")).as_py():
        is_ruined[:-1] = pc.match_substring_regex(numbered.dictionary, _RUINED).to_numpy(zero_copy_only=False)
    return references, is_ruined[references]


def number_crashes(keys: MatchKeys, defining: NDArray[np.bool_], is_crash_row: NDArray[np.bool_]) -> Numbers:
    """Give each row its crash's number, in order of appearance. Only `defining` rows can start a new crash."""
    reference, keyed = keys.reference, keys.reference >= 0
    defining = defining & ~keys.continues
    known = np.zeros(reference.max() + 2, dtype=bool)
    known[reference[defining & keyed]] = True
    disputed = np.zeros_like(known)
    disputed[reference[defining & keys.is_ruined]] = True
    for key in (keys.date, keys.place):
        rows = np.flatnonzero(defining & keyed & (key >= 0))
        any_value = np.zeros(len(known), dtype=np.int64)
        any_value[reference[rows]] = key[rows]
        disputed[reference[rows][any_value[reference[rows]] != key[rows]]] = True

    crash = np.where(known[reference], reference, NO_CRASH)
    if len(rows := np.flatnonzero(disputed[reference])):
        crash[rows] = _tell_apart(
            _as_near_as_alike(keys[rows], defining[rows]), defining[rows], first_number=len(known)
        )
    if len(rows := np.flatnonzero(defining & ~keyed)):
        crash[rows] = _without_reference(keys, rows, is_crash_row[rows], first_number=len(known) + len(crash))
    if keys.continues.any():
        crash = crash[opening_rows(keys.continues)]
    found = pd.unique(crash[defining & (crash >= 0)])
    # The two spare places at the end are where NO_CRASH and SEVERAL_CRASHES point.
    renumbered = np.empty(max(crash.max(), 0) + 3, dtype=np.int32)
    renumbered[[NO_CRASH, SEVERAL_CRASHES]] = NO_CRASH, SEVERAL_CRASHES
    renumbered[found] = np.arange(len(found))
    return renumbered[crash]


def first_rows(crash: NDArray[np.integer], count: int, among: NDArray[np.bool_] | None = None) -> Numbers:
    """The first row of each of `count` crashes, or the number of rows if it has none."""
    rows = np.arange(len(crash)) if among is None else np.flatnonzero(among)
    first = np.full(count, len(crash))
    np.minimum.at(first, crash[rows], rows)
    return first


def _as_near_as_alike(keys: MatchKeys, defining: Mask) -> MatchKeys:
    """The same keys, but with one date and place for the rows of a reference that are near each other."""
    minutes, (east, north) = keys.minutes(), keys.metres()
    first_north = pd.Series(north).groupby(keys.reference).transform("first").to_numpy()
    east *= parallel_scale(first_north / METRES_A_DEGREE - 90)
    said = pd.DataFrame({"date": np.where(keys.date >= 0, keys.date, np.nan), "minutes": minutes})
    said = said.assign(east=east, north=north)
    said[~defining] = np.nan
    by_reference = said.groupby(keys.reference)
    span = by_reference.transform("max") - by_reference.transform("min")
    is_timed = (said["minutes"].notna() == said["date"].notna()).groupby(keys.reference).transform("all")
    is_one_day = ~(span["date"] > 0) | (is_timed & (span["minutes"] <= NEAR_MINUTES))
    is_one_place = ~(np.hypot(span["east"], span["north"]) > NEAR_M)
    # A clock that stands at midnight is a placeholder, and confirms nothing.
    is_one_moment = is_timed & (span["minutes"] <= _SAME_MINUTES)
    is_one_moment &= by_reference["minutes"].transform("max") % 1440 != _MINUTES
    is_one = ((is_one_day & is_one_place) | is_one_moment).to_numpy() & ~keys.is_ruined

    # The other references are used for several crashes, each of which may still have rows a little apart.
    date, place = np.where(is_one, 0, keys.date).astype(np.int64), np.where(is_one, 0, keys.place)
    if len(rows := np.flatnonzero(~is_one & (keys.date >= 0))):
        date[rows] = _occasions(keys[rows], minutes[rows])
    if len(rows := np.flatnonzero(~is_one & ~keys.is_ruined & (keys.date >= 0) & (keys.place >= 0))):
        rows = rows[np.bincount(date[rows])[date[rows]] > 1]
        spot = _split_at_gaps(_split_at_gaps(date[rows], north[rows]), east[rows])
        place[rows] = pd.Series(place[rows]).groupby(spot).transform("min")
    return replace(keys, date=date, place=place)


def _occasions(keys: MatchKeys, minutes: NDArray[np.float64]) -> Numbers:
    """A number from 1 for each day on which a reference is used, or for each minute if it is ruined."""
    order = np.lexsort((keys.date.astype(np.int64) * 2048 + keys.time, keys.reference))
    gap, is_ruined = np.diff(minutes[order]), keys.is_ruined[order][1:]
    is_other_day = np.diff(keys.date[order]) != 0
    is_new = np.where(is_ruined, is_other_day | (gap > 1), is_other_day & ~(gap <= NEAR_MINUTES))
    return _numbered_runs(order, is_new | (np.diff(keys.reference[order]) != 0))


def _split_at_gaps(group: Numbers, metres: NDArray[np.float64]) -> Numbers:
    order = np.lexsort((metres, group))
    return _numbered_runs(order, (np.diff(group[order]) != 0) | (np.diff(metres[order]) > NEAR_M))


def _numbered_runs(order: Numbers, is_new: Mask) -> Numbers:
    numbers = np.ones(len(order), dtype=np.int64)
    numbers[order[1:]] += np.cumsum(is_new)
    return numbers


def _tell_apart(keys: MatchKeys, defining: NDArray[np.bool_], first_number: int) -> Numbers:
    frame = pd.DataFrame({"reference": keys.reference, "date": keys.date, "place": keys.place})
    frame["crash"] = SEVERAL_CRASHES
    crashes = frame.iloc[:0]
    # The rows that say most come first; the others then match on what they have.
    for has_date, has_place in ((True, True), (True, False), (False, True), (False, False)):
        join_on = ["reference", *(["date"] if has_date else []), *(["place"] if has_place else [])]
        these = ((frame["date"] >= 0) == has_date) & ((frame["place"] >= 0) == has_place)
        if not these.any():
            continue
        new = frame[these & defining].drop_duplicates(join_on)
        fits = new[join_on].merge(crashes.drop_duplicates(join_on, keep=False), how="left", on=join_on)["crash"].notna()
        new = new[~fits.to_numpy()]
        new = new.assign(crash=first_number + len(crashes) + np.arange(len(new)))
        choices = pd.concat([crashes.drop_duplicates(join_on, keep=False), new])
        matched = frame.loc[these, join_on].merge(choices, how="left", on=join_on)["crash"]
        frame.loc[these, "crash"] = matched.fillna(SEVERAL_CRASHES).to_numpy(np.int64)
        crashes = pd.concat([crashes, new])
    return frame["crash"].to_numpy()


def _without_reference(keys: MatchKeys, rows: Numbers, is_crash_row: NDArray[np.bool_], first_number: int) -> Numbers:
    """People hurt at one time and place were in one crash. A row that is a crash is one, even if duplicated."""
    frame = pd.DataFrame({"date": keys.date[rows], "time": keys.time[rows], "place": keys.place[rows]})
    together = ((frame >= 0).all(axis=1).to_numpy() | (keys.site[rows] >= 0)) & ~is_crash_row
    frame["site"] = keys.site[rows]
    numbers = first_number + np.arange(len(rows))
    if together.any():
        numbers[together] = (
            pd.Series(numbers[together]).groupby([frame[c].to_numpy()[together] for c in frame]).transform("min")
        )
    says_nothing = (frame < 0).all(axis=1).to_numpy() & ~is_crash_row & (keys.reference >= 0).any()
    return np.where(says_nothing, NO_CRASH, numbers)
