"""Spot N is one place in every command."""

import pytest

from tests.sites.cases import crashes, place


@pytest.fixture
def town(dataset):
    """By crashes the order is west, middle, east. The west's are all old, and only the east's are serious."""
    rows = crashes(30, 0, date="2010-03-01", road_class="Motorway", light="daylight")
    rows += crashes(20, 1000, road_class="A", light="daylight")
    rows += crashes(10, 2000, road_class="A", severity="serious", light="dark_lit")
    return dataset(rows, name="town")


@pytest.mark.parametrize(
    ("options", "rank", "east_m", "count"),
    [((), 2, 1000, 20), (("--rank-by", "ksi"), 1, 2000, 10), (("--no-motorways",), 2, 2000, 10)],
)
def test_commands_agree_on_a_rank(blackspot, town, options, rank, east_m, count):
    longitude = pytest.approx(place(east_m, 0)[0], abs=1e-4)
    spot = blackspot.json("spots", "town", *options)["spots"][rank - 1]
    assert (spot["longitude"], spot["crashes"]) == (longitude, count)
    sheet = blackspot.json("report", "town", "--site", rank, *options)
    finding = sheet["sections"][0]["finding"]
    assert finding.startswith(f"{count} crashes within") and finding.endswith(" (2010 and 2020).")
    rule = blackspot.json("rules", "town", "--spot", rank, "--if", "month=6", "--then", "year=2020", *options)
    assert rule["counts"][0] == count
    [site] = blackspot.json("sites", "town", "--add", "Kept", "--spot", rank, *options)["sites"]
    assert site["longitude"] == longitude


def test_patterns_and_warnings_follow_the_ranking(blackspot, town):
    options = ("--rank-by", "ksi", "--top", 1)
    patterns = blackspot.json("patterns", "town", *options)["patterns"]
    assert {(pattern["spot"], pattern["spot_crashes"]) for pattern in patterns} == {(1, 10)}
    published = blackspot.json("publish", "town", "--out", "site", "--weather", "off", "--rank-by", "ksi")
    assert (published["spots"], published["selection"]["rank_by"]) == (1, "ksi")
    assert "Warnings need circles" in blackspot("publish", "town", "--out", "site", "--method", "cells").stderr
