"""The spots that a ranking chooses among, and the figures that it gives each."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import chain

import numpy as np
from numpy.typing import NDArray

from blackspot.records.selection import Selection
from blackspot.records.weights import SeverityWeights
from blackspot.spots.extents import StreetPlace
from blackspot.spots.find import Spot, SpotList
from blackspot.spots.street_places import StreetPlaces, required_places
from blackspot.store.queries.arrays import coded_table


@dataclass(frozen=True, eq=False)
class Candidates:
    """The spots to be ranked, which may share crashes. `found` is the method's own list, with its settings."""

    found: SpotList
    spots: tuple[Spot, ...]
    weights: SeverityWeights

    @cached_property
    def selection(self) -> Selection:
        """The selected crashes with their stored values, ungrouped. The filter still picks the same crashes."""
        return replace(self.found.selection, grouping=None)

    @cached_property
    def places(self) -> StreetPlaces:
        """In a list of junctions or sections, all of the network's."""
        return required_places(self.selection.version, self.found.method)

    @cached_property
    def rows(self) -> NDArray[np.intp]:
        """Each spot's row among `places`."""
        extents = (spot.extent for spot in self.spots)
        return np.array([self.places.rows[own.place_id] for own in extents if isinstance(own, StreetPlace)], np.intp)

    @cached_property
    def crashes(self) -> NDArray[np.intp]:
        return np.array([spot.crashes for spot in self.spots], dtype=np.intp)

    @cached_property
    def members(self) -> NDArray[np.int32]:
        """Each spot's crashes, one spot after another."""
        return np.fromiter(chain.from_iterable(spot.members for spot in self.spots), np.int32)

    def sums(self, crashes: NDArray[np.int32], values: NDArray) -> NDArray[np.float64]:
        """For each spot, the sum of the `values` that belong to its crashes. `crashes` may repeat."""
        own = np.bincount(crashes, values, self.members.max(initial=0) + 1)[self.members]
        return np.bincount(np.repeat(np.arange(len(self.spots)), self.crashes), own, len(self.spots)).astype(float)

    @cached_property
    def weighted(self) -> tuple[NDArray, NDArray]:
        """Each spot's severity-weighted score, and its variance."""
        if "severity" not in self.selection.variables:
            return self.crashes * self.weights.slight, self.crashes * self.weights.slight**2
        table = coded_table(self.selection.among(self.members), ["severity"])
        each = np.array([self.weights.of(severity) for severity in table.states[0]], dtype=float)[table.codes[:, 0]]
        return self.sums(table.crashes, each).round(6), self.sums(table.crashes, each**2)


@dataclass(frozen=True, eq=False)
class Measure:
    """What candidates are ranked on. One whose `value` is NaN cannot be ranked.

    The value has the standard deviation `sd`, and is skewed like a Poisson count of `events`. `columns` are further
    figures by key, and `note` says what a reader should know of this dataset's figures.
    """

    value: NDArray[np.float64]
    sd: NDArray[np.float64]
    events: NDArray
    columns: Mapping[str, NDArray] = field(default_factory=dict)
    note: str = ""
