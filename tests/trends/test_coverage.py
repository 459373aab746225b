"""Years whose records are dated to different precisions."""

import pytest

from blackspot.trends.coverage import covered_months


@pytest.mark.parametrize(("by_year", "by_month", "covered"), [(601, 0, 12), (600, 0, 6), (0, 603, 9), (0, 600, 6)])
def test_a_year_is_judged_at_its_commonest_precision_and_of_equals_the_finest(dataset, by_year, by_month, covered):
    by_day = [{"year": 2020, "month": 1 + n % 6, "day": 1 + n // 6 % 29} for n in range(600)]
    vaguer = [{"year": 2020}] * by_year + [{"year": 2020, "month": 1 + n % 9} for n in range(by_month)]
    months = covered_months(dataset([*by_day, *vaguer, *[{"year": 2022}] * 500]))
    assert (months > 0).groupby(months.index.year).sum().to_dict() == {2020: covered, 2021: 0, 2022: 12}
