"""What appends and corrections cost in disk and time, on the synthetic town with its streets.

If BLACKSPOT_RELEASED is the path of another installation's `blackspot`, that is measured on the same files. Times are
CPU seconds within one process, and include joining the streets. Disk is the sum of all the workspace's files.
"""

import json
import os
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import duckdb

from benchmarks.timing import print_table
from blackspot.store.sql import literal
from blackspot.workflows.demo.files import write_demo

MONTHS = 60
CRASHES = {"monthly": 24_000, "large": 1_000_000}  # over ten years


def run(_data: Path | None) -> None:
    pythons = {"This one": Path(sys.executable)}
    if released := os.environ.get("BLACKSPOT_RELEASED"):
        pythons["Released"] = Path(released).with_name("python")
    for job, crashes in CRASHES.items():
        with TemporaryDirectory() as folder:
            write_demo(source := Path(folder), crashes=crashes)
            split(source, source, job)
            found = [measured(python, job, source) for python in pythons.values()]
        print_table(["", *pythons], ([name, *(f"{own[name]:.1f}" for own in found)] for name in found[0]))
        print()


def split(source: Path, target: Path, job: str) -> None:
    """Write the first sixty months, each alone and all together; or the last month, and all before it."""
    with duckdb.connect() as database:

        def read(name: str) -> str:
            return f"read_csv({literal(source / name)}, all_varchar = true)"

        database.execute(f"CREATE TABLE months AS SELECT crash_id, date[:7] AS month FROM {read('crashes.csv')}")
        months = [own for (own,) in database.execute("SELECT DISTINCT month FROM months ORDER BY 1").fetchall() if own]
        if job == "monthly":
            parts = {"all": f"<= '{months[MONTHS - 1]}'"} | {f"month {own}": f"= '{own}'" for own in months[:MONTHS]}
        else:
            parts = {"earlier": f"< '{months[-1]}'", f"month {months[-1]}": f"= '{months[-1]}'"}
        for part, test in parts.items():
            (target / part).mkdir()
            for name in ("crashes.csv", "vehicles.csv", "people.csv"):
                rows = f"FROM {read(name)} WHERE crash_id IN (SELECT crash_id FROM months WHERE month {test})"
                database.execute(f"COPY ({rows}) TO {literal(target / part / name)}")


def measured(python: Path, job: str, source: Path) -> dict[str, float]:
    with TemporaryDirectory() as scratch:
        command = [python, Path(__file__).with_name("_appending_jobs.py"), job, source, scratch]
        return dict(json.loads(subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout))
