"""What a file says of each road beside its name and class: number, speed limit, lanes, direction and level."""

import re
from collections.abc import Callable

import numpy as np
import shapely
from numpy.typing import NDArray

from blackspot.ingest import columns
from blackspot.layers.source import Source, texts

Numbers = NDArray[np.float64]
KMH_A_MPH = 1.609344
# Boxes round the United Kingdom and the United States, where a bare 30 may be miles an hour.
_MAY_USE_MPH = shapely.box([-8.7, -180], [49.1, 13], [2, -64], [61, 72])
_YES, _NO = ("yes", "y", "true", "t", "1"), ("no", "n", "false", "f", "0")
_DIRECTIONS = (
    dict.fromkeys((*_YES, "ft", "forward", "with", "one way", "oneway", "one-way", "in direction"), 1.0)
    | dict.fromkeys(("-1", "tf", "reverse", "backward", "against", "in opposite direction"), -1.0)
    | dict.fromkeys((*_NO, "b", "both", "two way", "two-way", "both directions", "alternating", "reversible"), 0.0)
)
_FROM_AND_TO = {"f": 1.0, "t": -1.0}  # Geofabrik's letters, beside B for both ways


def road_attributes(source: Source, lines: NDArray[np.object_]) -> dict[str, NDArray]:
    """The stored columns, with a value for each row of the file. See `Roads` for what they mean."""
    is_yes_or_no = "roundabout" in "".join(source.headers("roundabout")[:1]).lower()  # junction=yes is any junction
    marks = ("roundabout", "circular", *(_YES if is_yes_or_no else ()))
    roundabout = _read(source, "roundabout", lambda text: text in marks, untagged=0)
    return {
        "number": _numbers(source),
        "limit_kmh": _limits(source, lines),
        "lanes": _read(source, "lanes", lambda text: lanes if 0 < (lanes := _number(text)) <= 20 else np.nan),
        "one_way": _one_way(source, roundabout),
        "roundabout": roundabout,
        "level": _level(source),
    }


def _numbers(source: Source) -> NDArray[np.object_]:
    """Outside OpenStreetMap a column called “ref” may be a key, so its bare digits are no road's number."""
    column = source.column("number")
    numbers = np.where(
        columns.matching(column, r"^\d+$")
        & (source.used.get("number", "").lower() == "ref" and not source.is_from_osm),
        "",
        texts(column),
    )
    several = columns.matching(column, ";")
    numbers[several] = [re.sub(r"\s*;\s*", " / ", text) for text in numbers[several]]
    return numbers


def _read(source: Source, meaning: str, value_of: Callable[[str], float], untagged: float = np.nan) -> Numbers:
    """An empty cell is unknown, except in OpenStreetMap, where the lack of a tag means `untagged`."""
    column = source.column(meaning)
    values = [float(value_of(text.lower())) for text in column.dictionary.to_pylist()]
    return columns.spread(column, values, float(untagged) if source.is_from_osm and meaning in source.used else np.nan)


def _number(text: str) -> float:
    return float(text) if re.fullmatch(r"-?\d+(\.\d+)?", text) else np.nan


def _limits(source: Source, lines: NDArray[np.object_]) -> Numbers:
    meaning = next((each for each in ("limit_mph", "limit_kmh") if source.headers(each)), "limit")
    header = next(iter(source.headers(meaning)), "")
    unit = _unit(f"{meaning} {header}".lower())
    if np.isnan(unit) and (source.is_from_osm or not shapely.intersects(_MAY_USE_MPH, lines[0]).any()):
        unit = 1.0
    if np.isnan(unit) and columns.matching(source.column(meaning), r"^[1-9][\d.]*$").any():
        source.notes.append(
            f"The speed limits in “{header}” have no unit, so they were not read. "
            f"Name it with --column limit_mph={header} or limit_kmh={header}."
        )

    def limit(text: str) -> float:
        found = re.fullmatch(r"(\d+(?:\.\d+)?)\s*(mph|km/?h|kph)?|[a-z]{2}:zone:?(\d+)", text)
        if not found or not 0 < (speed := float(found[1] or found[3])) <= 200:
            return np.nan
        return speed * (KMH_A_MPH if text.startswith(("gb:", "uk:")) else _unit(found[2]) if found[2] else unit)

    return _read(source, meaning, limit)


def _unit(text: str) -> float:
    return KMH_A_MPH if "mph" in text else 1.0 if re.search(r"km.?h|kph", text) else np.nan


def _one_way(source: Source, roundabout: Numbers) -> Numbers:
    column = source.column("one_way")
    has_letters = "fclass" in source.features.columns or columns.matching(column, "^[Bb]$").any()
    directions = _DIRECTIONS | (_FROM_AND_TO if has_letters else {})
    one_way = _read(source, "one_way", lambda text: directions.get(text, np.nan), untagged=0)
    if source.is_from_osm:  # where these are one-way without a tag
        implied = (roundabout == 1) | columns.matching(source.column("class"), "^motorway$")
        one_way[implied & ~columns.filled(column)] = 1
    return one_way


def _level(source: Source) -> Numbers:
    layer = _read(source, "level", lambda text: level if abs(level := _number(text)) <= 9 else np.nan, untagged=0)
    at_grade = (*_NO, "none", "building_passage", "covered")
    bridge, tunnel = (_read(source, way, lambda text: text not in at_grade, untagged=0) for way in ("bridge", "tunnel"))
    level = np.where(np.isnan(layer) & ((bridge == 0) | (tunnel == 0)), 0, layer)
    return np.select([bridge == 1, tunnel == 1], [np.fmax(layer, 1), np.fmin(layer, -1)], level)
