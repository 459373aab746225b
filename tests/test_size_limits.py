"""Analyses whose memory would pass the product's bound refuse before they read anything."""

import pytest

from blackspot.classify import scoring
from blackspot.classify.settings import CompareSettings
from blackspot.classify.task import make_task
from blackspot.classify.training import train
from blackspot.errors import ChoiceError
from blackspot.spots import dbscan
from blackspot.spots.backtest import backtest
from blackspot.spots.find import find_spots
from tests.sites.cases import crashes


def test_dbscan_refuses_too_many_crashes_and_a_back_test_says_that_it_is_left_out(dataset, monkeypatch):
    town = dataset([*crashes(6, 0), *crashes(4, 0, date="2021-06-15")])
    monkeypatch.setattr(dbscan, "MOST_CRASHES", 5)
    assert find_spots(town.during(2021, 2021), method="dbscan").spots[0].crashes == 4
    with pytest.raises(ChoiceError, match="up to 5 crashes, and 6 are selected"):
        backtest(town, methods=("dbscan",))
    found = backtest(town)
    assert {caught.method for caught in found.methods} == {"coverage", "cells", "som"}
    assert "DBSCAN was left out" in found.terms


def test_a_model_refuses_to_score_too_many_records(demo, monkeypatch):
    task = make_task(demo.during(2025, 2025), CompareSettings.checked(variables=["light", "weather"]))
    monkeypatch.setattr(scoring, "MOST_SCORED", 19_999)
    with pytest.raises(ChoiceError, match="has 20,000 crashes, and a model scores up to 19,999"):
        scoring.Scorer(task, train(task, "tan", clustered=False)).score(demo.version)
