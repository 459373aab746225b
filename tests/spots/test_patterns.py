import pytest
from scipy.stats import fisher_exact

from blackspot.errors import ChoiceError
from blackspot.records.grouping import Grouping
from blackspot.records.selection import Selection
from blackspot.spots.find import find_spots
from blackspot.spots.patterns import find_patterns
from blackspot.store.counts import total
from tests.spots.ground import crashes_at

ROWS = [
    *crashes_at(0, 9, cause="Glare", road_name="Quay", speed_limit=30),
    *crashes_at(0, 5, cause="Speed", road_name="Quay", speed_limit=30),
    *(
        crash
        for i in range(1, 91)
        for crash in crashes_at(300 * i, 1, cause="Speed" if i % 30 else "Glare", road_name="Hill", speed_limit=50)
    ),
    # These may have happened at the spot, so they count on neither side.
    *[{"cause": "Glare", "severity": "slight"}] * 20,
]


def test_one_pattern_by_hand(dataset):
    [pattern] = find_patterns(find_spots(dataset(ROWS)))
    assert (pattern.spot, pattern.conditions) == (1, {"cause": "Glare"})
    assert (pattern.crashes, pattern.spot_crashes, pattern.elsewhere, pattern.elsewhere_total) == (9, 14, 3, 90)
    assert pattern.lift == pytest.approx(9 / 14 * 30)
    # Two causes in one spot are two tests, and single conditions get 60% of the rate.
    assert pattern.q_value == pytest.approx(fisher_exact([[9, 5], [3, 87]], "greater").pvalue * 2 / 0.6)
    assert pattern.sentence == "9 of 14 crashes here involved the recorded cause “Glare”; elsewhere, 1 in 30"


def test_grouped_variables_are_used_as_they_come_but_a_place_stays_a_place(dataset):
    fields = {
        "cause": {"source": "cause", "groups": [{"name": "Environment", "values": ["Glare"]}]},
        "collision_type": {"source": "road_name", "groups": [{"name": "Seafront", "values": ["Quay"]}]},
    }
    grouped = Selection(dataset(ROWS).version, grouping=Grouping(name="mine", fields=fields))
    assert [pattern.conditions for pattern in find_patterns(find_spots(grouped))] == [{"cause": "Environment"}]


def test_chosen_variables(dataset):
    spots = find_spots(dataset(ROWS))
    assert find_patterns(spots, variables=["cause", "Cause"]) == find_patterns(spots)
    assert find_patterns(spots, variables=["severity"]) == find_patterns(spots, variables=[]) == ()
    for name in ("road_name", "speed_limit", "longitude", "crash_id", "nonsense"):
        with pytest.raises(ChoiceError):
            find_patterns(spots, variables=[name])


def test_no_spots_no_patterns(dataset):
    assert find_patterns(find_spots(dataset(ROWS).where("road_name", "Hill"))) == ()


def test_counts_equal_those_of_the_store(leeds):
    spots = find_spots(leeds.during(2015, 2019), top=20)
    patterns = find_patterns(spots)
    assert patterns
    for pattern in patterns:
        meeting = spots.selection
        for name, value in pattern.conditions.items():
            meeting = meeting.where(name, value)
        assert total(meeting.among(spots.spots[pattern.spot - 1].members)) == pattern.crashes >= 3
        assert total(meeting) == pattern.crashes + pattern.elsewhere
        assert pattern.spot_crashes + pattern.elsewhere_total == spots.located
        assert pattern.q_value <= 0.1
