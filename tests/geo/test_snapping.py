import numpy as np
import pytest
import shapely
from pyproj import Geod, Transformer

from blackspot.geo.snapping import LineIndex, lengths_m


@pytest.mark.parametrize(("longitude", "latitude"), [(-1.5, 53.8), (0, 0), (-77, -12), (19, 69.6)])
def test_it_agrees_with_shapely_on_a_local_projection(longitude, latitude):
    rng = np.random.default_rng(1)
    flat = shapely.linestrings(rng.uniform(-500, 500, (40, 1, 2)) + rng.normal(0, 70, (40, 4, 2)).cumsum(axis=1))
    places = rng.uniform(-600, 600, (2000, 2))
    back = Transformer.from_crs(f"+proj=aeqd +lon_0={longitude} +lat_0={latitude} +ellps=WGS84", 4326, always_xy=True)
    lines = shapely.transform(flat, lambda xy: np.column_stack(back.transform(*xy.T)))

    near = LineIndex(lines, 20).near(*back.transform(*places.T))

    points = shapely.points(places)
    apart = shapely.distance(points[:, None], flat)
    found = np.zeros(apart.shape, int)
    np.add.at(found, (near.point, near.line), 1)
    assert (found[apart < 19.95] == 1).all() and not found[apart > 20.05].any()
    assert near.distance_m == pytest.approx(apart[near.point, near.line], abs=0.05)
    foot = shapely.line_interpolate_point(flat[near.line], near.position_m)
    assert shapely.distance(foot, points[near.point]) == pytest.approx(near.distance_m, abs=0.05)
    assert lengths_m(lines) == pytest.approx([Geod(ellps="WGS84").geometry_length(each) for each in lines], rel=1e-6)


def test_points_near_no_line():
    index = LineIndex(shapely.linestrings([[[0, 0], [0, 0], [0.001, 0]]]), 20)
    assert len(index.near(np.array([50.0, -50.0]), np.array([0.0, -9.0])).point) == 0
