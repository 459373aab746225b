import openpyxl

from blackspot.review.queue import send
from tests.review.cases import rule, year_of


def test_a_form_goes_out_and_its_verdict_comes_back(blackspot, workspace, dataset, tmp_path):
    town = dataset(year_of(2020), name="town")
    send(workspace, town.version, [rule(town)])
    assert "Waiting" in blackspot.text("review", "town", "--form", "form.xlsx")
    book = openpyxl.load_workbook(tmp_path / "form.xlsx")
    book["Review"]["F2"] = "accept"
    book.save(tmp_path / "form.xlsx")
    options = ("--verdicts", "form.xlsx", "--reviewer", "Reviewer X", "--reviewers-needed", 1, "--out", "all.xlsx")
    [entry] = blackspot.json("review", "town", *options)["register"]
    assert (entry["status"], entry["now"]["evidence"]["counts"]) == ("approved", [20, 40, 10, 100])
    assert openpyxl.load_workbook(tmp_path / "all.xlsx")["Register"]["D2"].value == "Approved"
    assert "End its name in .xlsx" in blackspot("review", "town", "--out", "all.csv").stderr
