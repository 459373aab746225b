"""How finely a place can be mapped. Sizes depend on the place alone, so they stay put when the filter changes."""

import math
from dataclasses import dataclass

from blackspot.errors import MissingDataError
from blackspot.geo.boxes import Bounds, padded, sides_m
from blackspot.geo.grids import Hexagons
from blackspot.records.selection import Selection
from blackspot.records.weights import SeverityWeights
from blackspot.store.queries.binning import on_grid
from blackspot.store.queries.cells import bounds
from blackspot.store.queries.coarse import squares_of
from blackspot.store.results import always_cached
from blackspot.workflows.heat.styles import Smooth

SIZES_M = (25, 50, 100, 150, 250, 500, 1000, 2000, 3000, 5000, 10_000, 20_000, 50_000, 100_000, 250_000, 500_000)
MOST_PIXELS, USUAL_PIXELS, MOST_HEXAGONS = 1_600_000, 400_000, 5000
_OFFERED = 5


@dataclass(frozen=True)
class Sizes:
    offered: tuple[int, ...]
    usual: int

    def nearest(self, size_m: int | None) -> int:
        return min(self.offered, key=lambda size: abs(size - (size_m or self.usual)))


@always_cached
def frame(place: Selection) -> Bounds:
    """The box around all crashes and map squares, short of strays so far out that they would coarsen the whole map."""
    most, every = bounds(place), bounds(place, trim=0)
    if not most or not every:
        raise MissingDataError("None of the selected crashes has a location. Choose another area on the left.")
    reach_m = max(max(sides_m(most, _middle(most))) / 2, 1000)
    limit = padded(most, reach_m)
    west, south, east, north = zip(every, *(square.shape.bounds for square in squares_of(place)), strict=True)
    return max(min(west), limit[0]), max(min(south), limit[1]), min(max(east), limit[2]), min(max(north), limit[3])


def _middle(box: Bounds) -> float:
    return (box[1] + box[3]) / 2


def smoothings(place: Selection) -> Sizes:
    pixels = {size: math.prod(Smooth(frame(place), size).pixels().shape) for size in SIZES_M}
    offered = [size for size in SIZES_M if pixels[size] <= MOST_PIXELS][:_OFFERED]
    # Under 100 m, a town's map is all specks until it is enlarged. A school's surroundings would be one blur.
    least_m = min(100, max(sides_m(frame(place), _middle(frame(place)))) / 30) if place.filter.place else 100
    return Sizes(tuple(offered), next(size for size in offered if pixels[size] <= USUAL_PIXELS and size >= least_m))


def hexagons(place: Selection, width_m: int) -> Hexagons:
    return Hexagons(width_m, round(_middle(frame(place)), 1))


@always_cached
def hexagon_widths(place: Selection) -> Sizes:
    """The hexagon widths on offer: those at which all of the place's crashes occupy at most MOST_HEXAGONS."""
    box = frame(place)
    longest_m = max(sides_m(box, _middle(box)))
    widths = [width for width in SIZES_M if width >= min(longest_m / 250, SIZES_M[-1])]
    while len(widths) > 1 and len(on_grid(place, hexagons(place, widths[0]), SeverityWeights())) > MOST_HEXAGONS:
        del widths[0]
    offered = widths[:_OFFERED]
    return Sizes(tuple(offered), next((width for width in offered if width >= longest_m / 75), offered[-1]))
