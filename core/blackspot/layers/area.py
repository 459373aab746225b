"""The part of the Earth that a dataset's crashes cover, to which streets are cut."""

from dataclasses import dataclass

import numpy as np
import shapely
from numpy.typing import NDArray

from blackspot.records.version import Version
from blackspot.store.persistence import overlays

MARGIN_KM = 2
KM_A_DEGREE = 111.2
CELL = 0.1  # degrees


@dataclass(frozen=True, eq=False)
class Area:
    """A box round each group of crashes, with a margin, so that a stray crash far away adds only a small box.

    `boxes` has west, south, east and north in each row, and `crashes` says how many each holds.
    """

    boxes: NDArray[np.float64]
    crashes: NDArray[np.intp]

    def touches(self, shapes: NDArray[np.object_]) -> NDArray[np.bool_]:
        found = np.zeros(len(shapes), bool)
        found[shapely.STRtree(shapely.box(*self.boxes.T)).query(shapes)[0]] = True
        return found

    def cells_around(self) -> set[tuple[int, int]]:
        """The cells of the boxes and their neighbours, for a quick first test of one point of a shape."""
        spans = (self.boxes // CELL).astype(int).tolist()
        return {(x, y) for w, s, e, n in spans for x in range(w - 1, e + 2) for y in range(s - 1, n + 2)}


def area_of(version: Version, reach: int = 1) -> Area | None:
    """None if the records, as imported, have no positions."""
    crashes = overlays.crash_columns(version.as_imported(), ("longitude", "latitude"))
    if "longitude" not in crashes.column_names:
        return None
    located = crashes.select(["longitude", "latitude"]).drop_null()
    return area_around(located["longitude"].to_numpy(), located["latitude"].to_numpy(), reach)


def area_around(longitude: NDArray[np.float64], latitude: NDArray[np.float64], reach: int = 1) -> Area:
    """Crashes are in one group if their cells meet, when each is widened by `reach` cells on every side."""
    x, y = ((axis // CELL).astype(np.int32) for axis in (longitude, latitude))
    _, first, cell = np.unique(x * 10_000 + y, return_index=True, return_inverse=True)
    x, y = x[first], y[first]
    groups = shapely.get_parts(shapely.union_all(shapely.box(x - reach, y - reach, x + 1 + reach, y + 1 + reach)))
    group = shapely.STRtree(groups).nearest(shapely.points(x + 0.5, y + 0.5))[cell]
    boxes = np.tile([np.inf, np.inf, -np.inf, -np.inf], (len(groups), 1))
    for axis, values in enumerate((longitude, latitude)):
        np.minimum.at(boxes[:, axis], group, values)
        np.maximum.at(boxes[:, axis + 2], group, values)
    north = np.full(len(boxes), MARGIN_KM / KM_A_DEGREE)
    east = north / np.cos(np.radians(boxes[:, 1])).clip(0.1)
    return Area(boxes + np.column_stack([-east, -north, east, north]), np.bincount(group))
