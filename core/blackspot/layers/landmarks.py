"""Landmarks from a file of points or outlines: which kind each is, and the table that is kept."""

import re
from collections.abc import Sequence
from pathlib import PurePosixPath

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import shapely
from numpy.typing import NDArray

from blackspot.errors import FileError
from blackspot.ingest import columns
from blackspot.layers.area import KM_A_DEGREE
from blackspot.layers.osm import tags
from blackspot.layers.source import Source, texts
from blackspot.phrasing.quantities import some
from blackspot.records.layers import Finding
from blackspot.store.queries.layers import LANDMARK_KINDS, Landmarks

_NOUNS = {
    "signals": "traffic signal",
    "crossing": "crossing",
    "mini_roundabout": "mini-roundabout",
    "school": "school",
    "station": "station",
    "neighbourhood": "neighbourhood",
    "place": "place",
}
_IN_FILE_NAME = {
    "crossing": r"crossing|crosswalk|zebra",
    "signals": r"signal|traffic.?light",
    "mini_roundabout": r"mini.?roundabout",
    "school": r"school|schule|escuela|colegio|[eé]cole|koulu",
    "station": r"(^|rail|railway|train|metro|tube|tram|bus)[\W_]?stations?|bahnh[oö]f",
    "neighbourhood": r"neighbou?rhood|suburb|village|localit",
}
_NEED_NO_NAME = ("signals", "crossing", "mini_roundabout", "school", "station")
_LARGEST_GROUNDS_KM2 = 0.2  # a school's grounds are smaller than this, and its catchment is larger


def kinds_of(source: Source) -> NDArray[np.object_]:
    """Each row's kind: by its tags, else by the file's name, else "place"."""
    cells, stem = source.features.columns, PurePosixPath(source.name).name.lower()
    named = next((kind for kind, pattern in _IN_FILE_NAME.items() if re.search(pattern, stem)), "place")
    kinds = np.full(len(source.features), named, object)
    for header in source.headers("landmark")[:1]:
        known = tags.CLASSES | {kind: kind for kind in LANDMARK_KINDS}
        own = np.array([known.get(text.lower().replace(" ", "_"), "") for text in texts(cells[header])], object)
        kinds = np.where(own == "", kinds, own)
        if (own != "").any():
            source.use("landmark", header)
    for (key, value), kind in reversed(tags.LANDMARKS.items()):
        if key in cells:
            kinds[columns.matching(cells[key], f"^{value}$")] = kind
    return kinds


def are_landmarks(source: Source) -> bool:
    """Whether a file's tags or name show landmarks. Polygons must be as small as buildings or their grounds."""
    shown = np.isin(kinds_of(source), _NEED_NO_NAME).mean() > 0.5 or "amenity" in source.features.columns
    if not shown or source.features.dimension != 2:
        return bool(shown) and source.has_points()
    shapes = source.shapes()
    sizes = shapely.area(shapes) * KM_A_DEGREE**2 * np.cos(np.radians(shapely.bounds(shapes)[:, 1]))
    return bool(np.nanmedian(sizes) < _LARGEST_GROUNDS_KM2)


def landmark_table(source: Source) -> pa.Table:
    """Each row keeps its file and credit, since one layer holds the landmarks of several files."""
    if source.features.dimension < 0 and not source.has_points():
        raise FileError(f"{source.name} has no points and no outlines, so it cannot be landmarks.")
    kinds, names, shapes = kinds_of(source), texts(source.column("place")), source.shapes()
    lines, outlines = (shapely.get_dimensions(shapes) == dimension for dimension in (1, 2))
    shapes[lines] = shapely.centroid(shapes[lines])
    shapes[outlines] = shapely.make_valid(shapes[outlines], method="structure")
    unusable = shapely.is_missing(shapes) | shapely.is_empty(shapes) | ((names == "") & ~np.isin(kinds, _NEED_NO_NAME))
    source.leave_out(unusable, "has no position, or is a place with no name")
    about = {"source": pa.repeat(source.name, len(kinds)), "credit": pa.repeat(source.credit, len(kinds))}
    return pa.table({"kind": kinds, "name": names, "shape": shapely.to_wkb(shapes)} | about).filter(~unusable)


def landmark_counts(landmarks: Landmarks) -> Finding:
    counts = {kind: count for kind in LANDMARK_KINDS if (count := int((landmarks.kinds == kind).sum()))}
    listed = ", ".join(some(count, _NOUNS[kind]) for kind, count in counts.items())
    return Finding(sentences=(f"It holds {listed}.",), counts=counts)


def merged(old: pa.Table | None, new: Sequence[pa.Table]) -> tuple[pa.Table, list[str]]:
    """New landmarks take the place of the old ones of their own kinds, whose files are listed, and leave the rest."""
    added = pa.concat_tables(new)
    if old is None:
        return added, []
    going = pc.is_in(old["kind"], pc.unique(added["kind"]))
    return pa.concat_tables([old.filter(pc.invert(going)), added]), old["source"].filter(going).unique().to_pylist()
