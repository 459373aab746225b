"""Runs the benchmarks: python -m benchmarks [DATA_FOLDER] [NAME...], where the name `peers` stands for PEERS."""

import argparse
import importlib
import os
import pkgutil
import platform
import sys
import time
from collections.abc import Callable
from pathlib import Path

import benchmarks

# Those of the table "Beside the peers" in docs/performance.md.
PEERS = ("clusters", "streets", "rules", "neighbours", "som", "network", "trees")


def discovered() -> dict[str, Callable[[Path | None], None]]:
    names = [module.name for module in pkgutil.iter_modules(benchmarks.__path__) if not module.name.startswith("_")]
    names.sort(key=lambda name: name != "product")
    modules = {name: importlib.import_module(f"benchmarks.{name}") for name in names}
    for name, module in modules.items():
        if hasattr(module, "main") and not hasattr(module, "run"):
            print(f"benchmarks/{name}.py has no run(data), so it must be started by itself.", file=sys.stderr)
    return {name: module.run for name, module in modules.items() if hasattr(module, "run")}


def main() -> None:
    found = discovered()
    parser = argparse.ArgumentParser("python -m benchmarks", usage="%(prog)s [DATA_FOLDER] [NAME...]")
    choices = ", ".join(["peers", *found])
    parser.add_argument("words", nargs="*", help=f"the folder that holds leeds/ and gb_2015/, then: {choices}")
    names = [name for word in parser.parse_args().words for name in (PEERS if word == "peers" else [word])]
    data = Path(names.pop(0)) if names and names[0] not in found else None
    if data and not data.is_dir():
        parser.error(f"{data} is neither a folder nor one of {choices}")
    if unknown := [name for name in names if name not in found]:
        parser.error(f"there is no benchmark {unknown[0]}; choose from {choices}")
    print(f"Python {platform.python_version()} on {platform.system()} {platform.machine()}, {os.cpu_count()} cores")
    for name in names or found:
        print(f"\n## {name}\n", flush=True)
        start_s, start_cpu_s = time.perf_counter(), _cpu_s()
        found[name](data)
        print(f"\n{name} took {time.perf_counter() - start_s:.0f} s, and {_cpu_s() - start_cpu_s:.0f} s of CPU.")


def _cpu_s() -> float:
    """Of this process and its finished children."""
    return sum(os.times()[:4])


if __name__ == "__main__":
    main()
