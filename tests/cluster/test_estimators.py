import json

import numpy as np
import pytest
from scipy.cluster.hierarchy import fcluster, linkage
from sklearn.base import clone
from sklearn.metrics import adjusted_rand_score

from blackspot.cluster import kmodes
from blackspot.cluster.hierarchy import Hierarchical
from blackspot.cluster.kmodes import KModes
from tests.cluster.planted import CASES, PEER_COSTS, planted


@pytest.fixture(params=[KModes(), Hierarchical(max_leaves=400), Hierarchical(divisive=True, max_leaves=400)], ids=repr)
def model(request):
    return clone(request.param)


@pytest.mark.parametrize("name", CASES)
def test_the_cost_is_no_worse_than_that_of_the_kmodes_package(name):
    *case, count = CASES[name]
    codes, _ = planted(*case)
    fitted = KModes(count).fit(codes)
    assert fitted.cost_ == (codes != fitted.modes_[fitted.labels_]).sum()
    assert fitted.cost_ <= min(json.loads(PEER_COSTS.read_text())["costs"][name].values())


def test_modes_count_records_and_not_distinct_rows():
    fitted = KModes(1).fit([[0, 0]] * 4 + [[1, 1], [1, 2], [1, 3]])
    assert (fitted.modes_.tolist(), fitted.cost_) == ([[0, 0]], 6)


def test_modes_found_on_a_sample_are_settled_on_all(monkeypatch):
    monkeypatch.setattr(kmodes, "SEARCHED_ROWS", 30)
    codes, _ = planted(*CASES["noisy"][:-1])
    fitted = KModes().fit(codes)
    commonest = [np.bincount(column).max() for c in range(9) for column in codes[fitted.labels_ == c].T]
    assert fitted.cost_ == codes.size - sum(commonest)


def test_planted_clusters_are_recovered_and_new_rows_join_them(model):
    codes, kinds = planted(3000, 12, 5, 9, 0.15)
    labels = model.fit(codes[:2000]).labels_
    assert adjusted_rand_score(kinds, np.r_[labels, model.predict(codes[2000:])]) > 0.97
    assert (model.predict(codes[:2000]) == labels).all()
    assert (clone(model).fit(codes[:2000].astype(np.uint8)).labels_ == labels).all()


@pytest.mark.parametrize("count", [2, 3, 5, 9, 14])
def test_agglomerative_agrees_with_scipy_on_repeated_rows(count):
    # Many variables and uneven repeats leave no tied merges, which the two could break differently.
    distinct, _ = planted(24, 300, 3, 4, 0.6)
    codes = np.repeat(distinct, np.arange(1, 25), axis=0)
    expected = fcluster(linkage(np.eye(3)[codes].reshape(len(codes), -1), "ward"), count, "maxclust")
    assert adjusted_rand_score(expected, Hierarchical(count).fit(codes).labels_) == 1


def test_divisive_makes_the_widest_split_first():
    codes = np.repeat([[0, 0, 0, 0, 0], [0, 0, 0, 0, 1], [1, 1, 1, 2, 2], [1, 1, 1, 3, 3]], 5, axis=0)
    for count, expected in ((2, [0, 0, 1, 1]), (3, [0, 0, 1, 2])):
        assert adjusted_rand_score(expected, Hierarchical(count, divisive=True).fit(codes).labels_[::5]) == 1


@pytest.mark.parametrize("divisive", [False, True])
def test_a_tree_says_when_it_samples_and_can_be_cut_higher(divisive):
    codes, _ = planted(600, 8, 4, 5, 0.3)
    assert Hierarchical(divisive=divisive).fit(codes).sampled_ is None
    tree = Hierarchical(divisive=divisive, max_leaves=100).fit(codes)
    assert 100 <= tree.sampled_ < 600
    assert (tree.predict(codes, 4) == clone(tree).set_params(n_clusters=4).fit(codes).labels_).all()


def test_too_few_distinct_rows_give_fewer_clusters(model):
    labels = model.fit([[0, 1], [2, 2], [0, 1], [1, 1]]).labels_
    assert (model.n_clusters_, sorted(set(labels)), labels[0]) == (3, [0, 1, 2], labels[2])
    assert model.fit([[-1]]).labels_.tolist() == [0]


@pytest.mark.parametrize("nothing", [-1, -2, -255, 3, 256, 257, 70_000])
def test_a_negative_or_unseen_code_matches_nothing(model, nothing):
    first, second = model.fit([[0, 0, 0], [1, 1, 1]]).labels_
    assert model.predict([[nothing, nothing, 0], [nothing, nothing, 1]]).tolist() == [first, second]


def test_missing_codes_are_not_a_mode_and_do_not_match_each_other():
    fitted = KModes(1).fit([[-1, -1], [-1, -1], [2, -1]])
    assert (fitted.modes_.tolist(), fitted.cost_) == ([[2, -1]], 5)


def test_rows_too_wide_for_one_key_stay_distinct(model):
    codes = np.full((2, 300), 2)
    codes[0, 0] = 1
    assert model.fit(codes).n_clusters_ == 2


def test_wrong_input_is_refused(model):
    for codes, message in (([[0.5]], "integer codes"), ([1, 2], "matrix"), (np.empty((0, 2), int), "no rows")):
        with pytest.raises(ValueError, match=message):
            model.fit(codes)
    with pytest.raises(ValueError, match="on 2 variables, not 1"):
        model.fit([[0, 1]]).predict([[0]])
    with pytest.raises(ValueError, match="at least 1"):
        model.set_params(n_clusters=0).fit([[0]])
