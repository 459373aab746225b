from itertools import combinations

import numpy as np
import pytest
from pgmpy.inference import VariableElimination
from pgmpy.readwrite import XMLBIFReader
from scipy.stats import binomtest

from blackspot.errors import ChoiceError
from blackspot.network.export import as_xmlbif, model_of, node
from blackspot.network.learning import Network, compare, learn, sample_of
from blackspot.network.model import Inference, conditional_table
from blackspot.network.questions import Question, answer, drilled, first_question, influences, marginals
from blackspot.network.readout import network_sentence
from blackspot.network.settings import NetworkSettings, usual_variables
from blackspot.patrol.shifts import with_shifts
from tests.network.made import enumerated, random_network, sample_from


def summed(joint, ask, given):
    for column, codes in given.items():
        joint = np.moveaxis(np.moveaxis(joint, column, -1) * np.isin(range(joint.shape[column]), codes), -1, column)
    return np.einsum(joint, range(joint.ndim), ask) / joint.sum()


def question_of(ask, given):
    return Question(
        ask=tuple("abcdef"[column] for column in ask),
        given={"abcdef"[column]: tuple(map(str, codes)) for column, codes in given.items()},
    )


def network_of(codes, *arcs, **options):
    return Network(sample_from(codes, **options), "bic", frozenset(arcs))


@pytest.mark.parametrize("seed", range(12))
def test_answers_equal_enumeration_and_counts_equal_the_records(seed):
    random, network = np.random.default_rng(seed), random_network(seed, prior=[0.01, 1, 20][seed % 3])
    joint, codes = enumerated(network), network.sample.table.codes
    for _ in range(6):
        order, asked = random.permutation(6).tolist(), random.integers(1, 4)
        ask, others = order[:asked], order[asked:][: random.integers(4)]
        given = {column: random.permutation(joint.shape[column])[: random.integers(1, 4)] for column in others}
        if random.random() < 0.3:
            given[ask[0]] = [0, 1]
        question, expected, baseline = question_of(ask, given), summed(joint, ask, given), summed(joint, ask, {})
        meeting = [row for row in codes if all(row[column] in own for column, own in given.items())]
        found = answer(network, question)
        assert (len(found.rows), found.records) == (expected.size, len(meeting))
        assert np.diff([row.estimate for row in found.rows]).max() < 1e-11
        assert sum(row.estimate for row in found.rows) == pytest.approx(1)
        for row in found.rows:
            cell = tuple(map(int, row.values))
            assert (row.probability, row.baseline) == pytest.approx((expected[cell], baseline[cell]), abs=1e-12)
            assert row.count == sum(tuple(record[ask]) == cell for record in meeting)
        for column, shares in enumerate(marginals(network, question)):
            assert shares == pytest.approx(summed(joint, [column], given), abs=1e-12)


@pytest.mark.parametrize("seed", range(8))
def test_inference_equals_pgmpy_s(seed):
    random, network = np.random.default_rng(seed), random_network(seed, prior=[0.001, 1, 20][seed % 3])
    theirs, order = VariableElimination(model_of(network)), random.permutation(6).tolist()
    ask, given = order[:2], {column: int(random.integers(2)) for column in order[2:][: seed % 5]}
    names = [*map(node, ask)]
    factor = theirs.query(names, {node(column): code for column, code in given.items()}, show_progress=False)
    found = Inference(network, {column: [code] for column, code in given.items()}).joint(ask)
    assert found == pytest.approx(factor.values.transpose([*map(factor.variables.index, names)]), abs=1e-12)


def test_influences_equal_enumeration_and_leave_out_thin_facts():
    network = random_network(2)
    joint, codes = enumerated(network), network.sample.table.codes
    before = summed(joint, [3], {})[1]
    after = {
        f"{'abcdef'[column]}: {code}": summed(joint, [3], {column: [code]})[1]
        for column in (0, 1, 2, 4, 5)
        for code in np.flatnonzero(np.bincount(codes[:, column]) >= 30)
    }
    moving = {words: value for words, value in after.items() if abs(value - before) > 1e-6}
    found = influences(network, question_of([0], {}), "d", "1")
    assert {one.words: one.after for one in found} == pytest.approx(moving)
    assert abs(found[0].after - found[0].before) == pytest.approx(max(abs(value - before) for value in moving.values()))


def test_a_conditional_table_labels_its_rows_rightly():
    codes = [[0, 0, 0]] * 3 + [[0, 1, 2]] * 5 + [[1, 0, 1]] * 7 + [[1, 1, 1]]
    table = conditional_table(network_of(codes, (2, 1), (0, 1), prior=12), "b")
    assert table.index.name == "a · c"
    assert table.loc["0 · 2"].tolist() == pytest.approx([5, 1 / 7, 6 / 7])
    assert table.loc["1 · 1"].tolist() == pytest.approx([8, 0.8, 0.2])
    assert table.loc["1 · 2"].tolist() == [0, 0.5, 0.5]


def test_evidence_that_cannot_reach_the_answer_is_said_not_to():
    network = network_of([[0, 0, 0], [0, 1, 1], [1, 0, 1], [0, 0, 1]] * 20, (0, 2), (1, 2))
    apart = answer(network, question_of([0], {1: [1]}))
    assert all(row.probability == row.baseline for row in apart.rows)
    assert "as with no evidence" in network_sentence(apart)
    for given in ({1: [0], 2: [1]}, {}):
        assert "no evidence" not in network_sentence(answer(network, question_of([0], given)))


def test_impossible_thin_and_contradicted_evidence_are_flagged():
    codes = [[0, 0, 0]] * 200 + [[1, 1, 1]] * 200 + [[2, 1, 0]] * 5
    linked, unlinked = network_of(codes, (0, 1), (0, 2)), network_of(codes)
    impossible = answer(linked, question_of([2], {0: [0], 1: [1]}))
    assert "No record has this evidence" in impossible.warning
    assert sum(row.probability for row in impossible.rows) == pytest.approx(1)
    assert "only 5" in answer(linked, question_of([2], {0: [2]})).warning
    agreeing = answer(linked, question_of([2], {0: [1]}))
    assert agreeing.warning == agreeing.disagreement == ""
    assert "disagrees with the records" in answer(unlinked, question_of([2], {0: [1]})).disagreement


@pytest.mark.parametrize(("deaths", "flagged"), [(100, True), (30, False)])
def test_a_rare_outcome_that_the_model_misses_is_flagged(deaths, flagged):
    codes = [[0, 0]] * (5000 - deaths) + [[0, 1]] * deaths + [[1, 0]] * 49_750 + [[1, 1]] * 250
    assert ("disagrees" in answer(network_of(codes), question_of([1], {0: [0]})).disagreement) == flagged


def test_the_interval_is_wilsons_on_crashes_not_people():
    network = network_of([[0]] * 60 + [[1]] * 20, crashes=np.arange(80) // 2)
    row = answer(network, question_of([0], {})).rows[0]
    assert (row.count, *row.interval) == pytest.approx((60, *binomtest(30, 40).proportion_ci(method="wilson")))


@pytest.mark.parametrize(
    ("ask", "given", "message"),
    [([0], {0: [1]}, "both asked about and given"), ([0], {1: [9]}, "no value of b"), ([5], {}, "no variable")],
)
def test_a_mistaken_question_is_explained(ask, given, message):
    with pytest.raises(ChoiceError, match=message):
        answer(network_of([[0, 1], [1, 0]]), question_of(ask, given))


def test_a_question_too_large_is_refused_before_it_is_tried():
    pairs = list(combinations(range(6), 2))
    codes = np.random.default_rng(0).integers([40] * 6 + [2] * len(pairs), size=(500, 6 + len(pairs)))
    network = network_of(codes, *((parent, 6 + i) for i, pair in enumerate(pairs) for parent in pair))
    entangled = dict.fromkeys(network.sample.settings.variables[6:], ("0",))
    for question in (Question(ask=tuple("abcd")), Question(ask=("a",), given=entangled)):
        with pytest.raises(ChoiceError, match="too many combinations"):
            answer(network, question)


@pytest.mark.parametrize("seed", range(3))
def test_the_export_reads_back_whatever_the_labels(seed, tmp_path):
    names = ["Road surface", "v00", "a<b & c", "Αιτία", "1", "x/y"]
    labels = ("Wet / Damp", "Wet _ Damp", ' "Ñ" <&>, {雨}; ', "0")
    states = tuple(labels[: len(own)] for own in random_network(seed).sample.table.states)
    network = random_network(seed, names=names, states=states)
    (path := tmp_path / "network.xml").write_bytes(as_xmlbif(network))
    model = XMLBIFReader(str(path)).get_model()
    assert set(model.edges) == set(network.named_arcs)
    assert [tuple(model.states[name]) for name in names] == list(states)
    operands = [part for cpd in model.cpds for part in (cpd.values, [*map(names.index, cpd.variables)])]
    assert np.einsum(*operands, range(6)) == pytest.approx(enumerated(network), rel=1e-9)


def test_the_export_spells_out_control_characters(tmp_path):
    (path := tmp_path / "network.xml").write_bytes(as_xmlbif(network_of([[0], [1]], states=(("a\x01", "a\x02"),))))
    assert XMLBIFReader(str(path)).get_model().states == {"a": ["a\\x01", "a\\x02"]}


def usual_sample(workspace, selection):
    selection = with_shifts(workspace, selection)
    return sample_of(selection, NetworkSettings.checked(variables=usual_variables(selection)))


def clicked_through(network, clicks):
    """The questions met by taking the likeliest known answer each time."""
    questions = [first_question(network.sample.table)]
    for _ in range(clicks):
        top = next(row for row in answer(network, questions[-1]).rows if row.is_known)
        questions.append(drilled(network.sample.table, questions[-1], top.values))
    return questions


def test_clicking_follows_the_studys_chain(demo, workspace):
    questions = clicked_through(learn(usual_sample(workspace, demo), "bic"), 3)
    assert [(question.ask, {*question.given}) for question in questions] == [
        (("area",), {"severity"}),
        (("cause", "collision_type"), {"severity", "area"}),
        (("shift",), {"severity", "area", "cause", "collision_type"}),
        (("cause",), {"severity", "area", "shift"}),
    ]
    assert questions[-1].given["severity"] == ("fatal", "serious")


def test_the_chain_runs_on_peru_where_severity_is_constant(real, workspace):
    sample = usual_sample(workspace, real("peru"))
    found = compare(sample)
    assert any(note.startswith("Severity is constant") for note in sample.notes)
    asked = [question.ask for question in clicked_through(found.networks[found.best], 4)]
    assert asked[:4] == [("area",), ("cause", "collision_type"), ("shift",), ("cause",)]


def test_the_chain_runs_on_leeds_given_killed_or_seriously_injured(leeds, workspace):
    questions = clicked_through(learn(usual_sample(workspace, leeds), "bic"), 3)
    assert len({question.ask for question in questions}) == 4
    assert all(question.given["severity"] == ("fatal", "serious") for question in questions)
