from itertools import combinations
from math import erfc, exp, pi, sqrt

import numpy as np
import pytest
from scipy.stats import chi2_contingency, norm
from sklearn.utils.estimator_checks import check_estimator

from blackspot.classify.models import growing
from blackspot.classify.models.chaid import ChaidClassifier, log_p_value
from blackspot.classify.models.merging import log_groupings
from tests.classify.tree_cases import EXPECTED_FAILURES, branches, from_counts, planted

# A against B, like C against D, has chi-squared 200 (30·68 − 70·32)² / (100·100·62·138) = 0.09, so they merge.
# That leaves 62:138 against 138:62, with chi-squared 4 · 38² / 100 = 57.76 on one degree of freedom.
A, B, C, D = (30, 70), (32, 68), (70, 30), (68, 32)
P_MERGED = erfc(sqrt(57.76 / 2))
# Unmerged, it is (4 · 20² + 4 · 18²) / 50 = 57.92 on three.
P_APART = erfc(sqrt(57.92 / 2)) + sqrt(2 * 57.92 / pi) * exp(-57.92 / 2)


@pytest.mark.parametrize(
    ("counts", "settings", "groups", "p"),
    [
        ([A, C, B, D], {}, [(0, 2), (1, 3)], 7 * P_MERGED),  # 2³ − 1 ways to halve four categories
        ([A, B, C, D], {"ordered": [0]}, [(0, 1), (2, 3)], 3 * P_MERGED),  # three places to cut
        ([A, C, B, D], {"ordered": [0]}, [(0,), (1,), (2,), (3,)], P_APART),
        # Two cuts with the unknown on either side, or the unknown alone.
        ([A, C, D, B], {"ordered": [0], "unknown": {0: 3}}, [(0, 3), (1, 2)], 5 * P_MERGED),
        ([A, (0, 0), B, C, D], {"ordered": [0]}, [(0, 2), (3, 4)], 3 * P_MERGED),
    ],
    ids=["free", "ordered", "no like neighbours", "floating", "a code that never occurs"],
)
def test_merges_and_adjusted_p_value_worked_by_hand(counts, settings, groups, p):
    model = ChaidClassifier(**settings).fit(*from_counts(counts))
    assert branches(model.tree_) == groups
    assert model.p_values_[0] == pytest.approx(p, rel=1e-9, abs=0)


def test_a_missing_value_floats():
    codes, labels = from_counts([B, A, C, D])
    model = ChaidClassifier(ordered=[0]).fit(codes - 1, labels)
    assert branches(model.tree_) == [(0, -1), (1, 2)]
    assert model.p_values_[0] == pytest.approx(5 * P_MERGED, rel=1e-9, abs=0)
    assert model.predict_proba([[-1]])[0, 1] == pytest.approx(138.5 / 201)


def test_multipliers_are_stirlings_numbers_and_binomials():
    assert np.exp(log_groupings(0, 5)) == pytest.approx([0, 1, 15, 25, 10, 1])
    assert np.exp(log_groupings(5, 0)) == pytest.approx([0, 1, 4, 6, 4, 1])
    assert np.exp(log_groupings(4, 1)) == pytest.approx([0, 1, 7, 12, 7, 1])


def merged_one_test_at_a_time(counts, ordered):
    groups = [(code,) for code in range(len(counts))]
    while len(groups) > 1:
        pairs = [(a, b) for a, b in combinations(groups, 2) if not ordered or a[-1] + 1 == b[0]]
        tables = [[counts[list(group)].sum(axis=0) for group in pair] for pair in pairs]
        p, (a, b) = max(zip([chi2_contingency(t, correction=False).pvalue for t in tables], pairs, strict=True))
        if p <= 0.05:
            break
        groups = sorted([*(group for group in groups if group not in (a, b)), tuple(sorted(a + b))])
    return groups


@pytest.mark.parametrize("ordered", [(), (0,)])
@pytest.mark.parametrize("seed", range(5))
def test_merging_agrees_with_scipy_pair_by_pair(seed, ordered):
    counts = np.random.default_rng(seed).integers(10, 70, (9, 3))
    model = ChaidClassifier(ordered=ordered, alpha_split=1).fit(*from_counts(counts))
    assert branches(model.tree_) == merged_one_test_at_a_time(counts, ordered)


def test_a_split_that_is_significant_only_before_adjustment_is_not_made():
    # 90:110 against 110:90 has chi-squared 4 and p = 0.046, which is 0.32 after adjustment.
    assert len(ChaidClassifier().fit(*from_counts([(45, 55), (45, 55), (55, 45), (55, 45)])).tree_) == 1
    assert len(ChaidClassifier().fit(*from_counts([(90, 110), (110, 90)])).tree_) == 3


def test_a_small_group_joins_the_most_alike():
    records = from_counts([(60, 40), (10, 90), (9, 0)])
    assert branches(ChaidClassifier(min_leaf=10).fit(*records).tree_) == [(0, 2), (1,)]
    assert branches(ChaidClassifier(min_leaf=9).fit(*records).tree_) == [(0,), (1,), (2,)]


def test_p_values_too_small_for_a_float_are_still_ranked():
    found = log_p_value(np.array([5000.0, 5000.0]), np.array([1, 2]))
    assert found == pytest.approx([np.log(2) + norm.logsf(sqrt(5000)), -2500], rel=1e-12)


def test_class_weights_do_not_turn_chance_into_evidence():
    codes, labels = from_counts([(500, 6), (500, 4)])
    model = ChaidClassifier().fit(codes, labels, np.where(labels, 50.5, 0.505))
    assert len(model.tree_) == 1
    assert model.predict_proba([[0]])[0] == pytest.approx([0.5, 0.5])


def test_depth_is_limited():
    assert len(ChaidClassifier(max_depth=2).fit(*planted()[:2]).tree_.levels()) == 2


def test_the_tree_is_the_same_when_nodes_are_taken_one_at_a_time(monkeypatch):
    codes, labels, _ = planted(0.1, 2000)
    together = ChaidClassifier().fit(codes, labels).predict_proba(codes)
    monkeypatch.setattr(growing, "MOST_CELLS", 1)
    assert ChaidClassifier().fit(codes, labels).predict_proba(codes) == pytest.approx(together)


def test_the_estimator_contract():
    check_estimator(ChaidClassifier(), expected_failed_checks=EXPECTED_FAILURES, on_skip=None)
