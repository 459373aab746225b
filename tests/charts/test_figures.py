"""Figures are built without Plotly's validation, so each is rebuilt with it here."""

import json
import math
from base64 import b64decode

import pandas as pd
import plotly.graph_objects as go
import pytest

from blackspot.charts import maps
from blackspot.charts.counts import grid_chart, severity_chart, trend_chart
from blackspot.charts.tiles import tile_setting
from blackspot.trends.comparability import Break

SEVERITY_BREAK = Break(pd.Period("2020-07", "M"), "Severity", severity_only=True)


def validated(figure):
    return go.Figure(json.loads(figure.to_json()))


def periods(index):
    columns = {"crashes": [9, math.nan, 8, 2], "ksi": [3, math.nan, 2, 0], "adjusted_ksi": [4.2, math.nan, 2, 0]}
    return pd.DataFrame(columns | {"complete": [True, False, True, False]}, index)


@pytest.mark.parametrize(
    ("index", "gap", "mark"),
    [
        (pd.Index([2018, 2019, 2020, 2021]), (2018.5, 2019.5), 2020),
        (pd.period_range("2020-05", periods=4, freq="M"), ("2020-06-01", "2020-07-01"), "2020-07-01"),
    ],
)
def test_a_trend_marks_gaps_incomplete_periods_and_breaks(index, gap, mark):
    figure = validated(trend_chart(periods(index), "ksi", [SEVERITY_BREAK]))
    assert {trace.name: trace.y for trace in figure.data} == {
        "Recorded": (3, None, 2, None),
        "Incomplete": (None, None, None, 0),
        "Adjusted": (4, None, 2, 0),
    }
    assert [(shape.x0, shape.x1) for shape in figure.layout.shapes] == [gap, (mark, mark)]
    of_all = validated(trend_chart(periods(index), "crashes", [SEVERITY_BREAK]))
    assert [shape.name for shape in of_all.layout.shapes] == ["No records"]


def test_bars_by_severity_and_labels_that_look_like_markup():
    table = pd.DataFrame({"Fatal": [1, 0], "Slight": [3, 5]}, ["<b>Bus</b>", "Car"])
    assert [trace.x for trace in validated(severity_chart(table, shares=False)).data] == [(1, 0), (3, 5)]
    fatal, _ = validated(severity_chart(table, shares=True)).data
    assert (fatal.x, fatal.y) == ((0.25, 0), ("&lt;b&gt;Bus&lt;/b&gt;", "Car"))


def test_the_grid_leaves_out_what_is_unknown():
    table = pd.DataFrame({"8": [1, 2, 7], "Unknown": [5, 5, 5]}, ["Monday", "Tuesday", "Unknown"])
    [cells] = validated(grid_chart(table, "crashes")).data
    assert [list(row) for row in cells.z] == [[1], [2]]


def deck(tiles, bounds=(-2, 53, -1, 54)):
    return json.loads(maps.deck(maps.Backdrop(bounds, tiles), [], (512, 2000)).to_json())


def test_base_maps():
    assert "http" not in json.dumps(deck("off"))
    own = "http://127.0.0.1:9/{z}/{x}/{y}.png"
    assert json.loads(b64decode(deck(own)["mapStyle"].partition(",")[2]))["sources"]["own"]["tiles"] == [own]


@pytest.mark.parametrize("setting", ["", "Public"])
def test_the_default_base_map_would_be_asked_of_openfreemap(monkeypatch, setting):
    monkeypatch.setenv("BLACKSPOT_TILES", setting)
    asked = deck(tile_setting())
    assert (asked["mapProvider"], asked["mapStyle"]) == ("maplibre", "https://tiles.openfreemap.org/styles/positron")


def test_the_view_fits_its_bounds():
    # At zoom 0 the world is 512 pixels wide, so one degree fills 512 pixels at log2(360) = 8.49.
    view = deck("off")["initialViewState"]
    assert view["longitude"] == -1.5
    assert 8.3 < view["zoom"] < 8.49
    assert deck("off", (1, 1, 1, 1))["initialViewState"]["zoom"] < 20
