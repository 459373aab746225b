"""Hill climbing against pgmpy's stock search and R's bnlearn; then questions and the bootstrap.

All three climb under BIC on the same coded records, with no tiers, and are timed by processor time on one thread. Our
time includes our restarts. Neither peer restarts by default.

If BLACKSPOT_RELEASED is the path of another installation's `blackspot`, the first result on Leeds is compared with it.
"""

import os
import statistics
import subprocess
import sys
import time
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import numpy as np
import pandas as pd
from pgmpy.causal_discovery import HillClimbSearch

from benchmarks.memory import peak_memory_mb
from benchmarks.peers import ONE_THREAD, has_r_package, run_r
from benchmarks.product.dashboard import Dashboard, Session
from benchmarks.timing import Timing, empty_workspace, print_table, timed
from blackspot.network.knowledge import Arcs
from blackspot.network.learning import Network, Sample, arc_strengths, compare, learn, sample_of
from blackspot.network.questions import Question, answer, marginals
from blackspot.network.settings import NetworkSettings
from blackspot.records.selection import Selection
from blackspot.store.workspace import Workspace

CRASHES, RUNS, PAIRS = 1_000_000, 5, 3
OF_LEEDS = (
    "month weekday time_band road_class surface light weather vehicle_band vehicle_type casualty_class sex severity"
)
OF_THE_DEMO = (
    "month weekday time_band area road_class direction junction traffic_control speed_limit road_works light weather "
    "surface collision_type cause vehicle_band visitor involves_pedestrian involves_cyclist severity"
)


class Run(NamedTuple):
    cpu_s: float
    bic: float


def run(data: Path | None) -> None:
    # Imported here, so that the measured processes do not hold the readers and the generator.
    from blackspot.ingest.importer import import_files
    from blackspot.workflows.demo.files import write_demo

    with empty_workspace() as workspace:
        if data:
            import_files(workspace, [data / "leeds"], "leeds")
            _apart("leeds", workspace)
            if released := os.environ.get("BLACKSPOT_RELEASED"):
                first_results(data / "leeds", Path(released))
        with TemporaryDirectory() as folder:
            import_files(workspace, write_demo(Path(folder), crashes=CRASHES).tables, "large")
        _apart("large", workspace)


def first_results(files: Path, released: Path) -> None:
    """Each release imports the files into a workspace of its own, and they then take turns."""
    with TemporaryDirectory(ignore_cleanup_errors=True) as new, TemporaryDirectory(ignore_cleanup_errors=True) as old:
        sides = [([sys.executable, "-m", "blackspot"], new), ([str(released)], old)]
        for program, root in sides:
            _command_s([*program, "import", str(files), "--name", "leeds"], root)
        rows = []
        for title, first_s in {"The command": _asked_s, "The page, after the Overview": _opened_s}.items():
            pairs = np.array([[first_s(*side) for side in sides] for _ in range(PAIRS)])
            ratios = pairs[:, 0] / pairs[:, 1]
            ratio = f"{np.median(ratios):.2f} ({ratios.min():.2f}-{ratios.max():.2f})"
            rows.append([title, *(f"{median_s:.2f} s" for median_s in np.median(pairs, axis=0)), ratio])
    print_table(["The first result, in CPU", "Now", "The release", "Ratio (range of the pairs)"], rows)
    print()


def _command_s(command: list[str], root: str) -> float:
    before_s = sum(os.times()[2:4])
    subprocess.run([*command, "--workspace", root], capture_output=True, check=True)
    return sum(os.times()[2:4]) - before_s


def _asked_s(program: list[str], root: str) -> float:
    return _command_s([*program, "network", "leeds", "--query", "severity", "--given", "weekday=Monday"], root)


def _opened_s(program: list[str], root: str) -> float:
    with Dashboard(root, command=program) as dashboard, Session(dashboard) as session:
        session.open("", {"dataset": "leeds"})
        before_s = _processor_s(dashboard.pid)
        screen = session.open("network", {"dataset": "leeds"})
        assert "Among recorded" in screen.text and not screen.fault, screen
        return _processor_s(dashboard.pid) - before_s


def _processor_s(pid: int) -> float:
    """On Linux."""
    figures = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
    return (int(figures[11]) + int(figures[12])) / os.sysconf("SC_CLK_TCK")


def _apart(job: str, workspace: Workspace) -> None:
    command = [sys.executable, "-m", "benchmarks.network", job, str(workspace.root)]
    subprocess.run(command, env=os.environ | ONE_THREAD, check=True)


def _leeds(workspace: Workspace) -> None:
    sample = _sample(Selection(workspace.version("leeds"), "person").during(2011, 2015), OF_LEEDS)
    jobs = _jobs(sample) | {"100 bootstrap networks": timed(partial(arc_strengths, learn(sample, "bic"), 100))}
    _report("Leeds", sample, jobs, _ours(sample), {"pgmpy": _pgmpy(sample)})


def _large(workspace: Workspace) -> None:
    sample = _sample(Selection(workspace.version("large")), OF_THE_DEMO)
    jobs, ours = _jobs(sample), _ours(sample)
    _report("The demo", sample, jobs | {"Peak memory, reading included": f"{peak_memory_mb():,.0f} MB"}, ours, {})


def _sample(selection: Selection, names: str) -> Sample:
    """The peers take every row as independent, so each is made a crash of its own, and all climb the same score."""
    sample = sample_of(selection, NetworkSettings.checked(variables=names.split(), tiers=()))
    return replace(sample, table=replace(sample.table, crashes=np.arange(len(sample.table), dtype=np.int32)))


def _jobs(sample: Sample) -> dict[str, Timing]:
    network = learn(sample, "bic")
    question = Question(ask=("road_class", "time_band"), given={"severity": ("fatal", "serious")})

    def ask(network: Network) -> None:
        answer(network, question)
        marginals(network, question)

    return {
        "All four methods, with held-out scores": timed(lambda: compare(replace(sample)), runs=3),
        "The first question, with estimating the tables": timed(lambda: ask(replace(network)), runs=3),
        "A later question, with every variable's bars": timed(partial(ask, network), afresh=False),
    }


def _report(title: str, sample: Sample, jobs: dict, ours: Run, peers: dict[str, Run]) -> None:
    if has_r_package("bnlearn"):
        peers = peers | {"bnlearn": _bnlearn(sample)}
    print(f"{title}: {len(sample.table):,} records of {len(sample.table.fields)} variables\n")
    rows = [
        [name, f"{run.cpu_s:.3f} s", f"{run.bic:,.1f}", f"{run.cpu_s / ours.cpu_s:.1f}×"]
        for name, run in ({"Blackspot": ours} | peers).items()
    ]
    print_table(["Search", "Time", "BIC", "Ratio"], rows)
    print()
    print_table(["Job, by the wall clock", "Median (range)"], jobs.items())
    print()


def _measured(sample: Sample, search: Callable[[], Arcs]) -> Run:
    runs_s = []
    for _ in range(RUNS):
        start = time.process_time()
        arcs = search()
        runs_s.append(time.process_time() - start)
    return Run(statistics.median(runs_s), sample.scorer.total("bic", arcs))


def _ours(sample: Sample) -> Run:
    return _measured(sample, lambda: learn(replace(sample), "bic").arcs)  # a copy has nothing cached


def _frame(sample: Sample) -> pd.DataFrame:
    return pd.DataFrame(sample.table.codes, columns=sample.settings.variables)


def _pgmpy(sample: Sample) -> Run:
    records, column = _frame(sample).astype("category"), sample.settings.variables.index

    def search() -> Arcs:
        stock = HillClimbSearch(
            "bic-d", max_indegree=sample.settings.most_parents, return_type="dag", show_progress=False
        )
        return frozenset((column(parent), column(child)) for parent, child in stock.fit(records).causal_graph_.edges)

    return _measured(sample, search)


def _bnlearn(sample: Sample) -> Run:
    with TemporaryDirectory() as folder:
        _frame(sample).to_csv(path := Path(folder) / "codes.csv", index=False)
        lines = run_r(Path(__file__).with_suffix(".R"), path, sample.settings.most_parents, RUNS).splitlines()
    return Run(*np.median(np.loadtxt(lines, ndmin=2), axis=0))


if __name__ == "__main__":
    {"leeds": _leeds, "large": _large}[sys.argv[1]](Workspace.open(sys.argv[2]))
