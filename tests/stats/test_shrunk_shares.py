import numpy as np
import pytest
from scipy import optimize, special, stats

from blackspot.stats.shrunk_shares import Prior, fit_prior

FINE = np.linspace(-8, 8, 801)


def planted(seed, groups, sizes, constant, slope, sd):
    random = np.random.default_rng(seed)
    totals, covariate = random.integers(*sizes, groups), random.normal(size=groups)
    hits = random.binomial(totals, special.expit(constant + slope * covariate + sd * random.normal(size=groups)))
    return hits.astype(float), totals.astype(float), covariate[:, None]


@pytest.mark.parametrize(("seed", "constant", "sd"), [(0, -1.5, 0.6), (1, -3.5, 1.2), (2, 1.0, 0.4)])
def test_the_fit_is_that_of_a_general_optimiser_on_a_fine_grid(seed, constant, sd):
    hits, totals, covariates = planted(seed, 200, (2, 30), constant, 0.5, sd)

    def loss(p):
        shares = special.expit(p[0] + p[1] * covariates + p[2] * FINE[::8])
        each = stats.binom.pmf(hits[:, None], totals[:, None], shares) @ stats.norm.pdf(FINE[::8])
        return p[1] ** 2 / 2 - np.log(each).sum()

    peer, prior = optimize.minimize(loss, [constant, 0.5, sd]), fit_prior(hits, totals, covariates)
    assert [*prior.coefficients, prior.variance**0.5] == pytest.approx(peer.x, abs=0.02)
    assert prior.p_value < 1e-6


@pytest.mark.parametrize(("hits", "total"), [(0, 0), (0, 12), (6, 8), (9, 9), (300, 2000)])
def test_the_posterior_is_the_prior_times_the_likelihood(hits, total):
    shares = special.expit(-2 + 0.9 * np.linspace(-8, 8, 80_001))
    chances = stats.norm.pdf(np.linspace(-8, 8, 80_001)) * stats.binom.pmf(hits, total, shares)
    known = Prior(np.array([-2.0]), 0.81, 0).posterior(np.array([hits]), np.array([total]), np.empty((1, 0)))
    assert known.share == pytest.approx([np.average(shares, weights=chances)], rel=1e-4)
    assert known.above(0.145) == pytest.approx([np.average(shares > 0.145, weights=chances)], abs=0.003)


def test_a_planted_spread_is_recovered_from_very_large_groups():
    prior = fit_prior(*planted(3, 1000, (5_000, 1_000_000), -4, 1.0, 0.3))
    assert [*prior.coefficients, prior.variance**0.5] == pytest.approx([-4, 1.0, 0.3], abs=0.03)


def test_groups_that_share_one_chance_seldom_seem_to_differ():
    assert sum(fit_prior(*planted(seed, 300, (2, 20), -2, 0, 0)).p_value < 0.05 for seed in range(100)) <= 8


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("size", [2, 50, 100_000])
@pytest.mark.parametrize("others", [1, 999])
def test_one_group_with_every_hit_keeps_a_high_share(size, others):
    hits, totals = np.r_[size, np.zeros(others)], np.full(others + 1, float(size))
    covariates = np.random.default_rng(0).normal(size=(others + 1, 2))
    shares = fit_prior(hits, totals, covariates).posterior(hits, totals, covariates).share
    assert shares[0] > 2 * shares[1:].max()
