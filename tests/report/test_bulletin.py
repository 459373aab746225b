import pandas as pd
import pytest
from scipy.stats import binomtest

from blackspot.errors import ChoiceError, MissingDataError
from blackspot.report.bulletin import bulletin
from blackspot.report.document import Table
from blackspot.report.rendering import as_pdf
from blackspot.trends.monthly import Change, monthly_figures
from tests.report.reading import blocks, pages, section, words
from tests.sites import cases


def daily(first, last, count=1, **fields):
    return [{"date": str(day.date()), "severity": "slight", **fields} for day in pd.date_range(first, last)] * count


def test_the_three_periods_are_counted_by_the_calendar(dataset):
    figures = monthly_figures(dataset(daily("2018-01-01", "2020-03-31") + daily("2020-03-01", "2020-03-31")))
    assert str(figures.month) == "2020-03"
    assert figures.changes["All crashes"] == (
        Change(62, 31, "rise"),
        Change(122, 90, "rise" if binomtest(122, 212, 91 / 181, "greater").pvalue <= 0.025 else "within chance"),
        Change(397, 365, "within chance"),
    )


@pytest.mark.parametrize("last_day", ["2020-03-10", "2020-03-29"])
def test_an_incomplete_month_is_passed_over_and_never_a_fall(dataset, last_day):
    report = bulletin(dataset(daily("2019-01-01", last_day, 2))).report
    assert report.sections[0].finding.startswith("February 2020 had 58 crashes, against 56 a year before. No rise")
    assert "March 2020 is left out" in words(report)


def test_a_thin_last_month_may_be_late_reports_until_the_next_is_in(dataset):
    rows = daily("2019-01-01", "2020-02-29", 3) + daily("2020-03-01", "2020-03-31")
    assert monthly_figures(dataset(rows)).changes["All crashes"][0] == Change(31, 93, "provisional fall")
    later = dataset(rows + daily("2020-04-01", "2020-04-30", 3))
    assert monthly_figures(later, "2020-03").changes["All crashes"][0] == Change(31, 93, "fall")


def test_the_selected_period_only_picks_the_month(dataset):
    figures = monthly_figures(dataset(daily("2018-01-01", "2020-03-15")).during(2019, 2019))
    assert (str(figures.month), figures.passed_over) == ("2019-12", None)
    assert figures.changes["All crashes"][2] == Change(365, 365, "within chance")


def test_a_change_in_the_recording_of_severity_is_no_rise(dataset):
    rows = daily("2019-01-01", "2019-12-31", injury_based="no")
    rows += daily("2020-01-01", "2020-12-31", injury_based="yes", severity="serious")
    assert monthly_figures(dataset(rows)).changes["Fatal or serious"][2] == Change(366, 0, "not comparable")


def test_a_month_that_cannot_be_had_is_explained(dataset):
    crashes = dataset(daily("2020-01-01", "2020-03-10", 2))
    with pytest.raises(ChoiceError, match="whole of March 2020"):
        bulletin(crashes, "2020-03")
    with pytest.raises(ChoiceError, match="as in 2019-12"):
        bulletin(crashes, "March")
    with pytest.raises(MissingDataError, match="month"):
        bulletin(dataset([{"severity": "slight"}]))


def test_a_full_bulletin_has_the_fatal_crash_first_and_leaves_out_no_crash_or_new_spot(dataset):
    wordy = {"road_name": "A very long name of a road " * 4, "involves_pedestrian": "yes", "involves_cyclist": "yes"}
    rows = daily("2019-01-01", "2020-12-31", latitude=53.7, longitude=-1.5, **wordy)
    for spot in range(7):
        place = {"latitude": 53.8 + spot / 100, "longitude": -1.5, "severity": "serious", "time": "10:00"}
        rows += daily("2020-12-10", "2020-12-21", **place, **wordy)
    report = bulletin(dataset(rows + daily("2020-12-01", "2020-12-01", severity="fatal"))).report
    [crashes], [spots] = (blocks(section(report, name).blocks, Table) for name in ("crashes", "spots"))
    assert section(report, "crashes").title == "New fatal or serious crashes: 85"
    assert [row[1:3] for row in crashes.rows[:2]] == [("2020-12-01", "Fatal"), ("2020-12-21 10:00", "Serious")]
    assert [row[2:] for row in spots.rows] == [("new", "0", "12")] * 7
    assert "force's own use" in report.marking
    assert len(crashes.rows) == 85
    assert pages(as_pdf(report)) > 1


def test_an_emerging_spot_s_earlier_count_leaves_out_the_years_before_a_break(dataset):
    def at(east_m, year, days, north_m=None):
        dated = enumerate(daily(f"{year}-01-01", f"{year}-12-31")[:days])
        return [cases.crashes(1, east_m, north_m or i % 8 * 400, **day)[0] for i, day in dated]

    rows = [row for year in range(2020, 2024) for row in at(0, year, 366)]
    rows += at(40_000, 2022, 365) + at(40_000, 2023, 365)  # the files cover a second town from 2022
    rows += at(0, 2020, 7, 600) + at(0, 2022, 2, 600) + at(0, 2023, 40, 600)
    [table] = [block for block in bulletin(dataset(rows)).report.sections[-1].blocks if isinstance(block, Table)]
    assert (table.header[2:], [row[2:] for row in table.rows]) == (("Trend", "2022", "Since"), [("new", "2", "40")])
