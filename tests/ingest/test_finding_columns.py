"""Tables whose headers are missing, unknown or in codes. Every record is synthetic."""

import io
import random

import pandas as pd
import pytest

from blackspot.errors import ChoiceError, DecisionNeededError
from blackspot.ingest.importer import Options, import_files, profile_of
from blackspot.ingest.reading.archives import File
from blackspot.store.persistence import documents
from tests.ingest.samples import column, text_files

DEGREES = ["fatal", "serious", "slight"]


@pytest.fixture
def load(workspace):
    def imported(options=None, name="test", **texts):
        tidy = {key: "\n".join(line.strip() for line in text.strip().splitlines()) for key, text in texts.items()}
        return import_files(workspace, text_files(**tidy), name, options)

    return imported


def meaning(version, name):
    return version.manifest.ledger.meanings[name]


def dates(version):
    return [str(day) for day in column(version, "date")]


def table(header, row, count=300):
    chance = random.Random(1)
    return "\n".join([header, *(",".join(map(str, row(i, chance))) for i in range(count))])


# In Lisbon. With the axes exchanged these would lie in Tanzania, and Sydney's off the globe.
LISBON = "1,13.03.2021,08:05,-9.1412,38.7105,Fatal\n2,14.03.2021,17:30,-9.1523,38.7216,Slight"
SYDNEY = "1,13.03.2021,08:05,-33.8712,151.2005,Fatal\n2,14.03.2021,17:30,-33.8823,151.2116,Slight"


@pytest.mark.parametrize("title", ["", "Crashes of March\n\n"])
def test_with_no_header_the_first_row_is_a_record(load, title):
    version = load(export=title + SYDNEY)
    assert (dates(version), column(version, "time")) == (["2021-03-13", "2021-03-14"], ["08:05", "17:30"])
    assert (column(version, "longitude"), column(version, "severity")) == ([151.2005, 151.2116], ["fatal", "slight"])


def test_a_first_row_that_is_nearly_all_words_is_still_a_record(load):
    rows = [f"North,High Street,Dry,Daylight,{d.title()},2021-03-1{i}" for i, d in enumerate(DEGREES, start=3)]
    assert column(load(export="\n".join(rows)), "severity") == DEGREES


def test_a_workbook_with_no_header(workspace):
    buffer = io.BytesIO()
    pd.DataFrame(row.split(",") for row in SYDNEY.splitlines()).to_excel(buffer, header=False, index=False)
    assert dates(import_files(workspace, [File("a.xlsx", buffer.getvalue())], "test")) == ["2021-03-13", "2021-03-14"]


def test_unnamed_coordinates_that_could_be_either_way_round_are_asked_about(load, workspace):
    with pytest.raises(DecisionNeededError, match=r"Europe/Lisbon.*Africa/Dar_es_Salaam.*--axes"):
        load(export=LISBON)
    assert not workspace.datasets()
    assert column(load(Options(axes="as-given"), export=LISBON), "longitude") == [-9.1412, -9.1523]
    assert not load(Options(columns=(("longitude", ""),)), name="unplaced", export=LISBON).has("longitude")


def test_a_saved_mapping_of_numbered_columns_is_not_used_for_another_source(load, workspace):
    documents.save(workspace, "sydney", profile_of(load(export=SYDNEY)))
    other = load(name="other", export="08:05,7,13.03.2021,Fatal,a,b\n09:00,8,14.03.2021,Slight,a,b")
    assert dates(other) == ["2021-03-13", "2021-03-14"]


def test_codes_alone_are_mapped_by_number(load):
    options = Options(no_header=True, columns=(("year", "2"), ("killed", "3"), ("injured", "column 4")))
    version = load(options, export="7,2020,1,0\n8,2021,0,2\n9,2021,0,0")
    assert column(version, "severity") == ["fatal", "injury", "damage_only"]


def test_a_named_column_decides_what_a_row_is(load):
    text = "qq,ww,ee,Age\nA,2021-03-13,Slight,20\nA,2021-03-13,Serious,30\nB,2021-03-13,Slight,40"
    version = load(Options(columns=(("reference", "QQ"), ("severity", "ee"))), export=text)
    assert column(version, "severity") == ["serious", "slight"]
    assert column(version, "severity", "person") == ["slight", "serious", "slight"]


def test_a_named_column_overrules_the_dataset_s_profile(load):
    text = "id,date,other,severity\n1,2021-03-13,2020-01-20,Fatal"
    load(export=text)
    assert dates(load(Options(columns=(("date", "other"),)), export=text)) == ["2020-01-20"]


@pytest.mark.parametrize(
    ("pair", "message"), [(("dat", "id"), "no meaning “dat”"), (("date", "Tag"), "no column “Tag”")]
)
def test_a_name_that_is_not_there_is_refused(load, pair, message):
    with pytest.raises(ChoiceError, match=message):
        load(Options(columns=(pair,)), export="id,date\n1,2021-03-13")


def test_a_prefix_that_all_headers_share_is_passed_over(load):
    text = "z_year,z_month,z_day,z_hour,z_k1,z_k2\n2021,3,13,8,430100,433200\n2021,3,14,9,431200,434100"
    version = load(export=text)
    assert (dates(version), column(version, "hour")) == (["2021-03-13", "2021-03-14"], [8, 9])
    assert (meaning(version, "place").status, meaning(version, "place").columns) == ("doubtful", ("z_k1", "z_k2"))


def test_a_grid_and_a_year_are_found_by_their_values(load):
    def row(i, chance):  # northing first, as in Finland
        return "AB"[i % 2], chance.randint(6_672_000, 6_680_000), chance.randint(384_000, 390_000), 2015 + i % 5

    version = load(Options(crs="EPSG:3067"), export=table("qa,qb,qc,qd", row))
    assert set(column(version, "year")) == {2015, 2016, 2017, 2018, 2019}
    assert all(24.8 < x < 25.1 for x in column(version, "longitude"))


def test_years_of_birth_and_measurements_are_not_taken_for_the_date_and_place(load):
    def row(i, chance):
        born = int(min(2005, max(1930, chance.gauss(1975, 15))))
        return i, DEGREES[i % 3], born, f"{born}-03-13", f"{chance.uniform(0, 30):.2f}", f"{chance.uniform(0, 20):.2f}"

    version = load(export=table("id,severity,qa,qb,qc,qd", row))
    assert not version.has("year")
    assert not version.has("longitude")
    assert (meaning(version, "date").status, meaning(version, "date").columns) == ("doubtful", ("qb",))
    assert meaning(version, "place").status == "absent"


def test_a_date_that_the_year_contradicts_is_of_something_else(load):
    version = load(export="id,year,severity,qq\n1,2021,Fatal,15.1.2016\n2,2021,Slight,20.10.2017")
    assert (column(version, "year"), column(version, "date")) == ([2021, 2021], [None, None])


def test_of_two_unnamed_dates_the_earlier_is_the_crash_s(load):
    version = load(export="qa,qb,severity\n2021-03-20,2021-03-13,Fatal\n2021-03-14,2021-03-14,Slight")
    assert dates(version) == ["2021-03-13", "2021-03-14"]


def test_the_date_of_a_report_is_used_only_where_the_year_and_month_confirm_it(load):
    alone = load(export="id,date reported,severity\n1,2021-03-13,Fatal\n2,2021-03-14,Slight")
    assert not alone.has("date")
    assert (meaning(alone, "date").status, meaning(alone, "date").columns) == ("doubtful", ("date reported",))
    text = "id,date reported,year,month,severity\n1,2021-03-13,2021,3,Fatal\n2,2021-03-14,2021,3,Slight"
    assert dates(load(name="confirmed", export=text)) == ["2021-03-13", "2021-03-14"]


def test_a_column_that_looks_like_a_core_meaning_and_is_not_read_is_named(load):
    version = load(export="id,year,date,time,vehicle type\n1,2021,x13,t8,Qq\n2,2021,x14,t9,Ww")
    found = {name: (own.status, own.columns) for name, own in version.manifest.ledger.meanings.items()}
    assert found == {
        "date": ("doubtful", ("year", "date")),
        "time": ("doubtful", ("time",)),
        "place": ("absent", ()),
        "severity": ("absent", ()),
        "road_users": ("doubtful", ("vehicle type",)),
    }


def test_labels_are_read_in_place_of_the_codes_beside_them(load):
    rows = ["1,2021-03-13,3,Slight,91,North", "2,2021-03-14,2,Serious,92,South", "3,2021-03-15,3,Slight,91,North"]
    version = load(export="\n".join(["id,date,severity,txt,district,distlbl", *rows]))
    assert column(version, "severity") == ["slight", "serious", "slight"]
    assert column(version, "area") == ["North", "South", "North"]


CODED = "id,date,severity,weather\n11,2021-03-13,3,1\n12,2021-03-14,2,2\n13,2021-03-15,1,1"
CODE_LISTS = {
    "a file for each column": {
        "severity": "code,label\n1,Slight\n2,Serious\n3,Fatal",
        "lookup": "Weather code,Description\n1,Rain\n2,Fine",
    },
    "a column that names the field": {
        "codes": """table,field,code,label
        crash,severity,1,Slight\ncrash,severity,2,Serious\ncrash,severity,3,Fatal
        crash,sex,1,Male\ncrash,sex,2,Female\ncrash,weather,1,Rain\ncrash,weather,2,Fine"""
    },
    "the field named once": {
        "codes": "field,code,label\nseverity,1,Slight\n,2,Serious\n,3,Fatal\nsex,0,Male\nweather,1,Rain\n,2,Fine"
    },
    "lists below each other": {
        "codes": """Severity,Severity Desc\n1,Slight\n2,Serious\n3,Fatal\n,
        Sex,Sex Desc\n1,Male\n2,Female\n,\nWeather,Weather Desc\n1,Rain\n2,Fine"""
    },
    "lists side by side": {"codes": "severity,meaning,weather,sense\n1,Slight,1,Rain\n2,Serious,2,Fine\n3,Fatal,,"},
}


@pytest.mark.parametrize("shape", CODE_LISTS)
def test_a_code_list_is_used_and_remembered(load, shape):
    version = load(crashes=CODED, **CODE_LISTS[shape])
    assert (column(version, "severity"), column(version, "weather")) == (DEGREES, ["rain", "fine", "rain"])
    later = load(Options(append=True), april="id,date,severity,weather\n14,2021-04-13,3,2")
    assert column(later, "severity") == [*DEGREES, "fatal"]


def test_a_count_of_crashes_that_is_nearly_always_one_is_no_summary(load):
    version = load(export=table("date,severity,crashes", lambda i, _: ("2021-03-13", "Slight", 1 + (i == 5))))
    assert len(column(version, "date")) == 300
    assert any("“crashes” is more than 1: 1." in note for note in version.manifest.ledger.notes)


def test_a_summary_is_read_as_crashes_only_when_the_user_says_so(load):
    text = "date,severity,crashes\n2021-03-13,Slight,1\n2021-03-14,Fatal,2"
    with pytest.raises(DecisionNeededError, match="--crash-counts ignore"):
        load(export=text)
    assert column(load(Options(crash_counts="ignore"), export=text), "severity") == ["slight", "fatal"]


def test_a_reference_is_found_where_nothing_else_about_the_people_is_understood(load):
    def row(i, _):
        return f"Z{i // 2}", f"2021-03-{13 + i // 40}", f"8:{i // 2 % 60:02}", -33.8712, 151.2005 + i // 2 / 1000, i % 3

    assert len(column(load(export=table("qa,qb,qc,lat,lon,qd", row)), "date")) == 150


def with_labels(*labels):
    return table(
        "id,date,severity,zz", lambda i, chance: (i, "2021-03-13", chance.choice(DEGREES), labels[i % len(labels)])
    )


@pytest.mark.parametrize(
    ("field", "labels"),
    [
        ("junction", ["Hors intersection", "En X", "En T", "Giratoire", "En Y", "Autre"]),
        ("junction", ["Mid-Block", "INTERSECTION"]),
        ("junction", ["Kein Knoten", "Einmündung", "Kreisverkehr"]),
        ("traffic_control", ["No Control", "Traffic Signals", "Give Way Sign"]),
        ("traffic_control", ["Semáforo", "Ceda el paso", "Ninguno"]),
    ],
)
def test_junctions_and_controls_are_known_by_their_labels(load, field, labels):
    assert set(column(load(crashes=with_labels(*labels)), field)) == set(labels)


@pytest.mark.parametrize(
    "labels",
    [
        ["Yes", "No"],
        ["No crossing near", "Zebra crossing", "Crossing with lights"],
        ["Roundabout", "Slip road", "Dual carriageway", "Single carriageway", "Not classified"],
        ["No lights", "Street lights", "Daylight"],
        ["Ran the signals", "Failed to give way", "Speeding", "Tailgating", "No cause found"],
        ["No improper driving", "Failed to yield", "Disregarded traffic signal", "Ran stop sign"],
        ["No collision", "T-bone", "Slip or fall"],
        ["Straight", "Ramp"],
        ["X", "Y", "T"],
    ],
)
def test_other_labels_with_their_words_are_not_junctions_or_controls(load, labels):
    version = load(crashes=with_labels(*labels))
    assert not version.has("junction")
    assert not version.has("traffic_control")


def test_dry_and_wet_under_an_unknown_header_are_the_surface_and_not_the_weather(load):
    states = [("Dry", "Not Raining"), ("Wet", "Not Raining"), ("Wet", "Raining")]
    version = load(
        crashes=table("id,date,severity,Moisture,Sky", lambda i, _: (i, "2021-03-13", "slight", *states[i % 3]))
    )
    assert list(column(version, "surface")).count("wet") == 200
    assert list(column(version, "weather")).count("rain") == 100


def test_a_pedestrian_is_the_road_user_though_the_one_party_named_is_the_driver(load):
    kinds = [("Hit Pedestrian", "Pedestrian"), ("Hit Pedestrian", "Driver"), ("Rear End", "Driver")]
    version = load(
        crashes=table("id,date,severity,Crash Type,At fault", lambda i, _: (i, "2021-03-13", "slight", *kinds[i % 3]))
    )
    assert list(column(version, "road_user")).count("pedestrian") == 200
