from dataclasses import replace

import numpy as np
import pytest
from sklearn import metrics

from blackspot.classify import diagnostics
from blackspot.classify.evaluation import entries, evaluate, verdict
from blackspot.classify.metrics import accuracy, roc_areas
from blackspot.classify.settings import MODEL_TITLES, CompareSettings
from blackspot.classify.task import make_task
from blackspot.errors import ChoiceError
from tests.classify.made import icy_roads

KSI = "Killed or seriously injured"
MODELS = [name for name in MODEL_TITLES if name != "baseline"]


def task_of(selection, **settings):
    return make_task(selection, CompareSettings.checked(**settings))


def test_roc_area_and_delong_s_error_by_hand():
    """The positives beat 1 and 2 of the 2 negatives, which are beaten by 2 and 1 of them."""
    labels, scores = np.array([1, 1, 0, 0]), np.array([0.35, 0.8, 0.1, 0.4])
    area = roc_areas(labels, np.column_stack([1 - scores, scores]), np.zeros(4, int), np.arange(4))[1]
    assert (area.value, area.error) == pytest.approx((0.75, np.sqrt(4 * (0.25 / 2) ** 2)))


def test_copies_of_a_crash_do_not_narrow_an_interval():
    labels, predicted = np.tile([0, 1, 1, 1], 25), np.ones(100, int)
    copied = accuracy(labels.repeat(4), predicted.repeat(4), np.arange(100).repeat(4))
    assert (copied.value, copied.error) == pytest.approx((0.75, np.sqrt(0.75 * 0.25 / 100)))


def test_measures_equal_scikit_learn_s(dataset):
    result = evaluate(task_of(dataset(icy_roads()), later_years=True), "tan")
    label = result.task.classes.index(KSI)
    is_it, called, row = result.labels == label, result.predicted == label, diagnostics.per_class(result).iloc[label]
    peers = {"Precision": metrics.precision_score, "Recall": metrics.recall_score, "F": metrics.f1_score}
    for name, peer in (peers | {"MCC": metrics.matthews_corrcoef}).items():
        assert row[name] == pytest.approx(peer(is_it, called))
    assert row["FP rate"] == pytest.approx(1 - metrics.recall_score(~is_it, ~called))
    assert row["ROC area"] == pytest.approx(metrics.roc_auc_score(is_it, result.probabilities[:, label]))
    assert diagnostics.confusion(result).sum(axis=1).iloc[label] == is_it.sum()
    assert f"{len(is_it)} crashes are flagged" in diagnostics.at_threshold(result, label, 0)


def test_by_default_every_model_finds_the_rare_class(dataset):
    """Ice is on 69% of the serious crashes and 6% of the slight, so the best ROC area is 0.81."""
    task = task_of(dataset(icy_roads(3000)), folds=3, variables=["road", "shop", "wall"])
    for name in MODELS:
        result = evaluate(task, name)
        assert 0.74 < result.roc_area.value < 0.87, name
        assert diagnostics.per_class(result).set_index("Class")["Recall"][KSI] > 0.55, name
    assert diagnostics.importance(result).index[0] == "road"
    baseline = evaluate(task, "baseline")
    assert (baseline.roc_area.value, baseline.accuracy.value) == pytest.approx((0.5, task.prevalence.max()))


@pytest.mark.parametrize("sampling", ["none", "weights", "under", "over"])
def test_probabilities_are_those_planted_whatever_the_sampling(dataset, sampling):
    task = task_of(dataset(icy_roads(6000)), variables=["road"], sampling=sampling)
    serious = evaluate(task, "tan").probabilities[:, task.classes.index(KSI)]
    on_ice = task.codes[:, 0] == task.table.states[0].index("ice")
    assert serious[on_ice].mean() == pytest.approx(0.4, abs=0.07)
    assert serious[~on_ice].mean() == pytest.approx(0.02, abs=0.006)


@pytest.mark.parametrize(
    ("sampling", "clustering", "use"),
    [("over", "kmodes", "feature"), ("weights", "hierarchical", "separate"), ("under", "divisive", "feature")],
)
def test_with_shuffled_labels_every_pipeline_scores_at_chance(demo, sampling, clustering, use):
    """A crash's people keep one label, so a model that saw one of them in training would know the others."""
    settings = {"sampling": sampling, "clustering": clustering, "cluster_use": use, "clusters": 3, "folds": 2}
    task = task_of(demo.at("person").during(2025, 2025), **settings)
    of_crash = np.random.default_rng(0).random(task.table.crashes.max() + 1) < 0.2
    shuffled = replace(task, labels=of_crash[task.table.crashes].astype(np.intp))
    results = [evaluate(shuffled, name, clustered=True) for name in MODELS]
    assert [result.model for result in results if abs(result.roc_area.value - 0.5) > 0.05] == []
    assert verdict(results).startswith("No model beats chance")


def test_the_verdict_tells_a_real_lead_from_noise(dataset):
    crashes = dataset(icy_roads(3000))
    knowing, blind = (task_of(crashes, variables=[name]) for name in ("road", "wall"))
    assert verdict([evaluate(knowing, "tan"), evaluate(blind, "chaid")]).endswith("over CHAID (0.500) is beyond noise.")
    assert verdict([evaluate(knowing, "tan"), evaluate(knowing, "chaid")]).endswith("within noise.")


def test_a_method_that_samples_says_so(dataset, monkeypatch):
    monkeypatch.setattr("blackspot.classify.catalogue._MOST_ROWS", {"kstar": 200})
    task = task_of(dataset(icy_roads()))
    assert [evaluate(task, name).note for name in ("kstar", "ibk")] == ["trained on samples of 200", ""]


def test_the_baseline_always_runs_and_each_model_has_both_arms(dataset):
    task = task_of(dataset(icy_roads(300)), clustering="kmodes")
    assert entries(task, ["TAN"]) == [("baseline", False), ("tan", False), ("tan", True)]
    with pytest.raises(ChoiceError, match="svm"):
        entries(task, ["svm"])


def test_one_rare_record_a_fold_does_not_make_the_area_certain():
    """One positive beats both its negatives, and the other neither: each is 0.5 from the mean."""
    labels, scores = np.tile([1, 0, 0], 2), np.array([0.9, 0.5, 0.5, 0.1, 0.5, 0.5])
    area = roc_areas(labels, np.column_stack([1 - scores, scores]), np.repeat([0, 1], 3), np.arange(6))[1]
    assert (area.value, area.error) == pytest.approx((0.5, np.sqrt(2 * (0.5 / 2) ** 2)))


def test_a_class_of_two_is_warned_of_and_tan_keeps_its_smoothing(dataset):
    crashes = dataset([{"severity": "serious" if i < 2 else "slight", "hat": i % 3} for i in range(100)])
    usual, unweighted = (evaluate(task_of(crashes, sampling=sampling), "tan") for sampling in ("auto", "none"))
    assert f"“{KSI}” has only 2 of the tested crashes" in verdict([usual])
    assert usual.probabilities == pytest.approx(unweighted.probabilities)


def test_clusters_that_were_grown_on_a_sample_are_owned_up_to(demo):
    task = task_of(demo.during(2023, 2025), clustering="hierarchical", folds=2)
    assert [evaluate(task, "tan", arm).note for arm in (False, True)] == ["", "clusters from samples"]
