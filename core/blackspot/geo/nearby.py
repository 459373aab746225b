"""Which points lie within a distance of each of many shapes."""

from collections.abc import Iterator
from itertools import chain

import numpy as np
import shapely
from numpy.typing import NDArray
from scipy.spatial import cKDTree

from blackspot.geo.distance import earth_centred, metres_a_degree

_PAIRS_AT_ONCE = 500_000


def pairs_within(
    shapes: NDArray[np.object_], points: NDArray[np.float64], within_m: NDArray[np.float64]
) -> Iterator[tuple[NDArray[np.intp], NDArray[np.intp]]]:
    """Rows of shapes and of the points near them, in batches. Both are in degrees, and each point has its distance.

    Distances are from an outline's edge, on a flat map of that outline's own, so they hold at any latitude.
    """
    if not len(shapes) or not len(points):
        return
    centres = shapely.get_coordinates(shapely.point_on_surface(shapes))
    scales = metres_a_degree(centres[:, 1])

    def flat(degrees: NDArray[np.float64], own: NDArray[np.intp]) -> NDArray[np.float64]:
        return ((degrees - centres[own] + 180) % 360 - 180) * scales[own]

    corners, owner = shapely.get_coordinates(shapes, return_index=True)
    shapely.prepare(drawn := shapely.set_coordinates(shapes.copy(), corners := flat(corners, owner)))
    np.maximum.at(size_m := np.zeros(len(shapes)), owner, np.hypot(*corners.T))
    tree, middles = cKDTree(earth_centred(*points.T), balanced_tree=False), earth_centred(*centres.T)
    reach_m = 1.01 * size_m + max(within_m.max(), 0)
    sizes = tree.query_ball_point(middles, reach_m, return_length=True)
    for rows in np.split(np.arange(len(shapes)), np.flatnonzero(np.diff(sizes.cumsum() // _PAIRS_AT_ONCE)) + 1):
        found = tree.query_ball_point(middles[rows], reach_m[rows], return_sorted=False)
        shape, point = rows.repeat(sizes[rows]), np.fromiter(chain.from_iterable(found), np.intp)
        near = np.linalg.norm(tree.data[point] - middles[shape], axis=1) <= within_m[point]
        rest = np.flatnonzero(~near & (size_m[shape] > 0) & (within_m[point] >= 0))
        others = shapely.points(flat(points[point[rest]], shape[rest]))
        near[rest] = shapely.dwithin(drawn[shape[rest]], others, within_m[point[rest]])
        yield shape[near], point[near]
