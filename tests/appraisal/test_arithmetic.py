import numpy as np
import pytest

from blackspot.appraisal.arithmetic import annuity, combined, common_residuals


def test_txdots_example_of_dominant_common_residuals():
    """Traffic and Safety Analysis Procedures Manual, table 5-5."""
    assert common_residuals([0.65, 0.80, 0.95]) == pytest.approx(0.632, abs=0.0005)


def test_a_weak_second_measure_does_not_undo_the_first():
    assert common_residuals([0.65, 0.95]) == pytest.approx(0.731, abs=0.0005)
    assert combined(0.65, 0.95) == 0.65


def test_two_reductions_lie_between_the_stronger_and_their_product():
    first, second = np.random.default_rng(0).uniform(0.01, 1, (2, 5000))
    both = combined(first, second)
    assert (first * second <= both + 1e-12).all()
    assert (both <= np.minimum(first, second)).all()
    assert both == pytest.approx(combined(second, first))
    assert combined(first, 1) == pytest.approx(first)
    assert combined(first, 1.58) == pytest.approx(1.58 * first)


def test_the_annuity_of_the_worked_example():
    assert annuity(0.07, 20) == pytest.approx(10.594014, abs=1e-6)
    assert annuity(0, 20) == 20
