import numpy as np
import pytest
from scipy.stats import fisher_exact

from blackspot.errors import MissingDataError
from blackspot.quality.caveats import caveats
from blackspot.rules.differences import find_differences
from blackspot.rules.groups import VISITING_DRIVER, group_of, traits_on_offer


def differences(selection, *keys):
    traits = traits_on_offer(selection)
    return find_differences(selection, group_of(traits[key] for key in keys))


def counts(result):
    return {
        (d.condition.variable.name, *d.condition.values): (d.here, d.here_recorded, d.elsewhere, d.elsewhere_recorded)
        for d in result.found
    }


def causes(weather, **numbers):
    return [{"weather": weather, "cause": cause.strip("_")} for cause, n in numbers.items() for _ in range(n)]


def test_shares_are_of_recorded_crashes_and_the_test_is_fishers(dataset):
    town = dataset(causes("rain", Speed=20, Drink=10, _=5) + causes("fine", Speed=10, Drink=50) + causes("", Speed=7))
    result = differences(town, "crash.weather=rain")
    assert (result.crashes, result.others, result.left_out, result.tested) == (35, 60, 7, 2)
    assert counts(result) == {("cause", "Speed"): (20, 30, 10, 60), ("cause", "Drink"): (10, 30, 50, 60)}
    # Two tests with one p-value, which the correction therefore leaves as it is.
    assert result.found[0].q_value == pytest.approx(2 * fisher_exact([[20, 10], [10, 50]], "greater").pvalue)
    assert result.finding.startswith("Of these 35 crashes (30 with this recorded), 67% ")
    assert result.finding.endswith("; of the others, 17%.")


def test_better_recording_is_no_difference(dataset):
    town = dataset(causes("rain", Speed=100, Drink=100) + causes("fine", Speed=20, Drink=20, _=160))
    assert differences(town, "crash.weather=rain").found == ()


def test_a_sure_but_slight_difference_is_left_out(dataset):
    town = dataset(causes("rain", Speed=2150, Drink=1850) + causes("fine", Speed=2000, Drink=2000))
    assert fisher_exact([[2150, 1850], [2000, 2000]]).pvalue < 0.001
    assert differences(town, "crash.weather=rain").found == ()


def test_random_groups_seldom_differ(dataset):
    random = np.random.default_rng(0)
    columns = {f"Column {i}": random.choice(list("abc"), 600) for i in range(20)}
    town = dataset([dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)])
    # Without the correction, three of the 57 tests of each group would pass.
    assert sum(bool(differences(town, f"crash.{name}=a").found) for name in columns) <= 3


def test_a_visiting_driver_is_one_person(dataset):
    crashes = {
        "visitor at the wheel": [("driver", "yes"), ("passenger", "no")],
        "visitor beside a local driver": [("driver", "no"), ("passenger", "yes")],
        "passenger of unknown origin": [("driver", "no"), ("passenger", "")],
        "driver of unknown origin": [("driver", ""), ("driver", "no")],
    }
    rows = [{"crash_id": k, "casualty_class": c, "visitor": v} for k, people in crashes.items() for c, v in people]
    result = differences(dataset(rows, rows_are="person"), VISITING_DRIVER)
    assert (result.crashes, result.others, result.left_out) == (1, 2, 1)


def test_what_restates_the_group_is_not_a_finding(dataset):
    rows = [{"casualty_class": "driver", "vehicle_type": kind} for kind in ("bicycle", "car") for _ in range(40)]
    assert differences(dataset(rows, rows_are="person"), "person.road_user=cyclist").found == ()


def test_a_list_of_casualties_does_not_show_that_cyclists_never_meet_lorries(dataset):
    rows = [
        {"casualty_class": "driver", "vehicle_type": kind} for kind in ("bicycle", "goods", "car") for _ in range(40)
    ]
    assert differences(dataset(rows, rows_are="person"), "crash.involves_cyclist=yes").found == ()


def test_values_of_one_field_are_alternatives_and_a_group_needs_others(dataset):
    town = dataset(causes("rain", Speed=3) + causes("snow", Speed=4) + causes("fine", Drink=5))
    assert differences(town, "crash.weather=rain", "crash.weather=snow").crashes == 7
    with pytest.raises(MissingDataError, match="nothing to compare"):
        differences(town.where("weather", "rain"), "crash.weather=rain")
    with pytest.raises(MissingDataError, match="No selected crash is in this group"):
        differences(town, "crash.weather=rain", "crash.cause=Drink")


def test_slovenias_foreign_drivers_as_counted_with_pandas(real):
    slovenia = real("slovenia")
    result = differences(slovenia, VISITING_DRIVER)
    assert (result.crashes, counts(result)["road_class", "Motorway"][0]) == (3069, 903)
    assert caveats(slovenia, ["involves_goods"]) == []  # its unhurt drivers are listed, and so their vehicles
