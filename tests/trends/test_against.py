from datetime import date

import numpy as np
import pandas as pd
import pytest
from scipy.stats import binomtest

from blackspot.errors import ChoiceError, MissingDataError
from blackspot.sites.against import spot_changes
from blackspot.spots.screening.ranking import Listing, screen
from blackspot.stats.rate_change import change_p_values
from blackspot.stats.significance import poisson_change
from blackspot.trends.against import periods
from blackspot.trends.against_tables import changes_by, headline_changes


def daily(first, last, each=1, **fields):
    return [{"date": str(day.date()), "severity": "slight", **fields} for day in pd.date_range(first, last)] * each


def first_row(found):
    return tuple(found.rows()[0][key] for key in ("count", "against", "change_a_year", "change", "verdict"))


def test_p_values_agree_with_scipy_and_with_the_single_test():
    for before, after in np.random.default_rng(0).poisson(6, (60, 2)):
        tails = (binomtest(after, before + after, 1 / 3, side).pvalue for side in ("less", "greater"))
        p = change_p_values(before, after, 0.5)
        assert p == pytest.approx(min(1, 2 * min(tails)))
        assert (p <= 0.05) == bool(poisson_change(before, after, 0.5))


def test_periods_of_unequal_length_compare_yearly_averages(dataset):
    town = dataset(daily("2013-01-01", "2014-12-31", 2) + daily("2015-01-01", "2015-12-31"))
    found = headline_changes(periods(town.during(2015, 2015), "2013-2014"))
    assert first_row(found) == (365, 1460, -365, -0.5, "fall")


def test_a_part_year_is_compared_with_the_same_months(dataset):
    rows = daily("2014-01-01", "2015-03-31") + daily("2014-06-01", "2014-08-31", 3)
    found = headline_changes(periods(dataset(rows).during(2015, 2015), "previous"))
    assert first_row(found) == (90, 90, 0, 0, "chance")
    assert "January to March" in found.notes[0]


def test_the_dates_before_are_a_whole_year_back(dataset):
    town = dataset(daily("2015-01-01", "2017-12-31")).refiltered(dates=(date(2017, 2, 1), date(2017, 2, 28)))
    assert periods(town, "previous").then.filter.dates == (date(2016, 2, 1), date(2016, 2, 29))
    assert first_row(headline_changes(periods(town, "2017-07-01..2017-07-31")))[-1] == "not_judged"


def test_overlapping_and_uncovered_periods_are_refused(dataset):
    town = dataset(daily("2014-01-01", "2015-12-31"))
    for selection, against in ((town, "2014"), (town, "previous"), (town.during(2015, 2015), "2014-2015")):
        with pytest.raises(ChoiceError):
            periods(selection, against)
    with pytest.raises(MissingDataError):
        periods(town.during(2014, 2014), "previous")


def test_one_coach_crash_is_no_rise_in_casualties(dataset):
    rows = daily("2014-01-01", "2015-12-31", slightly_injured=1)
    rows.append({"date": "2015-05-05", "severity": "slight", "slightly_injured": 90})
    found = headline_changes(periods(dataset(rows).during(2015, 2015), "2014")).table.set_index("figure")
    assert found.loc["Casualties", ["count", "against", "verdict"]].tolist() == [455, 365, "chance"]
    assert poisson_change(365, 455) == 1


def test_false_discoveries_are_controlled_over_the_rows(dataset):
    rows = [row for area in "ABCDEFGHIJ" for row in daily("2014-01-01", "2015-12-31", area=area)]
    rows += daily("2015-01-01", "2015-03-01", area="A") + daily("2015-01-01", "2015-12-31", area="B")
    verdicts = changes_by(periods(dataset(rows).during(2015, 2015), "2014"), "area").table["verdict"]
    assert poisson_change(365, 425) == 1
    assert verdicts.tolist() == ["chance", "rise", *["chance"] * 8]


def test_a_change_of_grading_holds_back_only_counts_by_severity(dataset):
    rows = daily("2014-01-01", "2014-12-31", 2, injury_based="no") + daily(
        "2015-01-01", "2015-12-31", 2, injury_based="yes"
    )
    rows += daily("2015-01-01", "2015-12-31", severity="serious", injury_based="yes")
    compared = periods(dataset(rows).during(2015, 2015), "2014")
    assert headline_changes(compared).table["verdict"].tolist() == ["rise", "not_judged"]
    assert set(changes_by(compared, "severity").table["verdict"]) == {"not_judged"}


def test_a_black_spots_change_is_counted_but_not_judged(dataset):
    rows = daily("2014-01-01", "2015-12-31") + daily("2015-01-01", "2015-12-31")
    places = np.random.default_rng(0).uniform(0, 1e-4, (len(rows), 2)) + np.array([-1.5123, 53.8123])
    town = dataset([row | {"longitude": x, "latitude": y} for row, (x, y) in zip(rows, places, strict=True)])
    now = town.during(2015, 2015)
    found = spot_changes(periods(now, "2014"), screen(now, Listing.of({"top": 1})).spot_list)
    assert first_row(found) == (730, 365, 365, 1, "not_judged")


def test_a_month_that_the_last_year_lacks_is_no_fall(dataset):
    decembers = dataset(daily("2012-01-01", "2015-06-30", 4)).having("month", "12")
    count, against, change_a_year, _, verdict = first_row(
        headline_changes(periods(decembers.during(2014, 2015), "previous"))
    )
    assert (count, against, verdict) == (124, 248, "chance")
    assert change_a_year == pytest.approx(0, abs=0.2)
