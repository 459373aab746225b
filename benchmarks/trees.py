"""The C5.0-style tree beside R's C50, and CHAID beside the PyPI package, on the same ten folds."""

import time
from collections.abc import Iterator
from importlib.util import find_spec
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.metrics import roc_auc_score
from threadpoolctl import threadpool_limits

from benchmarks.peers import has_r_package, run_r
from benchmarks.rules import synthetic
from benchmarks.timing import empty_workspace, print_table
from blackspot.classify.folds import grouped_folds
from blackspot.classify.models.base import Codes
from blackspot.classify.models.c50 import C50Classifier
from blackspot.classify.models.chaid import ChaidClassifier
from blackspot.classify.models.tree import Tree
from blackspot.ingest.importer import import_files
from blackspot.records.grouping import Grouping
from blackspot.records.version import Version
from blackspot.store.persistence.documents import named
from blackspot.store.queries.arrays import coded_table
from blackspot.store.selecting import select
from blackspot.store.workspace import Workspace

Ints = NDArray[np.intp]
MODELS = {
    "tree": C50Classifier(),
    "rules": C50Classifier(rules=True),
    "boosted": C50Classifier(trials=10),
    "CHAID": ChaidClassifier(),
}


class Run(NamedTuple):
    """Over all the folds. Boosting may stop early, so the mean number of `trials` shows whether the jobs are alike."""

    accuracy: float
    cpu_s: float
    trials: float
    leaves: float

    def cells(self) -> list[str]:
        return [f"{self.accuracy:.2%}", f"{self.trials:.1f}", f"{self.leaves:.0f}", f"{self.cpu_s:.2f}"]


def run(data: Path | None) -> None:
    with threadpool_limits(1):
        if data and (data / "leeds").is_dir():
            with empty_workspace() as workspace:
                compare(*leeds(workspace, import_files(workspace, [data / "leeds"], "leeds")))
        print("\nOne fit on 140,000 synthetic records × 25 variables\n")
        print_table(["Model", "Leaves", "CPU seconds"], _large())


def leeds(workspace: Workspace, version: Version) -> tuple[Codes, Ints, Ints]:
    """The study's variables, the casualty class, and folds that keep a crash's people together."""
    people = select(version, level="person", years="2011-2015", grouping=named(workspace, Grouping, "leeds-study"))
    variables = [name for name, variable in people.variables.items() if variable.grouped and name != "casualty_class"]
    table = coded_table(people, [*variables, "sex", "casualty_class"])
    classes, crashes = table.codes[:, -1].astype(np.intp), np.unique(table.crashes, return_inverse=True)[1]
    return table.codes[:, :-1].astype(np.int16), classes, grouped_folds(crashes, classes, 10, 0)


def compare(codes: Codes, classes: Ints, folds: Ints) -> None:
    in_r, rows = c50_in_r(codes, classes, folds), []
    for name, model in MODELS.items():
        ours, area = held_out(model, codes, classes, folds)
        rows.append([name, "Blackspot", f"{area:.3f}", *ours.cells(), ""])
        if name in in_r:
            rows.append([name, "R's C50", "", *in_r[name].cells(), f"{in_r[name].cpu_s / ours.cpu_s:.1f}×"])
        if name == "CHAID" and (peer_s := _chaid_from_pypi(codes, classes, folds)):
            rows.append(
                [name, "PyPI CHAID", "", "cannot score", "", "", f"{peer_s:.2f}", f"{peer_s / ours.cpu_s:.1f}×"]
            )
    print(f"Leeds: {len(codes):,} people × {codes.shape[1]} variables, ten folds\n")
    print_table(["Model", "By", "ROC area", "Accuracy", "Trials", "Leaves or rules", "CPU seconds", "Times ours"], rows)


def held_out(model: C50Classifier | ChaidClassifier, codes: Codes, classes: Ints, folds: Ints) -> tuple[Run, float]:
    """How the model did, and its ROC area."""
    probabilities, sizes = np.zeros((len(codes), classes.max() + 1)), []
    start = time.process_time()
    for fold in np.unique(folds):
        tested = folds == fold
        model.fit(codes[~tested], classes[~tested])
        probabilities[np.ix_(tested, model.classes_)] = model.predict_proba(codes[tested])
        members = getattr(model, "members_", [model.tree_])
        sizes += [len(member.leaves if isinstance(member, Tree) else member.rules) for member in members]
    cpu_s, accuracy = time.process_time() - start, np.mean(probabilities.argmax(axis=1) == classes)
    found = Run(accuracy, cpu_s, len(sizes) / len(np.unique(folds)), np.mean(sizes))
    return found, roc_auc_score(classes, probabilities, multi_class="ovr")


def c50_in_r(codes: Codes, classes: Ints, folds: Ints) -> dict[str, Run]:
    """How each variant did. Starting R and reading the file are not timed."""
    if not has_r_package("C50"):
        return {}
    frame = pd.DataFrame(np.where(codes < 0, "", codes.astype(str))).add_prefix("v").assign(fold=folds, target=classes)
    with TemporaryDirectory() as folder:
        frame.to_csv(Path(folder) / "records.csv", index=False)
        printed = run_r(Path(__file__).with_suffix(".R"), Path(folder) / "records.csv")
    return {name: Run(*map(float, figures)) for name, *figures in map(str.split, printed.splitlines())}


def _chaid_from_pypi(codes: Codes, classes: Ints, folds: Ints) -> float | None:
    """CPU seconds to grow the trees with our settings."""
    if not find_spec("CHAID"):
        print("Skipped PyPI's CHAID: pip install CHAID.\n")
        return None
    import CHAID

    ours, start = ChaidClassifier(), time.process_time()
    for fold in np.unique(folds):
        CHAID.Tree.from_numpy(
            codes[folds != fold].astype(float),
            classes[folds != fold],
            alpha_merge=ours.alpha_merge,
            max_depth=ours.max_depth,
            min_parent_node_size=ours.min_parent,
            min_child_node_size=ours.min_leaf,
        ).build_tree()
    return time.process_time() - start


def _large() -> Iterator[list[str]]:
    codes = synthetic(140_000, 26).codes
    for name, model in MODELS.items():
        start = time.process_time()
        model.fit(np.delete(codes, 8, axis=1), codes[:, 8])
        yield [name, f"{len(model.tree_.leaves):,}", f"{time.process_time() - start:.1f}"]
