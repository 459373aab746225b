from dataclasses import replace
from datetime import date

import numpy as np
import pytest

from benchmarks.screening import placebos, pooled
from blackspot.errors import MissingDataError
from blackspot.spots.find import find_spots
from blackspot.spots.members import crashes_in
from blackspot.spots.screening.before_after import evaluate_scheme, hauer_ratio
from blackspot.store.queries.arrays import flags
from tests.spots.ground import crashes_at


def test_placebo_schemes_in_leeds_do_nothing(leeds):
    effects = placebos(leeds, 2012)
    assert np.mean([effect.naive_ratio for effect in effects]) < 0.7
    assert np.mean([effect.ratio for effect in effects]) == pytest.approx(1, abs=0.15)
    assert pooled(effects) == pytest.approx(1, abs=0.15)
    assert sum(effect.low <= 1 <= effect.high for effect in effects) >= 45


def test_placebo_schemes_in_the_demo_do_nothing(demo):
    effects = placebos(demo, 2016) + placebos(demo, 2020)  # its first six years, and its last
    assert np.mean([effect.ratio for effect in effects]) == pytest.approx(1, abs=0.05)
    assert pooled(effects) == pytest.approx(1, abs=0.05)


def test_a_scheme_that_halves_crashes_is_seen(demo):
    [worst] = find_spots(demo.during(2020, 2022), top=1).spots
    [later] = crashes_in(demo.during(2023, 2025), [worst])
    effect = evaluate_scheme(demo.among(np.setdiff1d(flags(demo).crashes, later[::2])), [worst], date(2023, 1, 1))
    assert effect.low < 0.5 < effect.high < 1
    assert (effect.before_period, effect.after_period[0]) == ((date(2020, 1, 1), date(2022, 12, 31)), date(2023, 1, 1))
    assert "fewer" in effect.sentence


def monthly(dataset, **when):
    """One crash a month at the site, in 2018-2021, and five along the road."""
    return dataset(
        [
            row
            for year in range(2018, 2022)
            for month in range(1, 13)
            for day, east_m in enumerate([0, *range(1000 * month, 1000 * month + 1000, 200)])
            for row in crashes_at(
                east_m, 1, **({"year": year, "month": month} if when else {"date": date(year, month, 1 + 5 * day)})
            )
        ]
    )


def test_periods_of_unequal_length_are_evened_out_and_the_years_filter_plays_no_part(dataset):
    selection = monthly(dataset)
    effect = evaluate_scheme(selection.during(2021, 2021), find_spots(selection, top=1).spots, date(2021, 1, 1))
    assert (effect.before, effect.after, effect.comparison_before, effect.comparison_after) == (36, 12, 180, 60)
    assert effect.expected_without == pytest.approx(12, rel=0.03)
    assert "Chance could explain" in effect.sentence


def test_without_days_the_schemes_own_year_is_left_out(dataset):
    selection = monthly(dataset, by_month=True)
    effect = evaluate_scheme(selection, find_spots(selection, top=1).spots, date(2019, 6, 1))
    assert (effect.before, effect.after) == (12, 24)


@pytest.mark.parametrize(
    ("opened", "side"),
    [(date(2018, 3, 1), "before"), (date(2021, 9, 1), "after"), (date.min, "before"), (date.max, "after")],
)
def test_too_little_time_on_a_side_is_refused(dataset, opened, side):
    selection = monthly(dataset)
    with pytest.raises(MissingDataError, match=f"too few {side}"):
        evaluate_scheme(selection, find_spots(selection, top=1).spots, opened)


def test_one_year_of_records_is_named_once(dataset):
    selection = monthly(dataset, by_month=True).during(2018, 2018)
    one_year = dataset(crashes_at(0, 3, date="2018-06-01"))
    with pytest.raises(MissingDataError, match="covers 2018, with"):
        evaluate_scheme(one_year, find_spots(selection, top=1).spots, date(2018, 2, 1))


def test_large_changes_are_told_as_multiples_and_tiny_expectations_not_at_all(dataset):
    selection = monthly(dataset)
    effect = evaluate_scheme(selection, find_spots(selection, top=1).spots, date(2021, 1, 1))
    tripled = replace(effect, ratio=3.0, low=1.5, high=12.4).sentence
    assert "3.0 times as many (95% interval: 50% more to 12 times as many)" in tripled
    assert "%" not in replace(effect, expected_without=0.03, ratio=86.5).sentence


def test_a_site_with_too_few_crashes_to_be_a_black_spot_is_also_judged_with_no_correction(demo):
    before = demo.during(2016, 2018)
    quiet = next(spot for spot in find_spots(before, top=2000).spots if spot.crashes == 2)
    effects = [evaluate_scheme(demo, [spot], date(2019, 1, 1)) for spot in (quiet, find_spots(before).spots[20])]
    for effect, is_spanned in zip(effects, (True, False), strict=True):
        plain = hauer_ratio(effect.before, effect.after, effect.comparison_before, effect.comparison_after)
        assert effect.after
        assert (effect.low <= plain.low) == is_spanned
