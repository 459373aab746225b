"""Telling which people or vehicles were in one crash, where a file has no reference and lacks times or coordinates."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from blackspot.ingest import columns
from blackspot.ingest.columns import Text
from blackspot.ingest.mapping.profile import DATE_FIELDS, PLACE_FIELDS
from blackspot.ingest.reading.features import GEOMETRY
from blackspot.ingest.reading.sheet import Sheet
from blackspot.ingest.values.times import split_off_time
from blackspot.ingest.vocabulary import fields_for_header

SITE = "_site"
_PLACE_NAMES = {"position", "area", "road_name", "cross_street", "kilometre_post", "map_code", "link"}
# The share of crashes that may meet another by chance, and how many times as often the rows must repeat.
_MOST_CHANCE, _OVER_CHANCE = 0.02, 5


@dataclass(frozen=True)
class Sites:
    """A number that is equal for rows of one crash, or -1; the headers that tell; and how many rows say too little."""

    numbers: NDArray[np.int64]
    headers: list[str]
    untold: int


def shared_sites(sheet: Sheet, mapped: Mapping[str, Iterable[str]]) -> Sites | None:
    """Group the rows that lack a time or coordinates by their day and by all else that says when and where.

    It is None unless such rows repeat far more often than different crashes would coincide, which is judged from how
    often their time and place recur on other days.
    """

    def headers(fields: Iterable[str]) -> list[str]:
        return [header for field in fields for header in mapped.get(field, ())]

    if "crash_id" in mapped or not mapped.keys() & {"date", "day"}:
        return None
    days, clocks = zip(*(split_off_time(sheet.columns[header]) for header in headers(DATE_FIELDS)), strict=True)
    timed, placed = headers(("time", "hour", "minute")), headers(PLACE_FIELDS)
    placed += [header for header in GEOMETRY if header in sheet.columns]
    named = headers(sorted(_PLACE_NAMES)) + [h for h in sheet.columns if fields_for_header(h).keys() & _PLACE_NAMES]
    times = [clock for clock in clocks if clock is not None] + [sheet.columns[header] for header in timed]
    places, names = ([sheet.columns[header] for header in own] for own in (placed, named))
    is_told = _any_filled(days) & _any_filled(times + places + names)
    is_open = is_told & ~(_any_filled(times) & _any_filled(places))
    if not np.any(is_open):
        return None
    rows = pd.DataFrame({"day": _hashed(days), "site": _hashed(times + places + names)})
    crashes = rows[is_open].drop_duplicates()
    other_days = rows["day"].nunique() - 1
    chance = (crashes.groupby("site")["day"].transform("size").mean() - 1) / 2 / other_days if other_days else 1
    if chance > _MOST_CHANCE or np.sum(is_open) / len(crashes) - 1 <= max(_MOST_CHANCE, _OVER_CHANCE * chance):
        return None
    # A double holds 52 bits exactly.
    numbers = ((rows["day"] ^ rows["site"]).to_numpy() >> np.uint64(12)).astype(np.int64)
    return Sites(np.where(is_open, numbers, -1), list(dict.fromkeys(timed + placed + named)), int(np.sum(~is_told)))


def _any_filled(cells: Iterable[Text]) -> NDArray[np.bool_]:
    return np.asarray(np.any([columns.filled(column) for column in cells], axis=0))


def _hashed(cells: Iterable[Text]) -> NDArray[np.uint64]:
    frame = pd.DataFrame({i: column.to_pandas() for i, column in enumerate(cells)})
    return np.asarray(pd.util.hash_pandas_object(frame, index=False))
