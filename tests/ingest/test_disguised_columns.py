"""Core meanings under headers, or in spellings, that hide them. Every record is invented."""

import json
import random

import pytest

from blackspot.ingest.importer import Options, import_files
from blackspot.ingest.reading.archives import File
from tests.ingest.samples import column, text_files


def load(workspace, header, rows):
    return import_files(workspace, text_files(crashes="\n".join([header, *rows])), "test")


def points(headers):
    rows = [[f"A{i}", 1 + i, 2, 1, f"1{3 + i}/03/2015", "08:05", 3, 30, 1, 1, 2, 6, 13, 1, 0, 0, 3] for i in range(3)]
    place = {"type": "Point", "coordinates": [-1.55, 53.8]}
    features = [{"type": "Feature", "geometry": place, "properties": dict(zip(headers, r, strict=False))} for r in rows]
    return [File("points.geojson", json.dumps({"type": "FeatureCollection", "features": features}).encode())]


BY_R = (
    "Accdn_I Accdn_S Nmbr__V Nmbr__C Date Time X1s_R_C Spd_lmt Lght_Cn Wthr_Cn Rd_Sr_C Rod_Typ Plc_Frc Ur__R_A Crrgw_H "
    "Sp_C__S Jnctn_D"
)


def test_a_profile_s_shortened_headers_are_read_in_full(workspace):
    version = import_files(workspace, points(BY_R.split()), "test")
    assert column(version, "severity") == ["fatal", "serious", "slight"]
    assert column(version, "surface") == ["wet"] * 3
    assert any("shortened headers" in note for note in version.manifest.ledger.notes)


def test_a_few_short_headers_do_not_give_codes_a_meaning(workspace):
    version = import_files(workspace, points(BY_R.split()[:6]), "test")
    assert version.manifest.ledger.meanings["severity"].status == "doubtful"


def test_a_short_header_can_still_be_named(workspace):
    version = import_files(workspace, points(BY_R.split()), "test", Options(columns=(("speed_limit", "Spd_lmt"),)))
    assert column(version, "speed_limit") == [30] * 3


@pytest.mark.parametrize(
    ("winter", "summer", "place"),
    [
        ("01-14 23:59:59", "07-14 23:59:59", "44.66,-63.65"),
        ("01-15 03:59:59+00", "07-15 02:59:59+00", "44.66,-63.65"),
        ("01-14 22:59:59Z", "07-14 21:59:59Z", "48.2,16.37"),
    ],
)
def test_the_end_of_a_day_is_no_time(workspace, winter, summer, place):
    rows = [f"A{i},2021-{stamp},{place}" for i, stamp in enumerate([winter, summer] * 4)]
    version = load(workspace, "id,date,latitude,longitude", rows)
    assert [str(day) for day in column(version, "date")] == ["2021-01-14", "2021-07-14"] * 4
    assert column(version, "hour") == [None] * 8


@pytest.mark.parametrize("seed", range(2))
def test_times_without_colons_are_told_from_distances_and_codes(workspace, seed):
    rng = random.Random(seed)
    clock = [(rng.randrange(24), rng.randrange(60)) for _ in range(200)]
    rows = [
        f"A{i},2021-03-14,{rng.randrange(2400)},{rng.randrange(1, 24)}{rng.randrange(15):02},{hour * 100 + minute}"
        for i, (hour, minute) in enumerate(clock)
    ]
    assert column(load(workspace, "id,date,qa,qb,qc", rows), "time") == [f"{h:02}:{m:02}" for h, m in clock]


def test_a_flag_of_other_injuries_is_read_or_named(workspace):
    rows = ["A1,2021-03-14,Yes,", "A2,2021-03-15,,Yes", "A3,2021-03-16,,"]
    version = load(workspace, "id,date,FATAL_INJURY,NON_FATAL_INJURY", rows)
    assert column(version, "severity") == ["fatal", "injury", "damage_only"]
    severity = load(workspace, "id,date,FATAL_INJURY,LESSER_INJURY", rows).manifest.ledger.meanings["severity"]
    assert severity.status == "doubtful"
    assert "LESSER_INJURY" in severity.columns


def test_arabic_labels(workspace):
    rows = ["A1,2021-03-14,وفاة,دهس", "A2,2021-03-15,بليغة,تصادم", "A3,2021-03-16,بسيطة,تدهور"]
    version = load(workspace, "id,تاريخ الحادث,شدة الحادث,نوع الحادث", rows)
    assert column(version, "severity") == ["fatal", "serious", "slight"]
    assert column(version, "involves_pedestrian") == ["yes", "no", "no"]


@pytest.mark.parametrize(
    ("labels", "is_left_out"),
    [
        ("Zielinski Wozniak Kaminska Jablonski Krawczyk Mazur", True),
        ("McArdle O'Keefe Hodgkinson Pryce Tolland", True),
        ("Волков Зайцева Бондаренко Ильин", True),
        ("Nissan Datsun Skoda Volvo Renault Suzuki Kawasaki", False),
        ("Northgate Harbour Riverside Hudson Uplands", False),
    ],
)
def test_uncommon_surnames_are_known_by_their_endings(workspace, labels, is_left_out):
    rows = [f"A{i},2021-03-14,{label}" for i, label in enumerate(labels.split() * 20)]
    assert ("qx" in load(workspace, "id,date,qx", rows).manifest.ledger.left_out) == is_left_out
