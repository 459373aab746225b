"""Small numbers of people are planted, and then looked for in all that the briefing says."""

import re
from dataclasses import replace

import numpy as np
import pytest

from blackspot.cluster.saved import SavedCategoryClusters
from blackspot.errors import MissingDataError
from blackspot.records.grouping import Group, GroupedField, Grouping
from blackspot.report.briefing import briefing
from blackspot.report.document import Table, Tiles
from blackspot.report.figures import Columns, Week
from blackspot.report.map_names import place_names
from blackspot.report.maps import shown_heat
from blackspot.report.public_sheet import site_report
from blackspot.report.scope import Scope
from blackspot.report.sections.registry import SECTIONS
from blackspot.saved_fields import save_field, with_saved_fields
from blackspot.sites.sheet import site_sheet
from blackspot.spots.find import find_spots
from blackspot.workflows.heat.panels import COUNT
from blackspot.workflows.heat.styles import Smooth
from blackspot.workflows.shared_briefing import Brief
from tests.report.reading import blocks, section, words

BY_AGE = Grouping(
    name="by age",
    fields={"cause": GroupedField(source="casualty_under_18", groups=(Group(name="Youth", values=("yes",)),))},
)


def people(children):
    """30 crashes at a school, of which `children` hurt a girl, and 300 of men strung out along a road."""
    rows = []
    for i in range(330):
        child, place = i < children, 53.8 if i < 30 else 53.81 + i // 6 / 300
        rows.append(
            {
                "crash_id": f"REF{i}",
                "date": f"{2019 + i % 3}-{1 + i % 12:02}-{1 + i % 28:02}",
                "time": "08:15",
                "latitude": place,
                "longitude": -1.5,
                "person_severity": "serious" if child or i % 2 else "slight",
                "age": 9 if child else (25, 45, 70)[i % 3],
                "sex": "female" if child else "male",
                "casualty_class": "pedestrian",
            }
        )
    return rows


@pytest.fixture
def school(dataset):
    return lambda children: dataset(people(children), rows_are="person")


def test_four_girls_are_nowhere_to_be_found(workspace, school):
    report = briefing(workspace, school(4), Brief(sheets=1))
    tables = {table.header[0]: table.rows for table in blocks(section(report, "people").blocks, Table)}
    assert "Person's sex" not in tables
    assert "Withheld altogether: person's sex." in words(report)
    ages = {row[0]: row[1:] for row in tables["Person's age group"]}
    assert ages["Under 18"] == ages["56 and over"] == ("withheld", "withheld")
    assert ages["18-35"] == ("54", "54")
    assert not re.search("female|casualty under 18|children|REF\\d|20(19|20|21)-\\d\\d-\\d\\d", words(report), re.I)


def test_a_site_s_pattern_and_measure_about_children_carry_no_number(workspace, school):
    sheet = section(briefing(workspace, school(13), Brief(sheets=1, sections=("sites",))), "site")
    said = repr(sheet.blocks)
    assert re.search(r"Unusually many crashes here involved a (female casualty|casualty under 18)", said)
    assert "Children and young people hurt\\nNumber withheld" in said
    assert "13 of" not in said
    assert not any("13" in row for table in blocks(sheet.blocks, Table) for row in table.rows)


def test_a_clue_that_a_grouping_made_of_age_is_not_given_to_patrols(workspace, school):
    crashes, brief = school(13), Brief(sections=("patrol",))
    assert "Look for" in words(briefing(workspace, crashes, brief))
    assert "Look for" not in words(briefing(workspace, replace(crashes, grouping=BY_AGE), brief))


@pytest.mark.parametrize("name, value", [("sex", "female"), ("age_band", "under_18"), ("cause", "Youth")])
def test_under_a_filter_on_people_every_count_is_protected(workspace, school, name, value):
    """The 13 crashes are at one site, 5, 4 and 4 in the three years, and 7 on weekdays."""
    report = briefing(
        workspace, replace(school(13), grouping=BY_AGE).where(name, value), Brief(sections=tuple(SECTIONS))
    )
    assert [own.name for own in report.sections] == ["summary", "people", "map", "patrol", "about"]
    assert [row[-1] for row in section(report, "patrol").blocks[0].rows] == ["6"]
    everything = [block for own in report.sections for block in own.blocks]
    assert [tiles.tiles for tiles in blocks(everything, Tiles)] == [(("13", "crashes"),)]
    assert not list(blocks(everything, Columns | Week))
    assert "rows read" not in words(report)


def test_a_year_that_the_total_would_give_away_is_withheld_too(workspace, dataset):
    years = {2018: 9, 2019: 2, 2020: 20, 2021: 30}
    rows = [{"year": year, "sex": "female", "severity": "slight"} for year, n in years.items() for _ in range(n)]
    report = briefing(workspace, dataset(rows).where("sex", "female"), Brief(sections=("trend",)))
    assert next(blocks(section(report, "trend").blocks, Columns)).bars[0].values == (None, None, 20, 30)
    assert "2018" not in section(report, "trend").finding


@pytest.mark.parametrize("variable, guarded", [("casualty_female", True), ("ksi", False)])
def test_a_saved_clustering_is_as_personal_as_its_variables(workspace, school, variable, guarded):
    crashes = school(13)
    model = {"method": "kmodes", "codes": {variable: {"no": 0, "yes": 1}}, "modes": ((0,), (1,)), "of_fitted": (0, 1)}
    saved = SavedCategoryClusters(
        made_from={}, grouping=None, variables_grouping=None, conditions=(), names=("A", "B"), **model
    )
    save_field(workspace, crashes.version, "kind", saved)
    crashes = replace(crashes, version=with_saved_fields(workspace, crashes.version))
    assert Scope.of(workspace, crashes.where("kind", "B")).is_sensitive == guarded


def test_a_spot_of_three_girls_has_no_sheet_to_say_where_they_were_hurt(workspace, school):
    listed = find_spots(school(3).where("sex", "female"))
    with pytest.raises(MissingDataError, match="needs 5 crashes"):
        site_report(workspace, site_sheet(workspace, listed, listed.spots[0]))


def test_a_road_is_named_on_a_map_only_where_five_of_its_crashes_lie_together(dataset):
    rows = [{"road_name": "A1", "latitude": 53.81 + i / 1e4, "longitude": -1.59} for i in range(5)]
    rows += [{"road_name": "B2", "latitude": y, "longitude": -1.51} for y in [53.81] * 4 + [53.89] * 4]
    [label] = place_names(dataset(rows).version, (-1.6, 53.8, -1.5, 53.9))
    assert (label.text, label.longitude, label.latitude) == ("A1", -1.59, 53.8102)


def test_a_filter_on_references_does_not_print_them(workspace, school):
    assert "REF" not in words(briefing(workspace, school(4).where("crash_id", *(f"REF{i}" for i in range(6))), Brief()))


def test_a_few_days_have_no_chart_that_would_date_their_crashes(workspace, dataset):
    rows = [
        {"date": f"2020-03-0{day}", "time": f"1{day}:00", "weather": ("rain", "fine")[day % 2]} for day in range(1, 8)
    ]
    assert not list(blocks(section(briefing(workspace, dataset(rows), Brief()), "circumstances").blocks, Week))


@pytest.mark.parametrize("latitude", [35.0, 59.0])
def test_four_crashes_at_one_point_leave_no_mark_on_a_map_and_five_do(dataset, latitude):
    crashes = dataset([{"latitude": latitude, "longitude": 10.0}] * 4 + [{"latitude": latitude, "longitude": 14.0}] * 5)
    style = Smooth((9.0, 34.0, 15.0, 60.0), 10_000)
    columns = np.flatnonzero(shown_heat(style.measure(crashes, COUNT).values, style).any(axis=0))
    assert len(columns) and np.allclose(style.pixels().longitude(columns + 0.5), 14, atol=0.15)
