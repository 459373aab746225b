"""A network with its probabilities, in pgmpy. Its nodes are v0, v1, … and its states their codes, whatever the labels."""

import itertools
import math
import re
from collections.abc import Mapping, Sequence
from functools import lru_cache
from xml.etree import ElementTree

import networkx as nx
import numpy as np
import pandas as pd
from numpy.typing import NDArray
from pgmpy.factors.discrete import TabularCPD
from pgmpy.inference import VariableElimination
from pgmpy.models import DiscreteBayesianNetwork
from pgmpy.parameter_estimator import DiscreteBayesianEstimator

from blackspot.errors import ChoiceError
from blackspot.network.learning import Network

# Column -> the codes that it may have.
Given = Mapping[int, Sequence[int]]
MOST_ANSWERS, MOST_CELLS_IN_A_STEP = 100_000, 20_000_000


def node(column: int) -> str:
    return f"v{column:02}"


@lru_cache(maxsize=8)
def model_of(network: Network) -> DiscreteBayesianNetwork:
    sample, model = network.sample, DiscreteBayesianNetwork()
    _, kinds, counts = sample.kinds
    states = {node(column): list(range(len(labels))) for column, labels in enumerate(kinds.states)}
    model.add_nodes_from(states)  # those with no arc too
    model.add_edges_from((node(parent), node(child)) for parent, child in sorted(network.arcs))
    data = pd.DataFrame(
        {name: pd.Categorical.from_codes(kinds.codes[:, i], codes) for i, (name, codes) in enumerate(states.items())}
    )
    estimator = DiscreteBayesianEstimator(states, "BDeu", sample.settings.prior)
    model.add_cpds(*estimator.fit(model, data, sample_weight=counts).parameters_)
    return model


class Inference:
    """Exact answers under one body of evidence, by variable elimination."""

    def __init__(self, network: Network, given: Given) -> None:
        self.network, self.sizes = network, [len(states) for states in network.sample.table.states]
        model = model_of(network)
        self._given = {column: codes for column, codes in given.items() if len(set(codes)) < self.sizes[column]}
        self._evidence = {node(column): codes[0] for column, codes in self._given.items() if len(codes) == 1}
        if several := {column: codes for column, codes in self._given.items() if len(codes) > 1}:
            model = model.copy()
        for column, codes in several.items():
            # "One of these values" is a child that is certain to be 0 for them, and is seen to be 0.
            allowed, witness = np.isin(np.arange(self.sizes[column]), codes), f"{node(column)} allowed"
            model.add_edge(node(column), witness)
            model.add_cpds(
                TabularCPD(witness, 2, np.array([allowed, ~allowed], dtype=float), [node(column)], [self.sizes[column]])
            )
            self._evidence[witness] = 0
        self._engine = VariableElimination(model)

    def joint(self, columns: Sequence[int]) -> NDArray[np.float64]:
        """An axis for each column. None of them may be fixed by the evidence."""
        if (
            math.prod(self.sizes[column] for column in columns) > MOST_ANSWERS
            or self._largest_step(columns) > MOST_CELLS_IN_A_STEP
        ):
            raise ChoiceError(
                "That question has too many combinations to work out. Ask about fewer variables, or ones with fewer values."
            )
        names = [node(column) for column in columns]
        factor = self._engine.query(names, self._evidence, show_progress=False)
        return factor.values.transpose([factor.variables.index(name) for name in names])

    def marginal(self, column: int) -> NDArray[np.float64]:
        if node(column) in self._evidence:
            return np.eye(self.sizes[column])[self._evidence[node(column)]]
        return self.joint([column])

    def _largest_step(self, columns: Sequence[int]) -> int:
        """The largest table that eliminating the cheapest variable first would make."""
        graph = nx.DiGraph(sorted(self.network.arcs))
        graph.add_nodes_from(range(len(self.sizes)))
        needed = {*columns, *self._given}
        needed = needed.union(*(nx.ancestors(graph, column) for column in needed))
        free = {column for column in needed if node(column) not in self._evidence}
        scopes, largest = [{child, *graph.predecessors(child)} & free for child in needed], 0
        while free - {*columns}:
            merged = {column: set().union(*(s for s in scopes if column in s)) for column in free - {*columns}}
            cells, column = min((math.prod(self.sizes[i] for i in scope), column) for column, scope in merged.items())
            scopes = [*(scope for scope in scopes if column not in scope), merged[column] - {column}]
            free, largest = free - {column}, max(largest, cells)
        return largest


def conditional_table(network: Network, name: str) -> pd.DataFrame:
    """A row for each combination of the variable's parents, with the records behind it, and a column for each value."""
    table = network.sample.table
    column = [field.name for field in table.fields].index(name)
    cpd = model_of(network).get_cpds(node(column))
    parents = [int(parent[1:]) for parent in cpd.variables[1:]]

    def words(column: int) -> list[str]:
        return [table.fields[column].word(state) for state in table.states[column]]

    frame = pd.DataFrame(cpd.get_values().T, columns=words(column))
    frame.insert(0, "(records)", network.sample.scorer.counts(column, parents).sum(axis=1).astype(int))
    labels = [" · ".join(combination) for combination in itertools.product(*map(words, parents))]
    return frame.set_axis(
        pd.Index(
            labels if parents else ["All"], name=" · ".join(table.fields[p].label for p in parents) or "No parents"
        )
    )


def as_xmlbif(network: Network) -> bytes:
    """pgmpy's writer turns each unusual character of a label into _, and so can make two states one. It is given the
    plain codes, and the true names and labels are put in afterwards."""
    from pgmpy.readwrite import XMLBIFWriter

    table, root = network.sample.table, XMLBIFWriter(model_of(network)).xml
    for variable in root.iter("VARIABLE"):
        states = _fit_for_xml(table.states[int(variable.findtext("NAME")[1:])])
        for outcome, state in zip(variable.iter("OUTCOME"), states, strict=True):
            outcome.text = state
    names = {node(column): name for column, name in enumerate(_fit_for_xml([field.name for field in table.fields]))}
    for element in root.iter():
        if element.tag in ("NAME", "FOR", "GIVEN"):
            element.text = names.get(element.text, "Blackspot")
    ElementTree.indent(root)
    return ElementTree.tostring(root, encoding="utf-8", xml_declaration=True)


def _fit_for_xml(labels: Sequence[str]) -> list[str]:
    """XML cannot hold control characters, so they are spelt out."""
    return [re.sub(r"[\x00-\x1f\ufffe\uffff]", lambda found: f"\\x{ord(found[0]):02x}", label) for label in labels]
