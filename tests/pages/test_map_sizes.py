"""Every page's maps, over a synthetic grid of half a million ways."""

import json

import numpy as np
import pytest
import shapely

from blackspot.layers import street_map
from blackspot.layers.adding import add_layers
from blackspot.store.queries.layers import Roads
from tests.layers.drawn import geojson, line
from tests.pages.town import town

WEST, SOUTH = -1.75, 53.65


def grid(blocks=500, step=0.0007):
    """Every way has a bend, and a street's name changes every ten blocks."""
    rng, (across, along) = np.random.default_rng(0), np.divmod(np.arange(blocks**2), blocks)
    points = np.stack([along[:, None] + np.array([0, 0.5, 1]), across[:, None] + np.zeros(3)], axis=2)
    points = np.concatenate([points, points[..., ::-1]])
    points[:, 1] += rng.normal(0, 0.1, (len(points), 2))
    across, count = np.tile(across, 2), len(points)
    classes = np.select([across % 50 == 0, across % 10 == 0], ["primary", "tertiary"], "residential").astype(object)
    names = np.array([f"Λεωφόρος Αρχιεπισκόπου {i}" for i in range(count // 10)], dtype=object).repeat(10)
    lines, unknown = shapely.linestrings(points * step + (WEST, SOUTH)), np.full(count, np.nan)
    return Roads(names, names, classes, lines, np.full(count, 60.0), np.full(count, "", object), *[unknown] * 5)


@pytest.fixture
def city(workspace, dataset, monkeypatch):
    """Only the maps are given the grid, since joining it to the crashes is slow and is no part of their size."""
    rng = np.random.default_rng(1)
    places = (
        rng.uniform(0.02, 0.33, (3000, 2)).repeat(5, axis=0)
        + rng.normal(0, 0.0001, (15_000, 2))
        + np.array([WEST, SOUTH])
    )
    rows = town()
    scattered = [rows[0] | {"crash_id": f"S{i}", "longitude": x, "latitude": y} for i, (x, y) in enumerate(places)]
    dataset(rows + scattered, name="city")
    add_layers(workspace, "city", [geojson(line((3000, 0), (3600, 0), name="Mill Lane"))])
    ways = street_map._ranked(roads := grid())
    assert len(roads) == 500_000
    monkeypatch.setattr(street_map, "_ways", lambda version: ways)


def test_every_map_has_streets_and_stays_under_2_mb(open_page, city):
    apps = [open_page("heat_map", map_style=style) for style in ("heat", "hexagons", "points")]
    apps += [open_page("black_spots", method="dbscan", top="1000"), open_page("site", method="coverage")]
    apps += [open_page("black_spots", view="network"), open_page("driver_warnings")]
    apps += [open_page("driver_warnings", view="route"), layers_page := open_page("import_files")]
    layers_page.session_state["what"] = "Map layers"
    layers_page.run()
    for position, app in enumerate(apps):
        charts = app.get("deck_gl_json_chart")
        assert charts, position
        for sent in (chart.proto.json for chart in charts):
            assert len(sent.encode()) < 2_000_000
            assert any("streets" in layer["id"] for layer in json.loads(sent)["layers"])
