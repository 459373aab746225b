"""Import time against DuckDB's own copy of the same file to Parquet as text, with peak memory.

Each run is a fresh process, timed after its imports, so that neither side is warmed by the other.

If BLACKSPOT_RELEASED is the path of another installation's `blackspot`, the two whole commands are compared too.
"""

import json
import os
import resource
import statistics
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import duckdb
import numpy as np

from benchmarks.memory import peak_memory_mb
from benchmarks.timing import print_table, seconds
from blackspot.ingest.importer import Options, import_files
from blackspot.store.workspace import Workspace
from blackspot.workflows.demo.files import write_demo

ROWS = 1_000_000
RUNS = 3
RUNS_AGAINST_RELEASE = 5
REAL = ("leeds", "gb_2015", "peru", "new_york", "west_yorkshire_2024", "berlin")
SYNTHETIC_CRASHES = 500_000
GRID = "EPSG:32636"  # files in degrees are not affected by it
# Synthetic files with no profile, in three common shapes.
SHAPES = {
    "a row a crash, 30 columns, degrees": """
        SELECT c.*, coalesce(worst, 'damage_only') AS severity FROM crashes c JOIN (
            SELECT crash_id, arg_min(severity, list_position(['fatal', 'serious', 'slight'], severity)) AS worst
            FROM people GROUP BY 1) USING (crash_id)""",
    "a row a casualty, 14 columns, day-first dates": """
        SELECT crash_id AS "Accident number", strftime(date::DATE, '%d/%m/%Y') AS "Date",
               replace(time, ':', '') AS "Time", longitude AS "Longitude", latitude AS "Latitude",
               road_class AS "Road class", surface AS "Road surface",
               light AS "Lighting", weather AS "Weather", vehicle_count AS "Number of vehicles",
               casualty_class AS "Casualty class", severity AS "Casualty severity", sex AS "Sex", age AS "Age"
        FROM people JOIN crashes USING (crash_id) WHERE severity <> 'damage_only'""",
    "a row a casualty, 12 columns, a projected grid, accents": """
        SELECT crash_id AS "Accident number", strftime(date::DATE, '%d-%b-%y') AS "Date", time AS "Time",
               round(313000 + (longitude::DOUBLE - 30.97) * 92000, 1) AS "Easting",
               round(3786000 + (latitude::DOUBLE - 34.2) * 111000, 1) AS "Northing",
               replace(road_name, 'e', 'é') AS "Road name", light AS "Lighting", weather AS "Weather",
               casualty_class AS "Casualty class", severity AS "Casualty severity", sex AS "Sex", age AS "Age"
        FROM people JOIN crashes USING (crash_id) WHERE severity <> 'damage_only'""",
}


def run(data: Path | None) -> None:
    rows = []
    if data:
        for name in ("leeds", "gb_2015"):
            [(took_s, _, memory_mb)] = _measured(data / name, "ours")
            rows.append([name, f"{took_s:.2f} s", "", "", "", f"{memory_mb:,.0f} MB"])
    with TemporaryDirectory() as folder:
        for shape, path in _files(Path(folder)).items():
            (ours_s, ours_cpu_s, memory_mb), (copy_s, copy_cpu_s, _) = _measured(path, "ours", "copy")
            title = f"{ROWS:,} rows, {shape} ({path.stat().st_size // 10**6} MB)"
            ratios = [f"{ours_s / copy_s:.1f}×", f"{ours_cpu_s / copy_cpu_s:.1f}×"]
            rows.append([title, f"{ours_s:.2f} s", f"{copy_s:.2f} s", *ratios, f"{memory_mb:,.0f} MB"])
    print_table(["Files", "Import", "DuckDB's copy", "Ratio", "In CPU time", "Peak memory"], rows)
    if released := os.environ.get("BLACKSPOT_RELEASED"):
        against_release(data, Path(released))


def against_release(data: Path | None, released: Path) -> None:
    with TemporaryDirectory() as folder:
        sources = {name: [data / name] for name in REAL if data and (data / name).is_dir()}
        sources[f"{SYNTHETIC_CRASHES:,} synthetic"] = list(write_demo(Path(folder), crashes=SYNTHETIC_CRASHES).tables)
        rows = (_side_by_side(name, files, released) for name, files in sources.items())
        ratios = [f"Ratio {clock} (range of the pairs)" for clock in ("in CPU", "by the wall clock")]
        print_table(["Files", "Command's CPU", "The release's", *ratios], rows)


def _side_by_side(name: str, files: list[Path], released: Path) -> list[str]:
    """The two take turns. The first pair is not counted, since it compiles Python's sources, as installing would."""
    programs = Path(sys.executable).with_name("blackspot"), released
    runs = np.array([[_command_s(program, files) for program in programs] for _ in range(1 + RUNS_AGAINST_RELEASE)])[1:]
    medians = [f"{cpu_s:.2f} s" for cpu_s in np.median(runs[:, :, 0], axis=0)]
    ratios = (runs[:, 0] / runs[:, 1]).T
    return [name, *medians, *(f"{np.median(own):.2f} ({own.min():.2f}-{own.max():.2f})" for own in ratios)]


def _command_s(program: Path, files: list[Path]) -> tuple[float, float]:
    """An import's CPU and wall-clock seconds."""
    before_s = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    with TemporaryDirectory() as folder:
        command = [program, "import", *files, "--name", "timed", "--workspace", folder]
        settings = {**os.environ, "PYTHONDONTWRITEBYTECODE": ""}
        wall_s = seconds(lambda: subprocess.run(command, env=settings, capture_output=True, check=True))
    return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before_s, wall_s


def _files(folder: Path) -> dict[str, Path]:
    crashes, _, people = write_demo(folder, crashes=3 * ROWS // 2).tables
    paths = {shape: folder / f"shape {i}.csv" for i, shape in enumerate(SHAPES)}
    with duckdb.connect() as connection:
        connection.execute("SET enable_progress_bar = false")
        for name, path in (("crashes", crashes), ("people", people)):
            connection.read_csv(str(path), all_varchar=True).create_view(name)
        for shape, statement in SHAPES.items():
            connection.sql(f"{statement} ORDER BY 1 LIMIT {ROWS}").write_csv(str(paths[shape]))
    return paths


def _measured(path: Path, *jobs: str) -> list[tuple[float, float, float]]:
    """Each job's wall-clock seconds, CPU seconds and megabytes. They take turns, so that other load weighs on all."""
    runs: dict[str, list[list[float]]] = {job: [] for job in jobs}
    for job in jobs * RUNS:
        command = [sys.executable, "-m", "benchmarks.importing", job, str(path)]
        runs[job].append(json.loads(subprocess.run(command, capture_output=True, check=True).stdout))
    figures = (zip(*own, strict=True) for own in runs.values())
    return [(statistics.median(wall), statistics.median(cpu), max(memory)) for wall, cpu, memory in figures]


def _once(job: str, path: str) -> None:
    start_s = time.process_time()
    with TemporaryDirectory() as folder:
        if job == "ours":
            options = Options(crs=GRID if Path(path).is_file() else None)
            took_s = seconds(lambda: import_files(Workspace.open(folder), [path], "timed", options))
        else:
            duckdb.execute("SET enable_progress_bar = false")
            took_s = seconds(lambda: duckdb.read_csv(path, all_varchar=True).write_parquet(f"{folder}/copy.parquet"))
    print(json.dumps([took_s, time.process_time() - start_s, peak_memory_mb()]))


if __name__ == "__main__":
    _once(*sys.argv[1:])
