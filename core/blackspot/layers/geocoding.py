"""Placing crashes that have two street names and no coordinates, where those streets meet."""

import numpy as np
import pandas as pd
import shapely
from numpy.typing import NDArray

from blackspot.geo.distance import metres_a_degree
from blackspot.geo.snapping import LineIndex, least_of_runs
from blackspot.ingest import columns
from blackspot.layers.assigning import Meeting, Rows
from blackspot.layers.codes import NONE, positions
from blackspot.layers.crashes import Crashes
from blackspot.layers.junction_detail import AWAY, offsets
from blackspot.layers.road_names import road_names, shares
from blackspot.records.spelling import folded
from blackspot.store.queries.layers import Shapes
from blackspot.streets.parts import REACH_M, StreetNetwork

Floats = NDArray[np.float64]
_FEWEST_TO_OUTLINE = 20  # located crashes that show where an area is
_AREA_MARGIN = 0.005  # degrees
_WIDEST_TURN = np.cos(np.radians(60))  # between the direction recorded and the street's own


def place_by_names(
    crashes: Crashes,
    network: StreetNetwork,
    streets: tuple[Rows, Rows],
    said: Rows,
    links: Meeting,
    outlines: tuple[Shapes | None, Shapes | None],
) -> tuple[Rows, Rows]:
    """Place the crashes whose streets meet at just one junction of their area or square.

    It returns those crashes, and the junction of each, or NONE where its offset takes it along the street.
    """
    first, second = streets
    rows = np.flatnonzero(
        np.isnan(crashes.numbers("longitude")) & (first != NONE) & (second != NONE) & (first != second)
    )
    # Where an area is comes from the places of all its crashes.
    crashes.tallies.needs_every_crash |= crashes.total("to place by names", len(rows)) > 0
    if not len(rows):
        return rows, rows
    junction = _junctions(network, links, first[rows], second[rows], *_territories(crashes, rows, *outlines))
    rows, junction = rows[junction != NONE], junction[junction != NONE]
    x, y = network.junctions.longitude[junction], network.junctions.latitude[junction]
    metres, bearing = (each[rows] for each in offsets(crashes.text("junction_offset")))
    # A crash away from a junction names its nearest cross street, which does not place it without an offset.
    moved = (metres > REACH_M) | ((said[rows] == AWAY) & ~(metres <= REACH_M))
    x[moved], y[moved] = _along(network, junction[moved], first[rows[moved]], metres[moved], bearing[moved])
    found = np.isfinite(x)
    crashes.locate(rows[found], x[found].round(7), y[found].round(7))
    return rows[found], np.where(moved, NONE, junction)[found]


def _junctions(
    network: StreetNetwork, links: Meeting, first: Rows, second: Rows, territory: Rows, shapes: NDArray[np.object_]
) -> Rows:
    junction, link = links.pairs
    names = road_names(network.roads).of_links
    meeting = pd.DataFrame({"junction": junction, "link": link}).loc[np.arange(len(link)).repeat(names.shape[1])]
    meeting = meeting.assign(road=names[link].ravel())
    asked = pd.DataFrame({"road": first, "road_2": second, "territory": territory})
    one, other = (meeting[meeting["road"].isin(roads)] for roads in (first, second))
    pairs = one.merge(other, on="junction", suffixes=("", "_2"))
    # A road's name and its own number are not two roads.
    pairs = pairs[
        ~shares(pairs[["road"]].to_numpy(), names[pairs["link_2"]])
        | ~shares(pairs[["road_2"]].to_numpy(), names[pairs["link"]])
    ]
    found = asked.drop_duplicates().merge(pairs[["road", "road_2", "junction"]].drop_duplicates())
    outline, at = shapes[found["territory"]], found["junction"].to_numpy()
    inside = shapely.intersects_xy(outline, network.junctions.longitude[at], network.junctions.latitude[at])
    found = found[inside | shapely.is_missing(outline)].drop_duplicates(list(asked), keep=False)
    return asked.merge(found, how="left")["junction"].fillna(NONE).to_numpy(np.intp)


def _territories(
    crashes: Crashes, rows: Rows, areas: Shapes | None, squares: Shapes | None
) -> tuple[Rows, NDArray[np.object_]]:
    """Where each crash must lie, as a row among outlines: its square, its area, or the box of its area's crashes."""
    recorded = crashes.text("area")
    area = columns.codes(recorded).astype(np.intp)
    located = pd.DataFrame({"x": crashes.longitude, "y": crashes.latitude, "area": area}).dropna().query("area >= 0")
    each = located[located.groupby("area")["x"].transform("size") >= _FEWEST_TO_OUTLINE].groupby("area")
    boxes = np.full(len(recorded.dictionary), None)
    boxes[each.size().index] = shapely.box(
        *(each.min() - _AREA_MARGIN).to_numpy().T, *(each.max() + _AREA_MARGIN).to_numpy().T
    )
    territory, shapes = area[rows], boxes
    for layer, own in ((areas, positions(recorded, areas.names, folded) if areas else area), (squares, crashes.square)):
        if layer:
            territory = np.where(own[rows] == NONE, territory, len(shapes) + own[rows])
            shapes = np.r_[shapes, layer.shapes]
    return territory, np.r_[shapes, [None]]


def _along(
    network: StreetNetwork, junction: Rows, road: Rows, metres: Floats, bearing: Floats
) -> tuple[Floats, Floats]:
    """The places so far from junctions, on each road's arm that runs that way. NaN if it has none, or bends away."""
    arms, names, found = network.arms, road_names(network.roads).of_links, np.full((2, len(junction)), np.nan)
    asked = pd.DataFrame({"junction": junction}).reset_index()[np.isfinite(metres + bearing)]
    pairs = asked.merge(pd.DataFrame({"junction": arms.junction, "arm": np.arange(len(arms))})).sort_values("index")
    row, arm = pairs["index"].to_numpy(), pairs["arm"].to_numpy()
    cosine = np.cos(np.radians(arms.bearing[arm] - bearing[row]))
    fits = np.flatnonzero(shares(road[row, None], names[arms.link[arm]]) & (cosine > _WIDEST_TURN))
    best = fits[least_of_runs(row[fits], -cosine[fits])]
    if len(best):
        row, heading = row[best], np.radians(arms.bearing[arm[best]])
        x, y = network.junctions.longitude[junction[row]], network.junctions.latitude[junction[row]]
        x, y = np.array([x, y]) + metres[row] * [np.sin(heading), np.cos(heading)] / metres_a_degree(y).T
        own = np.flatnonzero(np.isin(names, road[row]).any(axis=1))
        near = LineIndex(network.roads.lines[own], REACH_M).near(x, y)
        on_road = near.point[shares(road[row[near.point], None], names[own[near.line]])]
        found[:, row[on_road]] = x[on_road], y[on_road]
    return found[0], found[1]
