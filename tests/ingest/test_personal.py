"""A column is stored because its values are safe, and nothing of one that is left out stays in the workspace."""

import random

import pytest

from blackspot.errors import ChoiceError
from blackspot.ingest.importer import Options, carry_out, import_files, plan_for
from blackspot.ingest.mapping.manual.editing import LEFT_OUT, OWN_NAME, column_uses, with_use
from blackspot.ingest.reading.archives import File
from tests.ingest.planted import MARK, crashes, name, surname, traces
from tests.ingest.samples import stored

APPEND = Options(append=True)
STOCK = ["No further details", "See the file", "Nothing to add"]
PERSONAL = {
    "name": name,
    "surname": surname,
    "name in Chinese": lambda i: "王李张刘陈"[i % 5] + chr(0x4E00 + i * 7),
    "sparse name": lambda i: name(i) if i % 25 == 0 else "",
    "name or none": lambda i: name(i) if i % 25 == 0 else "Nobody came forward",
    "narrative among stock phrases": lambda i: f"{name(i)} fell asleep and left the road" if i == 7 else STOCK[i % 3],
    "telephone": lambda i: f"07700 900{i:03d}",
    "telephone without its zero": lambda i: 7700900000 + i * 13,
    "identity number": lambda i: 40_000_000 + i * 137,
    "short licence number": lambda i: 20_000 + i * 311,
    "shared dates of birth": lambda i: f"1{i % 4}/03/197{i % 4}",
    "date of birth as a number": lambda i: 19500101 + i % 40 * 10000 + i % 12 * 100,
    "shared postcodes": lambda i: f"ZZ{i % 5} 4AB",
    "numeric postcode": lambda i: 10_000 + i * 37,
    "shared numeric postcodes": lambda i: 35_001 + i % 6 * 47,
    "plate": lambda i: f"B-XY {1000 + i}",
    "address": lambda i: f"{i + 1} {surname(i)} Road",
    "position of a home": lambda i: f"{53.7 + i / 1013:.6f}",
    "officer with a rank": lambda i: f"PC {surname(i % 3)}",
    "officer with an initial": lambda i: surname(i % 3) + [", J", " K.", ", A.B."][i % 3],
}
SAFE = {
    "category": lambda i: ["North beat", "South beat", "Harbour"][i % 3],
    "category with a rare label": lambda i: (
        "Turning right" if i == 5 else ["Going ahead", "Parked", "Reversing"][i % 3]
    ),
    "long labels": lambda i: f"The driver failed to judge the path or speed on the {['left', 'right'][i % 2]}",
    "codes": lambda i: i % 70 - 1,
    "lettered zones": lambda i: f"Zone {'ABC'[i % 3]}",
    "measurement": lambda i: f"{i * 0.37:.2f}",
    "measurement with a unit": lambda i: f"{i % 90} m",
    "flow": lambda i: int(80 * 1.07 ** (i % 95)),
    "year of make": lambda i: 1960 + i % 60,
    "streets": lambda i: f"{'ABCDEFGHIJKLMNOPQRSTUVWXYZ'[i % 26]}{'aeiou'[i % 2]}lder Lane",
}


def own_columns(version):
    return {name for names in version.manifest.columns.values() for name in names if name[0].isupper()}


@pytest.mark.parametrize("rows_each", [1, 6])
def test_values_decide_whatever_the_header(workspace, rows_each):
    kinds = [*PERSONAL.items(), *SAFE.items()]
    random.Random(rows_each).shuffle(kinds)
    headers = {f"F{chr(97 + i // 26)}{chr(97 + i % 26)}x": kind for i, (kind, _) in enumerate(kinds)}
    own = dict(zip(headers, (cell for _, cell in kinds), strict=True))
    version = import_files(workspace, [crashes(120, own, rows_each=rows_each)], "d")
    assert {headers[header] for header in version.manifest.ledger.left_out} == {*PERSONAL}
    assert {headers[header] for header in own_columns(version)} == {*SAFE}
    assert traces(workspace) == []


@pytest.mark.parametrize("count", [1, 2, 5, 12])
def test_a_small_file_keeps_only_what_it_can_show_to_be_safe(workspace, count):
    own = {"Fa": name, "Fb": surname, "Fc": PERSONAL["identity number"], "Code": lambda i: i, "Lit": lambda i: "Yes"}
    assert import_files(workspace, [crashes(count, own)], "d").manifest.ledger.left_out == ("Fa", "Fb", "Fc")
    assert traces(workspace) == []


def test_a_crash_is_counted_once_without_a_reference_and_in_overlapping_files(workspace):
    import_files(workspace, [crashes(40, {"Fa": name}, rows_each=6, references=False)], "d")
    exports = [File(f"{n}.csv", crashes(n, {"Fa": name}).content) for n in range(40, 46)]
    import_files(workspace, exports, "e")
    assert traces(workspace) == []


def test_a_header_rules_out_names_that_many_crashes_share(workspace):
    shared = dict.fromkeys(["Investigating officer", "Sachbearbeiter", "Nazwisko"], lambda i: surname(i % 3))
    own = shared | {
        "Officer attended": lambda i: ["Yes", "No"][i % 2],
        "Cross street": lambda i: f"Elm{'abcdef'[i % 6]}",
    }
    version = import_files(workspace, [crashes(60, own)], "d")
    assert version.manifest.ledger.left_out == tuple(shared)
    assert traces(workspace) == []


def test_nothing_stays_in_rows_set_aside_or_unreadable_values(workspace):
    own = {"Fa": name, "Weather": lambda i: f"Rain says {name(i)}" if i % 3 == 0 else "Fine"}
    first = crashes(60, own).content.decode().splitlines()[1]
    file = crashes(60, own, extra=f"{first}\r\nR99,2020-03-01,08:00,53.8,-1.55,Slight,x,{name(1)},Fine\r\n")
    version = import_files(workspace, [file], "d", Options(skip_ragged=True))
    assert version.manifest.ledger.rows_set_aside == 2
    assert [(entry.field, entry.count) for entry in version.manifest.ledger.unreadable] == [("weather", 21)]
    assert traces(workspace) == []


def test_a_personal_column_that_is_mapped_to_free_labels_is_left_out(workspace):
    own = {"Cause": lambda i: f"{name(i)} was too fast", "Driver name": name}
    version = import_files(workspace, [crashes(60, own)], "d", Options(columns=(("area", "Driver name"),)))
    assert set(version.manifest.ledger.left_out) == {*own}
    assert traces(workspace) == []


def test_decisions_hold_through_small_and_odd_months(workspace):
    import_files(workspace, [crashes(60, {"Beat": SAFE["category"], "Fa": name})], "d")
    import_files(workspace, [crashes(2, {"Beat": lambda i: f"New {i}", "Fa": name}, first=60)], "d", APPEND)
    same = {"Beat": SAFE["category"], "Fa": lambda i: name(0)}
    version = import_files(workspace, [crashes(40, same, first=62)], "d", APPEND)
    beats = [row["Beat"] for row in stored(version, "crash")]
    assert (len(beats), None in beats, "New 61" in beats) == (102, False, True)
    assert version.manifest.ledger.left_out == ("Fa",)
    assert traces(workspace) == []


def test_names_that_turn_up_later_in_a_stored_column_are_not_stored(workspace):
    import_files(workspace, [crashes(40, {"Fa": lambda i: STOCK[0]})], "d")
    later = {"Fa": lambda i: f"{name(i)} was drunk" if i % 5 == 0 else STOCK[0]}
    version = import_files(workspace, [crashes(10, later, first=40)], "d", APPEND)
    assert sorted(row["Fa"] for row in stored(version, "crash")) == [STOCK[0]] * 48 + ["other"] * 2
    assert any("few crashes share" in note for note in version.manifest.ledger.notes)
    assert traces(workspace) == []


def test_a_column_is_kept_by_choice_from_then_on(workspace):
    import_files(workspace, [crashes(10, {"Fa": name})], "d")
    import_files(workspace, [crashes(10, {"Fa": name}, first=10)], "d", Options(append=True, keep=("fa",)))
    version = import_files(workspace, [crashes(10, {"Fa": name}, first=20)], "d", APPEND)
    assert sum(MARK in (row["Fa"] or "") for row in stored(version, "crash")) == 20
    assert version.manifest.ledger.left_out == ()
    with pytest.raises(ChoiceError, match="no column “Fb”"):
        import_files(workspace, [crashes(10, {"Fa": name})], "e", Options(keep=("Fb",)))


def test_the_page_is_told_why_and_can_keep_it(workspace):
    plan = plan_for(workspace, [crashes(40, {"Fa": name}, rows_each=6)], "d", Options())
    assert (column_uses(plan, 0)[-1].use, "not shared" in column_uses(plan, 0)[-1].remark) == (LEFT_OUT, True)
    assert column_uses(with_use(plan, 0, "Fa", OWN_NAME), 0)[-1].use == OWN_NAME


def test_a_column_that_gives_way_to_a_chosen_one_is_not_thereby_kept(workspace):
    own = {"Weather": lambda i: name(i) if i % 3 == 0 else "Fine", "Sky": lambda i: "Rain"}
    version = import_files(workspace, [crashes(60, own)], "d", Options(columns=(("weather", "Sky"),)))
    plan = plan_for(workspace, [crashes(60, own)], "e", Options())
    carry_out(workspace, with_use(plan, 0, "Sky", "weather"), "e", Options())
    assert version.manifest.ledger.left_out == ("Weather",)
    assert traces(workspace) == []


def test_a_narrative_that_a_field_is_read_from_is_not_quoted(workspace):
    own = {"Fa": lambda i: f"{name(i)} was driving the {['car', 'van'][i % 2]}"}
    repeated = crashes(1, own).content.decode().splitlines()[1]
    options = Options(columns=(("vehicle_type", "Fa"),))
    assert import_files(workspace, [crashes(60, own, extra=repeated)], "d", options).has("involves_goods")
    assert traces(workspace) == []
