import json

import pytest
from typer.testing import CliRunner

import blackspot
from blackspot.appraisal.measures import kind_names, load_measures, measures, shipped_measures
from blackspot.appraisal.options import EXAMPLE_COSTS
from blackspot.appraisal.tables import evidence
from blackspot.appraisal.values import choose_values, chosen_name, values_named
from blackspot.cli.app import app
from blackspot.errors import BlackspotError, ChoiceError
from blackspot.report.internal import internal_report_on
from blackspot.sites.countermeasures import Countermeasure, countermeasures, save_countermeasures
from blackspot.spots.screening.ranking import Listing
from tests.appraisal.test_proposals import at_worst, town_rows
from tests.sites.cases import crashes

OWN = """
[[measures]]
key = "table"
name = "Raised table"
life = 10
effects = [{ factor = 0.5 }]
costs.SEK = { amount = 20_000 }
"""


def printed(*arguments):
    found = CliRunner().invoke(app, [*map(str, arguments), "--json"], catch_exceptions=False)
    return json.loads(found.stdout)


def test_every_shipped_figure_has_a_source_and_every_cost_is_an_example(workspace):
    for own in shipped_measures().measures:
        assert all([own.life_source, *(effect.source for effect in own.effects)])
        assert set(own.costs) == {"GBP", "EUR", "USD"}
        assert all(cost.example and cost.source for cost in own.costs.values())
        assert own.kinds <= set(kind_names(workspace))
        *effects, life, cost = evidence(own, "GBP", kind_names(workspace))
        assert all("Source: " in said for said in effects)
        assert all(("Source: " in said) != ("Blackspot's example" in said) for said in (life, cost))
    assert evidence(shipped_measures().named("signals"), "GBP", kind_names(workspace))[1] == (
        "Rear-end crashes: 58% more (factor 1.58, our assumed range 1.26 to 1.99). "
        "Source: Highway Safety Manual, 2009 draft (seen second-hand)."
    )


def test_the_rule_from_income(workspace):
    assert values_named(workspace, "income:1000:pen:2024").per_casualty == {"fatal": 70_000, "serious": 17_500}
    for wrong in ("income", "income:x:EUR:2024", "income:-1:EUR:2024", "income:inf:EUR:2024", "income:9:euros:2024"):
        with pytest.raises(ChoiceError):
            values_named(workspace, wrong)


def test_values_follow_the_place_until_some_are_chosen(workspace, dataset):
    leeds, ohio = dataset(crashes(3, 0)), dataset(crashes(3, 0, longitude=-83.0, latitude=40.0))
    assert [chosen_name(workspace, own.version) for own in (leeds, ohio)] == ["gb", "usa"]
    choose_values(workspace, values_named(workspace, "us"))
    assert chosen_name(workspace, leeds.version) == "usa"
    with pytest.raises(ChoiceError, match="name of your own"):
        choose_values(workspace, values_named(workspace, "gb").changed(discount_rate=0.1))


def test_a_changed_figure_loses_its_published_source(workspace, tmp_path):
    printed("measures", "--out", tmp_path / "all.toml")
    text = (tmp_path / "all.toml").read_text(encoding="utf-8")
    load_measures(workspace, text.encode(), "all.toml")
    assert measures(workspace) == shipped_measures()
    load_measures(workspace, text.replace("0.71", "0.5").replace("90000", "1234").encode(), "all.toml")
    edited = measures(workspace).named("all_walk")
    assert (edited.effects[0].factor, edited.effects[0].source, edited.effects[0].second_hand) == (0.5, "", False)
    assert [(own.amount, own.example) for own in map(edited.costs.get, ("GBP", "USD"))] == [
        (1234, False),
        (150_000, True),
    ]


@pytest.mark.parametrize(
    "change",
    [("0.5", "nan"), ("0.5", "0.5, low = 0.6, high = 0.7"), ("0.5", '0.5, kind = "ufo"'), ("20_000", "0"), (OWN, "")],
)
def test_a_bad_file_changes_nothing(workspace, change):
    with pytest.raises(BlackspotError):
        load_measures(workspace, OWN.replace(*change).encode(), "own.toml")
    assert measures(workspace) == shipped_measures()


def test_the_command_python_and_the_report_agree_and_say_when_costs_are_examples(workspace, dataset, tmp_path):
    town = dataset(town_rows((20, {"severity": "serious"})), name="town")
    loaded = blackspot.load("town", workspace=workspace.root)

    def report():
        return repr(internal_report_on(workspace, town, Listing(), "1"))

    assert EXAMPLE_COSTS in printed("appraise", "town")["notes"]
    assert EXAMPLE_COSTS in loaded.appraise(1).notes
    assert EXAMPLE_COSTS in report()
    printed("measures", "--values", "income:50000:SEK:2024")
    assert "No measure has a cost in SEK" in report()

    (tmp_path / "own.toml").write_text(OWN, encoding="utf-8")
    printed("measures", "--load", tmp_path / "own.toml")
    printed("measures", "--cost", "table=30000", "--currency", "sek")
    found = printed("appraise", "town", "--site", 1)
    [row] = found["options"]
    assert (row["measures"], row["cost"], row["currency"]) == (["Raised table"], 30_000, "SEK")
    assert not found["costs_are_examples"]
    assert loaded.appraise(1).to_frame()["benefit"].tolist() == [row["benefit"]]
    assert "SEK 30,000" in report()
    assert EXAMPLE_COSTS not in report()
    printed("measures", "--restore", "--yes")
    assert measures(workspace) == shipped_measures()


def test_any_currency_can_start_from_example_costs(workspace, dataset):
    dataset(town_rows((20, {"severity": "serious"})), name="town")
    assert printed("appraise", "town", "--values", "income:50000:EUR:2024")["options"]
    printed("measures", "--cost", "humps=999", "--currency", "SEK")
    printed("measures", "--to-a-pound", 12.5, "--currency", "SEK")
    costs = {own.key: own.costs["SEK"] for own in measures(workspace).measures}
    assert (costs["signs_markings"].amount, costs["signs_markings"].example) == (75_000, True)  # from £6,000
    assert (costs["humps"].amount, costs["humps"].example) == (999, False)
    assert printed("appraise", "town", "--values", "income:500000:SEK:2024")["costs_are_examples"]


def test_a_table_of_kinds_from_the_first_release_still_drives_the_measures(workspace, dataset):
    town = dataset(town_rows((18, {"collision_type": "Side"}), (2, {}), traffic_control="Traffic signals"))
    old = Countermeasure(problem="Right-angle crashes", when="collision_type=Side", consider="Signs")
    save_countermeasures(workspace, town, countermeasures(workspace), [old])
    options = at_worst(town, measures(workspace), values_named(workspace, "gb")).options
    assert ("all_red",) in [own.keys for own in options]
