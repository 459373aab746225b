"""Risk on every street, scored from the chosen lines alone: the later fatal and serious crashes on 100 km of them."""

import time
from pathlib import Path

import numpy as np
import pyogrio
import shapely
from pyproj import Transformer

from benchmarks.timing import empty_workspace, print_table
from blackspot.ingest.importer import import_files
from blackspot.layers.adding import add_layers
from blackspot.records.selection import Selection
from blackspot.spots.risk.counts import placed_on, required_strokes
from blackspot.spots.risk.history import history_of
from blackspot.spots.risk.ranking import street_risk
from blackspot.spots.risk.sections import joined, ranking
from blackspot.store.queries.arrays import points

FIRST_YEARS, KM = (2009, 2011, 2013, 2014), 100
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
        """For the first 100 km and three years: those caught at each tolerance, all crashes, and the mean length."""
        lines = _in_metres(lines)
        lines = lines[np.cumsum(shapely.length(lines)) <= 1000 * KM]
        later, tree = self.nearest[(self.year >= first_year) & (self.year < first_year + 3)], shapely.STRtree(lines)
        caught = [len(np.unique(tree.query(later, "dwithin", within_m)[0])) for within_m in _ON_THE_LINE_M]
        return [*caught, len(later), shapely.length(lines).mean() / len(FIRST_YEARS)]


def _in_metres(shapes: np.ndarray) -> np.ndarray:
    return shapely.transform(shapes, Transformer.from_crs(4326, 27700, always_xy=True).transform, interleaved=False)


def run(data: Path | None) -> None:
    if data is None:
        print("This needs real data.")
        return
    with empty_workspace() as workspace:
        import_files(workspace, [data / "leeds"], "leeds")
        compare(Selection(add_layers(workspace, "leeds", [data / "streets/leeds_inner_2022.gpkg"])), data / "streets")


def compare(leeds: Selection, streets: Path) -> None:
    scorer, scores = Scorer(leeds, streets), {}
    for first in FIRST_YEARS:
        start, train = time.process_time(), leeds.during(first, first + 2)
        found = street_risk(train, km=KM)
        print(f"{time.process_time() - start:.1f} s of processor time. {found.finding} {found.basis}")
        strokes = required_strokes(leeds.version)
        history, later, lists = history_of(train), placed_on(strokes, leeds.during(first + 3, first + 5)), {}
        for method, totals in history.count_methods(history.chosen).items():
            rows = ranking(strokes, totals, history.covered, lambda own: own.up_to(1000 * KM)).up_to(1000 * KM)
            spans = joined(strokes, rows, totals).spans
            lists[_COUNTS[method]] = spans.lines(np.arange(len(spans)))
        lists["The forecast"] = shapely.from_wkt([own["line"] for own in found.rows()])
        for name, lines in lists.items():
            scores[name] = scores.get(name, 0) + np.array(scorer.score(lines, first + 3))
        listed = shapely.STRtree(_in_metres(lists["The forecast"]))
        places = strokes.place_at(later.at_m[later.ksi])
        held = len(set(listed.query(_in_metres(shapely.points(places.real, places.imag)), "dwithin", 0.1)[0]))
        print(f"  The next three years had {held / 3:.0f} of {len(places) / 3:.0f} a year ({held / len(places):.0%}).")
    headings = ["Ranked by", *(f"Caught within {own:g} m" for own in _ON_THE_LINE_M), "Of", "Mean length, m"]
    print_table(headings, [[name, *(f"{figure:,.0f}" for figure in own)] for name, own in scores.items()])
