import pytest

from blackspot.errors import FileError
from blackspot.records.fields import FIELDS, field_named
from blackspot.records.grouping import Grouping
from blackspot.records.selection import in_display_order
from blackspot.records.spelling import folded, not_on_offer


@pytest.mark.parametrize(("a", "b"), [("Wet / Damp", "wet_damp"), ("Día", "DIA"), ("Οδός", "ΟΔΟΣ")])
def test_spellings_that_are_one(a, b):
    assert folded(a) == folded(b)


@pytest.mark.parametrize(("a", "b"), [("-1", "1"), ("<18", ">18"), ("1.5", "15"), ("65+", "65")])
def test_spellings_that_are_not(a, b):
    assert folded(a) != folded(b)


def test_a_long_list_of_choices_is_cut_to_the_nearest():
    message = str(not_on_offer("field", "wether", FIELDS))
    assert "Choose from: weather," in message
    assert message.endswith("…")


def test_display_order():
    assert in_display_order(FIELDS["severity"], ["unknown", "slight", "fatal"]) == ["fatal", "slight", "unknown"]
    values = ["unknown", "b", "10", "A", "9", "-2.5"]
    assert in_display_order(field_named("own"), values) == ["-2.5", "9", "10", "A", "b", "unknown"]


@pytest.mark.parametrize(
    ("groups", "message"),
    [
        ('{ name = "a", below = 30 }, { name = "b", min = 29 }', "overlap"),
        ('{ name = "a", values = [1] }, { name = "b", values = ["1"] }', "overlap"),
        ('{ name = "a", min = 5, below = 5 }', "ends before it starts"),
        ('{ name = "a" }', "either values or a range"),
    ],
)
def test_a_faulty_grouping_is_explained(groups, message):
    with pytest.raises(FileError, match=message):
        Grouping.from_toml(f'name = "g"\n[fields.age]\nsource = "age"\ngroups = [{groups}]'.encode(), "g.toml")
