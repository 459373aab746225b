import pytest
from pyproj import Geod

from blackspot.geo.boxes import box_around
from blackspot.records.weights import SeverityWeights
from blackspot.store.counts import total
from blackspot.store.queries.binning import weight_of
from blackspot.store.queries.cells import bounds, by_place_only, cells, cells_of_size, inside


@pytest.fixture
def street(dataset):
    """A hundred crashes about 110 m apart, every tenth one serious, and one with no place."""
    rows = [
        {
            "longitude": -1.5,
            "latitude": round(53.8 + i / 1000, 3),
            "severity": "slight" if i % 10 else "serious",
            "area": "South" if i < 40 else "North",
        }
        for i in range(100)
    ]
    return dataset([*rows, {"severity": "fatal"}])


@pytest.mark.parametrize(("most", "size_m"), [(1000, 10), (16, 1000), (30, 500)])
def test_squares_grow_to_fit_and_lose_no_crash(street, most, size_m):
    found = cells(street, most)
    assert (found.size_m, found.crashes) == (size_m, 100)
    severe = cells_of_size(street, size_m, 53.85, weight_of(street, SeverityWeights(1, 1, 0)))
    assert sum(severe.table["weight"].to_pylist()) == 10
    assert len(found.table) <= most


def test_a_map_is_framed_on_the_place_whatever_else_is_chosen(street):
    chosen = street.where("area", "South").where("severity", "serious")
    assert bounds(by_place_only(chosen)) == (-1.5, 53.8, -1.5, 53.839)
    assert bounds(street.where("severity", "fatal")) is None
    assert cells(street.where("severity", "fatal")).crashes == 0


def test_a_box_has_its_size_in_metres_and_keeps_the_filter(street):
    west, south, east, north = box = box_around(-1.5, 53.85, 250)
    ground = Geod(ellps="WGS84")
    assert ground.inv(west, 53.85, east, 53.85)[2] == pytest.approx(500, rel=0.005)
    assert ground.inv(-1.5, south, -1.5, north)[2] == pytest.approx(500, rel=0.005)
    assert (total(inside(street, box)), total(inside(street.where("severity", "serious"), box))) == (5, 1)
