import os

import docx
import pandas as pd
import pytest

import blackspot as api
from blackspot.appraisal.decisions import decide
from blackspot.programme.asking import asked_programme
from blackspot.programme.hushing import solver_hushed
from blackspot.sites.kept import kept_sites
from tests.appraisal.test_proposals import town_rows

ASKED = ("programme", "town", "--budget", 60_000, "--values", "gb")


def test_the_command_and_python_write_and_adopt_the_same_programme(blackspot, dataset, workspace, tmp_path):
    dataset(town_rows((20, {"severity": "serious"})), name="town")
    own = api.load("town", workspace=workspace.root).programme(60_000, "gb")
    found = blackspot.json(*ASKED, "--workspace", workspace.root, "--out", tmp_path / "own.csv", "--adopt")
    names = [row["site"] for row in found["schemes"]]
    assert len(names) == 10  # of signs and markings, at £6,000 each
    assert names == own.to_frame()["site"].tolist() == pd.read_csv(tmp_path / "own.csv")["site"].tolist()
    assert (own.cost, own.benefit) == pytest.approx((found["cost"], found["benefit"]))
    assert {(site.name, site.status) for site in kept_sites(workspace, "town")} == {
        (n, "scheme planned") for n in names
    }
    blackspot.json(*ASKED, "--workspace", workspace.root, "--out", tmp_path / "paper.docx")
    [table] = [own for own in docx.Document(tmp_path / "paper.docx").tables if own.cell(0, 0).text == "No."]
    assert {row.cells[1].text for row in table.rows[1:-1]} == set(names)  # adopted, so none is withheld


def test_stated_signals_decide_the_measures_in_the_programme_and_at_the_site(blackspot, dataset, workspace):
    town = dataset(town_rows((20, {"severity": "serious"}), traffic_control=""), name="town")
    first = asked_programme(town, 60_000, "gb").schemes[0]
    assert first.option.keys == ("either_visibility",)
    for option, key in {"--signals": "signal_heads", "--no-signals": "signs_markings"}.items():
        found = blackspot.json(*ASKED, "--workspace", workspace.root, option, first.site.name)
        assert found["schemes"][0]["measure_keys"] == [key]
    decide(workspace, "town", first.site, lambda own: own.stating(True))
    appraised = api.load("town", workspace=workspace.root).appraise(1).to_frame()
    assert appraised["measure_keys"].tolist() == ["signal_heads"]


def test_records_of_deaths_alone_speak_of_no_injuries(dataset):
    town = dataset([row | {"severity": "fatal"} for row in town_rows((20, {}))])
    programme = asked_programme(town, 60_000, "gb")
    assert "deaths a year" in programme.finding
    assert "deaths a year" in programme.next_tenth_words


def test_only_the_solvers_lines_are_dropped(capfd):
    with solver_hushed(), solver_hushed():
        os.write(1, b"HighsMipSolverData::stray\nkept\n")
    os.write(1, b"after\n")
    assert capfd.readouterr().out == "kept\nafter\n"
