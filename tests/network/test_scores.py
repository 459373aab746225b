"""scores.csv is from bnlearn 5.1, by bnlearn.R."""

import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from blackspot.network.learning import learn
from blackspot.network.scores import Scorer
from tests.network.made import enumerated, random_network, sample_from

RECORDS = pd.read_csv(Path(__file__).with_name("records.csv"))
EXPECTED = pd.read_csv(Path(__file__).with_name("scores.csv"))


def arcs_of(model):
    families = re.findall(r"\[(\w)\|([\w:]+)\]", model)
    return {("abcde".index(p), "abcde".index(child)) for child, parents in families for p in parents.split(":")}


def test_some_combinations_of_parents_are_never_seen():
    assert len(RECORDS[["a", "b"]].drop_duplicates()) < RECORDS.a.nunique() * RECORDS.b.nunique()


@pytest.mark.parametrize("expected", list(EXPECTED.itertuples()), ids=EXPECTED.model)
def test_scores_equal_bnlearns(expected):
    arcs = arcs_of(expected.model)
    for score, prior, value in (
        ("bic", 1, expected.bic),
        ("k2", 1, expected.k2),
        ("bdeu", 1, expected.bdeu_1),
        ("bdeu", 10, expected.bdeu_10),
    ):
        sample = sample_from(RECORDS, prior=prior)
        for scorer in (sample.scorer, sample.scorer_with(np.ones(len(RECORDS), dtype=int))):
            assert scorer.total(score, arcs) == pytest.approx(value, abs=1e-6, rel=0)


def test_the_climb_scores_as_well_as_bnlearns():
    assert learn(sample_from(RECORDS), "bic").scores["bic"] >= EXPECTED.bic.iloc[-1] - 1e-6


@pytest.mark.parametrize("score", ["bic", "k2", "bdeu"])
def test_counting_alike_records_once_changes_no_score(score):
    sample, arcs = sample_from(np.tile(RECORDS, (200, 1))), arcs_of(EXPECTED.model[3])
    assert len(sample.scorer.table) < len(RECORDS)
    assert sample.scorer.total(score, arcs) == pytest.approx(Scorer(sample.table, 1).total(score, arcs), rel=1e-12)


def test_families_counted_in_one_pass_equal_those_counted_alone():
    table = sample_from(np.tile(RECORDS, (100, 1))).table
    together = Scorer(table, 1)
    together.count_each_with([3, 1], [0, 2, 4])
    together.table = None  # so that nothing can be counted again
    for other in (0, 2, 4):
        assert np.array_equal(together.counts(3, [1, other]), Scorer(table, 1).counts(3, [1, other]))


def test_the_likelihood_of_other_records_is_their_mean_log_probability():
    network, others = random_network(1, prior=3), np.arange(80) % 3 == 0
    sample = network.sample
    expected = np.log(enumerated(network)[tuple(sample.table.codes[others].T)]).mean()
    assert sample.scorer.log_likelihood_of(sample.scorer_with(others), network.arcs) == pytest.approx(expected)
