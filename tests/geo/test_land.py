import numpy as np
import pytest

from blackspot.geo.land import on_land

TOWNS = {
    "Leeds": (-1.55, 53.8),
    "Nicosia": (33.37, 35.17),
    "Valletta": (14.51, 35.9),
    "Lima": (-77.03, -12.05),
    "Honolulu": (-157.86, 21.31),
    "Wellington": (174.78, -41.29),
}
ELSEWHERE = {
    "zero, zero": (0, 0),
    "London swapped": (51.5, -0.13),
    "mid-Atlantic": (-40, 30),
    "off the globe": (20, 95),
    "nowhere": (np.nan, np.nan),
}


@pytest.mark.parametrize("name", TOWNS | ELSEWHERE)
def test_land_and_sea(name):
    longitude, latitude = np.array([(TOWNS | ELSEWHERE)[name]], dtype=float).T
    assert on_land(longitude, latitude)[0] == (name in TOWNS)


def test_leeds_with_its_axes_swapped_is_at_sea():
    assert not on_land(np.array([53.8]), np.array([-1.55]))[0]
