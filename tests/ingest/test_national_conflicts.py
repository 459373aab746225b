"""The conflict that each code of a national source gives, worked out from its code list, on invented records."""

import pytest

from blackspot.ingest.importer import import_files
from tests.ingest.samples import column, text_files
from tests.ingest.test_national_profiles import CANADA, NEW_ZEALAND, OLD_BAAC, SPAIN, SWISS, fars, imported, switrs

REAR, HEAD_ON, ANGLE, SAME, ALONE = "rear_end", "head_on", "right_angle", "same_direction", "single_vehicle"


def like_the_last(text, rows):
    """A table of copies of the last row, each with some cells changed or added."""
    header, *_, last = (line.split(",") for line in text.splitlines())
    records = [dict(zip(header, last, strict=True)) | row for row in rows]
    return "\n".join(",".join(map(str, line)) for line in (records[0], *(own.values() for own in records)))


@pytest.mark.parametrize(
    ("profile", "text", "key", "code", "fixed", "expected"),
    [
        (
            *("fars", fars(2021)["accident"], "ST_CASE", "MAN_COLL", {"VE_TOTAL": 2}),
            {0: None, 1: REAR, 2: HEAD_ON, 6: ANGLE, 7: SAME, 8: HEAD_ON, 9: "other", 11: "other", 99: None},
        ),
        (  # a crash from the side may be of any of three conflicts
            *("baac", OLD_BAAC["caracteristiques_2009"], "Num_Acc", "col", {}),
            {1: HEAD_ON, 2: REAR, 3: None, 4: REAR, 5: None, 6: "other"},
        ),
        (
            *("switrs", switrs()["CollisionRecords"], "CASE_ID", "TYPE_OF_COLLISION", {}),
            {"A": HEAD_ON, "B": None, "C": REAR, "D": ANGLE, "E": ALONE, "F": ALONE, "G": "pedestrian", "-": None},
        ),
        (
            *("canada", CANADA, "C_CASE", "C_CONF", {"C_VEHS": 2, "V_TYPE": 1, "P_USER": 1}),
            {3: ALONE, 21: REAR, 22: SAME, 31: HEAD_ON, 33: "turn_across", 34: None, 35: ANGLE, 41: "parked"},
        ),
        (
            *("switzerland", SWISS, "AccidentUID", "AccidentType", {}),
            {"at0": ALONE, "at1": SAME, "at2": REAR, "at3": "turn_across", "at4": ANGLE, "at5": ANGLE}
            | {"at6": HEAD_ON, "at7": "parked", "at8": "pedestrian", "at9": "other"},
        ),
        (
            *("spain", SPAIN, "ID_ACCIDENTE", "TIPO_ACCIDENTE", {}),
            {1: HEAD_ON, 2: ANGLE, 3: None, 4: REAR, 5: REAR, 6: ALONE, 7: "pedestrian", 8: "other", 16: ALONE},
        ),
        (
            *(
                "new_zealand",
                NEW_ZEALAND,
                "OBJECTID",
                "parkedVehicle",
                {"truck": 1}
                | dict.fromkeys(
                    (
                        "carStationWagon",
                        "otherVehicleType",
                        "schoolBus",
                        "suv",
                        "taxi",
                        "unknownVehicleType",
                        "vanOrUtility",
                    ),
                    0,
                ),
            ),
            {"": ALONE, 0: ALONE, 1: "parked", 2: "parked"},
        ),
    ],
    ids=lambda value: value if isinstance(value, str) and value.islower() and "," not in value else "",
)
def test_each_code(workspace, profile, text, key, code, fixed, expected):
    rows = [fixed | {key: 200900000001 + i, code: value} for i, value in enumerate(expected)]
    version = imported(workspace, profile, text_files(crashes=like_the_last(text, rows)))
    assert column(version, "conflict") == list(expected.values())


def test_a_lorry_that_hits_a_cyclist_is_not_alone_though_fars_counts_one_vehicle(workspace):
    version = imported(workspace, "fars", text_files(**fars(2021)))
    assert column(version, "conflict") == ["pedestrian", None, ALONE]


def test_barcelonas_types(workspace):
    types = {"Abast": REAR, "Col.lisió fronto-lateral": ANGLE, "Col.lisió frontal": HEAD_ON, "Col.lisió lateral": None}
    types |= {"Atropellament": "pedestrian", "Xoc contra element estàtic": ALONE}
    rows = [f"2017S{i:06};2017;10;13;{name}" for i, name in enumerate(types)]
    text = "\n".join(["Numero_expedient;Any;Mes_any;Dia_mes;Descripcio_tipus_accident", *rows])
    assert column(import_files(workspace, text_files(tipus=text), "bcn"), "conflict") == list(types.values())
