"""What lies under a page's map: a version's areas, streets and names, small enough to send with every map."""

from dataclasses import dataclass, replace

import numpy as np
import shapely
from numpy.typing import NDArray

from blackspot.geo.boxes import Bounds, box_around
from blackspot.geo.mercator import View
from blackspot.layers.map_labels import Lettering, MapLabel
from blackspot.layers.street_map import CASED_UNTIL_M, StreetMap, street_map
from blackspot.records.selection import Selection
from blackspot.records.version import Version
from blackspot.store.queries import layers
from blackspot.store.queries.arrays import coordinates
from blackspot.store.queries.cells import inside
from blackspot.store.results import always_cached

# A corner takes at most 23 bytes and a name about 100, so this stays under 600 kB, or 750 kB with a focus.
# Cased streets are sent twice.
_AREA_CORNERS, _STREET_CORNERS, _CLOSE_CORNERS = 4_000, 17_000, 2_500
_NAMES_A_ZOOM = (40, 90, 220)
_AROUND_FOCUS_M, _FOCUS_METRES_A_PX = 450, (3.2, 1.6, 0.8)
_DOT_PX = 8
_METRE = 1e-5  # in degrees, roughly


@dataclass(frozen=True, eq=False)
class Ground:
    """Areas' borders, streets and names. Streets are `cased` in a close-up, and hide what lies under their `patch`.

    A page is not told when its user zooms, so `labels` holds the names for several scales.
    """

    areas: NDArray[np.object_]
    streets: StreetMap | None
    labels: tuple[MapLabel, ...]
    cased: bool = False
    patch: Bounds | None = None


@always_cached
def detail(version: Version, view: View, focus: tuple[float, float]) -> Ground | None:
    """All the streets around a place, for a user who zooms in on it. A close-up needs none."""
    whole, box = ground(version, view), box_around(*focus, _AROUND_FOCUS_M)
    if whole.cased or not (close := street_map(version, box, 1, _CLOSE_CORNERS)):
        return None
    views = [View.fitting(box, (2 * _AROUND_FOCUS_M / metres,) * 2) for metres in _FOCUS_METRES_A_PX]
    return Ground(whole.areas[:0], close, _lettered(close, views, whole.labels)[len(whole.labels) :], True, box)


@always_cached
def ground(version: Version, view: View) -> Ground:
    """The backdrop of a view, with some margin."""
    is_close = view.metres_a_px <= CASED_UNTIL_M
    side = 2 * max(view.size)  # a map is often wider than it was asked to be
    around = replace(view, size=(max(side, 600 / view.metres_a_px),) * 2)
    areas = borders(version, around.box)
    streets = street_map(
        version, around.box, view.metres_a_px / (2 if is_close else 4), _STREET_CORNERS // (1 + is_close)
    )
    if streets is None:
        return Ground(areas, None, ())
    views = [replace(view, scale=view.scale * times, size=(side * times,) * 2) for times in (1, 2, 4)]
    if not is_close:
        return Ground(areas, streets, _lettered(streets, [view, *views[1:]], ()))
    # A close-up shows single crashes, so names first take the room between those of all years.
    between = Lettering(view)
    dots = view.pixels(coordinates(inside(Selection(version), view.box))) // _DOT_PX
    for cell in np.unique(dots, axis=0):
        between.reserve((cell + 0.5) * _DOT_PX, _DOT_PX, _DOT_PX)
    between.add_map(streets, _NAMES_A_ZOOM[0])
    return Ground(areas, streets, _lettered(streets, [view, *views[:2]], tuple(between.labels)), cased=True)


def _lettered(streets: StreetMap, views: list[View], labels: tuple[MapLabel, ...]) -> tuple[MapLabel, ...]:
    for view, most in zip(views, _NAMES_A_ZOOM, strict=True):
        lettering = Lettering(view)
        lettering.keep(labels)
        lettering.add_map(streets, most)
        labels += tuple(lettering.labels)
    return labels


def borders(version: Version, box: Bounds) -> NDArray[np.object_]:
    """The borders of the areas in `box`, as lines. If too many, they are simplified, and the shortest are left out."""
    if not (areas := layers.areas(version)):
        return np.array([], dtype=object)
    shapes = areas.shapes[shapely.intersects(shapely.envelope(areas.shapes), shapely.box(*box))]
    lines = shapely.get_parts(shapely.clip_by_rect(shapely.get_rings(shapely.get_parts(shapes)), *box))
    span = max(box[2] - box[0], box[3] - box[1])
    for tolerance in (_METRE / 2, span / 8000, span / 2000):
        simple = shapely.simplify(lines, tolerance)
        if shapely.get_num_coordinates(simple).sum() <= _AREA_CORNERS:
            return simple
    simple = simple[np.argsort(-shapely.length(simple), kind="stable")]
    return simple[np.cumsum(shapely.get_num_coordinates(simple)) <= _AREA_CORNERS]
