"""One name for each landmark, so that a school which is mapped twice, or not named, can be found and counted once."""

import numpy as np
import shapely
from numpy.typing import NDArray
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components
from scipy.spatial import cKDTree

from blackspot.gazetteer.index import terms
from blackspot.geo.distance import earth_centred
from blackspot.records.version import Version
from blackspot.store.queries import layers
from blackspot.store.results import always_cached

_BESIDE_DEGREES = 0.0004  # 25 to 45 m: as far apart as one school's buildings stand
_STREET_M = 200


@always_cached
def landmarks_named(version: Version, kind: str) -> tuple[NDArray[np.object_], NDArray[np.object_]]:
    """The names and shapes of one kind of landmark. Shapes of the same place have the same name."""
    if (marks := layers.landmarks(version)) is None:
        return np.empty(0, object), np.empty(0, object)
    names, shapes = marks.names[marks.kinds == kind], marks.shapes[marks.kinds == kind]
    named, blank = np.flatnonzero(names != ""), np.flatnonzero(names == "")
    tree = shapely.STRtree(shapes[named])
    for one, other in named[tree.query(shapes[named], "intersects")].T:
        # “St Mary's” inside “St Mary's Primary School” is that school. A nursery in its grounds is not.
        if names[one] != names[other] and {*terms(names[one])} < {*terms(names[other])}:
            names[one] = names[other]
    own, nearest = tree.query_nearest(shapes[blank], _BESIDE_DEGREES, all_matches=False)
    names[blank[own]] = names[named[nearest]]
    if len(blank := np.flatnonzero(names == "")):
        pairs = shapely.STRtree(shapes[blank]).query(shapes[blank], "dwithin", _BESIDE_DEGREES)
        group = connected_components(coo_array((np.ones(pairs.shape[1]), pairs)), directed=False)[1]
        firsts = shapes[blank[np.unique(group, return_index=True)[1]]]
        names[blank] = np.array([f"Unnamed {kind} {where}" for where in _whereabouts(version, firsts)], object)[group]
    return names, shapes


def _whereabouts(version: Version, shapes: NDArray[np.object_]) -> list[str]:
    """Each shape's nearest named street, or else its coordinates."""
    centres = shapely.get_coordinates(shapely.point_on_surface(shapes))
    found = [f"at {latitude:.4f} {longitude:.4f}" for longitude, latitude in centres]
    if (roads := layers.roads(version)) and len(named := np.flatnonzero(roads.names != "")):
        link = shapely.STRtree(roads.lines[named]).query(shapes, "dwithin", 2 * _STREET_M / 1e5)[1]
        if len(link := np.unique(named[link])):
            corners, line = shapely.get_coordinates(shapely.segmentize(roads.lines[link], 1e-4), return_index=True)
            metres, corner = cKDTree(earth_centred(*corners.T)).query(earth_centred(*centres.T))
            for row in np.flatnonzero(metres <= _STREET_M):
                found[row] = f"by {roads.names[link[line[corner[row]]]]}"
    return found
