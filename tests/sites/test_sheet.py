from datetime import date

import plotly.graph_objects as go
import pytest

from blackspot.charts.site import history_chart, scheme_chart, stick_chart
from blackspot.errors import ChoiceError
from blackspot.review.claims import Place, pattern_claim
from blackspot.review.queue import send
from blackspot.sites import drawing
from blackspot.sites.countermeasures import (
    Countermeasure,
    countermeasures,
    restore_countermeasures,
    save_countermeasures,
)
from blackspot.sites.kept import keep_site, merge_sites
from blackspot.sites.sheet import site_sheet, site_sheets
from blackspot.sites.site import Part
from blackspot.spots.find import find_spots
from blackspot.spots.patterns import find_patterns
from tests.sites.cases import crashes, typed


@pytest.fixture
def town(dataset):
    """The worst spot has 30 crashes, 20 of them after dark. Six other roundabouts and three crossroads have 24 each,
    two after dark. Their ward has 144 of those crashes, half in each year."""
    own = {"junction": "Roundabout", "area": "Mill"}
    rows = crashes(20, 0, **own, light="dark_lit", date="2020-03-02", time="22:10")
    rows += crashes(9, 0, **own, light="daylight", date="2021-03-02", time="09:00")
    rows += crashes(1, 0, **own, date="2021-12-31", time="08:00", severity="fatal")
    for i in range(1, 10):
        other = own if i <= 6 else {"junction": "Crossroads", "area": "Park"}
        for month in range(1, 13):
            for year in (2020, 2021):
                light = "dark_lit" if month == 1 else "daylight"
                rows += crashes(1, 1000 * i, **other, light=light, date=f"{year}-{month:02}-{3 * i - 2:02}")
    return dataset(rows, name="town")


def test_the_sheet_of_a_planted_site(workspace, town):
    listed = find_spots(town)
    sheet = site_sheet(workspace, listed, listed.spots[0])
    assert sheet.sentence.startswith("2020-2021: 30 crashes within 50 m of 53.")
    assert sheet.history.area == "Mill"
    assert [(y.year, y.crashes, y.ksi, y.area_crashes, y.on_trend) for y in sheet.history.years] == [
        (2020, 20, 0, 72, 15),
        (2021, 10, 1, 72, 15),
    ]
    assert sheet.history.sentence == "10 in 2021, against 20 in 2020. Crashes in the rest of Mill did not change."
    assert (sheet.reference_sites.sites, sheet.reference_sites.crashes, sheet.reference_sites.alike) == (
        6,
        144,
        (("Junction", "Roundabout"),),
    )
    [dark] = [row for row in sheet.profile.rows if row.label == "After dark"]
    assert (dark.share_here, dark.share_elsewhere) == (20 / 30, 12 / 144)
    [dark] = [own for own in sheet.diagnosis.estimates if own.kind.key == "dark"]
    assert (dark.crashes, dark.recorded, dark.spot_crashes, dark.usual_share) == (20, 29, 30, 38 / 245)
    assert sheet.findings[0].sentence.startswith("20 of 30 crashes happened after dark (it is recorded for 29).")
    assert not site_sheet(workspace, listed, listed.spots[1]).findings

    row = [row.label for row in sheet.stick_diagram.rows].index("After dark")
    assert [stick.marks[row] for stick in sheet.stick_diagram.sticks] == [True] * 20 + [False] * 9 + [None]
    assert sheet.stick_diagram.sorted_by("Severity").sticks[0].when == "2021-12-31 08:00"
    assert [stick.hour for stick in sheet.stick_diagram.sorted_by("Time of day").sticks] == [8] + [9] * 9 + [22] * 20
    for figure in (stick_chart(sheet.stick_diagram), history_chart(sheet.history, "Fatal or serious", [2021], 2021.2)):
        assert go.Figure(figure.to_dict()).data  # validates every property


def test_patterns_are_those_of_the_list_with_their_status(workspace, town):
    listed = find_spots(town)
    spot, patterns = listed.spots[0], [pattern for pattern in find_patterns(listed) if pattern.spot == 1]
    site = keep_site(workspace, "town", "Mill Lane", [Part.of(spot)])
    send(workspace, town.version, [pattern_claim(town, patterns[0], Place.of(spot, ""))])
    sheet = site_sheet(workspace, listed, "mill lane")
    for same in (site_sheet(workspace, listed, spot), site_sheets(workspace, listed, listed.spots)[0]):
        assert same == sheet
        for name in ("patterns", "stick_diagram", "reference_sites", "profile"):
            assert getattr(same, name) == getattr(sheet, name)
    assert [own.pattern for own in sheet.patterns] == patterns
    assert [own.status for own in sheet.patterns] == ["waiting"] + [None] * (len(patterns) - 1)

    merge_sites(workspace, "town", site, [], [drawing.corridor(town.version, typed((0, 0), (1100, 0)), 20)])
    merged = site_sheet(workspace, listed, "Mill Lane")
    assert (merged.spot.crashes, merged.rank, merged.reference_sites.sites) == (54, None, 5)
    assert "2 spots share crashes with it" in merged.pattern_note
    assert site_sheet(workspace, listed, spot).spot == spot


def test_a_corridor_says_what_it_shares_with_a_junction_and_caps_its_sticks(workspace, town):
    keep_site(workspace, "town", "Junction", [drawing.disc(town.version, typed((0, 0)), 50)])
    road = drawing.corridor(town.version, typed((-100, 0), (3100, 0)), 40)
    keep_site(workspace, "town", "Road", [road], scheme_date=date(2021, 1, 1))
    sheet = site_sheet(workspace, find_spots(town), "Road")
    assert (sheet.spot.crashes, sheet.shared_with) == (102, (("Junction", 30),))
    assert [year.crashes for year in sheet.history.years] == [56, 46]
    assert (len(sheet.stick_diagram.sticks), sheet.stick_diagram.sticks[0].when[:7]) == (60, "2020-08")
    assert {row.label: row.crashes for row in sheet.stick_diagram.rows}["After dark"] == 26
    effect = sheet.effect
    assert (effect.before, effect.after, effect.comparison_before, effect.comparison_after) == (56, 46, 72, 72)
    assert go.Figure(scheme_chart(effect).to_dict()).data[0].x[::3] == (56, 46)
    assert effect.sentence.startswith("Crashes after the scheme, from 2021-01-01 to 2021-12-31: 46, against")
    later = site_sheet(workspace, find_spots(town.during(2021, 2021)), "Road")
    assert (later.spot.crashes, later.shared_with, later.history) == (46, (("Junction", 10),), sheet.history)


def test_a_stretch_between_posts_needs_no_coordinates_or_dates(workspace, dataset):
    posts = [3] * 5 + [4] * 3 + [9] * 2
    listed = find_spots(dataset([{"road_name": "A1", "kilometre_post": km} for km in posts], name="road"))
    site = keep_site(workspace, "road", "Hill", [Part.of(listed.spots[0])])
    merge_sites(workspace, "road", site, [], [Part.of(listed.spots[1])])
    sheet = site_sheet(workspace, listed, "Hill")
    assert (sheet.sentence, sheet.history, sheet.effect) == ("8 crashes in 2 merged parts.", None, None)


def test_pedestrians_hit_by_single_vehicles_say_nothing_about_running_off(workspace, dataset):
    rows = crashes(30, 0, vehicle_count=1, involves_pedestrian="yes")
    rows += crashes(20, 1000, vehicle_count=1, involves_pedestrian="no")
    rows += [row for i in range(2, 22) for row in crashes(10, 1000 * i, vehicle_count=2, involves_pedestrian="no")]
    listed = find_spots(dataset(rows))
    assert [
        [p.measure.problem for p in sheet.findings] for sheet in site_sheets(workspace, listed, listed.spots[:2])
    ] == [
        ["Pedestrians hit"],
        ["Single-vehicle crashes and running off the road"],
    ]


def test_two_users_edit_the_countermeasures_at_once(workspace, town):
    seen = countermeasures(workspace)
    added = Countermeasure(problem="By day", when="light=Daylight, dusk", consider="Shade")
    reworded = seen[1].changed(consider="A bridge")
    save_countermeasures(workspace, town, seen, [*seen[1:], added])
    save_countermeasures(workspace, town, seen, [seen[0], reworded, *seen[2:]])
    assert countermeasures(workspace) == (reworded, *seen[2:], added)
    for when, message in {
        "drak=yes": "no field of crashes “drak”",
        "dark=ja": "value of dark",
        "dark": "FIELD",
    }.items():
        with pytest.raises(ChoiceError, match=message):
            save_countermeasures(workspace, town, (), [added.changed(when=when)])
    restore_countermeasures(workspace)
    save_countermeasures(workspace, town, (), seen)  # every shipped row passes the checks on a user's
    assert countermeasures(workspace) == seen


def test_lorries_that_are_never_denied_are_a_share_of_all_crashes(dataset, workspace):
    rows = crashes(8, 0, involves_goods="yes") + crashes(22, 0, involves_goods="unknown")
    for east_m in range(1000, 8000, 1000):
        rows += crashes(1, east_m, involves_goods="yes") + crashes(19, east_m, involves_goods="unknown")
    listed = find_spots(dataset(rows))
    [goods] = site_sheet(workspace, listed, listed.spots[0]).diagnosis.estimates
    assert (goods.crashes, goods.recorded, goods.usual_share) == (8, 30, 15 / 170)


def test_one_year_has_no_line_of_trend(workspace, dataset):
    listed = find_spots(dataset(crashes(9, 0, date="2021-03-02") + crashes(4, 1000, date="2021-05-02")))
    figure = history_chart(site_sheet(workspace, listed, listed.spots[0]).history, None, [2021], None)
    assert [trace["type"] for trace in figure.to_dict()["data"]] == ["bar"]
