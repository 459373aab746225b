"""Rankings by empirical Bayes: each spot's expected crashes, and their excess over those of similar sites."""

import math

import numpy as np
from numpy.typing import NDArray

from blackspot.arrays import ragged
from blackspot.geo.distance import distance_m, earth_centred
from blackspot.records.selection import Selection
from blackspot.spots.lattice import snap
from blackspot.spots.screening.candidates import Candidates, Measure
from blackspot.spots.screening.empirical_bayes import FlowModel, estimate, fit_occupied, fit_to_flows
from blackspot.spots.screening.safety_performance import expected_crashes
from blackspot.spots.screening.traffic import Traffic, traffic_at
from blackspot.spots.squares import square_marks
from blackspot.store.queries.arrays import marks, precise_points
from blackspot.store.results import always_cached

_LEAST_CELLS = 30  # with crashes, to fit three parameters to
_SAMPLES_A_RADIUS, _MOST_SAMPLES = 4, 500_000


def by_excess(candidates: Candidates) -> Measure:
    return by_expected(candidates, "excess")


def by_expected(candidates: Candidates, ranked_on: str = "expected") -> Measure:
    if candidates.found.is_of_streets:
        return _at_street_places(candidates, ranked_on)
    method = candidates.found.method
    size_m = max(spot.length_m for spot in candidates.spots) if method == "posts" else candidates.found.radius_m
    mean, dispersion, average = _reference(candidates.selection, method, size_m)
    found, usual = estimate(candidates.crashes, mean, dispersion), np.full(len(candidates.spots), average)
    like = "the average place of its size that had a crash"

    traffic = None if method in ("squares", "posts") else traffic_at(candidates)
    if traffic and (on := traffic.covered).any() and (model := _flow_model(candidates, traffic)):
        usual[on] = traffic.by_spot(model.crashes_a_km(traffic.flow[traffic.piece_link]) * traffic.piece_km)[on]
        by_flow = model.estimate(candidates.crashes[on], usual[on])
        found.expected[on], found.sd[on] = by_flow.expected, by_flow.sd
        like = "as much road with the same traffic" + ("" if on.all() else f" or, where no flow is known, {like}")

    columns = {"expected": found.expected, "expected_sd": found.sd, "usual": usual, "excess": found.expected - usual}
    rounded = {name: values.round(2) for name, values in columns.items()}
    return Measure(columns[ranked_on], found.sd, candidates.crashes, rounded, f"The excess is over {like}.")


def _at_street_places(candidates: Candidates, ranked_on: str) -> Measure:
    kind, rows = candidates.found.method, candidates.rows
    model = expected_crashes(candidates.selection, kind)
    expected, sd, usual = model.expected[rows], model.sd[rows], model.usual[rows]
    columns = {"expected": expected, "expected_sd": sd, "usual": usual, "excess": expected - usual}
    alike = "form, signals, size and classes of road" if kind == "junctions" else "length and class of road"
    note = (
        f"The excess is over {kind} of the same {alike}{', and traffic where known' * model.uses_flows}, "
        f"judged from all {model.covered.sum():,}, of which {np.count_nonzero(model.observed[model.covered] == 0):,} "
        "had no crash."
    )
    shape = np.divide(expected, sd, out=np.ones(len(sd)), where=sd > 0) ** 2  # of the gamma posterior
    return Measure(columns[ranked_on], sd, shape, {name: own.round(2) for name, own in columns.items()}, note)


@always_cached
def _reference(selection: Selection, method: str, size_m: float) -> tuple[float, float, float]:
    """The mean, dispersion and average estimate of fixed places of the spots' size, leaving out those with no crash."""
    places: NDArray
    if method == "squares":
        places = square_marks(selection).on
    elif method == "posts":
        posts = marks(selection, "road_name", "kilometre_post")
        places = posts.on + 1j * np.floor(posts.along * 1000 / size_m)
    else:
        located = precise_points(selection)
        places = _cells(located.longitude, located.latitude, size_m)
    counts = np.unique(places, return_counts=True)[1]
    mean, dispersion = fit_occupied(counts)
    return mean, dispersion, float(estimate(counts, mean, dispersion).expected.mean())


def _flow_model(candidates: Candidates, traffic: Traffic) -> FlowModel | None:
    """Fit a safety performance function to cells of the spots' size. Whole links would hide overdispersion."""
    import shapely

    radius_m, first = candidates.found.radius_m, candidates.spots[0]
    samples = np.ceil(traffic.km * 1000 * _SAMPLES_A_RADIUS / radius_m).astype(np.intp)
    starts = shapely.get_coordinates(shapely.get_point(traffic.lines, 0))
    nearest = np.argsort(distance_m(first.longitude, first.latitude, *starts.T))
    used = nearest[samples[nearest].cumsum() <= _MOST_SAMPLES]  # a national network is cut down to a region
    nth, step = ragged(samples[used])
    link = used[nth]
    along = shapely.line_interpolate_point(traffic.lines[link], (step + 0.5) / samples[link], normalized=True)
    longitude, latitude = shapely.get_coordinates(along).T
    cells, cell = np.unique(_cells(longitude, latitude, radius_m), return_inverse=True)

    anywhere = candidates.selection.in_place(None)
    located = precise_points(anywhere.among(traffic.crashes[np.isin(traffic.crash_link, used)]))
    hit = _cells(located.longitude, located.latitude, radius_m)
    counts = np.bincount(cells.searchsorted(hit[np.isin(hit, cells)]), minlength=len(cells))
    if np.count_nonzero(counts) < _LEAST_CELLS:
        return None
    lengths = (traffic.km / samples)[link]
    km = np.bincount(cell, lengths).astype(float)
    return fit_to_flows(counts, km, np.bincount(cell, lengths * traffic.flow[link]) / km)


def _cells(longitude: NDArray[np.float64], latitude: NDArray[np.float64], radius_m: float) -> NDArray[np.int64]:
    """For each place, the number of its cell on a grid whose cells have the area of a disc."""
    lattice = snap(earth_centred(longitude, latitude), radius_m * math.sqrt(math.pi), 0)
    return lattice.x * lattice.sheet_nodes + lattice.y
