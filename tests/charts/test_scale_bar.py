import pytest
from pyproj import Geod

from blackspot.charts.scale_bar import scale_bar
from blackspot.geo.mercator import View


@pytest.mark.parametrize("latitude", [-45, 0, 60])
@pytest.mark.parametrize("degrees", [0.002, 0.03, 0.4, 9])
def test_the_bar_is_as_long_as_it_says_and_lies_on_the_map(latitude, degrees):
    view = View.fitting((10, latitude, 10 + degrees, latitude + degrees), (400, 300))
    bar, label = scale_bar(view)
    _, west, east, _ = bar.data[0]["path"]
    number, unit = label.data[0]["t"].split()
    said_m = int(number) * {"m": 1, "km": 1000}[unit]
    assert Geod(ellps="WGS84").inv(*west, *east)[2] == pytest.approx(said_m, rel=0.006)  # ours is a sphere
    (left, low), (right, _) = view.pixels([west, east])
    assert left > 0 and low > 0 and 35 < right - left <= 90
