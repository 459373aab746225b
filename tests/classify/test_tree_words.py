import re
from xml.etree import ElementTree

import numpy as np
import pytest

from blackspot.classify.models.c50 import C50Classifier
from blackspot.classify.models.chaid import ChaidClassifier
from blackspot.classify.tree_words import rules_in_words, tree_as_dot
from blackspot.records.fields import Field
from tests.classify.tree_cases import from_counts, planted

SPEED = [Field("speed", "Speed limit")], [("20", "30", "40", "60", "70", "unknown")], ["Slight", "Serious"]
RECORDS = from_counts([(90, 10), (90, 10), (90, 10), (20, 80), (20, 80), (90, 10)])
PLANTED = [Field(name, name) for name in "ABCDEFGH"], [tuple("0123456")] * 8, ["x", "y", "z"]


@pytest.mark.parametrize("kind", [C50Classifier, ChaidClassifier])
def test_a_rule_a_leaf(kind):
    rules = rules_in_words(kind(ordered=[0], unknown={0: 5}).fit(*RECORDS), *SPEED)
    assert rules["If"].tolist() == ["Speed limit is from 20 to 40 or Unknown", "Speed limit is 60 or 70"]
    assert rules["Then"].tolist() == ["Slight", "Serious"]
    assert rules["Records"].tolist() == [400, 200]
    assert rules["Confidence"].tolist() == pytest.approx([(360 + 2 / 3) / 401, (160 + 1 / 3) / 201])


def test_values_without_order_are_listed():
    assert rules_in_words(ChaidClassifier().fit(*RECORDS), *SPEED)["If"][0] == "Speed limit is 20, 30, 40 or Unknown"


@pytest.mark.parametrize("model", [C50Classifier(), C50Classifier(rules=True), ChaidClassifier()], ids=str)
def test_following_the_words_gives_the_models_answers(model):
    codes, labels, _ = planted(rows=1500)
    rules = rules_in_words(model.fit(codes, labels), *PLANTED)
    left = np.ones(len(codes), dtype=bool)
    for words, answer, records, confidence in rules.itertuples(index=False):
        fits = left.copy()
        for name, values in re.findall(r"([A-H]) is ([^;]+)", words):
            fits &= np.isin(codes[:, "ABCDEFGH".index(name)], [*map(int, re.findall(r"\d", values))])
        assert fits.sum() == records
        if records:
            assert set(model.predict(codes[fits])) == {"xyz".index(answer)}
            assert model.predict_proba(codes[fits]).max(axis=1) == pytest.approx(confidence)
        left &= ~fits
    assert not left.any()


def test_costs_decide_the_class_that_is_named():
    model = C50Classifier(costs=[[0, 1], [10, 0]]).fit(*from_counts([(990, 10), (700, 200)]))
    assert rules_in_words(model, *SPEED)["Then"].tolist() == ["Slight", "Serious"]


def test_a_tree_of_one_leaf():
    model = ChaidClassifier().fit(*from_counts([(30, 10)]))
    assert rules_in_words(model, *SPEED).to_numpy().tolist() == [["Any record", "Slight", 40, 0.75]]
    assert "<b>Slight</b><br/>75% of 40" in tree_as_dot(model, *SPEED)


def test_the_drawing_stops_at_its_depth_and_says_so():
    dot = tree_as_dot(ChaidClassifier().fit(*planted()[:2]), *PLANTED, depth=1)
    assert set(re.findall(r"(\d+) ->", dot)) == {"0"}
    assert "Split further by" in dot


def test_labels_are_text_and_never_markup():
    odd = '<b>"&\\N\n'
    dot = tree_as_dot(ChaidClassifier().fit(*RECORDS), [Field("odd", odd)], [(odd,) * 6], [odd, odd])
    labels = re.findall(r"\[label=<(.*)>\]$", dot, re.MULTILINE)
    assert len(labels) == 5
    for label in labels:
        assert '<b>"&∖N' in "".join(ElementTree.fromstring(f"<label>{label}</label>").itertext())
