"""The streets that a map of some box and scale shows, and how each grade is drawn. Pages and print both use this."""

import re
from dataclasses import dataclass

import numpy as np
import pandas as pd
import shapely
from numpy.typing import NDArray

from blackspot.geo.boxes import Bounds
from blackspot.geo.distance import Places
from blackspot.records.motorways import is_motorway
from blackspot.records.version import Version
from blackspot.store.queries import layers
from blackspot.store.results import always_cached


@dataclass(frozen=True)
class Grade:
    """A grade of street on a map. It is `width_m` wide, but never under `least_px`, and goes past `until_m` a pixel."""

    casing: str
    fill: str
    width_m: float
    least_px: float
    until_m: float


GRADES = (
    Grade("#7F93B0", "#CFDAEA", 9.5, 1.8, np.inf),  # motorways
    Grade("#A8946A", "#FBEBC0", 8.5, 1.5, np.inf),  # main roads
    Grade("#A5A08C", "#FFF9DF", 8, 1.1, 400),  # secondary roads
    Grade("#A3A9B0", "#FFFFFF", 7.5, 0.9, 120),  # through streets
    Grade("#AEB5BD", "#FFFFFF", 5.5, 0.5, 45),  # local streets, and those of no known class
    Grade("#CDD1D6", "#FFFFFF", 2.8, 0.3, 1.6),  # service roads and tracks
)
LOCAL, SERVICE = 4, 5
_CLASSES = {
    1: r"trunk|primary|principal|arterial|\ba\b",
    2: r"secondary|\bb\b",
    3: r"tertiary|collector|\bc\b|classified unnumbered",
    SERVICE: r"service|track|path|\b(foot|cycle|bridle|drive)way|pedestrian|steps|restricted|private",
}
CASED_UNTIL_M = 3.0  # a pixel; on a smaller scale a street is a single line
LONGEST_NAME = 40
_MOST_WAYS, _AROUND_A_PLACE_M = 25_000, 500
_SYMBOLS_UNTIL_M = {"signals": 1.6, "crossing": 1.2, "school": 4.0, "station": 8.0}
_MOST_SYMBOLS, _MOST_PLACES = 300, 400


@dataclass(frozen=True, eq=False)
class Strokes:
    """Lines that are drawn alike. `level` is 1 on a bridge and -1 in a tunnel."""

    grade: int
    level: int
    lines: NDArray[np.object_]


@dataclass(frozen=True)
class Landmark:
    kind: str
    name: str
    longitude: float
    latitude: float


@dataclass(frozen=True, eq=False)
class StreetMap:
    """What is drawn of a box, in degrees. `strokes` are in the order of drawing.

    `names`, `numbers` and `named_lines` are the streets that may be labelled, the most important first. `places`
    are towns and neighbourhoods. `cover` is the share of the box that the road layer reaches.
    """

    strokes: tuple[Strokes, ...]
    names: NDArray[np.object_]
    numbers: NDArray[np.object_]
    named_lines: NDArray[np.object_]
    symbols: tuple[Landmark, ...]
    places: tuple[Landmark, ...]
    cover: float


@dataclass(frozen=True, eq=False)
class _Ways:
    """The road layer, the most important way first. Ways of one grade and name have the same number in `streets`."""

    lines: NDArray[np.object_]
    boxes: NDArray[np.float64]
    grades: NDArray[np.intp]
    levels: NDArray[np.intp]
    streets: NDArray[np.intp]
    names: NDArray[np.object_]
    numbers: NDArray[np.object_]


def grade_of(road_class: str) -> int:
    """The place in GRADES of a class as OpenStreetMap or a council words it."""
    words = road_class.lower().replace("_", " ")
    if is_motorway(words):
        return 0
    return next((grade for grade in sorted(_CLASSES, reverse=True) if re.search(_CLASSES[grade], words)), LOCAL)


def street_map(version: Version, box: Bounds, metres_a_px: float, most_corners: int) -> StreetMap | None:
    """The streets in `box` that suit the scale, or None. If they have too many corners, the least important go."""
    if (ways := _ways(version)) is None:
        return None
    suits = np.array([metres_a_px <= grade.until_m for grade in GRADES])
    suits[ways.grades[0]] = True  # a layer with no classes still shows its longest streets
    meets = (ways.boxes[:, :2] <= box[2:]).all(axis=1) & (ways.boxes[:, 2:] >= box[:2]).all(axis=1)
    if not len(chosen := np.flatnonzero(meets & suits[ways.grades])[:_MOST_WAYS]):
        return None
    tolerance = metres_a_px * 0.4e-5  # under half a pixel, in degrees
    has_levels = metres_a_px <= CASED_UNTIL_M
    levels = ways.levels[chosen] * has_levels
    lines, first = clipped(*_streets_of(ways, chosen.tobytes(), has_levels), box)
    lines = shapely.simplify(lines, tolerance, preserve_topology=False)
    kept = np.cumsum(shapely.get_num_coordinates(lines)) <= most_corners
    lines, first = lines[kept], first[kept]
    grades, levels = ways.grades[chosen[first]], levels[first]
    strokes = tuple(
        Strokes(grade, level, own)
        for level in (-1, 0, 1)
        for grade in reversed(range(len(GRADES)))
        if len(own := lines[(grades == grade) & (levels == level)])
    )
    if not strokes:
        return None
    names = ways.names[chosen[first]]
    named = (names != "") & (levels >= 0)
    reach = shapely.box(*ways.boxes[chosen, :2].min(axis=0), *ways.boxes[chosen, 2:].max(axis=0))
    cover = shapely.clip_by_rect(reach, *box).area / shapely.box(*box).area
    numbers = np.array([_text("", own) for own in ways.numbers[chosen[first[named]]]], dtype=object)
    symbols, places = _landmarks(version, ways, box, metres_a_px)
    return StreetMap(strokes, names[named], numbers, lines[named], symbols, places, cover)


def corners(lines: NDArray[np.object_]) -> list[NDArray[np.float64]]:
    """Each line as an array of its corners."""
    points, ends = shapely.get_coordinates(lines), np.cumsum(shapely.get_num_coordinates(lines)).tolist()
    return [points[start:end] for start, end in zip([0, *ends], ends, strict=False)]


def merged(lines: NDArray[np.object_], groups: NDArray[np.intp]) -> tuple[NDArray[np.object_], NDArray[np.intp]]:
    """Each group's lines joined end to end, and the index of its first line."""
    order = np.argsort(groups, kind="stable")
    _, first, group = np.unique(groups[order], return_index=True, return_inverse=True)
    return shapely.line_merge(shapely.multilinestrings(lines[order], indices=group)), order[first]


def clipped(shapes: NDArray[np.object_], numbers: NDArray[np.intp], box: Bounds) -> tuple[NDArray, NDArray[np.intp]]:
    """The shapes' lines within the box, and for each the number of its shape."""
    parts, owner = shapely.get_parts(shapely.clip_by_rect(shapes, *box), return_index=True)
    return parts, numbers[owner]


@always_cached
def _streets_of(ways: _Ways, chosen: bytes, has_levels: bool) -> tuple[NDArray[np.object_], NDArray[np.intp]]:
    """Cached, since every view of a whole town takes in the same ways."""
    rows = np.frombuffer(chosen, np.intp)
    return merged(ways.lines[rows], 3 * ways.streets[rows] + ways.levels[rows] * has_levels)


def _ways(version: Version) -> _Ways | None:
    roads = layers.roads(version)
    return _ranked(roads) if roads else None


@always_cached
def _ranked(roads: layers.Roads) -> _Ways:
    kind, classes = pd.factorize(roads.classes)
    grades = np.array([grade_of(own) for own in classes])[kind]
    name, names = pd.factorize(roads.names)
    number, numbers = pd.factorize(roads.numbers)
    street, keys = pd.factorize((name * len(numbers) + number) * len(GRADES) + grades)
    pairs = zip(names[keys // len(GRADES) // len(numbers)], numbers[keys // len(GRADES) % len(numbers)], strict=True)
    texts = np.array([_text(*pair) for pair in pairs], dtype=object)
    length_m = np.bincount(street, roads.length_m) * (texts != "")
    order = np.lexsort((-roads.length_m, street, -length_m[street], grades))
    levels = np.sign(np.nan_to_num(roads.level[order])).astype(np.intp)
    lines, street = roads.lines[order], street[order]
    return _Ways(
        lines,
        shapely.bounds(lines),
        grades[order],
        levels,
        pd.factorize(street)[0],
        texts[street],
        roads.numbers[order],
    )


def _text(name: str, number: str) -> str:
    number = number.replace(";", "/")
    both = f"{name} ({number})" if name and number and number not in name else ""
    return next((" ".join(text.split()) for text in (both, name, number) if 0 < len(text) <= LONGEST_NAME), "")


@always_cached
def _centres(landmarks: layers.Landmarks) -> NDArray[np.float64]:
    return shapely.bounds(landmarks.shapes).reshape(-1, 2, 2).mean(axis=1)


@always_cached
def _ways_around(ways: _Ways, landmarks: layers.Landmarks) -> NDArray[np.intp]:
    """How many ways start near each place, which tells a town from a hamlet. Other landmarks have 0."""
    counts, centres = np.zeros(len(landmarks), np.intp), _centres(landmarks)
    if (places := np.isin(landmarks.kinds, ("place", "neighbourhood"))).any():
        starts = Places(ways.boxes[:, 0], ways.boxes[:, 1])
        counts[places] = [len(starts.within(east, north, _AROUND_A_PLACE_M)) for east, north in centres[places]]
    return counts


def _landmarks(version: Version, ways: _Ways, box: Bounds, metres_a_px: float) -> tuple[tuple[Landmark, ...], ...]:
    """The symbols that suit the scale, the most central first, and the named places, the most built-up first."""
    if not (found := layers.landmarks(version)):
        return (), ()
    centres = _centres(found)
    within = np.flatnonzero(((centres >= box[:2]) & (centres <= box[2:])).all(axis=1))
    within = within[np.argsort(np.hypot(*(centres[within] - np.reshape(box, (2, 2)).mean(axis=0)).T), kind="stable")]
    kinds, named = found.kinds[within], found.names[within] != ""
    symbols = within[np.isin(kinds, [kind for kind, until_m in _SYMBOLS_UNTIL_M.items() if metres_a_px <= until_m])]
    places = within[named & np.isin(kinds, ("place", "neighbourhood"))]
    places = places[np.lexsort((-_ways_around(ways, found)[places], found.kinds[places] != "place"))]
    return tuple(
        tuple(Landmark(found.kinds[i], _text(found.names[i], ""), *centres[i].round(6).tolist()) for i in own)
        for own in (symbols[:_MOST_SYMBOLS], places[:_MOST_PLACES])
    )
