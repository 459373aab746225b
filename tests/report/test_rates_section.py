"""The briefing's rates, against figures worked out by hand."""

import blackspot
from blackspot.report.briefing import briefing
from blackspot.workflows.shared_briefing import Brief
from tests.report.reading import section, words

CRASHES = {"Ash": 120, "Birch": 240, "Cedar": 720, "Dale": 60, "Elm": 180, "Fir": 3}
PEOPLE = {"Ash": 60_000, "Birch": 120_000, "Cedar": 90_000, "Dale": 30_000, "Elm": 90_000, "Fir": 1_000}


def test_rates_appear_with_a_table_of_population_and_name_no_small_count(workspace, dataset, tmp_path):
    days = [f"2021-{month:02}-{day:02}" for day in (1, 15, 28) for month in range(1, 13)] + ["2021-12-31"]
    rows = [
        {"date": days[i % len(days)], "area": area, "severity": "slight", "sex": ("male", "female")[i % 2]}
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
    # 1,323 crashes among 391,000 people
    assert rates.finding == "The 6 areas had 338 crashes per 100,000 people a year. Clearly above that: Cedar (800)."
    assert rates.blocks[0].rows[0] == ("Cedar", "720", "800", "Higher")
    assert "Fir" not in repr(rates)
    assert "Cedar" not in words(briefing(workspace, crashes.where("sex", "female"), Brief()))
