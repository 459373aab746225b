"""Severity and road users in the shapes that sources give them. What was not read is never no, nought or no injury."""

import random

import pytest

from blackspot.ingest.importer import Options, carry_out, import_files, plan_for, profile_of
from blackspot.ingest.mapping.manual.editing import labels, with_meaning
from blackspot.ingest.mapping.profile import MAPPABLE, Profile
from blackspot.ingest.values.categories import Meanings, meanings_of
from blackspot.records.selection import Selection
from blackspot.store.counts import totals
from tests.ingest.samples import OWN_NAMES, column, load, stored, text_files

Y, N = "yes", "no"


@pytest.fixture
def crashes(workspace):
    """Imports rows with no options, giving each a reference and a date. The saved profile must read them alike."""

    def run(header, *rows, references=None):
        numbers = references or range(1, len(rows) + 1)
        lines = [f"K{n},2022-03-{13 + n % 15},{row}" for n, row in zip(numbers, rows, strict=True)]
        files = text_files(export="\n".join([f"Crash ID,Date,{header}", *lines]))
        version = import_files(workspace, files, "proposed", Options(propose=True))
        saved = Profile.from_toml(profile_of(version).to_toml().encode(), "saved")
        assert stored(import_files(workspace, files, "saved", Options(profile=saved)), "crash") == stored(
            version, "crash"
        )
        return version

    return run


def flag(version, name):
    return [row.get(f"involves_{name}") for row in stored(version, "crash")]


def remarks(version, meaning="severity"):
    return " ".join(version.manifest.ledger.meanings[meaning].remarks)


@pytest.mark.parametrize(
    ("header", "rows", "severities"),
    [
        ("Killed,Injured", ["0,0", "n/a,0", "unknown,2", "0,?", "1,?"], "damage_only unknown unknown unknown fatal"),
        ("Killed,Serious,Slight", ["0,0,1", "0,many,1", "0,1,0", "0,0,0"], "slight injury serious damage_only"),
        ("Fatal,Injury", ["Y,", ",Y", ","], "fatal injury damage_only"),
        ("Total Fats,Total SI,Total MI", ["1,0,0", "0,2,1", "0,0,1", "0,0,0"], "fatal serious slight damage_only"),
        ("ntu,nbh,nbnh", ["0,0,2", "0,1,0", "1,1,0"], "slight serious fatal"),
        ("Severity", ["1: PDO", "2: MI", "3: SI", "4: Fatal"], "damage_only slight serious fatal"),
        ("SI,MI,Weather", ["1,0,Rain", "0,1,Fog"], "unknown unknown"),
        ("Severity", ["1", "2", "3"], "unknown unknown unknown"),
        ("Severity,Injured", ["Slight,1", "Zgon!,1", "Serious,1"], "slight unknown serious"),
        ("Outcome", ["2 injured", "1 killed and 3 injured", "No injuries"], "injury fatal damage_only"),
        ("Folgen", ["1 Toter und 2 Verletzte", "1 Verletzter", "Sachschaden"], "fatal injury damage_only"),
        ("Driver injury,Pedestrian injury", ["No injury,Fatal", "Minor,Serious", "Minor,"], "fatal serious slight"),
        ("Driver injury", ["No injury", "Fatal"], "unknown fatal"),
        ("Saldo", ["Muertos: 0 Heridos: 2", "Muertos: 2 Heridos: 0"], "injury fatal"),
        ("結果", ["死亡0;受傷0", "死亡2;受傷1", "死亡0人;受傷1人"], "damage_only fatal injury"),
        (
            "Injury 1,Injury 2",
            ["Minor,Fatal", "Serious,", "Minor,Zgon!", "Minor,Minor"],
            "fatal serious unknown slight",
        ),
    ],
)
def test_severity(crashes, header, rows, severities):
    assert column(crashes(header, *rows), "severity") == severities.split()


def test_counts_in_words_are_stored(crashes):
    version = crashes("Outcome", "2 injured", "3 killed; 1 injured")
    assert (column(version, "killed"), column(version, "injured")) == ([0, 3], [2, 1])


@pytest.mark.parametrize("numbers", [(23, 24, 25), (71, 19, 45), (1, 2, 3, 4, 5, 6, 7, 8, 9), (2, 3, 4)])
def test_a_serial_number_or_an_age_does_not_count_the_dead(crashes, numbers):
    rows = [row for number in numbers for row in (f"Pedestrian,Fatal,{number}", "Driver,None,")]
    version = crashes("Role,Injury,Fatal no", *rows, references=[i // 2 for i in range(len(rows))])
    assert totals(Selection(version)).killed == len(numbers)


def test_rows_that_number_their_dead_are_people(crashes):
    assert totals(Selection(crashes("Injury,Fatal no", "Fatal,31", "Minor,", "Fatal,58"))).killed == 2


def test_a_code_does_not_count_the_dead(crashes):
    version = crashes("Severity,Fatal", "Fatal,1", *["Slight,2"] * 3, *["Serious,3"] * 3)
    assert column(version, "severity").count("fatal") == 1
    assert "“Fatal” was not used" in remarks(version)


def test_one_disaster_is_a_count(crashes):
    assert column(crashes("Killed,Injured", "1,0", "38,12", "0,1", "1,1"), "killed") == [1, 38, 0, 1]


def test_the_worse_of_class_and_people_stands_and_conflicts_are_reported(crashes):
    rows = ["Injury,Driver,Minor", "Injury,Passenger,Fatal", "Fatal,Driver,Minor", "Injury,Driver,Major"]
    version = crashes("Crash severity,Role,Injury", *rows, references=[1, 1, 2, 3])
    assert column(version, "severity") == ["fatal", "fatal", "serious"]
    assert "conflict in 2 of 3 crashes (such as K1, K2)" in remarks(version)


def test_a_person_whose_injury_is_not_known_may_be_the_worst_hurt(workspace):
    people = "id,hurt\n1,slight\n1,zgon!\n2,no injury\n2,\n3,slight\n3,no injury\n4,fatal\n4,zgon!\n"
    people = people.replace("\n", ",30\n").replace("30", "age", 1)
    version = load(workspace, crashes="id,date\n" + "".join(f"{i},2022-03-13\n" for i in range(1, 5)), people=people)
    assert column(version, "severity") == ["unknown", "unknown", "slight", "fatal"]


@pytest.mark.parametrize(
    ("header", "rows", "name", "expected"),
    [
        ("usager1,usager2,usager3", ["Conducteur,Piéton,", "Conducteur,,", "Conducteur,Xy,"],
         "pedestrian", [Y, N, None]),
        ("Vehicle type 1,Vehicle type 2,Vehicle type 3", ["Car,Bus,", "Car,Car,", "Car,Xy,", "Car,Car,Car", ",,"],
         "bus", [Y, N, None, None, None]),
        ("Vehicles,Vehicle A,Vehicle B", ["2,Car,Car", "3,Car,Car", "2,Car,Lorry"], "goods", [N, None, Y]),
        ("Vehicle types", ["Car; Bicycle", "Car; Van", "Car; Xy", "Bus"], "cyclist", [Y, N, None, N]),
        ("Vehicle types", ['"Car, Pedestrian"', '"Car, Car"', "Van"], "pedestrian", [Y, N, N]),
        ("Who", ["Car / Pedestrian", "Car / Bicycle", "Bus / Van"], "cyclist", [N, Y, N]),
        ("Vehicle type", ["Bus / coach", "Motorcycle / moped", "Car / taxi"], "bus", [Y, None, None]),
        ("Count unit car,Count unit bicycle", ["1,1", "2,0"], "cyclist", [Y, N]),
        ("Vehicle type", ["Bicycle", "Car"], "cyclist", [Y, None]),
        ("Crash type", ["Hit pedestrian", "Rear end", "Other", "Hit animal"], "pedestrian", [Y, N, None, N]),
        ("Crash type", ["Cyclist collision", "Rear end"], "cyclist", [Y, None]),
        ("Tipo", ["Atropello", "Atropello a animal", "Choque"], "pedestrian", [Y, N, N]),
        ("Tipo", ["Atropello fuga", "Atropello y fuga", "Choque", "Fuga"], "pedestrian", [Y, Y, N, None]),
        ("Unfalltyp", ["Fußgängerunfall", "Auffahrunfall"], "pedestrian", [Y, N]),
        ("Crash type", ["Non-pedestrian", "Pedestrian"], "pedestrian", [None, Y]),
        ("Cyclist", ["Yes", "", "unknown"], "cyclist", [Y, N, None]),
        ("Bicycle crash,Cyclists killed,Cyclists injured", ["Y,0,0", ",0,0", ",0,2"], "cyclist", [Y, N, Y]),
        ("Cyclists killed", ["1", "0"], "cyclist", [Y, None]),
        ("Number of buses", ["2", "0", "n/a"], "bus", [Y, N, None]),
    ],
)  # fmt: skip
def test_road_users(crashes, header, rows, name, expected):
    assert flag(crashes(f"Severity,{header}", *(f"Slight,{row}" for row in rows)), name) == expected


def test_a_table_of_casualties_cannot_say_that_no_lorry_was_involved(crashes):
    rows = ["Driver,Serious,Bicycle", "Driver,Slight,Lorry", "Passenger,Slight,Lorry", "Driver,Slight,Car"]
    version = crashes("Casualty class,Casualty severity,Vehicle type", *rows, references=[1, 2, 2, 3])
    assert (flag(version, "goods"), flag(version, "cyclist")) == ([None, Y, None], [Y, N, N])


def test_a_long_list_with_no_pedestrian_or_cyclist_does_not_record_them(crashes):
    rows = ["Driver,No injury,Car", "Passenger,Slight,Car"] * 200
    version = crashes("Role,Injury,Vehicle type", *rows, references=[i // 2 for i in range(400)])
    assert [set(flag(version, name)) for name in ("pedestrian", "cyclist", "bus")] == [{None}, {None}, {N}]


def test_a_cyclist_among_the_people_needs_no_bicycle_among_the_vehicles(workspace):
    version = load(
        workspace,
        crashes="id,date\n1,2022-03-13\n2,2022-03-14\n",
        vehicles="id,type\n1,car\n2,car\n",
        people="id,class,hurt\n1,Bicyclist,serious\n1,Driver,no injury\n2,Driver,slight\n",
    )
    assert flag(version, "cyclist") == [Y, N]


def test_a_count_that_is_never_two_is_a_flag(crashes):
    version = crashes("Fatal,Injury", *["1,0", "0,1", "0,1", "0,0"] * 60)
    assert column(version, "severity")[:4] == ["fatal", "injury", "injury", "damage_only"]
    assert totals(Selection(version)).killed is None


def test_the_labels_of_numbered_columns_are_offered_one_by_one(workspace):
    text = "Date,Severity,Vehicle 1,Vehicle 2\n2022-03-13,Fatal,Car,Xy\n2022-03-14,Slight,Bus,Car\n"
    plan = plan_for(workspace, text_files(export=text), "test", Options())
    assert [(label.text, label.rows) for label in labels(plan, 0, "vehicle_type")] == [
        ("Xy", 1),
        ("Car", 2),
        ("Bus", 1),
    ]
    version = carry_out(workspace, with_meaning(plan, "vehicle_type", "Xy", "goods"), "test", Options())
    assert flag(version, "goods")[0] == Y


def test_a_code_holds_only_for_its_own_field(workspace):
    profile = OWN_NAMES.changed(values={"vehicle_type": {"3": "motorcycle"}, "casualty_class": {"3": "pedestrian"}})
    version = load(workspace, profile=profile, crashes="id,date\n1,2022-03-13\n", vehicles="id,type\n1,3\n")
    assert (flag(version, "motorcycle"), flag(version, "pedestrian")) == ([Y], [None])


def test_pedestrians_among_the_vehicles(workspace):
    vehicles = "id,type\n1,car\n1,pedestrian\n2,car\n3,car\n3,xy\n"
    version = load(workspace, crashes="id,date\n1,2022-03-13\n2,2022-03-14\n3,2022-03-15\n", vehicles=vehicles)
    assert (flag(version, "pedestrian"), flag(version, "bus")) == ([Y, N, None], [N, N, None])


def test_an_unread_label_never_gives_a_no_in_any_shape(workspace, crashes):
    chance = random.Random(5)
    truth = [chance.choices(["Car", "Bus", "Van", "Xy"], [5, 1, 2, 1], k=chance.randint(1, 3)) for _ in range(60)]
    expected = [Y if "Bus" in own else None if "Xy" in own else N for own in truth]
    numbered = crashes(
        ",".join(f"Vehicle {i}" for i in range(1, 5)), *(",".join([*own, "", "", ""][:4]) for own in truth)
    )
    table = load(
        workspace,
        crashes="id,date\n" + "".join(f"{i},2022-03-13\n" for i in range(60)),
        vehicles="id,type\n" + "".join(f"{i},{kind}\n" for i, own in enumerate(truth) for kind in own),
    )
    in_cells = crashes("Vehicle type", *map("|".join, truth))
    assert flag(numbered, "bus") == flag(table, "bus") == flag(in_cells, "bus") == expected


def test_a_long_label_is_read_by_the_one_vehicle_that_it_names():
    expected = {
        "County Express Bus (CEB)": "bus",
        "Truck - Car Carrier": "goods",
        "Motor cycle up to 50cc": "motorcycle",
        "Dirt bike, unregistered": "motorcycle",
        "Camión de basura": "goods",
        "Other goods vehicle over 2t": "goods",
        "Street car (city)": "other",
        "Car or van": None,
        "Car, Motorcycle": None,
        "Car - Pedestrian": None,
        "Not a bus": None,
        "Utility trailer": None,
        "Motor vehicle": None,
        "Caravan": None,
    }
    assert (
        dict(zip(expected, meanings_of(list(expected), MAPPABLE["vehicle_type"], Meanings()), strict=True)) == expected
    )


@pytest.mark.parametrize(
    ("ages", "years"),
    [
        (["18m", "7 months", "3 wks", "10d", "18y", "40"], [1, 0, 0, 0, 18, 40]),
        (["18M", "30F", "40"], [None, None, 40]),
    ],
)
def test_months_of_age_are_not_years(workspace, ages, years):
    people = "id,hurt,age\n" + "".join(f"1,slight,{age}\n" for age in ages)
    assert column(load(workspace, crashes="id,date\n1,2022-03-13\n", people=people), "age", "person") == years
