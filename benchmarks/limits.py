"""Each limit of docs/limits.md, at its value and just past it, in a process that may take 4 GB and two minutes of CPU.

It runs only on Linux.

python -m benchmarks.limits FOLDER [NAME...]
"""

import io
import json
import os
import resource
import subprocess
import sys
from collections.abc import Callable
from contextlib import redirect_stderr, redirect_stdout, suppress
from datetime import date
from http.server import BaseHTTPRequestHandler, HTTPServer
from itertools import chain, count, islice
from pathlib import Path
from threading import Thread

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from blackspot import cli
from blackspot.errors import BlackspotError
from blackspot.ingest.importer import Options, cleaning_of, import_files
from blackspot.ingest.mapping.profile import Profile, Table
from blackspot.records.selection import Selection
from blackspot.records.version import Version
from blackspot.shipped import DATA_FOLDER
from blackspot.store.workspace import Workspace
from blackspot.workflows.demo.dataset import open_dataset
from blackspot.workflows.demo.recipe import load_recipe

CAP_BYTES, CAP_CPU_S = 4 * 2**30, 120
Trial = Callable[[int], object]


def made(name: str, crashes: int, variables: int) -> Version:
    """Each variable copies the one before it half of the time. Only the last crash is of 2021."""
    workspace, rng = Workspace.open(), np.random.default_rng(0)
    if version := workspace.latest(name):
        return version
    columns = {
        "crash_id": np.arange(crashes),
        "date": pa.array([date(2020, 6, 1), date(2021, 6, 1)]).take((np.arange(crashes) == crashes - 1).astype(int)),
        "longitude": rng.normal(-1.55, 0.02, crashes).round(5),
        "latitude": rng.normal(53.8, 0.02, crashes).round(5),
        "severity": pa.array(["slight", "serious"]).take((rng.random(crashes) < 0.2).astype(np.int8)),
    }
    table, codes = Table(rows="crash", columns={field: field for field in columns}), rng.integers(4, size=crashes)
    for number in range(variables):
        codes = np.where(rng.random(crashes) < 0.5, codes, rng.integers(4, size=crashes))
        columns[f"v{number}"] = pa.array(["ash", "beech", "cedar", "elm"]).take(codes)
    with workspace.scratch() as folder:
        pq.write_table(pa.table(columns), folder / "made.parquet")
        del columns
        options = Options(profile=Profile(tables=(table,), axes="as-given"))
        return import_files(workspace, [folder / "made.parquet"], name, options)


def command(line: str) -> Trial:
    """{n} is the value tried, and {names} that many variables."""

    def run(n: int) -> None:
        names = ",".join(f"v{i}" for i in range(min(n, 100)))
        words = [word.format(n=n, names=names, text="x" * min(n, 9999)) for word in line.split()]
        sys.argv = ["blackspot", *words, "--json"]
        try:
            cli.main()
        except SystemExit as end:
            if end.code:
                raise BlackspotError(f"{end.code}") from end

    return run


def records(line: str) -> Trial:
    return lambda n: command(f"{line} --years 2020-{2020 + n - 12_000_000}")(0)


def rows_in_a_workbook(n: int) -> None:
    from blackspot.store.export import export

    export(Selection(Workspace.open().version("many")).among(range(n)), Path("rows.xlsx"))


def corrections(n: int) -> None:
    from blackspot.ingest import revise

    workspace = Workspace.open()
    version = workspace.version("wide")
    found = revise.correctable(workspace, version, map(str, range(n)))
    changes = [revise._correction(each.record, "severity", "fatal", "Tried", "") for each in found]
    revise.clean(workspace, version, cleaning_of(version).changed(corrections=changes), "Tried")


def sites(n: int) -> None:
    from blackspot.sites import drawing, kept

    workspace = Workspace.open()
    version = workspace.version("wide")
    for i in range(len(kept.kept_sites(workspace, "wide")), n):
        centre = f"POINT ({-1.58 + i % 40 / 600} {53.78 + i // 40 / 600})"
        kept.keep_site(workspace, "wide", f"Site {i}", [drawing.disc(version, centre, 50)])
    command("sites wide")(0)


def shape(corners: int, across_m: float) -> None:
    from blackspot.sites import drawing, kept

    turn, workspace = np.linspace(0, 2 * np.pi, corners - 1, endpoint=False), Workspace.open()
    x, y = -1.55 + np.cos(turn) * across_m / 2 / 65_850, 53.8 + np.sin(turn) * across_m / 2 / 111_300
    ring = np.column_stack([x, y]).tolist()
    text = json.dumps({"type": "Polygon", "coordinates": [[*ring, ring[0]]]})
    site = kept.keep_site(workspace, "wide", "Drawn", [drawing.polygon(workspace.version("wide"), text)])
    try:
        command("report wide --site Drawn --out site.html")(0)
    finally:
        kept.remove_site(workspace, "wide", site)


def claims(n: int, at_once: int) -> None:
    from blackspot.review import queue
    from blackspot.review.claims import rule_claim
    from blackspot.store.selecting import conditions_from

    workspace = Workspace.open()
    selection = Selection(workspace.version("wide"))
    for first in range(len(queue.entries(workspace, "wide")) if n > at_once else 0, n, at_once):
        terms = [(f"v{i % 50}=ash", f"v{(i + 1 + i // 50) % 50}=elm") for i in range(first, min(first + at_once, n))]
        pairs = [conditions_from(selection, pair) for pair in terms]
        queue.send(workspace, selection.version, [rule_claim(selection, [a], b, None) for a, b in pairs])
    command("review wide")(0)


def route(km: float, size: int) -> None:
    from blackspot.driver_warnings.routes import read_route

    latitudes = np.linspace(50, 50 + km / 111.3, size // 40)
    points = "".join(f'<trkpt lat="{latitude:.7f}" lon="-1.550"/>' for latitude in latitudes)
    read_route("route.gpx", f"<gpx><trk><trkseg>{points}</trkseg></trk></gpx>".ljust(size).encode())


def rows_in_a_layer(n: int) -> None:
    """Traffic counts, each at a place of its own in the demo town."""
    rng = np.random.default_rng(0)
    table = {
        "longitude": rng.normal(31, 0.02, n),
        "latitude": rng.normal(34.2, 0.02, n),
        "aadt": rng.integers(1, 9000, n),
    }
    pq.write_table(pa.table(table), "flows.parquet")
    command("layers demo add flows.parquet")(0)


def extract(ways: int = 1, signals: int = 0, size: int = 0) -> None:
    """Roads and traffic signals in the demo town. With a `size`, the file is filled up to it with a hole."""
    nodes = (f'<node id="{i}" lat="34.2" lon="{31 + i / 1000}"/>' for i in (1, 2))
    signal = '<node id="{}" lat="34.2" lon="31"><tag k="highway" v="traffic_signals"/></node>'
    way = '<way id="{}"><nd ref="1"/><nd ref="2"/><tag k="highway" v="residential"/></way>'
    with Path("town.osm").open("w") as file:
        file.writelines(['<osm version="0.6">', *nodes])
        file.writelines(map(signal.format, range(3, signals + 3)))
        file.writelines([*map(way.format, range(1, ways + 1)), "</osm>"])
        file.truncate(size or None)
    command("layers demo add town.osm")(0)


def download(dataset: str, size: int) -> None:
    """From a server on loopback that sends `size` bytes, and does not say so beforehand."""

    class Endless(BaseHTTPRequestHandler):
        def do_POST(self) -> None:
            self.rfile.read(int(self.headers["Content-Length"]))
            self.send_response(200)
            self.end_headers()
            with suppress(OSError):
                self.wfile.writelines(b" " * min(2**20, size - sent) for sent in range(0, size, 2**20))

    server = HTTPServer(("127.0.0.1", 0), Endless)
    Thread(target=server.serve_forever, daemon=True).start()
    command(f"download streets --name {dataset} --mirror http://127.0.0.1:{server.server_port}/api/interpreter")(0)


def download_area(km2: int) -> None:
    """Crashes all over a square of that area."""
    x, y = np.random.default_rng(0).random((2, 5000)) * km2**0.5
    rows = (f"2020-06-01,{-1.9 + east / 66.2:.5f},{53.2 + north / 111.3:.5f}" for east, north in zip(x, y, strict=True))
    Path("county.csv").write_text("\n".join(["date,longitude,latitude", *rows]))
    if not Workspace.open().latest("county"):
        command("import county.csv --name county")(0)
    download("county", 0)


def schools(n: int) -> None:
    longitudes, latitudes = np.random.default_rng(0).normal((-1.55, 53.8), 0.3, (n, 2)).T
    table = {"name": [f"School {i}" for i in range(n)], "amenity": ["school"] * n}
    pq.write_table(pa.table(table | {"longitude": longitudes, "latitude": latitudes}), "schools.parquet")
    command("layers wide add schools.parquet --kind landmarks")(0)
    command("places wide")(0)


def population(cells: int, size: int = 0) -> None:
    """A row an area and a column an age, which is the layout with the most figures. The demo's areas come first."""
    areas = chain(load_recipe().population, (f"Parish {i}" for i in count()))
    rows = (area + ",1500" * 99 for area in islice(areas, -(-cells // 100) - 1))
    with Path("population.csv").open("w") as file:
        file.write("\n".join([",".join(["area", *map(str, range(98)), "98+"]), *rows]))
        file.truncate(size or None)
    command("rates demo --add population.csv --unit people")(0)


def measures(n: int, sites: int = 1) -> None:
    """The added ones fit every site, and pair with each other."""
    from blackspot.appraisal import measures as table

    one = '[[measures]]\nkey = "own_{0}"\nname = "Own {0}"\nlife = 10\neffects = [{{ factor = 0.9 }}]\n'
    one += "costs.GBP.amount = 1{0}000\n"
    more = n - len(table.measures(Workspace.open()).measures)
    Path("measures.toml").write_text("".join(map(one.format, range(more))))
    try:
        command("measures --load measures.toml")(0)
        command(f"appraise demo --top {sites}")(0)
    finally:
        table.restore_measures(Workspace.open())


def values_file(size: int) -> None:
    shipped = (DATA_FOLDER / "valuations" / "gb.toml").read_bytes()
    Path("values.toml").write_bytes(shipped.ljust(size, b"\n"))
    command("appraise demo --top 1 --values values.toml")(0)


def site_notes(notes: int, characters: int) -> None:
    from blackspot.sites import drawing, kept

    workspace = Workspace.open()
    site = kept.keep_site(workspace, "wide", "Noted", [drawing.disc(workspace.version("wide"), "53.8, -1.55", 50)])
    try:
        for _ in range(notes):
            kept.add_note(workspace, "wide", site, ("word " * characters)[: characters - 1] + ".")
        command("report wide --site Noted --internal --out site.pdf")(0)
    finally:
        kept.remove_site(workspace, "wide", site)


def shape_file(characters: int) -> None:
    Path("shape.wkt").write_text(
        "POLYGON ((-1.55 53.8, -1.54 53.8, -1.54 53.81, -1.55 53.8".ljust(characters - 2) + "))"
    )
    command("sites wide --add Filed --polygon shape.wkt")(0)
    command("sites wide --remove Filed")(0)


def clicks(n: int) -> None:
    from blackspot.sites import drawing

    points = drawing.clicked_points([[30.99 + i / 10_000, 34.2 + i % 2 / 1000] for i in range(n)])
    version = open_dataset(Workspace.open(), "demo")
    drawing.corridor(version, drawing.along_streets(version, points)[0], 40)


# The files that are made for these hold nothing that could be used, so only the refusal is tried.
PAST_ONLY = ("extract-bytes", "extract-roads", "extract-landmarks", "download-area", "download-bytes", "table-bytes")
LIMITS: dict[str, tuple[int, Trial]] = {
    "spots": (2000, command("spots wide --top {n} --radius 50")),
    "patterns": (2000, command("patterns demo --top {n}")),
    "radius": (1000, command("spots wide --radius {n}")),
    "map-variables": (30, command("som wide --variables {names}")),
    "map-size": (40, command("som demo --size {n} --clusters 26")),
    "map-epochs": (10_000, command("som demo --variables severity,weekday --no-location --epochs {n}")),
    "clusters": (26, command("som demo --clusters {n}")),
    "rule-length": (6, command("rules demo --length {n} --then severity=fatal")),
    "rules": (5000, command("rules demo --plain --top {n}")),
    "network-variables": (25, command("network wide --variables {names}")),
    "parents": (8, command("network wide --variables v0,v1,v2,v3,v4,v5,v6,v7,v8,v9 --max-parents {n}")),
    "restarts": (100, command("network demo --restarts {n}")),
    "resamples": (1000, command("network wide --variables v0,v1,v2,v3,v4 --bootstrap {n}")),
    "answers": (8, command("network wide --variables {names} --query {names}")),
    "classifier-variables": (60, command("compare wide --target severity --models tan,c50 --variables {names}")),
    "folds": (20, command("compare demo --models tan,chaid --folds {n}")),
    "classifier-clusters": (30, command("compare demo --models tan --cluster kmodes --clusters {n}")),
    "slots": (20, command("patrol demo --slots {n}")),
    "sheets": (20, command("report demo --sheets {n} --out briefing.pdf")),
    "notes": (4000, command("report demo --sheets 0 --notes {text} --out briefing.pdf")),
    "warnings": (2000, command("publish demo --top {n} --out site")),
    "corners": (5000, lambda n: shape(n, 500)),
    "span": (99, lambda km: shape(50, 1000 * (km if km < 100 else km + 1))),
    "route-km": (499, lambda km: route(km if km < 500 else km + 1, 10_000)),
    "route-bytes": (20 * 2**20, lambda size: route(400, size)),
    "extract-bytes": (2500 * 10**6, lambda size: extract(size=size)),
    "extract-roads": (1_000_000, lambda n: extract(ways=n)),
    "extract-landmarks": (1_000_000, lambda n: extract(signals=n)),
    "download-area": (5000, download_area),
    "download-bytes": (500 * 10**6, lambda size: download("wide", size)),
    "schools": (50_000, schools),
    "table-cells": (3_000_000, population),
    "table-bytes": (100 * 10**6, lambda size: population(1000, size)),
    "measures": (200, measures),
    "pairs": (10, lambda sites: measures(200, sites)),
    "values-bytes": (5 * 10**6, values_file),
    "site-notes": (200, lambda n: site_notes(n, 2000)),
    "site-note": (2000, lambda n: site_notes(1, n)),
    "shape-file": (1_000_000, shape_file),
    "clicks": (200, clicks),
    "candidates": (2000, command("programme demo --budget 500000 --values gb --top {n}")),
    "sites": (1000, sites),
    "sent": (100, lambda n: claims(n, n)),
    "register": (2000, lambda n: claims(n, 100)),
    "corrections": (5000, corrections),
    "layer": (2_500_000, rows_in_a_layer),
    "records-rules": (12_000_000, records("rules many")),
    "records-map": (12_000_000, records("som many --variables severity,v0,v1")),
    "workbook": (1_048_575, rows_in_a_workbook),
}


def attempt(name: str, n: int) -> None:
    resource.setrlimit(resource.RLIMIT_CPU, (CAP_CPU_S, CAP_CPU_S))
    resource.setrlimit(resource.RLIMIT_DATA, (CAP_BYTES, CAP_BYTES))
    try:
        with redirect_stdout(io.StringIO()), redirect_stderr(io.StringIO()):
            LIMITS[name][1](n)
        outcome = "done"
    except BlackspotError as error:
        outcome = f"refused: {error}"
    used = resource.getrusage(resource.RUSAGE_SELF)
    print(f"{name} {n:,}: {used.ru_utime + used.ru_stime:.1f} s of CPU, {used.ru_maxrss / 2**20:.1f} GB, {outcome}")


def main(folder: Path, names: list[str]) -> None:
    """The folder is kept, so that its datasets are made once."""
    folder.mkdir(exist_ok=True)
    environment = os.environ | {"BLACKSPOT_WORKSPACE": str(folder / "workspace"), "OPENBLAS_NUM_THREADS": "1"}

    def apart(code: str) -> None:
        start = f"import os; from benchmarks.limits import *; os.chdir({str(folder)!r}); "
        if status := subprocess.run([sys.executable, "-c", start + code], env=environment).returncode:
            print(f"{code} FAILED with status {status}", flush=True)

    apart("made('wide', 20_000, 61); command('summary demo')(0)")
    for name in names or LIMITS:
        if name.startswith(("records", "workbook")):
            apart("made('many', 12_000_001, 6)")
        for n in (LIMITS[name][0], LIMITS[name][0] + 1)[name in PAST_ONLY :]:
            apart(f"attempt({name!r}, {n})")


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve(), sys.argv[2:])
