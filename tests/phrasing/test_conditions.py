import pytest

from blackspot.phrasing.conditions import predicate, sentence
from blackspot.phrasing.quantities import first_few, frequency, in_series, some
from blackspot.records.fields import FIELDS, field_named
from blackspot.stats.contrasts import Contrast
from blackspot.stats.itemsets import Item
from tests.stats.tables import table_of


@pytest.mark.parametrize(
    ("conditions", "words"),
    [
        ({"dark": "yes", "involves_cyclist": "yes"}, "involved a cyclist after dark"),
        ({"weekday": "friday", "dark": "yes"}, "happened on a Friday after dark"),
        (
            {"visitor": "yes", "involves_bus": "yes", "involves_cyclist": "yes"},
            "involved a visitor, a bus and a cyclist",
        ),
        ({"cause": "{0} *"}, "involved the recorded cause “{0} *”"),
        ({"weather": "rain"}, "happened in rain"),
        ({"weather": "other"}, "were recorded as “Weather: Other”"),
        ({"Patrol": "7", "dark": "yes"}, "happened after dark and were recorded as “Patrol: 7”"),
    ],
)
def test_conditions_in_words(conditions, words):
    assert predicate((field_named(name), value) for name, value in conditions.items()) == words


def test_every_default_condition_has_its_own_phrase():
    for field in FIELDS.values():
        if field.role == "pattern":
            for value in ["yes"] if field.kind == "flag" else field.values or ["any"]:
                assert "recorded as" not in predicate([(field, value)])


@pytest.mark.parametrize(
    ("count", "words"), [(0, "none of 3,000"), (1, "1 in 3,000"), (300, "1 in 10"), (1200, "40%"), (2999, "over 99%")]
)
def test_frequencies(count, words):
    assert frequency(count, 3000) == words


def test_a_sentence_gives_counts_and_owns_up_to_missing_values():
    table, items = table_of(involves_cyclist=["yes"], dark=["yes"]), (Item(0, 0), Item(1, 0))
    plain = "9 of 14 crashes here involved a cyclist after dark; elsewhere, 1 in 30"
    assert sentence(table, Contrast(0, items, 9, 14, 14, 100, 3000, 2990, 0.01)) == plain
    patchy = sentence(table, Contrast(0, items, 9, 14, 12, 100, 3000, 1500, 0.01))
    assert patchy == plain + " (where this was recorded: 9 of 12 here; elsewhere, 1 in 15)"


def test_counts_and_series():
    assert [some(0, "row"), some(1, "crash"), some(1200, "crash")] == ["0 rows", "1 crash", "1,200 crashes"]
    assert [in_series("a"), in_series("ab", "or"), in_series("abc")] == ["a", "a or b", "a, b and c"]


def test_a_long_list_is_cut_short():
    assert first_few(["a", "b"], 2) == "a, b"
    assert first_few(["a"] * 1502, 2, "; ") == "a; a and 1,500 more"
