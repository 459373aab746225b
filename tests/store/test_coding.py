from dataclasses import replace

import numpy as np
import pytest

from blackspot.errors import ChoiceError
from blackspot.records.grouping import Grouping
from blackspot.store.queries import coding
from blackspot.store.queries.arrays import coded_table, marks, precise_points
from blackspot.store.queries.periods import yearly_counts
from blackspot.store.selecting import select


@pytest.fixture
def as_if_many(monkeypatch):
    monkeypatch.setattr(coding, "MANY_RECORDS", 0)


def test_states_keep_their_spelling_and_only_those_selected_are_listed(dataset, as_if_many):
    notes = ["it's", "It's", "", "a, b)", "it's", "left out"]
    rows = [{"note": note, "speed": 30.5 - i / 2, "date": f"{2020 + i // 5}-01-01"} for i, note in enumerate(notes)]
    table = coded_table(dataset(rows).during(2020, 2020), ["note", "speed"])
    assert [table.states[0][code] for code in table.codes[:, 0]] == ["it's", "It's", "unknown", "a, b)", "it's"]
    assert table.states == (("a, b)", "It's", "it's", "unknown"), ("28.5", "29", "29.5", "30", "30.5"))


@pytest.mark.parametrize("level", ["crash", "person"])
def test_both_ways_of_reading_give_the_same_table(demo, monkeypatch, level):
    selection = demo.during(2024, 2025).at(level)
    names = ["crash_id", "severity", "speed", "road_name", "hour", "visitor"]
    as_text = coded_table(selection, names)
    monkeypatch.setattr(coding, "MANY_RECORDS", 0)
    as_numbers = coded_table(selection, names)
    assert as_numbers.states == as_text.states
    assert np.array_equal(as_numbers.codes, as_text.codes)
    assert len(np.unique(as_numbers.codes[:, 0])) == len(np.unique(as_numbers.crashes)) > 256


def test_too_many_records_are_refused_and_fewer_years_are_taken(dataset, monkeypatch, as_if_many):
    monkeypatch.setattr(coding, "MOST_RECORDS", 2)
    three = dataset([{"date": f"{year}-01-01"} for year in (2019, 2020, 2021)])
    with pytest.raises(ChoiceError, match=r"3 crashes are selected.*Choose fewer years"):
        coded_table(three, ["year"])
    assert len(coded_table(three.during(2020, 2021), ["year"])) == 2


def test_people_are_counted_in_their_crashes_years_and_the_undated_in_none(dataset):
    people = [("a", "2019-05-01", "male"), ("a", "2019-05-01", ""), ("b", "2021-05-01", "male"), ("c", "", "female")]
    found = dataset([dict(zip(("crash_id", "date", "sex"), each, strict=True)) for each in people], rows_are="person")
    counts = yearly_counts(found.version, found.at("person").variable("sex"))
    assert counts.to_dict("index") == {2019: {"male": 1, "unknown": 1}, 2021: {"male": 1, "unknown": 0}}


@pytest.mark.parametrize(("rest", "others"), [("Any other", ["Any other"] * 2), (None, ["low", "flush"])])
def test_a_group_or_flag_keeps_values_that_it_does_not_declare(dataset, as_if_many, rest, others):
    kerbs = ["high", "low", "", "very high", "flush"]
    rows = [{"kerb": kerb, "road_works": works} for kerb, works in zip(kerbs, ["yes", "", "no", "no", ""], strict=True)]
    groups = {"source": "kerb", "groups": [{"name": "Raised", "values": ["high", "very high"]}]}
    grouping = Grouping(name="kerbs", fields={"kerb": groups | ({"rest": rest} if rest else {})})
    table = coded_table(replace(dataset(rows), grouping=grouping), ["kerb", "road_works"])
    assert [[states[code] for code in codes] for states, codes in zip(table.states, table.codes.T, strict=True)] == [
        ["Raised", others[0], "unknown", "Raised", others[1]],
        ["yes", "unknown", "no", "no", "unknown"],
    ]


@pytest.mark.parametrize("level", ["crash", "person"])
def test_slices_of_a_small_dataset_are_what_a_query_gives(demo, monkeypatch, level):
    rng, whole = np.random.default_rng(0), demo.at(level)
    listed = rng.choice(coded_table(demo, []).crashes, 400)
    selections = [
        whole,
        whole.during(2024, 2024).where("road_user", "cyclist", "pedestrian"),
        whole.where("weekday", "monday").among(listed),
        select(whole.version, level=level, where=["casualty_male=yes", "casualty_under_18=yes", "dark=no"]),
        whole.among([]),
    ]

    def read(selection):
        table, found = coded_table(selection, ["severity", "road_name"], located_only=True), marks(selection, "link")
        arrays = (table.codes, table.crashes, found.crashes, found.on, *vars(precise_points(selection)).values())
        return [table.states, found.names, *(own.tolist() for own in arrays)]

    sliced = list(map(read, selections))
    monkeypatch.setattr(coding, "MANY_RECORDS", 0)
    assert sliced == list(map(read, selections))
    assert all(crashes for _, _, _, crashes, *_ in sliced[:-1])
