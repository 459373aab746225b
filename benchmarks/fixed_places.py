"""Do junctions and sections catch as many later crashes as coverage's discs, and does empirical Bayes forecast them?"""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import shapely

from benchmarks.timing import empty_workspace, print_table
from blackspot.ingest.importer import Options, import_files
from blackspot.ingest.mapping.profile import Profile
from blackspot.layers.adding import add_layers
from blackspot.records.selection import Selection
from blackspot.spots.backtest import backtest
from blackspot.spots.find import find_spots
from blackspot.spots.members import crashes_in
from blackspot.spots.screening.safety_performance import expected_crashes
from blackspot.spots.street_places import required_places
from blackspot.store.queries.arrays import precise_points

FIRST_YEARS = (2009, 2011, 2013, 2014)  # of three years' training; the next three are the test
METHODS = ("coverage", "junctions", "sections")


def within(selection: Selection, ground: shapely.Geometry) -> Selection:
    located = precise_points(selection)
    return selection.among(located.crashes[shapely.intersects_xy(ground, located.longitude, located.latitude)])


def print_figures(crashes: Selection, top: int, first_years: Sequence[int] = FIRST_YEARS) -> None:
    caught: dict[str, list[float]] = {}
    forecasts: dict[str, list[list[float]]] = {}
    for year in first_years:
        train, test = (year, year + 2), (year + 3, year + 5)
        earlier, later = crashes.during(*train), crashes.during(*test)
        for own in backtest(crashes, train=train, test=test, top=top, methods=METHODS).methods:
            caught.setdefault(f"{own.label}, equal street", []).append(own.later_crashes)
        junctions = find_spots(earlier, top=10 * top, method="junctions").spots
        running = np.cumsum([len(own) for own in crashes_in(later, junctions)])
        discs = np.cumsum([spot.area_m2 for spot in junctions]) / (np.pi * 50**2)
        caught.setdefault("Junctions, equal area", []).append(np.interp(top, discs, running))
        caught.setdefault("Junctions, equal number", []).append(running[:top][-1])
        for kind in METHODS[1:]:
            model = expected_crashes(earlier, kind)
            after, rows = model.places.counts(later), model.places.best_first(model.observed)[:top]
            after = after[rows] * model.observed.sum() / after.sum()  # without the trend in all crashes
            guesses = model.observed[rows], model.expected[rows]
            sums = [*(own.sum() for own in (*guesses, after)), *(((own - after) ** 2).sum() for own in guesses)]
            forecasts.setdefault(kind, []).append(sums)
    discs_caught = sum(caught["Coverage, equal street"])
    rows_caught = (
        [name, *np.round(own), round(sum(own)), f"{sum(own) / discs_caught:.0%}"] for name, own in caught.items()
    )
    print_table(["Training from", *map(str, first_years), "Sum", "Of coverage's"], rows_caught)
    print_table(
        [f"Top {top}", "Observed", "Expected", "Later", "Squared error of counts", "Of expected"],
        ([kind, *np.sum(own, axis=0).round()] for kind, own in forecasts.items()),
    )


def run(data: Path | None) -> None:
    if data is None:
        print("Skipped: it needs the folder that holds leeds/, helsinki/ and streets/.")
        return
    with empty_workspace() as workspace:
        import_files(workspace, [data / "leeds"], "leeds")
        leeds = Selection(add_layers(workspace, "leeds", [data / "streets" / "leeds_inner_2022.gpkg"]))
        circle = shapely.from_geojson((data / "streets" / "leeds_inner_extent.geojson").read_text())
        print_figures(within(leeds, circle), 100)

        columns = {"year": "VV", "northing": "pohj_etrs", "easting": "ita_etrs"}
        profile = Profile.checked(crs="EPSG:3879", tables=[{"rows": "crash", "columns": columns}])
        import_files(workspace, [data / "helsinki"], "helsinki", Options(profile=profile))
        helsinki = add_layers(workspace, "helsinki", [data / "streets" / "helsinki_centre.osm.pbf"])
        centre = shapely.geometrycollections(required_places(helsinki, "junctions").network.edges.lines).convex_hull
        print_figures(within(Selection(helsinki), centre), 15, (2000, 2006, 2012, 2017))
