from collections import Counter
from pathlib import Path

import plotly.graph_objects as go
import pytest
from streamlit.testing.v1 import AppTest

from blackspot.charts.clusters import dendrogram, guide_plot
from blackspot.cluster.find import METHODS, find_clusters
from blackspot.cluster.guide import guide_to_count
from blackspot.cluster.profiles import profile, size_table, tree_of
from blackspot.cluster.saved import saved_clusters
from blackspot.errors import ChoiceError, MissingDataError
from blackspot.records.selection import Selection
from blackspot.saved_fields import save_field
from blackspot.store.queries.listing import first_records
from blackspot.workflows.clusters import records_to_cluster
from blackspot.workflows.demo.dataset import open_dataset
from tests.cluster.planted import planted as planted_codes
from tests.som.kinds import VARIABLES, planted
from tests.workflows.test_saved_fields import AS_PLANTED, append, letters


@pytest.fixture
def town(dataset):
    return dataset(planted(), name="town")


def clustered(selection, method="kmodes", count=3, variables=VARIABLES):
    return find_clusters(records_to_cluster(selection, variables), method, count)


def noisy(dataset, kinds, noise):
    codes, _ = planted_codes(400, 8, 4, kinds, noise)
    rows = [{f"v{j}": "abcd"[code] for j, code in enumerate(row)} for row in codes]
    return dataset(rows, name="town"), tuple(rows[0])


def test_sizes_names_and_profiles_are_as_planted(town):
    clusters = clustered(town, count=9)
    assert size_table(clusters)[["crashes", "ksi"]].to_numpy().tolist() == [[200, 20], [160, 80], [120, 12]]
    assert clusters.names[1] == "B: Saturday, a pedestrian, road surface: dry"  # dry in all, against 200 of 320
    found = profile(clusters, 0)
    assert found["value"].tolist() == ["Tuesday", "No", "Dry"]
    assert found["here"].tolist() == [1, 1, 1]
    assert found["elsewhere"].tolist() == pytest.approx([0, 120 / 280, 160 / 280])


@pytest.mark.parametrize("method", ["agglomerative", "divisive"])
def test_the_tree_matches_one_worked_by_hand(town, method):
    # The sum of squares of a group is the mismatches of all its pairs of records, twice, over its size.
    # A and B differ in two variables, A and C in two, B and C in three.
    joined = 2 * (200 * 120 * 2) / 320
    whole = 2 * (200 * 160 * 2 + 200 * 120 * 2 + 160 * 120 * 3) / 480
    tree = tree_of(clustered(town, method))
    assert {tree.joins[0].kept, tree.joins[0].absorbed} == {0, 2}
    assert [tree.within, *(join.within for join in tree.joins)] == pytest.approx([0, joined / whole, 1])
    drawn = go.Figure(dendrogram(tree, ("A", "<b>B</b>", "C")).to_dict())
    assert drawn.layout.yaxis.ticktext.index("&lt;b&gt;B&lt;/b&gt;") != 1


@pytest.mark.parametrize("method", METHODS)
def test_the_guide_finds_the_planted_number(dataset, method):
    guide = guide_to_count(records_to_cluster(*noisy(dataset, 5, 0.1)), method)
    assert guide.advice.startswith("5 clusters stand furthest apart")
    go.Figure(guide_plot(guide, 9).to_dict())


def test_the_guide_does_not_find_kinds_in_noise(dataset):
    assert "not natural kinds" in guide_to_count(records_to_cluster(*noisy(dataset, 1, 1)), "kmodes").advice


@pytest.mark.parametrize("method", METHODS)
def test_a_saved_field_holds_the_clusters_that_were_shown(workspace, dataset, method):
    selection, variables = noisy(dataset, 4, 0.6)
    clusters = clustered(selection, method, 9, variables)
    save_field(workspace, selection.version, "Sort", saved_clusters(clusters))
    records = first_records(Selection(open_dataset(workspace, "town")), 999, [*variables, "Sort"]).to_pylist()
    table = clusters.records.table
    shown = Counter(
        (*(states[code] for states, code in zip(table.states, row, strict=True)), clusters.names[label])
        for row, label in zip(table.codes, clusters.labels, strict=True)
    )
    assert Counter(tuple(record[name] for name in (*variables, "Sort")) for record in records) == shown


@pytest.mark.parametrize("method", ["kmodes", "agglomerative"])
def test_later_crashes_are_labelled_even_with_a_new_value(workspace, town, method):
    save_field(workspace, town.version, "Sort", saved_clusters(clustered(town, method)))
    append(workspace, [row | {"weekday": "monday"} for row in planted({"walkers": 7, "skidders": 5}, "later")])
    assert letters(workspace) == AS_PLANTED | {("walkers", "B"): 167, ("skidders", "C"): 125}


def test_a_filter_on_a_number_still_holds_when_it_is_put_in_ranges(workspace, dataset):
    town = dataset([{"vehicle_count": i % 60 + 1, "kind": "any"} for i in range(120)], name="town")
    clusters = clustered(town.where("vehicle_count", "1", "2", "60"), variables=("vehicle_count",))
    save_field(workspace, town.version, "Sort", saved_clusters(clusters))
    assert letters(workspace) == {("any", "A"): 4, ("any", "B"): 2, ("any", None): 114}


def test_a_stored_map_still_opens(workspace, town):
    workspace.attach("town", "clustering", "Sort", Path(__file__).with_name("stored_map.json").read_text())
    assert letters(workspace) == AS_PLANTED


def test_mistakes_are_explained(town):
    for changes, message in (({"variables": ()}, "at least one"), ({"count": 27}, "1 to 26"), ({"method": "x"}, "x")):
        with pytest.raises(ChoiceError, match=message):
            clustered(town, **changes)
    with pytest.raises(ChoiceError, match="cannot be a variable of clusters"):
        clustered(town, variables=("crash_id",))
    with pytest.raises(MissingDataError, match="nothing to cluster"):
        clustered(town.where("weekday", "monday"))


def tab(selection, variables):
    def script(selection, variables):
        from blackspot.ui.state.address import read_url
        from blackspot.ui.views.compare.clusters import clusters_tab

        read_url("")
        clusters_tab(selection, variables)

    app = AppTest.from_function(script, args=(selection, variables), default_timeout=60).run()
    assert not app.exception, app.exception[0].message
    return app


def test_the_tab_shows_and_saves_clusters(workspace, town):
    app = tab(town, VARIABLES)
    assert app.table[0].value["Crashes"].tolist() == ["200", "160", "120"]
    app.segmented_control[0].set_value("divisive").run()
    assert len(app.get("plotly_chart")) == 2
    app.text_input[0].set_value("Sort")
    next(button for button in app.button if button.label == "Save").click().run()
    assert not app.exception
    assert letters(workspace) == AS_PLANTED


def test_people_are_clustered_but_not_saved_and_their_text_stays_text(dataset):
    people = dataset([{"sex": "male", "note": "![x](y)"}] * 3, rows_are="person").at("person")
    app = tab(people, ("sex", "note"))
    assert r"\!\[x\]\(y\)" in app.table[1].value["Commonest value"].tolist()
    assert any("clusters of people cannot" in caption.value for caption in app.caption)
    with pytest.raises(ChoiceError, match="crash level"):
        saved_clusters(clustered(people, variables=("sex",)))
