"""What a record says of its junction: whether it was at one, its two streets, and its offset from where they meet."""

import re

import numpy as np
from numpy.typing import NDArray

from blackspot.ingest import columns
from blackspot.ingest.columns import Text
from blackspot.layers.codes import NONE
from blackspot.layers.road_names import RoadNames, road_key
from blackspot.records.junction_words import layout_meaning

AT, UNSAID, AWAY = 1, 0, -1
_TWO_STREETS = re.compile(r"(?i)\s*[&/@]\s*|\s+(?:at|and|x|con|y|ecke)\s+")
_OFFSET = re.compile(r"(?i)(\d+(?:\.\d*)?) *([a-z]+\b|')?\.? *(north|south|n|s)?[ -]?(east|west|e|w)?(?: of)?")
_METRES = {
    unit: metres
    for metres, units in (
        (1, "m metre metres meter meters"),
        (0.3048, "' f ft feet foot"),
        (0.9144, "yd yds yards"),
        (1000, "km"),
        (1609.344, "mi mile miles"),
    )
    for unit in units.split()
}


def said_of_junction(detail: Text) -> NDArray[np.intp]:
    """AT, AWAY or UNSAID for each record, by the words of data/junction-words.toml."""
    meanings = (layout_meaning("junction", label) for label in detail.dictionary.to_pylist())
    said = {None: UNSAID, "entrance": UNSAID, "section": AWAY}
    return columns.spread(detail, [said.get(own, AT) for own in meanings], UNSAID)


def two_roads(known: RoadNames, names: Text, cross_streets: Text) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    """Each record's road and cross street as `known` numbers them. One cell may hold both, as “A & B” or “A at B”."""

    def pair(text: str) -> tuple[int, int]:
        cuts = () if road_key(text) in known.numbers else _TWO_STREETS.finditer(text)
        pairs = ((known.number(text[: cut.start()]), known.number(text[cut.end() :])) for cut in cuts)
        return next((both for both in pairs if NONE not in both), (known.number(text), NONE))

    pairs = np.array([pair(text) for text in names.dictionary.to_pylist()], np.intp).reshape(-1, 2)
    first, second = (columns.spread(names, each, NONE) for each in pairs.T)
    return first, np.where(columns.filled(cross_streets), known.numbered(cross_streets), second)


def offsets(column: Text) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """Metres from the junction, and the bearing, as in “200 ft north of”. An offset that cannot be read is infinite.

    What the record does not give is NaN.
    """

    def read(text: str) -> tuple[float, float]:
        if not (found := _OFFSET.fullmatch(text.strip())):
            return np.inf, np.nan
        distance, unit, northwards, eastwards = (part.lower() for part in found.groups(""))
        north, east = {"n": 1, "s": -1}.get(northwards[:1], 0), {"e": 1, "w": -1}.get(eastwards[:1], 0)
        metres = float(distance) and float(distance) * _METRES.get(unit, np.inf)
        return metres, np.degrees(np.arctan2(east, north)) if north or east else np.nan

    both = np.array([read(text) for text in column.dictionary.to_pylist()], float).reshape(-1, 2)
    return columns.spread(column, both[:, 0], np.nan), columns.spread(column, both[:, 1], np.nan)
