import json

import pandas as pd
import pytest
from typer.testing import CliRunner

from blackspot.cli.app import app
from tests.rules.made import noise
from tests.som.kinds import planted
from tests.workflows.test_saved_fields import save


def run(*arguments):
    """In this process, since each new one would spend seconds importing."""
    done = CliRunner().invoke(app, [*map(str, arguments), "--json"], catch_exceptions=False)
    assert done.exit_code == 0, done.output
    return json.loads(done.stdout)


@pytest.fixture
def _demo(demo, shared_workspace, monkeypatch):
    monkeypatch.setenv("BLACKSPOT_WORKSPACE", str(shared_workspace.root))


def exported(folder, *arguments):
    run("export", *arguments, "--out", folder / "records.csv")
    return pd.read_csv(folder / "records.csv", dtype=str, keep_default_na=False)


def meeting(records, conditions):
    return (records[list(conditions)] == pd.Series(conditions)).all(axis=1)


def assert_agree(rules, records):
    """Ranges of a number with fifty values or more are not values of the export."""
    exact = [rule for rule in rules if not {"speed", "traffic_flow"} & {*rule["if"], *rule["then"]}]
    assert len(exact) > len(rules) / 2
    for rule in exact:
        conditions, outcome = meeting(records, rule["if"]), meeting(records, rule["then"])
        count = (conditions & outcome).sum()
        expected = [count, count / len(records), count / conditions.sum(), count / conditions.sum() / outcome.mean()]
        assert [rule[name] for name in ("count", "support", "confidence", "lift")] == pytest.approx(expected)


@pytest.mark.usefixtures("_demo")
@pytest.mark.parametrize("level", ["crash", "person"])
def test_rules_agree_with_counts_from_the_export(tmp_path, level):
    chosen = ["demo", "--level", level, "--years", "2023-2025"]
    records = exported(tmp_path, *chosen)
    for options in ([], ["--then", "ksi=yes"]):
        rules = run("rules", *chosen, *options, "--top", 80)["rules"]
        assert_agree(rules, records)
        assert all(rule["q_value"] <= 0.05 for rule in rules)


@pytest.mark.usefixtures("_demo")
def test_rules_in_an_area_and_in_a_spot(tmp_path):
    area = ["demo", "--where", "area=Hotel Strip"]
    assert_agree(run("rules", *area, "--top", 40)["rules"], exported(tmp_path, *area))
    found = run("rules", "demo", "--spot", 2)
    assert found["records"] == run("spots", "demo", "--top", 2)["spots"][1]["crashes"]
    assert not {"area", "speed_limit", "traffic_control"} & set(found["variables"])


def test_rules_in_a_saved_cluster(dataset, workspace, tmp_path):
    name, extra = "town", noise(len(planted()), 2).to_dict("records")
    rows = [row | own for row, own in zip(planted(), extra, strict=True)]
    save(workspace, dataset(rows, name=name))
    cluster = ["--where", f"Sort={exported(tmp_path, name)['Sort'].mode()[0]}"]
    found = run("rules", name, *cluster, "--plain", "--top", 30)
    assert found["records"] == 200
    assert_agree(found["rules"], exported(tmp_path, name, *cluster))


@pytest.mark.usefixtures("_demo")
def test_a_mined_range_can_be_tested_as_a_hypothesis(tmp_path):
    records = exported(tmp_path, "demo")
    fast, severe = pd.to_numeric(records["speed"]) >= 80, records["ksi"] == "yes"
    found = run("rules", "demo", "--if", "speed=80 and over", "--then", "ksi=yes")
    assert found["counts"] == [(fast & severe).sum(), fast.sum(), (~fast & severe).sum(), (~fast).sum()]
