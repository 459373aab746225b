"""Runs the benchmarks: python -m benchmarks [DATA_FOLDER] [NAME...]"""

import argparse
import importlib
import os
import pkgutil
import platform
import sys
from collections.abc import Callable
from pathlib import Path

import benchmarks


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
    parser.add_argument("words", nargs="*", help=f"the folder that holds leeds/ and gb_2015/, then: {', '.join(found)}")
    names = parser.parse_args().words
    data = Path(names.pop(0)) if names and names[0] not in found else None
    if data and not data.is_dir():
        parser.error(f"{data} is neither a folder nor one of {', '.join(found)}")
    if unknown := [name for name in names if name not in found]:
        parser.error(f"there is no benchmark {unknown[0]}; choose from {', '.join(found)}")
    print(f"Python {platform.python_version()} on {platform.system()} {platform.machine()}, {os.cpu_count()} cores")
    for name in names or found:
        print(f"\n## {name}\n", flush=True)
        found[name](data)


if __name__ == "__main__":
    main()
