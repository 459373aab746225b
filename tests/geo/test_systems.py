import numpy as np
import pytest

from blackspot.errors import ChoiceError
from blackspot.geo.systems import covers, system_named, to_wgs84


def test_the_worked_example_of_the_ordnance_survey():
    """Caister water tower, from its guide to OSTN15. Without that grid, the shift is good to a few metres."""
    longitude, latitude = to_wgs84(np.array([651409.804]), np.array([313177.450]), system_named("EPSG:27700"))
    assert longitude[0] == pytest.approx(1 + 42 / 60 + 57.8663 / 3600, abs=1e-4)
    assert latitude[0] == pytest.approx(52 + 39 / 60 + 28.8282 / 3600, abs=5e-5)


def test_many_points_keep_their_order():
    """Along the equator, Web Mercator's x is the arc on a sphere of 6,378,137 m."""
    expected = np.linspace(-170, 170, 250_001)
    longitude, latitude = to_wgs84(np.radians(expected) * 6_378_137, np.zeros_like(expected), system_named("3857"))
    np.testing.assert_allclose(longitude, expected, atol=1e-7)
    assert not latitude.any()


@pytest.mark.parametrize("name", ["EPSG:27700", "epsg 27700", " 27700 "])
def test_spellings_of_a_code(name):
    assert system_named(name).to_epsg() == 27700


def test_a_shapefiles_definition_gets_its_datum_shift():
    british = system_named("EPSG:27700")
    point = np.array([430_000.0]), np.array([434_000.0])
    assert to_wgs84(*point, system_named(british.to_wkt("WKT1_ESRI"))) == to_wgs84(*point, british)


@pytest.mark.parametrize("name", ["EPSG:1", "", "EPSG:5701"])  # the last measures heights
def test_what_is_not_a_system(name):
    with pytest.raises(ChoiceError, match="not a known coordinate system"):
        system_named(name)


def test_regions_including_one_across_the_date_line():
    leeds_rome_and_fiji_twice = np.array([-1.5, 12.5, 178.4, -179.9]), np.array([53.8, 41.9, -18.1, -16.8])
    british, fijian = (
        covers(system_named(code), *leeds_rome_and_fiji_twice, margin_degrees=1) for code in ("27700", "3460")
    )
    assert british.tolist() == [True, False, False, False]
    assert fijian.tolist() == [False, False, True, True]
