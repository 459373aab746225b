import json

import pytest

import blackspot
from blackspot.errors import ChoiceError
from blackspot.report.briefing import briefing
from blackspot.report.document import Beside, Sticks, Table
from blackspot.report.internal import MARKING, internal_report_on
from blackspot.report.public_sheet import report_on_site
from blackspot.report.rendering import as_html, as_json, as_pdf
from blackspot.sites import drawing
from blackspot.sites.crash_list import ListedCrash
from blackspot.sites.kept import add_note, keep_site
from blackspot.spots.screening.ranking import Listing
from blackspot.store import audit
from blackspot.workflows.shared_briefing import Brief
from tests.sites.cases import crashes, typed


@pytest.fixture
def town(dataset):
    """The first crash in the file is the latest, and kills one person and slightly injures two."""
    unhurt = {"killed": 0, "seriously_injured": 0}
    rows = crashes(
        1, 0, **unhurt | {"killed": 1}, slightly_injured=2, severity="fatal", date="2021-12-31", time="09:00"
    )
    rows += crashes(5, 0, **unhurt, slightly_injured=1, date="2020-01-01", time="23:10")
    rows += crashes(3, 900, **unhurt, slightly_injured=1, time="12:00")
    return dataset(rows, name="town")


def tables(blocks):
    for block in blocks:
        if isinstance(block, Beside):
            yield from tables(own for column in block.columns for own in column)
        elif isinstance(block, Table):
            yield block


def words(report):
    return json.dumps(as_json(report), ensure_ascii=False)


def test_it_lists_each_crash_and_counts_the_people_hurt(workspace, town):
    report = internal_report_on(workspace, town, Listing(), "1")
    history, *_, sticks, listed = tables(report.sections[0].blocks)
    assert {row[0]: row[1:] for row in history.rows} == {
        "Fatal": ("0", "1", "1"),
        "Slight": ("5", "2", "7"),
        "All casualties": ("5", "3", "8"),
        "Crashes": ("5", "1", "6"),
    }
    assert listed.rows[-1] == ("c0", "2021-12-31", "Fri 09:00", "Fatal", "1 killed; 2 slight")
    assert isinstance(sticks, Sticks)
    assert list(sticks.header[1:]) == [row[0] for row in listed.rows] == ["c1", "c2", "c3", "c4", "c5", "c0"]
    assert "between 23:00 and 02:00, when 5 of 6 crashes" in words(report)
    assert report.marking == MARKING


def test_sticks_show_where_vehicles_were_heading(workspace, dataset):
    vehicles = [("north", "going_ahead"), ("south", "turning_right"), ("", "parked")]
    rows = [
        crash | {"crash_id": f"c{i}", "direction_from": side, "manoeuvre": manoeuvre}
        for i, crash in enumerate(crashes(3, 0))
        for side, manoeuvre in vehicles
    ]
    report = internal_report_on(workspace, dataset(rows, rows_are="vehicle"), Listing(), "1")
    sticks = next(own for own in tables(report.sections[0].blocks) if isinstance(own, Sticks))
    assert [row[1] for row in sticks.rows if row[0] in ("Vehicle 1", "Vehicle 2", "Vehicle 3")] == ["↓", "↑R", "P"]


def test_notes_and_crashes_are_in_no_public_document(workspace, town):
    text = "<b>Hedge</b> #panic() $x$"
    blackspot.load("town").add_site_note(1, text)
    internal = internal_report_on(workspace, town, Listing(), None)
    assert (text in words(internal), len(internal.sections)) == (True, 3)
    assert b"&lt;b&gt;Hedge" in as_html(internal)
    assert as_pdf(internal).startswith(b"%PDF")
    for public in (report_on_site(workspace, town, Brief(), "1"), briefing(workspace, town, Brief())):
        assert not any(secret in words(public) for secret in ("Hedge", '"c0"', MARKING))


def test_it_says_what_is_missing(workspace, dataset):
    bare = dataset([{"longitude": -1.5, "latitude": 53.8}] * 3)
    said = words(internal_report_on(workspace, bare, Listing(), "1"))
    assert all(own in said for own in ("no dates", "no street data", "severity, surface, time, who was hurt"))
    empty = keep_site(workspace, bare.version.dataset, "Empty", [drawing.disc(bare.version, typed((500, 0)), 50)])
    add_note(workspace, bare.version.dataset, empty, "Residents complain")
    report = internal_report_on(workspace, bare, Listing(), "Empty")
    assert all(own in words(report) for own in ("With no crashes", "Checklist", "Residents complain"))
    assert as_pdf(report).startswith(b"%PDF")


def test_the_api_logs_the_report_and_deletes_notes(workspace, town, tmp_path):
    opened = blackspot.load("town")
    opened.site_report(2).save(tmp_path / "site.html")
    assert "internal site report" in audit.events(workspace, action="export")[0].detail
    for text in ("one", "two"):
        opened.add_site_note(2, text)
    assert opened.delete_site_note(2, 1).to_frame()["text"].tolist() == ["two"]
    with pytest.raises(ChoiceError, match="no note 2"):
        opened.delete_site_note(2, 2)
    with pytest.raises(ChoiceError, match="from 1 to 20"):
        opened.site_report(sheets=21)


@pytest.mark.parametrize(
    ("conflict", "movement", "said"),
    [
        ("Pedestrian", "Crossing from the nearside", "Pedestrian: crossing from the nearside"),
        ("Turn across traffic", "Turning vehicle", "Turn across traffic"),
        ("Parked vehicle", "Parked vehicle or its door", "Parked vehicle or its door"),
        ("Other", "Hit by a reversing vehicle", "Hit by a reversing vehicle"),
        ("Rear-end", "", "Rear-end"),
    ],
)
def test_a_listed_crash_says_how_it_happened_once(conflict, movement, said):
    assert ListedCrash({"conflict": conflict, "movement": movement}, "", "").how == said


def test_with_no_streets_the_layout_is_that_of_the_records_and_pedestrians_have_one_row(workspace, dataset):
    rows = crashes(6, 0, junction="Roundabout", area="Mill", collision_type="Pedestrian", involves_pedestrian="yes")
    rows += crashes(5, 0, junction="Roundabout", area="Mill", collision_type="Rear end", involves_pedestrian="no")
    report = internal_report_on(workspace, dataset(rows, name="town"), Listing(), "1")
    found = list(tables(report.sections[0].blocks))
    assert ("Junction", "Roundabout") in [tuple(row) for table in found for row in table.rows]
    [sticks] = [table for table in found if isinstance(table, Sticks)]
    assert [row[0] for row in sticks.rows if "edestrian" in row[0]] == ["Involves a pedestrian (6)"]
    assert "Conflict: Rear-end (5)" in [row[0] for row in sticks.rows]
