import numpy as np
import pytest
from sklearn.utils.estimator_checks import check_estimator

from blackspot.classify.models.ibk import IBkClassifier
from tests.classify.weka_answers import beside_weka

# These differ from [0, 0, 0, 0] in 0, 1, 1 and 4 variables.
CODES, CLASSES = [[0, 0, 0, 0], [1, 0, 0, 0], [0, -1, 0, 0], [1, 1, 1, 1]], list("abbc")


@pytest.mark.parametrize(
    ("settings", "votes"),
    [
        ({"k": 1}, [1, 0, 0]),
        ({"k": 2}, [1, 2, 0]),
        ({"k": 3}, [1, 2, 0]),
        ({"k": 99}, [1, 2, 1]),
        ({"k": 4, "weighting": "similarity"}, [1, 0.5 + 0.5, 0]),
        ({"k": 4, "weighting": "inverse"}, [1 / 0.001, 2 / 0.501, 1 / 1.001]),
    ],
)
def test_a_case_by_hand(settings, votes):
    found = IBkClassifier(**settings).fit(CODES, CLASSES).predict_proba([[0, 0, 0, 0]])[0]
    assert found == pytest.approx(np.array(votes) / sum(votes))


def test_weights_scale_votes_and_a_record_of_no_weight_is_no_neighbour():
    model = IBkClassifier(k=3).fit(CODES, CLASSES, [0, 5, 1, 2])
    assert model.predict_proba([[0, 0, 0, 0]])[0] == pytest.approx([0, 0.75, 0.25])


@pytest.mark.parametrize("weighting", ["none", "inverse", "similarity"])
def test_a_record_like_no_other_gets_the_class_shares(weighting):
    model = IBkClassifier(weighting=weighting).fit(CODES, CLASSES)
    assert model.predict_proba([[7, -1, -1, 9]])[0] == pytest.approx([0.25, 0.5, 0.25])


def votes_by_sorting(codes, classes, weights, new, k):
    differences = ((codes != new) | (codes < 0)).sum(axis=1)
    return np.bincount(classes, weights * (differences <= np.sort(differences)[k - 1]), 3)


def weighted_records(rows):
    rng = np.random.default_rng(0)
    codes = rng.integers(-1, 4, (rows, 6))
    return codes, (codes[:, 0] + rng.integers(0, 2, rows)) % 3, rng.random(rows)


@pytest.mark.parametrize("k", [1, 10, 100, 700])
def test_it_agrees_with_sorting_all_distances(k):
    codes, classes, weights = weighted_records(3000)
    new = np.random.default_rng(1).integers(-1, 5, (300, 6))
    votes = np.array([votes_by_sorting(codes, classes, weights, row, k) for row in new])
    found = IBkClassifier(k=k).fit(codes, classes, weights).predict_proba(new)
    assert found == pytest.approx(votes / votes.sum(axis=1, keepdims=True))


def test_k_is_chosen_by_leaving_out_each_record():
    codes, classes, weights = weighted_records(300)
    codes[:40] = codes[40:80]
    right = np.zeros(8)
    for i in range(300):
        others = [np.delete(part, i, axis=0) for part in (codes, classes, weights)]
        right += [weights[i] * (votes_by_sorting(*others, codes[i], k).argmax() == classes[i]) for k in range(1, 9)]
    model = IBkClassifier(k="auto", max_k=8).fit(codes, classes, weights)
    assert model.accuracy_by_k_ == pytest.approx(right / weights.sum())
    assert model.k_ == right.argmax() + 1


@pytest.mark.parametrize(
    ("name", "settings"),
    [
        ("ibk", {}),
        ("ibk_gaps", {"k": 5}),
        ("ibk_inverse", {"k": 7, "weighting": "inverse"}),
        ("ibk_similarity", {"k": 7, "weighting": "similarity"}),
        ("ibk_auto", {"k": "auto"}),
    ],
)
def test_it_gives_wekas_answers(name, settings):
    same, gap = beside_weka(IBkClassifier(**settings), name)
    assert same >= 0.995
    # Weka gives each of the 3 classes a vote of 1 / 600 to start with.
    assert gap < 3 / 600


@pytest.mark.parametrize(
    "settings", [{"k": 0}, {"k": 1.5}, {"k": "best"}, {"k": "auto", "max_k": 0}, {"weighting": "distance"}]
)
def test_bad_settings_are_refused(settings):
    with pytest.raises(ValueError, match=f"{list(settings)[-1]} must be"):
        IBkClassifier(**settings).fit(CODES, CLASSES)


@pytest.mark.parametrize("settings", [{}, {"k": "auto", "weighting": "inverse"}])
def test_it_keeps_scikit_learns_contract(settings):
    check_estimator(IBkClassifier(**settings), on_skip=None)
