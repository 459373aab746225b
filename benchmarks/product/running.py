"""Preparing each size, measuring it, and printing the tables of docs/performance.md."""

import shutil
from collections.abc import Collection, Iterator, Mapping
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.product import crowd
from benchmarks.product.commands import command, time_commands
from benchmarks.product.figures import Figure, Figures, against, note
from benchmarks.product.pages import time_pages
from benchmarks.product.starting import start_rows
from benchmarks.timing import print_table
from blackspot.store.workspace import Workspace
from blackspot.workflows.demo.files import write_demo
from blackspot.workflows.demo.recipe import load_recipe

TITLES = {"leeds": "Leeds", "gb_2015": "gb_2015", "1m": "1M crashes", "10m": "10M crashes"}
GENERATED = {"1m": 1_000_000, "10m": 10_000_000}
SIZES, PARTS = tuple(TITLES), ("start", "pages", "tabs", "commands", "crowd")
# A row's title, the figure that it shows, and its targets in seconds for Leeds, 1M and 10M.
TARGETS = (
    ("Import", "`import`", (2, 15, 150)),
    ("Overview after a filter change", "Overview, after a filter change", (0.2, 0.6, 2)),
    ("Heat map after a filter change", "Heat map, after a filter change", (0.2, 0.6, 2)),
    ("Top 100 black spots with their patterns", "Black spots", (0.7, 5, 30)),
    ("Self-organizing map, first result", "Self-organizing map", (1, 6, 30)),
    ("Rules, first result", "Rules", (1, 6, 30)),
    ("Bayesian network, first result", "Bayesian network", (1, 6, 30)),
    *(
        row
        for page in ("Site", "Site: diagram", "Site: measures", "Programme", "Patrol plan", "Progress")
        for row in (
            (f"{page}, first result", page, (1, None, None)),
            (f"{page} after a filter change", f"{page}, after a filter change", (0.3, None, None)),
        )
    ),
    *(
        (f"{page} {change}", f"{page}, {change}", (0.3, None, None))
        for page in ("Site", "Programme", "Patrol plan", "Progress")
        for change in ("on other years", "on one kind of crash")
    ),
)
MEMORY_GB = (0.7, 2, 4)
_BACK = ", coming back"


def run(
    data: Path | None,
    *,
    sizes: Collection[str] = SIZES,
    parts: Collection[str] = PARTS,
    only: Collection[str] = (),
    files: Mapping[str, Path] | None = None,
    workspaces: Mapping[str, Path] | None = None,
) -> None:
    measured: dict[str, Figures] = {}
    crowded: list[list[str]] = []
    for size in sizes:
        source = (files or {}).get(size) or (data / size if data and (data / size).is_dir() else None)
        prepared, figures = (workspaces or {}).get(size), {}
        if not (source or prepared or size in GENERATED):
            print(f"Skipped {size}: name the folder that holds {size}/.\n", flush=True)
            continue
        with TemporaryDirectory(ignore_cleanup_errors=True) as temporary:
            folder, workspace = Path(temporary), Path(temporary) / "workspace"
            if prepared:
                shutil.copytree(prepared, workspace)
            else:
                figures |= _noted(size, _imported(workspace, size, source or folder / "files"))
            [dataset, *_] = Workspace.open(workspace).datasets()
            if "pages" in parts or "tabs" in parts:
                figures |= _noted(size, time_pages(workspace, dataset, only, tabs="tabs" in parts))
            if "crowd" in parts and size == "gb_2015" and source:
                crowded = list(crowd.crowd_rows(workspace, dataset, source))
            if "commands" in parts:
                figures |= _noted(size, time_commands(workspace, dataset, folder, only))
        if figures:
            measured[size] = figures
    if measured:
        _print(["(target)", *map(TITLES.get, measured)], list(_headline_rows(measured)))
    if "start" in parts:
        with TemporaryDirectory(ignore_cleanup_errors=True) as temporary:
            _print(["Starting", "Time (target)"], start_rows(Path(temporary)))
    _print(crowd.HEADER, crowded)
    names = dict.fromkeys(name for figures in measured.values() for name in figures if not name.endswith(_BACK))
    rows = [[name, *(figures.get(name, "") for figures in measured.values())] for name in names]
    _print(["Page or command", *map(TITLES.get, measured)], rows)


def _imported(workspace: Path, size: str, source: Path) -> Iterator[tuple[str, Figure]]:
    if size in GENERATED and not source.exists():
        write_demo(source, crashes=GENERATED[size])
    tables = [source / f"{name}.csv" for name in ("crashes", "vehicles", "people")] if size in GENERATED else [source]
    axes = ["--axes", "as-given"] if size in GENERATED else []  # the town lies in open sea, which looks like a mistake
    yield "`import`", command(workspace, "import", *tables, "--name", size, *axes)
    if size in GENERATED:
        layers = (source / name for name in ("roads.geojson", "areas.geojson", "flows.csv", "landmarks.geojson"))
        yield "`layers add`", command(workspace, "layers", size, "add", *layers)
        people = (f"{area},{number}" for area, number in load_recipe().population.items())
        (table := workspace.parent / "population.csv").write_text("\n".join(["area,population", *people]))
        yield "`rates --add`", command(workspace, "rates", size, "--add", table)


def _noted(size: str, found: Iterator[tuple[str, Figure]]) -> Figures:
    figures = {}
    for name, figure in found:
        note(f"{size}: {name}: {figure}")
        figures[name] = figure
    return figures


def _headline_rows(measured: dict[str, Figures]) -> Iterator[list[str]]:
    def target(targets: tuple[float | None, ...], size: str) -> float | None:
        return dict(zip(("leeds", *GENERATED), targets, strict=True)).get(size)

    def cell(figure: Figure | None, target_s: float | None) -> str:
        return (
            "not run"
            if not figure
            else f"**{figure.fault}: miss**"
            if figure.fault
            else against(figure.seconds, target_s, "s")
        )

    for title, name, targets in TARGETS:
        yield [title, *(cell(figures.get(name), target(targets, size)) for size, figures in measured.items())]
    returns = ([figure for name, figure in figures.items() if name.endswith(_BACK)] for figures in measured.values())
    slowest = (max(own, key=lambda figure: figure.seconds, default=None) for own in returns)
    yield ["Coming back to a page, the slowest", *(cell(figure, None) for figure in slowest)]
    peaks = {size: max(figure.memory_mb for figure in figures.values()) / 1000 for size, figures in measured.items()}
    yield [
        "Peak memory of any page or command",
        *(against(gb, target(MEMORY_GB, size), "GB") for size, gb in peaks.items()),
    ]


def _print(header: list, rows: list[list]) -> None:
    if rows:
        print_table(header, rows)
        print()
