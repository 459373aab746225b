import numpy as np
import pytest
from scipy.optimize import brentq
from sklearn.utils.estimator_checks import check_estimator

from blackspot.classify.models.cases import distinct
from blackspot.classify.models.kstar import KStarClassifier
from tests.classify.weka_answers import beside_weka


def test_a_case_by_hand():
    # One record of five matches. Blend 50 asks for 3 effective records: (1 + 4r)² = 3(1 + 4r²), so r = (√6 - 2) / 2.
    model = KStarClassifier(blend=50).fit([[0], [1], [1], [2], [2]], list("abbbb"))
    r = (6**0.5 - 2) / 2
    assert model.predict_proba([[0]])[0] == pytest.approx(np.array([1, 4 * r]) / (1 + 4 * r))


def test_it_agrees_with_solving_the_blend_equation_record_by_record():
    rng = np.random.default_rng(0)
    codes, classes = rng.integers(-1, 4, (80, 5)), rng.integers(0, 3, 80)
    expected = []
    for new in codes[60:]:
        chances = np.ones(60)
        for column, value in zip(codes[:60].T[new >= 0], new[new >= 0], strict=True):
            same, other = (column == value).sum(), ((column != value) & (column >= 0)).sum()
            r = brentq(lambda r, n, m: (n + m * r) ** 2 / (n + m * r * r) - n - 0.2 * m, 0, 1, (same, other))
            chances *= np.select([column == value, column >= 0], [1, r], (same + other * r) / (same + other))
        expected.append(np.bincount(classes[:60], chances) / chances.sum())
    found = KStarClassifier().fit(codes[:60], classes[:60]).predict_proba(codes[60:])
    assert found == pytest.approx(np.array(expected), abs=1e-5)


@pytest.mark.parametrize(("name", "blend"), [("kstar", 20), ("kstar_blend_60", 60), ("kstar_gaps", 20)])
def test_it_gives_wekas_answers(name, blend):
    same, gap = beside_weka(KStarClassifier(blend=blend), name)
    assert same >= 0.995
    assert gap < 0.001


@pytest.mark.parametrize(("blend", "code"), [(20, -1), (20, 1), (20, 9), (100, 0)])
def test_with_nothing_to_go_on_it_gives_the_class_shares(blend, code):
    model = KStarClassifier(blend=blend).fit([[0, -1], [2, -1], [2, -1], [2, -1]], list("abbb"))
    assert model.predict_proba([[code, 0]])[0] == pytest.approx([0.25, 0.75])


@pytest.mark.parametrize("scale", [1, 1e-50, 1e50])
def test_a_weight_is_as_good_as_copies(scale):
    rng = np.random.default_rng(1)
    codes, classes, copies = rng.integers(-1, 3, (50, 4)), rng.integers(0, 2, 50), rng.integers(0, 4, 50)
    weighted = KStarClassifier().fit(codes, classes, copies * scale)
    copied = KStarClassifier().fit(codes.repeat(copies, axis=0), classes.repeat(copies))
    assert weighted.predict_proba(codes) == pytest.approx(copied.predict_proba(codes), abs=1e-5)


def test_a_record_far_from_all_does_not_underflow():
    model = KStarClassifier(blend=1).fit([[0] * 200, [1] * 200], list("ab"))
    assert model.predict_proba([[0, 1] * 100])[0] == pytest.approx([0.5, 0.5], abs=1e-3)


def test_rows_too_wide_for_one_key_stay_distinct():
    codes = np.vstack([np.eye(70), np.eye(70)]).astype(np.int16) - 1
    rows, positions = distinct(codes)
    assert len(rows) == 70
    assert (rows[positions] == codes).all()


@pytest.mark.parametrize("blend", [0, 101, np.nan])
def test_a_bad_blend_is_refused(blend):
    with pytest.raises(ValueError, match="blend must be"):
        KStarClassifier(blend=blend).fit([[0], [1]], [0, 1])


def test_it_keeps_scikit_learns_contract():
    check_estimator(KStarClassifier(), on_skip=None)
