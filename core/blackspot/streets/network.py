"""The street network of a version. It is built when layers are joined, and kept as a derived table of one row."""

from collections.abc import Iterator
from dataclasses import fields
from functools import lru_cache
from pathlib import Path

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from blackspot.records.version import Version
from blackspot.store.persistence import overlays
from blackspot.store.persistence.integrity import is_intact
from blackspot.store.queries import layers
from blackspot.store.results import always_cached
from blackspot.store.workspace import Workspace
from blackspot.streets.parts import Arms, Edges, Junctions, Sections, StreetNetwork

_PARTS = {"edges": Edges, "junctions": Junctions, "arms": Arms, "sections": Sections}


def network_of(version: Version) -> StreetNetwork | None:
    """None if the version has no layer of roads."""
    roads = layers.roads(version)
    return None if roads is None else _network(version.table("streets"), roads, layers.landmarks(version))


def keep_network(workspace: Workspace, version: Version, network: StreetNetwork) -> None:
    """Store a version's network, so that other processes read it and need not build it."""
    import pyarrow.parquet as pq

    table = pa.table({name: pa.LargeListArray.from_arrays([0, len(each)], each) for name, each in _columns(network)})
    with overlays.atomic_create(workspace, version.table("streets")) as draft:
        pq.write_table(table, draft, use_dictionary=False, write_statistics=False)


@lru_cache(maxsize=1)  # the latest stays even if it is too large for the cache of results
@always_cached
def _network(kept: Path, roads: layers.Roads, landmarks: layers.Landmarks | None) -> StreetNetwork:
    if not is_intact(kept):
        from blackspot.streets.building import build_network

        return build_network(roads, landmarks)
    table = layers.read_table(kept)
    edges, junctions, arms, sections = (
        kind(*(_array(table, f"{part}.{field.name}") for field in fields(kind))) for part, kind in _PARTS.items()
    )
    return StreetNetwork(roads, edges, junctions, arms, sections, _array(table, "node_junction"))


def _columns(network: StreetNetwork) -> Iterator[tuple[str, pa.Array]]:
    import shapely

    for part, kind in _PARTS.items():
        for name in (field.name for field in fields(kind)):
            values = getattr(getattr(network, part), name)
            yield f"{part}.{name}", pa.array(shapely.to_wkb(values) if name == "lines" else values)
    yield "node_junction", pa.array(network.node_junction)


def _array(table: pa.Table, name: str) -> NDArray:
    import shapely

    column = table[name][0].values
    if name.endswith(".roads"):
        return np.fromiter(map(tuple, column.to_pylist()), object, len(column))
    values = column.to_numpy(zero_copy_only=False)
    return shapely.from_wkb(values) if name.endswith(".lines") else values
