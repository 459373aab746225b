"""Rows of people in files that lack a crash's reference, or that repeat each person."""

import random

import pytest

from blackspot.ingest.importer import Options, import_files
from blackspot.records.selection import Selection
from blackspot.store.counts import count_by, summary
from blackspot.store.workspace import Workspace

CRASHES = 90
PEOPLE = 180  # one, two and three in turn
KILLED = 20  # both people of every ninth crash


def people():
    chance = random.Random(1)
    for crash in range(CRASHES):
        for number in range(crash % 3 + 1):
            yield {
                "Crash id": f"C{crash}",
                "Date": f"2022-{crash // 28 % 2 + 1:02}-{crash % 28 + 1:02}",
                "Time": f"{crash % 14 + 7}:{crash % 59:02}",
                "Location": f"Mile {crash} of the ring road",
                "County": "Boone",
                "Latitude": f"{50.01 + crash * 0.00137:.5f}",
                "Longitude": f"{14.41 + crash * 0.00113:.5f}",
                "Seq": number + 1,
                "Born": 2022 - (age := chance.randrange(6, 30) * 3 + number),
                "Age": age,
                "Injury": "Fatal" if crash % 9 == 1 else ("Slight", "Serious", "Slight")[number],
                "Road user": ("Drivers", "Passengers", "Bicyclists")[number],
            }


def imported(tmp_path, headers, rows):
    path = tmp_path / "people.csv"
    path.write_text("\n".join([",".join(headers), *(",".join(str(row[h]) for h in headers) for row in rows)]))
    return import_files(Workspace.open(tmp_path / "workspace"), [path], "people", Options())


@pytest.mark.parametrize("where", [("Time", "County", "Location"), ("Latitude", "Longitude"), ("Location",)])
def test_people_share_a_crash_though_the_time_or_the_coordinates_are_missing(tmp_path, where):
    rows = random.Random(2).sample(list(people()), PEOPLE)
    version = imported(tmp_path, ["Date", *where, "Age", "Injury", "Road user"], rows)
    found = summary(Selection(version))
    assert (found["crashes"], found["people"], found["killed"]) == (CRASHES, PEOPLE, KILLED)
    assert count_by(Selection(version), "involves_cyclist")["yes"] == CRASHES / 3
    assert not version.has("_site")


def test_a_day_and_a_county_do_not_make_one_crash(tmp_path):
    version = imported(tmp_path, ["Date", "County", "Age", "Injury"], people())
    assert summary(Selection(version))["crashes"] == PEOPLE
    assert "Each row is counted as a crash" in version.manifest.ledger.meanings["road_users"].remarks[0]


def test_rows_that_cannot_be_placed_make_the_count_doubtful(tmp_path):
    rows = [row | {"Location": ""} if row["Crash id"] == "C2" else row for row in people()]
    version = imported(tmp_path, ["Date", "Location", "Age", "Injury"], rows)
    assert summary(Selection(version))["crashes"] == CRASHES + 2
    assert version.manifest.ledger.meanings["road_users"].status == "doubtful"


def test_a_person_s_number_is_found_by_its_values_where_people_are_repeated(tmp_path):
    version = imported(tmp_path, ["Crash id", "Date", "Born", "Seq", "Age", "Injury"], [*people(), *people()])
    found = summary(Selection(version))
    assert (found["crashes"], found["people"], found["killed"]) == (CRASHES, PEOPLE, KILLED)
    assert '"person_ref":["Seq"]' in version.manifest.profile


def test_dotted_dates_have_the_day_first(tmp_path):
    rows = [{"Crash id": i, "Date": f"0{i}.01.2017", "Injury": "Fatal"} for i in (2, 3)]
    assert str(summary(Selection(imported(tmp_path, list(rows[0]), rows)))["first_date"]) == "2017-01-02"


def test_the_pedestrian_whom_a_driver_hit_is_not_the_driver(tmp_path):
    hit = {f"C{crash}": "Pedestrian" if crash < 12 else "Bicyclist" for crash in range(20)}
    rows = [row | {"Struck": hit.get(row["Crash id"], "")} for row in people()]
    version = imported(tmp_path, ["Crash id", "Date", "Struck", "Age", "Injury"], rows)
    assert not version.has("casualty_class")
    assert [count_by(Selection(version), f"involves_{who}")["yes"] for who in ("pedestrian", "cyclist")] == [12, 8]


def test_dates_with_the_month_first_are_found_under_any_header(tmp_path):
    rows = [{"Crash id": day, "Began": f"3/{day}/2022 5:10 PM", "Injury": "Fatal"} for day in range(2, 28)]
    assert str(summary(Selection(imported(tmp_path, list(rows[0]), rows)))["first_date"]) == "2022-03-02"


def test_a_column_that_names_cyclists_who_were_not_read_is_named(tmp_path):
    rows = [row | {"Road user": "Driver", "Zq": ("Bicycle", "Kex", "Vum")[row["Seq"] - 1]} for row in people()]
    version = imported(tmp_path, ["Crash id", "Date", "Road user", "Zq", "Age", "Injury"], rows)
    road_users = version.manifest.ledger.meanings["road_users"]
    assert road_users.status == "doubtful" and "No cyclists were found, though “Zq”" in road_users.remarks[0]
    options = Options(columns=(("involves_cyclist", "Zq"),))
    mapped = import_files(Workspace.open(tmp_path / "other"), [tmp_path / "people.csv"], "people", options)
    assert count_by(Selection(mapped), "involves_cyclist")["yes"] == CRASHES


def test_a_pedestrian_among_the_parties_is_no_vehicle_and_no_driver(tmp_path):
    parties = [(1, "Car", 40), (1, "Pedestrian", 9), (2, "Car", 50), (2, "Bus", 45)]
    rows = [{"Crash id": c, "Date": "2022-03-01", "Unit type": kind, "Driver age": age} for c, kind, age in parties]
    crashes = Selection(imported(tmp_path, list(rows[0]), rows))
    assert summary(crashes)["vehicles"] == 3
    assert count_by(crashes, "involves_pedestrian").to_dict() == {"yes": 1, "no": 1}
    assert count_by(crashes, "driver_under_18").get("yes", 0) == 0
