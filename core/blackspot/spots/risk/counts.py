"""Crashes placed and counted on pieces of street. The high-injury network shares this."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
import shapely
from numpy.typing import NDArray

from blackspot.arrays import ragged
from blackspot.errors import MissingDataError
from blackspot.records.selection import Selection
from blackspot.records.version import Version
from blackspot.records.weights import SeverityWeights
from blackspot.store.queries.arrays import coded_table, marks, points, precise_points, severe_crashes
from blackspot.store.queries.cells import by_place_only
from blackspot.store.queries.coding import is_small
from blackspot.store.results import always_cached
from blackspot.streets import bulk
from blackspot.streets.bulk import Flags, Floats, Rows
from blackspot.streets.network import network_of
from blackspot.streets.parts import NONE
from blackspot.streets.strokes import Strokes, strokes_of

NONE_MATCHED = (
    "None of the selected crashes is matched to a road. Select more, or add a layer of roads that covers them."
)
_SPREAD_PIECES, _CRASHES_AT_ONCE = 2, 100_000


def required_strokes(version: Version) -> Strokes:
    if (network := network_of(version)) is None or not len(network.edges):
        raise MissingDataError(f"“{version.dataset}” has no roads. Add its streets on the Import page.")
    return strokes_of(network)


@dataclass(frozen=True, eq=False)
class Placed:
    """The selected `crashes` that are on a street, ascending, and where each lies on the strokes' axis."""

    crashes: NDArray[np.int32]
    at_m: Floats
    ksi: Flags
    fatal: Flags

    @property
    def weights(self) -> Floats:
        usual = SeverityWeights()
        return np.select([self.fatal, self.ksi], [usual.fatal, usual.serious], usual.slight).astype(float)


@always_cached
def placed_on(strokes: Strokes, selection: Selection) -> Placed:
    """A crash that is known only by its link's code is put half-way along the link."""
    if is_small(selection.version) and selection != (whole := Selection(selection.version)):
        every = placed_on(strokes, whole)  # no filter moves a crash
        is_selected = np.isin(every.crashes, coded_table(selection.at("crash"), []).crashes)
        return Placed(*(own[is_selected] for own in vars(every).values()))
    found, exact = marks(selection, "link"), marks(selection, "link", "link_position_m", precise=True)
    link = pd.Index(strokes.network.roads.ids).get_indexer(pd.Index(found.names))[found.on]
    along_m = strokes.network.roads.length_m[link] / 2
    along_m[found.crashes.searchsorted(exact.crashes)] = exact.along
    at_m, stored = strokes.on_axis(link, along_m), replace(selection, grouping=None)
    fatal = stored.having("severity", "fatal") if "severity" in stored.variables else stored.among([])
    if selection.version.has("longitude"):
        _move_to_nearest_arm(strokes, selection, found.crashes, at_m)
    on = np.isfinite(at_m)
    return Placed(found.crashes[on], at_m[on], found.ksi[on], np.isin(found.crashes[on], severe_crashes(fatal)))


def _move_to_nearest_arm(strokes: Strokes, selection: Selection, crashes: NDArray[np.int32], at_m: Floats) -> None:
    """A junction's crash is linked to the road in its record. Here it goes where it happened, on the nearest arm."""
    network, at_junctions, located = strokes.network, marks(selection, "junction_id"), precise_points(selection)
    edges, count = network.edges, len(network.edges)
    junction = pd.Index(network.junctions.ids).get_indexer(pd.Index(at_junctions.names))[at_junctions.on]
    usable = np.flatnonzero(np.isin(at_junctions.crashes, located.crashes) & np.isin(at_junctions.crashes, crashes))
    if not len(usable):
        return
    met = network.node_junction[np.r_[edges.start_node, edges.stop_node]]
    owner, arm = np.divmod(np.unique((met * count + np.tile(np.arange(count), 2))[met != NONE]), count)
    scale = np.array([np.cos(np.radians(np.median(network.junctions.latitude))), 1])
    lines = _flat_edges(strokes, scale[0])
    for some in np.array_split(usable, len(usable) // _CRASHES_AT_ONCE + 1):
        row = located.crashes.searchsorted(at_junctions.crashes[some])
        places = shapely.points(np.column_stack([located.longitude[row], located.latitude[row]]) * scale)
        first, stop = (owner.searchsorted(junction[some], side) for side in ("left", "right"))
        crash, nth = ragged(stop - first)
        edge = arm[first[crash] + nth]
        best = bulk.best_rows(crash, len(some), shapely.distance(places[crash], lines[edge]))
        crash, edge = crash[best[best != NONE]], edge[best[best != NONE]]
        share = np.nan_to_num(shapely.line_locate_point(lines[edge], places[crash], normalized=True))
        at_m[crashes.searchsorted(at_junctions.crashes[some[crash]])] = strokes.on_edge(edge, share)


@always_cached
def _flat_edges(strokes: Strokes, parallel_scale: float) -> NDArray[np.object_]:
    return shapely.transform(strokes.network.edges.lines, lambda corners: corners * [parallel_scale, 1])


def summed(strokes: Strokes, at_m: Floats, values: NDArray | None = None) -> Floats:
    """The total on each piece."""
    return np.bincount(strokes.row_at(at_m), values, len(strokes)).astype(float)


def spread_out(strokes: Strokes, totals: Floats) -> Floats:
    """Each piece's total shared with its street for about 50 m each way, since no crash marks a spot so exactly."""
    rows = np.flatnonzero(totals)
    near, same = spread_reach(strokes, rows)
    each = np.repeat(totals[rows] / same.sum(axis=1), same.sum(axis=1))
    return np.bincount(near[same], each, len(strokes)).astype(float)


def spread_reach(strokes: Strokes, rows: Rows) -> tuple[Rows, Flags]:
    """The pieces around each of these, and which of them are on its stroke."""
    near = rows[:, None] + np.arange(-_SPREAD_PIECES, _SPREAD_PIECES + 1)
    stroke = np.pad(strokes.stroke, _SPREAD_PIECES, constant_values=NONE)[near + _SPREAD_PIECES]
    return near, stroke == strokes.stroke[rows, None]


def in_chosen_place(strokes: Strokes, selection: Selection) -> Flags:
    """All pieces, or under a filter on the place those within its outline, or that of its crashes."""
    place = by_place_only(selection)
    if not place.filter.picks_crashes or not selection.version.has("longitude"):
        return np.ones(len(strokes), dtype=bool)
    crashes, held = points(place), summed(strokes, placed_on(strokes, place).at_m)
    hull = shapely.convex_hull(shapely.multipoints(np.column_stack([crashes.longitude, crashes.latitude])))
    if place.filter.place and (ground := place.filter.place.outline):
        hull = shapely.from_wkt(ground) & hull if place.filter.conditions else shapely.from_wkt(ground)
    elif place.filter.place:  # a road that only the records name
        return (np.bincount(strokes.stroke, held) > 0)[strokes.stroke]
    shapely.prepare(hull)
    middles = strokes.middles
    return shapely.intersects_xy(hull, middles.real, middles.imag) | (held > 0)
