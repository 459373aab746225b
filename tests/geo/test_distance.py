import numpy as np
import pytest
from pyproj import Geod, Transformer

from blackspot.geo.distance import Places, distance_m, earth_centred, in_degrees, onto_ellipsoid

GEOD = Geod(ellps="WGS84")


def anywhere(count):
    rng = np.random.default_rng(1)
    return rng.uniform(-180, 180, count), rng.uniform(-90, 90, count), rng.uniform(0, 360, count)


@pytest.mark.parametrize(("metres", "error"), [(0, 1e-6), (50, 1e-6), (30_000, 1e-3), (1_000_000, 20)])
def test_distances_are_geodesic(metres, error):
    longitude, latitude, bearing = anywhere(500)
    to_longitude, to_latitude, _ = GEOD.fwd(longitude, latitude, bearing, np.full(500, metres))
    assert distance_m(longitude, latitude, to_longitude, to_latitude) == pytest.approx(metres, abs=error)


def test_positions_in_space_agree_with_proj_and_convert_back():
    longitude, latitude, _ = anywhere(200)
    expected = Transformer.from_crs(4979, 4978, always_xy=True).transform(longitude, latitude, np.zeros(200))
    places = earth_centred(longitude, latitude)
    assert places == pytest.approx(np.column_stack(expected), abs=1e-6)
    assert np.array(in_degrees(places)) == pytest.approx(np.array([longitude, latitude]), abs=1e-10)


def test_a_buried_place_rises_to_where_it_was():
    place, up = earth_centred([33.4], [35.2]), np.array([0.6, 0.48, 0.64])
    assert onto_ellipsoid(place - 5e5 * up, up) == pytest.approx(place, abs=1e-6)


@pytest.mark.parametrize("centre", [(0, 0), (-1.5, 53.8), (-77, -12), (180, -16.8), (-179.9999, 66), (10, -89.9999)])
def test_a_millimetre_decides_who_is_within(centre):
    bearings, metres = np.repeat(np.arange(0, 360, 15), 2), np.tile([49.999, 50.001], 24)
    longitude, latitude, _ = GEOD.fwd(np.full(48, centre[0]), np.full(48, centre[1]), bearings, metres)
    assert Places(longitude, latitude).within(*centre, 50).tolist() == list(range(0, 48, 2))


@pytest.mark.parametrize("radius_m", [5, 2000, 300_000])
@pytest.mark.parametrize("centre", [(0, 0), (-1.5, 53.8), (180, -16.8), (-179.99999, 66), (10, -85), (100, 88.9)])
def test_none_is_missed_among_thousands_at_the_same_latitudes(centre, radius_m):
    rng, count = np.random.default_rng(2), 4000
    metres = radius_m * rng.choice([0.5, 0.999, 1.001, 1.5], count)
    longitude, latitude, _ = GEOD.fwd(*np.tile(centre, (count, 1)).T, rng.uniform(0, 360, count), metres)
    assert Places(longitude, latitude).within(*centre, radius_m).tolist() == np.flatnonzero(metres < radius_m).tolist()
