"""Rutland from its OpenStreetMap extract to junctions, beside OSMnx, and how the junctions found differ."""

import re
import time
from collections.abc import Callable
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import osmium
import shapely

from benchmarks.timing import print_table
from blackspot.geo.distance import Flat
from blackspot.ingest.reading.archives import as_files
from blackspot.layers.landmarks import landmark_table
from blackspot.layers.osm.tags import NOT_ROADS
from blackspot.layers.reading import read_features
from blackspot.layers.shapes import road_table
from blackspot.layers.source import Options, Source
from blackspot.store.queries.layers import landmarks_from, roads_from
from blackspot.streets.building import build_network
from blackspot.streets.classes import is_street
from blackspot.streets.parts import NONE, StreetNetwork

TOLERANCE_M = 12.5


def run(data: Path | None) -> None:
    path = next(data.glob("streets/rutland*.osm.pbf"), None) if data else None
    if path is None:
        print("Skipped: give a data folder that holds streets/rutland.osm.pbf.")
        return
    ours_s, network = _least(lambda: _blackspot(path), 5)
    with TemporaryDirectory() as folder:
        filtering_s, streets = _least(lambda: _streets_as_xml(path, Path(folder) / "streets.osm"), 1)
        theirs_s, theirs = _least(lambda: _osmnx(streets), 2)
    rows = [
        ["Blackspot, with sections, arms and names", f"{ours_s:.2f} s", f"{len(network.junctions):,}"],
        [f"OSMnx, after {filtering_s:.2f} s of filtering to XML", f"{theirs_s:.2f} s", f"{len(theirs):,}"],
    ]
    print_table(["From file to junctions", "Least processor time", "Junctions"], rows)
    print(f"\n{(theirs_s + filtering_s) / ours_s:.1f}× as fast, or {theirs_s / ours_s:.1f}× without the filtering.\n")
    _compare(network, theirs)


def _least(job: Callable[[], Any], runs: int) -> tuple[float, Any]:
    times = []
    for _ in range(runs):
        start = time.process_time()
        result = job()
        times.append(time.process_time() - start)
    return min(times), result


def _blackspot(path: Path) -> StreetNetwork:
    sources = {each.kind: Source(each, Options(), None) for each in read_features(as_files([path]))}
    return build_network(roads_from(road_table(sources["roads"])), landmarks_from(landmark_table(sources["landmarks"])))


def _streets_as_xml(path: Path, to: Path) -> Path:
    """OSMnx reads only XML, and keeps every way in it."""
    ways = osmium.FileProcessor(path, osmium.osm.WAY).with_filter(osmium.filter.KeyFilter("highway"))
    with osmium.BackReferenceWriter(to, path, overwrite=True) as writer:
        for way in ways:
            if _is_street(way.tags["highway"]):
                writer.add(way)
    return to


@cache
def _is_street(kind: str) -> bool:
    return bool(is_street(np.array([kind], dtype=object))[0]) and not re.search(NOT_ROADS, kind)


def _osmnx(path: Path) -> np.ndarray:
    """The merged nodes that hold a meeting of three streets or more, in degrees."""
    import osmnx

    graph = osmnx.project_graph(osmnx.graph_from_xml(path, retain_all=True))
    streets = osmnx.stats.count_streets_per_node(graph)
    merged = osmnx.consolidate_intersections(graph, tolerance=TOLERANCE_M)
    nodes = osmnx.graph_to_gdfs(merged, edges=False)
    meeting = [any(streets[node] >= 3 for node in np.atleast_1d(held)) for held in nodes["osmid_original"]]
    return nodes[meeting].to_crs(4326).geometry.to_numpy()


def _compare(network: StreetNetwork, theirs: np.ndarray) -> None:
    """Each of OSMnx's junctions is paired with ours whose nodes or inner streets pass nearest, within 25 m."""
    edges, junctions = network.edges, network.junctions
    flat = Flat(junctions.longitude.mean(), junctions.latitude.mean())
    ground = np.concatenate([edges.lines, shapely.get_point(edges.lines, 0), shapely.get_point(edges.lines, -1)])
    of = np.concatenate([edges.junction, *network.node_junction[[edges.start_node, edges.stop_node]]])
    ours, points = flat.in_metres(ground[of != NONE]), flat.in_metres(theirs)
    paired, nearest = shapely.STRtree(ours).query_nearest(points, 2 * TOLERANCE_M, all_matches=False)
    counts = np.bincount(of[of != NONE][nearest], minlength=len(junctions))
    rounds = (junctions.form == "roundabout")[counts > 1].sum()
    rows = [
        ["One in both", (counts == 1).sum()],
        [f"One here, of which {rounds} are roundabouts, but {counts[counts > 1].sum()} in OSMnx", (counts > 1).sum()],
        ["Only here, or merged with a neighbour in OSMnx", (counts == 0).sum()],
        ["Only in OSMnx", len(theirs) - len(paired)],
    ]
    print_table(["Junctions", "Count"], rows)
