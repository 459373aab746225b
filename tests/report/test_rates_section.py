"""The briefing's rates, against figures worked out by hand."""

import numpy as np

import blackspot
from blackspot.report.briefing import briefing
from blackspot.workflows.shared_briefing import Brief
from tests.report.reading import section, words

USUAL = [f"Ward {letter}" for letter in "ABCDEFGHIJKL"]
CRASHES = dict.fromkeys(USUAL, 60) | {"Cedar": 240, "Fir": 3}
PEOPLE = dict.fromkeys(USUAL, 30_000) | {"Cedar": 30_000, "Fir": 1_000}


def test_rates_appear_with_a_table_of_population_and_name_no_small_count(workspace, dataset, tmp_path):
    days = iter(np.datetime64("2021-01-01") + np.arange(963) * 7 % 365)
    rows = [
        {"date": next(days), "area": area, "severity": "slight", "sex": ("male", "female")[i % 2]}
        for area, count in CRASHES.items()
        for i in range(count)
    ]
    crashes = dataset(rows, name="county")
    assert "population" not in words(briefing(workspace, crashes, Brief()))
    assert "needs a table of population" in words(briefing(workspace, crashes, Brief(sections=("rates",))))

    table = tmp_path / "people.csv"
    table.write_text("Area,Population\n" + "".join(f"{area},{n}\n" for area, n in PEOPLE.items()), encoding="utf-8")
    blackspot.load("county", workspace=workspace.root).add_exposure(table)
    rates = section(briefing(workspace, crashes, Brief()), "rates")
    # 963 crashes among 391,000 people
    assert rates.finding == "The 14 areas had 246 crashes per 100,000 people a year. Clearly above that: Cedar (800)."
    assert rates.blocks[0].rows[0] == ("Cedar", "240", "800", "Higher")
    assert "Fir" not in repr(rates)
    assert "Cedar" not in words(briefing(workspace, crashes.where("sex", "female"), Brief()))
