"""Running a classifier of Weka 3.6 on category codes."""

import json
import os
import shutil
import subprocess
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from numpy.typing import NDArray

KSTAR = "lazy.KStar"
IBK = "lazy.IBk"
TAN = "bayes.BayesNet -D -Q weka.classifiers.bayes.net.search.local.TAN -- -S ENTROPY"


def weka_jar() -> Path:
    """The file that WEKA_JAR names, else Debian's."""
    return Path(os.environ.get("WEKA_JAR") or "/usr/share/java/weka.jar")


def has_weka() -> bool:
    """If not, it prints that the peer is skipped, and how to get it."""
    if shutil.which("javac") and weka_jar().is_file():
        return True
    print("Skipped Weka: install a JDK and Debian's weka, or put the path of Weka 3.6's jar in WEKA_JAR.\n", flush=True)
    return False


def run_weka(
    classifier: str, codes: NDArray, classes: NDArray, folds: NDArray, *, runs: int = 1
) -> tuple[NDArray[np.float64], list[float]]:
    """Each record's probabilities from the other folds, and WekaFolds' two times. Fold -1 is only trained on."""
    table = np.column_stack([codes, classes]).astype(int)
    lines = ["@relation records"]
    lines += [f"@attribute v{j} {{{','.join(map(str, range(top + 1)))}}}" for j, top in enumerate(table.max(axis=0))]
    lines += ["@attribute fold numeric", "@data"]
    lines += map(",".join, np.column_stack([np.where(table < 0, "?", table.astype(str)), folds.astype(str)]))
    with TemporaryDirectory() as folder:
        records = Path(folder) / "records.arff"
        records.write_text("\n".join(lines), "utf-8")
        command = ["java", "-cp", weka_jar(), Path(__file__).with_name("WekaFolds.java"), records, str(runs)]
        command += f"weka.classifiers.{classifier}".split()
        done = subprocess.run(command, capture_output=True, text=True, check=False)
    if done.returncode:
        raise RuntimeError(f"Weka's {classifier} failed:\n{done.stderr}")
    cpu_s, *answers = map(json.loads, done.stdout.splitlines())
    return np.array(answers), cpu_s
