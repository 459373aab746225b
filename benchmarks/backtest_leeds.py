"""Do black spots and their patterns hold in later years?

Later crashes are counted with pyproj's geodesics, apart from the code that chose the spots.
"""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from timeit import repeat

import numpy as np
from numpy.typing import NDArray
from pyproj import Geod, Transformer

from benchmarks.timing import empty_workspace
from blackspot.ingest.importer import import_files
from blackspot.records.selection import Selection
from blackspot.spots.find import SpotList, find_spots
from blackspot.spots.patterns import Pattern, find_patterns
from blackspot.store.arrays import Points, points

FIRST_YEARS = (2009, 2011, 2013, 2014)  # of three years' training; the next three are the test
TOP, RADIUS_M = 100, 50
SHUFFLES = 20

Centres = list[tuple[float, float]]


def coverage_centres(training: Selection) -> Centres:
    return [(spot.longitude, spot.latitude) for spot in find_spots(training, top=TOP, radius_m=RADIUS_M).spots]


def dbscan_centres(training: Selection, eps_m: float) -> Centres:
    """The centres of the largest clusters."""
    from sklearn.cluster import DBSCAN

    crashes = points(training)
    metres = Transformer.from_crs(4326, 32630, always_xy=True).transform(crashes.longitude, crashes.latitude)
    labels = DBSCAN(eps=eps_m, min_samples=3).fit_predict(np.column_stack(metres))
    largest = np.argsort(-np.bincount(labels[labels >= 0]), kind="stable")[:TOP]
    return [(crashes.longitude[labels == n].mean(), crashes.latitude[labels == n].mean()) for n in largest]


def inside(crashes: Points, longitude: float, latitude: float) -> NDArray[np.int32]:
    near = np.flatnonzero(np.abs(crashes.latitude - latitude) < RADIUS_M / 100_000)
    centre = np.full(len(near), longitude), np.full(len(near), latitude)
    metres = Geod(ellps="WGS84").inv(*centre, crashes.longitude[near], crashes.latitude[near])[2]
    return crashes.crashes[near[metres <= RADIUS_M]]


def later_crashes(centres: Centres, later: Selection) -> int:
    crashes = points(later)
    return len({crash for centre in centres for crash in inside(crashes, *centre)})


def seen_again(spots: SpotList, patterns: Sequence[Pattern], later: Selection) -> int:
    """How many patterns are again commoner at their spot than overall. A spot with no later crash counts as a miss."""
    crashes, again = points(later), 0
    for pattern in patterns:
        spot, meeting = spots.spots[pattern.spot - 1], later
        for name, value in pattern.conditions.items():
            meeting = meeting.where(name, value)
        here, everywhere = inside(crashes, spot.longitude, spot.latitude), points(meeting).crashes
        again += int(np.isin(here, everywhere).sum()) * len(crashes) > len(here) * len(everywhere)
    return again


def shuffled(spots: SpotList, seed: int) -> SpotList:
    """The list as it would be if the crashes swapped locations at random: the same discs, other crashes in them."""
    crashes = points(spots.selection).crashes
    swapped = np.random.default_rng(seed).permutation(crashes)
    moved = (replace(s, members=tuple(np.sort(swapped[crashes.searchsorted(s.members)]).tolist())) for s in spots.spots)
    return replace(spots, spots=tuple(moved))


def print_back_tests(leeds: Selection) -> None:
    periods = [(leeds.during(year, year + 2), leeds.during(year + 3, year + 5)) for year in FIRST_YEARS]
    caught = {"Coverage": [later_crashes(coverage_centres(training), later) for training, later in periods]}
    for eps_m in (20, 35, 50):
        caught[f"DBSCAN, eps {eps_m} m"] = [later_crashes(dbscan_centres(t, eps_m), later) for t, later in periods]
    caught["Hindsight"] = [later_crashes(coverage_centres(later), later) for _, later in periods]
    caught["All later crashes"] = [len(points(later)) for _, later in periods]
    print(f"{'Training from':<20}" + "".join(f"{heading:>8}" for heading in (*FIRST_YEARS, "Sum")))
    for method, counts in caught.items():
        print(f"{method:<20}" + "".join(f"{count:>8,}" for count in (*counts, sum(counts))))


def print_patterns(leeds: Selection) -> None:
    spots = find_spots(leeds.during(2009, 2014), top=TOP, radius_m=RADIUS_M)
    patterns = find_patterns(spots)
    again = seen_again(spots, patterns, leeds.during(2015, 2019))
    by_chance = [len(find_patterns(shuffled(spots, seed))) for seed in range(SHUFFLES)]
    print(f"Patterns in 2009-2014: {len(patterns)}, at {len({pattern.spot for pattern in patterns})} spots")
    print(f"Above expectation again in 2015-2019: {again} ({again / max(len(patterns), 1):.0%})")
    print(f"With locations shuffled {SHUFFLES} times: {sum(by_chance)} in all, at most {max(by_chance)} at a time")


def print_times(leeds: Selection) -> None:
    spots = find_spots(leeds)
    print(f"Spots, all years: {min(repeat(lambda: find_spots(leeds), number=1)):.3f} s")
    print(f"Their patterns: {min(repeat(lambda: find_patterns(spots), number=1)):.3f} s")


def run(data: Path | None) -> None:
    if data is None:
        print("Skipped: it needs the folder that holds leeds/.")
        return
    with empty_workspace() as workspace:
        leeds = Selection(import_files(workspace, [data / "leeds"], "leeds"))
        for section in (print_back_tests, print_patterns, print_times):
            section(leeds)
            print()
