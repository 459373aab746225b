"""Which rows belong to which crash.

One reference with different dates or places is different crashes. A row that lacks its date or place goes with the
one crash that agrees with what it does say.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from blackspot.ingest import columns
from blackspot.ingest.parts import whole
from blackspot.ingest.shelf import Shelf

NO_CRASH, SEVERAL_CRASHES = -1, -2
BATCH_ROWS = 1 << 18
Numbers = NDArray[np.signedinteger]


@dataclass(frozen=True)
class Clues:
    """For each row: a number for its reference, date, time and place, each -1 where it has none."""

    reference: Numbers
    date: Numbers
    time: Numbers
    place: Numbers

    @classmethod
    def of(cls, sheets: Sequence[pa.Table], shelf: Shelf) -> "Clues":
        def clue(read: Callable[[pa.Table], NDArray[np.float64]], kind: type[np.signedinteger]) -> Numbers:
            batches = (s[at : at + BATCH_ROWS] for s in sheets for at in range(0, len(s), BATCH_ROWS))
            return shelf.numbers(np.concatenate([np.nan_to_num(read(rows), nan=-1).astype(kind) for rows in batches]))

        references = shelf.numbers(_references(sheets))
        return cls(references, clue(_dates, np.int32), clue(_times, np.int16), clue(_places, np.int64))


def _numbers(rows: pa.Table, name: str) -> NDArray[np.float64]:
    if name not in rows.column_names:
        return np.full(rows.num_rows, np.nan)
    column = rows[name].cast(pa.int32()) if name == "date" else rows[name]
    return column.cast(pa.float64()).to_numpy()


def _dates(rows: pa.Table) -> NDArray[np.float64]:
    partial = _numbers(rows, "year") * 100 + np.nan_to_num(_numbers(rows, "month")) + 10**6
    return np.where(np.isnan(days := _numbers(rows, "date")), partial, days + 10**5)


def _times(rows: pa.Table) -> NDArray[np.float64]:
    """Every sheet's times are positions in one list, of the minutes of a day."""
    hours = _numbers(rows, "hour")
    if "time" not in rows.column_names:
        return hours
    clock = columns.codes(whole(rows["time"]))
    return np.where(clock >= 0, clock + 24, hours)


def _places(rows: pa.Table) -> NDArray[np.float64]:
    """To about a metre, so that the same position written with more decimals is the same place."""
    return np.round((_numbers(rows, "longitude") + 180) * 1e5) * 2e7 + np.round((_numbers(rows, "latitude") + 90) * 1e5)


def _references(sheets: Sequence[pa.Table]) -> Numbers:
    own = {i: whole(sheet["crash_id"]) for i, sheet in enumerate(sheets) if "crash_id" in sheet.column_names}
    distinct = pa.chunked_array([column.dictionary for column in own.values()], pa.string())
    numbered = distinct.dictionary_encode().combine_chunks()
    texts = numbered.dictionary
    if pc.any(pc.or_(pc.starts_with(texts, "0"), pc.ends_with(texts, ".0"))).as_py():
        numbered = columns.recoded(numbered, pc.replace_substring_regex(texts, *columns.BARE_NUMBER))
    numbers = dict(
        zip(own, np.split(columns.codes(numbered), np.cumsum([len(c) for c in distinct.chunks])), strict=False)
    )
    return np.concatenate(
        [
            columns.spread(own[i], numbers[i], np.int32(-1)) if i in own else np.full(len(sheet), -1, np.int32)
            for i, sheet in enumerate(sheets)
        ]
    )


def number_crashes(clues: Clues, defining: NDArray[np.bool_], is_crash_row: NDArray[np.bool_]) -> Numbers:
    """Each row's crash, numbered in order of appearance. Only `defining` rows can bring a crash into being."""
    reference, keyed = clues.reference, clues.reference >= 0
    known = np.zeros(reference.max() + 2, dtype=bool)
    known[reference[defining & keyed]] = True
    disputed = np.zeros_like(known)
    for clue in (clues.date, clues.place):
        rows = np.flatnonzero(defining & keyed & (clue >= 0))
        any_value = np.zeros(len(known), dtype=np.int64)
        any_value[reference[rows]] = clue[rows]
        disputed[reference[rows][any_value[reference[rows]] != clue[rows]]] = True

    crash = np.where(known[reference], reference, NO_CRASH)
    if len(rows := np.flatnonzero(disputed[reference])):
        crash[rows] = _tell_apart(clues, rows, defining[rows], first_number=len(known))
    if len(rows := np.flatnonzero(defining & ~keyed)):
        crash[rows] = _without_reference(clues, rows, is_crash_row[rows], first_number=len(known) + len(crash))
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


def _tell_apart(clues: Clues, rows: Numbers, defining: NDArray[np.bool_], first_number: int) -> Numbers:
    frame = pd.DataFrame({"reference": clues.reference[rows], "date": clues.date[rows], "place": clues.place[rows]})
    frame["crash"] = SEVERAL_CRASHES
    crashes = frame.iloc[:0]
    # The rows that say most come first; the others then match on what they have.
    for has_date, has_place in ((True, True), (True, False), (False, True), (False, False)):
        keys = ["reference", *(["date"] if has_date else []), *(["place"] if has_place else [])]
        these = ((frame["date"] >= 0) == has_date) & ((frame["place"] >= 0) == has_place)
        new = frame[these & defining].drop_duplicates(keys)
        fits = new[keys].merge(crashes.drop_duplicates(keys, keep=False), how="left", on=keys)["crash"].notna()
        new = new[~fits.to_numpy()]
        new = new.assign(crash=first_number + len(crashes) + np.arange(len(new)))
        choices = pd.concat([crashes.drop_duplicates(keys, keep=False), new])
        matched = frame.loc[these, keys].merge(choices, how="left", on=keys)["crash"]
        frame.loc[these, "crash"] = matched.fillna(SEVERAL_CRASHES).to_numpy(np.int64)
        crashes = pd.concat([crashes, new])
    return frame["crash"].to_numpy()


def _without_reference(clues: Clues, rows: Numbers, is_crash_row: NDArray[np.bool_], first_number: int) -> Numbers:
    """People hurt at one time and place were in one crash. A row that is a crash is one, even if it has a twin."""
    frame = pd.DataFrame({"date": clues.date[rows], "time": clues.time[rows], "place": clues.place[rows]})
    together = (frame >= 0).all(axis=1).to_numpy() & ~is_crash_row
    numbers = first_number + np.arange(len(rows))
    if together.any():
        numbers[together] = (
            pd.Series(numbers[together]).groupby([frame[c].to_numpy()[together] for c in frame]).transform("min")
        )
    says_nothing = (frame < 0).all(axis=1).to_numpy() & ~is_crash_row & (clues.reference >= 0).any()
    return np.where(says_nothing, NO_CRASH, numbers)
