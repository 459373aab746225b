"""What a headline says of its period, and breaks that come of places which barely report."""

import numpy as np
import pytest

from blackspot.store.queries.places import is_place
from blackspot.store.selecting import select
from blackspot.trends.monthly import monthly_figures
from blackspot.trends.period import latest_years, period
from blackspot.trends.trend import trend

UNDER_REPORTED = "The completeness of reporting changed in {}, so no rise or fall is claimed."


def spread(year, count, **fields):
    days = np.datetime64(f"{year}-01-01") + np.linspace(0, 364, count).astype(int)
    return [{"date": str(day), "severity": "slight", **fields} for day in days]


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({}, "2015, 2016 and 2024"),
        ({"years": "2020-2024"}, "2024"),
        ({"years": "2015-2019"}, "2015-2016"),
        ({"years": "2015-2024", "dates": "2016-01-01..2016-06-30"}, "1 January 2016 to 30 June 2016"),
        ({"years": "2016", "dates": "2015-06-01..2024-06-30"}, "1 January 2016 to 31 December 2016"),
        ({"dates": "2016-06-01..2024-06-30"}, "1 June 2016 to 30 June 2024 (2016 and 2024 only)"),
        ({"where": ["year=2015", "year=2024"]}, "2015 and 2024"),
        ({"where": ["area=South"]}, "2015-2016"),
        ({"where": ["severity=fatal"]}, "2015, 2016 and 2024"),
    ],
)
def test_the_period_names_only_years_that_are_counted(dataset, options, expected):
    rows = [row for year in (2015, 2016, 2024) for row in spread(year, 100, area="North")]
    rows += spread(2015, 100, area="South") + spread(2016, 100, area="South") + spread(2016, 1, severity="fatal")
    assert period(select(dataset(rows).version, **options)) == expected


def test_the_latest_years_start_with_one_on_record(dataset):
    whole = dataset(spread(2015, 50, area="South") + spread(2015, 50, area="North") + spread(2024, 50, area="North"))
    assert latest_years(whole).filter.years == (2024, 2024)
    assert period(latest_years(whole.where("area", "South"))) == "2015"


def districts(dataset, *years):
    """Each year is a count for each district."""
    counts = [(2021 + i, f"District {name}", n) for i, own in enumerate(years) for name, n in enumerate(own)]
    return dataset([row for year, area, count in counts for row in spread(year, count, area=area)])


def test_a_place_that_has_barely_reported_is_a_break(dataset):
    whole = districts(dataset, [200] * 5, [200] * 5, [200, 200, 200, 130, 30])
    assert trend(whole).finding == UNDER_REPORTED.format(2023)
    assert trend(whole.where("area", "District 3")).finding == UNDER_REPORTED.format(2023)
    assert trend(whole.where("area", "District 0")).finding.endswith("200 in 2023, which is within chance.")
    assert not trend(whole.during(2021, 2022)).breaks
    assert {change.verdict for change in monthly_figures(whole).changes["All crashes"]} == {"not comparable"}


def test_so_is_one_that_had_barely_begun(dataset):
    assert trend(districts(dataset, [200] * 4 + [30], [200] * 5)).finding == UNDER_REPORTED.format(2022)


def test_a_fall_everywhere_is_still_claimed(dataset):
    whole = districts(dataset, [200] * 5, [110, 80, 95, 90, 75])
    assert trend(whole).finding == "Crashes fell by 55%, from 1,000 in 2021 to 450 in 2022."


def test_peru_claims_no_fall_and_leeds_does(real, leeds):
    assert trend(real("peru")).finding == UNDER_REPORTED.format(2023).replace(".", " for fatal crashes.")
    assert trend(real("toronto")).finding == (
        "The way that severity is recorded changed in 2014, so no rise or fall is claimed for fatal or serious "
        "crashes involving a pedestrian."
    )
    assert trend(leeds).finding.startswith("Crashes fell by 34%, from 2,186 in 2009 to 1,450 in 2019.")


@pytest.mark.parametrize("located", [False, True])
def test_only_a_column_that_follows_from_the_location_is_a_place(dataset, located):
    random = np.random.default_rng(1)
    rows = [
        {
            **({"longitude": -1.5 + town / 50, "latitude": 53.801} if located else {"area": f"Town {town}"}),
            "k1": f"Province {town // 5}",
            "k2": "Roma" if random.random() < (0.8 if town < 5 else 0.05) else "Other",
            "k3": "drunk" if random.random() < 0.02 else "sober",
            "k4": "not asked" if town else "child" if random.random() < 0.1 else "adult",
        }
        for town in range(20)
        for _ in range(100)
    ]
    whole = dataset(rows, keep=("k1", "k2", "k3", "k4"))
    assert [name for name in ("k1", "k2", "k3", "k4") if is_place(whole.version, whole.variable(name))] == ["k1"]
