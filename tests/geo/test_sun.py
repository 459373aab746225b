import numpy as np
import pytest

from blackspot.geo.sun import sun_elevation


def elevation(utc, longitude, latitude):
    return float(sun_elevation(np.array([utc], dtype="datetime64[s]"), [longitude], [latitude])[0])


def test_the_worked_example_of_the_solar_position_algorithm():
    """Reda and Andreas (NREL/TP-560-34302) find 39.872 degrees before refraction, at 12:30:30 in UTC-7."""
    assert elevation("2003-10-17T19:30:30", -105.1786, 39.742476) == pytest.approx(39.872, abs=0.02)


@pytest.mark.parametrize(
    ("utc", "declination"),
    [("2024-03-20T03:06", 0), ("2024-06-20T20:51", 23.44), ("2024-09-22T12:44", 0), ("2024-12-21T09:20", -23.44)],
)
def test_at_the_poles_on_equinoxes_and_solstices(utc, declination):
    assert (elevation(utc, 0, 90), elevation(utc, 0, -90)) == pytest.approx((declination, -declination), abs=0.02)


@pytest.mark.parametrize("utc", ["2024-06-21T03:43", "2024-06-21T20:22", "2024-12-21T08:04", "2024-12-21T15:54"])
def test_sunrise_and_sunset_in_london(utc):
    """Almanacs give them to the minute, for the sun's centre 50 minutes of arc below the horizon."""
    assert elevation(utc, -0.1276, 51.5072) == pytest.approx(-50 / 60, abs=0.15)
