"""The crash records and patterns that all site sheets draw on, read and tested once."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from blackspot.records.fields import UNKNOWN
from blackspot.records.selection import Selection
from blackspot.sites.counts import SiteGeometry, counted
from blackspot.spots.find import Spot, SpotList
from blackspot.spots.patterns import Pattern, find_patterns, rows_of
from blackspot.stats.coded_table import CodedTable
from blackspot.store.queries.arrays import coded_table, precise_points
from blackspot.store.queries.listing import first_records
from blackspot.store.results import always_cached, cached

Rows = NDArray[np.intp]
RECORD_FIELDS = ("crash_id", "date", "time", "year", "month", "weekday", "hour", "severity", "longitude", "latitude")


@dataclass(frozen=True, eq=False)
class SheetData:
    """The data for a list of black spots and the `geometries` of sites, the kept ones first. It is computed lazily."""

    spot_list: SpotList
    geometries: tuple[SiteGeometry, ...]

    @cached_property
    def stored(self) -> Selection:
        """The list's Selection with its values as they are stored, whatever the grouping."""
        return replace(self.spot_list.selection, grouping=None)

    @cached_property
    def kept(self) -> tuple[Spot, ...]:
        return counted(self.stored, self.geometries)

    @cached_property
    def _in_any(self) -> Selection:
        return self.stored.among(sorted({crash for s in (*self.spot_list.spots, *self.kept) for crash in s.members}))

    @cached_property
    def _numbered(self) -> CodedTable:
        """The rows of `table`, which is slow to read and which not every view needs."""
        return coded_table(self._in_any, [])

    @property
    def crashes(self) -> NDArray[np.int32]:
        """The numbers of the crashes of all spots and sites, in the order of `table` and `records`."""
        return self._numbered.crashes

    @cached_property
    def table(self) -> CodedTable:
        return coded_table(self._in_any, self.stored.countable)

    @cached_property
    def records(self) -> pa.Table:
        """The crash records. One known only to a map square has no coordinates here."""
        records = first_records(self._in_any, len(self.crashes), RECORD_FIELDS)
        if self.stored.version.has("location_precision_m"):
            exact = np.isin(self.crashes, precise_points(self._in_any).crashes)
            for axis in ("longitude", "latitude"):
                records = records.set_column(RECORD_FIELDS.index(axis), axis, pc.if_else(exact, records[axis], None))
        return records

    @cached_property
    def columns(self) -> dict[str, int]:
        return {field.name: column for column, field in enumerate(self.table.fields)}

    @cached_property
    def spot_rows(self) -> tuple[Rows, ...]:
        return tuple(map(self.rows_of, self.spot_list.spots))

    def rows_of(self, spot: Spot) -> Rows:
        return rows_of(self._numbered, spot)

    def commonest(self, name: str, rows: Rows) -> str | None:
        if name not in self.columns:
            return None
        states = self.table.states[self.columns[name]]
        counts = np.bincount(self.table.codes[rows, self.columns[name]])[: len(states) - (UNKNOWN in states[-1:])]
        return states[counts.argmax()] if counts.any() else None

    def having(self, name: str, values: Iterable[str], rows: Rows) -> NDArray[np.bool_]:
        wanted, column = set(values), self.columns[name]
        return np.array([state in wanted for state in self.table.states[column]], bool)[self.table.codes[rows, column]]

    def listed_as(self, spot: Spot) -> Spot | None:
        """The spot of the list that has exactly these crashes."""
        return next((listed for listed in self.spot_list.spots if listed.members == spot.members), None)

    def patterns_of(self, spot: Spot) -> tuple[Pattern, ...]:
        """A spot's patterns: those of the Black spots page, unless it is a kept site that is not in the list."""
        tested = self._listed_patterns if self.listed_as(spot) else self._kept_patterns
        return tested.get(spot.members, ())

    @cached_property
    def _listed_patterns(self) -> dict[tuple[int, ...], tuple[Pattern, ...]]:
        return _by_members(self.spot_list)

    @cached_property
    def _kept_patterns(self) -> dict[tuple[int, ...], tuple[Pattern, ...]]:
        """Sites are kept for their crashes, so they face as strict a test: they join the list, in place of the spots
        that they overlap."""
        sites = [spot for spot in self.kept if spot.members and not self.listed_as(spot)]
        taken = {crash for spot in sites for crash in spot.members}
        spots = [*(spot for spot in self.spot_list.spots if taken.isdisjoint(spot.members)), *sites]
        ranked = tuple(replace(spot, rank=rank) for rank, spot in enumerate(spots, start=1))
        return _by_members(replace(self.spot_list, spots=ranked))


def _by_members(spot_list: SpotList) -> dict[tuple[int, ...], tuple[Pattern, ...]]:
    found = cached(find_patterns, spot_list)
    return {spot.members: tuple(p for p in found if p.spot == spot.rank) for spot in spot_list.spots}


sheet_data = always_cached(SheetData)
