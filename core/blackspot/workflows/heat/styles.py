"""The four ways of mapping crashes. Each measures a Selection on a geometry that does not depend on the Selection,
so that two maps, or the same map at two hours, can share a scale."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar, Protocol

import numpy as np
import pandas as pd
import pydeck
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from blackspot.charts import heat, maps
from blackspot.charts.heat import Scale
from blackspot.disclosure import FEWEST
from blackspot.errors import ChoiceError
from blackspot.geo.boxes import Bounds, box_around
from blackspot.geo.grids import Hexagons, Pixels
from blackspot.records.selection import Selection
from blackspot.records.version import Version
from blackspot.records.weights import SeverityWeights
from blackspot.spots.names import coordinates_of, name_at
from blackspot.store.casualties import their_crashes
from blackspot.store.queries import binning, layers
from blackspot.store.queries.arrays import LOCATED
from blackspot.store.queries.cells import cells_of_size, within

KERNEL_REACH = 4  # standard deviations
PIXELS_A_DEVIATION = 2
_MOST_CORNERS, _MOST_POLYGONS, _MOST_LABELS = 25_000, 5000, 40
Words = Callable[[float], str]


def metres(size_m: float) -> str:
    return f"{size_m / 1000:g} km" if size_m >= 1000 else f"{size_m:g} m"


@dataclass(frozen=True, eq=False)
class Measured:
    """A Selection's values on a map. `draw` takes them as shown, their scale and unit; `peak` names the highest."""

    values: NDArray
    table: pd.DataFrame
    peak: str | None
    draw: Callable[[NDArray, Scale, Words], list[pydeck.Layer]]


class Style(Protocol):
    """A way of mapping crashes. `per` completes its unit, and `drawn` is the SQL test for a crash that it can map."""

    power: ClassVar[float] = 0.5
    palest: ClassVar[float] = 0

    @property
    def per(self) -> str: ...

    @property
    def drawn(self) -> str: ...

    def measure(self, crashes: Selection, weights: SeverityWeights) -> Measured: ...

    def highest_in_an_hour(self, crashes: Selection, weights: SeverityWeights) -> float: ...


def _near(crashes: Selection, longitude: float, latitude: float, reach_m: float) -> str | None:
    at = float(longitude), float(latitude)
    name = name_at(crashes, *at, reach_m).name
    return None if name.endswith(coordinates_of(*at)) else f"around {name}"


@dataclass(frozen=True)
class Smooth(Style):
    """A Gaussian kernel density, in weight a square kilometre, with a standard deviation of `size_m`."""

    frame: Bounds
    size_m: int
    per: ClassVar[str] = "per km²"

    @property
    def drawn(self) -> str:
        return within(self.frame)

    def pixels(self, a_deviation: int = PIXELS_A_DEVIATION) -> Pixels:
        west, south, east, north = self.frame
        margin_m = KERNEL_REACH * self.size_m
        low, high = box_around(west, south, margin_m), box_around(east, north, margin_m)
        return Pixels((low[0], max(low[1], -85), high[2], min(high[3], 85)), self.size_m / a_deviation)

    def least_told(self) -> float:
        """The density that fewer than FEWEST crashes cannot make, even at one point."""
        return (FEWEST - 0.5) / (2 * math.pi * (self.size_m / 1000) ** 2)

    def of_crashes(self, selection: Selection) -> NDArray[np.float32]:
        """The density of the crashes behind whatever is counted, which is what `least_told` is about."""
        return self.density(their_crashes(selection))

    def density(self, selection: Selection) -> NDArray[np.float32]:
        """The density of whatever is counted, with every severity weighing one."""
        grid = self.pixels()
        return self._smoothed(binning.on_grid(selection, grid, SeverityWeights(1, 1, 1)), grid)

    def measure(self, crashes: Selection, weights: SeverityWeights) -> Measured:
        grid = self.pixels()
        sums = binning.on_grid(crashes, grid, weights)
        density = self._smoothed(sums, grid)
        up, across = divmod(int(density.argmax()), density.shape[1])
        at = float(grid.longitude(across + 0.5)), float(grid.latitude(up + 0.5))
        of_crashes = self.of_crashes(crashes) if crashes.counts_casualties else density
        peak = _near(crashes, *at, self.size_m) if of_crashes[up, across] >= self.least_told() else None
        places = {"longitude": grid.longitude(sums["across"] + 0.5), "latitude": grid.latitude(sums["up"] + 0.5)}
        table = pd.DataFrame(places).round(5).assign(weight=sums["weight"])
        return Measured(
            density, table, peak, lambda values, scale, _: [heat.image_layer(heat.heat_png(values, scale), grid.bounds)]
        )

    def highest_in_an_hour(self, crashes: Selection, weights: SeverityWeights) -> float:
        """An estimate, from pixels twice as wide, which makes the 24 surfaces eight times as quick."""
        grid = self.pixels(1)
        hours = binning.on_grid(crashes, grid, weights, hourly=True).groupby("hour")
        return max((float(self._smoothed(sums, grid).max()) for _, sums in hours), default=0)

    def _smoothed(self, sums: pd.DataFrame, grid: Pixels) -> NDArray[np.float32]:
        """Pixels shrink on the ground towards the poles, so each row has a kernel of its own."""
        (rows, columns), area_km2 = grid.shape, grid.area_km2().astype(np.float32)[:, None]
        deviations = self.size_m / 1000 / np.sqrt(area_km2)
        reach = round(KERNEL_REACH * float(deviations.max()))
        steps = np.arange(-reach, reach + 1)
        kernels = np.exp(-0.5 * (steps / deviations) ** 2, dtype=np.float32)
        kernels /= kernels.sum(axis=1, keepdims=True)
        plane = np.zeros((rows, columns + 2 * reach), np.float32)
        up, across, weight = (sums[name].to_numpy() for name in ("up", "across", "weight"))
        kept = (up >= 0) & (up < rows) & (across >= 0) & (across < columns)
        plane[up[kept], across[kept] + reach] = weight[kept]
        sideways = np.einsum("rcs,rs->rc", sliding_window_view(plane, len(steps), axis=1), kernels)
        from scipy.sparse import dia_array  # late, since the briefing's first findings would wait for it

        return dia_array((kernels.T, steps), shape=(rows, rows)).tocsr() @ sideways / area_km2


@dataclass(frozen=True)
class Hexagonal(Style):
    grid: Hexagons
    drawn: ClassVar[str] = LOCATED

    @property
    def per(self) -> str:
        return f"per hexagon {metres(self.grid.width_m)} wide"

    def measure(self, crashes: Selection, weights: SeverityWeights) -> Measured:
        sums = binning.on_grid(crashes, self.grid, weights).sort_values(["weight", "up", "across"])
        across, up, weight = (sums[name].to_numpy() for name in ("across", "up", "weight"))
        centres = self.grid.places(across, up).round(5)
        table = pd.DataFrame(centres, columns=["longitude", "latitude"]).assign(weight=weight)

        def draw(values: NDArray, scale: Scale, words: Words) -> list[pydeck.Layer]:
            outlines = self.grid.corners(across, up).round(5)[:, None].tolist()
            return [heat.polygon_layer("hexagons", outlines, scale.colours(values), _tips(values, words), edge=0)]

        peak = _near(crashes, centres[-1, 0], centres[-1, 1], self.grid.width_m / 2) if len(sums) else None
        return Measured(weight, table, peak, draw)

    def highest_in_an_hour(self, crashes: Selection, weights: SeverityWeights) -> float:
        return binning.on_grid(crashes, self.grid, weights, hourly=True)["weight"].to_numpy().max(initial=0)


@dataclass(frozen=True)
class Dotted(Style):
    """A point for the crashes of each small cell. Map squares are outlined, and are not on the scale."""

    size_m: int
    middle: float
    palest: ClassVar[float] = 0.1
    drawn: ClassVar[str] = LOCATED

    @property
    def per(self) -> str:
        return f"per point, which gathers a square of {metres(self.size_m)}"

    def measure(self, crashes: Selection, weights: SeverityWeights) -> Measured:
        found = cells_of_size(crashes, self.size_m, self.middle, binning.weight_of(crashes, weights))
        table = found.table.to_pandas().drop(columns="crashes")
        places = table[["longitude", "latitude"]].to_numpy()

        def draw(values: NDArray, scale: Scale, words: Words) -> list[pydeck.Layer]:
            return [*maps.map_squares(found.squares), heat.point_layer(places, values, scale, _tips(values, words))]

        peak = _near(crashes, places[-1, 0], places[-1, 1], self.size_m / 2) if len(table) else None
        squares = [(*square.shape.centroid.coords[0], square.weight, square.name) for square in found.squares]
        listed = pd.concat([table, pd.DataFrame(squares, columns=[*table, "map_square"])]) if squares else table
        return Measured(table["weight"].to_numpy(), listed, peak, draw)

    def highest_in_an_hour(self, crashes: Selection, weights: SeverityWeights) -> float:
        return binning.heaviest_cell_in_an_hour(crashes, weights, self.size_m, self.middle)


@dataclass(frozen=True)
class Shaded(Style):
    """A choropleth of the dataset's areas."""

    version: Version
    power: ClassVar[float] = 1
    per: ClassVar[str] = "per area"

    @cached_property
    def _outlines(self) -> dict[str, list[list]]:
        found: dict[str, list[list]] = {}
        if layer := layers.areas(self.version):
            for name, polygons in zip(layer.names, heat.rings(layer.shapes, _MOST_CORNERS), strict=True):
                found.setdefault(name, []).extend(polygons)
        return found

    @property
    def drawn(self) -> str:
        return binning.in_areas(tuple(self._outlines))

    def measure(self, crashes: Selection, weights: SeverityWeights) -> Measured:
        """Sum the crashes by area. One with none is left unshaded: the filter may have left it out."""
        table = self._sums(crashes, weights, hourly=False).sort_values(["weight", "area"])[["area", "weight"]]
        names = table["area"].tolist()
        if sum(len(self._outlines[name]) for name in names) > _MOST_POLYGONS:
            raise ChoiceError(f"At most {_MOST_POLYGONS:,} areas can be shaded. Narrow the filter, or use hexagons.")

        def draw(values: NDArray, scale: Scale, words: Words) -> list[pydeck.Layer]:
            tips = [f"{name}: {tip}" for name, tip in zip(names, _tips(values, words), strict=True)]
            outlines = [self._outlines[name] for name in names]
            shading = heat.polygon_layer("shaded areas", outlines, scale.colours(values), tips, edge=0.6)
            return [shading, heat.name_layer(names, outlines)] if len(names) <= _MOST_LABELS else [shading]

        return Measured(table["weight"].to_numpy(), table, f"in {names[-1]}" if names else None, draw)

    def highest_in_an_hour(self, crashes: Selection, weights: SeverityWeights) -> float:
        return self._sums(crashes, weights, hourly=True)["weight"].to_numpy().max(initial=0)

    def _sums(self, crashes: Selection, weights: SeverityWeights, *, hourly: bool) -> pd.DataFrame:
        sums = binning.by_area(crashes, weights, hourly=hourly)
        return sums[sums["area"].isin(list(self._outlines))]


def _tips(values: NDArray, words: Words) -> Sequence[str]:
    distinct, which = np.unique(values, return_inverse=True)
    return np.array([words(value) for value in distinct], dtype=object)[which].tolist()
