"""Signed-in reviewers beside typed names and workbooks."""

import io

import openpyxl
import pytest

from blackspot.ingest.reading.archives import File
from blackspot.review import tables
from blackspot.review.queue import SignedIn, send
from blackspot.review.workbooks import expert_workbook, import_verdicts
from blackspot.store import audit
from tests.review.cases import give, rule, standing, year_of

ANA, EVE = "ana@force.test", "eve@force.test"


@pytest.fixture
def town(workspace, dataset):
    selection = dataset(year_of(2020), name="town")
    send(workspace, selection.version, [rule(selection)])
    return selection


def test_a_typed_name_neither_replaces_nor_reads_nor_passes_for_a_signed_in_verdict(workspace, town):
    give(workspace, town, ANA, "reject", verified=True)
    assert not standing(workspace, town).is_open_to(ANA)
    give(workspace, town, ANA, "accept")
    judged = standing(workspace, town)
    assert (judged.status, judged.verdict_of(SignedIn(ANA)).decision) == ("disputed", "reject")
    assert tables.register_table([judged], None)["Verdicts"][0] == f"{ANA}: reject; {ANA} (unverified): accept"
    assert tables.agreement_table([judged], None)["Reviewers"][0] == f"{ANA} and {ANA} (unverified)"
    details = [event.detail for event in audit.events(workspace, action="verdict")]
    assert details == [f"On entry 1, by {ANA} (unverified)", f"On entry 1, by {ANA}"]


def signed(address):
    return address, {"verified": True}


def imported(name, by):
    return name, {"workbook": name, "imported_by": by}


@pytest.mark.parametrize(
    ("acceptances", "status"),
    [
        ([signed(ANA), signed(EVE)], "approved"),
        ([signed(ANA), signed("a.na@force.test")], "approved"),
        ([signed(ANA), imported("Reviewer X", EVE)], "approved"),
        ([("Reviewer X", {}), ("Reviewer Y", {}), signed(ANA)], "approved"),
        ([signed(ANA), signed(ANA)], "waiting"),
        ([signed(ANA), ("Reviewer X", {})], "waiting"),
        ([signed(ANA), imported("Reviewer X", ANA)], "waiting"),
        ([imported("Reviewer X", ANA), imported("Reviewer Y", ANA)], "waiting"),
    ],
)
def test_one_signed_in_person_never_counts_twice(workspace, town, acceptances, status):
    for name, how in acceptances:
        give(workspace, town, name, "accept", **how)
    assert standing(workspace, town).status == status


def test_a_workbook_in_another_s_name_is_its_importer_s(workspace, town):
    give(workspace, town, EVE, "accept", verified=True)
    book, sink = (
        openpyxl.load_workbook(io.BytesIO(expert_workbook([standing(workspace, town)], town.version))),
        io.BytesIO(),
    )
    book["Review"].cell(2, [cell.value for cell in book["Review"][1]].index("Verdict") + 1, "unsure")
    book.save(sink)
    with audit.acting_as(ANA):
        import_verdicts(workspace, "town", File("filled.xlsx", sink.getvalue()), lambda _: town.version, EVE)
    judged = standing(workspace, town)
    assert judged.verdict_of(SignedIn(EVE)).decision == "accept"
    told = tables.history_table([judged], None)[["Reviewer", "Through"]].to_numpy().tolist()
    assert told == [[EVE, "page"], [f"{EVE} (unverified)", f"workbook imported by {ANA}"]]
