import pytest

from blackspot.geo.boxes import frames


@pytest.mark.parametrize(
    ("inner", "suits"),
    [((1, 1, 7, 2), True), ((1, 1, 2, 4), True), ((1, 1, 2, 2), False), ((1, 1, 11, 4), False), ((1, -1, 7, 4), False)],
)
def test_a_box_frames_one_that_lies_inside_and_fills_half_a_side(inner, suits):
    assert frames((0, 0, 10, 5), inner) == suits
