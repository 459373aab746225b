"""Running peers written in R. One that is not installed is reported as skipped, and the benchmark goes on."""

import os
import shutil
import subprocess
from pathlib import Path

# Peers are compared by processor time on one thread. These must be set before NumPy or R starts.
ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")


def rscript() -> str | None:
    """The program that RSCRIPT names, else the one on the PATH."""
    return shutil.which(os.environ.get("RSCRIPT") or "Rscript")


def has_r_package(package: str) -> bool:
    """If not, it prints that the peer is skipped, and how to get it."""
    program = rscript()
    if program is None:
        print(f"Skipped R's {package}: put Rscript on the PATH, or its path in RSCRIPT.\n", flush=True)
        return False
    if subprocess.run([program, "-e", f"library({package})"], capture_output=True, check=False).returncode:
        print(f'Skipped R\'s {package}: install it with install.packages("{package}").\n', flush=True)
        return False
    return True


def run_r(script: Path, *arguments: object) -> str:
    """What the script prints, on one thread. Ask `has_r_package` first: a script that fails is an error, not a skip."""
    command = [rscript() or "Rscript", str(script), *map(str, arguments)]
    done = subprocess.run(command, capture_output=True, text=True, env=os.environ | ONE_THREAD, check=False)
    if done.returncode:
        raise RuntimeError(f"{script.name} failed:\n{done.stderr}")
    return done.stdout
