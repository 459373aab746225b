"""scores.csv is from bnlearn 5.1, by bnlearn.R."""

import re
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from pgmpy.structure_score import BIC, BDeu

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


@pytest.mark.parametrize("seed", range(6))
@pytest.mark.parametrize(("score", "reference"), [("bic", BIC), ("bdeu", partial(BDeu, equivalent_sample_size=3))])
def test_families_scored_together_equal_pgmpy_scoring_each_alone(seed, score, reference):
    random = np.random.default_rng(seed)
    sizes = random.permutation([1, 2, 2, 3, 4, 7, 30, 45])  # some tables share a pass, and some are too large to keep
    codes = np.column_stack([random.integers(size, size=3000) for size in sizes])
    theirs = reference(pd.DataFrame(codes, columns=[*"abcdefgh"]).astype("category"))
    parents, others = frozenset(range(1, 1 + seed // 2)), range(1 + seed // 2, 8)
    found = Scorer(sample_from(codes).table, 3).local_with_each(score, 0, parents, others)
    expected = {other: theirs.local_score("a", tuple("abcdefgh"[i] for i in (*parents, other))) for other in others}
    assert found == pytest.approx(expected, rel=1e-10, abs=1e-7)


@pytest.mark.parametrize("score", ["bic", "k2", "bdeu"])
def test_weighted_families_scored_together_equal_those_scored_alone(score):
    table = sample_from(np.tile(RECORDS, (5, 1))).table
    weights = 1.0 + np.arange(len(table)) % 3
    alone = {other: Scorer(table, 1, weights).local(score, 3, [1, other]) for other in (0, 2, 4)}
    assert Scorer(table, 1, weights).local_with_each(score, 3, frozenset([1]), [0, 2, 4]) == pytest.approx(alone)


def test_the_likelihood_of_other_records_is_their_mean_log_probability():
    network, others = random_network(1, prior=3), np.arange(80) % 3 == 0
    sample = network.sample
    expected = np.log(enumerated(network)[tuple(sample.table.codes[others].T)]).mean()
    assert sample.scorer.log_likelihood_of(sample.scorer_with(others), network.arcs) == pytest.approx(expected)
