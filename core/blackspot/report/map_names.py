"""Names for a printed map. One that is placed by crashes stands at the mean place of at least FEWEST of them."""

from collections.abc import Iterator

import numpy as np
import shapely
from numpy.typing import NDArray

from blackspot.disclosure import may_be_told
from blackspot.geo.boxes import Bounds
from blackspot.records.fields import UNKNOWN
from blackspot.records.selection import Selection
from blackspot.records.version import Version
from blackspot.report.figures import Label
from blackspot.store.queries import layers
from blackspot.store.queries.arrays import coded_places
from blackspot.store.queries.cells import within

_MOST_AREAS, _MOST_OWN_NAMES, _ROADS_AMONG_AREAS, _LONGEST_NAME = 40, 25, 8, 32
_NEAR = 0.1  # of the map
_CELLS_ACROSS, _PLACES_A_ROAD = 6, 4


def place_names(version: Version, frame: Bounds, *, roads: bool = True, areas: bool = True) -> tuple[Label, ...]:
    """Labels for areas and roads, most important first. A road has several, of which the first to fit is drawn."""
    names: list[Label] = []
    if outlines := areas and layers.areas(version):
        clipped = shapely.clip_by_rect(outlines.shapes, *frame)
        for i in np.argsort(-shapely.area(clipped), kind="stable")[:_MOST_AREAS]:
            if clipped[i].area:
                names.append(Label(str(outlines.names[i]), *clipped[i].point_on_surface().coords[0]))
    corner, size = np.array(frame[:2]), np.subtract(frame[2:], frame[:2])
    for name, places in () if outlines or not areas else _commonest(version, frame, "area", _MOST_OWN_NAMES):
        near = places[np.hypot(*(places - np.median(places, axis=0)).T) <= _NEAR * size.max()]
        if may_be_told(len(near)) and 2 * len(near) > len(places):  # else several places share the name
            names.append(_label(name, near))
    most_roads = _ROADS_AMONG_AREAS if outlines else _MOST_OWN_NAMES
    for name, places in _commonest(version, frame, "road_name", most_roads) if roads else ():
        cells = ((places - corner) / size * _CELLS_ACROSS).astype(int) @ (1, _CELLS_ACROSS + 1)
        groups = [own for cell in np.unique(cells) if may_be_told(len(own := places[cells == cell]))]
        # Roads meet in the middle, where a name could be any road's.
        groups.sort(key=lambda own: -np.hypot(*((own.mean(axis=0) - corner) / size - 0.5)))
        names += [_label(name, own) for own in groups[:_PLACES_A_ROAD]]
    return tuple(own for own in names if len(own.text) <= _LONGEST_NAME)


def _commonest(version: Version, frame: Bounds, column: str, most: int) -> Iterator[tuple[str, NDArray]]:
    """Each name in the frame, with the places of its crashes."""
    if not version.has(column):
        return
    codes, states, places = coded_places(Selection(version), column, within(frame))
    counts = np.bincount(codes, minlength=len(states))
    named = [i for i in np.argsort(-counts, kind="stable") if may_be_told(counts[i]) and states[i] != UNKNOWN]
    yield from ((states[code], places[codes == code]) for code in named[:most])


def _label(name: str, places: NDArray) -> Label:
    return Label(name, *places.mean(axis=0).round(4).tolist())
