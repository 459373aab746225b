from itertools import product

import numpy as np
import pytest

from blackspot.programme.knapsack import Knapsack


def brute_force(sack, budget):
    """The most benefit, by trying every choice."""
    offers = []
    for site in np.unique(sack.site):
        rows = np.flatnonzero(sack.site == site).tolist()
        offers.append(rows if site in sack.required else [None, *(r for r in rows if sack.benefit[r] >= sack.cost[r])])
    choices = ([row for row in choice if row is not None] for choice in product(*offers))
    return max(
        sack.benefit[rows].sum()
        for rows in choices
        if sack.cost[rows].sum() <= budget and not any({*pair} <= {*sack.site[rows]} for pair in sack.clashes)
    )


@pytest.mark.parametrize("seed", range(60))
def test_it_matches_brute_force(seed):
    random = np.random.default_rng(seed)
    site = np.repeat(np.arange(6), random.integers(1, 4, 6))
    cost = random.integers(0 if seed % 5 == 0 else 1, 12, len(site)) * 10.0 ** (seed % 7)
    benefit = (cost + 1) * random.uniform(-0.5, 4, len(site))
    required = [0, 5][: seed % 3]
    sack = Knapsack(site, cost, benefit, required, [(0, 1), (2, 3), (3, 4)][: seed % 4])
    budget = sum(cost[site == own].min() for own in required) + random.uniform(0, 0.5) * cost.sum()
    chosen = sack.best(budget)
    assert benefit[chosen].sum() == pytest.approx(brute_force(sack, budget))
    assert cost[chosen].sum() <= budget
    assert len(set(site[chosen])) == len(chosen) and set(required) <= set(site[chosen])


def test_it_beats_taking_the_best_ratio_first():
    sack = Knapsack(np.arange(3), np.array([60.0, 50, 50]), np.array([300.0, 200, 200]))
    assert sack.best(100).tolist() == [1, 2]


def test_a_penny_over_a_large_budget_is_over():
    sack = Knapsack(np.arange(3), np.array([5e8, 5e8 + 0.01, 4e8]), np.array([9e9, 8e9, 1e9]))
    assert sack.best(1e9).tolist() == [0, 2]


@pytest.mark.parametrize("seed", range(6))
@pytest.mark.parametrize("clashes", [(), [(2 * own, 2 * own + 1) for own in range(40)]])
def test_a_problem_larger_than_the_core_matches_dynamic_programming(seed, clashes):
    random, budget = np.random.default_rng(seed), 400
    site = np.repeat(np.arange(80), 3)
    cost = random.choice([7, 15, 15, 40, 90], len(site))
    benefit = cost * random.uniform(2, 2.5, len(site))
    most = np.zeros(budget + 1)
    for rows in np.arange(len(site)).reshape(-1, 6 if clashes else 3):  # two that clash are as one site
        most = np.max([most, *(np.r_[np.zeros(cost[r]), most[: -cost[r]] + benefit[r]] for r in rows)], axis=0)
    assert benefit[Knapsack(site, cost * 1.0, benefit, (), clashes).best(budget)].sum() == pytest.approx(most[-1])


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("seed", range(30))
def test_sites_that_clash_in_rings_are_never_chosen_by_halves(seed):
    random = np.random.default_rng(seed)
    site, rings = np.arange(8), [(0, 1), (1, 2), (2, 0), (3, 4), (4, 5), (5, 6), (6, 7), (7, 3)]
    cost = random.choice([10.0, 10, 10, 20], 8)
    sack = Knapsack(site, cost, cost * random.choice([2, 2, 2.5], 8), [3][: seed % 2], rings)
    chosen = sack.best(budget := 10.0 * random.integers(3, 9))
    assert sack.benefit[chosen].sum() == brute_force(sack, budget)
    assert not any({*pair} <= {*chosen} for pair in rings)
