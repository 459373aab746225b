from dataclasses import replace

import pytest

from blackspot.errors import ChoiceError, MissingDataError
from blackspot.records.grouping import Group, GroupedField, Grouping
from blackspot.records.selection import Condition, Selection
from blackspot.records.version import SavedField
from blackspot.review.claims import Place, Term, spot_claim
from blackspot.review.queue import is_the_same, send
from blackspot.review.register import register, standing_of
from blackspot.store.selecting import select
from tests.review.cases import appended, approve, rule, year_of
from tests.spots.ground import crashes_at


def place(east_m, radius_m=50, name=""):
    [crash] = crashes_at(east_m, 1)
    return Place(longitude=crash["longitude"], latitude=crash["latitude"], radius_m=radius_m, name=name)


def grouped(selection, source, rest=None, **groups):
    field = GroupedField(source=source, rest=rest, groups=[Group(name=name, **own) for name, own in groups.items()])
    return replace(selection, grouping=Grouping(name="mine", fields={source: field}))


def test_an_approval_is_found_again_after_an_append_in_other_years_and_in_another_order(workspace, dataset):
    town = dataset(year_of(2020, street="high") + year_of(2020, (1, 9), street="low"))
    approve(workspace, town, rule(town, "weather=rain", "street=high"))
    later = appended(workspace, town, year_of(2021, street="high")).during(2021, 2021)
    again = rule(later, "street=high", "weather=rain")
    assert send(workspace, later.version, [again]) == 0
    standings = register(workspace, later.version)
    assert standing_of(standings, again).status == "approved"
    assert standing_of(standings, rule(later, "weather=rain")) is None


def test_a_group_means_its_members_whatever_its_name(demo):
    def bad_weather(name, *members):
        return rule(grouped(demo, "weather", **{name: {"values": members}}), f"weather={name}")

    assert is_the_same(bad_weather("wet", "rain", "snow"), bad_weather("foul", "snow", "rain"))
    assert is_the_same(bad_weather("wet", "rain"), rule(demo, "weather=rain"))
    assert not is_the_same(bad_weather("wet", "rain", "snow"), bad_weather("wet", "rain", "fog"))


def test_a_range_means_its_limits_and_the_rest_what_it_leaves_out(demo):
    def aged(name, below, value):
        return rule(grouped(demo.at("person"), "age", "rest", **{name: {"below": below}}), f"age={value}")

    assert is_the_same(aged("young", 25, "young"), aged("junior", 25, "junior"))
    assert is_the_same(aged("young", 25, "rest"), aged("junior", 25, "rest"))
    assert not is_the_same(aged("young", 25, "young"), aged("young", 30, "young"))
    assert not is_the_same(aged("young", 25, "rest"), aged("young", 30, "rest"))
    assert not is_the_same(aged("young", 25, "rest"), aged("young", 25, "young"))


def test_a_spot_may_move_a_few_metres_or_change_its_name(demo):
    assert is_the_same(rule(demo, place=place(0)), rule(demo, place=place(8, name="High Street")))
    assert is_the_same(spot_claim(demo, place(0)), spot_claim(demo, place(-24)))


def test_claims_of_another_spot_scope_level_or_direction_are_apart(demo):
    people = demo.at("person")
    claims = [
        rule(demo),
        rule(demo, then="severity=fatal"),
        rule(demo, "severity=serious", then="weather=rain"),
        rule(people),
        rule(people, then="crash_severity=serious"),
        rule(select(demo.version, where=["road_user=cyclist"])),
        rule(select(demo.version, where=["year=2020"])),
        *(rule(demo, place=where) for where in (place(0), place(30), place(100), place(0, 200))),
        spot_claim(demo, place(0)),
    ]
    assert [sum(is_the_same(a, b) for b in claims) for a in claims] == [1] * len(claims)


def test_a_clustering_saved_over_another_is_another_field(demo):
    first, second = (replace(demo.version, saved_fields=(SavedField("kind", ("1", "2"), d),)) for d in ("aa", "bb"))
    old, new = (Term.of(Condition(Selection(version).variable("kind"), ("1",))) for version in (first, second))
    assert old.meaning() != new.meaning()
    assert old.on(first).values == ("1",)
    with pytest.raises(MissingDataError, match="no longer has the same field"):
        old.on(second)


def test_a_rule_among_listed_crashes_cannot_pass_for_one_about_all(demo):
    with pytest.raises(ChoiceError, match="no place or scope"):
        rule(demo.among([1, 2, 3]))
