"""Streets and names on maps, in a town that is drawn in metres."""

import json
import re
from itertools import combinations

import numpy as np
import pytest
import shapely
from shapely import affinity

from blackspot.charts.letters import letter_by_letter
from blackspot.charts.maps import Backdrop, deck
from blackspot.geo.boxes import box_around, sides_m
from blackspot.geo.mercator import View
from blackspot.layers.map_labels import LETTER_PX, Lettering, text_px
from blackspot.layers.street_map import grade_of, street_map
from blackspot.records.selection import Selection
from blackspot.report.briefing import briefing
from blackspot.report.drawing import svg
from blackspot.report.figures import Map
from blackspot.report.maps import site_map
from blackspot.report.rendering import as_html, as_pdf, as_slides
from blackspot.sites.site import Part
from blackspot.spots.extents import Circle
from blackspot.store.export import about
from blackspot.workflows.shared_briefing import Brief
from tests.layers.drawn import added, at, geojson, line
from tests.report.reading import blocks, section

CREDIT, CENTRE = "© OpenStreetMap contributors", (-1.55, 53.8)
ODD = "@@#Äö <b>$x$"
STREETS = geojson(
    line((-3000, 0), (0, 0), (3000, 0), osm_id="1", name="High Street", ref="A1", highway="primary"),
    line((-300, -300), (0, 0), (300, 300), osm_id="2", name="Οδός Λήδρας", highway="residential"),
    line((-60, 0), (-60, 300), osm_id="3", name=ODD, highway="residential"),
    line((70, -900), (70, 900), osm_id="4", ref="M9", highway="motorway", bridge="yes"),
    line((-30, 0), (-30, -40), osm_id="5", highway="service"),
)


@pytest.fixture
def crashes(dataset):
    return dataset([at(0, 0, severity="slight")] * 9 + [at(x, x / 2, severity="slight") for x in (-2500, 2500)])


@pytest.fixture
def town(workspace, crashes):
    return added(workspace, crashes, STREETS)


def test_classes_are_graded_in_openstreetmaps_words_and_a_councils():
    classes = ("motorway_link", "trunk", "A Road", "B Road", "tertiary", "unclassified", "", "service")
    assert [grade_of(own) for own in classes] == [0, 1, 1, 2, 3, 4, 4, 5]


def test_detail_goes_with_the_scale_and_a_bridge_is_drawn_last(town):
    def drawn(metres_a_px):
        return [(own.grade, own.level) for own in street_map(town, box_around(*CENTRE, 500), metres_a_px, 99).strokes]

    assert drawn(0.5) == [(5, 0), (4, 0), (1, 0), (0, 1)]
    assert drawn(10) == [(4, 0), (1, 0), (0, 0)]
    assert drawn(200) == [(1, 0), (0, 0)]
    assert street_map(town, box_around(10, 50, 500), 1, 99) is None


def test_a_name_lies_along_its_street(town):
    lettering = Lettering(view := View.fitting(box_around(*CENTRE, 150), (600, 600)))
    lettering.add_map(street_map(town, view.box, view.metres_a_px, 99), 20)
    angles = {own.text: abs(own.angle) for own in lettering.labels}
    assert angles == pytest.approx({"High Street (A1)": 0, "Οδός Λήδρας": 45, ODD: 90, "M9": 90}, abs=0.5)


@pytest.mark.parametrize("seed", range(3))
def test_names_meet_neither_each_other_nor_a_marker(workspace, crashes, seed):
    ends = np.random.default_rng(seed).uniform(-400, 400, (60, 2, 2))
    version = added(workspace, crashes, geojson(*(line(*own, name=f"Street {i}") for i, own in enumerate(ends))))
    lettering = Lettering(view := View.fitting(box_around(*CENTRE, 300), (400, 400)))
    lettering.reserve((200, 200), 40, 40)
    lettering.add_map(street_map(version, view.box, view.metres_a_px, 999), 99)
    shapes = [shapely.box(180, 180, 220, 220)]
    for own in lettering.labels:
        [(x, y)], half = view.pixels((own.longitude, own.latitude)), text_px(own.text) / 2
        shapes.append(affinity.rotate(shapely.box(x - half, y - LETTER_PX / 2, x + half, y + LETTER_PX / 2), own.angle))
    assert len(shapes) > 15
    assert not any(a.intersects(b) for a, b in combinations(shapes, 2))


def test_a_page_has_the_side_streets_of_the_chosen_spot_for_when_it_is_zoomed_in(town):
    def sent(*markers):
        return json.loads(deck(Backdrop(box_around(*CENTRE, 40_000), "off", town, markers), [], (400, 300)).to_json())

    def names(spec):
        return {row["t"]: row for layer in spec["layers"] if layer["@@type"] == "TextLayer" for row in layer["data"]}

    assert "Οδός Λήδρας" not in names(sent())
    assert {"Οδός Λήδρας", f" {ODD}"} <= set(names(spec := sent(CENTRE)))
    assert names(spec)["Οδός Λήδρας"]["h"] < 3000  # metres, which at first are 12 pixels: far under any cut-off
    assert {layer["characterSet"] for layer in spec["layers"] if layer["@@type"] == "TextLayer"} == {"auto"}
    assert spec["description"] == CREDIT


def test_scripts_that_run_from_the_right_are_joined_and_turned_for_the_page():
    beh = "\N{ARABIC LETTER BEH}"
    assert letter_by_letter(f"{beh * 3} 15") == "15 \ufe90\ufe92\ufe91"  # final, medial, initial
    assert letter_by_letter("\u05d0\u05d1 (A1)") == "(A1) \u05d1\u05d0"
    assert letter_by_letter("To\u0308o\u0308lo\u0308") == "Töölö"
    assert letter_by_letter("मार्ग") == ""


def test_a_junctions_plan_is_at_its_own_scale_with_streets_or_without(workspace, crashes, town):
    for selection in (crashes, Selection(town)):
        report = briefing(workspace, selection, Brief(sections=("sites",), sheets=1, method="coverage", radius_m=50))
        [plan] = blocks(section(report, "site").blocks, Map)
        assert 150 <= min(sides_m(plan.view.box, 53.8)) <= 250
        assert sides_m(plan.locator.frame, 53.8)[0] == pytest.approx(3000, rel=0.01)
        assert (plan.heat is None) == (selection is not crashes)
    assert {"High Street (A1)", "Οδός Λήδρας", CREDIT, "100 m", "N"} <= set(re.findall('label="(.*?)"', svg(plan)))
    assert "<b>" not in svg(plan)
    assert as_pdf(report).startswith(b"%PDF")


def test_a_plan_without_streets_shows_nothing_of_four_crashes(dataset):
    part = Part(longitude=CENTRE[0], latitude=CENTRE[1], radius_m=50, extent=Circle(*CENTRE, 50))
    assert site_map(dataset([at(0, 0)] * 4).version, (part,), (84, 80)).heat is None
    assert site_map(dataset([at(0, 0)] * 8).version, (part,), (84, 80)).heat


def test_documents_and_downloads_credit_the_streets_only_if_there_are_any(workspace, crashes, town):
    for selection, expected in ((crashes, False), (Selection(town), True)):
        report = briefing(workspace, selection, Brief(sections=("sites",), sheets=0))
        assert [CREDIT in form(report).decode() for form in (as_html, as_slides)] == [expected] * 2
        assert (CREDIT in about(selection).values()) == expected


def test_the_demos_made_up_streets_are_credited_to_nobody(demo):
    assert demo.version.layer("roads")
    assert not demo.version.layer_credit
