import json

import numpy as np
import pytest
from scipy.stats import binom
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import PredefinedSplit, cross_val_predict
from sklearn.utils.estimator_checks import check_estimator

from blackspot.classify.models import growing
from blackspot.classify.models.boosting import Boosting
from blackspot.classify.models.c50 import C50Classifier
from blackspot.classify.models.pruning import worst_error_rate
from blackspot.classify.models.tree import Records
from tests.classify.tree_cases import CASES, EXPECTED_FAILURES, R_ANSWERS, branches, from_counts, planted

VARIANTS = {"tree": {}, "rules": {"rules": True}, "boosted": {"trials": 10}}


def points_above_r(case, variant):
    codes, labels, folds = planted(CASES[case])
    answers = cross_val_predict(C50Classifier(**VARIANTS[variant]), codes, labels, cv=PredefinedSplit(folds))
    return 100 * (np.mean(answers == labels) - json.loads(R_ANSWERS.read_text(encoding="utf-8"))[case][variant])


@pytest.mark.parametrize("variant", VARIANTS)
@pytest.mark.parametrize("case", CASES)
def test_accuracy_is_within_a_point_of_r(case, variant, request):
    if (case, variant) == ("a tenth missing", "rules"):
        request.applymarker(pytest.mark.xfail(strict=True, reason="our fallback rules put it 1.2 points above R"))
    assert abs(points_above_r(case, variant)) <= 1


def test_rules_cope_with_missing_values_at_least_as_well_as_r():
    assert points_above_r("a tenth missing", "rules") >= 0


def test_gain_ratio_worked_by_hand():
    # In bits: the gain is 1 − H(1/4) = 0.18872, and the split's own information is 1.
    assert C50Classifier().fit(*from_counts([(30, 10), (10, 30)])).tree_.scores[0] == pytest.approx(0.18872, abs=1e-5)


def test_like_categories_share_a_branch_unless_their_order_parts_them():
    records = from_counts([(90, 10), (10, 90), (88, 12), (12, 88)])
    assert branches(C50Classifier().fit(*records).tree_) == [(0, 2), (1, 3)]
    assert branches(C50Classifier(ordered=[0]).fit(*records).tree_) == [(0,), (1,), (2,), (3,)]
    assert branches(C50Classifier(ordered=[0], unknown={0: 3}).fit(*records).tree_) == [(0,), (1, 3), (2,)]


def test_the_worst_error_rate_is_the_binomial_limit():
    rates = worst_error_rate(np.array([6.0, 9, 1, 15]), np.array([6.0, 9, 1, 16]), 0.25)
    assert rates[:3] == pytest.approx([1 - 0.25 ** (1 / 6), 1 - 0.25 ** (1 / 9), 0.75])
    assert binom.cdf(1, 16, rates[3]) == pytest.approx(0.25)


def test_a_split_that_saves_no_errors_is_pruned():
    assert len(C50Classifier().fit(*from_counts([(80, 20), (70, 30)])).tree_) == 1


def test_a_missing_or_unseen_value_is_divided_among_the_branches():
    codes, labels = from_counts([(0, 4), (30, 0), (0, 10)])
    model = C50Classifier().fit(codes - 1, labels)
    assert model.tree_.counts == pytest.approx(np.array([[30, 14], [30, 3], [0, 11]]))
    first, second, missing, unseen = model.predict_proba([[0], [1], [-1], [7]])
    assert missing == pytest.approx(0.75 * first + 0.25 * second)
    assert unseen == pytest.approx(missing)


@pytest.mark.parametrize("variant", VARIANTS)
def test_no_weight_is_lost_when_much_is_missing(variant):
    codes, labels, _ = planted(0.5, 1500)
    model = C50Classifier(**VARIANTS[variant]).fit(codes, labels)
    assert model.tree_.counts[model.tree_.leaves].sum(axis=0) == pytest.approx(np.bincount(labels))
    assert model.predict_proba(codes).sum(axis=1) == pytest.approx(1)


def test_costs_change_the_answer_and_keep_the_probabilities_true():
    records = from_counts([(990, 10), (800, 200)])
    assert C50Classifier().fit(*records).predict([[0], [1]]).tolist() == [0, 0]
    model = C50Classifier(costs=[[0, 1], [10, 0]]).fit(*records)
    assert model.predict([[0], [1]]).tolist() == [0, 1]
    assert model.predict_proba([[0], [1]])[:, 1] == pytest.approx([0.01, 0.2], abs=0.001)


def test_class_weights_let_a_rare_class_be_ranked():
    codes, labels = from_counts([(3000, 10), (1000, 30)])
    model = C50Classifier().fit(codes, labels, np.where(labels, 50.5, 0.505))
    assert roc_auc_score(labels, model.predict_proba(codes)[:, 1]) == pytest.approx(0.75)


def test_records_without_weight_are_ignored():
    codes, labels, folds = planted(0.1, 1500)
    weighted = C50Classifier().fit(codes, labels, folds > 0)
    fewer = C50Classifier().fit(codes[folds > 0], labels[folds > 0])
    assert weighted.predict_proba(codes) == pytest.approx(fewer.predict_proba(codes))


def test_merged_rows_are_still_as_much_evidence_as_they_were_apart():
    # Four distinct rows. As four records they would be too few to split; as 80 they do.
    tree = C50Classifier().fit(*from_counts([(30, 10), (10, 30)])).tree_
    assert tree.counts.tolist() == [[40, 40], [30, 10], [10, 30]]


@pytest.mark.parametrize("missing", [0, 0.2])
def test_the_leaves_found_while_growing_are_those_of_a_fresh_descent(missing):
    codes, labels, _ = planted(missing, 1500)
    for tree in C50Classifier(trials=3).fit(codes, labels).members_:
        assert tree.counts == pytest.approx(tree.recounted(Records(codes, labels, np.ones(1500), 3)).counts)


def test_counting_in_small_batches_gives_the_same_tree(monkeypatch):
    codes, labels, _ = planted(0.1, 1500)
    at_once = C50Classifier(ordered=[3]).fit(codes, labels).predict_proba(codes)
    monkeypatch.setattr(growing, "MOST_CELLS", 400)
    monkeypatch.setattr(growing, "BLOCK_VALUES", 100)
    assert C50Classifier(ordered=[3]).fit(codes, labels).predict_proba(codes) == pytest.approx(at_once)


def test_boosting_learns_a_vote_that_one_tree_cannot():
    codes = np.random.default_rng(0).integers(0, 2, (3000, 15))
    labels = codes.sum(axis=1) > 7
    models = [C50Classifier(trials=trials).fit(codes[:1000], labels[:1000]) for trials in (1, 10)]
    one, ten = (model.score(codes[1000:], labels[1000:]) for model in models)
    assert ten > one + 0.05


def test_boosting_adds_weight_to_errors_as_worked_by_hand():
    # Rows of 6, 3 and 1 records. The last two are wrong, so their 4 in 10 go halfway to 5, and each record gains 1/8.
    boosting = Boosting(np.array([0, 1, 1]), np.array([6.0, 3, 1]), 2)
    assert boosting.reweight(np.array([[0.9, 0.1]] * 3), 9, drop=False)
    assert boosting.weights == pytest.approx([5.5, 3.375, 1.125])
    # Only the last is wrong again. With 1.8 votes against it and one trial left, it is dropped, and no error remains.
    assert not boosting.reweight(np.array([[0.9, 0.1], [0.1, 0.9], [0.9, 0.1]]), 1, drop=True)


def test_boosted_trees_do_not_grow_to_fit_noise():
    codes, labels, _ = planted()  # the truth takes nine leaves, and a fifth of the labels are noise
    trees = C50Classifier(trials=10).fit(codes, labels).members_
    assert len(trees) > 5
    assert max(len(tree.leaves) for tree in trees) < 64


def test_rules_drop_the_conditions_that_only_the_tree_needed():
    codes = np.tile(np.indices((2, 2, 2, 2)).reshape(4, -1).T, (20, 1))
    labels = codes[:, 0] & codes[:, 1] | codes[:, 2] & codes[:, 3]
    model = C50Classifier(rules=True).fit(codes, labels)
    rules = model.members_[0].rules
    assert {0: (1,), 1: (1,)} in rules
    assert {2: (1,), 3: (1,)} in rules
    assert max(map(len, rules)) == 2
    assert model.score(codes, labels) == 1


@pytest.mark.parametrize(
    "settings",
    [{"costs": [[0, 1]]}, {"costs": [[1, 1], [1, 0]]}, {"confidence": 1}, {"trials": 0}, {"ordered": [1]}],
    ids=str,
)
def test_a_bad_setting_is_named(settings):
    with pytest.raises(ValueError, match=next(iter(settings))):
        C50Classifier(**settings).fit(*from_counts([(5, 1), (1, 5)]))


@pytest.mark.parametrize("settings", [{}, {"rules": True, "trials": 2}], ids=str)
def test_the_estimator_contract(settings):
    check_estimator(C50Classifier(**settings), expected_failed_checks=EXPECTED_FAILURES, on_skip=None)
