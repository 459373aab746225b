"""Every command that the program has, each in a fresh process, from its start to its exit."""

import os
import subprocess
import sys
import time
from collections.abc import Collection, Iterator
from pathlib import Path

from benchmarks.product.figures import Figure, note
from blackspot.cli.app import app

_MEASURED = """
import atexit, sys
from benchmarks.memory import peak_memory_mb
from blackspot.cli import main
atexit.register(lambda: print(f"\\n{peak_memory_mb()}", file=sys.stderr))
main()"""
ELSEWHERE = ("serve", "import", "download")  # the first two have figures of their own; the last times the network
# Any other command is given just the dataset's name. These run after them, in this order.
ARGUMENTS = {
    "export": "{name} --out {out}/crashes.parquet",
    "publish": "{name} --out {out}/site",
    "report": "{name} --out {out}/briefing.pdf",
    "compare": "{name} --models tan --keep timed",
    "score": "{name} --model timed --records {name} --out {out}/scores.parquet",
    "audit": "",
    "backup": "{out}/backup.zip",
    "restore": "{out}/backup.zip --workspace {out}/restored",
    "rollback": "{name} --to 1",
    "rename": "{name} renamed",
    "delete": "renamed --yes",
}


def command(workspace: Path, *arguments: object) -> Figure:
    environment = os.environ | {"BLACKSPOT_WORKSPACE": str(workspace), "BLACKSPOT_TILES": "off"}
    start = time.perf_counter()
    done = subprocess.run(
        [sys.executable, "-c", _MEASURED, *map(str, arguments)],
        stdin=subprocess.DEVNULL,
        capture_output=True,
        cwd=Path(__file__).parents[2],
        env=environment,
        check=False,
    )
    seconds = time.perf_counter() - start
    said, _, last = done.stderr.decode(errors="replace").strip().rpartition("\n")
    if done.returncode:
        note(said[-600:])
    if done.returncode < 0:
        return Figure(seconds, float("nan"), "killed")
    return Figure(
        seconds, float(last), "" if not done.returncode else "refused" if said.startswith("Error") else "failed"
    )


def time_commands(workspace: Path, dataset: str, out: Path, only: Collection[str]) -> Iterator[tuple[str, Figure]]:
    """The dataset is gone afterwards."""
    names = [str(each.name) for each in app.registered_commands if each.name not in ELSEWHERE]
    for name in [*(n for n in names if n not in ARGUMENTS), *(n for n in ARGUMENTS if n in names)]:
        if not only or name in only:
            words = [word.format(name=dataset, out=out) for word in ARGUMENTS.get(name, "{name}").split()]
            yield f"`{name}`", command(workspace, name, *words)
