"""Risk on every street, scored from the chosen lines alone: the later fatal and serious crashes on 100 km of them."""

import json
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pyogrio
import shapely
from pyproj import Transformer

from benchmarks.timing import empty_workspace, print_table
from blackspot.ingest.importer import Options, import_files
from blackspot.ingest.mapping.profile import Profile
from blackspot.layers.adding import add_layers
from blackspot.records.selection import Selection
from blackspot.spots.risk.counts import placed_on, required_strokes
from blackspot.spots.risk.history import history_of, of_road_user
from blackspot.spots.risk.sections import joined, ranking
from blackspot.spots.risk.trial import own_trial, risk_backtest
from blackspot.store.queries.arrays import points
from blackspot.store.workspace import Workspace
from blackspot.workflows.demo.dataset import open_dataset

FIRST_YEARS, OTHER_FIRST_YEARS, KM = (2009, 2011, 2013, 2014), (2010, 2012), 100
_COUNTS = {"past_ksi": "Past fatal and serious crashes", "counts": "Weighted counts"}
_NEAR_A_STREET_M, _ON_THE_LINE_M = 25, (0.1, 2)


class Scorer:
    """Counts a crash only if its nearest point on any street lies on a chosen line. It reads the layer's own file."""

    def __init__(self, leeds: Selection, streets: Path) -> None:
        _, _, shapes, (classes,) = pyogrio.raw.read(streets / "leeds_inner_2022.gpkg", columns=["highway"])
        lines, crashes = _in_metres(shapely.from_wkb(shapes[classes != "service"])), points(leeds)
        extent = shapely.from_geojson((streets / "leeds_inner_extent.geojson").read_bytes())
        used = crashes.ksi & shapely.contains_xy(extent, crashes.longitude, crashes.latitude)
        places = _in_metres(shapely.points(crashes.longitude[used], crashes.latitude[used]))
        ways = shapely.shortest_line(places, lines[shapely.STRtree(lines).nearest(places)])
        near = shapely.length(ways) < _NEAR_A_STREET_M
        self.nearest, self.year = shapely.get_point(ways[near], 1), crashes.year[used][near]

    def score(self, lines: np.ndarray, first_year: int) -> list[float]:
        """For the first 100 km and three years: those caught at each tolerance, all crashes, and the sections."""
        lines = _in_metres(lines)
        lines = lines[np.cumsum(shapely.length(lines)) <= 1000 * KM]
        later, tree = self.nearest[(self.year >= first_year) & (self.year < first_year + 3)], shapely.STRtree(lines)
        caught = [len(np.unique(tree.query(later, "dwithin", within_m)[0])) for within_m in _ON_THE_LINE_M]
        return [*caught, len(later), len(lines), shapely.length(lines).sum()]


def _in_metres(shapes: np.ndarray) -> np.ndarray:
    return shapely.transform(shapes, Transformer.from_crs(4326, 27700, always_xy=True).transform, interleaved=False)


def run(data: Path | None) -> None:
    if data is None:
        print("This needs real data.")
        return
    streets = data / "streets"

    def with_streets(name: str, file: str, profile: Profile | None = None) -> Selection:
        import_files(workspace, [data / name], name, Options(profile=profile))
        return Selection(add_layers(workspace, name, [streets / file]))

    with empty_workspace() as workspace:
        leeds = with_streets("leeds", "leeds_inner_2022.gpkg")
        scorer = Scorer(leeds, streets)
        for first_years in (FIRST_YEARS, OTHER_FIRST_YEARS):
            compare(workspace, leeds, scorer, first_years)
        columns = {"year": "VV", "northing": "pohj_etrs", "easting": "ita_etrs"}
        profile = Profile.checked(crs="EPSG:3879", tables=[{"rows": "crash", "columns": columns}])
        helsinki = with_streets("helsinki", "helsinki_centre.osm.pbf", profile)
        yorkshire = with_streets("west_yorkshire_2024", "leeds_inner_2022.gpkg")
        elsewhere(leeds, helsinki, yorkshire, Selection(open_dataset(workspace, "demo")))


def compare(workspace: Workspace, leeds: Selection, scorer: Scorer, first_years: tuple[int, ...]) -> None:
    """The forecast's lines are those that the command prints."""
    strokes, scores = required_strokes(leeds.version), {}
    for first in first_years:
        command = [sys.executable, "-m", "blackspot", "risk", "leeds", "--workspace", str(workspace.root), "--json"]
        before = _children_s()
        printed = subprocess.run([*command, "--years", f"{first}-{first + 2}"], capture_output=True, check=True)
        found, taken_s, lists = json.loads(printed.stdout), _children_s() - before, {}
        history = history_of(leeds.during(first, first + 2))
        for method, totals in history.count_methods(history.chosen).items():
            rows = ranking(strokes, totals, history.covered, lambda own: own.up_to(1000 * KM)).up_to(1000 * KM)
            spans = joined(strokes, rows, totals).spans
            lists[_COUNTS[method]] = spans.lines(np.arange(len(spans)))
        lines = lists["The forecast"] = shapely.from_wkt([own["line"] for own in found["sections"]])
        for name, own in lists.items():
            scores[name] = scores.get(name, 0) + np.array(scorer.score(own, first + 3))
        later = placed_on(strokes, leeds.during(first + 3, first + 5))
        places = strokes.place_at(later.at_m[later.ksi])
        held = shapely.dwithin(shapely.points(places.real, places.imag), shapely.multilinestrings(lines), 1e-6)
        expected, lengths = (np.array([own[key] for own in found["sections"]]) for key in ("expected_ksi", "length_m"))
        print(
            f"From {first}: {taken_s:.1f} s of processor time. Sections average {lengths.mean():.0f} m (median "
            f"{np.median(lengths):.0f}). Forecast {expected.sum():.0f} of {found['expected_total']:.0f} a year; "
            f"the next three years had {held.sum() / 3:.0f} of {len(held) / 3:.0f}."
        )
    headings = ["Ranked by", *(f"Caught within {own:g} m" for own in _ON_THE_LINE_M), "Of", "Sections", "Metres"]
    print_table(headings, [[name, *(f"{figure:,.0f}" for figure in own)] for name, own in scores.items()])


def elsewhere(leeds: Selection, helsinki: Selection, yorkshire: Selection, demo: Selection) -> None:
    """The product's own trial, on other people, places and years."""

    def by_years(selection: Selection, first_years: tuple[int, ...], years: int = 3) -> list:
        return [risk_backtest(selection, (n, n + years - 1), (n + years, n + years + 2)) for n in first_years]

    trials = {
        "Inner Leeds, from one year": (100, by_years(leeds, (2009, 2012, 2015), 1)),
        "Inner Leeds, pedestrians": (100, by_years(of_road_user(leeds, "pedestrians"), FIRST_YEARS)),
        "Inner Leeds, cyclists": (100, by_years(of_road_user(leeds, "cyclists"), FIRST_YEARS)),
        "West Yorkshire 2024": (100, [own_trial(history_of(yorkshire, seed)) for seed in range(4)]),
        "Helsinki's centre": (4, by_years(helsinki, (2000, 2005, 2010, 2015))),
        "The demo": (12, by_years(demo, (2016, 2020))),
    }
    rows = []
    for name, (km, own) in trials.items():
        caught = np.sum([[row["caught"] for row in trial.rows(km)[:2]] for trial in own], axis=0)
        won = sum(trial.best.method == "model" for trial in own)
        rows.append([name, km, *caught, int(sum(trial.later.sum() for trial in own)), f"{won} of {len(own)}"])
    print_table(["Records", "Kilometres", "The model", "Weighted counts", "Of", "Model chosen"], rows)


def _children_s() -> float:
    return os.times().children_user + os.times().children_system
