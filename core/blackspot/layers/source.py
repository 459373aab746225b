"""A file being read as a layer: which column means what, and where its shapes lie on the Earth."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from functools import cache
from typing import Literal

import numpy as np
import pyarrow as pa
import shapely
from numpy.typing import NDArray

from blackspot.errors import ChoiceError, FileError
from blackspot.geo import systems
from blackspot.ingest import columns
from blackspot.ingest.columns import Text
from blackspot.ingest.values.numbers import read_numbers
from blackspot.layers.features import Features
from blackspot.layers.osm import tags
from blackspot.records.layers import Kind
from blackspot.records.spelling import folded, not_on_offer
from blackspot.shipped import shipped_toml

FlowsAre = Literal["hourly", "totals"]


@dataclass(frozen=True, kw_only=True)
class Options:
    """The user's choices for a layer. `columns` maps a meaning in data/layer-columns.toml to a header, or to ""."""

    kind: Kind | None = None
    crs: str | None = None
    columns: Mapping[str, str] = field(default_factory=dict)
    flows_are: FlowsAre | None = None
    synthetic: bool = False  # made up, and so owed to nobody, though it may be written in OpenStreetMap's tags


@cache
def usual_headers() -> dict[str, list[str]]:
    listed = shipped_toml("layer-columns.toml")
    return {meaning: [folded(header) for header in headers] for meaning, headers in listed.items()}


class Source:
    """Reads a file's columns by meaning. It records those that were `used`, and `notes` what was dropped or assumed."""

    def __init__(self, features: Features, options: Options, crs_of_crashes: str | None) -> None:
        self.features, self.options, self.name = features, options, features.name
        self.used: dict[str, str] = {}
        self.notes = list(features.notes)
        self.is_from_osm = tags.is_from_osm(features.columns)
        self.credit = tags.CREDIT if self.is_from_osm and not options.synthetic else ""
        self._crs_of_crashes = crs_of_crashes
        self._headers = {folded(re.sub(r"[(\[].*?[)\]]", "", header)): header for header in reversed(features.columns)}
        self._headers |= {folded(header): header for header in features.columns}
        if unknown := options.columns.keys() - usual_headers().keys():
            raise not_on_offer("meaning of a column", min(unknown), usual_headers())

    def headers(self, meaning: str) -> list[str]:
        """The headers that may have this meaning, the likeliest first."""
        if (given := self.options.columns.get(meaning)) is None:
            return list(dict.fromkeys(self._headers[key] for key in usual_headers()[meaning] if key in self._headers))
        if given and folded(given) not in self._headers:
            raise not_on_offer(f"column of {self.name} called", given, self.features.columns)
        return [self._headers[folded(given)]] if given else []

    def use(self, meaning: str, header: str) -> Text:
        self.used[meaning] = header
        return self.features.columns[header]

    def column(self, meaning: str) -> Text:
        """The column with this meaning; all null if the file has none."""
        headers = self.headers(meaning)
        return self.use(meaning, headers[0]) if headers else no_text(len(self.features))

    def numbers(self, meaning: str, *, large: bool = False) -> NDArray[np.float64]:
        return read_numbers(self.column(meaning), large=large)

    def needs(self, meaning: str, what: str, candidates: Iterable[str] = ()) -> ChoiceError:
        choices = ", ".join(list(candidates or self.features.columns)[:15])
        advice = f"Name it with --column {meaning}=HEADER, choosing from: {choices}." if choices else "Add one."
        return ChoiceError(f"It is not clear which column of {self.name} holds {what}. {advice}")

    def leave_out(self, rows: NDArray[np.bool_], reason: str) -> None:
        if rows.all():
            raise FileError(f"Nothing in {self.name} can be used: every row {reason}.")
        if count := int(rows.sum()):
            self.notes.append(f"{count:,} of {len(rows):,} rows left out: each {reason}.")

    def has_points(self) -> bool:
        return self.features.dimension == 0 or bool(self.headers("x") and self.headers("y"))

    def points(self, x: str = "x", y: str = "y") -> NDArray[np.object_]:
        """Points in WGS84, from two columns."""
        places = np.column_stack([self.numbers(x), self.numbers(y)])
        given = np.isfinite(places.sum(axis=1)) & (np.abs(places).sum(axis=1) > 0)
        return self._in_wgs84(only(shapely.points(places), given))

    def shapes(self) -> NDArray[np.object_]:
        """The shapes in WGS84; None for a row that has none."""
        if self.features.dimension < 0:
            return self.points()
        return self._in_wgs84(only(self.features.shapes, ~shapely.is_empty(self.features.shapes)))

    def _in_wgs84(self, shapes: NDArray[np.object_]) -> NDArray[np.object_]:
        if not len(corners := shapely.get_coordinates(shapes)):
            return shapes
        in_degrees = np.mean(np.abs(corners).max(axis=1) <= 180) > 0.5
        name = self.options.crs or self.features.crs or ("EPSG:4326" if in_degrees else self._crs_of_crashes)
        system = systems.system_named(name) if name else None
        if system is None or (system.is_geographic and not in_degrees):
            raise FileError(
                f"{self.name} is not in degrees, and does not name its coordinate system. "
                "Give its .prj file too, or name the system with --crs, as in EPSG:27700."
            )
        if not (self.options.crs or self.features.crs or in_degrees):
            self.notes.append(f"It names no coordinate system, so that of the crashes was used: {system.name}.")
        placed = shapely.transform(shapes, lambda xy: np.column_stack(systems.to_wgs84(xy[:, 0], xy[:, 1], system)))
        return only(placed, (np.abs(shapely.bounds(placed)) <= (180, 90, 180, 90)).all(axis=1))


def only(shapes: NDArray[np.object_], kept: NDArray[np.bool_]) -> NDArray[np.object_]:
    """Keep some of the shapes; the others become None."""
    return np.where(kept, shapes, np.array(None))


def no_text(rows: int) -> Text:
    return columns.text_column(pa.nulls(rows, pa.string()))


def texts(column: Text) -> NDArray[np.object_]:
    """A column as an array of strings, with "" for an empty cell."""
    return column.cast(pa.string()).fill_null("").to_numpy(zero_copy_only=False)
