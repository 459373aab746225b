"""Finding a network's arcs. Nodes are column numbers: with text names, pgmpy's result depends on PYTHONHASHSEED."""

import math
from itertools import permutations

import networkx as nx
import numpy as np
import pandas as pd
from pgmpy.base import DAG
from pgmpy.causal_discovery import ExpertKnowledge, HillClimbSearch
from pgmpy.structure_score import BaseStructureScore

from blackspot.errors import ChoiceError
from blackspot.network.knowledge import Arcs, Knowledge
from blackspot.network.scores import MOST_CELLS, Scorer, parents_in
from blackspot.network.settings import Method, Score

_SHARE_DROPPED_AT_A_RESTART = 0.3
_NO_INFORMATION = 1e-9


class _CachedScore(BaseStructureScore):
    """Our scores, as pgmpy's search expects them."""

    def __init__(self, scorer: Scorer, score: Score) -> None:
        self.scorer, self.name = scorer, score
        self._found: dict[tuple[int, tuple[int, ...]], float] = {}

    def local_score(self, variable: int, parents: tuple[int, ...]) -> float:
        if (found := self._found.get((variable, parents))) is None:
            found = self._found[variable, parents] = self.scorer.local(self.name, variable, parents)
        return found


def find_arcs(scorer: Scorer, method: Method, knowledge: Knowledge, *, restarts: int = 0, seed: int = 0) -> Arcs:
    for child, field in enumerate(scorer.table.fields):
        parents = parents_in(knowledge.required, child)
        if parents and math.prod(scorer.sizes[column] for column in (child, *parents)) > MOST_CELLS:
            raise ChoiceError(f"The required parents of {field.label} have too many combinations. Take one out.")
        if len(parents) > 1 and method == "chow-liu":
            raise ChoiceError(f"In a tree, {field.label} can have only one parent, but {len(parents)} are required.")
    if method == "chow-liu":
        return _tree(scorer, knowledge)
    score, random = _CachedScore(scorer, method), np.random.default_rng(seed)
    best = _climb(score, knowledge, frozenset())
    for _ in range(restarts):
        start = frozenset(arc for arc in sorted(best) if random.random() > _SHARE_DROPPED_AT_A_RESTART)
        # A few arcs are turned round as well, or the climb would only put the same ones back.
        start = _turned(start, knowledge, scorer, random)
        if scorer.total(method, found := _climb(score, knowledge, start)) > scorer.total(method, best) + 1e-6:
            best = found
    return best


def _climb(score: _CachedScore, knowledge: Knowledge, start: Arcs) -> Arcs:
    nodes = range(len(score.scorer.sizes))
    graph = DAG()
    graph.add_nodes_from(nodes)
    graph.add_edges_from(sorted(start))
    expert = ExpertKnowledge(
        forbidden_edges=knowledge.forbidden | knowledge.against_usual_tiers, required_edges=knowledge.required
    )
    search = HillClimbSearch(
        score,
        graph,
        max_indegree=knowledge.most_parents,
        expert_knowledge=expert,
        return_type="dag",
        show_progress=False,
    )
    # The search takes only the columns' names from its data; the score has the records.
    return frozenset(search.fit(pd.DataFrame(np.zeros((2, len(nodes))))).causal_graph_.edges)


def _turned(arcs: Arcs, knowledge: Knowledge, scorer: Scorer, random: np.random.Generator) -> Arcs:
    graph = nx.DiGraph(sorted(arcs | knowledge.required))
    for parent, child in sorted(arcs - knowledge.required):
        allowed = (child, parent) not in knowledge.forbidden | knowledge.against_usual_tiers
        cells = math.prod(scorer.sizes[column] for column in (parent, child, *graph.predecessors(parent)))
        if (
            random.random() < _SHARE_DROPPED_AT_A_RESTART
            and allowed
            and graph.in_degree(parent) < knowledge.most_parents
            and cells <= MOST_CELLS
        ):
            graph.remove_edge(parent, child)
            graph.add_edge(*((parent, child) if nx.has_path(graph, parent, child) else (child, parent)))
    return frozenset(graph.edges)


def _tree(scorer: Scorer, knowledge: Knowledge) -> Arcs:
    """Chow and Liu's tree of greatest mutual information. As a branching, it can also honour one-way constraints."""
    graph = nx.DiGraph()
    for a, b in permutations(range(len(scorer.sizes)), 2):
        weight = scorer.mutual_information(*sorted((a, b))) + 1000 * ((a, b) in knowledge.required)
        if weight > _NO_INFORMATION and (a, b) not in knowledge.forbidden:
            # Whole numbers, so that rounding cannot decide between two directions that are equally good.
            graph.add_edge(
                a, b, weight=100 * round(weight / _NO_INFORMATION) - ((a, b) in knowledge.against_usual_tiers)
            )
    return frozenset(nx.maximum_branching(graph).edges) if graph else frozenset()
