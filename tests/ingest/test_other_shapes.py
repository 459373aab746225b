"""Shapes met in other forces' files, rebuilt with rows of our own."""

import pytest

from blackspot.ingest.importer import import_files
from blackspot.records.selection import Selection
from blackspot.store.counts import summary
from tests.ingest.samples import stored, text_files


@pytest.fixture
def imported(workspace):
    def run(header, *rows):
        lines = [f"K{n:03},2022-03-{13 + n % 15},{row}" for n, row in enumerate(rows)]
        return import_files(workspace, text_files(export="\n".join([f"Crash ID,Date,{header}", *lines])), "town")

    return run


def values(version, name):
    return [row.get(name) for row in sorted(stored(version, "crash"), key=lambda row: row["crash_id"])]


@pytest.mark.parametrize(
    ("header", "row", "killed"),
    [
        ("Killed Male,Killed Female", "1,2", 3),
        ("Men killed,Women killed", "1,2", 3),
        ("Fallecidos hombres,Fallecidos mujeres", "1,2", 3),
        ("Children killed,Adults killed,Elderly killed", "1,2,1", 4),
        ("Killed Male,Killed Female,Children killed,Adults killed", "1,2,1,2", 3),
        ("Killed Male,Killed Female,Drivers killed,Passengers killed", "1,2,1,2", 3),
        ("Killed Male,Killed Female,Killed", "1,1,3", 3),
        ("Men killed,Women killed,Children killed", "1,1,1", None),
        ("Children killed,Elderly killed", "1,1", None),
        ("Killed Female", "1", None),
        ("NumberOfFatalities", "2", 2),
        ("จำนวนผู้เสียชีวิต,ผู้บาดเจ็บสาหัส", "2,1", 2),
    ],
)
def test_the_killed_are_added_up_only_from_parts_that_take_in_everyone_once(imported, header, row, killed):
    nobody = ",".join("0" * len(row.split(",")))
    assert summary(Selection(imported(header, row, nobody, nobody)))["killed"] == killed


@pytest.mark.parametrize("header", ["Damage", "col7"])
def test_labels_of_severity_are_read_under_any_header(imported, header):
    assert values(imported(header, "Injury", "Damage only"), "severity") == ["injury", "damage_only"]


def test_grades_of_damage_are_not_severity(imported):
    assert values(imported("Damage", "Slight", "Severe"), "severity") == ["unknown"] * 2


@pytest.mark.parametrize(
    ("header", "cells"),
    [("Accdn_S", "123"), ("Sev", "123"), ("Accident class", "123"), ("col7", ["Fatal", "Grade II", "Grade III"])],
)
def test_grades_that_may_be_severity_are_named(imported, header, cells):
    meaning = imported(header, *cells).manifest.ledger.meanings["severity"]
    assert (meaning.status, list(meaning.columns)) == ("doubtful", [header])


def test_types_of_crash_show_pedestrians_under_any_header(imported):
    version = imported("Circumstances", "Rear end", "Pedestrian", "Head on", "Other")
    assert values(version, "involves_pedestrian") == ["no", "yes", "no", None]


def test_a_place_beside_a_pedestrian_crossing_shows_no_pedestrian(imported):
    version = imported("col7", "Rear end", "Rear end at pedestrian crossing")
    assert values(version, "involves_pedestrian") == [None, None]


def test_a_cyclist_who_was_run_over_is_no_pedestrian(imported):
    rows = ["Atropello,Peatón;Automóvil", "Atropello,Bicicleta;Automóvil", "Colisión,Automóvil;Automóvil"]
    assert values(imported("Tipo de hecho,Participantes", *rows), "involves_pedestrian") == ["yes", "no", "no"]


@pytest.mark.parametrize(
    ("labels", "is_stored"),
    [
        (["Patel", "Okafor", "Brightwell", "Evans", "Lindqvist"], False),
        (["10115", "10117", "10243", "12043", "13347"], False),
        (["Ford", "Skoda", "Toyota", "Seat", "Kia"], True),
        (["2015", "2016", "2009", "1998", "2020"], True),
    ],
)
def test_surnames_and_postcodes_are_left_out_though_many_crashes_share_them(imported, labels, is_stored):
    assert imported("col7", *labels * 20).has("col7") == is_stored
