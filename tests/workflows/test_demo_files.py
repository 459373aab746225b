"""The demo's files, read with pandas and checked against what the recipe says is planted."""

import json

import numpy as np
import pandas as pd
import pyproj
import pytest
import shapely
from scipy.spatial import KDTree
from scipy.stats import binomtest, chi2_contingency

from blackspot.errors import ChoiceError
from blackspot.geo.sun import sun_elevation
from blackspot.records.fields import field_named
from blackspot.records.grouping import Grouping
from blackspot.shipped import DATA_FOLDER
from blackspot.workflows.demo import files as demo_files
from blackspot.workflows.demo.files import write_demo
from blackspot.workflows.demo.recipe import AtLeast, load_recipe
from blackspot.workflows.demo.town import planted_spots

RECIPE = load_recipe()
SEVERITIES = ["fatal", "serious", "slight", "damage_only"]
TO_METRES = pyproj.Proj(proj="aeqd", lon_0=RECIPE.centre[0], lat_0=RECIPE.centre[1], ellps="WGS84")


def read(path):
    return pd.read_csv(path, keep_default_na=False, na_values=[""])


def layer(path, key):
    return {
        f["properties"][key]: shapely.geometry.shape(f["geometry"]) for f in json.loads(path.read_text())["features"]
    }


def contents(files):
    return [path.read_bytes() for path in (*files.tables, files.roads, files.areas, files.flows, files.landmarks)]


def chance_of(one, other):
    return chi2_contingency(pd.crosstab(one, other)).pvalue


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    return write_demo(tmp_path_factory.mktemp("demo"))


@pytest.fixture(scope="module")
def vehicles(files):
    return read(files.tables[1])


@pytest.fixture(scope="module")
def people(files):
    return read(files.tables[2])


@pytest.fixture(scope="module")
def crashes(files, vehicles, people):
    """With the fields that an import would derive, and the planted spot within 50 m, or -1."""
    table = read(files.tables[0]).set_index("crash_id")
    table["moment"] = pd.to_datetime(table.date + " " + table.time)
    table["month"], table["hour"] = table.moment.dt.month, table.moment.dt.hour
    table["weekday"] = table.moment.dt.day_name().str.lower()
    bands = ["night", "morning_peak", "daytime", "evening_peak", "evening", "night"]
    table["time_band"] = pd.cut(table.hour, [0, 6, 10, 16, 19, 23, 24], right=False, labels=bands, ordered=False)
    worst = people.severity.map(SEVERITIES.index).groupby(people.crash_id).min()
    table["severity"] = worst.map(SEVERITIES.__getitem__)

    def having(rows):
        return table.index.isin(rows.crash_id)

    drivers = vehicles[vehicles.vehicle_type != "bicycle"]
    flags = {
        "ksi": table.severity.isin(["fatal", "serious"]),
        "fatal": table.severity == "fatal",
        "weekend": table.weekday.isin(["saturday", "sunday"]),
        "dark": table.light.str.startswith("dark"),
        "slippery": table.surface != "dry",
        "visitor": having(people[people.visitor == "yes"]),
        "involves_pedestrian": having(people[people.casualty_class == "pedestrian"]),
        "involves_cyclist": having(vehicles[vehicles.vehicle_type == "bicycle"]),
        "involves_motorcycle": having(vehicles[vehicles.vehicle_type == "motorcycle"]),
        "driver_18_to_35": having(drivers[drivers.driver_age.between(18, 35)]),
        "driver_56_and_over": having(drivers[drivers.driver_age >= 56]),
    }
    table = table.assign(**{name: np.where(holds, "yes", "no") for name, holds in flags.items()})
    table["party"] = table.involves_pedestrian + table.involves_cyclist + table.involves_motorcycle
    table["lead_age"] = pd.cut(vehicles[vehicles.vehicle_ref == 1].set_index("crash_id").driver_age, [0, 35, 55, 99])
    table["x"], table["y"] = TO_METRES(table.longitude.to_numpy(), table.latitude.to_numpy())
    distance, nearest = KDTree([TO_METRES(s.longitude, s.latitude) for s in planted_spots()]).query(table[["x", "y"]])
    return table.assign(spot=np.where(distance <= 50, nearest, -1))


def test_size_years_and_severity_shares(crashes):
    assert len(crashes) == 20_000 and crashes.index.is_unique and crashes.index.str.startswith("DEMO-").all()
    assert crashes.moment.dt.year.value_counts().reindex(range(2016, 2026)).between(1850, 2150).all()
    shares = crashes.severity.value_counts(normalize=True)
    assert 0.012 < shares["fatal"] < 0.018 and 0.11 < shares["serious"] < 0.13


def test_columns_and_values_are_those_of_the_record_model(files):
    for path in files.tables:
        for name, column in read(path).items():
            if name == "pedestrian_movement":  # no field: the conflicts' rules read it in the source's own words
                assert set(column.dropna()) == {f"Crossing from driver's {side}" for side in ("nearside", "offside")}
                continue
            field = field_named(name)
            assert field.label != name and not field.derived
            assert not field.values or set(column.dropna()) <= set(field.values), name


def test_tables_agree(crashes, vehicles, people):
    assert vehicles.groupby("crash_id").size().to_dict() == crashes.vehicle_count.to_dict()
    drivers = people[people.casualty_class == "driver"].rename(columns={"sex": "driver_sex", "age": "driver_age"})
    shared = vehicles.columns.drop(["vehicle_type", "direction_from", "direction_to", "manoeuvre", "impact"])
    pd.testing.assert_frame_equal(drivers[shared].reset_index(drop=True), vehicles[shared])
    assert len(people.merge(vehicles, on=["crash_id", "vehicle_ref"], validate="many_to_one")) == len(people)
    assert ((crashes.collision_type == "Pedestrian") == (crashes.involves_pedestrian == "yes")).all()
    assert vehicles[vehicles.vehicle_type == "car"].driver_age.min() == 18


def test_crashes_lie_on_their_link_and_in_their_area(files, crashes):
    points = shapely.points(crashes.longitude, crashes.latitude)
    assert shapely.distance(points, crashes.map_code.map(layer(files.roads, "link"))).max() < 15 / 92_000
    assert shapely.distance(points, crashes.area.map(layer(files.areas, "name"))).max() < 0.5 / 92_000
    assert crashes.map_code.str.fullmatch(r"[A-Z]\d{4}").all()
    assert (crashes.groupby("map_code")[["road_name", "speed_limit", "barrier", "bus_stop"]].nunique() == 1).all().all()


def test_flows_are_the_links_own_but_for_a_few_outliers(files, crashes):
    joined = crashes.merge(read(files.flows), left_on=["map_code", "hour"], right_on=["link", "hour"])
    over = joined.traffic_flow > joined.capacity
    assert len(joined) == len(crashes) and (over == (joined.traffic_flow != joined.flow)).all()
    assert 5 < over.sum() < 50 and 5 < (crashes.speed > 160).sum() < 50
    assert 0.02 < crashes.speed.isna().mean() < 0.04


def test_times_exist_and_light_follows_the_sun(crashes):
    local = crashes.moment.dt.tz_localize(RECIPE.time_zone, ambiguous=np.ones(len(crashes), bool), nonexistent="raise")
    height = sun_elevation(local.dt.tz_convert(None).to_numpy(), crashes.longitude, crashes.latitude)
    assert ((height > -0.833) == (crashes.light == "daylight")).all()
    assert ((height <= -6) == (crashes.dark == "yes")).all()
    assert crashes[crashes.light == "dawn"].hour.max() < 8 < crashes[crashes.light == "dusk"].hour.min()


def test_planted_spots_stand_out_and_nothing_else_does(crashes):
    background = crashes[crashes.spot < 0][["x", "y"]]
    busiest_elsewhere = KDTree(background).query_ball_point(background, 50, return_length=True).max()
    counts = crashes[crashes.spot >= 0].groupby("spot").size()
    assert len(counts) == 12 and counts.min() > 2 * busiest_elsewhere


def test_patterns_hold_at_their_own_spots_and_not_at_the_plain_ones(crashes):
    plain = [number for number, spot in enumerate(RECIPE.spots) if not spot.pattern]
    assert len(plain) == 4
    for number, spot in enumerate(RECIPE.spots):
        if spot.pattern:
            holds = (crashes[list(spot.pattern)] == pd.Series(spot.pattern)).all(axis=1)
            usual = holds[crashes.spot < 0].mean()
            assert holds[crashes.spot == number].mean() > max(0.25, 4 * usual), spot.name
            for here in (holds[crashes.spot == other] for other in plain):
                assert binomtest(int(here.sum()), len(here), usual, alternative="greater").pvalue > 1e-3, spot.name


@pytest.mark.parametrize("rule", RECIPE.rules, ids=lambda rule: "+".join(rule.when))
def test_each_condition_of_a_planted_rule_raises_its_outcome(crashes, rule):
    tests = {
        name: crashes[name] >= wanted.min if isinstance(wanted, AtLeast) else crashes[name].isin(wanted)
        for name, wanted in rule.when.items()
    }
    tests, outcome = pd.DataFrame(tests), crashes[rule.outcome] == "yes"
    for name in tests:
        without = tests.drop(columns=name).all(axis=1) & ~tests[name]
        assert outcome[tests.all(axis=1)].mean() > 1.5 * outcome[without].mean(), name


def test_planted_dependencies_show_outside_the_spots(crashes):
    table = crashes[crashes.spot < 0].assign(speed=lambda t: t.speed // 35)
    for child, parents in RECIPE.parents.items():
        for parent in parents:
            assert chance_of(table[parent], table[child]) < 1e-6, (parent, child)


def test_the_recipe_declares_every_dependency_that_it_draws():
    for name, variable in RECIPE.variables.items():
        read_by_effects = {parent for effect in variable.effects for parent in effect.when}
        assert read_by_effects == set(RECIPE.parents.get(name, ())), name


@pytest.mark.parametrize("name", RECIPE.unrelated_to_severity)
def test_unrelated_variables_are_unrelated(crashes, vehicles, people, name):
    table = next(t for t in (crashes, people, vehicles.join(crashes.severity, on="crash_id")) if name in t)
    assert chance_of(table[name], table.severity) > 0.01


def test_the_nicosia_grouping_has_a_group_for_every_demo_value(crashes, vehicles, people):
    grouping = Grouping.from_toml((DATA_FOLDER / "groupings" / "nicosia.toml").read_bytes(), "nicosia.toml")
    for name, field in grouping.fields.items():
        column = next(table for table in (crashes, vehicles, people) if field.source in table)[field.source].dropna()
        text = column.astype(str).str.lower()
        members = [
            text.isin([str(v).lower() for v in g.values]) if g.values else column.between(*g.span, inclusive="left")
            for g in field.groups
        ]
        assert all(rows.any() for rows in members), name
        assert field.rest or sum(members).eq(1).all(), name
    bands = grouping.fields["time_band"].groups
    assert (bands[0].values, bands[4].values) == ((11, 12, 13), (23, 0, 1))


def test_the_seed_decides_the_records_and_not_the_town(files, tmp_path):
    demo_files.build_town.cache_clear()
    assert contents(write_demo(tmp_path / "again", seed=RECIPE.seed)) == contents(files)
    same = [a == b for a, b in zip(contents(write_demo(tmp_path / "other", seed=0)), contents(files), strict=True)]
    assert same == [False, False, False, True, True, True, True]


def test_a_large_set_repeats_the_town(tmp_path, monkeypatch):
    monkeypatch.setattr(demo_files, "load_recipe", lambda: RECIPE.model_copy(update={"crashes_per_town": 400}))
    files = write_demo(tmp_path, crashes=1001)
    crashes, roads = read(files.tables[0]), layer(files.roads, "link")
    assert len(crashes) == crashes.crash_id.nunique() == read(files.tables[2]).crash_id.nunique() == 1001
    assert (
        shapely.distance(shapely.points(crashes.longitude, crashes.latitude), crashes.map_code.map(roads)).max() < 2e-4
    )
    assert np.ptp(crashes.longitude) > 0.15 and np.ptp(crashes.latitude) > 0.08
    assert set(read(files.flows).link) == set(roads)


def test_one_crash_is_enough_and_none_is_refused(tmp_path):
    assert len(read(write_demo(tmp_path, crashes=1).tables[0])) == 1
    with pytest.raises(ChoiceError, match="at least one crash"):
        write_demo(tmp_path, crashes=0)
