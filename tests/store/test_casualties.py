"""Counting casualties, conditions on people, ranges of numbers and the ready-made groups."""

import random
from collections import Counter

import pytest

from blackspot.api.dataset import Dataset
from blackspot.api.filters import Choices
from blackspot.errors import ChoiceError, MissingDataError
from blackspot.phrasing.casualties import casualty_words
from blackspot.phrasing.conditions import predicate
from blackspot.records.fields import FIELDS
from blackspot.review.claims import Term
from blackspot.store import casualties
from blackspot.store.counts import headline, total
from blackspot.store.people_groups import groups_on_offer, in_groups
from blackspot.store.selecting import select
from blackspot.trends.trend import trend

PEOPLE = [
    ("a", 10, "female", "pedestrian", "", "slight"),
    ("a", 50, "male", "driver", "car", "fatal"),
    ("b", 15, "male", "driver", "bicycle", "fatal"),
    ("b", 20, "female", "driver", "car", "damage_only"),
    ("c", 20, "female", "driver", "car", "serious"),
    ("c", 60, "male", "driver", "car", "slight"),
    ("c", "", "male", "passenger", "car", "slight"),
    ("d", 24, "male", "driver", "car", "serious"),
]
COLUMNS = ("crash_id", "age", "sex", "casualty_class", "vehicle_type", "person_severity")


@pytest.fixture
def town(dataset):
    rows = [{"date": "2020-01-03", **dict(zip(COLUMNS, person, strict=True))} for person in PEOPLE]
    return dataset(rows, rows_are="person").version


def test_conditions_on_people_count_those_people(town):
    expected = {
        "": (4, {"fatal": 2, "serious": 2, "slight": 3}),
        "casualty_under_18=yes": (2, {"fatal": 1, "slight": 1}),
        "casualty_under_18=yes casualty_male=yes": (1, {"fatal": 1}),
        "casualty_under_18=yes casualty_36_to_55=yes": (1, {"fatal": 1, "slight": 1}),
        "casualty_under_18=no": (2, {"serious": 2, "slight": 2}),
        "involves_pedestrian=yes": (1, {"fatal": 1, "slight": 1}),
        "age=0..15": (2, {"fatal": 1, "slight": 1}),
        "age=..10 age=60..": (2, {"slight": 2}),
        "age=19.5..20": (2, {"serious": 1}),
        "age=60.. age=unknown": (1, {"slight": 2}),
    }
    for where, figures in expected.items():
        selection = select(town, where=where.split())
        assert (total(selection), casualties.by_severity(selection)) == figures, where
    assert headline(select(town, where=["casualty_under_18=yes"])).killed == 1
    slight = select(town, where=["severity=slight"], count="casualties")
    assert (total(slight), casualties.per_crash(slight)["slight"].sum()) == (2, 3)
    assert casualty_words(select(town, where=["age=0..15"]), {"fatal": 1}) == "1 casualty aged 0 to 15: 1 killed"


def test_two_flags_describe_one_driver(town):
    party = "driver" if town.lists_unhurt_drivers else "injured_driver"
    both = select(town, where=[f"{party}_male=yes", f"{party}_18_to_35=yes"])
    assert total(both) == 1  # in crash c they are two drivers
    assert tuple(Term.of(condition).on(town) for condition in both.filter.conditions) == both.filter.conditions
    assert "not necessarily the same" in predicate([(FIELDS["driver_male"], "yes"), (FIELDS["driver_18_to_35"], "yes")])


def test_groups_and_the_api(town):
    whole = select(town)
    assert "motorcyclists" not in groups_on_offer(whole)
    assert casualties.by_severity(in_groups(whole, ["young_drivers"])) == {"serious": 2}
    assert casualties.by_severity(in_groups(whole, ["pedestrians", "cyclists"])) == {"fatal": 1, "slight": 1}
    with pytest.raises(ChoiceError, match="both limit age"):
        in_groups(select(town, where=["age=5..30"]), ["children"])
    hurt = Dataset(Choices(town)).select(count="casualties")
    assert (hurt.count(), hurt.select(group="children").select(age=(12, 30)).count()) == (7, 1)


def test_bad_ranges_are_refused(town):
    for term, words in {"age=15..0": "ends before", "age=a..b": "not a range", "sex=1..2": "no range"}.items():
        with pytest.raises(ChoiceError, match=words):
            select(town, where=[term])


def test_ages_in_bands_match_only_whole_bands(dataset):
    rows = [{"crash_id": age, "age": age, "person_severity": "slight"} for age in ("0-9", "10-15", "16-24", "65+")]
    version = dataset(rows, rows_are="person").version
    assert [total(select(version, where=[term])) for term in ("age=0..15", "age=16..")] == [2, 2]
    with pytest.raises(MissingDataError, match="16 to 24"):
        select(version, where=["age=0..17"])


def test_ranges_agree_with_counting_by_hand(dataset):
    chance = random.Random(1)
    widths = [chance.randrange(4, 40) / 2 for _ in range(60)]
    version = dataset([{"date": "2020-01-03", "road_width": width} for width in [*widths, ""]]).version
    for _ in range(10):
        low, high = sorted(chance.randrange(-10, 44) / 2 for _ in range(2))
        assert total(select(version, where=[f"road_width={low}..{high}"])) == sum(low <= w <= high for w in widths)


def test_counts_on_crashes_are_casualties(dataset):
    counts = [(1, 2), (0, 3), (0, 0)]
    selection = dataset([{"date": "2020-01-03", "killed": dead, "injured": hurt} for dead, hurt in counts])
    assert casualties.by_severity(selection) == {"fatal": 1, "injury": 5}
    assert Counter(casualties.per_crash(selection)["casualties"]) == {3: 2}
    assert casualties.cross_table(selection.counting("casualties"), "weekday", "severity").to_numpy().sum() == 6


def test_the_dead_who_are_counted_but_not_listed_are_casualties(dataset):
    people = [("a", 2, "fatal"), ("a", 2, "slight"), ("b", 0, "slight")]
    rows = [{"crash_id": c, "killed": dead, "person_severity": hurt, "sex": "male"} for c, dead, hurt in people]
    selection = dataset(rows, rows_are="person")
    assert casualties.by_severity(selection) == {"fatal": 2, "slight": 2}
    assert casualties.by_severity(selection.where("sex", "male")) == {"fatal": 1, "slight": 2}


def test_unrecorded_casualties_are_never_zero(dataset):
    selection = dataset([{"date": "2020-01-03", "severity": "serious"}])
    assert casualties.summary(selection)["casualties"] is None
    with pytest.raises(MissingDataError, match="does not record casualties"):
        select(selection.version, count="casualties")


def test_counts_on_crashes_do_not_say_who_was_hurt(dataset):
    rows = [{"crash_id": "a", "killed": 1, "injured": 2, "sex": sex} for sex in ("male", "female")]
    selection = dataset(rows, rows_are="person")
    assert casualties.by_severity(selection) == {"fatal": 1, "injury": 2}
    with pytest.raises(MissingDataError, match="who they were"):
        casualties.by_severity(selection.where("sex", "male"))


def test_one_coach_crash_is_no_trend(dataset):
    days = [f"{year}-{month:02}-{day:02}" for year in (2020, 2021) for month in range(1, 13) for day in (1, 14, 28)]
    rows = [{"date": day, "killed": 0, "injured": 50 if day == "2021-06-14" else 1} for day in days]
    found = trend(dataset(rows).counting("casualties"))
    assert found.finding == "Casualties went from 36 in 2020 to 85 in 2021, which is within chance."


def test_children_in_west_yorkshire(real):
    crashes = Dataset(Choices(real("west_yorkshire_2024").version))
    children = crashes.select(age=(0, 15)).summary()
    assert (children["crashes"], children["casualty_severity"]) == (628, {"fatal": 4, "serious": 168, "slight": 510})
    assert crashes.select(casualty_under_18=True).summary()["killed"] == 6
