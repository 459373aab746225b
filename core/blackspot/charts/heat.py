"""The colour scale of heat maps, and their layers. Colours are worked out here and never by the browser, which would
stretch each map's scale to what is in its own view."""

import io
import math
from base64 import b64encode
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
import pydeck
import shapely
from numpy.typing import ArrayLike, NDArray
from PIL import Image

from blackspot.charts.marks import pixel_markers, polygons, rings_of, texts
from blackspot.charts.style import INK, rgba
from blackspot.geo.boxes import Bounds
from blackspot.geo.distance import parallel_scale

# Light to dark, so that it reads in print and without colour.
HEAT_COLOURS = ("#FFF3B0", "#FEC44F", "#FB8C29", "#D55E00", "#993404", "#4A1403")
_STOPS = np.array([rgba(colour)[:3] for colour in HEAT_COLOURS])
_ROUND = (1, 1.2, 1.5, 2, 2.5, 3, 4, 5, 6, 7, 8, 10)
_LEVELS = 48
_NAMED_MAP_PX, _LETTER_PX = (700, 430), (6, 14)  # about the size of a map as it opens, and of a letter on it
_OPAQUE_FROM = 0.14  # of the scale; below it, smooth heat fades away


def figure_text(value: float) -> str:
    """Format a number with three significant digits, or all of a whole number's, and never an exponent."""
    return f"{value:,.0f}" if value >= 100 else np.format_float_positional(value, 3, fractional=False, trim="-")


@dataclass(frozen=True)
class Scale:
    """A colour scale from 0 to `top`. A `power` under 1 spreads low values; the ramp starts at the share `palest`."""

    top: float
    power: float = 0.5
    palest: float = 0

    @classmethod
    def reaching(cls, highest: float, power: float = 0.5, palest: float = 0) -> Self:
        """A scale whose top is `highest`, rounded up to two significant digits."""
        if highest <= 0:
            return cls(1, power, palest)
        unit = 10 ** (math.floor(math.log10(highest)) - 1)
        return cls(float(f"{math.ceil(highest / unit - 1e-6) * unit:.2g}"), power, palest)

    def position(self, values: ArrayLike) -> NDArray:
        return np.clip(np.asarray(values) / self.top, 0, 1) ** self.power

    def colours(self, values: ArrayLike) -> NDArray[np.uint8]:
        return _ramp(self.palest + (1 - self.palest) * self.position(values))

    def legend(self, *, whole: bool = False) -> dict[float, str]:
        """Round values along the scale, each with its colour. `whole` keeps them to whole numbers."""
        steps = [self.top * (step / 6) ** (1 / self.power) for step in range(1, 6)]
        rounded = set(map(_round_number, steps))
        ticks = {max(round(value), 1) for value in rounded} if whole else rounded
        values = sorted({*(value for value in ticks if value < self.top), self.top})
        return {value: "#" + bytes(colour).hex() for value, colour in zip(values, self.colours(values), strict=True)}


def _round_number(value: float) -> float:
    unit = 10 ** math.floor(math.log10(value))
    return float(f"{min(_ROUND, key=lambda number: abs(number - value / unit)) * unit:.2g}")


def _ramp(positions: NDArray) -> NDArray[np.uint8]:
    along = np.linspace(0, 1, len(_STOPS))
    return np.stack([np.interp(positions, along, channel) for channel in _STOPS.T], axis=-1).round().astype(np.uint8)


def heat_png(values: NDArray, scale: Scale) -> bytes:
    """An image of values whose first row is the southernmost. Where there is next to nothing it is transparent."""
    levels = np.linspace(0, 1, _LEVELS)
    image = Image.fromarray((scale.position(values[::-1]) * (_LEVELS - 1) + 0.5).astype(np.uint8))
    image.putpalette(_ramp(levels).tobytes())
    opacity = (np.minimum(levels / _OPAQUE_FROM, 1) * 225).astype(np.uint8)
    sink = io.BytesIO()
    image.save(sink, "PNG", transparency=opacity.tobytes(), compress_level=3)
    return sink.getvalue()


def image_layer(png: bytes, bounds: Bounds) -> pydeck.Layer:
    address = f"'data:image/png;base64,{b64encode(png).decode()}'"
    return pydeck.Layer("BitmapLayer", id="heat", image=address, bounds=list(bounds))


def rings(shapes: NDArray[np.object_], most_corners: int) -> list[list[list]]:
    """For each shape, its polygons as lists of rings, simplified until all have about `most_corners` corners."""
    drawn, tolerance = shapes, 1e-5
    while shapely.get_num_coordinates(drawn).sum() > most_corners and tolerance < 0.2:
        drawn, tolerance = shapely.simplify(drawn, tolerance), tolerance * 3
    return [[rings_of(polygon, 5) for polygon in shapely.get_parts(shape)] for shape in drawn]


def polygon_layer(
    name: str, places: Sequence[Sequence[list]], colours: NDArray[np.uint8], tips: Sequence[str], *, edge: float
) -> pydeck.Layer:
    """A map layer of shaded places, each of one or more polygons. `edge` is the opacity of their outlines."""
    data = [
        {"p": polygon, "c": colour, "tip": tip}
        for parts, colour, tip in zip(places, colours.tolist(), tips, strict=True)
        for polygon in parts
    ]
    return polygons(data, name, "c", rgba(INK, edge), 1, stroked=edge > 0, opacity=0.7)  # deck.gl draws this as 85%


def name_layer(names: Sequence[str], outlines: Sequence[Sequence[list]]) -> pydeck.Layer:
    """Each name, inside the largest polygon of its place. Where two would overlap, the later one is drawn."""
    largest = [max((shapely.Polygon(p[0], p[1:]) for p in parts), key=shapely.area) for parts in outlines]
    places = shapely.get_coordinates(shapely.point_on_surface(largest)).round(5).tolist() if largest else []
    rows = [{"p": place, "name": name} for place, name in _spaced(places, names, largest)]
    box = {"background": True, "get_background_color": rgba("#FFFFFF", 0.75), "background_padding": [2, 1]}
    return texts(rows, "area names", INK, get_text="name", **box)


def _spaced(places: list[list], names: Sequence[str], shapes: Sequence[shapely.Polygon]) -> list[tuple[list, str]]:
    if not places:
        return []
    west, south, east, north = shapely.total_bounds(shapes)
    squash = parallel_scale(south)
    pixel = max((east - west) * squash / _NAMED_MAP_PX[0], (north - south) / _NAMED_MAP_PX[1])
    kept: list[tuple[list, str]] = []
    for (x, y), name in zip(places[::-1], names[::-1], strict=True):
        if not any(
            abs(y - at[1]) < _LETTER_PX[1] * pixel
            and abs(x - at[0]) * squash < _LETTER_PX[0] * pixel * (len(name) + len(other)) / 2
            for at, other in kept
        ):
            kept.append(([x, y], name))
    return kept


def point_layer(places: NDArray, values: NDArray, scale: Scale, tips: Sequence[str]) -> pydeck.Layer:
    """A map layer of points, in which larger values are larger, darker and on top."""
    radii = (0.9 + 4 * scale.position(values)).round(1)
    columns = (places.tolist(), radii.tolist(), scale.colours(values).tolist(), tips)
    rows = [{"p": p, "r": radius, "c": colour, "tip": tip} for p, radius, colour, tip in zip(*columns, strict=True)]
    return pixel_markers(rows, "points", get_position="p", get_fill_color="c", stroked=False)
