from itertools import islice

import numpy as np
import pytest
from scipy.stats import ncx2

from blackspot.geo.distance import EQUATORIAL_RADIUS_M, Places, in_degrees
from blackspot.spots import coverage
from blackspot.spots.coverage import coverage_discs
from blackspot.spots.lattice import CUBE_M, snap
from tests.spots.ground import metres_from, moved

SHEET_EDGE = (np.degrees(np.arcsin(CUBE_M / 2 / EQUATORIAL_RADIUS_M)), 0)
CENTRES = [(-1.55, 53.8), (-77.0, -12.1), (180, -16.8), (15.6, 78.2), (0, -90), (0, 0), SHEET_EDGE]


def discs(longitude, latitude, radius_m=50.0, top=None):
    return list(islice(coverage_discs(Places(np.asarray(longitude), np.asarray(latitude)), radius_m), top))


def town(centre, seed, scale=1.0):
    """Junctions with a few crashes each, among scattered ones."""
    rng = np.random.default_rng(seed)
    junctions = np.repeat(rng.uniform(-500, 500, (12, 2)), rng.integers(2, 15, 12), axis=0)
    metres = np.vstack([junctions + rng.normal(0, 15, junctions.shape), rng.uniform(-600, 600, (80, 2))])
    return moved(centre, *(metres * scale).T)


def smoothed(metres):
    """The published kernel: the chance that a normally scattered crash falls in a disc of 50 m."""
    return sum(share * ncx2.cdf((50 / sd) ** 2, 2, (metres / sd) ** 2) for share, sd in ((0.7, 12), (0.3, 70)))


@pytest.mark.parametrize("radius_m", [10, 50, 1000])
@pytest.mark.parametrize("centre", CENTRES)
def test_discs_hold_exactly_the_crashes_within_their_radius_and_never_overlap(centre, radius_m):
    longitude, latitude = town(centre, 1, radius_m / 50)
    found = discs(longitude, latitude, radius_m)
    assert len(found) >= 10
    assert [disc.score for disc in found] == sorted((disc.score for disc in found), reverse=True)
    centres = np.array([(disc.longitude, disc.latitude) for disc in found])
    for i, disc in enumerate(found):
        assert (disc.longitude, disc.latitude) == (round(disc.longitude, 6), round(disc.latitude, 6))
        assert disc.inside.tolist() == np.flatnonzero(metres_from(disc, longitude, latitude) <= radius_m).tolist()
        assert len(disc.inside) >= 2
        assert (np.delete(metres_from(disc, *centres.T), i) > 2 * radius_m).all()


@pytest.mark.parametrize("centre", CENTRES)
def test_a_planted_junction_is_found_whole_anywhere_on_earth(centre):
    longitude, latitude = moved(centre, *np.random.default_rng(2).normal(0, 10, (2, 60)))
    [disc] = discs(longitude, latitude)
    assert len(disc.inside) == 60
    assert metres_from(disc, [centre[0]], [centre[1]])[0] < 15
    assert disc.score == pytest.approx(smoothed(metres_from(disc, longitude, latitude)).sum(), rel=0.01)


@pytest.mark.parametrize("seed", range(4))
def test_pruning_changes_nothing_against_a_search_of_every_node(seed, monkeypatch):
    for setting in ("_BOUND_BATCH", "_SCORE_BATCH", "_KEPT_TILES"):
        monkeypatch.setattr(coverage, setting, 1)
    longitude, latitude = town((-1.55, 53.8), seed)
    places = Places(longitude, latitude)
    lattice = snap(places.in_space, 10, 270)
    assert len(lattice.frames) == 1
    x, y = (a.ravel() for a in np.meshgrid(*(np.arange(v.min() - 7, v.max() + 8) for v in (lattice.x, lattice.y))))
    squared = (x[:, None] - lattice.x) ** 2 + (y[:, None] - lattice.y) ** 2
    scores = np.append(smoothed(10 * np.sqrt(np.arange(626))), 0)[np.minimum(squared, 626)].sum(axis=1)
    side = int(max(np.ptp(x), np.ptp(y))) + 1
    nodes = lattice.square(int(x[0]), int(y[0]), side)[(x - x[0]) * side + y - y[0]]
    centres = np.round(in_degrees(nodes), 6).T
    for disc in discs(longitude, latitude):
        chosen = np.abs(centres - [disc.longitude, disc.latitude]).sum(axis=1).argmin()
        assert disc.score == pytest.approx(scores[chosen], abs=1e-4)
        assert all(len(places.within(*centre, 50)) < 2 for centre in centres[scores > disc.score + 1e-4])
        scores[(scores > disc.score + 1e-4) | (np.linalg.norm(nodes - nodes[chosen], axis=1) < 100.2)] = 0
    near_two = (squared <= 36).sum(axis=1) >= 2
    assert all(len(places.within(*centre, 50)) < 2 for centre in centres[(scores > 0) & near_two])


def test_towns_on_other_continents_are_ranked_together_and_do_not_move_each_other():
    towns = [town(centre, seed) for seed, centre in enumerate(CENTRES[:4])]
    apart = [disc[:3] for one in towns for disc in discs(*one)]
    assert sorted(disc[:3] for disc in discs(*np.hstack(towns))) == sorted(apart)


def test_the_order_of_the_crashes_does_not_matter():
    longitude, latitude = town((33.4, 35.2), 5)
    assert [d[:3] for d in discs(longitude, latitude)] == [d[:3] for d in discs(longitude[::-1], latitude[::-1])]


def test_lone_crashes_make_no_spot_even_beside_a_bad_junction():
    assert discs([], []) == discs([1.0], [50.0]) == discs([1.0, 1.1], [50.0, 50.0]) == []
    assert [len(disc.inside) for disc in discs(*moved((1, 50), [0] * 500 + [130, 5000, 5020], 0))] == [500, 2]


def test_each_of_many_places_is_snapped_to_a_node_beside_it():
    rng = np.random.default_rng(3)
    places = Places(rng.uniform(-3, 3, 70_000), rng.uniform(50, 54, 70_000)).in_space
    lattice = snap(places, 10, 0)
    assert len(lattice.frames) > 1 and len(np.unique(lattice.place)) == len(places)
    for row in range(0, len(places), 211):
        [node] = lattice.square(int(lattice.x[row]), int(lattice.y[row]), 1)
        assert np.linalg.norm(node - places[lattice.place[row]]) < 7.1  # half a square's diagonal
