"""Import time against DuckDB's own copy of the same file to Parquet as text, with peak memory.

Each run is a fresh process, timed after its imports, so that neither side is warmed by the other.
"""

import json
import statistics
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import duckdb

from benchmarks.memory import peak_memory_mb
from benchmarks.timing import print_table, seconds
from blackspot.ingest.importer import import_files
from blackspot.store.workspace import Workspace
from blackspot.workflows.demo.files import write_demo

ROWS = 1_000_000
RUNS = 3
# Synthetic files with no profile, in two common shapes.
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
}


def run(data: Path | None) -> None:
    rows = []
    if data:
        for name in ("leeds", "gb_2015"):
            took_s, memory_mb = _measured("ours", data / name)
            rows.append([name, f"{took_s:.2f} s", "", "", f"{memory_mb:,.0f} MB"])
    with TemporaryDirectory() as folder:
        for shape, path in _files(Path(folder)).items():
            (ours_s, memory_mb), (copy_s, _) = _measured("ours", path), _measured("copy", path)
            title = f"{ROWS:,} rows, {shape} ({path.stat().st_size // 10**6} MB)"
            rows.append(
                [title, f"{ours_s:.2f} s", f"{copy_s:.2f} s", f"{ours_s / copy_s:.1f}×", f"{memory_mb:,.0f} MB"]
            )
    print_table(["Files", "Import", "DuckDB's copy", "Ratio", "Peak memory"], rows)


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


def _measured(job: str, path: Path) -> tuple[float, float]:
    command = [sys.executable, "-m", "benchmarks.importing", job, str(path)]
    runs = [json.loads(subprocess.run(command, capture_output=True, check=True).stdout) for _ in range(RUNS)]
    return statistics.median(took_s for took_s, _ in runs), max(memory_mb for _, memory_mb in runs)


def _once(job: str, path: str) -> None:
    with TemporaryDirectory() as folder:
        if job == "ours":
            took_s = seconds(lambda: import_files(Workspace.open(folder), [path], "timed"))
        else:
            duckdb.execute("SET enable_progress_bar = false")
            took_s = seconds(lambda: duckdb.read_csv(path, all_varchar=True).write_parquet(f"{folder}/copy.parquet"))
    print(json.dumps([took_s, peak_memory_mb()]))


if __name__ == "__main__":
    _once(*sys.argv[1:])
