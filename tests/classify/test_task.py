import numpy as np
import pytest

from blackspot.classify.folds import grouped_folds
from blackspot.classify.sampling import training_rows
from blackspot.classify.settings import CompareSettings
from blackspot.classify.task import make_task
from blackspot.errors import ChoiceError, MissingDataError
from tests.classify.made import icy_roads


def task_of(selection, **settings):
    return make_task(selection, CompareSettings.checked(**settings))


def names(task):
    return {field.name for field in task.table.fields}


@pytest.mark.parametrize("seed", range(5))
def test_folds_keep_crashes_whole_and_share_out_the_rare_class(seed):
    random = np.random.default_rng(seed)
    crashes = np.repeat(np.arange(500), random.integers(1, 4, 500))
    labels = random.choice(3, len(crashes), p=[0.8, 0.17, 0.03])
    fold = grouped_folds(crashes, labels, 5, seed)
    assert len(set(zip(crashes, fold, strict=True))) == 500
    assert np.ptp([len(set(crashes[(fold == number) & (labels == 2)])) for number in range(5)]) <= 1


@pytest.mark.parametrize(
    ("sampling", "most", "counts", "shares"),
    [
        ("none", 1000, [90, 10], [0.9, 0.1]),
        ("none", 50, [45, 5], [0.9, 0.1]),
        ("weights", 1000, [90, 10], [0.5, 0.5]),
        ("weights", 50, [40, 10], [0.5, 0.5]),
        ("under", 1000, [10, 10], [0.5, 0.5]),
        ("over", 1000, [90, 90], [0.5, 0.5]),
        ("over", 50, [25, 25], [0.5, 0.5]),
    ],
)
def test_rebalancing_by_hand(sampling, most, counts, shares):
    labels = np.repeat([0, 2], [90, 10])
    rows, weights = training_rows(labels, sampling, most, 0)
    assert np.bincount(labels[rows])[::2].tolist() == counts
    assert np.bincount(labels[rows], weights)[::2] / len(rows) == pytest.approx(shares)


def test_what_gives_severity_away_is_left_out_with_its_reason(dataset):
    rows = [row | {"killed": 0, "Ambulance called": "y", "code": row["severity"][:2]} for row in icy_roads()]
    task = task_of(dataset(rows))
    assert names(task) & {"road", "killed", "severity", "Ambulance called", "code"} == {"road"}
    assert {"Severity", "Ambulance called", "code"} <= task.left_out.keys()
    assert set(task_of(dataset(rows), variables=["road", "code", "ksi"]).suspect) == {"code"}


def test_a_person_s_own_role_and_pedestrian_only_fields_do_not_predict_casualty_class(dataset):
    roles = ["driver"] * 6 + ["passenger"] * 2 + ["pedestrian"] * 2
    rows = [
        {"crash_id": i, "casualty_class": role, "crossing": "zebra" if role == "pedestrian" else "", "hat": i // 10 % 2}
        for i, role in enumerate(roles * 30)
    ]
    assert names(task_of(dataset(rows, rows_are="person").at("person"), target="casualty_class")) == {"hat"}


def test_one_value_against_the_rest_leaves_out_the_unknown(dataset):
    degrees = ["fatal"] * 5 + ["serious"] * 15 + ["slight"] * 20 + [""] * 7
    task = task_of(dataset([{"severity": s, "hat": i % 2} for i, s in enumerate(degrees)]), target="fatal")
    assert (task.classes, np.bincount(task.labels).tolist()) == (("Fatal", "Other"), [5, 35])
    assert task.notes == ("7 crashes lack the target, and are left out.",)


def test_later_years_are_never_trained_on(dataset):
    task = task_of(dataset(icy_roads(300)), later_years=True, variables=["year", "road"])
    tested = {task.table.states[0][code] for code in task.codes[task.tested, 0]}
    assert (tested, len(task.tested), task.folds) == ({"2020"}, 100, 1)


def test_too_many_records_are_sampled(dataset, monkeypatch):
    monkeypatch.setattr("blackspot.classify.task.MOST_RECORDS", 500)
    task = task_of(dataset(icy_roads()))
    assert task.sampled_from == 1500 and 440 < len(task.labels) < 560


def test_what_cannot_be_compared_is_said(dataset):
    crashes = dataset([row | {"street": i % 40} for i, row in enumerate(icy_roads(300))])
    with pytest.raises(MissingDataError, match="the same, or unknown"):
        task_of(crashes.where("severity", "slight"))
    with pytest.raises(ChoiceError, match="40 values"):
        task_of(crashes, target="street")
    with pytest.raises(ChoiceError, match="not a category"):
        task_of(crashes, target="date")
    with pytest.raises(MissingDataError, match="two years"):
        task_of(crashes.during(2018, 2018), later_years=True)
    with pytest.raises(MissingDataError, match="at least 30"):
        task_of(crashes.where("street", "1", "2"), target="shop")


def test_what_only_some_roles_have_does_not_predict_casualty_class(dataset):
    rows = [
        {
            "crash_id": i,
            "casualty_class": role,
            "licence": "full" if role == "driver" else "",
            "Bus passenger": "standing" if i == 6 else "no",
            "collision_type": "pedestrian" if i % 10 > 6 else "rear",
            "Pedestrian crossing": i // 10 % 2,
        }
        for i, role in enumerate((["driver"] * 6 + ["passenger"] * 2 + ["pedestrian"] * 2) * 30)
    ]
    task = task_of(dataset(rows, rows_are="person").at("person"), target="casualty_class")
    assert names(task) == {"Pedestrian crossing"}
    assert {"licence", "Bus passenger"} <= task.left_out.keys()


def test_severity_does_not_predict_a_source_s_own_severity(dataset):
    rows = [row | {"Police severity": "abc"[i % 3], "Form ref": i % 2} for i, row in enumerate(icy_roads(300))]
    task = task_of(dataset(rows), target="Police severity")
    assert names(task) & {"road", "severity", "ksi"} == {"road"}
    assert "Form ref" not in task.left_out


def test_a_near_copy_of_a_count_of_the_injured_is_left_out(dataset):
    rows = [
        {
            "severity": "serious" if i < 20 else "slight",
            "seriously_injured": int(i < 20),
            "HG24": int(i < 23),
            "lanes": 1,
        }
        for i in range(100)
    ]
    task = task_of(dataset(rows))
    assert names(task) & {"HG24", "lanes"} == {"lanes"}
    assert "repeats" in task.left_out["HG24"]
