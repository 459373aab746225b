"""The published files give the totals that pandas gives on them."""

import pandas as pd
import pytest

from blackspot.ingest.importer import Options, import_files, profile_of
from blackspot.ingest.reading.archives import File
from blackspot.records.selection import Selection
from blackspot.store.counts import count_by, summary, total, totals
from tests.ingest.samples import stored

LEEDS_CRASHES = dict(
    zip(range(2009, 2020), (2186, 1955, 1934, 1932, 1789, 1936, 1979, 1926, 1711, 1548, 1450), strict=True)
)


def by_severity(fatal, serious, slight):
    return {"fatal": fatal, "serious": serious, "slight": slight}


def test_leeds_totals(leeds):
    found = summary(leeds)
    assert (found["crashes"], found["located"], found["people"]) == (20_346, 20_346, 27_540)
    assert (found["rows_read"], found["rows_rejected"]) == (27_540, 0)
    assert found["severity"] == by_severity(189, 3_077, 17_080)
    assert found["person_severity"] == by_severity(208, 3_333, 23_999)
    assert found["centre"] == pytest.approx((-1.5471, 53.8037), abs=1e-4)
    assert count_by(leeds, "year").to_dict() == {str(year): crashes for year, crashes in LEEDS_CRASHES.items()}
    assert total(leeds.at("person").where("casualty_class", "pedestrian")) == 4_014


def test_leeds_mangled_vehicle_codes_are_repaired(leeds):
    found = count_by(leeds.at("person").during(2017, 2017), "vehicle_type")
    # 131 rows have the code of a bus or coach, and 5 that of a minibus.
    assert (found["bicycle"], found["bus"], found["van"]) == (286, 131 + 5, 63)
    assert "unknown" not in found


def test_the_only_unreadable_values_in_leeds_are_two_lights_given_as_weather(leeds):
    assert [(entry.field, entry.count) for entry in leeds.version.manifest.ledger.unreadable] == [("weather", 2)]


@pytest.mark.parametrize("year", LEEDS_CRASHES)
def test_each_leeds_file_alone(workspace, real_data, year):
    [path] = (real_data / "leeds").glob(f"*{year}[-_]*")
    raw = pd.read_csv(path, encoding="cp1252")
    spelling = {2016: "%d/%m/%Y", 2017: "%m/%d/%Y", 2018: "%d/%m/%Y", 2019: "%d/%m/%Y"}.get(year, "%d-%b-%y")
    dates = pd.to_datetime(raw["Accident Date"], format=spelling).dt.date
    times = [f"{time // 100:02}:{time % 100:02}" for time in raw["Time (24hr)"]]
    severities = raw["Casualty Severity"].map(lambda v: {1: "fatal", 2: "serious", 3: "slight"}.get(v) or v.lower())

    version = import_files(workspace, [path], "one year")

    crashes = {crash["_crash"]: crash for crash in stored(version, "crash")}
    people = stored(version, "person")
    assert len(crashes) == totals(Selection(version)).located == LEEDS_CRASHES[year]
    assert [crashes[person["_crash"]]["date"] for person in people] == list(dates)
    assert [crashes[person["_crash"]]["time"] for person in people] == times
    assert [person["severity"] for person in people] == list(severities)
    assert [person["age"] for person in people] == [age if age >= 0 else None for age in raw["Age of Casualty"]]


def test_a_code_list_beside_the_records_is_passed_over(workspace, real_data):
    files = [real_data / "leeds" / "2018-5.csv", real_data / "leeds_context" / "guidance-2.csv"]
    version = import_files(workspace, files, "with codes")
    assert total(Selection(version)) == 1548
    assert any("guidance-2.csv" in note for note in version.manifest.ledger.notes)


def test_great_britain_totals(gb_2015):
    found = summary(gb_2015)
    assert (found["crashes"], found["located"]) == (140_056, 140_029)
    assert (found["people"], found["vehicles"], found["rows_rejected"]) == (186_189, 257_845, 0)
    assert found["severity"] == by_severity(1_616, 20_038, 118_402)
    assert found["person_severity"] == by_severity(1_730, 22_144, 162_315)
    assert gb_2015.version.manifest.ledger.unreadable == ()


def test_the_department_and_the_council_agree_on_leeds(gb_2015, leeds):
    national = gb_2015.where("local_authority_code", "E08000035")
    assert total(national) == total(gb_2015.where("area", "Leeds")) == 1_979
    assert totals(national).centre == pytest.approx(totals(leeds.during(2015, 2015)).centre, abs=1e-4)


def test_west_yorkshire_totals(real):
    crashes = real("west_yorkshire_2024")
    found = summary(crashes)
    assert (found["crashes"], found["people"], found["vehicles"], found["rows_rejected"]) == (4_060, 5_240, 7_355, 0)
    assert found["severity"] == by_severity(35, 1_164, 2_861)
    assert total(crashes.at("vehicle").where("visitor", "yes")) == 158
    assert crashes.version.manifest.ledger.unreadable == ()
    left_out = {"lsoa_of_driver", "lsoa_of_casualty", "lsoa_of_accident_location"}  # few crashes share such a code
    assert set(crashes.version.manifest.ledger.left_out) == left_out


def test_west_yorkshire_flags_match_pandas(real, real_data):
    crashes = real("west_yorkshire_2024")
    vehicles, people = (pd.read_csv(real_data / "west_yorkshire_2024" / f"{n}.csv") for n in ("vehicles", "casualties"))
    drivers = vehicles[vehicles.vehicle_type != 1]
    expected = {
        ("driver_18_to_35", "yes"): drivers[drivers.age_of_driver.between(18, 35)],
        ("driver_female", "yes"): drivers[drivers.sex_of_driver == 2],
        ("casualty_under_18", "yes"): people[people.age_of_casualty.between(0, 17)],
        ("involves_pedestrian", "yes"): people[people.casualty_class == 3],
        ("involves_cyclist", "yes"): vehicles[vehicles.vehicle_type == 1],
        ("vehicle_type", "van"): vehicles[vehicles.vehicle_type == 19],
    }
    for condition, rows in expected.items():
        assert total(crashes.where(*condition)) == rows.collision_index.nunique(), condition


@pytest.mark.parametrize("source", ["west_yorkshire_2024", "gb_2015"])
def test_the_guides_labels_are_read_as_their_codes_are(workspace, real_data, source):
    [path] = (real_data / "stats19_guide").glob("*.xlsx")
    guide = pd.read_excel(path, engine="calamine", dtype=str, keep_default_na=False)
    guide = guide[guide["label"] != ""]
    labels = {name: dict(rows[["code/format", "label"]].to_numpy()) for name, rows in guide.groupby("field name")}
    coded, labelled = [], []
    for path in sorted((real_data / source).iterdir()):
        table = pd.read_csv(path, dtype=str, keep_default_na=False)
        # In the national files, one force's crashes are enough.
        table = table[table.iloc[:, 0].str[4:6] == "13"]
        coded.append(File(f"{path.stem}.csv", table.to_csv(index=False).encode()))
        for header in table:
            name = header.lower().replace("accident", "collision").replace("1st", "first").replace("2nd", "second")
            known = labels.get(f"{name}_historic", {}) | labels.get(name, {})
            table[header] = [known.get(cell, cell) for cell in table[header]]
        labelled.append(File(f"{path.stem}.csv", table.to_csv(index=False).encode()))

    from_codes, from_labels = import_files(workspace, coded, "codes"), import_files(workspace, labelled, "labels")

    assert from_labels.manifest.ledger.unreadable == ()
    headers = {header for file in coded for header in file.data.split(b"\n")[0].decode().strip().split(",")}
    # These are stored as written, beside the fields that are read from them.
    as_written = {"local_authority_code", "vehicle_direction_from", "vehicle_direction_to"}
    mapped = {name for table in profile_of(from_codes).tables for name in table.columns} - as_written
    for level, names in from_codes.manifest.columns.items():
        expected, found = stored(from_codes, level), stored(from_labels, level)
        for name in (name for name in names if name in mapped or name not in headers | {"local_authority_code"}):
            differing = {(a[name], b[name]) for a, b in zip(expected, found, strict=True) if a[name] != b[name]}
            assert not differing, name


@pytest.mark.parametrize("pattern", ["*.xlsx", "*SINIESTROS*"])
def test_peru_with_or_without_its_vehicles(workspace, real_data, pattern):
    crashes = Selection(import_files(workspace, [real_data / "peru" / pattern], "peru"))
    found = summary(crashes)
    assert (found["crashes"], found["located"], found["killed"], found["rows_rejected"]) == (6_721, 6_721, 8_001, 0)
    assert found["severity"] == {"fatal": 6_721}
    assert found["vehicles"] == (9_451 if pattern == "*.xlsx" else 0)
    assert total(crashes.where("PROVINCIA", "LIMA")) == 1_093
    assert not {"NO IDENTIFICA LA CAUSA", "EN PROCESO DE INVESTIGACIÓN"} & set(count_by(crashes, "cause").index)


def test_new_york_totals(real):
    found = summary(real("new_york"))
    assert (found["crashes"], found["located"]) == (1_876, 1_742)
    assert found["severity"] == {"fatal": 5, "injury": 834, "damage_only": 1_876 - 5 - 834}
    assert (found["first_date"], found["last_date"]) == ("2024-06-30", "2024-07-07")


def test_addis_ababa_totals(real):
    found = summary(real("addis_ababa"))
    assert (found["crashes"], found["located"], found["first_date"]) == (12_316, 0, None)
    assert found["severity"] == by_severity(158, 1_743, 10_415)


@pytest.mark.parametrize(("year", "rows", "crashes", "fatal"), [(2015, 10_009, 10_008, 25), (2017, 10_339, 10_335, 12)])
def test_barcelona_totals(workspace, real_data, year, rows, crashes, fatal):
    version = import_files(workspace, [real_data / "barcelona" / f"{year}*"], "barcelona")
    found = summary(Selection(version))
    assert (found["rows_read"], found["crashes"], found["severity"]["fatal"]) == (rows, crashes, fatal)
    assert (found["first_date"], found["last_date"]) == (f"{year}-01-01", f"{year}-12-31")
    assert found["located"] == 0
    assert any("--crs" in remark for remark in version.manifest.ledger.meanings["place"].remarks)


def test_barcelonas_places_need_only_their_system(workspace, real_data):
    crashes = Selection(import_files(workspace, [real_data / "barcelona"], "barcelona", Options(crs="EPSG:23031")))
    for year in (2015, 2017):
        figures = totals(crashes.during(year, year))
        assert figures.centre == pytest.approx((2.165, 41.395), abs=0.01)  # the Eixample
        assert figures.located > 0.98 * figures.crashes
    assert len(count_by(crashes, "area").drop("unknown")) == 10  # the city's districts, spelt alike in both years


def test_berlin_totals(real):
    crashes = real("berlin")
    found = summary(crashes)
    assert (found["crashes"], found["first_date"]) == (27_042, None)
    assert found["severity"] == by_severity(75, 4_158, 22_809)
    # The cells of one row have slipped to the left, which puts it at longitude 52.5 and latitude 1.
    assert found["located"] == 27_042 - 1
    assert count_by(crashes, "weekday").idxmin() == "sunday"


def test_slovenia_totals(real):
    crashes = real("slovenia")
    found = summary(crashes)
    assert (found["crashes"], found["people"], found["rows_rejected"]) == (24_263, 39_289, 0)
    assert found["severity"] == by_severity(97, 758, 5_409) | {"damage_only": 11_987 + 6_012}
    assert total(crashes.at("person").where("visitor", "no")) == 35_342
    assert crashes.version.has("driver_18_to_35")
    assert crashes.version.manifest.ledger.unreadable == ()


def test_the_shapefile_is_located_where_its_own_columns_say(workspace, real_data):
    options = Options(keep=("Longitd", "Latitud"))
    crashes = stored(import_files(workspace, [real_data / "cycle_shapefile"], "cycles", options), "crash")
    assert len(crashes) == 4_101
    for axis, given in (("longitude", "Longitd"), ("latitude", "Latitud")):
        assert [c[axis] for c in crashes] == pytest.approx([float(c[given]) for c in crashes], abs=2e-4)


@pytest.mark.parametrize("other", ["stats19_guide", "leeds_context"])
@pytest.mark.parametrize(("source", "crashes"), [("west_yorkshire_2024", 4_060), ("new_york", 1_876)])
def test_guides_and_traffic_counts_are_passed_over(workspace, real_data, source, crashes, other):
    version = import_files(workspace, [real_data / source, real_data / other], "mixed")
    assert total(Selection(version)) == crashes
    for path in (real_data / other).iterdir():
        assert any(path.name in note for note in version.manifest.ledger.notes)
