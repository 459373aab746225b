"""A million crashes snapped to 500,000 road links, beside Shapely's nearest-neighbour query on a projected plane."""

import resource
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pyogrio
import shapely
from pyproj import Transformer

from benchmarks.timing import empty_workspace, print_table
from blackspot.charts.maps import Backdrop, deck
from blackspot.ingest.importer import import_files
from blackspot.layers.adding import add_layers
from blackspot.layers.matching import match_links
from blackspot.layers.overlay import findings
from blackspot.layers.source import no_text
from blackspot.store.queries import layers

CRASHES, LINKS, TOLERANCE_M = 1_000_000, 500_000, 20
_GRID = Transformer.from_crs(27700, 4326, always_xy=True)


def run(data: Path | None) -> None:
    lines, names, places = _city(np.random.default_rng(0))
    longitude, latitude = _GRID.transform(*places.T)
    rows: list[list[str]] = []

    def timed(title: str, job: Callable[[], Any]) -> Any:
        wall, processor = time.perf_counter(), time.process_time()
        result = job()
        rows.append([title, f"{time.perf_counter() - wall:.1f} s", f"{time.process_time() - processor:.1f} s"])
        return result

    with empty_workspace() as workspace, workspace.scratch() as folder:
        records = {"crash_id": np.arange(CRASHES), "date": ["2020-01-01"] * CRASHES}
        pq.write_table(pa.table(records | {"longitude": longitude, "latitude": latitude}), folder / "crashes.parquet")
        import_files(workspace, [folder / "crashes.parquet"], "city")
        links = pa.table({"id": np.arange(LINKS), "name": names, "shape": shapely.to_wkb(lines)})
        path = folder / "roads.gpkg"
        pyogrio.write_arrow(links, path, geometry_name="shape", geometry_type="LineString", crs="EPSG:27700")
        version = timed(
            "Blackspot: read, build the network, match and save", lambda: add_layers(workspace, "city", [path])
        )
        print(*findings(version).of["roads"].sentences, sep="\n")
        print(f"Peak memory so far: {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6:.1f} GB.", flush=True)
        roads, none = layers.roads(version), no_text(CRASHES)
        ours = timed(
            "Blackspot: snap and grade",
            lambda: match_links(roads, longitude, latitude, names=none, classes=none, tolerance_m=TOLERANCE_M),
        )
        box = (longitude.min(), latitude.min(), longitude.max(), latitude.max())
        drawn = timed(
            "Blackspot: the backdrop, once for each frame", lambda: deck(Backdrop(box, "off", version), [], (800, 500))
        )
    point, line = timed(
        "Shapely's `query_nearest`: the nearest link alone",
        lambda: shapely.STRtree(lines).query_nearest(shapely.points(places), TOLERANCE_M, all_matches=False),
    )
    print_table(["Job", "Time", "Processor time"], rows)
    theirs = np.full(CRASHES, -1)
    theirs[point] = line
    # Where two links meet, both are equally near.
    differing = np.flatnonzero((ours.link != theirs) & (ours.link >= 0) & (theirs >= 0))
    apart = [
        shapely.distance(shapely.points(places[differing]), lines[link[differing]]) for link in (ours.link, theirs)
    ]
    wrong = (np.abs(apart[0] - apart[1]) > 0.05).sum()
    print(f"\nA link over 5 cm further away than Shapely's: {wrong:,}.", end=" ")
    print(f"Matched by only one of the two: {((ours.link < 0) != (theirs < 0)).sum():,}.", end=" ")
    print(f"The backdrop is {len(drawn.to_json()) / 1000:.0f} kB.")


def _city(rng: np.random.Generator) -> tuple[np.ndarray, list[str], np.ndarray]:
    """A bent grid of streets 150 m apart, each link with five corners, and crashes scattered 8 m about them."""
    side = int(np.sqrt(LINKS / 2)) + 2
    nodes = np.stack(np.indices((side, side)), axis=-1) * 150 + rng.normal(0, 20, (side, side, 2)) + (420_000, 420_000)
    starts = np.r_[nodes[:-1].reshape(-1, 2), nodes[:, :-1].reshape(-1, 2)][:LINKS]
    ends = np.r_[nodes[1:].reshape(-1, 2), nodes[:, 1:].reshape(-1, 2)][:LINKS]
    corners = np.linspace(starts, ends, 5, axis=1)
    corners[:, 1:-1] += rng.normal(0, 4, (LINKS, 3, 2))
    link = rng.integers(LINKS, size=CRASHES)
    places = starts[link] + rng.random((CRASHES, 1)) * (ends - starts)[link] + rng.normal(0, 8, (CRASHES, 2))
    names = [f"Street {n % side}" for n in range(side * (side - 1))]
    names += [f"Avenue {n // (side - 1)}" for n in range(LINKS - len(names))]
    return shapely.linestrings(corners), names, places
