"""The default comparison of classifiers in a fresh process, on Leeds and on a million synthetic crashes."""

import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.memory import peak_memory_mb
from benchmarks.timing import empty_workspace, print_table
from blackspot.ingest.importer import import_files
from blackspot.records.selection import Selection
from blackspot.records.version import Version
from blackspot.workflows.demo.files import write_demo


def run(data: Path | None) -> None:
    with empty_workspace() as workspace, TemporaryDirectory() as folder:
        versions = [import_files(workspace, [data / "leeds"], "leeds")] if data else []
        versions.append(import_files(workspace, write_demo(Path(folder), crashes=1_000_000).tables, "a million"))
        with ProcessPoolExecutor(1, get_context("spawn"), max_tasks_per_child=1) as pool:
            print_table(["Crashes", "First model", "All nine", "Peak memory"], list(pool.map(_compared, versions)))


def _compared(version: Version) -> list[str]:
    """The first model is the one after the baseline. Importing scikit-learn is included."""
    start, times = time.perf_counter(), []
    from blackspot.classify.evaluation import entries, evaluate
    from blackspot.classify.settings import USUAL_MODELS, CompareSettings
    from blackspot.classify.task import make_task

    task = make_task(Selection(version), CompareSettings.checked())
    for entry in entries(task, USUAL_MODELS):
        evaluate(task, *entry)
        times.append(time.perf_counter() - start)
    return [version.dataset, f"{times[1]:.1f} s", f"{times[-1]:.1f} s", f"{peak_memory_mb():,.0f} MB"]
