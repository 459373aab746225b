import json

import numpy as np
import pandas as pd
import pytest

import blackspot
from blackspot.errors import ChoiceError
from blackspot.report.briefing import briefing
from blackspot.stats.forecast import forecast
from blackspot.store import audit
from blackspot.targets.progress import by_district, progress, saved_progress, set_target, with_part_figures
from blackspot.targets.standing import standing
from blackspot.targets.target import Target, figures_typed, remove_target
from blackspot.workflows.shared_briefing import Brief

HALF = Target(name="Half", measure="crashes", baseline=(2010, 2012), by=2022)


def months(*yearly):
    values = np.repeat(np.array(yearly, dtype=float) / 12, 12)
    return pd.Series(values, pd.period_range("2010-01", periods=len(values), freq="M"))


def spread(year, count, **fields):
    days = pd.date_range(f"{year}-01-01", f"{year}-12-31", periods=count)
    return [{"date": str(day.date()), "severity": "slight", **fields} for day in days]


def test_an_exact_trend_is_carried_on():
    found = forecast(np.arange(8.0), 100_000 * 0.9 ** np.arange(8), np.array([12.0]))
    assert found.middle()[0] == pytest.approx(100_000 * 0.9**12, rel=0.01)


def test_the_range_holds_about_nine_in_ten_wandering_counts():
    random = np.random.default_rng(3)
    series = random.poisson(200 * np.exp(random.normal(-0.02, 0.05, (150, 13)).cumsum(axis=1)))
    ranges = [forecast(np.arange(8.0), own[:8], np.array([12.0])).range()[:, 0] for own in series]
    assert 0.83 < np.mean([low <= own[-1] <= high for (low, high), own in zip(ranges, series, strict=True)]) < 0.97


@pytest.mark.parametrize(("yearly", "verdict"), [(1, "off_course"), (0.935, "too_close"), (0.85, "on_course")])
def test_the_verdict_follows_the_trend(yearly, verdict):
    assert standing(HALF, months(*1200 * yearly ** np.arange(8))).verdict == verdict


def test_the_path_runs_straight_from_the_baseline():
    found = standing(HALF, months(1100, 1200, 1300, 1000, 1000))
    assert (found.baseline, found.goal, found.path, found.latest) == pytest.approx((1200, 600, 1080, 1000))


def test_a_goal_whose_year_is_over_is_met_or_missed():
    assert (
        standing(HALF, months(*[120] * 12, 60, 500)).sentence
        == "Met: crashes numbered 60 in 2022, against a goal of 60."
    )
    assert standing(HALF, months(*[120] * 12, 61)).verdict == "missed"


def test_a_gap_and_a_part_year_are_no_fall(dataset):
    rows = [row for year in (2010, 2011, 2012, 2013, 2015, 2016) for row in spread(year, 365 + (year % 4 == 0))]
    found = progress(dataset(rows + spread(2017, 365)[:100]), HALF)
    assert (found.verdict, found.latest, str(found.latest_month)) == ("off_course", 365, "2017-03")
    assert found.outlook["forecast"].iloc[-1] == pytest.approx(365, rel=0.02)


def regraded(adjusted):
    """100 of 400 crashes a year would be serious under the new grading, but only 50 were called so before 2014."""
    rows = []
    for year in range(2010, 2018):
        new = year >= 2014
        serious, chance = (100, 0) if new else (50, 50 / 350)
        for count, severity, own in ((serious, "serious", 1), (400 - serious, "slight", chance)):
            more = {"adjusted_serious": own} if adjusted else {}
            rows += spread(year, count, severity=severity, injury_based="yes" if new else "no", **more)
    return rows


def test_a_change_of_grading_needs_adjusted_figures_or_a_supplied_baseline(dataset):
    target, plain = HALF.changed(measure="ksi_crashes"), dataset(regraded(False))
    assert "severity is recorded changed in 2014" in progress(plain, target).sentence
    assert progress(plain, target).verdict == "no_verdict"
    assert progress(plain, HALF).verdict == "off_course"
    supplied = progress(plain, target.changed(baseline_figure=100))
    assert supplied.outlook["forecast"].iloc[-1] == pytest.approx(100, rel=0.03)
    adjusted = progress(dataset(regraded(True)), target)
    assert (adjusted.adjusted, adjusted.verdict, round(adjusted.baseline)) == (True, "off_course", 100)


def test_small_districts_on_the_path_are_not_called_off_course(dataset):
    random, rows = np.random.default_rng(0), []
    for area in range(30):
        for year in range(2010, 2018):
            days = random.integers(0, 365, random.poisson(12 * 0.5 ** (max(0, year - 2012) / 10)))
            dates = pd.Timestamp(year, 1, 1) + pd.to_timedelta(days, "D")
            rows += [{"date": str(day.date()), "severity": "slight", "area": f"Ward {area}"} for day in dates]
    rows += [row for year in range(2010, 2018) for row in spread(year, 300 + 30 * (year - 2010), area="City")]
    verdicts = {name: own.verdict for name, own in by_district(dataset(rows), HALF).items()}
    assert verdicts.pop("City") == "off_course"
    assert set(verdicts.values()) == {"too_close"}


def test_a_target_is_saved_audited_briefed_and_removed(dataset, workspace):
    town = dataset([row for year in range(2010, 2017) for row in spread(year, 365)], name="town")
    set_target(workspace, town, HALF)
    assert audit.events(workspace)[0].detail == "target “Half”"
    [found] = saved_progress(workspace, town.during(2016, 2016))
    assert json.loads(json.dumps(found.figures()))["goal"] == 182.5
    assert blackspot.load("town").targets()["Half"].finding == found.sentence
    assert briefing(workspace, town, Brief(sections=("targets",))).sections[1].finding == found.sentence
    for wrong in (HALF, HALF.changed(name="Early", by=2012), HALF.changed(name="People", measure="killed")):
        with pytest.raises(ChoiceError):
            set_target(workspace, town, wrong)
    remove_target(workspace, "town", "Half")
    assert saved_progress(workspace, town) == []


def test_records_with_only_a_year_are_judged_year_by_year(dataset):
    town = dataset([{"year": year, "severity": "slight"} for year in range(2010, 2018) for _ in range(200)])
    found = progress(town, HALF)
    assert (found.verdict, found.rolling.tolist()) == ("off_course", [200] * 8)


def test_a_year_whose_casualties_are_missing_is_no_fall(dataset):
    rows = [row for year in range(2010, 2017) for row in spread(year, 365, slightly_injured=1)]
    found = progress(dataset(rows + spread(2017, 365)), HALF.changed(measure="casualties"))
    assert (found.latest, str(found.latest_month)) == (365, "2016-12")


def test_a_lasting_leap_is_not_taken_for_progress():
    halved = months(2000, 2000, 2000, 1950, 900, 850, 800)
    assert "from 1,950 to 900 in one year, 2014" in standing(HALF, halved).reason
    assert standing(HALF.changed(baseline_figure=2000), halved).verdict != "no_verdict"
    assert not standing(HALF, months(2000, 2000, 2000, 900, 1900, 1900)).reason
    assert not standing(HALF, months(20, 20, 20, 20, 9, 9)).reason


def test_a_district_is_judged_by_its_own_supplied_baseline(dataset):
    whole = dataset([row for area in ("North", "South") for row in spread(2017, 365, area=area)])
    target = with_part_figures(whole, HALF.changed(baseline_figure=900), figures_typed(["north = 200"]))
    found = by_district(whole, target)
    assert (found["North"].goal, found["North"].verdict, found["South"].goal) == (100, "off_course", None)
    assert progress(whole, target).goal == 450
    assert by_district(whole.having("weekday", "monday"), target)["North"].goal is None
    with pytest.raises(ChoiceError, match="East"):
        with_part_figures(whole, HALF, [("East", 3)])
