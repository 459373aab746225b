"""`blackspot report` from a cold start, with Python's own start and imports."""

import os
import subprocess
import sys
from pathlib import Path

from benchmarks.timing import empty_workspace, print_table, timed
from blackspot.ingest.importer import import_files
from blackspot.store.workspace import Workspace
from blackspot.workflows.demo.dataset import open_dataset

RUNS = 3
JOBS = {"Briefing, PDF": ["briefing.pdf"], "Briefing, HTML": ["briefing.html"], "Bulletin": ["month.pdf", "--bulletin"]}


def run(data: Path | None) -> None:
    with empty_workspace() as workspace:
        real = [import_files(workspace, [data / name], name) for name in ("leeds", "gb_2015")] if data else []
        names = [version.dataset for version in (open_dataset(workspace, "demo"), *real)]
        rows = ([name, *(_time(workspace, name, job) for job in JOBS.values())] for name in names)
        print_table(["Dataset", *JOBS], rows)


def _time(workspace: Workspace, name: str, job: list[str]) -> str:
    command = [sys.executable, "-m", "blackspot", "report", name, "--workspace", str(workspace.root), "--out", *job]
    start = os.times()
    wall = timed(lambda: subprocess.run(command, cwd=workspace.root, check=True, capture_output=True), runs=RUNS)
    end = os.times()
    cpu_s = (end.children_user + end.children_system - start.children_user - start.children_system) / RUNS
    return f"{wall}, CPU {cpu_s:.1f} s"
