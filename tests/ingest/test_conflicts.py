"""Each crash's conflict and movement, from vehicles' records, German types and sources' own labels."""

import random
from collections import Counter, defaultdict

import numpy as np
import pytest

from blackspot.classify.leakage import by_meaning
from blackspot.ingest.conflict_context import type_key, type_named
from blackspot.ingest.importer import import_files, profile_of
from blackspot.ingest.mapping.profile import Profile
from blackspot.records.fields import FIELDS
from blackspot.records.selection import Selection
from blackspot.review.claims import Term
from blackspot.rules.obvious import follow_from_each_other
from blackspot.shipped import shipped_toml
from blackspot.spots.patterns import default_variables, pattern_items
from blackspot.store.queries.arrays import coded_table
from tests.ingest.samples import column, text_files

LEEDS, PARIS = (-1.55, 53.8), (2.35, 48.85)
N, NE, E, S, W = 1, 2, 3, 5, 7
REVERSING, PARKED, U_TURN, LEFT, RIGHT, OLD_AHEAD, AHEAD = 1, 2, 6, 7, 9, 18, 19
NO_IMPACT, FRONT, BACK, OFFSIDE, NEARSIDE = range(5)
BICYCLE, CAR, BUS = 1, 9, 11
DRIVER, PASSENGER = (1, 0, 0), (2, 0, 0)
CRASH_HEADER = (
    "collision_index,collision_severity,date,time,longitude,latitude,number_of_vehicles,number_of_casualties,"
    "local_authority_highway,first_road_class,first_road_number,speed_limit,junction_detail,junction_control,"
    "light_conditions,weather_conditions,road_surface_conditions,police_force,road_type,urban_or_rural_area"
)
VEHICLE_HEADER = (
    "collision_index,vehicle_reference,vehicle_direction_from,vehicle_direction_to,vehicle_manoeuvre,"
    "first_point_of_impact,vehicle_type,junction_location,hit_object_in_carriageway,sex_of_driver,age_of_driver"
)
PERSON_HEADER = (
    "collision_index,vehicle_reference,casualty_class,pedestrian_movement,pedestrian_location,casualty_severity,"
    "sex_of_casualty,age_of_casualty"
)


def vehicle(origin, manoeuvre=AHEAD, impact=FRONT, kind=CAR, *, to=None, place=8, hit=0):
    return origin, (origin + 3) % 8 + 1 if to is None else to, manoeuvre, impact, kind, place, hit


def on_foot(movement, location=5):
    return 3, movement, location


def stats19(workspace, crashes, place=LEEDS, name="crashes"):
    """Import crashes, each a list of vehicles and a casualty of the first."""
    rows = {"collision": [CRASH_HEADER], "vehicle": [VEHICLE_HEADER], "casualty": [PERSON_HEADER]}
    for i, (vehicles, casualty) in enumerate(crashes):
        where = f"{place[0] + i / 1e4:.4f},{place[1]}"
        rows["collision"].append(
            f"K{i:03},3,21/05/2023,12:00,{where},{len(vehicles)},1,E08000035,3,61,30,16,2,1,1,1,13,6,1"
        )
        rows["vehicle"] += [f"K{i:03},{n},{','.join(map(str, own))},1,40" for n, own in enumerate(vehicles, 1)]
        rows["casualty"].append(f"K{i:03},1,{','.join(map(str, casualty))},3,1,40")
    version = import_files(workspace, text_files(**{key: "\n".join(own) for key, own in rows.items()}), name)
    assert profile_of(version).name == "stats19"
    return version


CONFLICTS = [
    ("right_angle", [vehicle(N), vehicle(W, RIGHT)], DRIVER),
    ("rear_end", [vehicle(N), vehicle(N, impact=BACK)], DRIVER),
    ("same_direction", [vehicle(N), vehicle(N, impact=OFFSIDE)], DRIVER),
    ("head_on", [vehicle(N, OLD_AHEAD), vehicle(S)], DRIVER),
    ("head_on", [vehicle(N, to=W), vehicle(S)], DRIVER),  # the compass makes no turn
    ("turn_across", [vehicle(N, RIGHT), vehicle(S)], DRIVER),
    (None, [vehicle(N, LEFT), vehicle(S)], DRIVER),
    (None, [vehicle(N, 99), vehicle(S)], DRIVER),
    (None, [vehicle(N), vehicle(NE)], DRIVER),
    (None, [vehicle(S), vehicle(NE)], DRIVER),
    (None, [vehicle(N, to=N), vehicle(E)], DRIVER),
    ("other", [vehicle(N, U_TURN, to=N), vehicle(N)], DRIVER),
    ("other", [vehicle(N, REVERSING, BACK), vehicle(N)], DRIVER),
    ("parked", [vehicle(N), vehicle(0, PARKED, BACK, to=0)], DRIVER),
    ("right_angle", [vehicle(N), vehicle(E), vehicle(0, PARKED, to=0)], DRIVER),
    ("right_angle", [vehicle(N), vehicle(S, impact=NO_IMPACT), vehicle(E)], DRIVER),
    ("rear_end", [vehicle(N), vehicle(N, impact=BACK), vehicle(N, impact=BACK)], DRIVER),
    (None, [vehicle(N), vehicle(E), vehicle(S)], DRIVER),
    ("pedestrian", [vehicle(N)], on_foot(1)),
    ("single_vehicle", [vehicle(N)], PASSENGER),
    ("other", [vehicle(N, impact=NO_IMPACT, kind=BUS)], PASSENGER),
    (None, [vehicle(N, impact=9, kind=BUS)], PASSENGER),
]
MOVEMENTS = [
    ("none", [vehicle(N), vehicle(E)], DRIVER),
    ("turning_kerb_side", [vehicle(N, LEFT)], on_foot(1, 1)),
    ("turning_across", [vehicle(N, RIGHT)], on_foot(1)),
    ("reversing", [vehicle(N, REVERSING)], on_foot(9)),
    ("from_nearside", [vehicle(N), vehicle(E, LEFT)], on_foot(1)),  # it was not the turning one that struck
    ("from_offside", [vehicle(N)], on_foot(3)),
    ("hidden", [vehicle(N)], on_foot(4)),
    ("on_crossing", [vehicle(N)], on_foot(1, 1)),
    (None, [vehicle(N)], on_foot(9, 10)),
    ("turning_kerb_side", [vehicle(N, kind=BICYCLE), vehicle(N, LEFT, NEARSIDE)], DRIVER),
    ("other", [vehicle(N, LEFT, kind=BICYCLE), vehicle(N)], DRIVER),
    ("emerging", [vehicle(N, kind=BICYCLE), vehicle(E, RIGHT, place=6)], DRIVER),
    ("from_behind", [vehicle(N, impact=BACK, kind=BICYCLE), vehicle(N)], DRIVER),
    ("dooring", [vehicle(N, kind=BICYCLE, hit=8), vehicle(0, PARKED, to=0)], DRIVER),
]


@pytest.mark.parametrize(("field", "cases"), [("conflict", CONFLICTS), ("movement", MOVEMENTS)])
def test_from_vehicles(workspace, field, cases):
    assert column(stats19(workspace, [case[1:] for case in cases]), field) == [case[0] for case in cases]


def test_neither_a_mirror_nor_the_order_of_vehicles_matters(workspace):
    chance = random.Random(1)

    def any_vehicle():
        manoeuvre = chance.choice([*[AHEAD] * 5, LEFT, RIGHT, 8, 10, PARKED, 99])
        return vehicle(
            chance.choice([N, N, NE, E, S, S, W]), manoeuvre, chance.randrange(5), chance.choice([CAR, BICYCLE])
        )

    def mirrored(own):
        return (1 - own[0]) % 8 + 1, (1 - own[1]) % 8 + 1, {7: 9, 9: 7, 8: 10, 10: 8}.get(own[2], own[2]), *own[3:]

    crashes = [[any_vehicle() for _ in range(chance.choice([1, 2, 2, 2, 3, 4]))] for _ in range(250)]
    british = stats19(workspace, [(own, DRIVER) for own in crashes])
    french = stats19(workspace, [([*map(mirrored, own)], DRIVER) for own in crashes], PARIS, "mirrored")
    swapped = stats19(workspace, [(own[::-1], DRIVER) for own in crashes], name="swapped")
    assert {"turn_across", "head_on", "right_angle"} <= set(column(british, "conflict"))
    for field in ("conflict", "movement"):
        assert column(british, field) == column(french, field) == column(swapped, field)


@pytest.mark.parametrize(
    ("place", "expected"),
    [("138.6,-34.9", ["turn_across", None]), ("-79.4,43.7", [None, "turn_across"]), (",", [None, None])],
)
def test_a_turn_is_across_traffic_by_the_country(workspace, place, expected):
    rows = f"Date,Longitude,Latitude,Crash Type\n2022-03-14,{place},Right Turn\n2022-03-15,{place},Left Turn"
    assert column(import_files(workspace, text_files(own=rows), "own"), "conflict") == expected


def test_labels():
    labels = {
        "02 - Rear End": "rear_end",
        "COLISIÓN POR ALCANCE": "rear_end",
        "Col.lisió fronto-lateral": "right_angle",
        "Atropello a animales": "other",
        "Collision with pedestrians": "pedestrian",
        "正面衝突": "head_on",
        "Lateral": "between_vehicles",
        "Side": "between_vehicles",
        "Choque": None,
        "Collision": None,
    }
    assert {label: type_named(label) for label in labels} == labels


def test_no_label_means_two_things():
    meanings = defaultdict(set)
    for language in shipped_toml("crash-types.toml").values():
        for meaning in language.keys() - {"filler"}:
            for label in language[meaning]:
                meanings[type_key(label)].add(meaning)
    assert {key: found for key, found in meanings.items() if len(found) > 1 or not key} == {}


def test_a_source_keeps_its_own_column_of_that_name(workspace):
    rows = "Date,conflict\n" + "\n".join(f"2022-03-{day},Nose to tail" for day in range(10, 30))
    version = import_files(workspace, text_files(own=rows), "own")
    assert (column(version, "conflict (source)")[0], column(version, "conflict")[0]) == ("Nose to tail", "rear_end")


@pytest.mark.parametrize(
    ("value", "column_meant"),
    [("Turning off", "initial_conflict"), ("Other", "initial_conflict"), ("other", "conflict")],
)
def test_an_earlier_claim_about_a_sources_own_conflict_follows_it(workspace, value, column_meant):
    rows = [f"2022-03-{day},{('Turning off', 'Other')[day % 2]},Angle" for day in range(10, 30)]
    version = import_files(workspace, text_files(own="\n".join(["Date,initial_conflict,collision_type", *rows])), "own")
    term = Term(level="crash", name="conflict", column="conflict", values=(value,))
    assert term.on(version).variable.column == column_meant


def test_an_earlier_profile_with_its_own_conflict_is_read():
    earlier = b'[[tables]]\nrows = "crash"\ncolumns = { conflict = "UTYP1" }\n[values.conflict]\n2 = "Turning off"'
    profile = Profile.from_toml(earlier, "earlier")
    assert [*profile.tables[0].columns] == [*profile.values] == ["initial_conflict"]


def test_what_a_conflict_is_made_from_is_no_finding(workspace):
    crashes = Selection(stats19(workspace, [case[1:] for case in CONFLICTS]))
    for name in ("involves_pedestrian", "vehicle_band", "collision_type"):
        assert follow_from_each_other(FIELDS["conflict"], FIELDS[name], implied=False)
    assert not follow_from_each_other(FIELDS["conflict"], FIELDS["dark"], implied=False)
    assert {"conflict", "movement"} <= by_meaning(crashes, crashes.variable("involves_pedestrian")).keys()
    table = coded_table(crashes, default_variables(crashes))
    tested = {table.states[i][state] for i, state in pattern_items(table) if table.fields[i].name == "conflict"}
    assert "right_angle" in tested
    assert tested.isdisjoint({"pedestrian", "single_vehicle"})


def test_west_yorkshires_two_vehicle_crashes(workspace, real_data):
    """The figures were counted apart from Blackspot, from the vehicles alone."""
    files = [real_data / "west_yorkshire_2024" / name for name in ("accidents.csv", "vehicles.csv")]
    version = import_files(workspace, files, "wy")
    conflicts = np.array(column(version, "conflict"))
    found = Counter(conflicts[np.array(column(version, "vehicle_count")) == 2])
    expected = {"rear_end": 254, "same_direction": 593 - 254, "right_angle": 513, "head_on": 171, "turn_across": 147}
    assert {name: found[name] for name in expected} == expected
    assert Counter(conflicts[within(version, 50, -1.7537, 53.7892)]).most_common(1) == [("right_angle", 6)]


def within(version, metres, longitude, latitude):
    x, y = (np.array(column(version, name), dtype=float) for name in ("longitude", "latitude"))
    return np.hypot((x - longitude) * np.cos(np.radians(latitude)), y - latitude) * 111_200 <= metres


def test_berlins_worst_place_for_cyclists(real):
    version = real("berlin").version
    at = within(version, 50, 13.410651, 52.503686) & (np.array(column(version, "involves_cyclist")) == "yes")
    stated = np.array(column(version, "collision_type")) == "With a vehicle turning in or crossing"
    assert (at.sum(), (at & stated).sum()) == (27, 23)
    assert set(np.array(column(version, "conflict"))[at & stated]) <= {"turn_across", "right_angle", "other"}
    assert np.isin(np.array(column(version, "conflict"))[at], ["turn_across", "right_angle"]).sum() >= 23
