"""The crashes while layers are joined to them."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from blackspot.ingest import columns
from blackspot.ingest.columns import Text
from blackspot.layers.codes import NONE, positions
from blackspot.layers.source import no_text
from blackspot.layers.tallies import Tallies
from blackspot.records.layers import Finding, Kind
from blackspot.records.version import Version
from blackspot.store.persistence import overlays

READ = (
    *("longitude", "latitude", "location_precision_m", "map_code", "link", "road_name", "road_class", "area"),
    *("year", "hour", "traffic_flow", "cross_street", "junction", "junction_offset"),
)


class Crashes:
    """The records as imported, and what the layers have added so far. Positions are NaN unless they are exact."""

    def __init__(self, version: Version, chosen: pa.Table | None = None, tallies: Tallies | None = None) -> None:
        self.version, self.table = version, overlays.crash_columns(version, READ, chosen)
        self.count, self.tallies = len(self.table), tallies or Tallies()
        self.total, self.decide = self.tallies.total, self.tallies.decide
        self.all = self.total("crashes", self.count)
        self.added: dict[str, pa.Array] = {}
        self.findings: dict[Kind, Finding] = {}
        coarse = self.numbers("location_precision_m") > 0
        self.longitude, self.latitude = (np.where(coarse, np.nan, self.numbers(n)) for n in ("longitude", "latitude"))
        self.square = self.good_link = np.broadcast_to(NONE, self.count)  # until a layer gives them

    def numbers(self, name: str) -> NDArray[np.float64]:
        if not self.version.has(name):
            return np.broadcast_to(np.nan, self.count)
        found: NDArray[np.float64] = self.table[name].cast(pa.float64()).to_numpy()
        return found

    def text(self, name: str) -> Text:
        return columns.text_column(self.table[name]) if self.version.has(name) else no_text(self.count)

    def coded(self, ids: NDArray[np.object_]) -> NDArray[np.intp]:
        """The link that each crash's link code or map code names."""
        link = positions(self.text("link"), ids)
        return np.where(link == NONE, positions(self.text("map_code"), ids), link)

    def put(self, name: str, values: pa.Array | NDArray[np.float64]) -> None:
        self.added[name] = pa.array(values, from_pandas=True) if isinstance(values, np.ndarray) else values

    def locate(self, rows: NDArray[np.intp], longitude: NDArray[np.float64], latitude: NDArray[np.float64]) -> None:
        """Give these crashes exact positions."""
        self.longitude[rows], self.latitude[rows] = longitude, latitude
        for name, values in (("longitude", longitude), ("latitude", latitude), ("location_precision_m", np.nan)):
            column = np.array(self.added[name] if name in self.added else self.numbers(name), float)
            column[rows] = values
            self.put(name, column)

    def replace(self, name: str, values: pa.Array | NDArray[np.float64]) -> list[str]:
        """If that changes any recorded value, they are all kept beside it, and a sentence says so."""
        self.put(name, values)
        if not self.version.has(name):
            return []
        recorded = self.table[name].combine_chunks()
        changed = pc.sum(pc.and_(recorded.is_valid(), pc.not_equal(recorded, self.added[name]).fill_null(True))).as_py()
        changed = self.total(f"changed {name}", changed or 0)
        if not self.decide(f"recorded_{name}", changed > 0):
            return []
        self.put(f"recorded_{name}", recorded)
        return [f"The source's own value differs for {changed:,} crashes, and is kept as the field recorded_{name}."]

    def tell(self, kind: Kind, sentences: list[str], **counts: int | np.integer) -> None:
        self.findings[kind] = Finding(sentences=tuple(sentences), counts={k: int(n) for k, n in counts.items()})

    def share(self, count: int | np.integer) -> str:
        percent = 1000 * count // max(self.all, 1) / 10  # rounded down, so that 100% means all
        return f"{count:,} of {self.all:,} crashes ({f'{percent:g}' if percent or not count else 'under 0.1'}%)"
