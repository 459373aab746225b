"""Working out the fields that layers give each crash. What the source recorded is kept, or moved to recorded_…"""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
import shapely
from numpy.typing import NDArray

from blackspot.geo.distance import distance_m
from blackspot.geo.rounding import footprints
from blackspot.ingest import columns
from blackspot.ingest.importer import cleaning_of
from blackspot.layers.codes import NONE, either, named, positions, square_positions
from blackspot.layers.crashes import READ, Crashes
from blackspot.layers.flows import on_links
from blackspot.layers.landmarks import landmark_counts
from blackspot.layers.overlay import Joined
from blackspot.layers.street_join import join_streets
from blackspot.layers.tallies import Tallies
from blackspot.records.areas import name_in_source
from blackspot.records.layers import Findings, Settings
from blackspot.records.spelling import folded
from blackspot.records.version import Version
from blackspot.store.persistence import overlays
from blackspot.store.persistence.integrity import is_intact
from blackspot.store.queries import layers
from blackspot.store.queries.layers import ALL_DAY, Roads, Shapes
from blackspot.store.workspace import Workspace
from blackspot.streets.network import keep_network, network_of

# The source's own areas or flows measure what the layer does if this share of them agree with it.
_AGREEING = 0.8
_FLOWS_AGREE_WITHIN = 2
_POINTS_AT_ONCE = 2_000_000


def join(workspace: Workspace, version: Version, settings: Settings, earlier: Joined | None = None) -> Findings:
    """Join the layers to the crashes, and write the tables that the version's overlay names.

    If they were joined to an `earlier` version, only the crashes that have changed are joined, where that is the same.
    """
    if earlier and (found := _join_changes(workspace, version, settings, earlier)):
        return found
    pa.default_memory_pool().release_unused()  # what reading the layers took
    columns, found = _joined(workspace, version, settings, Crashes(version.as_imported()))
    pa.default_memory_pool().release_unused()  # writing needs the room
    overlays.write_crashes(workspace, version, columns)
    return found


def _join_changes(workspace: Workspace, version: Version, settings: Settings, earlier: Joined) -> Findings | None:
    """Join the changed crashes as they were and as they are. The others stand if no decision about all has changed."""
    now, before = version.as_imported(), earlier.version.as_imported()
    if earlier.findings.tallies is None or version.layer("squares") or any(now.has(n) != before.has(n) for n in READ):
        return None
    if (chosen := overlays.changed_crashes(now, before)) is None:
        return None
    were = Tallies(known=earlier.findings.tallies)
    _joined(workspace, version, settings, Crashes(before, chosen, were))
    if were.needs_every_crash:
        return None
    are = were.without_own()
    columns, found = _joined(workspace, version, settings, Crashes(now, chosen, are))
    if are.needs_every_crash or are.decisions != were.decisions:
        return None
    return found if overlays.write_changed_crashes(workspace, version, earlier.version, columns) else None


def _joined(
    workspace: Workspace, version: Version, settings: Settings, crashes: Crashes
) -> tuple[dict[str, pa.Array], Findings]:
    """The columns that the layers give these crashes, with `_crash`, and what was found."""
    if squares := layers.squares(version):
        _place(crashes, squares, settings)
    roads = layers.roads(version)
    if network := network_of(version):
        if not is_intact(version.table("streets")):
            keep_network(workspace, version, network)
        join_streets(crashes, network, settings, layers.areas(version), squares)
        pa.default_memory_pool().release_unused()
    if layer := version.layer("flows"):
        flows = _give_flows(crashes, layers.read_table(version.table(layer.table)), roads, settings)
        if not is_intact(version.table("link_flows")):
            with overlays.atomic_create(workspace, version.table("link_flows")) as draft:
                pq.write_table(flows, draft)
    if areas := layers.areas(version):
        _give_areas(crashes, areas, squares)
    if marked := layers.landmarks(version):
        crashes.findings["landmarks"] = landmark_counts(marked)
    filled = [name for name, own in crashes.added.items() if crashes.total(f"with {name}", len(own) - own.null_count)]
    found = Findings(columns=tuple(filled), of=crashes.findings, tallies=crashes.tallies.totals)
    return {"_crash": crashes.table["_crash"], **crashes.added}, found


def _mostly_agree(crashes: Crashes, name: str, agreeing: NDArray[np.bool_]) -> bool:
    """Whether the source's own values measure what the layer does, given whether each crash that has both agrees."""
    agree, both = crashes.total(f"{name} agreeing", agreeing.sum()), crashes.total(f"{name} compared", len(agreeing))
    return crashes.decide(f"{name} agree", agree >= _AGREEING * both)


def _place(crashes: Crashes, squares: Shapes, settings: Settings) -> None:
    codes = crashes.text("map_code")
    square = crashes.square = square_positions(codes, squares.names, settings.link_digits)
    west, south, east, north = shapely.bounds(squares.shapes).T
    half_diagonal = (distance_m(west, south, east, north) / 2).round()
    placed = (square != NONE) & np.isnan(crashes.numbers("longitude"))
    for name, values in (
        ("longitude", ((west + east) / 2).round(7)),
        ("latitude", ((south + north) / 2).round(7)),
        ("location_precision_m", half_diagonal),
    ):
        crashes.put(name, np.where(placed, values[square], crashes.numbers(name)))
    crashes.put("map_square", named(squares.names, square))
    outside = (columns.filled(codes) & (square == NONE)).sum()
    sentences = [f"{crashes.share((square != NONE).sum())} have a code on the map."]
    if placed.any():
        within = half_diagonal[square[placed]].max()
        sentences.append(f"{placed.sum():,} were placed at the middle of their square, to within {within:,.0f} m.")
    sentences += [f"Codes outside the map: {outside:,}."] if outside else []
    crashes.tell("squares", sentences, in_a_square=(square != NONE).sum(), placed=placed.sum(), outside=outside)


def _give_flows(crashes: Crashes, table: pa.Table, roads: Roads | None, settings: Settings) -> pa.Table:
    ids = roads.ids if roads else pc.unique(table["link"]).to_numpy(zero_copy_only=False)
    link = crashes.good_link if roads else crashes.coded(ids)
    rows, cleaning = on_links(table, list(ids), roads, settings.tolerance_m), cleaning_of(crashes.version)
    over = (rows["flow"] > rows["capacity"] * cleaning.max_flow_over_capacity) & (rows["capacity"] > 0)
    over &= "flow" not in cleaning.off
    flows = pa.Table.from_pandas(rows.assign(flow=rows["flow"].mask(over))[["link", "year", "hour", "flow"]])

    year, hour = np.nan_to_num(crashes.numbers("year")).astype(int), crashes.numbers("hour")
    daily = bool((rows["hour"] == ALL_DAY).all())
    known = (link != NONE) & (np.isfinite(hour) | daily)
    flow = np.full(crashes.count, np.nan)
    for each in np.unique(year[known]):
        own = known & (year == each)
        flow[own] = layers.hourly_flows(flows, len(ids), each)[link[own], np.nan_to_num(hour[own]).astype(int)].round(1)

    recorded = crashes.numbers("traffic_flow")
    both = (recorded > 0) & (flow > 0)
    agreeing = np.abs(np.log(recorded[both] / flow[both])) <= np.log(_FLOWS_AGREE_WITHIN)
    if _mostly_agree(crashes, "flows", agreeing):
        flow = np.where(np.isnan(recorded), flow, recorded)
    with_flow, links = crashes.total("flows", np.isfinite(flow).sum()), rows["link"].nunique()
    sentences = [f"{crashes.share(with_flow)} have a flow, as have {links:,} of {len(ids):,} links."]
    sentences += ["Its flows are by the day, so a crash gets the average hour's."] if daily and links else []
    sentences += [f"Hourly flows over their link's capacity, set aside: {over.sum():,}."] if over.any() else []
    unused = len(table) - rows["row"].nunique()
    sentences += [f"{unused:,} of its {len(table):,} flows could not be put on a link."] if unused else []
    sentences += crashes.replace("traffic_flow", flow)
    band = np.where(np.isnan(flow), NONE, np.digitize(flow, (settings.low_below, settings.high_from)))
    crashes.put("flow_band", named(np.array(["low", "average", "high"]), band))
    crashes.tell("flows", sentences, with_flow=with_flow, links=links, over_capacity=over.sum(), unused=unused)
    return flows


def _give_areas(crashes: Crashes, areas: Shapes, squares: Shapes | None) -> None:
    area = _containing(areas.shapes, crashes.longitude, crashes.latitude)
    coarse = np.isnan(crashes.longitude) & (crashes.square != NONE)
    if squares and coarse.any():
        area[coarse] = _covering(areas.shapes, squares.shapes)[crashes.square[coarse]]
    if (rounded := ~coarse & (crashes.numbers("location_precision_m") > 0)).any():
        places = np.column_stack(
            [crashes.numbers(n)[rounded] for n in ("longitude", "latitude", "location_precision_m")]
        )
        distinct, place = np.unique(places, axis=0, return_inverse=True)
        known = np.isfinite(distinct[:, 0])
        covering = np.full(len(distinct), NONE)
        boxes = np.reshape(footprints(*distinct[known].T), (-1, 4))
        covering[known] = _covering(areas.shapes, shapely.box(*boxes.T))
        area[rounded], coarse = covering[place], coarse | rounded
    recorded = positions(own := crashes.text("area"), areas.names, folded)
    in_source = columns.recoded(own, [name_in_source(name) for name in own.dictionary.to_pylist()])
    same_name = np.where(recorded == NONE, positions(in_source, areas.names, folded), NONE)
    recorded = np.maximum(recorded, same_name)
    both = columns.filled(own) & (area != NONE)
    if _mostly_agree(crashes, "areas", (recorded == area)[both]):
        area = np.where(recorded == NONE, area, recorded)
    # Areas that were told apart stay so, though the layer has one name for them.
    told_apart = np.where((same_name != NONE) & (same_name == area), columns.codes(own), NONE)
    names = either(named(own.dictionary, told_apart), named(areas.names, area))
    inside = crashes.total("in an area", (area != NONE).sum())
    straddling = crashes.total("straddling", (coarse & (area == NONE)).sum())
    sentences = [f"{crashes.share(inside)} are in one of the areas."]
    sentences += [f"{straddling:,} have none because their square is not within one area."] if straddling else []
    sentences += crashes.replace("area", names)
    crashes.tell("areas", sentences, in_an_area=inside, straddling=straddling)


def _containing(shapes: NDArray[np.object_], x: NDArray[np.float64], y: NDArray[np.float64]) -> NDArray[np.intp]:
    """Where areas overlap, or on a border, the smallest has the point."""
    if len(x) > _POINTS_AT_ONCE:
        halves = zip(np.array_split(x, 2), np.array_split(y, 2), strict=True)
        return np.concatenate([_containing(shapes, *half) for half in halves])
    found, order = np.full(len(x), NONE), np.argsort(x)
    eastwards, northing = x[order], y[order]
    for position in np.argsort(-shapely.area(shapes), kind="stable"):
        west, south, east, north = shapes[position].bounds
        band = slice(eastwards.searchsorted(west), eastwards.searchsorted(east, "right"))
        rows = order[band][(northing[band] >= south) & (northing[band] <= north)]
        found[rows[shapely.intersects_xy(shapes[position], x[rows], y[rows])]] = position
    return found


def _covering(shapes: NDArray[np.object_], squares: NDArray[np.object_]) -> NDArray[np.intp]:
    """The area of each square that lies in just one, but for slivers from rounding."""
    square, shape = shapely.STRtree(shapes).query(squares, predicate="intersects")
    share = shapely.area(shapely.intersection(squares[square], shapes[shape])) / shapely.area(squares[square])
    alone = np.bincount(square[share > 0.001], minlength=len(squares)) == 1
    found, whole = np.full(len(squares), NONE), (share > 0.999) & alone[square]
    found[square[whole]] = shape[whole]
    return found
