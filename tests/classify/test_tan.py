from itertools import product

import numpy as np
import pytest
from sklearn.utils.estimator_checks import check_estimator

from blackspot.classify.models.tan import TanClassifier
from tests.classify.weka_answers import beside_weka

CODES, CLASSES = [[0, 0], [0, 0], [1, 1], [0, 1], [1, -1]], list("aaabb")


@pytest.mark.parametrize(
    ("new", "a", "b"),
    [
        # With 1 added to each count: P(class) × P(first | class) × P(second | first, class).
        ([0, 0], 4 / 7 * 3 / 5 * 3 / 4, 3 / 7 * 2 / 4 * 1 / 3),
        ([1, -1], 4 / 7 * 2 / 5, 3 / 7 * 2 / 4),
        ([-1, 0], 4 / 7 * (3 / 5 * 3 / 4 + 2 / 5 * 1 / 3), 3 / 7 * (2 / 4 * 1 / 3 + 2 / 4 * 1 / 2)),
        ([5, -1], 4 / 7, 3 / 7),
    ],
)
def test_a_case_by_hand(new, a, b):
    found = TanClassifier(smoothing=1).fit(CODES, CLASSES).predict_proba([new])[0]
    assert found == pytest.approx([a / (a + b), b / (a + b)])


def test_records_that_lack_the_parent_are_shared_out():
    # The known record puts the odds at 2 to 1 for the first category, so the three others add 2 and 1.
    model = TanClassifier(smoothing=1).fit([[0, 0], [-1, 0], [-1, 0], [-1, 0], [1, 1]], list("aaaab"))
    assert model.tables_[1][0] == pytest.approx(np.array([[4 / 5, 1 / 5], [2 / 3, 1 / 3]]))


def planted(rows=3000):
    """The tree is 0 → 3 → 1, and 3 → 2."""
    rng = np.random.default_rng(0)
    classes, codes = rng.integers(0, 2, rows), rng.integers(0, 3, (rows, 4))
    for parent, child in ((0, 3), (3, 1), (3, 2)):
        codes[:, child] = np.where(rng.random(rows) < 0.6, (codes[:, parent] + classes) % 3, codes[:, child])
    return codes, classes


def test_it_finds_a_planted_tree():
    assert TanClassifier().fit(*planted()).parents_.tolist() == [-1, 3, 3, 0]


def test_missing_values_are_summed_out():
    model = TanClassifier().fit(*planted())
    root, one, two, three = model.tables_
    joint = np.einsum("y,ya,yad,ydb,ydc->abcdy", model.prior_, root[:, 0], three, one, two)
    rows = list(product(range(-1, 3), repeat=4))
    sums = np.array([joint[*(slice(None) if c < 0 else c for c in row)].reshape(-1, 2).sum(axis=0) for row in rows])
    assert model.predict_proba(rows) == pytest.approx(sums / sums.sum(axis=1, keepdims=True))


def test_codes_that_never_occur_change_nothing_and_count_as_missing():
    codes, classes = planted(60)
    dense, spread = TanClassifier().fit(codes, classes), TanClassifier().fit(codes * 2, classes)
    assert spread.predict_proba(codes * 2) == pytest.approx(dense.predict_proba(codes))
    assert spread.predict_proba([[1, 2, 0, 3]]) == pytest.approx(dense.predict_proba([[-1, 1, 0, -1]]))


@pytest.mark.parametrize("place", [0, 2])
def test_a_variable_that_is_never_known_changes_nothing(place):
    codes, classes = planted(200)
    wider = np.insert(codes, place, -1, axis=1)
    expected = TanClassifier().fit(codes, classes).predict_proba(codes)
    assert TanClassifier().fit(wider, classes).predict_proba(wider) == pytest.approx(expected)


def test_a_weight_is_as_good_as_copies():
    codes, classes = planted(100)
    copies = np.arange(100) % 4
    copied = TanClassifier().fit(codes.repeat(copies, axis=0), classes.repeat(copies))
    assert TanClassifier().fit(codes, classes, copies).predict_proba(codes) == pytest.approx(
        copied.predict_proba(codes)
    )


def test_it_gives_wekas_labels():
    same, _ = beside_weka(TanClassifier(), "tan")
    assert same >= 0.99


def test_no_smoothing_is_refused():
    with pytest.raises(ValueError, match="smoothing must be"):
        TanClassifier(smoothing=0).fit(CODES, CLASSES)


def test_it_keeps_scikit_learns_contract():
    check_estimator(TanClassifier(), on_skip=None)
