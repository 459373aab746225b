import math

import numpy as np
import pytest

from blackspot.appraisal.forecast import years_of
from blackspot.appraisal.severity import RoadLifts, tendency_variance
from blackspot.programme.backtest import backtest_of, ratio_of
from tests.appraisal.test_proposals import PLAIN, VALUES, measure, table
from tests.sites.cases import crashes


def year_of(year, counts):
    rows = [row for site, count in enumerate(counts) for row in crashes(count, 1000 * site, **PLAIN)]
    return [row | {"date": f"{year}-{i % 12 + 1:02}-{i % 28 + 1:02}"} for i, row in enumerate(rows)]


def test_harm_addressed_by_hand(dataset):
    """Every crash is worth £1,000. For £200, a list builds one dear measure, or else two cheap ones."""
    others = [1 + site % 6 for site in range(60)]
    town = dataset([*year_of(2019, [40, 36, *others]), *year_of(2020, [10, 20, *others])])
    own = table(
        measure("cheap", {"factor": 0.7}, cost=100, groups=["one"]),
        measure("dear", {"factor": 0.6}, cost=200, groups=["one"]),
    )
    trial = backtest_of(town, 200, own, VALUES, 20)
    plain, thrifty = trial.lists
    assert (trial.chosen_on, trial.tested_on) == ("2019", "2020")
    assert [(t.schemes, t.later_crashes) for t in (trial.programme, plain, thrifty)] == [(2, 30), (1, 10), (2, 30)]
    assert [t.addressed for t in (trial.programme, plain)] == pytest.approx([0.3 * 30_000, 0.4 * 10_000])
    assert (plain.ratio, thrifty.ratio) == pytest.approx((2.25, 1))
    spread = math.exp(1.96 * math.sqrt(1 / 10 - 1 / 30))  # of a part of a Poisson count against the whole
    assert plain.interval == pytest.approx((2.25 / spread, 2.25 * spread))
    assert "2.25 times as much" in trial.finding
    assert "thrifty list: 1.00 times" in trial.finding


def test_the_interval_for_sites_apart_is_that_of_a_rate_ratio():
    own = np.r_[np.ones(50), np.zeros(25)]
    ratio, (low, _) = ratio_of(own, 1 - own)
    assert (ratio, low) == pytest.approx((2, 2 / math.exp(1.96 * math.sqrt(1 / 50 + 1 / 25))))
    assert ratio_of(own, 0 * own) == (None, None)


@pytest.mark.parametrize("planted", [0, 0.05, 0.2])
def test_the_variance_in_severity_between_places_is_recovered(planted):
    random = np.random.default_rng(1)
    lifts = random.gamma(1 / planted, planted, 4000) if planted else np.ones(4000)
    chances = [random.choice([0.1, 0.25], random.integers(3, 30)) for _ in lifts]
    seen = [(random.random(len(own)) < lift * own).sum() for own, lift in zip(chances, lifts, strict=True)]
    usual, squares = np.array([(own.sum(), own @ own) for own in chances]).T
    assert tendency_variance(np.array(seen), usual, squares) == pytest.approx(planted, abs=0.025)


def test_a_fast_roads_lift_is_not_credited_to_the_class_that_goes_with_it():
    random = np.random.default_rng(2)
    fast = random.random(40_000) < 0.5
    roads = np.column_stack([fast, fast ^ (random.random(len(fast)) < 0.25)]).astype(int)
    is_slight = random.random(len(fast)) > np.where(fast, 0.3, 0.1)
    lifts = RoadLifts(roads, [2, 2], is_slight.astype(int), np.tile([0.2, 0.8], (len(fast), 1)))
    found = lifts.on(np.array([[0, 0], [0, 1], [1, 0], [1, 1]]))[:, 0]
    assert found == pytest.approx([0.5, 0.5, 1.5, 1.5], rel=0.08)


def test_a_busy_year_outside_the_selection_does_not_make_gaps_in_it(dataset):
    quiet = [row | {"date": f"2020-{3 * i + 2:02}-15"} for i, row in enumerate(crashes(4, 0, **PLAIN))]
    assert years_of(dataset([*year_of(2019, [400]), *quiet]).during(2020, 2020)) == 1
