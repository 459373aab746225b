"""The parts of a street network, as arrays with one row for each part. They are shared, so nobody may change them.

Parts refer to each other by row, with NONE for no row. Shapes are in WGS84, and bearings are in degrees clockwise
from north.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from blackspot.arrays import Columns
from blackspot.store.queries.layers import Roads

NONE = -1
REACH_M = 20  # a crash this near a junction is at it, unless its record says otherwise
FORMS = ("t_junction", "crossroads", "staggered", "roundabout", "multi_arm", "slip_road")


@dataclass(frozen=True, eq=False)
class Edges(Columns):
    """The graph: road links, cut wherever streets meet and wherever a junction or a section ends.

    An edge runs along its `link` from `start_m` to `stop_m`, and belongs to either a `junction` or a `section`.
    Service roads, drives and paths have no edges.
    """

    link: NDArray[np.intp]
    start_m: NDArray[np.float64]
    stop_m: NDArray[np.float64]
    start_node: NDArray[np.intp]
    stop_node: NDArray[np.intp]
    junction: NDArray[np.intp]
    section: NDArray[np.intp]
    lines: NDArray[np.object_]

    @property
    def length_m(self) -> NDArray[np.float64]:
        return self.stop_m - self.start_m


@dataclass(frozen=True, eq=False)
class Junctions(Columns):
    """What a driver would call one junction: a roundabout, or a crossing of dual carriageways, is one.

    `ids` and `names` are unique, and depend on the streets alone. `roads` holds a tuple of street names for each,
    the most important first. `radius_m` reaches from the centre to the furthest of its nodes, so it is 0 for a
    junction of one node. `link` is a link of its most important road, and `form` is one of FORMS.
    """

    ids: NDArray[np.object_]
    names: NDArray[np.object_]
    roads: NDArray[np.object_]
    longitude: NDArray[np.float64]
    latitude: NDArray[np.float64]
    radius_m: NDArray[np.float64]
    link: NDArray[np.intp]
    form: NDArray[np.object_]
    has_signals: NDArray[np.bool_]  # false also where the layer says nothing of signals


@dataclass(frozen=True, eq=False)
class Arms(Columns):
    """The approaches to junctions, in order of junction and then of bearing. Two carriageways make one arm."""

    junction: NDArray[np.intp]
    bearing: NDArray[np.float64]  # away from the junction
    link: NDArray[np.intp]
    section: NDArray[np.intp]


@dataclass(frozen=True, eq=False)
class Sections(Columns):
    """Lengths of street between junctions, cut where they are too long to treat as one.

    `ids`, `names` and `roads` are as for junctions. `link` is the link that makes up most of a section. An end that
    is at no junction has NONE. Each carriageway of a dual road is a section. Where a road splits for a short way, a
    section's line is a MultiLineString, and its length counts both sides.
    """

    ids: NDArray[np.object_]
    names: NDArray[np.object_]
    roads: NDArray[np.object_]
    lines: NDArray[np.object_]
    length_m: NDArray[np.float64]
    link: NDArray[np.intp]
    start_junction: NDArray[np.intp]
    stop_junction: NDArray[np.intp]


@dataclass(frozen=True, eq=False)
class StreetNetwork:
    """A dataset's streets. `node_junction` gives the junction of each node that edges name, or NONE."""

    roads: Roads
    edges: Edges
    junctions: Junctions
    arms: Arms
    sections: Sections
    node_junction: NDArray[np.intp]
