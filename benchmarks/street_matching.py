"""Crashes and traffic counts on real streets, against what was withheld: junction detail, and count points."""

import time
from dataclasses import fields
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow.compute as pc
import shapely

from benchmarks.timing import empty_workspace, print_table
from blackspot.ingest.importer import import_files
from blackspot.layers.adding import add_layers
from blackspot.layers.assigning import assign, links_and_roads_meeting
from blackspot.layers.codes import NONE
from blackspot.layers.crashes import Crashes
from blackspot.layers.flows import on_links
from blackspot.layers.junction_detail import AT, UNSAID, said_of_junction
from blackspot.layers.matching import match_links
from blackspot.layers.overlay import findings
from blackspot.records.version import Version
from blackspot.store.persistence.overlays import crash_columns
from blackspot.store.queries import layers
from blackspot.store.queries.layers import Roads
from blackspot.streets.classes import is_street
from blackspot.streets.network import network_of

_LEEDS, _RUTLAND = "streets/leeds_inner_2022.gpkg", "streets/rutland-2022-07-20.osm.pbf"


def run(data: Path | None) -> None:
    if data is None:
        print("This needs real data.")
        return
    with empty_workspace() as workspace:
        import_files(workspace, [data / "leeds"], "leeds")
        wall, processor = time.perf_counter(), time.process_time()
        add_layers(workspace, "leeds", [data / _LEEDS])
        wall, processor = time.perf_counter() - wall, time.process_time() - processor
        print(f"Inner Leeds read, built and matched in {wall:.1f} s ({processor:.1f} s of processor time).")
        version = add_layers(workspace, "leeds", [data / "leeds_context/dft_aadf_local_authority_id_63.csv"])
        print(*(sentence for found in findings(version).of.values() for sentence in found.sentences), sep="\n")
        extent = shapely.from_geojson((data / "streets/leeds_inner_extent.geojson").read_bytes())
        crashes = crash_columns(version, ("longitude", "latitude", "traffic_flow")).to_pandas()
        inside = shapely.contains_xy(extent, crashes["longitude"], crashes["latitude"])
        print(f"Where the streets are complete, {crashes['traffic_flow'][inside].notna().mean():.1%} have a flow.")
        print(left_out_counts(version))
        rows = []
        for source, streets in (("gb_2015", (_RUTLAND, _LEEDS)), ("west_yorkshire_2024", (_LEEDS,))):
            import_files(workspace, [data / source], source)
            rows += [[source, own, *withheld_detail(add_layers(workspace, source, [data / own]))] for own in streets]
    headings = ["Crashes", "Agree", "Recorded at one, and put there", "Recorded at none, and put at none"]
    print_table(["Records", "Streets", *headings], rows)


def withheld_detail(version: Version) -> list[str]:
    """How junctions chosen by position and road agree with the police's junction detail."""
    crashes, network = Crashes(version.as_imported()), network_of(version)
    roads, count = network.roads, crashes.count
    described = {"names": crashes.text("road_name"), "classes": crashes.text("road_class")}
    matches = match_links(
        roads, crashes.longitude, crashes.latitude, **described, tolerance_m=20, preferred=is_street(roads.classes)
    )
    junction, section = assign(
        network, matches, np.full(count, UNSAID), np.full(count, NONE), links_and_roads_meeting(network)[1]
    )
    said = said_of_junction(crashes.text("junction"))
    used = (said != UNSAID) & ((junction != NONE) | (section != NONE))
    truth, agree = said[used] == AT, (said[used] == AT) == (junction[used] != NONE)
    return [f"{used.sum():,}", *(f"{own.mean():.0%}" for own in (agree, agree[truth], agree[~truth]))]


def left_out_counts(version: Version, year: int = 2018) -> str:
    """The flow that the other count points give to each one's own link, against the flow that it gives."""
    roads, table = layers.roads(version), layers.read_table(version.table(version.layer("flows").table))
    table, errors = table.filter(pc.field("year") == year), []
    for number in set(roads.numbers) & set(table["road"].to_pylist()) - {""}:
        road = Roads(*(getattr(roads, field.name)[roads.numbers == number] for field in fields(roads)))
        counts, ids = table.filter(pc.field("road") == number), list(road.ids)
        for row in np.unique(on_links(counts, ids, road, 20)["row"]):
            own = on_links(counts.slice(row, 1), ids, road, 20).iloc[0]
            others = counts.filter(np.arange(len(counts)) != row)
            spread = on_links(others, ids, road, 20).set_index("link")["flow"] if len(others) else {}
            errors.append(spread.get(own["link"], np.nan) / own["flow"])
    ratios = pd.Series(errors).dropna()
    return (
        f"Of {len(errors)} count points on numbered roads left out in turn, {len(ratios)} get a flow from the others. "
        f"Its median error is {(ratios - 1).abs().median():.0%}, and {ratios.between(0.5, 2).mean():.0%} are "
        "within a factor of two."
    )
