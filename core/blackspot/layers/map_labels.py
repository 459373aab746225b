"""Placing names on a map: streets' along their streets, and none over another or over a marker."""

import cmath
import math
import unicodedata
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
import pandas as pd
import shapely
from numpy.typing import NDArray

from blackspot.arrays import ragged
from blackspot.geo.mercator import View
from blackspot.layers.street_map import Landmark, StreetMap, clipped, merged

LETTER_PX = 11  # the height of the type
_CELL_PX, _GRID_PX, _STEP_PX, _REPEAT_PX = 4, 2.5, 16, 320
_MOST_LINES, _MOST_TRIES = 500, 14
_OVERHANG = 0.6  # a street that is this share of its name's length can carry it
# In metres a pixel. On smaller scales, the chief places are named before streets, and roads go by their numbers.
_STREETS_FIRST_M, _NUMBERS_ONLY_M = 6, 20
_PLACE_ROOM_PX = 14


@dataclass(frozen=True)
class MapLabel:
    """A name centred on a place and turned by `angle` degrees anticlockwise. It has room from `scale` upwards."""

    text: str
    kind: str  # "street", or a landmark's
    longitude: float
    latitude: float
    angle: float
    scale: float


@lru_cache(maxsize=4096)
def text_px(text: str) -> float:
    """About how long a name is in type of LETTER_PX."""
    wide = 0 if text.isascii() else sum(unicodedata.east_asian_width(letter) in "WF" for letter in text)
    return LETTER_PX * (0.55 * len(text) + 0.15 * sum(map(str.isupper, text)) + 0.5 * wide)


def _bare(text: str) -> str:
    """A street's name without its number, for where both do not fit."""
    return text.partition(" (")[0]


class Lettering:
    """The names on one view. Reserve the room of markers first, and then add names, the most important first."""

    def __init__(self, view: View, can_be_drawn: Callable[[str], bool] = bool) -> None:
        self.view, self.can_be_drawn = view, can_be_drawn
        self._placed: list[tuple[str, str, list[float], float]] = []  # each name's text, kind, pixel and angle
        self._taken = np.zeros([math.ceil(side / _CELL_PX) + 1 for side in view.size], bool)
        self._written: dict[str, list[list[float]]] = defaultdict(list)

    @property
    def labels(self) -> list[MapLabel]:
        places = self.view.degrees([pixel for _, _, pixel, _ in self._placed]).tolist()
        return [
            MapLabel(text, kind, longitude, latitude, round(angle, 1), self.view.scale)
            for (text, kind, _, angle), (longitude, latitude) in zip(self._placed, places, strict=True)
        ]

    def reserve(self, centre: Sequence[float] | NDArray, width: float, height: float, angle: float = 0) -> None:
        (across, up), (columns, rows) = self._cells(centre, width, height, angle), self._taken.shape
        if not self._is_inside(centre, width, height, angle):
            is_there = (across >= 0) & (across < columns) & (up >= 0) & (up < rows)
            across, up = across[is_there], up[is_there]
        self._taken[across, up] = True

    def is_free(self, at: Sequence[float] | NDArray) -> bool:
        """Whether a pixel is in view, and nothing is written or reserved there."""
        in_view = 0 < at[0] < self.view.size[0] and 0 < at[1] < self.view.size[1]
        return in_view and not self._taken[int(at[0] // _CELL_PX), int(at[1] // _CELL_PX)]

    def keep(self, labels: Iterable[MapLabel]) -> None:
        """Reserve the room of names that were placed on a smaller scale, and are still shown."""
        labels, (wide, high) = list(labels), self.view.size
        pixels = self.view.pixels([(own.longitude, own.latitude) for own in labels]).tolist()
        for own, at in zip(labels, pixels, strict=True):
            if -100 < at[0] < wide + 100 and -100 < at[1] < high + 100:
                self.reserve(at, text_px(own.text) + 6, LETTER_PX + 4, own.angle)
                self._written[_bare(own.text)].append(at)

    def add(self, text: str, kind: str, at: list[float], angle: float = 0, room: float = 0) -> bool:
        """Write a name at a pixel, if it is clear by `room`, wholly in view, and not near the same name."""
        apart = _REPEAT_PX if kind == "street" else math.inf
        if not self.is_free(at) or any(math.dist(at, other) < apart for other in self._written[_bare(text)]):
            return False
        length = text_px(text)
        if not self._is_inside(at, length, LETTER_PX, angle):
            return False
        if self._taken[self._cells(at, length, LETTER_PX, angle)].any() or not (text and self.can_be_drawn(text)):
            return False
        self.reserve(at, length + 8 + room, LETTER_PX + 4 + room, angle)
        self._written[_bare(text)].append(at)
        self._placed.append((text, kind, at, angle))
        return True

    def add_map(self, streets: StreetMap, most: int) -> None:
        """Name the streets, places and landmarks, until there are `most` names."""
        places_first = self.view.metres_a_px > _STREETS_FIRST_M
        if places_first:
            self.add_places(streets.places, len(self._placed) + most // 5)
        self._add_streets(streets, most - min(len(streets.places), most // 3) * places_first)
        self.add_places([own for own in streets.symbols if own.kind in ("school", "station")], most, (-13, 13))
        self.add_places(streets.places, most)

    def add_places(self, places: Iterable[Landmark], most: int, shifts: tuple[int, ...] = (0, 12, -12)) -> None:
        for own in places:
            if len(self._placed) >= most:
                return
            [(x, y)] = self.view.pixels((own.longitude, own.latitude)).tolist()
            any(self.add(own.name, own.kind, [x, y + up], room=_PLACE_ROOM_PX) for up in shifts)

    def _add_streets(self, streets: StreetMap, most: int) -> None:
        if not len(streets.names):
            return
        by_number = (streets.numbers != "") & (self.view.metres_a_px > _NUMBERS_ONLY_M)
        names = np.where(by_number, streets.numbers, streets.names)
        lines, first = clipped(*merged(streets.named_lines, pd.factorize(names)[0]), self.view.box)
        lines = shapely.transform(lines, self.view.pixels)
        long = shapely.length(lines) > LETTER_PX
        wordings = [
            (line, text)
            for line, name in zip(lines[long], names[first[long]], strict=True)
            for text in dict.fromkeys((name, _bare(name)))
        ]
        lines, names = np.array(wordings, dtype=object).reshape(-1, 2).T
        which, distinct = pd.factorize(names)
        needed = np.array([text_px(name) for name in distinct])[which]
        fits = np.flatnonzero(shapely.length(lines) >= _OVERHANG * needed)[:_MOST_LINES]
        texts = names[fits].tolist()
        for line, at, angle in zip(*_straight_runs(lines[fits], needed[fits]), strict=True):
            if len(self._placed) >= most:
                return
            self.add(texts[line], "street", at, angle)

    def _is_inside(self, centre: Sequence[float] | NDArray, width: float, height: float, angle: float) -> bool:
        cosine, sine = abs(math.cos(math.radians(angle))), abs(math.sin(math.radians(angle)))
        across, up = (width * cosine + height * sine) / 2, (width * sine + height * cosine) / 2
        return bool(across <= centre[0] <= self.view.size[0] - across and up <= centre[1] <= self.view.size[1] - up)

    @staticmethod
    def _cells(centre: Sequence[float] | NDArray, width: float, height: float, angle: float) -> tuple[NDArray, NDArray]:
        points = _grid(width, height) * cmath.rect(1 / _CELL_PX, math.radians(angle)) + complex(*centre) / _CELL_PX
        cells = np.floor(points.view(float)).astype(np.intp)
        return cells[::2], cells[1::2]


@lru_cache(maxsize=1024)
def _grid(width: float, height: float) -> NDArray[np.complex128]:
    """Points that cover a box around the origin, up to its very edges."""
    along, across = (np.linspace(-side / 2, side / 2, math.ceil(side / _GRID_PX) + 1) for side in (width, height))
    return (along[:, None] + 1j * across).ravel()


def _straight_runs(lines: NDArray[np.object_], needed: NDArray) -> tuple[list[int], list[list[float]], list[float]]:
    """Where each line is straight enough to carry its name, from its middle outwards: line, pixel and angle."""
    lengths = shapely.length(lines)
    spans = np.minimum(needed, lengths)
    tries = np.clip((lengths - spans) // _STEP_PX + 1, 1, _MOST_TRIES).astype(np.intp)
    line, nth = ragged(tries)
    shift = (nth + 1) // 2 * (-1) ** nth / tries[line]
    middle = lengths[line] / 2 + shift * (lengths - spans)[line]
    marks = middle[:, None] + spans[line, None] * np.linspace(-0.5, 0.5, 5)
    points = shapely.get_coordinates(shapely.line_interpolate_point(lines[line, None], marks)).reshape(-1, 5, 2)
    chord, centre = points[:, -1] - points[:, 0], points.mean(axis=1)
    straight = centre[:, None] + chord[:, None] * np.linspace(-0.5, 0.5, 5)[:, None]
    good = np.linalg.norm(points - straight, axis=2).max(axis=1) < 0.45 * LETTER_PX
    angles = (np.degrees(np.arctan2(chord[:, 1], chord[:, 0])) + 90) % 180 - 90
    return line[good].tolist(), centre[good].tolist(), angles[good].tolist()
