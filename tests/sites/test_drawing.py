import json

import pytest
from pyproj import Transformer

from blackspot.errors import ChoiceError
from blackspot.sites import drawing
from blackspot.sites.counts import counted
from tests.sites.cases import crashes, place, typed

SQUARE = [(-100, -100), (100, -100), (100, 100), (-100, 100)]


@pytest.fixture
def town(dataset):
    """Powers of two, so that a count says which places are inside."""
    places = [(0, 0), (0, 19.8), (0, 20.2), (99, 99), (101, 0), (-99.5, -19)]
    return dataset([row for power, at in enumerate(places) for row in crashes(2**power, *at)])


def count(town, part):
    return counted(town, [(part,)])[0].crashes


def test_each_shape_holds_the_crashes_inside_it(town):
    assert count(town, drawing.disc(town.version, typed((0, 0)), 20)) == 1 + 2
    assert count(town, drawing.polygon(town.version, typed(*SQUARE))) == 63 - 16
    corridor = drawing.corridor(town.version, typed((-100, 0), (100, 0)), 40)
    assert (count(town, corridor), corridor.length_m) == (1 + 2 + 32, 200)


def test_a_polygon_is_the_same_however_it_was_saved(town):
    ring = [place(*corner) for corner in [*SQUARE, SQUARE[0]]]
    geometry = {"type": "Polygon", "coordinates": [ring]}
    to_grid = Transformer.from_crs(4326, 27700, always_xy=True).transform
    on_the_grid = {
        "type": "FeatureCollection",
        "crs": {"type": "name", "properties": {"name": "urn:ogc:def:crs:EPSG::27700"}},
        "features": [{"geometry": {"type": "MultiPolygon", "coordinates": [[[(*to_grid(*p), 5) for p in ring]]]}}],
    }
    texts = [
        typed(*SQUARE).replace("\n", "; "),
        typed(*SQUARE).replace(", ", "\t").replace("\n", "\r\n\r\n").replace("-", "−"),
        typed(*SQUARE).replace(",", ";").replace(".", ","),
        json.dumps(geometry),
        drawing.text_of("site.geojson", json.dumps({"type": "Feature", "geometry": geometry}).encode("utf-16")),
        json.dumps(on_the_grid),
        f"polygon (({', '.join(f'{x} {y}' for x, y in ring)}))",
    ]
    assert [count(town, drawing.polygon(town.version, text)) for text in texts] == [47] * len(texts)


def test_mistakes_are_named(town):
    for text, message in [
        ("", "No point was given"),
        (typed(*SQUARE[:2]), "at least three corners"),
        (typed(*(SQUARE[i] for i in (0, 2, 1, 3))), "edges cross"),
        ("-1.5, 53.8; -1.501, 53.8; -1.5, 53.801", "seem to be swapped"),
        ("430000, 433000; 430100, 433000; 430000, 433100", "not latitudes and longitudes"),
        ("53.8, -1.5\n53.801 north\n53.8, -1.501", "“53.801 north” is not a point"),
        ("53.8, -1.5; 53.801, -1.5; 35.8, -1.501", "km across"),
        ('{"type": "Polygon", "coordinates": [[[', "damaged or incomplete"),
        ('{"features": [7]}', "damaged or incomplete"),
        ("53.8, -1.5\n" * 5001, "the limit is 5,000"),
    ]:
        with pytest.raises(ChoiceError, match=message):
            drawing.polygon(town.version, text)
    with pytest.raises(ChoiceError, match="radius of nan"):
        drawing.disc(town.version, typed((0, 0)), float("nan"))
    with pytest.raises(ChoiceError, match="line of at least two points"):
        drawing.corridor(town.version, typed((0, 0), (0, 0)), 40)
