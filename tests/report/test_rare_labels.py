"""Labels that few crashes share are pooled in all that leaves the analyst's hands."""

import io

import openpyxl
import pytest

from blackspot.errors import ChoiceError
from blackspot.ingest.importer import import_files
from blackspot.patrol.crash_factors import look_for
from blackspot.patrol.plan import patrol_plan
from blackspot.patrol.shifts import with_shifts
from blackspot.records.selection import Condition, Selection
from blackspot.report.briefing import briefing
from blackspot.report.bulletin import bulletin
from blackspot.report.patrol_sheet import patrol_sheet
from blackspot.report.public_sheet import site_report
from blackspot.review.claims import rule_claim
from blackspot.review.queue import send
from blackspot.review.register import register
from blackspot.review.workbooks import expert_workbook, register_workbook
from blackspot.sites.sheet import site_sheet
from blackspot.spots.find import find_spots
from blackspot.store.counts import count_by, values_of
from blackspot.store.queries.arrays import points
from blackspot.store.queries.listing import first_records
from blackspot.workflows.shared_briefing import Brief, SharedBriefing, share_briefing
from tests.ingest.planted import MARK, crashes, name
from tests.report.reading import words

RARE = f"{name(0)} had a seizure"


def cause(i):
    """Four crashes at one place share a remark, and six others have one each."""
    return RARE if i in (0, 4, 8, 12) else f"{name(i)} fell ill" if 20 <= i < 26 else ["Drink", "Speed", "Glare"][i % 3]


@pytest.fixture
def town(workspace):
    own = {"Cause": cause, "Road name": lambda i: "Lone Lane" if i == 1 else "High Street"}
    return Selection(import_files(workspace, [crashes(400, own, rows_each=2)], "town"))


def claim(selection, label):
    condition, outcome = Condition(selection.variable("cause"), (label,)), selection.variable("severity")
    return rule_claim(selection, [condition], Condition(outcome, ("serious",)))


def test_labels_are_counted_by_crash_and_places_keep_their_names(town):
    pooled = town.for_outsiders()
    assert count_by(pooled, "cause").to_dict() == {"Drink": 130, "Glare": 130, "other": 10, "Speed": 130}
    assert count_by(pooled.at("person"), "cause")["other"] == 20
    assert values_of(pooled, "road_name") == ["High Street", "Lone Lane"]
    assert count_by(town, "cause")[RARE] == 4
    assert first_records(pooled, 1, ["cause"]).to_pylist() == [{"cause": RARE}]


def test_no_document_has_a_rare_label(workspace, town):
    spots = find_spots(town)
    told = words(briefing(workspace, town, Brief(sheets=4, all_years=True)))
    assert all(f'"{label}"' in told for label in ("Drink", "Speed", "Glare", "other"))
    others = [
        *(site_report(workspace, site_sheet(workspace, spots, spot)) for spot in spots.spots),
        bulletin(town).report,
        patrol_sheet(patrol_plan(with_shifts(workspace, town))),
        briefing(workspace, town.where("cause", RARE, "Drink"), Brief(sections=("trend",))),
    ]
    rare = town.where("cause", RARE)
    assert MARK not in told + "".join(map(words, others)) + look_for(rare, [points(rare).crashes])[0]


def test_a_rare_label_cannot_be_shared_or_sent(workspace, town):
    with pytest.raises(ChoiceError, match="only analysts"):
        share_briefing(workspace, SharedBriefing.of(town.where("cause", RARE, "Drink"), Brief()))
    with pytest.raises(ChoiceError, match="only analysts"):
        send(workspace, town.version, [claim(town, RARE)])


def test_an_experts_claim_about_the_pool_means_the_same_to_an_analyst(workspace, town):
    send(workspace, town.version.for_outsiders(), [claim(town.for_outsiders(), "other")])
    [standing] = register(workspace, town.version)
    assert count_by(town.meeting(*standing.entry.claim.stated_on(town.version)[:1]), "year").sum() == 10


def test_a_claim_whose_label_has_become_rare_is_for_analysts_only(workspace, town):
    common = Selection(import_files(workspace, [crashes(40, {"Cause": lambda i: RARE})], "town"))
    send(workspace, common.version, [claim(common, RARE)])
    [standing] = register(workspace, town.version)
    assert register(workspace, town.version.for_outsiders()) == []
    with pytest.raises(ChoiceError, match="would be empty"):
        expert_workbook([standing], town.version)
    notes = openpyxl.load_workbook(io.BytesIO(register_workbook([standing], town.version, None)))["About"]
    assert dict(notes.values)["withheld"].endswith("under 5 crashes have: 1.")
