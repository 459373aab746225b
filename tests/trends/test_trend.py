from datetime import date, timedelta

import numpy as np
import pytest

from blackspot.errors import MissingDataError
from blackspot.ingest.importer import import_files
from blackspot.records.selection import Selection
from blackspot.store.selecting import select
from blackspot.trends.trend import trend

NO_CLAIM = "No rise or fall can be told, as the selection has fewer than two complete years."


def daily(first, last, each=1, **fields):
    """`each` crashes on every day from `first` to `last`."""
    first, last = date.fromisoformat(first), date.fromisoformat(last)
    days = [first + timedelta(n) for n in range((last - first).days + 1)]
    return [{"date": day.isoformat(), "severity": "slight", **fields} for day in days for _ in range(each)]


def year(number, each=1, **fields):
    return daily(f"{number}-01-01", f"{number}-12-31", each, **fields)


def incomplete(periods):
    return [str(period) for period in periods.index[~periods["complete"]]]


def marks(series):
    return [str(found.month) for found in series.breaks]


def narrowed(selection, *where, **options):
    return select(selection.version, where=where, **options)


def test_a_fall_between_complete_years_is_claimed(dataset):
    series = trend(dataset(year(2017, 2) + year(2018)))
    assert series.finding == "Crashes fell by 50%, from 730 in 2017 to 365 in 2018."
    assert series.months["crashes"].tolist()[:2] == [62, 56]
    assert series.breaks == ()


def test_a_small_difference_is_within_chance(dataset):
    series = trend(dataset(year(2017) + year(2018) + daily("2018-03-01", "2018-03-30")))
    assert series.finding == "Crashes went from 365 in 2017 to 395 in 2018, which is within chance."


def test_two_odd_end_years_are_no_trend(dataset):
    extra = daily("2013-01-01", "2013-03-31") + daily("2017-01-01", "2017-06-29")
    series = trend(dataset([row for number in (2013, 2014, 2015, 2017, 2018) for row in year(number)] + extra))
    assert series.finding.endswith("from 455 in 2013 to 365 in 2018, but the years between show no steady fall.")


def test_an_unfinished_year_is_marked_and_not_compared(dataset):
    series = trend(dataset(year(2017) + year(2018) + daily("2019-01-01", "2019-06-14")))
    assert incomplete(series.years) == ["2019"]
    assert incomplete(series.months) == ["2019-06"]
    assert str(series.months.index[-1]) == "2019-06"
    assert "2019" not in series.finding


def test_a_missing_year_has_no_count(dataset):
    series = trend(dataset(year(2017) + year(2019)))
    assert series.years["crashes"].isna().tolist() == [False, True, False]
    assert series.months["crashes"].isna().sum() == 12


def test_a_gap_inside_a_month_is_found(dataset):
    rows = daily("2017-01-01", "2017-05-05", 2) + daily("2017-05-25", "2017-12-31", 2)
    assert incomplete(trend(dataset(rows)).months) == ["2017-05"]


def test_a_quiet_christmas_is_no_gap(dataset):
    rows = daily("2017-01-01", "2017-12-23", 6) + daily("2017-12-27", "2017-12-31", 6)
    assert incomplete(trend(dataset(rows)).months) == []


def test_chance_pauses_in_a_small_town_are_no_gaps(dataset):
    days = np.random.default_rng(0).integers(0, 7305, 20 * 60)
    rows = [{"date": (date(2000, 1, 1) + timedelta(int(day))).isoformat()} for day in days]
    assert incomplete(trend(dataset(rows)).years) == []


def test_one_mistyped_year_does_not_start_the_trend(dataset):
    series = trend(dataset([{"date": "2007-07-01", "severity": "slight"}, *year(2017, 2), *year(2018)]))
    assert series.finding == "Crashes fell by 50%, from 730 in 2017 to 365 in 2018."


def test_a_filter_on_dates_cuts_periods_short(dataset):
    series = trend(narrowed(dataset(year(2017) + year(2018)), dates="2017-01-01..2018-11-15"))
    assert (incomplete(series.years), incomplete(series.months)) == (["2018"], ["2018-11"])
    assert series.finding == NO_CLAIM


def test_a_rare_kind_of_crash_has_true_zeros(dataset):
    crashes = dataset(year(2017) + year(2018) + daily("2017-02-01", "2017-02-02", severity="fatal"))
    series = trend(narrowed(crashes, "severity=fatal"))
    assert series.years["crashes"].tolist() == [2, 0]
    assert series.years["complete"].all()


def test_years_that_a_condition_leaves_out_are_not_zeros(dataset):
    assert trend(narrowed(dataset(year(2017) + year(2018)), "year=2017")).years.index.tolist() == [2017]


def test_records_with_no_day_or_no_month(dataset):
    monthly = [{"year": y, "month": m} for y in (2017, 2018) for m in range(1, 13 if y == 2017 else 10)] * 30
    series = trend(dataset(monthly))
    assert (incomplete(series.years), incomplete(series.months)) == (["2018"], [])
    series = trend(dataset([{"year": 2017}] * 200 + [{"year": 2018}] * 100))
    assert series.months is None
    assert series.finding == "Crashes fell by 50%, from 200 in 2017 to 100 in 2018."


def test_undated_crashes_are_accounted_for(dataset):
    assert trend(dataset([*year(2017), {"severity": "fatal"}])).notes == ("Not shown, for want of a date: 1.",)
    with pytest.raises(MissingDataError, match="no dates"):
        trend(dataset([{"severity": "fatal"}]))


@pytest.mark.parametrize(
    ("north", "south"),
    [
        ({"area": "North"}, {"area": "South"}),
        ({"longitude": -1.52, "latitude": 53.82}, {"longitude": -1.52, "latitude": 53.62}),
    ],
)
def test_no_claim_between_years_that_cover_different_areas(dataset, north, south):
    rows = year(2017, **north) + year(2017, **south) + year(2018, **north)
    # A crash a day at one point would be a geocoder's default.
    rows = [row | {"latitude": row["latitude"] + i / 1e6} if "latitude" in row else row for i, row in enumerate(rows)]
    series = trend(dataset(rows))
    assert series.finding == "The area that the files cover changed in 2018, so no rise or fall is claimed."
    assert marks(series) == ["2018-01"]


def test_an_area_is_judged_by_its_own_files(dataset):
    crashes = dataset(year(2017, area="North") + year(2017, 20, area="South") + year(2018, 2, area="North"))
    assert "rose by 100%, from 365 in 2017 to 730 in 2018" in trend(narrowed(crashes, "area=North")).finding
    assert trend(narrowed(crashes, "area=South")).years["crashes"].to_dict() == {2017: 7300}


def test_a_change_to_injury_based_reporting(dataset):
    old, new = {"injury_based": "no"}, {"injury_based": "yes"}
    rows = daily("2017-01-01", "2018-04-30", **old, adjusted_serious=0.25) + year(2017, severity="fatal", **old)
    rows += daily("2018-05-01", "2019-12-31", 2, severity="serious", **new, adjusted_serious=1)
    crashes = dataset(rows)
    series = trend(crashes)
    assert marks(series) == ["2018-05"]
    assert series.years["adjusted_ksi"][2017] == pytest.approx(365 + 365 / 4, abs=0.1)
    assert series.finding == (
        "Crashes went from 730 in 2017 to 730 in 2019, which is within chance. The way that severity is recorded "
        "changed in 2018, so no rise or fall is claimed for fatal or serious crashes."
    )
    serious = trend(narrowed(crashes, "severity=serious"))
    assert serious.finding == "The way that severity is recorded changed in 2018, so no rise or fall is claimed."
    assert serious.years["adjusted_ksi"].isna().all()


def test_no_claim_when_severity_stops_being_graded(dataset):
    series = trend(dataset(year(2017, severity="serious") + year(2018, severity="injury")))
    assert "The way that severity is recorded changed in 2018" in series.finding


def test_no_claim_when_damage_only_crashes_start_being_recorded(dataset):
    series = trend(dataset(year(2017) + year(2018) + year(2018, severity="damage_only")))
    assert series.finding.startswith("Whether crashes with no injury are recorded changed in 2018")


def test_no_claim_when_the_filtered_field_is_left_empty_more_often(dataset):
    crashes = dataset(year(2017, 2, weather="rain") + year(2018, weather="rain") + year(2018))
    assert trend(narrowed(crashes, "weather=rain")).finding.startswith("How often “Weather” is recorded changed")


def test_leeds_matches_the_published_counts(leeds):
    series = trend(leeds)
    assert series.years["crashes"].tolist() == [2186, 1955, 1934, 1932, 1789, 1936, 1979, 1926, 1711, 1548, 1450]
    assert series.months["complete"].all()
    assert series.breaks == ()


def test_the_demo_has_no_trend_as_none_is_planted(demo):
    finding = trend(demo).finding
    assert "rose" not in finding and "fell" not in finding


def test_a_national_year_with_one_force_of_another(workspace, real_data):
    both = Selection(import_files(workspace, [real_data / "gb_2015", real_data / "west_yorkshire_2024"], "both"))
    assert trend(both).finding == "The area that the files cover changed by 2024, so no rise or fall is claimed."
    series = trend(narrowed(both, "area=Leeds"))
    assert incomplete(series.years) == [str(number) for number in range(2016, 2024)]
    assert "from 1,979 in 2015" in series.finding
    assert series.finding.endswith("changed by 2024, so no rise or fall is claimed for fatal or serious crashes.")


def test_a_file_of_fatal_crashes_is_not_described_twice(dataset):
    days = [f"{year}-{month:02}-{day:02}" for year in (2020, 2021) for month in range(1, 13) for day in (1, 14, 28)]
    finding = trend(dataset([{"date": day, "severity": "fatal"} for day in days])).finding
    assert finding == "Fatal crashes went from 36 in 2020 to 36 in 2021, which is within chance."
