import io
import json
import math
from datetime import UTC, datetime

import numpy as np
import pytest
import shapely
from PIL import Image
from pyproj import Geod

from blackspot.charts import maps
from blackspot.charts.heat import Scale, heat_png
from blackspot.errors import BlackspotError, MissingDataError
from blackspot.records.grouping import Grouping
from blackspot.records.selection import Selection
from blackspot.records.weights import SeverityWeights
from blackspot.store.counts import count_by, total
from blackspot.store.persistence import documents
from blackspot.store.queries.cells import cells, precise, squares_meeting
from blackspot.store.queries.coarse import gathered, squares_of
from blackspot.workflows.heat.choices import conditions_at, driver_flags, offered_fields, second_selection, title
from blackspot.workflows.heat.panels import COUNT, SEVERE_ONLY, Look, heat_maps, sizes_for, styles_for
from blackspot.workflows.heat.styles import Smooth
from blackspot.workflows.local_time import local_time, time_zone

GROUND = Geod(ellps="WGS84")
PLACED = ("heat", "hexagons", "points")


def crash(longitude, latitude, **fields):
    return {"longitude": longitude, "latitude": latitude, "severity": "slight", "weather": "fine", **fields}


@pytest.fixture
def junctions(dataset):
    """Forty crashes at 08:30 in the west, one fatal and two serious; ten in rain at 17:30, 6.6 km to the east."""
    severities = ["fatal", "serious", "serious", *["slight"] * 37]
    west = [crash(-1.6, 53.8, severity=severity, time="08:30", road_name="West") for severity in severities]
    east = [crash(-1.5, 53.82, weather="rain", time="17:30", road_name="East")] * 10
    return dataset([*west, *east, crash("", "", time="")])


@pytest.fixture
def squared(dataset):
    """A hundred crashes somewhere in a square of 1 km, and four at a junction outside it."""
    coarse = crash(-1.5, 53.8, location_precision_m=707.1)
    return dataset([*[coarse] * 100, *[crash(-1.53, 53.81)] * 4])


def drawn(panel):
    layers = json.loads(maps.deck(maps.Backdrop((0, 0, 1, 1), "public"), panel.layers, (9, 9)).to_json())["layers"]
    return [layer for layer in layers if not layer["id"].startswith("scale bar")]


def test_heat_is_a_gaussian_density_that_peaks_on_the_junction(junctions):
    found = heat_maps((junctions,), Look(size_m=250))
    [panel] = found.panels
    assert panel.highest == pytest.approx(40 / (2 * math.pi * 0.25**2), rel=0.005)
    assert (panel.peak, panel.tally[:3], found.unit) == ("around West", (51, 50, 0), "Crashes per km²")
    grid, density = found.style.pixels(), found.style.measure(junctions, COUNT).values
    assert (density * grid.area_km2()[:, None]).sum() == pytest.approx(50, rel=0.001)
    up, across = np.unravel_index(density.argmax(), density.shape)
    assert GROUND.inv(grid.longitude(across + 0.5), grid.latitude(up + 0.5), -1.6, 53.8)[2] < 90


def test_the_image_has_north_at_the_top_and_the_legends_colours():
    scale = Scale(100)
    image = Image.open(io.BytesIO(heat_png(np.array([[0.0], [100.0]]), scale))).convert("RGBA")
    assert "#" + bytes(image.getpixel((0, 0))[:3]).hex() == scale.legend()[100] == "#4a1403"
    assert image.getpixel((0, 1))[3] == 0


@pytest.mark.parametrize(("highest", "top"), [(0, 1), (1, 1), (40, 40), (101.9, 110), (0.0432, 0.044)])
def test_a_scale_reaches_a_round_number(highest, top):
    assert max(Scale.reaching(highest).legend()) == top


@pytest.mark.parametrize("style", PLACED)
@pytest.mark.parametrize(
    ("weights", "mapped", "weight"),
    [(COUNT, 50, 50), (SEVERE_ONLY, 3, 3), (SeverityWeights(), 50, 58), (SeverityWeights(10, 0, 0.5), 48, 33.5)],
)
def test_weights_add_up(junctions, style, weights, mapped, weight):
    [panel] = heat_maps((junctions,), Look(style, weights)).panels
    assert (panel.tally.mapped, panel.tally.weight, panel.table.iloc[:, 2].sum()) == (mapped, weight, weight)


@pytest.mark.parametrize("latitude", [-35, 0, 60])
def test_hexagons_have_their_area_and_hold_the_crashes_inside_them(dataset, latitude):
    places = (np.random.default_rng(1).random((300, 2)) * 0.08 + [-70, latitude + 0.01]).round(6)
    [panel] = heat_maps((dataset([crash(*place) for place in places]),), Look("hexagons", size_m=500)).panels
    shapes = [shapely.Polygon(row["p"]) for row in drawn(panel)[0]["data"]]
    inside = np.array([shapely.contains_xy(shape, places).sum() for shape in shapes])
    assert np.abs(inside - panel.table["crashes"]).sum() <= 4  # corners are rounded to a metre
    assert panel.table["crashes"].sum() == 300
    areas = [abs(GROUND.geometry_area_perimeter(shape)[0]) for shape in shapes]
    assert areas == pytest.approx([math.sqrt(3) / 2 * 500**2] * len(areas), rel=0.015)


@pytest.mark.parametrize("style", ["hexagons", "points"])
def test_two_maps_share_a_scale_in_counts_and_in_shares(junctions, style):
    pair = (junctions, junctions.where("weather", "rain"))
    counts, shares = (heat_maps(pair, Look(style, shares=shares)) for shares in (False, True))
    assert ([panel.highest for panel in counts.panels], counts.scale.top) == ([40, 10], 40)
    assert ([panel.highest for panel in shares.panels], shares.scale.top) == ([80, 100], 100)
    (east, west), (rain,) = (drawn(panel)[0]["data"] for panel in counts.panels)
    assert east == rain and east["c"] != west["c"]


@pytest.mark.parametrize("style", PLACED)
def test_the_scale_stays_through_the_hours(junctions, style):
    hours = [heat_maps((junctions,), Look(style, shares=True), hour) for hour in (8, 17, 3)]
    assert len({found.scale for found in hours}) == 1
    assert [found.panels[0].tally.mapped for found in hours] == [40, 10, 0]
    morning, evening, night = (found.panels[0].highest for found in hours)
    assert (morning / evening, night) == (pytest.approx(4, rel=0.01), 0)
    assert morning == pytest.approx(hours[0].scale.top, rel=0.1)


def test_a_stray_crash_is_counted_as_left_out_and_does_not_coarsen_the_map(dataset):
    town = dataset([*(crash(-1.5 + i / 1e5, 53.8) for i in range(999)), crash(-1.0, 53.8)])
    found = heat_maps((town,), Look())
    assert (found.panels[0].tally[:2], found.style.size_m) == ((1000, 999), 100)


def test_crashes_known_to_a_square_are_never_a_hot_point(squared):
    [heat] = heat_maps((squared,), Look(size_m=100)).panels
    assert (heat.highest, heat.tally.coarse) == (pytest.approx(100, rel=0.03), 100)  # 100 crashes on 1 km²
    [hexagons] = heat_maps((squared,), Look("hexagons", size_m=250)).panels
    assert hexagons.highest == pytest.approx(100 * math.sqrt(3) / 2 * 0.25**2, rel=0.05)
    assert hexagons.table["crashes"].sum() == pytest.approx(104)
    square, points = drawn(heat_maps((squared,), Look("points")).panels[0])
    assert GROUND.geometry_length(shapely.LinearRing(square["data"][0]["p"])) == pytest.approx(4000, rel=0.01)
    assert [row["tip"] for row in points["data"]] == ["4 crashes"]


def test_other_maps_get_squares_too(squared):
    found = cells(squared)
    assert (found.crashes, found.table["crashes"].to_pylist(), total(precise(squared))) == (104, [4], 4)
    assert [layer.id for layer in maps.dots(found)] == ["map squares", "dots"]
    corner, outside = (-1.494, 53.803, -1.49, 53.81), (-1.49, 53.803, -1.48, 53.81)
    assert [len(squares_meeting(squared, box)) for box in (corner, outside)] == [1, 0]


def test_too_many_squares_are_joined_and_lose_no_crash(dataset):
    rows = [crash(-1.5 + i % 8 / 100, 53.8 + i // 8 / 100, location_precision_m=100) for i in range(64)]
    joined = gathered(squares_of(dataset(rows)), 10)
    assert len(joined) <= 10 and sum(square.crashes for square in joined) == 64


def test_areas_are_shaded_by_their_counts(demo, junctions):
    [panel] = heat_maps((demo,), Look("areas")).panels
    counts = count_by(demo, "area").drop("unknown", errors="ignore")
    assert dict(panel.table.to_numpy().tolist()) == counts.to_dict()
    assert panel.peak == f"in {counts.idxmax()}"
    assert styles_for(junctions.version) == list(PLACED)
    with pytest.raises(MissingDataError, match="no layer of areas"):
        heat_maps((junctions,), Look("areas"))


@pytest.mark.parametrize("style", PLACED)
def test_the_finest_map_of_great_britain_leaves_room_for_roads_within_2_mb(gb_2015, style):
    sizes = sizes_for(gb_2015, style)
    [panel] = heat_maps((gb_2015,), Look(style, SeverityWeights(), size_m=sizes and sizes.offered[0])).panels
    layers = [maps.faint_crashes(cells(gb_2015, 12_000)), *panel.layers]
    assert panel.tally.mapped == 140_029
    assert len(maps.deck(maps.Backdrop((0, 0, 1, 1), "off"), layers, (9, 9)).to_json()) < 1_400_000


def test_the_second_selection_has_its_own_conditions_and_shares_the_rest(demo):
    first = demo.during(2020, 2021).where("weather", "rain").where("dark", "yes")
    second = second_selection(first, ["visitor=yes"])
    assert second == demo.during(2020, 2021).where("dark", "yes").where("visitor", "yes")
    assert (title(first, second), title(second, first)) == ("Weather: Rain", "Visitor")
    assert title(second_selection(first, [], "2024"), first) == "2024"
    with pytest.raises(BlackspotError, match="dark"):
        second_selection(first, ["dark=no"])


def test_a_casualtys_age_is_never_offered_as_the_drivers(dataset):
    people = [
        {"crash_id": "a", "casualty_class": "pedestrian", "age": 20, "severity": "slight"},
        {"crash_id": "b", "casualty_class": "driver", "age": 60, "severity": "slight"},
    ]
    crashes = dataset(people, rows_are="person")
    assert not [name for name in offered_fields(crashes) if "age" in name]
    [(label, flags)] = driver_flags(crashes).items()
    assert label == "Injured driver's age"
    assert {word: total(crashes.where(flag, "yes")) for flag, word in flags.items()} == {
        "Under 18": 0,
        "18-35": 0,
        "36-55": 0,
        "56 and over": 1,
    }


def test_local_time_is_the_towns_own(dataset, junctions, demo):
    sydney = dataset([crash(151.2, -33.87, date="2020-01-01", time="10:00")])
    zones = [time_zone(selection.version) for selection in (junctions, sydney, demo)]
    assert zones == ["Europe/London", "Australia/Sydney", "Asia/Nicosia"]
    summer_sunday_night = datetime(2025, 7, 6, 21, 30, tzinfo=UTC)
    assert f"{local_time(junctions.version, summer_sunday_night):%H:%M}" == "22:30"
    there = local_time(sydney.version, summer_sunday_night)
    assert conditions_at(sydney, there) == {"weekday": ("monday",), "time_band": ("morning_peak",)}
    with pytest.raises(MissingDataError, match="location"):
        time_zone(dataset([{"severity": "fatal"}]).version)


def test_now_follows_a_grouping(demo, shared_workspace):
    grouped = Selection(demo.version, grouping=documents.named(shared_workspace, Grouping, "nicosia"))
    now = conditions_at(grouped, datetime(2025, 7, 7, 8, 30))
    assert set(now) == {"weekday", "time_band"}
    monday_at_eight = demo.where("weekday", "monday").having("hour", "8").filter.conditions
    for name, values in now.items():
        assert tuple(count_by(grouped.meeting(*monday_at_eight), name).index) == values


@pytest.mark.parametrize("latitude", [50, 55, 60])
def test_smoothing_is_as_wide_on_the_ground_at_every_latitude(dataset, latitude):
    style = Smooth((-3, 50, -1, 60), 5000)
    grid, density = style.pixels(), style.measure(dataset([crash(-2, latitude)]), COUNT).values
    assert density.max() == pytest.approx(1 / (2 * math.pi * 5**2), rel=0.005)
    assert 4 * density.max() < style.least_told() < 5 * density.max()
    up, across = np.indices(density.shape)
    places = grid.longitude(across + 0.5), grid.latitude(up + 0.5)
    bearing, _, away_m = GROUND.inv(*(np.full(up.shape, p.flat[density.argmax()]) for p in places), *places)
    for part in (np.sin, np.cos):
        variance = np.average((away_m * part(np.radians(bearing))) ** 2, weights=density * grid.area_km2()[:, None])
        assert math.sqrt(variance) == pytest.approx(5000, rel=0.005)
