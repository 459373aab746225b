"""Finding a network's arcs, by hill climbing or as a Chow-Liu tree. Nodes are column numbers.

pgmpy's HillClimbSearch is not used. It scores every move and looks for a cycle at every step, which is many times
slower, and it lets rounding error choose between an arc and its reverse.
"""

import math
from collections.abc import Collection
from functools import partial
from graphlib import CycleError, TopologicalSorter
from itertools import permutations
from typing import NamedTuple

import numpy as np

from blackspot.errors import ChoiceError
from blackspot.network.knowledge import Arcs, Knowledge
from blackspot.network.scores import MOST_CELLS, Scorer, parents_in
from blackspot.network.settings import Method, Score

_SHARE_DROPPED_AT_A_RESTART = 0.3
_NO_INFORMATION, _GRAIN, _LEAST_GRAINS = 1e-9, 1e-5, 10


class _Gains(NamedTuple):
    """For each variable that may join a child's parents or leave them, the rise in the score if it does."""

    of: dict[int, float]
    worth_trying: list[tuple[int, float]]  # the parents, which may be turned round, and the others that gain


class _HillClimbing:
    """A greedy search, which remembers what each change of a variable's parents would gain."""

    def __init__(self, scorer: Scorer, score: Score, knowledge: Knowledge) -> None:
        self.scorer, self.score, self.knowledge = scorer, score, knowledge
        self._gains: dict[tuple[int, frozenset[int]], _Gains] = {}

    def climb(self, start: Arcs) -> Arcs:
        """Add, remove or reverse the arc that raises the score most, until none does."""
        parents = _parents(start, len(self.scorer.sizes))
        gains = [self._gains_of(child, own) for child, own in enumerate(parents)]
        while toggled := _best_move(parents, gains):
            for parent, child in toggled:
                parents[child] ^= {parent}
                gains[child] = self._gains_of(child, parents[child])
        return _arcs(parents)

    def _gains_of(self, child: int, parents: frozenset[int]) -> _Gains:
        if (child, parents) not in self._gains:
            known, local = self.knowledge, partial(self.scorer.local, self.score, child)
            others = range(len(self.scorer.sizes) if len(parents) < known.most_parents else 0)
            joining = [i for i in others if i != child and i not in parents and (i, child) not in known.forbidden]
            with_each, now = self.scorer.local_with_each(self.score, child, parents, joining), local(parents)
            without = {i: local(parents - {i}) for i in sorted(parents) if (i, child) not in known.required}
            gains = {other: then - now for other, then in (without | with_each).items()}
            worth_trying = [(other, gain) for other, gain in gains.items() if gain > 0 or other in parents]
            self._gains[child, parents] = _Gains(gains, worth_trying)
        return self._gains[child, parents]


def _best_move(parents: list[frozenset[int]], gains: list[_Gains]) -> list[tuple[int, int]]:
    """The arcs to add or remove in the move that gains most and makes no cycle; none, if no move gains."""
    moves = []
    for child, own in enumerate(parents):
        for other, gain in gains[child].worth_trying:
            if gain > 0:
                moves.append((gain, other, child, False))
            if other in own and (gain := gain + gains[other].of.get(child, -math.inf)) > 0:
                moves.append((gain, other, child, True))
    # Gains are rounded, so that rounding error cannot choose between two that are equal.
    for gain, other, child, turned in sorted(moves, key=lambda move: -round(move[0] / _GRAIN)):
        if round(gain / _GRAIN) < _LEAST_GRAINS:
            break
        if turned:
            if not _leads_to(parents, other, parents[child] - {other}):
                return [(other, child), (child, other)]
        elif other in parents[child] or not _leads_to(parents, child, [other]):
            return [(other, child)]
    return []


def _leads_to(parents: list[frozenset[int]], start: int, ends: Collection[int]) -> bool:
    seen, waiting = set(ends), list(ends)
    while waiting and start not in seen:
        waiting += (new := parents[waiting.pop()] - seen)
        seen |= new
    return start in seen


def _parents(arcs: Arcs, nodes: int) -> list[frozenset[int]]:
    return [frozenset(parents_in(arcs, child)) for child in range(nodes)]


def _arcs(parents: list[frozenset[int]]) -> Arcs:
    return frozenset((parent, child) for child, own in enumerate(parents) for parent in own)


def find_arcs(scorer: Scorer, method: Method, knowledge: Knowledge, *, restarts: int = 0, seed: int = 0) -> Arcs:
    for child, field in enumerate(scorer.table.fields):
        parents = parents_in(knowledge.required, child)
        if parents and math.prod(scorer.sizes[column] for column in (child, *parents)) > MOST_CELLS:
            raise ChoiceError(f"The required parents of {field.label} have too many combinations. Take one out.")
        if len(parents) > 1 and method == "chow-liu":
            raise ChoiceError(f"In a tree, {field.label} can have only one parent, but {len(parents)} are required.")
    if method == "chow-liu":
        return _tree(scorer, knowledge)
    scorer = scorer.for_a_search()
    search, random = _HillClimbing(scorer, method, knowledge), np.random.default_rng(seed)
    best = search.climb(knowledge.required)
    for _ in range(restarts):
        start = frozenset(arc for arc in sorted(best) if random.random() > _SHARE_DROPPED_AT_A_RESTART)
        # A few arcs are turned round as well, or the climb would only put the same ones back.
        start = _turned(start, knowledge, scorer, random)
        if scorer.total(method, found := search.climb(start)) > scorer.total(method, best) + 1e-6:
            best = found
    return best


def _turned(arcs: Arcs, knowledge: Knowledge, scorer: Scorer, random: np.random.Generator) -> Arcs:
    parents = _parents(arcs | knowledge.required, len(scorer.sizes))
    for parent, child in sorted(arcs - knowledge.required):
        if (
            random.random() < _SHARE_DROPPED_AT_A_RESTART
            and (child, parent) not in knowledge.forbidden
            and len(parents[parent]) < knowledge.most_parents
            and math.prod(scorer.sizes[column] for column in (parent, child, *parents[parent])) <= MOST_CELLS
            and not _leads_to(parents, parent, parents[child] - {parent})
        ):
            parents[child] -= {parent}
            parents[parent] |= {child}
    return _arcs(parents)


def _tree(scorer: Scorer, knowledge: Knowledge) -> Arcs:
    """Chow and Liu's tree of greatest mutual information. As a branching, it can also honour one-way constraints."""
    weights, pairs = {}, list(permutations(range(len(scorer.sizes)), 2))
    for place, (a, b) in enumerate(pairs):
        information = scorer.mutual_information(a, b) + 1000 * ((a, b) in knowledge.required)
        if information > _NO_INFORMATION and (a, b) not in knowledge.forbidden:
            # Whole numbers, so that rounding cannot decide between two directions that are equally good. The usual
            # tiers decide, and then a bit of each arc's own, so that no two trees tie.
            weight = 100 * round(information / _NO_INFORMATION) - ((a, b) in knowledge.against_usual_tiers)
            weights[a, b] = (weight << len(pairs)) - (1 << place)
    return maximum_branching(weights)


def maximum_branching(weights: dict[tuple[int, int], int]) -> Arcs:
    """The heaviest set of arcs with no cycle and at most one into each node, by Chu, Liu and Edmonds's algorithm.

    NetworkX's gives the same, and is the tests' reference, but importing and running it takes far longer.
    """
    # Each node's heaviest arc is written last, and so stays.
    best = {child: parent for parent, child in sorted(weights, key=weights.__getitem__) if weights[parent, child] > 0}
    try:
        TopologicalSorter({child: [parent] for child, parent in best.items()}).prepare()
    except CycleError as error:
        cycle = {node: weights[best[node], node] for node in error.args[1]}
    else:
        return frozenset((parent, child) for child, parent in best.items())
    # The cycle becomes one node. It loses its lightest arc, or else the one that an arc from outside replaces.
    merged, lightest = min(cycle), min(cycle, key=cycle.__getitem__)
    candidates = sorted(
        (weight + (cycle[lightest] - cycle[b] if b in cycle else 0), a, b)
        for (a, b), weight in weights.items()
        if a not in cycle or b not in cycle
    )
    heaviest = {(merged if a in cycle else a, merged if b in cycle else b): (w, a, b) for w, a, b in candidates}
    found = {heaviest[arc][1:] for arc in maximum_branching({arc: own[0] for arc, own in heaviest.items()})}
    broken = next((child for _, child in found if child in cycle), lightest)
    return frozenset(found | {(best[node], node) for node in cycle if node != broken})
