import tomllib
from itertools import combinations, permutations

import networkx as nx
import numpy as np
import pytest
from sklearn.metrics import mutual_info_score

from blackspot.errors import ChoiceError, MissingDataError
from blackspot.network.learning import Network, arc_strengths, compare, learn, sample_of
from blackspot.network.questions import Question, answer
from blackspot.network.saved import SavedNetwork, delete_network, save_network, saved_networks
from blackspot.network.search import maximum_branching
from blackspot.network.settings import METHODS, SCORES, NetworkSettings
from blackspot.shipped import DATA_FOLDER
from tests.network.made import dependent_codes, sample_from


def links(arcs):
    return set(map(frozenset, arcs))


def of(selection, *variables, **settings):
    return sample_of(selection, NetworkSettings.checked(variables=variables, **settings))


@pytest.mark.parametrize("score", SCORES)
@pytest.mark.parametrize("seed", range(4))
def test_no_single_change_improves_on_the_climb(seed, score):
    network = learn(sample_from(dependent_codes(seed), most_parents=2, restarts=seed), score)
    assert nx.is_directed_acyclic_graph(nx.DiGraph(list(network.arcs)))
    for a, b in permutations(range(6), 2):
        for arcs in (network.arcs - {(a, b)}, network.arcs - {(b, a)} | {(a, b)}):
            graph = nx.DiGraph(list(arcs))
            if nx.is_directed_acyclic_graph(graph) and all(parents <= 2 for _, parents in graph.in_degree):
                assert network.sample.scorer.total(score, arcs) < network.scores[score] + 1e-3


@pytest.mark.parametrize("seed", range(6))
def test_the_tree_is_the_maximum_spanning_tree_of_mutual_information(seed):
    codes, graph = dependent_codes(seed, variables=8), nx.Graph()
    graph.add_weighted_edges_from((a, b, mutual_info_score(*codes.T[[a, b]])) for a, b in combinations(range(8), 2))
    arcs = learn(sample_from(codes), "chow-liu").arcs
    assert links(arcs) == links(nx.maximum_spanning_tree(graph).edges)
    assert nx.is_arborescence(nx.DiGraph(list(arcs)))


@pytest.mark.parametrize("score", SCORES)
def test_the_demos_planted_dependencies_are_found_and_no_others(demo, score):
    planted = [("weather", "surface"), ("collision_type", "vehicle_band"), ("road_class", "speed_limit")]
    unrelated = ["direction", "road_works"]
    found = learn(of(demo, *(name for arc in planted for name in arc), "month", *unrelated), score).named_arcs
    assert links([*planted, ("month", "weather")]) <= links(found)
    assert not {name for arc in found for name in arc} & {*unrelated}


def test_every_method_keeps_to_the_usual_tiers(demo):
    tiers = {"dark": 0, "area": 0, "cause": 1, "collision_type": 1, "involves_pedestrian": 1, "severity": 2}
    found = compare(of(demo, *tiers))
    assert found.networks.keys() == found.held_out.keys() == METHODS.keys()
    assert found.held_out[found.best] == pytest.approx(max(found.held_out.values()))
    for network in found.networks.values():
        assert all(tiers[parent] <= tiers[child] for parent, child in network.named_arcs)
        assert "severity" in {child for _, child in network.named_arcs}


def test_a_tree_without_tiers_still_points_the_usual_way_where_it_can(demo):
    found = learn(of(demo, "severity", "involves_pedestrian", tiers=()), "chow-liu")
    assert found.named_arcs == [("involves_pedestrian", "severity")]


def test_a_required_arc_overrules_the_usual_tiers(demo):
    sample = of(demo, "severity", "weather", required=[("severity", "weather")])
    assert all(learn(sample, method).named_arcs == [("severity", "weather")] for method in METHODS)


@pytest.mark.parametrize("method", METHODS)
def test_knowledge_binds_every_method(method):
    codes = np.column_stack([dependent_codes(0), np.random.default_rng(9).integers(3, size=600)])
    free = learn(sample_from(codes), method).named_arcs

    def learnt(**settings):
        return learn(sample_from(codes, restarts=5, **settings), method).named_arcs

    assert ("g", "a") not in free
    assert ("g", "a") in learnt(required=[("g", "a")])
    assert not {*free} & {*learnt(forbidden=free)}
    children = [child for _, child in learnt(most_parents=1)]
    assert len(children) == len({*children}) > 0
    backwards = learnt(tiers=[[name] for name in "gfedcba"])
    assert backwards
    assert all(parent > child for parent, child in backwards)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"required": [("a", "b"), ("b", "c"), ("c", "a")]}, "c → a would make a cycle: .*a → b"),
        ({"required": [("a", "a")]}, "a → a would make a cycle"),
        ({"required": [("a", "b")], "forbidden": [("a", "b")]}, "a → b is required, but is also forbidden"),
        ({"required": [("a", "b")], "tiers": [["b"], ["a"]]}, "against the tiers"),
        ({"required": [("a", "c"), ("b", "c")], "most_parents": 1}, "c has more required parents"),
        ({"tiers": [["a"], ["b", "a"]]}, "a is in two tiers"),
        ({"forbidden": [("a", "z")]}, "no variable of the network called “z”"),
    ],
)
def test_knowledge_that_cannot_hold_is_refused_by_name(settings, message):
    with pytest.raises(ChoiceError, match=message):
        sample_from(dependent_codes(0), **settings)


def test_two_required_parents_rule_out_only_the_tree():
    found = compare(sample_from(dependent_codes(0), required=[("a", "c"), ("b", "c")]))
    assert [*found.networks] == [*SCORES]
    assert "c can have only one parent" in found.refused["chow-liu"]


def test_resampling_tells_a_sure_arc_from_one_of_chance():
    random = np.random.default_rng(0)
    a, c = random.integers(2, size=(2, 500))
    sample = sample_from(np.column_stack([a, a ^ (random.random(500) < 0.1), c]))
    network = learn(sample, "chow-liu")
    strengths = {frozenset(arc): share for arc, share in arc_strengths(network, 50).items()}
    assert strengths.pop(frozenset({0, 1})) == 1
    assert 0 < strengths.popitem()[1] < 1


def test_a_crash_is_resampled_with_all_its_records():
    sample = sample_from([[0], [1], [1], [2], [0]], crashes=np.array([4, 4, 7, 9, 9]))
    assert sample.scorer_with(np.array([2, 0, 1])).counts(0, []).tolist() == [[3, 2, 1]]


def people_in_crashes(seed, crashes=1500):
    """A crash has one person or many. Its a, b and c are unrelated. Of a person's, d follows a, and e is mostly the
    same throughout a crash, but follows nothing."""
    random = np.random.default_rng(seed)
    crash = np.arange(crashes).repeat(random.choice([1, 2, 4, 30], crashes, p=[0.55, 0.25, 0.15, 0.05]))
    a, b, c, usual = random.integers(3, size=(4, crashes))[:, crash]
    d, e = (
        np.where(random.random(len(crash)) < share, followed, random.integers(3, size=len(crash)))
        for followed, share in ((a, 0.3), (usual, 0.9))
    )
    return np.column_stack([a, b, c, d, e]), crash


@pytest.mark.parametrize("score", ["bic", "k2", "bdeu"])
@pytest.mark.parametrize("seed", range(5))
def test_the_people_of_one_crash_make_no_false_arc(seed, score):
    codes, crash = people_in_crashes(seed)
    assert len(learn(sample_from(codes), score).arcs) > 1  # taken as independent, they do
    network = learn(sample_from(codes, crashes=crash), score)
    assert {frozenset(arc) for arc in network.arcs} == {frozenset((0, 3))}


def test_a_crashs_own_fields_score_as_crashes_while_the_probabilities_count_people():
    codes, crash = people_in_crashes(0)
    people = learn(sample_from(codes[:, :3], crashes=crash), "bic")
    crashes = learn(sample_from(codes[np.unique(crash, return_index=True)[1], :3]), "bic")
    assert people.scores == pytest.approx(crashes.scores)
    assert people.sample.scorer.probabilities(0, [])[0] == pytest.approx(
        np.bincount(codes[:, 0]) / len(codes), abs=1e-4
    )


def test_resampling_counts_a_crash_once_too():
    codes, crash = people_in_crashes(0)
    sample = sample_from(codes, crashes=crash)
    strengths = arc_strengths(Network(sample, "bic", frozenset({(0, 3), (0, 1), (1, 2), (2, 4)})), 20)
    assert strengths.pop((0, 3)) == 1
    assert max(strengths.values()) <= 0.1


def test_hundreds_of_values_are_pooled_and_a_constant_stays_unlinked(dataset):
    rows = [{"area": f"Ward {i % 300 if i % 3 else i % 2}", "speed": i % 120, "severity": "fatal"} for i in range(900)]
    sample = of(dataset(rows), "area", "speed", "severity")
    assert [len(states) for states in sample.table.states] == [49, 6, 1]
    assert [("too many values" in note, "constant" in note) for note in sample.notes] == [(1, 0), (1, 0), (0, 1)]
    for network in compare(sample).networks.values():
        assert "severity" not in {name for arc in network.named_arcs for name in arc}
        assert answer(network, Question(ask=("severity",))).rows[0].probability == 1
    assert len(answer(network, Question(ask=("area",))).rows) == len({row["area"] for row in rows})
    assert answer(network, Question(ask=("speed",), given={"area": ("Ward 299",)})).records == 3


def test_one_crash_is_enough_and_none_is_explained(dataset, demo):
    found = compare(of(dataset([{"area": "North", "severity": "fatal"}]), "area", "severity"))
    assert (found.best, found.held_out, found.networks["bic"].arcs) == ("bic", {}, frozenset())
    with pytest.raises(MissingDataError, match="nothing to learn from"):
        of(demo.during(1990, 1991), "severity")


def test_a_saved_network_gives_the_same_answer_until_it_is_deleted(dataset, workspace):
    crashes = dataset([{"area": "NS"[i % 2], "severity": "slight" if i % 4 else "fatal"} for i in range(80)], name="n")
    settings = NetworkSettings.checked(
        variables=["area", "severity"], required=[("area", "severity")], tiers=[], prior=5
    )
    question = Question(ask=("severity",), given={"area": ("N",)})
    saved = SavedNetwork(view={"years": ("2020",)}, level="crash", settings=settings, method="k2", question=question)
    save_network(workspace, "n", "Mine / first", saved)
    assert saved_networks(workspace, "n") == {"Mine / first": saved}
    loaded = saved_networks(workspace, "n")["Mine / first"]
    assert answer(learn(sample_of(crashes, loaded.settings), loaded.method), loaded.question).rows[0].probability == 0.5
    delete_network(workspace, "n", "Mine / first")
    assert saved_networks(workspace, "n") == {}


def test_bic_finds_most_of_the_demos_whole_graph_and_invents_nothing(demo):
    recipe = tomllib.loads((DATA_FOLDER / "demo.toml").read_text(encoding="utf-8"))["parents"]
    seen_as = {"hour": "time_band", "weekday": "weekend", "light": "dark", "vehicle_count": "vehicle_band"}
    seen_as |= {"party": "involves_pedestrian"}
    planted = links(
        (seen_as.get(parent, parent), seen_as.get(child, child))
        for child, parents in recipe.items()
        for parent in parents
        if child not in ("lead_age", "visitor", "factor_code")
    )
    found = links(learn(of(demo, *sorted(set().union(*planted))), "bic").named_arcs)
    assert found <= planted
    assert len(found) >= 2 / 3 * len(planted)


@pytest.mark.parametrize("seed", range(40))
def test_the_maximum_branching_is_networkx_s(seed):
    random, graph = np.random.default_rng(seed), nx.DiGraph()
    pairs = np.argwhere((random.random((8, 8)) < random.uniform(0.2, 1)) & ~np.eye(8, dtype=bool)).tolist()
    weights = {(a, b): (int(random.integers(1, 30)) << 64) - (1 << place) for place, (a, b) in enumerate(pairs)}
    graph.add_weighted_edges_from((*arc, weight) for arc, weight in weights.items())
    assert maximum_branching(weights) == set(nx.maximum_branching(graph).edges)
