"""The self-organizing map against MiniSom's online training and R's kohonen.

All three train a 15×15 hexagonal map on the same points, and are timed by processor time on one thread. A map can trade
one of its errors for the other, so each peer is compared at an equal quantization error, in both directions:
- On the peer's terms: its shortest training that comes within 2% of its longest, with our smoothing set to match.
- On ours: our defaults, against the quickest of the peer's settings that comes within 2% with about as good an order.
"""

import os
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from functools import cache, partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import numpy as np
from minisom import MiniSom

from benchmarks.peers import ONE_THREAD, has_r_package, run_r
from benchmarks.timing import empty_workspace, print_table
from blackspot.ingest.importer import import_files
from blackspot.records.grouping import Grouping
from blackspot.records.selection import Selection
from blackspot.som.encoding import Encoder, Points, encoding_for
from blackspot.som.grid import grid_of
from blackspot.som.matching import errors, match
from blackspot.som.settings import SMOOTHINGS, USUAL_SMOOTHING, SomSettings, usual_variables
from blackspot.som.training import train
from blackspot.store.persistence.documents import named
from blackspot.store.queries.arrays import coded_table, coordinates
from blackspot.store.workspace import Workspace

SIZE, SEEDS = 15, 3
LONG_RUN_S = 1  # a training that takes longer is not repeated with the other seeds
AS_CLOSE = 1.02  # times the quantization error
AS_ORDERLY = 0.05  # added to the topographic error
MINISOM_EPOCHS = (0.125, 0.25, 0.5, 1, 2, 4, 8)
MINISOM_SETTINGS = {"defaults": {}} | {
    f"σ {sigma}, linear decay": {"sigma": sigma, "decay_function": "linear_decay_to_zero"} for sigma in (1.5, 2, 3)
}
KOHONEN_EPOCHS = (1, 2, 3, 5, 10, 20, 35, 50, 100)  # 100 is its default


class Run(NamedTuple):
    """Medians over the seeds."""

    cpu_s: float
    quantization: float
    topographic: float

    def cells(self) -> list[str]:
        return [f"{self.cpu_s:.3f} s", f"{self.quantization:.3f}", f"{self.topographic:.0%}"]


Ladder = tuple[tuple[float, ...], Callable[[float], Run]]  # numbers of epochs, and how a peer does with each


def run(data: Path | None) -> None:
    if not (data and (data / "leeds").is_dir()):
        print("Skipped: it needs the folder that holds leeds/.")
        return
    with empty_workspace() as workspace:
        import_files(workspace, [data / "leeds"], "leeds")
        command = [sys.executable, "-m", "benchmarks.som", str(workspace.root)]
        subprocess.run(command, env=os.environ | ONE_THREAD, check=True)


def _peers(workspace: Workspace) -> None:
    with_r = has_r_package("kohonen")
    for title, points in _inputs(workspace):
        minisom: dict[str, Ladder] = {
            f"MiniSom, {name}": (MINISOM_EPOCHS, cache(partial(_minisom, points, options)))
            for name, options in MINISOM_SETTINGS.items()
        }
        kohonen: dict[str, Ladder] = {"kohonen": (KOHONEN_EPOCHS, cache(partial(_kohonen, points)))} if with_r else {}
        rows = [_on_its_terms(points, name, ladder) for name, ladder in (minisom | kohonen).items()]
        rows += [row for ladders in (minisom, kohonen) if (row := _on_our_terms(points, ladders))]
        print(f"\n{title}: {len(points):,} points of {points.shape[1]} numbers\n")
        print_table(["Terms", "Peer", "Epochs", "Time", "QE", "TE", "Our smoothing", "Time", "QE", "TE", "Ratio"], rows)


def _inputs(workspace: Workspace) -> Iterator[tuple[str, Points]]:
    leeds, grouping = Selection(workspace.version("leeds")), named(workspace, Grouping, "leeds-study")
    casualties = Selection(leeds.version, "person", grouping=grouping).during(2011, 2015)
    for title, table, places in (
        ("The Leeds study's casualties", coded_table(casualties, [*grouping.fields, "casualty_class", "sex"]), None),
        ("The page's default", coded_table(leeds, usual_variables(leeds)), coordinates(leeds)),
    ):
        points = Encoder(encoding_for(table, places, 1), table, places).points(slice(None))
        yield title, points[~np.isnan(points[:, -1])]


def _on_its_terms(points: Points, name: str, ladder: Ladder) -> list[object]:
    lengths, trained = ladder
    epochs = next(n for n in lengths if trained(n).quantization <= AS_CLOSE * trained(lengths[-1]).quantization)
    narrow, wide = SMOOTHINGS
    for _ in range(9):  # the error rises with the smoothing
        middle = (narrow + wide) / 2
        fits = _ours(points, middle).quantization <= trained(epochs).quantization
        narrow, wide = (middle, wide) if fits else (narrow, middle)
    return _row("Its", name, epochs, trained(epochs), narrow, _ours(points, narrow))


def _on_our_terms(points: Points, ladders: dict[str, Ladder]) -> list[object] | None:
    ours, adequate = _ours(points, USUAL_SMOOTHING), []
    for name, (lengths, trained) in ladders.items():
        for epochs in lengths:
            peer = trained(epochs)
            if peer.quantization <= AS_CLOSE * ours.quantization and peer.topographic <= ours.topographic + AS_ORDERLY:
                adequate.append((peer, name, epochs))
                break
    if not adequate:
        return ["Ours", f"{', '.join(ladders)}: never as good", *[""] * 9] if ladders else None
    peer, name, epochs = min(adequate)
    return _row("Ours", name, epochs, peer, USUAL_SMOOTHING, ours)


def _row(terms: str, name: str, epochs: float, peer: Run, smoothing: float, ours: Run) -> list[object]:
    return [terms, name, epochs, *peer.cells(), f"{smoothing:.2f}", *ours.cells(), f"{peer.cpu_s / ours.cpu_s:.1f}×"]


def _measured(points: Points, weights_for: Callable[[int], np.ndarray]) -> Run:
    runs = []
    for seed in range(SEEDS):
        start = time.process_time()
        weights = weights_for(seed)
        runs.append((time.process_time() - start, *errors(match(points, weights.astype(np.float32)), grid_of(SIZE))))
        if runs[-1][0] > LONG_RUN_S:
            break
    return Run(*np.median(runs, axis=0))


def _ours(points: Points, smoothing: float) -> Run:
    def weights_for(seed: int) -> Points:
        settings = SomSettings.checked(variables=(), size=SIZE, smoothing=smoothing, seed=seed)
        shuffled = points[np.random.default_rng(seed).permutation(len(points))]
        return train(shuffled, np.ones(len(points), np.float32), grid_of(SIZE), settings, lambda share: None).weights

    return _measured(points, weights_for)


def _minisom(points: Points, options: dict[str, object], epochs: float) -> Run:
    exact = points.astype(float)

    def weights_for(seed: int) -> np.ndarray:
        som = MiniSom(SIZE, SIZE, points.shape[1], topology="hexagonal", random_seed=seed, **options)
        som.pca_weights_init(exact)
        # Shuffled here: for less than an epoch, its own random order would take only the first rows.
        som.train(np.random.default_rng(seed).permutation(exact), round(epochs * len(exact)), random_order=True)
        return som.get_weights().reshape(SIZE * SIZE, -1)

    return _measured(points, weights_for)


def _kohonen(points: Points, epochs: float) -> Run:
    with TemporaryDirectory() as folder:
        np.savetxt(path := Path(folder) / "points.csv", points, delimiter=",", fmt="%.7g")
        lines = run_r(Path(__file__).with_suffix(".R"), path, SIZE, epochs, SEEDS, LONG_RUN_S).splitlines()
    return Run(*np.median(np.loadtxt(lines, ndmin=2), axis=0))


if __name__ == "__main__":
    _peers(Workspace.open(sys.argv[1]))
