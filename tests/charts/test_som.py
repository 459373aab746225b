import json

import numpy as np
import plotly.graph_objects as go
import pytest
from scipy.spatial.distance import cdist

from blackspot.charts import som as charts
from blackspot.charts.hexagons import hexagons
from blackspot.som.clusters import find_clusters
from blackspot.som.grid import grid_of
from blackspot.som.planes import component_planes, severe_share
from blackspot.som.sweep import sweep
from tests.som.kinds import VARIABLES, planted, trained


def test_hexagons_are_regular_and_neighbours_share_a_side():
    grid = grid_of(4)
    trace = hexagons(grid.centres, "red")
    corners = np.column_stack([trace["x"], trace["y"]]).reshape(16, 8, 2)[:, :7]
    assert np.linalg.norm(np.diff(corners, axis=1), axis=2) == pytest.approx(np.full((16, 6), 3**-0.5), abs=1e-5)
    assert {int((cdist(corners[a, :6], corners[b, :6]) < 1e-4).sum()) for a, b in grid.edges} == {2}


@pytest.mark.parametrize("rows", [planted(), planted()[:1]], ids=["a town", "one crash"])
def test_every_figure_is_valid_plotly_and_shows_users_text_as_text(dataset, rows):
    som = trained(dataset([row | {"cause": f"<b>{row['kind']}"} for row in rows]), "cause", *VARIABLES, "severity")
    fit, clusters = som.fit, find_clusters(som.fit)
    figures = [
        plot(fit, clusters, np.arange(n)) for plot in (charts.hits_plot, charts.u_matrix_plot) for n in (0, 1, 9)
    ]
    figures += [charts.severe_plot(fit, clusters, np.arange(1), severe_share(som))]
    figures += [charts.plane_plot(fit, plane) for plane in component_planes(fit)]
    figures += [charts.training_curve(fit.curve, column) for column in (1, 2)]
    if len(rows) > 1:
        found = sweep(som.selection)
        figures += [charts.small_hits_plot(result, found.severities, 15) for result in found.results]
        figures += [charts.value_bars(result) for result in found.results]
    for figure in figures:
        drawn = json.loads(figure.to_json())
        go.Figure(drawn)
        assert "<b>" not in json.dumps(drawn["data"]) + json.dumps(drawn["layout"].get("yaxis"))


def test_the_hits_plot_gives_each_count_and_each_clusters_letter_on_its_own_nodes(dataset):
    fit = trained(dataset(planted()), *VARIABLES, location_weight=0).fit
    clusters = find_clusters(fit)
    *_, nodes, letters = charts.hits_plot(fit, clusters, np.arange(0)).data
    assert sorted(filter(None, nodes["text"])) == ["120", "160", "200"]
    under = cdist(np.column_stack([letters["x"], letters["y"]]), fit.grid.centres).argmin(axis=1)
    assert (list(letters["text"]), clusters.of_node[under].tolist()) == (["A", "B", "C"], [0, 1, 2])
