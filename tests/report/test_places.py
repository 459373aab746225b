"""The map and the list of sites, on crashes that are planted at known places."""

from blackspot.report.briefing import briefing
from blackspot.report.document import Points, Table
from blackspot.report.drawing import svg
from blackspot.report.figures import Label, Map
from blackspot.report.rendering import as_pdf
from blackspot.workflows.shared_briefing import Brief
from tests.report.reading import blocks, pages, section, words
from tests.workflows.town import town

PLACES = Brief(sections=("map", "sites"), sheets=0)


def at(north_m, count=1):
    return [{"latitude": 53.8 + north_m / 111_300, "longitude": -1.5, "severity": "slight"}] * count


def test_a_site_is_not_called_the_worst_when_others_have_as_many(workspace, dataset):
    report = briefing(workspace, dataset(at(0, 8) + at(1000, 8) + at(2000, 6)), PLACES)
    assert "had the most crashes: 8, as many as 1 other site." in section(report, "sites").finding


def test_a_ranking_that_the_records_do_not_allow_is_given_as_the_reason(workspace, dataset):
    report = briefing(workspace, dataset(town()), PLACES.changed(rank_by="rate"))
    assert "“The worst sites” needs records that can be ranked by rate against critical rate." in words(report)


def test_thinly_spread_crashes_get_a_wider_radius_unless_one_is_chosen(workspace, dataset):
    """Ten stretches have five crashes, 100 m apart."""
    crashes = dataset([row for stretch in range(10) for i in range(5) for row in at(5000 * stretch + 100 * i)])
    report = briefing(workspace, crashes, PLACES)
    assert [row[-1] for row in next(blocks(section(report, "sites").blocks, Table)).rows] == ["5"] * 10
    assert "radius 250 m" in report.made_from["sites"]
    assert "5 within 250 m" in section(report, "sites").finding
    assert "sites" not in briefing(workspace, crashes, PLACES.changed(radius_m=50)).made_from["sections"]


def test_crowded_sites_are_numbered_on_a_close_up_and_the_far_one_on_the_whole_map(workspace, dataset):
    rows = [row for i in range(4) for row in at(300 * i, 20 - i)] + at(20_000, 6)
    whole, close = blocks(section(briefing(workspace, dataset(rows), PLACES), "map").blocks, Map)
    assert [marker.text for marker in whole.markers] == ["5"]
    assert all(close.frame[1] < marker.latitude < close.frame[3] for marker in close.markers[:4])
    assert close.frame[3] - close.frame[1] < (whole.frame[3] - whole.frame[1]) / 10


def test_a_bare_map_has_coordinates_and_no_name_that_would_be_drawn_wrongly():
    names = {"Λευκωσία": 35.02, "شارع": 35.04, "中山路": 35.06}
    labels = tuple(Label(name, -0.05, latitude) for name, latitude in names.items())
    drawn = svg(Map("", (-0.1, 35.0, 0.0, 35.1), (174, 128), names=labels))
    assert [name in drawn for name in names] == [True, True, False]
    assert "35.04°N" in drawn
    assert "0.05°W" in drawn


def test_sites_between_kilometre_posts_have_sheets_and_no_map(workspace, dataset):
    rows = [{"road_name": "N1", "kilometre_post": 3.2, "year": 2020 + i % 3, "severity": "slight"} for i in range(9)]
    report = briefing(workspace, dataset(rows), PLACES.changed(sheets=1))
    assert [own.name for own in report.sections] == ["summary", "sites", "site", "about"]
    assert "circle" not in repr(section(report, "sites"))
    assert pages(as_pdf(report)) == 3


def test_the_first_findings_come_before_any_site_is_looked_for(workspace, dataset):
    seen = []
    report = briefing(workspace, dataset(town()), Brief(sections=("sites", "trend"), sheets=0), seen.append)
    sites = section(report, "sites").finding
    assert [any(sites in points.items for points in blocks(own.blocks, Points)) for own in seen] == [False, True]
