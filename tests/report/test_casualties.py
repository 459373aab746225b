"""Casualties on maps, at black spots and in documents, with one coach crash among ordinary ones."""

from dataclasses import astuple

import pytest

from blackspot.records.weights import SeverityWeights
from blackspot.report.briefing import briefing
from blackspot.report.maps import overview
from blackspot.report.rendering import as_json
from blackspot.report.scope import Scope
from blackspot.report.sections.people import people_section
from blackspot.sites.sheet import site_sheet
from blackspot.spots.screening.ranking import Listing, screen
from blackspot.spots.screening.table import screened_rows
from blackspot.store.selecting import select
from blackspot.workflows.heat.panels import SEVERE_ONLY, Look, heat_maps
from blackspot.workflows.shared_briefing import Brief


@pytest.fixture
def town(dataset):
    """Twelve crashes each hurt a child on foot and kill a driver. Elsewhere two crashes hurt 20 children and one."""

    def person(crash, latitude, age, role, severity):
        place = {"latitude": latitude, "longitude": -1.5, "date": f"{2020 + crash % 2}-03-03", "time": "08:30"}
        return {"crash_id": f"c{crash}", **place, "age": age, "casualty_class": role, "person_severity": severity}

    rows = [person(n, 53.8, 9, "pedestrian", "serious" if n < 6 else "slight") for n in range(12)]
    rows += [person(n, 53.8, 40, "driver", "fatal") for n in range(12)]
    rows += [person(20, 53.85, 9, "passenger", "slight")] * 19 + [person(20, 53.85, 9, "passenger", "fatal")]
    rows += [person(21, 53.85, 9, "passenger", "slight")]
    rows = [row | {"person_ref": number} for number, row in enumerate(rows)]
    return dataset(rows, rows_are="person").version


@pytest.fixture
def children(town):
    return select(town, where=["age=0..15"], count="casualties")


@pytest.mark.parametrize("style", ["heat", "hexagons", "points"])
def test_a_heat_map_weighs_each_matching_casualty_by_their_own_severity(children, style):
    for look, hour, people, crashes in (
        (Look(style), None, 33, 14),
        (Look(style), 8, 33, 14),
        (Look(style, SEVERE_ONLY), None, 7, 7),
        (Look(style, SeverityWeights(10, 3, 1)), None, 10 + 6 * 3 + 26, 14),
    ):
        found = heat_maps((children,), look, hour)
        [panel] = found.panels
        assert (panel.tally.weight, panel.tally.mapped) == (people, crashes)
        assert panel.table.filter(like="casualties").to_numpy().sum() == people
        assert "casualties" in found.unit.lower()


def test_a_coach_crash_shows_in_the_ranking_by_casualties(children):
    coach, crossing = screened_rows(screen(children, Listing(rank_by="casualties")))
    keys = ("crashes", "casualties", "killed", "seriously_injured", "slightly_injured", "most_in_one_crash")
    assert [coach[key] for key in keys] == [2, 21, 1, 0, 20, 20]
    assert [crossing[key] for key in keys] == [12, 12, 0, 6, 6, 1]
    assert (coach["rank_low"], coach["rank_high"]) == (1, 2)


def test_a_site_counts_its_casualties_by_year(workspace, town):
    found = screen(select(town, count="casualties"), Listing()).spot_list
    sheet = site_sheet(workspace, found, found.spots[0])
    assert "with 24 casualties: 12 killed, 6 seriously injured and 6 slightly injured" in sheet.sentence
    assert [(year.crashes, year.ksi) for year in sheet.history.years] == [(12, 9), (12, 9)]
    assert sheet.history.crashes == 12


def test_a_printed_map_has_no_colour_for_many_people_in_few_crashes(town):
    at_the_crossing = overview(select(town, where=["casualty_class=pedestrian"], count="casualties")).map.heat
    assert overview(select(town, where=["casualty_class=passenger"], count="casualties")).map.heat is None
    assert at_the_crossing.unit == "Casualties per km²"


def tiles_of(report):
    return astuple(report.sections[0].blocks[0])[0]


def test_a_briefing_counts_the_matching_people(workspace, children, town):
    report = briefing(workspace, children, Brief())
    text = str(as_json(report))
    assert "casualties, in 14 crashes" in text
    assert "people killed" not in text  # one child died, in one crash
    assert ("7", "killed or seriously injured") in tiles_of(report)
    on_foot = briefing(workspace, select(town, where=["casualty_class=pedestrian"]), Brief())
    assert {("6", "people killed or seriously injured"), ("0", "people killed")} <= set(tiles_of(on_foot))


@pytest.mark.parametrize(("pedestrians", "is_named"), [(30, True), (10, False)])
def test_the_largest_group_is_named_only_if_it_outnumbers_all_that_are_withheld(dataset, pedestrians, is_named):
    users = [("pedestrian", "car")] * pedestrians + [("driver", "bicycle")] * 2 + [("passenger", "car")] * 9
    rows = [
        {"crash_id": f"c{i}", "date": "2020-06-15", "person_severity": "slight", "age": 9}
        | {"casualty_class": role, "vehicle_type": vehicle}
        for i, (role, vehicle) in enumerate(users)
    ]
    children = dataset(rows, rows_are="person").having("age", "0..15")
    assert ("73% were pedestrians" in people_section(Scope(children, frozenset())).finding) == is_named
    assert bool(people_section(Scope(children, frozenset())).finding) == is_named
