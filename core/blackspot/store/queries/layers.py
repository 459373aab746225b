"""The map layers of a version, as arrays. What is returned is shared, so the caller must not change it."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from blackspot.arrays import Columns
from blackspot.errors import WorkspaceError
from blackspot.records.version import Version
from blackspot.store.persistence.integrity import checked
from blackspot.store.results import always_cached

ALL_DAY, EVERY_YEAR = -1, 0
# Minor roads are not counted every year. A count stands for this many years on either side.
COUNT_LASTS_YEARS = 3
LANDMARK_KINDS = ("signals", "crossing", "mini_roundabout", "school", "station", "neighbourhood", "place")


@dataclass(frozen=True, eq=False)
class Roads(Columns):
    """Road links, one a row. `lines` are LineStrings in WGS84.

    What the layer does not say is "" in text and NaN in numbers. `numbers` are such as "A58". `one_way` is 1 along
    the line, -1 against it and 0 for both ways. `level` is above 0 on a bridge and below 0 in a tunnel.
    """

    ids: NDArray[np.object_]
    names: NDArray[np.object_]
    classes: NDArray[np.object_]
    lines: NDArray[np.object_]
    length_m: NDArray[np.float64]
    numbers: NDArray[np.object_]
    limit_kmh: NDArray[np.float64]
    lanes: NDArray[np.float64]
    one_way: NDArray[np.float64]
    roundabout: NDArray[np.float64]  # 1 or 0
    level: NDArray[np.float64]


@dataclass(frozen=True, eq=False)
class Landmarks(Columns):
    """Points and outlines beside the streets, in WGS84. `kinds` are among LANDMARK_KINDS, and `names` may be ""."""

    kinds: NDArray[np.object_]
    names: NDArray[np.object_]
    shapes: NDArray[np.object_]


@dataclass(frozen=True, eq=False)
class Shapes(Columns):
    """Polygons in WGS84, each with a name of its own."""

    names: NDArray[np.object_]
    shapes: NDArray[np.object_]


def roads(version: Version) -> Roads | None:
    layer = version.layer("roads")
    return _roads(version.table(layer.table)) if layer else None


def landmarks(version: Version) -> Landmarks | None:
    layer = version.layer("landmarks")
    return _landmarks(version.table(layer.table)) if layer else None


def areas(version: Version) -> Shapes | None:
    layer = version.layer("areas")
    return _shapes(version.table(layer.table)) if layer else None


def squares(version: Version) -> Shapes | None:
    layer = version.layer("squares")
    return _shapes(version.table(layer.table)) if layer else None


def daily_flows(version: Version, years: Sequence[int]) -> NDArray[np.float64] | None:
    """Mean vehicles a day on each link of `roads` over those of `years` that have a flow; NaN where none has.

    Flows by time of day give a daily flow only if they cover all 24 hours.
    """
    links = roads(version)
    if links is None or version.layer("flows") is None:
        return None
    flows = read_table(version.table("link_flows"))
    sums, known = np.zeros(len(links)), np.zeros(len(links))
    for year in years or version.manifest.years or (EVERY_YEAR,):
        daily = hourly_flows(flows, len(links), year).sum(axis=1)
        sums += np.nan_to_num(daily)
        known += np.isfinite(daily)
    return sums / np.where(known, known, np.nan)


def hourly_flows(flows: pa.Table, links: int, year: int) -> NDArray[np.float64]:
    """Vehicles an hour as links × 24, from each link's nearest year in a table of link, year, hour and flow."""
    link, counted, hour, flow = (flows[name].to_numpy() for name in ("link", "year", "hour", "flow"))
    apart = np.where(counted == EVERY_YEAR, 0, np.abs(counted - year) + 0.5 * (counted > year))  # ties go to the past
    nearest = np.full(links, COUNT_LASTS_YEARS + 0.5)
    np.minimum.at(nearest, link, apart)
    used, all_day = apart == nearest[link], hour == ALL_DAY
    found = np.full((links, 24), np.nan)
    found[link[used & all_day]] = flow[used & all_day, None]
    found[link[used & ~all_day], hour[used & ~all_day]] = flow[used & ~all_day]
    return found


def read_table(path: Path) -> pa.Table:
    import pyarrow.parquet as pq

    try:
        with pq.ParquetFile(checked(path)) as file:
            return file.read()
    except (OSError, pa.ArrowInvalid) as error:
        raise WorkspaceError(f"A map layer cannot be read from {path}. Remove the layer, and add it again.") from error


@always_cached
def _roads(path: Path) -> Roads:
    return roads_from(read_table(path))


def roads_from(table: pa.Table) -> Roads:
    ids, names, classes, length_m = (table[name].to_numpy() for name in ("id", "name", "class", "length_m"))

    def column(name: str, unknown: object, kind: type) -> NDArray:
        return table[name].to_numpy().astype(kind) if name in table.column_names else np.full(len(ids), unknown, kind)

    measured = (column(name, np.nan, float) for name in ("limit_kmh", "lanes", "one_way", "roundabout", "level"))
    return Roads(ids, names, classes, _geometry(table), length_m, column("number", "", object), *measured)


@always_cached
def _landmarks(path: Path) -> Landmarks:
    return landmarks_from(read_table(path))


def landmarks_from(table: pa.Table) -> Landmarks:
    return Landmarks(table["kind"].to_numpy(), table["name"].to_numpy(), _geometry(table))


@always_cached
def _shapes(path: Path) -> Shapes:
    table = read_table(path)
    return Shapes(table["name"].to_numpy(), _geometry(table))


def _geometry(table: pa.Table) -> NDArray[np.object_]:
    import shapely  # pages of datasets without layers do not pay for it

    return shapely.from_wkb(table["shape"].to_numpy())
