import json

import pytest
from pgmpy.readwrite import XMLBIFReader
from typer.testing import CliRunner

from blackspot.cli.app import app
from blackspot.errors import ChoiceError


@pytest.fixture
def network(demo, shared_workspace):
    """In this process, since a new one takes seconds to import pgmpy for an export."""

    def printed(*arguments):
        command = ["network", "demo", "--workspace", shared_workspace.root, *arguments]
        return CliRunner().invoke(app, [*map(str, command)], catch_exceptions=False)

    return printed


def test_an_answer_is_the_share_in_the_records_when_the_arc_is_direct(dataset, tmp_path):
    counts = {("N", "fatal"): 30, ("N", "slight"): 10, ("S", "fatal"): 10, ("S", "slight"): 50}
    dataset([{"area": a, "severity": s} for (a, s), count in counts.items() for _ in range(count)], name="town")
    asked = "network town --variables area,severity --query severity --given area=N --prior 4 --bootstrap 5 --json"
    found = json.loads(CliRunner().invoke(app, [*asked.split(), "--out", str(tmp_path / "n.xml")]).stdout)
    assert (found["arcs"], found["strengths"], found["records"]) == ([["area", "severity"]], [1], 40)
    assert found["score"] == found["scores"]["bic"]
    assert [(row["values"], row["probability"], row["count"]) for row in found["answer"]] == [
        ({"severity": "fatal"}, pytest.approx(31 / 42), 30),
        ({"severity": "slight"}, pytest.approx(11 / 42), 10),
    ]
    assert list(XMLBIFReader(str(tmp_path / "n.xml")).get_model().edges) == [("area", "severity")]


def test_the_text_has_arcs_a_score_a_sentence_and_says_when_it_is_cut_short(network):
    shown = network("--query", "cause,collision_type", "--given", "severity=fatal", "--score", "bdeu").stdout
    for part in ("-> severity", "BDeu -", "Among recorded crashes with severity “Fatal”", "likeliest 20 of 110"):
        assert part in shown


def test_a_tree_is_chow_and_lius_own_unless_it_is_held_to_tiers(network):
    free, held = (network("--search", "chow-liu", "--json", *more) for more in ([], ["--tier", "usual"]))
    assert len(json.loads(free.stdout)["arcs"]) == len(json.loads(free.stdout)["variables"]) - 1
    assert "against the usual tiers" in free.stderr
    assert "severity" not in [parent for parent, _ in json.loads(held.stdout)["arcs"]]
    assert "tiers" not in held.stderr


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("--given severity=fatal", "needs a question"),
        ("--require cause,area --require area,cause", "Area → Cause would make a cycle"),
        ("--require cause", "PARENT,CHILD"),
        ("--variables cause,area --query severity", "no variable of the network called “severity”"),
        ("--query area --given severity=grave", "no value of severity"),
    ],
)
def test_mistakes_are_explained(network, arguments, message):
    with pytest.raises(ChoiceError, match=message):
        network(*arguments.split())


@pytest.mark.parametrize("search", ["hill-climb", "chow-liu"])
def test_the_output_does_not_depend_on_the_hash_seed(blackspot, demo, shared_workspace, monkeypatch, search):
    asked = f"network demo --search {search} --query cause,shift --given severity=fatal --given severity=serious"
    printed = set()
    for seed in "12":
        monkeypatch.setenv("PYTHONHASHSEED", seed)
        printed.add(blackspot.text(*asked.split(), "--bootstrap", 3, "--json", "--workspace", shared_workspace.root))
    assert len(printed) == 1
