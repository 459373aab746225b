"""The jobs that `benchmarks.appending` measures. It runs as a script, so that another release can run it too."""

import json
import sys
import time
from collections.abc import Callable
from pathlib import Path

from blackspot.ingest.importer import Options, import_files
from blackspot.ingest.mapping.profile import Profile
from blackspot.ingest.revise import correct, correctable
from blackspot.layers.adding import add_layers
from blackspot.records.selection import Selection
from blackspot.shipped import DATA_FOLDER
from blackspot.store.counts import count_by
from blackspot.store.results import RESULTS
from blackspot.store.workspace import Workspace
from blackspot.workflows.demo.dataset import open_dataset


def cpu_s(job: Callable[[], object]) -> float:
    start = time.process_time()
    job()
    return time.process_time() - start


def disk_mb(workspace: Workspace) -> float:
    return sum(path.stat().st_size for path in workspace.root.rglob("*") if path.is_file()) / 1e6


def queries_ms(workspace: Workspace, when: str) -> dict[str, float]:
    """Counts of crashes, of people, and of the people of some crashes, each the quickest of nine."""
    crashes = Selection(open_dataset(workspace, "d"))

    def counted(selection: Selection, name: str) -> float:
        RESULTS.clear()
        return cpu_s(lambda: count_by(selection, name))

    asked = {
        "Crashes by weather": (crashes, "weather"),
        "People by sex": (crashes.at("person"), "sex"),
        "People by sex in five years": (crashes.during(2018, 2022).at("person"), "sex"),
        "People by sex on wet roads": (crashes.where("surface", "wet").at("person"), "sex"),
    }
    return {f"{name} {when}, ms": 1000 * min(counted(*each) for _ in range(9)) for name, each in asked.items()}


def load(workspace: Workspace, folder: Path, *, append: bool = False) -> None:
    """Import a folder's tables, and open the dataset with its streets."""
    profile = Profile.from_toml((DATA_FOLDER / "demo-profile.toml").read_bytes(), "The demo's profile")
    import_files(workspace, sorted(folder.glob("*.csv")), "d", Options(profile=profile, append=append))
    if not append:
        add_layers(workspace, "d", [folder.parent / "roads.geojson"])
    open_dataset(workspace, "d")


def monthly(source: Path, scratch: Path) -> dict[str, float]:
    once, each, found = Workspace.open(scratch / "once"), Workspace.open(scratch / "each"), {}
    load(once, source / "all")
    for number, folder in enumerate(sorted(source.glob("month *")), 1):
        load(each, folder, append=number > 1)
        if number % 20 == 0:
            found[f"MB after {number} months"] = disk_mb(each)
    queries = queries_ms(once, "after one import") | queries_ms(each, "after the appends")
    return {"MB after one import": disk_mb(once)} | found | queries


def large(source: Path, scratch: Path) -> dict[str, float]:
    workspace, [month] = Workspace.open(scratch / "large"), source.glob("month *")
    found = {"Import, s": cpu_s(lambda: load(workspace, source / "earlier")), "MB after it": disk_mb(workspace)}
    found |= queries_ms(workspace, "after it")
    found["A month's append, s"] = cpu_s(lambda: load(workspace, month, append=True))
    version = workspace.version("d")
    crash = correctable(workspace, version, ["DEMO-00000100"])[0]

    def corrected() -> None:
        correct(workspace, version, crash, {"speed": "7"}, "Misread")
        open_dataset(workspace, "d")

    found["A correction, s"] = cpu_s(corrected)
    return found | {"MB after both": disk_mb(workspace)} | queries_ms(workspace, "after both")


if __name__ == "__main__":
    print(json.dumps({"monthly": monthly, "large": large}[sys.argv[1]](Path(sys.argv[2]), Path(sys.argv[3]))))
