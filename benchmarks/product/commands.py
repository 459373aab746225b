"""Every command that the program has, each in a fresh process, from its start to its exit."""

import os
import subprocess
import sys
import time
from collections.abc import Collection, Iterator
from pathlib import Path

from benchmarks.product.figures import Figure, note
from blackspot.cli.app import app
from blackspot.records.selection import Selection
from blackspot.store.counts import totals
from blackspot.store.workspace import Workspace

_MEASURED = """
import atexit, sys
from benchmarks.memory import peak_memory_mb
from blackspot.cli import main
atexit.register(lambda: print(f"\\n{peak_memory_mb()}", file=sys.stderr))
main()"""
# The first two have figures of their own, `download` would time the network, and `update` is an append and a bulletin.
ELSEWHERE = ("serve", "import", "download", "update")
# Any other command is given just the dataset's name. These run after them, in this order. A key may have options.
ARGUMENTS = {
    "spots --method junctions": "{name}",
    "spots --method sections": "{name}",
    "spots --count casualties": "{name}",
    "summary --near": "{centre} {name} --within 1000",
    "find": "{name} road",
    "reply": "{name} --near {centre} --out {out}/reply.pdf",
    "targets --add": "Halved {name} --baseline {first_year}-{third_year} --by {target_year}",
    "sites --add": "Worst {name} --spot 1",
    "notes": "{name} --site Worst --add Visited",
    "measures": "",
    "programme": "{name} --budget 500000 --values gb",
    "report --bulletin": "{name} --draft --out {out}/bulletin.pdf",
    "report --internal": "{name} --sheets 1 --out {out}/site.pdf",
    "export": "{name} --out {out}/crashes.parquet",
    "publish": "{name} --out {out}/site",
    "report": "{name} --out {out}/briefing.pdf",
    "compare": "{name} --models tan --keep timed",
    "score": "{name} --model timed --records {name} --out {out}/scores.parquet",
    "audit": "",
    "backup": "{out}/backup.zip",
    "restore": "{out}/backup.zip --workspace {out}/restored",
    "rollback": "{name} --to 1",
    "prune": "{name} --keep 1 --yes",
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
    facts = {"name": dataset, "out": out} | facts_of(workspace, dataset)
    for name in [*(n for n in names if n not in ARGUMENTS), *ARGUMENTS]:
        if not only or {name, name.split()[0]} & {*only}:
            words = [word.format(**facts) for word in ARGUMENTS.get(name, "{name}").split()]
            yield f"`{name}`", command(workspace, *name.split(), *words)


def facts_of(workspace: Path, dataset: str) -> dict[str, object]:
    """A place and some years that suit the dataset."""
    version = Workspace.open(workspace).version(dataset)
    longitude, latitude = totals(Selection(version)).centre or (0, 0)
    years = version.manifest.years
    chosen = {"first_year": years[0], "third_year": years[:3][-1], "target_year": years[-1] + 5}
    return {"centre": f"{latitude},{longitude}", "years": years, **chosen}
