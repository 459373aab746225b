"""Placing names on a map: streets' along their streets, and none over another or over a marker."""

import math
import unicodedata
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
import pandas as pd
import shapely
from numpy.typing import ArrayLike, NDArray

from blackspot.arrays import ragged
from blackspot.geo.mercator import View
from blackspot.layers.street_map import Landmark, StreetMap, merged

LETTER_PX = 11  # the height of the type
_CELL_PX, _STEP_PX, _REPEAT_PX = 4, 16, 320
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
        self.labels: list[MapLabel] = []
        self._taken = np.zeros([math.ceil(side / _CELL_PX) + 1 for side in view.size], bool)
        self._written: dict[str, list[list[float]]] = defaultdict(list)

    def reserve(self, centre: ArrayLike, width: float, height: float, angle: float = 0) -> None:
        cells = self._cells(np.asarray(centre), width, height, angle)
        cells = cells[((cells >= 0) & (cells < self._taken.shape)).all(axis=1)]
        self._taken[cells[:, 0], cells[:, 1]] = True

    def is_free(self, at: Sequence[float] | NDArray) -> bool:
        """Whether a pixel is in view, and nothing is written or reserved there."""
        in_view = 0 < at[0] < self.view.size[0] and 0 < at[1] < self.view.size[1]
        return in_view and not self._taken[int(at[0] // _CELL_PX), int(at[1] // _CELL_PX)]

    def keep(self, labels: Iterable[MapLabel]) -> None:
        """Reserve the room of names that were placed on a smaller scale, and are still shown."""
        labels = list(labels)
        for own, at in zip(labels, self.view.pixels([(own.longitude, own.latitude) for own in labels]), strict=True):
            if (at > -100).all() and (at < np.add(self.view.size, 100)).all():
                self.reserve(at, text_px(own.text) + 6, LETTER_PX + 4, own.angle)
                self._written[_bare(own.text)].append(at.tolist())

    def add(self, text: str, kind: str, at: NDArray, angle: float = 0, room: float = 0) -> bool:
        """Write a name at a pixel, if it is clear by `room`, wholly in view, and not near the same name."""
        pixel, apart = at.tolist(), _REPEAT_PX if kind == "street" else math.inf
        if not self.is_free(pixel) or any(math.dist(pixel, other) < apart for other in self._written[_bare(text)]):
            return False
        length = text_px(text)
        cells = self._cells(at, length, LETTER_PX, angle)
        if cells.min() < 0 or (cells >= np.subtract(self._taken.shape, 1)).any():
            return False
        if self._taken[cells[:, 0], cells[:, 1]].any() or not (text and self.can_be_drawn(text)):
            return False
        self.reserve(at, length + 8 + room, LETTER_PX + 4 + room, angle)
        self._written[_bare(text)].append(pixel)
        longitude, latitude = self.view.degrees(at)[0].tolist()
        self.labels.append(MapLabel(text, kind, longitude, latitude, round(angle, 1), self.view.scale))
        return True

    def add_map(self, streets: StreetMap, most: int) -> None:
        """Name the streets, places and landmarks, until there are `most` names."""
        places_first = self.view.metres_a_px > _STREETS_FIRST_M
        if places_first:
            self.add_places(streets.places, len(self.labels) + most // 5)
        self._add_streets(streets, most - min(len(streets.places), most // 3) * places_first)
        self.add_places([own for own in streets.symbols if own.kind in ("school", "station")], most, (-13, 13))
        self.add_places(streets.places, most)

    def add_places(self, places: Iterable[Landmark], most: int, shifts: tuple[int, ...] = (0, 12, -12)) -> None:
        for own in places:
            if len(self.labels) >= most:
                return
            [at] = self.view.pixels((own.longitude, own.latitude))
            any(self.add(own.name, own.kind, np.add(at, (0, up)), room=_PLACE_ROOM_PX) for up in shifts)

    def _add_streets(self, streets: StreetMap, most: int) -> None:
        if not len(streets.names):
            return
        by_number = (streets.numbers != "") & (self.view.metres_a_px > _NUMBERS_ONLY_M)
        names = np.where(by_number, streets.numbers, streets.names)
        lines, first = merged(streets.named_lines, pd.factorize(names)[0], self.view.box)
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
        for line, at, angle in zip(*_straight_runs(lines[fits], needed[fits]), strict=True):
            if len(self.labels) >= most:
                return
            self.add(names[fits[line]], "street", at, angle)

    @staticmethod
    def _cells(centre: NDArray, width: float, height: float, angle: float) -> NDArray[np.intp]:
        points = _grid(width, height) * np.exp(1j * math.radians(angle)) + complex(*centre)
        return (points.view(float).reshape(-1, 2) // _CELL_PX).astype(np.intp)


@lru_cache(maxsize=256)
def _grid(width: float, height: float) -> NDArray[np.complex128]:
    """Points that cover a box around the origin."""
    along, across = (np.arange(-side / 2, side / 2 + 1.5, 2.5) for side in (width, height))
    return (along[:, None] + 1j * across).ravel()


def _straight_runs(lines: NDArray[np.object_], needed: NDArray) -> tuple[list[int], NDArray, list[float]]:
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
    return line[good].tolist(), centre[good], angles[good].tolist()
